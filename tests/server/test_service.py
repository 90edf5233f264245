"""A real `aspectra serve` process on loopback."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import uvicorn
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from aspectra import Input
from aspectra.cli import main
from aspectra.server.app import create_app
from aspectra.server.limits import Limits
from aspectra.server.process import timed_protocol

ROUTE = "/v1/analyze"
TEXT = "The food was excellent but the service was terrible."
BODY = json.dumps({"texts": [TEXT]}).encode()


@pytest.fixture(scope="module")
def small(serving):
    limits = ("--max-bytes", 2000, "--max-texts", 3, "--max-characters", 100, "--max-requests", 2)
    with serving(*limits) as client:
        yield client


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return sum(s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels))


def wait_for_requests(client, count):
    assert any(metric(client, "aspectra_requests_in_flight") == count for _ in range(5000))


def begun(client, headers, start=b""):
    """A request whose body is not yet complete."""
    link = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=60)
    link.putrequest("POST", ROUTE)
    for name, value in headers.items():
        link.putheader(name, value)
    link.endheaders(start)
    return contextlib.closing(link)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"aspects": ["service", [4, 8]]},
        {"categories": ["cooking", "staff"]},
        {"categories": {"cooking": "food and drink", "staff": None}},
        {"preset": "restaurant", "min_confidence": 0.3, "explain": True},
        {"language": "en-GB"},
    ],
)
def test_it_gives_the_results_of_the_library(server, analyzer, options):
    texts, ids = [TEXT, "😍 The soup was lovely."], ["a", 7]
    answer = server.post(ROUTE, json={"texts": texts, "ids": ids, **options})
    expected = [document.to_dict() for document in analyzer.pipe(map(Input, texts, ids), **options)]
    assert expected[0]["mentions"]
    assert answer.json() == {"documents": json.loads(json.dumps(expected))}


def test_kinds_quotes_and_languages_are_given_and_described(server):
    own, foreign = server.post(ROUTE, json={"texts": [TEXT, "배송이 너무 느려요"]}).json()["documents"]
    last = own["mentions"][-1]
    assert (own["language"], last["kind"]) == ("en", "opinion")
    assert last["quote"] == {"text": "the service was terrible", "start": 27, "end": 51}
    assert (foreign["language"], foreign["status"], foreign["mentions"]) == ("ko", "ok", [])
    stated = server.post(ROUTE, json={"texts": [TEXT], "language": "ko"}).json()["documents"][0]
    assert (stated["language"], stated["mentions"]) == ("ko", [])
    schemas = server.get("/openapi.json").json()["components"]["schemas"]
    assert set(schemas["Document"]["required"]) == set(own)
    assert set(schemas["Mention"]["required"]) == set(last)


def test_one_bad_text_does_not_fail_its_neighbours(small, server):
    documents = small.post(ROUTE, json={"texts": ["x" * 101, None, TEXT]}).json()["documents"]
    assert [d["status"] for d in documents] == ["error", "empty", "ok"]
    assert "over the limit of 100" in documents[0]["error"]
    placed = server.post(ROUTE, json={"texts": [None, TEXT], "aspects": [[0, 3]]}).json()["documents"]
    assert [d["status"] for d in placed] == ["empty", "ok"]
    lone = server.post(ROUTE, content=b'{"texts": ["Good \\ud800 tea."]}').json()["documents"][0]
    assert (lone["text"], lone["status"]) == ("Good \ud800 tea.", "ok")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ("not json", "body"),
        ("[" * 100_000, "body"),
        ('["a"]', "body"),
        ("{}", "texts"),
        ('{"text": "a"}', "text"),
        ('{"texts": "a"}', "texts"),
        ('{"texts": ["a", 5]}', "texts[1]"),
        ('{"texts": ["a"], "ids": [1, 2]}', "ids"),
        ('{"texts": ["a"], "aspects": [" "]}', "aspects[0]"),
        ('{"texts": ["a"], "preset": "zoo"}', "preset"),
        ('{"texts": [], "preset": "zoo"}', "preset"),
        ('{"texts": ["a"], "categories": ["#"]}', "categories"),
        (json.dumps({"texts": ["a"], "categories": {"x" * 257: None}}), "categories"),
        ('{"texts": ["a"], "language": "German"}', "language"),
        ('{"texts": ["a"], "min_confidence": NaN}', "min_confidence"),
    ],
    ids=lambda value: value[:40],
)
def test_422_names_the_field(server, body, field):
    answer = server.post(ROUTE, content=body)
    assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_a_wrong_route_is_refused_like_the_rest_and_health_answers_head(server):
    assert server.get("/v2").json() == {"detail": "Not Found", "field": None}
    wrong = server.get(ROUTE)
    assert (wrong.status_code, wrong.headers["allow"], wrong.json()["field"]) == (405, "POST", None)
    assert [server.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_413_comes_before_the_body_is_read(small):
    chunk = b"bb8\r\n" + b" " * 3000 + b"\r\n"
    for headers, start in (({"Content-Length": 2001}, b""), ({"Transfer-Encoding": "chunked"}, chunk)):
        with begun(small, headers, start) as link:
            answer = link.getresponse()
            assert (answer.status, b"--max-bytes" in answer.read()) == (413, True)
    answer = small.post(ROUTE, json={"texts": ["a"] * 4})
    assert (answer.status_code, answer.json()["field"]) == (413, "texts")


def test_the_default_limits_are_five_megabytes_and_a_thousand_texts(server):
    assert server.post(ROUTE, content=BODY.ljust(5_000_000)).status_code == 200
    assert server.post(ROUTE, content=BODY.ljust(5_000_001)).status_code == 413
    assert server.post(ROUTE, json={"texts": [""] * 1000}).status_code == 200
    assert server.post(ROUTE, json={"texts": [""] * 1001}).status_code == 413


def test_a_full_server_says_429_and_recovers_when_clients_leave(small):
    with begun(small, {"Content-Length": 99}), begun(small, {"Content-Length": 99}):
        wait_for_requests(small, 2)
        answer = small.post(ROUTE, content=BODY)
        assert (answer.status_code, answer.headers["Retry-After"]) == (429, "1")
        assert (small.get("/healthz").status_code, small.get("/readyz").status_code) == (200, 503)
    wait_for_requests(small, 0)
    assert (small.post(ROUTE, content=BODY).status_code, small.get("/readyz").status_code) == (200, 200)
    assert metric(small, "aspectra_requests_total", code="429") == 1


def test_simultaneous_requests_get_their_own_answers(server):
    def ask(number):
        body = {"texts": [f"Order {number} was late."], "ids": [number], "categories": [f"kind {number % 3}"]}
        return server.post(ROUTE, json=body).json()["documents"][0]

    with ThreadPoolExecutor(16) as pool:
        for number, document in enumerate(pool.map(ask, range(64))):
            assert (document["id"], document["text"]) == (number, f"Order {number} was late.")
            assert {m["category"] for m in document["mentions"]} <= {f"kind {number % 3}", None}


def test_it_starts_with_the_lowest_limit_on_a_text(serving):
    with serving("--max-characters", "1") as client:
        assert client.post(ROUTE, json={"texts": ["A"]}).json()["documents"][0]["status"] == "ok"


def test_sigterm_finishes_the_request_in_flight_and_no_text_is_logged(serving):
    with serving() as client, begun(client, {"Content-Length": len(BODY)}, BODY[:5]) as link:
        client.post(ROUTE + "?secret", json={"texts": ["secret", 5]})
        wait_for_requests(client, 1)
        client.process.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            client.process.wait(1)
        link.send(BODY[5:])
        assert json.load(link.getresponse())["documents"][0]["text"] == TEXT
        assert (client.process.wait(60), client.process.stdout.read()) == (0, "")


def test_sigterm_drops_work_that_outlasts_the_time_to_stop(serving):
    body = json.dumps({"texts": [f"{TEXT} " * 18_000]}).encode()
    with serving("--stop-seconds", 1) as client, begun(client, {"Content-Length": len(body)}, body) as link:
        wait_for_requests(client, 1)
        client.process.send_signal(signal.SIGTERM)
        answer = link.getresponse()
        assert (answer.status, json.load(answer)["field"]) == (503, None)
        assert client.process.wait(60) == 0
        assert "Traceback" not in client.process.stdout.read()


@pytest.fixture(scope="module")
def impatient(analyzer):
    """The address of a server that waits only a moment for headers."""
    app = create_app(analyzer, 1, Limits())
    config = uvicorn.Config(app, http=timed_protocol(0.5), timeout_keep_alive=600, log_config=None)
    service = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=service.run, args=([listener],))
        thread.start()
        yield listener.getsockname()
        service.should_exit = True
        thread.join()


@pytest.mark.parametrize("start", [b"", b"POST /v1/analyze HTTP/1.1\r\nHost: a\r\nContent-"])
def test_a_half_sent_header_times_out_and_a_slow_body_has_longer(impatient, start):
    with contextlib.closing(http.client.HTTPConnection(*impatient, timeout=60)) as slow:
        slow.request("POST", ROUTE, BODY[:5], {"Content-Length": str(len(BODY))})
        with socket.create_connection(impatient, timeout=60) as link:
            link.sendall(start)
            assert link.recv(1) == b""
        slow.send(BODY[5:])
        assert json.load(slow.getresponse())["documents"][0]["text"] == TEXT
        slow.sock.sendall(b"GET /heal")  # So does the next one on a connection that is kept alive.
        assert slow.sock.recv(1) == b""


def test_it_listens_on_loopback_and_a_key_guards_only_the_model(keyed, analyzer):
    assert keyed.base_url.host == "127.0.0.1"
    for header, status in (("", 401), ("Bearer other", 401), ("sesame", 401), ("Bearer sesame", 200)):
        assert keyed.post(ROUTE, content=BODY, headers={"Authorization": header}).status_code == status
    assert keyed.get("/healthz").json() == {"status": "ok", "model": analyzer.name}


def test_what_stops_it_from_starting_is_named(monkeypatch):
    def refusal(*flags, **environment):
        result = CliRunner(env=environment).invoke(main, ["serve", *map(str, flags)], catch_exceptions=False)
        assert result.exit_code == 2
        return result.stderr

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal("--port", taken.getsockname()[1])
    assert "There is no model 'nowhere'" in refusal("--port", 0, "--model", "nowhere")
    assert "ASPECTRA_API_KEY is empty" in refusal("--port", 0, ASPECTRA_API_KEY="")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert '".[serve]"' in refusal("--port", 0)


def test_it_keeps_to_its_openapi_description(keyed, tmp_path):
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *("run", str(keyed.base_url.join("/openapi.json")), "--header", "Authorization: Bearer sesame"),
        *("--seed", "0", "--max-examples", "40"),
        # JSON Schema cannot say that ids and texts are equally many, so some "valid" bodies get 422.
        *("--exclude-checks", "positive_data_acceptance"),
    ]
    environment = os.environ | {"NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 4" in done.stdout
