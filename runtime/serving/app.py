"""The routes: tagging, a health check, their description, and a page to try them on."""

import asyncio
import re
from base64 import b64encode
from hashlib import sha256
from hmac import compare_digest
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse
from starlette.requests import ClientDisconnect

from entitype.formats.output.output_format import OutputFormat
from entitype.runtime.serving.access import TOKEN_VARIABLE, Access
from entitype.runtime.serving.batcher import Batcher
from entitype.runtime.serving.limits import Limits
from entitype.runtime.serving.messages import (
    ErrorResponse,
    TextResponse,
    Texts,
    read_texts,
    response_body,
)

_JSON = "application/json"


def new_app(
    batcher: Batcher, output_format: OutputFormat, access: Access, limits: Limits
) -> FastAPI:
    # FastAPI's own pages load their scripts from another host.
    app = FastAPI(title="entitype", version="1", docs_url=None, redoc_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=access.hosts, www_redirect=False)
    app.exception_handler(ClientDisconnect)(_client_disconnected)
    page = (files(__package__) / "page.html").read_text("utf-8")
    policy = {"Content-Security-Policy": _policy_of(page)}
    queue = asyncio.Semaphore(limits.queue)

    # It reads the body itself, so that a request is refused before its body is held.
    @app.post("/tag", operation_id="tag", **_description(access, limits))
    async def tag(request: Request) -> Response:
        """Find the entities in each text. The answers are in the order of the texts."""
        _check_sender(request, access.token)
        if queue.locked():
            message = f"{limits.queue:,} requests are waiting, which is the limit. Try again soon."
            raise HTTPException(503, message, {"Retry-After": "1"})
        async with queue:
            answer = batcher.submit(await read_texts(request, limits))
            while not (await asyncio.wait([answer], timeout=1))[0]:
                if await request.is_disconnected():
                    answer.cancel()
                    raise ClientDisconnect
        if (items := answer.result()) is None:
            raise HTTPException(500, "The tagger failed on these texts. See the server's log.")
        return Response(response_body(items, output_format), media_type=_JSON)

    @app.get("/health", operation_id="health")
    async def health() -> dict[str, str]:
        """It answers once the tagger is loaded, also while the queue is full."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def try_it() -> Response:
        return HTMLResponse(page, headers=policy)

    if access.token:
        schemes = {"token": {"type": "http", "scheme": "bearer"}}
        app.openapi()["components"]["securitySchemes"] = schemes
    return app


def _check_sender(request: Request, token: str) -> None:
    headers = request.headers
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if not compare_digest(given.strip().encode(), token.encode()) or scheme.lower() != "bearer":
            message = f"Send the server's {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    # A browser lets any site post a form here, but not JSON. Other clients may name any type.
    if "origin" in headers and not headers.get("content-type", "").lower().startswith(_JSON):
        raise HTTPException(415, f"A web page must send `Content-Type: {_JSON}`.")


async def _client_disconnected(_request: Request, _error: Exception) -> Response:
    return Response(status_code=400)


def _description(access: Access, limits: Limits) -> dict[str, Any]:
    refusals = {
        400: "The body is not JSON in UTF-8, or has a lone surrogate.",
        401: "The server has a token, and the request does not.",
        408: f"The body took over {limits.body_seconds:g} seconds to arrive.",
        413: f"There are over {limits.body_bytes:,} bytes, {limits.texts:,} texts, or "
        f"{limits.text_characters:,} characters in one text.",
        415: "A web page sent something other than JSON.",
        422: "The body is not an object with a list of strings as `texts`.",
        500: "The tagger failed on these texts.",
        503: f"{limits.queue:,} requests are waiting.",
    }
    body = {"required": True, "content": {_JSON: {"schema": Texts.model_json_schema()}}}
    return {
        "response_model": list[TextResponse],
        "responses": {
            s: {"description": why, "model": ErrorResponse} for s, why in refusals.items()
        },
        "openapi_extra": {"requestBody": body, "security": [{"token": []}] if access.token else []},
    }


def _policy_of(page: str) -> str:
    """The page may run its own script and style, and call this server. It may do nothing else."""
    own = "".join(
        f"{kind}-src 'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'; "
        for kind, code in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)
    )
    return (
        f"default-src 'none'; {own}connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
