"""Where sentences start."""

import re

import sentencex

# A line break ends a sentence, unless the next line goes on in lower case, as wrapped text does.
_LINE_BREAK = re.compile(r"[\r\n\u2028\u2029](?=[ \t]*[^\sa-z])")
_ABBREVIATION = re.compile(r"\b(?:approx|appx|esp|incl|excl|qty|oz|lbs?|ft|hrs?|mins?)\.\s*$", re.IGNORECASE)
_ODD_SPACE = re.compile(r"[^\S \n]")
_CHUNK = 20_000


def sentence_starts(text: str, language: str) -> list[int]:
    """The offset of each sentence of `text`, in order. The first is 0."""
    starts = {0, *(found.end() for found in _LINE_BREAK.finditer(text))}
    spaced = _ODD_SPACE.sub(" ", text)
    # The splitter's time grows faster than its input, so it gets long text a chunk at a time.
    at = 0
    while at < len(spaced):
        chunk = spaced[at : at + _CHUNK]
        found = [at + part["start_index"] for part in sentencex.get_sentence_boundaries(language, chunk)][1:]
        starts.update(start for start in found if not _continues(spaced, start))
        at = found[-1] if found and at + _CHUNK < len(spaced) else at + _CHUNK
    return sorted(starts)


def _continues(text: str, start: int) -> bool:
    """Whether the full stop before `start` only ended an abbreviation that the splitter does not know."""
    return not text[start : start + 1].isupper() and bool(
        _ABBREVIATION.search(text, max(0, start - 12), start)
    )
