"""The variants of DABS, and their runs' scores."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from markdown_tables import spread, table
from record import load, save
from runs import SEEDS, Bench, Spec, note

SETS = ("lap14", "rest14", "rest15", "rest16")
LANGUAGES = ("rest16-fr", "rest16-ru", "rest16-es")
NEGATION = re.compile(r"\b(?:no|not|never|without)\b|n['’]t\b", re.IGNORECASE)
VARIANTS: dict[str, dict[str, Any]] = {
    "DABS": {},
    "encoder-only": {"model.readout": "sentence"},
    "span mean": {"model.readout": "span"},
    "sentence + aspect": {"model.readout": "pair"},
    "DORA-only": {"model.readout": "dora"},
    "ACBS-only": {"model.local_context": False, "model.depth_gru": False},
    "no sparsity": {"model.penalties.sparsity": 0},
    "no span masking": {"model.penalties.span_masking": 0},
    "no gate entropy": {"model.penalties.gate_entropy": 0},
    "no DepthGRU": {"model.depth_gru": False},
    "no LCP": {"model.local_context": False},
    "no token selection": {"model.token_selection": False},
    "no layer selection": {"model.layer_selection": False},
    "no gated fusion": {"model.gated_fusion": False},
    "K = 2": {"model.levels": 2},
    "K = 4": {"model.levels": 4},
    "reversed layers": {"model.layer_order": [6, 5, 4, 3, 2, 1]},
    "shuffled layers": {"model.layer_order": [4, 1, 6, 3, 5, 2]},
}


def base_size(data: str, variant: str = "DABS") -> Spec:
    backbone = "xlm-roberta" if data in LANGUAGES else "roberta"
    return Spec(f"{backbone} {data} {variant}", f"dabs/{backbone}/{data}", VARIANTS[variant])


def small(variant: str = "DABS") -> Spec:
    return Spec(f"minilm rest14 {variant}", "dabs/minilm", VARIANTS[variant])


PROBED = (*map(base_size, (*LANGUAGES, "lap14", "rest14")), small(), small("ACBS-only"))
"""The runs whose first seed other studies look into, so their weights are kept."""


def train_all(bench: Bench, specs: Iterable[Spec], seeds: Sequence[int]) -> None:
    for spec, seed in bench.pending(specs, seeds):
        run = bench.trained(spec, seed)
        note(spec, run, **_selector(spec, run))
        if seed != SEEDS[0] or spec not in (*PROBED, base_size("lap14", "sentence + aspect")):
            run.remove_checkpoints()


def _selector(spec: Spec, run: Any) -> dict[str, Any]:
    from aspectra.corpora import load_corpus
    from dabs.probes import usage
    from dabs.questions import Questions

    if run.network.acbs is None:
        return {}
    test = (spec.load or load_corpus)(run.recipe.selection.watch[0], "test")
    return {"selector": usage(Questions(run, test).answer())}


WINDOW = 10
"""The steps in one entry of a run's trace."""


class Scores(NamedTuple):
    """Test scores in percent: at the epoch that dev chose, and at the epoch with the best test accuracy."""

    accuracy: float
    macro_f1: float
    best_accuracy: float
    best_macro_f1: float


def scores(spec: Spec) -> dict[int, Scores]:
    found = {}
    for seed, run in spec.finished().items():
        _, accuracy, macro_f1, *_ = run["epochs"].values()
        epochs = [(100 * a, 100 * f) for a, f in zip(accuracy, macro_f1, strict=True)]
        found[seed] = Scores(*epochs[run["chosen"]], *max(epochs))
    return found


COLUMNS = ("seeds", "accuracy", "macro-F1", "best on test: accuracy", "macro-F1")


def cells(spec: Spec) -> list[object]:
    found = list(scores(spec).values())
    return [
        len(found),
        *(spread([seed[at] for seed in found]) if found or not at else None for at in range(4)),
    ]


USAGE = ("entropy, %", "of the mean", "shallow / middle / deep, %", "top depth by seed", "depth's gate, %")


def usage_cells(spec: Spec) -> list[object]:
    found = [run["selector"] for _, run in sorted(spec.finished().items()) if "selector" in run]
    if not found:
        return [None] * len(USAGE)
    depths = [own["depth"] for own in found]
    weights = (fmean(sum(depth[band]) for depth in depths) for band in bands(len(depths[0])).values())
    return [
        *(spread([100 * own[name] for own in found]) for name in ("entropy", "entropy_of_mean")),
        " / ".join(f"{100 * weight:.0f}" for weight in weights),
        ", ".join(str(depth.index(max(depth)) + 1) for depth in depths),
        spread([100 * own["fusion"][1] for own in found]),
    ]


def masking_table(specs: Mapping[str, Spec]) -> str:
    """Each mask's change in macro-F1 within a run, over its seeds."""

    def changes(found: dict[str, Any]) -> list[float]:
        single = found["single"]
        masked = (*found["regions"].values(), fmean(found["random_pairs"]), max(single), fmean(single))
        return [score - found["all"] for score in (*masked, min(single), found["fixed_mix"], found["unread"])]

    rows = []
    for name, spec in specs.items():
        if found := [run["masking"] for run in spec.finished().values() if "masking" in run]:
            columns = zip(*map(changes, found), strict=True)
            rows.append((name, spread([own["all"] for own in found]), *map(spread, columns)))
    masks = ("a random pair", "the best one", "any one", "the worst one", "one mix for all", "no depth read")
    return table(("macro-F1, and its change", "all depths", *bands(6), *masks), rows)


def probe(
    bench: Bench, study: str, specs: Iterable[Spec], measure: Callable[[Any, Any], Any]
) -> dict[str, Any]:
    """What `measure` makes of each trained run and its test split, by name. Saved results are kept.

    It looks into the first seed of `bench`, and replaces a result of another seed only if one was asked for.
    """
    from aspectra.corpora import load_corpus

    found, seed = load(f"dabs/{study}").get("models", {}), (bench.seeds or SEEDS)[0]
    for spec in specs:
        done = spec.name in found and (not bench.seeds or found[spec.name]["seed"] == seed)
        if not done and re.search(bench.only, spec.name):
            run = bench.trained(spec, seed)
            if seed not in spec.finished():
                note(spec, run, **_selector(spec, run))
            test = load_corpus(run.recipe.selection.watch[0], "test")
            found[spec.name] = {"seed": seed, **measure(run, test)}
            save(f"dabs/{study}", {"models": found}, "torch")
    return found


def probed(name: str, found: dict[str, Any]) -> str:
    """A probed run as tables name it."""
    return f"{name.removesuffix(' DABS')}, seed {found['seed']}"


def aspects_of(example: Any) -> list[Any]:
    """Its distinct labelled spans."""
    return list(dict.fromkeys(mention.aspect for mention in example.mentions if mention.aspect))


def bands(levels: int) -> dict[str, slice]:
    third = levels // 3
    return {
        "shallow": slice(third),
        "middle": slice(third, levels - third),
        "deep": slice(levels - third, levels),
    }
