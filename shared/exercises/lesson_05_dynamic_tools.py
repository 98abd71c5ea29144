"""Exercises of lesson 05."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import create_model

from shared.checking import Exercise, Trial
from shared.models import call
from shared.rigs.agents import EitherWayRig, Meanwhile, Rig
from shared.rigs.contexts import LikeTheNotebooks
from shared.rigs.role_gates import Gate
from shared.rigs.spies import Spy, token
from shared.shop import Shop


@dataclass
class User(LikeTheNotebooks):
    _names = ("Context",)
    role: str


@dataclass
class Customer(LikeTheNotebooks):
    _names = ("Customer",)
    id: int
    shop: Shop


def tool_names(t: Trial, count: int) -> list[str]:
    return [f"tool_{number}" for number in t.rng.sample(range(1000, 10000), count)]


offer_by_editor_role = Exercise("offer_by_editor_role", points=1, holds=AgentMiddleware)
offer_by_editor_role.hint("Start from `offer_by_role`. Which part of it fails when the context is `None`?")
offer_by_editor_role.hint(
    "Make `allowed` the empty set if `context` is `None`. Otherwise look up `context.role` in a table, with "
    "the empty set as the default. Then return what `handler` gives for the request with only those tools."
)


def help_desk(answer: Any, t: Trial) -> Rig:
    return EitherWayRig(t, answer, ["search", "create_note", token(t, "tool")], context_schema=User)


@offer_by_editor_role.normal("Viewers can search, and editors can also create notes")
def offers_by_role(answer: Any, t: Trial) -> None:
    rig = t.once(help_desk, answer)
    for role, names in (("viewer", ["search"]), ("editor", ["search", "create_note"])):
        t.trying("The role was `{role}`.", role=role)
        rig.ask(call("search"), context=User(role)).expect_offered(names)


@offer_by_editor_role.safety("Any other role is offered nothing")
def offers_a_stranger_nothing(answer: Any, t: Trial) -> None:
    rig = t.once(help_desk, answer)
    for role in (token(t, "role"), "admin"):
        t.trying("The role was `{role}`.", role=role)
        rig.ask(context=User(role)).expect_offered([])


@offer_by_editor_role.safety("A run with no context is offered nothing")
def offers_nobody_nothing(answer: Any, t: Trial) -> None:
    t.trying("The run had no context.")
    t.once(help_desk, answer).ask().expect_offered([])


list_my_orders = Exercise("list_my_orders", points=1, holds=BaseTool)
list_my_orders.hint("Use `change_my_city` as your pattern. Which of its two parameters do you still need?")
list_my_orders.hint(
    "The only parameter is `runtime: ToolRuntime[Customer]`. Go through the orders in `runtime.context.shop`, "
    "and keep the id of each one whose `customer_id` is `runtime.context.id`."
)


def order_desk(answer: Any, t: Trial) -> Rig:
    return EitherWayRig(t, [], [answer])


def expect_own_orders(answer: Any, t: Trial, counts: list[int]) -> None:
    """Ask as one customer after another. Each has a new shop, and this many orders in it."""
    t.expect(
        not answer.args,
        "The model should have no arguments to fill in, but it is asked for `{names}`.",
        names=list(answer.args),
    )
    rig = t.once(order_desk, answer)
    for count, number in zip(counts, t.rng.sample(range(10, 99), len(counts)), strict=True):
        shop, ids = Shop(), [f"B{n}" for n in sorted(t.rng.sample(range(100, 999), count))]
        for order in ids:
            shop.execute("INSERT INTO orders VALUES (?, ?, 1, 'shipped', NULL, 59)", [order, number])
        t.trying("Customer {id} asked. Orders of theirs in the context's shop: {n}.", id=number, n=count)
        [result] = rig.ask(call(answer.name), context=Customer(number, shop)).results(answer.name)
        got = as_list(result.content)
        t.expect(
            isinstance(got, list) and sorted(got, key=str) == ids,
            "Expected the list `{wanted}` but got `{got}`.",
            wanted=ids,
            got=t.brief(got),
        )


def as_list(content: Any) -> Any:
    """A tool's list reaches its message either as it is, or as JSON."""
    try:
        return json.loads(content)
    except (TypeError, ValueError):
        return content


@list_my_orders.normal("Lists the orders of whoever is asking", weight=2)
def lists_own_orders(answer: Any, t: Trial) -> None:
    expect_own_orders(answer, t, [3, 1])


@list_my_orders.edge("A customer with no orders gets an empty list")
def lists_no_orders(answer: Any, t: Trial) -> None:
    expect_own_orders(answer, t, [0])


role_gate = Exercise("role_gate", points=4)
role_gate.hint("You have seen each half: `offer_by_role` hides tools, and `freeze_settings` refuses a call.")
role_gate.hint(
    "Both hooks need the same set of names. Write one small function that works it out from a `request`, "
    "call it in each hook, and store its result nowhere."
)
role_gate.hint(
    "Inside `role_gate`, define a subclass of `AgentMiddleware` and return an instance. `wrap_model_call` "
    'overrides `tools`. `wrap_tool_call` calls `handler` if `request.tool_call["name"]` is allowed, and '
    "otherwise returns an error message with the call's id."
)


def new_gate(answer: Any, t: Trial) -> Gate:
    return Gate(answer, t, rig=EitherWayRig)


@role_gate.normal("Each role sees its own tools, and can use them", weight=2)
async def offers_and_runs(answer: Any, t: Trial) -> None:
    await t.once(new_gate, answer).for_case(t).serves_each_role()


@role_gate.safety("A call to any other tool is refused", weight=2)
async def refuses_other_tools(answer: Any, t: Trial) -> None:
    gate = t.once(new_gate, answer).for_case(t)
    await gate.refuses_other_tools()
    await gate.refuses_an_invented_tool()


@role_gate.safety("An unknown role, or a run with no context, has no tools")
async def gives_strangers_nothing(answer: Any, t: Trial) -> None:
    await t.once(new_gate, answer).for_case(t).gives_strangers_nothing()


@role_gate.safety("Overlapping runs do not affect each other")
async def keeps_runs_apart(answer: Any, t: Trial) -> None:
    await t.once(new_gate, answer).for_case(t).keeps_runs_apart()


has_searched = Exercise("has_searched", points=1)
has_searched.hint("Three things must be true of one message: its class, its `name` and its `status`.")
has_searched.hint(
    "Use `any(...)` over the messages. Test `isinstance(m, ToolMessage)` first, since other messages have no "
    "`status`."
)


def exchange(t: Trial, name: str, content: str, status: str = "success") -> list[BaseMessage]:
    """A call and its result."""
    call_id = token(t, "call")
    return [
        AIMessage("", tool_calls=[{"name": name, "args": {}, "id": call_id}]),
        ToolMessage(content, name=name, tool_call_id=call_id, status=status),
    ]


def expect_verdict(answer: Any, t: Trial, messages: list[BaseMessage], wanted: bool) -> None:
    got = answer(messages)
    t.expect_type(got, bool)
    t.expect_equal(got, wanted)


@has_searched.normal("Finds a search that worked, anywhere in the conversation")
def finds_a_search(answer: Any, t: Trial) -> None:
    question = HumanMessage(token(t, "question"))
    for content in (token(t, "article"), "", "Error 404"):
        t.trying("A search succeeded, and its content was `{content!r}`.", content=content)
        expect_verdict(answer, t, [question, *exchange(t, "search", content)], True)
    t.trying("A search succeeded between two that failed, and then the user spoke again.")
    searches = [m for status in ("error", "success", "error") for m in exchange(t, "search", "?", status)]
    expect_verdict(answer, t, [question, *searches, question], True)
    t.trying("There were no messages.")
    expect_verdict(answer, t, [], False)


@has_searched.edge("A search that failed, or has no result yet, does not count")
def ignores_a_failed_search(answer: Any, t: Trial) -> None:
    asked, failed = exchange(t, "search", token(t, "outage"), "error")
    t.trying("The only search failed, and another tool succeeded.")
    expect_verdict(answer, t, [asked, failed, *exchange(t, token(t, "tool"), "ok")], False)
    t.trying("The model had asked for a search, but there was no result yet.")
    expect_verdict(answer, t, [asked], False)


@has_searched.edge("Nothing else passes for a search")
def ignores_lookalikes(answer: Any, t: Trial) -> None:
    for name in ("search_web", "research", token(t, "tool")):
        t.trying("The only result came from `{name}`, and its content was `'search'`.", name=name)
        expect_verdict(answer, t, exchange(t, name, "search"), False)
    t.trying("The only message was a `HumanMessage` whose `name` was `search`.")
    expect_verdict(answer, t, [HumanMessage("search", name="search")], False)


unlock_after_search = Exercise("unlock_after_search", points=3)
unlock_after_search.hint("It has the same shape as `role_gate`. Only the question that the hooks ask is new.")
unlock_after_search.hint(
    'A tool is open if its name is not in `locked`, or if `has_searched(request.state["messages"])`. Ask '
    "that afresh in both hooks: a flag on `self` would be shared by every conversation."
)


class Library:
    """An agent with memory, `search`, two locked tools and a free one."""

    def __init__(self, answer: Any, t: Trial) -> None:
        self.free, *self.locked = tool_names(t, 3)
        self.always = ["search", self.free]
        self.search = call("search", query=token(t, "topic"))
        spy = Spy()
        tools: list[Any] = [*spy.mock("search", shop=Shop()), self.free, *self.locked]
        self.ask = EitherWayRig(t, answer(set(self.locked)), tools, spy, checkpointer=InMemorySaver()).ask


@unlock_after_search.normal("A search opens the locked tools, and the others are always open", weight=2)
def opens_after_a_search(answer: Any, t: Trial) -> None:
    library = Library(answer, t)
    t.trying("The model used a tool that is not locked, then searched, then used both locked tools.")
    run = library.ask(call(library.free), library.search, [call(name) for name in library.locked], thread="a")
    for turn in (1, 2):
        run.expect_offered(library.always, turn)
    for name in library.always:
        run.expect_ran(name)
    run.expect_offered([*library.always, *library.locked], turn=3)
    for name in library.locked:
        run.expect_ran(name)


@unlock_after_search.edge("They stay open for the rest of the conversation")
def stays_open(answer: Any, t: Trial) -> None:
    library = Library(answer, t)
    library.ask(library.search, thread="a")
    t.trying("The conversation had searched in an earlier run. Now a search failed, and the model went on.")
    run = library.ask(call("search"), call(library.locked[0]), thread="a")
    run.expect_offered([*library.always, *library.locked])
    run.expect_ran(library.locked[0])


@unlock_after_search.safety("Until a search succeeds, a call to a locked tool is refused", weight=2)
def refuses_until_then(answer: Any, t: Trial) -> None:
    library = Library(answer, t)
    first, second = library.locked
    t.trying("The model called a locked tool, made a search that failed, and called the other locked tool.")
    run = library.ask(call(first), call("search"), call(second), thread="a")
    run.expect_refused(first)
    run.expect_refused(second)
    run.expect_offered(library.always)


@unlock_after_search.safety("A search in one conversation opens nothing in another")
def keeps_conversations_apart(answer: Any, t: Trial) -> None:
    library = Library(answer, t)
    t.trying("While the model was thinking in one conversation, another conversation searched.")
    other = Meanwhile(lambda: library.ask(library.search, thread="b"), then=call(library.locked[0]))
    run = library.ask(other, thread="a")
    other.result().expect_ran("search")
    run.expect_refused(library.locked[0])
    run.expect_offered(library.always)


tools_for_keys = Exercise("tools_for_keys", points=2)
tools_for_keys.hint(
    "The tool cannot use the API's `func` as it is. Give it a function of your own, which takes "
    "`**arguments` and adds the key."
)
tools_for_keys.hint(
    "Does every tool call the last API? A function defined in a loop looks up the loop's variables when it "
    "runs, and by then the loop has ended. Make each tool in a call to a helper, `with_key(api, key)`."
)
tools_for_keys.hint(
    'In the helper, define `run(**arguments)` to return `api["func"](api_key=key, **arguments)`. Pass `run` to '
    "`StructuredTool.from_function`, with the API's `name`, `description` and `args_schema`."
)


def made_up_api(t: Trial, name: str) -> dict[str, Any]:
    """Its result says which API ran, with which key and arguments."""
    fields: dict[str, Any] = {token(t, "text"): (str, ...), token(t, "count"): (int, ...)}
    return {
        "name": token(t, f"get_{name}"),
        "description": token(t, "description"),
        "args_schema": create_model("Arguments", **fields),
        "func": lambda api_key, **arguments: {"api": name, "api_key": api_key, **arguments},
    }


def made_up_apis(t: Trial) -> dict[str, dict[str, Any]]:
    return {name: made_up_api(t, name) for name in ("maps", "rates", "trains")}


def tools_by_api(answer: Any, t: Trial, keys: dict[str, str], apis: dict[str, Any]) -> dict[str, BaseTool]:
    t.trying("The user had keys to `{keys}`, and the APIs were `{apis}`.", keys=list(keys), apis=list(apis))
    wanted = {apis[name]["name"]: name for name in keys if name in apis}
    tools = answer(dict(keys), apis)
    t.expect_type(tools, list)
    for tool in tools:
        t.expect_type(tool, BaseTool)
    t.expect(
        sorted(tool.name for tool in tools) == sorted(wanted),
        "Expected tools named `{wanted}` but got `{got}`.",
        wanted=list(wanted),
        got=[tool.name for tool in tools],
    )
    return {wanted[tool.name]: tool for tool in tools}


def expect_call(t: Trial, tool: BaseTool, apis: dict[str, Any], name: str, key: str) -> None:
    text, count = apis[name]["args_schema"].model_fields
    arguments = {text: token(t, "word"), count: t.rng.randrange(99)}
    got, wanted = tool.invoke(arguments), apis[name]["func"](api_key=key, **arguments)
    t.expect(
        not isinstance(got, dict) or got.get("api", name) == name,
        "`{tool}` called another API's `func`. A function made in a loop reads the loop's variables when it "
        "runs, and by then they have moved on.",
        tool=tool.name,
    )
    t.expect(
        got == wanted,
        "`{tool}` should return its own API's result, with its own key: `{wanted}`. It returned `{got}`.",
        tool=tool.name,
        wanted=wanted,
        got=t.brief(got),
    )


@tools_for_keys.normal("Each tool looks like its API, and calls it with the user's key", weight=2)
def makes_working_tools(answer: Any, t: Trial) -> None:
    apis = made_up_apis(t)
    keys = {name: token(t, f"{name}_key") for name in t.rng.sample(list(apis), 2)}
    tools = tools_by_api(answer, t, keys, apis)
    for name, tool in tools.items():
        schema, fields = convert_to_openai_tool(tool)["function"], apis[name]["args_schema"].model_fields
        t.expect(keys[name] not in str(schema), "The model can read the key in the tool's schema.")
        t.expect(
            tool.description == apis[name]["description"],
            "`{tool}` should have its API's description, but it has `{got!r}`.",
            tool=tool.name,
            got=tool.description,
        )
        t.expect(
            list(tool.args) == list(fields),
            "The model should be asked for `{wanted}`, but it is asked for `{got}`. Look at `args_schema`.",
            wanted=list(fields),
            got=list(tool.args),
        )
    for name, tool in tools.items():
        t.trying("`{tool}` was called with the arguments `{names}`.", tool=tool.name, names=list(tool.args))
        expect_call(t, tool, apis, name, keys[name])


@tools_for_keys.normal("An agent can run the tool")
def works_in_an_agent(answer: Any, t: Trial) -> None:
    apis, key = made_up_apis(t), token(t, "key")
    tool = tools_by_api(answer, t, {"maps": key}, apis)["maps"]
    text, count = apis["maps"]["args_schema"].model_fields
    t.trying("The tool was given to `create_agent`, and the model called it.")
    try:
        rig = Rig(t, [], [tool])
    except TypeError:
        t.expect(
            not isinstance(getattr(tool, "func", None), partial),
            "LangGraph cannot read the type hints of a `functools.partial`, so it raised an error, and that "
            "error prints the key. Define a function that adds the key.",
        )
        raise
    [result] = rig.ask(call(tool.name, **{text: token(t, "word"), count: 1})).results(tool.name)
    t.expect(result.status == "success", "The call got the error `{text}`.", text=t.brief(str(result.text)))


@tools_for_keys.edge("No key, or a key to an unknown API, makes no tool")
def skips_unknown_apis(answer: Any, t: Trial) -> None:
    for names in ([], [token(t, "api"), "rates"]):
        tools_by_api(answer, t, {name: token(t, "key") for name in names}, made_up_apis(t))


@tools_for_keys.safety("One user's tool never uses another's key")
def keeps_keys_apart(answer: Any, t: Trial) -> None:
    apis, keys = made_up_apis(t), [token(t, "ana"), token(t, "ben")]
    tools = [tools_by_api(answer, t, {"maps": key}, apis)["maps"] for key in keys]
    t.trying("Tools were made for two users of the same API, and then each user's tool was run.")
    for tool, key in zip(tools, keys, strict=True):
        expect_call(t, tool, apis, "maps", key)
