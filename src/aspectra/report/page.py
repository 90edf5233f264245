"""The page: the reviews and their assignments, packed with the script that counts and shows them."""

import base64
import gzip
import hashlib
import json
import random
from collections import Counter
from collections.abc import Sequence
from datetime import date
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from aspectra._version import __version__
from aspectra.report.issues import Issues
from aspectra.report.reviews import SIDES, Export, Review, side_of
from aspectra.report.themes import Themes
from aspectra.text.highlight import marked, marks_of, visible

MAX_BYTES = 14_900_000

_SCRIPTS = ("statistics.js", "data.js", "parts.js", "reviews.js", "views.js", "products.js", "page.js")
_AROUND_DATA = 200_000
_EPOCH = date(1970, 1, 1).toordinal()
_ALONE, _VERDICT, _HIDDEN = -1, -2, -3
_TOP = 10
_TERMS = 12
_SURE_TEXTS = 5


def render(export: Export, themes: Themes, issues: Issues, *, by_category: bool) -> tuple[bytes, int]:
    """The page in UTF-8, and how many reviews' texts did not fit. Its counts are always of all reviews."""
    reviews = [*export.reviews, *export.foreign]
    data = _numbers(export, reviews, themes, issues) | {"byCategory": by_category}
    order = _text_order(export, issues)
    kept = len(order)
    while True:
        packed = _packed(data | _texts(reviews, set(order[:kept]), export.sources))
        room = max(MAX_BYTES - _AROUND_DATA, 0)
        if len(packed) <= room or not kept:
            break
        fixed = len(_packed(data))
        kept = max(int(0.98 * kept * (room - fixed) / (len(packed) - fixed)), 0)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    script = "\n".join(['"use strict";', *map(_template, _SCRIPTS)])
    html = environment.get_template("page.html").render(
        export=export,
        sources=[source for source in export.sources if source],
        models=[model for model in export.models if model],
        rankings=_rankings(export, issues),
        themes=Counter(name for _, name in _theme_reviews(export, themes)).most_common(3 * _TOP),
        version=__version__,
        data=Markup(packed),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(_template("page.css")),
    )
    return visible(html).encode(), len(order) - kept


def _template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _packed(data: dict[str, Any]) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()


def _numbers(export: Export, reviews: Sequence[Review], themes: Themes, issues: Issues) -> dict[str, Any]:
    """A column for each property, as that packs best. Foreign reviews come after the `counted` ones."""
    names = {name: at for at, (name, _) in enumerate(Counter(filter(None, themes.names)).most_common())}
    homes = [_HIDDEN if hidden else _ALONE for hidden in themes.hidden]
    for issue in issues.hidden:
        for at in issue.members:
            homes[at] = _HIDDEN
    for at in issues.verdicts:
        homes[at] = _VERDICT
    for number, issue in enumerate(issues.shown):
        for at in issue.members:
            homes[at] = number
    return {
        "counted": len(export.reviews),
        "masked": export.masked,
        "scale": export.scale,
        "sources": [visible(source) for source in export.sources],
        "products": export.products,
        "productColumn": visible(export.product_column or ""),
        "issues": [
            {
                "name": visible(i.name),
                "side": i.side,
                "examples": list(map(visible, i.examples)),
                "new": i.new,
            }
            for i in issues.shown
        ],
        "themes": [{"name": visible(name), "terms": themes.terms[name][:_TERMS]} for name in names],
        "reviews": {
            "day": [review.day - _EPOCH if review.day else None for review in reviews],
            "product": [review.product for review in reviews],
            "rating": [review.rating for review in reviews],
            "language": [review.language for review in reviews],
            "mentions": [len(review.mentions) for review in reviews],
        },
        "mentions": {
            "side": [side_of(mention) for review in reviews for mention in review.mentions],
            "issue": homes,
            "theme": [names.get(name, -1) for name in themes.names],
        },
    }


def _text_order(export: Export, issues: Issues) -> list[int]:
    """Which texts stay if not all fit: a few of every issue, and then a random sample."""
    order = list(range(len(export.reviews) + len(export.foreign)))
    random.Random(0).shuffle(order)
    ranks = {review: rank for rank, review in enumerate(order)}
    owners = [review for review, _ in export.mentions()]
    sure = [
        review
        for issue in issues.shown
        for review in sorted({owners[at] for at in issue.members}, key=ranks.__getitem__)[:_SURE_TEXTS]
    ]
    return list(dict.fromkeys([*sure, *order]))


def _texts(reviews: Sequence[Review], kept: set[int], sources: Sequence[str]) -> dict[str, Any]:
    numbers = {source: number for number, source in enumerate(sources)}
    shown = [review if at in kept else None for at, review in enumerate(reviews)]
    return {
        "texts": {
            "text": [review and review.text for review in shown],
            "id": [review and review.id for review in shown],
            "source": [review and numbers[review.source] for review in shown],
            "row": [review and review.row for review in shown],
            "places": [review and _places(review) for review in shown],
        }
    }


def _places(review: Review) -> list[int]:
    """Six numbers a mention: the start and length of its quote, aspect and opinion.

    The last two start counting at the quote, as small numbers pack better.
    """
    places: list[int] = []
    for mention in review.mentions:
        start = mention.quote.start if mention.quote else 0
        places += start, len(mention.quote.text) if mention.quote else 0
        for span in (mention.aspect, mention.opinion):
            places += (span.start - start, len(span.text)) if span else (0, 0)
    return places


def _theme_reviews(export: Export, themes: Themes) -> list[tuple[int, str]]:
    pairs = ((review, name) for (review, _), name in zip(export.mentions(), themes.names, strict=True))
    return [pair for pair in dict.fromkeys(pairs) if pair[1]]


def _rankings(export: Export, issues: Issues) -> dict[str, list[tuple[str, int, Markup]]]:
    """The top issues with their counts and a quote, for a mail program's preview, which runs no script."""
    mentions = export.mentions()
    rankings: dict[str, list[tuple[str, int, Markup]]] = {side: [] for side in SIDES}
    for issue in issues.shown:
        if len(ranking := rankings[SIDES[issue.side]]) < _TOP:
            mention = mentions[issue.members[0]][1]
            text, start = (mention.quote.text[:300], mention.quote.start) if mention.quote else ("", 0)
            marks = [
                mark._replace(start=mark.start - start, end=mark.end - start) for mark in marks_of(mention)
            ]
            quote = Markup(marked(text, marks, lambda mark: f'class="{mark.role}"'))
            ranking.append((issue.name, len({mentions[at][0] for at in issue.members}), quote))
    return rankings
