"""The vectors of one side's points, adapted to their file: without its brands, and what all of them share."""

import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import mode

import numpy as np
from numpy.typing import NDArray

from aspectra.model.vectors import VERDICT, Rows, load_vectors, topics, unit, words
from aspectra.report.clustering import Labels
from aspectra.report.phrases import GENERAL, Point, brands_of, language_of, phrase_of

EMPTY = 0.55
"""The cosine with the verdict axis over which a point names nothing."""

_GENERAL = 0.2  # What the model's category "general" adds to that.
_CONTEXT = 1.0  # The length of the review's vector, beside a clause's of about 3.
_CENTRING = (0, 0.5, 0.6, 0.75), (0, 0.5, 0.5, 0.15)
"""Lengths of the points' mean, and how much is taken off. A long one is an issue that fills the file."""
_COMMON = 0.1  # An aspect word of this share of the points counts half.
_READ = 600  # The reviews that tell a file's language and brands.
_COUNTED = 20_000  # The points that tell its common and general aspects.
_CHUNK = 4096


class Space:
    """A row for each point, in an order that looks random and depends on the words alone.

    `vagueness` says how far each is an empty verdict. `language` is the file's, or else most of the points'.
    `reviews` alone are in the caller's order.
    """

    def __init__(self, points: Sequence[Point], language: str | None = None) -> None:
        marks = {text: zlib.crc32(text.encode(errors="replace")) for text in {point.text for point in points}}
        keys = [(marks[point.text], point.text, phrase_of(point), _is_general(point)) for point in points]
        self._order = np.array(sorted(range(len(points)), key=keys.__getitem__), np.intp)
        self.points = [points[at] for at in self._order]
        self.reviews = [point.review for point in points]

        sample = list({point.text: point for point in self.points}.values())[:_READ]
        languages = {point.text: language_of(point) for point in sample}
        self.language = language or mode([*filter(None, languages.values())] or [None])
        self._brands = brands_of(self.points[:_COUNTED], languages)
        self._openings = {brand.split()[0] for brand in self._brands}
        # An aspect that many points share would hold their different issues together.
        aspects = [point.mention.aspect for point in self.points[:_COUNTED]]
        counts = Counter(word for aspect in aspects if aspect for word in set(words(aspect.text)))
        half = _COMMON * (len(aspects) + 100)
        self._weights = {word: half / (half + count) for word, count in counts.items() if count > half / 20}

        self.rows = np.empty((len(points), load_vectors().width), np.float32)
        self.vagueness = np.empty(len(points), np.float32)
        parts = [slice(start, start + _CHUNK) for start in range(0, len(points), _CHUNK)]
        for part in parts:
            _, texts, phrases, general = zip(*(keys[at] for at in self._order[part]), strict=True)
            self.rows[part], self.vagueness[part] = self._read(phrases, np.array(general, np.float32), texts)
        # What all points share, such as the trade, tells no issue from another. A few points cannot show it.
        specific = (self.vagueness <= EMPTY).astype(np.float32)
        mean = (specific @ self.rows) / (specific.sum() + 50)
        self._mean = unit(mean) * np.float32(np.interp(np.linalg.norm(mean), *_CENTRING))
        for part in parts:
            self.rows[part] = self._centred(self.rows[part])

    def embed(self, phrases: Sequence[str]) -> Rows:
        return self._centred(self._read(phrases, 0, [""] * len(phrases))[0])

    def places(self, rows: Labels | NDArray[np.bool_]) -> list[int]:
        """Where these rows are in the caller's list."""
        return sorted(self._order[rows].tolist())

    def unbranded(self, text: str) -> list[str]:
        own = words(text)
        if self._openings.isdisjoint(own):
            return own
        for at, pair in enumerate(pairwise(own)):
            if " ".join(pair) in self._brands:
                own[at : at + 2] = "", ""
        return [word for word in own if word and word not in self._brands]

    def _read(self, phrases: Sequence[str], general: Rows | float, texts: Sequence[str]) -> tuple[Rows, Rows]:
        """Each phrase's row, and how far it is an empty verdict. Its review settles a vague phrase.

        Only a verdict keeps that axis: "awful delays" and "some delays" are one issue.
        """
        rows = load_vectors().read(map(self.unbranded, phrases), self._weights)
        vagueness = unit(rows)[:, VERDICT] + _GENERAL * general
        rows[vagueness <= EMPTY, VERDICT] = 0
        places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        reviews = topics(load_vectors().sums(map(self.unbranded, places), self._weights))
        told = rows.any(1) & (vagueness <= EMPTY)
        return unit(rows + _CONTEXT * reviews[[places[text] for text in texts]] * told[:, None]), vagueness

    def _centred(self, rows: Rows) -> Rows:
        return unit(rows - self._mean * rows.any(1, keepdims=True))


def _is_general(point: Point) -> bool:
    return point.mention.category == GENERAL
