"""A stand-in for an OpenAI-compatible server, on loopback, and the answers that it can give."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from click.testing import CliRunner

import aspectra
from aspectra.cli import main

KEY = "sk-made-up-0123456789"
COLD = "The soup was cold."


def point(aspect, opinion, sentiment="negative", kind="opinion", category="quality"):
    return {"aspect": aspect, "opinion": opinion, "kind": kind, "sentiment": sentiment, "category": category}


def saying(content, finish="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


def finding(*points):
    return saying(json.dumps({"mentions": points}))


def failing(status, message="No.", **more):
    return status, {"error": {"message": message, **more}}


def cold_soup(question):
    if "aspects" in question:
        return saying(json.dumps({number: {"sentiment": "negative"} for number in question["aspects"]}))
    return finding(point("soup", "cold"))


class StandIn(ThreadingHTTPServer):
    """`reply` turns a request's last message into a status and a body, or None to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply, self.location = cold_soup, ""
        self.bodies, self.headers, self.reviews = [], [], []
        self.released = threading.Event()

    def hang(self):
        self.released.wait(60)

    def load(self, **settings):
        return aspectra.load("llm:tiny:1b", llm_url=self.url, **settings)

    @property
    def flags(self):
        return "--model", "llm:tiny:1b", "--llm-url", self.url


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        question = json.loads(body["messages"][-1]["content"])
        self.server.bodies.append(body)
        self.server.headers.append(self.headers)
        self.server.reviews.append(question["review"])
        reply = self.server.reply(question) if self.path == "/v1/chat/completions" else failing(404)
        if reply:
            payload = reply[1].encode() if isinstance(reply[1], str) else json.dumps(reply[1]).encode()
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.send_header("Retry-After", "0.001")
            self.send_header("Location", self.server.location)
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *arguments):
        pass


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))
