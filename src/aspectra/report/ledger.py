"""One pass over the records, which keeps a few numbers for each review and mention, and no review's text."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np

from aspectra.errors import InputError
from aspectra.report.facets import Columns, FacetReader
from aspectra.report.terms import Term, opinion_words, term_of
from aspectra.results.records import Record
from aspectra.types import SENTIMENTS, Status

REPEAT_WORDS = 8
"""Two people may well write the same shorter review."""

MENTION = np.dtype(
    [(name, np.int32) for name in ("row", "place", "term", "opinion", "sentiment", "permille")]
)
"""`row` counts records and `place` a record's mentions, from 0. `permille` is the confidence."""


class Ledger:
    """`counted` marks the rows that are reviews: analysed, and not a repeat. `mentions` are theirs alone.

    A mention's `term` indexes `terms`, its `opinion` indexes `opinions`, and its `sentiment` `SENTIMENTS`.
    """

    def __init__(self, records: Iterable[Record], columns: Columns) -> None:
        self.statuses: Counter[Status] = Counter()
        self.sources: dict[str, None] = {}
        self.models: dict[str, None] = {}
        self.foreign = 0
        self._terms: dict[Term, int] = {}
        self._opinions = {"": 0}
        self._numbers = array("i")
        self._texts: list[bytes | None] = []
        self._analysed: list[bool] = []
        reader = FacetReader(columns)
        for record in records:
            reader.add(record.source, record.fields)
            self._add(record)
        if not self._analysed:
            raise InputError(
                "There are no results to report on. Make them with: aspectra analyze FILE -o OUT"
            )
        self.facets = reader.finish()
        self.counted = np.array(self._analysed) & ~np.array(self._repeated())
        self.repeats = self.statuses[Status.OK] - int(self.counted.sum())
        mentions = np.frombuffer(self._numbers, MENTION)
        self.mentions = mentions[self.counted[mentions["row"]]]
        uses = np.bincount(self.mentions["term"], minlength=len(self._terms))
        self.terms: dict[Term, int] = dict(zip(self._terms, uses.tolist(), strict=True))
        self.opinions = list(self._opinions)

    def notices(self) -> list[str]:
        repeats = f"The report leaves out repeats of an earlier review: {self.repeats:,}."
        return [*self.facets.notices, *([repeats] if self.repeats else [])]

    def _add(self, record: Record) -> None:
        document, row = record.document, len(self._analysed)
        self.statuses[document.status] += 1
        self.sources[record.source] = self.models[record.model] = None
        self.foreign += any(warning.startswith("language:") for warning in document.warnings)
        self._analysed.append(document.status == Status.OK)
        words = document.text.casefold().split()
        long = len(words) >= REPEAT_WORDS and document.status == Status.OK
        self._texts.append(hashlib.blake2b(ascii(words).encode(), digest_size=12).digest() if long else None)
        for place, mention in enumerate(document.mentions):
            term = self._terms.setdefault(term_of(mention), len(self._terms))
            opinion = self._opinions.setdefault(opinion_words(mention), len(self._opinions))
            permille = round(1000 * mention.confidence) if 0 <= mention.confidence <= 1 else 0
            self._numbers.extend((row, place, term, opinion, SENTIMENTS.index(mention.sentiment), permille))

    def _repeated(self) -> list[bool]:
        facets = self.facets
        ratings = np.nan_to_num(facets.ratings, nan=-1)
        keys = zip(self._texts, facets.days.tolist(), facets.groups.tolist(), ratings.tolist(), strict=True)
        first: dict[object, int] = {}
        return [key[0] is not None and first.setdefault(key, row) != row for row, key in enumerate(keys)]
