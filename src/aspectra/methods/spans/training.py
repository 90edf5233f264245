"""A training run of the `spans` method."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import torch
from rich.console import Console
from tokenizers import Tokenizer
from transformers import PreTrainedModel

from aspectra.corpora import load_corpus
from aspectra.corpora.feedback import WRITTEN, written_sentences
from aspectra.errors import InputError
from aspectra.methods.spans.candidates import best_terms, pair_up, reader_inputs
from aspectra.methods.spans.category_loss import CategoryLoss
from aspectra.methods.spans.category_teacher import MeaningLoss, Teacher, teach
from aspectra.methods.spans.decoder import SpansSettings
from aspectra.methods.spans.graphs import graphs
from aspectra.methods.spans.network import Extractor, Styled
from aspectra.methods.spans.objective import Batch, SpansObjective
from aspectra.methods.spans.recipe import SpansRecipe
from aspectra.model.batches import encoder_inputs, same_length
from aspectra.model.categories import wording
from aspectra.model.engine import Engine
from aspectra.model.manifest import ENCODER, READER, Manifest
from aspectra.model.queries import NO_OPINION, Query, Role
from aspectra.scoring.tasks import OVERLAP, TASKS, main_task
from aspectra.text.segments import Segment
from aspectra.train.augment.variation import Varier
from aspectra.train.backbones import load_backbone
from aspectra.train.dataset import Dataset, Loader
from aspectra.train.graphs import Graphs
from aspectra.train.loop import Task
from aspectra.train.recipe import Backbone, Schedule, Source
from aspectra.train.run import MAIN, Run
from aspectra.train.selection import DevRun, FoundRun
from aspectra.train.units import Unit
from aspectra.types import Corpus, Coverage

_CALIBRATION_SENTENCES = 1000
_POOLED_SPAN = 0.05  # On dev, 0.03 reads a quarter more pairs and scores no better.
_HAPPY_DOUBT = 1.4  # Fitted by logistic regression, on dev sentences of the feedback corpus in their reviews.
_THRESHOLDS = tuple(round(0.05 * step, 2) for step in range(1, 17))


class SpansRun(Run[SpansRecipe, Extractor]):
    RECIPE, NETWORK = SpansRecipe, Extractor

    def __init__(self, recipe: SpansRecipe, name: str, console: Console, load: Loader = load_corpus) -> None:
        super().__init__(recipe, name, console, load)
        if self.start.folder:
            _restyle(self.network, len(self.recipe.styles))
        if self.manifest.coverage.kinds:
            self.network.add_kinds()
        self._teacher = _teacher(recipe, self.network)
        self._categories = CategoryLoss(
            self.recipe,
            self.dataset.units,
            self.segmenter,
            self.network.naming,
            self.manifest.thresholds.category,
        )
        self.manifest = replace(
            self.manifest, categories=self._categories.defaults or self.manifest.categories
        )
        if self.chooses:  # Otherwise the threshold stays, and so must the score that it was chosen for.
            self.manifest = replace(
                self.manifest, own=replace(self.manifest.own, weighs_categories=self._judged_on_categories())
            )
        self._mixes = recipe.selection.styles or ({recipe.styles[0]: 1.0},)
        self._set_style(self._mixes[0])

    def build(self, backbone: PreTrainedModel, tokenizer: Tokenizer) -> Extractor:
        extractor = Extractor(backbone, self.recipe.model, len(self.recipe.styles))
        extractor.naming.lexical.requires_grad_()
        return extractor

    def described(self, manifest: Manifest) -> Manifest:
        own = manifest.own or SpansSettings()
        pooled = own.pooled or manifest.coverage.kinds or self.recipe.selection.task == OVERLAP
        thresholds = replace(manifest.thresholds, span=_POOLED_SPAN) if pooled else manifest.thresholds
        doubt = _HAPPY_DOUBT if manifest.coverage.kinds else own.happy_doubt
        return replace(manifest, own=replace(own, pooled=pooled, happy_doubt=doubt), thresholds=thresholds)

    @property
    def _task(self) -> str:
        """A strict score would raise the threshold until events, whose edges are vague, were lost."""
        return self.recipe.selection.task or (OVERLAP if self.manifest.own.pooled else "")

    def prepared(self) -> Dataset:
        if self.start.manifest.coverage.kinds and self.recipe.rehearse:
            self._add_rehearsal()
        return Dataset(self.recipe, self.corpora, self.segmenter, self.network.config.max_span_words)

    def _add_rehearsal(self) -> None:
        """Mix in known sentences, or a small set would wear off the kinds, the languages and the silence.

        Beside labels without kinds they keep a style of their own, so that those labels' conventions win.
        """
        known = (
            replace(e, mentions=tuple(replace(m, category=None) for m in e.mentions))
            for e in written_sentences()
        )
        corpus = Corpus(
            "the feedback corpus's written sentences", tuple(known), Coverage(categories=False, kinds=True)
        )
        sentences = (s for own in self.corpora.train for e in own.examples for s in self.segmenter(e.text))
        share = len(list(islice(sentences, len(corpus.examples)))) / len(corpus.examples)
        if 0 < share < 1:
            style = self.recipe.styles[0] if self.corpora.train[0].coverage.kinds else WRITTEN
            credit = "model-written and model-labelled for Aspectra"
            source = Source(WRITTEN, self.recipe.rehearse * share, style, labelled_by=credit)
            self.recipe = replace(self.recipe, sources=(*self.recipe.sources, source))
            self.corpora = replace(self.corpora, train=(*self.corpora.train, corpus))

    def stages(self) -> Iterator[tuple[str, Task, Schedule]]:
        meanings, weight = None, self.recipe.naming.keep
        if self._teacher and weight:
            meanings = MeaningLoss(self._teacher, self.dataset.units, self.segmenter, weight)
        objective = SpansObjective(
            self.network, self._categories, meanings, self.start.manifest.coverage.opinions
        )
        vary = Varier(
            self.recipe.variation,
            [unit for unit in self.dataset.units if not self.recipe.sources[unit.source].soft],
            self.segmenter,
            self.start.tokenizer,
            self.corpora.held_out,
            self.network.config.max_span_words,
        )

        def prepare(units: Sequence[Unit], number: int) -> Batch:
            rng = random.Random(f"{self.recipe.seed} batch {number}")
            return objective.batch([vary(unit, rng) for unit in units])

        yield MAIN, replace(self.task(objective), prepare=prepare), self.recipe.schedule

    def graphs(self) -> Graphs:
        return graphs(self.network)

    def judge(self, manifest: Manifest, engine: Engine, dev: Sequence[Corpus]) -> DevRun:
        return FoundRun(manifest, self.start.tokenizer, engine, dev, self._task, _THRESHOLDS)

    def before_export(self) -> DevRun:
        """Teach names, and choose the style."""
        if self._teacher:
            self.console.print("Teaching the names of categories.")
            teach(
                self.network, self._teacher, self.dataset.units, self._categories, self.segmenter, self.recipe
            )
            thresholds = replace(self.manifest.thresholds, category=self.recipe.naming.threshold)
            self.manifest = replace(self.manifest, thresholds=thresholds)
        tried = []
        for mix in self._mixes:
            self._set_style(mix)
            tried.append((super().before_export(), mix))
        self.record["styles"] = [{"mix": mix, "f1": round(run.mean, 4)} for run, mix in tried]
        best, mix = max(tried, key=lambda entry: entry[0].mean)
        self._set_style(mix)
        return best

    def exercise(self, engine: Engine) -> None:
        samples = self._samples()
        for rows in same_length(samples):
            segments = [samples[row] for row in rows]
            encoded = engine.run(ENCODER, encoder_inputs(segments))
            queries = []
            for row, terms in enumerate(best_terms(segments, encoded["spans"], 0.05, at_least=1)):
                queries += pair_up(row, terms, Coverage())
                queries += (Query(row, aspect, NO_OPINION) for aspect in terms[Role.ASPECT])
            engine.run(READER, encoded | reader_inputs(segments, queries))

    def _judged_on_categories(self) -> bool:
        tasks = (self._task or main_task(corpus.coverage) for corpus in self.corpora.dev)
        own = bool(self._categories.defaults) and not self.recipe.categories
        return own and all(TASKS[task].categories for task in tasks)

    def _samples(self) -> list[Segment]:
        """Names and other bare phrases reach further than sentences do."""
        units = self.dataset.sample(_CALIBRATION_SENTENCES)
        terms = [unit.words(term) for unit in units for term in unit.terms[:2]]
        texts = dict.fromkeys([*map(wording, self.manifest.categories), *self._categories.wordings, *terms])
        return [*(unit.segment for unit in units), *filter(None, map(self.segmenter.phrase, texts))]

    def _set_style(self, mix: dict[str, float]) -> None:
        mixes = filter(None, (mix, self.recipe.selection.lone_style))
        rows = [[one.get(style, 0.0) for style in self.recipe.styles] for one in mixes]
        self.network.style = self.network.style.new_tensor(rows)


@torch.no_grad()
def _restyle(extractor: Extractor, styles: int) -> None:
    """Give the network `styles` new styles, each equal to the mix that it used for aspects."""
    for module in extractor.modules():
        if isinstance(module, Styled):
            for name in ("shift", "scale"):
                mixed = extractor.style[:1] @ getattr(module, name)
                setattr(module, name, torch.nn.Parameter(mixed.repeat(styles, 1)))
    extractor.style = torch.full((1, styles), 1 / styles)


def _teacher(recipe: SpansRecipe, extractor: Extractor) -> Teacher | None:
    """Loaded before training, so that a wrong name costs no time."""
    if not recipe.naming.teacher:
        return None
    teacher = load_backbone(Backbone(recipe.naming.teacher))
    widths = teacher[0].config.hidden_size, extractor.backbone.config.hidden_size
    if widths[0] != widths[1]:
        raise InputError(f"naming.teacher must be as wide as the backbone: {widths[1]}, not {widths[0]}.")
    return teacher


RUN = SpansRun
