"""Vectors of short phrases, in which those that raise the same issue lie close, in any of nine languages.

A phrase is the sum of its tokens' rows in a table, so a row's length is how much its token matters.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray
from tokenizers import Tokenizer

from aspectra.model.folder import TOKENIZER, damaged
from aspectra.text.markup import plain

Rows = NDArray[np.float32]

FOLDER = Path(__file__).parent.parent / "models" / "issue-vectors"
TABLE = "table.npz"
VERDICT = 0
"""The axis of phrases that judge and name nothing, such as "worst app ever"."""

_WORD = regex.compile(r"(?V1)\p{Han}{1,40}|[\p{L}--\p{Han}]{1,40}|\d+")
_UNWRITTEN = regex.compile(r"\p{M}|\u00ad|(?<=n)['’`](?=t\b)")
_MOST_CHARACTERS = 2000


def words(text: str) -> list[str]:
    """As the table reads them: in lower case, without accents, and with "0" for any number."""
    visible = plain(text[:_MOST_CHARACTERS])[0].casefold()
    found = _WORD.findall(_UNWRITTEN.sub("", unicodedata.normalize("NFKD", visible)))
    return ["0" if word[0].isdecimal() else word for word in found]


def unit(rows: Rows) -> Rows:
    """Each row at length 1. A row of zeros stays so."""
    scaled: Rows = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


def topics(rows: Rows) -> Rows:
    """What each row is about, at length 1: the row without its verdict."""
    kept = rows.copy()
    kept[..., VERDICT] = 0
    return unit(kept)


class Vectors:
    """Token `i` stands for `table[i] * scales[i]`. Threads may share it.

    `subjects` are the words that recur in the names of the issues that it was trained on.
    """

    def __init__(
        self, tokenizer: Tokenizer, table: NDArray[np.int8], scales: Rows, subjects: Iterable[str] = ()
    ) -> None:
        self.subjects = frozenset(subjects)
        self._tokenizer, self._table, self._scales = tokenizer, table, scales
        self._word = lru_cache(maxsize=50_000)(self._word_vector)

    def embed(self, texts: Sequence[str]) -> Rows:
        """A row of length 1 for each text, or of zeros for one without words."""
        return unit(self.sums(map(words, texts)))

    def sums(self, phrases: Iterable[Sequence[str]], weights: Mapping[str, float] | None = None) -> Rows:
        """The sum of each phrase's `words`. Those in `weights` are scaled by them."""
        scaled = {word: self._word(word) * weight for word, weight in (weights or {}).items()}
        zero = np.zeros(self._table.shape[1], np.float32)
        rows = (sum((scaled[w] if w in scaled else self._word(w) for w in own), zero) for own in phrases)
        return np.fromiter(rows, np.dtype((np.float32, len(zero))))

    def _word_vector(self, word: str) -> Rows:
        tokens = self._tokenizer.encode(word).ids
        vector: Rows = self._scales[tokens] @ self._table[tokens]
        return vector


@cache
def load_vectors(folder: Path = FOLDER) -> Vectors:
    """The bundled table, read once."""
    try:
        with np.load(folder / TABLE) as stored:
            table, scales, subjects = stored["table"], stored["scales"], stored["subjects"].tolist()
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        return Vectors(tokenizer, table, scales.astype(np.float32), subjects)
    except Exception as error:  # The tokenizer raises the bare class.
        raise damaged(folder, error) from error
