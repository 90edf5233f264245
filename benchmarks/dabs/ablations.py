"""Tables 7, 8, 11 and 18: the parts of DABS, its ablations and K, on Rest14 with a small backbone."""

from statistics import fmean

from markdown_tables import table
from runs import SEEDS, Bench

from dabs.common import VARIANTS, cells, scores, small, train_all

# The paper's change in macro-F1 on Rest14, with DeBERTa.
PAPER = {
    "encoder-only": -8.54,
    "DORA-only": -11.69,
    "ACBS-only": -1.72,
    "no sparsity": -1.19,
    "no span masking": -2.10,
    "no gate entropy": -0.73,
    "no DepthGRU": -1.42,
    "no LCP": -2.13,
    "no token selection": -1.73,
    "no layer selection": -2.52,
    "no gated fusion": -3.19,
    "K = 2": -0.82,
    "K = 4": -0.98,
}
NAMES = [name for name in VARIANTS if not name.endswith(" layers")]


def main(bench: Bench) -> None:
    train_all(bench, [small()], SEEDS)  # Its spread says how large a difference must be.
    train_all(bench, map(small, NAMES), SEEDS[:1])


def results() -> str:
    full, rows = scores(small()), []
    for name in NAMES:
        found = scores(small(name))
        changes = [None, None]
        # Runs of one seed share their dev split and batches, and so much of their luck.
        if name != "DABS" and (seeds := found.keys() & full.keys()):
            changes = [f"{fmean(found[s][at] - full[s][at] for s in seeds):+.1f}" for at in (1, 3)]
        paper = f"{PAPER[name]:+.1f}" if name in PAPER else None
        rows.append((name, len(found), *cells(small(name))[1:3], *changes, paper))
    header = (
        "variant",
        "seeds",
        "accuracy",
        "macro-F1",
        "change in macro-F1",
        "at best on test",
        "the paper's",
    )
    return table(header, rows)
