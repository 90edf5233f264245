"""The vocabulary of the issue vectors: whole words where there is room, and word pieces for the rest.

A table has no layers in which to put a word together again, so it needs more whole words than an encoder.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

import regex
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer

from aspectra.corpora import raw_texts
from aspectra.model.vectors import words

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
SIZE = 64_000
START = "▁"
_TEXTS = {
    "en": (
        *(
            "text-employers",
            "text-apps-play",
            "text-apps-amazon",
            "text-subjqa-tripadvisor",
            "text-opentable",
        ),
        *("text-dmaste-electronics", "text-dmaste-fashion", "text-dmaste-home"),
    ),
    "de": ("text-employers-de",),
    "pt": ("text-employers-pt",),
    "zh": ("text-delivery-zh",),
}
_ENGLISH_WORDS = 20_000
_OTHER_WORDS = 1_800
_WHOLE = -10.0
_SPELLED = regex.compile(rf"{START}?(?:[a-z]+|[а-я]+)|\p{{Han}}+")
_HAN = regex.compile(r"\p{Han}")
# Chinese, Russian and, as its text is scarce, Italian.
_SHAPES = tuple(map(regex.compile, (r"\p{Han}{2}", rf"{START}[а-я]{{5,}}", rf"{START}[a-il-vz]{{5,}}[eio]")))


def tokenizer_of(scores: dict[str, float]) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram([("<unk>", 0.0), *scores.items()], 0, False))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(START)
    return tokenizer


def backbone_pieces() -> dict[str, float]:
    """Those in our alphabets, as `words` would write them, likeliest first."""
    stored = json.loads(AutoTokenizer.from_pretrained(MULTILINGUAL).backend_tokenizer.to_str())
    scores = {START: -4.0, f"{START}0": -4.0}
    for piece, score in sorted(stored["model"]["vocab"], key=lambda entry: -entry[1]):
        letters = piece.removeprefix(START)
        if letters.isalpha() and len(found := words(letters)) == 1:
            spelling = START * (piece != letters and not _HAN.match(letters)) + found[0]
            if _SPELLED.fullmatch(spelling):
                scores.setdefault(spelling, round(score, 1))
    return scores


def vocabulary(texts: Iterable[tuple[str, str]]) -> tuple[dict[str, float], list[str]]:
    """Pieces with their scores, and the English words among them. `texts` come with their languages."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for language, text in texts:
        counts[language].update(words(text))
    for language, names in _TEXTS.items():
        for text in {text for name in names for text in raw_texts(name, "all")[:8000]}:
            counts[language].update(words(text))

    known = AutoTokenizer.from_pretrained(ENGLISH).get_vocab()
    # The encoder's own list is in order of frequency, and has the words of trades that our reviews lack.
    general = Counter(
        {word: 60_000 / rank for word, rank in known.items() if regex.fullmatch("[a-z]+", word)}
    )
    ranked = (word for word, _ in (counts["en"] + general).most_common() if regex.fullmatch("[a-z]+", word))
    english = list(ranked)[:_ENGLISH_WORDS]
    whole = [*english]
    for language in sorted(counts.keys() - {"en", "zh"}):
        whole += [word for word, count in counts[language].most_common(_OTHER_WORDS) if count > 2]

    scores = backbone_pieces()
    own = [START + word for word in whole if _SPELLED.fullmatch(word)]
    scores |= {piece: max(scores.get(piece, _WHOLE), _WHOLE) for piece in own}
    tokenizer, used = tokenizer_of(scores), Counter()
    for language, found in counts.items():
        for word, count in found.items():
            used.update(dict.fromkeys(tokenizer.encode(word).tokens, count / (8 if language == "en" else 1)))
    wanted = [
        *(piece for piece in scores if len(piece.lstrip(START)) < 2 and not _HAN.match(piece)),
        *own,
        *[piece for piece in scores if _HAN.fullmatch(piece)][:3500],
        *(piece for piece, count in used.most_common() if count >= 2 and piece in scores),
    ]
    # The rest of the room goes to likely words that our reviews lack.
    kept = set(wanted)
    spare = ([piece for piece in scores if piece not in kept and shape.fullmatch(piece)] for shape in _SHAPES)
    wanted += filter(None, chain.from_iterable(zip_longest(*spare)))
    return {piece: scores[piece] for piece in list(dict.fromkeys(wanted))[: SIZE - 1]}, english
