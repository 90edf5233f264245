"""One run of `aspectra analyze`: reviews through the analyzer, to standard output or by way of a journal."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from aspectra._version import __version__
from aspectra.analyzer import require_aspects
from aspectra.atomic import atomic_path
from aspectra.cli.console import notice
from aspectra.cli.display import print_table, with_progress
from aspectra.cli.tally import Tally
from aspectra.errors import InputError
from aspectra.inputs.reviews import Inventory, Review
from aspectra.results.journal import Journal
from aspectra.results.parts import analyse_rows
from aspectra.results.records import Record
from aspectra.results.writing import output_ending, write_results
from aspectra.text.messages import counted

if TYPE_CHECKING:
    from aspectra import Analyzer


class Analysis:
    """`options` are those of `Analyzer.pipe`. Without an `inventory` there is no total, and no resuming."""

    def __init__(
        self,
        analyzer: "Analyzer",
        options: Mapping[str, Any],
        reviews: Iterable[Review],
        inventory: Inventory | None,
    ) -> None:
        analyzer.pipe([], **options)  # Refuses bad options before any file is made.
        require_aspects(analyzer, options["aspects"])
        self._analyzer, self._options, self._reviews, self._inventory = analyzer, options, reviews, inventory
        self._total = None if inventory is None else inventory.count
        self.tally = Tally(analyzer.languages)

    def show(self) -> None:
        """Send each result to standard output as soon as it is ready."""
        if stdout_is_terminal():
            print_table(self._records(0))
        else:
            with closing(with_progress(self._records(0), 0, self._total)) as records:
                print_lines(records)

    @contextmanager
    def journal(
        self, destination: str, *, device: str, max_characters: int, preview: bool
    ) -> Iterator[Journal]:
        """A journal of all results, to write `destination` from. It outlasts any failure of the block."""
        depends_on = {
            "input": self._inventory,
            "model": (self._analyzer.fingerprint, device, __version__),
            "options": (self._options, max_characters),
        }
        with Journal(destination, depends_on) as journal:
            try:
                self._fill(journal)
                yield journal
            except KeyboardInterrupt:
                notice(f"\nInterrupted. {self._kept(journal)}")
                raise click.exceptions.Exit(130) from None
            except BrokenPipeError:
                journal.remove(others=False)
                raise
            except InputError as error:
                raise InputError(f"{error} {self._kept(journal)}".rstrip()) from error
            except OSError as error:
                raise InputError(
                    f"Cannot go on with {destination}: {error.strerror or error}. {self._kept(journal)}"
                ) from error
            journal.remove(others=not preview)

    def _fill(self, journal: Journal) -> None:
        journal.resume(self._analyzer.block_size, self._total)
        if journal.count:
            notice(f"Resuming after {counted(journal.count, 'row')} that an earlier run finished.")
            for record in journal.records():
                self.tally.add(record)
        elif changes := journal.changes():
            notice(
                f"Starting from the first row: the {' and '.join(changes)} changed since the unfinished run."
            )
        with closing(with_progress(self._records(journal.count), journal.count, self._total)) as records:
            for record in records:
                journal.append(record)

    def _records(self, skip: int) -> Iterator[Record]:
        analyzer, reviews = self._analyzer, islice(self._reviews, skip, None)
        pipe, given = partial(analyzer.pipe, **self._options), self._options["aspects"] is not None
        # Blocks are counted in rows, so that a resumed run batches the same texts together.
        while block := list(islice(reviews, analyzer.block_size)):
            for review, document in zip(block, analyse_rows(block, pipe, given=given), strict=True):
                record = Record.of(review, document, analyzer.name)
                self.tally.add(record)
                yield record

    def _kept(self, journal: Journal) -> str:
        if not journal.count:
            return ""
        again = (
            "Run the command again to go on from there"
            if self._inventory
            else "`aspectra report` reads that file"
        )
        return f"The results of {counted(journal.count, 'row')} are kept in {journal.path}. {again}."


def write_journal(output: str, journal: Journal) -> list[str]:
    """Write `output` whole or not at all, and return any notices. A journal is JSON Lines already."""
    if output_ending(output) != ".jsonl":
        return write_results(output, journal.records)
    with atomic_path(output) as temporary:
        shutil.copyfile(journal.path, temporary)
    return []


def stdout_is_terminal() -> bool:
    return sys.stdout.isatty()


def print_lines(records: Iterable[Record]) -> None:
    """JSON Lines on standard output, in UTF-8 whatever the locale."""
    for record in records:
        click.echo(record.to_line(), nl=False)
