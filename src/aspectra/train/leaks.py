"""Keeping test and dev sentences out of the training text."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Self

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.text.sentences import sentence_starts

_LONG = 30
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def text_key(text: str) -> str:
    """Equal for two spellings of a text that differ only in case, spacing and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", text.lower())


class HeldOut:
    """`text in held_out` if it is one of the texts or of their sentences, or holds a long one."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._keys: set[str] = set()
        for text in texts:
            sentences = (
                text[start:end] for start, end in pairwise([*sentence_starts(text, "en"), len(text)])
            )
            self._keys.update(map(text_key, (text, *sentences)))
        self._keys.discard("")
        self._by_opening: dict[str, list[str]] = {}
        for key in self._keys:
            if len(key) >= _LONG:
                self._by_opening.setdefault(key[:_LONG], []).append(key)

    @classmethod
    def test_splits(cls) -> Self:
        """The test split of every benchmark."""
        ids = [benchmark.id for benchmark in BENCHMARKS.values() if "test" in benchmark.splits]
        return cls({text for name in ids for text in raw_texts(name, "test")})

    def __contains__(self, text: str) -> bool:
        key = text_key(text)
        return key in self._keys or any(
            key.startswith(long, at)
            for at in range(len(key) - _LONG + 1)
            for long in self._by_opening.get(key[at : at + _LONG], ())
        )
