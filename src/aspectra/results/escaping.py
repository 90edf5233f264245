r"""Keeping users' text inert in files that spreadsheets and terminals open, in ways that can be undone.

A character that a format cannot hold, or that would act on a terminal, is spelled `\u{1b}`. Where the text
itself has `\u{`, that backslash is spelled so too, which makes the spelling reversible.
"""

import re

_ALWAYS = r"\\(?=u\{)|[\ud800-\udfff]"
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"
# Workbooks give `_x000D_` a meaning, and XlsxWriter takes a string in <r>...</r> for ready-made XML.
_WORKBOOK = r"[\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})|^<(?=r>)"

FOR_PARQUET = re.compile(_ALWAYS)
FOR_CSV = re.compile(f"{_ALWAYS}|{_CONTROLS}")
FOR_WORKBOOK = re.compile(f"{_ALWAYS}|{_CONTROLS}|{_WORKBOOK}")

_SPELLED = re.compile(r"\\u\{([0-9a-f]{1,4})\}")
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?")


def spell(text: str, characters: re.Pattern[str]) -> str:
    return characters.sub(lambda found: f"\\u{{{ord(found[0]):x}}}", text)


def unspell(text: str) -> str:
    return _SPELLED.sub(lambda found: chr(int(found[1], 16)), text)


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would evaluate `text`, once any leading apostrophes are gone."""
    return _FORMULA.match(text) is not None and _NUMBER.fullmatch(text) is None


def escape_csv(text: str) -> str:
    text = spell(text, FOR_CSV)
    return f"'{text}" if is_formula(text) else text


def unescape_csv(text: str) -> str:
    return unspell(text[1:] if text.startswith("'") and is_formula(text[1:]) else text)
