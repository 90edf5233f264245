"""Marking mentions in a text, for a notebook and for the report. The text itself is always escaped."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from aspectra.types import Document, Mention

_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Each sentiment has an underline and a sign of its own, so that none rests on colour alone.
_LOOKS = {
    "positive": ("+", "#d6e9f8", "solid"),
    "neutral": ("○", "#e6e6e6", "dotted"),
    "negative": ("−", "#fde3cf", "wavy"),
}


class Mark(NamedTuple):
    """`role` is "aspect" or "opinion"."""

    start: int
    end: int
    role: str
    sentiment: str


def visible(text: str) -> str:
    """With U+FFFD for control characters, direction overrides and lone surrogates. Offsets still hold."""
    return _INVISIBLE.sub("\ufffd", text)


def marks_of(mention: Mention) -> Iterator[Mark]:
    for role, span in (("aspect", mention.aspect), ("opinion", mention.opinion)):
        if span is not None:
            yield Mark(span.start, span.end, role, str(mention.sentiment))


def marked(text: str, marks: Iterable[Mark], attributes: Callable[[Mark], str]) -> str:
    """`text` as HTML, with `<mark attributes>` round each mark. Where marks overlap, the shortest shows."""
    opening: dict[int, list[Mark]] = {}
    edges = {0, len(text)}
    for mark in marks:
        opening.setdefault(max(mark.start, 0), []).append(mark)
        edges.update(min(max(edge, 0), len(text)) for edge in (mark.start, mark.end))
    pieces = []
    active: list[Mark] = []
    for start, end in pairwise(sorted(edges)):
        active = [mark for mark in (*active, *opening.get(start, ())) if mark.end > start]
        piece = _escaped(text[start:end])
        top = min(active, key=lambda mark: mark.end - mark.start, default=None)
        pieces.append(piece if top is None else f"<mark {attributes(top)}>{piece}</mark>")
    return "".join(pieces)


def document_html(document: Document) -> str:
    """The marked text and a table of its mentions. Notebooks drop style sheets, so styles are inline."""
    marks = (mark for mention in document.mentions for mark in marks_of(mention))
    text = marked(document.text, marks, _inline_style)
    parts = [f'<p dir="auto" style="white-space:pre-wrap;line-height:1.8">{text}</p>']
    if document.mentions:
        head = _row("th", ("aspect", "opinion", "category", "kind", "sentiment", "confidence"))
        parts.append(f"<table>{head}{''.join(_row('td', _cells(m)) for m in document.mentions)}</table>")
    else:
        state = "no mentions" if document.status == "ok" else str(document.status)
        parts.append(f"<p><i>{_escaped(f'{state}: {document.error}' if document.error else state)}</i></p>")
    parts += (f"<p><i>{_escaped(warning)}</i></p>" for warning in document.warnings)
    # The classes keep a notebook from reading "$5 or $6" as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _inline_style(mark: Mark) -> str:
    _, colour, line = _LOOKS[mark.sentiment]
    look = "font-weight:bold" if mark.role == "aspect" else f"text-decoration:underline {line}"
    return f'title="{mark.sentiment} {mark.role}" style="background:{colour};color:#111;{look}"'


def _cells(mention: Mention) -> tuple[str, ...]:
    return (
        mention.aspect.text if mention.aspect else "–",
        mention.opinion.text if mention.opinion else "–",
        mention.category or "–",
        str(mention.kind),
        f"{_LOOKS[mention.sentiment][0]} {mention.sentiment}",
        f"{mention.confidence:.2f}",
    )


def _row(tag: str, cells: Iterable[str]) -> str:
    inner = "".join(f'<{tag} style="text-align:left">{_escaped(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"


def _escaped(text: str) -> str:
    return html.escape(visible(text))
