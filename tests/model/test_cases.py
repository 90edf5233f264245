"""Kinds of fault that must never occur, through the public API and the bundled model."""

import shutil
import subprocess
import sys

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from aspectra import Span
from aspectra.model.folder import BUNDLED
from aspectra.text.words import _pattern


def spans(document):
    return [span for m in document.mentions for span in (m.aspect, m.opinion) if span]


def judged(document):
    return [(m.aspect and m.aspect.text, m.sentiment) for m in document.mentions]


def assert_whole_words(document):
    text = document.text
    for span in spans(document):
        assert span.text and text[span.start : span.end] == span.text
        for at in (span.start, span.end):
            assert at == 0 or not regex.fullmatch(r"[\p{Latin}\d][\p{Latin}\d\p{Mn}]", text[at - 1 : at + 1])


@pytest.mark.parametrize("filler", ["We drove up on Friday. ", "We drove up on Friday "])
def test_long_text_is_not_cut_off(analyzer, filler):
    text = filler * 200 + "The mattress was awful."
    at = text.index("mattress")
    found = [m.sentiment for m in analyzer(text).mentions if m.aspect == Span("mattress", at, at + 8)]
    assert found == ["negative"]


@pytest.mark.parametrize("words_before", range(50, 110, 6))
def test_a_mention_at_the_edge_of_a_window_is_reported_once(analyzer, words_before):
    text = "then " * words_before + "the mattress was awful " + "then " * 100
    assert [m.aspect.start for m in analyzer(text, aspects=["mattress"]).mentions] == [text.index("mattress")]
    assert [m.opinion.text for m in analyzer(text).mentions if m.opinion].count("awful") == 1


@pytest.mark.parametrize(
    ("text", "aspect"),
    [
        ("Honestly,the dehumidifier's humidistat isn't accurate.", "humidistat"),
        ("   ~~~ WOW ~~~ Crisp dumplings and a cosy patio.", "dumplings"),
        ("👨‍👩‍👧 Cafe\u0301 trip: the scones were dry.", "scones"),
        ("Fish &amp; chips.<br /><br />The waiter wasn&#39;t friendly.", "waiter"),
    ],
)
def test_spans_slice_the_original_and_cut_no_word(analyzer, text, aspect):
    document = analyzer(text)
    assert_whole_words(document)
    assert any(span.end == text.index(aspect) + len(aspect) for span in spans(document))


PIECES = st.sampled_from(
    ["great food", "the staff was rude", ". ", " ", "\r\n", "<br>", "&amp;", "İ", "ß", "\ud800"]
)


@given(st.lists(PIECES | st.text(st.characters(), max_size=8), max_size=14).map("".join))
def test_offsets_hold_over_arbitrary_unicode(analyzer, noise):
    """Markup, surrogates and letters that change length with their case all stand before the words."""
    text = f"{noise}\n\nThe waiter wasn&#39;t friendly."
    at = len(noise) + 2
    found = analyzer(text, language="en", aspects=["waiter"], explain=True).mentions[-1]
    assert (found.aspect.start, found.aspect.end) == (at + 4, at + 10)
    assert [word.text for word, _ in found.explanation.tokens][-4:] == [
        "waiter",
        "wasn&#39;t",
        "friendly",
        ".",
    ]


@given(st.text(st.characters(), max_size=30))
def test_a_prefix_only_shifts_the_next_paragraph(analyzer, prefix):
    at = len(prefix) + 2
    found = analyzer(f"{prefix}\n\nThe pizza was delicious.", language="en").mentions
    assert (Span("pizza", at + 4, at + 9), Span("delicious", at + 14, at + 23)) in [
        (m.aspect, m.opinion) for m in found
    ]


def test_a_repeated_word_gives_two_spans(analyzer):
    text = "The soup at lunch was lovely. The soup at dinner was cold."
    for document in (analyzer(text), analyzer(text, aspects=["soup"])):
        assert [(m.aspect.start, m.sentiment) for m in document.mentions] == [
            (4, "positive"),
            (34, "negative"),
        ]


@pytest.mark.parametrize("gap", [" ", "  ", "\t", "\r\n", "\u00a0"])
def test_white_space_changes_nothing(analyzer, gap):
    document = analyzer(f"Nice desk.{gap}Bad chair.")
    assert judged(document) == [("desk", "positive"), ("chair", "negative")]
    assert [m.scores for m in document.mentions] == [
        m.scores for m in analyzer("Nice desk. Bad chair.").mentions
    ]


def test_rows_keep_their_place(analyzer):
    documents = list(analyzer.pipe(["Good tea.", "Good tea.", "", None, "Bad mug."]))
    assert [d.status for d in documents] == ["ok", "ok", "empty", "empty", "ok"]
    assert [judged(d) for d in documents] == [[("tea", "positive")]] * 2 + [[], [], [("mug", "negative")]]


def test_only_given_aspects_that_occur_are_answered(analyzer):
    document = analyzer("The hinge creaks but the keys are great.", aspects=["hinge", "webcam"])
    assert [m.aspect for m in document.mentions] == [Span("hinge", 4, 9)]


def test_categories_that_it_never_learned_go_by_their_names_and_a_misfit_gets_none(analyzer):
    text = "The pancakes were lovely. The guitarist was awful. The surgeon was kind."
    found = analyzer(text, categories=["medicine", "music", "breakfast"]).mentions
    assert [m.category for m in found] == ["breakfast", "music", "medicine"]
    assert [m.category for m in analyzer("The soup was lovely.", categories=["parking"]).mentions] == [None]


POLISH = "Bateria jest słaba, a ekran jest o wiele za ciemny."


def test_another_language_gets_a_warning_and_no_mention(analyzer):
    for document in (
        analyzer(POLISH),
        analyzer(POLISH, aspects=["ekran"]),
        analyzer("Bad mug.", language="pl"),
    ):
        assert (document.status, document.language, document.mentions) == ("ok", "pl", ())
        assert document.warnings[0].startswith("language:")
    assert analyzer.read(POLISH).query() == ()
    assert analyzer("The battery is weak.").warnings == ()


def test_a_stated_language_replaces_detection(analyzer):
    document = analyzer(POLISH, language="DE-at")
    assert (document.language, document.warnings) == ("de", ())


def test_many_given_aspects_are_compiled_once(analyzer):
    aspects = [f"part{number}" for number in range(600)]
    analyzer("Good tea.", aspects=aspects)
    compiled = _pattern.cache_info().misses
    assert [m.aspect.text for m in analyzer("Good part599.", aspects=aspects).mentions] == ["part599"]
    assert _pattern.cache_info().misses == compiled


OFFLINE = """
import os, socket, sys
def refuse(*args, **kwargs):
    raise SystemExit("the network was used")
socket.socket.connect = socket.getaddrinfo = refuse
import aspectra
for model in (None, sys.argv[1]):
    assert aspectra.load(model)("The pizza was delicious.").mentions[0].aspect.text == "pizza"
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
assert not {"torch", "transformers", "huggingface_hub"} & set(sys.modules)
"""


IMPORTED_FIRST = """
import sys, unittest.mock
sys.modules["onnxruntime"] = unittest.mock.Mock(disable_telemetry_events=lambda: print("off"))
from aspectra import load
"""


@pytest.mark.parametrize(("variables", "printed"), [({}, "off\n"), ({"ORT_DISABLE_TELEMETRY": "0"}, "")])
def test_telemetry_goes_off_after_an_earlier_import_unless_it_is_wanted(variables, printed):
    command = [sys.executable, "-c", IMPORTED_FIRST]
    assert subprocess.check_output(command, env=variables, text=True) == printed


def test_offline_silent_and_without_writing(tmp_path):
    copy, home = shutil.copytree(BUNDLED, tmp_path / "copy"), tmp_path / "home"
    home.mkdir()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "TMPDIR"), str(home))
    done = subprocess.run(
        [sys.executable, "-c", OFFLINE, copy], env=places, cwd=home, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not list(home.iterdir())
