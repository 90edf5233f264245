"""Tables 16 and 17: macro-F1 when a trained model may read only some of its K depths."""

import random
from typing import Any

from markdown_tables import spread, table
from record import load
from runs import Bench

from dabs.common import PROBED, aspects_of, bands, probe, probed

_TRIALS = 20


def measure(run: Any, test: Any) -> dict[str, Any]:
    import torch

    from aspectra.scoring import score_given

    analyzer, levels = run.analyzer(), run.network.config.levels
    readings = [
        (analyzer.read(e.text), aspects) if (aspects := aspects_of(e)) else None for e in test.examples
    ]

    def macro_f1(kept: slice) -> float:
        barred = torch.full((levels,), -torch.inf)
        barred[kept] = 0
        with run.network.acbs.depth_selector.register_forward_hook(lambda _, __, out: out + barred.to(out)):
            answers = [asked[0].query(asked[1]) if asked else () for asked in readings]
        return round(100 * score_given(test, answers, resamples=0, distinct=True).macro_f1, 2)

    pairs = [macro_f1(slice(at, at + 2)) for at in range(levels - 1)]
    return {
        "all": macro_f1(slice(levels)),
        "regions": {name: macro_f1(band) for name, band in bands(levels).items()},
        "random_pairs": random.Random(0).choices(pairs, k=_TRIALS),
        "single": [macro_f1(slice(at, at + 1)) for at in range(levels)],
    }


def main(bench: Bench) -> None:
    probe(bench, "depth", PROBED, measure)


def results() -> str:
    def layer(single: list[float], pick: Any) -> str:
        return f"{pick(single):.1f} (depth {single.index(pick(single)) + 1})"

    rows = (
        (
            probed(name, found),
            found["all"],
            *found["regions"].values(),
            spread(found["random_pairs"]),
            *(layer(found["single"], pick) for pick in (max, min)),
        )
        for name, found in load("dabs/depth").get("models", {}).items()
    )
    return table(
        ("macro-F1", "all depths", *bands(6), "a random pair", "the best one", "the worst one"), rows
    )
