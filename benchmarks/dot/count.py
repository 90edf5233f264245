"""Ways to make a wrong count rarer or less costly, on t5-small and ASQP Rest15. They are compared on dev."""

from markdown_tables import spread, table
from runs import SEEDS, Bench

from dot.common import against_dot, dev_f1, small, train_all

NAMES = ("DOT", "a guiding count", "a longer first stage")


def main(bench: Bench) -> None:
    train_all(bench, map(small, NAMES[1:]), SEEDS[:1])


def results() -> str:
    rows = [
        (
            name,
            len(runs),
            spread([run["dev_count_accuracy"] for run in runs]),
            spread(list(map(dev_f1, runs))),
            against_dot(small(name), dev_f1),
            spread([run["forced"]["dev"] for run in runs]) if "forced" in runs[0] else None,
        )
        for name in NAMES
        if (runs := list(small(name).finished().values()))
    ]
    return table(("dev", "seeds", "count accuracy", "F1", "less DOT's", "F1 with the count forced"), rows)
