"""Which of a table's first rows name its columns, and by what names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from statistics import median_low, multimode

from aspectra.inputs.names import (
    ADDRESSED,
    TEXT,
    fold,
    is_question,
    is_text_name,
    meaning_of,
    names_text,
    spelled,
)
from aspectra.inputs.rows import ReadOptions
from aspectra.inputs.wording import FAULT, PRAISE, is_blank_answer, word_count

Rows = Sequence[Sequence[str]]

_HEADER_WITHIN = 30
_NUMBER_OR_DATE = re.compile(r"[-+$€£]?\d[\d\s.,:/%TZ+-]*(?:[AP]M|UTC)?")
_SENTENCE = re.compile(r"(?s)(?=.*\s).*[^\W\d_]{4}[.!]|.*[!。！]")
_ANSWER = re.compile(r"(?i)(open[- ]ended )?(response|answer|beantwortung|réponse|respuesta|risposta)")


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """The commonest number of cells in the rows that hold something."""
    return max(multimode(len(row) for row in rows if _size(row)), default=0)


def is_number_or_date(value: str) -> bool:
    return _NUMBER_OR_DATE.fullmatch(value.strip()) is not None


def numeric_columns(rows: Rows) -> set[int]:
    """The positions at which most cells are numbers or dates."""
    filled = [(at, cell) for row in rows for at, cell in enumerate(row) if cell.strip() and cell[0] != "{"]
    numbers = Counter(at for at, cell in filled if is_number_or_date(cell))
    return {at for at, count in Counter(at for at, _ in filled).items() if numbers[at] > 0.6 * count}


def find_header(rows: Rows, options: ReadOptions) -> int | None:
    """The index of the header among a table's first rows, or None when it has none.

    A row that names the text column wins. Otherwise it is the fullest row of labels, provided that every
    row above it is less full, as titles and export details are.
    """
    if options.header_row is not None:
        return options.header_row - 1 if 0 < options.header_row <= len(rows) else None
    width = usual_width(rows)
    usual_size = median_low([size for row in rows if (size := _size(row))] or [0])
    ranked: list[tuple[int, int, int]] = []
    fullest = 0
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        size = _size(row)
        if size >= fullest and (size > 1 or size == usual_size == 1):
            named = [cell for cell in row if is_text_name(cell, options.text_column)]
            plain = named and not any(is_number_or_date(cell) or is_review(cell) for cell in row)
            # "Negative" and "Complaint" name columns, and fill them too.
            sure = options.text_column or any(TEXT.search(spelled(cell)) for cell in named)
            data = not options.text_column and any(_heads(rows[-at:index], size) for _, _, at in ranked)
            if named and not data and bool(plain) + bool(sure) + (size > fullest) > 1:
                ranked.append((2, size, -index))
            elif size > fullest and 2 * size >= usual_size and _is_labels(row, rows[index + 1 :]):
                ranked.append((int(size <= width), size, -index))
        fullest = max(fullest, size)
    if not ranked:
        return None
    header = -max(ranked)[2]
    above = rows[header - 1] if header else ()
    wide = _size(above) > max(2, _size(rows[header]) // 2)
    return header - (wide and _goes_on(above, rows[header], rows[header + 1 :]))


def column_names(rows: Rows) -> tuple[list[str], int]:
    """The names in the header that starts `rows`, and how many rows it fills: surveys have up to three."""
    names, height = [cell.strip() for cell in rows[0]], 1
    while height < min(3, len(rows)) and _goes_on(rows[0], rows[height], rows[height + 1 :]):
        pairs = list(zip_longest(names, map(str.strip, rows[height]), fillvalue=""))
        names, height, question = [], height + 1, ""
        for (top, sub), (next_top, next_sub) in zip(pairs, [*pairs[1:], ("", "")], strict=True):
            question = top or question
            shared = not top or (next_sub and not next_top)
            adds = sub and fold(sub) != fold(top) and not sub.startswith("{") and not _ANSWER.fullmatch(sub)
            joined = adds and (shared or is_question(top) or is_question(sub))
            names.append(f"{question}: {sub}".removeprefix(": ") if joined else top)
    return names, height


def is_review(cell: str) -> bool:
    """Whether `cell` says something, where a label would name or ask something."""
    cell = cell.strip()[:300]
    if "?" in cell or "？" in cell or ADDRESSED.search(cell.lower()) or is_text_name(cell):
        return False
    judges = PRAISE.search(cell.lower()) or FAULT.search(cell.lower())
    return bool(judges or _SENTENCE.fullmatch(cell) or word_count(cell) > (6 if cell[:1].isupper() else 3))


def _heads(above: Rows, size: int) -> bool:
    """Whether the labels that start `above` head the next row too, though a cell of it is "Content".

    They may also be export details, which come in pairs, or a line of headings right above the header.
    """
    return (
        _size(above[0]) == size
        and _size(above[-1]) > 0
        and any(re.search("[?？]", cell) or (size != 2 and len(above) > 1) for cell in above[0])
    )


def _is_labels(row: Sequence[str], below: Rows) -> bool:
    cells = [cell.strip() for cell in row]
    if _size(row) == 1:
        label = "".join(cells)
        asks = "?" in label and (ADDRESSED.search(label.lower()) or meaning_of(label))
        code = re.fullmatch(r"[A-Za-z]+[_\d]\w*|0", label)
        return bool(
            asks or code or (names_text(label) and not is_review(label) and not re.search("[,;|\t]", label))
        )
    numeric = [cells[at] for at in numeric_columns(below) if at < len(cells)]
    if (
        numeric
        and not any(is_number_or_date(cell) for cell in numeric)
        and not all(map(is_blank_answer, numeric))
    ):
        return True
    recurs = any(
        other != row and any(a == b != "" for a, b in zip(row, other, strict=False)) for other in below
    )
    return not recurs and not any(is_number_or_date(cell) or is_review(cell) for cell in cells)


def _goes_on(top: Sequence[str], row: Sequence[str], below: Rows) -> bool:
    """Whether `row` is a further row of the header `top`: questions, kinds of answer, choices or codes."""
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(top, row, fillvalue="")]
    filled = [(name, cell) for name, cell in pairs if cell]
    numeric = {at: pairs[at] for at in numeric_columns(below) if at < len(pairs)}
    if len(pairs) < 2 or not filled or any(is_number_or_date(cell) for _, cell in numeric.values()):
        return False
    gap = any(
        name and not cell and all("".join(other[at : at + 1]) for other in below if _size(other))
        for at, (name, cell) in numeric.items()
    )
    return (
        all(cell.startswith('{"') for _, cell in filled)
        # Without a column of numbers to tell them apart, a bare "Response" is as likely a row's topic.
        or any((answer := _ANSWER.fullmatch(cell)) and (numeric or answer[1]) for _, cell in filled)
        or any(
            cell and (fold(cell) == fold(name) or (word_count(cell) > 1 and "?" in cell))
            for name, cell in numeric.values()
        )
        or 2 * sum(re.match(r"(?i)q\w*\d", name) is not None and "?" in cell for name, cell in filled)
        > len(filled)
        or (gap and any(cell and not name and not is_review(cell) for name, cell in pairs[1:]))
    )


def _size(row: Sequence[str]) -> int:
    """Filled cells, and the unnamed index column that data frames write first."""
    filled = [bool(cell.strip()) for cell in row]
    return sum(filled) + (filled[:2] == [False, True])
