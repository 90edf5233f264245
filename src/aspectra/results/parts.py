"""A row's parts through the analyzer one by one, so that no sentence runs across two, and back into one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from aspectra.inputs.reviews import Review
from aspectra.inputs.wording import is_blank_answer
from aspectra.results.answers import answer_start, answered
from aspectra.types import Document, Input, Mention, Part, Span, Status

Pipe = Callable[[Iterable[str | Input | None]], Iterator[Document]]

_TRANSLATED = re.compile(
    r"(?im)^ ?[(（](?=[^()\n]{0,30}google)"
    r"[^()\n]{0,20}(transl|übersetzt|trad[uo]|vertaald|перев|翻译)[^()\n]{0,20}[)）]"
)
_STARS = re.compile(r"(?:one|two|three|four|five) stars?")  # The title of a review that was given none.
_ORIGINAL = re.compile(r"(?i)[(（][^()\n]{0,12}(origin|оригинал|原文)[^()\n]{0,12}[)）]")


def analyse_rows(reviews: Sequence[Review], pipe: Pipe, *, given: bool) -> list[Document]:
    """A document for each review. With aspects `given`, a column's meaning adds no mention of others."""
    pieces = [_pieces(review) for review in reviews]
    texts = (r.text[piece.start : piece.end] for r, own in zip(reviews, pieces, strict=True) for piece in own)
    stream = pipe(texts)
    found = [list(islice(stream, len(own))) for own in pieces]
    unread: list[tuple[list[Document], int, int]] = []
    for own, documents in zip(pieces, found, strict=True):
        for at, (piece, document) in enumerate(zip(own, documents, strict=True)):
            if piece.meaning and document.status == Status.OK and not document.foreign:
                kept, added = answered(document.text, document.mentions, piece.meaning)
                documents[at] = replace(document, mentions=(*kept, *(() if given else added)))
                unread += [(documents, at, n) for n in range(len(kept), len(documents[at].mentions))]
    _categorise(unread, pipe)
    return [_joined(*row) for row in zip(reviews, pieces, found, strict=True)]


def _pieces(review: Review) -> list[Part]:
    """What is worth reading in each part: no stand-in for an answer, and nothing twice."""
    if review.error:
        return []
    pieces = [_translation(review.text, part) for part in review.parts or [Part("", 0, len(review.text))]]
    if not review.parts:
        return [] if review.text.strip() and is_blank_answer(review.text) else pieces
    cells = [review.text[piece.start : piece.end] for piece in pieces]
    # A title is often just the start of the body.
    keys = [" ".join(cell.casefold().split()).rstrip(" .…!") for cell in cells]
    kept = []
    for at, (piece, cell, key) in enumerate(zip(pieces, cells, keys, strict=True)):
        twice = any(
            other.meaning == piece.meaning and text.startswith(key) and (len(text), -place) > (len(key), -at)
            for place, (other, text) in enumerate(zip(pieces, keys, strict=True))
        )
        if twice or is_blank_answer(cell) or _STARS.fullmatch(key):
            continue
        start, meaning = answer_start(cell, piece.meaning) if piece.meaning else (0, None)
        if start < len(cell):
            kept.append(replace(piece, start=piece.start + start, meaning=meaning))
    return kept


def _translation(text: str, part: Part) -> Part:
    """Of a review that is there both translated and in the original, only the translation."""
    label = _TRANSLATED.search(text[part.start : part.end])
    if label is None:
        return part
    start = part.start + label.end()
    original = _ORIGINAL.search(text, start, part.end)
    return replace(part, start=start, end=original.start() if original else part.end)


def _categorise(unread: Sequence[tuple[list[Document], int, int]], pipe: Pipe) -> None:
    """Ask the model for the category of each bare aspect that only its column made a mention."""
    aspects = [
        (documents, at, n, span) for documents, at, n in unread if (span := documents[at].mentions[n].aspect)
    ]
    items = [Input(documents[at].text, aspects=[span]) for documents, at, _, span in aspects]
    for (documents, at, n, _), answer in zip(aspects, pipe(items) if items else (), strict=True):
        mentions = list(documents[at].mentions)
        mentions[n] = replace(mentions[n], category=next((m.category for m in answer.mentions), None))
        documents[at] = replace(documents[at], mentions=tuple(mentions))


def _joined(review: Review, pieces: Sequence[Part], documents: Sequence[Document]) -> Document:
    text = review.text
    if not review.parts and documents and documents[0].text == text:
        return documents[0]
    if failed := next((document for document in documents if document.error), None):
        return Document(text, status=Status.ERROR, error=failed.error)
    told = [document for document in documents if document.language]
    main = max(told, key=lambda document: len(document.text), default=None)
    if main and main.foreign and 2 * len(main.text) >= max(len(d.text) for d in documents):
        return Document(text, warnings=main.warnings, language=main.language)
    mentions: list[Mention] = []
    warnings: list[str] = []
    for piece, document in zip(pieces, documents, strict=True):
        mentions += (_moved(mention, piece.start) for mention in sorted(document.mentions, key=_place))
        warnings += (f"column {piece.column!r}: {warning}" for warning in document.warnings)
    language = main.language if main and not main.foreign else None
    return Document(text, tuple(mentions), warnings=tuple(warnings), language=language)


def _place(mention: Mention) -> int:
    span = mention.aspect or mention.opinion or mention.quote
    return span.start if span else 0


def _moved(mention: Mention, by: int) -> Mention:
    def moved(span: Span) -> Span:
        return Span(span.text, span.start + by, span.end + by)

    explanation = mention.explanation
    return replace(
        mention,
        aspect=mention.aspect and moved(mention.aspect),
        opinion=mention.opinion and moved(mention.opinion),
        quote=mention.quote and moved(mention.quote),
        explanation=explanation
        and replace(explanation, tokens=tuple((moved(s), w) for s, w in explanation.tokens)),
    )
