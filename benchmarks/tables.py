"""Rewrite the tables of the README and the docs from benchmarks/results.

    python benchmarks/tables.py

A table stands between `<!-- table:NAME -->` and `<!-- /table -->`, and comes from the function NAME here,
or with a dotted name from a study's module.
"""

import importlib
import re
from pathlib import Path

from markdown_tables import NOT_RUN, ranged, table
from record import RESULTS, load

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
_MARKED = re.compile(r"(<!-- table:([\w.]+) -->\n).*?(<!-- /table -->)", re.DOTALL)


def headline() -> str:
    result, speed = load("accuracy"), load("speed")
    overlap, reviews = result["overlap"], result["reviews"]
    hotels = " / ".join(f"{overlap[f'opener-{code}']['f1']:.0f}" for code in ("de", "es", "fr", "it"))
    rows = [
        (
            "points heard in a trade that it never saw: overlap F1, model-labelled",
            overlap["feedback-en"]["f1"],
        ),
        ("the same on people's labels of hotel reviews: German / Spanish / French / Italian", hotels),
        (
            "reviews with a complaint: of 1–2 stars / of 5 stars",
            f"{reviews['low_stars']:.0f}% / {reviews['five_stars']:.0f}%",
        ),
        (
            "sentences a second on {cores} cores ({cpu})".format(**speed["machine"]),
            round(speed["sentences_per_second"]),
        ),
        ("one `--text` from a cold start", f"{speed['cold_start_seconds']:.1f} s"),
    ]
    return table(("the bundled model", "measured"), rows)


def machines() -> str:
    names: dict[str, list[str]] = {}
    for path in sorted(RESULTS.rglob("*.json")):
        name = path.relative_to(RESULTS).with_suffix("").as_posix()
        used = load(name)["machine"]
        line = "{cpu}, {cores} cores, {system}, Python {python}".format(**used)
        names.setdefault(f"{line}, ONNX Runtime {used['packages']['onnxruntime']}", []).append(name)
    return table(("machine", "benchmarks"), ((line, ", ".join(own)) for line, own in names.items()))


def overlap() -> str:
    rows = (
        (
            f"`{name}`",
            own["texts"],
            ranged(own["f1"], own["interval"]),
            own["precision"],
            *map(own["recall"].get, ("all", "opinion", "event", "request")),
            f"{own['calibration_error']:.3f}",
        )
        for name, own in load("accuracy")["overlap"].items()
    )
    recalls = ("recall", "of opinions", "events", "requests")
    return table(("test set", "texts", "overlap F1", "precision", *recalls, "calibration error"), rows)


def reviews() -> str:
    result = load("accuracy")
    names = {
        "low_stars": "`text-meal-delivery`: reviews of 1–2 stars with a complaint",
        "five_stars": "`text-meal-delivery`: reviews of 5 stars with a complaint; lower is better",
        "problem_reports": "`minibar-en`: problem reports with a complaint",
        "feature_requests": "`minibar-en`: feature requests with a request",
    }
    short, batched = result["taken_for_foreign"], result["alone_and_batched"]
    rows = [
        *((name, result["reviews"][key]) for key, name in names.items()),
        (
            "`fsa-hard-laptop`: labels without opinion words whose sentence gets their sentiment",
            result["without_opinion_words"],
        ),
        (f"{short['texts']:,} English texts of five words or fewer: left out as foreign", short["percent"]),
        (
            f"{batched['mentions']:,} mentions: the same alone and in a batch",
            100 * batched["same"] / batched["mentions"],
        ),
    ]
    return table(("test", "%"), rows)


def triplets() -> str:
    rows = (
        (f"`{name}`", ranged(own["f1"], own["interval"]), own["f1_all_kinds"])
        for name, own in load("accuracy")["triplets"].items()
    )
    return table(("test set", "strict triplet F1 of opinions", "with events and requests as errors"), rows)


def given() -> str:
    rows = ((f"`{name}`", *found.values()) for name, found in load("accuracy")["given"].items())
    return table(("test set", "accuracy", "macro-F1"), rows)


def cases() -> str:
    result = load("accuracy")
    rows = (
        (name, f"{sum(own.values())} of {len(own)}", "; ".join(case for case, ok in own.items() if not ok))
        for name, own in (("`cases.py`", result["cases"]), ("`missed.jsonl`", result["missed"]))
    )
    return table(("made-up inputs", "passed", "failed"), rows)


def categories() -> str:
    result = load("categories")
    header = (f"{result['aspects']:,} aspects, {len(result['categories'])} categories", "accuracy")
    return table(header, result["accuracy"].items())


def speed() -> str:
    result = load("speed")
    rows = [
        ("`pipe`, raw text to results", result["sentences_per_second"]),
        ("`pipe`, one thread", result["one_thread"]),
        (f"a call for each sentence, {result['one_call_ms']:.1f} ms", 1000 / result["one_call_ms"]),
        *(
            (f"roberta-base, {run['precision']}, batches of {run['batch']}", run["sentences_per_second"])
            for run in result.get("baseline", ())
        ),
    ]
    header = (f"{result['sentences']:,} sentences of {result['words_per_sentence']} words", "a second")
    return table(header, ((name, round(rate)) for name, rate in rows))


def breakdown() -> str:
    result = load("breakdown")
    spent, reached, peak = result["microseconds"], result["gigaops"], result["peak_gigaops"]
    rows = ((name, own, f"{own / sum(spent.values()):.0%}") for name, own in spent.items())
    return (
        f"{table(('one thread', 'microseconds a sentence', 'share'), rows)}\n\nOn all cores, `pipe` does "
        f"{reached:,} billion int8 operations a second: {reached / peak:.0%} of the peak of {peak:,}."
    )


def rivals() -> str:
    rows = (
        (
            system["name"],
            system["trained_on"],
            ranged(system["given_accuracy"], system["interval"]),
            system["pair_f1"],
            system.get("overlap_f1") and ranged(system["overlap_f1"], system["overlap_interval"]),
            round(system["sentences_per_second"]),
        )
        for system in load("rivals")["systems"]
    )
    scores = ("accuracy on given aspects", "aspect + sentiment F1", "overlap F1 on `feedback-en`")
    return table(("system", "`lap14` sentences trained on", *scores, "sentences a second"), rows)


def silence() -> str:
    rows = ((kind, *own.values()) for kind, own in load("robustness")["silence"].items())
    return table(("`oats-food` test", "sentences", "% that get a mention"), rows)


def changes() -> str:
    rows = (
        (
            name,
            own["sentences"],
            *(f"{own['before'][k]:.1f} → {own['after'][k]:.1f}" for k in ("f1", "given")),
        )
        for name, own in load("robustness")["changes"].items()
    )
    return table(("change", "sentences", "triplet F1", "accuracy on given aspects"), rows)


def scale() -> str:
    columns = {
        "reviews": "reviews",
        "characters": "characters",
        "seconds": "`analyze`, seconds",
        "reviews_per_second": "reviews a second",
        "peak_rss_mb": "peak MB",
        "report_seconds": "`report`, seconds",
        "report_peak_rss_mb": "peak MB",
        "regroup_seconds": "regrouping, seconds",
        "regroup_peak_rss_mb": "peak MB",
        "page_mb": "page, MB",
    }
    rows = ([run.get(key, NOT_RUN) for key in columns] for run in load("scale")["runs"])
    return table(list(columns.values()), rows)


def finetune() -> str:
    rows = (
        (run["sentences"], ranged(run["pair_f1"], run["interval"]), run["given_accuracy"], run["seconds"])
        for run in load("finetune")["runs"]
    )
    return table(("sentences", "aspect + sentiment F1", "accuracy on given aspects", "seconds"), rows)


def preparation() -> str:
    rows = ((run["rows"], run["seconds"], run["added_mb"]) for run in load("preparation")["runs"])
    return table(("rows", "seconds", "added memory, MB"), rows)


def serve() -> str:
    rows = (
        (
            run["offered"] if run["phase"] == "ramp" else f"{run['offered']:,}, {run['phase']}",
            round(run["answered_per_second"]),
            *(run[f"p{share}_ms"] for share in (50, 95, 99)),
            ", ".join(f"{count:,} × {code}" for code, count in run["statuses"].items() if code != "200"),
            " / ".join(f"{size:.0f}" for size in run["memory_mb"]),
        )
        for run in load("serve")["runs"]
    )
    header = ("requests a second", "answered", "p50, ms", "p95", "p99", "not answered", "MB at each quarter")
    return table(header, rows)


def spark() -> str:
    result = load("spark")
    rows = (
        (
            name,
            run["seconds"],
            round(run["per_core"]),
            f"{run['per_core'] / result['library']['per_core']:.0%}",
        )
        for name, run in (("library", result["library"]), ("Spark", result["spark"]))
    )
    size = f"{result['sentences']:,} sentences of {result['words_per_sentence']} words"
    return table((size, "seconds", "a second on each core", "of the library"), rows)


def spark_estimate() -> str:
    rate = load("spark")["spark"]["per_core"]
    rows = (
        (count, f"100,000,000 × {count} ÷ {rate:.0f} ÷ 3,600", round(1e8 * count / round(rate) / 3600))
        for count in (1, 3, 5)
    )
    return table(("sentences in a review", "100 million reviews", "estimated core-hours"), rows)


def _built(name: str) -> str:
    module, _, function = name.rpartition(".")
    return (vars(importlib.import_module(module)) if module else globals())[function]()


def filled(page: str) -> str:
    return _MARKED.sub(lambda found: f"{found[1]}{_built(found[2])}\n{found[3]}", page)


def rewrite() -> None:
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    rewrite()
