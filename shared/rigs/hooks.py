"""Calls one hook of a middleware as an agent would, for tries that need no whole run."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse, ToolCallRequest
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime

from shared.checking import Trial
from shared.models import scripted_model
from shared.rigs.agents import expect_middleware
from shared.rigs.spies import token


@dataclass
class Hooks:
    """The sync or the async hooks of `layer`."""

    t: Trial
    layer: Any
    is_async: bool

    @cached_property
    def _model(self) -> Any:
        return scripted_model()

    async def model_call(
        self, messages: Sequence[Any], tools: Sequence[BaseTool] = (), context: Any = None
    ) -> ModelRequest[Any]:
        """The request that the hook passed on to the model."""
        passed_on: list[ModelRequest[Any]] = []

        def handler(request: ModelRequest[Any]) -> ModelResponse[Any]:
            self.t.expect_type(request, ModelRequest)
            passed_on.append(request)
            return ModelResponse([AIMessage(token(self.t, "reply"))])

        request = ModelRequest(
            model=self._model,
            messages=list(messages),
            tools=list(tools),
            state={"messages": list(messages)},
            runtime=Runtime(context=context),
        )
        result = await self._call("wrap_model_call", request, handler)
        self.t.expect(result is not None, "The hook gave `None`. Return what `handler` gives you.")
        self.t.expect(len(passed_on) == 1, "The model was called {count} times.", count=len(passed_on))
        return passed_on[0]

    async def tool_call(self, tool: BaseTool, context: Any = None, /, **arguments: Any) -> ToolMessage:
        """What the hook gave for one call to `tool`."""
        asked: Any = {"type": "tool_call", "name": tool.name, "args": arguments, "id": token(self.t, "call")}
        state = {"messages": [AIMessage("", tool_calls=[asked])]}
        runtime: Any = ToolRuntime(
            state=state,
            context=context,
            config={},
            stream_writer=lambda _chunk: None,
            tool_call_id=asked["id"],
            store=None,
        )
        request = ToolCallRequest(tool_call=asked, tool=tool, state=state, runtime=runtime)
        result: ToolMessage = await self._call("wrap_tool_call", request, lambda r: tool.invoke(r.tool_call))
        self.t.expect_type(result, ToolMessage)
        return result

    async def _call(self, hook: str, request: Any, handler: Callable[[Any], Any]) -> Any:
        async def async_handler(request: Any) -> Any:
            return handler(request)

        layer = expect_middleware(self.t, self.layer)
        if not self.is_async:
            return getattr(layer, hook)(request, handler)
        result = await getattr(layer, f"a{hook}")(request, async_handler)
        if inspect.iscoroutine(result):
            result.close()
            self.t.fail("`{hook}` gave a coroutine. Is an `await` missing?", hook=f"a{hook}")
        return result
