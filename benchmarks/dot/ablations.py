"""The ranking rules and the paper's ablations, on t5-small and ASQP Rest15, at equal numbers of steps."""

from markdown_tables import table
from runs import Bench

from dot import templates
from dot.common import COLUMNS, VARIANTS, cells, small, train_all

NAMES = [name for name in VARIANTS if name not in templates.NAMES]
PAPER = {"one view": "-2.0", "random views": "-1.8", "a single stage": "-1.6"}


def main(bench: Bench) -> None:
    train_all(bench, map(small, NAMES))


def results() -> str:
    rows = (
        (name, *cells(small(name)), PAPER.get(name)) for name in ("DOT", *NAMES) if small(name).finished()
    )
    return table(("setting", *COLUMNS, "the paper's change"), rows)
