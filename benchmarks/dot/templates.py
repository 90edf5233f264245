"""DOT, Paraphrase and MvP on t5-small and ASQP Rest15, at equal numbers of steps."""

from markdown_tables import table
from runs import SEEDS, Bench

from dot.common import COLUMNS, cells, small, train_all

NAMES = ("DOT", "Paraphrase", "MvP, 5 views")


def main(bench: Bench) -> None:
    train_all(bench, map(small, NAMES), export=True)


def results() -> str:
    rows = (
        (name, small(name).finished().get(SEEDS[0], {}).get("steps"), *cells(small(name))) for name in NAMES
    )
    return table(("t5-small, `asqp-rest15`", "steps", *COLUMNS), rows)
