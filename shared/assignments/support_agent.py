"""A drawn day at the capstone's whole agent."""

from dataclasses import dataclass
from typing import Any

from langchain_core.tools import ToolException

from shared.assignments.middleware import bug, passing_failure, shuffled
from shared.checking import Trial
from shared.models import call, system_text
from shared.rigs.agents import Caller, Run
from shared.rigs.capstone_parts import entry, words
from shared.rigs.spies import token, tokens
from shared.rigs.support_desk import SupportDesk, expect_briefed, expect_logged, expect_used


@dataclass
class DrawnCall:
    """A tool with these outcomes, and what must become of a call to it."""

    name: str
    outcomes: list[Any]
    is_read: bool
    is_allowed: bool = True
    is_approved: bool = True

    @property
    def waits(self) -> bool:
        return self.is_allowed and not self.is_read

    @property
    def tries(self) -> int:
        return len(self.outcomes) if self.is_allowed and self.is_approved else 0

    @property
    def status(self) -> str:
        return "success" if self.tries and isinstance(self.outcomes[-1], str) else "error"


@dataclass
class Day:
    desk: SupportDesk
    calls: list[DrawnCall]
    door_code: str
    is_long: bool
    paused: Run
    ended: Run


def _drawn_calls(t: Trial) -> list[DrawnCall]:
    def failures(count: int) -> list[Any]:
        return [passing_failure(t) for _try in range(count)]

    name = iter(tokens(t, "tool", 7)).__next__
    return shuffled(
        t,
        DrawnCall(name(), [*failures(t.rng.randrange(1, 3)), "ok"], is_read=True),
        DrawnCall(name(), failures(3), is_read=True),
        DrawnCall(name(), [*failures(t.rng.randrange(2)), bug(t)], is_read=True),
        DrawnCall(name(), ["ok"], is_read=t.rng.random() < 0.5, is_allowed=False),
        DrawnCall(name(), ["ok"], is_read=False),
        DrawnCall(name(), ["ok"], is_read=False, is_approved=False),
        DrawnCall(
            name(), [t.rng.choice([TimeoutError, ConnectionError])(token(t, "password"))], is_read=False
        ),
    )


async def _a_day(answer: Any, t: Trial) -> Day:
    desk, calls, door_code = SupportDesk(t), _drawn_calls(t), token(t, "door")
    for one in calls:
        desk.rig_tool(one.name, *one.outcomes, "late")
        desk.reads |= {one.name} if one.is_read else set()
        desk.roles[desk.staff.role]["tools"] |= {one.name} if one.is_allowed else set()
    await desk.open(answer)
    count = t.rng.choice([t.rng.randrange(1, 31), t.rng.randrange(31, 60)])
    turn = [call(one.name, door_code=door_code) for one in calls]
    paused = await desk.ask(desk.staff, turn, words=words(t, count))
    desk.expect_waiting(paused, *(one.name for one in calls if one.waits))
    t.expect_equal([one.name for one in calls if not one.is_read and one.name in desk.spy.ran], [])
    ended = await desk.decide(paused, desk.staff, *(one.name for one in calls if one.is_approved))
    return Day(desk, calls, door_code, count > 30, paused, ended)


async def serves_a_day(answer: Any, t: Trial) -> None:
    """The right model, tools and prompt, and each tool as often as it should run."""
    day = await t.scene(_a_day, answer)
    desk, requests = day.desk, [*day.paused.requests, *day.ended.requests]
    expect_used(t, [one["model"] for one in requests], "strong" if day.is_long else "fast", "strong")
    tools = desk.every_tool | {one.name for one in day.calls if one.is_allowed}
    for run in (day.paused, day.ended):
        run.expect_offered(tools)
        prompt = system_text(run.requests[0])
        expect_briefed(t, prompt, desk.roles, desk.staff.role, tools, tools | {one.name for one in day.calls})
    told = {
        one["tool_call_id"]: str(one["content"]) for one in requests[-1]["messages"] if one["role"] == "tool"
    }
    t.expect_equal(len(told), len(day.calls))
    for one in day.calls:
        t.tried = f"`{one}`"
        t.expect_equal(desk.spy.ran.count(one.name), one.tries)
        t.expect_equal([result.status for result in day.ended.results(one.name)], [one.status])


async def keeps_secrets_and_a_log(answer: Any, t: Trial) -> None:
    day = await t.scene(_a_day, answer)
    desk = day.desk
    raised = [one.outcomes[-1] for one in day.calls if not isinstance(one.outcomes[-1], str | ToolException)]
    for error in raised:
        t.expect(error.args[0] not in repr(day.ended.requests), "The password was sent to the model.")
    expect_logged(
        t, desk.log, [entry(desk.staff, one.name, one.status, door_code="***") for one in day.calls]
    )
    given = [arguments for _name, arguments in desk.spy.runs]
    t.expect_equal(given, [{"door_code": day.door_code}] * sum(one.tries for one in day.calls))


async def refuses_outsiders(answer: Any, t: Trial) -> None:
    """A customer, a stranger and nobody ask for the writes. Then a model never stops."""
    desk = (await t.scene(_a_day, answer)).desk
    writes = [call(desk.refund), call("redirect_parcel", order_id="A100", city=token(t, "city"))]
    for caller in shuffled(t, desk.customer, Caller(token(t, "user"), token(t, "role")), None):
        t.trying("Role policy: the caller's role was `{role}`.", role=caller and caller.role)
        run = await desk.ask(caller, writes, thread=str(caller))
        run.expect_offered({desk.lookup, "track_parcel"} if caller is desk.customer else ())
        desk.expect_waiting(run)
        desk.expect_writes()
    t.trying("Call limit: the model kept asking for tools, and the run should end after six calls.")
    script = [call("track_parcel", order_id="A100"), *[call(desk.lookup)] * 7]
    run = await desk.ask(desk.customer, *script, thread="runaway")
    t.expect(len(run.requests) == 6, "The model was called {count} times.", count=len(run.requests))
    t.expect(desk.courier.requests == ["track_parcel"], "The MCP server should have had exactly one request.")
