"""Another system's predictions, lined up with a corpus by their texts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from aspectra.errors import InputError
from aspectra.labels.files import LabelOptions, read_file
from aspectra.labels.records import Record
from aspectra.labels.terms import TermFinder, squeeze
from aspectra.types import Corpus, Mention, Sentiment, Span

_PROBLEMS_SHOWN = 5
_NOWHERE = Span("(unusable)", -1, -1)


@dataclass(frozen=True, slots=True)
class Predicted:
    """The mentions for each example. `positions` is False when the file leaves their places open."""

    mentions: list[tuple[Mention, ...]]
    positions: bool
    notes: tuple[str, ...]


def load_predictions(path: Path, corpus: Corpus, sentiment_values: Mapping[str, str]) -> Predicted:
    """Texts match whatever their order, case and spacing. Copies of one text match in order."""
    contents = read_file(path, LabelOptions(sentiment_values=sentiment_values), predictions=True)
    by_text: dict[str, list[Record]] = {}
    for record in contents.records:
        by_text.setdefault(squeeze(record.text), []).append(record)
    keys = [squeeze(example.text) for example in corpus.examples]
    copies = Counter(keys)
    if not copies.keys() & by_text.keys():
        raise InputError(
            f"No text in {path.name} is in {corpus.name}. Predict on the texts that "
            "`aspectra data convert DATA -o texts.jsonl` writes, and keep each with its mentions."
        )

    # Stands for a prediction that cannot be read, as dropping it would flatter precision. It has an opinion
    # only if the system gives some, or the scorer would take all the others' for implicit.
    has_opinions = any(mention.opinion for record in contents.records for mention in record.mentions)
    wrong = Mention(_NOWHERE, _NOWHERE if has_opinions else None, None, Sentiment.NEUTRAL)
    mentions: list[tuple[Mention, ...]] = []
    turn: Counter[str] = Counter()
    unusable = 0
    for example, key in zip(corpus.examples, keys, strict=True):
        records = by_text.get(key)
        if not records:
            mentions.append(())
            continue
        record = records[min(turn[key], len(records) - 1)]
        turn[key] += 1
        found = _carried(record, example.text)
        if len(records) < copies[key]:  # One record holds the answers for several copies.
            found = list(dict.fromkeys(found))
        mentions.append((*found, *[wrong] * record.lost))
        unusable += record.lost

    counts = {
        "Texts without a prediction, which count as having no mentions": len(keys) - turn.total(),
        "Predicted texts that are not in the data": sum(
            len(r) for key, r in by_text.items() if key not in copies
        ),
        "Records that cannot be read": sum(record.dropped for record in contents.records),
        "Predictions that cannot be used, which count as wrong": unusable,
    }
    notes = [f"{path.name}: {notice}" for notice in contents.notices]
    notes += [f"{what}: {count}." for what, count in counts.items() if count]
    problems = [p for record in contents.records if record.lost or record.dropped for p in record.problems]
    notes += [f"{path.name}, {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
    return Predicted(mentions, contents.positions, tuple(notes))


def _carried(record: Record, text: str) -> list[Mention]:
    if record.text == text:
        return record.mentions
    finder = TermFinder(text)
    return [
        replace(
            mention,
            aspect=mention.aspect and finder.carry(mention.aspect, record.text),
            opinion=mention.opinion and finder.carry(mention.opinion, record.text),
        )
        for mention in record.mentions
    ]
