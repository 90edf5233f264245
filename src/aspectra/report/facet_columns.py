"""How well a column would serve as the date, the product or the rating, going by its name and its cells.

Each function takes a name and the filled cells, and gives a rank: 0 is the best, and None rules it out.
"""

import re
from collections.abc import Callable, Sequence

from aspectra.inputs.columns import PERSONAL, PRODUCT, is_capitalised
from aspectra.inputs.dates import is_date
from aspectra.inputs.names import REPLY, TITLE, is_question, spelled
from aspectra.inputs.wording import is_blank_answer, vocabulary, word_count
from aspectra.report.ratings import rating, step

_DATE = vocabulary("""
    \\w{0,12}(?:date|datum|time|stamp) at day month period ts dt epoch when fecha data zeit* дата время 日期
    时间
""")
_WRITTEN = vocabulary("review* creat* post* publi* submi* written added recorded erstellt")
_OTHER_EVENT = vocabulary("""
    updat* modif* edit* last order* purchas* stay* visit* travel* experience deliver* ship* response
""")
_NO_DATE = vocabulary("""
    birth* dob born join* member* regist* signup hired? releas* expir* scrap* crawl* export* fetch* version
    build id ip phone zip duration
""")
_NO_DAY = re.compile(r"(?:000[01]|1899|1900|1969|1970|9999)-|0?1[./]0?1[./](?:1900|1970)")

_RATING = vocabulary("""
    (?!sub)\\w{0,8}(?:ratings?|score) stars? rated? overall nps csat bewertung sterne note étoiles puntuación
    valoración calificación estrellas voto valutazione stelle beoordeling sterren cijfer nota avaliação
    estrelas оценка рейтинг 评分 星级
""")
_WHOLE = vocabulary("""
    review(?:er)?s? overall user customer guest product value number im properties fields
""")
_APPROVAL = vocabulary("satisf* recommend(?:ed)? likely voted_up thumbs?_up zufrieden*")
_NO_RATING = vocabulary("""
    average avg mean total count votes helpful* useful* weighted confidence sentiment id no nr index row
    version age price quantity qty size nights priority level tier status progress type code year month day
    week max
""")

_NOT_THE_PRODUCT = vocabulary("""
    version price ratings? score stars url link image date time count description size colou?r city country
    response reply reviews
""")
_OF_PEOPLE = vocabulary("""
    contact manager owner person people staff \\w*mate member rep patient student by who whom
    diagnos[ie]s condition religion ethnic* race sex age salary income nationality \\w*(?:arbeiter|berater)*
    имя фио сотрудник менеджер 会员* 客服 者
""")
_DOER = re.compile(r"\w{3}(?:[eo]r|ee|ist|(?<!m)[ae]nt|ian|eur)\b")
"""As "driver", "assignee" and "therapist" end."""
_VARIANT = vocabulary("variants? variations?")
_CODE = vocabulary("\\w{0,7}id code sku asin no number")
_GROUP = vocabulary("""
    class category type department division line group location site carrier retailer supplier provider
    kategorie cat[eé]gor* 类别
""")
_NO_GROUP = vocabulary("""
    name source status state language lang locale country city region territory channel device platform
    verified sentiment label currency origin network curated plan role os
    nom prénom nombre apellidos? nome cognome (?:voor|achter)?naam (?:wohn)?ort stadt ville ciudad città
    cidade (?:woon)?plaats город
""")
_PRIVATE = re.compile(
    r"(?i)\S@\S|://|^\+?\(?\d{1,4}\)?[ .-]\d[\d .-]{3,}\d$|^\+\d{7}"
    r"|^(?=.*\d).*(\b(street|st|road|rd|lane|avenue|ave|rue|calle|rua|ул)\b|stra(ße|sse|at)\b)"
)
_SAMPLE = 200
BY_VALUES = 7
"""The rank of a column whose name says nothing."""


def date_rank(name: str, cells: Sequence[str]) -> int | None:
    words = spelled(name)
    if _NO_DATE.search(words) or REPLY.search(words.replace("response", "")):
        return None
    written, named = _WRITTEN.search(words), _DATE.search(words) or _OTHER_EVENT.search(words)
    if not (written or named):  # Then a bare number may be anything, and 1.2.10 a version.
        spelt = _share(
            cells,
            lambda cell: re.search(r"\d{4}\D|\D\d{4}|/", cell) and word_count(cell) < 8 and is_date(cell),
        )
        return 2 if spelt >= 0.8 else None
    if _share([cell for cell in cells if not (_NO_DAY.match(cell) or is_blank_answer(cell))], is_date) <= 0.5:
        return None
    if not _DATE.search(words) and words.count(" ") and re.search(r"count|number|total|votes", words):
        return None
    return 3 if _OTHER_EVENT.search(words) else 0 if written or _DATE.fullmatch(words) else 1


def rating_rank(name: str, cells: Sequence[str]) -> int | None:
    words, question = spelled(name), is_question(name)
    if _share(cells, lambda cell: rating(cell)[0] <= 100) <= 0.5:
        return None
    if not (question and "?" in name) and (
        _NO_RATING.search(words) or re.search(r"\b(num|number of)\b", words)
    ):
        return None
    thumbs = _share(cells, lambda cell: rating(cell)[1] == 1) > 0.5
    values = [value for cell in cells[:_SAMPLE] if (value := rating(cell)[0]) <= 100]
    if _share(cells, step) > 0.5:  # A column of numbers comes first.
        named = _RATING.search(words) or _APPROVAL.search(words)
        return None if not named else 4 if "overall" in words else 5
    if _RATING.search(words) and not thumbs:
        return 0 if not _WHOLE.sub("", _RATING.sub("", words)).strip() else 1 if "overall" in words else 2
    if _APPROVAL.search(words) and max(values, default=0) <= 10:
        return 5 if thumbs else 3
    if (
        not thumbs
        and _share(cells, lambda cell: re.search(r"(?i)[★⭐]|stars?$|(/|of) ?(5|10)$", cell)) >= 0.8
    ):
        return 4
    whole = _share(cells, re.compile(r"[1-5]([.,]0)?").fullmatch) == 1
    return (
        BY_VALUES
        if whole and 5 in values and len(set(values)) > 2 and values != sorted(set(values))
        else None
    )


def product_rank(name: str, cells: Sequence[str]) -> int | None:
    words, distinct = spelled(name), len(set(cells))
    product = PRODUCT.search(words)
    if _NOT_THE_PRODUCT.search(words.replace("reviews ", "")) or not 1 < distinct < len(cells):
        return None
    if (
        PERSONAL.search(words)
        or _OF_PEOPLE.search(words)
        or _share(cells, _PRIVATE.search) > 0.2
        or _share(cells, lambda c: len(c) > 150) > 0.5
    ):
        return None
    if _VARIANT.search(words):
        return 6
    if _CODE.search(words):
        return 5 if product else None
    if _share(cells, lambda cell: word_count(cell) and rating(cell)[1] != 1) <= 0.5:
        return 5 if product and PRODUCT.fullmatch(words) else None
    if group := _GROUP.search(words):
        if group[0] in ("location", "site") and not product and _share(cells, re.compile(r"\d").search) > 0.2:
            return None
        if product or _GROUP.fullmatch(words.removesuffix(" name")):
            if "name" in words and group[0] == "location":
                return 2
            return 3 if group[0] in ("class", "category") else 4
    if product:
        if re.fullmatch(r"product( name| title)?", words):
            return 0
        return 2 if "brand" in words or is_question(name) else 1
    if TITLE.fullmatch(words):
        return 2 if _share(cells, lambda cell: len(cell) > 4) > 0.5 else None  # Not Mr and Mrs.
    people = _DOER.search(words) or _share(cells, _may_be_a_person) > 0.5
    other = any(pattern.search(words) for pattern in (_NO_GROUP, _RATING, _APPROVAL))
    plain = not (people or other or is_question(name) or _share(cells, is_date) > 0.5)
    few = 2 * distinct <= len(cells) and distinct <= 50
    return BY_VALUES if plain and few and _share(cells, lambda cell: word_count(cell) < 5) == 1 else None


def _may_be_a_person(cell: str) -> bool:
    """As "Ann Lee", "ANN LEE" and "ann.lee" may."""
    return (" " in cell and (is_capitalised(cell) or cell.isupper())) or bool(
        re.search(r"[a-z]\.[a-z]", cell)
    )


def _share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    sample = cells[:: len(cells) // _SAMPLE + 1]
    return sum(bool(test(cell)) for cell in sample) / max(1, len(sample))
