"""Each benchmark format, on a few lines written for the purpose."""

import json

import pytest

from aspectra.labels import records
from aspectra.labels.formats import READERS, read_zhijiang
from aspectra.labels.records import assemble
from aspectra.types import Coverage


def read(format, content):
    return assemble("sample", READERS[format](content), Coverage())


def labels(example):
    """Each mention as (aspect, its start, opinion, its start, category, sentiment)."""
    rows = []
    for mention in example.mentions:
        row = []
        for span in (mention.aspect, mention.opinion):
            assert span is None or example.text[span.start : span.end] == span.text
            row += [span.text, span.start] if span else [None, None]
        rows.append((*row, mention.category, mention.sentiment))
    return rows


def test_semeval14_counts_conflict_and_drops_a_text_that_has_nothing_else():
    corpus = read(
        "semeval14-xml",
        """<sentences>
        <sentence id="a"><text>Tea &amp; buns, so-so mugs</text><aspectTerms>
          <aspectTerm term="buns" polarity="positive" from="6" to="10"/>
          <aspectTerm term="mugs" polarity="conflict" from="18" to="22"/></aspectTerms></sentence>
        <sentence id="b"><text>Odd jam</text><aspectTerms>
          <aspectTerm term="jam" polarity="conflict" from="4" to="7"/></aspectTerms></sentence>
        <sentence id="c"><text>We walked there.</text></sentence></sentences>""",
    )
    assert [example.id for example in corpus.examples] == ["a", "c"]
    assert labels(corpus.examples[0]) == [("buns", 6, None, None, None, "positive")]
    assert corpus.skipped == {records.CONFLICT: 2, records.NOTHING_USABLE: 1}


def test_semeval16_keeps_repeats_and_accounts_for_the_rest():
    opinion = '<Opinion target="{}" category="X" polarity="negative" from="{}" to="{}"/>'.format
    sentence = "<sentence{}><text>{}</text><Opinions>{}</Opinions></sentence>".format
    sentences = [
        sentence("", "Soup was cold", opinion("soup", 0, 4) * 2),
        sentence("", "Never again", opinion("NULL", 0, 0) + opinion("", 0, 0)),
        sentence("", "Cold soup", opinion("soup", 4, 8)),
        sentence(' OutOfScope="TRUE"', "Next door is better", ""),
        sentence("", "", ""),
    ]
    corpus = read("semeval16-xml", f"<Reviews><Review>{''.join(sentences)}</Review></Reviews>")
    assert [labels(e) for e in corpus.examples] == [[("Soup", 0, None, None, None, "negative")] * 2, []]
    assert corpus.skipped == {
        records.IMPLICIT: 2,
        records.BAD_OFFSETS: 1,
        records.NOTHING_USABLE: 1,
        records.OUT_OF_SCOPE: 1,
        records.NO_TEXT: 1,
    }


def test_three_line_joins_equal_sentences():
    corpus = read(
        "three-line", "$T$ ok , tea bad\ntea\n0\ntea ok , $T$ bad\ntea\n-1\n$T$ oh $T$\njam\n1\ncut $T$\n"
    )
    assert [(e.text, [(m.aspect.start, m.sentiment) for m in e.mentions]) for e in corpus.examples] == [
        ("tea ok , tea bad", [(0, "neutral"), (9, "negative")]),
        ("jam oh jam", [(0, "positive")]),
    ]
    assert corpus.skipped == {records.UNREADABLE: 1}


@pytest.mark.parametrize(
    ("format", "line", "expected"),
    [
        (  # The closest pair wins.
            "hash-quad",
            "rice aside , the fried rice was dry####[['rice', 'food', 'negative', 'dry']]",
            [("rice", 23, "dry", 32, "food", "negative")],
        ),
        (  # Whole words only, in any case.
            "hash-quad",
            "Nice price for Ice####[['ice', 'Food#A', 'positive', 'NULL']]",
            [("Ice", 15, None, None, "Food#A", "positive")],
        ),
        (
            "hash-quad",
            "my money ' s worth####[['NULL', 'value', 'positive', \"money's worth\"]]",
            [(None, None, "money ' s worth", 3, "value", "positive")],
        ),
        (  # A term that lost its last letter.
            "hash-quad",
            "fine noodles####[['noodle', 'food', 'positive', 'fine']]",
            [("noodles", 5, "fine", 0, "food", "positive")],
        ),
        (  # A label given twice takes the second occurrence.
            "hash-tasd",
            "tea , more tea####[('tea', 'drink', 'POS'), ('tea', 'drink', 'POS')]",
            [("tea", 0, None, None, "drink", "positive"), ("tea", 11, None, None, "drink", "positive")],
        ),
        ("hash-tasd", "这个电池很好####[['电池', 'c', 'NEU ']]", [("电池", 2, None, None, "c", "neutral")]),
        ("hash-tasd", "Große Soße####[['soße', 'c', 'Neg']]", [("Soße", 6, None, None, "c", "negative")]),
        (
            "hash-tasd",
            "vive l'eau####[['l'eau', 'c', 'positive'], ['NULL', 'd', 'negative']]",
            [("l'eau", 5, None, None, "c", "positive"), (None, None, None, None, "d", "negative")],
        ),
        (
            "hash-aste",
            "a  #### key  cap is too soft####[([2, 3], [5, 6], 'NEG')]\r\n",
            [("key  cap", 8, "too soft", 20, None, "negative")],
        ),
        (
            "dmaste",
            "fits like a glove , red lid####[([-1], [0, 3], 'POS'), ([6], [5], 'NEU')]####Home",
            [(None, None, "fits like a glove", 0, None, "positive"), ("lid", 24, "red", 20, None, "neutral")],
        ),
        (
            "acos-tsv",
            "loud fan unit\t1,3 FAN#GENERAL 0 0,1\t-1,-1 PC#GENERAL 1 -1,-1",
            [("fan unit", 5, "loud", 0, "FAN#GENERAL", "negative"), (None,) * 4 + ("PC#GENERAL", "neutral")],
        ),
        (
            "phone-quad",
            "😍 fast\u2028post####[['Post#Speed', '7,11', '1,6', '2']]",
            [("post", 7, "fast", 2, "Post#Speed", "positive")],
        ),
    ],
)
def test_labels_land_on_their_characters(format, line, expected):
    corpus = read(format, line)
    assert labels(*corpus.examples) == expected
    assert not corpus.skipped


def test_memd():
    quad = {
        "aspect": {"from": 1, "to": 3, "term": ["last", "page"]},
        "opinion": {"from": -1, "to": -1, "term": ["NULL"]},
        "category": "Book#Quality",
        "sentiment": "NEG",
    }
    corpus = read(
        "memd-json",
        json.dumps([{"raw_words": "no last page", "quadruples": [quad, {**quad, "category": "None"}]}, 7]),
    )
    assert labels(*corpus.examples) == [
        ("last page", 3, None, None, c, "negative") for c in ("Book#Quality", None)
    ]
    assert corpus.skipped == {records.UNREADABLE: 1}


@pytest.mark.parametrize(
    ("format", "line", "reason"),
    [
        ("hash-quad", "good tea####[['coffee', 'c', 'positive', 'good']]", records.NOT_IN_TEXT),
        ("hash-quad", "good teapots####[['tea', 'c', 'positive', 'good']]", records.NOT_IN_TEXT),
        ("hash-quad", "good tea####[['tea', 'c', 'lovely', 'good']]", records.UNKNOWN_SENTIMENT),
        ("hash-quad", "good tea####[['tea', 'positive']]", records.MALFORMED),
        ("hash-aste", "good tea####[([2], [0], 'POS')]", records.BAD_OFFSETS),
        ("hash-aste", "good tea####[([], [0], 'POS')]", records.MALFORMED),
        ("acos-tsv", "good tea\t1,1 C 2 0,1", records.BAD_OFFSETS),
        ("phone-quad", "good tea####[['c', '5,80', '0,4', '2']]", records.BAD_OFFSETS),
    ],
)
def test_a_text_that_lost_its_labels_does_not_pass_as_opinion_free(format, line, reason):
    corpus = read(format, line)
    assert corpus.examples == ()
    assert corpus.skipped == {reason: 1, records.NOTHING_USABLE: 1}


def test_ssa_joins_a_terms_pieces_and_has_implicit_targets():
    def opinion(target, expression, polarity):
        return {"Target": [[], target], "Polar_expression": [[], expression], "Polarity": polarity}

    opinions = [
        opinion(["4:7"], ["12:15", "21:25"], "Negative"),
        opinion([], ["27:30"], "Positive"),
        opinion(["4:99"], ["27:30"], "Positive"),
    ]
    item = {"sent_id": "a-1", "text": "The bed was not very soft. Fun", "opinions": opinions}
    corpus = read("ssa-json", json.dumps([item]))
    assert labels(*corpus.examples) == [
        ("bed", 4, "not very soft", 12, None, "negative"),
        (None, None, "Fun", 27, None, "positive"),
    ]
    assert (corpus.examples[0].id, corpus.skipped) == ("a-1", {records.BAD_OFFSETS: 1})


def test_kaf_gives_each_sentence_its_own_offsets():
    words = [(1, "Wir"), (1, "kamen"), (2, "Das"), (2, "Bett"), (2, "zu"), (2, "hart"), (3, "Toll")]

    def span(*numbers):
        return "<span>" + "".join(f'<target id="t{n}"/>' for n in numbers) + "</span>"

    def opinion(target, expression, polarity):
        return (
            f"<opinion><opinion_target>{span(*target)}</opinion_target>"
            f'<opinion_expression polarity="{polarity}">{span(*expression)}</opinion_expression></opinion>'
        )

    parts = [f'<wf wid="w{n}" sent="{sentence}">{word}</wf>' for n, (sentence, word) in enumerate(words)]
    parts += [f'<term tid="t{n}"><span><target id="w{n}"/></span></term>' for n in range(len(words))]
    parts += [
        opinion([3], [4, 5], "StrongNegative"),
        opinion([], [6], "Positive"),
        opinion([3], [6], "Positive"),
    ]
    corpus = read("kaf", f"<KAF>{''.join(parts)}</KAF>")
    assert {example.text: labels(example) for example in corpus.examples} == {
        "Wir kamen": [],
        "Das Bett zu hart": [("Bett", 4, "zu hart", 9, None, "negative")],
        "Toll": [(None, None, "Toll", 0, None, "positive")],
    }
    assert corpus.skipped == {records.BAD_OFFSETS: 1}


def test_asqp_pt_has_its_opinion_under_sentiment():
    label = {"aspect": {"location": [0, 4]}, "sentiment": {"location": [5, 10]}}
    item = {"text": "Café ótimo", "annotations": [{**label, "category": "food", "polarity": "POS"}]}
    (example,) = read("asqp-pt-json", json.dumps({"ap-1": item})).examples
    assert (example.id, labels(example)) == ("ap-1", [("Café", 0, "ótimo", 5, "food", "positive")])


def test_zhijiang_joins_its_two_tables():
    found = read_zhijiang(
        "id,Reviews\n1,包装很好，太贵\n2,收到了\n",
        "id,AspectTerms,A_start,A_end,OpinionTerms,O_start,O_end,Categories,Polarities\n"
        "1,包装,0,2,很好,2,4,包装,正面\n1,_, , ,太贵,5,7,价格,负面\n",
    )
    assert [labels(example) for example in assemble("sample", found, Coverage()).examples] == [
        [("包装", 0, "很好", 2, "包装", "positive"), (None, None, "太贵", 5, "价格", "negative")],
        [],
    ]


def test_fsa_takes_the_nearest_opinion_or_none():
    def label(target, start, end, *opinions):
        words = [{"from": a, "to": b} for a, b in opinions]
        own = {"target": target, "from": start, "to": end, "opinion_words": words}
        return {**own, "category": "c", "polarity": "negative"}

    aspects = [label("fan", 13, 16, (0, 3), (8, 12)), label(None, 0, 0)]
    corpus = read("fsa-json", json.dumps([{"ID": "7", "sentence": "Bad and loud fan", "aspects": aspects}]))
    assert labels(*corpus.examples) == [
        ("fan", 13, "loud", 8, "c", "negative"),
        (None,) * 4 + ("c", "negative"),
    ]


def test_a_line_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    corpus = read("hash-quad", f"tea####[open({str(marker)!r}, 'w')]\nno separator\nplain####[]")
    assert not marker.exists()
    assert [example.text for example in corpus.examples] == ["plain"]
    assert corpus.skipped == {records.UNREADABLE: 2}
