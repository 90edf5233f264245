"""Noticing text that is clearly outside a model's languages.

This is no language identifier. It looks at the script and at the commonest words, and stays silent in doubt.
"""

from collections import Counter
from collections.abc import Sequence

import regex

# Words that are frequent in reviews. Those of other languages are no English word.
_COMMON = {
    "en": "the and is was it this that with for not but very have are were of to in on my i you they we "
    "great good love nice bad works at had best",
    "de": "der das und ist nicht sehr ein eine ich mit auch aber für sind viel zu auf sich es wir gut wie "
    "nach bei oder noch nur wird habe dem im leider alles kein keine schlecht",
    "fr": "le les et est une très pas je nous mais avec dans des du un il que qui sont été était ne ce cette "
    "bon bonne bien trop au sur à la de en tout c'est",
    "es": "el los las y es muy una pero con por para que del un la de en está fue lo se más bien bueno buena "
    "todo nos su al mucho este esta sin comida",
    "it": "il è e che non molto una per con ma della sono gli di la un anche più ho questo ottimo buono "
    "del le",
    "pt": "o é e que não muito uma com mas para foi os da de um em bom boa mais produto ótimo meu está",
    "nl": "het een en niet zeer erg maar voor van ik zijn ook te de dat op er goed heel lekker wij geen naar",
    "tr": "bir ve çok bu için ama değil ile daha güzel iyi gibi en de da var yok kötü olarak biraz",
    "pl": "nie się jest na bardzo z że jak w dobry po za od tak polecam ale",
    "sv": "och är att det som på inte med för jag har av en ett mycket bra",
    "id": "yang dan tidak sangat ini itu dengan untuk saya di bagus sudah tapi ada barang",
}
_LANGUAGES_OF: dict[str, list[str]] = {}
for _language, _words in _COMMON.items():
    for _word in _words.split():
        _LANGUAGES_OF.setdefault(_word, []).append(_language)

_WORD = regex.compile(r"[\p{L}']+")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--[\p{Latin}\p{Common}]]")
_SAMPLE = 1000


def language_warnings(text: str, languages: Sequence[str]) -> tuple[str, ...]:
    """A warning if `text` is clearly in none of `languages`. Languages that are not known here get none."""
    if not all(language in _COMMON for language in languages):
        return ()
    sample = text[:_SAMPLE].lower()
    foreign = not sample.isascii() and len(_OTHER_SCRIPT.findall(sample)) > max(
        1, len(_LATIN.findall(sample))
    )
    if not foreign:
        words = _LANGUAGES_OF.keys() & set(_WORD.findall(sample))
        votes = Counter(language for word in words for language in _LANGUAGES_OF[word])
        own = max(votes.pop(language, 0) for language in languages)
        foreign = max(votes.values(), default=0) >= 2 * own + 2
    if not foreign:
        return ()
    return (f"language: the text seems not to be in the model's languages ({', '.join(languages)})",)
