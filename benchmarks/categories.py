"""How often the issue vectors pick the right one of categories that they never saw, by name alone.

    python benchmarks/categories.py

The FSQP test split shares no category with its training split. Each labelled explicit aspect is given to the
model with the list of names, and an answer of no category is wrong.
"""

from collections import Counter
from collections.abc import Sequence

import torch
from record import save
from transformers import AutoModel, AutoTokenizer

import aspectra
from aspectra import Input
from aspectra.corpora import load_corpus
from aspectra.model.categories import wording

EMBEDDER = "sentence-transformers/all-MiniLM-L12-v2"
RENAMED = {
    "building": "hotel",
    "entertainment_atmosphere": "ambience",
    "food_selection": "food style_options",
    "restaurant_atmosphere": "ambience",
    "salon_atmosphere": "ambience",
    "service_staff_waiter": "service_staff",
}
"""Left out, as they only rename a trained category. This list is model-labelled."""


class Embedder:
    """A plain sentence encoder, to compare with."""

    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(EMBEDDER)
        self._model = AutoModel.from_pretrained(EMBEDDER).eval()

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> torch.Tensor:
        sums = []
        for at in range(0, len(texts), 32):
            batch = self._tokenizer(list(texts[at : at + 32]), padding=True, return_tensors="pt")
            sums.append((self._model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
        return torch.nn.functional.normalize(torch.cat(sums))


def main() -> None:
    items = list(
        dict.fromkeys(
            (example.text, m.aspect, m.category)
            for example in load_corpus("fsqp", "test").examples
            for m in example.mentions
            if m.aspect and m.category not in RENAMED
        )
    )
    texts, aspects, gold = zip(*items, strict=True)
    names, analyzer, embed = sorted(set(gold)), aspectra.load(), Embedder()
    asked = (Input(text, None, [aspect]) for text, aspect, _ in items)
    # A sentence that is taken for foreign would get no mention.
    ours = [doc.mentions[0].category for doc in analyzer.pipe(asked, categories=names, language="en")]
    vectors = embed([wording(name) for name in names])
    by_text, by_aspect = embed(texts) @ vectors.T, embed([aspect.text for aspect in aspects]) @ vectors.T
    answers = {
        analyzer.name: ours,
        "commonest class": [Counter(gold).most_common(1)[0][0]] * len(gold),
        "embedding of the sentence": [names[at] for at in by_text.argmax(1)],
        "embedding of the aspect": [names[at] for at in by_aspect.argmax(1)],
    }
    result = {
        "aspects": len(gold),
        "categories": names,
        "given_no_category": ours.count(None),
        "accuracy": {
            system: round(100 * sum(map(str.__eq__, gold, map(str, said))) / len(gold), 2)
            for system, said in answers.items()
        },
    }
    save("categories", result, "torch", "transformers")


if __name__ == "__main__":
    main()
