"""`aspectra analyze`: reviews in, mentions out."""

import sys
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from aspectra.atomic import check_destination, check_standard_output, claimed
from aspectra.cli.console import notice
from aspectra.cli.flags import read_options, table_flags
from aspectra.cli.model import load_model, model_flags
from aspectra.cli.report import report_flags, report_for
from aspectra.errors import InputError
from aspectra.inputs.category_file import read_categories
from aspectra.inputs.opening import STDIN
from aspectra.inputs.reviews import Inventory, Review, Reviews, review_of
from aspectra.inputs.rows import Row
from aspectra.results.edits import guarding_edits, mark_report
from aspectra.results.replacing import check_piped, check_preview, check_replaceable
from aspectra.results.writing import output_ending
from aspectra.text.language import unpack_identifier_early
from aspectra.types import Meaning


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("--text", "texts", multiple=True, help="Analyse this text instead of files. May be repeated.")
@click.option("-o", "--output", metavar="OUT", help="Write to a .jsonl, .csv, .tsv, .xlsx or .parquet file.")
@click.option("--report", metavar="PAGE", help="Also write a report of complaints and praise, as .html.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Preview only the first N rows.")
@click.option("--language", metavar="L", help="The reviews' language, such as de.  [default: detected]")
@click.option(
    "--aspects", metavar="A,B", multiple=True, help="Give the sentiment towards only these words or phrases."
)
@click.option("--categories", metavar="A,B", multiple=True, help="Your own category names.")
@click.option("--categories-file", metavar="F", help="Category names, one a line, as 'name: description'.")
@click.option("--preset", metavar="P", help="Categories for restaurant, laptop, hotel, books or clothing.")
@click.option("--explain", is_flag=True, help="Add the weights behind each prediction.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), metavar="X", help="Leave out mentions below X."
)
@click.option("--id-column", metavar="C", help="The column of ids, or 'none'.  [default: such as id]")
@click.option(
    "--text-column",
    metavar="C",
    multiple=True,
    help="A column of reviews. May be repeated.  [default: found]",
)
@click.option(
    "--column-meaning",
    metavar="C=M",
    multiple=True,
    help="What column C asks for: pros, cons, wishes or none.  [default: by its name]",
)
@table_flags
@report_flags
@model_flags
def analyze(inputs: tuple[str, ...], texts: tuple[str, ...], output: str | None, **flags: Any) -> None:
    """Find the aspects, opinions and sentiments in reviews.

    INPUT is CSV, TSV, Excel, JSON, JSON Lines, Parquet, or plain text with a review a line; it may be
    gzipped. Without one, or with -, standard input is read. Without -o, the results are a table on a
    terminal and JSON Lines in a pipe. With -o or --report, an interrupted run goes on when it is started
    again.

    \b
      aspectra analyze --text "Lovely screen, but the battery is weak."
      aspectra analyze reviews.csv -o results.xlsx --report report.html
    """
    if flags["language"] is None:
        unpack_identifier_early()
    from aspectra.cli.run import Analysis, print_lines, stdout_is_terminal, write_journal

    output = None if output == "-" else output
    options = _pipe_options(flags)
    read = [*(inputs or ([] if texts else [STDIN])), flags["categories_file"]]
    if output is not None:
        output_ending(output)
        check_destination(output, filter(None, (*read, flags["themes"])))
    else:
        check_standard_output(filter(None, read))
    report = report_for(flags, list(filter(None, (*read, output))))
    report_files = [path for path in (flags["report"], flags["table"]) if path]
    for path in filter(None, (output, *report_files)):
        click.get_current_context().with_resource(claimed(path))
    source = _source(inputs, texts, flags)
    reviews, inventory = _looked_over(source)
    preview = flags["limit"] is not None and (inventory is None or inventory.count == flags["limit"])
    if preview:
        reviews = list(reviews)
        check_preview(output, report_files, reviews)
        if flags["themes"] and not Path(flags["themes"]).exists():
            raise InputError(
                f"A --limit preview would fill {flags['themes']} with the issues of its few rows, and later "
                "reports would keep to them. Leave out --themes for now."
            )
    elif inventory is None and output is not None:
        check_piped(output)
    elif output is not None:
        check_replaceable(output, results_too=True)
    if report is not None and inventory is not None:
        report.check_columns((review.source, review.fields) for review in reviews)
    analyzer = load_model(flags)
    run = Analysis(analyzer, options, reviews, inventory)

    notices = []
    destination = output or flags["report"]
    if destination is None:
        run.show()
    else:
        with run.journal(
            destination, device=flags["device"], max_characters=flags["max_characters"], preview=preview
        ) as journal:
            if output is not None:
                with guarding_edits(output):
                    notices += [*write_journal(output, journal), f"Wrote {output}"]
            if report is not None:
                notices += report.write(journal.records())
                for path in report_files:
                    mark_report(path, preview=preview)
            if output is None and not stdout_is_terminal():
                print_lines(journal.records())
    if isinstance(source, Reviews):
        notice(run.tally.summary(source.blank_rows))
    if run.tally.rows == flags["limit"]:
        notice(f"Stopped at --limit {flags['limit']}.")
    for message in notices:
        notice(message)


def _source(inputs: tuple[str, ...], texts: tuple[str, ...], flags: dict[str, Any]) -> Iterable[Review]:
    if texts and inputs:
        raise InputError(f"Give files or --text, not both. If {inputs[0]!r} is part of the text, add quotes.")
    meanings = dict(map(_meaning, flags["column_meaning"]))
    if texts:
        if meanings.keys() - {"text"}:
            raise InputError("With --text, the only column is 'text', as in --column-meaning text=cons.")
        rows = (Row(row, "", {"text": text}) for row, text in enumerate(texts[: flags["limit"]], 1))
        return [review_of("--text", row, {"text": None} | meanings) for row in rows]
    if not inputs and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError('Name a file of reviews, pipe them in, or give --text "The soup was cold."')
    return Reviews(
        inputs or [STDIN],
        read_options(flags),
        text_columns=flags["text_column"],
        meanings=meanings,
        id_column=flags["id_column"],
        limit=flags["limit"],
        notify=notice,
    )


def _meaning(pair: str) -> tuple[str, Meaning | None]:
    column, _, meaning = pair.rpartition("=")
    meaning = meaning.strip().lower()
    if not column or meaning not in (*Meaning, "none"):
        raise InputError(f"--column-meaning takes COLUMN=pros, cons, wishes or none, not {pair!r}.")
    return column, None if meaning == "none" else Meaning(meaning)


def _looked_over(source: Iterable[Review]) -> tuple[Iterable[Review], Inventory | None]:
    """Read files through once, so that a fault in the last one shows now and not after the long work."""
    if isinstance(source, Reviews) and not source.repeatable:
        rest = iter(source)
        return chain(list(islice(rest, 1)), rest), None
    return source, Inventory.of(source)


def _pipe_options(flags: dict[str, Any]) -> dict[str, Any]:
    given = [name for name in ("categories", "categories_file", "preset") if flags[name] not in (None, ())]
    if len(given) > 1:
        raise InputError("Give only one of --categories, --categories-file and --preset.")
    path = flags["categories_file"]
    return {
        "aspects": _names(flags["aspects"], "--aspects"),
        "categories": _names(flags["categories"], "--categories") if path is None else read_categories(path),
        "preset": flags["preset"],
        "language": flags["language"],
        "explain": flags["explain"],
        "min_confidence": flags["min_confidence"],
    }


def _names(listed: tuple[str, ...], flag: str) -> list[str] | None:
    if not listed:
        return None
    names = [name.strip() for name in ",".join(listed).split(",") if name.strip()]
    if not names:
        raise InputError(f"{flag} needs names with commas between them, as in {flag} price,service")
    return names
