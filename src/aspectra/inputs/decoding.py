"""From bytes to lines of text, in whatever encoding a file was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from aspectra.errors import InputError
from aspectra.inputs.rows import Log

_MARKS = (  # The UTF-32 mark starts with the UTF-16 one, so it comes first.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def decode_lines(stream: BinaryIO, start: bytes, name: str, encoding: str | None, log: Log) -> Iterator[str]:
    """The lines of `stream`, whose first bytes are `start`, each with its own line end.

    Without an `encoding` or a byte-order mark, the text is UTF-8, and any byte that is not is cp1252.
    Deciding by the byte needs no second pass, and suits a file that was pieced together from both.
    """
    encoding = encoding or _wide_encoding(start)
    if encoding is None and len(_CONTROL_BYTES.findall(start)) > max(8, len(start) // 20):
        raise InputError(f"{name} is not a text file. Save it as CSV, XLSX, JSON Lines or Parquet.")
    try:
        text = io.TextIOWrapper(
            stream, encoding or "utf-8", "strict" if encoding else "surrogateescape", newline=""
        )
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Try utf-8, cp1252 or shift_jis.") from None
    noticed = False
    try:
        for number, line in enumerate(text, 1):
            if encoding is None and _NOT_UTF8.search(line):
                line = line.translate(_CP1252)
                if not noticed:
                    noticed = True
                    log.notices.append(
                        f"not UTF-8 at line {number}, so read as cp1252 (Windows). "
                        "If letters look wrong, give --encoding."
                    )
            yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError as error:
        raise InputError(
            f"{name} is not valid {encoding} ({error}). It is cut short, or needs another --encoding."
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # The stream is the caller's to close.


def _wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, from a byte-order mark or from the zero bytes of Latin letters."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 and min(even, odd) <= len(start) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
