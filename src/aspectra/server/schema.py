"""The bodies of requests and responses: checked by these models, and described by them in OpenAPI."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from aspectra.model.categories import PRESETS
from aspectra.server.failures import Refusal, invalid
from aspectra.text.messages import counted
from aspectra.types import Sentiment, Status

_EXAMPLE: dict[str, Any] = {"texts": ["The food was excellent but the service was terrible."]}
_MOST = 256  # Each aspect is searched for and each category encoded, so their number and length are bounded.

_Name = Annotated[str, Field(max_length=_MOST, pattern=r"\S")]
_Place = Annotated[list[int], Field(min_length=2, max_length=2)]
_Aspects = Annotated[list[_Name | _Place], Field(max_length=_MOST)]
_Names = Annotated[list[_Name], Field(max_length=_MOST)]
_Described = Annotated[dict[str, Annotated[str, Field(max_length=_MOST)] | None], Field(max_length=_MOST)]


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

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `Analyzer.pipe` that a whole batch must share."""
        return {name: getattr(self, name) for name in ("categories", "preset", "min_confidence", "explain")}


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
    """One judgement. `aspect` and `opinion` are null when implicit or not predicted."""

    aspect: Span | None
    opinion: Span | None
    category: str | None
    sentiment: Sentiment
    confidence: float
    scores: dict[Sentiment, float]
    explanation: Explanation | None = None


class Document(BaseModel):
    """The result for one text. `error` says why `status` is "error"."""

    id: str | int | None
    text: str
    status: Status
    error: str | None = None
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
