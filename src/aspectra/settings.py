"""Frozen settings objects from parsed TOML or JSON, with errors that name the key."""

import difflib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, TypeVar, cast

import msgspec

from aspectra.errors import InputError

T = TypeVar("T")


def parse(kind: type[T], data: object) -> T:
    """Build the dataclass `kind` from nested dicts and lists. Unknown keys and wrong types are refused."""
    try:
        built = msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        own = isinstance(error.__cause__, InputError)
        raise InputError(str(error.__cause__) if own else f"{error}.".replace("`$.", "`")) from error
    _refuse_unknown(data, asdict(cast(Any, built)), "")
    return built


def _refuse_unknown(given: object, kept: object, prefix: str) -> None:
    if isinstance(given, dict) and isinstance(kept, dict):
        for name in (name for name in given if name not in kept):
            known = " or ".join(map(repr, difflib.get_close_matches(name, kept) or kept))
            raise InputError(f"'{prefix}{name}' is not a setting. Did you mean {known}?")
        for name, value in given.items():
            _refuse_unknown(value, kept[name], f"{prefix}{name}.")
    elif isinstance(given, list | tuple) and isinstance(kept, list | tuple):
        for index, pair in enumerate(zip(given, kept, strict=True)):
            _refuse_unknown(*pair, f"{prefix[:-1]}[{index}].")


def require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)


def not_negative(name: str, value: float) -> None:
    require(value >= 0, f"{name} must not be negative, as {value} is.")


def choose(name: str, value: str, choices: Sequence[str]) -> None:
    require(value in choices, f"There is no {name} '{value}'. Choose from {', '.join(choices)}.")
