"""The errors Aspectra raises. Each message names the cause and, where there is one, the fix."""

import importlib.util


class AspectraError(Exception):
    """Base of every error that a caller can cause. The command line prints it and exits with 2."""


class InputError(AspectraError, ValueError):
    """A text, file, column, label or setting cannot be used."""


class ModelError(AspectraError):
    """A model is unknown, damaged, too new, or cannot do what was asked."""


class MissingExtraError(AspectraError, ImportError):
    """A feature needs packages that the base install leaves out."""


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Raise `MissingExtraError` unless all `modules` are installed. Imports none of them."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra ({', '.join(missing)} not installed). "
            f'In a clone of Aspectra, run: pip install ".[{extra}]"'
        )


def require_torch(feature: str) -> None:
    require_extra(
        "train", feature, "torch", "transformers", "accelerate", "onnx", "onnxscript", "safetensors"
    )
