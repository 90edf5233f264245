"""The DABS studies' quick scoring, their warm-up of the depth selector, and what they record."""

from dataclasses import replace

import pytest
import torch
from dabs import probes
from dabs.questions import Answers, Questions
from dabs.watched import WatchedRun
from runs import Spec

from aspectra.corpora import load_corpus
from aspectra.scoring.systems import given_answers
from aspectra.types import SENTIMENTS


@pytest.fixture
def watched(tiny_backbone, labels_file):
    def load(_, split):
        corpus = load_corpus(str(labels_file), split)
        longer = (replace(e, text=e.text + " not" * (at % 3)) for at, e in enumerate(corpus.examples))
        return replace(corpus, examples=tuple(longer))

    def run(held=0, **model):
        changes = {
            "backbone.name": str(tiny_backbone),
            "model": model,
            "languages": ["en"],
            "schedule": {"max_steps": 12, "head_learning_rate": 3e-3, "precision": "fp32"},
        }
        return WatchedRun(Spec("toy", "dabs/roberta/rest14", changes, load), 0, held)

    return run


@pytest.mark.parametrize("readout", ["acbs", "pair"])
def test_padded_batches_answer_as_the_analyzer_does(watched, readout):
    run = watched(readout=readout)
    run.network.eval()
    questions = Questions(run, run.test.corpus)
    encoded = questions.encode()
    found = torch.cat([run.network.answer(*batch).sentiment for batch in encoded]).softmax(1)
    expected = {
        (number, mention.aspect): [mention.scores[name] for name in SENTIMENTS]
        for number, mentions in enumerate(given_answers(run.analyzer(), questions.corpus))
        for mention in mentions
    }
    assert set(questions.places) == set(expected)
    torch.testing.assert_close(
        found, torch.tensor([expected[p] for p in questions.places]), atol=3e-4, rtol=0
    )


def test_entropy_tells_a_collapse_from_sharp_but_varied_choices():
    def entropies(depth):
        found = probes.usage(Answers([], torch.tensor(depth), torch.ones(2, 3)))
        return found["entropy"], found["entropy_of_mean"]

    assert entropies([[1.0, 0, 0, 0], [1, 0, 0, 0]]) == (0, 0)
    assert entropies([[1.0, 0, 0, 0], [0, 0, 0, 1]]) == (0, 0.5)
    assert entropies([[0.25] * 4] * 2) == (1, 1)


def test_a_held_selector_stays_even_for_its_share_and_nothing_is_written(watched, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = watched(held=10 / 12).measured()
    held, free = found["trace"]["shared_logits"]
    assert held == 0 < free
    assert found["negation"]["aspects"] == [96, 192]
    assert list(tmp_path.iterdir()) == []
