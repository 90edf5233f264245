"""Running a system over a corpus, once to find mentions and once with the aspects given."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from aspectra.errors import AspectraError, ModelError
from aspectra.scoring.tasks import Predictions
from aspectra.text.messages import counted
from aspectra.types import Corpus, Document, Input, Status

_OWN_SCHEME = 0.9
"""A model that has the categories of this share of the labels uses its own, at which it is better."""


class System(Protocol):
    """The part of an `Analyzer` that evaluation uses."""

    @property
    def name(self) -> str: ...

    @property
    def categories(self) -> Sequence[str]: ...

    def pipe(
        self, items: Iterable[str | Input], /, *, categories: Sequence[str] | None = None
    ) -> Iterable[Document]: ...


@dataclass(frozen=True, slots=True)
class Answers:
    """What a system said of each text. A part is None when the system cannot do that job."""

    system: str
    found: Predictions | None
    given: Predictions | None
    notes: tuple[str, ...] = ()


def ask(analyzer: System, corpus: Corpus) -> Answers:
    """Only a system that can do neither job is an error."""
    notes: list[str] = []
    refusals: list[str] = []

    def run(job: str, items: Sequence[str | Input], names: list[str] | None = None) -> Predictions | None:
        try:
            documents = list(analyzer.pipe(items, categories=names))
            errors = [document.error for document in documents if document.status == Status.ERROR]
            if errors and len(errors) == len(documents):
                raise ModelError(errors[0])
        except AspectraError as error:
            refusals.append(str(error))
            notes.append(f"{job} was not scored: {error}")
            return None
        if errors:
            notes.append(
                f"{job}: {counted(len(errors), 'text')} failed, scored as having no mentions ({errors[0]})"
            )
        if foreign := sum(document.foreign for document in documents):
            notes.append(
                f"{job}: {counted(foreign, 'text')} in a language that the model does not read, "
                "scored as having no mentions"
            )
        return [document.mentions for document in documents]

    texts = [example.text for example in corpus.examples]
    labels = Counter(m.category for example in corpus.examples for m in example.mentions if m.category)
    known = sum(labels[name] for name in analyzer.categories)
    found = None
    if corpus.coverage.categories and known < _OWN_SCHEME * labels.total():
        found = run("Extraction with the data's categories", texts, sorted(labels))
        if found is not None:
            notes.append(f"The model chose among the data's {len(labels)} category names, not its own.")
    elif corpus.coverage.categories and known < labels.total():
        notes.append(f"The model lacks the category of {labels.total() - known} of {labels.total()} labels.")
    if found is None:
        found = run("Extraction", texts)

    given: Predictions | None = None
    questions = _questions(corpus)
    if questions and (replies := run("Sentiment of given aspects", list(questions.values()))) is not None:
        given = _by_example(corpus, questions, replies)
    if found is None and given is None:
        raise ModelError(f"{analyzer.name} cannot be scored on {corpus.name}: {refusals[0]}")
    return Answers(analyzer.name, found, given, tuple(notes))


def answers_in_file(name: str, predictions: Predictions, corpus: Corpus, notes: tuple[str, ...]) -> Answers:
    """Saved predictions also answer for given aspects if they hold every gold aspect."""
    answered = [
        any(mention.aspect == gold.aspect for mention in mentions)
        for example, mentions in zip(corpus.examples, predictions, strict=True)
        for gold in example.mentions
        if gold.aspect
    ]
    return Answers(name, predictions, predictions if answered and all(answered) else None, notes)


def given_answers(analyzer: System, corpus: Corpus) -> Predictions:
    """For each example, the mentions for its labelled aspects."""
    questions = _questions(corpus)
    return _by_example(corpus, questions, [reply.mentions for reply in analyzer.pipe(questions.values())])


def _by_example(corpus: Corpus, asked: Iterable[int], replies: Predictions) -> Predictions:
    by_index = dict(zip(asked, replies, strict=True))
    return [by_index.get(index, ()) for index in range(len(corpus.examples))]


def _questions(corpus: Corpus) -> dict[int, Input]:
    """Each example that has explicit aspects, by its index."""
    questions = {}
    for index, example in enumerate(corpus.examples):
        if places := sorted({(m.aspect.start, m.aspect.end) for m in example.mentions if m.aspect}):
            questions[index] = Input(example.text, example.id, places)
    return questions
