"""A stand-in analyzer, in an empty folder."""

from pathlib import Path

import pytest
from stand_in import Fake

import aspectra


@pytest.fixture
def fake(monkeypatch, tmp_path):
    fake = Fake()
    monkeypatch.setitem(vars(aspectra), "load", lambda *args, **options: fake)
    monkeypatch.chdir(tmp_path)
    return fake


@pytest.fixture
def long_file(fake):
    texts = [f"good tea{n}" for n in range(10)] + ["STOP", "bad mug"]
    Path("in.csv").write_text("id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts)))
    return texts
