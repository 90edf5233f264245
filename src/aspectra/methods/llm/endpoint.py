"""Requests to the one address that the user named, and what their failures mean."""

import os
import re
import threading
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import msgspec

from aspectra.errors import InputError, ModelError

KEY = "ASPECTRA_LLM_KEY"
_MOST_TOKENS = 4096  # Room for a model that reasons before it answers.
_LONGEST_MESSAGE = 300


class RowError(ModelError):
    """One text got no usable answer. In an `outage`, the fault is not that text's."""

    def __init__(self, message: str, *, outage: bool = False) -> None:
        super().__init__(message)
        self.outage = outage


@dataclass
class Usage:
    """What an analyzer has done so far. The tokens are those that the server reported."""

    requests: int = 0
    """Those that were answered. A retry is not another."""
    input_tokens: int = 0
    output_tokens: int = 0
    reused: int = 0
    """Answers that were known already, and cost nothing."""
    dropped: int = 0
    """Mentions that were not made of their text's words."""
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    def add(self, **counts: int) -> None:
        with self._lock:
            for name, count in counts.items():
                setattr(self, name, getattr(self, name) + count)


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Tokens(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Tokens | None = None


class Endpoint:
    def __init__(self, url: str, model: str, *, timeout: float, retries: int) -> None:
        import openai

        self.url, self.model, self.usage = _base_url(url), model, Usage()
        self._key, self._timeout = _key(), timeout
        self._sampling: dict[str, Any] = {"temperature": 0}
        # A proxy from the environment, or a redirect, would take the text somewhere else.
        http = openai.DefaultHttpxClient(
            trust_env=False, follow_redirects=False, event_hooks={"request": [self._set_headers]}
        )
        self._client = openai.OpenAI(
            base_url=self.url, api_key="unused", timeout=timeout, max_retries=retries, http_client=http
        )

    def _set_headers(self, request: Any) -> None:
        """Replace the client's headers, which it fills from OPENAI_* variables. It never sees the key."""
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": "aspectra",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                **({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            }
        )

    def complete(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """The model's answer. Raises `RowError`, or `ModelError` when no other text would fare better."""
        import openai

        sampling = self._sampling
        form = {"type": "json_schema", "json_schema": {"name": "labels", "strict": True, "schema": schema}}
        request = {
            "model": self.model,
            "messages": messages,
            "response_format": form,
            "max_completion_tokens": _MOST_TOKENS,
        }
        try:
            body = self._client.post("/chat/completions", body=request | sampling, cast_to=bytes)
        except openai.APIStatusError as error:
            if sampling and error.param == "temperature":  # Reasoning models take none.
                self._sampling = {}
                return self.complete(messages, schema)
            raise self._refusal(error.status_code, error.body) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if type(cause).__name__ in ("ConnectError", "ConnectTimeout"):
                raise ModelError(
                    f"Cannot reach {self.url} ({self._quoted(cause)}). Check the address, and that the "
                    "server is running."
                ) from None
            late = isinstance(error, openai.APITimeoutError)
            what = f"gave no answer within {self._timeout:g} s" if late else "broke off the connection"
            raise RowError(f"The LLM's server {what}.", outage=True) from None
        return self._content(body)

    def _content(self, body: bytes) -> str:
        try:
            completion = msgspec.json.decode(body, type=_Completion)
            choice = completion.choices[0]
        except (ValueError, msgspec.DecodeError, IndexError, RecursionError):
            raise RowError("The server's answer is not a chat completion.", outage=True) from None
        used = completion.usage or _Tokens()
        self.usage.add(
            requests=1, input_tokens=used.prompt_tokens or 0, output_tokens=used.completion_tokens or 0
        )
        if choice.finish_reason == "length":
            raise RowError("The LLM ran out of tokens before its answer was complete.")
        if not choice.message.content:
            raise RowError("The LLM declined to answer.")
        return choice.message.content

    def _refusal(self, status: int, body: object) -> ModelError:
        if status in (401, 403):  # The body is left out, as servers quote parts of the key in it.
            fix = f"refused the key in {KEY}" if self._key else f"wants a key. Put it in {KEY}"
            return ModelError(f"The server at {self.url} {fix} (HTTP {status}).")
        if status < 400:
            return ModelError(
                f"{self.url} redirects (HTTP {status}), and text goes only to the address that you name. "
                "Give the final address."
            )
        said = self._quoted(body.get("message", body) if isinstance(body, dict) else body or "")
        answer = f"HTTP {status}" + (f": {said}" if said else "")
        if status in (404, 405):
            return ModelError(
                f"{self.url} does not serve the model '{self.model}' ({answer}). Check the name, and the "
                "address, which usually ends in /v1."
            )
        message = f"The LLM's server answered {answer}."
        if status == 402:
            return ModelError(message)
        return RowError(message, outage=status in (408, 429) or status >= 500)

    def _quoted(self, said: object) -> str:
        text = str(said).replace(self._key, "[key]") if self._key else str(said)
        return " ".join(text.split())[:_LONGEST_MESSAGE].rstrip(".")


def _key() -> str:
    key = os.environ.get(KEY, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{KEY} has spaces or characters outside ASCII. Set it to the key alone.")
    return key


def _base_url(url: str) -> str:
    """No message repeats `url`, which may hold a secret."""
    try:
        parts = urlsplit(url.strip())
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or re.search(r"[^!-~]", url.strip()):
        raise InputError("The LLM's address must be a whole URL, such as http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(f"The LLM's address cannot hold a password, '?' or '#'. A key goes in {KEY}.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}"
