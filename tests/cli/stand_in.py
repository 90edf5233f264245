"""`aspectra analyze` around a stand-in analyzer. Run as a script, this file is that command."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

import aspectra
from aspectra import Document, Mention, Sentiment, Span, Status
from aspectra.cli import main


class Fake:
    """Finds "good X" and "bad X". The text "STOP" calls `stop`."""

    name, method, fingerprint, languages, block_size = "fake", "spans", "1", ("en",), 4

    def __init__(self):
        self.seen, self.options, self.stop = [], None, lambda: None

    def pipe(self, items, **options):
        self.options = options
        return map(self._document, items)

    def _document(self, text):
        if isinstance(text, aspectra.Input):
            return Document(text.text, (Mention(text.aspects[0], None, "place", Sentiment.NEUTRAL),))
        if text == "STOP":
            self.stop()
        self.seen.append(text)
        if not text:
            return Document("", status=Status.EMPTY)
        mentions = tuple(
            Mention(
                Span.of(text, *found.span(2)),
                Span.of(text, *found.span(1)),
                "quality",
                Sentiment.POSITIVE if found[1] == "good" else Sentiment.NEGATIVE,
                0.9,
            )
            for found in re.finditer(r"(good|bad) (\S+)", text)
        )
        if "Akku" in text:
            return Document(text, warnings=("language: German",), language="de")
        return Document(text, mentions)


def interrupt():
    raise KeyboardInterrupt


def analyze(*arguments, code=0, **options):
    result = CliRunner().invoke(main, ["analyze", *arguments], catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def files():
    return sorted(path.name for path in Path().iterdir())


def command(*arguments, **options):
    return subprocess.run([sys.executable, __file__, "analyze", *arguments], capture_output=True, **options)


if __name__ == "__main__":
    killed = Fake()
    killed.stop = lambda: os.kill(os.getpid(), signal.SIGKILL)
    aspectra.load = lambda *args, **options: killed
    sys.dont_write_bytecode = True
    main()
