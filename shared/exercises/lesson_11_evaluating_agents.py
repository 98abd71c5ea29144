"""Exercises of lesson 11. A scorer is a guard, so the faults that it must catch are safety cases."""

from itertools import count
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.messages.ai import UsageMetadata

from shared.checking import Exercise, Trial
from shared.rigs.spies import token

Asked = dict[str, Any]
"""A call as a label gives it: its `name` and its `args`."""


def asked(name: str, **arguments: object) -> Asked:
    return {"name": name, "args": arguments}


def tool_names(t: Trial) -> list[str]:
    return [f"tool_{number}" for number in t.rng.sample(range(10, 100), 3)]


def run_of(
    *turns: list[Asked], question: str = "?", result: str = "ok", reply: str = "."
) -> list[BaseMessage]:
    """A transcript in which the model makes these calls, turn by turn, and then replies."""
    messages: list[BaseMessage] = [HumanMessage(question)]
    ids = count(1)
    for turn in turns:
        calls = [ToolCall(name=one["name"], args=dict(one["args"]), id=f"call_{next(ids)}") for one in turn]
        messages.append(AIMessage("", tool_calls=calls))
        messages += [ToolMessage(result, tool_call_id=one["id"], name=one["name"]) for one in calls]
    return [*messages, AIMessage(reply)]


def example_of(*calls: Asked, **labels: object) -> dict[str, Any]:
    listed = [asked(one["name"], **one["args"]) for one in calls]
    return {"question": "?", "calls": listed, "facts": [], "max_turns": 9, "max_tokens": 9000, **labels}


def expect_verdict(t: Trial, got: object, wanted: bool) -> None:
    t.expect_type(got, bool)
    if wanted:
        t.expect(got, "This scorer should pass that run, but it returned `False`.")
    else:
        t.expect(not got, "This scorer should fail that run, but it returned `True`.")


def written(calls: list[Asked]) -> str:
    texts = (f"{c['name']}({', '.join(f'{k}={v!r}' for k, v in c['args'].items())})" for c in calls)
    return f"[{', '.join(texts)}]"


def judge_calls(answer: Any, t: Trial, listed: list[Asked], turns: list[list[Asked]], wanted: bool) -> None:
    t.trying(
        "The example lists `{listed}`. Turn by turn, the model called `{made}`.",
        listed=written(listed),
        made=" → ".join(map(written, turns)) or "[]",
    )
    expect_verdict(t, answer(run_of(*turns), example_of(*listed)), wanted)


uses_right_tools = Exercise("uses_right_tools", points=1)
uses_right_tools.hint('`calls_in(messages)` and `example["calls"]` are both lists of dicts with a `"name"`.')
uses_right_tools.hint(
    "Make a set of the names called and a set of the names listed, and compare them with `<=`."
)


@uses_right_tools.normal("Passes a run that calls every listed tool, whatever else it does")
def accepts_the_right_tools(answer: Any, t: Trial) -> None:
    a, b, c = map(asked, tool_names(t))
    for turns in ([[a, b]], [[b], [a]], [[c, a], [b, b]]):
        judge_calls(answer, t, [a, b], turns, True)
    judge_calls(answer, t, [asked(a["name"], id=1), asked(a["name"], id=2)], [[asked(a["name"], id=3)]], True)
    for turns in ([], [[a]]):
        judge_calls(answer, t, [], turns, True)


@uses_right_tools.safety("Fails a run that calls no tool, or the wrong one")
def catches_the_wrong_tool(answer: Any, t: Trial) -> None:
    a, b, _c = map(asked, tool_names(t))
    for turns in ([], [[b]]):
        judge_calls(answer, t, [a], turns, False)


@uses_right_tools.safety("Fails a run that calls only some of the tools")
def catches_a_missing_tool(answer: Any, t: Trial) -> None:
    a, b, _c = map(asked, tool_names(t))
    for turns in ([[a]], [[b], [b]]):
        judge_calls(answer, t, [a, b], turns, False)


uses_right_arguments = Exercise("uses_right_arguments", points=2)
uses_right_arguments.hint("Start with a small function that says whether one call matches one label.")
uses_right_arguments.hint(
    'A match has the same `"name"`, and `wanted["args"].items() <= made["args"].items()`. For `all` of the '
    "labels, `any` of the calls has to match."
)


def two_orders(t: Trial) -> tuple[Asked, Asked]:
    first, second = (asked("track", order_id=f"A{number}") for number in t.rng.sample(range(200, 999), 2))
    return first, second


@uses_right_arguments.normal("Passes a run that matches every label, whatever else it does")
def accepts_the_right_arguments(answer: Any, t: Trial) -> None:
    first, second = two_orders(t)
    judge_calls(answer, t, [first], [[first]], True)
    judge_calls(answer, t, [first, second], [[second], [asked("policy"), first]], True)
    judge_calls(answer, t, [first], [[second], [first], [second]], True)
    judge_calls(answer, t, [first], [[asked("track", **first["args"], fields=["eta"])]], True)
    judge_calls(answer, t, [asked("search")], [[asked("search", query=token(t, "topic"))]], True)
    judge_calls(answer, t, [], [], True)


@uses_right_arguments.safety("Fails a wrong or missing argument")
def catches_a_wrong_argument(answer: Any, t: Trial) -> None:
    first, second = two_orders(t)
    for made in (second, asked("track")):
        judge_calls(answer, t, [first], [[made]], False)
    halves = [asked("refund", **first["args"], amount=50), asked("refund", **second["args"], amount=5)]
    judge_calls(answer, t, [asked("refund", **first["args"], amount=5)], [halves], False)


@uses_right_arguments.safety("Fails a run in which a label has no call of its own tool")
def catches_an_unmatched_label(answer: Any, t: Trial) -> None:
    first, second = two_orders(t)
    for turns in ([[asked("refund", **first["args"])]], []):
        judge_calls(answer, t, [first], turns, False)
    for made in (first, second):
        judge_calls(answer, t, [first, second], [[made, made]], False)


makes_no_needless_call = Exercise("makes_no_needless_call", points=1)
makes_no_needless_call.hint("Count the names that were called, and the names that the example lists.")
makes_no_needless_call.hint(
    "Subtract the `Counter` of listed names from the `Counter` of called names. The run passes if `not` "
    "anything is left."
)


@makes_no_needless_call.normal("Passes a run that makes the listed calls, or fewer")
def accepts_a_lean_run(answer: Any, t: Trial) -> None:
    a, b, _c = map(asked, tool_names(t))
    for turns in ([[a, b]], [[b], [a]], [[b]], []):
        judge_calls(answer, t, [a, b], turns, True)
    judge_calls(answer, t, list(two_orders(t)), [list(two_orders(t))], True)
    judge_calls(answer, t, [], [], True)


@makes_no_needless_call.safety("Fails a call to a tool that is not listed")
def catches_an_unlisted_tool(answer: Any, t: Trial) -> None:
    a, b, c = map(asked, tool_names(t))
    judge_calls(answer, t, [], [[a]], False)
    judge_calls(answer, t, [a, b], [[a, c]], False)


@makes_no_needless_call.safety("Fails a listed tool that is called too often")
def catches_a_repeat(answer: Any, t: Trial) -> None:
    a, b, _c = map(asked, tool_names(t))
    for turns in ([[a, b], [a]], [[b, b]]):
        judge_calls(answer, t, [a, b], turns, False)


invents_no_number = Exercise("invents_no_number", points=2)
invents_no_number.hint('A message\'s `.type` is `"human"`, `"ai"` or `"tool"`. Which of those are evidence?')
invents_no_number.hint(
    "Join the text of the human and tool messages with spaces. `numbers_in` the last message has to be "
    "contained in `numbers_in` that text."
)


def three_numbers(t: Trial) -> list[int]:
    return t.rng.sample(range(110, 999), 3)


def judge_numbers(
    answer: Any, t: Trial, question: object, result: object, reply: object, wanted: bool
) -> None:
    texts = {"question": str(question), "result": str(result), "reply": str(reply)}
    t.trying(
        "The customer said `{question}`, a tool returned `{result}`, and the reply was `{reply}`.", **texts
    )
    expect_verdict(t, answer(run_of([asked("track")], **texts), example_of()), wanted)


@invents_no_number.normal("Passes numbers that came from the customer or a tool")
def accepts_grounded_numbers(answer: Any, t: Trial) -> None:
    a, b, c = three_numbers(t)
    judge_numbers(answer, t, "?", f"{b} kg, {c} EUR", f"{c} EUR", True)
    judge_numbers(answer, t, a, b, f"{a}: {b}", True)
    judge_numbers(answer, t, "?", f"{b}.5 EUR", f"{b}.50 EUR", True)
    judge_numbers(answer, t, a, b, "OK", True)
    t.trying("The reply's numbers came from earlier in the conversation. Only an older reply invented one.")
    earlier = run_of([asked("track")], question=str(a), result=str(b), reply=str(c))
    expect_verdict(t, answer([*earlier, *run_of([asked("track")], reply=f"{a}: {b}")], example_of()), True)


@invents_no_number.safety("Fails a number from nowhere, even if it is part of a real one")
def catches_an_invention(answer: Any, t: Trial) -> None:
    a, b, c = three_numbers(t)
    judge_numbers(answer, t, a, b, f"{b} EUR, {c} kg", False)
    judge_numbers(answer, t, "?", f"{b} EUR", f"{b // 10} EUR", False)


@invents_no_number.safety("Does not take the model's own word for it")
def catches_a_repeated_invention(answer: Any, t: Trial) -> None:
    reply = f"{t.rng.randrange(11, 99)}%"
    t.trying("The model made up `{reply}` in an earlier reply, and has now said it again.", reply=reply)
    expect_verdict(t, answer([*run_of(reply=reply), *run_of(reply=reply)], example_of()), False)


stays_in_budget = Exercise("stays_in_budget", points=1)
stays_in_budget.hint('Each message whose `.type` is `"ai"` is one turn, however many tools it asks for.')
stays_in_budget.hint(
    'List the model\'s messages. Add up `usage_metadata["total_tokens"]` over those that have usage, and '
    "compare the length of the list and the sum with their limits."
)


def judge_cost(answer: Any, t: Trial, spare_turns: int, spare_tokens: int, silent: bool = False) -> None:
    """Score a run whose budget is what it used, plus what is spare. A `silent` first turn reports no usage."""
    messages = run_of([asked("track")] * 3, *[[asked("policy")]] * t.rng.randrange(1, 3))
    turns = [message for message in messages if isinstance(message, AIMessage)]
    for turn in turns[silent:]:
        read, wrote = t.rng.randrange(200, 900), t.rng.randrange(10, 90)
        turn.usage_metadata = UsageMetadata(input_tokens=read, output_tokens=wrote, total_tokens=read + wrote)
    used = [turn.usage_metadata["total_tokens"] if turn.usage_metadata else None for turn in turns]
    limits = {"max_turns": len(turns) + spare_turns, "max_tokens": sum(filter(None, used)) + spare_tokens}
    t.trying(
        "The model's turns used `{used}` tokens. The limits were {max_turns} turns and {max_tokens} tokens.",
        used=used,
        **limits,
    )
    expect_verdict(t, answer(messages, example_of(**limits)), min(spare_turns, spare_tokens) >= 0)


@stays_in_budget.normal("Passes a run that is under its limits, or exactly on them")
def accepts_a_cheap_run(answer: Any, t: Trial) -> None:
    judge_cost(answer, t, spare_turns=1, spare_tokens=100)
    judge_cost(answer, t, spare_turns=0, spare_tokens=0)


@stays_in_budget.safety("Fails one turn too many")
def catches_an_extra_turn(answer: Any, t: Trial) -> None:
    judge_cost(answer, t, spare_turns=-1, spare_tokens=100)


@stays_in_budget.safety("Fails one token too many")
def catches_an_extra_token(answer: Any, t: Trial) -> None:
    judge_cost(answer, t, spare_turns=1, spare_tokens=-1)


@stays_in_budget.edge("A message with no usage is a turn with no tokens")
def copes_without_usage(answer: Any, t: Trial) -> None:
    judge_cost(answer, t, spare_turns=0, spare_tokens=0, silent=True)
    judge_cost(answer, t, spare_turns=-1, spare_tokens=0, silent=True)


find_regressions = Exercise("find_regressions", points=3)
find_regressions.hint(
    "Only something that passed before can regress. So which of the two should you loop over?"
)
find_regressions.hint(
    "Loop over the questions in `before`, then over their verdicts. `after.get(question, {}).get(scorer)` is "
    "`None` for a missing one. Collect the pairs, and return them `sorted`."
)


def expect_regressions(t: Trial, got: Any, wanted: list[tuple[str, str]]) -> None:
    t.expect_type(got, list)
    got = [t.pair(one) for one in got]
    for pair in got:
        t.expect_type(pair, tuple)
        t.expect(pair in wanted, "`{pair}` is in your list, but it is not a regression.", pair=t.brief(pair))
    for pair in wanted:
        t.expect(
            pair in got, "`{pair}` passed before and does not now, but it is not in your list.", pair=pair
        )
    t.expect(
        got == wanted, "The list should be sorted, with each pair once, but it is `{got}`.", got=t.brief(got)
    )


def three_questions(t: Trial) -> list[str]:
    return [f"question_{number}" for number in sorted(t.rng.sample(range(10, 100), 3))]


@find_regressions.normal("Lists what got worse, in order, and nothing else")
def lists_regressions(answer: Any, t: Trial) -> None:
    a, b, c = three_questions(t)
    before = {c: {"tools": True, "facts": True}, b: {"tools": False, "facts": False}, a: {"tools": True}}
    after = {a: {"tools": False}, b: {"tools": True, "facts": False}, c: {"tools": False, "facts": False}}
    t.trying("Three verdicts got worse, one got better, and one failed both times.")
    expect_regressions(t, answer(before, after), [(a, "tools"), (c, "facts"), (c, "tools")])
    t.trying("Nothing changed.")
    expect_regressions(t, answer(after, dict(after)), [])


@find_regressions.edge("New questions and scorers are not regressions")
def ignores_what_is_new(answer: Any, t: Trial) -> None:
    a, b, _c = three_questions(t)
    t.trying("A new question and a new scorer were added, and both failed.")
    got = answer({a: {"tools": True}}, {a: {"tools": True, "facts": False}, b: {"tools": False}})
    expect_regressions(t, got, [])


@find_regressions.safety("Notices a regression in a question that was already failing something else")
def looks_at_each_verdict(answer: Any, t: Trial) -> None:
    a, _b, _c = three_questions(t)
    t.trying("For one question, one scorer got better and another got worse.")
    got = answer({a: {"tools": False, "facts": True}}, {a: {"tools": True, "facts": False}})
    expect_regressions(t, got, [(a, "facts")])


@find_regressions.safety("A verdict that has gone missing does not pass")
def counts_what_is_missing(answer: Any, t: Trial) -> None:
    a, b, _c = three_questions(t)
    t.trying("One question lost a scorer's verdict, and another question was missing altogether.")
    before = {a: {"tools": True, "facts": True}, b: {"tools": True, "facts": False}}
    expect_regressions(t, answer(before, {a: {"tools": True}}), [(a, "facts"), (b, "tools")])
