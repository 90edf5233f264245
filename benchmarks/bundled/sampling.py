"""Draw the feedback corpus's sentences, as batches to label under GUIDE.md.

python -m bundled.sampling

Reviews are split whole. Insurance is the test domain and groceries the dev domain: neither is trained on.
"""

import itertools
import json
import random
from collections import defaultdict
from collections.abc import Iterator

import py3langid
import regex

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.corpora.feedback import fingerprint
from aspectra.corpora.loading import load_rows
from aspectra.text.sentences import sentence_starts
from aspectra.train.leaks import HeldOut, text_key
from bundled.labelling import BATCHES, SECOND_PASS

BATCH = 250
CODED = 400
# A domain's set and its number of batches.
DOMAINS = {
    "en-insurance": ("text-insurance", 3),
    "en-groceries": ("text-subjqa-grocery", 2),
    "en-delivery": ("text-delivery-apps", 22),
    "en-employers": ("text-employers", 6),
    "en-fitness": ("minibar-en", 5),
    "en-games": ("text-apps-amazon", 3),
    "en-apps": ("text-apps-play", 5),
    "en-hotels": ("text-subjqa-tripadvisor", 6),
    "en-restaurants": ("text-opentable", 5),
    "en-diners": ("memd-restaurant", 3),
    "en-electronics": ("text-subjqa-electronics", 2),
    "en-gadgets": ("text-dmaste-electronics", 4),
    "en-clothes": ("text-dmaste-fashion", 4),
    "en-home": ("text-dmaste-home", 4),
    "en-laptops": ("memd-laptop", 4),
    "de-employers": ("text-employers-de", 5),
    "de-hotels": ("mabsa-hotel-de", 2),
    "de-phones": ("mabsa-phone-de", 1),
    "es-hotels": ("opener-es", 3),
    "es-phones": ("mabsa-phone-es", 1),
    "fr-insurance": ("text-insurance-fr", 1),
    "fr-fitness": ("minibar-fr", 5),
    "fr-hotels": ("mabsa-hotel-fr", 1),
    "nl-hotels": ("mabsa-hotel-nl", 1),
    "nl-phones": ("mabsa-phone-nl", 1),
    "pt-employers": ("text-employers-pt", 3),
    "pt-hotels": ("asqp-pt", 2),
    "ru-hotels": ("mabsa-hotel-ru", 1),
    "ru-phones": ("mabsa-phone-ru", 1),
    "zh-delivery": ("text-delivery-zh", 5),
    "zh-cosmetics": ("cosmetics-zh", 1),
}
_STARS = ("rating", "ratings", "score", "star_rating", "note")
_POLARITY = ("Positive", "label")


def reviews(source: str) -> Iterator[tuple[list[str], str]]:
    """Each review's texts, its body first, and whether it is "low", "middle" or "high" ("" if unknown)."""
    benchmark = BENCHMARKS[source]
    if benchmark.task != "unlabelled":
        yield from (([text.strip()], "") for text in raw_texts(source, "train"))
        return
    columns = (benchmark._format.partition(":")[2] or "text").split("+")
    for row in load_rows(source, benchmark.splits[0]):
        stars = [row[name][:1] for name in _STARS if name in row]
        stars += ["15"[int(row[name])] for name in _POLARITY if name in row]
        band = dict(zip("12345", ("low", "low", "middle", "high", "high"), strict=True)).get(
            "".join(stars), ""
        )
        yield [row[column].removesuffix(" ANSWERNOTFOUND").strip() for column in columns], band


def reads_as(text: str, language: str) -> bool:
    if language in ("zh", "ru"):
        return bool(regex.search(r"\p{Han}|\p{Cyrillic}", text))
    return text.isascii() if language == "en" and len(text) < 40 else py3langid.classify(text)[0] == language


def coded_reviews(source: str) -> list[list[str]]:
    """The low-star reviews that are coded by issue for the report's benchmark, and stay out of the corpus."""
    low = {fingerprint(texts[0]): texts for texts, band in reviews(source) if band == "low"}
    fit = (low[key] for key in sorted(low) if 0 < len(low[key][0]) < 1200 and reads_as(low[key][0], "en"))
    return list(itertools.islice(fit, CODED))


def split_of(domain: str, review: str) -> str:
    if domain.endswith(("insurance", "groceries")):
        return "test" if domain.endswith("insurance") else "dev"
    if BENCHMARKS[DOMAINS[domain][0]].task != "unlabelled":  # Its text is another set's training text.
        return "train"
    share = int(fingerprint(review), 16) % 100
    if domain.startswith("en"):
        return "dev" if share < 4 else "train"
    return "train" if share >= 18 else "dev" if share < 6 else "test"


def draw(domain: str, seen: set[str], held_out: HeldOut) -> Iterator[dict]:
    """Sentences in turn from low, high and middling reviews, a few from each review."""
    source, language = DOMAINS[domain][0], domain[:2]
    chance = random.Random(domain)
    coded = coded_reviews(source) if domain in ("en-delivery", "en-insurance") else []
    bands = defaultdict(list)
    for texts, band in reviews(source):
        if texts not in coded:
            bands[band].append(texts)

    def sentences(band: str) -> Iterator[dict]:
        for texts in chance.sample(bands[band], len(bands[band])):
            if not reads_as(" ".join(texts), language):
                continue
            cuts = [
                (text, start, start + len(text[start:end].rstrip()))
                for text in texts
                for start, end in itertools.pairwise([*sentence_starts(text, language), len(text)])
            ]
            for text, start, end in chance.sample(cuts, min(len(cuts), 3)):
                key = text_key(sentence := text[start:end])
                if key and len(sentence) <= 280 and key not in seen and sentence not in held_out:
                    seen.add(key)
                    place = {"review": fingerprint(text), "start": start, "end": end, "text": sentence}
                    yield {"split": split_of(domain, texts[0]), "source": source, **place}

    streams = {band: sentences(band) for band in bands}
    turn = [streams[band] for band in ("low", "high", "middle", "low", "high", "") if band in streams]
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*turn)))


def write(name: str, rows: list[dict]) -> None:
    (BATCHES / f"{name}.json").write_text(json.dumps(rows), "utf-8")
    lines = (f"{number} {' '.join(row['text'].split())}\n" for number, row in enumerate(rows, 1))
    (BATCHES / f"{name}.in").write_text("".join(lines), "utf-8")


def main() -> None:
    BATCHES.mkdir(parents=True, exist_ok=True)
    seen: set[str] = set()
    held_out = HeldOut.test_splits()
    twice = []
    for domain, (_, count) in DOMAINS.items():
        stream = draw(domain, seen, held_out)
        for number in range(1, count + 1):
            rows = list(itertools.islice(stream, BATCH))
            write(f"{domain}-{number:02}", rows)
            twice += rows[:20] if number == 1 and domain.startswith("en") else []
        print(domain, len(rows), flush=True)
    write(SECOND_PASS, twice)


if __name__ == "__main__":
    main()
