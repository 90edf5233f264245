"""DOT on t5-base against its paper."""

from markdown_tables import table
from quads import QUOTED
from runs import SEEDS, Bench

from dot.common import COLUMNS, cells, on, train_all

PAPER = {data: QUOTED[data] for data in ("asqp-rest15", "asqp-rest16")}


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
