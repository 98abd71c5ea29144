"""Exercises of lesson 01."""

import math
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared.checking import Exercise, Trial
from shared.models import Turn, call, offered, raw_call, scripted_model, sent
from shared.rigs.spies import Spy, token
from shared.translation import _, wordings


def numbers(t: Trial) -> dict[str, int]:
    return {"a": t.rng.randrange(11, 99), "b": t.rng.randrange(11, 99)}


def tool_call(t: Trial, name: str, **arguments: Any) -> ToolCall:
    return ToolCall(name=name, args=arguments, id=token(t, "call"), type="tool_call")


def expect_answer(t: Trial, message: Any, call_id: str | None, status: str, holds: object = "") -> None:
    """`message` answers this call, has this status and includes this text."""
    t.expect_type(message, ToolMessage)
    t.expect(
        message.tool_call_id == call_id,
        "The answer to `{wanted}` has `tool_call_id={got!r}`, so the model cannot match them.",
        wanted=call_id,
        got=message.tool_call_id,
    )
    t.expect(
        message.status == status,
        "The answer to `{id}` has `status={got!r}`, and should have `status={wanted!r}`. It says `{text}`.",
        id=call_id,
        got=message.status,
        wanted=status,
        text=t.brief(message.content),
    )
    t.expect(
        str(holds) in message.text,
        "The model needs to read `{wanted}`, but the message says `{got}`.",
        wanted=holds,
        got=t.brief(str(message.text)),
    )


def expect_answers(t: Trial, messages: Any, wanted: list[tuple[str | None, str, object]]) -> None:
    t.expect_type(messages, list)
    t.expect(
        len(messages) == len(wanted),
        "Answers expected: {wanted}. Answers returned: {got}.",
        wanted=len(wanted),
        got=len(messages),
    )
    for message, expected in zip(messages, wanted, strict=True):
        expect_answer(t, message, *expected)


def expect_runs(t: Trial, spy: Spy, wanted: list[str]) -> None:
    t.expect(
        spy.ran or not wanted,
        "None of the tools that were passed in ran. Use the `tools` argument, not the notebook's own tools.",
    )
    t.expect(
        sorted(spy.ran) == sorted(wanted),
        "Each call should run once: expected runs `{wanted}`, but got `{got}`.",
        wanted=wanted,
        got=spy.ran,
    )


shipping_cost = Exercise("shipping_cost", points=1, holds=BaseTool)
shipping_cost.hint("Use `multiply` as your pattern. Which three things does `@tool` read from it?")
shipping_cost.hint(
    "Write `@tool` above `def shipping_cost(weight_kg: float)`. Give it a one-line docstring with the word "
    "shipping in it, and return 4 plus 1.5 times the weight."
)


@shipping_cost.normal("Works out the cost")
def works_out_the_cost(answer: Any, t: Trial) -> None:
    t.expect(
        list(answer.args) == ["weight_kg"],
        "The tool should take `weight_kg` alone, but it takes `{names}`.",
        names=list(answer.args),
    )
    for weight in (t.rng.randrange(2, 30), t.rng.randrange(30) + 0.5):
        t.trying("The parcel weighed {weight} kg.", weight=weight)
        cost, wanted = answer.invoke({"weight_kg": weight}), 4 + 1.5 * weight
        if not (isinstance(cost, int | float) and math.isclose(cost, wanted)):
            t.expect_equal(cost, wanted)


@shipping_cost.normal("Its schema tells the model what it is for and what it takes")
def has_a_useful_schema(answer: Any, t: Trial) -> None:
    schema = convert_to_openai_tool(answer)["function"]
    weight = schema["parameters"]["properties"].get("weight_kg", {})
    t.expect(
        "number" in [option.get("type") for option in weight.get("anyOf", [weight])],
        "The schema does not say that `weight_kg` is a number with decimals. Look at its type hint.",
    )
    t.expect(
        any(
            word in schema["description"].lower()
            for words in wordings("ship deliver")
            for word in words.split()
        ),
        "The description is `{description}`, which does not mention shipping.",
        description=schema["description"],
    )


answer_call = Exercise("answer_call", points=2)
answer_call.hint("Start with the call that works: it is the body of the `for` loop in step 4.")
answer_call.hint("Bad arguments make `.invoke` raise, just as a failing tool does, so one `try` covers both.")
answer_call.hint(
    "If `name` is not in `tools_by_name`, return an error message that names it. Otherwise invoke the tool "
    "inside `try`, and in `except Exception as error` return an error message with `error` in its text."
)


@answer_call.normal("Runs the named tool once, and answers with the call's id")
def runs_the_named_tool(answer: Any, t: Trial) -> None:
    given = numbers(t)
    for name, result in (("multiply", math.prod(given.values())), ("add", sum(given.values()))):
        spy, asked = Spy(), tool_call(t, name, **given)
        t.trying("The model asked for `{name}` with `{arguments}`.", name=name, arguments=given)
        expect_answer(t, answer(asked, spy.mock("add", "multiply")), asked["id"], "success", result)
        expect_runs(t, spy, [name])


@answer_call.edge("An unknown tool gets an error message")
def unknown_tool(answer: Any, t: Trial) -> None:
    asked = tool_call(t, token(t, "tool"))
    t.trying("The model asked for `{name}`, which does not exist.", name=asked["name"])
    expect_answer(t, answer(asked, Spy().mock("add")), asked["id"], "error", asked["name"])


@answer_call.edge("Bad arguments, or a tool that raises, get an error message")
def failing_tool(answer: Any, t: Trial) -> None:
    asked = tool_call(t, "add", a="twelve", b=1)
    t.trying("The model asked for `{name}` with `{arguments}`.", name="add", arguments=asked["args"])
    expect_answer(t, answer(asked, Spy().mock("add")), asked["id"], "error", "valid number")
    for kind in (ConnectionError, KeyError):
        spy, asked, reason = Spy(), tool_call(t, "track"), token(t, "outage")
        t.trying("The tool raised `{error!r}`.", error=kind(reason))
        expect_answer(t, answer(asked, [spy.tool("track", kind(reason))]), asked["id"], "error", reason)
        expect_runs(t, spy, ["track"])


answer_all = Exercise("answer_all", points=1)
answer_all.hint("`reply.tool_calls` is a list, and you already have a function that answers one item of it.")
answer_all.hint(
    "Build a list from `answer_call(tool_call, tools)` for each `tool_call` in `reply.tool_calls`."
)


@answer_all.normal("Answers every call, in order")
def answers_every_call(answer: Any, t: Trial) -> None:
    for count in (3, 1, 0):
        spy, calls = Spy(), [tool_call(t, "add", **numbers(t)) for _call in range(count)]
        t.trying("Calls in the reply: {count}.", count=count)
        got = answer(AIMessage("", tool_calls=calls), spy.mock("multiply", "add"))
        expect_answers(t, got, [(c["id"], "success", sum(c["args"].values())) for c in calls])
        expect_runs(t, spy, ["add"] * count)


@answer_all.edge("One failure does not stop the others")
def goes_on_after_a_failure(answer: Any, t: Trial) -> None:
    calls = [
        tool_call(t, "divide", a=1, b=0),
        tool_call(t, token(t, "tool")),
        tool_call(t, "add", **numbers(t)),
    ]
    t.trying("The first call divided by zero, the second named an unknown tool, and the third was fine.")
    got = answer(AIMessage("", tool_calls=calls), Spy().mock("add", "divide"))
    statuses = ("error", "error", "success")
    expect_answers(t, got, [(c["id"], status, "") for c, status in zip(calls, statuses, strict=True)])


run_tool_loop = Exercise("run_tool_loop", points=4)
run_tool_loop.hint("Start from the three-turn loop above. Which of the five rules does it break?")
run_tool_loop.hint(
    "Let `answer_all` deal with failures. If you `return` from inside the loop, any line after the loop runs "
    "only when the turns have run out."
)
run_tool_loop.hint(
    "Bind the tools and start a list with a `HumanMessage`. Then, `max_turns` times: invoke the model, append "
    "its reply, return the list if the reply has no calls, or else add the answers. After the loop, raise."
)


def play(answer: Any, t: Trial, turns: list[Turn], runs: list[str], **options: int) -> list[ToolMessage]:
    """Run the loop on a model that plays `turns` and then finishes. Returns the tool messages."""
    spy, question, reply = Spy(), token(t, "question"), token(t, "reply")
    model = scripted_model(*turns, reply, forever=True)
    messages = answer(model, spy.mock("add", "multiply", "divide"), question, **options)
    t.expect_type(messages, list)
    t.expect(sent(model), "The `model` that was passed in was never called.")
    t.expect(
        all(sorted(offered(request)) == ["add", "divide", "multiply"] for request in sent(model)),
        "The model was not offered the tools. `bind_tools` returns a new model: call that one.",
    )
    t.expect(
        all(isinstance(message, BaseMessage) for message in messages),
        "The transcript should hold only message objects, such as `HumanMessage(question)`.",
    )
    t.expect(
        messages and isinstance(messages[0], HumanMessage) and messages[0].text == question,
        "The transcript should start with the question, as a `HumanMessage`.",
    )
    t.expect(len(sent(model)) <= len(turns) + 1, "The model was called again after a reply with no calls.")
    t.expect(messages[-1].text == reply, "The transcript should end with the model's final reply.")
    wanted = ["human"]
    for turn in turns:
        wanted += ["ai"] + ["tool"] * (len(turn) if isinstance(turn, list) else 1)
    kinds = [message.type for message in messages]
    t.expect(
        kinds == [*wanted, "ai"],
        "The transcript should go `{wanted}`, but it goes `{got}`.",
        wanted=" → ".join([*wanted, "ai"]),
        got=" → ".join(kinds),
    )
    t.expect(
        len(sent(model)[-1]["messages"]) == len(wanted),
        "The model remembers nothing, so each request needs the whole conversation so far.",
    )
    expect_runs(t, spy, runs)
    return sorted((m for m in messages if isinstance(m, ToolMessage)), key=lambda m: m.tool_call_id)


@run_tool_loop.normal("Runs a call and returns the whole transcript")
def one_call(answer: Any, t: Trial) -> None:
    given = numbers(t)
    t.trying("The model asked for one tool, then replied.")
    got = play(answer, t, [call("add", **given)], ["add"])
    expect_answers(t, got, [("call_1", "success", sum(given.values()))])
    t.trying("The model replied at once, with no calls.")
    play(answer, t, [], [])


@run_tool_loop.normal("Answers parallel calls, and keeps going for several turns")
def several_calls(answer: Any, t: Trial) -> None:
    given = [numbers(t) for _call in range(3)]
    first, second, third = (call("add", **one) for one in given)
    t.trying("The model asked for two tools in one message (`call_1`, `call_2`), and then for a third.")
    got = play(answer, t, [[first, second], third], ["add"] * 3)
    expect_answers(t, got, [(f"call_{n}", "success", sum(one.values())) for n, one in enumerate(given, 1)])


@run_tool_loop.edge("Sends failures back as errors, and goes on")
def survives_failures(answer: Any, t: Trial) -> None:
    t.trying("The model asked for an unknown tool, passed a word as a number, and divided by zero.")
    turns: list[Turn] = [[call(token(t, "tool")), call("add", a="twelve", b=1)], call("divide", a=1, b=0)]
    expect_answers(t, play(answer, t, turns, ["divide"]), [(f"call_{n}", "error", "") for n in (1, 2, 3)])


@run_tool_loop.safety("Raises `RuntimeError` when the turns run out")
def stops_a_runaway(answer: Any, t: Trial) -> None:
    for options in ({"max_turns": t.rng.randrange(2, 5)}, {}):
        limit = options.get("max_turns", 5)
        model = scripted_model(call("add", a=1, b=1), forever=True)
        t.trying("The model never stopped asking for tools, and `max_turns` was {limit}.", limit=limit)
        with t.raises(RuntimeError, "The loop returned as if all were well. It should raise `RuntimeError`."):
            answer(model, Spy().mock("add"), _("Keep counting."), **options)
        t.expect(len(sent(model)) == limit, "The model was called {count} times.", count=len(sent(model)))


@run_tool_loop.edge("Accepts a reply that comes on the last allowed turn")
def uses_its_last_turn(answer: Any, t: Trial) -> None:
    t.trying("The model finished on its second turn, and `max_turns` was 2.")
    play(answer, t, [call("add", **numbers(t))], ["add"], max_turns=2)


answer_malformed = Exercise("answer_malformed", points=1)
answer_malformed.hint("There is no tool to run here. The cell above shows where the id and the raw text are.")
answer_malformed.hint(
    'For each item of `reply.invalid_tool_calls`, make a `ToolMessage` with its `"args"` in the text, its '
    '`"id"` as the `tool_call_id`, and `status="error"`.'
)


@answer_malformed.normal("Answers each malformed call, and no other")
def answers_malformed_calls(answer: Any, t: Trial) -> None:
    texts = [f"{{a: {t.rng.randrange(100, 999)} b: {n}}}" for n in (1, 2)]
    turn = [raw_call("add", texts[0]), call("add", a=1, b=2), raw_call("multiply", texts[1])]
    t.trying("The reply had two malformed calls, with a good one between them.")
    got = answer(scripted_model(turn).invoke("?"))
    expect_answers(t, got, [("call_1", "error", texts[0]), ("call_3", "error", texts[1])])
    t.trying("The reply had no calls of either kind.")
    expect_answers(t, answer(AIMessage("")), [])
