"""`aspectra train`, from labels to a folder that the runtime loads."""

import json
import logging
import shutil
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from click.testing import CliRunner
from rich.console import Console
from tokenizers import Tokenizer

import aspectra
from aspectra.analyzer import Analyzer
from aspectra.cli import main
from aspectra.cli.train import _summarise
from aspectra.methods.spans.candidates import best_terms, pair_up, reader_inputs
from aspectra.methods.spans.decoder import SpansSettings
from aspectra.methods.spans.graphs import graphs
from aspectra.methods.spans.training import SpansRun
from aspectra.model.batches import encoder_inputs
from aspectra.model.engine import OnnxEngine, session
from aspectra.model.folder import BUNDLED, read_manifest, read_tokenizer
from aspectra.model.manifest import ENCODER, READER, Calibration, Thresholds
from aspectra.model.queries import IMPLICIT_ASPECT, Query, Role, Term
from aspectra.text.segments import Segmenter
from aspectra.train.card import card
from aspectra.train.export import export
from aspectra.train.graphs import TorchEngine
from aspectra.train.recipe import read_recipe
from aspectra.train.saving import replacing, write_manifest
from aspectra.train.weights import compact_weights, restore
from aspectra.types import Coverage

TEXTS = [
    "the soup was awful but the waiter was great",
    "the room was good",
    "bad bread, good soup and a great room",
]


def run(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, recipe_file):
    folder = tmp_path_factory.mktemp("models") / "toy"
    result = run("--recipe", recipe_file, "-o", folder)
    assert result.exit_code == 0, result.output
    return folder


def segments_of(folder):
    segmenter = Segmenter(Tokenizer.from_file(str(folder / "tokenizer.json")), 96, "en")
    return [segmenter(text)[0] for text in TEXTS]


def test_the_folder_has_learned_the_toy_language(trained):
    found = aspectra.load(trained)(TEXTS[0]).mentions
    assert [(m.aspect.text, m.opinion.text, m.category, m.sentiment) for m in found] == [
        ("soup", "awful", "Food", "negative"),
        ("waiter", "great", "Service", "positive"),
    ]
    assert [m.sentiment for m in aspectra.load(trained)(TEXTS[0], aspects=["waiter"]).mentions] == [
        "positive"
    ]


def test_doubt_about_its_own_categories_lowers_a_score_whatever_the_caller_names(trained):
    manifest, tokenizer = read_manifest(trained), read_tokenizer(trained)
    engine = OnnxEngine(trained, manifest)

    def scores(changes, **options):
        changed = replace(manifest, calibration=Calibration(), thresholds=Thresholds(mention=0.2), **changes)
        return [m.confidence for m in Analyzer(changed, tokenizer, engine)(TEXTS[1], **options).mentions]

    twins = {"categories": ("Rooms", "rooms"), "own": SpansSettings(weighs_categories=True)}
    [plain] = scores({"own": SpansSettings()})
    assert scores(twins) == scores(twins, categories=["price"]) == [pytest.approx(plain / 2, abs=1e-3)]


@pytest.mark.parametrize(
    ("changes", "weighed"),
    [
        ({}, True),
        ({"selection.task": "triplet"}, False),
        ({"categories": [[".", "all"]]}, False),
        ({"selection.dev_limit": 5}, False),
    ],
)
def test_categories_are_weighed_only_where_dev_judges_them(recipe_file, labels_file, changes, weighed):
    recipe = read_recipe(recipe_file, {"selection.dev": [str(labels_file)], **changes})
    assert SpansRun(recipe, "toy", Console(quiet=True)).manifest.own.weighs_categories is weighed


def test_the_folder_is_all_that_is_left_and_names_no_path(trained, tmp_path_factory):
    assert list(trained.parent.iterdir()) == [trained]
    assert "labels.csv" in (trained / "README.md").read_text()
    for path in trained.iterdir():
        for place in (tmp_path_factory.getbasetemp(), sys.prefix):
            assert str(place).encode() not in path.read_bytes(), path


def test_the_graph_is_fused_and_cannot_saturate(trained):
    graph = onnx.load(trained / "encoder.onnx").graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    assert sum(node.op_type == "MultiHeadAttention" for node in graph.node) == 3
    products = [stored[node.input[1]] for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
    assert len(products) >= 12
    assert max(int(np.abs(weights).max()) for weights in products) * 255 * 2 < 2**15


def test_torch_float_onnx_and_int8_agree_on_a_padded_batch(trained, caplog):
    network, segments = graphs(restore(trained)), segments_of(trained)
    inputs, reference = encoder_inputs(segments), TorchEngine(network)
    encoded = reference.run(ENCODER, inputs)
    terms = best_terms(segments, encoded["spans"], 0.05, at_least=2)
    queries = [query for row, found in enumerate(terms) for query in pair_up(row, found, Coverage())]
    feeds = {ENCODER: inputs, READER: encoded | reader_inputs(segments, queries)}
    for file, content in export(network, None):
        expected = reference.run(file, feeds[file])
        found = session(content).run(list(expected), {name: feeds[file][name] for name in network[file].axes})
        for name, got in zip(expected, found, strict=True):
            np.testing.assert_allclose(got, expected[name], atol=1e-3, err_msg=name)
    assert [r.message for r in caplog.records if r.levelno >= logging.WARNING] == []

    short = len(segments[1].tokens)
    alone = reference.run(ENCODER, encoder_inputs(segments[1:2]))
    np.testing.assert_allclose(alone["context"][0], encoded["context"][1, :short], atol=1e-4)
    int8 = OnnxEngine(trained, read_manifest(trained)).run(ENCODER, inputs)
    assert np.abs(int8["states"][0] - encoded["states"][0]).mean() < 0.05


def test_int8_keeps_the_meaning_of_a_name(trained):
    segmenter = Segmenter(Tokenizer.from_file(str(trained / "tokenizer.json")), 96, "en")
    inputs = encoder_inputs([segmenter.phrase(name) for name in ("food", "service", "rooms", "price")])
    engines = TorchEngine(graphs(restore(trained))), OnnxEngine(trained, read_manifest(trained))
    exact, int8 = (engine.run(ENCODER, inputs)["name"] for engine in engines)
    assert (exact * int8).sum(1).min() > 0.99


def test_mentions_with_no_aspect_follow_a_style_of_their_own(trained, tmp_path):
    network, segments = restore(trained), segments_of(trained)[:1]
    torch.manual_seed(0)
    for layer in (network.spans.score, network.mention):
        layer.shift, layer.scale = (
            torch.nn.Parameter(torch.randn(2, layer.shift.shape[1])) for _ in range(2)
        )
    opinion = Term(Role.OPINION, 3, 3)
    asked = reader_inputs(
        segments, [Query(0, Term(Role.ASPECT, 1, 1), opinion), Query(0, IMPLICIT_ASPECT, opinion)]
    )

    def scores(*styles, engine=TorchEngine):
        network.style = torch.tensor(styles)
        running = engine(graphs(network))
        encoded = running.run(ENCODER, encoder_inputs(segments))
        return encoded["spans"], running.run(READER, encoded | asked)["mention"]

    def exported(own):
        for name, content in export(own, None):
            (tmp_path / name).write_bytes(content)
        return OnnxEngine(tmp_path, read_manifest(trained))

    (first, first_pairs), (second, second_pairs) = scores([1.0, 0.0]), scores([0.0, 1.0])
    assert np.abs(first_pairs - second_pairs).min() > 0.01
    spans, pairs = scores([1.0, 0.0], [0.0, 1.0], engine=exported)
    np.testing.assert_allclose(spans, np.concatenate([first, second[..., 1:]], -1), atol=1e-2)
    np.testing.assert_allclose(pairs, [first_pairs[0], second_pairs[1]], atol=1e-2)


def test_weights_come_back_from_the_int8_graphs(trained, tmp_path):
    compact = shutil.copytree(trained, tmp_path / "compact")
    (compact / "weights.safetensors").write_bytes(compact_weights(trained))
    write_manifest(compact, read_manifest(trained))
    assert (compact / "weights.safetensors").stat().st_size < (
        trained / "weights.safetensors"
    ).stat().st_size / 3
    original = restore(trained).state_dict()
    for name, weight in restore(compact).state_dict().items():
        # The worst is a row of the identity: 128 entries, each off by 1 / (63 * sqrt(12)), give 0.052.
        assert torch.dist(weight, original[name]) <= 0.06 * original[name].norm(), name


def test_the_bundled_network_comes_back_as_its_graphs_compute():
    engine = TorchEngine(graphs(restore(BUNDLED)))
    restored = Analyzer(read_manifest(BUNDLED), read_tokenizer(BUNDLED), engine)
    again, shipped = (one(TEXTS[0], explain=True).mentions[0] for one in (restored, aspectra.load()))
    assert again.explanation.fusion == pytest.approx(shipped.explanation.fusion, abs=0.05)
    assert again.confidence == pytest.approx(shipped.confidence, abs=0.05)


def test_fine_tuning_on_fifty_aspect_labels_keeps_the_model_whole(tmp_path):
    things = ["fan", "lid", "hose", "cord", "dial", "tray", "pump", "valve", "strap", "hinge"]
    verdicts = {
        "sturdy": "positive",
        "lovely": "positive",
        "flimsy": "negative",
        "noisy": "negative",
        "bad": "negative",
    }
    rows = [f"The {thing} is {word}.,{thing},{label}" for thing in things for word, label in verdicts.items()]
    (tmp_path / "own.csv").write_text("\n".join(["text,aspect,sentiment", *rows]))
    result = run(tmp_path / "own.csv", "--from", "default", "--epochs", 2, "-o", tmp_path / "mine")
    assert " before, " in result.stderr
    assert f"Its default categories: {', '.join(aspectra.load().categories)}\n" in result.stderr
    found = aspectra.load(tmp_path / "mine")("The food was excellent but the service was terrible.").mentions
    assert [(m.aspect.text, m.opinion.text, m.category, m.sentiment) for m in found] == [
        ("food", "excellent", "quality", "positive"),
        ("service", "terrible", "service", "negative"),
    ]
    kept = aspectra.load(tmp_path / "mine").pipe(
        ["Please add a dark mode.", "Der Kundendienst ist unfreundlich.", "We arrived on a Tuesday."]
    )
    assert [[(m.kind, m.sentiment) for m in document.mentions] for document in kept] == [
        [("request", "neutral")],
        [("opinion", "negative")],
        [],
    ]
    credited = json.loads((tmp_path / "mine" / "model.json").read_text())["training"]["data"]
    assert credited[:-2] == json.loads((BUNDLED / "model.json").read_text())["training"]["data"]


def test_a_worse_model_is_called_worse(capsys):
    for after, said in ((59.0, True), (61.0, False)):
        _summarise("F1", {"before": 60.0, "float": after, "exported": after})
        assert ("WORSE" in capsys.readouterr().err) is said


@pytest.mark.parametrize(("rate", "kept"), [(1.0, True), (1e-9, False)])
def test_a_worse_model_does_not_cost_the_one_it_started_from(tmp_path, trained, labels_file, rate, kept):
    folder = shutil.copytree(trained, tmp_path / "toy")
    (tmp_path / "again.toml").write_text(
        f"selection = {{ dev = ['{labels_file}'] }}\n"
        f"schedule = {{ max_steps = 3, learning_rate = {rate}, head_learning_rate = {rate} }}\n"
    )
    result = run(labels_file, "--recipe", tmp_path / "again.toml", "--from", folder, "-o", folder)
    assert result.exit_code == 0, result.output
    copies = list(tmp_path.glob("toy-before-*"))
    assert [aspectra.load(copy).fingerprint for copy in copies] == [aspectra.load(trained).fingerprint] * kept
    assert all(str(copy) in result.stderr for copy in copies)


def test_a_failed_write_leaves_the_old_folder_and_a_good_one_keeps_other_files(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for name in ("model.json", "notes.txt"):
        (folder / name).write_text("old")
    with pytest.raises(OSError, match="full"), replacing(folder) as new:
        (new / "model.json").write_text("half")
        raise OSError("full")
    assert (folder / "model.json").read_text() == "old"
    with replacing(folder) as new:
        (new / "model.json").write_text("new")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "model.json": "new",
        "notes.txt": "old",
    }
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("epochs", "epoch"), "'schedule.epoch' is not a setting. Did you mean 'epochs'"),
        (("epochs = 25", "epochs = 'many'"), "got `str` - at `schedule.epochs`"),
        (("epochs = 25", "epochs = 0"), "epochs must be above 0"),
        (("levels = 2", "levels = 3"), "levels is 3, but must be from 1 to the backbone's 2 layers"),
        (("freeze_embeddings = false", "layers = 5"), "layers is 5"),
        (("freeze_embeddings = false", "dropout = 1"), "backbone.dropout must be from 0 to below 1"),
        (("epochs = 25", "weight_decay = -1"), "weight_decay must not be negative"),
        (("levels = 2", "max_span_words = 0"), "max_span_words and span_width must be above 0"),
        (("sources =", "selection.dev_limit = -1\nsources ="), "dev_limit must not be negative"),
        (("tiny-bert", "no-such"), "cannot be loaded"),
        (("steps = 100", "steps = 0"), "naming.steps must be above 0"),
        (("sources =", "variation.swap = 2\nsources ="), "variation.swap is a share, from 0 to 1, not 2"),
        (("sources =", "selection.task = 'quads'\nsources ="), "no selection.task 'quads'. Choose from quad"),
        (("sources =", "selection.lone_style = { odd = 1 }\nsources ="), "No source has the style ['odd']"),
        (("epochs = 25", "average = 5"), "average is a share of the steps, from 0 to 1, not 5"),
        (("sources =", "sources"), "is not TOML"),
        (("sources =", "# "), "nothing to train on"),
        (("sources =", "extends = 'bad.toml'\nsources ="), "extends itself"),
        (("sources =", "extends = 'lost.toml'\nsources ="), "There is no recipe"),
        (("sources =", "method = 'dabs'\nsources ="), "'naming' is not a setting"),
        (("levels = 2", "levels = 2, layer_order = [1, 1]"), "must hold each of 1 to 2 once"),
        (("sources =", "method = 'magic'\nsources ="), "no method 'magic'"),
    ],
)
def test_a_bad_recipe_is_named(recipe_file, tmp_path, change, message):
    (tmp_path / "bad.toml").write_text(recipe_file.read_text().replace(*change))
    result = run("--recipe", tmp_path / "bad.toml", "-o", tmp_path / "out")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out").exists()


def test_a_recipe_extends_another_key_by_key(tmp_path):
    (tmp_path / "base.toml").write_text("method = 'dot'\nseed = 1\nschedule = { epochs = 3, warmup = 0.5 }")
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "r.toml").write_text("extends = '../base.toml'\nschedule = { epochs = 4 }")
    recipe = read_recipe(tmp_path / "own" / "r.toml", {"seed": 2, "model.views": 1, "name": None})
    assert (recipe.seed, recipe.schedule.epochs, recipe.schedule.warmup, recipe.model.views) == (2, 4, 0.5, 1)
    assert recipe.backbone.name == "google-t5/t5-small"


def test_another_folder_is_not_overwritten(recipe_file, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    result = run("--recipe", recipe_file, "-o", tmp_path)
    assert (result.exit_code, "is no model folder" in result.stderr) == (2, True)


def test_a_mount_point_is_refused_before_training(recipe_file, tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.ismount", lambda path: path == tmp_path.resolve())
    result = run("--recipe", recipe_file, "-o", tmp_path)
    assert (result.exit_code, "Name a folder inside it" in result.stderr) == (2, True)


def test_a_backbone_flag_wins_over_the_starting_model_of_a_recipe(recipe_file, tmp_path):
    (tmp_path / "r.toml").write_text("start_from = 'lost-model'\n" + recipe_file.read_text())
    result = run("--recipe", tmp_path / "r.toml", "--backbone", tmp_path, "-o", tmp_path / "out")
    assert (result.exit_code, f"The backbone '{tmp_path}'" in result.stderr) == (2, True), result.stderr


def test_the_card_lists_a_set_once_however_many_stages_read_it():
    manifest = read_manifest(BUNDLED)
    data = [{"data": name, "sentences": count} for name, count in (("a", 5), ("b", 7), ("a", 1200), ("a", 9))]
    written = card(replace(manifest, training={**manifest.training, "data": data}))
    assert "--- |\n| a | 1,200 |  | not recorded |\n| b | 7 |  | not recorded |\n\n" in written


@pytest.mark.parametrize(("base", "said"), [("bert", "bert"), ("small-1", "small-1, which began as bert")])
def test_the_card_names_the_pretrained_backbone(base, said):
    manifest = read_manifest(BUNDLED)
    record = {**manifest.training, "base": base, "backbone": "bert"}
    assert f"trained from {said}. " in card(replace(manifest, training=record))


def test_training_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "accelerate", None)
    result = run("lap14", "-o", tmp_path / "out")
    assert (result.exit_code, 'pip install ".[train]"' in result.stderr) == (2, True)
