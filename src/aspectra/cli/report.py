"""`aspectra report`: saved results in, a page out."""

from typing import TYPE_CHECKING, Any

import click

from aspectra.cli.console import notice
from aspectra.cli.flags import flag_group
from aspectra.errors import InputError
from aspectra.inputs.dates import DATE_ORDERS

if TYPE_CHECKING:
    from aspectra.report.building import Report


report_flags = flag_group(
    click.option(
        "--table", metavar="FILE", help="Also write each mention's issue, as .csv, .xlsx or .parquet."
    ),
    click.option("--date-column", metavar="C", help="The report's column of dates, or 'none'."),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read a date such as 03/04/25."),
    click.option("--group-by", metavar="C", help="The report's column of products or the like, or 'none'."),
    click.option("--rating-column", metavar="C", help="The report's column of ratings, or 'none'."),
    click.option(
        "--themes",
        metavar="FILE",
        help="The file of issues and themes to use, or to write if there is none.  [default: beside PAGE]",
    ),
    click.option(
        "--by-category/--no-by-category",
        default=None,
        help="Group by category, and discover no issues.  [default: if the categories are your own]",
    ),
    click.option(
        "--no-mask", is_flag=True, help="Show e-mail addresses, phone and card numbers in the report."
    ),
)
_COLUMN_FLAGS = ("date_column", "date_order", "group_by", "rating_column")
REPORT_FLAGS = ("table", *_COLUMN_FLAGS, "themes", "by_category", "no_mask")


def report_for(flags: dict[str, Any], inputs: list[str]) -> "Report | None":
    """The report that the flags of `aspectra analyze` ask for."""
    if flags["report"] is None:
        if given := next((name for name in REPORT_FLAGS if flags[name]), None):
            raise InputError(f"--{given.replace('_', '-')} is for the report. Add --report report.html.")
        return None
    from aspectra.report.building import Report, Settings
    from aspectra.report.facets import Columns

    by_category = flags["by_category"]
    if by_category is None and (flags["categories"] or flags["categories_file"] or flags["preset"]):
        by_category = True
    columns = Columns(*(flags[name] for name in _COLUMN_FLAGS))
    settings = Settings(columns, flags["themes"], flags["table"], by_category, not flags["no_mask"])
    return Report(flags["report"], settings, inputs)


@click.command()
@click.argument("results", nargs=-1, required=True)
@click.option("-o", "--output", "page", required=True, metavar="PAGE", help="The .html file to write.")
@report_flags
def report(results: tuple[str, ...], page: str, no_mask: bool, **flags: Any) -> None:
    """Make one offline page of what to fix, what is asked for and what is liked.

    RESULTS are files that `aspectra analyze` wrote, in any format, or - for standard input. The model is not
    run again. Columns of dates, products and ratings are found and announced.

    \b
      aspectra report results.xlsx -o report.html --group-by store
      aspectra report may.jsonl june.jsonl -o june.html --themes themes.toml --table issues.xlsx
    """
    from aspectra.report import write_report

    for message in write_report(results, page, mask=not no_mask, **flags):
        notice(message)
