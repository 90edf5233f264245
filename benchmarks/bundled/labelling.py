"""Check a labelled batch of the feedback corpus, and store it without its text. GUIDE.md has the format.

python benchmarks/bundled/labelling.py en-delivery-01
"""

import argparse
import csv
import itertools
import json
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
BATCHES = ROOT / "out" / "labelling"
CORPUS = ROOT / "src" / "aspectra" / "corpora" / "feedback_labels"
SECOND_PASS = "second-pass"
COLUMNS = ("split", "source", "review", "start", "end", "text", "mentions")
_CATEGORIES = re.findall(r"`(\w+)`", Path(__file__).with_name("GUIDE.md").read_text().split("\n## ")[4])
_LABEL = re.compile(r"(o[-+=]|e[-+]|r=) +([^|]+)\|([^|]+)\|([^|]+)\|([^|]+)")
_LETTER = r"[^\W\d_\u3400-\u9fff]"

Place = tuple[int, int] | None


def places(term: str, text: str) -> list[Place]:
    if term == "_":
        return [None]
    term, _, nth = term.rpartition("#") if re.search(r".#\d$", term) else (term, "", "")
    pattern = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in term.split())
    edge = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    found: list[Place] = [match.span() for match in re.finditer(edge + pattern + edge, text, re.IGNORECASE)]
    if not (found := found[int(nth) - 1 : int(nth)] if nth else found):
        raise ValueError(f"{term!r} is not whole words of the sentence")
    return found


def stored_mention(label: str, text: str, taken: set[tuple[Place, Place]]) -> str:
    """Of terms that recur, the nearest pair that no earlier label has."""
    if not (fields := _LABEL.fullmatch(label)):
        raise ValueError("expected: kind+sentiment aspect | opinion | category | issue")
    mark, aspect, opinion, category, issue = map(str.strip, fields.groups())
    if category not in _CATEGORIES:
        raise ValueError(f"{category!r} is no category")
    if aspect == opinion == "_":
        raise ValueError("a mention needs a term")
    if len(opinion.split()) > 10 or len(re.findall(r"[\u3400-\u9fff]", opinion)) > 14:
        raise ValueError("the opinion is too long")

    def gap(pair: tuple[Place, Place]) -> int:
        one, other = pair
        return max(one[0] - other[1], other[0] - one[1]) if one and other else 0

    apart = [
        pair for pair in itertools.product(places(aspect, text), places(opinion, text)) if gap(pair) >= 0
    ]
    if not apart:
        raise ValueError("the aspect and the opinion overlap")
    pair = min(apart, key=lambda pair: (pair in taken, gap(pair)))
    taken.add(pair)
    terms = (f"{place[0]}:{place[1]}" if place else "_" for place in pair)
    return " ".join((mark, *terms, category, issue.lower()))


def numbered(path: Path) -> dict[int, list[str]]:
    lines = defaultdict(list)
    for number, rest in re.findall(r"(?m)^(\d+) +(.*\S)", path.read_text("utf-8") if path.exists() else ""):
        lines[int(number)].append(rest)
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("batch")
    name = parser.parse_args().batch
    first, fixes = (numbered(BATCHES / f"{name}.{suffix}") for suffix in ("out", "fix"))
    if "-written-" in name:
        lines = [(n, line) for part in (first, fixes) for n in part for line in part[n] if line[0] == ">"]
        rows = {n: {"split": "train", "source": "written", "text": line[1:].strip()} for n, line in lines}
    else:
        rows = dict(enumerate(json.loads((BATCHES / f"{name}.json").read_text("utf-8")), 1))
    faults = []
    for number, row in rows.items():
        labels = [line for line in (first | fixes).get(number, ()) if line[0] != ">"]
        taken: set[tuple[Place, Place]] = set()
        try:
            if not labels:
                raise ValueError("no line")
            row["mentions"] = "|".join(stored_mention(x, row["text"], taken) for x in labels if x != ".")
        except ValueError as error:
            faults.append("\n    ".join([f"{number}: {error}: {row['text']}", *labels]))
    if faults or not rows:
        raise SystemExit("\n".join([*faults, f"{len(faults)} of {len(rows)} sentences to mend."]))
    path = (Path(__file__).parent if name == SECOND_PASS else CORPUS) / f"{name}.tsv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(row if row["source"] == "written" else row | {"text": ""} for row in rows.values())
    print(f"Stored {len(rows)} sentences in {path.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
