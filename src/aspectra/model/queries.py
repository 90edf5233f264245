"""Terms as words of a segment, and the (aspect, opinion) pairs that a network is asked about."""

from enum import IntEnum
from typing import NamedTuple

from aspectra.text.segments import Segment
from aspectra.types import Span


class Role(IntEnum):
    ASPECT = 0
    OPINION = 1
    IMPLICIT_ASPECT = 2
    IMPLICIT_OPINION = 3
    NO_OPINION = 4
    """The other half of a query that asks about an aspect alone."""


class Term(NamedTuple):
    """The words `first` to `last` of a segment, or no words when the role is not explicit."""

    role: Role
    first: int = -1
    last: int = -1

    @property
    def explicit(self) -> bool:
        return self.first >= 0

    def span(self, text: str, segment: Segment) -> Span | None:
        return segment.span(text, self.first, self.last) if self.explicit else None

    def overlaps(self, other: "Term") -> bool:
        return self.first >= 0 and self.first <= other.last and other.first <= self.last


IMPLICIT_ASPECT = Term(Role.IMPLICIT_ASPECT)
IMPLICIT_OPINION = Term(Role.IMPLICIT_OPINION)
NO_OPINION = Term(Role.NO_OPINION)


class Query(NamedTuple):
    row: int
    aspect: Term
    opinion: Term
    prior: float = 0.0
