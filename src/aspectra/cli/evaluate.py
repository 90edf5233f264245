"""`aspectra evaluate`: score a model or a file of predictions against labels, or compare two."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aspectra.cli.console import Refusal
from aspectra.cli.labels import label_options, load_labels
from aspectra.cli.model import load_models, running_flags
from aspectra.errors import InputError, ModelError
from aspectra.text.messages import printable
from aspectra.types import Corpus, Document, Input

if TYPE_CHECKING:
    from aspectra import Analyzer
    from aspectra.corpora import LabelOptions
    from aspectra.scoring.systems import Answers


@click.command()
@click.argument("source", metavar="DATA")
@click.option("--split", metavar="S", help="The split of a benchmark.  [default: test]")
@click.option(
    "--model",
    "models",
    metavar="M",
    multiple=True,
    help="A model's folder or Hub name, llm:NAME, or 'default'.",
)
@click.option("--predictions", "files", metavar="FILE", multiple=True, help="Another system's predictions.")
@click.option("--all-mentions", is_flag=True, help="Count implicit mentions as wrong if DATA labels none.")
@click.option(
    "--examples",
    type=click.IntRange(0),
    default=2,
    metavar="N",
    help="Mistakes to show of each type.  [default: 2]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with scores from 0 to 1.")
@running_flags
@label_options
def evaluate(
    source: str,
    split: str | None,
    models: tuple[str, ...],
    files: tuple[str, ...],
    all_mentions: bool,
    examples: int,
    as_json: bool,
    labels: "LabelOptions",
    **flags: Any,
) -> None:
    """Score a model on DATA: a benchmark's id, or a file of labels.

    It is the bundled model, unless --model or --predictions names another system. Name two to compare them
    with a paired test.
    """
    from aspectra.cli.scorecard import print_comparisons, print_evaluation
    from aspectra.scoring.evaluation import assess, compare_answers

    if len(models) + len(files) > 2:
        raise InputError(
            "A paired test compares two systems. Give --model and --predictions twice at most in all."
        )
    corpus = load_labels(source, split, labels, default_split="test")
    analyzers = load_models(models if models or files else ["default"], flags)
    corpus, answers = _gather(corpus, analyzers, files, labels)
    results = [assess(one, corpus, all_mentions=all_mentions, examples=examples) for one in answers]
    comparisons = compare_answers(answers[0], answers[1], corpus, all_mentions) if answers[1:] else []

    if as_json:
        report = results[0].to_dict()
        if comparisons:
            report |= {
                "second": results[1].to_dict(),
                "comparisons": {c.task: c.to_dict() for c in comparisons},
            }
        click.echo(json.dumps(report, indent=2))
        return
    print_evaluation(results[0])
    if comparisons:
        click.echo()
        print_evaluation(results[1])
        print_comparisons(results[0].system, results[1].system, comparisons)


def _gather(
    corpus: Corpus, analyzers: Sequence["Analyzer"], files: Sequence[str], labels: "LabelOptions"
) -> tuple[Corpus, list["Answers"]]:
    """Each system's answers, models first. If one leaves its terms' places open, all are matched by term."""
    from aspectra.labels.predictions import load_predictions
    from aspectra.scoring.systems import answers_in_file, ask

    predicted = [load_predictions(Path(file), corpus, labels.sentiment_values) for file in files]
    answers = [ask(_WithProgress(analyzer), corpus) for analyzer in analyzers]
    answers += [
        answers_in_file(file, p.mentions, corpus, p.notes) for file, p in zip(files, predicted, strict=True)
    ]
    positions = corpus.coverage.positions and all(p.positions for p in predicted)
    return replace(corpus, coverage=replace(corpus.coverage, positions=positions)), answers


class _WithProgress:
    """A model that shows a bar on a terminal while it works."""

    def __init__(self, analyzer: "Analyzer") -> None:
        self._analyzer = analyzer
        self.name: str = self._analyzer.name
        self.categories: Sequence[str] = self._analyzer.categories

    def pipe(
        self, items: Iterable[str | Input], /, *, categories: Sequence[str] | None = None
    ) -> Iterable[Document]:
        items = list(items)
        documents = self._analyzer.pipe(items, categories=categories)
        with click.progressbar(documents, len(items), file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            try:
                return list(bar)
            except ModelError as error:  # A server has failed, which `ask` would take for a job it cannot do.
                raise Refusal(printable(str(error))) from error
