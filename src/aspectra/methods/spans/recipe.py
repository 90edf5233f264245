"""The recipe's keys for the `spans` method."""

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar

from aspectra.errors import InputError
from aspectra.methods.spans.network import ExtractorConfig
from aspectra.settings import not_negative, require
from aspectra.train.augment.variation import Variation
from aspectra.train.recipe import Recipe


@dataclass(frozen=True)
class Teaching:
    """The last stage, for categories by name; see `category_teacher.py`."""

    teacher: str = ""
    """A mean-pooled sentence encoder as wide as the backbone. Without one, there is no such stage."""
    keep: float = 0.0
    """In the main stage, the weight of keeping the teacher's meanings."""
    sentences: int = 3000
    """At most this many of each source."""
    steps: int = 1500
    threshold: float = 0.2
    """The cosine that a caller's category then needs. On dev, 1 right name in 20 falls under the default."""

    def __post_init__(self) -> None:
        require(self.sentences > 0 and self.steps > 0, "naming.sentences and naming.steps must be above 0.")
        not_negative("naming.keep", self.keep)
        require(
            -1 <= self.threshold <= 1, f"naming.threshold is a cosine, from -1 to 1, not {self.threshold}."
        )


@dataclass(frozen=True)
class SpansRecipe(Recipe):
    STYLED: ClassVar[bool] = True
    DEFAULTS: ClassVar[dict[str, Any]] = {
        "schedule": {"average": 0.5},
        # None of these costlier parts gains on dev. The fusion gate also shuts on the tokens in the first
        # steps, and then nothing reads them.
        "model": {"local_context": False, "depth_gru": False, "gated_fusion": False, "selector_width": 128},
    }

    method: str = "spans"
    categories: tuple[tuple[str, ...], ...] = ()
    """[pattern, broad category] rules. The first pattern found in a set's own name decides; "" means none."""
    note: str = ""
    """A sentence for the card about the category rules, such as who wrote them."""
    rehearse: float = 0.5
    """In fine-tuning a model that has kinds, how many known sentences join each of the data's."""
    model: ExtractorConfig = field(default_factory=ExtractorConfig)
    variation: Variation = field(default_factory=Variation)
    naming: Teaching = field(default_factory=Teaching)

    def __post_init__(self) -> None:
        super().__post_init__()
        not_negative("rehearse", self.rehearse)
        for rule in self.categories:
            require(len(rule) == 2, f"A category rule is [pattern, category], not {list(rule)}.")
            try:
                re.compile(rule[0])
            except re.error as error:
                raise InputError(
                    f"The category pattern {rule[0]!r} is no regular expression: {error}."
                ) from error

    def broad_category(self, name: str) -> str:
        """A name that no rule finds has none, unless it is a broad category itself."""
        found = (broad for pattern, broad in self.categories if re.search(pattern, name, re.IGNORECASE))
        return next(found, name if any(name == broad for _, broad in self.categories) else "")
