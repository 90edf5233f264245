"""The flags that choose a model and say how it runs."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

import aspectra
from aspectra.types import MAX_CHARACTERS

if TYPE_CHECKING:
    from aspectra import Analyzer

F = TypeVar("F", bound=Callable[..., Any])

_FLAGS = (
    click.option("--model", metavar="M", help="A model folder, or owner/name on the Hugging Face Hub."),
    click.option("--threads", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"),
    click.option(
        "--max-characters",
        type=click.IntRange(1),
        default=MAX_CHARACTERS,
        show_default=True,
        metavar="N",
        help="A longer text gets the status 'error'.",
    ),
)


def model_flags(command: F) -> F:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def load_model(flags: Mapping[str, Any]) -> "Analyzer":
    return aspectra.load(flags["model"], threads=flags["threads"], max_characters=flags["max_characters"])
