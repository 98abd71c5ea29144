"""`course model --serve`: the local model at an address that stays the same, for an exported project."""

import secrets
import socket
from collections.abc import AsyncIterator
from pathlib import Path

import httpx2
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from shared.files import write_whole
from shared.models.choose import LocalChoice, chosen_model
from shared.models.local import files, launch
from shared.models.local.transport import LocalTransport
from shared.settings import SetupError
from shared.translation import _


def _lasting_token() -> str:
    if not (path := files.made_store() / "relay-token").exists():
        write_whole(path, secrets.token_urlsafe(24))
    return path.read_text()


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": {"message": message}}, status)


async def _body_of(response: httpx2.Response) -> AsyncIterator[bytes]:
    try:
        async for piece in response.aiter_bytes():
            yield piece
    finally:
        await response.aclose()


def relay_app(weights: Path, token: str) -> Starlette:
    transport = LocalTransport(weights)

    async def complete(request: Request) -> Response:
        given = request.headers.get("authorization", "")
        if not secrets.compare_digest(given.encode(), f"Bearer {token}".encode()):
            return _refusal(401, "That is not the key that `python start.py model --serve` printed.")
        asked = httpx2.Request("POST", "http://relay.invalid", content=await request.body())
        try:
            response = await transport.handle_async_request(asked)
        except SetupError as problem:
            return _refusal(400, str(problem))
        finally:
            transport.requests.clear()
        return StreamingResponse(
            _body_of(response), response.status_code, media_type=response.headers["content-type"]
        )

    return Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])])


def serve(port: int) -> None:
    choice = chosen_model()
    weights = choice.weights if isinstance(choice, LocalChoice) else files.own_weights()
    launch.running_server(weights)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        raise SetupError(_("Port {port} cannot be used. Give another after --serve.", port=port)) from None
    token = _lasting_token()
    print(_("Put these lines in your project's .env, and leave this running. Ctrl-C stops it."), end="\n\n")
    print(f"AGENT_MODEL=openai:{weights.stem}")
    print(f"AGENT_MODEL_URL=http://127.0.0.1:{listener.getsockname()[1]}/v1")
    print(f"AGENT_MODEL_KEY={token}", flush=True)
    uvicorn.Server(uvicorn.Config(relay_app(weights, token), log_level="warning")).run([listener])
