"""How much the service takes on, and how it says no."""

from collections.abc import Mapping
from dataclasses import dataclass

from aspectra.errors import AspectraError
from aspectra.types import MAX_CHARACTERS


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 5_000_000
    max_texts: int = 1_000
    max_characters: int = MAX_CHARACTERS
    max_requests: int = 256
    """Requests in flight: being uploaded, waiting or analysed."""
    upload_seconds: float = 60
    header_seconds: float = 10
    stop_seconds: int = 20
    """How long requests in flight may go on after SIGTERM. Kubernetes kills a process after 30."""


class Refusal(AspectraError):
    """A request that gets no results. `field` names the part of its body that is at fault."""

    def __init__(
        self, code: int, detail: str, *, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.code, self.field, self.headers = code, field, headers


def invalid(field: str, problem: str) -> Refusal:
    return Refusal(422, f"{field}: {problem}", field=field)


def busy(cause: str) -> Refusal:
    return Refusal(429, f"{cause} Try again shortly, or raise --max-requests.", headers={"Retry-After": "1"})
