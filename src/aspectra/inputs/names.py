"""What a column's name says about its cells."""

import re
import unicodedata

from aspectra.inputs.wording import FAULT, PRAISE, vocabulary
from aspectra.types import Meaning

_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")

TEXT = vocabulary("""
    (?:review|comment|full)?(?:text|body|content)s? reviews? comments? feedback messages? opinions? sentences?
    verbatims? tweets? remarks? (?!con)\\w+text kommentare? meinung rezension anmerkung(?:en)? inhalt avis
    textes? commentaires? contenu textos? coment[aá]rios? reseñas? opini(?:ón|one|ão) contenido testo
    comment[oi] recensione tekst opmerking(?:en)? recensie текст отзыв[аы]? комментари[йия] 评论 评价 内容
    反馈 レビュー コメント bemerkung(?:en)? remarques? observa(?:ciones|ções) osservazioni
""")
TITLE = vocabulary("""
    title headline summary subject heading titel überschrift titre t[ií]tulo titolo заголовок 标题 タイトル
""")
ABOUT = vocabulary("""
    id no number date time count length url link name author type status source language lang rating score
    stars category tags? code label 时间 日期 等级 人
""")
"""Makes a column one about the text, as in "review date"."""
REPLY = vocabulary("""
    repl(?:y|ies) responses? answers? owner developer seller admin agent internal moderat* antwort réponse
    respuesta risposta resposta reactie ответ 回复
""")
ADDRESSED = vocabulary("""
    you your our tell_us we please why sie ihre? vous votre nous usted tu[ao]? su você uw? je вы вас вам ваш*
    您
""")

_MEANINGS = {
    Meaning.WISHES: vocabulary("""
        improv* suggest* wish(?:es|list)? feature_requests? advice (?:do|done|be)_better differently
        make_.+_better (?:you|we)_(?:change|add) like_(?:us_)?to_(?:see|add|change|have)
        (?:is|are|was)_missing verbesser* vorschl[aä]g* wünsch* besser_machen amélior* mejorar* mejoras?
        sugerencias? miglior(?:are|ament*) suggeriment* verbeter* melhorar* melhorias? sugest* улучш*
        пожелани* предложени* 改进 建议 改善
    """),
    Meaning.CONS: vocabulary("""
        cons (?:^|(?:review|text)_)con$ negatives? dislike[ds]?
        (?:not|didn_t|don_t)_(?:you_)?(?:like|enjoy|go_well|work_well) (?:liked?|enjoy)_(?:the_)?least
        least_(?:liked?|favou?rite) disadvantages? drawbacks? downsides? weaknesses complaints? worst
        frustrat* (?:went|go)_wrong (?:any|what)_(?:problems|issues)(?!.{0,40}solv) bad_(?:points|things)
        the_bad what_(?:is|was)_bad nachteile? [ck]ontras? negativ(?:es|[oi]s?)? schlecht_(?:am|an)
        nicht_gefallen inconvénients? négatifs? points_faibles déplu (?:pas|moins)_aimé desventajas?
        no_(?:te|le)_gust* menos_(?:te|le)_gust* lo_peor contro svantaggi difetti non_(?:ti|le)_è_piaciut*
        nadelen minpunten negatief desvantagens não_gost* недостатки минусы не_понравилось 缺点 不足 不满意
        不喜欢
    """),
    Meaning.PROS: vocabulary("""
        pros (?:^|(?:review|text)_)pro$ positives? like[sd] ^like$
        (?:do|did)_you_(?:most_)?(?:like|love|enjoy) like_(?:most|best) favou?rite advantages? strengths
        highlights (?:do|did|doing|went)_well good_(?:points|things) the_good what_(?:is|was)_good
        best_(?:part|thing) vorteile? positiv(?:es|[oi]s?)? gut_(?:am|an) gefallen avantages? positifs?
        points_forts aimé ventajas? (?:te|le)_gust* lo_mejor vantaggi pregi piaciut* voordelen pluspunten
        positief prós vantagens gostou достоинства плюсы преимущества понравилось 优点 喜欢
    """),
}
_OR = vocabulary("and or und oder et ou y o e en of и или 和 或")


def spelled(name: str) -> str:
    """The words of `name` in lower case: "review text" for reviewText and Review_Text."""
    return " ".join(_NAME_WORDS.findall(unicodedata.normalize("NFKC", name[:200]))).lower()


def fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def is_question(name: str) -> bool:
    """Whether `name` is that of a survey's question."""
    words = spelled(name)
    return bool(re.search(r"[?？]|^[Qq]\w{0,2}\d", name) or words.count(" ") >= 4 or ADDRESSED.search(words))


def meaning_of(name: str) -> Meaning | None:
    """What the column `name` asks for. None if that is two things, as in "Comments or wishes"."""
    words, found = spelled(name), []
    if not is_question(name) and (ABOUT.search(words) or REPLY.search(words)):
        return None
    for meaning, pattern in _MEANINGS.items():
        if match := pattern.search(words):
            found.append(meaning)
            # "Did you not like" and "do you like least" must not go on to count as "like".
            words = f"{words[: match.start()]}| {words[match.end() :]}"
    asks_both = TEXT.search(words) and (_OR.search(words.replace(" of ", " ")) or re.search("[/&,]", name))
    if found == [Meaning.WISHES, Meaning.CONS]:
        return Meaning.CONS  # Under cons, a request stays one.
    return found[0] if len(found) == 1 and not asks_both else None


def names_text(name: str, expected: str | None = None) -> bool:
    """Whether `name` is the `expected` column or, without one, is a usual name for a column of reviews."""
    if expected is not None:
        return fold(name) == fold(expected)
    words = spelled(name)
    return (
        words.count(" ") < 4
        and not name.rstrip().endswith((".", "!"))
        and bool(TEXT.search(words) or meaning_of(name))
        and not (TITLE.search(words) or REPLY.search(words))
        and (not ABOUT.search(words) or TEXT.fullmatch(words.split()[-1]) is not None)  # As "rating comment".
    )


def is_text_name(name: str, expected: str | None = None) -> bool:
    """Stricter than `names_text`: "Review Text" passes, but "Great content" could be a review itself."""
    if expected is not None or len(name) > 60:
        return expected is not None and names_text(name, expected)
    words = spelled(name)
    rest = TEXT.sub("", words).strip()
    bare = not rest or any(pattern.fullmatch(rest) for pattern in _MEANINGS.values())
    joined = re.fullmatch(r"[\w./:-]+", name.strip(), re.ASCII) is not None
    return (bare or joined) and names_text(name) and not (PRAISE.fullmatch(rest) or FAULT.fullmatch(rest))
