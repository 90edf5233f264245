"""DOT on t5-base against its paper."""

from markdown_tables import table
from runs import SEEDS, Bench

from dot.common import COLUMNS, cells, on, train_all

# Quad F1 as the DOT paper gives it: Paraphrase and MvP strict, and DOT filtered.
PAPER = {"asqp-rest15": (46.93, 51.04, 51.91), "asqp-rest16": (57.93, 60.39, 61.24)}


def main(bench: Bench) -> None:
    train_all(bench, (on(data, "t5-base") for data in PAPER), export=True)


def results() -> str:
    rows = []
    for data, quoted in PAPER.items():
        spec = on(data, "t5-base")
        int8 = spec.finished().get(SEEDS[0], {}).get("int8", {}).get("f1")
        rows.append((f"`{data}`", *cells(spec), int8, *quoted))
    quoted = ("paper: Paraphrase, strict", "MvP, strict", "DOT, filtered")
    return table(("t5-base", *COLUMNS, "strict F1 in int8", *quoted), rows)
