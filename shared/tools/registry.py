"""Turns plain functions into LangChain tools, bound to a shop and described in the current language."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from langchain_core.tools import BaseTool, StructuredTool, create_schema_from_function
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared.shop import Shop, current_shop
from shared.translation import _

Function = TypeVar("Function", bound=Callable[..., Any])
RECIPES: dict[str, tuple[Callable[..., Any], str]] = {}


def mock_tool(description: str) -> Callable[[Function], Function]:
    """Register a tool. A first parameter named `shop` is supplied for it, and hidden from the model."""

    def register(function: Function) -> Function:
        RECIPES[function.__name__] = (function, description)
        return function

    return register


def ready_to_copy(tool: StructuredTool) -> StructuredTool:
    """Copies share its schemas, which take far longer to build than a tool takes to run."""
    convert_to_openai_tool(tool)
    return tool


@cache
def _prototype(name: str, description: str) -> StructuredTool:
    schema: Any = create_schema_from_function(name, RECIPES[name][0], filter_args=["shop"])
    return ready_to_copy(StructuredTool(name=name, description=description, args_schema=schema))


def _make_tool(name: str, shop: Shop | None) -> BaseTool:
    function, description = RECIPES[name]
    needs_shop = function.__code__.co_varnames[:1] == ("shop",)

    def run(**arguments: Any) -> Any:
        return function(shop or current_shop(), **arguments) if needs_shop else function(**arguments)

    return _prototype(name, _(description)).model_copy(update={"func": run})


def make_tools(*names: str, shop: Shop | None = None) -> list[BaseTool]:
    return [_make_tool(name, shop) for name in names]
