import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectra import InputError, ModelError
from aspectra.text.language import _unpacked, identify, language_code

NINE = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "zh")
ENGLISH = ("en",)
either_model = pytest.mark.parametrize("expected", [NINE, ENGLISH], ids=["nine", "english"])

OWN = [
    ("de", "Der Akku ist schwach und das Display ist viel zu dunkel."),
    ("de", "Leider sehr schlecht"),
    ("es", "La comida es muy mala y el servicio fue terrible, nunca más."),
    ("fr", "La batterie est faible et l’écran est trop sombre."),
    ("fr", "LIVRAISON BEAUCOUP TROP LENTE"),
    ("it", "Il pacco è arrivato in ritardo e la scatola era rotta."),
    ("pt", "Produto péssimo, não recomendo para ninguém."),
    ("nl", "De kamer was vies en het personeel was niet vriendelijk."),
    ("ru", "Батарея слабая."),
    ("ru", "Плохо"),
    ("ru", "Мой Samsung Galaxy сломался"),
    ("zh", "电池很差"),
    ("zh", "差"),
    ("zh", "送貨太慢了，包裝也壞了"),
    ("zh", "啲嘢好難食，唔會再嚟"),
    ("zh", "iPhone 13 Pro Max 的电池很差"),
]
UNREAD = [
    ("ja", "最悪です"),
    ("ja", "おいしい"),
    ("ja", "配達が遅い"),
    ("ja", "ダメ"),
    ("ja", "iPhone 13 Pro Max の電池がすぐ切れる"),
    ("ko", "별로"),
    ("ko", "배송이 너무 느려요"),
    ("th", "แย่มาก"),
    ("th", "ดี"),
    ("th", "แอป Grab ใช้งานยากมาก"),
    ("ar", "سيء جدا"),
    ("ar", "خدمة ممتازة"),
    ("he", "גרוע"),
    ("el", "Πολύ κακό"),
    ("hi", "बहुत खराब सेवा है"),
    ("uk", "Дуже погана якість, зламався через тиждень"),
    ("bg", "Доставката беше много бавна и кутията беше счупена"),
    ("pl", "Bardzo słaba jakość, nie polecam"),
    ("cs", "Zboží přišlo pozdě a rozbité"),
    ("sv", "Leveransen var mycket långsam och paketet var trasigt"),
    ("fi", "Erittäin huono palvelu"),
    ("hu", "Nagyon rossz minőség"),
    ("ro", "Livrarea a fost foarte lentă și produsul era stricat"),
    ("tr", "Yemekler çok kötüydü"),
    ("vi", "Giao hàng quá chậm"),
    ("id", "Aplikasinya lambat banget, nggak bisa pesan makanan"),
    ("tl", "Ang bagal ng delivery, hindi na ako uulit"),
]


@either_model
@pytest.mark.parametrize(("language", "text"), OWN + UNREAD)
def test_a_clear_text_is_told_whether_or_not_the_model_reads_it(language, text, expected):
    assert identify(text, expected) == language


@either_model
@pytest.mark.parametrize(
    "text",
    [
        *("Nice", "nice", "NICE!!!", "Niiiiice", "Ok", "Meh", "Super", "Top", "A+", "Bad", "gud app", "Thx"),
        *("Great crème brûlée 😍", "Bon appétit!", "Nasi goreng was cold", "Loved the pho and banh mi"),
        *("Thanks Nguyễn Thị Hương", "Great Szczęsny Wojciechowski", "Rude driver (สมชาย)", "Nice 굿"),
        *("meh ¯\\_(ツ)_/¯", "ಠ_ಠ", "𝓝𝓲𝓬𝓮", "Una lala wow", "Dis app no dey work well at all"),
        *("👍", "5/5", "", " ", "\ud800"),
    ],
)
def test_a_short_or_odd_english_review_is_never_lost(text, expected):
    assert identify(text, expected) in (None, *expected)


@either_model
@pytest.mark.parametrize(
    "text",
    [
        "The chile con carne and the pico de gallo were great.",
        "Stale bread, rude cashier.",
        "Our guide Владимир Кузнецов was very helpful",
        "We ordered the 麻婆豆腐 and it was too salty",
        '<div class="recensione"><a href="https://esempio.it/pagina-della-recensione">Very slow</a></div>',
        "Very slow https://voorbeeld.nl/niet-goed/het-is-een-slechte-winkel jan.de.vries@voorbeeld.nl",
        "\x1b[31mVery slow\x1b[0m 😡😡😡😡😡😡 SKU99XQZ",
    ],
)
def test_names_markup_addresses_and_emoji_do_not_sway_it(text, expected):
    assert identify(text, expected) == "en"


@pytest.mark.parametrize(
    "text",
    [
        *("Хорошо", "Не работает", "Много брака", "Добра вам", "Товар не получен"),  # Not Bulgarian.
        *("Moito bom", "A comida estaba boa", "Entrega rápida", "Non funciona"),  # Not Galician.
        *("Dit is nie goed", "Baie lekker", "Die kamer is klein"),  # Not Afrikaans.
        *("好", "一般", "不好吃", "性價比高", "非常好"),  # Not Japanese.
    ],
)
def test_a_short_text_is_not_lost_to_a_neighbour_of_its_language(text):
    assert identify(text, NINE) in (None, *NINE)


@either_model
@pytest.mark.parametrize(
    "foreign", ["Yemekler çok kötüydü, garsonlar ilgisizdi. ", "อาหารแย่มาก พนักงานไม่สุภาพ "]
)
def test_a_text_is_read_if_it_is_largely_in_a_read_language(foreign, expected):
    english = "The food was bad and the staff did not care. "
    assert identify(foreign + english, expected) in (None, "en")
    assert identify(foreign * 30 + english * 40, expected) in (None, "en")
    assert identify(f"{foreign} Very bad", expected) in ("tr", "th")


def test_a_text_in_doubt_is_not_called_the_models_language():
    assert identify("Muy mal", ENGLISH) in (None, "es")
    assert identify("5/5 👍", ENGLISH) is None


@pytest.mark.parametrize("expected", [["gsw"], ["en", "gsw"]])
def test_a_model_of_a_language_unknown_to_the_identifier_loses_nothing(expected):
    assert identify("Der Akku ist schwach und das Display ist viel zu dunkel.", expected) is None


@given(st.text(max_size=30))
def test_any_text_gets_a_code_or_none(text):
    assert (found := identify(text, NINE)) is None or language_code(found, ()) == found


@pytest.mark.parametrize("spelling", ["de", "DE", "de-AT", "de_CH"])
def test_a_stated_language_is_its_bare_code(spelling):
    assert language_code(spelling, NINE) == "de"


@pytest.mark.parametrize("spelling", ["German", "", "d", 7, "de\n", "eng", "deu", "xx", "jp", "cn", "zxx"])
def test_what_is_no_code_is_refused(spelling):
    with pytest.raises(InputError, match="such as 'en' or 'de'"):
        language_code(spelling, NINE)


def test_a_stated_language_may_be_unread_or_known_to_the_model_alone():
    assert [language_code(code, ["gsw"]) for code in ("pl", "gsw-CH")] == ["pl", "gsw"]


def test_without_a_temporary_folder_the_error_names_the_fix(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(ModelError, match="TMPDIR"):
        _unpacked.__wrapped__()


def test_only_a_text_in_a_language_that_the_model_lacks_is_foreign(analyzer):
    documents = list(analyzer.pipe(["Obsługa była bardzo miła, ale jedzenie było zimne.", "Good tea.", ""]))
    assert [document.foreign for document in documents] == [True, False, False]
    assert documents[0].from_dict(documents[0].to_dict()).foreign
