import itertools
import json
import os
import shutil
import socket
import string
import subprocess
import time

import pytest
from hypothesis import HealthCheck, settings

import aspectra

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
os.environ["HF_HUB_OFFLINE"] = "1"  # No test downloads a model.


@pytest.fixture(scope="session")
def analyzer():
    """The bundled model."""
    return aspectra.load()


WORDS = "the was and but is soup bread waiter room price good great bad awful food service"


def _pieces(*special):
    """A SentencePiece vocabulary that spells words out, but for a few."""
    letters = string.ascii_letters + string.digits + "▁.,'-!;[]"
    whole = [f"▁{word}" for word in WORDS.split()]
    return [*((token, 0.0) for token in special), *((piece, -5.0) for piece in (*whole, *letters))]


@pytest.fixture(scope="session")
def tiny_deberta(tmp_path_factory):
    """The folder of a random two-layer model with the architecture and kind of tokenizer of DeBERTa-v3."""
    import torch
    from transformers import DebertaV2Config, DebertaV2Model, DebertaV2Tokenizer

    folder = tmp_path_factory.mktemp("tiny-deberta")
    DebertaV2Tokenizer(vocab=_pieces("[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]")).save_pretrained(folder)
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=200,
        hidden_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=128,
        relative_attention=True,
        position_buckets=16,
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        initializer_range=0.08,
    )
    DebertaV2Model(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    """The folder of a random T5 with one layer on each side."""
    import torch
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    folder = tmp_path_factory.mktemp("tiny-t5")
    T5Tokenizer(vocab=_pieces("<pad>", "</s>", "<unk>"), extra_ids=0).save_pretrained(folder)
    torch.manual_seed(0)
    config = T5Config(
        vocab_size=140, d_model=128, d_kv=32, num_heads=4, d_ff=128, num_layers=1, dropout_rate=0.0
    )
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """The folder of a random two-layer BERT that spells words out, but for a few."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *letters, *".,'-!"]
    vocabulary += [f"##{letter}" for letter in letters]
    folder = tmp_path_factory.mktemp("tiny-bert")
    BertTokenizer(vocab={token: index for index, token in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=200, hidden_size=128, num_hidden_layers=2, num_attention_heads=4, intermediate_size=128
    )
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def program():
    """Finds a program that tests need. Its lack skips a test on a user's machine, and fails it in CI."""

    def find(*names):
        if found := next(filter(None, map(shutil.which, names)), None):
            return found
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A browser tab. `requested` lists its requests, and `faults` its console errors and dialogs."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.requested, tab.faults = [], []
        tab.on("request", lambda request: tab.requested.append(request.url))
        tab.on("console", lambda message: message.type == "error" and tab.faults.append(message.text))
        tab.on("pageerror", lambda error: tab.faults.append(str(error)))
        tab.on("dialog", lambda dialog: (tab.faults.append(dialog.message), dialog.dismiss()))
        yield tab


@pytest.fixture(scope="module")
def firefox(program, tmp_path_factory):
    """Sends a command to a headless Firefox by Marionette, as Playwright drives only its own build."""
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    command = [
        program("firefox-esr", "firefox"),
        "--headless",
        "--marionette",
        "--no-remote",
        "--profile",
        profile,
    ]
    port, numbers = profile / "MarionetteActivePort", itertools.count()

    def receive():
        size = int(b"".join(iter(lambda: stream.read(1) or b":", b":")))
        return json.loads(stream.read(size))

    def send(name, **parameters):
        body = json.dumps([0, next(numbers), name, parameters]).encode()
        connection.sendall(b"%d:%b" % (len(body), body))
        _, _, error, result = receive()
        assert error is None, error
        return result

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 180
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start."
                time.sleep(0.1)
            connection = socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=180)
            with connection, connection.makefile("rb") as stream:
                receive()
                send("WebDriver:NewSession")
                yield send
        finally:
            process.terminate()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test reads or fills the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("ASPECTRA_CACHE", raising=False)
        yield
