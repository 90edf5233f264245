"""Label review sentences with a teacher, as soft sources for the bundled model.

    python benchmarks/label.py out/teacher

It writes a file for each set of texts to benchmarks/bundled/taught, and skips those that are there.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path

import taught
from record import cores

from aspectra import Analyzer, Document, Input
from aspectra.atomic import atomic_path
from aspectra.corpora import load_corpus
from aspectra.model.engine import OnnxEngine
from aspectra.model.folder import read_manifest, read_tokenizer
from aspectra.model.manifest import Calibration
from aspectra.text.language import language_warnings
from aspectra.text.segments import Segmenter
from aspectra.text.words import WORD
from aspectra.train.leaks import HeldOut, text_key
from aspectra.types import Span

SENTENCES = {
    "text-apps-amazon": 12_000,
    "text-apps-play": 10_000,
    "text-dmaste-electronics": 16_000,
    "text-dmaste-fashion": 6_000,
    "text-dmaste-home": 14_000,
    "text-opentable": 5_000,
    "text-subjqa-books": 3_000,
    "text-subjqa-electronics": 12_000,
    "text-subjqa-grocery": 8_000,
    "text-subjqa-tripadvisor": 8_000,
    # Little unlabelled text is about restaurants, laptops or courses, so training text is labelled anew.
    "fsqp": 6_000,
    "mams": 3_000,
    "memd-laptop": 3_000,
    "memd-restaurant": 4_000,
    "oats-coursera": 3_000,
    "oats-food": 3_000,
}
_LOWEST = 0.1
_ASKED = 0.25
_ASPECTS_FROM = ("mams", "memd-hotel", "memd-laptop", "dmaste-electronics", "dmaste-home", "phone")


def sentences(name: str, segmenter: Segmenter, held_out: HeldOut) -> Iterator[taught.Sentence]:
    """Each distinct English sentence of a set, review by review in random order."""
    texts, seen = taught.reviews(name), set()
    placed = list(zip(accumulate(map(len, texts), initial=0), texts, strict=False))
    for start, text in random.Random(name).sample(placed, len(placed)):
        for segment in segmenter(text):
            sentence = text[segment.starts[0] : segment.ends[-1]]
            whole = segment.has_letters and len(segment.owned) == len(segment.starts)
            if whole and text_key(sentence) not in seen and sentence not in held_out:
                seen.add(text_key(sentence))
                if not language_warnings(sentence, ["en"]):
                    yield taught.Sentence(start + segment.starts[0], sentence)


def labelled(teacher: Analyzer, texts: Sequence[str], aspects: set[str]) -> list[Document]:
    """Some sentences also get the answer for a usual aspect that is in no mention, at confidence 0.

    From mentions alone, the student would hardly learn that a given aspect can be neutral.
    """
    documents, rng = list(teacher.pipe(texts)), random.Random(0)
    unjudged = {at: spans for at, document in enumerate(documents) if (spans := _unjudged(document, aspects))}
    chosen = rng.sample(list(unjudged), min(len(unjudged), round(_ASKED * len(texts))))
    answers = teacher.pipe(Input(texts[at], None, [rng.choice(unjudged[at])]) for at in chosen)
    for at, answer in zip(chosen, answers, strict=True):
        given = (replace(mention, confidence=0.0) for mention in answer.mentions)
        documents[at] = replace(documents[at], mentions=(*documents[at].mentions, *given))
    return documents


def _unjudged(document: Document, aspects: set[str]) -> list[Span]:
    taken = [mention.aspect for mention in document.mentions if mention.aspect]
    return [
        Span(word[0], *word.span())
        for word in WORD.finditer(document.text)
        if word[0].lower() in aspects and not any(span.start <= word.start() < span.end for span in taken)
    ]


def usual_aspects() -> set[str]:
    """Words that are labelled as an aspect on at least a fifth of their uses."""
    examples = [example for name in _ASPECTS_FROM for example in load_corpus(name, "train").examples]
    uses = Counter(word[0].lower() for example in examples for word in WORD.finditer(example.text))
    counts = Counter(m.aspect.text.lower() for example in examples for m in example.mentions if m.aspect)
    return {word for word, count in counts.items() if count >= 3 and 0 < uses[word] <= 5 * count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("teacher", type=Path)
    folder = parser.parse_args().teacher
    manifest, tokenizer = read_manifest(folder), read_tokenizer(folder)
    thresholds = replace(manifest.thresholds, mention=_LOWEST)
    raw = replace(manifest, thresholds=thresholds, calibration=Calibration())
    teacher = Analyzer(raw, tokenizer, OnnxEngine(folder, raw), threads=cores())
    teacher.block_size = 2048
    held_out, aspects = HeldOut.test_splits(), usual_aspects()
    taught.FOLDER.mkdir(exist_ok=True)
    for name, count in SENTENCES.items():
        if (path := taught.FOLDER / f"{name}{taught.SUFFIX}").exists():
            continue
        chosen = sorted(islice(sentences(name, raw.segmenter(tokenizer), held_out), count))
        documents = labelled(teacher, [sentence.text for sentence in chosen], aspects)
        with atomic_path(path) as temporary:
            temporary.write_bytes(taught.pack(teacher.name, chosen, [one.mentions for one in documents]))
        print(f"{name}: {len(chosen):,} sentences", flush=True)


if __name__ == "__main__":
    main()
