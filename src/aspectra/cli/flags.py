"""Flags that several commands share. Messages from `aspectra.inputs` name those for reading a table."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from aspectra.inputs.opening import INPUT_FORMATS
from aspectra.inputs.rows import ReadOptions

F = TypeVar("F", bound=Callable[..., Any])

device_flag = click.option(
    "--device", default="cpu", show_default=True, metavar="D", help="cpu, or cuda for an NVIDIA GPU."
)


def flag_group(*flags: Callable[[Any], Any]) -> Callable[[F], F]:
    """Gives a command all of `flags`, which its help lists in this order."""

    def decorate(command: F) -> F:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


table_flags = flag_group(
    click.option(
        "--input-format", type=click.Choice(INPUT_FORMATS), help="Overrides the name and content of a file."
    ),
    click.option(
        "--encoding", metavar="E", help="Such as cp1250, if letters look wrong.  [default: detected]"
    ),
    click.option("--separator", metavar="S", help="One character, 'tab', or 'none' for a single column."),
    click.option(
        "--header-row",
        type=click.IntRange(0),
        metavar="N",
        help="The row of column names, from 1; 0 for none.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, or the list of a JSON document."),
)


def read_options(flags: dict[str, Any]) -> ReadOptions:
    """The options that `table_flags` put among a command's keyword arguments."""
    return ReadOptions(
        *(flags[name] for name in ("input_format", "encoding", "separator", "header_row", "sheet"))
    )
