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
    monkeypatch.setitem(vars(aspectra), "load", lambda model: SecondWord())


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
