"""The tables of `speed.py`, `gpu.py` and `early_exit.py`."""

from typing import Any

from markdown_tables import table
from record import load


def summary() -> str:
    result = load("speed")
    if "files" not in result:  # A run that was stopped has saved only its first parts.
        return "Not run."
    ours = result["sentences_per_second"]

    def lead(*precisions: str) -> str:
        best = max(
            run["sentences_per_second"] for run in result["baseline"] if run["precision"] in precisions
        )
        return f"{ours / best:.1f} times as fast"

    def against_release(file: dict[str, Any]) -> tuple[str, str]:
        ratios = [turn["release_1"] / turn["now"] for turn in file["seconds"]]
        return (
            f"`analyze` on {file['reviews']:,} reviews, against release 1",
            f"{file['times_release_1']:.2f} times as fast; {min(ratios):.2f} to {max(ratios):.2f} by turn",
        )

    rows = [
        *map(against_release, result["files"]),
        ("`pipe`, against a bare pass of roberta-base in floating point", lead("fp32", "bf16")),
        ("the same, with roberta-base in int8", lead("int8")),
        (
            f"{result['machine']['cores']} cores against one",
            f"{ours / result['one_thread']:.2f} times as fast, with {result['busy_cores']:.2f} busy",
        ),
        (
            "a cold `--text`",
            "{cold_start_seconds:.2f} s; release 1: {cold_start_seconds_release_1:.2f} s".format(**result),
        ),
    ]
    return table(("in one run", "result"), rows)


def models() -> str:
    found = load("speed").get("models", ())
    rows = (
        (
            f"`{own['name']}`",
            own["overlap_f1"],
            found[0]["overlap_f1"] - own["overlap_f1"],
            own["sentences_per_second"] / found[0]["sentences_per_second"],
        )
        for own in found
    )
    return table(("model", "overlap F1 on `feedback-en`", "lost against the first", "times as fast"), rows)


def gpu() -> str:
    if not (result := load("gpu")):
        return "Not run: the code for a GPU has been tested only on a CPU."
    rows = [
        ("reviews a second", result["reviews_per_second"]),
        ("sentences a second", result["sentences_per_second"]),
        ("share of the time in torch; the rest is Python", f"{result['share_in_engine']:.0%}"),
        ("a call for one sentence, ms", result["one_call_ms"]),
        ("peak memory of tensors, MB", result["peak_gpu_mb"]),
        ("overlap F1: GPU / int8", "{gpu:.1f} / {int8:.1f}".format(**result["overlap_f1"])),
        ("mentions that are exactly those of int8, F1", result["same_mentions_f1"]),
    ]
    return table((f"`{result['model']}` on {result['gpu']}", "result"), rows)


def early_exit() -> str:
    result = load("early_exit")
    rows = (
        (
            f"{run['depth']} of {result['layers']}",
            f"{run['tokens_stopped']:.0%}",
            f"{run['layer_work_saved']:.0%}",
            run["f1_lost"],
            run["f1_lost_shortest_first"],
        )
        for run in result.get("runs", ())
    )
    saved = "tokens that stop", "work of the layers saved"
    return table(("exit after layer", *saved, "overlap F1 lost", "the same, if the shortest stop"), rows)
