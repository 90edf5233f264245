"""DOT on t5-small and each of its paper's nine sets."""

from dataclasses import replace
from statistics import fmean

from markdown_tables import table
from quads import KINDS, QUOTED
from runs import SEEDS, Bench

from dot.common import COLUMNS, cells, on, train_all

SPECS = {
    data: on(data, "t5-small")
    for data in (  # Smallest first.
        "asqp-rest15",
        "asqp-rest16",
        "acos-rest16",
        "memd-clothing",
        "memd-books",
        "memd-hotel",
        "memd-laptop",
        "acos-laptop",
        "memd-restaurant",
    )
}
_PAPER_MEAN = 52.28
_STEPS = {"schedule.max_steps": 624}  # Twelve epochs of the smallest set, which `templates` trains.


def main(bench: Bench) -> None:
    _, *larger = SPECS.values()
    train_all(bench, (replace(spec, changes={**spec.changes, **_STEPS}) for spec in larger), SEEDS[:1])


def results() -> str:
    found = {data: [run["float"] for run in spec.finished().values()] for data, spec in SPECS.items()}

    def mean(data: str, key: str) -> float | None:
        return fmean(run[key] for run in found[data]) if found[data] and key in found[data][0] else None

    rows = [
        (
            f"`{data}`",
            *cells(SPECS[data]),
            *(mean(data, kind) for kind in KINDS),
            QUOTED.get(data, [None])[-1],
        )
        for data in sorted(SPECS)
    ]
    if all(found.values()):
        means = (fmean(mean(data, key) for data in SPECS) for key in ("f1", "filtered"))
        rows.append(("mean", None, None, *means, None, *[None] * len(KINDS), _PAPER_MEAN))
    return table(("t5-small", *COLUMNS, *KINDS, "paper: t5-base, filtered"), rows)
