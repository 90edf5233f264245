"""Made-up run-on sentences, which labelled sets have too few of."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from aspectra.train.units import LIKELY, cut, moved
from aspectra.types import SENTIMENTS, Example

DOUBT = re.compile(r"\b(?:no|not|never|without|if|would|could|wish|need\w*|expect\w*)\b|n't", re.IGNORECASE)
"""Words that may turn an opinion's sentiment around."""
_JOINTS = (", ", ", ", ", ", ", ", ", but ", " and ", " ")
_SHORT = 60


def splice(examples: Sequence[Example], count: int, rng: random.Random) -> list[Example]:
    """`count` run-on sentences, from short examples whose terms are all explicit and from bare phrases.

    Parts are drawn evenly from each sentiment, so that neighbouring aspects often disagree.
    """
    explicit = [
        e
        for e in examples
        if e.mentions and all(m.aspect and m.opinion and m.confidence >= LIKELY for m in e.mentions)
    ]
    clauses = _by_sentiment([example for example in explicit if len(example.text) <= _SHORT])
    phrases = _by_sentiment([phrase for example in explicit for phrase in _phrases(example)])
    kinds = [(pools, most) for pools, most in ((clauses, 3), (clauses + phrases, 4), (phrases, 7)) if pools]
    made = []
    for _ in range(count if kinds else 0):
        whole, (pools, most) = Example(""), rng.choice(kinds)
        for _ in range(rng.randint(2, most)):
            whole = _appended(whole, rng.choice(rng.choice(pools)), rng.choice(_JOINTS))
        made.append(replace(whole, text=whole.text + rng.choice((".", ""))))
    return made


def _by_sentiment(examples: Sequence[Example]) -> list[list[Example]]:
    """Without a sentiment so rare that its few examples would be drawn again and again."""
    pools = ([e for e in examples if e.mentions[0].sentiment == sentiment] for sentiment in SENTIMENTS)
    return [pool for pool in pools if len(pool) * 20 > len(examples)]


def _phrases(example: Example) -> Iterator[Example]:
    """Each opinion that stands right before its aspect, as in "slow service", where nothing can negate it."""
    for m in () if DOUBT.search(example.text) else example.mentions:
        if m.aspect and m.opinion and m.opinion.end + 1 == m.aspect.start:
            yield cut(replace(example, mentions=(m,)), m.opinion.start, m.aspect.end)


def _appended(whole: Example, part: Example, joint: str) -> Example:
    head = whole.text + joint if whole.text else ""
    last = max(span.end for m in part.mentions for span in (m.aspect, m.opinion) if span)
    text = head + part.text[:last] + part.text[last:].rstrip(" .!?")
    return Example(text, whole.mentions + moved(part, text, lambda at: at + len(head)).mentions)
