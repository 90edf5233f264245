"""What calamine does not tell of an XLSX sheet: its size before it is loaded, and how some cells show."""

import io
import re
import zipfile
from xml.etree import ElementTree

from aspectra.errors import InputError

MAX_UNPACKED = 2**31
MAX_BLANK_CELLS = 1_000_000
"""Calamine keeps every cell up to the last filled one. More than this are refused, unless 1% are filled."""

_FORMATS = {"9": "0%", "10": "0.00%"}
_PADDED_OR_PERCENT = re.compile(r"00+(?:\\?[- ]0+)*|0(?:\.0+)?%")


class XlsxCells:
    """Knows nothing of a workbook in another format."""

    def __init__(self, name: str, content: bytes) -> None:
        self._name = name
        self._paths: dict[str | None, str] = {}
        if not content.startswith(b"PK"):
            return
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        if sum(entry.file_size for entry in self._zip.infolist()) > MAX_UNPACKED:
            raise InputError(f"{name} unpacks to over the limit of 2 GB. Save it as CSV.")
        targets = {
            e.get("Id"): e.get("Target", "") for e in self._find("_rels/workbook.xml.rels", "Relationship")
        }
        for sheet in self._find("workbook.xml", "sheet"):
            target = next((targets[v] for key, v in sheet.items() if key.endswith("}id")), "")
            self._paths[sheet.get("name")] = target[1:] if target.startswith("/") else f"xl/{target}"
        codes = _FORMATS | {
            e.get("numFmtId"): e.get("formatCode", "") for e in self._find("styles.xml", "numFmt")
        }
        styles = [codes.get(e.get("numFmtId"), "") for e in self._find("styles.xml", "cellXfs/{*}xf")]
        self._formats = {
            str(at): code for at, code in enumerate(styles) if _PADDED_OR_PERCENT.fullmatch(code)
        }

    def shown(self, sheet: str) -> dict[tuple[int, int], str]:
        """By row and column from 0: 007, 80%, errors, and text that Excel took for a formula."""
        if sheet not in self._paths:
            return {}
        xml = self._zip.read(self._paths[sheet])
        size = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+\d+)"', xml)
        rows, columns = _place(size[1].decode()) if size else (0, 0)
        dense = 0 < rows * columns < max(MAX_BLANK_CELLS, len(xml))
        if dense and not self._formats and not re.search(rb'<f[ >]|t="e"', xml):
            return {}
        shown: dict[tuple[int, int], str] = {}
        filled = rows = columns = 0
        for _, cell in ElementTree.iterparse(io.BytesIO(xml)):
            if cell.tag.endswith("}row"):
                cell.clear()
            elif cell.tag.endswith("}c") and len(cell) and "r" in cell.attrib:
                row, column = _place(cell.attrib["r"])
                filled, rows, columns = filled + 1, max(rows, row + 1), max(columns, column + 1)
                if text := self._text(cell):
                    shown[row, column] = text
        if rows * columns > max(MAX_BLANK_CELLS, 100 * filled):
            raise InputError(
                f"The sheet {sheet!r} of {self._name} has a stray cell as far out as row {rows:,} or column "
                f"{columns:,}, which makes over {MAX_BLANK_CELLS:,} blank cells. Delete it."
            )
        return shown

    def _text(self, cell: ElementTree.Element) -> str | None:
        kind, code = cell.get("t", "n"), self._formats.get(cell.get("s", ""))
        value, formula = cell.findtext("{*}v", ""), cell.findtext("{*}f", "")
        if formula and (value == "#NAME?" or (kind == "n" and not value)):
            return formula if formula[0] in "+-" else f"={formula}"
        if kind == "e":
            return value
        if kind != "n" or code is None or not re.fullmatch(r"-?\d+(\.\d+)?([Ee][-+]?\d+)?", value):
            return None
        if code.endswith("%"):
            return f"{float(value):.{max(0, len(code) - 3)}%}"
        digits = iter(value.zfill(code.count("0")))
        fits = value.isdigit() and len(value) <= code.count("0")
        return re.sub("0", lambda _: next(digits), code.replace("\\", "")) if fits else None

    def _find(self, path: str, tag: str) -> list[ElementTree.Element]:
        if f"xl/{path}" not in self._zip.namelist():
            return []
        return ElementTree.fromstring(self._zip.read(f"xl/{path}")).findall(f".//{{*}}{tag}")


def _place(reference: str) -> tuple[int, int]:
    """(6, 1) for "B7"."""
    letters = reference.rstrip("0123456789")
    column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(reference[len(letters) :] or 1) - 1, column - 1
