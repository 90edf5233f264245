"""DOT, Paraphrase and MvP on t5-small and ASQP Rest15 (SemEval), and from there on MEMD Restaurant (Yelp)."""

from typing import Any

from markdown_tables import spread, table
from runs import Bench, Spec

from dot.common import COLUMNS, against_dot, cells, small, strict_f1, train_all, written

NAMES = ("DOT", "Paraphrase", "MvP, 5 views")
TRANSFERRED = ("DOT", "MvP, 5 views")
SETS = ("asqp-rest15", "memd-restaurant")


def main(bench: Bench) -> None:
    train_all(bench, map(small, NAMES), more=triplets)


def triplets(spec: Spec, run: Any) -> dict[str, Any]:
    from aspectra.corpora import load_corpus
    from aspectra.scoring import score

    if spec not in map(small, TRANSFERRED):
        return {}
    tests = {data: load_corpus(data, "test") for data in SETS}
    found = {data: score(test, written(run, test), "triplet", resamples=0) for data, test in tests.items()}
    return {"triplets": {data: round(100 * scores.f1, 2) for data, scores in found.items()}}


def results() -> str:
    rows = ((name, *cells(small(name)), against_dot(small(name), strict_f1)) for name in NAMES)
    return table(("t5-small, `asqp-rest15`", *COLUMNS, "strict F1 less DOT's"), rows)


def transfer() -> str:
    rows = [
        (
            name,
            len(runs),
            *(spread([run[data] for run in runs]) for data in SETS),
            spread([run[SETS[0]] - run[SETS[1]] for run in runs]),
        )
        for name in TRANSFERRED
        if (runs := [run["triplets"] for run in small(name).finished().values()])
    ]
    return table(("triplet F1", "seeds", *(f"`{data}`" for data in SETS), "fall"), rows)
