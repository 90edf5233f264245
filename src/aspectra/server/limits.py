"""How much the service takes on."""

from dataclasses import dataclass

from aspectra.types import MAX_CHARACTERS


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 5_000_000
    max_texts: int = 1_000
    max_characters: int = MAX_CHARACTERS
    max_requests: int = 256
    """Requests in flight: being uploaded, waiting or analysed."""
    upload_seconds: float = 60
