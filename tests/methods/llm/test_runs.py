"""Whole runs with an LLM: resuming them, scoring them, and reading their results as labels."""

import csv
import json
import subprocess
import sys
import threading

import pytest

from aspectra import ModelError
from aspectra.corpora import load_corpus

from .stand_in import COLD, cold_soup, failing, finding, point, run


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_a_killed_run_resumes_without_paying_twice(server, folder):
    def reply(question):
        """Row 10 hangs, while one other thread answers all that are queued behind it."""
        if question["review"] == "Soup 15 was cold.":
            reached.set()
        return server.hang() if question["review"].split()[1] in ("10", "15") else cold_soup(question)

    server.reply, reached = reply, threading.Event()
    arguments = ["analyze", "reviews.csv", *server.flags, "--threads", "2", "-o", "out.jsonl"]
    with subprocess.Popen([sys.executable, "-m", "aspectra", *arguments]) as process:
        stuck = reached.wait(60)
        process.kill()
    assert stuck
    server.reply, server.reviews = cold_soup, []
    result = run(*arguments)
    assert sorted(int(review.split()[1]) for review in server.reviews) == [10, *range(15, 30)]
    assert "16 requests, 1,600 tokens in and 112 out" in result.stderr
    assert [(row["row"], len(row["mentions"])) for row in rows_of(folder / "out.jsonl")] == [
        (row, 1) for row in range(1, 31)
    ]
    assert not list((folder / "cache" / "llm").iterdir())


@pytest.mark.parametrize(("down", "code"), [(range(5, 8), 0), (range(10, 30), 2)])
def test_after_failures_the_same_command_asks_only_for_those(server, folder, down, code):
    server.reply = lambda q: failing(500) if int(q["review"].split()[1]) in down else cold_soup(q)
    arguments = "analyze", "reviews.csv", *server.flags, "-o", "out.jsonl"
    result = run(*arguments)
    assert result.exit_code == code and "asks only for the rest" in result.stderr
    assert ("20 texts in a row failed" in result.stderr) == bool(code)
    server.reply, server.reviews = cold_soup, []
    assert run(*arguments, "--llm-timeout", 600).exit_code == 0
    if code:  # The rows that failed before the last block were written as errors, so it takes one more run.
        assert run(*arguments).exit_code == 0
    assert sorted(int(review.split()[1]) for review in server.reviews) == list(down)
    assert [row["status"] for row in rows_of(folder / "out.jsonl")] == ["ok"] * 30


def test_more_threads_are_no_other_model(server, folder):
    server.reply = lambda q: failing(500) if int(q["review"].split()[1]) >= 10 else cold_soup(q)
    arguments = "analyze", "reviews.csv", *server.flags, "-o", "out.jsonl"
    assert run(*arguments).exit_code == 2 and list(folder.glob("*.partial"))
    server.reply = cold_soup
    result = run(*arguments, "--threads", 16)
    assert (result.exit_code, "changed" in result.stderr) == (0, False)


def test_a_stretch_of_texts_that_the_server_declines_does_not_block_the_rest(server):
    server.reply = lambda question: cold_soup(question) if question["review"] == COLD else failing(400)
    assert list(server.load().pipe([COLD, *["Bad."] * 25, COLD]))[-1].mentions
    with pytest.raises(ModelError, match="20 texts in a row"):
        list(server.load().pipe(["Bad.", ""] * 25))


def test_evaluate_scores_found_and_given_aspects(server, folder):
    (folder / "gold.csv").write_text(
        f"text,aspect,opinion,sentiment\n{COLD},soup,cold,negative\nLovely tea.,tea,Lovely,positive\n"
    )
    result = run("evaluate", "gold.csv", *server.flags, "--json")
    report = json.loads(result.stdout)
    assert (report["scores"]["triplet"]["precision"], report["scores"]["triplet"]["recall"]) == (1, 0.5)
    assert (report["system"], report["given"]["accuracy"]) == ("llm:tiny:1b", 0.5)
    assert "4 requests, 400 tokens in and 28 out" in result.stderr


ANSWERS = {
    "Soup was fine. Soup came cold.": finding(point("soup", "came cold", kind="event")),
    "- please add oat milk": finding(point("oat milk", "please add", "neutral", "request", "content")),
    "We came on Monday.": finding(),
    "Broken.": failing(400),
}


def labels_in(path):
    return {
        e.text: [(m.aspect.start, m.opinion.text, m.kind, m.category, m.sentiment) for m in e.mentions]
        for e in load_corpus(path).examples
    }


@pytest.fixture
def labelled(server, folder):
    def label(name):
        (folder / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in ANSWERS))
        server.reply = lambda question: ANSWERS[question["review"]]
        assert run("analyze", "in.jsonl", *server.flags, "-o", name).exit_code == 0
        return folder / name

    return label


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv", "labels.xlsx"])
def test_its_results_are_labels(labelled, name):
    assert labels_in(labelled(name)) == {
        "Soup was fine. Soup came cold.": [(15, "came cold", "event", "quality", "negative")],
        "- please add oat milk": [(13, "please add", "request", "content", "neutral")],
        "We came on Monday.": [],
    }


def test_its_results_are_labels_after_a_check_in_a_spreadsheet(labelled):
    path = labelled("labels.csv")
    event, request, *rest = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    added = event | {
        "opinion": "fine",
        "sentiment": "Neutral",
        "kind": "",
        "aspect_start": 0,
        "aspect_end": 4,
    }
    cleared = request | dict.fromkeys(("aspect", "opinion", "category", "sentiment", "kind"), "")
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, event, delimiter=";")
        writer.writeheader()
        writer.writerows([event | {"opinion": "cold"}, cleared, *rest, added])
    assert labels_in(path) == {
        "Soup was fine. Soup came cold.": [
            (15, "cold", "event", "quality", "negative"),
            (0, "fine", "opinion", "quality", "neutral"),
        ],
        "- please add oat milk": [],
        "We came on Monday.": [],
    }
