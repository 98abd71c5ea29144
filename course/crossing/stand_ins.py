"""What an answer is given in place of the things that stay with a case."""

import asyncio
import dataclasses
import inspect
import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import httpx2
from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool

from shared.models.offline import quick_model_behind
from shared.rigs.spies import AnyArguments


class LentTool(AnyArguments):
    """It runs as any tool does, with callbacks and error handling of its own, around a call to the case's."""

    lent: Any
    lent_async: Any

    ainvoke = BaseTool.ainvoke  # A `StructuredTool` with no coroutine would call `invoke` in a thread.

    def _to_args_and_kwargs(
        self, tool_input: Any, tool_call_id: str | None
    ) -> tuple[tuple[Any], dict[str, Any]]:
        asked = {"type": "tool_call", "name": self.name, "args": tool_input, "id": tool_call_id}
        return (tool_input if tool_call_id is None else asked,), {}

    def _run(self, *given: Any, **_unused: Any) -> Any:
        return self.lent(*given)

    async def _arun(self, *given: Any, **_unused: Any) -> Any:
        return await self.lent_async(*given)


class LentTransport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    def __init__(self, send: Callable[..., Any], keeps_bodies: bool = False) -> None:
        self._send, self._keeps_bodies = send, keeps_bodies
        self.requests: list[Any] = []

    def handle_request(self, request: httpx2.Request) -> Any:
        if self._keeps_bodies:
            self.requests.append(json.loads(request.read()))
        return self._send(request)

    async def handle_async_request(self, request: httpx2.Request) -> Any:
        await request.aread()
        if inspect.iscoroutinefunction(self._send):
            return await self._send(request)
        return await asyncio.to_thread(self.handle_request, request)


def lent_tool(
    doubt: Callable[[str], None], fields: dict[str, Any], schema: dict[str, Any], lent: Any, lent_async: Any
) -> BaseTool:
    def as_a_class(*args: Any, **kwargs: Any) -> NoReturn:
        doubt("uses a tool's `args_schema` as a class")
        raise AttributeError("Here `args_schema` is a dict.")

    members: dict[str, Any] = dict.fromkeys(("__call__", "model_validate", "model_validate_json"), as_a_class)
    members |= {"model_fields": property(as_a_class), "model_json_schema": lambda self: dict(self)}
    return LentTool(
        args_schema=type("Schema", (dict,), members)(schema), lent=lent, lent_async=lent_async, **fields
    )


def lent_model(name: str, metadata: Any, send: Any) -> Any:
    return quick_model_behind(LentTransport(send, keeps_bodies=True), name, metadata)


def lent_client(options: dict[str, Any], timeout: dict[str, Any], send: Any) -> Any:
    kind = httpx2.AsyncClient if inspect.iscoroutinefunction(send) else httpx2.Client
    return kind(transport=LentTransport(send), timeout=httpx2.Timeout(**timeout), trust_env=False, **options)


def lent_server(name: str, tools: list[dict[str, Any]], run: Any) -> Any:
    from fastmcp import FastMCP

    from course.crossing.mcp_tool import LentMcpTool

    return FastMCP(name, tools=[LentMcpTool(lent=run, **fields) for fields in tools])


def lent_record(kind: Any, fields: dict[str, Any]) -> Any:
    if issubclass(kind, BaseMessage):
        record = kind.model_construct(**fields)
    else:
        record = object.__new__(type("SimpleNamespace", (), {}) if kind is SimpleNamespace else kind)
    # With the very same dict, a change to a field travels back.
    for name, value in ({"__dict__": fields} if hasattr(record, "__dict__") else fields).items():
        object.__setattr__(record, name, value)
    return record


def lent_object(
    doubt: Callable[[str], None],
    name: str,
    methods: dict[str, Any],
    fields: dict[str, Any] | None,
    read: Any,
    write: Any,
) -> Any:
    def without_traceback(leave: Any) -> Any:
        return lambda self, _kind, error, _traceback: leave(self, error and True, error, None)

    def look_inside(*args: Any) -> NoReturn:
        doubt(f"copies a `{name}`, or reads its `__dict__`")
        raise TypeError("It is a stand-in.")

    members = {key: without_traceback(one) if key.endswith("exit__") else one for key, one in methods.items()}
    members["__getattr__"] = lambda _self, key: read(key)
    if fields is not None:
        return lent_record(dataclasses.make_dataclass(name, list(fields), namespace=members), fields)
    members |= {"__reduce_ex__": look_inside, "__dict__": property(look_inside)}
    return type(name, (), members | {"__setattr__": lambda _self, key, value: write(key, value)})()


def settings_of(stand_in: Any) -> dict[str, Any]:
    """Those that an answer may change in place."""
    if isinstance(stand_in, httpx2.Client | httpx2.AsyncClient):
        return vars(stand_in) | {"_state": None, "headers": stand_in.headers.raw}
    return vars(stand_in)
