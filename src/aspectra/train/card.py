"""The card of a model folder, made from its manifest alone."""

import json
import re
from collections.abc import Iterable, Sequence

from aspectra.model.manifest import Manifest
from aspectra.model.method import find_method


def _text(value: object) -> str:
    """Users' names, as plain text in Markdown."""
    return re.sub(r"[\\`*|<>\[\]]", r"\\\g<0>", " ".join(str(value).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_text, line)) + " |" for line in lines)


def card(manifest: Manifest) -> str:
    record = manifest.training
    predicts = [
        "aspects",
        *["opinion words"] * manifest.coverage.opinions,
        *["categories"] * bool(manifest.categories),
        *["kinds"] * manifest.coverage.kinds,
    ]
    does = f"predicts {', '.join(predicts)} and sentiments"
    if not find_method(manifest.method).decoder.finds_aspects:
        does = "gives the sentiment of given aspects"
    origin = record["base"]
    if record.get("backbone") not in (None, origin):
        origin += f", which began as {record['backbone']}"
    sections = [
        f"---\nlibrary_name: aspectra\nlanguage: {json.dumps(manifest.languages)}\n---",
        f"# {_text(manifest.name)}",
        f"An Aspectra model of the `{manifest.method}` method, trained from {_text(origin)}. "
        f"It {does}. Load this folder with `aspectra.load(folder)` or `--model`.",
    ]
    if manifest.categories:
        sections.append(f"Default categories: {_text(', '.join(manifest.categories))}.")
        if record["recipe"].get("categories"):
            sections[-1] += " They are mapped from the training sets' own by the rules in `model.json`"
            sections[-1] += f"; {_text(record['recipe']['note'])}" if record["recipe"]["note"] else "."
    most: dict[tuple[str, str, str], int] = {}  # Several stages may have read one set.
    for entry in record["data"]:
        key = entry["data"], entry.get("credit", ""), entry.get("terms", "not recorded")
        most[key] = max(most.get(key, 0), entry["sentences"])
    sources = [(name, f"{count:,}", credit, terms) for (name, credit, terms), count in most.items()]
    sections += [
        "## Training data",
        _table(("set", "sentences", "labelled by", "terms, as stated"), sources),
        "The terms are repeated as their sources state them. A repository's licence may not cover review "
        "text that was taken from elsewhere. This card makes no legal promise about data or base model.",
    ]
    if record["recipe"]["exclude_test_sentences"]:
        sections.append(
            "Every sentence of any benchmark's test split was removed before training. "
            "`model.json` has the counts."
        )
    columns = list(record["dev"])
    rows = [
        (name, *(f"{100 * record['dev'][c][name]:.1f}" for c in columns))
        for name in record["dev"][columns[0]]
    ]
    sections += [
        "## Dev scores",
        f"The {record['measure']} on the data that choices were made on, so new text will score lower."
        + " The labels were rewritten to the model's convention for spans." * record["recipe"]["harmonise"],
        _table(("set", *columns), rows),
    ]
    if measured := record.get("measured"):
        sections += ["## Test scores", _table(("measure", "result"), measured.items())]
    return "\n\n".join(sections) + "\n"
