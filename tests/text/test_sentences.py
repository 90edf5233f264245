from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectra.text.sentences import sentence_starts


def split(text, language="en"):
    return [text[a:b].strip() for a, b in pairwise([*sentence_starts(text, language), len(text)])]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ['The 15" screen is dim.', 'The 13" one is bright.']),
        ("en", ['He said "Enjoy!" and left.', '"Fresh" fish (really!) was frozen.']),
        ("en", ["The kids' room was 'cosy.", "It's tiny.", "The parents' was not."]),
        ("en", ["Nobody called me.", "they said no.", "It took 40 min.", "Slow…", "Never again."]),
        ("en", ["Dr. Lee vs. Mr. Wu, e.g. on No. 5.", "Fine."]),
        (
            "de",
            ["Am 3. Mai kam z.B. Herr Dr. Meier bzw. Frau Roth.", "„Das war gut.", "Sehr gut.“", "Danke."],
        ),
        ("es", ["Todo muy bien.", "¡Qué caro!", "¿Vino el Sr. Pérez?"]),
        ("fr", ["M. Dupont est là.", "C'est l'hôtel !", "Bien."]),
        ("it", ["Non funziona l'app.", "Il Sig. Rossi è un po' lento."]),
        ("nl", ["Dhr. Jansen kwam o.a. hier.", "Echt top.", "Goed."]),
        ("pt", ["O Sr. Silva veio.", "Bom."]),
        ("ru", ["Купил за 500 руб. в магазине, т.е. дорого.", "Стол был\nхороший."]),
    ],
)
def test_each_language_has_its_own_rules(language, sentences):
    assert split(" ".join(sentences), language) == sentences


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_script_without_spaces(language):
    sentences = ["质量很差。", "“一天就坏了！", "真的吗？”", "（太贵了。", "不买了。）"]
    assert split("".join(sentences), language) == sentences


@pytest.mark.parametrize(
    ("opening", "closing"), ['""', "''", "“”", "‘’", "«»", "„“", "()", "[]", "{}", "<>", "``", "「」"]
)
def test_a_wrapped_review_splits_as_it_does_bare(opening, closing):
    sentences = [f"{opening}Nice desk.", "Bad chair!", f"Fair price.{closing}"]
    assert split(" ".join(sentences)) == sentences


def test_faces_are_no_brackets():
    assert split(":( Nice desk. Bad chair :)") == [":( Nice desk.", "Bad chair :)"]


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \n"])
def test_a_blank_line_ends_a_sentence_in_any_case(gap):
    assert [part for part in split(f"nice desk{gap}bad chair") if part] == ["nice desk", "bad chair"]


@given(st.text("aB .!\"'(「。\r\n", max_size=30), st.sampled_from(["en", "de", "zh", "xx"]))
def test_starts_rise_within_the_text(text, language):
    starts = sentence_starts(text, language)
    assert starts[0] == 0 and all(a < b < len(text) for a, b in pairwise(starts))
