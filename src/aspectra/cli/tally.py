"""The closing summary of `aspectra analyze`, which accounts for every row."""

from collections import Counter
from collections.abc import Sequence

from aspectra.inputs.reviews import INPUT_WARNING
from aspectra.results.records import Record
from aspectra.text.messages import counted
from aspectra.types import Status

_LISTED = 5


class Tally:
    def __init__(self, languages: Sequence[str]) -> None:
        self._languages = languages
        self._foreign: Counter[str] = Counter()
        self._statuses: Counter[Status] = Counter()
        self._mentions = self._faulty = 0
        self._errors: list[str] = []
        self._faults: list[str] = []

    def add(self, record: Record) -> None:
        document = record.document
        where = f"{record.source}, row {record.row}"
        self._statuses[document.status] += 1
        self._mentions += len(document.mentions)
        if document.error and len(self._errors) < _LISTED:
            self._errors.append(f"{where}: {document.error}")
        if document.foreign:
            self._foreign[str(document.language)] += 1
        for fault in (warning for warning in document.warnings if warning.startswith(INPUT_WARNING)):
            self._faulty += 1
            if len(self._faults) < _LISTED:
                self._faults.append(f"{where}:{fault.removeprefix(INPUT_WARNING)}")

    @property
    def rows(self) -> int:
        return self._statuses.total()

    def summary(self, blank_rows: int) -> str:
        errors, foreign = self._statuses[Status.ERROR], self._foreign.total()
        lines = [
            f"{counted(self.rows, 'row')}: {self._statuses[Status.OK] - foreign:,} analysed, "
            + (f"{foreign:,} in other languages, " if foreign else "")
            + f"{self._statuses[Status.EMPTY]:,} empty, {counted(errors, 'error')}. "
            f"{counted(self._mentions, 'mention')}."
        ]
        if blank_rows:
            lines.append(f"Passed over {counted(blank_rows, 'blank line')}.")
        if foreign:
            found = ", ".join(f"{code} {count:,}" for code, count in self._foreign.most_common(_LISTED))
            lines.append(
                f"Left out {counted(foreign, 'row')} in a language other than the model's "
                f"({', '.join(self._languages)}): {found}{', ...' * (len(self._foreign) > _LISTED)}."
            )
        lines += _listed("read despite a fault", self._faults, self._faulty)
        lines += _listed(
            "not analysed, but kept in the results with the status 'error'", self._errors, errors
        )
        return "\n".join(lines)


def _listed(what: str, first: list[str], count: int) -> list[str]:
    if not count:
        return []
    more = [f"and {count - len(first):,} more"] if count > len(first) else []
    return [f"{counted(count, 'row')} {what}:", *(f"  {line}" for line in first + more)]
