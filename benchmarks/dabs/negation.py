"""Figure 3: whether the depth selector reads deeper in Rest14's test sentences that have a negation."""

from typing import Any

from markdown_tables import table
from plots import panels
from record import load
from runs import Bench

from dabs.common import NEGATION, aspects_of, bands, base_size, probe, probed, small


def measure(run: Any, test: Any) -> dict[str, Any]:
    """Each region's mean weight in percent. The interval of a shift resamples sentences."""
    import numpy as np

    from aspectra import Input
    from aspectra.scoring.bootstrap import interval, resample

    regions = bands(run.network.config.levels)
    questions = [Input(e.text, aspects=aspects) for e in test.examples if (aspects := aspects_of(e))]
    sums = np.zeros((len(questions), 2, len(regions)))
    for row, document in zip(sums, run.analyzer().pipe(questions, explain=True), strict=True):
        for mention in document.mentions:
            row[int(bool(NEGATION.search(document.text)))] += [
                sum(mention.explanation.depth[b]) for b in regions.values()
            ]

    def weights(totals: Any) -> Any:
        parts = totals.reshape(*totals.shape[:-1], 2, len(regions))
        return 100 * parts / parts.sum(-1, keepdims=True)

    flat = sums.reshape(len(sums), -1)
    samples, (plain, negated) = resample(flat, 1000), weights(flat.sum(0)).round(2).tolist()
    shifts = [
        interval(lambda totals, at=at: np.diff(weights(totals)[..., at])[..., 0], samples)
        for at in range(len(regions))
    ]
    return {
        "aspects": sums.sum((0, 2)).round().astype(int).tolist(),
        "plain": plain,
        "negated": negated,
        "shift_intervals": np.round(shifts, 2).tolist(),
    }


def main(bench: Bench) -> None:
    found = probe(bench, "negation", (base_size("rest14"), small()), measure)
    with panels("dabs-negation", len(found)) as axes:
        for one, (name, result) in zip(axes, found.items(), strict=True):
            for side, (kind, label) in enumerate((("plain", "no negation"), ("negated", "negation"))):
                label = f"{label} ({result['aspects'][side]} aspects)"
                one.bar([at + 0.4 * side - 0.2 for at in range(3)], result[kind], 0.4, label=label)
            one.set(title=name.removesuffix(" DABS"), ylabel="mean depth weight, %")
            one.set_xticks(range(3), list(bands(6)))
            one.set(ylim=(0, 125), yticks=range(0, 101, 20))  # With room for the legend.
            one.legend(frameon=False)


def results() -> str:
    rows = (
        (
            probed(name, r),
            *(
                f"{negated - plain:+.1f} ({low:+.1f} to {high:+.1f})"
                for plain, negated, (low, high) in zip(
                    r["plain"], r["negated"], r["shift_intervals"], strict=True
                )
            ),
        )
        for name, r in load("dabs/negation").get("models", {}).items()
    )
    return table(("shift under negation, points", *bands(6)), rows)
