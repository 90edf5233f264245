import threading

import pytest

from .stand_in import StandIn


def _serving():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


server = pytest.fixture(_serving, name="server")
elsewhere = pytest.fixture(_serving, name="elsewhere")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASPECTRA_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ASPECTRA_LLM_KEY", raising=False)
    (tmp_path / "reviews.csv").write_text("text\n" + "".join(f"Soup {n} was cold.\n" for n in range(30)))
    return tmp_path
