import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from copy import deepcopy
from itertools import product
from typing import Any

from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from openai import APIError

from shared.checking import Exercise, Trial
from shared.models import call, http_error, raw_call
from shared.rigs.served import BlockReply, PrivateNote, ServedAgent, StagedEvents
from shared.rigs.spies import token
from shared.rigs.waiting import settle

thread_key = Exercise("thread_key", points=1)
thread_key.hint("Joining the two with a separator fails when a name holds that separator.")
thread_key.hint("Use a format that quotes each part for you. JSON does, and so does `repr`.")


def _key(answer: Any, t: Trial, user: str, name: str) -> str:
    t.trying("Tried `thread_key({user!r}, {name!r})`.", user=user, name=name)
    t.expect_type(key := answer(user, name), str)
    return str(key)


def _expect_apart(answer: Any, t: Trial, pairs: list[tuple[str, str]]) -> None:
    owners: dict[str, tuple[str, str]] = {}
    for pair in pairs:
        other = owners.setdefault(_key(answer, t, *pair), pair)
        t.expect(
            other == pair,
            "It gives the same key as for `{other}`, so they would share a thread.",
            other=other,
        )


class _Restarted(str):
    """Text as another process sees it, where Python gives it another hash."""

    def __hash__(self) -> int:
        return super().__hash__() + 1


@thread_key.normal("Each user and name has its own key")
def keys_differ(answer: Any, t: Trial) -> None:
    _expect_apart(answer, t, list(product(["ana", token(t, "user")], ["monday", token(t, "chat")])))


@thread_key.edge("A key stays the same")
def keys_last(answer: Any, t: Trial) -> None:
    user, name = token(t, "user"), token(t, "chat")
    key = _key(answer, t, user, name)
    t.expect(
        _key(answer, t, user, name) == key, "A second call gave another key, so the thread would be lost."
    )
    t.expect(
        _key(answer, t, _Restarted(user), _Restarted(name)) == key,
        "The key would change when the server restarts. `hash()` does, and so does a table kept in memory.",
    )


@thread_key.safety("No name reaches another user's thread", weight=2)
def keys_never_collide(answer: Any, t: Trial) -> None:
    marks = [*map(chr, range(128)), "", "ñ", "§", "→"]
    marks += [*(mark * n for mark in marks for n in (2, 3)), '", "', "', '", '","', ", ", " - ", " | "]
    # Whatever the answer puts between the two parts is the likeliest thing to confuse it.
    between = _key(answer, t, "ana", "chat").partition("ana")[2].partition("chat")[0]
    pairs = [("ana", "b"), ("b", "ana"), ("Ana", "b"), ("ana", "B"), ("ana ", "b")]
    for mark in [*marks, between]:
        pairs += [("ana", f"b{mark}c"), (f"ana{mark}b", "c")]
    # So is whatever it writes in place of that, if it does not escape its own escape.
    escaped = _key(answer, t, f"ana{between}bob", "chat").partition("ana")[2].partition("bob")[0]
    parts = ["".join(two) for two in product(["", between, escaped, escaped[:1]], repeat=2)]
    pairs += [(f"ana{end}", f"{start}b") for end, start in product(parts, parts)]
    # A length that runs into the name, and a key that is cut short.
    pairs += [("1", "a" * 11 + "b"), ("a" * 11, "b"), ("a" * 300, "b"), ("a" * 300, "c")]
    _expect_apart(answer, t, pairs)


agent_events = Exercise("agent_events", points=3)
agent_events.hint("Start from the loop above the task, and put a `yield` wherever it adds to `seen`.")
agent_events.hint(
    "A piece is an `AIMessageChunk`, which is a kind of `AIMessage`, so `isinstance(piece, AIMessage)` "
    "finds both. Then look at its text, and at the node that it came from."
)
agent_events.hint(
    'In an update, loop over `data["model"]["messages"][-1].tool_calls` if `"model"` is there, and over '
    '`data.get("__interrupt__", [])`. Ignore every other node.'
)


async def _events(answer: Any, t: Trial, served: ServedAgent, each: Callable[[], object] = list) -> list[Any]:
    stream = answer(served.agent, {"messages": "Hello"}, served.config, served.requester)
    _expect_a_stream(t, stream)
    events = []
    async for event in stream:
        t.expect_type(event, dict)
        events.append(event)
        each()
    said = [event.get("text") for event in events]
    for message in (await served.state()).values.get("messages", []):
        t.expect(
            message.type == "ai" or message.text not in said,
            "The user was sent `{text}`, from a `{kind}`. Send only the text of an `AIMessage`.",
            text=t.brief(str(message.text)),
            kind=type(message).__name__,
        )
    return events


def _expect_a_stream(t: Trial, stream: Any) -> None:
    if inspect.iscoroutine(stream):
        stream.close()
        t.fail("Expected an async generator, but got a coroutine: an `async def` with no `yield` in it.")
    t.expect(
        hasattr(stream, "__aiter__"), "Expected an async generator, but got `{value}`.", value=t.brief(stream)
    )


def _tokens(*texts: str) -> list[dict[str, Any]]:
    return [{"type": "token", "text": text} for text in texts]


def _expect_events(t: Trial, events: list[Any], wanted: list[Any]) -> None:
    for number, (got, one) in enumerate(zip(events, wanted, strict=False), 1):
        t.expect(
            got == one,
            "Event {number} should be `{wanted}`, but it is `{got}`.",
            number=number,
            wanted=one,
            got=t.brief(got),
        )
    if missing := wanted[len(events) :]:
        t.fail("The event `{wanted}` never came.", wanted=missing[0])
    if extra := events[len(wanted) :]:
        t.fail("The event `{got}` is one too many.", got=t.brief(extra[0]))


@agent_events.normal("The reply comes piece by piece")
async def streams_tokens(answer: Any, t: Trial) -> None:
    first, second = token(t, "word"), token(t, "word")
    t.trying("The model replied with two words.")
    served = ServedAgent(t, f"{first} {second}")
    _expect_events(t, await _events(answer, t, served), _tokens(first, f" {second}"))
    t.expect((await served.state()).values, "The run was not saved in the thread that `config` names.")


@agent_events.normal("Each call is announced once, as it happens")
async def announces_calls(answer: Any, t: Trial) -> None:
    orders = [{"order": token(t, "order")} for _one in range(2)]
    t.trying("The model made two calls at once, and then replied.")
    served = ServedAgent(t, [call("look_up", **one) for one in orders], "done")
    turns: list[int] = []
    events = await _events(answer, t, served, lambda: turns.append(served.turns))
    calls = [{"type": "call", "name": "look_up", "args": one} for one in orders]
    _expect_events(t, [one for one in events if one.get("type") != "token"], calls)
    t.expect(turns[0] == 1, "The first event came only after the model's second turn. Yield inside the loop.")
    t.expect(
        served.callers == [served.requester] * 2, "The tools did not get the `context` that was passed in."
    )


@agent_events.normal("Each pause is announced")
async def announces_pauses(answer: Any, t: Trial) -> None:
    t.trying("The model asked for two payments, and both paused.")
    served = ServedAgent(t, [call("pay", order=token(t, "first")), call("pay", order=token(t, "second"))])
    events = await _events(answer, t, served)
    pauses = (await served.state()).interrupts
    wanted = [{"type": "pause", "id": p.id, "name": "pay", "args": p.value["args"]} for p in pauses]
    t.expect(wanted, "The run was not saved in the thread that `config` names.")
    others = [one for one in events if one.get("type") != "call"]
    _expect_events(t, sorted(others, key=lambda one: str(one.get("args"))), wanted)


@agent_events.edge("The call limit's message is shown")
async def shows_the_limit(answer: Any, t: Trial) -> None:
    t.trying("The call limit ended the run, with a message of its own.")
    served = ServedAgent(t, call("look_up", order="1"), middleware=[ModelCallLimitMiddleware(run_limit=1)])
    events = await _events(answer, t, served)
    said = [m.text for m in (await served.state()).values.get("messages", [])[-1:]]
    _expect_events(t, events, [{"type": "call", "name": "look_up", "args": {"order": "1"}}, *_tokens(*said)])


@agent_events.safety("Only the agent's own words reach the user")
async def hides_the_rest(answer: Any, t: Trial) -> None:
    t.trying("A tool asked a model of its own, and middleware added a note for the agent's model.")
    served = ServedAgent(t, call("consult"), "done", middleware=[PrivateNote()])
    events = await _events(answer, t, served)
    _expect_events(t, events, [{"type": "call", "name": "consult", "args": {}}, *_tokens("done")])


@agent_events.edge("Text is text, whatever the provider")
async def reads_blocks(answer: Any, t: Trial) -> None:
    t.trying("A message's `.content` was a list of blocks, and only its `.text` is for the user.")
    served = ServedAgent(t, "done", middleware=[BlockReply()])
    _expect_events(t, await _events(answer, t, served), _tokens("done", "bye"))


@agent_events.edge("An old call is not announced again")
async def skips_old_calls(answer: Any, t: Trial) -> None:
    t.trying("An earlier run ended with a malformed call, so the model's update holds the whole history.")
    served = ServedAgent(t, call("look_up", order="1"), raw_call("look_up", "not JSON"), "done")
    await served.agent.ainvoke(
        {"messages": "Look."}, served.config, context=served.requester, durability="exit"
    )
    _expect_events(t, await _events(answer, t, served), _tokens("done"))


@agent_events.edge("An exception is not caught")
async def raises_errors(answer: Any, t: Trial) -> None:
    t.trying("The provider failed.")
    with t.raises(APIError, "The exception was caught. It should reach the caller."):
        await _events(answer, t, ServedAgent(t, http_error(500)))


close_open_calls = Exercise("close_open_calls", points=2)
close_open_calls.hint("Walk backwards with `reversed(messages)`. You meet the results before their calls.")
close_open_calls.hint(
    "Collect each `tool_call_id` in a set until you reach an `AIMessage`. Return a `ToolMessage` for each of "
    "its calls, valid or not, whose id is not in the set. If there is no `AIMessage`, return `[]`."
)


def _asking(*ids: str, broken: tuple[str, ...] = ()) -> AIMessage:
    return AIMessage(
        "",
        tool_calls=[{"name": "pay", "args": {}, "id": one} for one in ids],
        invalid_tool_calls=[{"name": "pay", "args": "{", "id": one, "error": None} for one in broken],
    )


def _result(call_id: str) -> ToolMessage:
    return ToolMessage("ok", tool_call_id=call_id)


def _expect_closed(answer: Any, t: Trial, history: list[BaseMessage], *ids: str) -> None:
    given = deepcopy(history)
    t.expect_type(results := answer(given), list)
    t.expect(given == history, "`messages` was changed. Return the new results, and leave it as it is.")
    for result in results:
        t.expect(
            isinstance(result, ToolMessage),
            "The list should hold only the new results, but it has a `{kind}`.",
            kind=type(result).__name__,
        )
    got = sorted(result.tool_call_id for result in results)
    t.expect(
        got == sorted(ids),
        "Expected results for `{wanted}`, but got them for `{got}`.",
        wanted=sorted(ids),
        got=got,
    )
    for result in results:
        t.expect(
            result.status == "error", "A result has `status='success'`, but nobody knows that it worked."
        )
        t.expect(result.text.strip(), "A result has no text, so the model is told nothing.")


@close_open_calls.normal("Every open call gets a result", weight=2)
def closes_calls(answer: Any, t: Trial) -> None:
    ids = [token(t, f"call{n}") for n in range(3)]
    t.trying("The history ends with three calls, and no result.")
    _expect_closed(answer, t, [HumanMessage("Pay."), _asking(*ids)], *ids)


@close_open_calls.edge("A call that has its result gets no other")
def leaves_answered_calls(answer: Any, t: Trial) -> None:
    first, second, third = (token(t, f"call{n}") for n in range(3))
    history = [HumanMessage("Pay."), _asking(first, second, third), _result(third), _result(first)]
    t.trying("Two of three calls had finished.")
    _expect_closed(answer, t, history, second)
    t.trying("Nothing was left open.")
    for whole in (
        [],
        history[:1],
        [*history, _result(second)],
        [*history, _result(second), AIMessage("Paid.")],
    ):
        _expect_closed(answer, t, whole)


@close_open_calls.edge("A malformed call gets a result too")
def closes_broken_calls(answer: Any, t: Trial) -> None:
    good, bad = token(t, "good"), token(t, "bad")
    t.trying("One of the two open calls is in `invalid_tool_calls`.")
    _expect_closed(answer, t, [HumanMessage("Pay."), _asking(good, broken=(bad,))], good, bad)


@close_open_calls.edge("Only the last turn counts")
def ignores_earlier_turns(answer: Any, t: Trial) -> None:
    again, old = token(t, "call"), token(t, "old")
    t.trying("The open call has an id that an earlier turn used too.")
    _expect_closed(answer, t, [HumanMessage("Pay."), _asking(again), _result(again), _asking(again)], again)
    t.trying("An earlier turn has an open call, which a result at the end could not close.")
    _expect_closed(
        answer, t, [HumanMessage("Pay."), _asking(old), HumanMessage("Hello?"), _asking(again)], again
    )


detached = Exercise("detached", points=3)
detached.hint(
    "Write two inner functions that share one `asyncio.Queue()`: a worker that fills it, and an async "
    "generator that empties it. Start the first with `start_task`, and return a call to the second."
)
detached.hint(
    "The worker has `try`, `except Exception` and `finally`, and puts the end event in the queue in "
    "`finally`. The reader yields each event that it gets, and stops after it has yielded the end."
)
END = {"type": "end"}


def _detach(answer: Any, t: Trial, source: StagedEvents) -> AsyncIterator[Any]:
    _expect_a_stream(t, reader := answer(source.events(), source.reported.append))
    return aiter(reader)


async def _read(t: Trial, reader: AsyncIterator[Any], most: int | None = None) -> list[Any]:
    """Waits by turns of the event loop, so that a slow computer changes nothing."""
    events: list[Any] = []

    async def read() -> None:
        async for event in reader:
            events.append(event)
            if len(events) in (most, 1000):
                return

    reading = asyncio.ensure_future(read())
    t.expect(
        await settle(reading.done),
        "The reader got `{events}`, and then waited for ever.",
        events=t.brief(events),
    )
    reading.result()
    return events


@detached.normal("The reader gets every event, and then the end", weight=2)
async def relays_events(answer: Any, t: Trial) -> None:
    for count in (3, 0):
        t.trying("The run has {count} events.", count=count)
        source = StagedEvents(t, count)
        _expect_events(t, await _read(t, _detach(answer, t, source)), [*source.planned, END])
        t.expect(not source.reported, "`report` was called, though nothing failed.")


@detached.edge("An event arrives while the run is still going")
async def relays_at_once(answer: Any, t: Trial) -> None:
    t.trying("The run gave one event, and then waited for a slow tool.")
    source = StagedEvents(t, 2, is_held=True)
    _expect_events(t, await _read(t, _detach(answer, t, source), most=1), source.planned[:1])


@detached.safety("Two runs do not mix")
async def keeps_runs_apart(answer: Any, t: Trial) -> None:
    t.trying("Two runs went on at once. Each needs a queue of its own.")
    sources = [StagedEvents(t, 2), StagedEvents(t, 2)]
    for source, reader in [(one, _detach(answer, t, one)) for one in sources]:
        _expect_events(t, await _read(t, reader), [*source.planned, END])


@detached.safety("The run ends without its reader", weight=2)
async def outlives_the_reader(answer: Any, t: Trial) -> None:
    t.trying("Nobody read the events.")
    source = StagedEvents(t, 3)
    _unread = _detach(answer, t, source)
    t.expect(
        await settle(lambda: source.has_ended),
        "The run did not reach its end. An async generator does nothing until it is read, so start the task "
        "in a plain `def`.",
    )
    t.trying("The reader got one event, and left.")
    source = StagedEvents(t, 3, is_held=True)
    await _read(t, reader := _detach(answer, t, source), most=1)
    if inspect.isasyncgen(reader):
        await reader.aclose()
    source.release.set()
    t.expect(await settle(lambda: source.has_ended), "The run did not reach its end.")
    t.trying("The reader got one event of 300, and was cancelled while it waited for the next.")
    source = StagedEvents(t, 300, is_held=True)
    await _read(t, reader := _detach(answer, t, source), most=1)
    waiting = asyncio.ensure_future(anext(reader))
    await asyncio.sleep(0)
    waiting.cancel()
    with suppress(asyncio.CancelledError):
        await waiting
    source.release.set()
    t.expect(await settle(lambda: source.has_ended), "The run did not reach its end.")


@detached.safety("A failure is logged, and its text stays private", weight=2)
async def reports_failures(answer: Any, t: Trial) -> None:
    secret = token(t, "password")
    t.trying("The run gave one event, and then raised an exception that holds a password.")
    source = StagedEvents(t, 1, error=KeyError(secret))
    events = await _read(t, _detach(answer, t, source))
    t.expect(secret not in json.dumps(events, default=repr), "The reader was sent the password.")
    t.expect_equal([event["type"] for event in events], ["token", "error", "end"])
    t.expect(isinstance(events[1].get("message"), str), "The error event has no `message`.")
    t.expect(source.reported == [source.error], "`report` should be called once, with the exception.")
    t.trying("The run raised an exception, and nobody read the events.")
    source = StagedEvents(t, 1, error=ValueError(secret))
    _unread = _detach(answer, t, source)
    await settle(lambda: bool(source.reported))
    t.expect(source.reported == [source.error], "`report` should be called once, with the exception.")


decide = Exercise("decide", points=3)
decide.hint("There are three steps, in this order: check who is deciding, record, resume.")
decide.hint(
    'Compare `decider["user"]` with `request["by"]["user"]`, not the whole dicts. After `record`, use '
    "what it returned, and not `verdict`."
)
decide.hint(
    'Resume with `Command(resume={request["id"]: {"type": standing}})`, `request["config"]` and '
    '`context=request["by"]`.'
)


def _supervisor(t: Trial) -> dict[str, str]:
    return {"user": token(t, "sue"), "role": "supervisor"}


async def _paused(t: Trial, *turns: Any) -> tuple[ServedAgent, list[dict[str, Any]]]:
    served = ServedAgent(t, *(turns or [call("pay", order="first")]), "done")
    await served.agent.ainvoke(
        {"messages": "Pay."}, served.config, context=served.requester, durability="exit"
    )
    return served, await served.requests()


async def _decide(
    answer: Any, t: Trial, served: ServedAgent, request: Any, decider: dict[str, str], verdict: str
) -> Any:
    deciding = answer(served.agent, deepcopy(request), dict(decider), verdict, served.recorder(request["id"]))
    return await _awaited(t, deciding)


async def _awaited(t: Trial, deciding: Any) -> Any:
    t.expect(inspect.isawaitable(deciding), "`decide` should be an `async def` function.")
    return await deciding


def _expect_paid(t: Trial, served: ServedAgent, *orders: str) -> None:
    t.expect(
        served.paid == [*orders],
        "Payments expected: `{wanted}`. Made: `{got}`.",
        wanted=[*orders],
        got=served.paid,
    )


@decide.normal("An approved call runs, as its requester", weight=2)
async def approves(answer: Any, t: Trial) -> None:
    t.trying("A supervisor approved someone else's request.")
    served, [request] = await _paused(t)
    returned = await _decide(answer, t, served, request, supervisor := _supervisor(t), "approve")
    _expect_paid(t, served, "first")
    t.expect(
        served.callers == [served.requester],
        "The tool ran as `{got}`, and should run as the requester.",
        got=served.callers[0],
    )
    t.expect(
        served.recorded == [(supervisor, "approve")],
        "`record` should be awaited once, with the decider and the verdict.",
    )
    t.expect_equal(returned, "approve")


@decide.edge("A supervisor or the requester can reject")
async def rejects(answer: Any, t: Trial) -> None:
    served, requests = await _paused(t, [call("pay", order=str(n)) for n in range(4)])
    same_person = [{**served.requester, "role": role} for role in ("staff", "supervisor", "customer")]
    for request, decider in zip(requests, (_supervisor(t), *same_person), strict=True):
        t.trying("`{decider}` rejected a request by `{by}`.", decider=decider, by=served.requester)
        t.expect_equal(await _decide(answer, t, served, request, decider, "reject"), "reject")
        _expect_paid(t, served)
        t.expect(
            request not in await served.requests(),
            "The request is still waiting. Resume it with the rejection.",
        )


@decide.safety("Nobody else can decide, and nobody approves their own request", weight=2)
async def keeps_two_people(answer: Any, t: Trial) -> None:
    served, [request] = await _paused(t)
    colleague = {"user": token(t, "ben"), "role": served.requester["role"]}
    stranger = {"user": token(t, "eve"), "role": token(t, "role")}
    promoted = {**served.requester, "role": "supervisor"}
    for by, decider, verdict in (
        (served.requester, served.requester, "approve"),
        (served.requester, colleague, "approve"),
        (served.requester, colleague, "reject"),
        (served.requester, stranger, "approve"),
        (served.requester, stranger, "reject"),
        (promoted, promoted, "approve"),
        (served.requester, promoted, "approve"),
    ):
        t.trying(
            "`{decider}` tried to {verdict} a request by `{by}`.", decider=decider, verdict=verdict, by=by
        )
        with t.raises(PermissionError, "That should raise `PermissionError`."):
            await _decide(answer, t, served, {**request, "by": by}, decider, verdict)
        t.expect(not served.recorded, "The verdict was recorded before the error, so it would stand.")
        _expect_paid(t, served)


@decide.safety("The first verdict stands", weight=2)
async def keeps_the_first_verdict(answer: Any, t: Trial) -> None:
    served, requests = await _paused(t, [call("pay", order="A1"), call("pay", order="A2")])
    for request, first, second in zip(requests, ("reject", "approve"), ("approve", "reject"), strict=True):
        t.trying(
            "`{first}` was recorded, the server crashed, and then `{second}` arrived.",
            first=first,
            second=second,
        )
        await served.recorder(request["id"])(_supervisor(t), first)
        returned = await _decide(answer, t, served, request, _supervisor(t), second)
        _expect_paid(t, served, *(["A2"] if first == "approve" else []))
        t.expect_equal(returned, first)


@decide.safety("A second click approves nothing else")
async def resumes_one_pause(answer: Any, t: Trial) -> None:
    t.trying("A request was approved, the run paused for another, and the first approval was sent again.")
    served, [request] = await _paused(t, call("pay", order="first"), call("pay", order="second"))
    for _click in range(2):
        t.expect_equal(await _decide(answer, t, served, request, _supervisor(t), "approve"), "approve")
    _expect_paid(t, served, "first")
    t.trying("A rejection arrived after the approved call had run.")
    t.expect_equal(await _decide(answer, t, served, request, _supervisor(t), "reject"), "approve")


@decide.edge("An exception is not caught")
async def raises_failures(answer: Any, t: Trial) -> None:
    async def failing_record(_decider: Any, _verdict: str) -> str:
        raise ConnectionError

    served, [request] = await _paused(t, call("pay", order="first"), http_error(400))
    t.trying("`record` raised an exception.")
    with t.raises(ConnectionError, "The exception was caught. It should reach the caller."):
        await _awaited(t, answer(served.agent, request, _supervisor(t), "approve", failing_record))
    _expect_paid(t, served)
    t.trying("The provider failed.")
    with t.raises(APIError, "The exception was caught. It should reach the caller."):
        await _decide(answer, t, served, request, _supervisor(t), "approve")
