"""Draw sentences that the feedback corpus lacks, as batches to label under GUIDE.md.

python -m bundled.sampling en-delivery=4 de-employers=2

Reviews are split whole. Insurance is the test domain and groceries the dev domain: neither is trained on.
"""

import argparse
import itertools
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

import py3langid
import regex

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.corpora.feedback import fingerprint, label_files, read_sentences
from aspectra.corpora.loading import load_rows, reviews_of
from aspectra.text.sentences import sentence_starts
from aspectra.train.leaks import HeldOut, text_key
from bundled.labelling import BATCHES

BATCH = 250
CODED = 400
DOMAINS = {
    "en-insurance": "text-insurance",
    "en-groceries": "text-subjqa-grocery",
    "en-delivery": "text-delivery-apps",
    "en-employers": "text-employers",
    "en-fitness": "minibar-en",
    "en-games": "text-apps-amazon",
    "en-apps": "text-apps-play",
    "en-hotels": "text-subjqa-tripadvisor",
    "en-restaurants": "text-opentable",
    "en-diners": "memd-restaurant",
    "en-electronics": "text-subjqa-electronics",
    "en-gadgets": "text-dmaste-electronics",
    "en-clothes": "text-dmaste-fashion",
    "en-home": "text-dmaste-home",
    "en-laptops": "memd-laptop",
    "en-books": "text-subjqa-books",
    "en-courses": "oats-coursera",
    "en-phones": "phone",
    "en-beauty": "dmaste-beauty",
    "de-employers": "text-employers-de",
    "de-hotels": "mabsa-hotel-de",
    "de-phones": "mabsa-phone-de",
    "es-hotels": "opener-es",
    "es-phones": "mabsa-phone-es",
    "fr-insurance": "text-insurance-fr",
    "fr-fitness": "minibar-fr",
    "fr-hotels": "mabsa-hotel-fr",
    "nl-hotels": "mabsa-hotel-nl",
    "nl-phones": "mabsa-phone-nl",
    "pt-employers": "text-employers-pt",
    "pt-hotels": "asqp-pt",
    "ru-hotels": "mabsa-hotel-ru",
    "ru-phones": "mabsa-phone-ru",
    "zh-delivery": "text-delivery-zh",
    "zh-cosmetics": "cosmetics-zh",
}
_STARS = ("rating", "ratings", "score", "star_rating", "note", "Grade")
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
    if BENCHMARKS[DOMAINS[domain]].task != "unlabelled":  # Its text is another set's training text.
        return "train"
    share = int(fingerprint(review), 16) % 100
    if domain.startswith("en"):
        return "dev" if share < 4 else "train"
    return "train" if share >= 18 else "dev" if share < 6 else "test"


def draw(domain: str, stars: Sequence[str], seen: set[str], held_out: HeldOut) -> Iterator[dict]:
    """Sentences in turn from reviews of each of `stars`, a few from each review."""
    source, language = DOMAINS[domain], domain[:2]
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
    turn = [streams[band] for band in (*stars, "") if band in streams]
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*turn)))


def write(name: str, rows: list[dict]) -> None:
    (BATCHES / f"{name}.json").write_text(json.dumps(rows), "utf-8")
    lines = (f"{number} {' '.join(row['text'].split())}\n" for number, row in enumerate(rows, 1))
    (BATCHES / f"{name}.in").write_text("".join(lines), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wanted", nargs="+", metavar="DOMAIN=BATCHES")
    parser.add_argument("--stars", nargs="+", default=["low", "high", "middle", "low", "high"])
    asked = parser.parse_args()
    BATCHES.mkdir(parents=True, exist_ok=True)
    seen = {text_key(s.example.text) for s in read_sentences(label_files(""), None, reviews_of)}
    held_out = HeldOut.test_splits()
    for domain, count in (entry.split("=") for entry in asked.wanted):
        stream = draw(domain, asked.stars, seen, held_out)
        for number in range(1, int(count) + 1):
            rows = list(itertools.islice(stream, BATCH))
            write(f"{domain}-{number:02}", rows)
        print(f"{domain}: the last batch has {len(rows)} sentences.", flush=True)


if __name__ == "__main__":
    main()
