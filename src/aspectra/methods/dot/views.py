"""Views. A view is an order of a quad's roles, such as "OACS": opinion, aspect, category, sentiment."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice, permutations

from aspectra.types import Coverage

TEMPLATES = ("dot", "mvp", "paraphrase")
RANKINGS = ("dataset", "sentence", "random")


@dataclass(frozen=True)
class Generation:
    """How a trained generator writes."""

    template: str
    ranking: str
    views: tuple[str, ...]
    """Best first, if the ranking is by dataset."""
    used: int
    """How many of the best views are used."""
    counted: bool
    """Whether a first stage counts the quads."""
    uncategorised: bool
    """Whether some training quads lacked the category that others had."""
    max_quads: int
    max_span_words: int
    first_marker: int
    """The id of the first added token."""
    start: int
    """The token that a decoder begins with."""

    @property
    def possible(self) -> bool:
        return (
            self.template in TEMPLATES
            and self.ranking in RANKINGS
            and min(len(self.views), self.used, self.max_quads, self.max_span_words) > 0
            and all({"A", "S"} <= set(view) <= set("ACOS") for view in self.views)
        )

    def offered(self, ranked: Sequence[str], count: int = 0) -> list[str]:
        """The views of one sequence: `count` of them after a first stage, or else as many as may be used."""
        return one_each(ranked, count if self.counted else self.max_quads)


def all_views(coverage: Coverage) -> tuple[str, ...]:
    """Every order of the roles that `coverage` labels: 24 for quads."""
    roles = "A" + "C" * coverage.categories + "O" * coverage.opinions + "S"
    return tuple(map("".join, permutations(roles)))


def first_stage_orders(views: Sequence[str]) -> tuple[str, ...]:
    """The first stage leaves out the opinion."""
    return tuple(sorted({view.replace("O", "") for view in views}))


def one_each(ranked: Sequence[str], quads: int) -> list[str]:
    """A view for each quad, best first. They repeat when there are too few."""
    return list(islice(cycle(ranked), quads))


def shuffled(views: Sequence[str], tokens: Sequence[int]) -> list[str]:
    """A random ranking that a sentence's tokens decide, so that it is the same in training and in use."""
    rng = random.Random(repr(tuple(tokens)))
    return sorted(sorted(views), key=lambda _: rng.random())  # Only `random()` is stable across Pythons.
