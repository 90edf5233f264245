"""A recipe: everything that decides a training run, as one TOML file."""

import re
import tomllib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from aspectra import settings
from aspectra.errors import InputError
from aspectra.nn.classifier import ClassifierConfig
from aspectra.nn.extractor import ExtractorConfig
from aspectra.nn.generator import GeneratorConfig
from aspectra.runtime.folder import find, read_manifest
from aspectra.runtime.manifest import METHODS
from aspectra.scoring.tasks import TASKS
from aspectra.settings import choose, not_negative, require


@dataclass(frozen=True)
class Source:
    """One training set: a benchmark's id, or a file of labels."""

    data: str
    weight: float = 1.0
    """How many times each of its sentences is drawn in an epoch, on average."""
    style: str = "default"
    """Sets that label alike share a style."""
    silence_style: str = ""
    """Half of its sentences without a mention teach this style, whose own sets may have none."""
    spliced: float = 0.0
    """Made-up sentences to add, as a share of the set: short ones and bare phrases, run together."""
    soft: bool = False
    """`data` is a model's results, whose confidences and scores are learned as they are."""

    def __post_init__(self) -> None:
        require(
            self.weight > 0 and self.spliced >= 0,
            f"{self.data}: weight must be above 0, and spliced not below.",
        )


@dataclass(frozen=True)
class Backbone:
    name: str = "sentence-transformers/all-MiniLM-L12-v2"
    layers: int = 0
    """Keep only this many of its first layers; 0 keeps all."""
    freeze_embeddings: bool = True
    dropout: float | None = None

    def __post_init__(self) -> None:
        not_negative("backbone.layers", self.layers)
        require(
            0 <= (self.dropout or 0) < 1, f"backbone.dropout must be from 0 to below 1, not {self.dropout}."
        )


@dataclass(frozen=True)
class Schedule:
    epochs: int = 10
    batch_size: int = 16
    """Sentences in a step, on each device."""
    learning_rate: float | None = None
    """The backbone's peak rate. By default it suits the backbone's width."""
    head_learning_rate: float | None = None
    warmup: float = 0.1
    weight_decay: float = 0.01
    average: float = 0.0
    """The last epoch's weights are the mean over this share of the steps."""
    max_steps: int | None = None
    """Shorten the whole schedule to this many steps."""
    precision: str = "auto"
    validate_every: int = 1
    """Epochs between dev scores. The last epoch is always scored."""
    checkpoint_seconds: float = 120

    def __post_init__(self) -> None:
        for name in (
            "epochs",
            "batch_size",
            "learning_rate",
            "head_learning_rate",
            "max_steps",
            "validate_every",
        ):
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be above 0, not {value}.")
        not_negative("weight_decay", self.weight_decay)
        not_negative("checkpoint_seconds", self.checkpoint_seconds)
        require(
            0 <= self.warmup < 1, f"warmup is a share of the steps, from 0 to below 1, not {self.warmup}."
        )
        require(0 <= self.average <= 1, f"average is a share of the steps, from 0 to 1, not {self.average}.")
        require(self.precision in ("auto", "bf16", "fp32"), "precision must be 'auto', 'bf16' or 'fp32'.")

    def steps(self, per_epoch: int) -> int:
        return min(per_epoch * self.epochs, self.max_steps or per_epoch * self.epochs)

    def scaled(self, share: float) -> Self:
        """The same for a stage of `share` times the length."""
        epochs, every, steps = (
            max(1, round(share * count)) for count in (self.epochs, self.validate_every, self.max_steps or 1)
        )
        return replace(self, epochs=epochs, validate_every=every, max_steps=self.max_steps and steps)


@dataclass(frozen=True)
class Selection:
    """What the epoch, the style, the threshold and the calibration are chosen on."""

    dev: tuple[str, ...] = ()
    """Benchmarks whose dev splits are used. By default each source's own, or a tenth of it."""
    dev_limit: int | None = None
    """At most this many texts of each."""
    task: str = ""
    """By default the richest task that a dev set labels."""
    styles: tuple[dict[str, float], ...] = ()
    """Mixes of styles to choose among. By default the first source's style."""
    lone_style: dict[str, float] = field(default_factory=dict)
    """The mix for mentions with no aspect, if it is another."""
    watch: tuple[str, ...] = ()
    """Test splits to score after every epoch, for comparison with papers. They decide nothing."""

    def __post_init__(self) -> None:
        not_negative("selection.dev_limit", self.dev_limit or 0)
        if self.task:
            choose("selection.task", self.task, tuple(TASKS))


@dataclass(frozen=True)
class Teaching:
    """The last stage, for categories by name; see `teaching.py`."""

    teacher: str = ""
    """A mean-pooled sentence encoder as wide as the backbone. Without one, there is no such stage."""
    keep: float = 0.0
    """In the main stage, the weight of keeping the teacher's meanings; see `meanings.py`."""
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
class Variation:
    """What share of the training text changes in each epoch; see `variation.py`."""

    swap: float = 0.2
    """Of the terms."""
    reverse: float = 0.0
    """Of the opinions that are one adjective."""
    noise: float = 0.0
    """Of the sentences."""
    mask: float = 0.08
    """Of the tokens."""

    def __post_init__(self) -> None:
        for name, share in asdict(self).items():
            require(0 <= share <= 1, f"variation.{name} is a share, from 0 to 1, not {share}.")


@dataclass(frozen=True)
class Recipe:
    """What all methods share."""

    DEFAULTS: ClassVar[dict[str, Any]] = {}
    """Where a method's defaults differ from those of the tables that all share."""

    name: str = ""
    method: str = ""
    seed: int = 42
    languages: tuple[str, ...] = ()
    max_tokens: int = 96
    start_from: str = ""
    """A trained model to go on from, in place of `backbone` and `model`."""
    harmonise: bool = False
    """Bring the sets' spans to one convention; see `harmonise.py`."""
    exclude_test_sentences: bool = False
    """Remove every sentence of any benchmark's test split from the training and dev text."""
    int8: bool = True
    sources: tuple[Source, ...] = ()
    backbone: Backbone = field(default_factory=Backbone)
    schedule: Schedule = field(default_factory=Schedule)
    selection: Selection = field(default_factory=Selection)

    def __post_init__(self) -> None:
        require(self.max_tokens >= 8, f"max_tokens must be at least 8, not {self.max_tokens}.")
        not_negative("seed", self.seed)
        require(
            self.method == "spans" or not any(source.soft for source in self.sources),
            f"Only the method 'spans' learns from soft sources, not '{self.method}'.",
        )
        named = {style for mix in (*self.selection.styles, self.selection.lone_style) for style in mix}
        named |= {source.silence_style for source in self.sources if source.silence_style}
        require(
            self.method == "spans" or (not named and set(self.styles) <= {Source.style}),
            f"Only the method 'spans' has styles, not '{self.method}'.",
        )
        require(named <= set(self.styles), f"No source has the style {sorted(named - set(self.styles))}.")

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(source.style for source in self.sources))


@dataclass(frozen=True)
class SpansRecipe(Recipe):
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
    model: ExtractorConfig = field(default_factory=ExtractorConfig)
    variation: Variation = field(default_factory=Variation)
    naming: Teaching = field(default_factory=Teaching)

    def __post_init__(self) -> None:
        super().__post_init__()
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


@dataclass(frozen=True)
class DabsRecipe(Recipe):
    method: str = "dabs"
    model: ClassifierConfig = field(default_factory=ClassifierConfig)


@dataclass(frozen=True)
class DotRecipe(Recipe):
    DEFAULTS: ClassVar[dict[str, Any]] = {"backbone": {"name": "google-t5/t5-small"}}

    method: str = "dot"
    model: GeneratorConfig = field(default_factory=GeneratorConfig)


_RECIPES: dict[str, type[Recipe]] = {"spans": SpansRecipe, "dabs": DabsRecipe, "dot": DotRecipe}


def read_recipe(path: Path | None, overrides: dict[str, Any]) -> Recipe:
    """The recipe at `path`, or the default one. `overrides` has dotted keys, and None for "as it is"."""
    data = _read(path.resolve(), ()) if path else {}
    for key, value in overrides.items():
        if value is not None:
            for name in reversed(key.split(".")):
                value = {name: value}
            data = _merged(data, value)
    try:
        if isinstance(data.get("start_from"), str) and data["start_from"] and "method" not in data:
            data["method"] = read_manifest(find(data["start_from"])).method
        choose("method", data.get("method", "spans"), METHODS)
        kind = _RECIPES[data.get("method", "spans")]
        return settings.parse(kind, _merged(kind.DEFAULTS, data))
    except InputError as error:
        raise InputError(f"In the recipe '{path}': {error}" if path else str(error)) from error


def _read(path: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    require(path not in extended_by, f"The recipe '{path}' extends itself.")
    require(path.is_file(), f"There is no recipe '{path}'.")
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The recipe '{path}' is not TOML in UTF-8: {error}.") from error
    if "extends" not in data:
        return data
    base = (path.parent / str(data.pop("extends"))).resolve()
    return _merged(_read(base, (*extended_by, path)), data)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge, key by key. Any other value replaces the old one."""
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
