"""The bodies of requests and responses: checked by these models, and described by them in OpenAPI."""

import json
from typing import Annotated, Any, Literal

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import models_json_schema

from aspectra._version import __version__
from aspectra.model.categories import PRESETS
from aspectra.server.limits import Refusal, invalid
from aspectra.text.messages import counted
from aspectra.types import Kind, Sentiment, Status

ANALYZE = "/v1/analyze"
_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    "401": "The server has an API key, and the request lacks it.",
    "408": "The body took too long to arrive.",
    "413": "The request has too many bytes or texts.",
    "422": "A field cannot be used.",
    "429": "The queue is full.",
    "503": "The server stopped before it could answer.",
}
_EXAMPLE: dict[str, Any] = {"texts": ["The food was excellent but the service was terrible."]}
_MOST = 256  # Each aspect is searched for and each category encoded, so their number and length are bounded.

_Name = Annotated[str, Field(max_length=_MOST, pattern=r"\S")]
_Place = Annotated[list[int], Field(min_length=2, max_length=2)]
_Aspects = Annotated[list[_Name | _Place], Field(max_length=_MOST)]
_Names = Annotated[list[_Name], Field(max_length=_MOST)]
_Short = Annotated[str, Field(max_length=_MOST)]
_Described = Annotated[dict[_Short, _Short | None], Field(max_length=_MOST)]


class AnalyzeRequest(BaseModel):
    """Texts, with options that apply to each of them."""

    model_config = ConfigDict(strict=True, extra="forbid", json_schema_extra={"examples": [_EXAMPLE]})

    texts: list[str | None] = Field(description="a list of strings or nulls")
    ids: list[str | int | None] | None = Field(None, description="a string or a whole number for each text")
    aspects: _Aspects | None = Field(
        None, description=f"up to {_MOST} [start, end] pairs, or phrases of 1 to {_MOST} characters"
    )
    categories: _Names | _Described | None = Field(
        None,
        description=f"up to {_MOST} names of 1 to {_MOST} characters, "
        "as a list or as an object from name to description",
    )
    preset: str | None = Field(
        None, description=f"one of {', '.join(PRESETS)}", json_schema_extra={"enum": [*PRESETS, None]}
    )
    min_confidence: float | None = Field(None, ge=0, le=1, description="a number from 0 to 1")
    explain: bool = Field(False, description="true or false")
    language: str | None = Field(
        None,
        max_length=35,
        pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*$",
        description="a code such as 'en' or 'de', or null to detect each text's",
    )

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `Analyzer.pipe` that a whole batch must share."""
        return {name: value for name, value in self if name not in ("texts", "ids", "aspects")}


class Span(BaseModel):
    """A piece of the text. Offsets count code points, not UTF-16 units."""

    text: str
    start: int
    end: int


class Token(Span):
    """A word of the sentence, with its share of what was read."""

    weight: float


class Explanation(BaseModel):
    tokens: list[Token]
    depth: list[float]
    fusion: dict[str, float]


class Mention(BaseModel):
    """One point of a text. `aspect` and `opinion` are null when implicit or not predicted."""

    aspect: Span | None
    opinion: Span | None
    category: str | None
    sentiment: Sentiment
    confidence: float
    scores: dict[Sentiment, float]
    kind: Kind
    quote: Span | None = Field(description="the clause that makes the point, fit to be shown alone")
    explanation: Explanation | None = None


class Document(BaseModel):
    """The result for one text. `error` says why `status` is "error"."""

    id: str | int | None
    text: str
    status: Status
    error: str | None = None
    language: str | None = Field(description="a code such as 'en', or null when it cannot be told")
    warnings: list[str]
    mentions: list[Mention]


class AnalyzeResponse(BaseModel):
    """A document for each text, in order."""

    documents: list[Document]


class Problem(BaseModel):
    """The cause of a refusal with its fix, and the field at fault if there is one."""

    detail: str
    field: str | None


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    model: str


def parse(body: bytes, max_texts: int) -> AnalyzeRequest:
    """The request in `body`, or a `Refusal` that names its first fault."""
    data = _json_object(body)
    fields = AnalyzeRequest.model_fields
    if (unknown := next((name for name in data if name not in fields), None)) is not None:
        raise invalid(ascii(unknown[:80])[1:-1], f"there is no such field. Use {', '.join(fields)}.")
    # Sizes come first: the model would make a record of every fault among a million entries.
    if isinstance(texts := data.get("texts"), list) and len(texts) > max_texts:
        raise Refusal(
            413,
            f"The request has {len(texts):,} texts, over the limit of {max_texts:,}. "
            "Split it, or raise --max-texts.",
            field="texts",
        )
    for name, value in data.items():
        if isinstance(value, list | dict) and len(value) > max(max_texts, _MOST):
            raise _expected(name)
    try:
        request = AnalyzeRequest.model_validate(data)
    except ValidationError as error:
        field, *rest = error.errors()[0]["loc"]
        raise _expected(str(field), rest[0] if rest else None) from None
    if request.ids is not None and len(request.ids) != len(request.texts):
        raise invalid(
            "ids", f"got {len(request.ids):,} for {counted(len(request.texts), 'text')}. Give one each."
        )
    if request.preset not in (None, *PRESETS):
        raise _expected("preset")
    return request


def _json_object(body: bytes) -> dict[str, Any]:
    # Unlike Pydantic's parser, this one lets a lone surrogate through, which the library can read.
    try:
        data = json.loads(body.decode("utf-8-sig"))
    except RecursionError:
        raise invalid("body", f"it is nested too deeply. Send {json.dumps(_EXAMPLE)}.") from None
    except ValueError as error:
        raise invalid("body", f"it is not JSON in UTF-8 ({error}). Send {json.dumps(_EXAMPLE)}.") from None
    if not isinstance(data, dict):
        raise invalid("body", f"it must be an object, such as {json.dumps(_EXAMPLE)}.")
    return data


def _expected(field: str, entry: str | int | None = None) -> Refusal:
    place = f"{field}[{entry}]" if isinstance(entry, int) else field
    return Refusal(422, f"{field} must be {AnalyzeRequest.model_fields[field].description}.", field=place)


def describe(app: FastAPI, *, keyed: bool) -> dict[str, Any]:
    """The OpenAPI description. FastAPI describes its own routes, and the gated one is added here."""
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
        "summary": "Find the opinions, events and requests in texts",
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
