"""Saying no to a client, and logging a fault without the text that caused it."""

import logging
import traceback
from collections.abc import Mapping

from fastapi.responses import JSONResponse

from aspectra.errors import AspectraError

_log = logging.getLogger("aspectra.server")


class Refusal(AspectraError):
    """A request that gets no results. `field` names the part of its body that is at fault."""

    def __init__(
        self, code: int, detail: str, *, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.code, self.field, self.headers = code, field, headers

    def response(self) -> JSONResponse:
        detail = str(self).encode(errors="backslashreplace").decode()  # It may quote a lone surrogate.
        return JSONResponse({"detail": detail, "field": self.field}, self.code, self.headers)


def invalid(field: str, problem: str) -> Refusal:
    return Refusal(422, f"{field}: {problem}", field=field)


def busy(cause: str) -> Refusal:
    return Refusal(429, f"{cause} Try again shortly, or raise --max-requests.", headers={"Retry-After": "1"})


def logged(error: Exception) -> str:
    """Log where `error` arose, and return what to tell the client. Its message could quote a review."""
    name = type(error).__name__
    _log.error("Unexpected %s at:\n%s", name, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return f"The server failed unexpectedly ({name}). Its log says where."
