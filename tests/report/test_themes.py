"""Grouping terms into themes, and the file that overrides it."""

import tomllib

import pytest

from aspectra import InputError, Mention, Sentiment, Span
from aspectra.report import write_report
from aspectra.report.terms import Term, key_of, term_of
from aspectra.report.themes import IGNORED, Grouping, group_terms


def grouped(counts, given=None):
    themes = group_terms({Term(words, None, False): count for words, count in counts.items()}, given)
    return {w: None if n == IGNORED else themes.names[n] for w, n in zip(counts, themes.numbers, strict=True)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The Batteries", "battery"),
        ("cookies", "cookie"),
        ("Cafés", "cafe"),
        ("boxes", "box"),
        ("colours", "color"),
    ],
)
def test_spellings_share_a_key(one, other):
    assert key_of(one) == key_of(other)


def test_phrases_join_their_subject_and_common_ones_stand_alone():
    counts = {"battery": 9, "batteries": 3, "battery life": 20, "life": 2, "aa battery": 1}
    assert {name for term, name in grouped(counts).items() if term != "life"} == {"battery"}
    counts = {"ice cream": 30, "cream": 2, "lid": 4, "lid of the kettle": 1, "shipping": 2, "delivery": 1}
    assert list(grouped(counts).values()) == ["ice cream", "cream", "lid", "lid", "shipping", "shipping"]


def test_a_mention_without_an_aspect_word_falls_under_its_category():
    assert term_of(Mention(None, None, "price", Sentiment.NEGATIVE)).words == "price"
    assert term_of(Mention(Span("It", 0, 2), None, "size", Sentiment.NEGATIVE)).words == "size"
    assert term_of(Mention(None, Span("dear", 0, 4), "price", Sentiment.NEGATIVE, 0.3)).words == "price"
    assert term_of(Mention(None, None, "price", Sentiment.NEGATIVE, 0.3)).words == "general"
    assert term_of(Mention(None, None, None, Sentiment.NEGATIVE)).words == "general"


def test_a_word_for_the_whole_product_falls_under_its_category_unless_the_file_says_otherwise():
    counts = {
        ("dress", "size"): 3,
        ("dress", "general"): 1,
        ("top", "general"): 20,
        ("top", "price"): 5,
        ("tank top", "general"): 1,
        ("app", "general"): 3,
        ("fabric", "quality"): 9,
    }

    def names(given):
        terms = {Term(*pair, False): count for pair, count in counts.items()}
        themes = group_terms(terms, given, ["Summer Dresses", "Grey Fabric"])
        return [themes.names[number] for number in themes.numbers]

    assert names(None) == ["size", "general", "general", "price", "general", "app", "fabric"]
    assert names(Grouping({"Frocks": ["dress"]}))[:4] == ["Frocks", "Frocks", "general", "price"]


def test_a_rare_category_keeps_only_its_sure_mentions():
    terms = {
        Term("size", "size", True, sure=False): 200,
        Term("ambience", "ambience", True, sure=False): 1,
        Term("product", "ambience", False): 1,
        Term("delivery", "delivery", True): 1,
    }
    themes = group_terms(terms)
    assert [themes.names[number] for number in themes.numbers] == ["size", "general", "general", "delivery"]


def test_the_file_wins_and_unlisted_terms_follow_their_subject():
    given = Grouping({"Power": ["Batteries", "charger"]}, ignore=["box"])
    found = grouped({"battery": 5, "battery life": 2, "charger": 1, "boxes": 3, "lid": 1}, given)
    assert list(found.values()) == ["Power", "Power", "Power", None, "lid"]


def test_an_edited_file_is_used_and_kept_and_an_unedited_one_is_renewed(saved, shop, tmp_path):
    page, file = tmp_path / "page.html", tmp_path / "page.themes.toml"
    write_report(saved([("bad hinge.", {})]), page)
    write_report(saved(shop), page)
    themes = tomllib.loads(file.read_text())["themes"]
    assert ("hinge" in themes, themes["battery"]) == (False, ["battery", "battery life"])
    edited = file.read_text().replace('"lid" =', '"Kettle top" =').encode("utf-16")
    file.write_bytes(edited)
    write_report(saved(shop), page)
    write_report(saved(shop), tmp_path / "other.html", themes=file)
    assert "Kettle top" in page.read_text() and "Kettle top" in (tmp_path / "other.html").read_text()
    assert file.read_bytes() == edited


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version = 2", "Upgrade Aspectra"),
        ("[themes]", "version = 1"),
        ("version = 1\n[themes]\nlid = [lid]", "line 3"),
        ('version = 1\nlid = ["lid"]', r"under the line \[themes\]"),
        ('version = 1\n[themes]\nlid = "lid"', "list of terms"),
        ('version = 1\n[themes]\na = ["lid"]\nb = ["Lids"]', "in both 'a' and 'b'"),
    ],
)
def test_a_faulty_file_is_named_and_kept(saved, tmp_path, content, message):
    (file := tmp_path / "themes.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        write_report(saved([("bad lid.", {})]), tmp_path / "page.html", themes=file)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], content)
