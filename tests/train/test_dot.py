"""`aspectra train --method dot`, its settings, and the folders that it writes."""

import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from dot.common import changed
from dot.plain import plain
from rich.console import Console
from transformers import T5Config, T5ForConditionalGeneration

import aspectra
from aspectra import InputError
from aspectra.methods.dot.decoder import RANKER, DotDecoder
from aspectra.methods.dot.network import Generator, GeneratorConfig
from aspectra.methods.dot.t5 import Writer
from aspectra.methods.dot.templates import MARKERS
from aspectra.methods.dot.training import DotRun
from aspectra.model.batches import LARGE, SMALL, padded
from aspectra.model.engine import session
from aspectra.train import weights
from aspectra.train.export import export
from aspectra.train.graphs import TorchEngine
from aspectra.train.loop import new_accelerator
from aspectra.train.recipe import read_recipe
from aspectra.train.saving import replacing, write_manifest

TEXT = "The SOUP was awful but the waiter was great"
QUADS = [("SOUP", "awful", "Food", "negative"), ("waiter", "great", "Service", "positive")]
SILENT = ["the price", "the price and the service", "the service", "and the food", "the food and the price"]


@pytest.fixture(scope="module")
def labels_file(tmp_path_factory):
    """Up to two quads a sentence. Each half has its own opinions, as a T5 this small cannot learn to pair."""
    firsts = [(a, o, "Food") for a in ("soup", "bread") for o in ("good", "awful")]
    seconds = [(a, o, c) for a, c in (("waiter", "Service"), ("room", "Rooms")) for o in ("great", "bad")]
    rows = ["text,aspect,opinion,category,sentiment", *(f"{text},,,," for text in SILENT)]
    for opening, *halves in itertools.product(("", "and ", "but "), [None, *firsts], [None, *seconds]):
        text = opening + " but ".join(f"the {a} was {o}" for a, o, _ in filter(None, halves))
        for a, o, c in filter(None, halves):
            rows.append(f"{text},{a},{o},{c},{'positive' if o.startswith('g') else 'negative'}")
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    path.write_text("\n".join(rows))
    return path


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, tiny_t5, labels_file):
    folder = tmp_path_factory.mktemp("recipe")
    (folder / "dot.toml").write_text(
        f"method = 'dot'\nsources = [{{ data = '{labels_file}' }}]\n"
        f"backbone = {{ name = '{tiny_t5}' }}\nmodel = {{ ranking_sentences = 4 }}\n"
        "schedule = { epochs = 45, validate_every = 45, learning_rate = 1e-3, precision = 'fp32' }\n"
    )
    return folder / "dot.toml"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, recipe, command):
    folder = tmp_path_factory.mktemp("models") / "toy"
    result = command("train", "--recipe", recipe, "-o", folder)
    assert "dev count accuracy" in result.stderr and "Dev F1: " in result.stderr, result.output
    assert list(folder.parent.iterdir()) == [folder]
    return folder


def quads(document):
    return [(m.aspect.text, m.opinion.text, m.category, m.sentiment) for m in document.mentions]


def test_the_folder_reads_new_text_in_its_own_casing(folder):
    analyzer = aspectra.load(folder)
    document = analyzer(TEXT)
    assert quads(document) == QUADS and document.mentions[1].aspect.start == 27
    for mention in document.mentions:
        assert 0.5 < mention.confidence <= mention.scores[mention.sentiment]
    assert [d.mentions for d in analyzer.pipe(["the price and the service", "?!", ""])] == [(), (), ()]


def test_the_tuned_path_agrees_with_plain_generate_alone_and_in_a_batch(folder):
    texts = [
        TEXT,
        *SILENT,
        "the room was great",
        "the bread was good but the room was bad",
    ]
    tuned = aspectra.load(folder)
    together = list(tuned.pipe(texts))
    assert list(map(quads, together)) == [quads(tuned(text)) for text in texts]
    for ours, theirs in zip(together, plain(folder).pipe(texts), strict=True):
        assert quads(ours) == quads(theirs)
        assert [m.confidence for m in ours.mentions] == pytest.approx(
            [m.confidence for m in theirs.mentions], abs=0.05
        )


def test_given_aspects_and_the_options_of_a_call(folder):
    analyzer = aspectra.load(folder)
    found = analyzer(f"{TEXT}. the price", aspects=["waiter", "price"], explain=True).mentions
    assert [(m.aspect.text, m.opinion) for m in found] == [("waiter", None), ("price", None)]
    assert (found[0].sentiment, found[0].explanation.tokens) == ("positive", ())
    assert analyzer.read(TEXT).query() == analyzer(TEXT).mentions
    assert [m.category for m in analyzer(TEXT, categories=["Food"]).mentions] == ["Food", None]
    with pytest.raises(InputError, match="'price' is not one"):
        analyzer(TEXT, categories=["price"])


def test_a_long_text_of_unknown_characters_keeps_its_offsets(folder):
    text = "寿司 ñ the Crème 🍕 soup was awful but " * 30
    found = aspectra.load(folder)(text).mentions
    assert found and len(set(found)) == len(found)
    found = aspectra.load(folder)("寿司 ñ the Crème 🍕 soup was awful. " * 3).mentions
    assert {(m.aspect.start, m.opinion.start) for m in found} >= {(17, 26), (50, 59), (83, 92)}


def test_evaluate_gives_strict_and_filtered_scores(folder, labels_file, command):
    result = json.loads(command("evaluate", labels_file, "--model", folder, "--json").stdout)
    assert min(result["scores"]["quad"]["f1"], result["filtered"]["f1"], result["given"]["accuracy"]) > 0.9


def test_fine_tuning_adds_categories(folder, fitted, labels_file, tmp_path):
    (tmp_path / "new.csv").write_text(labels_file.read_text().replace("Rooms", "Lodging"))
    changes = {
        "start_from": str(folder),
        "sources": [{"data": str(tmp_path / "new.csv")}],
        "schedule.max_steps": 1,
    }
    analyzer = fitted(None, changes).analyzer()
    assert analyzer.categories == ("Food", "Lodging", "Rooms", "Service") and quads(analyzer(TEXT)) == QUADS


@pytest.mark.parametrize(
    "model",
    [
        {"template": "paraphrase"},
        {"template": "mvp", "views": 3},
        {"first_stage": 0},
        {"first_stage_opinions": True},
        {"views": 1, "loss": "vocabulary"},
    ],
)
def test_each_setting_learns_the_toy_language(fitted, recipe, model):
    run = fitted(recipe, {"model": model})
    assert quads(run.analyzer()(TEXT)) == QUADS


def test_a_guiding_count_is_overruled_and_a_forced_one_is_not(fitted, recipe, monkeypatch):
    run = fitted(recipe, {"model.count": "guiding", "schedule.epochs": 60})
    for count, text, wanted in ((1, TEXT, QUADS), (2, "The SOUP was awful", QUADS[:1])):
        monkeypatch.setattr(DotDecoder, "counts", lambda _, segments, count=count: [count] * len(segments))
        assert quads(run.analyzer()(text)) == wanted
    monkeypatch.setattr(DotDecoder, "counts", lambda _, segments: [1] * len(segments))
    run.manifest = changed(run.manifest, count="forced")
    assert len(run.analyzer()(TEXT).mentions) == 1


@pytest.mark.parametrize("model", [{"ranking": "sentence"}, {"template": "mvp"}])
def test_large_batches_with_caches_in_torch_give_the_usual_answers(fitted, recipe, model):
    run = fitted(recipe, {"model": model, "schedule.epochs": 8})
    texts, whole = [unit.text for unit in run.dataset.units], TorchEngine(run.graphs())
    fetched = SimpleNamespace(batching=SMALL, run=lambda graph, inputs, fetch=None: whole.run(graph, inputs))
    usual, large = (list(run.analyzer(e).pipe(texts)) for e in (fetched, TorchEngine(run.graphs(), LARGE)))
    assert list(map(quads, large)) == list(map(quads, usual)) and any(map(quads, usual))


def test_a_run_may_keep_no_checkpoint(recipe, tmp_path):
    changes = {"schedule.max_steps": 2, "schedule.checkpoint_seconds": float("inf")}
    run = DotRun(read_recipe(recipe, changes), "toy", Console(quiet=True))
    run.fit(new_accelerator(), tmp_path / "toy")
    assert run.record["steps"] == 3 and not list(tmp_path.iterdir())


def test_bf16_changes_the_loss_little(recipe):
    _, task, _ = next(
        DotRun(read_recipe(recipe, {"model.first_stage": 0}), "toy", Console(quiet=True)).stages()
    )
    batch = task.batches(0)[0]
    with torch.autocast("cpu", torch.bfloat16):
        rounded = task.objective(batch, 0)
    rounded.backward()
    assert rounded.item() == pytest.approx(task.objective(batch, 0).item(), rel=0.05)


def test_the_second_stage_starts_from_the_first(recipe):
    run = DotRun(read_recipe(recipe, {}), "toy", Console(quiet=True))
    stages = run.stages()
    name, _, schedule = next(stages)
    assert (name, schedule.epochs) == ("count", 15)
    torch.nn.init.ones_(run.network.counter.inputs.change)
    assert next(stages)[1].objective.writer.inputs.change.min() == 1


@pytest.mark.parametrize("ranking", ["dataset", "sentence"])
def test_a_ranking_is_cached(recipe, monkeypatch, tmp_path, ranking):
    def ranked():
        run = DotRun(read_recipe(recipe, {"model.ranking": ranking}), "toy", Console(quiet=True))
        return list(run._ranks(run.generation.views)(run.dataset.units[0]))

    monkeypatch.setenv("ASPECTRA_CACHE", str(tmp_path))
    first = ranked()
    monkeypatch.delattr(Writer, "entropy")
    assert ranked() == first != sorted(first)


@pytest.mark.parametrize("ranking", ["sentence", "random"])
def test_views_are_ranked_alike_in_training_and_in_use(fitted, recipe, ranking):
    run = fitted(recipe, {"model.ranking": ranking, "schedule.max_steps": 2})
    unit, views = run.dataset.units[0], run.generation.views
    assert run.decoder().ranked([unit.segment], views)[0][:3] == run._ranks(views)(unit)[:3]
    if ranking == "sentence":
        graphs = {RANKER: run.graphs()[RANKER]}
        texts = padded([[0, 5, 6], [0, 7]])
        inputs = padded([unit.segment.tokens]) | {"texts": texts["tokens"], "counted": texts["mask"]}
        found = session(dict(export(graphs, None))[RANKER]).run(None, inputs)[0]
        np.testing.assert_allclose(found, TorchEngine(graphs).run(RANKER, inputs)["entropy"], rtol=1e-3)


def test_a_model_that_ranks_each_sentence_is_saved_in_int8_and_comes_back_from_it(fitted, recipe, tmp_path):
    run = fitted(recipe, {"model.ranking": "sentence", "schedule.max_steps": 2})
    with replacing(tmp_path / "ranked") as folder:
        run.finish(folder)
    manifest = weights.read_manifest(tmp_path / "ranked")
    assert RANKER in manifest.graph_files
    assert aspectra.load(tmp_path / "ranked")("the soup was good").status == "ok"
    (tmp_path / "ranked" / weights.WEIGHTS).write_bytes(weights.compact_weights(tmp_path / "ranked"))
    write_manifest(tmp_path / "ranked", manifest)
    original = run.network.state_dict()
    for name, weight in weights.restore(tmp_path / "ranked").state_dict().items():
        assert torch.dist(weight, original[name]) <= 0.06 * original[name].norm(), name


def test_labels_without_opinions_or_some_categories_are_written_without(fitted, recipe, tmp_path):
    rows = [f"the soup was {'so ' * n}good,soup,{'Food' * (n % 2)},positive" for n in range(12)]
    (tmp_path / "l.csv").write_text("\n".join(["text,aspect,category,sentiment", *rows]))
    run = fitted(recipe, {"sources": [{"data": str(tmp_path / "l.csv")}], "schedule.epochs": 20})
    assert len(run.generation.views) == 6 and run.generation.uncategorised
    assert [(m.aspect.text, m.opinion) for m in run.analyzer()("the soup was good").mentions] == [
        ("soup", None)
    ]


def test_an_output_layer_of_its_own_is_saved_and_restored(tmp_path, monkeypatch, folder):
    """As in Flan-T5, whose configuration does not record that."""
    shape = {"vocab_size": 20, "d_model": 8, "d_kv": 4, "num_heads": 2, "d_ff": 8, "num_layers": 1}
    backbone = T5ForConditionalGeneration(T5Config(**shape, tie_word_embeddings=False))
    backbone.lm_head.weight = torch.nn.Parameter(torch.randn(20, 8))
    saved = Generator(backbone, GeneratorConfig(), [[at] for at in range(len(MARKERS))])
    for name, content in weights.trainable_files(saved).items():
        (tmp_path / name).write_bytes(content)
    manifest = weights.read_manifest(folder)
    monkeypatch.setattr(weights, "read_manifest", lambda *_, **__: manifest)
    restored = weights.restore(tmp_path)
    torch.testing.assert_close(restored.state_dict(), saved.state_dict())
    assert restored.counter.scale == 1


def test_what_a_generator_cannot_use_is_named(fitted, recipe, tiny_backbone, labels_file, tmp_path):
    (tmp_path / "same.csv").write_text(labels_file.read_text().replace("Rooms", "food_"))
    (tmp_path / "pairs.csv").write_text(
        "text,aspect,sentiment\ngood soup,soup,positive\nbad tea,tea,negative"
    )
    for change, message in (
        ({"backbone.name": str(tiny_backbone)}, "is no T5"),
        ({"model.template": "paraphrase", "model.views": 2}, "one fixed order"),
        ({"model.first_stage": 0, "model.count": "guiding"}, "no first stage"),
        ({"sources": [{"data": str(tmp_path / "same.csv")}]}, "'Food' and 'food_' read the same"),
        (
            {"sources": [{"data": str(path)} for path in (labels_file, tmp_path / "pairs.csv")]},
            "pairs.csv lacks",
        ),
    ):
        with pytest.raises(InputError, match=message):
            fitted(recipe, change)
