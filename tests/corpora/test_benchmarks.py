"""The registry, downloads and loading, on benchmarks that the tests make up."""

import hashlib
import http.server
import json
import re
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from aspectra import InputError
from aspectra.corpora import BENCHMARKS, download, load_corpus, load_texts, raw_texts, registry
from aspectra.labels import records
from aspectra.labels.formats import READERS
from aspectra.scoring import main_task

LINE = "good tea####[['tea', 'drink', 'positive', 'good']]\n"


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A loopback server in GitHub's place. `publish` gives a real benchmark made-up content there."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_GET(self):
            requests.append(self.path)
            super().do_GET()

    def publish(name, content, split="test"):
        content = content.encode() if isinstance(content, str) else content
        file = registry.PinnedFile(split, "own/repo", "abc", "a b.txt", hashlib.sha256(content).hexdigest())
        monkeypatch.setattr(registry, "BENCHMARKS", {name: replace(BENCHMARKS[name], _files=(file,))})
        path = tmp_path / "site/own/repo/abc/a b.txt"
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
        return path

    server = http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(download, "ORIGIN", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("ASPECTRA_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ASPECTRA_DATA_MIRROR", raising=False)
    yield SimpleNamespace(
        publish=publish,
        requests=requests,
        cached=lambda: [path for path in (tmp_path / "cache").rglob("*") if path.is_file()],
    )
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_and_again_when_damaged(upstream):
    upstream.publish("fsqp", LINE)
    assert load_corpus("fsqp", "test") == load_corpus("fsqp", "test")
    assert upstream.requests == ["/own/repo/abc/a%20b.txt"]
    upstream.cached()[0].write_text("cut sho")
    assert load_corpus("fsqp", "test").examples[0].text == "good tea"
    assert len(upstream.requests) == 2


def test_a_changed_or_missing_file_leaves_nothing_in_the_cache(upstream):
    path = upstream.publish("fsqp", LINE)
    path.write_text("something else")
    with pytest.raises(InputError, match="SHA-256 differs"):
        load_corpus("fsqp", "test")
    path.unlink()
    with pytest.raises(InputError, match=r"Could not download .*404.*ASPECTRA_DATA_MIRROR"):
        load_corpus("fsqp", "test")
    assert upstream.cached() == []


def test_a_mirror_is_checked_and_never_falls_back_on_the_network(upstream, tmp_path, monkeypatch):
    upstream.publish("fsqp", LINE)
    monkeypatch.setenv("ASPECTRA_DATA_MIRROR", str(tmp_path / "mirror"))
    with pytest.raises(InputError, match="does not exist"):
        load_corpus("fsqp", "test")
    path = tmp_path / "mirror/own/repo/a b.txt"
    path.parent.mkdir(parents=True)
    path.write_text(LINE * 2)
    with pytest.raises(InputError, match="SHA-256 differs"):
        load_corpus("fsqp", "test")
    path.write_bytes(LINE.encode())
    assert len(load_corpus("fsqp", "test").examples) == 1
    assert upstream.requests == []


@pytest.mark.parametrize(("name", "dropped"), [("oats-hotels", 12), ("fsqp", 0)])
def test_long_unlabelled_stretches_of_oats_are_dropped(upstream, name, dropped):
    upstream.publish(name, "short####[]\n" * 11 + LINE + "long####[]\n" * 12)
    corpus = load_corpus(name, "test")
    assert len(corpus.examples) == 24 - dropped
    assert corpus.skipped.get(records.NEVER_LABELLED, 0) == dropped
    assert len(raw_texts(name, "test")) == 24
    assert not corpus.coverage.positions


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text-subjqa-books", 'id,review\n1,"One, two ANSWERNOTFOUND"\n2,"One, two"\n3,\n4,Three\n'),
        ("export-alexa", "\ufeffverified_reviews\trating\nOne, two\t1\n \t2\nThree\t3\n"),
        ("text-apps-play", "One, two\n\nThree\n"),
        ("text-dmaste-home", "5 #### One, two\n1 #### Three\n"),
    ],
)
def test_unlabelled_sets_give_their_distinct_reviews(upstream, name, content):
    upstream.publish(name, content, "all")
    assert load_texts(name) == ["One, two", "Three"]


def test_cebab_gives_only_original_reviews(upstream, tmp_path):
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        for part in ("dev", "train_exclusive"):
            rows = [
                {"description": f"{part} {flag}", "is_original": flag, "review_majority": "3"}
                for flag in (True, False)
            ]
            archive.writestr(f"v1/{part}.json", json.dumps(rows))
    upstream.publish("text-opentable", (tmp_path / "z.zip").read_bytes(), "all")
    assert load_texts("text-opentable") == ["dev True"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(load_corpus, "aste-rest41", "test"), "Did you mean .*aste-rest14"),
        (partial(load_corpus, "lap14", "dev"), "no 'dev' split. Choose from: train, test"),
        (partial(load_corpus, "export-yelp", "all"), "has no labels"),
        (partial(load_texts, "lap14"), "is a labelled benchmark"),
    ],
)
def test_bad_names_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_every_entry_is_pinned_and_has_a_reader():
    for benchmark in BENCHMARKS.values():
        assert benchmark.task == "unlabelled" or benchmark._format in (*READERS, "zhijiang-csv", "feedback")
        for file in benchmark._files:
            assert re.fullmatch("[0-9a-f]{40} [0-9a-f]{64}", f"{file.commit} {file.sha256}")


def test_what_derives_from_semeval_or_is_non_commercial_is_restricted():
    barred = (
        "lap14|rest1|hotel15|asgcn|asqp-rest|aste|tasd|acos-rest16|mabsa-restaurant|text-hotels-chi|export"
    )
    barred += "|text-subjqa-restaurants"
    assert {b.id for b in BENCHMARKS.values() if b.restricted} == {
        n for n in BENCHMARKS if re.match(barred, n)
    }


@pytest.mark.parametrize(
    ("name", "task", "implicit_aspects", "implicit_opinions"),
    [
        ("acos-laptop", "quad", True, True),
        ("asqp-rest15", "quad", True, False),
        ("phone", "quad", False, True),
        ("aste-lap14", "triplet", False, False),
        ("dmaste-toy", "triplet", True, False),
        ("tasd-rest16", "tasd", True, False),
        ("rest16", "pair", False, False),
    ],
)
def test_coverage(name, task, implicit_aspects, implicit_opinions):
    coverage = BENCHMARKS[name]._coverage
    assert main_task(coverage) == task
    assert (coverage.implicit_aspects, coverage.implicit_opinions) == (implicit_aspects, implicit_opinions)


def test_data_and_scores_need_no_model_libraries():
    code = (
        "import sys, aspectra.corpora, aspectra.scoring; print({'torch', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
