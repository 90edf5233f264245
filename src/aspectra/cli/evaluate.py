"""`aspectra evaluate`: score a model against labels."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

import aspectra
from aspectra.cli.console import printable
from aspectra.cli.grids import print_grid
from aspectra.types import Document, Input

if TYPE_CHECKING:
    from aspectra.scoring import Evaluation


@click.command()
@click.argument("source", metavar="DATA")
@click.option("--split", default="test", show_default=True, help="The split of a benchmark.")
@click.option("--model", metavar="M", help="A model's folder or Hub name.  [default: the bundled model]")
@click.option("--all-mentions", is_flag=True, help="Count implicit mentions as wrong if DATA labels none.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with scores from 0 to 1.")
def evaluate(source: str, split: str, model: str | None, all_mentions: bool, as_json: bool) -> None:
    """Score a model on DATA, a benchmark's id."""
    from aspectra import corpora, scoring

    corpus = corpora.load_corpus(source, split)
    evaluation = scoring.evaluate(_WithProgress(model), corpus, all_mentions=all_mentions)
    if as_json:
        click.echo(json.dumps(evaluation.to_dict(), indent=2))
    else:
        _print_scores(evaluation)


class _WithProgress:
    """A model that shows a bar on a terminal while it works."""

    def __init__(self, model: str | None) -> None:
        self._analyzer = aspectra.load(model)
        self.name: str = self._analyzer.name
        self.categories: Sequence[str] = self._analyzer.categories

    def pipe(
        self, items: Iterable[str | Input], /, *, categories: Sequence[str] | None = None
    ) -> Iterable[Document]:
        items = list(items)
        documents = self._analyzer.pipe(items, categories=categories)
        with click.progressbar(documents, len(items), file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            return list(bar)


def _percent(value: float, interval: tuple[float, float] | None = None) -> str:
    spread = f" ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})" if interval else ""
    return f"{100 * value:.1f}{spread}"


def _print_scores(evaluation: "Evaluation") -> None:
    click.echo(printable(f"{evaluation.system} on {evaluation.data}: {evaluation.texts} texts"))
    scores = evaluation.scores.values()
    if scores:
        click.echo()
        print_grid(
            ["task", "precision", "recall", "F1 (95% interval)", "right", "predicted", "gold", "left out"],
            (
                (
                    s.task,
                    _percent(s.precision),
                    _percent(s.recall),
                    _percent(s.f1, s.interval),
                    s.right,
                    s.predicted,
                    s.gold,
                    s.left_out,
                )
                for s in scores
            ),
        )
    given = {"every label": evaluation.given} if evaluation.given else {}
    if (
        evaluation.given
        and (distinct := evaluation.given_distinct)
        and distinct.gold != evaluation.given.gold
    ):
        given["first label of a span"] = distinct
    if given:
        click.echo()
        print_grid(
            ["given aspects", "accuracy", "macro-F1", "gold", "unanswered"],
            (
                (
                    name,
                    _percent(s.accuracy, s.accuracy_interval),
                    _percent(s.macro_f1, s.macro_f1_interval),
                    s.gold,
                    s.unanswered,
                )
                for name, s in given.items()
            ),
        )
    if evaluation.skipped:
        click.echo()
        print_grid(["in the data, but not scored", "count"], evaluation.skipped.items())
    click.echo()
    for line in (*evaluation.notes, *(s.signature for s in scores), *(s.signature for s in given.values())):
        click.echo(printable(line))
