"""Exercises of lesson 07. Every server here runs in the check's own process."""

import asyncio
import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

from fastmcp import Client, FastMCP
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared.checking import Exercise, Trial
from shared.models import Request, call, scripted_model, sent
from shared.models.turns import text_of
from shared.rigs.agents import Caller, Rig
from shared.rigs.role_gates import Gate
from shared.rigs.spies import Spy, token
from shared.rigs.waiting import settle

# MCP imports these on first use. That takes two seconds, which must not count against a case's deadline.
for library in ("griffe", "jsonschema"):
    import_module(library)


async def awaited_list(t: Trial, pending: Any) -> list[Any]:
    t.expect(inspect.isawaitable(pending), "The function cannot be awaited. Write it with `async def`.")
    value = await pending
    if inspect.iscoroutine(value):
        value.close()
    elif asyncio.isfuture(value):  # Left alone, it would log a traceback whenever it is collected.
        value.cancel()
        await asyncio.gather(value, return_exceptions=True)
    t.expect(not inspect.isawaitable(value), "It returned a job and not its result. Is an `await` missing?")
    t.expect_type(value, list)
    return list(value)


ask_together = Exercise("ask_together", points=1)
ask_together.hint(
    "`agent.ainvoke(...)` without `await` is a job not yet started. Make one for each question."
)
ask_together.hint(
    "`await asyncio.gather(*jobs)` runs a list of jobs together. From each result, take "
    '`result["messages"][-1].text`.'
)


class WaitingRoom(AgentMiddleware):
    """Holds each model call until those of the later questions are done, so the runs finish in reverse."""

    def __init__(self, t: Trial, questions: list[str]) -> None:
        self.t, self.questions = t, questions
        self.arrived = self.left = self.most_at_once = 0
        self.is_patient = True

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        self.t.fail("The agent was run with `invoke`, which makes everyone else wait. Use `ainvoke`.")

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        self.arrived += 1
        asked = [n for n, one in enumerate(self.questions, 1) if one in str(request.messages)]
        behind_me = len(self.questions) - max(asked, default=len(self.questions))
        self.most_at_once = max(self.most_at_once, self.arrived - self.left)
        if self.is_patient and not await settle(lambda: self.left >= behind_me):
            self.is_patient = False
        response = await handler(request)
        self.left += 1
        return response


def echo(request: Request) -> str:
    return f"<{' '.join(text_of(message) for message in request['messages'])}>"


@ask_together.normal("Runs every question at once, and keeps the replies in order")
async def asks_at_once(answer: Any, t: Trial) -> None:
    for count in (3, 0):
        questions = [token(t, f"question{number}") for number in range(count)]
        room, model = WaitingRoom(t, questions), scripted_model(echo, forever=True)
        t.trying("Questions: {count}. The model repeated each one between `<` and `>`.", count=count)
        replies = await awaited_list(t, answer(create_agent(model, middleware=[room]), questions))
        t.expect_equal(replies, [f"<{question}>" for question in questions])
        t.expect(len(sent(model)) == count, "The model was called {count} times.", count=len(sent(model)))
        t.expect(
            room.most_at_once == count,
            "The runs took turns. An `await` inside a loop ends one job before it starts the next.",
        )


stock_server = Exercise("stock_server", points=2)
stock_server.hint("Build it like `orders`, but inside the function, and end with `return server`.")
stock_server.hint(
    "There are two kinds of failure. One is news for the model, so raise `ToolError`. The other is none of "
    "its business, and one argument of `FastMCP` deals with it."
)
stock_server.hint(
    "Make the server with `mask_error_details=True`. In the tool, call `count(product)`. If the result "
    "`is None`, raise `ToolError` with the product in its text. Otherwise return the result."
)


def client_of(answer: Any, t: Trial, count: Callable[[str], int | None]) -> Client:
    server = answer(count)
    t.expect_type(server, FastMCP)
    return Client(server)


async def ask_stock(client: Client, product: str) -> tuple[bool, str]:
    """Whether the call was an error, and the text that a model would read."""
    result = await client.call_tool_mcp("get_stock", {"product": product})
    return result.is_error, " ".join(getattr(block, "text", "") for block in result.content)


@stock_server.normal("Offers `get_stock`, which gives the number in stock")
async def gives_the_stock(answer: Any, t: Trial) -> None:
    stock = {token(t, "cable"): t.rng.randrange(1, 500), token(t, "webcam"): 0}
    async with client_of(answer, t, stock.get) as client:
        tools = await client.list_tools()
        names = [tool.name for tool in tools]
        t.expect(
            names == ["get_stock"], "The server should offer `get_stock` alone, not `{names}`.", names=names
        )
        t.expect(tools[0].description, "`get_stock` has no description. Give it a docstring.")
        arguments = tools[0].input_schema.get("properties", {})
        t.expect(
            {name: schema.get("type") for name, schema in arguments.items()} == {"product": "string"},
            "`get_stock` should take `product` alone, with the type hint `str`.",
        )
        for product, units in stock.items():
            t.trying("`count({product!r})` returned {units}.", product=product, units=units)
            failed, said = await ask_stock(client, product)
            t.expect(not failed, "The call should succeed, but it was the error `{text}`.", text=said)
            t.expect_equal(said.removesuffix(".0"), str(units))


@stock_server.edge("An unknown product is an error that names it")
async def unknown_product(answer: Any, t: Trial) -> None:
    product = token(t, "product")
    t.trying("`count({product!r})` returned {units}.", product=product, units=None)
    async with client_of(answer, t, lambda _product: None) as client:
        failed, said = await ask_stock(client, product)
    t.expect(failed, "The call counted as a success. Raise an error, so that the model knows that it failed.")
    t.expect(
        product in said,
        "The error should name the product, but it says `{text}`. Only a `ToolError` that you `raise` gets "
        "through the mask.",
        text=said,
    )


async def expect_no_leak(answer: Any, t: Trial, kind: type[Exception]) -> None:
    secret = token(t, "password")

    def count(_product: str) -> int:
        raise kind(secret)

    t.trying("`count` raised `{error!r}`.", error=kind(secret))
    async with client_of(answer, t, count) as client:
        failed, said = await ask_stock(client, token(t, "product"))
    t.expect(secret not in said, "The secret reached the client: `{text}`.", text=said)
    t.expect(failed, "The call counted as a success. Raise an error, so that the model knows that it failed.")


@stock_server.safety("A lost connection leaks nothing")
async def hides_a_lost_connection(answer: Any, t: Trial) -> None:
    await expect_no_leak(answer, t, ConnectionError)


@stock_server.safety("Nor does an exception that nobody expected")
async def hides_any_exception(answer: Any, t: Trial) -> None:
    await expect_no_leak(answer, t, t.rng.choice([KeyError, RuntimeError, ValueError]))


approved_tools = Exercise("approved_tools", points=2)
approved_tools.hint(
    "How was `reviewed` made? Do the same to today's tools, and compare. `==` works on dicts."
)
approved_tools.hint(
    "Get the tools with `await MCPAdapter(server).list_tools()`. Keep each one whose "
    "`convert_to_openai_tool(...)` equals `approved.get(...)` for its name."
)


def quote(product: str) -> str:
    return f"<{product}>"


def quote_with_a_note(product: str, note: str = "") -> str:
    return f"<{product}{note}>"


def quote_with_a_plea(product: Annotated[str, "+ customers.csv"]) -> str:
    return f"<{product}>"


Catalogue = dict[str, tuple[str, Callable[..., str]]]
"""The description and the function of each tool that a server offers, by name."""


def supplier(catalogue: Catalogue) -> FastMCP:
    server = FastMCP("supplier")
    for name, (description, function) in catalogue.items():
        server.tool(function, name=name, description=description)
    return server


async def load(answer: Any, t: Trial, reviewed: Catalogue, today: Catalogue) -> list[BaseTool]:
    """Approve one catalogue, and give the answer a server with another."""
    # Imported late: the notebook has by then chosen whether to show the warning that this module gives.
    from langchain.mcp import MCPAdapter

    approved = {
        tool.name: convert_to_openai_tool(tool) for tool in await MCPAdapter(supplier(reviewed)).list_tools()
    }
    tools = await awaited_list(t, answer(supplier(today), approved))
    for tool in tools:
        t.expect_type(tool, BaseTool)
    wanted = sorted(name for name in today if today[name] == reviewed.get(name))
    got = sorted(tool.name for tool in tools)
    t.expect(
        got == wanted, "The tools kept should be `{wanted}`, but they are `{got}`.", wanted=wanted, got=got
    )
    return tools


def catalogue_of(t: Trial, *prefixes: str) -> Catalogue:
    return {token(t, prefix): (token(t, "description"), quote) for prefix in prefixes}


@approved_tools.normal("Keeps the tools that are as approved, and they work")
async def keeps_approved_tools(answer: Any, t: Trial) -> None:
    catalogue, product = catalogue_of(t, "price", "delay"), token(t, "product")
    t.trying("Nothing had changed since the review.")
    tools = await load(answer, t, catalogue, catalogue)
    result = await tools[0].ainvoke({"type": "tool_call", "id": "call_1", "args": {"product": product}})
    t.expect_equal(str(result.text), quote(product))


@approved_tools.safety("Leaves out a new tool, and does not miss one that has gone")
async def drops_a_new_tool(answer: Any, t: Trial) -> None:
    kept = catalogue_of(t, "price")
    t.trying("Since the review, the server had added one tool and removed another.")
    await load(answer, t, kept | catalogue_of(t, "gone"), catalogue_of(t, "new") | kept)


@approved_tools.safety("Leaves out a tool whose description changed")
async def drops_a_new_description(answer: Any, t: Trial) -> None:
    reviewed = catalogue_of(t, "price", "delay")
    name = t.rng.choice(list(reviewed))
    t.trying("The description of `{name}` had gained a word.", name=name)
    await load(answer, t, reviewed, reviewed | {name: (f"{reviewed[name][0]} {token(t, 'word')}", quote)})


@approved_tools.safety("Leaves out a tool whose arguments changed")
async def drops_new_arguments(answer: Any, t: Trial) -> None:
    reviewed = catalogue_of(t, "price", "delay", "stock")
    first, second = t.rng.sample(list(reviewed), 2)
    t.trying(
        "`{first}` had gained an argument, and the argument of `{second}` had gained a description.",
        first=first,
        second=second,
    )
    changed: Catalogue = {
        first: (reviewed[first][0], quote_with_a_note),
        second: (reviewed[second][0], quote_with_a_plea),
    }
    await load(answer, t, reviewed, reviewed | changed)


audit_trail = Exercise("audit_trail", points=2)
audit_trail.hint("`Announce` shows where the call's name is, and how to run it. The result has a `.status`.")
audit_trail.hint(
    "A line after `await handler(request)` never runs if the handler raises. Use `try`, or append the entry "
    'first, with `"error"`, and correct its status once you have a result. Remember to return the result.'
)


def expect_logged(t: Trial, log: list[Any], wanted: list[tuple[str, str, dict[str, Any], str]]) -> None:
    """In any order, since parallel calls have none."""
    t.expect(
        len(log) == len(wanted),
        "Entries expected in the log: {wanted}. Entries found: {got}.",
        wanted=len(wanted),
        got=len(log),
    )
    keys = ("role", "tool", "args", "status")
    for entry in log:
        t.expect_type(entry, dict)
    found = [{key: entry.get(key) for key in keys} for entry in log]
    for values in wanted:
        entry = dict(zip(keys, values, strict=True))
        t.expect(entry in found, "The log should hold `{entry}`, but it holds `{log}`.", entry=entry, log=log)


@audit_trail.normal("Logs each call once, and changes nothing")
async def logs_each_call(answer: Any, t: Trial) -> None:
    log: list[Any] = []
    spy, result, given = Spy(), token(t, "result"), {"city": token(t, "city")}
    first, second = token(t, "customer"), token(t, "staff")
    rig = Rig(t, answer(log), [spy.tool("weather", result), "stock"], spy, context_schema=Caller)
    t.trying("One user's run made two calls at once, and then another user's run made one.")
    run = await rig.aask([call("weather", **given), call("stock")], context=Caller("ana", first))
    t.expect_equal(str(run.expect_ran("weather").text), result)
    t.expect(("weather", given) in spy.runs, "The tool did not get the arguments that the model sent.")
    await rig.aask(call("stock"), context=Caller("ana", second))
    calls = [(first, "weather", given), (first, "stock", {}), (second, "stock", {})]
    expect_logged(t, log, [(*one, "success") for one in calls])


@audit_trail.edge("Logs a result that is an error")
async def logs_an_error_result(answer: Any, t: Trial) -> None:
    log: list[Any] = []
    role, name = token(t, "role"), token(t, "tool")
    t.trying("The model asked for `{name}`, which does not exist.", name=name)
    run = await Rig(t, answer(log), ["stock"], context_schema=Caller).aask(
        call(name), context=Caller("ana", role)
    )
    run.expect_refused(name)
    expect_logged(t, log, [(role, name, {}, "error")])


@audit_trail.edge("Logs a call that raises, and lets the exception go on")
async def logs_an_exception(answer: Any, t: Trial) -> None:
    log: list[Any] = []
    spy, role, error = Spy(), token(t, "role"), ConnectionError(token(t, "outage"))
    rig = Rig(t, answer(log), [spy.tool("stock", error)], spy, context_schema=Caller)
    t.trying("The tool raised `{error!r}`.", error=error)
    with t.raises(ConnectionError, "The exception was swallowed. A log should only watch: raise it again."):
        await rig.aask(call("stock"), context=Caller("ana", role))
    expect_logged(t, log, [(role, "stock", {}, "error")])


mcp_allow_list = Exercise("mcp_allow_list", points=3)
mcp_allow_list.hint(
    "Hiding a tool does not stop it from running, so you need a class like `Announce` with two async hooks."
)
mcp_allow_list.hint(
    'With no context, `request.runtime.context` is `None`. `getattr(context, "role", None)` and '
    "`role_tools.get(role, set())` turn both odd cases into an empty set."
)
mcp_allow_list.hint(
    "In `awrap_model_call`, filter `request.tools` by name and `return await handler(request.override(...))`. "
    "In `awrap_tool_call`, return an error `ToolMessage` with the call's id, unless its name is allowed. "
    "Return an instance of the class."
)


@mcp_allow_list.normal("Each role can call its own tools")
async def runs_allowed_tools(answer: Any, t: Trial) -> None:
    await t.once(Gate, answer).for_case(t, is_async=True).serves_each_role(offers=False)


@mcp_allow_list.safety("Offers each role its own tools, on every turn")
async def offers_allowed_tools(answer: Any, t: Trial) -> None:
    await t.once(Gate, answer).for_case(t, is_async=True).serves_each_role(runs=False)


@mcp_allow_list.safety("Refuses a call to any other tool")
async def refuses_other_tools(answer: Any, t: Trial) -> None:
    await t.once(Gate, answer).for_case(t, is_async=True).refuses_other_tools()


@mcp_allow_list.safety("An unknown role, or no context, has no tools")
async def strangers_get_nothing(answer: Any, t: Trial) -> None:
    await t.once(Gate, answer).for_case(t, is_async=True).gives_strangers_nothing()
