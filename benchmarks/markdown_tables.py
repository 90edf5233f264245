"""Figures as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

NOT_RUN = "not run"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"
        return "" if value is None else str(value)

    lines = ["| " + " | ".join(map(cell, row)) + " |" for row in (header, *rows)]
    if not lines[1:]:
        return "Not run."
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def ranged(value: float, interval: Sequence[float]) -> str:
    return f"{value:.1f} ({interval[0]:.1f}–{interval[1]:.1f})"


def spread(values: Sequence[float]) -> str:
    """The mean of several seeds, with their standard deviation."""
    if not values:
        return NOT_RUN
    return f"{fmean(values):z.1f}" + (f" ± {stdev(values):.1f}" if values[1:] else "")
