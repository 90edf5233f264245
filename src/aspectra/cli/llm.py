"""The flags of an LLM, and what a command keeps and says of its answers."""

import hashlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

import aspectra
from aspectra.atomic import check_destination
from aspectra.cli.console import notice
from aspectra.cli.flags import flag_group
from aspectra.errors import InputError
from aspectra.text.messages import counted
from aspectra.types import Corpus

if TYPE_CHECKING:
    from aspectra import Analyzer
    from aspectra.methods.llm import LlmAnalyzer


llm_flags = flag_group(
    click.option(
        "--llm-url",
        metavar="URL",
        help="The OpenAI-compatible server of --model llm:NAME. Its key is read from ASPECTRA_LLM_KEY.",
    ),
    click.option(
        "--llm-examples",
        metavar="DATA",
        help="Labels to show the LLM: a file, or a benchmark's training split.",
    ),
    click.option(
        "--llm-shots", type=click.IntRange(0), metavar="N", help="Examples in each request.  [default: 5]"
    ),
    click.option("--llm-timeout", type=float, metavar="S", help="Seconds to wait for it.  [default: 120]"),
)


def llm_settings(flags: Mapping[str, Any], *, wanted: bool) -> dict[str, Any]:
    """What `aspectra.load` takes of the flags. `wanted` says whether the command names an LLM."""
    settings = {name: value for name, value in flags.items() if name.startswith("llm_") and value is not None}
    if settings and not wanted:
        raise InputError(
            f"--{min(settings).replace('_', '-')} is for an LLM. Name one with --model llm:NAME."
        )
    if "llm_examples" in settings:
        settings["llm_examples"] = _examples(settings["llm_examples"])
    elif settings.get("llm_shots"):
        raise InputError("--llm-shots needs labels to draw from. Name them with --llm-examples.")
    return settings


def is_llm(model: str | None) -> bool:
    return model is not None and model.startswith("llm:")


def _examples(data: str) -> Corpus:
    from aspectra.cli.labels import load_labels
    from aspectra.corpora import LabelOptions

    if output := click.get_current_context().params.get("output"):
        check_destination(output, [data])
    return load_labels(data, None, LabelOptions(), default_split="train")


def load_llm(model: str | None, settings: Mapping[str, Any]) -> "Analyzer":
    """Its answers are kept in a file of this command's own, until the command has ended with no failure."""
    from aspectra.corpora.download import cache_folder

    context = click.get_current_context()
    asked = sorted(item for item in context.params.items() if item[0] not in ("threads", "llm_timeout"))
    name = hashlib.sha256(ascii((Path.cwd(), context.info_name, model, asked)).encode()).hexdigest()[:20]
    path = cache_folder() / "llm" / f"{name}.jsonl"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        analyzer = cast("LlmAnalyzer", aspectra.load(model, llm_answers=path, **settings))
    except OSError as error:
        raise InputError(
            f"Cannot keep the LLM's answers in {path.parent}: {error.strerror}. "
            "Set ASPECTRA_CACHE to a folder that can be written."
        ) from error
    context.call_on_close(lambda: _account(analyzer, ended_well=sys.exception() is None))
    return analyzer


def _account(analyzer: "LlmAnalyzer", *, ended_well: bool) -> None:
    usage, answers = analyzer.usage, analyzer.answers
    if usage.requests or usage.reused:
        tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
        if usage.requests and not usage.input_tokens:
            tokens = "with no count of tokens from the server"
        reused = f"; {counted(usage.reused, 'answer')} reused" if usage.reused else ""
        notice(f"{analyzer.name}: {counted(usage.requests, 'request')}, {tokens}{reused}.")
    if usage.dropped:
        notice(f"Dropped {counted(usage.dropped, 'mention')} that the LLM did not take from the text.")
    if answers and answers.answered and (answers.failed or not ended_well):
        notice(f"Kept {counted(answers.answered, 'answer')}. The same command again asks only for the rest.")
    elif answers:
        answers.path.unlink(missing_ok=True)
