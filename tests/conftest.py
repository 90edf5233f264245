import os
import shutil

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


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """The folder of a random two-layer BERT that spells words out, but for a few."""
    import string

    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = "the was and but soup bread waiter room price good great bad awful food service"
    letters = string.ascii_lowercase + string.digits
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words.split(), *letters, *".,'-!"]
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
