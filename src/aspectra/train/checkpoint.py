"""The state that a killed run resumes from."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from aspectra.errors import InputError

_SAMPLES = 30


def sampled_steps(steps: int, share: float) -> range:
    """Evenly spaced steps of the last `share` of a run, counted from 0. The last step is always one."""
    length = max(1, round(share * steps))
    return range(steps - 1, steps - 1 - length, -max(1, length // _SAMPLES))


def add_to_mean(state: dict[str, Any], weights: Mapping[str, Tensor]) -> None:
    """`state` is what a checkpoint holds, so a resumed run goes on with the same mean."""
    state["averaged"] = count = state.get("averaged", 0) + 1
    if count == 1:
        state["mean"] = {name: value.to("cpu", copy=True) for name, value in weights.items()}
    else:
        for name, mean in state["mean"].items():
            mean.lerp_(weights[name].cpu(), 1 / count)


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
