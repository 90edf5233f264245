"""Small charts as inline SVG. The style sheet colours them."""

from collections.abc import Sequence
from statistics import median

from markupsafe import Markup, escape

from aspectra.report.statistics import Share

_WIDTH, _HEIGHT = 400, 130
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 392, 10, 108
_SCALES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
_ENOUGH = 20


def percent(rate: float) -> str:
    """With a decimal under 10%, and never 0% or 100% unless it is so."""
    if 0 < rate < 0.001:
        return "<0.1%"
    if 0.995 <= rate < 1:
        return ">99%"
    return f"{rate:.1%}" if 0 < rate < 0.0995 else f"{rate:.0%}"


def interval(share: Share) -> str:
    low, high = share.interval
    return f"{percent(low if share.count else 0).removesuffix('%')}–{percent(high)}"


def bar(share: Share, scale: float) -> Markup:
    """A bar for the share and a line for its interval, where `scale` is the full width."""
    rate, low, high = (round(min(100 * value / scale, 100), 1) for value in (share.rate, *share.interval))
    return Markup(
        '<svg class="bar" viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true">'
        f'<rect width="{rate}" height="10"/><path d="M{low} 5H{high}"/></svg>'
    )


def trend(series: Sequence[Share], labels: Sequence[str], since: int | None = None) -> Markup:
    """A column for each period's share with its interval, and a dashed line before period `since`.

    A period with few reviews is drawn hollow and does not set the scale, as its share may be wild.
    """
    enough = min(_ENOUGH, median(share.total for share in series if share.total) / 2)
    highest = max(share.rate for share in series if share.total >= enough) or max(s.rate for s in series)
    scale = next((scale for scale in _SCALES if scale >= 1.25 * highest), 1.0)
    step = (_RIGHT - _LEFT) / len(series)
    width = min(0.72 * step, 40)

    def y(rate: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(rate / scale, 1), 1)

    columns, whiskers = [], []
    for at, (share, label) in enumerate(zip(series, labels, strict=True)):
        middle = _LEFT + (at + 0.5) * step
        if share.total:
            thin = ' class="thin"' if share.total < enough else ""
            top = min(y(share.rate), _BOTTOM - 1)
            columns.append(
                f'<path{thin} d="M{middle - width / 2:.1f} {_BOTTOM}V{top}h{width:.1f}V{_BOTTOM}z">'
                f"<title>{escape(label)}: {share.count:,} of {share.total:,}</title></path>"
            )
        if share.total >= enough:
            whiskers.append(f"M{middle:.1f} {y(share.interval[0])}V{y(share.interval[1])}")
    cut = "" if since is None else f'<path class="cut" d="M{_LEFT + since * step:.1f} 0V{_BOTTOM}"/>'
    return Markup(
        f'<svg class="trend" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Share over time">'
        f'<path class="grid" d="M{_LEFT} {_TOP}H{_RIGHT}M{_LEFT} {_BOTTOM}H{_RIGHT}"/>'
        f'<g>{"".join(columns)}</g><path class="whisker" d="{"".join(whiskers)}"/>{cut}'
        f"{_axes(scale, labels, step)}</svg>"
    )


def _axes(scale: float, labels: Sequence[str], step: float) -> str:
    texts = [
        (_LEFT - 5, _TOP + 4, "end", f"{100 * scale:g}%"),
        (_LEFT - 5, _BOTTOM + 2, "end", "0"),
        (_LEFT, _HEIGHT - 5, "start", labels[0]),
        (_RIGHT, _HEIGHT - 5, "end", labels[-1]),
    ]
    if len(labels) > 4:
        middle = len(labels) // 2
        texts.append((round(_LEFT + (middle + 0.5) * step), _HEIGHT - 5, "middle", labels[middle]))
    return "".join(
        f'<text x="{x}" y="{y}" text-anchor="{at}">{escape(text)}</text>' for x, y, at, text in texts
    )
