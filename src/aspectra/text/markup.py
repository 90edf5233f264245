"""Reading past HTML, BBCode, Markdown and terminal colours, without losing the way back to the original."""

import html
from collections.abc import Sequence

import regex

_BREAKS = "br|p|div|li|ul|ol|hr|h[1-6]|tr|td|table|blockquote"
_INLINE = "a|b|i|u|em|strong|span|font|img|sup|sub"
_ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?"""
_TERMINAL = r"\x1b(?:\[[0-9;:?]*[a-z]|\(B|\][^\x07\x1b]*(?:\x07|\x1b\\))"
_MARKUP = regex.compile(
    r"(?=[<&\[\x1b])(?:"
    rf"(?P<break></?(?:{_BREAKS}){_ATTRIBUTES}>|&lt;br\s?/?&gt;|\[/?(?:h[1-6]|hr|o?list|quote|\*)\])"
    rf"|(?P<inline></?(?:{_INLINE}){_ATTRIBUTES}>|\[/?(?:[biu]|strike|spoiler|url(?:=[^\s\[\]]+)?)\])"
    rf"|(?P<colour>(?:{_TERMINAL})+)"
    r"|&(?:amp;){0,2}(?:#[0-9]{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,7});)",
    regex.IGNORECASE,
)
_LETTER = r"[\w--[_\p{Han}\p{Hiragana}\p{Katakana}]]"  # Of a script with spaces between its words.
_IS_LETTER = regex.compile(rf"(?V1){_LETTER}")
_SURROGATE = regex.compile("[\ud800-\udfff]")

_MAY_BE_MARKDOWN = regex.compile(r"[*_~`#>\[]")
# Only pairs count, so that "5* hotel" and "f***" stay as they are.
_EMPHASIS = regex.compile(
    rf"(?V1)(?<!{_LETTER})(?P<open>(?P<sign>[*_~`])(?<!(?P=sign){{2}})(?P=sign){{0,2}}+)(?<!(?<!~)~)"
    rf"(?=[^\w\s]{{0,4}}\w)(?P<words>(?:(?!(?P=sign)).)++)(?<=\S)(?P<close>(?P=open))(?!{_LETTER}|(?P=sign))"
)
_LINK = regex.compile(r"(?P<open>!?\[)(?P<words>[^\[\]\n]*+)(?P<close>\]\([^\s()\[]*[/.#][^\s()\[]*+\))")
_BLOCK = regex.compile(r"(?m)^[ \t]*+(?:(?P<quoted>(?:> )+)|#{1,6} |\* |```\w*\r?$)")


def plain(text: str) -> tuple[str, Sequence[int]]:
    """The text as a reader would see it, and where each of its characters starts in the original.

    The offsets have one more entry, for the end. A tag becomes one white space, an entity its character, and
    Markdown's signs as many white spaces. Lone surrogates, which native libraries refuse, become U+FFFD.
    """
    text = _SURROGATE.sub("\ufffd", text)
    pieces: list[str] = []
    offsets: list[int] = []
    done = 0
    for found in _MARKUP.finditer(text):
        character = _stand_in(found)
        if len(character) <= 1 and (character or found["colour"]):
            pieces += text[done : found.start()], character
            offsets += range(done, found.start() + len(character))
            done = found.end()
    if not pieces:
        return _without_markdown(text), range(len(text) + 1)
    return _without_markdown("".join(pieces) + text[done:]), [*offsets, *range(done, len(text) + 1)]


def _stand_in(found: regex.Match[str]) -> str:
    if found["colour"]:  # A search tool colours part of a word.
        before, after = (_IS_LETTER.match(found.string, at) for at in (found.start() - 1, found.end()))
        return "" if found.start() and before and after else " "
    if found["break"] or found["inline"]:
        return "\n" if found["break"] else " "
    return html.unescape(html.unescape(html.unescape(found[0])))  # It may be escaped again, as `&amp;quot;`.


def _without_markdown(text: str) -> str:
    if not _MAY_BE_MARKDOWN.search(text):
        return text
    text = _BLOCK.sub(lambda found: ("" if found["quoted"] else "\n").ljust(len(found[0])), text)
    for pair in (_LINK, _EMPHASIS, _EMPHASIS):  # Emphasis nests.
        text = pair.sub(_words_alone, text)
    return text


def _words_alone(found: regex.Match[str]) -> str:
    return " " * len(found["open"]) + found["words"] + " " * len(found["close"])
