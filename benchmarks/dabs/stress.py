"""Tables 9 and 19 to 21: the DepthGRU and the order of layers, on three hard subsets of the pooled sets.

Rest16's training split holds all of Rest15, so a plain pool has test sentences in its training half. Here a
sentence counts once, and one that is in any test split is not trained on.
"""

from collections import Counter
from functools import cache
from typing import Any

from markdown_tables import table
from record import load, save
from runs import SEEDS, Bench, Spec

from dabs.common import NEGATION, SETS, VARIANTS, base_size, cells, small, train_all

SPLITS = ("long", "conflict", "negation")
NAMES = ("DABS", "no DepthGRU", "reversed layers", "shuffled layers")
_NEGATION_TOKENS = 40


@cache
def _pool(split: str) -> dict[str, Any]:
    from aspectra.corpora import load_corpus
    from aspectra.train.leaks import text_key

    names = SETS if split == "test" else [base_size(name).read(0).sources[0].data for name in SETS]
    examples = (e for name in reversed(names) for e in load_corpus(name, split).examples)
    return {text_key(e.text): e for e in examples if any(m.aspect for m in e.mentions)}


def subset(name: str, split: str) -> Any:
    """Lengths are in the tokens of the backbone that is trained."""
    import numpy as np
    from transformers import AutoTokenizer

    from aspectra.types import Corpus, Coverage

    examples = [e for key, e in _pool(split).items() if split == "test" or key not in _pool("test")]
    tokenizer = AutoTokenizer.from_pretrained(small().read(0).backbone.name)
    lengths = [len(ids) for ids in tokenizer([example.text for example in examples]).input_ids]
    long = np.percentile(lengths, 90)
    belongs = {
        "long": lambda e, length: length >= long,
        "conflict": lambda e, length: (
            {"positive", "negative"} <= {m.sentiment for m in e.mentions if m.aspect}
        ),
        "negation": lambda e, length: length > _NEGATION_TOKENS and NEGATION.search(e.text),
    }[name]
    kept = tuple(e for e, length in zip(examples, lengths, strict=True) if belongs(e, length))
    return Corpus(f"{name}/{split}", kept, Coverage(False, False, False, False))


def spec(split: str, variant: str) -> Spec:
    changes = {
        "sources": [{"data": split}],
        "selection.watch": [split],
        "schedule.epochs": 8,
        **VARIANTS[variant],
    }
    return Spec(f"minilm {split} {variant}", "dabs/minilm", changes, subset)


def main(bench: Bench) -> None:
    from aspectra.types import SENTIMENTS

    sizes: dict[str, dict[str, list[int]]] = {name: {} for name in SPLITS}
    for name in SPLITS:
        for split in ("train", "test"):
            counts = Counter(
                m.sentiment for e in subset(name, split).examples for m in e.mentions if m.aspect
            )
            sizes[name][split] = [counts[sentiment] for sentiment in SENTIMENTS]
    leaked = len(_pool("train").keys() & _pool("test").keys())
    save("dabs/stress", {"test_sentences": len(_pool("test")), "also_in_training": leaked, "labels": sizes})
    train_all(bench, (spec(split, variant) for split in SPLITS for variant in NAMES), SEEDS[:1])


def results() -> str:
    if not (data := load("dabs/stress")):
        return table((), [])
    rows = [
        (f"{split} labels", *(" / ".join(map(str, data["labels"][name][split])) for name in SPLITS))
        for split in ("train", "test")
    ]
    for variant in NAMES:
        found = (cells(spec(split, variant)) for split in SPLITS)
        rows.append((variant, *(" / ".join(filter(None, own[1:3])) for own in found)))
    return (
        f"{table(('accuracy / macro-F1', *SPLITS), rows)}\n\nOf the {data['test_sentences']:,} pooled test "
        f"sentences, {data['also_in_training']} are in a training split too, and were removed from it."
    )
