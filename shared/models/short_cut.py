"""OpenAI's client, less the work that changes nothing for an offline model.

It never walks through messages and tools that are JSON already. During a check, a plain request goes straight to
the transport. Streams and errors always go through the client.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import httpx2
from openai.resources.chat import AsyncCompletions, Completions

from shared.settings import during_check

ALREADY_JSON = ("messages", "tools")
PLAIN_FIELDS = {*ALREADY_JSON, "model", "stream", "tool_choice", "parallel_tool_calls"}
ADDRESS = httpx2.URL("http://offline.invalid/v1/chat/completions")


def _in_the_extra_body(request: dict[str, Any]) -> dict[str, Any]:
    """`extra_body` goes out as it is. The empty lists that it replaces keep the fields in their order."""
    moved = {field: request[field] for field in ALREADY_JSON if field in request}
    extra = {**moved, **(request.get("extra_body") or {})}
    return {**request, **dict.fromkeys(moved, ()), "extra_body": extra}


def _is_plain(request: dict[str, Any]) -> bool:
    return during_check.is_set() and not request.get("stream") and PLAIN_FIELDS.issuperset(request)


def _repeating(outcome: httpx2.Response | Exception) -> httpx2.MockTransport:
    def repeat(_request: httpx2.Request) -> httpx2.Response:
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return httpx2.MockTransport(repeat)


class ShortCut:
    """What LangChain uses of `chat.completions`."""

    def __init__(self, root_client: Any, transport: Any, is_async: bool) -> None:
        self._root, self._transport = root_client, transport
        self._completions: Any = (AsyncCompletions if is_async else Completions)(root_client)
        self.with_raw_response = SimpleNamespace(create=self._acreate if is_async else self._create)

    def create(self, **request: Any) -> Any:
        return self._completions.create(**_in_the_extra_body(request))

    def _by_the_client(self, http_client: Any = None) -> Callable[..., Any]:
        root = self._root.with_options(http_client=http_client) if http_client else self._root
        return root.chat.completions.with_raw_response.create

    def _create(self, **request: Any) -> Any:
        if not _is_plain(request):
            return self._by_the_client()(**_in_the_extra_body(request))
        try:
            outcome = self._transport.handle_request(httpx2.Request("POST", ADDRESS, json=request))
            if outcome.is_success:
                return SimpleNamespace(parse=outcome.json, headers=outcome.headers)
        except Exception as error:
            outcome = error
        return self._by_the_client(httpx2.Client(transport=_repeating(outcome), trust_env=False))(**request)

    async def _acreate(self, **request: Any) -> Any:
        if not _is_plain(request):
            return await self._by_the_client()(**_in_the_extra_body(request))
        try:
            outcome = await self._transport.handle_async_request(
                httpx2.Request("POST", ADDRESS, json=request)
            )
            if outcome.is_success:
                return SimpleNamespace(parse=outcome.json, headers=outcome.headers)
        except Exception as error:
            outcome = error
        http_client = httpx2.AsyncClient(transport=_repeating(outcome), trust_env=False)
        return await self._by_the_client(http_client)(**request)
