"""Segments: the sentences, or windows of a long sentence, that an encoder reads one at a time."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import regex
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from aspectra.text.markup import plain
from aspectra.text.sentences import sentence_starts
from aspectra.text.words import WORD
from aspectra.types import Span

MARK, LETTERS, EMOJI = 0, 1, 2
"""Kinds of word. A predicted span starts and ends on `LETTERS`, and holds no `EMOJI`."""

_KINDS = {"word": LETTERS, "emoji": EMOJI, "clitic": MARK, "mark": MARK}
_WORD_TOKENS = 16
_WORD_CHARACTERS = 80
_JOINED = regex.compile(r"\p{Han}|(?<=\p{L}['’])")  # Words that are never written after a space.
_FLOOD = regex.compile(r"([^\p{L}\p{N}]{32})([^\p{L}\p{N}]+)([^\p{L}\p{N}]{16})")
_STRAIGHT = str.maketrans("’‘“”", "''\"\"")


class _Word(NamedTuple):
    start: int
    end: int
    kind: int
    tokens: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Segment:
    """Word `i` is `text[starts[i]:ends[i]]`, and `tokens[edges[i]:edges[i + 1]]` to the model.

    Windows overlap, but each word is `owned` by one: the window that shows most of its context.
    """

    tokens: tuple[int, ...]
    edges: tuple[int, ...]
    starts: tuple[int, ...]
    ends: tuple[int, ...]
    kinds: tuple[int, ...]
    owned: range

    @property
    def has_letters(self) -> bool:
        return LETTERS in self.kinds

    def words_in(self, span: Span) -> range:
        """The words that share a character with `span`."""
        return range(bisect_right(self.ends, span.start), bisect_left(self.starts, span.end))

    def tokens_of(self, words: range) -> tuple[int, ...]:
        return self.tokens[self.edges[words.start] : self.edges[words.stop]]

    def reports(self, word: int | None) -> bool:
        """Whether this window, of those that overlap, reports a mention at `word`, or one without words."""
        return self.owned.start == 0 if word is None else word in self.owned

    def span(self, text: str, first: int, last: int) -> Span:
        return Span.of(text, self.starts[first], self.ends[last])


def _drained(flood: regex.Match[str]) -> str:
    """A long run of marks or emoji says no more than its ends do, and would cost as much as words."""
    kept = "\n" * ("\n" in flood[2])
    return flood[1] + kept.ljust(len(flood[2])) + flood[3]


class Segmenter:
    """Cuts texts into segments of at most `max_tokens` tokens, the same way in training and in use.

    Words are tokenised one by one. That ties tokens to characters exactly with any tokenizer, lets a cache do
    most of the work, and keeps a review that spells out "[SEP]" from producing that token.

    With `respace`, a word always counts as having a space before it and a mark never, so that a word has the
    same tokens everywhere, and "good." those of "good .".
    """

    def __init__(self, tokenizer: Tokenizer, max_tokens: int, language: str, respace: bool = False) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        self._language, self._respace = language, respace
        self._unigram = isinstance(tokenizer.model, Unigram)
        probe = tokenizer.encode("a")
        inner = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self._opening, self.closing = tuple(probe.ids[: inner[0]]), tuple(probe.ids[inner[-1] + 1 :])
        self._room = max_tokens - len(self._opening) - len(self.closing)
        self._tokens = lru_cache(maxsize=100_000)(self._tokenise)

    def __call__(self, text: str, language: str | None = None) -> list[Segment]:
        """`language` has the rules for sentences. By default it is the model's first."""
        visible, offsets = plain(text)
        visible = _FLOOD.sub(_drained, visible)
        found = list(WORD.finditer(visible))
        starts = [match.start() for match in found]
        cuts = {bisect_left(starts, start) for start in sentence_starts(visible, language or self._language)}
        segments: list[Segment] = []
        for first, stop in pairwise(sorted({*cuts, len(found)})):
            words: list[_Word] = []
            for match in found[first:stop]:
                start, end = match.span()
                kind = _KINDS[match.lastgroup or "mark"]
                if self._respace:
                    spaced = kind == LETTERS and not _JOINED.match(visible, start)
                else:
                    spaced = not words or visible[start - 1].isspace()
                tokens = self._tokens(match[0][:_WORD_CHARACTERS], spaced)
                if tokens:
                    words.append(_Word(offsets[start], offsets[end], kind, tokens))
            segments += self._windows(words)
        return segments

    def phrase(self, text: str) -> Segment | None:
        """A short phrase as one segment, whatever its punctuation. None if it has no word."""
        matches = WORD.finditer(plain(text)[0])
        words = [_Word(*match.span(), LETTERS, self._tokens(match[0], True)) for match in matches]
        return next(self._windows([word for word in words if word.tokens]), None)

    def pieces(self, text: str) -> tuple[int, ...]:
        """The tokens of a short text, without the special ones."""
        return tuple(token for word in text.split() for token in self._tokens(word, True))

    def paired(self, segment: Segment, first: int, last: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The two halves of the tokenizer's input for a pair: `segment`, and its words `first` to `last`."""
        aspect = segment.tokens_of(range(first, last + 1))[:_WORD_TOKENS]
        return (*segment.tokens[: segment.edges[-1]], *self._between), (*aspect, *self.closing)

    @cached_property
    def _between(self) -> tuple[int, ...]:
        probe = self._tokenizer.encode("a", "a")
        special = [token for token, flag in zip(probe.ids, probe.special_tokens_mask, strict=True) if flag]
        return tuple(special[len(self._opening) : len(special) - len(self.closing)])

    def _tokenise(self, word: str, spaced: bool) -> tuple[int, ...]:
        form = " " * spaced + unicodedata.normalize("NFC", word).translate(_STRAIGHT)
        if self._unigram and not spaced:  # SentencePiece would put a space before any text.
            normalizer = self._tokenizer.normalizer
            form = (normalizer.normalize_str(form) if normalizer else form).strip(" ▁")
            ids = [token.id for token in self._tokenizer.model.tokenize(form)]
        else:
            ids = self._tokenizer.encode(form, add_special_tokens=False).ids
        return tuple(ids[: min(_WORD_TOKENS, self._room)])

    def _windows(self, words: list[_Word]) -> Iterator[Segment]:
        """One segment for a sentence that fits, else windows that overlap by about a third."""
        edges = [0, *accumulate(len(word.tokens) for word in words)]
        first = owned_from = 0
        while owned_from < len(words):
            stop = bisect_right(edges, edges[first] + self._room) - 1
            following = max(first + 1, bisect_left(edges, edges[stop] - self._room // 3))
            owned_to = stop if stop == len(words) else max(owned_from, (following + stop) // 2)
            starts, ends, kinds, tokens = zip(*words[first:stop], strict=True)
            shift = len(self._opening) - edges[first]
            yield Segment(
                (*self._opening, *chain.from_iterable(tokens), *self.closing),
                tuple(edge + shift for edge in edges[first : stop + 1]),
                starts,
                ends,
                kinds,
                range(owned_from - first, owned_to - first),
            )
            first, owned_from = following, owned_to
