"""Checking what a caller hands in, and turning a text into what is asked of each of its segments."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from numbers import Integral

from aspectra.errors import InputError
from aspectra.model.decoding import Ask
from aspectra.model.queries import Role, Term
from aspectra.text.segments import Segment
from aspectra.text.words import locate
from aspectra.types import Aspect, Span


def checked_text(text: object, limit: int) -> str:
    """`text` as a string. None, NaN and pandas' missing values are the empty one."""
    if isinstance(text, str):
        if len(text) > limit:
            raise InputError(
                f"The text has {len(text):,} characters, over the limit of {limit:,}. "
                "Split it, or raise max_characters (--max-characters)."
            )
        return text
    if text is None or type(text).__name__ in ("NAType", "NaTType") or (_is_number(text) and text != text):
        return ""
    kind = type(text).__name__
    fix = {"bytes": " Decode it first.", "list": " Use pipe() for several texts."}.get(kind, "")
    raise InputError(f"A text must be a string, not {kind}.{fix}")


def _is_number(value: object) -> bool:
    return isinstance(value, float) or getattr(value, "shape", None) == ()


def checked_aspects(aspects: object) -> tuple[Aspect, ...] | None:
    """`aspects` as a tuple. One aspect may be given without a list around it."""
    if aspects is None:
        return None
    single = isinstance(aspects, str | Span) or _is_place(aspects) or not isinstance(aspects, Iterable)
    listed = (aspects,) if single else tuple(aspects)  # type: ignore[arg-type]
    for aspect in listed:
        if not (
            isinstance(aspect, Span) or _is_place(aspect) or (isinstance(aspect, str) and aspect.strip())
        ):
            raise InputError(f"An aspect must be a word or phrase, or (start, end), not {aspect!r}.")
    return listed  # type: ignore[return-value]


def _is_place(value: object) -> bool:
    return (
        isinstance(value, tuple | list) and len(value) == 2 and all(isinstance(at, Integral) for at in value)
    )


def asks(text: str, segments: Sequence[Segment], aspects: Sequence[Aspect] | None) -> list[Ask]:
    """An `Ask` for each segment. A given aspect goes to the segment that owns its first word."""
    if aspects is None:
        return [Ask(text, None)] * len(segments)
    given: list[list[tuple[Span, Term]]] = [[] for _ in segments]
    owners = [index for index, segment in enumerate(segments) if segment.owned]
    ends = [segments[index].ends[segments[index].owned[-1]] for index in owners]
    for span, aspect in locate(text, *aspects).items():
        at = bisect_right(ends, span.start)
        words = segments[owners[at]].words_in(span) if at < len(owners) else range(0)
        if words:
            given[owners[at]].append((span, Term(Role.ASPECT, words[0], words[-1])))
        elif not isinstance(aspect, str):  # A phrase of control characters names nothing.
            raise InputError(
                f"The aspect at ({span.start}, {span.end}) is {span.text!r}, which holds no word."
            )
    return [Ask(text, wanted) for wanted in given]
