"""Tables 1 and 10: the labels of each set, and how many aspects its test sentences have."""

from collections import Counter
from statistics import fmean

from markdown_tables import table
from record import load, save
from runs import Bench

from dabs.common import LANGUAGES, SETS, aspects_of, base_size


def main(bench: Bench) -> None:
    from aspectra.corpora import load_corpus
    from aspectra.types import SENTIMENTS

    found = {}
    for name in (*SETS, *LANGUAGES, "mams"):
        source = base_size(name).read(0).sources[0].data
        splits = {"train": load_corpus(source, "train").examples, "test": load_corpus(name, "test").examples}
        labels = {
            split: Counter(m.sentiment for example in examples for m in example.mentions if m.aspect)
            for split, examples in splits.items()
        }
        sizes = [
            size for example in splits["test"] if (size := sum(bool(m.aspect) for m in example.mentions))
        ]
        shares = Counter(min(size, 3) for size in sizes)
        found[name] = {
            **{split: [counts[sentiment] for sentiment in SENTIMENTS] for split, counts in labels.items()},
            "spans": len({(e.text, span) for e in splits["test"] for span in aspects_of(e)}),
            "mean": round(fmean(sizes), 3),
            "shares": [round(100 * shares[size] / len(sizes), 2) for size in (1, 2, 3)],
        }
    save("dabs/data", {"sets": found})


def results() -> str:
    rows = (
        (
            f"`{name}`",
            *(" / ".join(map(str, found[split])) for split in ("train", "test")),
            found["spans"],
            f"{found['mean']:.2f}",
            *found["shares"],
        )
        for name, found in load("dabs/data")["sets"].items()
    )
    return table(
        ("set", "train", "test", "distinct test spans", "mean M", "M = 1, %", "M = 2", "M > 2"), rows
    )
