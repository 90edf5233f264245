"""A last stage for the category head alone, so that it understands names that it was never trained on.

The rest of the network is fixed, and runs once. The head learns the labels again, and from a sentence encoder
it learns where any phrase lies and which are near a mention's term and sentence.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from aspectra.methods.dora import masked_mean
from aspectra.methods.spans.candidates import reader_inputs
from aspectra.methods.spans.category_loss import CategoryLoss
from aspectra.methods.spans.network import Extractor, Naming
from aspectra.methods.spans.recipe import SpansRecipe
from aspectra.model.batches import encoder_inputs, same_length
from aspectra.model.categories import SCALE
from aspectra.model.queries import NO_OPINION, Query
from aspectra.text.segments import Segment, Segmenter
from aspectra.train.graphs import tensors
from aspectra.train.loop import autocast, rate_factor
from aspectra.train.units import LIKELY, Unit

Teacher = tuple[PreTrainedModel, Tokenizer]
_PHRASES = 30_000
_PHRASE_TOKENS = 6
_DRAWN = 16


def embedded(teacher: Teacher, texts: Sequence[str]) -> Tensor:
    model, tokenizer = teacher
    tokenizer.enable_padding(pad_id=model.config.pad_token_id or 0)
    order = torch.tensor([sum(tokenizer.encode(text).attention_mask) for text in texts]).argsort(stable=True)
    means = []
    for batch in order.split(64):  # By length, or most of the work would be padding.
        encoded = tokenizer.encode_batch([texts[index] for index in batch.tolist()])
        tokens, mask = torch.tensor([(one.ids, one.attention_mask) for one in encoded]).unbind(1)
        means.append(masked_mean(model.eval()(tokens, mask).last_hidden_state.float(), mask))
    return functional.normalize(torch.cat(means))[order.argsort()]


class MeaningLoss(nn.Module):
    """An aspect, in its sentence and as a bare name, should lie where the teacher puts its words."""

    def __init__(self, teacher: Teacher, units: Sequence[Unit], segmenter: Segmenter, weight: float) -> None:
        super().__init__()
        self._weight = weight
        counts = Counter(unit.words(label.aspect).lower() for unit in units for label in unit.labels)
        segments = {text: segmenter.phrase(text) for text, _ in counts.most_common(_PHRASES)}
        short = {text: one for text, one in segments.items() if one and len(one.tokens) <= _PHRASE_TOKENS}
        self._rows, self._segments = {text: row for row, text in enumerate(short)}, list(short.values())
        with torch.no_grad():
            places = embedded(teacher, list(short)) if short else torch.empty(0)
        self.places = nn.Parameter(places, requires_grad=False)  # Frozen, so no checkpoint holds it.

    def forward(self, extractor: Extractor, subjects: Tensor, aspects: Sequence[str]) -> Tensor:
        """`subjects` are those of the `aspects`, asked for as given."""
        if not self._segments:
            return subjects.new_zeros(())
        drawn = torch.randint(len(self._segments), (_DRAWN,)).tolist()
        padding = extractor.backbone.config.pad_token_id or 0
        inputs = encoder_inputs([self._segments[row] for row in drawn], padding)
        bare = extractor.encode(**tensors(inputs, extractor)).phrase
        known = {
            at: row for at, text in enumerate(aspects) if (row := self._rows.get(text.lower())) is not None
        }
        phrases = torch.cat([bare, subjects[list(known), -bare.shape[1] :]])
        cosines = (extractor.naming.name(phrases) * self.places[[*drawn, *known.values()]]).sum(1)
        return self._weight * (1 - cosines).mean()


_BATCH = 256
_RATE = 3e-3
_TEACHER_SCALE = 20.0
_PLACE_WEIGHT = 20.0
_LABEL_WEIGHT = 1.5


class _Lesson(NamedTuple):
    subject: Tensor
    term: str
    """The aspect's words, or else the opinion's, or nothing."""
    sentence: str
    targets: list[tuple[int, int]]


def teach(
    extractor: Extractor,
    teacher: Teacher,
    units: Sequence[Unit],
    categories: CategoryLoss,
    segmenter: Segmenter,
    recipe: SpansRecipe,
) -> None:
    """Train `extractor.naming` anew, on the CPU. The teacher must be as wide as the backbone."""
    extractor.cpu().eval()
    categories.cpu()
    torch.manual_seed(recipe.seed)
    rng = random.Random(recipe.seed)
    precision = autocast(recipe.schedule.precision, torch.device("cpu"))
    with torch.no_grad(), precision:
        lessons = list(_lessons(extractor, _sample(units, recipe.naming.sentences, rng), categories))
        texts = [*categories.wordings, *(lesson.term for lesson in lessons)]
        texts = [text for text in dict.fromkeys(texts) if segmenter.phrase(text)]
        phrases = _phrases(extractor, [segment for text in texts if (segment := segmenter.phrase(text))])
        places = embedded(teacher, texts)
        sentences = list(dict.fromkeys(lesson.sentence for lesson in lessons))
        settings = dict(zip(sentences, embedded(teacher, sentences), strict=True))
    rows, named = {text: row for row, text in enumerate(texts)}, len(categories.wordings)

    head = extractor.naming.train()
    optimizer = _restart(head)
    peaks = [group["lr"] for group in optimizer.param_groups]
    for step in range(recipe.naming.steps):
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * rate_factor(step, recipe.naming.steps, 0.03)
        batch, others = rng.choices(lessons, k=_BATCH), torch.randint(len(texts), (_BATCH,))
        with precision:
            topics = head.topic(torch.stack([lesson.subject for lesson in batch]))
            names, guesses = head.name(phrases[:named]), head.name(phrases[others])
        loss = _PLACE_WEIGHT * (1 - 0.75 * (guesses * places[others]).sum(1).mean())
        if targets := [(at, *target) for at, lesson in enumerate(batch) for target in lesson.targets]:
            at, groups, right = torch.tensor(targets).unbind(1)
            loss += _LABEL_WEIGHT * functional.cross_entropy(
                categories.logits(topics[at], names, groups), right
            )
            loss -= _PLACE_WEIGHT * 0.25 * (names * places[:named]).sum(1).mean()
        if terms := [(at, rows[lesson.term]) for at, lesson in enumerate(batch) if lesson.term in rows]:
            at, own = torch.tensor(terms).unbind(1)
            setting = torch.stack([settings[batch[index].sentence] for index in at.tolist()])
            meanings = functional.normalize(places[own] + setting)
            near = (_TEACHER_SCALE * meanings @ places[others].T).softmax(1)
            loss += functional.cross_entropy(SCALE * topics[at] @ guesses.T, near)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    head.eval().lexical.requires_grad_(False)


def _restart(head: Naming) -> torch.optim.Optimizer:
    """Start from the word embeddings alone. The states are far longer vectors, so their weights go slower."""
    for layer in (*head.judgement, head.context):
        if isinstance(layer, nn.Linear):
            layer.reset_parameters()
    first, last = head.judgement[0], head.judgement[-1]
    for weight in (*last.parameters(), *head.context.parameters()):
        nn.init.zeros_(weight)
    nn.init.eye_(head.lexical.requires_grad_().weight)
    shares = ((first, 1.0), (last, 0.3), (head.context, 0.1), (head.lexical, 1.0))
    return torch.optim.AdamW([{"params": layer.parameters(), "lr": share * _RATE} for layer, share in shares])


def _sample(units: Sequence[Unit], most: int, rng: random.Random) -> list[Unit]:
    sources = (list(own) for _, own in groupby((u for u in units if u.labels), lambda unit: unit.source))
    return [unit for own in sources for unit in rng.sample(own, min(most, len(own)))]


def _lessons(extractor: Extractor, units: Sequence[Unit], categories: CategoryLoss) -> Iterator[_Lesson]:
    """One for each label as a pair, and one for its aspect as given."""
    for batch in same_length([unit.segment for unit in units]):
        own = [units[index] for index in batch]
        asked = [
            (Query(row, label.aspect, opinion), categories.targets(unit.source, label.category))
            for row, unit in enumerate(own)
            for label in unit.labels
            if label.confidence >= LIKELY
            for opinion in dict.fromkeys([label.opinion, *[NO_OPINION] * label.aspect.explicit])
        ]
        if not asked:
            continue
        segments = [unit.segment for unit in own]
        encoding = extractor.encode(**tensors(encoder_inputs(segments), extractor))
        inputs = tensors(reader_inputs(segments, [query for query, _ in asked]), extractor)
        subjects = extractor.answer(encoding.substrate, encoding.words, **inputs).subject
        for subject, ((row, aspect, opinion, _), targets) in zip(subjects, asked, strict=True):
            words = own[row].words(aspect) or own[row].words(opinion)
            yield _Lesson(subject, words.lower(), own[row].text, targets)


def _phrases(extractor: Extractor, segments: Sequence[Segment]) -> Tensor:
    found: dict[int, Tensor] = {}
    for batch in same_length(segments):
        encoding = extractor.encode(
            **tensors(encoder_inputs([segments[index] for index in batch]), extractor)
        )
        found.update(zip(batch, encoding.phrase, strict=True))
    return torch.stack([found[index] for index in range(len(segments))])
