"""Label review sentences with a teacher, as soft sources for a student.

    python -m bundled.teaching out/multi-teacher

Rival readings of a point are all kept, each with its chance, so that a student learns the teacher's doubt.
A set whose labels are stored is skipped, so a run that was stopped goes on.
"""

import argparse
import math
import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.methods.spans.network import Extractor
from aspectra.methods.spans.pairs import Pairs, sentence_arrays
from aspectra.model.batches import Arrays, encoder_inputs, padded
from aspectra.model.categories import wording
from aspectra.model.folder import read_manifest, read_tokenizer
from aspectra.model.manifest import Manifest
from aspectra.text.language import identify
from aspectra.text.segments import Segment, Segmenter
from aspectra.train.graphs import tensors
from aspectra.train.leaks import HeldOut, text_key
from aspectra.train.loop import attention_kernels, autocast
from aspectra.train.units import LIKELY
from aspectra.train.weights import restore
from aspectra.types import KINDS, Kind
from bundled import taught
from bundled.taught import STEPS, Labels, Sentence

_LONGEST = 56  # In tokens.
_BATCH_TOKENS = 1200
_SPAN, _READING = 0.02, 0.04
_ASKED, _ASKING_STYLE = 0.25, {"mams": 1.0}
OPINION_STYLES = {"default": 0.75, "memd": 0.25}, {"dmaste": 1.0}
"""The mixes of styles for opinions with an aspect, and for those without one."""


def known_text() -> HeldOut:
    """The test split of every set, the dev split of every labelled one, and all of the feedback corpus."""
    return HeldOut(
        text
        for name, benchmark in BENCHMARKS.items()
        for split in benchmark.splits
        if split == "test" or (split == "dev" and benchmark.task != "unlabelled") or "feedback-" in name
        for text in raw_texts(name, split)
    )


def sentences(name: str, segmenter: Segmenter, known: HeldOut) -> Iterator[tuple[Sentence, Segment]]:
    """A set's distinct sentences in its language that are one segment when read alone, in random order."""
    texts, seen = taught.texts_of(name), set()
    language = BENCHMARKS[name].language if name in BENCHMARKS else name[-2:]
    placed = list(zip(accumulate(map(len, texts), initial=0), texts, strict=False))
    for start, text in random.Random(0).sample(placed, len(placed)):
        if identify(text, [language]) not in (language, None):
            continue
        for segment in segmenter(text, language):
            sentence = text[segment.starts[0] : segment.ends[-1]]
            whole = len(segment.owned) == len(segment.starts) and len(segment.tokens) <= _LONGEST
            if whole and segment.has_letters and (key := text_key(sentence)) not in seen:
                seen.add(key)
                if sentence not in known and len(alone := segmenter(sentence)) == 1:
                    yield Sentence(start + segment.starts[0], sentence), alone[0]


class Teacher:
    """Opinions are marked nearer to how people mark them in the public sets, which have no events.

    Some aspects are also answered as given, among them those that `_ASKING_STYLE` would label. From mentions
    alone, a student would hardly learn that a given aspect can be neutral.
    """

    def __init__(
        self, network: Extractor, manifest: Manifest, segmenter: Segmenter, styles: Sequence[str]
    ) -> None:
        self._network, self._manifest = network.eval(), manifest
        self._padding = network.backbone.config.pad_token_id or 0
        mixes = [[mix.get(style, 0.0) for style in styles] for mix in (_ASKING_STYLE, *OPINION_STYLES)]
        self._asking, self._judging = network.style.new_tensor(mixes).split([1, 2])
        names = encoder_inputs(
            [segmenter.phrase(wording(name)) for name in manifest.categories], self._padding
        )
        with torch.no_grad():
            self._names = network.naming.name(network.encode(**tensors(names, network)).phrase)

    def labels(self, segments: Sequence[Segment]) -> Labels:
        order = sorted(range(len(segments)), key=lambda at: -len(segments[at].tokens))
        found, device = [], self._names.device
        while order:
            size = _BATCH_TOKENS // len(segments[order[0]].tokens)
            own, order = order[:size], order[size:]
            batch = [segments[at] for at in own]
            arrays = sentence_arrays(batch, self._padding, self._network.config.max_span_words)
            arrays |= {
                edge: padded([getattr(s, edge) for s in batch])["tokens"] for edge in ("starts", "ends")
            }
            with torch.no_grad(), autocast("auto", device), attention_kernels(device):
                rows = self._readings(arrays)
            rows[:, 0] = np.array(own)[rows[:, 0]]
            found.append(rows)
        rows = np.concatenate(found)
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        counts = np.bincount(rows[:, 0], minlength=len(segments))
        return Labels(self._manifest.name, self._manifest.categories, counts, rows[:, 1:])

    def _readings(self, arrays: Arrays) -> np.ndarray:
        """Each is the sentence's row, and then as `Labels` has it."""
        network, batch = self._network, tensors(arrays, self._network)
        encoding = network.encode(batch["tokens"], batch["mask"], batch["edges"])
        scored = partial(network.spans, encoding.substrate.states, batch["edges"])
        pairs, usual = Pairs(encoding.spans, batch, _SPAN), Pairs(scored([self._asking]), batch, _ASKED)
        judged = Pairs(scored(self._judging.split(1)), batch, _SPAN)
        asked = usual.chosen[..., 0] | pairs.chosen[..., 0] & (pairs.scores[..., 0] > math.log(_ASKED))
        pairs.chosen[:, pairs.implicit] = judged.chosen[:, pairs.implicit] = True
        as_given = pairs.key(*asked.nonzero().unbind(1), pairs.no_opinion)
        keys = torch.cat([pairs.candidates(), judged.candidates(), as_given]).unique()
        answers = network.answer(encoding.substrate, encoding.words, **pairs.reader_inputs(keys))

        rows, *terms = pairs.parts(keys)
        given, scores = terms[1] == pairs.no_opinion, answers.sentiment.float().softmax(1)
        hidden = network.mention_hidden(answers.subject[:, : network.mention_hidden.in_features])
        as_opinion = network.mention(hidden, self._judging[(terms[0] == pairs.implicit).long()])[:, 0]
        as_opinion = as_opinion + network.prior_weight * judged.reader_inputs(keys)["prior"]
        opinions = answers.kind.float().softmax(1)[:, KINDS.index(Kind.OPINION)]
        chances = answers.mention.float().sigmoid().lerp(as_opinion.float().sigmoid(), opinions) * ~given
        confidences = (STEPS * chances * scores.amax(1)).round()
        columns = [rows]
        for numbers in terms:
            explicit = numbers < pairs.implicit
            first, last = (word * explicit for word in pairs.words(numbers))
            start, end = batch["starts"][rows, first], batch["ends"][rows, last]
            columns += [start * explicit, (end - start) * explicit]
        categories = (1 + (answers.topic @ self._names.T).argmax(1)) * (confidences >= STEPS * LIKELY)
        columns += [answers.kind.argmax(1) * ~given, categories, confidences.long()]
        table = functional.pad(torch.stack(columns, 1), (0, scores.shape[1]))
        table[:, len(columns) :] = (STEPS / 2 * scores).round()
        kept = given | (chances >= _READING) & (confidences > 0)
        return table[kept].cpu().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("teacher", type=Path)
    folder = parser.parse_args().teacher
    manifest = read_manifest(folder)
    segmenter, known = manifest.segmenter(read_tokenizer(folder)), known_text()
    styles = dict.fromkeys(source["style"] for source in manifest.training["recipe"]["sources"])
    network = restore(folder).to("cuda" if torch.cuda.is_available() else "cpu")
    teacher = Teacher(network, manifest, segmenter, list(styles))
    taught.FOLDER.mkdir(exist_ok=True)
    for name, most in (entry for sets in taught.SOURCES.values() for entry in sets.items()):
        if not taught.file_of(name).exists():
            found = sorted(islice(sentences(name, segmenter, known), most), key=itemgetter(0))
            placed, segments = zip(*found, strict=True)
            taught.file_of(name).write_bytes(taught.pack(placed, teacher.labels(segments)))
            print(f"{name}: {len(placed):,} sentences", flush=True)


if __name__ == "__main__":
    main()
