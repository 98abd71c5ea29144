"""Drawn scenarios for the capstone's five classes, and for lesson 17's ledger."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.tools import BaseTool, ToolException

from shared.checking import Trial
from shared.models import call, system_text
from shared.rigs.agents import Caller, Rig
from shared.rigs.capstone_parts import Routing, entry, expect_tries, tool_turn, words
from shared.rigs.commands import CommandTool
from shared.rigs.hooks import Hooks
from shared.rigs.outages import Flaky
from shared.rigs.spies import Spy, token, tokens
from shared.rigs.support_desk import Roles, expect_briefed, expect_logged, role_table

BOTH_WAYS = (False, True)
"""Under `invoke`, and under `ainvoke`."""


def shuffled(t: Trial, *items: Any) -> list[Any]:
    return t.rng.sample(items, len(items))


async def routes_conversations(answer: Any, t: Trial) -> None:
    for is_async in BOTH_WAYS:
        limit = t.rng.randrange(3, 40)
        turns: list[list[BaseMessage]] = []
        wanted = []
        for extra, marks, fails in shuffled(t, (0, 1, False), (1, 0, False), (-2, 2, False), (-1, 0, True)):
            question = HumanMessage(words(t, limit + extra) + "?" * marks)
            turns.append([AIMessage(token(t, "reply")), question] if turns else [question])
            wanted.append("strong" if extra > 0 or marks > 1 else "fast")
            for status in shuffled(t, "success", "error" if fails else "success"):
                turns.append(tool_turn(token(t, "tool"), words(t, t.rng.randrange(1, 50)) + "??", status))
                wanted.append("strong" if status == "error" else wanted[-1])
        await Routing(answer, t, is_async, max_words=limit).expect(turns, *wanted)


def _drawn_table(t: Trial) -> tuple[list[str], Roles, list[Caller | None]]:
    """Every role has some tools and lacks others. The last two callers have no role in the table."""
    tools, roles = tokens(t, "tool", t.rng.randrange(3, 6)), tokens(t, "role", 3)
    table = {role: set(t.rng.sample(tools, t.rng.randrange(1, len(tools)))) for role in roles[:-1]}
    return tools, role_table(t, table), shuffled(t, *(Caller(token(t, "user"), role) for role in roles), None)


def _tools_of(roles: Roles, caller: Caller | None) -> set[str]:
    return set(roles[caller.role]["tools"]) if caller and caller.role in roles else set()


async def enforces_tables(answer: Any, t: Trial) -> None:
    for is_async in BOTH_WAYS:
        tools, roles, callers = _drawn_table(t)
        allowed = [_tools_of(roles, caller) for caller in callers]
        rig = Rig(t, answer(roles), tools, context_schema=Caller)
        for caller, own in zip(callers, allowed, strict=True):
            t.trying("Role policy: the caller's role was `{role}`.", role=caller and caller.role)
            rig.spy.runs.clear()
            run = await rig.ask_by(is_async, [call(name) for name in shuffled(t, *tools)], context=caller)
            run.expect_offered(own)
            for name in tools:
                (run.expect_ran if name in own else run.expect_refused)(name)


async def briefs_callers(answer: Any, t: Trial) -> None:
    for is_async in BOTH_WAYS:
        (tools, roles, callers), base = _drawn_table(t), token(t, "base")
        present = tools[1:]
        rig = Rig(t, answer(base, roles), present, context_schema=Caller)
        for caller in callers:
            role = caller.role if caller else None
            t.trying("Briefing: the caller's role was `{role}`.", role=role)
            run = await rig.ask_by(is_async, context=caller)
            run.expect_offered(present)
            prompt = system_text(run.requests[0])
            t.expect(
                prompt.startswith(base), "The prompt should start with `base`: `{got}`.", got=t.brief(prompt)
            )
            t.expect(not caller or caller.user not in prompt, "The user's name is in the prompt.")
            expect_briefed(t, prompt, roles, role, present, tools)


def passing_failure(t: Trial) -> Exception:
    """One that a read should be tried again for."""
    return t.rng.choice([TimeoutError, ConnectionError, ConnectionResetError, ToolException])(token(t, "why"))


def bug(t: Trial) -> Exception:
    return t.rng.choice([KeyError, ValueError, PermissionError, OSError, RuntimeError])(token(t, "bug"))


async def retries_outages(answer: Any, t: Trial) -> None:
    for is_async in BOTH_WAYS:
        endings = [
            (t.rng.randrange(3), token(t, "result")),
            (t.rng.randrange(2), bug(t)),
            (2, passing_failure(t)),
        ]
        plans = [([*(passing_failure(t) for _try in range(count)), last], True) for count, last in endings]
        for outcomes, is_read in shuffled(t, *plans, ([passing_failure(t)], False)):
            await expect_tries(answer, t, is_async, outcomes, is_read)


async def _logs(answer: Any, t: Trial, with_commands: bool) -> None:
    for is_async in BOTH_WAYS:
        log: list[Any] = []
        fields, spy, wanted = tokens(t, "field", 5), Spy(), []
        hooks = Hooks(t, answer(log, set(fields[:2])), is_async)
        endings = [(token(t, "result"), "success"), (ToolException("down"), "error"), (bug(t), "error")]
        for outcome, status in shuffled(t, *endings):
            caller = t.rng.choice([Caller(token(t, "user"), token(t, "role")), None])
            given = {name: token(t, "value") for name in t.rng.sample(fields, 4)}
            tool = Flaky(outcome).as_tool(token(t, "tool"), spy)
            masked = {name: "***" if name in fields[:2] else value for name, value in given.items()}
            wanted.append(entry(caller, tool.name, status, **masked))
            run = tool.name, dict(given)
            if isinstance(outcome, str | ToolException):
                t.expect_equal(str((await hooks.tool_call(tool, caller, **given)).text), str(outcome))
            else:
                with t.raises(type(outcome), "The exception was swallowed. It should go on up."):
                    await hooks.tool_call(tool, caller, **given)
            t.expect_equal(spy.runs[len(wanted) - 1 :], [run])
            expect_logged(t, log, wanted)
        if with_commands:
            statuses = shuffled(t, "success", "error")
            names = tokens(t, "command", 2)
            tools: list[BaseTool] = [
                CommandTool(name=name, content=name, status=one)
                for name, one in zip(names, statuses, strict=True)
            ]
            await Rig(t, hooks.layer, tools).ask_by(is_async, [call(name) for name in names])
            expect_logged(
                t, log[len(wanted) :], [entry(None, *pair) for pair in zip(names, statuses, strict=True)]
            )


async def logs_calls(answer: Any, t: Trial) -> None:
    await _logs(answer, t, with_commands=False)


async def logs_calls_and_commands(answer: Any, t: Trial) -> None:
    await _logs(answer, t, with_commands=True)
