import io
import json
import os
import socket
import subprocess
import sys

import pytest
import torch
from rich.console import Console
from torch import nn

from aspectra import InputError
from aspectra.corpora import load_corpus
from aspectra.methods.spans.training import SpansRun
from aspectra.train.checkpoint import Checkpoint
from aspectra.train.loop import Task, autocast, fit, new_accelerator, rate_factor
from aspectra.train.recipe import Schedule, read_recipe

QUIET = Console(file=io.StringIO())


def weights_after(recipe, path, killed_at=None):
    run = SpansRun(recipe, "toy", QUIET, load_corpus)
    task, steps = next(run.stages())[1], []

    def watch(_, arguments):
        if arguments[1] == killed_at:
            raise KeyboardInterrupt
        steps.append(arguments[1])

    task.objective.register_forward_pre_hook(watch)
    checkpoint = Checkpoint(path, run.dataset.fingerprint())
    fit(task, recipe.schedule, recipe.seed, new_accelerator(), checkpoint, QUIET)
    return task.objective.state_dict(), steps


def test_a_killed_run_resumes_to_the_very_same_weights(recipe_file, tmp_path):
    recipe = read_recipe(recipe_file, {"schedule.epochs": 2, "schedule.checkpoint_seconds": 0})
    straight, steps = weights_after(recipe, tmp_path / "straight")
    with pytest.raises(KeyboardInterrupt):
        weights_after(recipe, tmp_path / "killed", killed_at=14)
    resumed, later = weights_after(recipe, tmp_path / "killed")
    assert later == steps[14:]
    torch.testing.assert_close(resumed, straight, rtol=0, atol=0)

    with pytest.raises(InputError, match="other settings or data"):
        weights_after(read_recipe(recipe_file, {"seed": 1}), tmp_path / "killed")
    (tmp_path / "killed").write_bytes(b"cut short")
    with pytest.raises(InputError, match="is damaged"):
        weights_after(recipe, tmp_path / "killed")


def test_bf16_changes_the_arithmetic_but_little_else(recipe_file, tmp_path):
    found = []
    for precision in ("fp32", "bf16"):
        recipe = read_recipe(recipe_file, {"schedule.max_steps": 2, "schedule.precision": precision})
        found.append(weights_after(recipe, tmp_path / precision)[0]["extractor.sentiment.weight"])
    assert 0 < (found[0] - found[1]).abs().mean() < 1e-3


class Climb(nn.Linear):
    """A weight that each step raises."""

    def forward(self, batch, step):
        return -self.weight.sum()


@pytest.mark.parametrize(("keep_best", "kept"), [(True, 1), (False, 2)])
def test_the_best_epoch_on_dev_is_kept(tmp_path, keep_best, kept):
    model, seen = Climb(1, 1), []

    def validate():
        seen.append(model.weight.item())
        return {"dev": [0.2, 0.9, 0.5][len(seen) - 1], "watched": len(seen)}

    task = Task(model, model, 0.1, 0.1, lambda epoch: [None] * 2, validate, keep_best)
    scores = fit(task, Schedule(epochs=3), 0, new_accelerator(), Checkpoint(tmp_path / "c", ""), QUIET)
    assert [epoch["dev"] for epoch in scores] == [0.2, 0.9, 0.5]
    assert len(set(seen)) == 3 and model.weight.item() == seen[kept]


@pytest.mark.parametrize(("share", "count"), [(0, 1), (0.5, 3), (1, 6)])
def test_the_last_epoch_is_scored_and_kept_as_the_mean_of_the_last_steps(tmp_path, share, count):
    def trained(average):
        torch.manual_seed(0)
        model = Climb(1, 1)
        task = Task(model, model, 0.1, 0.1, lambda epoch: [None], lambda: {"w": model.weight.item()}, False)
        checkpoint = Checkpoint(tmp_path / repr(average), "")
        scores = fit(task, Schedule(epochs=6, average=average), 0, new_accelerator(), checkpoint, QUIET)
        return [epoch["w"] for epoch in scores], model.weight.item()

    (plain, _), (averaged, kept) = trained(0.0), trained(share)
    assert averaged[:-1] == plain[:-1]
    assert kept == averaged[-1] == pytest.approx(sum(plain[-count:]) / count)


def test_only_some_epochs_are_scored_and_a_finished_run_is_not_trained_again(tmp_path):
    models = [Climb(1, 1), Climb(1, 1)]
    for model in models:
        task = Task(
            model, model, 0.1, 0.1, lambda epoch: [None], lambda model=model: {"dev": model.weight.item()}
        )
        schedule = Schedule(epochs=5, validate_every=2)
        assert len(fit(task, schedule, 0, new_accelerator(), Checkpoint(tmp_path / "c", ""), QUIET)) == 3
    assert models[0].weight.item() == models[1].weight.item()


def test_the_rate_rises_and_falls():
    assert [rate_factor(step, 6, 1 / 3) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert rate_factor(0, 4, 0) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_share_the_batches_and_write_one_folder(recipe_file, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shared = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": "lo",
        "WORLD_SIZE": "2",
    }
    shared |= {"LOCAL_WORLD_SIZE": "2", "ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1"}
    command = [
        sys.executable,
        "-m",
        "aspectra",
        "train",
        "--recipe",
        recipe_file,
        "--epochs",
        "2",
        "-o",
        tmp_path / "m",
    ]
    workers = [
        subprocess.Popen(
            command,
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        first, second = (worker.communicate(timeout=600)[1] for worker in workers)
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0], first + second
    assert "Epoch 2" in first and "Epoch" not in second
    assert json.loads((tmp_path / "m" / "model.json").read_text())["training"]["devices"] == 2


def test_a_weight_that_was_first_used_without_gradients_still_learns_in_bf16():
    layer, inputs = nn.Linear(2, 1), torch.tensor([[1.0, 2.0]])
    with autocast("bf16", torch.device("cpu")):
        assert not torch.is_autocast_cache_enabled()  # Only older torch loses the gradient through it.
        with torch.no_grad():
            layer(inputs)
        layer(inputs).sum().backward()
    assert layer.weight.grad.tolist() == [[1, 2]]
