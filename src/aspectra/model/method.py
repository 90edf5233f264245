"""Finding a method by its name. Each is a folder of `aspectra.methods`, imported when first needed."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from aspectra.model.manifest import Settings

if TYPE_CHECKING:
    from aspectra.model.decoding import Decoder

METHODS = tuple(
    found.name for found in pkgutil.iter_modules([str(Path(__file__).parents[1] / "methods")]) if found.ispkg
)


@dataclass(frozen=True)
class Method:
    """A method's `__init__.py` has one as `METHOD`. Its `training.py` has a subclass of `Run` as `RUN`."""

    decoder: "type[Decoder]"
    settings: type[Settings]


def find_method(name: str) -> Method:
    method: Method = import_module(f"aspectra.methods.{name}").METHOD
    return method
