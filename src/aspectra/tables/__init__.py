"""Users' files in, results out. Internal: the command line and the file formats are the stable interface."""

from aspectra.tables.atomic import atomic_path, check_destination
from aspectra.tables.columns import find_column, match_column
from aspectra.tables.dates import DATE_ORDERS, parse_dates
from aspectra.tables.opening import INPUT_FORMATS, open_table
from aspectra.tables.records import Record
from aspectra.tables.results import read_results
from aspectra.tables.rows import ReadOptions, Row, Table, cell_text
from aspectra.tables.writing import write_results

__all__ = [
    "DATE_ORDERS",
    "INPUT_FORMATS",
    "ReadOptions",
    "Record",
    "Row",
    "Table",
    "atomic_path",
    "cell_text",
    "check_destination",
    "find_column",
    "match_column",
    "open_table",
    "parse_dates",
    "read_results",
    "write_results",
]
