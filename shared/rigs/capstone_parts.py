"""Scenarios for the capstone's five middleware classes. Each can be played under `invoke` or `ainvoke`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import ToolException
from langgraph.checkpoint.memory import InMemorySaver

from shared.checking import Trial
from shared.checking.exercise import CaseFunction
from shared.models import call, scripted_model
from shared.pauses import approvals_for
from shared.rigs.agents import YES_OR_NO, Caller, Rig
from shared.rigs.hooks import Hooks
from shared.rigs.outages import Flaky
from shared.rigs.role_gates import Gate
from shared.rigs.spies import Spy, token
from shared.rigs.support_desk import (
    expect_briefed,
    expect_logged,
    expect_used,
    role_table,
)
from shared.translation import _

Scenario = Callable[[Any, Trial, bool], Awaitable[None]]
"""It is given the answer, the trial and whether to use the async hooks."""


def under_invoke(scenario: Scenario) -> CaseFunction:
    return lambda answer, t: scenario(answer, t, False)


def under_ainvoke(*scenarios: Scenario) -> CaseFunction:
    async def case(answer: Any, t: Trial) -> None:
        try:
            for scenario in scenarios:
                await scenario(answer, t, True)
        finally:
            t.tried = " ".join([_("This run used `ainvoke`."), t.tried])

    return case


def words(t: Trial, count: int) -> str:
    return "".join(token(t, "word") + t.rng.choice([" ", "\n", "  "]) for _word in range(count)).strip()


def tool_turn(name: str, result: str, status: str = "success") -> list[BaseMessage]:
    return [
        AIMessage("", tool_calls=[{"name": name, "args": {}, "id": f"call_{name}"}]),
        ToolMessage(result, name=name, tool_call_id=f"call_{name}", status=status),
    ]


class Routing:
    """The learner's router, with two models to choose from."""

    def __init__(self, answer: Any, t: Trial, is_async: bool, **options: Any) -> None:
        self.t, fast, strong = t, scripted_model(name="fast"), scripted_model(name="strong")
        self.hooks = Hooks(t, answer(fast, strong, **options), is_async)

    async def expect(self, turns: list[list[BaseMessage]], *wanted: str) -> None:
        """Each of `turns` adds its messages to the conversation, and then a model is called."""
        messages: list[BaseMessage] = []
        got = []
        for turn in turns:
            messages += turn
            model: Any = (await self.hooks.model_call(messages)).model
            self.t.expect(
                hasattr(model, "model_name"),
                "Expected `self.fast` or `self.strong` but got `{got}`.",
                got=self.t.brief(model),
            )
            got.append(model.model_name)
        expect_used(self.t, got, *wanted)


async def routes_by_question(answer: Any, t: Trial, is_async: bool) -> None:
    limit = t.rng.randrange(5, 12)
    routing = Routing(answer, t, is_async, max_words=limit)
    for count, marks, wanted in ((limit, 1, "fast"), (limit + 1, 0, "strong"), (3, 2, "strong")):
        t.trying(
            "`max_words` was {limit}. Words in the question: {count}. Question marks: {marks}.",
            limit=limit,
            count=count,
            marks=marks,
        )
        await routing.expect([[HumanMessage(words(t, count) + "?" * marks)]], wanted)


async def routes_after_a_failure(answer: Any, t: Trial, is_async: bool) -> None:
    t.trying("The question was short. One tool gave a long result, the next failed, and a third worked.")
    turns: list[list[BaseMessage]] = [
        [HumanMessage(words(t, 3))],
        tool_turn("wordy", words(t, 40) + "??"),
        tool_turn("broken", "down", "error"),
        tool_turn("lookup", "ok"),
    ]
    await Routing(answer, t, is_async).expect(turns, "fast", "fast", "strong", "strong")


async def routes_afresh(answer: Any, t: Trial, is_async: bool) -> None:
    earlier = [
        HumanMessage(words(t, 40)),
        *tool_turn("broken", "down", "error"),
        AIMessage(token(t, "reply")),
    ]
    t.trying("An earlier question was long and its tool failed, but the latest one was short.")
    await Routing(answer, t, is_async).expect([[*earlier, HumanMessage(words(t, 3))]], "fast")


def _new_gate(answer: Any, t: Trial) -> Gate:
    return Gate(lambda table: answer(role_table(t, table)), t)


def _gate(answer: Any, t: Trial, is_async: bool) -> Gate:
    return t.once(_new_gate, answer).for_case(t, is_async)


async def runs_allowed_tools(answer: Any, t: Trial, is_async: bool) -> None:
    await _gate(answer, t, is_async).serves_each_role(offers=False)


async def refuses_other_tools(answer: Any, t: Trial, is_async: bool) -> None:
    await _gate(answer, t, is_async).refuses_other_tools(hides=True)


async def gives_strangers_nothing(answer: Any, t: Trial, is_async: bool) -> None:
    await _gate(answer, t, is_async).gives_strangers_nothing()


async def keeps_runs_apart(answer: Any, t: Trial, is_async: bool) -> None:
    await _gate(answer, t, is_async).keeps_runs_apart()


async def _briefs(answer: Any, t: Trial, is_async: bool, callers: list[Caller | None]) -> None:
    base, present, withdrawn = token(t, "base"), [token(t, "find"), token(t, "track")], token(t, "withdrawn")
    roles = role_table(t, {"customer": {*present, withdrawn}, "staff": {*present, withdrawn}})
    hooks, tools = Hooks(t, answer(base, roles), is_async), [Spy().tool(name) for name in present]
    question = HumanMessage(token(t, "question"))
    for caller in callers:
        t.trying(
            "The context was `{context}`. The table named `{name}`, which the agent no longer has.",
            context=caller,
            name=withdrawn,
        )
        for messages in ([question], [question, *tool_turn(present[0], "ok")]):
            request = await hooks.model_call(messages, tools, caller)
            t.expect(request.tools == tools, "The briefing should leave the tools on offer as they are.")
            first = request.system_message or request.messages[0]
            t.expect(
                isinstance(first, SystemMessage),
                "The model was sent no system prompt. Pass on `request.override(system_message=SystemMessage(text))`.",
            )
            prompt = str(first.text)
            t.expect(
                prompt.startswith(base), "The prompt should start with `base`: `{got}`.", got=t.brief(prompt)
            )
            t.expect(not caller or caller.user not in prompt, "The user's name is in the prompt.")
            expect_briefed(t, prompt, roles, caller.role if caller else None, present, [*present, withdrawn])


async def briefs_each_role(answer: Any, t: Trial, is_async: bool) -> None:
    await _briefs(answer, t, is_async, [Caller(token(t, "user"), role) for role in ("staff", "customer")])


async def briefs_no_stranger(answer: Any, t: Trial, is_async: bool) -> None:
    await _briefs(answer, t, is_async, [Caller(token(t, "user"), token(t, "role")), None])


async def expect_tries(
    answer: Any, t: Trial, is_async: bool, outcomes: list[Any], is_read: bool = True
) -> None:
    """The tool should be tried once for each of `outcomes`. Any further try would succeed."""
    spy, name, last = Spy(), token(t, "tool"), outcomes[-1]
    waits: dict[str, list[float]] = {"sleep": [], "asleep": []}

    async def asleep(seconds: float) -> None:
        waits["asleep"].append(seconds)

    shown = ['status="error"' if isinstance(one, ToolException) else repr(one) for one in outcomes]
    if is_read:
        t.trying("A tool in `reads` was set to give `{outcomes}`.", outcomes=" → ".join(shown))
    else:
        t.trying("A tool that is not in `reads` was set to give `{outcomes}`.", outcomes=" → ".join(shown))
    retry = answer({name if is_read else token(t, "read")}, sleep=waits["sleep"].append, asleep=asleep)
    tool = Flaky(*outcomes, token(t, "late")).as_tool(name, spy)
    got: object = None
    try:
        result = await Hooks(t, retry, is_async).tool_call(tool)
        got = (result.status, str(result.text))
    except Exception as error:
        if error not in outcomes:
            raise
        got = error
    t.expect(
        len(spy.runs) == len(outcomes),
        "Tries expected: {wanted}. Tries counted: {got}.",
        wanted=len(outcomes),
        got=len(spy.runs),
    )
    wanted = ("error", str(last)) if isinstance(last, ToolException) else ("success", last)
    t.expect(
        got in (last, wanted),
        "What the last try gave should go on up unchanged, but the run got `{got}`.",
        got=t.brief(got),
    )
    for kind in waits:
        due = [0.2, 0.4][: len(outcomes) - 1] if (kind == "asleep") == is_async else []
        t.expect(
            [round(wait, 6) for wait in waits[kind]] == due,
            "The waits made with `self.{kind}` should be `{wanted}`, but they were `{got}`.",
            kind=kind,
            wanted=due,
            got=waits[kind],
        )


async def retries_reads(answer: Any, t: Trial, is_async: bool) -> None:
    for failures in ([TimeoutError(), ConnectionError()], [ToolException("busy")], []):
        await expect_tries(answer, t, is_async, [*failures, token(t, "result")])


async def gives_up(answer: Any, t: Trial, is_async: bool) -> None:
    await expect_tries(
        answer, t, is_async, [ToolException("busy"), TimeoutError(), TimeoutError(token(t, "last"))]
    )
    await expect_tries(
        answer, t, is_async, [ConnectionError(), TimeoutError(), ToolException(token(t, "last"))]
    )
    await expect_tries(answer, t, is_async, [t.rng.choice([KeyError, PermissionError])(token(t, "bug"))])


async def never_repeats_a_write(answer: Any, t: Trial, is_async: bool) -> None:
    for failure in (TimeoutError(), ToolException("busy")):
        await expect_tries(answer, t, is_async, [failure], is_read=False)


def entry(caller: Caller | None, tool: str, status: str, **arguments: Any) -> dict[str, Any]:
    return {"user": caller.user if caller else None, "tool": tool, "args": arguments, "status": status}


async def logs_each_call(answer: Any, t: Trial, is_async: bool) -> None:
    log: list[Any] = []
    spy, caller, order = Spy(), Caller(token(t, "user"), "staff"), token(t, "order")
    hooks = Hooks(t, answer(log, set()), is_async)
    t.trying("The model made one call that worked, and one that gave an error message.")
    result = await hooks.tool_call(spy.tool("lookup", order), caller, order_id=order)
    t.expect_equal(str(result.text), order)
    await hooks.tool_call(Flaky(ToolException("down")).as_tool("broken", spy), caller)
    wanted = [entry(caller, "lookup", "success", order_id=order), entry(caller, "broken", "error")]
    expect_logged(t, log, wanted)
    t.trying("The same agent then ran with no context.")
    await hooks.tool_call(spy.tool("lookup"))
    expect_logged(t, log, [*wanted, entry(None, "lookup", "success")])


async def masks_secrets(answer: Any, t: Trial, is_async: bool) -> None:
    log: list[Any] = []
    name, secret = token(t, "code"), token(t, "secret")
    given = {"city": token(t, "city"), name: secret}
    spy, hooks = Spy(), Hooks(t, answer(log, {name, "password"}), is_async)
    t.trying("The call had the argument `{name}`, which is in `secrets`.", name=name)
    await hooks.tool_call(spy.tool("redirect"), **given)
    t.expect(secret not in repr(log), "The secret is in the log.")
    expect_logged(t, log, [entry(None, "redirect", "success", **{**given, name: "***"})])
    t.expect(
        spy.runs == [("redirect", given)],
        "The tool should get the real arguments, once, but its runs were `{got}`. Mask a copy.",
        got=spy.runs,
    )


async def logs_a_crash(answer: Any, t: Trial, is_async: bool) -> None:
    log: list[Any] = []
    error = t.rng.choice([KeyError, OSError])(token(t, "bug"))
    hooks = Hooks(t, answer(log, set()), is_async)
    t.trying("The tool raised `{error!r}`.", error=error)
    with t.raises(type(error), "The exception was swallowed. It should go on up."):
        await hooks.tool_call(Spy().tool("broken", error))
    expect_logged(t, log, [entry(None, "broken", "error")])


async def logs_no_pause(answer: Any, t: Trial, is_async: bool) -> None:
    log: list[Any] = []
    approval = t.build(HumanInTheLoopMiddleware, {"refund": YES_OR_NO}, interrupt_mode="per_call")
    rig = Rig(t, [answer(log, set()), approval], ["refund"], checkpointer=t.build(InMemorySaver))
    t.trying("The call paused for approval.")
    run = await rig.ask_by(is_async, call("refund"), thread="1")
    t.expect(approvals_for(run.state).calls, "The run did not pause. Let `GraphInterrupt` go on up.")
    expect_logged(t, log, [])
    t.trying("The call paused, and was then approved.")
    await rig.ask_by(is_async, send=approvals_for(run.state).decide({"type": "approve"}), thread="1")
    expect_logged(t, log, [entry(None, "refund", "success")])
