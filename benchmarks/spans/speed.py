"""`spans` on a base-size encoder against DOT on t5-base, in one run. Run it on an idle machine."""

from dot.common import on
from dot.speed import PLAIN
from markdown_tables import table
from quads import race, race_table
from record import load, save
from runs import Bench

from spans.nine import base

DATA = "asqp-rest16"
OURS = "`spans`, int8"


def main(bench: Bench) -> None:
    from dot.plain import plain

    import aspectra
    from aspectra.corpora import load_corpus

    if load("spans/speed"):
        return
    corpus, dot = load_corpus(DATA, "test"), bench.exported(on(DATA, "t5-base"))
    systems = {
        OURS: aspectra.load(bench.exported(base(DATA))),
        "DOT, tuned, int8": aspectra.load(dot),
        PLAIN: plain(dot),
    }
    result = {"sentences": len(corpus.examples), "systems": race(systems, corpus)[0]}
    save("spans/speed", result, "torch", "transformers")


def results() -> str:
    return race_table(result, OURS) if (result := load("spans/speed")) else table((), [])
