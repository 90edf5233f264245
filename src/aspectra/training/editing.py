"""Changing the text of an example, with its labels kept on their words."""

from collections.abc import Callable
from dataclasses import replace

from aspectra.types import Example, Span


def moved(example: Example, text: str, place: Callable[[int], int]) -> Example:
    """`example` on a changed `text`, where `place` maps an old offset to the new one."""

    def move(span: Span | None) -> Span | None:
        return span and Span.of(text, place(span.start), place(span.end))

    mentions = tuple(replace(m, aspect=move(m.aspect), opinion=move(m.opinion)) for m in example.mentions)
    return replace(example, text=text, mentions=mentions)


def cut(example: Example, start: int, end: int) -> Example:
    """The piece of `example` from `start` to `end`."""
    return moved(example, example.text[start:end], lambda at: min(max(at, start), end) - start)


def with_words(example: Example, start: int, end: int, words: str) -> Example:
    """`words` take the place of the text from `start` to `end`, and of any term there."""
    text, growth = example.text[:start] + words + example.text[end:], len(words) - (end - start)
    return moved(example, text, lambda at: at + growth * (at >= end))
