"""`aspectra data`: list, fetch and describe labelled data."""

import json
from fnmatch import fnmatchcase

import click

from aspectra.cli.grids import print_grid
from aspectra.errors import InputError


@click.group()
def data() -> None:
    """List, fetch and describe labelled data."""


@data.command("list")
@click.argument("pattern", default="*")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(pattern: str, as_json: bool) -> None:
    """List the benchmarks, with their makers and terms. PATTERN narrows them, as in 'aste-*'."""
    from aspectra.corpora import BENCHMARKS

    fields = ("id", "task", "language", "splits", "credit", "terms")
    benchmarks = [BENCHMARKS[name] for name in _matching(pattern)]
    if as_json:
        _print_json([{name: getattr(b, name) for name in (*fields, "restricted")} for b in benchmarks])
    else:
        rows = ((b.id, b.task, b.language, " ".join(b.splits), b.credit, b.terms) for b in benchmarks)
        print_grid(fields, rows, numbers=False)


@data.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--split", help="Only this split.")
def fetch(ids: tuple[str, ...], split: str | None) -> None:
    """Download benchmarks, check their hashes, and print where the files are. An id may hold a *."""
    from aspectra.cli.console import notice
    from aspectra.corpora import BENCHMARKS
    from aspectra.corpora.download import local_copy
    from aspectra.corpora.registry import pinned_files

    wanted = {name: pinned_files(BENCHMARKS[name], split) for pattern in ids for name in _matching(pattern)}
    for name, files in wanted.items():
        notice(f"{name}: {BENCHMARKS[name].credit}. Terms: {BENCHMARKS[name].terms}.")
        for file in files:
            click.echo(local_copy(file))


@data.command()
@click.argument("source", metavar="DATA")
@click.option("--split", help="Only this split of a benchmark.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def stats(source: str, split: str | None, as_json: bool) -> None:
    """Count the texts and labels of a benchmark, and what cannot be used."""
    from aspectra.corpora import load_corpus, load_texts
    from aspectra.corpora.registry import UNLABELLED, find_benchmark
    from aspectra.corpora.statistics import describe

    benchmark = find_benchmark(source)
    if benchmark.task == UNLABELLED:
        summaries = [{"data": source, "texts": len(load_texts(source))}]
    else:
        summaries = [describe(load_corpus(source, name)) for name in ([split] if split else benchmark.splits)]
    if as_json:
        _print_json(summaries)
        return
    columns = [_cells(summary) for summary in summaries]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = ([name, *(column.get(name, 0) for column in columns)] for name in names)
    print_grid(["", *(str(summary["data"]) for summary in summaries)], rows)


def _cells(summary: dict[str, object]) -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, value in summary.items():
        if isinstance(value, int):
            cells[name.replace("_", " ")] = value
        elif name == "categories" and isinstance(value, dict) and value:
            cells[name] = len(value)
        elif name == "skipped" and isinstance(value, dict):
            cells.update({f"not used, {reason}": count for reason, count in value.items()})
    return cells


def _matching(pattern: str) -> list[str]:
    from aspectra.corpora.registry import BENCHMARKS, suggest

    if names := [name for name in BENCHMARKS if fnmatchcase(name, pattern)]:
        return names
    raise InputError(f"No benchmark matches {pattern!r}. {suggest(pattern)}")


def _print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))
