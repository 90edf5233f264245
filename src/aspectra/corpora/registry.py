"""The public benchmarks: where each file is pinned (`files.tsv`), and who made it (`sources.toml`)."""

import csv
import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from importlib import resources
from types import MappingProxyType

from aspectra.errors import InputError
from aspectra.types import Coverage

UNLABELLED = "unlabelled"
FEEDBACK = "feedback"

_TASK_COVERAGE = {
    "acos": Coverage(),
    "asqp": Coverage(implicit_opinions=False),
    "aste": Coverage(categories=False, implicit_aspects=False, implicit_opinions=False),
    "tasd": Coverage(opinions=False, implicit_opinions=False),
    "atsa": Coverage(opinions=False, categories=False, implicit_aspects=False, implicit_opinions=False),
    UNLABELLED: Coverage(opinions=False, categories=False, implicit_aspects=False, implicit_opinions=False),
}


@dataclass(frozen=True, slots=True)
class PinnedFile:
    """One file at one commit of a GitHub repository."""

    split: str
    repo: str
    commit: str
    path: str
    sha256: str


@dataclass(frozen=True, slots=True)
class Benchmark:
    """A public data set. `restricted` is True when its terms keep it out of the bundled model."""

    id: str
    task: str
    language: str
    credit: str
    terms: str
    restricted: bool
    _format: str = field(repr=False)
    _coverage: Coverage = field(repr=False)
    _unlabelled_run: int | None = field(repr=False)
    _files: tuple[PinnedFile, ...] = field(repr=False)
    _splits: tuple[str, ...] = field(default=(), repr=False)
    """Those of the feedback corpus, whose files are the reviews that it points into."""

    @property
    def splits(self) -> tuple[str, ...]:
        """Some of "train", "dev" and "test"; most unlabelled sets have only "all"."""
        return self._splits or tuple(dict.fromkeys(file.split for file in self._files))


def _read_registry() -> dict[str, Benchmark]:
    folder = resources.files("aspectra.corpora")
    described = tomllib.loads((folder / "sources.toml").read_text("utf-8"))
    sources, feedback = described["source"], described[FEEDBACK]
    grouped: dict[str, list[dict[str, str]]] = {}
    for row in csv.DictReader((folder / "files.tsv").read_text("utf-8").splitlines(), delimiter="\t"):
        grouped.setdefault(row["dataset"], []).append(row)

    benchmarks = {}
    for name, rows in grouped.items():
        source = next(s for s in sources if any(fnmatchcase(name, pattern) for pattern in s["ids"]))
        benchmarks[name] = Benchmark(
            id=name,
            task=rows[0]["task"],
            language=rows[0]["language"],
            credit=source["credit"],
            terms=source["terms"],
            restricted=source.get("restricted", False),
            _format=rows[0]["format"],
            _coverage=replace(_TASK_COVERAGE[rows[0]["task"]], **source.get("coverage", {})),
            _unlabelled_run=source.get("unlabelled_run"),
            _files=tuple(
                PinnedFile(r["split"], r["repo"], r["commit"], r["path"], r["sha256"]) for r in rows
            ),
        )
    for language, part in feedback["languages"].items():
        texts = [benchmarks[name] for name in part["texts"]]
        benchmarks[f"{FEEDBACK}-{language}"] = Benchmark(
            id=f"{FEEDBACK}-{language}",
            task="acos",
            language=language,
            credit=feedback["credit"],
            terms=feedback["terms"],
            restricted=False,
            _format=FEEDBACK,
            _coverage=Coverage(kinds=True),
            _unlabelled_run=None,
            _files=tuple(file for text in texts for file in text._files if file.split == text.splits[0]),
            _splits=tuple(part["splits"]),
        )
    return benchmarks


BENCHMARKS: Mapping[str, Benchmark] = MappingProxyType(_read_registry())


def suggest(name: str) -> str:
    """Advice for someone who gave `name` where a benchmark's id was expected."""
    close = difflib.get_close_matches(name.lower(), BENCHMARKS, n=3)
    guess = f"Did you mean {' or '.join(close)}? " if close else ""
    return f"{guess}`aspectra data list` shows every benchmark."


def find_benchmark(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise InputError(f"No benchmark is called {name!r}. {suggest(name)}")
    return BENCHMARKS[name]


def check_split(benchmark: Benchmark, split: str | None) -> None:
    if split not in (None, *benchmark.splits):
        raise InputError(
            f"{benchmark.id} has no {split!r} split. Choose from: {', '.join(benchmark.splits)}."
        )


def pinned_files(benchmark: Benchmark, split: str | None = None) -> list[PinnedFile]:
    """The files of one split, or of all."""
    check_split(benchmark, split)
    return [file for file in benchmark._files if benchmark._splits or split in (None, file.split)]
