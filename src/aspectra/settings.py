"""Frozen settings objects from parsed TOML or JSON, with errors that name the key."""

import dataclasses
import difflib
import types
from collections.abc import Sequence
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from aspectra.errors import InputError

T = TypeVar("T")
_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string", dict: "a table"}


def parse(kind: type[T], data: object, key: str = "") -> T:
    """Build the dataclass `kind` from nested dicts and lists. Unknown keys and wrong types are refused."""
    return cast(T, _convert(kind, data, key))


def require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)


def not_negative(name: str, value: float) -> None:
    require(value >= 0, f"{name} must not be negative, as {value} is.")


def choose(name: str, value: str, choices: Sequence[str]) -> None:
    require(value in choices, f"There is no {name} '{value}'. Choose from {', '.join(choices)}.")


def _convert(kind: Any, value: Any, key: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin is types.UnionType:  # Only `X | None` occurs.
        return None if value is None else _convert(arguments[0], value, key)
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise InputError(f"'{key}' must be a list, not {value!r}.")
        return tuple(_convert(arguments[0], item, f"{key}[{i}]") for i, item in enumerate(value))
    if origin is dict:
        return {
            name: _convert(arguments[1], item, f"{key}.{name}")
            for name, item in _convert(dict, value, key).items()
        }
    if dataclasses.is_dataclass(kind):
        return _build(kind, _convert(dict, value, key), f"{key}." if key else "")
    if kind is float and type(value) is int:
        return float(value)
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"'{key or 'the file'}' must be {_NAMES[kind]}, not {value!r}.")
    return value


def _build(kind: Any, table: dict[str, Any], prefix: str) -> Any:
    fields = {field.name for field in dataclasses.fields(kind)}
    hints = {name: hint for name, hint in get_type_hints(kind).items() if name in fields}
    for name in table.keys() - hints.keys():
        known = difflib.get_close_matches(name, hints) or list(hints)
        raise InputError(f"'{prefix}{name}' is not a setting. Did you mean {' or '.join(map(repr, known))}?")
    for field in dataclasses.fields(kind):
        if field.name not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"'{prefix}{field.name}' is missing.")
    return kind(**{name: _convert(hints[name], value, prefix + name) for name, value in table.items()})
