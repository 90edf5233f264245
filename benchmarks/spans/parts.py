"""What each part of `spans` adds, on a small backbone. No test split is read."""

from statistics import fmean
from typing import Any

from markdown_tables import NOT_RUN, spread, table
from quads import KINDS, measured
from record import found_in
from runs import SEEDS, Bench, Spec, note

from spans.common import in_float

SETS = ("asqp-rest16", "acos-rest16")
VARIANTS: dict[str, dict[str, Any]] = {
    "the reference": {},
    "gated fusion": {"model.gated_fusion": True},
    "gated fusion and the DepthGRU": {"model.gated_fusion": True, "model.depth_gru": True},
    "no depth read": {"model.levels": 1},
    "no DORA": {"model.local_context": False},
    "selectors of width 128": {"model.selector_width": 128},
    "no DORA and width 128: the defaults": {"model.local_context": False, "model.selector_width": 128},
    "no masking": {"variation.mask": 0},
    "no variation or averaging": {"variation.swap": 0, "variation.mask": 0, "schedule.average": 0},
}


def small(data: str, variant: str) -> Spec:
    return Spec(f"minilm {data} {variant}", "spans/small", {"sources": [{"data": data}], **VARIANTS[variant]})


def main(bench: Bench) -> None:
    for spec, seed in bench.pending((small(data, name) for name in VARIANTS for data in SETS), SEEDS[:1]):
        run = bench.trained(spec, seed)
        analyzer, [dev] = in_float(run), run.corpora.dev
        note(spec, run, threshold=run.manifest.thresholds.mention, dev=measured(dev, found_in(analyzer, dev)))
        run.remove_checkpoints()


def results() -> str:
    rows = []
    for name in VARIANTS:
        runs = [[run["dev"] for run in small(data, name).finished().values()] for data in SETS]
        if not all(runs):
            rows.append((name, NOT_RUN, *[None] * (len(SETS) + len(KINDS))))
            continue
        scores = [[dev["f1"] for dev in own] for own in runs]
        kinds = (fmean(dev[kind] for dev in runs[-1]) for kind in KINDS)
        rows.append((name, *map(spread, scores), fmean(map(fmean, scores)), *kinds))
    return table(("dev F1", *(f"`{data}`" for data in SETS), "mean", *(f"ACOS, {k}" for k in KINDS)), rows)
