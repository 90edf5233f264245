"""`aspectra report`: saved results in, a page out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from aspectra.cli.console import notice
from aspectra.errors import InputError
from aspectra.inputs.dates import DATE_ORDERS

if TYPE_CHECKING:
    from aspectra.report.building import Report

F = TypeVar("F", bound=Callable[..., Any])

_FLAGS = (
    click.option("--date-column", metavar="C", help="The report's column of dates, or 'none'."),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read a date such as 03/04/25."),
    click.option("--group-by", metavar="C", help="The report's column of products or the like, or 'none'."),
    click.option("--rating-column", metavar="C", help="The report's column of ratings, or 'none'."),
    click.option(
        "--themes",
        metavar="FILE",
        help="The themes file to use, or to write if there is none.  [default: beside PAGE]",
    ),
)
REPORT_FLAGS = ("date_column", "date_order", "group_by", "rating_column", "themes")


def report_flags(command: F) -> F:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def report_for(flags: dict[str, Any], inputs: list[str]) -> "Report | None":
    """The report that the flags of `aspectra analyze` ask for."""
    if flags["report"] is None:
        if given := next((name for name in REPORT_FLAGS if flags[name] is not None), None):
            raise InputError(f"--{given.replace('_', '-')} is for the report. Add --report report.html.")
        return None
    from aspectra.report.building import Report
    from aspectra.report.facets import Columns

    columns = Columns(flags["date_column"], flags["date_order"], flags["group_by"], flags["rating_column"])
    return Report(flags["report"], columns, flags["themes"], inputs)


@click.command()
@click.argument("results")
@click.option("-o", "--output", "page", required=True, metavar="PAGE", help="The .html file to write.")
@report_flags
def report(results: str, page: str, **flags: Any) -> None:
    """Make one offline page of complaints and praise.

    RESULTS is a file that `aspectra analyze` wrote, in any format, or - for standard input. The model is not
    run again. Columns of dates, products and ratings are found if they have usual names.

    \b
      aspectra report results.xlsx -o report.html --group-by store
    """
    from aspectra.report import write_report

    for message in write_report(results, page, **flags):
        notice(message)
