"""The state that a killed run resumes from."""

import pickle
from pathlib import Path
from typing import Any

import torch

from aspectra.errors import InputError


class Checkpoint:
    """One file, replaced in one step. `fingerprint` stands for the recipe and the data."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path, self._fingerprint = path, fingerprint
        self._partial = path.with_name(path.name + ".partial")

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise InputError(f"The checkpoint '{self.path}' is damaged. Delete it to start again.") from error
        if state["fingerprint"] != self._fingerprint:
            raise InputError(
                f"The checkpoint '{self.path}' is from a run with other settings or data. "
                "Repeat that run's command to finish it, or delete the checkpoint to start again."
            )
        return state

    def save(self, state: dict[str, Any]) -> None:
        with self._partial.open("wb") as file:  # Through Python, so that a full disk is an OSError.
            torch.save({**state, "fingerprint": self._fingerprint}, file)
        self._partial.replace(self.path)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self._partial.unlink(missing_ok=True)
