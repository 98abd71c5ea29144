"""The student's end. It rebuilds what a case lends, and does what it is asked."""

import asyncio
import dataclasses
import inspect
import json
from collections.abc import Callable, Iterable, Mapping, MutableMapping, MutableSequence, MutableSet
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any, NoReturn

import httpx2
from langchain_core.tools import BaseTool

from course.crossing.authors import is_the_students
from course.crossing.errors import error_makers, error_parts
from course.crossing.handles import handle_parts
from course.crossing.link import Link
from course.crossing.values import Packer
from shared.checking.offline_guard import own_model_only
from shared.models.offline import quick_model_behind
from shared.rigs.spies import AnyArguments


class LentTool(AnyArguments):
    lent: Any

    def invoke(self, input: Any, config: Any = None, **kwargs: Any) -> Any:
        return self.lent["invoke"](input)

    async def ainvoke(self, input: Any, config: Any = None, **kwargs: Any) -> Any:
        return await self.lent["ainvoke"](input)

    def run(self, tool_input: Any, *args: Any, tool_call_id: str | None = None, **kwargs: Any) -> Any:
        return self.lent["run"](tool_input, tool_call_id=tool_call_id)

    async def arun(self, tool_input: Any, *args: Any, tool_call_id: str | None = None, **kwargs: Any) -> Any:
        return await self.lent["arun"](tool_input, tool_call_id=tool_call_id)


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


def _tool(
    doubt: Callable[[str], None], fields: dict[str, Any], schema: dict[str, Any], methods: Any
) -> BaseTool:
    def as_a_class(*args: Any, **kwargs: Any) -> NoReturn:
        doubt("uses a tool's `args_schema` as a class")
        raise AttributeError("Here `args_schema` is a dict.")

    members: dict[str, Any] = dict.fromkeys(("__call__", "model_validate", "model_validate_json"), as_a_class)
    members |= {"model_fields": property(as_a_class), "model_json_schema": lambda self: dict(self)}
    return LentTool(args_schema=type("Schema", (dict,), members)(schema), lent=methods, **fields)


def _model(name: str, metadata: Any, send: Any) -> Any:
    return quick_model_behind(LentTransport(send, keeps_bodies=True), name, metadata)


def _client(options: dict[str, Any], timeout: dict[str, Any], send: Any) -> Any:
    kind = httpx2.AsyncClient if inspect.iscoroutinefunction(send) else httpx2.Client
    return kind(transport=LentTransport(send), timeout=httpx2.Timeout(**timeout), trust_env=False, **options)


def _server(name: str, tools: list[dict[str, Any]], run: Any) -> Any:
    from fastmcp import FastMCP

    from course.crossing.mcp_tool import LentMcpTool

    return FastMCP(name, tools=[LentMcpTool(lent=run, **fields) for fields in tools])


def _record(kind: Any, fields: dict[str, Any]) -> Any:
    record = object.__new__(type("SimpleNamespace", (), {}) if kind is SimpleNamespace else kind)
    # With the very same dict, a change to a field travels back.
    for name, value in ({"__dict__": fields} if hasattr(record, "__dict__") else fields).items():
        object.__setattr__(record, name, value)
    return record


def _object(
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
        return _record(dataclasses.make_dataclass(name, list(fields), namespace=members), fields)
    members |= {"__reduce_ex__": look_inside, "__dict__": property(look_inside)}
    return type(name, (), members | {"__setattr__": lambda _self, key, value: write(key, value)})()


def _has_own_methods(kind: type) -> bool:
    members = (one for base in kind.__mro__ if is_the_students(base) for one in vars(base).values())
    return any(inspect.isfunction(one) or isinstance(one, property) for one in members)


class AnswerSide(Packer):
    def __init__(self, connection: Connection, namespace: Mapping[str, Any]) -> None:
        super().__init__(first_number=1)
        self.link = Link(connection, self)
        self._makers: dict[str, Any] = error_makers(self.doubt) | {
            "notebook": lambda: namespace.__getitem__,
            "import": lambda module, name: getattr(import_module(module), name),
            "function": self._function,
            "tool": partial(_tool, self.doubt),
            "model": _model,
            "client": _client,
            "server": _server,
            "record": _record,
            "object": partial(_object, self.doubt),
        }
        self._connection = connection

    def makers(self) -> dict[str, Callable[..., Any]]:
        return self._makers

    def serving(self) -> AbstractContextManager[object]:
        return own_model_only()

    def could_not_send(self, error: Exception) -> None:
        self._connection.send_bytes(b"")  # So that the case does not wait.

    def describe(self, thing: Any) -> tuple[Any, ...]:
        if isinstance(thing, BaseException):
            return error_parts(thing)
        return handle_parts(thing)

    def may_copy(self, kind: type) -> bool:
        if not is_the_students(kind):
            return True
        if issubclass(kind, MutableMapping | MutableSequence | MutableSet) and _has_own_methods(kind):
            return False
        self.doubt(f"returns a `{kind.__name__}`, whose data is copied without its class")
        return True

    def pack_message(self, parts: Iterable[Any]) -> list[Any]:
        message = super().pack_message(parts)
        doubts, self.doubts = self.doubts, []
        return [*message, *doubts]

    def _function(self, is_async: bool, name: str, about: str | None) -> Any:
        def plain(*args: Any, **kwargs: Any) -> Any:
            return self.link.call(plain, *args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await self.link.call_and_await(awaited, *args, **kwargs)

        function = awaited if is_async else plain
        function.__name__, function.__doc__ = name, about
        return function
