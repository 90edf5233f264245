"""What a request to analyse must pass before its body is read whole: the key, its size, and a free place."""

import asyncio
import contextlib
import hmac
import time
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from aspectra.server.limits import Limits, Refusal, busy
from aspectra.server.monitoring import Metrics, logged

_CLIENT_LEFT = 499  # As nginx counts it.
_CLOSE = {"Connection": "close"}
_LINGER_SECONDS = 5


def refused(refusal: Refusal) -> Response:
    detail = str(refusal).encode(errors="backslashreplace").decode()  # It may quote a lone surrogate.
    return JSONResponse({"detail": detail, "field": refusal.field}, refusal.code, refusal.headers)


class Gate:
    """An ASGI application that hands each admitted body to `answer`."""

    def __init__(
        self,
        answer: Callable[[bytes], Awaitable[Response]],
        limits: Limits,
        metrics: Metrics,
        key: str | None,
    ) -> None:
        self._answer, self._limits, self._metrics, self._key = answer, limits, metrics, key
        self._in_flight = 0
        metrics.in_flight.set_function(lambda: self._in_flight)

    def check_room(self) -> None:
        if self._in_flight >= self._limits.max_requests:
            raise busy(f"The server is at its limit of {self._limits.max_requests:,} requests in flight.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, upload = time.perf_counter(), _Upload(receive)
        try:
            response = await self._admit(Request(scope, upload.receive))
            self._metrics.seconds.observe(time.perf_counter() - started)
        except ClientDisconnect:
            self._metrics.requests.labels(_CLIENT_LEFT).inc()
            return
        except Refusal as refusal:
            response = refused(refusal)
        except asyncio.CancelledError:  # The time allowed for stopping is up.
            upload.ended = True
            detail = "The server stopped before it could answer. Send the request again."
            response = refused(Refusal(503, detail, headers=_CLOSE))
        except Exception as error:  # uvicorn would log the error's message.
            response = refused(Refusal(500, logged(error)))
        self._metrics.requests.labels(response.status_code).inc()
        await send(
            {"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers}
        )
        await send({"type": "http.response.body", "body": response.body, "more_body": not upload.ended})
        if not upload.ended:
            await upload.discard()
            await send({"type": "http.response.body"})

    async def _admit(self, request: Request) -> Response:
        self._check_key(request.headers.get("authorization", ""))
        self._check_size(int(request.headers.get("content-length", 0)))
        self.check_room()
        self._in_flight += 1
        try:
            return await self._answer_unless_left(await self._read(request), request.receive)
        finally:
            self._in_flight -= 1

    def _check_key(self, authorization: str) -> None:
        if self._key is None:
            return
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(key.strip().encode(), self._key.encode()):
            raise Refusal(
                401,
                "The API key is missing or wrong. Send it in the header 'Authorization: Bearer KEY'.",
                headers={"WWW-Authenticate": "Bearer"},
            )

    def _check_size(self, size: int) -> None:
        if size > self._limits.max_bytes:
            raise Refusal(
                413,
                f"The body is over the limit of {self._limits.max_bytes:,} bytes. "
                "Split it, or raise --max-bytes.",
                headers=_CLOSE,
            )

    async def _read(self, request: Request) -> bytes:
        body = bytearray()
        seconds = self._limits.upload_seconds
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
        except TimeoutError:
            detail = f"The body did not arrive within {seconds:g} seconds. Send fewer texts at a time."
            raise Refusal(408, detail, headers=_CLOSE) from None
        return bytes(body)

    async def _answer_unless_left(self, body: bytes, receive: Receive) -> Response:
        """After the body, the only message that can come is that the client has left. Its work is dropped."""
        answer, left = asyncio.ensure_future(self._answer(body)), asyncio.ensure_future(receive())
        try:
            await asyncio.wait((answer, left), return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                raise ClientDisconnect
            return answer.result()
        finally:
            answer.cancel()
            left.cancel()


class _Upload:
    """Keeps track of whether a client is still sending."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self.ended = False

    async def receive(self) -> Message:
        message = await self._receive()
        self.ended = not message.get("more_body")
        return message

    async def discard(self) -> None:
        """Many clients read nothing until they have sent everything, and would miss a refusal if cut off."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while not self.ended:
                    await self.receive()
