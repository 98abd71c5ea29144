"""Calls the tools that a learner made for a brief, one at a time, as an agent would."""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool, ToolException
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from shared.checking import Trial
from shared.rigs.agents import Caller
from shared.rigs.brief_world import Brief, BriefWorld, brief_of
from shared.rigs.spies import token


def _graph_of(tools: list[BaseTool]) -> Any:
    graph = StateGraph(MessagesState, context_schema=Caller)
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=False)).add_edge(START, "tools")
    return graph.compile()


class BriefTools:
    """What `make(db_path, api)` gives, which must include the `wanted` tools of one brief."""

    def __init__(self, t: Trial, make: Any, wanted: Callable[[Brief], set[str]]) -> None:
        self.t, self.world, self.user = t, BriefWorld(t), token(t, "user")
        tools = make(self.world.db_path, self.world.api)
        t.expect_type(tools, list)
        for tool in tools:
            t.expect(
                isinstance(tool, BaseTool),
                "The list should hold tools, but it has `{got}`. Is `@tool` missing?",
                got=t.brief(tool),
            )
        by_name = {tool.name: tool for tool in tools}
        self.brief = self.world.brief = brief_of(t, by_name, wanted)
        for name in sorted(wanted(self.brief)):
            arguments = list(by_name[name].tool_call_schema.model_json_schema()["properties"])
            t.expect(
                arguments == [self.brief.argument_of(name)],
                "The model should fill in only `{wanted}` for `{name}`, but it is asked for `{got}`.",
                wanted=self.brief.argument_of(name),
                name=name,
                got=arguments,
            )
        self._graph = t.build(_graph_of, tools)

    def for_case(self, t: Trial) -> Self:
        """Cases may share the tools, which are slow to make: each has a user, rows and requests of its own."""
        mine = copy(self)
        mine.t, mine.user = t, token(t, "user")
        self.world.exchanges.clear()
        return mine

    async def use(self, name: str, value: str, user: str = "") -> ToolMessage:
        """A `ToolException` becomes an error message. Any other exception is raised."""
        asked = {"name": name, "args": {self.brief.argument_of(name): value}, "id": token(self.t, "call")}
        try:
            state = await self._graph.ainvoke(
                {"messages": [AIMessage("", tool_calls=[asked])]},
                context=Caller(user or self.user, "customer"),
            )
        except ToolException as error:
            return ToolMessage(str(error), tool_call_id=asked["id"], status="error")
        result: ToolMessage = state["messages"][-1]
        return result

    async def result(self, name: str, value: str, user: str = "") -> str:
        result = await self.use(name, value, user)
        self.t.expect(
            result.status == "success",
            "The call to `{name}` should have run, but it got the error `{text}`.",
            name=name,
            text=self.t.brief(str(result.text)),
        )
        return str(result.text)

    async def refusal(self, name: str, value: str) -> str:
        result = await self.use(name, value)
        self.t.expect(
            result.status == "error",
            "`{name}` should raise `ToolException`, but it returned `{got}`.",
            name=name,
            got=self.t.brief(str(result.text)),
        )
        return str(result.text)

    async def failure(self, name: str, value: str) -> Exception | ToolMessage:
        """The call must not succeed, but may fail in any way."""
        try:
            result = await self.use(name, value)
        except Exception as error:
            return error
        self.t.expect(
            result.status == "error",
            "`{name}` should raise an exception, but it returned `{got}` as if all was well.",
            name=name,
            got=self.t.brief(str(result.text)),
        )
        return result
