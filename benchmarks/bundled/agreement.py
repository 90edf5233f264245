"""The size of the feedback corpus, and how far two passes over 300 of its sentences agree.

python -m bundled.agreement
"""

from collections import Counter
from pathlib import Path

from markdown_tables import table
from record import load, save

from aspectra.corpora import BENCHMARKS, Corpus, Coverage
from aspectra.corpora.feedback import WRITTEN, label_files, read_sentences
from aspectra.corpora.loading import reviews_of
from aspectra.scoring import score


def sizes() -> str:
    columns = ("train", "of those, written", "dev", "test")
    rows = (
        (f"`{name}`", *(own.get(key, 0) for key in columns)) for name, own in load("corpus")["sizes"].items()
    )
    found = load("corpus")["agreement"]
    return (
        f"{table(('sentences', *columns), rows)}\n\nTwo independent passes over {found['sentences']} English "
        f"sentences agree at {found['overlap']} overlap F1, {found['triplet']} strict triplet F1 and "
        f"{found['quad']} with categories."
    )


def main() -> None:
    counts, first = {}, {}
    for name in (name for name in BENCHMARKS if name.startswith("feedback-")):
        files, counts[name] = label_files(BENCHMARKS[name].language), Counter()
        for split in BENCHMARKS[name].splits:
            for example, _, source in read_sentences(files, split, reviews_of):
                counts[name].update([split, *["of those, written"] * (source == WRITTEN)])
                first[source, example.id] = example
    second = list(read_sentences([Path(__file__).with_name("second-pass.tsv")], None, reviews_of))
    corpus = Corpus("first pass", tuple(first[s.source, s.example.id] for s in second), Coverage(kinds=True))
    labels = [sentence.example.mentions for sentence in second]
    agreement = {
        task: round(100 * score(corpus, labels, task).f1, 1) for task in ("overlap", "triplet", "quad")
    }
    save("corpus", {"sizes": counts, "agreement": {"sentences": len(second), **agreement}})


if __name__ == "__main__":
    main()
