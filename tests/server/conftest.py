import contextlib
import os
import subprocess
import sys

import httpx
import pytest


@contextlib.contextmanager
def _serving(*flags, key=None):
    environment = {name: value for name, value in os.environ.items() if name != "ASPECTRA_API_KEY"}
    environment |= {"ASPECTRA_API_KEY": key} if key else {}
    command = [sys.executable, "-m", "aspectra", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            announcement = process.stdout.readline()
            assert announcement.startswith("Serving"), announcement
            with httpx.Client(base_url=announcement.split()[-1], timeout=120, trust_env=False) as client:
                client.process = process
                yield client
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serving():
    """Starts a real server on loopback, and gives a client of it that also has its `process`."""
    return _serving


@pytest.fixture(scope="session")
def server():
    with _serving() as client:
        yield client


@pytest.fixture(scope="session")
def keyed():
    with _serving(key="sesame") as client:
        yield client
