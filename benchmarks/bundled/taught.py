"""The teacher's labels as the repository keeps them: places and probabilities, with no text.

    python -m bundled.taught out/taught

This downloads the texts, and joins them with their labels into the soft sources of a student.
"""

import argparse
import hashlib
import io
import json
import lzma
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from issue_vectors.written import written_issues

from aspectra import Document
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.train.harmonise import harmonise
from aspectra.types import KINDS, SENTIMENTS, Example, Mention, Span
from bundled.sampling import DOMAINS, coded_reviews, reviews, split_of

FOLDER = Path(__file__).with_name("teacher_labels")
WRITTEN = Path(__file__).with_name("written")
_OTHERS = ("de", "es", "fr", "nl", "pt", "ru", "zh")
SOURCES = {
    "apps": {"text-apps-amazon": 2000, "text-apps-play": 5000, "minibar-en": 3000},
    "services": {"text-delivery-apps": 7000, "text-employers": 4000, "oats-coursera": 1000},
    "places": {"text-opentable": 6000, "text-subjqa-tripadvisor": 6000, "mams": 1500},
    "goods": {
        "text-subjqa-electronics": 7000,
        "text-subjqa-books": 1000,
        "text-dmaste-electronics": 4000,
        "text-dmaste-fashion": 2000,
        "text-dmaste-home": 4000,
        "fsqp": 1500,
    },
    "languages": {
        "text-employers-de": 4000,
        "text-employers-pt": 2000,
        "text-delivery-zh": 2000,
        "minibar-fr": 3000,
        "opener-es": 1000,
    },
    "translated": {
        f"mabsa-{name}-{code}": 300 for name in ("coursera", "hotel", "laptop", "phone") for code in _OTHERS
    },
    "written": {
        **{f"written-{code}": 10_000 for code in ("en", "it", *_OTHERS[:-1])},
        "trades-en": 8000,
        **{f"trades-{code}": 1800 for code in ("it", *_OTHERS)},
    },
}
"""The sets of each soft source, with the most sentences of each.

None is about groceries, insurance or toys, which are tested as unseen domains.
"""
STEPS = 40
"""Of a probability."""


class Sentence(NamedTuple):
    start: int
    """Its place in the `texts_of` its set, joined into one text."""
    text: str


class Labels(NamedTuple):
    """`counts` says how many of the `readings` each sentence has.

    A reading is a row of: the aspect's start and length, the opinion's, the kind, the category, the
    confidence, and each sentiment's chance. With confidence 0 it is only the answer for its aspect as given.
    """

    teacher: str
    categories: Sequence[str]
    counts: np.ndarray
    readings: np.ndarray


def texts_of(name: str) -> list[str]:
    """The texts of a set that may be trained on."""
    if name.startswith("written-"):
        files = sorted(WRITTEN.glob(f"{name.removeprefix('written-')}-*.txt"))
        return [line for file in files for line in file.read_text("utf-8").splitlines()]
    if name.startswith("trades-"):
        issues = (issue for issue in written_issues() if issue.trade != "toys")
        return [text for issue in issues for code, text in issue.clauses if name.endswith(code)]
    domain = next((domain for domain, source in DOMAINS.items() if source == name), None)
    coded = {texts[0] for texts in coded_reviews(name)} if domain == "en-delivery" else ()
    kept = (
        t for t, _ in reviews(name) if t[0] not in coded and (not domain or split_of(domain, t[0]) == "train")
    )
    return [harmonise(Example(text)).text for texts in kept for text in texts]


def pack(sentences: Sequence[Sentence], labels: Labels) -> bytes:
    """`sentences` must be in the order of the text. Gaps and columns compress best."""
    edges = np.array([at for start, text in sentences for at in (start, start + len(text))])
    gaps, lengths = np.diff(edges, prepend=0).reshape(-1, 2).T
    columns = [column.astype(np.min_scalar_type(column.max())) for column in labels.readings.T]
    about = {"teacher": labels.teacher, "categories": list(labels.categories)}
    digest = _digest([sentence.text for sentence in sentences])
    np.savez(
        content := io.BytesIO(),
        *columns,
        about=json.dumps(about | {"sha256": digest}),
        gaps=gaps.astype(np.uint32),
        lengths=lengths.astype(np.uint16),
        counts=labels.counts.astype(np.uint8),
    )
    return lzma.compress(content.getvalue())


def file_of(name: str) -> Path:
    return FOLDER / f"{name}.xz"


def records(name: str) -> Iterator[Record]:
    content = np.load(io.BytesIO(lzma.decompress(file_of(name).read_bytes())))
    whole_text = "".join(texts_of(name))
    about, lengths = json.loads(content["about"].item()), content["lengths"].tolist()
    ends = (content["gaps"] + content["lengths"]).cumsum().tolist()
    texts = [whole_text[end - length : end] for end, length in zip(ends, lengths, strict=True)]
    if _digest(texts) != about["sha256"]:
        raise SystemExit(f"The texts of {name} are not those that were labelled. Label them anew.")
    readings = zip(*(content[key].tolist() for key in content if key.startswith("arr_")), strict=True)
    for number, (text, count) in enumerate(zip(texts, content["counts"].tolist(), strict=True), 1):
        mentions = tuple(_mention(text, row, about["categories"]) for row in islice(readings, count))
        yield Record(Document(text, mentions), name, number, about["teacher"])


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def _mention(text: str, row: Sequence[int], categories: Sequence[str]) -> Mention:
    aspect, opinion = (Span.of(text, at, at + size) if size else None for at, size in (row[:2], row[2:4]))
    kind, category, confidence, *shares = row[4:]
    scores = {name: share / sum(shares) for name, share in zip(SENTIMENTS, shares, strict=True)}
    sentiment = max(SENTIMENTS, key=scores.__getitem__)
    named = categories[category - 1] if category else None
    return Mention(aspect, opinion, named, sentiment, confidence / STEPS, scores, kind=KINDS[kind])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    for source, names in SOURCES.items():
        found = [record for name in names for record in records(name)]
        write_results(output / f"{source}.jsonl", found.copy)
        print(f"{source}: {len(found):,} sentences", flush=True)


if __name__ == "__main__":
    main()
