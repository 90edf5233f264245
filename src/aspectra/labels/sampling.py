"""Choosing the reviews that are worth labelling: unlike each other, and as many of each rating."""

import json
import math
import random
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from aspectra.atomic import atomic_path
from aspectra.inputs.reviews import Review
from aspectra.text.markup import plain
from aspectra.text.words import WORD

LONGEST = 3000
"""A review with more characters would cost as much as dozens, and teach less."""
_CANDIDATES = 3
_REMEMBERED = 500
_MOST_BANDS = 11

Band = float | None


def bands(ratings: Sequence[float]) -> list[Band]:
    """Each rating, or None for NaN. On a fine scale, it is the nearest of five even steps."""
    given = {rating for rating in ratings if not math.isnan(rating)}
    steps = {rating: rating for rating in given}
    if len(given) > _MOST_BANDS:
        low, step = min(given), (max(given) - min(given)) / 4
        steps = {rating: low + step * round((rating - low) / step) for rating in given}
    return [steps.get(rating) for rating in ratings]


def draw(texts: Sequence[str], groups: Sequence[Band], size: int, seed: int) -> list[int]:
    """The indices of up to `size` texts, taken from each group in turn, and no two with the same words.

    Of a few random texts, each turn takes the one least like those before it. Taking the very least alike
    would fill the sample with oddities.
    """
    order = list(range(len(texts)))
    random.Random(seed).shuffle(order)
    queues: dict[Band, deque[int]] = defaultdict(deque)
    for index in order:
        if len(texts[index]) <= LONGEST:
            queues[groups[index]].append(index)
    seen: set[frozenset[str]] = {frozenset()}
    recent: deque[frozenset[str]] = deque(maxlen=_REMEMBERED)

    def likeness(words: frozenset[str]) -> float:
        return max((len(words & other) / min(len(words), len(other)) for other in recent), default=0)

    def picks(queue: deque[int]) -> Iterator[int]:
        while queue:
            candidates: dict[int, frozenset[str]] = {}
            while queue and len(candidates) < _CANDIDATES:
                index = queue.popleft()
                if (words := _words(texts[index])) not in seen:
                    candidates[index] = words
            if candidates:
                best = min(candidates, key=lambda index: likeness(candidates[index]))
                recent.append(candidates.pop(best))
                seen.add(recent[-1])
                queue.extend(candidates)
                yield best

    turns = chain.from_iterable(zip_longest(*map(picks, queues.values())))
    return list(islice((index for index in turns if index is not None), size))


def set_aside(drawn: Sequence[int], groups: Sequence[Band]) -> tuple[list[int], list[int]]:
    """Four fifths of `drawn` and the other fifth, which are balanced alike."""
    fifth = set(sorted(drawn, key=lambda index: repr(groups[index]))[::5])
    return [index for index in drawn if index not in fifth], [index for index in drawn if index in fifth]


def write_sample(path: str, rated: Iterable[tuple[Review, float]]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        for review, rating in rated:
            row = {
                "id": f"{review.source}:{review.row}" if review.id is None else review.id,
                **({} if math.isnan(rating) else {"rating": int(rating) if rating.is_integer() else rating}),
                "text": review.text,
            }
            print(json.dumps(row), file=file)


def _words(text: str) -> frozenset[str]:
    matches = WORD.finditer(plain(text)[0])
    return frozenset(found[0].casefold() for found in matches if found["word"] or found["emoji"])
