"""Carries `ChatOpenAI`'s requests to the local server, wherever that now is."""

import json
from pathlib import Path

import anyio.to_thread
import httpx2

from shared.models.local import launch
from shared.models.local.choices import for_the_engine, mended, needs_mending
from shared.models.local.launch import LocalServer
from shared.models.rejections import rejection
from shared.models.turns import HttpError, Request
from shared.models.wire import completion, refusal
from shared.settings import SetupError
from shared.translation import _

TRIES = 2
PATIENCE = httpx2.Timeout(300, connect=10)


def _addressed(request: Request, server: LocalServer, asked: httpx2.Request) -> httpx2.Request:
    given = {kind: seconds for kind, seconds in asked.extensions.get("timeout", {}).items() if seconds}
    return httpx2.Request(
        "POST",
        f"{server.url}/v1/chat/completions",
        json=for_the_engine(request),
        headers={"authorization": f"Bearer {server.token}"},
        extensions={"timeout": PATIENCE.as_dict() | given},
    )


def _can_stream(request: Request, response: httpx2.Response) -> bool:
    return response.is_success and bool(request.get("stream")) and not needs_mending(request)


def _whole(request: Request, response: httpx2.Response) -> httpx2.Response:
    reply = response.json()
    if (error := reply.get("error", {})).get("type") == "exceed_context_size_error":
        raise SetupError(
            _(
                "This conversation has {count} tokens, and the local model holds {most}: "
                "start a new one, or send fewer tools or shorter results.",
                count=error["n_prompt_tokens"],
                most=error["n_ctx"],
            )
        )
    if error or not needs_mending(request):
        return response
    return completion(request, {**reply, "choices": [mended(request, reply["choices"][0])]})


def _keeps_stopping() -> SetupError:
    return SetupError(
        _("The local model stopped twice on this request: close other programs, and try again.")
    )


class LocalTransport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """Rejects what OpenAI rejects, as the lessons teach, and keeps every request. It knows of no proxy."""

    def __init__(self, weights: Path) -> None:
        self.requests: list[Request] = []
        self._weights = weights
        # A kept connection would outlive its event loop, or its server.
        limits = httpx2.Limits(max_keepalive_connections=0)
        self._plain = httpx2.HTTPTransport(limits=limits, verify=False)
        self._awaited = httpx2.AsyncHTTPTransport(limits=limits, verify=False)

    def _note(self, asked: httpx2.Request) -> Request:
        self.requests.append(request := json.loads(asked.content))
        return dict(request)

    def handle_request(self, asked: httpx2.Request) -> httpx2.Response:
        if problem := rejection(request := self._note(asked)):
            return refusal(HttpError(400, problem))
        for _try in range(TRIES):
            server = launch.running_server(self._weights)
            try:
                response = self._plain.handle_request(_addressed(request, server, asked))
                if _can_stream(request, response):
                    return response
                response.read()
                return _whole(request, response)
            except (httpx2.NetworkError, httpx2.RemoteProtocolError):
                launch.stop(self._weights, server)
        raise _keeps_stopping()

    async def handle_async_request(self, asked: httpx2.Request) -> httpx2.Response:
        if problem := rejection(request := self._note(asked)):
            return refusal(HttpError(400, problem))
        for _try in range(TRIES):
            server = await anyio.to_thread.run_sync(launch.running_server, self._weights)
            try:
                response = await self._awaited.handle_async_request(_addressed(request, server, asked))
                if _can_stream(request, response):
                    return response
                await response.aread()
                return _whole(request, response)
            except (httpx2.NetworkError, httpx2.RemoteProtocolError):
                await anyio.to_thread.run_sync(launch.stop, self._weights, server)
        raise _keeps_stopping()
