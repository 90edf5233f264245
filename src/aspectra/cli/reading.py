"""The flags that settle how a user's table is read. Messages from `aspectra.tables` name them."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from aspectra.inputs.opening import INPUT_FORMATS
from aspectra.inputs.rows import ReadOptions

F = TypeVar("F", bound=Callable[..., Any])


def _one_column(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> str | None:
    if len(set(names)) > 1:
        raise click.BadParameter("a run reads one column of text. Run the command once for each.")
    return names[0] if names else None


_FLAGS = (
    click.option(
        "--text-column",
        metavar="C",
        multiple=True,
        callback=_one_column,
        help="The column of reviews, if it is not plain.",
    ),
    click.option(
        "--input-format", type=click.Choice(INPUT_FORMATS), help="Overrides the name and content of a file."
    ),
    click.option("--encoding", metavar="E", help="Needed only if not UTF-8, UTF-16 or cp1252."),
    click.option("--separator", metavar="S", help="One character, 'tab', or 'none' for a single column."),
    click.option(
        "--header-row",
        type=click.IntRange(0),
        metavar="N",
        help="The row of column names, from 1; 0 for none.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, or the list of a JSON document."),
)


def reading_flags(command: F) -> F:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def read_options(flags: dict[str, Any]) -> ReadOptions:
    """The options that `reading_flags` put among a command's keyword arguments."""
    return ReadOptions(
        flags["input_format"],
        flags["encoding"],
        flags["separator"],
        flags["header_row"],
        flags["sheet"],
        flags["text_column"],
    )
