"""Filling the page's template, within a size that can be sent by mail."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from importlib.resources import files

import jinja2
from markupsafe import Markup

from aspectra._version import __version__
from aspectra.report import charts
from aspectra.report.findings import LEVEL, Change, Gap
from aspectra.report.ledger import REPEAT_WORDS
from aspectra.report.quotes import Quotes
from aspectra.report.statistics import Share
from aspectra.report.summary import SIDES, Side, Summary, Theme
from aspectra.text.highlight import visible
from aspectra.types import Sentiment

MAX_BYTES = 4_800_000
_HEADLINES = 3


def render(summary: Summary, quotes: Quotes) -> bytes:
    """The page in UTF-8. One that would be too large gets fewer quotes."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=charts.percent, interval=charts.interval, number="{:,}".format)
    script, style = (
        (files(__package__) / "templates" / name).read_text(encoding="utf-8")
        for name in ("page.js", "page.css")
    )
    environment.globals.update(
        summary=summary,
        ledger=summary.ledger,
        population=summary.population,
        headlines=_headlines(summary),
        sides=SIDES,
        bar=charts.bar,
        trend=charts.trend,
        scale=_scale,
        level=LEVEL,
        repeat_words=REPEAT_WORDS,
        version=__version__,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(style),
    )
    template = environment.get_template("page.html")
    for most in (None, 12, 6, 3, 1, 0):
        html = template.render(quotes={key: own[:most] for key, own in quotes.items()})
        page = visible(html).encode()
        if len(page) <= MAX_BYTES:
            break
    return page


def _scale(shares: Iterable[Share]) -> float:
    """The full width of a set of bars. The wide interval of a tiny group may run over it."""
    return max((min(share.interval[1], 1.6 * share.rate) for share in shares), default=0) or 1


def _headlines(summary: Summary) -> list[tuple[Theme, Side, Change | Gap]]:
    """Bad news first: rising complaints, products with more of them, falling praise, and then the good."""
    found: list[tuple[int, float, Theme, Side, Change | Gap]] = []
    for theme in (theme for theme in summary.themes if not theme.general):
        complaints, praise = theme.sides[Sentiment.NEGATIVE], theme.sides[Sentiment.POSITIVE]
        rising = [change for change in complaints.changes if change.rising]
        fading = [change for change in praise.changes if not change.rising]
        kinds: tuple[tuple[Side, Sequence[Change | Gap]], ...] = (
            (complaints, rising),
            (complaints, complaints.gaps),
            (praise, fading),
            (complaints, complaints.changes),
        )
        for order, (side, findings) in enumerate(kinds):
            if findings:
                found.append((order, -_excess(findings[0]), theme, side, findings[0]))
                break
    return [item[2:] for item in sorted(found, key=lambda item: item[:2])[:_HEADLINES]]


def _excess(finding: Change | Gap) -> float:
    """How many reviews the difference amounts to."""
    one, other = (
        (finding.inside, finding.outside) if isinstance(finding, Gap) else (finding.after, finding.before)
    )
    return abs(one.rate - other.rate) * one.total
