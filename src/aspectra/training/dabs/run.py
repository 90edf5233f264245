"""A training run of the `dabs` method."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokenizers import Tokenizer
from transformers import PreTrainedModel

from aspectra.nn.classifier import Classifier
from aspectra.runtime.engine import Engine
from aspectra.runtime.manifest import Manifest
from aspectra.training.dabs.graphs import graphs
from aspectra.training.dabs.objective import DabsObjective
from aspectra.training.dataset import Dataset
from aspectra.training.graphs import Graphs
from aspectra.training.loop import Task
from aspectra.training.recipe import DabsRecipe, Schedule
from aspectra.training.run import MAIN, Run
from aspectra.training.selection import DevRun, GivenRun
from aspectra.types import Corpus, Coverage, Input

_CALIBRATION_SENTENCES = 500


class DabsRun(Run[DabsRecipe, Classifier]):
    MEASURE = "accuracy"

    def narrowed(self, corpus: Corpus) -> Corpus:
        """Explicit aspects. Categories stay, so a span labelled for two counts twice, as in the paper."""
        examples = (
            replace(example, mentions=tuple(replace(m, opinion=None) for m in example.mentions if m.aspect))
            for example in corpus.examples
        )
        coverage = Coverage(False, False, False, False, corpus.coverage.positions)
        return replace(corpus, examples=tuple(e for e in examples if e.mentions), coverage=coverage)

    def build(self, backbone: PreTrainedModel, tokenizer: Tokenizer) -> Classifier:
        return Classifier(backbone, self.recipe.model)

    def described(self, manifest: Manifest) -> Manifest:
        return replace(manifest, paired=self.network.config.readout == "pair")

    def prepared(self) -> Dataset:
        return Dataset(self.recipe, self.corpora, self.segmenter, self.manifest.max_tokens).labelled()

    def stages(self) -> Iterator[tuple[str, Task, Schedule]]:
        objective = DabsObjective(self.network, self.segmenter)
        yield MAIN, self.task(objective), self.recipe.schedule

    def graphs(self) -> Graphs:
        return graphs(self.network)

    def judge(self, manifest: Manifest, engine: Engine, dev: Sequence[Corpus]) -> DevRun:
        return GivenRun(manifest, self.start.tokenizer, engine, dev)

    def exercise(self, engine: Engine) -> None:
        units = self.dataset.sample(_CALIBRATION_SENTENCES)
        list(
            self.analyzer(engine).pipe(
                Input(u.text, aspects=[m.aspect for m in u.mentions if m.aspect]) for u in units
            )
        )
