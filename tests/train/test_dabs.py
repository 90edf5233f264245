"""`aspectra train --method dabs`, its variants, and the folders that it writes."""

import json
import math
from dataclasses import replace

import pytest
import torch
from tokenizers import Tokenizer

import aspectra
from aspectra import Analyzer, Input, InputError
from aspectra.methods.acbs import Penalties
from aspectra.methods.dabs.decoder import pair_inputs
from aspectra.methods.dabs.training import DabsObjective, classification_loss, graphs
from aspectra.model.folder import read_manifest, read_tokenizer
from aspectra.model.queries import NO_OPINION, Query, Role, Term
from aspectra.text.segments import Segmenter
from aspectra.train.graphs import TorchEngine
from aspectra.train.units import Label, Unit
from aspectra.train.weights import restore
from aspectra.types import Coverage

TEXT, ASPECTS = "the soup was awful but the waiter was great", ["soup", "waiter"]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, tiny_deberta, labels_file):
    path = tmp_path_factory.mktemp("recipe") / "dabs.toml"
    path.write_text(
        f"method = 'dabs'\nsources = [{{ data = '{labels_file}' }}]\n"
        f"backbone = {{ name = '{tiny_deberta}', freeze_embeddings = false }}\n"
        "schedule = { epochs = 12, learning_rate = 1e-3, head_learning_rate = 1e-3, precision = 'fp32' }\n"
    )
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory, recipe, command):
    folder = tmp_path_factory.mktemp("models") / "toy"
    result = command("train", "--recipe", recipe, "-o", folder)
    assert "Dev accuracy: " in result.stderr, result.output
    return folder


def scores(analyzer, text=TEXT, aspects=ASPECTS):
    return [score for m in analyzer(text, aspects=aspects).mentions for score in m.scores.values()]


def test_a_deberta_learns_the_toy_language_and_explains_itself(folder):
    found = aspectra.load(folder)(TEXT, aspects=ASPECTS, explain=True).mentions
    assert [(m.aspect.start, m.opinion, m.category, m.sentiment) for m in found] == [
        (4, None, None, "negative"),
        (27, None, None, "positive"),
    ]
    read = found[0].explanation
    assert [span.text for span, _ in read.tokens] == TEXT.split()
    assert (len(read.depth), list(read.fusion)) == (2, ["context", "depth", "aspect"])
    card = (folder / "README.md").read_text()
    assert "gives the sentiment of given aspects" in card
    assert 'language: ["en"]' in card  # Unquoted, YAML would read Norwegian's code as false.


def test_int8_agrees_with_torch_at_other_lengths_too(folder):
    exact = aspectra.Analyzer(
        read_manifest(folder), read_tokenizer(folder), TorchEngine(graphs(restore(folder)))
    )
    for text in (TEXT, "soup", f"{TEXT} and {TEXT}, and so on"):
        assert scores(aspectra.load(folder), text) == pytest.approx(scores(exact, text), abs=0.1)


def test_a_shared_encoding_answers_as_one_for_each_aspect_does(folder):
    analyzer = aspectra.load(folder)
    reading, together = analyzer.read(TEXT), analyzer(TEXT, aspects=ASPECTS).mentions
    assert together == tuple(analyzer(TEXT, aspects=aspect).mentions[0] for aspect in ASPECTS)
    assert together == tuple(reading.query(aspect)[0] for aspect in ASPECTS)


def test_it_asks_for_aspects_and_refuses_what_it_cannot_do(folder, command, tmp_path):
    analyzer = aspectra.load(folder)
    for call, message in (
        (lambda: analyzer(TEXT), "finds none itself"),
        (lambda: analyzer.read(TEXT).query(), "finds none itself"),
        (lambda: analyzer(TEXT, aspects=[(40, 99)]), r"\(40, 99\) is not a piece of its text"),
        (lambda: analyzer(TEXT, aspects="soup", categories=["price"]), "without categories"),
    ):
        with pytest.raises(InputError, match=message):
            call()
    assert [d.status for d in analyzer.pipe([TEXT, None, Input(TEXT, aspects=["soup"])])] == [
        "error",
        "empty",
        "ok",
    ]
    result = command("analyze", "--text", TEXT, "--model", folder, "-o", tmp_path / "out.csv")
    assert (result.exit_code, "--aspects" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_evaluate_scores_its_given_aspects(folder, labels_file, command):
    result = json.loads(command("evaluate", labels_file, "--model", folder, "--json").stdout)
    assert (result["scores"], result["given"]["gold"]) == ({}, 288) and result["given"]["accuracy"] > 0.95


def test_fine_tuning_keeps_the_method(folder, fitted, labels_file):
    changes = {"start_from": str(folder), "sources": [{"data": str(labels_file)}], "schedule.max_steps": 1}
    assert scores(fitted(None, changes).analyzer()) == pytest.approx(scores(aspectra.load(folder)), abs=0.1)
    with pytest.raises(InputError, match="cannot be fine-tuned as 'dot'"):
        fitted(None, changes | {"method": "dot"})


@pytest.mark.parametrize(
    ("model", "sees_the_aspect"),
    [
        ({"readout": "sentence"}, False),
        ({"readout": "dora"}, False),
        ({"readout": "span", "deep_head": True, "focal_gamma": 2}, True),
        ({"readout": "pair"}, True),
        (
            {
                "token_selection": False,
                "layer_selection": False,
                "gated_fusion": False,
                "layer_order": [2, 1],
            },
            True,
        ),
    ],
)
def test_each_variant_trains_and_exports(fitted, recipe, tiny_backbone, tmp_path, model, sees_the_aspect):
    run = fitted(
        recipe, {"model": model, "backbone.name": str(tiny_backbone), "schedule.max_steps": 3, "int8": False}
    )
    expected = scores(run.analyzer())
    assert (expected[:3] != expected[3:]) is sees_the_aspect
    run.finish(tmp_path)
    analyzer = aspectra.load(tmp_path)
    assert scores(analyzer) == pytest.approx(expected, abs=1e-3)
    assert bool(analyzer(TEXT, aspects="soup", explain=True).mentions[0].explanation.tokens) == (
        "readout" not in model
    )


@pytest.mark.parametrize("backbone", ["tiny_backbone", "tiny_deberta"])
def test_a_pair_is_what_the_tokenizer_would_make_of_it(request, backbone):
    tokenizer = Tokenizer.from_file(str(request.getfixturevalue(backbone) / "tokenizer.json"))
    segmenter, text = Segmenter(tokenizer, 96, "en"), "the soup (hot) was good, really!"
    inputs = pair_inputs(segmenter, segmenter(text), [Query(0, Term(Role.ASPECT, 0, 1), NO_OPINION)])
    expected = tokenizer.encode(text, "the soup")
    assert (inputs["tokens"][0].tolist(), inputs["second"][0].tolist()) == (expected.ids, expected.type_ids)


def test_bf16_trains_too(fitted, recipe):
    found = [
        scores(fitted(recipe, {"schedule.precision": p, "schedule.max_steps": 2}).analyzer())
        for p in ("fp32", "bf16")
    ]
    assert found[0] == pytest.approx(found[1], abs=0.1)


def test_cross_entropy_and_focal_loss():
    logits, gold = torch.tensor([[0.5, 0.25, 0.25]] * 2).log(), torch.tensor([0, 1])
    assert classification_loss(logits, gold, 0).item() == pytest.approx((math.log(2) + math.log(4)) / 2)
    assert classification_loss(logits, gold, 2).item() == pytest.approx(
        (math.log(2) / 4 + math.log(4) * 9 / 16) / 2
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model.levels": 3}, "levels is 3, but must be from 1 to the backbone's 2 layers"),
        ({"model.readout": "cls"}, "no readout 'cls'"),
    ],
)
def test_a_bad_setting_is_named(fitted, recipe, change, message):
    with pytest.raises(InputError, match=message):
        fitted(recipe, change)


def test_unusable_labels_are_named_by_row(recipe, command, tmp_path):
    (tmp_path / "l.csv").write_text(
        "text,aspect,sentiment,start,end\nok soup,,positive,3,70\nbad tea,tea,meh,4,7\n"
    )
    result = command("train", tmp_path / "l.csv", "--recipe", recipe, "-o", tmp_path / "m")
    assert result.exit_code == 2 and "'meh'" in result.stderr and "3 to 70" in result.stderr


def test_the_loss_is_cross_entropy_plus_the_penalties(folder):
    network, segmenter = restore(folder).eval(), Segmenter(read_tokenizer(folder), 96, "en")
    (segment,) = segmenter(TEXT)
    units = [Unit(TEXT, segment, (Label(Term(Role.ASPECT, 1, 1), NO_OPINION, 0, None),), Coverage(), 0, 0)]

    def loss(*weights):
        network.config = replace(network.config, penalties=Penalties(*weights))
        return DabsObjective(network, segmenter)(units, 0).item()

    (soup,) = Analyzer(read_manifest(folder), read_tokenizer(folder), TorchEngine(graphs(network)))(
        TEXT, aspects=["soup"], explain=True
    ).mentions
    assert math.exp(-loss(0, 0, 0)) == pytest.approx(soup.scores["positive"], abs=1e-3)
    entropy = -sum(share * math.log(share) for share in soup.explanation.fusion.values() if share)
    assert entropy > 0.01
    assert loss(0, 0, 1) - loss(0, 0, 0) == pytest.approx(-entropy, abs=2e-3)
    with pytest.raises(InputError, match=r"penalties\.sparsity must not be negative"):
        loss(-1, 0, 0)
