"""The training loop of every method."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, starmap
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader

from aspectra.errors import InputError
from aspectra.model.engine import usable_cores
from aspectra.text.messages import printable
from aspectra.train.checkpoint import Checkpoint
from aspectra.train.graphs import ATTENTION_KERNELS
from aspectra.train.recipe import Schedule

_LOTS = 2**16
_WORKERS = 3
_AVERAGED_STEPS = 30


class QuickDropout(nn.Dropout):
    """Cuts four lots from each random number of 64 bits, so `p` is rounded to a 65,536th."""

    def forward(self, input: Tensor) -> Tensor:
        losing = round(self.p * _LOTS)
        if not self.training or input.device.type != "cpu" or not 0 < losing < _LOTS:
            return super().forward(input)
        drawn = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = drawn.view(torch.int16)[: input.numel()].view(input.shape) >= losing - _LOTS // 2
        return input * kept.to(input.dtype).mul_(_LOTS / (_LOTS - losing))


def quicken_dropout(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                parent.register_module(name, QuickDropout(child.p).train(child.training))


Scores = dict[str, float]


@dataclass(frozen=True)
class Task:
    """What a method gives the loop."""

    objective: nn.Module
    """Called with a batch and the step's number, it returns the loss."""
    backbone: nn.Module
    """The pretrained part of `objective`, which learns at `learning_rate`."""
    learning_rate: float
    head_learning_rate: float
    batches: Callable[[int], Sequence[Any]]
    """The batches of an epoch: the same for the same number, and equally many in each."""
    validate: Callable[[], Scores]
    """Scores of the current weights, by name. The first decides, and higher is better."""
    keep_best: bool = True
    """False keeps the last epoch, whatever its score."""
    prepare: Callable[[Any, int], Any] | None = None
    """Turns a batch and its number in the run into what `objective` takes. On a GPU, it runs ahead."""

    @cached_property
    def _batches_an_epoch(self) -> int:
        return len(self.batches(0))

    def steps_an_epoch(self, devices: int) -> int:
        return math.ceil(self._batches_an_epoch / devices)


def new_accelerator() -> Accelerator:
    """Uses every device that `accelerate launch` offers.

    `fit` sets the precision itself, as accelerate would hold a process to the first that it was given.
    """
    # A batch without categories, say, leaves some weights unused.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(mixed_precision="no", kwargs_handlers=[unused])


def autocast(precision: str, device: torch.device) -> torch.autocast:
    """The precision "auto" is bf16 where the hardware has it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    # With its cache, older torch reuses a weight that was cast under `no_grad`, which then learns nothing.
    enabled = native if precision == "auto" else precision == "bf16"
    return torch.autocast(device.type, torch.bfloat16, enabled, cache_enabled=False)


def rate_factor(step: int, steps: int, warmup: float) -> float:
    """Rises in a line over the warm-up, then falls in a line towards 0."""
    rising = math.ceil(warmup * steps)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)


def fit(
    task: Task,
    schedule: Schedule,
    seed: int,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    console: Console,
) -> list[Scores]:
    """Train, and leave the weights of the best epoch in place. Returns each scored epoch's scores."""
    quicken_dropout(task.objective)
    model, optimizer = accelerator.prepare(task.objective, _optimizer(task, schedule, accelerator))
    peaks = [group["lr"] for group in optimizer.param_groups]
    devices, device = accelerator.num_processes, accelerator.process_index
    precision = autocast(schedule.precision, accelerator.device)
    per_epoch = task.steps_an_epoch(devices)
    steps = schedule.steps(per_epoch)
    averaged = _sampled_steps(steps, schedule.average) if schedule.average else ()

    state = checkpoint.load() or {"step": 0, "scores": [], "best": None, "devices": devices}
    if state["devices"] != devices:
        raise InputError(
            f"The checkpoint '{checkpoint.path}' is from {state['devices']} devices. Use as many again."
        )
    if 0 < state["step"] < steps:
        task.objective.load_state_dict(state.pop("weights"), strict=False)
        optimizer.load_state_dict(state.pop("optimizer"))
        console.print(f"Resuming at step {state['step']} of {steps}.")

    columns = (
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TextColumn("loss {task.fields[loss]:.3f}"),
    )
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Training", total=steps, completed=state["step"], loss=math.nan)
        saved, smoothed = time.monotonic(), math.nan
        for step, batch in enumerate(_batches(task, range(state["step"], steps), accelerator), state["step"]):
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * rate_factor(step, steps, schedule.warmup)
            torch.manual_seed(hash((seed, step, device)) % 2**32)  # So a resumed run draws the same dropout.

            model.train()
            with attention_kernels(accelerator.device), precision:
                loss = model(batch, step)
            if not torch.isfinite(loss):
                raise InputError(
                    f"The loss became {loss.item()} at step {step + 1}. Try a lower learning rate."
                )
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

            state["step"] = step + 1
            if step in averaged:
                _add_to_mean(state, task.objective)
                if step + 1 == steps:
                    task.objective.load_state_dict(state.pop("mean"), strict=False)
            smoothed = loss.item() if math.isnan(smoothed) else 0.98 * smoothed + 0.02 * loss.item()
            progress.update(bar, advance=1, loss=smoothed)
            scored = (step + 1) % (per_epoch * schedule.validate_every) == 0 or step + 1 == steps
            if scored:
                _validate(task, state)
                scores = (f"{name} {100 * score:.1f}" for name, score in state["scores"][-1].items())
                epoch = step // per_epoch + 1
                console.print(printable(f"Epoch {epoch}: loss {smoothed:.3f}, {', '.join(scores)}"))
            due = step + 1 == steps or time.monotonic() - saved >= schedule.checkpoint_seconds
            if due and accelerator.is_main_process and schedule.checkpoint_seconds < math.inf:
                going_on = {"weights": _changing(task), "optimizer": optimizer.state_dict()}
                checkpoint.save(state if step + 1 == steps else state | going_on)
                saved = time.monotonic()
                if not console.is_terminal and not scored:
                    console.print(f"Step {step + 1} of {steps}: loss {smoothed:.3f}")

    task.objective.load_state_dict(state["best"], strict=False)
    task.objective.eval()
    return list(state["scores"])


def _batches(task: Task, steps: range, accelerator: Accelerator) -> Iterator[Any]:
    """This device's batch for each of `steps`."""
    devices, device = accelerator.num_processes, accelerator.process_index
    per_epoch, prepare = task.steps_an_epoch(devices), task.prepare
    for epoch, own in groupby(steps, lambda step: step // per_epoch):
        batches = task.batches(epoch)
        chosen: Any = [
            (batches[(step % per_epoch * devices + device) % len(batches)], step * devices + device)
            for step in own
        ]
        if prepare is None:
            yield from (batch for batch, _ in chosen)
        elif accelerator.device.type == "cuda" and sys.platform == "linux":
            yield from DataLoader(
                chosen,
                batch_size=None,
                collate_fn=lambda numbered: prepare(*numbered),
                num_workers=min(_WORKERS, usable_cores()),
                multiprocessing_context="fork",
            )
        else:
            yield from starmap(prepare, chosen)


def attention_kernels(device: torch.device) -> AbstractContextManager[object]:
    """On a CPU, the fused kernel's backward pass is slower on short sentences than plain products."""
    return sdpa_kernel(SDPBackend.MATH if device.type == "cpu" else ATTENTION_KERNELS)


def _sampled_steps(steps: int, share: float) -> range:
    """Evenly spaced steps of the last `share` of a run, counted from 0. The last step is always one."""
    length = max(1, round(share * steps))
    return range(steps - 1, steps - 1 - length, -max(1, length // _AVERAGED_STEPS))


def _add_to_mean(state: dict[str, Any], module: nn.Module) -> None:
    """`state` is what a checkpoint holds, so a resumed run goes on with the same mean."""
    weights = {name: weight.detach() for name, weight in module.named_parameters() if weight.requires_grad}
    state["averaged"] = count = state.get("averaged", 0) + 1
    if count == 1:
        state["mean"] = {name: value.to("cpu", copy=True) for name, value in weights.items()}
    else:
        for name, mean in state["mean"].items():
            mean.lerp_(weights[name].cpu(), 1 / count)


def _validate(task: Task, state: dict[str, Any]) -> None:
    task.objective.eval()
    state["scores"].append(task.validate())
    if not task.keep_best or best_epoch(state["scores"]) == len(state["scores"]) - 1:
        state["best"] = {name: value.to("cpu", copy=True) for name, value in _changing(task).items()}


def best_epoch(epochs: Sequence[Scores]) -> int:
    """Of equally good ones, the last."""
    return max(range(len(epochs)), key=lambda epoch: (next(iter(epochs[epoch].values())), epoch))


def _changing(task: Task) -> dict[str, torch.Tensor]:
    """The state less its frozen weights, which for embeddings can be most of it."""
    return {
        name: value.detach()
        for name, value in task.objective.state_dict(keep_vars=True).items()
        if value.requires_grad or not isinstance(value, nn.Parameter)
    }


def _optimizer(task: Task, schedule: Schedule, accelerator: Accelerator) -> torch.optim.Optimizer:
    task.objective.to(accelerator.device)
    pretrained = set(task.backbone.parameters())
    groups = [
        {
            "params": [
                weight
                for weight in task.objective.parameters()
                if weight.requires_grad
                and (weight in pretrained) is in_backbone
                and (weight.ndim > 1) is decays
            ],
            "lr": task.learning_rate if in_backbone else task.head_learning_rate,
            "weight_decay": schedule.weight_decay if decays else 0.0,
        }
        for in_backbone in (True, False)
        for decays in (True, False)
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
