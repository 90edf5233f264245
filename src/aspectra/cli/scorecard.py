"""Evaluations as text for people."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from aspectra.cli.console import print_grid
from aspectra.scoring import Comparison, Evaluation
from aspectra.text.messages import counted, printable

_LONGEST_QUOTE = 300


def print_evaluation(evaluation: Evaluation) -> None:
    _line(f"{evaluation.system} on {evaluation.data}: {counted(evaluation.texts, 'text')}")
    more = {"quad, less stop words": evaluation.filtered, "triplet, opinions only": evaluation.opinions_only}
    named = dict(evaluation.scores) | {name: found for name, found in more.items() if found}
    scores = named.values()
    _section(
        ["task", "precision", "recall", "F1 (95% interval)", "right", "predicted", "gold", "left out"],
        (
            [name, _percent(s.precision), _percent(s.recall), _percent(s.f1, s.f1_interval), *counts]
            for name, s in named.items()
            for counts in [(s.right, s.predicted, s.gold, s.left_out)]
        ),
    )
    _section(
        ["overlap by kind", "precision", "recall", "F1", "predicted", "gold"],
        (
            [kind, *map(_percent, (s.precision, s.recall, s.f1)), s.predicted, s.gold]
            for kind, s in evaluation.kinds.items()
        ),
    )
    every, distinct = evaluation.given, evaluation.given_distinct
    given = {"every label": every} if every else {}
    if every and distinct and distinct.gold != every.gold:
        given["first label of a span"] = distinct
    _section(
        ["given aspects", "accuracy", "macro-F1", "gold", "unanswered"],
        (
            [
                name,
                _percent(s.accuracy, s.accuracy_interval),
                _percent(s.macro_f1, s.macro_f1_interval),
                s.gold,
                s.unanswered,
            ]
            for name, s in given.items()
        ),
    )
    _print_mistakes(next(iter(evaluation.scores), ""), evaluation.mistakes)
    _section(["not scored as it stands in the data", "count"], evaluation.skipped.items())
    click.echo()
    if calibration := evaluation.calibration:
        _line(f"Expected calibration error of confidence in {calibration.task}: {calibration.error:.3f}")
    for line in (
        *evaluation.notes,
        *dict.fromkeys(s.signature for s in scores),
        *(s.signature for s in given.values()),
    ):
        _line(line)


def print_comparisons(first: str, second: str, comparisons: Sequence[Comparison]) -> None:
    _section(
        ["paired test", first, second, "difference (95% interval)", "p"],
        (
            [
                "given accuracy" if c.task == "given" else f"{c.task} F1",
                _percent(c.first),
                _percent(c.second),
                _percent(c.difference, c.interval, sign="+"),
                f"{c.p_value:.4f}",
            ]
            for c in comparisons
        ),
    )


def _print_mistakes(task: str, mistakes: Mapping[str, Mapping[str, Any]]) -> None:
    made = {kind: found for kind, found in mistakes.items() if found["explicit"] or found["implicit"]}
    _section(
        [f"mistakes in {task}", "explicit", "implicit"],
        ([kind, found["explicit"], found["implicit"]] for kind, found in made.items()),
    )
    examples = [example for found in made.values() for example in found["examples"]]
    if examples:
        click.echo()
    for example in examples:
        text = example["text"]
        _line(f"{example['kind']}: {text[:_LONGEST_QUOTE]}{'...' if text[_LONGEST_QUOTE:] else ''}")
        for side in ("gold", "predicted"):
            if example[side]:
                _line(f"  {side:<9}  {_mention(example[side])}")


def _mention(mention: Mapping[str, Any]) -> str:
    terms = (
        f"{role} {span['text']!r} at {span['start']}"
        for role in ("aspect", "opinion")
        if (span := mention[role])
    )
    return ", ".join(filter(None, [*terms, mention["category"], mention["sentiment"]]))


def _percent(value: float, interval: tuple[float, float] | None = None, sign: str = "") -> str:
    spread = f" ({100 * interval[0]:{sign}.1f} to {100 * interval[1]:{sign}.1f})" if interval else ""
    return f"{100 * value:{sign}.1f}{spread}"


def _section(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if rows := list(rows):
        click.echo()
        print_grid(header, rows)


def _line(text: str) -> None:
    click.echo(printable(text))
