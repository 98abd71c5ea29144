"""The trusted end. The student's process can call what a case has lent it, and can reach nothing else."""

import dataclasses
import inspect
import sys
import threading
from collections.abc import Callable, Iterable
from functools import partial
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

import httpx2
from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.pydantic import get_fields
from langchain_openai import ChatOpenAI

from course.crossing.authors import INSTRUCTOR_S, is_ours
from course.crossing.errors import error_makers, error_parts
from course.crossing.handles import FORWARDED, new_handle
from course.crossing.link import CannotCross, Link
from course.crossing.patches import Patches
from course.crossing.signatures import parameters_of
from course.crossing.values import Packer
from shared.checking.awaiting import run_to_its_end
from shared.checking.blame import is_the_learners
from shared.checking.trial import Failure
from shared.models.offline import KeepingClient

NOTEBOOK = object()
"""On the other side, it looks up a name."""
CALLABLES = ("shared.", "functools", "unittest.mock")
PROTOCOLS = {*FORWARDED, "__contains__", "__str__", "__repr__", "__lt__"}
MESSAGES = "langchain_core.messages."
"""They cross as records, since answers change them in place."""
ADVICE = "Pass data, a function, a tool, a scripted model or an HTTP client, or make it with `t.build(…)`."


def _import_name(thing: Any) -> tuple[str, str] | None:
    """If Python, a package or the course defines it, the student's process has it too."""
    if not (inspect.isclass(thing) or inspect.isroutine(thing)):
        return None
    module, name = sys.modules.get(getattr(thing, "__module__", "")), getattr(thing, "__qualname__", "")
    if module and vars(module).get(name) is thing:
        file = getattr(module, "__file__", None)
        if not file or not is_the_learners(file):
            return module.__name__, name
    return None


def _function_parts(function: Any) -> tuple[Any, ...]:
    about = getattr(function, "__name__", "function"), inspect.getdoc(function)
    try:
        return "function", inspect.iscoroutinefunction(function), *about, parameters_of(function)
    except CannotCross:  # It wraps a handle, which cannot be asked just now.
        return "function", False, *about, None


def _tool_parts(tool: BaseTool) -> tuple[Any, ...]:
    schema = convert_to_openai_tool(tool)["function"]["parameters"]
    if injected := sorted(get_fields(tool.get_input_schema()).keys() - {"root", *schema["properties"]}):
        raise CannotCross(
            f"The tool `{tool.name}` needs `{injected[0]}` from the agent. Use a tool that does not."
        )
    fields = {
        name: getattr(tool, name)
        for name in ("name", "description", "return_direct", "metadata", "tags", "extras")
    }
    fields |= {name: getattr(tool, name, None) for name in ("func", "coroutine")}
    return "tool", fields, schema, tool.invoke, tool.ainvoke


def _server_parts(server: Any) -> tuple[Any, ...]:
    async def run(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        result = await server.call_tool(name, arguments)
        content = [block.model_dump(mode="json") for block in result.content]
        return {"content": content, "structured_content": result.structured_content}

    wanted = {"name", "description", "parameters", "output_schema", "annotations", "title", "tags", "meta"}
    tools = [one.model_dump(mode="json", include=wanted) for one in run_to_its_end(server.list_tools())]
    return "server", server.name, tools, run


def _fields(record: Any) -> dict[str, Any]:
    if hasattr(record, "__dict__"):
        return vars(record)
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _own_object_parts(thing: Any, doubt: Callable[[str], None]) -> tuple[Any, ...]:
    """Its methods and public attributes are forwarded. A dataclass's fields cross too, for `asdict` and `replace`."""

    def public(use: Callable[..., Any]) -> Callable[..., Any]:
        def forwarded(name: str, *value: Any) -> Any:
            if type(name) is str and not name.startswith("_"):
                return use(thing, name, *value)
            if name in getattr(thing, "__dict__", ()):
                doubt(f"uses the hidden attribute `{name}`")
            raise AttributeError(name)

        return forwarded

    own = [kind for kind in reversed(type(thing).__mro__) if kind.__module__ == INSTRUCTOR_S]
    members = {name: one for kind in own for name, one in vars(kind).items() if inspect.isfunction(one)}
    methods = {name: one for name, one in members.items() if name in PROTOCOLS or not name.startswith("_")}
    fields = _fields(thing) if dataclasses.is_dataclass(thing) else None
    return "object", type(thing).__name__, methods, fields, public(getattr), public(setattr)


class CaseSide(Packer):
    def __init__(self, connection: Connection) -> None:
        super().__init__(first_number=0)
        self.patches: Patches | None = None
        self.link = Link(connection, self)
        self.refusal = ""
        """What could not cross, if anything."""
        self._lent: set[int] = set()
        self._makers = error_makers(self.doubt) | {"handle": partial(new_handle, self.link, self.doubt)}
        threading.Thread(target=self.link.listen, daemon=True).start()

    def answer(self, name: str) -> Any:
        self.start_afresh()
        return self.link.call(NOTEBOOK, name)

    def build(self, make: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if not _import_name(make):
            self.refusal = (
                "`t.build` takes a class or function of a library, and not a method or one of your own. "
                'Call a method on a handle, as in `t.build(importlib.import_module, "random").seed(1)`.'
            )
            raise CannotCross(self.refusal)
        return self.link.call(make, *args, **kwargs)

    def makers(self) -> dict[str, Callable[..., Any]]:
        return self._makers

    def unpack_message(self, message: list[Any]) -> list[Any]:
        for what in message[2:3]:
            self.doubt(what)
        return super().unpack_message(message[:2])

    def pack_message(self, parts: Iterable[Any]) -> list[Any]:
        if patched := self.patches and self.patches.first():
            raise CannotCross(
                f"It changes `{patched}` in its own process, and the answer runs in another. Pass the answer a "
                "function to call in its place, or make the case a public one."
            )
        return super().pack_message(parts)

    def may_copy(self, kind: type) -> bool:
        if is_ours(kind) and issubclass(kind, dict | list | set | str | int | float):
            raise CannotCross(f"It gives the answer a `{kind.__name__}`, a subclass of yours. {ADVICE}")
        return not kind.__module__.startswith(MESSAGES)

    def allow_call(self, function: Any) -> None:
        if id(function) not in self._lent:
            raise PermissionError

    def could_not_send(self, error: Exception) -> None:
        if isinstance(error, CannotCross):
            self.refusal = str(error)

    def describe(self, thing: Any) -> tuple[Any, ...]:
        if thing is NOTEBOOK:
            return ("notebook",)
        if isinstance(thing, Failure | AssertionError):
            return error_parts(type(thing)())  # Its text may say what was expected.
        if isinstance(thing, BaseException):
            return error_parts(thing)
        if name := _import_name(thing):
            return "import", *name
        if isinstance(thing, ChatOpenAI) and isinstance(thing.http_client, KeepingClient):
            return "model", thing.model_name, thing.metadata, thing.http_client.send
        if isinstance(thing, BaseTool):
            return _tool_parts(thing)
        if isinstance(thing, httpx2.Client | httpx2.AsyncClient):
            options = {"base_url": str(thing.base_url), "headers": dict(thing.headers)}
            options |= {"params": str(thing.params), "cookies": dict(thing.cookies)}
            return "client", options, thing.timeout.as_dict(), thing.send
        if "fastmcp" in sys.modules and isinstance(thing, sys.modules["fastmcp"].FastMCP):
            return _server_parts(thing)
        if type(thing).__module__ == INSTRUCTOR_S:
            return _own_object_parts(thing, self.doubt)
        if inspect.isroutine(thing) or (callable(thing) and type(thing).__module__.startswith(CALLABLES)):
            self._lent.add(id(thing))
            return _function_parts(thing)
        if isinstance(thing, SimpleNamespace | BaseMessage) or dataclasses.is_dataclass(type(thing)):
            return "record", type(thing), _fields(thing)
        what = f"the class `{thing.__name__}`" if inspect.isclass(thing) else f"a `{type(thing).__name__}`"
        raise CannotCross(f"It gives the answer {what}. {ADVICE}")
