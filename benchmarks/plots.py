"""The look of the docs' plots."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

IMAGES = Path(__file__).parents[1] / "docs" / "images"
COLOURS = ("#0072b2", "#999999", "#d55e00", "#009e73")  # Distinct to colour-blind readers too.


@contextmanager
def panels(name: str, count: int) -> Iterator[list[Any]]:
    """A row of axes, saved as docs/images/NAME.png."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(5, 3.8 * count), 3.6), layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for one in axes:
        one.set_prop_cycle(color=COLOURS)
        one.spines[["top", "right"]].set_visible(False)
    yield axes
    figure.savefig(IMAGES / f"{name}.png", dpi=100, metadata={"Software": None})
