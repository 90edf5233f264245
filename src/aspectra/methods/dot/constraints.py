"""Which token may come next. A `Parser` both constrains a decoder and reads what it wrote."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(slots=True)
class Trie:
    """Sequences of tokens. `values` holds what those that end at this node stand for."""

    children: dict[int, "Trie"] = field(default_factory=dict)
    values: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, entries: Iterable[tuple[Sequence[int], Any]]) -> "Trie":
        root = cls()
        for tokens, value in entries:
            root.grow(tokens).values.append(value)
        return root

    def grow(self, tokens: Iterable[int]) -> "Trie":
        """The node that `tokens` lead to, made if need be."""
        node = self
        for token in tokens:
            node = node.children.get(token) or node.children.setdefault(token, Trie())
        return node


class Part(NamedTuple):
    """One sequence of `trie` must be written. It fills the slot `role`, or with "" none."""

    role: str
    trie: Trie


Pattern = Sequence[Part]


class Item(NamedTuple):
    """A pattern that was written at the `places` of the output, with all that each slot can stand for."""

    slots: dict[str, list[Any]]
    places: range


class _Reading(NamedTuple):
    part: int
    node: Trie
    slots: dict[str, list[Any]]


class Parser:
    """Takes at least `least` of `patterns`, in order, with `separator` between them and then `end`.

    Tries are finite, so every sequence of allowed tokens ends. Several readings stay open while a word may
    belong to a slot or to the template, as "is" may in Paraphrase; the one with the longest early slots wins.
    """

    def __init__(self, patterns: Sequence[Pattern], least: int, separator: int, end: int) -> None:
        self._patterns, self._least, self._separator, self._end = patterns, least, separator, end
        self.items: list[Item] = []
        self.allowed: list[int] = []
        """Empty once the sequence has ended."""
        self._place = 0
        self._begin_item()
        self.allowed += [end] * (least == 0)

    def push(self, token: int) -> None:
        if token not in self.allowed:
            raise ValueError(f"The token {token} is not allowed at place {self._place}.")
        self._place += 1
        if token not in (self._separator, self._end):
            self._follow(
                _Reading(part, node.children[token], slots)
                for part, node, slots in self._readings
                if token in node.children
            )
            return
        if self._whole is not None:
            self.items.append(Item(self._whole, range(self._start, self._place - 1)))
        if token == self._end:
            self.allowed = []
        else:
            self._begin_item()

    def _begin_item(self) -> None:
        self._start = self._place
        self._follow([_Reading(0, self._patterns[len(self.items)][0].trie, {})])

    def _follow(self, readings: Iterable[_Reading]) -> None:
        pattern = self._patterns[len(self.items)]
        live: list[_Reading] = []
        whole = []
        for part, node, slots in readings:
            live.append(_Reading(part, node, slots))
            if node.values:
                filled = slots | {pattern[part].role: node.values}
                if part + 1 < len(pattern):
                    live.append(_Reading(part + 1, pattern[part + 1].trie, filled))
                else:
                    whole.append(filled)
        self._readings, self._whole = live, next(iter(whole), None)
        self.allowed = list(dict.fromkeys(token for reading in live for token in reading.node.children))
        if whole:
            written = len(self.items) + 1
            self.allowed += [self._separator] * (written < len(self._patterns))
            self.allowed += [self._end] * (written >= self._least)
