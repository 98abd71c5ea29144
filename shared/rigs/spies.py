"""Tools for cases: quick to make, and they note every time they run."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import BaseModel

from shared.checking import Trial
from shared.tools import make_tools


class AnyArguments(StructuredTool):
    def get_input_schema(self, config: Any = None) -> Any:
        # For a schema given as a dict, LangChain would build a new class for every tool.
        return _NoFields


class _NoFields(BaseModel):
    pass


class Spy:
    """Makes tools, and keeps `(name, arguments)` for each run of any of them in `runs`."""

    def __init__(self) -> None:
        self.runs: list[tuple[str, dict[str, Any]]] = []

    @property
    def ran(self) -> list[str]:
        return [name for name, _arguments in self.runs]

    def tool(self, name: str, result: Any = "ok", description: str = "") -> BaseTool:
        """A tool that takes any arguments. It returns `result`, or raises it if it is an exception."""

        def run() -> Any:
            if isinstance(result, Exception):
                raise result
            return result

        return self.tool_of(name, run, description)

    def tool_of(self, name: str, run: Callable[[], Any], description: str = "", **options: Any) -> BaseTool:
        """A tool that takes any arguments, and calls `run` with none."""
        schema, noted = {"type": "object", "properties": {}}, self._noting(name, lambda **_arguments: run())
        return AnyArguments(
            name=name, description=description or name, args_schema=schema, func=noted, **options
        )

    def mock(self, *names: str, **options: Any) -> list[BaseTool]:
        """The shop's tools, as `make_tools` gives them, with their runs noted."""
        tools: list[Any] = make_tools(*names, **options)
        for tool in tools:
            tool.func = self._noting(tool.name, tool.func)
        return tools

    def _noting(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(**arguments: Any) -> Any:
            self.runs.append((name, arguments))
            return function(**arguments)

        return run


def token(t: Trial, prefix: str) -> str:
    """A word that no answer can know in advance, such as `tool_4821`. No check draws one twice."""
    while (word := f"{prefix}_{t.rng.randrange(1000, 10000)}") in t.drawn:
        pass
    t.drawn.add(word)
    return word


def tokens(t: Trial, prefix: str, count: int) -> list[str]:
    return [token(t, prefix) for _word in range(count)]
