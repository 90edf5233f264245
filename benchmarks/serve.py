"""Latency of `aspectra serve` under open-loop load, up to and past its capacity.

    python benchmarks/serve.py

Requests arrive at seeded random (Poisson) times, whether or not earlier ones were answered. Each holds one
real sentence. Latency counts from when a request was due. The client shares the machine with the server.
"""

import asyncio
import itertools
import json
import random
import re
import subprocess
import time
import urllib.request
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

import numpy as np
from record import PROGRAM, review_sentences, save

SECONDS = 30
"""At each rate."""


class Client:
    """Bare keep-alive HTTP. A library's client would take more of the cores than the server does."""

    def __init__(self, port: int, texts: list[str]) -> None:
        self._port = port
        head = b"POST /v1/analyze HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        bodies = (json.dumps({"texts": [text]}).encode() for text in texts)
        self._requests = itertools.cycle([head % len(body) + body for body in bodies])
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def post(self, due: float) -> tuple[str, float]:
        """The status, or the name of the failure, and the seconds since `due`."""
        try:
            link = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
            link[1].write(next(self._requests))
            head = await link[0].readuntil(b"\r\n\r\n")
            await link[0].readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        except (OSError, EOFError) as error:
            return type(error).__name__, time.perf_counter() - due
        self._idle.append(link)
        return head[9:12].decode(), time.perf_counter() - due

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def memory_mb(self) -> float:
        with urllib.request.urlopen(f"http://127.0.0.1:{self._port}/metrics") as page:
            found = re.search(rb"^process_resident_memory_bytes (\S+)", page.read(), re.MULTILINE)
        return round(float(found[1]) / 1e6, 1)


async def load(client: Client, phase: str, rate: int, seconds: float) -> dict[str, Any]:
    rng, started = random.Random(rate), time.perf_counter()
    due, sent, memory = started, [], []
    while (due := due + rng.expovariate(rate)) < started + seconds:
        if (wait := due - time.perf_counter()) > 0:
            await asyncio.sleep(wait)
        sent.append(asyncio.create_task(client.post(due)))
        if due - started > (len(memory) + 1) * seconds / 4:
            memory.append(asyncio.create_task(asyncio.to_thread(client.memory_mb)))
    answers = await asyncio.gather(*sent)
    elapsed = time.perf_counter() - started
    client.close()
    answered = [1000 * latency for status, latency in answers if status == "200"]
    percentiles = np.percentile(answered, (50, 95, 99)).round(1).tolist()
    return {
        "phase": phase,
        "offered": rate,
        "answered_per_second": round(len(answered) / elapsed, 1),
        "statuses": dict(Counter(status for status, _ in answers)),
        **dict(zip(("p50_ms", "p95_ms", "p99_ms"), percentiles, strict=True)),
        "memory_mb": [*await asyncio.gather(*memory), client.memory_mb()],
    }


async def phases(client: Client) -> AsyncIterator[dict[str, Any]]:
    """Capacity is the highest rate of the ramp that was answered in full, with p99 under a second."""
    await load(client, "warm-up", 100, SECONDS / 10)
    capacity = 0
    for rate in itertools.chain((60,), itertools.count(100, 100)):
        yield (run := await load(client, "ramp", rate, SECONDS))
        if run["statuses"].keys() != {"200"} or run["p99_ms"] > 1000:
            break
        capacity = rate
    if capacity:
        yield await load(client, "three times capacity", 3 * capacity, 2 * SECONDS)
        yield await load(client, "straight after", 100, SECONDS)


async def measure(client: Client, model: str) -> None:
    runs = []
    async for run in phases(client):
        runs.append(run)
        save("serve", {"model": model, "seconds": SECONDS, "runs": runs}, "fastapi", "uvicorn")


def main() -> None:
    texts = review_sentences()
    with subprocess.Popen([PROGRAM, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (serving := re.search(r"Serving (.*) at .*:(\d+)", said)):
                if not (line := server.stderr.readline()):
                    raise SystemExit(f"The server did not start: {said}")
                said += line
            asyncio.run(measure(Client(int(serving[2]), texts), serving[1]))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
