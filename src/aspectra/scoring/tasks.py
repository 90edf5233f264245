"""The tasks, and what each compares of a mention."""

from collections.abc import Collection, Hashable, Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import NamedTuple, Self

from aspectra.errors import InputError
from aspectra.text.messages import counted
from aspectra.types import Corpus, Coverage, Mention, Span


class Compared(NamedTuple):
    """What a task compares beside the aspect and the sentiment."""

    opinions: bool = False
    categories: bool = False
    strict: bool = True


OVERLAP = "overlap"
TASKS = {  # Richest first.
    "quad": Compared(opinions=True, categories=True),
    "triplet": Compared(opinions=True),
    "tasd": Compared(categories=True),
    "pair": Compared(),
    OVERLAP: Compared(opinions=True, strict=False),
}

Predictions = Sequence[Sequence[Mention]]

_PLAIN = """
a about above after again against ain all am an and any are as at be because been before being below between
both but by can d did do does doing down during each few for from further had has have having he her here hers
herself him himself his how i if in into is it it's its itself just ll m ma me more most my myself no nor not
now o of off on once only or other our ours ourselves out over own re s same she she's should should've so
some such t than that that'll the their theirs them themselves then there these they this those through to too
under until up ve very was we were what when where which while who whom why will with y you you'd you'll
you're you've your yours yourself yourselves
"""
_NEGATED = (
    "aren couldn didn doesn don hadn hasn haven isn mightn mustn needn shan shouldn wasn weren won wouldn"
)

STOP_WORDS = frozenset([*_PLAIN.split(), *(stem + end for stem in _NEGATED.split() for end in ("", "'t"))])
"""The filter of the DOT paper's scores: NLTK's 179 English stop words, which include "not"."""


def supported_tasks(coverage: Coverage) -> list[str]:
    """The tasks that such labels can score, richest first."""
    return [
        task
        for task, (opinions, categories, _) in TASKS.items()
        if opinions <= coverage.opinions and categories <= coverage.categories
    ]


def main_task(coverage: Coverage) -> str:
    """The richest task that such labels can score: "quad", "triplet", "tasd" or "pair"."""
    return supported_tasks(coverage)[0]


def check_corpus(corpus: object) -> None:
    if not isinstance(corpus, Corpus):
        raise InputError(f"Scoring needs a Corpus, not a {type(corpus).__name__}. Get one from load_corpus.")


def check_aligned(corpus: Corpus, predictions: Predictions) -> None:
    check_corpus(corpus)
    if not isinstance(predictions, Sized) or not all(isinstance(one, Collection) for one in predictions):
        raise InputError("Give a list of mentions for each text, as in [doc.mentions for doc in documents].")
    if len(predictions) != len(corpus.examples):
        raise InputError(
            f"{corpus.name} has {counted(len(corpus.examples), 'text')}, but there are predictions for "
            f"{len(predictions)}. Give one list of mentions for each text, in the same order."
        )


class Key(NamedTuple):
    """What must be equal for two mentions to match."""

    aspect: Hashable
    opinion: Hashable
    category: str | None
    sentiment: str


@dataclass(frozen=True, slots=True)
class Rules:
    """How mentions are compared in one task on one corpus."""

    opinions: bool
    categories: bool
    positions: bool
    implicit_aspects: bool
    implicit_opinions: bool
    strict: bool = True
    """Without it, a prediction needs only the sentiment of a label, and words that touch its terms."""
    filtered: bool = False
    """Terms are compared by their words, less the stop words. One that has no others counts as implicit."""

    @classmethod
    def of(cls, corpus: Corpus, predictions: Predictions, task: str, all_mentions: bool = False) -> Self:
        check_aligned(corpus, predictions)
        coverage = corpus.coverage
        if task not in (possible := supported_tasks(coverage)):
            cause = f"{corpus.name} lacks the labels for" if task in TASKS else "There is no"
            raise InputError(f"{cause} task {task!r}. Choose from: {', '.join(possible)}.")
        opinions, categories, strict = TASKS[task]
        # From a system that never predicts opinions, a missing one does not mean an implicit one.
        tells_opinions = (opinions and strict) or any(m.opinion for found in predictions for m in found)
        return cls(
            opinions,
            categories,
            coverage.positions,
            all_mentions or coverage.implicit_aspects,
            all_mentions or coverage.implicit_opinions or not (coverage.opinions and tells_opinions),
            strict,
        )

    def admits(self, prediction: Mention) -> bool:
        """False for an implicit term that the corpus does not label, so cannot call right or wrong."""
        return (self.implicit_aspects or prediction.aspect is not None) and (
            self.implicit_opinions or prediction.opinion is not None
        )

    def units(self, mentions: Iterable[Mention]) -> tuple[list[Mention], list[Mention]]:
        """The mentions that count in this task, and the exact repeats.

        Mentions that differ only in what the task ignores are one, and the most confident stands for them.
        """
        seen: set[Key] = set()
        units: dict[Key, Mention] = {}
        repeats = []
        for mention in mentions:
            whole = Key(_place(mention.aspect), _place(mention.opinion), mention.category, mention.sentiment)
            if whole in seen:
                repeats.append(mention)
                continue
            seen.add(whole)
            key = self._project(whole)
            if key not in units or mention.confidence > units[key].confidence:
                units[key] = mention
        return list(units.values()), repeats

    def key(self, mention: Mention) -> Key:
        name = _filtered if self.filtered else _place if self.positions else _term
        return self._project(
            Key(name(mention.aspect), name(mention.opinion), mention.category, mention.sentiment)
        )

    def _project(self, key: Key) -> Key:
        opinion, category = key.opinion if self.opinions else None, key.category if self.categories else None
        return Key(key.aspect, opinion, category, key.sentiment)

    def signature(self) -> dict[str, str]:
        kinds = {"implicit-aspects": self.implicit_aspects, "implicit-opinions": self.implicit_opinions}
        match = "terms-less-stop-words" if self.filtered else "offsets" if self.positions else "terms"
        return {
            "match": match if self.strict else "overlap",
            "left-out": "+".join(kind for kind, counted in kinds.items() if not counted) or "none",
        }


def _place(span: Span | None) -> Hashable:
    return span and (span.start, span.end)


def _filtered(span: Span | None) -> Hashable:
    words = span.text.casefold().split() if span else []
    return "".join(word for word in words if word not in STOP_WORDS)


def _term(span: Span | None) -> Hashable:
    return span and "".join(span.text.split()).casefold()
