"""The OpenAPI description. FastAPI describes its own routes, and the gated one is added here."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from aspectra._version import __version__
from aspectra.server.schema import AnalyzeRequest, AnalyzeResponse, Problem

ANALYZE = "/v1/analyze"
_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    "401": "The server has an API key, and the request lacks it.",
    "408": "The body took too long to arrive.",
    "413": "The request has too many bytes or texts.",
    "422": "A field cannot be used.",
    "429": "The queue is full.",
}


def describe(app: FastAPI, *, keyed: bool) -> dict[str, Any]:
    description = get_openapi(title="Aspectra", version=__version__, routes=app.routes)
    _, schemas = models_json_schema(
        [(model, "validation") for model in (AnalyzeRequest, AnalyzeResponse, Problem)],
        ref_template=_REFERENCE,
    )
    description["components"]["schemas"] |= schemas["$defs"]
    responses = {
        "200": _body(AnalyzeResponse, "A document for each text. A bad text has the status 'error'.")
    }
    responses |= {code: _body(Problem, meaning) for code, meaning in _REFUSALS.items()}
    responses["429"]["headers"] = {"Retry-After": {"required": True, "schema": {"type": "integer"}}}
    operation: dict[str, Any] = {
        "operationId": "analyze",
        "summary": "Find the aspects, opinions and sentiments in texts",
        "requestBody": {**_body(AnalyzeRequest, "The texts and their options."), "required": True},
        "responses": responses,
    }
    if keyed:
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        operation["security"] = [{"key": []}]
    description["paths"] = {ANALYZE: {"post": operation}, **description["paths"]}
    return description


def _body(model: type[BaseModel], description: str) -> dict[str, Any]:
    schema = {"$ref": _REFERENCE.format(model=model.__name__)}
    return {"description": description, "content": {"application/json": {"schema": schema}}}
