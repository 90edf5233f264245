"""The routes, and the page at `/`."""

import base64
import hashlib
import re
from functools import partial
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.routing import Route

from aspectra import Analyzer, Input, InputError
from aspectra.server.batcher import Batcher
from aspectra.server.gate import Gate, refused
from aspectra.server.limits import Limits, Refusal, invalid
from aspectra.server.monitoring import Metrics
from aspectra.server.schema import ANALYZE, Health, Problem, describe, parse


def create_app(analyzer: Analyzer, threads: int, limits: Limits, key: str | None = None) -> FastAPI:
    metrics = Metrics()
    gate = Gate(partial(_analyze, Batcher(analyzer, threads, limits, metrics), limits), limits, metrics, key)
    # FastAPI's own documentation pages would load their scripts from a CDN.
    app = FastAPI(docs_url=None, redoc_url=None, generate_unique_id_function=lambda route: route.name)
    app.router.routes.insert(0, Route(ANALYZE, gate, methods=["POST"]))
    app.add_route("/", partial(_always, _page()), include_in_schema=False)

    @app.get("/healthz", summary="Whether the server is alive")
    async def health() -> Health:
        return Health(model=analyzer.name)

    @app.get(
        "/readyz",
        summary="Whether it has room for a request",
        response_model=Health,
        responses={503: {"model": Problem}},
    )
    async def ready() -> Any:
        try:
            gate.check_room()
        except Refusal as refusal:
            return refused(Refusal(503, str(refusal)))
        return await health()

    for path, check in (("/healthz", health), ("/readyz", ready)):  # Some load balancers ask with HEAD.
        app.add_api_route(path, check, methods=["HEAD"], response_model=None, include_in_schema=False)

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> Response:
        return refused(Refusal(error.status_code, error.detail, headers=error.headers))

    @app.get("/metrics", summary="Prometheus metrics", name="metrics", response_class=PlainTextResponse)
    async def exposition() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    description = describe(app, keyed=key is not None)
    app.openapi = lambda: description  # type: ignore[method-assign]
    return app


def _page() -> HTMLResponse:
    """One file, under a policy that lets it reach nothing but this server."""
    html = resources.files("aspectra.server").joinpath("page.html").read_text(encoding="utf-8")
    policy = [
        "default-src 'none'",
        "connect-src 'self'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    for tag, content in re.findall(r"<(script|style)>(.*?)</\1>", html, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
        policy.append(f"{tag}-src 'sha256-{digest}'")
    return HTMLResponse(html, headers={"Content-Security-Policy": "; ".join(policy)})


async def _always(response: Response, _: Request) -> Response:
    return response


async def _analyze(batcher: Batcher, limits: Limits, body: bytes) -> Response:
    request = parse(body, limits.max_texts)
    ids = request.ids or [None] * len(request.texts)
    aspects = None
    if request.aspects is not None:
        aspects = [given if isinstance(given, str) else (given[0], given[1]) for given in request.aspects]
    items = [Input(text, id, aspects) for text, id in zip(request.texts, ids, strict=True)]
    try:
        documents = await batcher.analyze(items, request.options)
    except InputError as error:  # The schema has checked the other options in full.
        raise invalid("categories" if request.preset is None else "preset", str(error)) from None
    return Response(f'{{"documents":[{",".join(documents)}]}}', media_type="application/json")
