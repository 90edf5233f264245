"""`aspectra data`: list, fetch, describe and convert labelled data, and draw reviews to label."""

import json
from collections import Counter
from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aspectra.cli.console import notice, print_grid
from aspectra.cli.flags import read_options, table_flags
from aspectra.cli.labels import label_options, load_labels, refuse_split
from aspectra.errors import InputError
from aspectra.text.messages import counted, printable
from aspectra.types import KINDS, SENTIMENTS, Corpus

if TYPE_CHECKING:
    from aspectra.corpora import LabelOptions


@click.group()
def data() -> None:
    """List, fetch, describe and convert labels, or draw reviews to label."""


@data.command("list")
@click.argument("pattern", default="*")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(pattern: str, as_json: bool) -> None:
    """List the benchmarks, with their makers and terms.

    PATTERN narrows them, as in 'aste-*'.
    """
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
@click.option("--split", metavar="S", help="Only this split.")
def fetch(ids: tuple[str, ...], split: str | None) -> None:
    """Download benchmarks, and print where the files are.

    Each is checked against its hash. An id may hold a *.
    """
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
@click.option("--split", metavar="S", help="Only this split of a benchmark.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@label_options
def stats(source: str, split: str | None, as_json: bool, labels: "LabelOptions") -> None:
    """Count texts, labels, and what cannot be used.

    DATA is a benchmark's id, or a file of labels.
    """
    from aspectra.corpora import BENCHMARKS, load_corpus, load_texts
    from aspectra.corpora.registry import UNLABELLED

    details: list[str] = []
    if source not in BENCHMARKS:
        corpus = load_corpus(source, options=labels)
        refuse_split(source, split)
        details = [*corpus.notices, *map(str, corpus.problems)]
        problems = [asdict(problem) for problem in corpus.problems]
        summaries = [{**_summary(corpus), "notices": corpus.notices, "problems": problems}]
    elif BENCHMARKS[source].task == UNLABELLED:
        summaries = [{"data": source, "texts": len(load_texts(source))}]
    else:
        splits = [split] if split else BENCHMARKS[source].splits
        summaries = [_summary(load_corpus(source, name)) for name in splits]
    if as_json:
        _print_json(summaries)
        return
    columns = [_cells(summary) for summary in summaries]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = ([name, *(column.get(name, 0) for column in columns)] for name in names)
    print_grid(["", *(str(summary["data"]) for summary in summaries)], rows)
    if details:
        click.echo("\n".join(["", *map(printable, details)]))


@data.command()
@click.argument("source", metavar="DATA")
@click.option("-o", "--output", required=True, metavar="OUT", help="Its ending picks the format.")
@click.option("--to", metavar="F", help="label-studio (.json), semeval14-xml (.xml), hash-quad or hash-aste.")
@click.option("--split", metavar="S", help="The split of a benchmark.  [default: test]")
@label_options
def convert(source: str, output: str, to: str | None, split: str | None, labels: "LabelOptions") -> None:
    """Write labels in another format.

    .jsonl, .csv, .tsv, .xlsx and .parquet hold every label. Other columns, such as dates, are left out.
    """
    from aspectra.atomic import check_destination
    from aspectra.labels.export import write_corpus

    check_destination(output, [source])
    corpus = load_labels(source, split, labels, default_split="test")
    for line in write_corpus(corpus, Path(output), to):
        notice(line)
    notice(f"Wrote the texts and labels of {corpus.name} to {output}.")


@data.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("-o", "--output", required=True, metavar="OUT", help="The .jsonl file to write.")
@click.option("--size", type=click.IntRange(1), default=500, show_default=True, metavar="N", help="Reviews.")
@click.option("--test", metavar="OUT", help="Set a fifth of them aside in this .jsonl file, to score on.")
@click.option("--rating-column", metavar="C", help="The column of ratings, or 'none'.  [default: detected]")
@click.option("--seed", type=int, default=42, show_default=True, metavar="N", help="Decides the draw.")
@click.option("--text-column", metavar="C", multiple=True, help="A column of reviews. May be repeated.")
@table_flags
def sample(
    inputs: tuple[str, ...], output: str, test: str | None, size: int, seed: int, **flags: Any
) -> None:
    """Draw varied reviews to label, as many of each rating.

    INPUT is what `analyze` reads. Only each review's id, rating and text are written.
    """
    from aspectra.atomic import check_destination
    from aspectra.inputs.reviews import Reviews
    from aspectra.labels.sampling import LONGEST, bands, draw, set_aside, write_sample
    from aspectra.report.facets import Columns, FacetReader
    from aspectra.results.replacing import check_replaceable

    paths = [output] if test is None else [output, test]
    for index, path in enumerate(paths):
        if Path(path).suffix.lower() != ".jsonl":
            raise InputError(f"A sample is JSON Lines, which keeps each text exact. End {path} in .jsonl.")
        check_destination(path, [*inputs, *paths[:index]])
        check_replaceable(path, results_too=False)
    reader = FacetReader(Columns(date="none", group="none", rating=flags["rating_column"]))
    reviews = []
    for review in Reviews(inputs, read_options(flags), text_columns=flags["text_column"], notify=notice):
        reader.add(review.source, review.fields)
        reviews.append(replace(review, fields={}))
    ratings = reader.finish().ratings.tolist()
    groups = bands(ratings)
    drawn = draw(["" if review.error else review.text for review in reviews], groups, size, seed)
    if len(drawn) < len(paths):
        raise InputError(f"There are too few reviews to draw: {len(drawn)} with 1 to {LONGEST:,} characters.")
    for path, rows in zip(paths, [drawn] if test is None else set_aside(drawn, groups), strict=True):
        write_sample(path, [(reviews[row], ratings[row]) for row in rows])
        notice(f"Wrote {counted(len(rows), 'review')} to {path}.")
    if len(drawn) < min(size, len(reviews)):
        notice(f"The rest of the {len(reviews):,} rows are repeats, empty, unreadable or too long.")
    counts = Counter(groups[row] for row in drawn)
    if set(groups) != {None}:
        listed = (f"{counts[band]:,} rated {band:g}" for band in sorted(b for b in counts if b is not None))
        notice(", ".join([*listed, *[f"{counts[None]:,} unrated"] * (None in counts)]) + ".")
    elif flags["rating_column"] is None:
        notice("Found no one column of ratings to balance over. If there is one, give --rating-column.")


def _summary(corpus: Corpus) -> dict[str, Any]:
    """A count of implicit terms is None where the corpus does not label them."""
    mentions = [mention for example in corpus.examples for mention in example.mentions]
    sentiments = Counter(mention.sentiment for mention in mentions)
    coverage = corpus.coverage
    return {
        "data": corpus.name,
        "texts": len(corpus.examples),
        "texts_without_mentions": sum(not example.mentions for example in corpus.examples),
        "mentions": len(mentions),
        **{str(sentiment): sentiments[sentiment] for sentiment in SENTIMENTS},
        **{f"{kind}s": sum(m.kind == kind for m in mentions) for kind in KINDS if coverage.kinds},
        "implicit_aspects": sum(not m.aspect for m in mentions) if coverage.implicit_aspects else None,
        "implicit_opinions": sum(not m.opinion for m in mentions) if coverage.implicit_opinions else None,
        "categories": dict(Counter(m.category for m in mentions if m.category).most_common()),
        "coverage": asdict(coverage),
        "skipped": dict(corpus.skipped),
    }


def _cells(summary: dict[str, object]) -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, value in summary.items():
        if isinstance(value, int):
            cells[name.replace("_", " ")] = value
        elif name == "categories" and isinstance(value, dict) and value:
            cells[name] = len(value)
        elif name == "skipped" and isinstance(value, dict):
            cells.update(value)
    return cells


def _matching(pattern: str) -> list[str]:
    from aspectra.corpora.registry import BENCHMARKS, suggest

    if names := [name for name in BENCHMARKS if fnmatchcase(name, pattern)]:
        return names
    raise InputError(f"No benchmark matches {pattern!r}. {suggest(pattern)}")


def _print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))
