"""Reading past the HTML that review exports carry, without losing the way back to the original."""

import html
import re
from collections.abc import Sequence

_BREAKS = "br|p|div|li|ul|ol|hr|h[1-6]|tr|td|table|blockquote"
_INLINE = "a|b|i|u|em|strong|span|font|img|sup|sub"
_ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?"""
_MARKUP = re.compile(
    rf"(?P<break></?(?:{_BREAKS}){_ATTRIBUTES}>|&lt;br\s?/?&gt;)"
    rf"|(?P<inline></?(?:{_INLINE}){_ATTRIBUTES}>)"
    r"|&(?:amp;){0,2}(?:#[0-9]{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,7});",
    re.IGNORECASE,
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def plain(text: str) -> tuple[str, Sequence[int]]:
    """The text as a reader would see it, and where each of its characters starts in the original.

    The offsets have one more entry, for the end. A tag becomes one white space and an entity its character.
    Lone surrogates, which native libraries refuse, become U+FFFD.
    """
    text = _SURROGATE.sub("\ufffd", text)
    pieces: list[str] = []
    offsets: list[int] = []
    done = 0
    for found in _MARKUP.finditer(text):
        character = "\n" if found["break"] else " " if found["inline"] else _unescape(found[0])
        if len(character) == 1:
            pieces += text[done : found.start()], character
            offsets += range(done, found.start() + 1)
            done = found.end()
    if not pieces:
        return text, range(len(text) + 1)
    return "".join(pieces) + text[done:], [*offsets, *range(done, len(text) + 1)]


def _unescape(entity: str) -> str:
    """Undo an entity that may have been escaped again, as in `&amp;quot;`."""
    return html.unescape(html.unescape(html.unescape(entity)))
