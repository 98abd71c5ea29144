"""Tries lesson 12's last exercise as it stands, one step at a time, and shows what the agent did."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from shared.checking import Exercise, Result, Trial, run_exercise
from shared.delivery import delivery, view
from shared.models import call, offered, system_text
from shared.pauses import approvals_for
from shared.rigs.agents import Caller, Run
from shared.rigs.support_desk import SupportDesk
from shared.translation import N_, _
from shared.views.blocks import Block, card, code, inline, paragraph, prose, put, row, text
from shared.views.tables import rows_table
from shared.views.unfinished import still_to_do, unfinished_parts

NAME = "build_production_agent"
LOOK_UP = call("get_order_status", order_id="A100")
REFUND = call("refund_order", order_id="A100")
TRACK = call("track_parcel", order_id="A100")
REDIRECT = call("redirect_parcel", order_id="A100", city="Oslo", door_code="4711")


@dataclass(frozen=True)
class Sighting:
    """One thing to look for, and what the agent did about it."""

    wanted: str
    seen: Block
    is_there: bool


class StepDesk(SupportDesk):
    """The check's desk, with the names that the learner knows in place of random ones."""

    def __init__(self, t: Trial) -> None:
        super().__init__(t)
        self.lookup, self.refund = LOOK_UP.name, REFUND.name
        self.tools = {name: self.spy.tool(name) for name in (self.lookup, self.refund)}
        self.reads = {self.lookup, TRACK.name}
        self.every_tool = self.reads | {self.refund, REDIRECT.name}
        self.roles = {
            "customer": {"tools": self.reads, "brief": _("This user is a customer.")},
            "staff": {"tools": self.every_tool, "brief": _("This user works in the shop.")},
        }
        self.customer, self.staff = Caller("ana", "customer"), Caller("sam", "staff")


def _listed(values: list[Any]) -> Block:
    return inline(*map(code, values)) if values else text(_("(none)"))


def _compare(wanted: str, got: list[Any], right: list[Any]) -> Sighting:
    return Sighting(wanted, _listed(got), got == right)


def _waiting(run: Run) -> list[str]:
    return sorted(one.name for one in approvals_for(run.state).calls)


def _outcome(run: Run, name: str) -> list[str]:
    """`paused`, or the status of each result."""
    return ["paused"] if name in _waiting(run) else [result.status for result in run.results(name)]


async def _tools_and_memory(desk: StepDesk, build: Any) -> AsyncIterator[Sighting]:
    desk.courier.server.tool(lambda order_id: "", name=desk.lookup)
    await desk.open(build)
    run = await desk.ask(desk.staff, LOOK_UP, words=_("Where is order A100?"))
    yield _compare(
        _("Staff are offered four tools: two from `tools`, and two from `server`."),
        sorted(offered(run.requests[0])),
        sorted(desk.every_tool),
    )
    yield _compare(
        _("`server` also has a `get_order_status`. The one that runs comes from `tools`."),
        ["tools" if desk.spy.ran else "server" for one in run.results(desk.lookup) if one.status != "error"],
        ["tools"],
    )
    run = await desk.ask(desk.staff, words=_("And when will it arrive?"))
    questions = [message.text for message in run.messages if message.type == "human"]
    yield Sighting(
        _("After a second question in the same thread, the conversation has both questions."),
        _listed(questions),
        len(questions) == 2,
    )


async def _roles(desk: StepDesk, build: Any) -> AsyncIterator[Sighting]:
    await desk.open(build)
    run = await desk.ask(desk.customer, REFUND)
    yield _compare(
        _("A customer is offered only `get_order_status` and `track_parcel`."),
        sorted(offered(run.requests[0])),
        sorted(desk.reads),
    )
    prompt = system_text(run.requests[0])
    named = desk.every_tool & set(re.findall(r"\w+", prompt))
    yield Sighting(
        _("The prompt has the customer's brief from `roles`, and names those two tools and no others."),
        text(prompt or _("(none)")),
        desk.roles["customer"]["brief"] in prompt and named == desk.reads,
    )
    yield _compare(
        _("The model calls `refund_order` anyway, and the result is `error`."),
        _outcome(run, desk.refund),
        ["error"],
    )


async def _approval(desk: StepDesk, build: Any) -> AsyncIterator[Sighting]:
    await desk.open(build)
    run = await desk.ask(desk.staff, [LOOK_UP, TRACK, REFUND, REDIRECT])
    yield _compare(
        _("For staff, the model calls all four tools. Only `redirect_parcel` and `refund_order` wait."),
        _waiting(run),
        [REDIRECT.name, desk.refund],
    )
    run = await desk.decide(run, desk.staff, desk.refund)
    yield _compare(
        _("A supervisor approves the refund and rejects the redirection: `success`, then `error`."),
        _outcome(run, desk.refund) + _outcome(run, REDIRECT.name),
        ["success", "error"],
    )
    run = await desk.ask(desk.customer, REFUND, thread="2")
    yield _compare(
        _("For a customer, `refund_order` gives `error` at once, with no pause."),
        _outcome(run, desk.refund),
        ["error"],
    )


async def _failures(desk: StepDesk, build: Any) -> AsyncIterator[Sighting]:
    desk.courier.outages = 2
    desk.rig_tool(desk.lookup, KeyError("password=1234"))
    await desk.open(build)
    run = await desk.ask(desk.customer, TRACK)
    yield _compare(
        _("The courier is busy twice, but `track_parcel` ends in `success`."),
        _outcome(run, TRACK.name),
        ["success"],
    )
    yield _compare(_("`asleep` is asked to wait 0.2 seconds, and then 0.4."), desk.waits, [0.2, 0.4])
    wanted = _("`get_order_status` raises `KeyError('password=1234')`. The model is told, without that text.")
    try:
        run = await desk.ask(desk.customer, LOOK_UP)
    except KeyError:
        yield Sighting(wanted, text(_("The exception ended the run.")), False)
    else:
        said = " ".join(result.text for result in run.results(desk.lookup))
        yield Sighting(wanted, text(said), _outcome(run, desk.lookup) == ["error"] and "1234" not in said)
    yield _compare(_("A retry cannot fix a `KeyError`, so that tool runs 1 time."), [len(desk.spy.ran)], [1])


async def _audit(desk: StepDesk, build: Any) -> AsyncIterator[Sighting]:
    desk.courier.outages = 1
    await desk.open(build)
    await desk.ask(desk.customer, TRACK, REFUND, thread="2")
    await desk.decide(await desk.ask(desk.staff, REDIRECT), desk.staff)
    yield Sighting(
        _(
            "The log has three entries: Ana's `track_parcel` was retried (`success`), her `refund_order` was "
            "refused (`error`), and Sam's `redirect_parcel` was rejected (`error`)."
        ),
        rows_table(desk.log),
        [(one.get("tool"), one.get("status")) for one in desk.log]
        == [(TRACK.name, "success"), (desk.refund, "error"), (REDIRECT.name, "error")],
    )
    arguments = [one.get("args", {}) for one in desk.log]
    yield _compare(
        _("The door code is logged as `***`."),
        [one["door_code"] for one in arguments if "door_code" in one],
        ["***"],
    )


async def _models(desk: StepDesk, build: Any) -> AsyncIterator[Sighting]:
    await desk.open(build)
    runs = [await desk.ask(desk.customer, words=words) for words in ("A100?", "A100? A104?")]
    yield _compare(
        _("One question goes to `fast`. Two questions in one message go to `strong`."),
        [request["model"] for run in runs for request in run.requests],
        ["fast", "strong"],
    )
    run = await desk.ask(desk.customer, *[LOOK_UP] * 8, thread="2")
    yield _compare(
        _("The model would ask for a tool 8 times in a row, but it is called only 6 times."),
        [len(run.requests)],
        [6],
    )
    run = await desk.ask(desk.customer, thread="2")
    yield _compare(
        _("The customer asks again in that thread, and the model is called 1 time."), [len(run.requests)], [1]
    )


STEPS = dict(enumerate([_tools_and_memory, _roles, _approval, _failures, _audit, _models], 1))
TITLES = {
    "not_started": N_("○ Step {number}: not started"),
    "failed": N_("✗ Step {number}: something is missing"),
    "passed": N_("✓ Step {number} works"),
}


def _sighting_row(one: Sighting) -> Block:
    wanted, seen = prose(one.wanted), inline(_("Your agent:"), one.seen)
    body = Block(f'{wanted.html}<span class="why">{seen.html}</span>', f"{wanted.plain}\n    {seen.plain}")
    return row("✓" if one.is_there else "✗", body)


def _play(number: int, build: Any) -> tuple[Result, list[Sighting]]:
    """As the one case of an exercise, which gives it a check's deadline, offline guard and explanations."""
    sightings: list[Sighting] = []

    async def look(answer: Any, t: Trial) -> None:
        async for one in STEPS[number](StepDesk(t), answer):
            sightings.append(one)

    step = Exercise(NAME, points=1)
    step.normal(NAME)(look)
    return run_exercise(step, {NAME: build}), sightings


@view
def try_step(number: int, build: Any) -> None:
    """Show what the agent from `build` does in this step's scenario. It gives no points."""
    if number not in STEPS:
        raise ValueError(_("The steps are numbered from 1 to {last}.", last=len(STEPS)))
    sightings: list[Sighting] = []
    if problems := unfinished_parts(build):
        status = "not_started" if still_to_do(NAME) in problems else "failed"
    else:
        result, sightings = _play(number, build)
        problems = [result.message] if result.message else []
        status = result.status if all(one.is_there for one in sightings) else "failed"
    shown = card(
        _(TITLES[status], number=number),
        *map(_sighting_row, sightings),
        *(paragraph(prose(problem)) for problem in problems),
        tone="good" if status == "passed" else "bad" if status == "failed" else "",
    )
    put(shown)
    delivery().result(NAME, status, shown.plain)
