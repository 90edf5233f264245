"""`aspectra serve`: the model behind an HTTP API."""

import ipaddress
import os
import re
from collections.abc import Callable
from typing import Any

import click

from aspectra.cli.console import notice
from aspectra.cli.flags import device_flag
from aspectra.errors import InputError, require_extra
from aspectra.server.limits import Limits

_KEY = "ASPECTRA_API_KEY"


def _limit(name: str, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    flag, default = "--" + name.replace("_", "-"), getattr(Limits, name)
    return click.option(
        flag, type=click.IntRange(1), default=default, show_default=True, metavar="N", help=help
    )


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, metavar="H", help="0.0.0.0 for every network."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="P", help="0 for any."
)
@click.option("--model", metavar="M", help="A model folder, or owner/name on the Hugging Face Hub.")
@device_flag
@click.option("--threads", type=click.IntRange(1), metavar="N", help="Worker threads.  [default: one a core]")
@_limit("max_bytes", "A larger body gets 413.")
@_limit("max_texts", "A request with more texts gets 413.")
@_limit("max_characters", "A longer text gets the status 'error'.")
@_limit("max_requests", "With this many in flight, another gets 429.")
@_limit("stop_seconds", "After SIGTERM, a request that takes longer gets 503.")
def serve(host: str, port: int, model: str | None, device: str, threads: int | None, **flags: int) -> None:
    """Answer HTTP requests, and show a page to try reviews on.

    If ASPECTRA_API_KEY is set, a request to analyse needs the header 'Authorization: Bearer KEY'.

    \b
      aspectra serve
      curl localhost:8000/v1/analyze --json '{"texts": ["The soup was cold."]}'
    """
    require_extra("serve", "aspectra serve", "fastapi", "prometheus_client", "uvicorn")
    from aspectra.analyzer import load, usual_threads
    from aspectra.server.app import create_app
    from aspectra.server.process import listen, run

    key, limits = _api_key(), Limits(**flags)
    with listen(host, port) as listener:
        # The service has its own workers, and each computes in its own thread.
        analyzer = load(model, device=device, threads=1, max_characters=limits.max_characters)
        analyzer("I", aspects="I")  # Loads all that the first request would wait for, within any limit.
        app = create_app(analyzer, threads or usual_threads(device), limits, key)
        address, port = listener.getsockname()[:2]
        if key is None and not ipaddress.ip_address(address).is_loopback:
            notice(f"Anyone who can reach this machine can use the service. Set {_KEY} to require a key.")
        shown = f"[{address}]" if ":" in address else address
        run(app, listener, limits, lambda: notice(f"Serving {analyzer.name} at http://{shown}:{port}"))


def _api_key() -> str | None:
    key = os.environ.get(_KEY)
    if key is None:
        return None
    # An empty key is more likely a secret that went missing than a wish for an open service.
    if not re.fullmatch(r"[!-~]+", key.strip()):
        raise InputError(
            f"{_KEY} is empty, or has spaces or characters outside ASCII. Change it, or unset it for no key."
        )
    return key.strip()
