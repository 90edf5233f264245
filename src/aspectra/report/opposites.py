"""Parting "too big" from "too small". Their vectors are close, and their remedies are opposite."""

from collections.abc import Sequence

import numpy as np
import regex

from aspectra.model.vectors import Rows
from aspectra.report.clustering import Labels, centres_of, nearest
from aspectra.report.phrases import Point, quote_of

_PAIRS = (
    (
        r"larger?|big(ger)?|huge|oversized?|loose|baggy|wide|groß\w*|größer|grande?s?|enormes?|groo?te?"
        r"|больш[ао]\w+|велик\w*|大",
        r"small(er)?|tiny|tight|snug|narrow|klein\w*|eng|petite?s?|serrée?s?|peque[ñn]\w+|piccol\w"
        r"|маленьк\w+|мал[аоы]?|小",
    ),
    (
        r"long(er|ue|[oa])?s?|lange?|länger|larg[oa]s?|lung[oa]|длинн\w+|长",
        r"short(er)?|kurze?|kürzer|courte?s?|c[ou]rt[oa]s?|korte?|коротк\w+|短",
    ),
    (
        r"hot|warm|heiß|chaude?|caliente|calor|cald[oa]|quente|heet|жарко|горяч\w+|热",
        r"cold|freezing|chilly|kalt|froide?|fr[ií][oa]|fredd[oa]|koud|холодн\w+|冷",
    ),
    (
        r"thick|dick|épais(se)?|grues[oa]|gross[oa]|dik|толст\w+|厚",
        r"thin|dünn|mince|fin[oa]|sottile|dun|тонк\w+|薄",
    ),
    (
        r"hard|firm|hart|dur[eoa]?|ж[её]стк\w+|硬",
        r"soft|weich|mou|molle|bland[oa]|morbid[oa]|mole|zacht|мягк\w+|软",
    ),
)
_ENDS = [
    [regex.compile(rf"(?i)(?:\b|(?=\p{{Han}}))(?:{end})(?:\b|(?<=\p{{Han}}))") for end in p] for p in _PAIRS
]
_ENOUGH = regex.compile(
    r"(?i)\b(?:enough|genug|assez|suficiente\w*|abbastanza|genoeg|(?:не)?достаточно)\b|不够"
)
_SHARE, _FEWEST = 0.12, 3
"""What each end must have of a group's points."""
_READ = 300


def parted(points: Sequence[Point], rows: Rows, group: Labels) -> list[Labels]:
    """`group`, or its two halves if it holds both ends of a scale. Points at neither join the nearer."""
    for ends in _ENDS:
        sample = [_end(points[at], ends) for at in group[:_READ]]
        if min(sample.count(0), sample.count(1)) >= max(_FEWEST, _SHARE * len(sample)):
            said = np.array([_end(points[at], ends) for at in group])
            nearer = nearest(rows[group], centres_of(rows, [group[said == end] for end in (0, 1)]))[0]
            return [group[np.where(said < 0, nearer, said) == end] for end in (0, 1)]
    return [group]


def _end(point: Point, ends: Sequence[regex.Pattern[str]]) -> int:
    """0 or 1, or -1 for neither or both. "Not big enough" is the small end."""
    opinion = point.mention.opinion
    first, second = (bool(opinion and end.search(opinion.text)) for end in ends)
    return -1 if first == second else int(second != bool(_ENOUGH.search(quote_of(point).text)))
