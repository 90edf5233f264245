"""Category names: the caller's own, the built-in lists, and their vectors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np

from aspectra.errors import InputError
from aspectra.model.batches import Array
from aspectra.model.vectors import Rows, load_vectors, topics, unit, words
from aspectra.types import Mention

Categories = Iterable[str] | Mapping[str, str | None]
"""Names, or names with a description each."""
Entries = Sequence[tuple[str, str]]
"""Each category's name, with the words that a model reads for it."""

SCALE = 16.0
"""What turns the cosine of a topic and a name into a logit."""
_FITS_NAME, _FITS_DESCRIPTION = 0.14, 0.36
"""The least score of a category that fits. A sentence is nearer to anything than a few words are."""
_OWN = 0.5
"""The weight of the model's broad category, beside the mention's words."""
_CONTEXT = 2.2
"""The length of the surrounding words' vector, beside a clause's of about 3."""
_AROUND = 300
_BONUS = 0.1
_FILLERS = {"", "a", "an", "and", "at", "for", "in", "of", "on", "or", "the", "to", "with"}

PRESETS: dict[str, dict[str, str]] = {
    "restaurant": {
        "food": "food quality",
        "drinks": "drinks quality",
        "menu": "food style options",
        "service": "",
        "ambience": "",
        "price": "",
        "location": "",
        "cleanliness": "",
        "general": "restaurant general",
    },
    "laptop": {
        "performance": "laptop operation performance",
        "battery": "",
        "display": "",
        "keyboard": "",
        "sound": "audio speakers",
        "software": "",
        "connectivity": "ports connectivity",
        "design": "laptop design features",
        "quality": "laptop quality",
        "price": "",
        "support": "",
        "general": "laptop general",
    },
    "hotel": {
        "rooms": "",
        "cleanliness": "",
        "comfort": "",
        "service": "",
        "location": "",
        "facilities": "",
        "food": "food drinks quality",
        "price": "",
        "general": "hotel general",
    },
    "books": {
        "plot": "content plot",
        "characters": "content characters",
        "writing": "book quality",
        "author": "book author",
        "length": "book length",
        "price": "",
        "general": "book general",
    },
    "clothing": {
        "fit": "size",
        "quality": "",
        "comfort": "",
        "look": "design",
        "price": "",
        "service": "",
        "delivery": "",
        "general": "",
    },
}


def wording(name: str, description: str | None = None) -> str:
    """What the encoder reads for a category: "Food#Style_Options" becomes "food style options"."""
    words = re.sub(r"[#_/\s]+", " ", f"{name} {description or ''}").lower().split()
    return " ".join(dict.fromkeys(words))


def requested(categories: Categories | None, preset: str | None) -> Entries | None:
    """The categories that a caller asked for, or None for the model's own."""
    if preset is not None:
        if categories is not None:
            raise InputError("Give categories or a preset, not both.")
        if not isinstance(preset, str) or preset not in PRESETS:
            raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
        return tuple((name, words or name) for name, words in PRESETS[preset].items())
    if categories is None:
        return None
    if isinstance(categories, str | bytes) or not isinstance(categories, Iterable):
        raise InputError(
            f"categories must be a list of names, such as ['price', 'service'], not {categories!r}."
        )
    entries = (
        list(categories.items()) if isinstance(categories, Mapping) else [(name, None) for name in categories]
    )
    for name, description in entries:
        if not isinstance(name, str) or not wording(name) or not isinstance(description, str | None):
            raise InputError(f"A category needs a name, and any description, as text: {name!r} has not.")
    return tuple({name: wording(name, description) for name, description in entries}.items())


def categorised(mentions: Sequence[Mention], entries: Entries, text: str = "") -> list[Mention]:
    """`mentions`, each with the category of `entries` that is nearest in meaning, or None if all are far.

    A mention is read by its quote and its terms. Where those say little, two things settle it: the words
    around it in its `text`, and the model's own category, which it should come with.
    """
    rows = _category_vectors(tuple(entries))
    floors = [_FITS_DESCRIPTION if len(described.split()) > 4 else _FITS_NAME for _, described in entries]
    found = []
    for mention, said, own in zip(mentions, *_mention_vectors(mentions, text), strict=True):
        scores = rows @ said
        scores += _OWN * np.maximum(rows @ own, 0) * (1 - 0.7 * scores.max(initial=0))
        scores[scores < floors] = 0
        found.append(replace(mention, category=entries[int(scores.argmax())][0] if scores.any() else None))
    return found


@lru_cache(maxsize=16)
def _category_vectors(entries: Entries) -> Rows:
    names = load_vectors().embed([wording(name) for name, _ in entries])
    return unit(load_vectors().embed([described for _, described in entries]) + np.float32(0.5) * names)


def _mention_vectors(mentions: Sequence[Mention], text: str) -> tuple[Rows, Rows]:
    """What each says, and the model's own category of each."""
    spans = [[span for span in (m.quote, m.aspect, m.aspect, m.opinion) if span] for m in mentions]
    around = (text[max(0, own[0].start - _AROUND) : own[0].end + _AROUND] if own else text for own in spans)
    said = load_vectors().read(words(" ".join(span.text for span in own)) for own in spans)
    context = topics(load_vectors().sums(map(words, around)))
    broad = load_vectors().sums(words(mention.category or "") for mention in mentions)
    return unit(said + _CONTEXT * context), unit(broad)


@dataclass(frozen=True)
class Names:
    """Encoded categories. A topic whose best cosine with `vectors` is under `threshold` gets none of them.

    Otherwise it gets the one whose row of `rivals` is nearest, with a bonus for its `words` in the text.
    """

    names: tuple[str, ...]
    vectors: Array
    rivals: Array
    threshold: float
    words: Mapping[str, Array] = field(default_factory=dict)
    """What a word adds to each category. Categories that share a word share its bonus."""

    @classmethod
    def own(cls, names: tuple[str, ...], vectors: Array) -> Self:
        """A model's default categories, which it was trained to choose among."""
        return cls(names, vectors, vectors, -np.inf)

    @classmethod
    def given(cls, entries: Entries, vectors: Array, threshold: float) -> Self:
        """A caller's categories compete on what sets them apart, not on a word that they all share."""
        apart = vectors - vectors.sum(0) / max(len(entries), 1)
        rivals = apart / (np.linalg.norm(apart, axis=-1, keepdims=True) + 1e-6)
        words: dict[str, Array] = {}
        for row, (name, _) in enumerate(entries):
            for word in _stems(wording(name)) - _FILLERS:
                words.setdefault(word, np.zeros(len(entries)))[row] = 1
        bonuses = {word: _BONUS * owners / owners.sum() for word, owners in words.items()}
        return cls(tuple(name for name, _ in entries), vectors, rivals, threshold, bonuses)

    def assign(self, topic: Array, aspect: str, sentence: str) -> str | None:
        if not self.names or (self.vectors @ topic).max() < self.threshold:
            return None
        scores = self.rivals @ topic
        for text in (aspect, sentence) if self.words else ():
            if found := [self.words[word] for word in _stems(text) if word in self.words]:
                scores = scores + np.max(found, 0)
        return self.names[int(np.argmax(scores))]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}
