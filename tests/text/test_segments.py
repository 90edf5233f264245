from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from aspectra.model.folder import BUNDLED
from aspectra.text.markup import plain
from aspectra.text.segments import EMOJI, Segmenter
from aspectra.text.words import locate

TOKENIZER = Tokenizer.from_file(str(BUNDLED / "tokenizer.json"))
SEGMENTER = Segmenter(TOKENIZER, 96, "en", respace=True)


def words(text):
    return [[text[a:b] for a, b in zip(s.starts, s.ends, strict=True)] for s in SEGMENTER(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Honestly,the fan's dial isn't well-made",
            ["Honestly", ",", "the", "fan", "'s", "dial", "isn't", "well-made"],
        ),
        ("Cafe\u0301 for 3.50", ["Cafe\u0301", "for", "3.50"]),
        ("👨‍👩‍👧speaker🔥", ["👨‍👩‍👧", "speaker", "🔥"]),
        ("it doesn&#39;t <b>fit</b> &amp;amp; sags", ["it", "doesn&#39;t", "fit", "&amp;amp;", "sags"]),
        ("size <m and >s", ["size", "<", "m", "and", ">", "s"]),
    ],
)
def test_words(text, expected):
    assert words(text) == [expected]


@pytest.mark.parametrize(
    ("text", "openings"),
    [
        ("Nice desk. Bad chair.", ["Nice", "Bad"]),
        ("It weighs approx. 3 kg. Heavy.", ["It", "Heavy"]),
        ("Nice desk<br /><br />Bad chair", ["Nice", "Bad"]),
        ("Nice desk\nBad chair", ["Nice", "Bad"]),
        ("The desk was\r\nnice.", ["The"]),
        ("Nice \ud83d desk. Bad chair.", ["Nice", "Bad"]),
    ],
)
def test_sentences(text, openings):
    assert [sentence[0] for sentence in words(text)] == openings


def test_sentences_are_the_same_across_the_splitters_chunks():
    assert {tuple(sentence) for sentence in words("We drove up on Friday. " * 2000)} == {
        ("We", "drove", "up", "on", "Friday", ".")
    }


@pytest.mark.parametrize(
    "text",
    [
        "**Nice desk.** Bad _chair_, *sadly*.",
        "# Nice desk.\n> Bad `chair`, ~~sadly~~.",
        "* ***Nice*** [desk](https://example.com/a_b).\n* **Bad *chair*, sadly.**",
        "[h1]Nice desk.[/h1][b]Bad[/b] chair, sadly.",
        "\x1b[1;32mNice\x1b[0m desk.\x1b[K \x1b[31mBad ch\x1b[01m\x1b[Kair\x1b(B\x1b[m, sadly.",
    ],
)
def test_markup_and_colours_give_the_plain_texts_tokens(text):
    segments = SEGMENTER(text)
    assert [s.tokens for s in segments] == [s.tokens for s in SEGMENTER("Nice desk. Bad chair, sadly.")]
    assert words(text)[0] == ["Nice", "desk", "."]


@pytest.mark.parametrize(
    "text",
    ["5* hotel, 4* food", "f*** this sh**", "*** of *****", "a_b_c 2*3*4", "-_- ^_^", "~5~ #1 [sic](really)"],
)
def test_signs_that_are_no_markdown_stay(text):
    assert plain(text)[0] == text


@pytest.mark.parametrize("mark", ["!", "! ", "?!\n", "😡", "-=", "\n"])
def test_a_flood_of_marks_costs_no_more_than_a_few(mark):
    text = f"Nice desk {mark * 50_000}\nBad chair"
    assert sum(len(segment.tokens) for segment in SEGMENTER(text)) < 120
    assert words(text)[0][:2] == ["Nice", "desk"] and words(text)[-1] == ["Bad", "chair"]


def test_emoji_are_told_from_words():
    assert [kind == EMOJI for kind in SEGMENTER("ok ❤️ 7 7️⃣ ℹ️ 🇫🇷")[0].kinds] == [
        False,
        True,
        False,
        True,
        True,
        True,
    ]


def test_a_spelled_out_special_token_is_text():
    assert SEGMENTER("good </s> bad")[0].tokens.count(TOKENIZER.token_to_id("</s>")) == 1


@given(
    st.lists(st.sampled_from(["a", "tea", "unbelievablyoverengineered", "x" * 300, ","]), max_size=120),
    st.integers(8, 40),
)
def test_windows_fit_and_own_each_word_once(parts, limit):
    text = " ".join(parts)
    segments = Segmenter(TOKENIZER, limit, "en")(text)
    assert all(len(segment.tokens) <= limit for segment in segments)
    assert [text[s.starts[word] : s.ends[word]] for s in segments for word in s.owned] == parts


def test_windows_overlap():
    assert all(one.ends[-1] - other.starts[0] > 100 for one, other in pairwise(SEGMENTER("word " * 400)))


@given(
    st.lists(st.sampled_from(["<br>", "&amp;", "&#1114112;", "&no;", "<", "&", "é", " ", "<i>"])).map("".join)
)
def test_plain_text_maps_back_in_order(text):
    visible, offsets = plain(text)
    assert (len(offsets), offsets[0], offsets[-1]) == (len(visible) + 1, 0, len(text))
    for character, (start, end) in zip(visible, pairwise(offsets), strict=True):
        assert text[start:end] == character or (end - start > 2 and text[start] in "<&")


@pytest.mark.parametrize(
    ("aspect", "text", "places"),
    [
        ("rice", "Rice, price, RICE", [(0, 4), (13, 17)]),
        ("battery life", "battery\n life", [(0, 13)]),
        ("cafe", "cafe\u0301", []),
        ("café", "cafe\u0301, CAFÉ", [(0, 5), (7, 11)]),
        ("kid's menu", "The kid’s menu", [(4, 14)]),
        ("kid’s menu", "kid&#39;s menu", [(0, 14)]),
        ("fish & chips", "<b>fish &amp; chips</b>", [(3, 19)]),
        ("amp", "amp &amp; <a href='amp'>", [(0, 3)]),
        ("<br>", "tea<br>mug", []),
        ("c++", "C++ (a.*)", [(0, 3)]),
        ("tea", "İİ tea", [(3, 6)]),
        ("电池", "这个电池很好", [(2, 4)]),
    ],
)
def test_a_given_string_means_its_whole_word_occurrences(aspect, text, places):
    assert [(span.start, span.end) for span in locate(text, aspect)] == places
