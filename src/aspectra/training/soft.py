"""A model's results as soft labels, to distil it into another."""

from dataclasses import dataclass
from pathlib import Path

from aspectra.corpora.records import coverage_of
from aspectra.errors import InputError
from aspectra.tables import read_results
from aspectra.types import SENTIMENTS, Corpus, Example, Mention, Status


@dataclass(frozen=True, slots=True)
class SoftCorpus(Corpus):
    """It is named after the files or sets that the texts came from."""

    teacher: str = ""


def load_soft(path: str) -> SoftCorpus:
    records = [record for record in read_results(path) if record.document.status == Status.OK]
    for record in records:
        if not all(map(_has_probabilities, record.document.mentions)):
            raise InputError(
                f"Row {record.row} of {Path(path).name} has a confidence or a score that is no probability. "
                "A soft source must be as `aspectra analyze` wrote it."
            )
    mentions = [m for record in records for m in record.document.mentions if m.confidence]
    return SoftCorpus(
        ", ".join(dict.fromkeys(Path(record.source).name for record in records)) or Path(path).name,
        tuple(Example(record.document.text, record.document.mentions) for record in records),
        coverage_of(mentions),
        teacher=", ".join(dict.fromkeys(record.model for record in records)),
    )


def _has_probabilities(mention: Mention) -> bool:
    values = (mention.confidence, *map(mention.scores.get, SENTIMENTS))
    return all(isinstance(value, int | float) and 0 <= value <= 1 for value in values)
