"""The few words by which a cell is told from a label, and an answer from none, in the model's languages."""

import re

_LETTER = r"[^\W\u3040-\u9fff]"
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_]\S*")  # Chinese and Japanese have no spaces to count.


def vocabulary(entries: str) -> re.Pattern[str]:
    """Finds `entries` as whole words in lower-case text. In an entry, _ is a space and * any ending."""
    choices = "|".join(entries.split()).replace("_", " ").replace("*", r"\w*")
    return re.compile(rf"(?<!{_LETTER})(?:{choices})(?!{_LETTER})")


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


PRAISE = vocabulary("""
    good great excellent perfect* lov(?:e|ed|es|ely|ing) amazing awesome fantasti* wonderful brilliant superb
    nice fine happy satisfied enjoy* best gut(?:e[mnrs]?)? toll* super prima perfekt* zufrieden bon(?:ne)?s?
    bien parfait* génial* top buen[oa]?s? genial excelentes? encant[aó] buon[oaie] bene ottim* perfett* goede?
    geweldig* bo[ma] ótim* perfeit* adorei хорош* отличн* супер прекрасн* идеальн* нравится понравил* 很好
    都好 挺好 不错 满意 完美 很棒 喜欢
""")
FAULT = vocabulary("""
    bad terrible awful horribl* worst poor hated? useless rubbish disappoint* rude dirty disgusting schlecht*
    schrecklich* furchtbar* mauvais* nul(?:le)? décevant mal[oa]s? p[eé]ssim* terribil* cattiv* slechte?
    vreselijk* ruim horrível плох* ужасн* отвратительн* 很差 太差 糟糕 垃圾
""")
CLAUSE = vocabulary("""
    i we my it they you is are was were isn't aren't wasn't weren't has have had ich wir ist sind war waren je
    j'ai nous est sont était es era fue estaba está son è sono erano ik wij zijn é foi estava я мы был[аио]?
    我 是 很
""")
"""Words that a sentence has and a bare phrase lacks."""

_BLANK_ANSWER = re.compile(
    r"[\W_]*(?:n[./]? ?a|none|nil|null|nan|undefined|not (?:applicable|provided|answered)|k\.? ?a|ras"
    r"|no,? thank(?:s| you)|nothing (?:else|to add)|[(\[<](?:blank|empty|deleted|removed)[)\]>]"
    r"|no (?:further |other |additional |written )?(?:comments?|answer|review|text)"
    r"(?: (?:provided|given|available|left|entered))?"
    r"|n\.?v\.?t|ns/nc|keine? (?:kommentar|angaben?)|sans commentaires?|sin comentarios"
    r"|nessun commento|sem comentários"
    r"|без комментариев|нет комментариев|无|[此该]?用户(?:没有|未)\w{0,6}评[价论]\w{0,2}"
    r"|\w{0,12}[,，]?系统默认\w{0,2}评价?)?[\W_]*",
    re.IGNORECASE,
)


def is_blank_answer(text: str) -> bool:
    """Whether `text` only stands in for an answer, as "N/A" and "-" do. An emoji says something."""
    return (
        len(text) < 40
        and _BLANK_ANSWER.fullmatch(text) is not None
        and not re.search("[☀-➿🌀-🫿]|:-?[()]", text)
    )
