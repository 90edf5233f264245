"""Analysing a column of a Spark DataFrame. Needs the extra `spark`, on the executors too."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import aspectra
from aspectra.analyzer import Analyzer, Aspects, require_aspects
from aspectra.errors import InputError, ModelError, require_extra
from aspectra.model import folder
from aspectra.model.categories import Categories
from aspectra.model.items import checked_aspects
from aspectra.types import MAX_CHARACTERS, SENTIMENTS, Document, Status

require_extra("spark", "aspectra.spark", "pandas", "pyarrow", "pyspark")

import pyarrow as pa  # noqa: E402
from pyspark import Broadcast, TaskContext  # noqa: E402
from pyspark.errors import AnalysisException  # noqa: E402
from pyspark.sql import Column, DataFrame, SparkSession  # noqa: E402
from pyspark.sql.pandas.types import from_arrow_schema  # noqa: E402
from pyspark.sql.types import BinaryType, NullType, StringType, StructType  # noqa: E402

__all__ = ["analyze"]

_SPAN = pa.struct({"text": pa.string(), "start": pa.int32(), "end": pa.int32()})
_MENTION = pa.struct(
    {
        "aspect": _SPAN,
        "opinion": _SPAN,
        "category": pa.string(),
        "sentiment": pa.string(),
        "confidence": pa.float64(),
        "scores": pa.struct({str(sentiment): pa.float64() for sentiment in SENTIMENTS}),
        "kind": pa.string(),
        "quote": _SPAN,
    }
)
_ADDED = pa.schema(
    {
        "mentions": pa.list_(_MENTION),
        "status": pa.string(),
        "error": pa.string(),
        "warnings": pa.list_(pa.string()),
        "language": pa.string(),
    }
)
_NOT_UTF8 = Document("", status=Status.ERROR, error="The text is not UTF-8. Read it with its own encoding.")


@dataclass(frozen=True)
class _Model:
    """What an executor needs to open the driver's model. The bundled one needs no `files`."""

    fingerprint: str
    max_characters: int
    files: "Broadcast[dict[str, bytes]] | None"


_sent: dict[tuple[str, str], "Broadcast[dict[str, bytes]]"] = {}
"""On the driver: the files of each model, by application and fingerprint."""
_loaded: dict[tuple[str, int, int], Analyzer] = {}
"""In a Python worker, which Spark keeps from task to task: the analyzer that it used last."""


def analyze(
    df: DataFrame,
    column: str,
    *,
    model: str | os.PathLike[str] | None = None,
    aspects: Aspects | None = None,
    categories: Categories | None = None,
    preset: str | None = None,
    min_confidence: float | None = None,
    language: str | None = None,
    max_characters: int = MAX_CHARACTERS,
) -> DataFrame:
    """`df` with `mentions`, `status`, `error`, `warnings` and `language` for the texts in `column`.

    The options are those of `aspectra.load` and `Analyzer.pipe`. They are checked now, and the work is done
    lazily. `model` need only exist on the driver. A column with one of our names becomes `input_<name>`.
    """
    encoded = _text_bytes(df, column)
    path = folder.find(model)
    analyzer = aspectra.load(path, max_characters=max_characters)
    if isinstance(categories, Iterable) and not isinstance(categories, str | bytes):  # To be pickled.
        categories = dict(categories) if isinstance(categories, Mapping) else list(categories)
    options: dict[str, Any] = {
        "aspects": checked_aspects(aspects),
        "categories": categories,
        "preset": preset,
        "min_confidence": min_confidence,
        "language": language,
    }
    analyzer.pipe([], **options)
    require_aspects(analyzer, aspects)
    files = None if path == folder.BUNDLED else _send(df.sparkSession, path, analyzer.fingerprint)
    task = partial(_analyze_batches, _Model(analyzer.fingerprint, max_characters, files), options)

    # Columns travel under their positions, as mapInArrow would trip over a dotted or repeated name.
    numbered = df.select("*", encoded).toDF(*(f"c{index}" for index in range(len(df.columns) + 1)))
    schema = StructType([*numbered.schema.fields[:-1], *from_arrow_schema(_ADDED).fields])
    return numbered.mapInArrow(task, schema).toDF(*_input_names(df.columns), *_ADDED.names)


def _text_bytes(df: DataFrame, column: str) -> Column:
    """The texts as bytes. Spark lets a string hold invalid UTF-8, which Arrow could not hand to Python."""
    if not isinstance(df, DataFrame) or not isinstance(column, str):
        raise InputError(
            "analyze takes a Spark DataFrame and the name of a column, "
            f"not {type(df).__module__}.{type(df).__name__} and {type(column).__name__}."
        )
    try:
        texts = df["`" + column.replace("`", "``") + "`" if column in df.columns else column]
        kind = df.select(texts).schema[0].dataType
    except AnalysisException:
        raise InputError(
            f"There is no column '{column}', or more than one. The columns are {', '.join(df.columns)}."
        ) from None
    if not isinstance(kind, StringType | BinaryType | NullType):
        raise InputError(f"The column '{column}' holds {kind.simpleString()}. Name a column of strings.")
    return texts.cast("binary")


def _input_names(names: list[str]) -> list[str]:
    taken = {name.lower() for name in (*names, *_ADDED.names)}
    renamed = []
    for name in names:
        if name.lower() in _ADDED.names:
            while name.lower() in taken:
                name = f"input_{name}"
            taken.add(name.lower())
        renamed.append(name)
    return renamed


def _send(session: SparkSession, path: Path, fingerprint: str) -> "Broadcast[dict[str, bytes]]":
    """Broadcast a model folder, less the weights that only training reads."""
    if not isinstance(session, SparkSession):  # Spark Connect's is another class, and has no broadcasts.
        raise InputError(
            f"Spark Connect cannot send the model '{path}' to the executors. "
            "Use a classic Spark session, or the bundled model."
        )
    key = (session.sparkContext.applicationId, fingerprint)
    if key not in _sent:
        names = [file.name for file in path.iterdir() if file.suffix in (".json", ".onnx")]
        _sent[key] = session.sparkContext.broadcast({name: (path / name).read_bytes() for name in names})
    return _sent[key]


def _analyze_batches(
    model: _Model, options: dict[str, Any], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Runs on an executor. The last column of each batch holds the texts, and gives way to the results."""
    for batch in batches:
        *kept, encoded = batch.columns
        texts = [_decoded(value) for value in encoded.to_pylist()]
        documents = _worker_analyzer(model).pipe(texts, **options)
        rows = [
            (_NOT_UTF8 if text is None else document).to_dict()
            for text, document in zip(texts, documents, strict=True)
        ]
        added = pa.RecordBatch.from_pylist(rows, _ADDED)
        yield pa.RecordBatch.from_arrays([*kept, *added.columns], [*batch.schema.names[:-1], *_ADDED.names])


def _decoded(value: bytes | None) -> str | None:
    """The text of a cell, or None if it is not UTF-8."""
    try:
        return (value or b"").decode()
    except UnicodeDecodeError:
        return None


def _worker_analyzer(model: _Model) -> Analyzer:
    context = TaskContext.get()
    threads = max(1, int(context.cpus())) if context else 1
    key = (model.fingerprint, model.max_characters, threads)
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = _load(model, threads)
    return _loaded[key]


def _load(model: _Model, threads: int) -> Analyzer:
    load = partial(aspectra.load, threads=threads, max_characters=model.max_characters)
    if model.files is not None:
        with tempfile.TemporaryDirectory(prefix="aspectra-") as copy:
            for name, content in model.files.value.items():
                Path(copy, name).write_bytes(content)
            return load(copy)
    analyzer = load()
    if analyzer.fingerprint != model.fingerprint:
        raise ModelError(
            "An executor's bundled model is not the driver's. Install the same Aspectra on both."
        )
    return analyzer
