"""Table 6: French, Russian and Spanish on xlm-roberta-base. And MAMS, whose aspects always disagree."""

from markdown_tables import table
from runs import SEEDS, Bench

from dabs.common import COLUMNS, LANGUAGES, base_size, cells, train_all

PAPER = dict(zip(LANGUAGES, ("89.3 / 80.9", "89.4 / 79.9", "93.1 / 80.1"), strict=True))
NAMES = (*LANGUAGES, "mams")


def main(bench: Bench) -> None:
    train_all(bench, map(base_size, NAMES), SEEDS[:1])


def results() -> str:
    rows = ((f"`{name}`", *cells(base_size(name)), PAPER.get(name)) for name in NAMES)
    return table(("DABS", *COLUMNS, "the paper's best on test"), rows)
