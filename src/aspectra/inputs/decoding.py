"""From bytes to lines of text."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from aspectra.errors import InputError
from aspectra.inputs.rows import MAX_LINE, Log

_MAX_JSON_LINE = 200_000_000  # A whole document may be on one.
# Among all encodings, a file with few accents is too often taken for a rare one.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman"),
    *("cp1251", "koi8-r", "gb18030", "big5", "cp932", "euc-jp", "cp949"),
)


def decode_lines(stream: BinaryIO, start: bytes, name: str, encoding: str | None, log: Log) -> Iterator[str]:
    """The lines of `stream`, each with its own line end. Without an `encoding`, `start` tells it."""
    if encoding is None:
        import chardet

        # A terminal's colour codes would make a small file look binary.
        encoding = chardet.detect(start.replace(b"\x1b", b" "), include_encodings=_USUAL)["encoding"]
        if encoding is None:
            raise InputError(f"{name} is not a text file. Save it as CSV or XLSX, or give --encoding.")
        if encoding == "ascii":
            encoding = "utf-8"  # Only the start of a pipe has been seen.
        elif not encoding.lower().startswith("utf"):
            log.notices.append(f"read as {encoding}. If letters look wrong, give --encoding.")
    try:
        text = io.TextIOWrapper(stream, encoding, newline="")
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Try utf-8, cp1252 or shift_jis.") from None
    limit = _MAX_JSON_LINE if start.lstrip(b"\xef\xbb\xbf").startswith((b"[", b"{")) else MAX_LINE
    try:
        for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
            if len(line) > limit:
                raise InputError(f"Line {number} of {name} is over the limit of {limit:,} characters.")
            yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError as error:
        raise InputError(
            f"{name} is not valid {encoding} ({error}). It is cut short, or needs another --encoding."
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # The stream is the caller's to close.
