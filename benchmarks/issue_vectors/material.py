"""Gather what the issue vectors are trained on into one small file, in about five minutes on one core.

    python -m issue_vectors.material material.npz

A text is kept as a row of words, and a word as its tokens for the student and for the teacher. So training
can swap any word for another without a tokenizer.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from bundled.sampling import coded_reviews
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.corpora.loading import load_feedback
from aspectra.model.vectors import words
from aspectra.text.quotes import with_quotes
from aspectra.text.words import WORD
from aspectra.train.leaks import HeldOut
from issue_vectors.pieces import START, tokenizer_of, translations, vocabulary
from issue_vectors.teacher import CLAUSE, LONE_WORD, MOST_WORDS, NAME, TEACHER
from issue_vectors.written import written_issues

LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "zh")
PARALLEL = ("coursera", "food", "hotel", "laptop", "phone", "sight")
UNLABELLED = {
    "text-delivery-apps": 45_000,
    "text-employers": 25_000,
    "text-apps-play": 20_000,
    "text-apps-amazon": 15_000,
    "text-subjqa-tripadvisor": 20_000,
    "text-subjqa-electronics": 12_000,
    "text-subjqa-books": 6_000,
    "text-opentable": 6_000,
    "text-dmaste-electronics": 15_000,
    "text-dmaste-fashion": 15_000,
    "text-dmaste-home": 15_000,
}
"""The most clauses that are taken from each set."""
WRITTEN = Path(__file__).parent.parent / "bundled" / "written"
MOST_TOKENS = 5
"""A word with more counts as several."""
_COUNTED = {"de": "text-employers-de", "pt": "text-employers-pt", "zh": "text-delivery-zh"}
_TESTED = regex.compile(
    r"(?i)insur|versicher|verzeker|assicura|assurance|assureur|\bseguros?\b|segurador|страхов|保险|理赔"
    r"|\bclaims? (?:was|were|form|denied|rejected|handl)|(?:my|our|the) claims?\b|deductible|premiums"
)
"""Insurance is the test trade, so no sentence about it is trained on, whichever set it is in."""
_TUNED_SETS = (
    "text-delivery-apps",
    "text-delivery-zh",
    "text-employers",
    "text-employers-de",
    "text-employers-pt",
)
_TUNED = regex.compile(
    r"(?i)driver|courier|rider|taxi|takeaway|\bride\b|salary|co-?worker|colleague|overtime"
)
"""Delivery and employers are the trades that a trial run leaves out."""
_SENTENCE_END = regex.compile(r"[.!?\n]+")
_PAUSE = regex.compile(r"[,;:()]| - | but ")
_ENDING = regex.compile(r" (?=n't|'(?:s|m|re|ve|ll|d)\b)")
EMPTY = "_"
SYNONYMS = {
    EMPTY: "general, overall, overall experience, in general, overall impression",
    "price": "prices, fare, fares, cost, costs, pricing, tariff",
    "driver": "drivers, courier, couriers, rider, riders",
    "staff": "personnel, crew, staff members",
    "customer service": "support, customer support, customer care, help desk",
    "delivery": "deliveries, shipping, shipment",
    "promo code": "voucher, vouchers, coupon, coupons, discount code",
    "ads": "adverts, advertising, commercials",
    "management": "manager, managers, boss, bosses, supervisor, leadership",
    "colleagues": "coworkers, co-workers, teammates",
    "salary": "wage, wages, salaries",
    "screen": "display, monitor",
    "sound": "audio",
    "interface": "ui, user interface",
    "instructions": "manual, user guide",
    "taste": "flavor, flavour",
    "fabric": "material, cloth",
    "atmosphere": "ambience, ambiance, vibe",
    "wifi": "wi-fi, wlan, internet",
}
"""Words that reviews use for one subject, and that the encoder keeps apart. This list is model-labelled."""


class Item(NamedTuple):
    """`original` is the place of the English item that this one translates."""

    words: list[str]
    language: str = "en"
    kind: int = CLAUSE
    issue: str | None = None
    sentiment: str | None = None
    tuning: bool = False
    original: int | None = None
    chance: float = 0.5
    """How often an item without a label is drawn."""
    trade: int = -1
    """The number of the trade that it was written for."""
    describes: bool = False


def labelled() -> Iterator[Item]:
    for language in LANGUAGES:
        for example, issues, source in load_feedback(f"feedback-{language}", "train"):
            if not example.mentions or _TESTED.search(" ".join([example.text, *filter(None, issues)])):
                continue
            starts, ends = zip(*(word.span() for word in WORD.finditer(example.text)), strict=True)
            quoted = with_quotes(example.text, starts, ends, example.mentions)
            for m, issue in zip(quoted, issues, strict=True):
                text = " ".join(span.text for span in (m.quote, m.aspect, m.opinion) if span)
                tuning = source in _TUNED_SETS or bool(_TUNED.search(f"{example.text} {issue}"))
                yield Item(words(text), language, CLAUSE, issue or EMPTY, m.sentiment, tuning)


def written() -> Iterator[Item]:
    """Each issue's name with its description, and then what customers might say."""
    trades: dict[str, int] = {}
    for issue in written_issues():
        trade, described = trades.setdefault(issue.trade, len(trades)), f"{issue.name} {issue.description}"
        for at, (language, text) in enumerate(
            () if _TESTED.search(described) else [("en", described), *issue.clauses]
        ):
            if not _TESTED.search(text):
                label = issue.name.lower(), issue.sentiment, bool(_TUNED.search(f"{text} {described}"))
                yield Item(words(text), language, CLAUSE, *label, trade=trade, describes=not at)


def names_of(items: Sequence[Item]) -> list[Item]:
    """Each name stands for itself, and so does each of its synonyms. That of empty verdicts is first."""
    kept = {EMPTY, *SYNONYMS, *(item.issue for item in items if not item.tuning)}
    names = [EMPTY, *sorted({*kept, *(item.issue for item in items)} - {EMPTY})]
    pairs = [(name.replace(EMPTY, "general"), name) for name in names]
    pairs += [(word, name) for name, own in SYNONYMS.items() for word in own.split(", ")] * 10
    return [Item(words(text), "en", NAME, name, tuning=name not in kept) for text, name in pairs]


def add_parallel(items: list[Item], held_out: HeldOut) -> None:
    for domain in PARALLEL:
        names = {language: f"mabsa-{domain}-{language}" for language in LANGUAGES}
        texts = {language: raw_texts(name, "train") for language, name in names.items() if name in BENCHMARKS}
        for row in zip(*texts.values(), strict=True):
            if len(row[0]) < 140 and row[0] not in held_out and not _TESTED.search(row[0]):
                first = len(items)
                items += (
                    Item(words(t), language, original=first) for language, t in zip(texts, row, strict=True)
                )


def clauses(reviews: Sequence[str], most: int, held_out: HeldOut) -> list[list[str]]:
    """Some are whole sentences. Some end with a few of their words again, as a mention does with terms."""
    chance, found = random.Random(0), {}
    for review in chance.sample(sorted(set(reviews)), len(set(reviews))):
        for sentence in _SENTENCE_END.split(_ENDING.sub("", review))[:12]:
            if sentence in held_out or _TESTED.search(sentence):
                continue
            whole = len(sentence) < 110 and chance.random() < 0.4
            for own in map(words, [sentence] if whole else _PAUSE.split(sentence)):
                if 2 < len(own) < 21 and "".join(own).isascii():
                    start = chance.randrange(len(own) - 1)
                    again = own[start : start + chance.randint(2, 5)] if chance.random() < 0.4 else []
                    found.setdefault(" ".join(own), own + again)
        if len(found) >= most:
            break
    return list(found.values())


def unlabelled(held_out: HeldOut) -> Iterator[Item]:
    coded = set(chain.from_iterable(coded_reviews("text-delivery-apps")))
    for name, most in UNLABELLED.items():
        texts = [text for text in raw_texts(name, BENCHMARKS[name].splits[0]) if text.strip() not in coded]
        yield from (Item(own, tuning=name in _TUNED_SETS) for own in clauses(texts, most, held_out))
    lines = [line for file in WRITTEN.glob("en-*.txt") for line in file.read_text("utf-8").splitlines()]
    for own in clauses(lines, 50_000, held_out):
        yield Item(own, tuning=bool(_TUNED.search(" ".join(own))), chance=1.5)  # These have the most trades.


def word_counts(items: Sequence[Item]) -> dict[str, Counter[str]]:
    counts = defaultdict(Counter)
    for item in items:
        counts[item.language].update(item.words)
    for language, name in _COUNTED.items():
        counts[language].update(chain.from_iterable(map(words, raw_texts(name, "all")[:8000])))
    for language in LANGUAGES[1:]:
        for file in sorted(WRITTEN.glob(f"{language}-*.txt")):
            counts[language].update(chain.from_iterable(map(words, file.read_text("utf-8").splitlines())))
    return counts


def chances_of(items: Sequence[Item]) -> list[float]:
    """Common names and praise are drawn less, so that they do not crowd out the rest."""
    counts = Counter(item.issue for item in items)

    def chance(item: Item) -> float:
        if item.kind != CLAUSE:
            return 1.5 if item.issue in SYNONYMS else 0.3
        if item.issue is None:
            return item.chance
        common = 0.6 if item.issue == EMPTY else min(1, (40 / counts[item.issue]) ** 0.5)
        return common * (0.6 if item.sentiment == "positive" else 1.3)

    return list(map(chance, items))


def padded(rows: Sequence[Sequence[int]], width: int) -> np.ndarray:
    table = np.zeros((len(rows), width), np.int32)
    for row, own in zip(table, rows, strict=True):
        row[: len(own)] = own[:width]
    return table


def spelled(items: Sequence[Item], counts: Counter[str], tokenizer: Tokenizer) -> dict[str, np.ndarray]:
    """Words are numbered from 1, the English ones by their `counts`."""
    known = [word for word, _ in counts.most_common()]
    read = AutoTokenizer.from_pretrained(TEACHER)(
        [w.replace("0", "3") for w in known], add_special_tokens=False
    )
    taught = dict(zip(known, read["input_ids"], strict=True))
    student, teacher = [[]], [[]]

    @cache
    def numbers(word: str) -> range:
        first, tokens = len(student), [token for token in tokenizer.encode(word).ids if token]
        for start in range(0, len(tokens), MOST_TOKENS):
            student.append(tokens[start : start + MOST_TOKENS])
            teacher.append([] if start else taught.get(word, []))
        return range(first, len(student))

    for word in known:
        numbers(word)
    texts = [[number for word in item.words for number in numbers(word)][:MOST_WORDS] for item in items]
    return {
        "lengths": np.array(list(map(len, texts)), np.int8),
        "texts": np.fromiter(chain.from_iterable(texts), np.int32),
        "student": padded(student, MOST_TOKENS),
        "teacher": padded(teacher, MOST_TOKENS),
    }


def commonness(counts: dict[str, Counter[str]], tokenizer: Tokenizer) -> np.ndarray:
    """Each piece's share of the text of the language that uses it most."""
    shares = np.zeros((len(counts), tokenizer.get_vocab_size()), np.float32)
    for row, own in zip(shares, counts.values(), strict=True):
        for word, count in own.items():
            row[tokenizer.encode(word).ids] += count
    return (shares / shares.sum(1, keepdims=True)).max(0)


def material() -> dict[str, np.ndarray]:
    held_out = HeldOut.test_splits()
    mentions = [*labelled(), *written()]
    items = [*names_of(mentions), *mentions, *unlabelled(held_out)]
    add_parallel(items, held_out)
    counts = word_counts(items)
    scores, english = vocabulary(counts)
    items += (Item([word], kind=LONE_WORD) for word in english)
    counts["en"].update(english)
    tokenizer = tokenizer_of(scores)
    rows = [tokenizer.token_to_id(START + word) for word in english]
    pieces = ["<unk>", *scores]
    cosines, neighbours = translations(pieces, rows)
    place = {name: at for at, name in enumerate(dict.fromkeys(item.issue for item in items if item.issue))}
    uses = Counter(word for name in place for word in words(name))
    return spelled(items, counts["en"], tokenizer) | {
        "english": np.array([item.language == "en" for item in items]),
        "kinds": np.array([item.kind for item in items], np.int8),
        "issues": np.array([place.get(item.issue, -1) for item in items], np.int32),
        "signs": np.array(
            [(i.sentiment == "positive") - (i.sentiment == "negative") for i in items], np.int8
        ),
        "tuning": np.array([item.tuning for item in items]),
        "trades": np.array([item.trade for item in items], np.int16),
        "describes": np.array([item.describes for item in items]),
        "back": np.array([at - (item.original or at) for at, item in enumerate(items)], np.int8),
        "chances": np.array(chances_of(items), np.float16),
        "word_pieces": np.array(rows, np.int32),
        "neighbours": neighbours.numpy().astype(np.int16),
        "cosines": (100 * cosines).round().numpy().astype(np.int8),
        "commonness": commonness(counts, tokenizer),
        "shapes": np.array([(piece[0] == START, min(len(piece), 8)) for piece in pieces], np.int8),
        "subjects": np.array(sorted(word for word, count in uses.items() if count > 1)),
        "tokenizer": np.frombuffer(tokenizer.to_str().encode(), np.uint8),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    np.savez_compressed(parser.parse_args().file, **material())


if __name__ == "__main__":
    main()
