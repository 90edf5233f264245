"""The paper's ablations and its ranking rule, on t5-small and ASQP Rest15, against the DOT of `templates`."""

from markdown_tables import table
from runs import SEEDS, Bench

from dot.common import COLUMNS, against_dot, cells, small, strict_f1, train_all

PAPER = {
    "a single stage": -1.6,
    "one view": -2.02,
    "random views": -1.8,
    "without all three": -7.51,  # Strict 45.80 less strict 53.31.
    "opinions in stage 1": None,
    "ranked for each sentence": None,
}


def main(bench: Bench) -> None:
    train_all(bench, map(small, PAPER), SEEDS[:1])


def results() -> str:
    rows = (
        (name, *cells(small(name)), against_dot(small(name), strict_f1), PAPER.get(name))
        for name in ("DOT", *PAPER)
    )
    return table(("setting", *COLUMNS, "strict F1 less DOT's", "in the paper"), rows)
