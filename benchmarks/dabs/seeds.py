"""Tables 3, 4 and 14: DABS on roberta-base over three seeds, and paired tests against baselines on Lap14."""

from statistics import fmean

from markdown_tables import table
from runs import SEEDS, Bench

from dabs.common import COLUMNS, SETS, base_size, cells, scores, train_all

BASELINES = ("encoder-only", "span mean", "sentence + aspect")
# The paper's RoBERTa-base rows: accuracy / macro-F1, best on test.
PAPER = {
    ("lap14", "DABS"): "83.6 / 80.8",
    ("rest14", "DABS"): "87.3 / 81.1",
    ("rest15", "DABS"): "88.0 / 71.4",
    ("rest16", "DABS"): "94.1 / 82.3",
    ("lap14", "encoder-only"): "80.0 / 76.9",
}
ROWS = [*((data, "DABS") for data in SETS), *(("lap14", name) for name in BASELINES)]


def main(bench: Bench) -> None:
    train_all(bench, (base_size(*row) for row in ROWS), SEEDS)


def results() -> str:
    rows = (
        (f"`{data}`, {name}", *cells(base_size(data, name)), PAPER.get((data, name))) for data, name in ROWS
    )
    return table(("roberta-base", *COLUMNS, "the paper's best on test"), rows)


def tests() -> str:
    """Macro-F1 at the epoch that dev chose."""
    from scipy.stats import ttest_rel

    ours, rows = scores(base_size("lap14")), []
    for name in BASELINES:
        theirs = scores(base_size("lap14", name))
        pairs = [(ours[seed].macro_f1, theirs[seed].macro_f1) for seed in sorted(ours.keys() & theirs.keys())]
        if len(pairs) > 1:
            test = ttest_rel(*zip(*pairs, strict=True))
            each = ", ".join(f"{a:.1f} − {b:.1f}" for a, b in pairs)
            rows.append(
                (name, each, f"{fmean(a - b for a, b in pairs):+.1f}", test.statistic, f"{test.pvalue:.3f}")
            )
    return table(("DABS against", "macro-F1 by seed", "mean difference", "t", "p"), rows)
