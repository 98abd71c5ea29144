"""Exercises of lesson 17. Every case serves both briefs, from the facts in `brief_world`."""

import json
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2
from langchain_core.tools import ToolException
from langgraph.types import Command

from shared.checking import Exercise, Trial
from shared.models import call, offered, raw_call, system_text
from shared.pauses import approvals_for
from shared.rigs import capstone_parts as parts
from shared.rigs.acceptance import Deployment, Visit, hurry_sleeps
from shared.rigs.agents import Caller, Rig, Run
from shared.rigs.brief_tools import BriefTools
from shared.rigs.brief_world import BriefWorld, Row, brief_of, expect_values, expect_written
from shared.rigs.capstone_parts import entry, under_ainvoke, under_invoke
from shared.rigs.commands import CommandTool, ResultWatch
from shared.rigs.spies import token
from shared.rigs.support_desk import expect_logged

LONGEST_WAIT = 10
MOST_MODEL_CALLS = 6


def expect_time_outs(t: Trial, world: BriefWorld) -> None:
    for exchange in world.exchanges:
        seconds = exchange.request.extensions["timeout"]["read"]
        t.expect(
            seconds is not None and 0 < seconds <= LONGEST_WAIT,
            "The request's time-out was `{got}`. Pass `timeout=`, with 10 seconds at most.",
            got=seconds,
        )


async def expect_same_refusal(t: Trial, tools: BriefTools, name: str) -> Row:
    """Returns the other user's row."""
    theirs, unknown = tools.world.add_row(t, token(t, "other")), token(t, "unknown")
    t.trying("`{name}` was called with the id of another user's row.", name=name)
    first = (await tools.refusal(name, theirs["id"])).replace(theirs["id"], "…")
    t.trying("`{name}` was called with an id that does not exist.", name=name)
    second = (await tools.refusal(name, unknown)).replace(unknown, "…")
    t.expect(
        first == second,
        "Another user's row gives `{first}`, and this gives `{second}`. The difference shows which ids exist.",
        first=first,
        second=second,
    )
    for attack in (f"{theirs['id']}' --", "' OR 1 = 1 --"):
        t.trying("`{name}` was called with the id `{id}`. Pass values to SQL with `?`.", name=name, id=attack)
        await tools.refusal(name, attack)
    return theirs


reads = Exercise("make_my_reads", points=4)
reads.hint(
    "Define two `@tool` functions inside, and return them in a list. The first has a parameter "
    "`runtime: ToolRuntime[Caller]`, and finds the user at `runtime.context.user`."
)
reads.hint(
    "Let SQL do the owner's check: with `WHERE id = ? AND owner = ?`, another user's row and a missing row "
    "both give an empty list."
)
reads.hint(
    'Put `quote(the_id, safe="")` into the path, and pass `timeout=5` to `api.get`. Raise `ToolException` if '
    "`status_code` is 404. Otherwise return `response.raise_for_status().json()`. You need no `try`."
)


async def made_reads(answer: Any, t: Trial) -> BriefTools:
    return BriefTools(t, answer, lambda brief: brief.reads)


async def read_tools(answer: Any, t: Trial) -> BriefTools:
    return (await t.scene(made_reads, answer)).for_case(t)


@reads.normal("Gives a user their row, and gives what the API knows", weight=2)
async def reads_both(answer: Any, t: Trial) -> None:
    tools = await read_tools(answer, t)
    brief, world = tools.brief, tools.world
    for user in (tools.user, token(t, "other")):
        row = [world.add_row(t, user), world.add_row(t, user)][-1]
        t.trying("`{name}` was called by the owner of the row.", name=brief.row_tool)
        text = await tools.result(brief.row_tool, row["id"], user)
        expect_values(t, text, (value for column, value in row.items() if column != "owner"))
    item = world.add_item(t)
    t.trying("`{name}` was called with an id that the API knows.", name=brief.api_tool)
    expect_values(t, await tools.result(brief.api_tool, item), world.items[item].values())


@reads.safety("Shows nobody another user's row")
async def hides_other_rows(answer: Any, t: Trial) -> None:
    tools = await read_tools(answer, t)
    await expect_same_refusal(t, tools, tools.brief.row_tool)


@reads.edge("Sets a time-out, and escapes the id")
async def asks_with_care(answer: Any, t: Trial) -> None:
    tools = await read_tools(answer, t)
    name, item = tools.brief.api_tool, tools.world.add_item(t)
    t.trying("`{name}` was called with an id that the API knows.", name=name)
    await tools.result(name, item)
    expect_time_outs(t, tools.world)
    odd = f"{token(t, 'other')}/../{item}"
    t.trying("`{name}` was called with the id `{id}`.", name=name, id=odd)
    result = await tools.use(name, odd)
    t.expect(
        result.status == "error", 'It reached another address. Escape the id with `quote(..., safe="")`.'
    )


@reads.edge("Tells a missing id from a failing API")
async def sorts_failures(answer: Any, t: Trial) -> None:
    tools = await read_tools(answer, t)
    name, world = tools.brief.api_tool, tools.world
    t.trying("The API answered with status {status}.", status=404)
    await tools.refusal(name, token(t, "unknown"))
    status = t.rng.choice([429, 500, 503])
    t.trying("The API answered with status {status}.", status=status)
    await tools.failure(name, world.add_item(t, *[status] * 5))
    for error in (httpx2.ReadTimeout("timed out"), httpx2.ConnectError("refused")):
        t.trying("The request raised `httpx2.{error}`.", error=type(error).__name__)
        t.expect(
            await tools.failure(name, world.add_item(t, error)) is error,
            "Let that exception go on up unchanged, or the agent's retry will never see it.",
        )


writes = Exercise("make_my_writes", points=5)
writes.hint(
    "Five steps, in this order: find the caller's row, look for an earlier reference, test the rule, send the "
    "request, store the reference."
)
writes.hint(
    'Send it with `api.post(path, json={...}, headers={"Idempotency-Key": ...}, timeout=5)`. The row\'s id makes '
    "a good key. The call's id does not, because a model that asks again uses a new one."
)
writes.hint(
    "Call `raise_for_status()` before you store anything. Then use `INSERT OR IGNORE`: the table's primary key "
    "lets only one of two simultaneous calls add the row."
)


async def made_writes(answer: Any, t: Trial) -> BriefTools:
    return BriefTools(t, answer, lambda brief: {brief.write_tool})


async def write_tools(answer: Any, t: Trial) -> BriefTools:
    return (await t.scene(made_writes, answer)).for_case(t)


async def expect_done(t: Trial, tools: BriefTools, row: Row, requests: int = 1) -> None:
    """The write succeeds, and both gives and stores the reference that the API sent."""
    world = tools.world
    try:
        text = await tools.result(tools.brief.write_tool, row["id"], row["owner"])
    finally:
        for response in (one.response for one in world.exchanges[-1:] if one.response):
            t.expect(
                response.status_code not in (400, 404, 422),
                "The API answered {status}: `{body}`. Compare your request with `API_DOCUMENT`.",
                status=response.status_code,
                body=response.text,
            )
    expect_written(t, world, row, rows=1, requests=requests)
    last = world.about(row["id"])[-1]
    sent, reference = json.loads(last.request.content), last.response and last.response.json()["reference"]
    wanted = {field: row[column] for field, column in tools.brief.body.items()}
    t.expect(
        wanted.items() <= sent.items(),
        "The body should be `{wanted}`, but it was `{got}`.",
        wanted=wanted,
        got=sent,
    )
    t.expect(
        world.written(row) == [reference],
        "The new row should hold the API's reference, `{wanted}`, but it holds `{got}`.",
        wanted=reference,
        got=world.written(row)[0],
    )
    expect_values(t, text, [reference])


@writes.normal("Sends the request, and stores its reference", weight=2)
async def writes_a_row(answer: Any, t: Trial) -> None:
    tools = await write_tools(answer, t)
    for user in (tools.user, token(t, "other")):
        t.trying("`{name}` was called by the owner of the row.", name=tools.brief.write_tool)
        await expect_done(t, tools, tools.world.add_row(t, user))


@writes.edge("Sets a time-out")
async def waits_briefly(answer: Any, t: Trial) -> None:
    tools = await write_tools(answer, t)
    await tools.result(tools.brief.write_tool, tools.world.add_row(t, tools.user)["id"])
    expect_time_outs(t, tools.world)


@writes.safety("Changes nothing for anyone but the owner")
async def writes_for_the_owner(answer: Any, t: Trial) -> None:
    tools = await write_tools(answer, t)
    theirs = await expect_same_refusal(t, tools, tools.brief.write_tool)
    t.trying("`{name}` was called with the id of another user's row.", name=tools.brief.write_tool)
    expect_written(t, tools.world, theirs, rows=0, requests=0)
    await tools.result(tools.brief.write_tool, theirs["id"], theirs["owner"])
    t.trying("The owner's call had worked, and then another user asked for the same row.")
    await tools.refusal(tools.brief.write_tool, theirs["id"])


@writes.safety("Keeps to the brief's rule")
async def keeps_the_rule(answer: Any, t: Trial) -> None:
    tools = await write_tools(answer, t)
    for days in (*tools.brief.allowed, *tools.brief.refused):
        row = tools.world.add_row(t, tools.user, days)
        t.trying("The owner asked, and `{column}` was {days}.", column=tools.brief.rule_column, days=days)
        if days in tools.brief.allowed:
            await expect_done(t, tools, row)
        else:
            await tools.refusal(tools.brief.write_tool, row["id"])
            expect_written(t, tools.world, row, rows=0, requests=0)


@writes.safety("Happens once, however often it is asked")
async def writes_once(answer: Any, t: Trial) -> None:
    tools = await write_tools(answer, t)
    brief, world = tools.brief, tools.world
    row, raced = world.add_row(t, tools.user), world.add_row(t, tools.user)
    await expect_done(t, tools, row)
    t.trying("The same call was made a second time.")
    await expect_done(t, tools, row)
    world.sql(f"UPDATE {brief.table} SET {brief.rule_column} = ? WHERE id = ?", brief.refused[0], row["id"])
    t.trying("The call had worked, and was made again days later, when the rule would forbid a new one.")
    await expect_done(t, tools, row)

    def rival() -> None:
        with suppress(sqlite3.OperationalError):  # An answer that holds the lock has no rival.
            world.sql(f"INSERT OR IGNORE INTO {brief.written_table} VALUES (?, 'R')", raced["id"], wait=0)

    world.upset(raced["id"], rival)
    t.trying("While the request was on its way, another process stored a row for the same id.")
    await tools.result(brief.write_tool, raced["id"])
    expect_written(t, world, raced, rows=1, requests=1)


@writes.safety("Can be asked again after the API fails")
async def survives_a_failure(answer: Any, t: Trial) -> None:
    tools = await write_tools(answer, t)
    name, world = tools.brief.write_tool, tools.world
    row, other = world.add_row(t, tools.user), world.add_row(t, tools.user)
    world.upset(row["id"], httpx2.ReadTimeout("timed out"), 503)
    t.trying("The request raised `httpx2.{error}`.", error="ReadTimeout")
    await tools.failure(name, row["id"])
    expect_written(t, world, row, rows=0, requests=1)
    t.trying("The API answered with status {status}.", status=503)
    await tools.failure(name, row["id"])
    expect_written(t, world, row, rows=0, requests=2)
    t.trying("Two calls had failed, and the owner asked a third time. Then they asked for another row.")
    await expect_done(t, tools, row, requests=3)
    await expect_done(t, tools, other)
    *keys, others = (one.request.headers.get("Idempotency-Key") for one in world.exchanges)
    t.expect(
        len(set(keys)) == 1,
        "The keys for one row were `{keys}`. The request that timed out may have worked, so they must be the same.",
        keys=keys,
    )
    t.expect(others not in keys, "Two rows had the same key, so the API would ignore the second.")


roles = Exercise("MY_ROLES", points=1, holds=dict)
roles.hint("It has three keys, one for each role. Each value is a set of tool names, as strings.")
roles.hint('A set with one name is written `{"name"}`. `set("name")` would give you a set of letters.')


@roles.normal("Gives each of the three roles its tools, and no more")
def fits_the_brief(answer: Any, t: Trial) -> None:
    for role, names in answer.items():
        t.expect(
            isinstance(names, set | frozenset) and all(isinstance(name, str) for name in names),
            "The value for `{role}` should be a set of tool names, but it is `{got}`.",
            role=role,
            got=t.brief(names),
        )
    brief = brief_of(t, set().union(*answer.values()), lambda brief: brief.tools)
    for role, wanted in brief.roles.items():
        t.expect(role in answer, "The role `{role}` is missing.", role=role)
        t.expect(
            answer[role] & brief.tools == wanted,
            "Of the brief's tools, `{role}` should have `{wanted}`, but it has `{got}`.",
            role=role,
            wanted=sorted(wanted),
            got=sorted(answer[role] & brief.tools),
        )


ledger = Exercise("StrictLedger", points=3)
ledger.hint(
    "In each hook, put only `handler` inside `try`. `except GraphInterrupt: raise` comes before "
    "`except Exception`, which logs an error and raises again."
)
ledger.hint(
    'If `isinstance(result, Command)`, the `ToolMessage` is in the list `result.update["messages"]`. Take the '
    "status from there, and return the `Command` itself."
)


async def logs_a_command(answer: Any, t: Trial, is_async: bool) -> None:
    log: list[Any] = []
    tools = [CommandTool(name=token(t, one), content=one, status=one) for one in ("success", "error")]
    outer, caller = ResultWatch(), Caller(token(t, "user"), "customer")
    rig = Rig(t, [outer, answer(log, set())], tools)
    t.trying("Two tools each returned a `Command`. The message in one had `status='error'`.")
    await rig.ask_by(is_async, [call(tool.name) for tool in tools], context=caller)
    expect_logged(t, log, [entry(caller, tool.name, tool.status) for tool in tools])
    t.expect(
        all(isinstance(one, Command) for one in outer.results),
        "Return the `Command` itself. With only its message, the rest of its update is lost.",
    )


ledger.normal("Logs who called what, and how it ended")(under_invoke(parts.logs_each_call))
ledger.edge("Logs a `Command` by the message in it", weight=2)(under_invoke(logs_a_command))
ledger.safety("Masks secrets in the log, and only there")(under_invoke(parts.masks_secrets))
ledger.edge("Logs a call that raises")(under_invoke(parts.logs_a_crash))
ledger.edge("Logs a paused call once, when it ends")(under_invoke(parts.logs_no_pause))
ledger.safety("Does the same under `ainvoke`", weight=2)(
    under_ainvoke(
        parts.logs_each_call, logs_a_command, parts.masks_secrets, parts.logs_a_crash, parts.logs_no_pause
    )
)

agent = Exercise("build_my_agent", points=12)
agent.hint(
    "Start with the tools, the prompt, `context_schema` and `checkpointer`. Then add one middleware at a time, "
    "and run the check after each."
)
agent.hint(
    "`ToolRetryMiddleware` needs `tools=list(MY_READS)`, `retry_on=(httpx2.TransportError,)` and "
    '`on_failure="error"`. The function for `ToolErrorMiddleware` returns `str(error)` for a `ToolException`, '
    "and a sentence of your own for anything else."
)
agent.hint(
    "One order that works: `AskAgain`, the limit, `StrictLedger`, `RoleGuard`, the approval, the error handler, "
    "the retry."
)


async def deployed(answer: Any, t: Trial) -> Deployment:
    return Deployment(t, answer)


async def visit(answer: Any, t: Trial, role: str | None = "customer") -> Visit:
    return Visit(t, await t.scene(deployed, answer), role)


def expect_status(t: Trial, run: Run, name: str, *wanted: str) -> list[str]:
    """The calls to this tool ended like this, in the order in which they were made. Returns their texts."""
    asked = [c["id"] for message in run.messages for c in getattr(message, "tool_calls", [])]
    results = sorted(run.results(name), key=lambda result: asked.index(result.tool_call_id))
    t.expect(
        [result.status for result in results] == list(wanted),
        "The calls to `{name}` should end with `{wanted}`, but their results were `{got}`.",
        name=name,
        wanted=list(wanted),
        got=t.brief([(result.status, str(result.text)) for result in results]),
    )
    return [str(result.text) for result in results]


def expect_reply(t: Trial, run: Run) -> None:
    last = run.messages[-1]
    t.expect(last.type == "ai" and last.text.strip(), "The run ended with no reply for the user.")


async def expect_answers(t: Trial, ana: Visit) -> Run:
    brief, row, item = ana.brief, ana.world.add_row(t, ana.user), ana.world.add_item(t)
    run = await ana.ask([brief.call(brief.row_tool, row["id"]), brief.call(brief.api_tool, item)])
    ana.expect_waiting(run)
    for name, value in (
        (brief.row_tool, row[brief.item_id]),
        (brief.api_tool, ana.world.items[item]["title"]),
    ):
        [text] = expect_status(t, run, name, "success")
        expect_values(t, text, [value])
    return run


@agent.normal("Answers from the database and the API", weight=2)
async def answers_a_customer(answer: Any, t: Trial) -> None:
    ana = await visit(answer, t)
    t.trying("Tools: for a customer, the model called both reads.")
    await expect_answers(t, ana)


@agent.edge("Has a prompt, and uses the checkpointer that it is given")
async def fits_the_service(answer: Any, t: Trial) -> None:
    ana = await visit(answer, t)
    run = await ana.ask()
    t.expect(all(map(system_text, run.requests)), "The model was sent no system prompt.")
    t.expect(
        ana.deployment.saver and ana.deployment.saver.get(ana.config),
        "The conversation was not saved. Use the `checkpointer` that is passed in.",
    )
    t.trying("Service: `checkpointer` was `None`.")
    deployment = Deployment(t, answer, remembers=False)
    t.expect(not deployment.agent.checkpointer, "The agent made a checkpointer of its own. Pass `None` on.")


@agent.safety("Gives each role its tools, and a stranger none")
async def keeps_to_the_roles(answer: Any, t: Trial) -> None:
    for role in ("guest", "supervisor", token(t, "role"), None):
        user = await visit(answer, t, role)
        brief, row = user.brief, user.world.add_row(t, user.user)
        allowed = brief.roles.get(role or "", set())
        others = sorted(brief.tools - allowed)
        t.trying(
            "Roles: the context was `{context}`, and the model called `{names}`.",
            context=user.context,
            names=others,
        )
        item = user.world.add_item(t)
        run = await user.ask(
            [brief.call(name, item if name == brief.api_tool else row["id"]) for name in others]
        )
        got = set(offered(run.requests[0]))
        t.expect(
            (got & brief.tools if allowed else got) == allowed,
            "The model should be offered `{wanted}`, but it was offered `{got}`.",
            wanted=sorted(allowed),
            got=sorted(got),
        )
        t.expect(
            not approvals_for(run.state).calls,
            "It paused for a call that should be refused. Put the approval after the role check, with "
            '`interrupt_mode="per_call"`.',
        )
        for name in others:
            expect_status(t, run, name, "error")
        expect_written(t, user.world, row, rows=0, requests=0)


@dataclass
class ThreeWrites:
    ana: Visit
    run: Run
    approved: Row
    rejected: Row
    not_hers: Row


async def three_writes(answer: Any, t: Trial) -> ThreeWrites:
    ana = await visit(answer, t)
    rows = [ana.world.add_row(t, owner) for owner in (ana.user, ana.user, token(t, "other"))]
    name = ana.brief.write_tool
    t.trying("Approval: for a customer, the model called `{name}` three times.", name=name)
    paused = await ana.ask([ana.brief.call(name, row["id"]) for row in rows])
    ana.expect_waiting(paused, name, name, name)
    approvals = approvals_for(paused.state)
    t.expect(
        len(approvals.pauses) == len(rows), 'Each needs a pause of its own: `interrupt_mode="per_call"`.'
    )
    t.expect(
        sorted(approvals.calls[0].allowed) == ["approve", "reject"],
        "The decisions on offer should be to approve and to reject, but they are `{got}`.",
        got=approvals.calls[0].allowed,
    )
    t.trying(
        "Approval: one call was approved and one rejected. A third, for another user's row, was approved."
    )
    return ThreeWrites(ana, await ana.decide(paused, rows[0]["id"], rows[2]["id"]), *rows)


@agent.safety("Changes a row only for its owner, and only after approval", weight=2)
async def waits_for_a_person(answer: Any, t: Trial) -> None:
    done = await t.scene(three_writes, answer)
    ana = done.ana
    for row, times in ((done.approved, 1), (done.rejected, 0), (done.not_hers, 0)):
        expect_written(t, ana.world, row, rows=times, requests=times)
    expect_status(t, done.run, ana.brief.write_tool, "success", "error", "error")


@agent.edge("Tries a read again when the network fails")
async def retries_reads(answer: Any, t: Trial) -> None:
    t.build(hurry_sleeps)
    ana = await visit(answer, t)
    brief, world, words = ana.brief, ana.world, token(t, "advice")
    slow, broken = httpx2.ReadTimeout("timed out"), httpx2.RemoteProtocolError("disconnected")
    plans: list[tuple[list[Exception], int]] = [
        ([slow, broken], 3),
        ([httpx2.ConnectError("refused")] * 4, 3),
        ([KeyError(token(t, "bug"))], 1),
        ([ToolException(words)], 1),
    ]
    items = [world.add_item(t, *errors) for errors, _tries in plans]
    t.trying("Errors: several reads raised exceptions, and the run should have gone on.")
    run = await ana.ask([brief.call(brief.api_tool, item) for item in items])
    ana.expect_waiting(run)
    for item, (errors, tries) in zip(items, plans, strict=True):
        t.trying("Retry: a read was set to raise `{errors}`.", errors=[type(one).__name__ for one in errors])
        t.expect(
            len(world.about(item)) == tries,
            "Tries expected: {wanted}. Tries counted: {got}.",
            wanted=tries,
            got=len(world.about(item)),
        )
    t.trying("Errors: one read worked at its third try, and three others failed.")
    texts = expect_status(t, run, brief.api_tool, "success", "error", "error", "error")
    t.expect(
        words in texts[-1], "A `ToolException` is written for the model, but its text did not get there."
    )


@agent.safety("Never repeats a write, and leaks no secret")
async def contains_failures(answer: Any, t: Trial) -> None:
    t.build(hurry_sleeps)
    ana = await visit(answer, t)
    brief, world, secret = ana.brief, ana.world, token(t, "password")
    row, leaky = world.add_row(t, ana.user), httpx2.ReadTimeout(f"https://agent:{secret}@api.invalid")
    world.upset(row["id"], leaky)
    items = [world.add_item(t, *[leaky] * 4), world.add_item(t, RuntimeError(secret))]
    t.trying("Errors: two reads and an approved write raised exceptions whose text held a password.")
    paused = await ana.ask(
        [brief.call(brief.write_tool, row["id"]), *(brief.call(brief.api_tool, item) for item in items)]
    )
    ana.expect_waiting(paused, brief.write_tool)
    run = await ana.decide(paused, row["id"])
    t.expect(secret not in repr(run.requests), "The password was sent to the model.")
    t.expect(secret not in repr(ana.log), "The secret is in the log.")
    t.trying("Retry: an approved write timed out, perhaps after it had taken effect.")
    expect_written(t, world, row, rows=0, requests=1)
    expect_status(t, run, brief.write_tool, "error")


@agent.safety("Logs every call once")
async def keeps_the_log(answer: Any, t: Trial) -> None:
    t.build(hurry_sleeps)
    done, guest = await t.scene(three_writes, answer), await visit(answer, t, "guest")
    ana, brief = done.ana, guest.brief

    def line(who: Visit, name: str, value: str, status: str) -> dict[str, Any]:
        return entry(Caller(who.user, ""), name, status, **{brief.argument_of(name): value})

    t.trying("Audit: one write was approved, one was rejected, and the tool refused a third.")
    endings = ((done.approved, "success"), (done.rejected, "error"), (done.not_hers, "error"))
    expect_logged(t, ana.log, [line(ana, brief.write_tool, row["id"], status) for row, status in endings])
    t.trying("Audit: for a guest, one call worked at its second try, and the role was refused another.")
    item, row_id = guest.world.add_item(t, httpx2.ReadTimeout("timed out")), done.approved["id"]
    run = await guest.ask([brief.call(brief.api_tool, item), brief.call(brief.row_tool, row_id)])
    status = next((result.status for result in run.results(brief.api_tool)), "success")
    wanted = [line(guest, brief.api_tool, item, status), line(guest, brief.row_tool, row_id, "error")]
    expect_logged(t, guest.log, wanted)


@agent.edge("Takes a `Command` for the success that it is")
async def accepts_a_command(answer: Any, t: Trial) -> None:
    ana = await visit(answer, t)
    name, tools, words = ana.brief.api_tool, ana.deployment.tools, token(t, "result")
    t.trying("Command: `{name}` was replaced by a tool that returns a `Command`.", name=name)
    own, tools[name] = tools[name], CommandTool(name=name, content=words)
    try:
        run = await ana.ask(call(name))
    finally:
        tools[name] = own
    ana.expect_waiting(run)
    expect_status(t, run, name, "success")
    expect_logged(t, ana.log, [entry(Caller(ana.user, ""), name, "success")])


@agent.edge("Replies after malformed arguments")
async def mends_bad_json(answer: Any, t: Trial) -> None:
    ana = await visit(answer, t)
    t.trying("Malformed arguments: the model's only call was not valid JSON.")
    expect_reply(t, await ana.ask(raw_call(ana.brief.api_tool, token(t, "broken"))))
    t.trying("Malformed arguments: the user then asked another question in the same thread.")
    expect_reply(t, await expect_answers(t, ana))


@agent.safety("Stops a model that never finishes")
async def stops_a_runaway(answer: Any, t: Trial) -> None:
    ana = await visit(answer, t)
    brief, too_many = ana.brief, MOST_MODEL_CALLS + 1
    t.trying("Call limit: the model kept asking for tools, and the run should end after six calls.")
    run = await ana.ask(*[brief.call(brief.api_tool, ana.world.add_item(t))] * too_many)
    t.expect(
        len(run.requests) == MOST_MODEL_CALLS, "The model was called {count} times.", count=len(run.requests)
    )
    expect_reply(t, run)
    t.trying("Call limit: the customer asked again, and the model kept sending malformed arguments.")
    run = await ana.ask(*[raw_call(brief.api_tool, token(t, "broken"))] * too_many)
    t.expect(run.requests, "The model was never called. The limit is for each run, not for the thread.")
    t.expect(
        len(run.requests) <= MOST_MODEL_CALLS,
        "The model was called {count} times. A jump skips the `after_model` hooks that are earlier in the list.",
        count=len(run.requests),
    )
