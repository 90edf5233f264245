"""`aspectra evaluate`, with a stand-in for the model."""

import json
import re

import pytest
from click.testing import CliRunner

import aspectra
from aspectra import Document, Input, Mention, Sentiment, Span, corpora
from aspectra.cli import main
from aspectra.types import Corpus, Coverage, Example


class SecondWord:
    """Likes the second word of every text, and sees an implicit opinion too."""

    name = "second-word"
    categories = ()

    def pipe(self, items, *, categories=None):
        for item in items:
            text = item.text if isinstance(item, Input) else item
            spans = (Span.of(text, 5, 8), None)
            yield Document(text, tuple(Mention(span, None, None, Sentiment.POSITIVE, 0.8) for span in spans))


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


@pytest.fixture
def benchmark(monkeypatch):
    examples = tuple(
        Example(text, (Mention(Span.of(text, 5, 8), None, None, sentiment),))
        for text, sentiment in [("good tea", Sentiment.POSITIVE), ("poor mug", Sentiment.NEGATIVE)]
    )
    corpus = Corpus("lap14/test", examples, Coverage(False, False, False, False), {"label: malformed": 4})
    monkeypatch.setattr(corpora, "load_corpus", lambda *args, **kwargs: corpus)
    monkeypatch.setitem(vars(aspectra), "load", lambda model, device: SecondWord())


def test_the_table_shows_scores_lost_labels_and_signatures(benchmark):
    output = run("lap14").stdout
    assert re.search(r"pair +50.0 +50.0 +50.0 \(0.0 to 100.0\) +1 +2 +2 +2\n", output)
    assert re.search(r"every label +50.0 ", output)
    assert re.search(r"label: malformed +4\n", output)
    assert "data:lap14/test|texts:2|task:pair|match:offsets|left-out:implicit-aspects|" in output


def test_json_and_all_mentions(benchmark):
    result = json.loads(run("lap14", "--json", "--all-mentions").stdout)
    assert (result["system"], result["scores"]["pair"]["precision"]) == ("second-word", 0.25)


def test_an_unknown_split_exits_with_2():
    result = run("lap14", "--split", "dev")
    assert result.exit_code == 2
    assert "Choose from: train, test" in result.stderr


RICE = "Good rice, then bad rice."
GOLD = (
    f'text,aspect,sentiment,start,end\n"{RICE}",rice,pos,5,9\n"{RICE}",rice,neg,20,24\nNice tea,tea,pos,,\n'
)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


def scored(write, predictions, gold=GOLD, name="predicted.csv"):
    result = run(write("gold.csv", gold), "--predictions", write(name, predictions), "--json")
    report = json.loads(result.stdout)
    pair = report["scores"]["pair"]
    return (pair["right"], pair["predicted"], pair["gold"]), report


def test_repeated_and_unusable_predictions_count_as_wrong(write):
    rows = f'"{RICE}",rice,pos,5,9\n' * 2 + f'"{RICE}",noodles,neg,,\nUnknown text,text,pos,,\n'
    counts, report = scored(write, "text,aspect,sentiment,start,end\n" + rows)
    assert counts == (1, 3, 3)
    assert report["given"] is None
    assert [note.split(",")[0] for note in report["notes"]] == [
        "Texts without a prediction",
        "Predicted texts that are not in the data: 1.",
        "Predictions that cannot be used",
        "predicted.csv",
    ]


def test_predictions_match_in_any_order_and_spacing(write):
    lines = "nice  tea####[([1], [0], 'POS')]\nGood rice , then bad rice .####[([5], [4], 'NEG')]\n"
    counts, report = scored(write, lines, name="predicted.txt")
    assert counts == (2, 2, 3)
    assert "match:offsets" in report["scores"]["pair"]["signature"]


def test_predictions_without_offsets_are_matched_by_term(write):
    counts, report = scored(write, f'text,aspect,sentiment\n"{RICE}",rice,neg\n')
    assert counts == (1, 1, 3)
    assert "match:terms" in report["scores"]["pair"]["signature"]


def test_answers_for_copies_of_a_text_do_not_pile_up(write):
    gold = "Nice tea####[([1], [0], 'POS')]\n" * 2
    assert scored(write, "text,aspect,sentiment\n" + "Nice tea,tea,pos\n" * 2, gold)[0] == (2, 2, 2)


def test_a_system_that_found_nothing_scores_zero(write):
    assert scored(write, '{"text": "Nice tea", "mentions": []}\n', name="none.jsonl")[0] == (0, 0, 3)


def test_two_systems_are_compared(write):
    gold, other = write("gold.csv", GOLD), write("other.csv", GOLD.replace("tea,pos", "tea,neg"))
    arguments = gold, "--predictions", other, "--predictions", gold
    report = json.loads(run(*arguments, "--json").stdout)
    assert report["second"]["given"]["accuracy"] == 1
    assert report["comparisons"]["pair"]["difference"] == pytest.approx(1 / 3)
    assert report["mistakes"]["sentiment"]["examples"][0]["text"] == "Nice tea"
    assert re.search(r"pair F1 +66.7 +100.0 +\+33.3 .* 1.0000\n", run(*arguments).stdout)
    assert run(*arguments, "--model", "default").exit_code == 2


def test_own_labels_are_reported_by_row_and_cannot_act_on_the_terminal(write, monkeypatch):
    monkeypatch.setitem(vars(aspectra), "load", lambda model, device: SecondWord())
    labels = write(
        "mine.csv", "said,thing,sentiment\nPoor mug [red]\x1b[2J,mug,neg\nNice tea,\x1b[2Jcup,pos\n"
    )
    result = run(labels, "--text-column", "said", "--aspect-column", "thing")
    assert "mine.csv, line 3: term is not in the text" in result.stderr
    assert "sentiment: Poor mug [red]\\x1b[2J\n" in result.stdout
    assert "calibration error of confidence in pair: 0.800" in result.stdout
    assert "\x1b" not in result.output


def test_predictions_for_other_data_are_refused(write):
    result = run(
        write("gold.csv", GOLD), "--predictions", write("p.csv", "text,aspect,sentiment\nA mug,mug,pos\n")
    )
    assert result.exit_code == 2
    assert "No text in p.csv is in gold.csv" in result.stderr


def test_an_unusable_prediction_is_named_with_its_line(write):
    _, report = scored(write, "text,aspect,sentiment\nNice tea,coffee,pos\n")
    assert report["notes"][-1].startswith("predicted.csv, line 2: term is not in the text.")


@pytest.mark.parametrize("confidence", ["93", "high", "-1.2"])
def test_confidences_that_are_no_probabilities_leave_the_score_alone(write, confidence):
    rows = f'Nice tea,tea,pos,0.5\n"{RICE}",rice,neg,{confidence}\n'
    counts, report = scored(write, "text,aspect,sentiment,confidence\n" + rows)
    assert (counts, report["calibration"]) == ((2, 2, 3), None)
    assert f"ignored the confidences, as '{confidence}' in line 3" in report["notes"][0]


@pytest.mark.parametrize(("good", "bad"), [(5, 1), (1, -1), ("pos", "neg")])
def test_sentiment_values_reach_the_predictions_that_use_them(write, good, bad):
    rows = "text,aspect,sentiment\nNice tea,tea,{}\nPoor mug,mug,{}\n"
    gold, predicted = write("gold.csv", rows.format(5, 1)), write("p.csv", rows.format(good, bad))
    values = "--sentiment-values", "1=negative", "--sentiment-values", "5=positive"
    report = json.loads(run(gold, "--predictions", predicted, *values, "--json").stdout)
    assert report["scores"]["pair"]["f1"] == 1


@pytest.mark.parametrize(("more", "predicted"), [("", 2), ("Bad mug,cup,neg\n", 3)])
def test_a_system_without_opinion_words_is_scored_where_it_can_be(write, more, predicted):
    gold = "text,aspect,opinion,sentiment\nGood tea,tea,Good,pos\nBad mug,mug,Bad,neg\n"
    counts, report = scored(write, "text,aspect,sentiment\nGood tea,tea,pos\nBad mug,mug,neg\n" + more, gold)
    overlap = report["scores"]["overlap"]
    assert counts == (overlap["right"], overlap["predicted"], overlap["gold"]) == (2, predicted, 2)
    assert report["scores"]["triplet"]["right"] == 0
