"""The feedback corpus: model-labelled sentences, kept as places in public reviews and without their text.

A row of `feedback_labels` names a review by its set and fingerprint, and a sentence by its offsets there.
Only a sentence that was written for the corpus has its `text`. A mention reads
`e- 4:11 12:31 delivery late parcel`: kind and sentiment, aspect, opinion, category, issue. `_` is none.
"""

import csv
import hashlib
from collections.abc import Callable, Iterable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from typing import NamedTuple

from aspectra.types import KINDS, SENTIMENTS, Example, Mention, Span

WRITTEN = "written"
_KINDS = {kind[0]: kind for kind in KINDS}
_SENTIMENTS = dict(zip("+=-", SENTIMENTS, strict=True))


class Sentence(NamedTuple):
    example: Example
    issues: tuple[str | None, ...]
    """For each mention, a short English name of its point. An empty verdict has none."""
    source: str


def fingerprint(review: str) -> str:
    """How the corpus names a review."""
    return hashlib.sha256(review.strip().encode()).hexdigest()[:10]


def label_files(language: str) -> list[Traversable]:
    folder = resources.files("aspectra.corpora") / "feedback_labels"
    return sorted((file for file in folder.iterdir() if file.name.startswith(language)), key=str)


def read_sentences(
    files: Iterable[Traversable], split: str | None, reviews: Callable[[str], Iterable[str]]
) -> Iterator[Sentence]:
    """The sentences of one split, or of all. `reviews` gives the texts of a set."""
    known: dict[str, dict[str, str]] = {}
    for file in files:
        for row in csv.DictReader(file.read_text("utf-8").splitlines(), delimiter="\t"):
            if split not in (None, row["split"]):
                continue
            source, text, identifier = row["source"], row["text"], None
            if source != WRITTEN:
                if source not in known:
                    known[source] = {fingerprint(review): review.strip() for review in reviews(source)}
                text = known[source][row["review"]][int(row["start"]) : int(row["end"])]
                identifier = f"{row['review']}:{row['start']}"
            labels = [_label(stored, text) for stored in row["mentions"].split("|") if stored]
            example = Example(text, tuple(mention for mention, _ in labels), identifier)
            yield Sentence(example, tuple(issue for _, issue in labels), source)


def _label(stored: str, text: str) -> tuple[Mention, str | None]:
    mark, *terms, category, issue = stored.split(" ", 4)
    aspect, opinion = (None if at == "_" else Span.of(text, *map(int, at.split(":"))) for at in terms)
    mention = Mention(aspect, opinion, category, _SENTIMENTS[mark[1]], kind=_KINDS[mark[0]])
    return mention, None if issue == "_" else issue


def written_sentences() -> list[Example]:
    """Those of all languages. They come with the package, so they need no download."""
    files = (file for file in label_files("") if WRITTEN in file.name)
    return [sentence.example for sentence in read_sentences(files, None, lambda _: ())]
