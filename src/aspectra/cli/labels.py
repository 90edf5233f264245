"""Options and reports shared by the commands that read labels."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from aspectra.cli.console import notice
from aspectra.cli.flags import flag_group, table_flags
from aspectra.errors import InputError
from aspectra.text.messages import printable

if TYPE_CHECKING:
    from aspectra.corpora import LabelOptions
    from aspectra.types import Corpus

_COLUMNS = {
    "aspect": "The column of aspect terms.",
    "sentiment": "The column of sentiments.",
    "opinion": "The column of opinion words.",
    "category": "The column of categories.",
    "kind": "The column of kinds: opinion, event or request.",
    "start": "The column with the offset of an aspect's first character.",
    "end": "The column with the offset after an aspect's last character.",
}
_SHOWN_PER_REASON = 5


def label_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags for a file of labels. It receives them as one argument, `labels`."""

    @functools.wraps(command)
    def with_labels(**arguments: Any) -> None:
        from aspectra.corpora import LabelOptions

        formats = arguments.pop("benchmark_format"), arguments.pop("input_format")
        labels = LabelOptions(
            columns={role: name for role in ("text", *_COLUMNS) if (name := arguments.pop(f"{role}_column"))},
            sentiment_values=_pairs(",".join(arguments.pop("sentiment_values"))),
            format=formats[0] or formats[1],
            **{name: arguments.pop(name) for name in ("encoding", "separator", "header_row", "sheet")},
        )
        command(labels=labels, **arguments)

    options = [
        *(click.option(f"--{role}-column", metavar="C", help=help) for role, help in _COLUMNS.items()),
        click.option(
            "--sentiment-values",
            metavar="V=S,...",
            multiple=True,
            help="What labels mean: 1=negative,5=positive.",
        ),
        click.option("--benchmark-format", metavar="F", help="Such as hash-aste, if the content misleads."),
        click.option(
            "--text-column", metavar="C", multiple=True, callback=_one_column, help="The column of texts."
        ),
        table_flags,
    ]
    return flag_group(*options)(with_labels)


def load_labels(data: str, split: str | None, labels: "LabelOptions", *, default_split: str) -> "Corpus":
    """Load DATA. For a user's file, say on standard error which rows cannot be used, and why."""
    from aspectra.corpora import BENCHMARKS, load_corpus

    corpus = load_corpus(data, split or default_split, labels)
    if data in BENCHMARKS:
        return corpus
    refuse_split(data, split)
    shown: Counter[str] = Counter()
    for line in corpus.notices[:10]:
        notice(printable(f"{corpus.name}: {line}"))
    for problem in corpus.problems:
        shown[problem.reason] += 1
        if shown[problem.reason] <= _SHOWN_PER_REASON:
            notice(printable(f"{corpus.name}, {problem}"))
    if more := sum(max(0, count - _SHOWN_PER_REASON) for count in shown.values()) + len(corpus.notices[10:]):
        notice(f"{more} more like these. `aspectra data stats` lists them all.")
    return corpus


def refuse_split(path: str, split: str | None) -> None:
    if split:
        raise InputError(f"{path} is a file, and only benchmarks have splits. Leave out --split.")


def _one_column(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> str | None:
    if len(set(names)) > 1:
        raise click.BadParameter("labels belong to one column of text.")
    return names[0] if names else None


def _pairs(text: str) -> dict[str, str]:
    pairs = [item.rpartition("=") for item in text.split(",")] if text else []
    if not all(value.strip() for value, _, _ in pairs):
        raise InputError(f"--sentiment-values takes pairs such as 1=negative,5=positive, not {text!r}.")
    return {value: meaning for value, _, meaning in pairs}
