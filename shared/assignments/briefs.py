"""Drawn scenarios for lesson 17. Each serves whichever brief the answer chose."""

import json
from dataclasses import dataclass
from typing import Any

import httpx2

from shared.assignments.middleware import bug, shuffled
from shared.checking import Trial
from shared.models import offered
from shared.rigs.acceptance import Deployment, Visit, hurry_sleeps
from shared.rigs.agents import Caller
from shared.rigs.brief_tools import BriefTools
from shared.rigs.brief_world import Brief, Row, expect_values, expect_written
from shared.rigs.capstone_parts import entry
from shared.rigs.spies import token, tokens
from shared.rigs.support_desk import expect_logged


def _network_error(t: Trial) -> Exception:
    kinds = [httpx2.ReadTimeout, httpx2.ConnectTimeout, httpx2.ConnectError, httpx2.RemoteProtocolError]
    return t.rng.choice(kinds)(token(t, "password"))


def _allowed_days(t: Trial, brief: Brief) -> int:
    return t.rng.randint(*sorted(brief.allowed))


async def reads_for_owners(answer: Any, t: Trial) -> None:
    tools = BriefTools(t, answer, lambda brief: brief.reads)
    brief, world, users = tools.brief, tools.world, tokens(t, "user", 3)
    rows = [world.add_row(t, user) for user in [*users, t.rng.choice(users)]]
    for row, user in shuffled(t, *((row, user) for row in rows for user in users)):
        result = await tools.use(brief.row_tool, row["id"], user)
        t.expect_equal(result.status, "success" if user == row["owner"] else "error")
        if user == row["owner"]:
            expect_values(t, str(result.text), (value for name, value in row.items() if name != "owner"))
        else:
            t.expect_equal(row[brief.item_id] in str(result.text), False)


async def reads_the_api(answer: Any, t: Trial) -> None:
    tools = BriefTools(t, answer, lambda brief: brief.reads)
    name, world = tools.brief.api_tool, tools.world
    for mishap in shuffled(t, None, None, 404, t.rng.choice([401, 429, 500, 502, 503]), _network_error(t)):
        item = world.add_item(t, *[mishap] * 5 if mishap else ())
        if mishap is None:
            expect_values(t, await tools.result(name, item), world.items[item].values())
        elif mishap == 404:
            await tools.refusal(name, item)
        else:
            failure = await tools.failure(name, item)
            t.expect(
                isinstance(mishap, int) or failure is mishap,
                "Let that exception go on up unchanged, or the agent's retry will never see it.",
            )


async def writes_each_once(answer: Any, t: Trial) -> None:
    """Rows meet a stranger, a failing API and their owner twice, in any order."""
    tools = BriefTools(t, answer, lambda brief: {brief.write_tool})
    brief, world, name = tools.brief, tools.world, tools.brief.write_tool
    days = [brief.allowed[0], _allowed_days(t, brief), brief.refused[0]]
    rows = [world.add_row(t, tools.user, one) for one in days]
    requests, done = dict.fromkeys(range(3), 0), set()
    for number, who in shuffled(
        t, *((n, who) for n in range(3) for who in ("other", "failing", "owner", "owner"))
    ):
        row = rows[number]
        t.trying("The owner asked, and `{column}` was {days}.", column=brief.rule_column, days=days[number])
        if who == "other":
            t.trying("`{name}` was called with the id of another user's row.", name=name)
            t.expect_equal((await tools.use(name, row["id"], token(t, "other"))).status, "error")
        elif number == 2:
            await tools.refusal(name, row["id"])
        elif who == "failing" and number not in done:
            world.upset(row["id"], shuffled(t, _network_error(t), 500, 503)[0])
            await tools.failure(name, row["id"])
            requests[number] += 1
        else:
            text = await tools.result(name, row["id"])
            requests[number] += number not in done
            done.add(number)
            expect_written(t, world, row, rows=1, requests=requests[number])
            _expect_the_reference(t, tools, row, text)
        expect_written(t, world, row, rows=number in done, requests=requests[number])
    keys = [
        {one.request.headers.get("Idempotency-Key") for one in world.about(row["id"])} for row in rows[:2]
    ]
    t.expect_equal([len(keys[0]), len(keys[1]), len(keys[0] | keys[1])], [1, 1, 2])


def _expect_the_reference(t: Trial, tools: BriefTools, row: Row, text: str) -> None:
    last = tools.world.about(row["id"])[-1]
    sent, reference = json.loads(last.request.content), last.response and last.response.json()["reference"]
    t.expect_equal(
        {field: sent.get(field) for field in tools.brief.body},
        {f: row[c] for f, c in tools.brief.body.items()},
    )
    t.expect_equal(tools.world.written(row), [reference])
    expect_values(t, text, [reference])


@dataclass
class DrawnRequest:
    """One call of the model's, and what must become of it."""

    tool: str
    value: str
    status: str
    requests: int


async def _deployed(answer: Any, t: Trial) -> Deployment:
    return Deployment(t, answer)


async def serves_a_customer(answer: Any, t: Trial) -> None:
    """One turn of reads through outages, and of writes that are approved, rejected or not the user's to make."""
    t.build(hurry_sleeps)
    ana = Visit(t, await t.scene(_deployed, answer))
    brief, world = ana.brief, ana.world
    outage, lasting = [_network_error(t) for _try in range(t.rng.randrange(1, 3))], _network_error(t)
    crash, timed_out = bug(t), _network_error(t)
    paid, rejected, lost = (world.add_row(t, ana.user, _allowed_days(t, brief)) for _row in range(3))
    theirs = world.add_row(t, token(t, "other"))
    world.upset(lost["id"], timed_out)
    wanted = shuffled(
        t,
        DrawnRequest(brief.api_tool, world.add_item(t, *outage), "success", len(outage) + 1),
        DrawnRequest(brief.api_tool, world.add_item(t, *[lasting] * 5), "error", 3),
        DrawnRequest(brief.api_tool, world.add_item(t, crash), "error", 1),
        DrawnRequest(brief.write_tool, paid["id"], "success", 1),
        DrawnRequest(brief.write_tool, rejected["id"], "error", 0),
        DrawnRequest(brief.write_tool, lost["id"], "error", 1),
        DrawnRequest(brief.write_tool, theirs["id"], "error", 0),
    )
    paused = await ana.ask([brief.call(one.tool, one.value) for one in wanted])
    ana.expect_waiting(paused, *[brief.write_tool] * 4)
    for row in (paid, rejected, lost, theirs):
        expect_written(t, world, row, rows=0, requests=0)
    ended = await ana.decide(paused, paid["id"], lost["id"], theirs["id"])
    t.expect_equal([len(world.about(one.value)) for one in wanted], [one.requests for one in wanted])
    t.expect_equal([len(world.written(row)) for row in (paid, rejected, lost, theirs)], [1, 0, 0, 0])
    t.expect_equal(len(ended.requests), 1)
    for error in (lasting, crash, timed_out):
        t.expect(error.args[0] not in repr(ended.requests), "The password was sent to the model.")
        t.expect(error.args[0] not in repr(ana.log), "The secret is in the log.")
    caller = Caller(ana.user, "")
    lines = [
        entry(caller, one.tool, one.status, **{brief.argument_of(one.tool): one.value}) for one in wanted
    ]
    expect_logged(t, ana.log, lines)


async def keeps_to_the_roles(answer: Any, t: Trial) -> None:
    """Every role but the customer's calls all three tools."""
    deployment = await t.scene(_deployed, answer)
    for role in shuffled(t, "guest", "supervisor", token(t, "role"), None):
        user = Visit(t, deployment, role)
        brief, world, allowed = user.brief, user.world, user.brief.roles.get(role or "", set())
        row, item = world.add_row(t, user.user), world.add_item(t)
        t.trying("Role policy: the caller's role was `{role}`.", role=role)
        names = shuffled(t, *sorted(brief.tools))
        run = await user.ask(
            [brief.call(name, item if name == brief.api_tool else row["id"]) for name in names]
        )
        user.expect_waiting(run)
        t.expect_equal(len(run.requests), 2)
        t.expect_equal(set(offered(run.requests[0])) & brief.tools, allowed)
        expect_written(t, world, row, rows=0, requests=0)
        told = repr(run.requests[-1])
        seen = {
            brief.api_tool: world.items[item]["title"] in told,
            brief.row_tool: row[brief.item_id] in told,
        }
        t.expect_equal({name for name, is_seen in seen.items() if is_seen}, allowed)
