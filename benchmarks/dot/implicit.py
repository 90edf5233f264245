"""DOT on t5-small and ACOS Restaurant, whose opinions may be implicit."""

from markdown_tables import table
from quads import KINDS
from runs import SEEDS, Bench

from dot.common import COLUMNS, cells, on, train_all

SPEC = on("acos-rest16", "t5-small")


def main(bench: Bench) -> None:
    train_all(bench, [SPEC])


def results() -> str:
    found = SPEC.finished().get(SEEDS[0], {}).get("float", {})
    row = ("`acos-rest16`", *cells(SPEC), *map(found.get, KINDS))
    return table(("t5-small", *COLUMNS, *(f"F1, {kind}" for kind in KINDS)), [row])
