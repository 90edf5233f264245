"""Aspect-based sentiment analysis: what reviews praise or criticise, in which words, and where."""

from typing import TYPE_CHECKING, Any

from aspectra._version import __version__
from aspectra.errors import AspectraError, InputError, MissingExtraError, ModelError
from aspectra.types import Document, Explanation, Input, Kind, Mention, Sentiment, Span, Status

if TYPE_CHECKING:
    from aspectra.analyzer import Analyzer, Reading, load

__all__ = [
    "Analyzer",
    "AspectraError",
    "Document",
    "Explanation",
    "Input",
    "InputError",
    "Kind",
    "Mention",
    "MissingExtraError",
    "ModelError",
    "Reading",
    "Sentiment",
    "Span",
    "Status",
    "__version__",
    "load",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import the runtime on first use, so that `aspectra --help` does not wait for it."""
        if name in ("Analyzer", "Reading", "load"):
            from aspectra import analyzer

            return getattr(analyzer, name)
        raise AttributeError(f"module 'aspectra' has no attribute {name!r}")
