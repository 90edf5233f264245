"""`aspectra data sample`."""

import itertools
import json
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from aspectra.cli import main
from aspectra.labels.sampling import bands, draw

NAMES = ["".join(letters) for letters in itertools.product("bcdfg", "aeiou", "klmn", "aeiou")]


def run(*arguments):
    return CliRunner().invoke(main, ["data", "sample", *map(str, arguments)])


def rows_of(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    """Four in five reviews have five stars, and only four have three."""
    monkeypatch.chdir(tmp_path)
    stars = [1] * 40 + [2] * 30 + [3] * 4 + [4] * 26 + [5] * 400
    lines = (
        f"{name}@example.com,{count} stars,I saw the {name} here\n"
        for count, name in zip(stars, NAMES, strict=True)
    )
    Path("export.csv").write_text("email,Stars,Review\n" + "".join(lines))


def test_ratings_are_balanced_and_a_fifth_is_set_aside():
    result = run("export.csv", "--size", 84, "-o", "train.jsonl", "--test", "test.jsonl")
    assert "20 rated 1, 20 rated 2, 4 rated 3, 20 rated 4, 20 rated 5." in result.stderr
    train, test = rows_of("train.jsonl"), rows_of("test.jsonl")
    assert Counter(row["rating"] for row in test) == {1: 4, 2: 4, 3: 1, 4: 4, 5: 4}
    assert len({row["text"] for row in train + test}) == len(train) + len(test) == 84
    for row in train:
        assert row.keys() == {"id", "rating", "text"}
        assert row["text"] == f"I saw the {NAMES[int(row['id'].removeprefix('export.csv:')) - 1]} here"


def test_the_seed_decides_the_draw():
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run("export.csv", "--size", 20, "--seed", seed, "-o", f"{name}.jsonl")
    assert rows_of("a.jsonl") == rows_of("b.jsonl") != rows_of("c.jsonl")


def test_repeats_and_unusable_rows_are_passed_over():
    Path("in.csv").write_text(
        f"id,text\n1,Good app\n2,GOOD app!!\n3,...\n4,{'very ' * 700}long\n5,=1 👎\n", "utf-8"
    )
    result = run("in.csv", "-o", "out.jsonl")
    assert sorted(row["text"][:4].lower() for row in rows_of("out.jsonl")) == ["=1 👎", "good"]
    assert "The rest of the 5 rows" in result.stderr and "--rating-column" in result.stderr


@pytest.mark.parametrize(
    ("columns", "text"),
    [(["reply"], "Sorry about that"), (["review", "reply"], "Cold tea\nSorry about that")],
)
def test_the_named_columns_are_drawn_from(columns, text):
    Path("in.csv").write_text("review,reply\nCold tea,Sorry about that\n")
    run("in.csv", "-o", "out.jsonl", *(f"--text-column={column}" for column in columns))
    assert [row["text"] for row in rows_of("out.jsonl")] == [text]


@pytest.mark.parametrize("more", [{"rating": 1}, {"date": "2025-01-01"}, {"schema": 2, "mentions": []}])
def test_it_replaces_no_reviews_or_results(more):
    row = {"id": "a", "text": "The tea was cold.", **more}
    Path("out.jsonl").write_text(json.dumps(row))
    assert run("export.csv", "--size", 2, "-o", "out.jsonl").exit_code == 2
    assert rows_of("out.jsonl") == [row]


def test_near_copies_get_less_than_their_share():
    copies = [f"great app love it {name}" for name in NAMES[:250]]
    others = [f"{name}s {name}ed" for name in NAMES[250:]]
    drawn = draw(copies + others, [None] * 500, 100, 0)
    assert 0 < sum(index < 250 for index in drawn) < 25  # By chance it would be 50.


def test_a_fine_scale_is_cut_into_five():
    assert Counter(bands([*map(float, range(101)), float("nan")])).keys() == {0, 25, 50, 75, 100, None}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o out.csv", "End out.csv in .jsonl"),
        ("-o out.jsonl --test out.jsonl", "would overwrite"),
        ("-o out.jsonl --rating-column score", "no column 'score'"),
    ],
)
def test_bad_flags_write_nothing(flags, message):
    result = run("export.csv", *flags.split())
    assert result.exit_code == 2 and message in result.stderr and not list(Path().glob("out*"))
