"""The filter of the DOT paper's scores: NLTK's 179 English stop words, which include "not"."""

_PLAIN = """
a about above after again against ain all am an and any are as at be because been before being below between
both but by can d did do does doing down during each few for from further had has have having he her here hers
herself him himself his how i if in into is it it's its itself just ll m ma me more most my myself no nor not
now o of off on once only or other our ours ourselves out over own re s same she she's should should've so
some such t than that that'll the their theirs them themselves then there these they this those through to too
under until up ve very was we were what when where which while who whom why will with y you you'd you'll
you're you've your yours yourself yourselves
"""
_NEGATED = (
    "aren couldn didn doesn don hadn hasn haven isn mightn mustn needn shan shouldn wasn weren won wouldn"
)

STOP_WORDS = frozenset([*_PLAIN.split(), *(stem + end for stem in _NEGATED.split() for end in ("", "'t"))])


def without_stop_words(term: str) -> str:
    return " ".join(word for word in term.casefold().split() if word not in STOP_WORDS)
