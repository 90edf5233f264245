"""An interrupted run loses nothing, and goes on where it stopped."""

import resource
import signal
from pathlib import Path

import pytest
from stand_in import analyze, command, files, interrupt, lines

from aspectra.results.reading import read_results


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
def test_an_interrupted_run_goes_on_from_a_blocks_edge(fake, long_file, out):
    Path(out).write_text("old")
    fake.stop = interrupt
    assert "8 rows are kept" in analyze("in.csv", "-o", out, code=130).stderr
    assert Path(out).read_text() == "old"

    fake.stop, fake.seen = lambda: None, []
    assert "12 rows: 12 analysed" in analyze("in.csv", "-o", out).stderr
    assert fake.seen == long_file[8:]
    assert [record.to_dict() for record in read_results(out)] == lines(analyze("in.csv"))
    assert files() == [f".{out}.sha256", "in.csv", out]


@pytest.mark.parametrize("changed", ["input", "model", "options"])
def test_a_change_starts_the_run_again(fake, long_file, changed):
    fake.stop = interrupt
    analyze("in.csv", "-o", "out.csv", code=130)
    fake.stop, fake.seen = lambda: None, []
    if changed == "input":
        Path("in.csv").write_text(Path("in.csv").read_text().replace("tea1", "pot1"))
    if changed == "model":
        fake.fingerprint = "2"
    result = analyze("in.csv", "-o", "out.csv", *["--explain"] * (changed == "options"))
    assert f"the {changed} changed" in result.stderr
    assert len(fake.seen) == 12
    assert files() == [".out.csv.sha256", "in.csv", "out.csv"]


def test_a_preview_leaves_an_interrupted_run_alone(fake, long_file):
    fake.stop = interrupt
    analyze("in.csv", "-o", "out.csv", code=130)
    assert "Stopped at --limit 2" in analyze("in.csv", "-o", "out.csv", "--limit", "2").stderr
    assert len(list(read_results("out.csv"))) == 2
    fake.stop = lambda: None
    assert "Resuming after 8 rows" in analyze("in.csv", "-o", "out.csv").stderr


def test_piped_input_is_never_resumed(fake):
    fake.stop = interrupt
    analyze("-o", "out.jsonl", input="a\n" * 5 + "STOP\n", code=130)
    analyze("-o", "out.jsonl", input="b\n" * 5)
    assert [record.document.text for record in read_results("out.jsonl")] == ["b"] * 5


def test_unfinished_results_are_private(fake, long_file):
    fake.stop = interrupt
    analyze("in.csv", "-o", "out.csv", code=130)
    assert [path.stat().st_mode & 0o777 for path in Path().glob("*.partial")] == [0o600]


def test_a_killed_run_ends_with_the_same_rows(fake, long_file):
    assert command("in.csv", "-o", "out.jsonl").returncode == -signal.SIGKILL
    assert "Resuming after 8 rows" in analyze("in.csv", "-o", "out.jsonl").stderr
    assert Path("out.jsonl").read_bytes() == analyze("in.csv").stdout_bytes


@pytest.mark.parametrize(("room", "resumed"), [(2200, 4), (5200, 12)], ids=["analysing", "writing"])
def test_a_full_disk_destroys_nothing(fake, long_file, room, resumed):
    Path("in.csv").write_text(Path("in.csv").read_text().replace("STOP", "Fine"))
    Path("out.xlsx").write_text("old")
    full = command(
        "in.csv", "-o", "out.xlsx", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert full.returncode == 2
    assert b"are kept" in full.stderr
    assert b"Traceback" not in full.stderr
    assert Path("out.xlsx").read_text() == "old"
    assert f"Resuming after {resumed} rows" in analyze("in.csv", "-o", "out.xlsx").stderr
    assert len(list(read_results("out.xlsx"))) == 12
    assert files() == [".out.xlsx.sha256", "in.csv", "out.xlsx"]
