"""The DABS studies' quick scoring, their treatments of the depth selector, and what they record."""

from dataclasses import replace

import pytest
import torch
from dabs import collapse, probes
from dabs.common import Treatment
from dabs.questions import Answers, Questions
from dabs.watched import Centred, WatchedRun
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

    def run(treatment=None, **model):
        changes = {
            "backbone.name": str(tiny_backbone),
            "model": model,
            "languages": ["en"],
            "schedule": {"max_steps": 12, "head_learning_rate": 3e-3, "precision": "fp32"},
        }
        return WatchedRun(Spec("toy", "dabs/roberta/rest14", changes, load), 0, treatment or Treatment())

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


def test_each_treatment_keeps_the_selector_more_even_and_nothing_is_written(watched, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    treatments = (None, Treatment(slow=True), Treatment(entropy=1), Treatment(balance=1), Treatment(held=1))
    plain, *treated = (watched(treatment).measured() for treatment in treatments)
    for found in treated:
        assert found["trace"]["entropy_of_mean"][-1] > plain["trace"]["entropy_of_mean"][-1]
    assert treated[-1]["trace"]["entropy"] == [1, 1]
    assert plain["negation"]["aspects"] == [96, 192]
    assert list(tmp_path.iterdir()) == []


def test_centring_takes_the_batch_mean_and_then_the_running_one():
    centred, batch = Centred(1), torch.tensor([[9.0], [11.0]])
    assert centred(batch).tolist() == [[-1], [1]]
    assert centred.eval()(batch).tolist() == [[8], [10]]


def test_the_collapse_runs_all_differ():
    runs = collapse.RUNS.values()
    assert len({(repr(spec.read(0)), treatment) for spec, treatment in runs}) == len(runs)
