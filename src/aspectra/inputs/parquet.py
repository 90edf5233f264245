"""Reading Parquet, with the `parquet` extra."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

from aspectra.errors import InputError, require_extra
from aspectra.inputs.rows import Log, Row, Table

_BATCH_ROWS = 4096


def require_parquet() -> None:
    require_extra("parquet", "Parquet", "pyarrow")


def read_parquet(name: str, stream: BinaryIO, log: Log) -> Table:
    require_parquet()
    import pyarrow
    import pyarrow.parquet

    def refusal(error: Exception) -> InputError:
        return InputError(f"{name} is not a readable Parquet file ({error}). Export it again.")

    try:
        file = pyarrow.parquet.ParquetFile(stream)
    except (pyarrow.ArrowException, OSError) as error:
        raise refusal(error) from None

    def values(column: Any) -> list[Any]:
        if pyarrow.types.is_timestamp(column.type):  # Python has no nanoseconds.
            column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
        return [_plain(value) for value in column.to_pylist()]

    def rows() -> Iterator[Row]:
        number = 0
        try:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                for cells in zip(*map(values, batch.columns), strict=True):
                    number += 1
                    yield Row(number, f"row {number}", dict(zip(batch.schema.names, cells, strict=True)))
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise refusal(error) from None

    return Table(name, file.schema_arrow.names, rows(), log)


def _plain(value: Any) -> Any:
    """The nearest value that JSON can hold."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value)
