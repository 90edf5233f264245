"""Writing a corpus in another format."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from aspectra.atomic import atomic_path
from aspectra.errors import InputError
from aspectra.labels.files import models_behind
from aspectra.labels.formats import NULL, SEPARATOR
from aspectra.labels.label_table import WITH_KINDS, WITHOUT_KINDS
from aspectra.results.edits import guarding_edits
from aspectra.results.records import Record
from aspectra.results.replacing import check_replaceable
from aspectra.results.writing import write_results
from aspectra.text.messages import counted
from aspectra.types import Corpus, Document, Example, Mention, Span

_BY_ENDING = {".json": "label-studio", ".xml": "semeval14-xml"}
# How a file starts that was written here. Label Studio's own exports, which hold people's work, differ.
_OPENINGS = {
    "label-studio": r'\[(\]|\n \{\n  "data": \{\n   "text": )',
    "semeval14-xml": r'<\?xml .*\n<sentences( /|>\n  <sentence id=".*">\n    <text)>',
    "hash-quad": rf".*{SEPARATOR}\[[\[\]]",
    "hash-aste": rf".*{SEPARATOR}\[[(\]]",
}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write_corpus(corpus: Corpus, path: Path, format: str | None = None) -> list[str]:
    """Write `path` whole or not at all, and say what its format could not hold."""
    format = format or _BY_ENDING.get(path.suffix.lower())
    notices = [] if corpus.coverage.positions else ["The source has no offsets, so these were chosen for it."]
    if format is None:
        if path.suffix.lower() == ".txt":
            raise InputError(f"Several formats end in .txt. Choose one with --to: {', '.join(_WRITERS)}.")
        check_replaceable(path, results_too=not (path.exists() and models_behind(path)))
        with guarding_edits(path):
            return notices + write_results(path, lambda: _records(corpus))
    if format not in _WRITERS:
        raise InputError(f"Cannot write {format!r}. Choose from: {', '.join(_WRITERS)}.")
    write, holds, limits = _WRITERS[format]
    if path.exists() and not re.match(rf"\Z|{_OPENINGS[format]}", _head(path)):
        raise InputError(f"Writing {path} would replace other data. Choose another name, or remove it.")
    examples = []
    for example in corpus.examples:
        held = tuple(filter(holds, example.mentions))
        if held or not example.mentions:  # Otherwise it would pass as opinion-free.
            examples.append(Example(example.text, held, example.id))
    lost = sum(not holds(mention) for example in corpus.examples for mention in example.mentions)
    if lost and not any(example.mentions for example in examples):
        raise InputError(f"No label of {corpus.name} fits: {format} {limits}. Write .jsonl, which holds all.")
    if corpus.coverage.kinds and format.startswith("hash-"):
        notices.append(f"{format} holds no kinds, so events and requests are written as opinions.")
    with guarding_edits(path), atomic_path(path) as temporary:
        temporary.write_bytes(write(examples, corpus.coverage.kinds).encode("utf-8", "replace"))
    emptied = len(corpus.examples) - len(examples)
    left_out = f" Left out: {counted(lost, 'mention')}, {counted(emptied, 'text')}." if lost else ""
    return [*notices, f"{format} {limits}.{left_out}"]


def _head(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(100_000)


def _records(corpus: Corpus) -> Iterator[Record]:
    model = WITH_KINDS if corpus.coverage.kinds else WITHOUT_KINDS
    for row, example in enumerate(corpus.examples, 1):
        yield Record(Document(example.text, example.mentions, example.id), corpus.name, row, model)


def _label_studio(examples: list[Example], kinds: bool) -> str:
    tasks = [
        {
            "data": {"text": example.text},
            "annotations": [
                {"result": [r for item in enumerate(example.mentions) for r in _results(*item, kinds)]}
            ],
        }
        for example in examples
    ]
    return json.dumps(tasks, indent=1) + "\n"


def _results(number: int, mention: Mention, kinds: bool) -> Iterator[dict[str, Any]]:
    """A region for each term, with the sentiment, the category and the kind as choices on the first."""
    regions = {
        role: span for role, span in (("Aspect", mention.aspect), ("Opinion", mention.opinion)) if span
    }
    tags = [("label", "labels", role, role) for role in regions]
    choices = {
        "sentiment": mention.sentiment,
        "category": mention.category,
        "kind": mention.kind if kinds else None,
    }
    for name, choice in choices.items():
        if choice:
            tags.append((name, "choices", next(iter(regions)), choice))
    for name, kind, role, tag in tags:
        value = {**regions[role].to_dict(), kind: [tag]}
        yield {"id": f"{role}{number}", "from_name": name, "to_name": "text", "type": kind, "value": value}
    if len(regions) == 2:
        yield {
            "type": "relation",
            "from_id": f"Aspect{number}",
            "to_id": f"Opinion{number}",
            "direction": "right",
        }


def _semeval(examples: list[Example], kinds: bool) -> str:
    root = ElementTree.Element("sentences")
    for number, example in enumerate(examples, 1):
        text = _NOT_XML.sub(" ", example.text)
        sentence = ElementTree.SubElement(root, "sentence", id=_NOT_XML.sub(" ", example.id or str(number)))
        ElementTree.SubElement(sentence, "text").text = text
        terms = ElementTree.SubElement(sentence, "aspectTerms")
        labels = dict.fromkeys((m.aspect, m.sentiment, m.kind) for m in example.mentions if m.aspect)
        for aspect, sentiment, kind in labels:
            fields = {"term": text[aspect.start : aspect.end], "polarity": str(sentiment)}
            fields |= {"kind": str(kind)} if kinds else {}
            ElementTree.SubElement(
                terms, "aspectTerm", fields | {"from": str(aspect.start), "to": str(aspect.end)}
            )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _hash_quad(examples: list[Example], _: bool) -> str:
    def term(span: Span | None) -> str:
        return " ".join(span.text.split()) if span else NULL

    lines = []
    for example in examples:
        quads = [
            [term(m.aspect), m.category or NULL, str(m.sentiment), term(m.opinion)] for m in example.mentions
        ]
        lines.append(f"{' '.join(example.text.split())}{SEPARATOR}{quads}\n")
    return "".join(lines)


def _hash_aste(examples: list[Example], _: bool) -> str:
    return "".join(map(_aste_line, examples))


def _aste_line(example: Example) -> str:
    """Tokens end at white space and at the edges of every span."""
    text = example.text
    labels = dict.fromkeys(
        (m.aspect, m.opinion, m.sentiment) for m in example.mentions if m.aspect and m.opinion
    )
    edges = {edge for label in labels for span in label[:2] for edge in (span.start, span.end)}
    pieces = pairwise(sorted({0, len(text), *edges}))
    tokens = [token for piece in pieces for token in re.compile(r"\S+").finditer(text, *piece)]

    def indices(span: Span) -> list[int]:
        return [index for index, token in enumerate(tokens) if span.start <= token.start() < span.end]

    triplets = [(indices(aspect), indices(opinion), tone[:3].upper()) for aspect, opinion, tone in labels]
    return f"{' '.join(token[0] for token in tokens)}{SEPARATOR}{triplets}\n"


# For each format: its writer, which mentions it can hold, and its limits in words.
_WRITERS: Mapping[str, tuple[Callable[[list[Example], bool], str], Callable[[Mention], object], str]] = {
    "label-studio": (
        _label_studio,
        lambda m: m.aspect or m.opinion,
        "holds only mentions with an explicit aspect or opinion",
    ),
    "semeval14-xml": (
        _semeval,
        lambda m: m.aspect,
        "holds only explicit aspects, and no opinion or category",
    ),
    "hash-quad": (_hash_quad, lambda m: True, "holds no offsets"),
    "hash-aste": (
        _hash_aste,
        lambda m: m.aspect and m.opinion,
        "holds only explicit triplets, and no category",
    ),
}
