"""From a benchmark's id to its examples or its texts."""

import itertools
from dataclasses import replace

from aspectra.corpora.download import local_copy
from aspectra.corpora.formats import READERS, WITHOUT_POSITIONS
from aspectra.corpora.records import NEVER_LABELLED, Record, assemble
from aspectra.corpora.registry import UNLABELLED, Benchmark, find_benchmark, pinned_files
from aspectra.corpora.unlabelled import read_reviews
from aspectra.errors import InputError
from aspectra.types import Corpus


def load_corpus(data: str, split: str) -> Corpus:
    """The examples of one split of a benchmark, downloaded on first use."""
    benchmark = find_benchmark(data)
    if benchmark.task == UNLABELLED:
        raise InputError(f"{data} has no labels. Choose a labelled benchmark from `aspectra data list`.")
    records = _records(benchmark, split)
    if benchmark._unlabelled_run:
        _mark_never_labelled(records, benchmark._unlabelled_run)
    coverage = replace(benchmark._coverage, positions=benchmark._format not in WITHOUT_POSITIONS)
    return assemble(f"{data}/{split}", records, coverage)


def raw_texts(id: str, split: str) -> list[str]:
    """The text of every record of a split, even of those that `load_corpus` leaves out."""
    benchmark = find_benchmark(id)
    if benchmark.task != UNLABELLED:
        return [record.text for record in _records(benchmark, split)]
    paths = map(local_copy, pinned_files(benchmark, split))
    return [text for path in paths for text in read_reviews(path, benchmark._format)]


def load_texts(id: str) -> list[str]:
    """The distinct reviews of an unlabelled set, in order, without the blank ones."""
    if find_benchmark(id).task != UNLABELLED:
        raise InputError(f"{id} is a labelled benchmark. Use load_corpus or raw_texts, with a split.")
    return list(dict.fromkeys(filter(None, map(str.strip, raw_texts(id, "all")))))


def _records(benchmark: Benchmark, split: str) -> list[Record]:
    (file,) = pinned_files(benchmark, split)
    return list(READERS[benchmark._format](local_copy(file).read_bytes().decode("utf-8-sig")))


def _mark_never_labelled(records: list[Record], shortest_run: int) -> None:
    for labelled, group in itertools.groupby(records, lambda r: bool(r.mentions or r.problems)):
        run = list(group)
        if not labelled and len(run) >= shortest_run:
            for record in run:
                record.note(NEVER_LABELLED)
