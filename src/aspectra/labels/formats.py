"""One reader for each format that the benchmarks come in. Each takes a file's content and yields records."""

import ast
import csv
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from aspectra.labels.records import (
    BAD_OFFSETS,
    IMPLICIT,
    OUT_OF_SCOPE,
    RANKED,
    REPEATED,
    SIGNED,
    UNREADABLE,
    Record,
    Unusable,
    sentiment_and_kind,
    sentiment_of,
    span_at,
)
from aspectra.labels.terms import TermFinder, squeeze
from aspectra.text.words import Pair, closest_pair
from aspectra.types import Mention, Span

SEPARATOR = "####"
NULL = "NULL"
_CHINESE = {"正面": "positive", "中性": "neutral", "负面": "negative"}

# A three-field tuple whose first field has a bare apostrophe, as in ['l'ambiance', 'food', 'positive'].
_LOOSE_TUPLE = re.compile(r"""[\[(]['"](.*?)['"], ['"]([^'"]*)['"], ['"]([\w ]*)['"][\])](?:, |$)""")


def numbered_lines(content: str) -> Iterator[tuple[str, str]]:
    """The lines that are not blank. Only a line feed ends one: some texts hold other line separators."""
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            yield f"line {number}", line.removesuffix("\r")


def parse_literal(source: str) -> list[Any] | None:
    """A list in Python's notation, parsed as data and never run. None if it is not one."""
    try:
        with warnings.catch_warnings(action="ignore"):  # A stray backslash in a term is no concern.
            value = ast.literal_eval(source.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        inside, labels, at = source.strip().removeprefix("[").removesuffix("]"), [], 0
        while found := _LOOSE_TUPLE.match(inside, at):
            labels.append(found.groups())
            at = found.end()
        return labels if labels and at == len(inside) else None
    return value if isinstance(value, list) else None


def _hash_lines(content: str, trailing_fields: int = 0) -> Iterator[tuple[Record, list[Any]]]:
    for place, line in numbered_lines(content):
        text, *rest = line.rsplit(SEPARATOR, 1 + trailing_fields)
        record = Record(text, place)
        labels = parse_literal(rest[0]) if rest else None
        if labels is None:
            record.note(UNREADABLE, f"Expected the text, {SEPARATOR} and a list.")
        yield record, labels or []


@lru_cache(maxsize=1)
def _tokens(text: str) -> list[tuple[int, int]]:
    return [token.span() for token in re.finditer(r"\S+", text)]


def _token_span(text: str, start: int, end: int) -> Span | None:
    """The span of the white-space tokens from `start` up to `end`. A start of -1 means implicit."""
    if start == -1:
        return None
    tokens = _tokens(text)
    if not 0 <= start < end <= len(tokens):
        raise Unusable(BAD_OFFSETS, f"Tokens {start} to {end} are not among the text's {len(tokens)}.")
    return Span.of(text, tokens[start][0], tokens[end - 1][1])


def _category(name: str) -> str | None:
    """MEMD spells a missing category "None"."""
    return None if name.strip() in (NULL, "None", "") else name.strip()


def _bounds(field: str) -> tuple[int, int]:
    start, end = field.split(",")
    return int(start), int(end)


def read_semeval(content: str) -> Iterator[Record]:
    """SemEval 2014 to 2016 and MAMS, as explicit aspects. A span that is labelled twice stays twice."""

    def mention(record: Record, label: Mapping[str, str]) -> Mention:
        term = label["term"] if "term" in label else label["target"]
        if term.strip().upper() in (NULL, ""):
            raise Unusable(IMPLICIT)
        record.kinds |= "kind" in label
        sentiment, kind = sentiment_and_kind(record, label["polarity"], label.get("kind", ""))
        aspect = span_at(record.text, int(label["from"]), int(label["to"]))
        if squeeze(aspect.text) != squeeze(term):
            raise Unusable(BAD_OFFSETS, f"They give {aspect.text!r:.60}, not {term!r:.60}.")
        return Mention(aspect, None, None, sentiment, kind=kind)

    for number, sentence in enumerate(ElementTree.fromstring(content).iter("sentence"), 1):
        record = Record(sentence.findtext("text") or "", f"sentence {number}", sentence.get("id"))
        labels = [label.attrib for label in sentence.iter() if label.tag in ("aspectTerm", "Opinion")]
        if not labels and sentence.get("OutOfScope", "").upper() == "TRUE":
            record.note(OUT_OF_SCOPE)
        yield record.add(labels, mention)


def read_three_line(content: str) -> Iterator[Record]:
    """A sentence with `$T$` for the target, the target, and -1, 0 or 1. Equal sentences are one record."""

    def mention(record: Record, label: tuple[int, str, str]) -> Mention:
        start, target, polarity = label
        aspect = span_at(record.text, start, start + len(target))
        return Mention(aspect, None, None, sentiment_of(SIGNED.get(polarity, polarity)))

    lines = list(numbered_lines(content))
    records: dict[str, Record] = {}
    for at in range(0, len(lines), 3):
        (place, template), *rest = lines[at : at + 3]
        if len(rest) < 2:
            records[template] = Record(template, place).note(UNREADABLE, "The file ends inside a record.")
            break
        target, polarity = (line.strip() for _, line in rest)
        text = template.replace("$T$", target)
        records.setdefault(text, Record(text, place)).add([(template.find("$T$"), target, polarity)], mention)
    yield from records.values()


def read_hash_terms(content: str) -> Iterator[Record]:
    """`text####[(aspect, category, polarity[, opinion]), ...]`, with terms but no offsets."""
    for record, labels in _hash_lines(content):
        yield record.add(labels, _TermLabels(record.text))


class _TermLabels:
    """Places the labels of one text. A label given twice takes another occurrence, if there is one."""

    def __init__(self, text: str) -> None:
        self._finder = TermFinder(text)
        self._taken: dict[object, set[Pair]] = defaultdict(set)

    def __call__(self, _: Record, label: Sequence[str]) -> Mention:
        aspect, category, polarity, opinion = (*label, NULL) if len(label) == 3 else label
        sentiment = sentiment_of(polarity)
        taken = self._taken[category, sentiment]
        pair = closest_pair(self._occurrences(aspect), self._occurrences(opinion), taken)
        if pair in taken:
            raise Unusable(REPEATED)
        taken.add(pair)
        return Mention(*pair, _category(category), sentiment)

    def _occurrences(self, term: str) -> Sequence[Span | None]:
        return [None] if term.strip().upper() == NULL else self._finder.find(term, mend=True)


def _indexed_triplet(record: Record, label: tuple[list[int], list[int], str]) -> Mention:
    """Serves both spellings of a span: every token's index, or the first and the last."""
    aspect, opinion, polarity = label
    return Mention(
        _token_span(record.text, aspect[0], aspect[-1] + 1),
        _token_span(record.text, opinion[0], opinion[-1] + 1),
        None,
        sentiment_of(polarity),
    )


def read_hash_aste(content: str) -> Iterator[Record]:
    """`text####[([aspect tokens], [opinion tokens], polarity), ...]`."""
    for record, labels in _hash_lines(content):
        yield record.add(labels, _indexed_triplet)


def read_dmaste(content: str) -> Iterator[Record]:
    """`review####[([first, last], [first, last], polarity), ...]####sub-domain`."""
    for record, labels in _hash_lines(content, trailing_fields=1):
        yield record.add(labels, _indexed_triplet)


def read_acos_tsv(content: str) -> Iterator[Record]:
    """The text, then a tab and `start,end CATEGORY polarity start,end` for each quad, counted in tokens."""

    def mention(record: Record, label: str) -> Mention:
        aspect, category, polarity, opinion = label.split()
        return Mention(
            _token_span(record.text, *_bounds(aspect)),
            _token_span(record.text, *_bounds(opinion)),
            category,
            sentiment_of(RANKED.get(polarity, polarity)),
        )

    for place, line in numbered_lines(content):
        text, *labels = line.split("\t")
        yield Record(text, place).add(filter(str.strip, labels), mention)


def read_memd(content: str) -> Iterator[Record]:
    """A JSON list of `{raw_words, quadruples}`, counted in tokens."""

    def mention(record: Record, label: Mapping[str, Any]) -> Mention:
        aspect, opinion = (
            _token_span(record.text, label[part]["from"], label[part]["to"]) for part in ("aspect", "opinion")
        )
        return Mention(aspect, opinion, _category(label["category"]), sentiment_of(label["sentiment"]))

    for number, item in enumerate(json.loads(content), 1):
        match item:
            case {"raw_words": str(text), "quadruples": list(labels)}:
                yield Record(text, f"record {number}").add(labels, mention)
            case _:
                yield Record("", f"record {number}").note(
                    UNREADABLE, "Expected `raw_words` and `quadruples`."
                )


def read_ssa(content: str) -> Iterator[Record]:
    """SemEval 2022's JSON, where a term is a list of pieces with their `from:to`."""

    def mention(record: Record, label: Mapping[str, Any]) -> Mention:
        aspect, opinion = (
            _across(record.text, [int(at) for piece in label[part][1] for at in piece.split(":")])
            for part in ("Target", "Polar_expression")
        )
        return Mention(aspect, opinion, None, sentiment_of(label["Polarity"]))

    for number, item in enumerate(json.loads(content), 1):
        yield Record(item["text"], f"record {number}", item["sent_id"]).add(item["opinions"], mention)


def _across(text: str, offsets: Sequence[int]) -> Span | None:
    """A term in pieces is the stretch from its first piece to its last."""
    return span_at(text, min(offsets), max(offsets)) if offsets else None


def read_kaf(content: str) -> Iterator[Record]:
    """One OpeNER review: opinions point to terms, and terms to words. Each sentence is a record."""
    root = ElementTree.fromstring(content)
    records: dict[str, Record] = {}
    words: dict[str, tuple[str, int, int]] = {}
    for word in root.iter("wf"):
        sentence = word.attrib["sent"]
        record = records.setdefault(sentence, Record("", f"sentence {sentence}"))
        start = len(record.text) + bool(record.text)
        record.text = f"{record.text} {word.text}".lstrip()
        words[word.attrib["wid"]] = sentence, start, len(record.text)
    terms = {t.attrib["tid"]: [words[w.attrib["id"]] for w in t.iter("target")] for t in root.iter("term")}

    def places(label: ElementTree.Element, part: str) -> list[tuple[str, int, int]]:
        return [word for term in label.iterfind(f"{part}/span/target") for word in terms[term.attrib["id"]]]

    def mention(record: Record, label: ElementTree.Element) -> Mention:
        parts = places(label, "opinion_target"), places(label, "opinion_expression")
        if len({sentence for part in parts for sentence, _, _ in part}) > 1:
            raise Unusable(BAD_OFFSETS, "The label runs over several sentences.")
        aspect, opinion = (_across(record.text, [at for word in part for at in word[1:]]) for part in parts)
        polarity = next(label.iter("opinion_expression")).attrib["polarity"]
        return Mention(aspect, opinion, None, sentiment_of(polarity.removeprefix("Strong")))

    for label in root.iter("opinion"):
        if expression := places(label, "opinion_expression"):
            records[expression[0][0]].add([label], mention)
    yield from records.values()


def read_asqp_pt(content: str) -> Iterator[Record]:
    """A JSON object of reviews, counted in characters. The opinion is under the key `sentiment`."""

    def mention(record: Record, label: Mapping[str, Any]) -> Mention:
        aspect, opinion = (span_at(record.text, *label[part]["location"]) for part in ("aspect", "sentiment"))
        return Mention(aspect, opinion, label["category"], sentiment_of(label["polarity"]))

    for name, item in json.loads(content).items():
        yield Record(item["text"], name, name).add(item["annotations"], mention)


def read_zhijiang(reviews: str, labels: str) -> Iterator[Record]:
    """Two tables that share `id`, counted in characters. A term `_` is implicit."""

    def mention(record: Record, label: Mapping[str, str]) -> Mention:
        aspect, opinion = (
            None
            if label[term] == "_"
            else span_at(record.text, int(label[f"{term[0]}_start"]), int(label[f"{term[0]}_end"]))
            for term in ("AspectTerms", "OpinionTerms")
        )
        return Mention(aspect, opinion, label["Categories"], sentiment_of(_CHINESE[label["Polarities"]]))

    records = {
        row["id"]: Record(row["Reviews"], f"review {row['id']}", row["id"])
        for row in csv.DictReader(reviews.splitlines())
    }
    for label in csv.DictReader(labels.splitlines()):
        records[label["id"]].add([label], mention)
    yield from records.values()


def read_fsa(content: str) -> Iterator[Record]:
    """A JSON list of `{sentence, aspects}`, counted in characters. Most labels have no opinion words."""

    def mention(record: Record, label: Mapping[str, Any]) -> Mention:
        aspect = span_at(record.text, label["from"], label["to"]) if label["target"] else None
        opinions = [span_at(record.text, o["from"], o["to"]) for o in label["opinion_words"]]
        pair = closest_pair([aspect], opinions or [None])
        return Mention(*pair, label["category"], sentiment_of(label["polarity"]))

    for number, item in enumerate(json.loads(content), 1):
        yield Record(item["sentence"], f"record {number}", item["ID"]).add(item["aspects"], mention)


def read_phone(content: str) -> Iterator[Record]:
    """`review####[[category, 'start,end', 'start,end', polarity], ...]`, counted in characters."""

    def mention(record: Record, label: Sequence[str]) -> Mention:
        category, *places, polarity = label
        aspect, opinion = (None if p == (-1, -1) else span_at(record.text, *p) for p in map(_bounds, places))
        return Mention(aspect, opinion, _category(category), sentiment_of(RANKED.get(polarity, polarity)))

    for record, labels in _hash_lines(content):
        yield record.add(labels, mention)


READERS: Mapping[str, Callable[[str], Iterator[Record]]] = {
    "semeval14-xml": read_semeval,
    "semeval16-xml": read_semeval,
    "three-line": read_three_line,
    "hash-quad": read_hash_terms,
    "hash-tasd": read_hash_terms,
    "hash-aste": read_hash_aste,
    "dmaste": read_dmaste,
    "acos-tsv": read_acos_tsv,
    "memd-json": read_memd,
    "phone-quad": read_phone,
    "ssa-json": read_ssa,
    "kaf": read_kaf,
    "asqp-pt-json": read_asqp_pt,
    "fsa-json": read_fsa,
}

WITHOUT_POSITIONS = ("hash-quad", "hash-tasd")
