"""Cut the multilingual backbone's 250,000 tokens to those that the nine languages need.

    python -m bundled.vocabulary out/paraphrase-multilingual-MiniLM-L12-v2-pruned

The result reads in lower case: reviews are often typed in capitals, and cased twins would double the table.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import regex
import torch
from tokenizers import Tokenizer, normalizers
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerFast

from aspectra.corpora import BENCHMARKS, raw_texts
from aspectra.text.words import WORD

BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIZE = 45_000
_HAN = 4_500
_RECURRING = {"en": 5, "it": 1}
_SPECIAL = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
_HELD_OUT = ("text-insurance", "text-meal-delivery", "banking77", "clap", "feedback-")
_SPELLED = regex.compile(r"▁?(?:[a-zàáâãäçèéêëìíîïñòóôõöùúûüœß]+|[а-яё]+|[0-9]{1,2})")
_ITALIAN = regex.compile(r"▁?[a-il-vz]+[aeioàèéìòù]")
_SIGN = regex.compile(r"(?V1)▁?[\p{Latin}\p{Cyrillic}\p{Emoji}\p{P}\p{Sc}\p{Sm}]?")


def lower_case(vocabulary: list[list]) -> dict[str, tuple[float, int]]:
    """Each piece in lower case, with the score and the row of its likeliest spelling."""
    pieces: dict[str, tuple[float, int]] = {}
    for row, (piece, score) in enumerate(vocabulary):
        pieces[piece.lower()] = max(pieces.get(piece.lower(), (score, row)), (score, row))
    return pieces


def with_pieces(tokenizer: Tokenizer, pieces: list[tuple[str, float]]) -> Tokenizer:
    """`pieces` start with the special tokens."""
    spec = json.loads(tokenizer.to_str())
    spec["model"]["vocab"] = pieces
    spec["added_tokens"] = [
        token | {"id": _SPECIAL.index(token["content"])} for token in spec["added_tokens"]
    ]
    made = Tokenizer.from_str(json.dumps(spec | {"padding": None, "truncation": None}))
    made.normalizer = normalizers.Sequence([made.normalizer, normalizers.Lowercase()])
    return made


def used_pieces(tokenizer: Tokenizer) -> set[str]:
    """Those of the text that the model may train on. With more text, a piece must recur more."""
    words: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, benchmark in BENCHMARKS.items():
        if not benchmark.restricted and not name.startswith(_HELD_OUT):
            for split in {"all", "train", "dev"}.intersection(benchmark.splits):
                for text in raw_texts(name, split):
                    words[benchmark.language].update(word[0] for word in WORD.finditer(text.lower()))
    used = set()
    for language, counts in words.items():
        pieces: Counter[str] = Counter()
        for encoding, count in zip(tokenizer.encode_batch(list(counts)), counts.values(), strict=True):
            pieces.update(dict.fromkeys(encoding.tokens, count))
        used |= {piece for piece, count in pieces.items() if count >= _RECURRING.get(language, 2)}
    return {piece for piece in used if _SPELLED.fullmatch(piece)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backbone", default=BACKBONE, help="another model with the same tokens")
    asked = parser.parse_args()
    folder = asked.folder
    whole = AutoTokenizer.from_pretrained(BACKBONE).backend_tokenizer
    pieces = lower_case(json.loads(whole.to_str())["model"]["vocab"])
    ranked = list(dict.fromkeys([*_SPECIAL, *sorted(pieces, key=pieces.__getitem__, reverse=True)]))
    used = used_pieces(with_pieces(whole, [(piece, pieces[piece][0]) for piece in ranked]))
    # Chinese is read a character at a time. Italian text is scarce, so pieces of its shape fill the rest.
    han = [piece for piece in ranked if regex.fullmatch(r"\p{Han}", piece)][:_HAN]
    wanted = [
        *_SPECIAL,
        *filter(_SIGN.fullmatch, ranked),
        *han,
        *filter(used.__contains__, ranked),
        *filter(_ITALIAN.fullmatch, ranked),
    ]
    kept = list(dict.fromkeys(wanted))[:SIZE]
    print(f"{len(used):,} pieces are in use, of {len(kept):,} kept.")

    model = AutoModel.from_pretrained(asked.backbone)
    rows = model.get_input_embeddings().weight[[pieces[piece][1] for piece in kept]]
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(rows))
    model.config.vocab_size = len(kept)
    model.save_pretrained(folder)
    tokenizer = with_pieces(whole, [(piece, round(pieces[piece][0], 2)) for piece in kept])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)


if __name__ == "__main__":
    main()
