"""The manual's examples run, its links lead somewhere, and its tables are the committed results."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TABLES = runpy.run_path(str(ROOT / "benchmarks" / "tables.py"))
each_page = pytest.mark.parametrize("path", TABLES["PAGES"], ids=lambda path: path.name)


def code_of(path):
    return "".join(re.findall(r"```python\n(.*?)```", path.read_text(encoding="utf-8"), re.DOTALL))


@each_page
def test_tables_are_current(path):
    text = path.read_text(encoding="utf-8")
    assert TABLES["filled"](text) == text, "Run: python benchmarks/tables.py"


@each_page
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        target = path.parent / name if name else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_prints_what_it_says(capsys):
    code = code_of(ROOT / "README.md")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


def test_the_command_in_the_readme_runs(tmp_path):
    (line,) = re.findall(r"^aspectra (.*)", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    subprocess.run([sys.executable, "-m", "aspectra", *shlex.split(line)], cwd=tmp_path, check=True)
    assert '"sentiment": "negative"' in (tmp_path / "out.jsonl").read_text(encoding="utf-8")
    assert "<mark" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_python_examples_run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code_of(ROOT / "docs" / "python.md") + code_of(ROOT / "docs" / "report.md"), {})
    assert "A-17 ok 1" in capsys.readouterr().out
    assert "mug" in (tmp_path / "report.html").read_text(encoding="utf-8")
