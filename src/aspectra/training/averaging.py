"""The mean of the weights over the end of a run."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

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
