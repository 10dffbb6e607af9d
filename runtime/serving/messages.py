"""The bodies of `POST /tag`: reading a request's, and writing an answer's."""

import asyncio

import orjson
from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from entitype.formats.output.output_format import OutputFormat
from entitype.formats.output.structured import write_jsonl
from entitype.formats.results import TaggedItem
from entitype.runtime.serving.limits import Limits

_EXAMPLE = 'Send JSON like {"texts": ["Ada left Oslo."]}.'


class Texts(BaseModel):
    """Each text is one document."""

    model_config = ConfigDict(extra="forbid")

    texts: list[str] = Field(examples=[["Ada left Oslo."]], fail_fast=True)


# The next three only describe answers, for OpenAPI.
class EntityResponse(BaseModel):
    """`start` and `end` count the text's Unicode code points. `score` is a probability."""

    start: int
    end: int
    text: str
    type: str
    score: float
    id: str | None = Field(None, description="Its id in the list of names, with --names.")
    title: str | None = Field(None, description="Its article, with --link.")
    link_score: float | None = Field(None, description="The title's probability, with --link.")
    wikidata_id: str | None = Field(None, description="The title's item, with --link.")


class TextResponse(BaseModel):
    text: str
    entities: list[EntityResponse]


class ErrorResponse(BaseModel):
    detail: str


async def read_texts(request: Request, limits: Limits) -> list[str]:
    try:
        texts = Texts.model_validate(_parsed(await _body(request, limits))).texts
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        fault = f"{place:.60}: {first['msg']}" if place else "The body is no JSON object"
        raise HTTPException(422, f"{fault}. {_EXAMPLE}") from None
    if len(texts) > limits.texts:
        raise HTTPException(413, f"The limit is {limits.texts:,} texts. Send several requests.")
    for number, text in enumerate(texts):
        if len(text) > limits.text_characters:
            limit = f"{limits.text_characters:,} characters. Split it, or raise --max-characters."
            raise HTTPException(413, f"texts.{number} is over the limit of {limit}")
    return texts


def response_body(items: list[TaggedItem], output_format: OutputFormat) -> str:
    """The lines that `tag` would write, as one list."""
    records = [item._replace(fields={"text": item.text}) for item in items]
    lines = "".join(write_jsonl([records], output_format))
    return "[" + lines.rstrip("\n").replace("\n", ",") + "]"


async def _body(request: Request, limits: Limits) -> bytearray:
    def check(size: int) -> None:
        if size > limits.body_bytes:
            limit = f"{limits.body_bytes:,} bytes. Send several requests, or raise --max-bytes."
            raise HTTPException(413, f"The body is over the limit of {limit}")

    check(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(limits.body_seconds):
            async for chunk in request.stream():
                check(len(body) + len(chunk))
                body += chunk
    except TimeoutError:
        message = f"The body did not arrive within {limits.body_seconds:g} seconds."
        raise HTTPException(408, message, {"Connection": "close"}) from None
    return body


def _parsed(body: bytearray) -> object:
    try:
        return orjson.loads(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        message = f"Byte {error.start:,} of the body is not UTF-8. Send it as UTF-8."
    except orjson.JSONDecodeError as error:
        place = f"line {error.lineno}, character {error.colno}"
        message = f"The body is not valid JSON ({error.msg}, {place}). {_EXAMPLE}"
        if "surrogate" in error.msg:
            message = (
                f"The body has half of an emoji or other character (a lone surrogate, {place}). "
                "Cut texts between whole characters."
            )
    raise HTTPException(400, message)
