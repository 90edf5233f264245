"""Finding columns: by name in any case, and those that hold the reviews."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from aspectra.errors import InputError
from aspectra.inputs.names import (
    ABOUT,
    REPLY,
    TEXT,
    TITLE,
    fold,
    is_question,
    meaning_of,
    names_text,
    spelled,
)
from aspectra.inputs.rows import Table, as_lines, cell_text
from aspectra.inputs.wording import CLAUSE, FAULT, PRAISE, is_blank_answer, vocabulary, word_count

PRODUCT = vocabulary("""
    products? productid items? sku asin model variation variant app appid package game book movie film course
    hotel restaurant business store shop branch venue property listing place company employer firm brand
    produkt(?:name)? artikel filiale produit article magasin établissement producto artículo tienda prodotto
    articolo negozio winkel produto loja товар* продукт* магазин 商品 产品 店铺 门店 酒店
""")
PERSONAL = vocabulary("""
    reviewer author user username customer guest respondent employee agent profile first last surname nickname
    e_?mail mail phone mobile address street postcode zip ip job birth* gender kunde autor auteur client
    cliente nachname vorname adresse dirección indirizzo endereço автор адрес 用户 姓名 地址
""")

_COPY = vocabulary("""
    translat* english en original clean* (?:pre)?processed lemma* tokeni?* html raw snippet
""")
_OWN_DETAILS = vocabulary("your_(?:\\w+_)?(?:name|address|phone|job|role)")
_WHY = vocabulary("""
    why reasons? explanation warum grund begründung pourquoi raison por_qu[eé] motivo perché waarom reden
    toelichting почему причина 原因 为什么
""")
_ELSE = vocabulary("others? anything_else sonstiges autres? otros? altro overig outros? другое 其他")
_NO = re.compile(r"(?i)(?:no|nein|non|nee|não|нет)\.?")
_TO_A_CUSTOMER = re.compile(
    r"(?i)^(?:dear\b|(?:hi|hello) \w+,)|thank(?:s| you)(?: \w+ much)? for (?:your|sharing|taking|letting)"
    r"|we(?: are|['’]re) (?:\w+ )?(?:sorry|glad)|sorry (?:to hear|about)|dank für ihre|merci pour votre"
    r"|gracias por [st]u|спасибо за (?:ваш )?отзыв|感谢您"
)
_CHOICE = re.compile(
    r"(?i)(?:(?:very|somewhat|quite|extremely|strongly|slightly|not|at all|neither|nor|(?:dis|un)?satisfied"
    r"|(?:dis)?agree|(?:un)?likely|neutral|excellent|good|fair|average|poor|yes|maybe|true|false|ja"
    r"|oui|s[ií]|да|positive|negative)\b\W*)+"
)


def match_column(columns: Iterable[str], name: str) -> str | None:
    """The column called `name`, or None. Case, spaces, hyphens and underscores count only to break a tie."""
    matches = [column for column in columns if fold(column) == fold(name)]
    if name in matches:
        return name
    if len(matches) > 1:
        raise InputError(f"{name!r} could mean the columns {listed(matches)}. Give the exact spelling.")
    return matches[0] if matches else None


def find_column(columns: Iterable[str], name: str, source: str) -> str:
    """As `match_column`, but raises an `InputError` that lists the columns of the file `source`.

    A column with two headers, such as "Q2: Why?", also goes by either.
    """
    columns = tuple(columns)
    halves = [column for column in columns if fold(name) in map(fold, column.split(": ", 1))]
    found = match_column(columns, name) or (halves[0] if len(halves) == 1 else None)
    if found is None:
        raise InputError(f"{source} has no column {name!r}. Its columns are: {listed(columns)}.")
    return found


def listed(columns: Iterable[str]) -> str:
    names = [repr(column[:60]) for column in columns]
    return ", ".join(names[:40]) + (f" and {len(names) - 40} more" if len(names) > 40 else "") or "none"


@dataclass(frozen=True, slots=True)
class _Column:
    """A column's first `cells`, and the `answers` among them. `words` is None when there are none."""

    name: str
    label: str
    cells: Sequence[str]
    answers: Sequence[str]
    words: float | None

    @classmethod
    def of(cls, table: Table, name: str) -> "_Column":
        values = [row.cells.get(name) for row in table.head]
        if meaning_of(name):
            values = list(map(as_lines, values))
        cells = [cell_text(value)[:300].strip() for value in values]
        kept = [
            (value, cell)
            for value, cell in zip(values, cells, strict=True)
            if not (is_blank_answer(cell) or _NO.fullmatch(cell))
        ]
        counts = [
            word_count(cell)
            if isinstance(value, str) and not re.match(r'[\[{]["\'{]|\w+://\S+$', cell)
            else 0
            for value, cell in kept
        ]
        return cls(name, spelled(name), cells, [cell for _, cell in kept], fmean(counts) if counts else None)

    def share(self, test: Callable[[str], object]) -> float:
        return fmean([bool(test(answer)) for answer in self.answers] or [0])

    @property
    def is_worded(self) -> bool:
        """Neither numbers nor the steps of a scale."""
        return self.words is None or (self.words > 0.5 and self.share(_CHOICE.fullmatch) < 0.8)

    @property
    def is_prose(self) -> bool:
        """Written by each person anew: neither chosen from a list, nor names and addresses."""
        words = self.words or 0
        if words < 1.5 or not self.is_worded or self.share(is_capitalised) >= 0.8:
            return False
        if self.share(lambda cell: cell[-1] in ".!。！") >= 0.5:
            return True
        pieces = Counter(piece.strip().lower() for cell in self.answers for piece in re.split("[,;]", cell))
        once = sum(count == 1 for count in pieces.values()) / pieces.total()
        if words < 4 and self.share(re.compile(r"\d").search) > 0.5:
            return False
        return once >= (0.3 if words >= 4 or len(self.answers) >= 30 else 0.7)


def find_text_columns(table: Table) -> list[str]:
    """The columns that hold what people wrote, going by names and by the first rows. A title comes first."""
    if len(table.columns) == 1:
        return [*table.columns]
    columns = [_Column.of(table, name) for name in table.columns]
    named = [
        column
        for column in columns
        if names_text(column.name) and (column.words is None or column.words > 0.5)
    ]
    if any(column.words and _is_plainly_named(column) for column in named):
        named = [c for c in named if _is_plainly_named(c) or c.is_prose or c.share(_has_a_view) > 0.3]
    own = [c for c in named if not _COPY.search(c.label) and c.share(_TO_A_CUSTOMER.search) < 0.5]
    named = own or named[:1]
    found = [c for c in columns if (c in named and ((c.words or 0) >= 3 or c.is_prose)) or _is_answered(c)]
    titles = [column for column in columns if _is_review_title(column, columns)]
    others = [
        c
        for c in columns
        if (c.words and not any(p.search(c.label) for p in (ABOUT, TITLE, PRODUCT, PERSONAL)))
        or (
            c.is_prose
            and c.share(_has_a_view) > 0.5
            and not (TITLE.search(c.label) or PRODUCT.search(c.label))
        )
    ]
    if not any(column.words for column in found):
        prose = [c for c in others if not REPLY.search(c.label) and (c.words or 0) >= 3 and c.is_prose]
        longest = max((column.words or 0 for column in prose), default=0)
        lone = [column for column in others if (column.words or 0) >= (3 if len(others) > 1 else 1.5)]
        found += (
            [c for c in prose if 3 * (c.words or 0) > longest] or named or (lone if len(lone) == 1 else [])
        )
    found += [column for column in named if column.words is None]  # Later rows may have some.
    if not found and not any(column.is_prose for column in titles):
        raise InputError(
            f"It is not plain which column of {table.name} holds the reviews. Name it with --text-column. "
            f"Its columns are: {listed(table.columns)}."
        )
    return list(dict.fromkeys(c.name for c in (*titles, *(c for c in columns if c in found))))


def _is_plainly_named(column: _Column) -> bool:
    """As "customer review" is, and "review person" is not."""
    return bool(TEXT.search(column.label.split()[-1]) or meaning_of(column.name))


def _is_answered(column: _Column) -> bool:
    """Whether `column` has the answers to an open question."""
    if meaning_of(column.name):
        return column.is_worded and not _COPY.search(column.label)
    replies = REPLY.search(column.label) and "?" not in column.name
    if replies or _OWN_DETAILS.search(column.label):
        return False
    if not is_question(column.name):
        asks = _WHY.search(column.label) or _ELSE.fullmatch(column.label)
        return bool(asks and column.is_prose and not PRODUCT.search(column.label))
    invites = TEXT.search(column.label) and not ABOUT.search(column.label) and "?" in column.name
    terse = _WHY.search(column.label) and len(set(column.answers)) >= 0.7 * len(column.answers)
    return column.is_prose or bool((invites or terse) and column.is_worded)


def _is_review_title(column: _Column, columns: Sequence[_Column]) -> bool:
    """A bare "title" may as well be the product's name, which only its cells can tell."""
    rest = re.sub(
        r"\b(properties|attributes|data|node|fields|de|du|del|la|da|l)\b", "", TITLE.sub("", column.label)
    )
    if not TITLE.search(column.label) or column.words == 0:
        return False
    if rest.strip():
        return TEXT.fullmatch(rest.strip()) is not None
    if column.label in ("summary", "headline", "subject"):
        return len(column.answers) < 20 or column.is_prose or column.share(_has_a_view) > 0.3
    if any(c is not column and TITLE.search(c.label) and TEXT.search(c.label) for c in columns):
        return False
    if any(_names_the_same(column, other) for other in columns if PRODUCT.search(other.label)):
        return False
    repeats = 3 * len(set(column.answers)) <= 2 * len(column.answers) and len(column.answers) > 0
    capitalised = column.share(is_capitalised) >= 0.8
    if column.share(_judges if capitalised else _has_a_view) > 0.3:
        return not (repeats and capitalised and (column.words or 0) > 2)
    several = column.share(lambda cell: " " in cell) >= 0.5
    return not (repeats or (capitalised and several and not any(PRODUCT.search(c.label) for c in columns)))


def _names_the_same(title: _Column, product: _Column) -> bool:
    pairs = [pair for pair in zip(product.cells, title.cells, strict=True) if all(pair)]
    return len({key for key, _ in pairs}) == len(set(pairs)) < len(pairs)


def _judges(cell: str) -> bool:
    return bool("!" in cell or PRAISE.search(cell.lower()) or FAULT.search(cell.lower()))


def _has_a_view(cell: str) -> bool:
    return _judges(cell) or CLAUSE.search(cell.lower()) is not None


def is_capitalised(cell: str) -> bool:
    """As names of people, places and products are."""
    words = [word for word in cell.split() if len(word) > 3 and word[0].isalpha()] or [cell]
    return all(word[0].isupper() for word in words) and not cell.isupper() and cell[-1] not in ".!?"
