"""`aspectra data`."""

import hashlib
import json
import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from aspectra import corpora
from aspectra.cli import main
from aspectra.corpora import registry

LINES = b"""good tea####[['tea', 'drink', 'positive', 'good'], ['NULL', 'price', 'negative', 'NULL']]
we sat####[]
odd jam####[['jam', 'food', 'conflict', 'odd']]
"""


def run(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)])


@pytest.fixture
def mirrored(tmp_path, monkeypatch):
    """Puts made-up lines in the place of `fsqp`."""
    path = tmp_path / "own/repo/test.txt"
    path.parent.mkdir(parents=True)
    path.write_bytes(LINES)
    file = registry.PinnedFile("test", "own/repo", "abc", "test.txt", hashlib.sha256(LINES).hexdigest())
    benchmarks = {"fsqp": replace(corpora.BENCHMARKS["fsqp"], _files=(file,))}
    for module in (corpora, registry):
        monkeypatch.setattr(module, "BENCHMARKS", benchmarks)
    monkeypatch.setenv("ASPECTRA_DATA_MIRROR", str(tmp_path))
    return path


def test_list_shows_makers_and_terms():
    assert re.search(
        r"^mams +atsa +en +train dev test +Jiang et al. 2019 +Apache-2.0", run("list").stdout, re.M
    )
    listed = json.loads(run("list", "asqp-rest*", "--json").stdout)
    assert [(b["id"], b["restricted"]) for b in listed] == [("asqp-rest15", True), ("asqp-rest16", True)]


def test_fetch_prints_paths_and_terms(mirrored):
    result = run("fetch", "fs*")
    assert result.stdout == f"{mirrored}\n"
    assert "Terms: none stated" in result.stderr


def test_stats(mirrored):
    (stats,) = json.loads(run("stats", "fsqp", "--json").stdout)
    assert (stats["texts"], stats["mentions"], stats["negative"], stats["implicit_aspects"]) == (2, 2, 1, 1)
    assert re.search(r"sentiment is 'conflict' +1\n", run("stats", "fsqp").stdout)


@pytest.mark.parametrize("command", ["list", "fetch", "stats"])
def test_an_unknown_id_gets_a_suggestion(command):
    result = run(command, "mam")
    assert result.exit_code == 2
    assert "Did you mean mams" in result.stderr


def test_stats_lists_every_unusable_row_of_a_file_and_other_commands_the_first_few(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("text,aspect,sentiment\nGood tea,tea,pos\n" + "Good tea,mug,pos\n" * 8)
    assert run("stats", path).stdout.count("Copy 'mug'") == 8
    report = run("convert", path, "-o", tmp_path / "out.jsonl").stderr
    assert report.count("Copy 'mug'") == 5
    assert "3 more like these" in report


def test_convert_a_benchmark(mirrored, tmp_path):
    result = run("convert", "fsqp", "-o", tmp_path / "out.jsonl")
    first, _ = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert first["mentions"][0]["aspect"] == {"text": "tea", "start": 5, "end": 8}
    assert "The source has no offsets" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "test.txt", "--to", "hash-quad"], "would overwrite"),
        (["-o", "out.txt"], "Choose one with --to"),
        (["-o", "out.txt", "--to", "conll"], "Cannot write 'conll'"),
        (["-o", "out.csv", "--split", "dev"], "only benchmarks have splits"),
        (["-o", "out.csv", "--sentiment-values", "positive"], "takes pairs"),
    ],
)
def test_convert_refusals(mirrored, monkeypatch, arguments, message):
    monkeypatch.chdir(mirrored.parent)
    result = run("convert", "test.txt", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.read_bytes() for path in mirrored.parent.iterdir()] == [LINES]


@pytest.mark.parametrize("name", ["labels.xlsx", "labels.jsonl"])
def test_convert_spares_a_models_results_which_may_hold_corrections(tmp_path, name):
    (mine := tmp_path / "mine.csv").write_text("text,aspect,sentiment\nThe tea was cold.,tea,neg\n")
    CliRunner().invoke(main, ["analyze", "--text", "Cold soup.", "-o", str(tmp_path / name)])
    before = (tmp_path / name).read_bytes()
    assert "would replace the results" in run("convert", mine, "-o", tmp_path / name).stderr
    assert (tmp_path / name).read_bytes() == before


def test_convert_replaces_its_own_output_but_not_a_users_file(mirrored, tmp_path):
    content = "text,aspect,sentiment\nThe tea was cold.,tea,neg\n"
    (mine := tmp_path / "mine.csv").write_text(content)
    assert "would replace" in run("convert", "fsqp", "-o", mine).stderr and mine.read_text() == content
    assert [run("convert", mine, "-o", tmp_path / "out.csv").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("name", "to", "content"),
    [
        ("out.json", "label-studio", '[{"id": 1, "annotations": [], "data": {"text": "Cold tea."}}]'),
        ("out.xml", "semeval14-xml", '<?xml version="1.0" encoding="UTF-8"?>\n<reviews></reviews>'),
        ("out.txt", "hash-quad", "The tea was cold.\n"),
        ("out.txt", "hash-aste", "5####The tea was cold.\n"),
    ],
)
def test_convert_to_a_research_format_replaces_only_its_own_output(tmp_path, name, to, content):
    (labels := tmp_path / "labels.csv").write_text("text,aspect,opinion,sentiment\nCold tea.,tea,Cold,neg\n")
    command = "convert", labels, "-o", tmp_path / name, "--to", to
    assert [run(*command).exit_code for _ in range(2)] == [0, 0]
    (tmp_path / name).write_text(content)
    assert "would replace" in run(*command).stderr and (tmp_path / name).read_text() == content
