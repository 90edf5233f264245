"""Flags that several commands share, as one decorator."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def flag_group(*flags: Callable[[Any], Any]) -> Callable[[F], F]:
    """Gives a command all of `flags`, which its help lists in this order."""

    def decorate(command: F) -> F:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate
