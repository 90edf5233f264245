"""What is written in another format reads back the same, as far as that format goes."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectra import InputError, Mention, Sentiment, Span
from aspectra.corpora import load_corpus
from aspectra.labels.export import write_corpus
from aspectra.types import Corpus, Coverage, Example, Kind

TEXT = "=Good rice,\nthen <bad> rice. Dear!"
GOOD, RICE, BAD, RICE2, DEAR = (Span.of(TEXT, *at) for at in [(1, 5), (6, 10), (18, 21), (23, 27), (29, 33)])
MENTIONS = (
    Mention(RICE, GOOD, "food", Sentiment.POSITIVE),
    Mention(RICE2, BAD, "food", Sentiment.NEGATIVE),
    Mention(None, DEAR, "price", Sentiment.NEGATIVE),
)
CORPUS = Corpus("sample", (Example(TEXT, MENTIONS), Example("We sat.")), Coverage())


def through(path, format=None, corpus=CORPUS):
    notices = write_corpus(corpus, path, format)
    return load_corpus(path).examples, notices


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.tsv", "a.xlsx", "a.json"])
def test_formats_that_hold_everything(tmp_path, name):
    assert through(tmp_path / name)[0] == CORPUS.examples


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet", "a.json", "a.xml"])
def test_kinds_and_whether_they_are_labelled_survive(tmp_path, name):
    wish = replace(MENTIONS[0], sentiment=Sentiment.NEUTRAL, kind=Kind.REQUEST)
    for mentions, covered in [
        ((wish, replace(MENTIONS[1], kind=Kind.EVENT)), True),
        (MENTIONS[:2], True),
        (MENTIONS[:2], False),
    ]:
        write_corpus(Corpus("sample", (Example(TEXT, mentions),), Coverage(kinds=covered)), tmp_path / name)
        read = load_corpus(tmp_path / name)
        assert [(m.aspect, m.kind) for m in read.examples[0].mentions] == [
            (m.aspect, m.kind) for m in mentions
        ]
        assert read.coverage.kinds is covered


def test_a_format_without_kinds_says_so(tmp_path):
    corpus = replace(CORPUS, coverage=Coverage(kinds=True))
    assert "holds no kinds" in write_corpus(corpus, tmp_path / "a.txt", "hash-quad")[0]


def test_semeval_holds_explicit_aspects(tmp_path):
    examples, notices = through(tmp_path / "a.xml")
    assert examples[0].mentions == tuple(replace(m, opinion=None, category=None) for m in MENTIONS[:2])
    assert notices[0].endswith("Left out: 1 mention, 0 texts.")


def test_line_formats(tmp_path):
    through(tmp_path / "aste.txt", "hash-aste")
    assert (tmp_path / "aste.txt").read_text() == (
        "= Good rice , then < bad > rice . Dear!####[([2], [1], 'POS'), ([8], [6], 'NEG')]\nWe sat.####[]\n"
    )
    assert through(tmp_path / "quad.txt", "hash-quad")[0][0].mentions == MENTIONS


def test_a_text_whose_labels_do_not_fit_is_not_written_as_opinion_free(tmp_path):
    corpus = replace(CORPUS, examples=(Example(TEXT, MENTIONS[:1]), Example(TEXT, MENTIONS[2:])))
    assert len(through(tmp_path / "a.xml", corpus=corpus)[0]) == 1
    with pytest.raises(InputError, match="No label of sample fits"):
        write_corpus(replace(CORPUS, examples=corpus.examples[1:]), tmp_path / "b.xml")


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.text(max_size=12), st.text(max_size=12), st.sampled_from(["a.jsonl", "a.csv", "a.xlsx", "a.json"]))
def test_offsets_survive_any_text(tmp_path_factory, before, after, name):
    text = f"{before} tea {after}"
    mention = Mention(Span.of(text, len(before) + 1, len(before) + 4), None, None, Sentiment.NEUTRAL)
    corpus = replace(CORPUS, examples=(Example(text, (mention,)),))
    assert through(tmp_path_factory.getbasetemp() / name, corpus=corpus)[0] == corpus.examples
