"""One recipe on a base-size encoder, on each of DOT's nine sets."""

from statistics import fmean

from markdown_tables import NOT_RUN, ranged, table
from quads import KINDS, QUOTED, measured
from record import found_in
from runs import SEEDS, Bench, Spec, note

from spans.common import float_and_int8

# The better of two T5 baselines, where the DOT paper's own figures were not at hand.
T5 = {"memd-laptop": 43.57, "memd-books": 41.71, "memd-clothing": 41.26, "memd-hotel": 69.22}
SETS = (*QUOTED, *T5)
MEANS = {
    "mean of ASQP and ACOS": (SETS[:4], tuple(map(fmean, zip(*map(QUOTED.get, SETS[:4]), strict=True)))),
    "mean of nine": (SETS, (50.34, 51.76, 52.28)),
}


def base(data: str) -> Spec:
    return Spec(f"base {data}", "spans/base", {"sources": [{"data": data}]})


def main(bench: Bench) -> None:
    from aspectra.corpora import load_corpus

    for spec, seed in bench.pending(map(base, SETS), SEEDS[:1]):
        run = bench.trained(spec, seed)
        analyzers = float_and_int8(run, bench.exported(spec, seed, run))
        test = load_corpus(run.recipe.sources[0].data, "test")
        scores = {name: measured(test, found_in(analyzer, test)) for name, analyzer in analyzers.items()}
        note(spec, run, steps=run.record["steps"], **scores)
        run.remove_checkpoints()


def results() -> str:
    runs = {data: base(data).finished().get(SEEDS[0]) for data in SETS}
    found = {data: run["float"] | {"int8": run["int8"]["f1"]} for data, run in runs.items() if run}
    rows = []
    for data in SETS if found else ():
        own = found.get(data, {})
        strict = ranged(own["f1"], own["interval"]) if own else NOT_RUN
        quoted = (*QUOTED.get(data, [None] * 3), T5.get(data))
        rows.append((f"`{data}`", strict, *map(own.get, ("int8", "filtered", *KINDS)), *quoted))
    for name, (sets, quoted) in MEANS.items():
        if found.keys() >= set(sets):
            means = (fmean(found[data][key] for data in sets) for key in ("f1", "int8", "filtered"))
            rows.append((name, *means, *[None] * len(KINDS), *quoted, None))
    others = ("Paraphrase, strict", "MvP, strict", "DOT, filtered", "a T5 baseline")
    return table(("test F1", "strict", "strict in int8", "filtered", *KINDS, *others), rows)
