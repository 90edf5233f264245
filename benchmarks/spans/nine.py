"""One recipe on a base-size encoder, on each of DOT's nine sets."""

from statistics import fmean

from markdown_tables import NOT_RUN, ranged, table
from quads import KINDS, QUOTED, measured
from record import found_in
from runs import SEEDS, Bench, Spec, note

SETS = (*QUOTED, "memd-laptop", "memd-books", "memd-clothing", "memd-hotel")
MEANS = {
    "mean of ASQP and ACOS": (SETS[:4], tuple(map(fmean, zip(*map(QUOTED.get, SETS[:4]), strict=True)))),
    "mean of nine": (SETS, (50.34, 51.76, 52.28)),
}


def base(data: str) -> Spec:
    return Spec(f"base {data}", "spans/base", {"sources": [{"data": data}]})


def main(bench: Bench) -> None:
    import aspectra
    from aspectra.corpora import load_corpus

    for spec, seed in bench.pending(map(base, SETS), SEEDS[:1]):
        run = bench.trained(spec, seed)
        analyzer = aspectra.load(bench.exported(spec, seed, run))
        test = load_corpus(run.recipe.sources[0].data, "test")
        note(spec, run, steps=run.record["steps"], int8=measured(test, found_in(analyzer, test)))
        run.remove_checkpoints()


def results() -> str:
    found = {data: run["int8"] for data in SETS if (run := base(data).finished().get(SEEDS[0]))}
    rows = []
    for data in SETS if found else ():
        own = found.get(data, {})
        strict = ranged(own["f1"], own["interval"]) if own else NOT_RUN
        rows.append((f"`{data}`", strict, *map(own.get, ("filtered", *KINDS)), *QUOTED.get(data, [None] * 3)))
    for name, (sets, quoted) in MEANS.items():
        if found.keys() >= set(sets):
            means = (fmean(found[data][key] for data in sets) for key in ("f1", "filtered"))
            rows.append((name, *means, *[None] * len(KINDS), *quoted))
    header = ("test F1", "strict", "filtered", *KINDS, "Paraphrase, strict", "MvP, strict", "DOT, filtered")
    return table(header, rows)
