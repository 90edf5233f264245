"""Where sentences start."""

import regex
import sentencex

# A line break ends a sentence, unless the next line goes on in lower case, as wrapped text does.
_LINE_BREAK = regex.compile(r"(?:\r\n?+|[\n\u2028\u2029])(?![ \t]*+\p{Ll})")
# The splitter never ends a sentence between two of these, and reviews hold ":(", 15" and whole quoted texts.
_PAIRED = regex.compile(r"(?V1)[[\p{Quotation_Mark}\p{Ps}\p{Pe}`<>]--['’]]|(?<!\p{L})['’]|['’](?!\p{L})")
_ODD_SPACE = regex.compile(r"[^\S \n]")
# These four are matched backwards, from where the splitter starts a sentence.
_OPENERS = regex.compile(r"""(?r)(?<=\s)[\p{Quotation_Mark}\p{Ps}`<]{1,4}|[\p{Ps}“‘]{1,4}""")
_CLOSED = regex.compile(r"(?r)[!?.][\p{Quotation_Mark}\p{Pe}]{1,4}\s{1,4}")
_MONSIEUR = regex.compile(r"(?r)(?<!taille |en )\bM\.\s")
_ABBREVIATION = regex.compile(
    r"(?ri)\b(?:approx|appx|esp|incl|excl|qty|oz|lbs?|ft|hrs?|mins?|(?:\p{L}\.){1,3}\p{L})\.\s{0,4}"
)
# The splitter takes many words for abbreviations: "me." for Maine, "no.", Spanish "bien.", Italian "app.".
_LEAD_INS = "vs|eg|ie|esp|incl|approx|mrs?|ms|dr|st|sra?|sig|dhr|prof|ул|им"
_ENDED = regex.compile(
    r"(?=[.…])(?:(?<=\b(?:me|ok|bien|app|top))\.\s++"
    rf"|(?:…|(?<=(?<![\w.])\p{{Ll}}{{2,8}})(?<!\b(?:{_LEAD_INS}))\.)\s++(?=\p{{Lu}}))"
)
# These two are matched at a full stop.
_WITHIN = regex.compile(r"\.(?:com|net|org)\b|(?<=\b\p{L})\.\p{L}\.|(?<=\bM)\.\s")
_AFTER_LEAD_IN = regex.compile(rf"(?i)(?<=\b(?:{_LEAD_INS}))\.")
_CHUNK = 20_000


def sentence_starts(text: str, language: str) -> list[int]:
    """The offset of each sentence of `text`, in order, by the rules of `language`. The first is 0."""
    bare = _PAIRED.sub(" ", _ODD_SPACE.sub(" ", text))
    # In German, a capital after a full stop may only be a noun's.
    proposed = [] if language == "de" else [found.end() for found in _ENDED.finditer(bare)]
    # The splitter's time grows faster than its input, so it gets long text a chunk at a time.
    at = 0
    while at < len(bare):
        chunk = bare[at : at + _CHUNK]
        found = [at + part["start_index"] for part in sentencex.get_sentence_boundaries(language, chunk)][1:]
        proposed += found
        at = found[-1] if found and at + _CHUNK < len(bare) else at + _CHUNK
    starts = {_with_openers(text, start) for start in proposed if not _continues(text, start, language)}
    starts.update(found.end() for found in _LINE_BREAK.finditer(text))
    return sorted({0, *(start for start in starts if start < len(text))})


def within_clause(text: str, stop: int) -> bool:
    """Whether the full stop at `stop` is part of an abbreviation or of a site's name."""
    if _WITHIN.match(text, stop) or _AFTER_LEAD_IN.match(text, stop):
        return True
    return (
        bool(_ABBREVIATION.match(text, 0, stop + 1)) and not text[stop + 1 : stop + 3].strip()[:1].isupper()
    )


def _continues(text: str, start: int, language: str) -> bool:
    """Whether the mark before `start` only ended an abbreviation, or words quoted within a sentence."""
    following = text[start : start + 1]
    if language == "fr" and _MONSIEUR.match(text, 0, start):
        return True
    if following.islower() and _CLOSED.match(text, 0, start):
        return True
    return not following.isupper() and bool(_ABBREVIATION.match(text, 0, start))


def _with_openers(text: str, start: int) -> int:
    found = _OPENERS.match(text, 0, start)
    return found.start() if found else start
