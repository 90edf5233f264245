import json
import shutil
import sys
from pathlib import Path

import pytest

import aspectra
from aspectra import MissingExtraError, ModelError
from aspectra.corpora import BENCHMARKS
from aspectra.model.engine import usable_cores
from aspectra.model.folder import BUNDLED, read_manifest
from aspectra.model.manifest import FORMAT, GRAPHS
from aspectra.train.recipe import read_recipe

RECIPES = Path(__file__).parents[2] / "benchmarks" / "recipes"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(BUNDLED, tmp_path / "my-model")


def edited(**changes):
    def edit(folder):
        path = folder / "model.json"
        path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes))

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model.json").unlink(), "has no model.json"),
        (lambda f: (f / "model.json").write_text("{"), "model.json cannot be read"),
        (lambda f: (f / "model.json").write_text("[]"), "model.json cannot be read"),
        (lambda f: (f / "reader.onnx").unlink(), "reader.onnx is missing"),
        (lambda f: (f / "encoder.onnx").write_bytes(b"cut"), "encoder.onnx does not match its hash"),
        (lambda f: (f / "tokenizer.json").write_text("{}"), "tokenizer.json does not match"),
        (edited(format=FORMAT + 1, novelty=1), "too new"),
        (edited(graphs=GRAPHS + 1), "too new"),
        (edited(method="magic"), "unknown method 'magic'"),
        (edited(method="dot"), "generation"),
        (edited(thresholds={"mention": "high"}), "thresholds.mention"),
        (edited(languages=[]), "impossible"),
    ],
)
def test_a_damaged_or_too_new_folder_is_refused_by_name(copy, damage, message):
    damage(copy)
    with pytest.raises(ModelError, match=message) as caught:
        aspectra.load(copy)
    assert "my-model" in str(caught.value)


def test_a_folders_languages_may_have_capitals_and_regions(copy):
    edited(languages=["EN", "pt-BR"])(copy)
    assert read_manifest(copy).languages == ("en", "pt")


def test_windows_line_ends_are_no_damage(copy):
    for path in copy.glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_manifest(copy, also=("network.json",)) == read_manifest(BUNDLED)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
        ({}, 16),
    ],
)
def test_threads_follow_a_containers_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(16), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == cores


def test_an_unknown_model(tmp_path):
    for name in ("nope", "~nobody-here/model", 3):
        with pytest.raises(ModelError, match=f"no model '{name}'"):
            aspectra.load(name)
    with pytest.raises(ModelError, match="is a file"):
        aspectra.load(BUNDLED / "model.json")


def test_a_name_on_the_hub(copy, tmp_path, monkeypatch):
    """Through the real client, offline, from a cache laid out as it keeps one."""
    repository = tmp_path / "hub" / "models--someone--reviews"
    shutil.copytree(copy, repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    assert aspectra.load("someone/reviews").name == BUNDLED.name
    pinned = shutil.copytree(copy, repository / "snapshots" / ("1" * 40))
    edited(name="pinned")(pinned)
    assert aspectra.load("someone/reviews@" + "1" * 40).name == "pinned"
    with pytest.raises(ModelError, match="no folder 'someone/else'"):
        aspectra.load("someone/else")


def test_the_hub_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[hub\]"'):
        aspectra.load("someone/reviews")


def test_the_bundled_model_is_small_and_holds_no_pickle():
    files = [path for folder in BUNDLED.parent.iterdir() for path in folder.iterdir()]
    assert sum(path.stat().st_size for path in files) <= 50_000_000
    assert {path.suffix for path in files} == {".json", ".md", ".npz", ".onnx", ".safetensors"}


def test_the_bundled_model_keeps_the_data_rule():
    names = "warmup", "middle", "small", "student"
    stages = [read_recipe(RECIPES / f"multi-{name}.toml", {}) for name in names]
    sources = [source for recipe in stages for source in recipe.sources]
    record, trained = read_manifest(BUNDLED).training, []
    for source, entry in zip(sources, record["data"], strict=True):
        if source.data in BENCHMARKS:
            assert (entry["data"], entry["credit"]) == (
                f"{source.data}/train",
                BENCHMARKS[source.data].credit,
            )
        else:
            assert "model-labelled" in entry["credit"]
        trained += (name for name in entry["data"].removesuffix("/train").split(", ") if name in BENCHMARKS)
    assert {"feedback-en", "text-delivery-apps"} <= set(trained)
    assert not {"text-insurance", "text-insurance-fr", "text-meal-delivery", "fsa-hard-laptop"} & set(trained)
    assert record["recipe"]["exclude_test_sentences"]
    chosen_on = [name for recipe in stages for name in recipe.selection.dev]
    assert not any(BENCHMARKS[name].restricted or name == "dmaste-toy" for name in (*trained, *chosen_on))
