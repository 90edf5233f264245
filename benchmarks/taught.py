"""The teacher's labels as the repository keeps them: places and probabilities, with no text.

    python benchmarks/taught.py out/taught

This downloads the texts, and joins them with their labels into the soft sources of the bundled model.
"""

import argparse
import hashlib
import json
import lzma
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from aspectra import Document
from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.train.harmonise import harmonise
from aspectra.types import SENTIMENTS, Example, Mention, Span

FOLDER = Path(__file__).with_name("bundled") / "taught"
SUFFIX = ".json.xz"
_STEPS = 50  # Of a probability.


class Sentence(NamedTuple):
    start: int
    """Its place in the `reviews` of its set, joined into one text."""
    text: str


def reviews(name: str) -> list[str]:
    benchmark = BENCHMARKS[name]
    assert not benchmark.restricted
    texts = raw_texts(name, "train" if "train" in benchmark.splits else "all")
    return [harmonise(Example(text)).text for text in texts]


def pack(teacher: str, sentences: Sequence[Sentence], mentions: Sequence[Sequence[Mention]]) -> bytes:
    """`sentences` must be in the order of the text. Gaps and columns compress best."""
    edges = [0, *(at for start, text in sentences for at in (start, start + len(text)))]
    steps = [after - before for before, after in pairwise(edges)]
    content = {
        "teacher": teacher,
        "sha256": _digest([sentence.text for sentence in sentences]),
        "sentences": [steps[::2], steps[1::2], list(map(len, mentions))],
        "mentions": list(zip(*(_row(mention) for own in mentions for mention in own), strict=True)),
    }
    return lzma.compress(json.dumps(content, separators=(",", ":")).encode(), preset=9 | lzma.PRESET_EXTREME)


def unpack(packed: bytes, name: str, whole_text: str) -> Iterator[Record]:
    content = json.loads(lzma.decompress(packed))
    gaps, lengths, counts = content["sentences"]
    ends = accumulate(map(sum, zip(gaps, lengths, strict=True)))
    texts = [whole_text[end - length : end] for end, length in zip(ends, lengths, strict=True)]
    if _digest(texts) != content["sha256"]:
        raise SystemExit(
            f"The texts of {name} are not those that were labelled. Run benchmarks/label.py anew."
        )
    rows = zip(*content["mentions"], strict=True)
    for number, (text, count) in enumerate(zip(texts, counts, strict=True), 1):
        mentions = tuple(_mention(text, row) for row in islice(rows, count))
        yield Record(Document(text, mentions), name, number, content["teacher"])


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def _row(mention: Mention) -> list[object]:
    spans = (mention.aspect, mention.opinion)
    places = [at for span in spans for at in ((span.start, len(span.text)) if span else (0, 0))]
    chances = (mention.confidence, *(mention.scores[name] for name in SENTIMENTS))
    return [*places, mention.category, *(round(_STEPS * chance) for chance in chances)]


def _mention(text: str, row: Sequence) -> Mention:
    aspect, opinion = (Span.of(text, at, at + size) if size else None for at, size in (row[:2], row[2:4]))
    category, confidence, *shares = row[4:]
    scores = {name: share / sum(shares) for name, share in zip(SENTIMENTS, shares, strict=True)}
    return Mention(
        aspect, opinion, category, max(scores, key=scores.__getitem__), confidence / _STEPS, scores
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    for path in sorted(FOLDER.glob(f"*{SUFFIX}")):
        name = path.name.removesuffix(SUFFIX)
        records = list(unpack(path.read_bytes(), name, "".join(reviews(name))))
        write_results(output / f"{name}.jsonl", records.copy)
        print(f"{name}: {len(records):,} sentences", flush=True)


if __name__ == "__main__":
    main()
