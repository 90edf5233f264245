"""Proof that each of the paper's recipes runs: a few steps of both stages on its data, which measure nothing.

To keep it short, it uses t5-small and a dozen sentences of each split.
"""

from dataclasses import replace
from typing import Any

from markdown_tables import NOT_RUN, table
from record import load, save
from runs import RECIPES, Bench, Spec

SETS = sorted(path.stem for path in (RECIPES / "dot" / "paper").glob("*.toml"))
_CHANGES = {"backbone.name": "google-t5/t5-small", "schedule.max_steps": 3, "schedule.batch_size": 4}


def _dozen(data: str, split: str) -> Any:
    from aspectra.corpora import load_corpus

    corpus = load_corpus(data, split)
    return replace(corpus, examples=corpus.examples[:12])


def main(bench: Bench) -> None:
    done = load("dot/smoke").get("sets", {})
    for data in SETS:
        if data not in done:
            run = bench.trained(Spec(f"smoke {data}", f"dot/paper/{data}", _CHANGES, _dozen))
            run.remove_checkpoints()
            done[data] = {"steps": run.record["steps"], **_writable(run.recipe)}
            save("dot/smoke", {"sets": done}, "torch", "transformers")


def _writable(recipe: Any) -> dict[str, int]:
    """Prepare the whole training split, and check that the constraints allow every target."""
    from rich.console import Console

    from aspectra.methods.dot.objective import writing
    from aspectra.methods.dot.training import DotRun

    run = DotRun(replace(recipe, model=replace(recipe.model, ranking="random")), "", Console(quiet=True))
    templates, units = run.decoder().templates, run.dataset.labelled().units
    for unit in units:
        _, target, parser = writing(templates, run.generation, lambda _: run.generation.views, unit)
        for token in target:
            parser.push(token)
    return {"sentences": len(units), "categories": len(run.manifest.categories)}


def results() -> str:
    done = load("dot/smoke").get("sets", {})
    rows = ((f"`{data}`", *done.get(data, {"steps": NOT_RUN, "": None, " ": None}).values()) for data in SETS)
    return table(("recipe", "steps tried", "labelled training sentences", "categories"), rows)
