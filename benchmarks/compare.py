"""The bundled model beside what a user might pick instead, on Lap14 and on the feedback corpus.

    python benchmarks/compare.py --setfit-python PATH

PATH is the Python of an environment with `setfit`, `transformers<5`, `click` and spaCy's `en_core_web_sm`.
Run nothing else on the machine.

The pair classifier is timed afresh, but keeps the accuracy of the saved result unless `--retrain` is given:
its training would take longer than all the rest, and Aspectra has no part in it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from finetune import fine_tuned, training_sentences
from plots import COLOURS, panels
from record import found_in, load, save
from rivals.job import best_seconds

import aspectra
from aspectra.corpora import load_corpus
from aspectra.scoring import score, score_given
from aspectra.scoring.systems import given_answers
from aspectra.types import Corpus, Example, Mention, Sentiment, Span

FEW = 300
PAIRS = "roberta-base pairs"


def figures(test: Corpus, given: Any, found: Any, seconds: float) -> dict[str, Any]:
    judged = score_given(test, given)
    return {
        "given_accuracy": round(100 * judged.accuracy, 2),
        "interval": [round(100 * end, 1) for end in judged.accuracy_interval],
        "pair_f1": found and round(100 * score(test, found, "pair", resamples=0).f1, 2),
        "sentences_per_second": round(len(test.examples) / seconds, 1),
    }


def overlap(feedback: Corpus, found: Any) -> dict[str, Any]:
    heard = found and score(feedback, found, "overlap")
    return {
        "overlap_f1": heard and round(100 * heard.f1, 2),
        "overlap_interval": heard and [round(100 * end, 1) for end in heard.f1_interval],
    }


def ours(model: Path | None, test: Corpus, feedback: Corpus) -> dict[str, Any]:
    analyzer = aspectra.load(model)
    seconds = best_seconds(lambda: found_in(analyzer, test))
    on_test = figures(test, given_answers(analyzer, test), found_in(analyzer, test), seconds)
    return on_test | overlap(feedback, found_in(analyzer, feedback))


def rival(
    python: str, script: str, train: Sequence[Example], test: Corpus, feedback: Corpus
) -> dict[str, Any]:
    job = {
        split: [
            {"text": e.text, "aspects": [(m.aspect.start, m.aspect.end, m.sentiment) for m in e.mentions]}
            for e in examples
        ]
        for split, examples in (("train", train), ("test", test.examples))
    } | {"feedback": [example.text for example in feedback.examples]}
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "job.json"), Path(folder, "answer.json")
        asked.write_text(json.dumps(job), encoding="utf-8")
        path = Path(__file__).resolve().parent / "rivals" / script
        subprocess.run([python, path, asked, answered], cwd=folder, check=True)
        reply = json.loads(answered.read_text(encoding="utf-8"))
    given, found = (reply[part] and _mentions(test, reply[part]) for part in ("given", "found"))
    heard = overlap(feedback, reply["heard"] and _mentions(feedback, reply["heard"]))
    return figures(test, given, found, reply["seconds"]) | heard | {"packages": reply["packages"]}


def pairs(train: Sequence[Example], test: Corpus, feedback: Corpus, retrain: bool) -> dict[str, Any]:
    saved = [system for system in load("rivals").get("systems", ()) if system["name"] == PAIRS]
    if retrain or not saved:
        return rival(sys.executable, "pair_classifier.py", train, test, feedback)
    untrained = rival(sys.executable, "pair_classifier.py", (), test, feedback)
    kept = {key: saved[0][key] for key in ("given_accuracy", "interval")}
    return untrained | kept | {"accuracy_from_earlier_run": True}


def _mentions(test: Corpus, aspects: Sequence[Any]) -> list[list[Mention]]:
    return [
        [
            Mention(Span.of(example.text, start, end), None, None, Sentiment(label))
            for start, end, label in own
        ]
        for example, own in zip(test.examples, aspects, strict=True)
    ]


def plot(systems: Sequence[dict[str, Any]]) -> None:
    measures = {"given_accuracy": "accuracy on given aspects", "pair_f1": "aspect + sentiment F1"}
    with panels("rivals", len(measures)) as axes:
        for one, (key, title) in zip(axes, measures.items(), strict=True):
            for system, colour, marker in zip(systems, COLOURS, "osD^", strict=True):
                if system[key] is not None:
                    label = f"{system['name']}, {system['trained_on']:,} sentences"
                    speed = system["sentences_per_second"]
                    one.scatter(speed, system[key], s=60, c=colour, marker=marker, label=label)
            one.set(xlabel="sentences a second", ylabel=title, xlim=(0, None))
            one.margins(y=0.15)
        axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)


def measured(
    setfit: str, retrain: bool, test: Corpus, feedback: Corpus
) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """From the table's last row up. The pair classifier is first, so that no save drops its accuracy."""
    train = training_sentences()
    yield PAIRS, len(train), pairs(train, test, feedback, retrain)
    yield "SetFit ABSA", FEW, rival(setfit, "setfit_absa.py", train[:FEW], test, feedback)
    with tempfile.TemporaryDirectory() as folder:
        yield "Aspectra", FEW, ours(fine_tuned(train[:FEW], Path(folder))[0], test, feedback)
    yield "Aspectra", 0, ours(None, test, feedback)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--setfit-python", type=Path, required=True)
    parser.add_argument("--retrain", action="store_true", help="train the pair classifier again")
    arguments = parser.parse_args()
    setfit = str(arguments.setfit_python.absolute())
    subprocess.run([setfit, "-c", "import setfit, en_core_web_sm"], check=True)  # To fail now, if at all.
    feedback, test = load_corpus("feedback-en", "test"), load_corpus("lap14", "test")
    test = replace(test, examples=tuple(example for example in test.examples if example.mentions))
    sizes = {"sentences": len(test.examples), "feedback_sentences": len(feedback.examples)}
    model, systems = aspectra.load().name, []
    for name, count, found in measured(setfit, arguments.retrain, test, feedback):
        systems.insert(0, {"name": name, "trained_on": count, **found})
        save("rivals", {"model": model, **sizes, "systems": systems})
    plot(systems)


if __name__ == "__main__":
    main()
