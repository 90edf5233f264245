"""Why the depth selector settles on one depth: roberta-base on Rest14, in runs alike but for one thing."""

from statistics import fmean

from markdown_tables import spread, table
from runs import Bench, Spec

from dabs.common import USAGE, WINDOW, cells, masking_table, usage_cells

_STEPS = (10, 30, 50, 70, 100, 150, 200, 300, 400)
_HELD = "selector held for a third"
_CHANGES = {"two rates": {}, "one rate": {"schedule.head_learning_rate": 3e-5}, _HELD: {}}
RUNS = {name: Spec(f"collapse {name}", "dabs/roberta/rest14", changes) for name, changes in _CHANGES.items()}


def main(bench: Bench) -> None:
    from dabs.watched import watch_all

    for name, spec in RUNS.items():
        watch_all(bench, [spec], held=1 / 3 if name == _HELD else 0)


def results() -> str:
    rows = ((name, *cells(spec)[:3], *usage_cells(spec)) for name, spec in RUNS.items() if spec.finished())
    return table(("roberta-base, Rest14", "seeds", "accuracy", "macro-F1", *USAGE), rows)


def _by_step(spec: Spec, measure: str) -> list[float]:
    traces = [run["trace"][measure] for run in spec.finished().values() if "trace" in run]
    return [fmean(trace[step // WINDOW - 1] for trace in traces) for step in _STEPS] if traces else []


def steps() -> str:
    found = {name: _by_step(spec, "entropy_of_mean") for name, spec in RUNS.items()}
    rows = ((name, *(round(100 * value) for value in values)) for name, values in found.items() if values)
    return table(("entropy of the mean, %, at step", *_STEPS), rows)


def logits() -> str:
    measures = {
        "shared_logits": "logits, shared by all aspects",
        "own_logits": "logits, an aspect's own",
        "shared_input": "input, share in common",
    }
    rows = (
        (f"{name}: {label}", *(f"{value:.2f}" for value in values))
        for name in ("two rates", "one rate")
        for measure, label in measures.items()
        if (values := _by_step(RUNS[name], measure))
    )
    return table(("at step", *_STEPS), rows)


def negation() -> str:
    shifts = {
        name: [
            [negated - plain for plain, negated in zip(found["plain"], found["negated"], strict=True)]
            for run in spec.finished().values()
            if (found := run.get("negation"))
        ]
        for name, spec in RUNS.items()
    }
    rows = ((name, len(own), *map(spread, zip(*own, strict=True))) for name, own in shifts.items() if own)
    return table(("shift under negation, points", "seeds", "shallow", "middle", "deep"), rows)


def masked() -> str:
    return masking_table(RUNS)
