"""What each of DOT's stages is shown, and the loss of writing it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.methods.dot.constraints import Parser
from aspectra.methods.dot.t5 import Writer
from aspectra.methods.dot.templates import Templates
from aspectra.methods.dot.views import Generation, one_each
from aspectra.model.batches import padded
from aspectra.train.graphs import tensors
from aspectra.train.units import Unit

Ranks = Callable[[Unit], Sequence[str]]


class Lesson(NamedTuple):
    source: Sequence[int]
    target: Sequence[int]
    parser: Parser


def counting(templates: Templates, orders: Ranks, unit: Unit) -> Lesson:
    """Stage 1: the sentence, to an order of markers for each quad."""
    target = templates.plan(one_each(orders(unit), len(unit.labels)))
    return Lesson(unit.segment.tokens, target, templates.plan_parser())


def writing(templates: Templates, generation: Generation, views: Ranks, unit: Unit) -> Lesson:
    """The main stage: the sentence and any prompt, to its quads. MvP draws one of its views each time."""
    ranked, mentions = views(unit), unit.mentions
    if generation.template == "mvp":
        ranked = [ranked[int(torch.randint(len(ranked), ()))]]
    offered = generation.offered(ranked, len(mentions))
    return Lesson(
        templates.source(unit.segment, offered),
        templates.render(unit.segment, mentions, offered[: len(mentions)]),
        templates.parser(unit.segment, offered, len(mentions) * generation.counted),
    )


class DotObjective(nn.Module):
    """With `constrained`, a token competes only with those that decoding would allow in its place."""

    def __init__(
        self, writer: Writer, lesson: Callable[[Unit], Lesson], start: int, constrained: bool
    ) -> None:
        super().__init__()
        self.writer, self._lesson, self._start, self._constrained = writer, lesson, start, constrained

    def forward(self, units: Sequence[Unit], step: int) -> Tensor:
        """The loss per target token of a batch."""
        writer, lessons = self.writer, list(map(self._lesson, units))
        states = self._states(lessons)
        gold = torch.tensor([token for lesson in lessons for token in lesson.target], device=states.device)
        if not self._constrained:
            return functional.cross_entropy(writer.logits(states).float(), gold)

        allowed = []
        for lesson in lessons:
            for token in lesson.target:
                allowed.append(lesson.parser.allowed)
                lesson.parser.push(token)
        choices = tensors(padded(allowed), writer)
        logits = writer.among(states, choices["tokens"]).float().masked_fill(choices["mask"] == 0, -1e9)
        return functional.cross_entropy(logits, (choices["tokens"] == gold.unsqueeze(1)).int().argmax(1))

    def _states(self, lessons: Sequence[Lesson]) -> Tensor:
        """The decoder's state before each target token."""
        source = tensors(padded([lesson.source for lesson in lessons]), self.writer)
        inputs = tensors(padded([[self._start, *lesson.target[:-1]] for lesson in lessons]), self.writer)
        memory = self.writer.encode(**source)
        return self.writer.decode(inputs["tokens"], memory, source["mask"], only=inputs["mask"])[0]
