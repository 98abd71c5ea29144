"""For cases about a tool that returns a `Command` in place of a message."""

from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command


class CommandTool(BaseTool):
    """Answers any call with a `Command`, whose message has this content and status."""

    description: str = "Returns a Command."
    content: str
    status: str = "success"

    def _run(self, tool_call_id: str) -> Command[Any]:
        result = ToolMessage(self.content, tool_call_id=tool_call_id, status=self.status)
        return Command(update={"messages": [result]})

    def invoke(self, input: Any, config: Any = None, **kwargs: Any) -> Command[Any]:
        # Not by injection: a `ToolNode` that is given this tool late would not know what to inject.
        return self._run(input["id"])

    async def ainvoke(self, input: Any, config: Any = None, **kwargs: Any) -> Command[Any]:
        return self.invoke(input)


class ResultWatch(AgentMiddleware):
    """Keeps what the tool hooks inside it return."""

    def __init__(self) -> None:
        self.results: list[Any] = []

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        self.results.append(result := handler(request))
        return result

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        self.results.append(result := await handler(request))
        return result
