"""Exercises of lesson 09."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx2
from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables import Runnable
from pydantic import BaseModel, ValidationError

from shared.checking import Exercise, Trial
from shared.checking.trial import Failure
from shared.models import call, http_error, scripted_model, sent
from shared.rigs.outages import Flaky, skipped_pauses, status_error
from shared.rigs.spies import token
from shared.translation import _

TRANSIENT = (429, 500, 502, 503, 504)


def expect_tries(t: Trial, tries: list[Any], wanted: int) -> None:
    t.expect(
        len(tries) == wanted, "Tries expected: {wanted}. Tries made: {got}.", wanted=wanted, got=len(tries)
    )


def expect_raised(t: Trial, action: Callable[[], Any], wanted: Exception) -> None:
    try:
        got = action()
    except Failure:
        raise
    except Exception as error:
        if type(error) is not type(wanted):
            raise
        t.expect(
            error.args == wanted.args,
            "It should raise `{wanted!r}`, not `{got!r}`.",
            wanted=wanted,
            got=error,
        )
    else:
        t.fail("It should raise `{wanted!r}`, but it returned `{got}`.", wanted=wanted, got=t.brief(got))


@contextmanager
def must_not_escape(message: str) -> Iterator[None]:
    """A planted HTTP error that gets out is no fault of the line that raised it, so say what is."""
    try:
        yield
    except httpx2.HTTPError:
        raise Failure(message) from None


stock_quote = Exercise("StockQuote", points=1, holds=type)
stock_quote.hint(
    "Use `WeatherReport` as your pattern: a type for each field, and `Field(...)` for its bounds."
)
stock_quote.hint(
    "`ticker` needs `min_length=1`. `price` is a `float` with `gt=0` and `allow_inf_nan=False`. `currency` is "
    "a `Literal` of two strings. Give none of them a default."
)


def quote(t: Trial, **changes: Any) -> dict[str, Any]:
    ticker = "".join(t.rng.choices("ABCDEFGH", k=4))
    return {"ticker": ticker, "price": t.rng.randrange(2, 900) + 0.25, "currency": "EUR", **changes}


def expect_invalid(answer: Any, t: Trial, replies: list[dict[str, Any]]) -> None:
    for reply in replies:
        t.trying("The API replied `{reply}`.", reply=reply)
        with t.raises(ValidationError, "It was accepted, and should raise `ValidationError`."):
            answer.model_validate(reply)


@stock_quote.normal("Accepts a good quote, and drops other fields")
def accepts_a_quote(answer: Any, t: Trial) -> None:
    t.expect(issubclass(answer, BaseModel), "`StockQuote` should inherit from `BaseModel`.")
    for wanted in (quote(t), quote(t, ticker="F", price=0.01, currency="USD")):
        reply = {**wanted, token(t, "field"): 1}
        t.trying("The API replied `{reply}`.", reply=reply)
        got = answer.model_validate(reply).model_dump()
        t.expect_equal(got | {"price": float(got.get("price", 0))}, wanted)


@stock_quote.safety("Refuses a price that cannot be true")
def refuses_a_bad_price(answer: Any, t: Trial) -> None:
    expect_invalid(answer, t, [quote(t, price=price) for price in ("N/A", None, 0, -0.5, math.inf, math.nan)])


@stock_quote.safety("Refuses an empty ticker, another currency or a missing field")
def refuses_other_faults(answer: Any, t: Trial) -> None:
    incomplete = [{key: value for key, value in quote(t).items() if key != gone} for gone in quote(t)]
    expect_invalid(
        answer, t, [quote(t, ticker=""), quote(t, ticker=7), quote(t, currency="GBP"), *incomplete]
    )


worth_retrying = Exercise("worth_retrying", points=1)
worth_retrying.hint("Only an `HTTPStatusError` has a `.response`, so ask `isinstance` before you look at it.")
worth_retrying.hint(
    "For an `HTTPStatusError`, return whether its status is one of the five. For anything else, return whether "
    "it is an `httpx2.TransportError`."
)


@worth_retrying.normal("Tells a broken connection from a mistake")
def judges_errors(answer: Any, t: Trial) -> None:
    kinds = (httpx2.ReadTimeout, httpx2.ConnectError, httpx2.RemoteProtocolError, httpx2.TooManyRedirects)
    errors: list[Exception] = [kind(token(t, "reason")) for kind in (*kinds, KeyError, ValueError)]
    errors += [json.JSONDecodeError("?", "", 0), ValidationError.from_exception_data("StockQuote", [])]
    for error in errors:
        t.trying("The error was a `{kind}`.", kind=type(error).__name__)
        t.expect_equal(answer(error), isinstance(error, httpx2.TransportError))


@worth_retrying.edge("Says yes to the five transient statuses")
def retries_transient_statuses(answer: Any, t: Trial) -> None:
    for status in TRANSIENT:
        t.trying("The status was {status}.", status=status)
        t.expect_equal(answer(status_error(status)), True)


@worth_retrying.safety("Says no to every other status")
def leaves_other_statuses(answer: Any, t: Trial) -> None:
    for status in sorted({*range(400, 432), *range(499, 512)} - {*TRANSIENT}):
        t.trying("The status was {status}.", status=status)
        t.expect_equal(answer(status_error(status)), False)


call_with_retry = Exercise("call_with_retry", points=3)
call_with_retry.hint("With three attempts there are two pauses. What is different about the last try?")
call_with_retry.hint(
    "Counting from 0, the pause after try `n` is `base_delay * 2**n`. A bare `raise` inside `except` raises "
    "the error that was just caught."
)
call_with_retry.hint(
    "Loop over `range(attempts)`, with `return fn()` inside `try`. In `except (TimeoutError, ConnectionError)`, "
    "raise if this was the last attempt, and otherwise sleep."
)


def expect_backoff(t: Trial, sleep: Flaky, base: float, count: int) -> None:
    got, wanted = [pause for (pause,) in sleep.calls], [base * 2**n for n in range(count)]
    t.expect(
        len(got) == count and all(map(math.isclose, got, wanted)),
        "The pauses should be `{wanted}`, but they were `{got}`.",
        wanted=wanted,
        got=got,
    )


@call_with_retry.normal("Returns the result, at once or after failures, with doubling pauses", weight=2)
def retries_with_backoff(answer: Any, t: Trial) -> None:
    errors = [TimeoutError(), ConnectionError(), ConnectionResetError(), TimeoutError()]
    tries = [(0, 3, token(t, "result")), (1, 4, token(t, "result")), (4, 5, token(t, "result")), (0, 3, None)]
    for failures, attempts, result in tries:
        fn, sleep, base = Flaky(*errors[:failures], result), Flaky(None), t.rng.randrange(5, 15, 2) / 4
        t.trying(
            "With `attempts={attempts}`, `fn` raised `{errors}` and then returned `{result!r}`.",
            attempts=attempts,
            errors=errors[:failures],
            result=result,
        )
        t.expect_equal(answer(fn, attempts, base, sleep), result)
        expect_tries(t, fn.calls, failures + 1)
        expect_backoff(t, sleep, base, failures)


@call_with_retry.safety("Gives up with the last error, and does not sleep after it")
def gives_up(answer: Any, t: Trial) -> None:
    for attempts in (t.rng.randrange(3, 6), 2, 1):
        errors = [t.rng.choice([TimeoutError, ConnectionError])(n) for n in range(1, attempts + 1)]
        fn, sleep = Flaky(*errors), Flaky(None)
        t.trying("With `attempts={attempts}`, `fn` failed every time.", attempts=attempts)
        expect_raised(t, partial(answer, fn, attempts, 0.5, sleep), errors[-1])
        expect_tries(t, fn.calls, attempts)
        expect_backoff(t, sleep, 0.5, attempts - 1)


@call_with_retry.safety("Lets any other error through at once")
def retries_nothing_else(answer: Any, t: Trial) -> None:
    for before, kind in ((0, ValueError), (0, PermissionError), (1, KeyError)):
        error = kind(token(t, "reason"))
        fn, sleep = Flaky(*[TimeoutError()] * before, error, "ok"), Flaky(None)
        t.trying(
            "Try {number} raised `{error!r}`, which a retry cannot mend.", number=before + 1, error=error
        )
        expect_raised(t, partial(answer, fn, 4, 0.5, sleep), error)
        expect_backoff(t, sleep, 0.5, before)


fresh_or_cached = Exercise("fresh_or_cached", points=2)
fresh_or_cached.hint(
    "Three things must be true before you serve old data. If any is not, a bare `raise` will do."
)
fresh_or_cached.hint(
    "Put `load(key)` in `try`. In `except Exception as error`, test `worth_retrying(error)`, then `key in "
    "cache`, then the age, which is `now` less the time that was stored. Store only after a success."
)


@fresh_or_cached.normal("Loads a fresh value, and stores it")
def prefers_fresh(answer: Any, t: Trial) -> None:
    key, now = token(t, "key"), t.rng.randrange(1000, 9000)
    for cache in ({}, {key: ("old", now - 1)}):
        value = token(t, "value")
        load = Flaky(value)
        t.trying("`load` worked, and the cache was `{cache}`.", cache=cache)
        t.expect_equal(t.pair(answer(load, key, cache, now, 60)), (value, 0))
        t.expect(load.calls == [(key,)], "`load` should be called once, with the key.")
        t.trying("`load` worked, so the cache should now hold the new value and the time.")
        t.expect_equal({name: t.pair(entry) for name, entry in cache.items()}, {key: (value, now)})


@fresh_or_cached.normal("In an outage, returns the cached value and its age")
def falls_back(answer: Any, t: Trial) -> None:
    key, value, saved, limit = token(t, "key"), token(t, "value"), 1000, t.rng.randrange(60, 600)
    cache = {key: (value, saved)}
    for error, age in ((httpx2.ReadTimeout("timed out"), t.rng.randrange(1, 60)), (status_error(503), limit)):
        load = Flaky(error)
        t.trying(
            "`load` raised `{error!r}`. The value was stored {age} seconds ago, and `max_age` was {limit}.",
            error=error,
            age=age,
            limit=limit,
        )
        with must_not_escape(_("It let the error through, and should return the cached value.")):
            t.expect_equal(t.pair(answer(load, key, cache, saved + age, limit)), (value, age))
        expect_tries(t, load.calls, 1)


@fresh_or_cached.safety("Raises when the value is too old, or there is none", needs=falls_back)
def refuses_stale(answer: Any, t: Trial) -> None:
    key, limit, error = token(t, "key"), t.rng.randrange(60, 600), status_error(503)
    t.trying("The API was down, and the cached value was one second too old.")
    expect_raised(t, partial(answer, Flaky(error), key, {key: ("old", 1000)}, 1001 + limit, limit), error)
    t.trying("The API was down, and the cache held only another key.")
    expect_raised(t, partial(answer, Flaky(error), key, {"other": ("old", 1000)}, 1001, limit), error)


@fresh_or_cached.safety("Does not hide a permanent error", needs=falls_back)
def shows_permanent_errors(answer: Any, t: Trial) -> None:
    key = token(t, "key")
    for error in (status_error(401), ValueError(token(t, "reason"))):
        t.trying("`load` raised `{error!r}`, which will not pass by itself.", error=error)
        expect_raised(t, partial(answer, Flaky(error), key, {key: ("old", 1000)}, 1001, 60), error)


resilient_agent = Exercise("resilient_agent", points=4)
resilient_agent.hint("Five of this lesson's middleware classes do it all. Add them one at a time, and check.")
resilient_agent.hint(
    "Whatever catches the final failure must come before its retry layer in the list, and that layer needs "
    '`on_failure="error"`. `max_retries` does not count the first try. `worth_retrying` is for tools only: '
    "it does not know a provider's errors."
)
resilient_agent.hint(
    "In order: `ModelCallLimitMiddleware`, `ModelFallbackMiddleware`, `ModelRetryMiddleware`, "
    "`ToolErrorMiddleware`, `ToolRetryMiddleware`. The last takes `tools=safe_to_retry` and "
    "`retry_on=worth_retrying`, and both retry layers take `initial_delay=delay`."
)


def ask(t: Trial, agent: Any) -> list[BaseMessage]:
    t.expect_type(agent, Runnable)
    with skipped_pauses():
        return list(agent.invoke({"messages": [token(t, "question")]})["messages"])


def use_tool(answer: Any, t: Trial, outcomes: list[Any], tries: int, status: str, safe: bool = True) -> None:
    """The model calls a tool once. It has these outcomes, and should be tried this many times."""
    name, flaky, reply = token(t, "tool"), Flaky(*outcomes), token(t, "reply")
    model, tools = scripted_model(call(name), reply), [flaky.as_tool(name), Flaky("ok").as_tool("other")]
    with must_not_escape(_("The tool's error ended the run. It should reach the model as a message.")):
        messages = ask(t, answer(model, scripted_model("?"), tools, [name if safe else "other"], 0))
    t.expect(
        not len(flaky.calls) == 1 < tries,
        "It was tried only once. If you have a `ToolRetryMiddleware`, it must come after `ToolErrorMiddleware` "
        "in the list. The later layer is nearer the tool, and an error that it catches is never retried.",
    )
    expect_tries(t, flaky.calls, tries)
    got = [message.status for message in messages if isinstance(message, ToolMessage)]
    t.expect(
        got == [status] and messages[-1].text == reply,
        "The model should get one message with `status={wanted!r}`, and then reply. The statuses were `{got}`.",
        wanted=status,
        got=got,
    )


@resilient_agent.normal("Gives a safe tool three tries, and then tells the model")
def retries_a_safe_tool(answer: Any, t: Trial) -> None:
    t.trying("A tool in `safe_to_retry` timed out, then got status 503, and then worked.")
    use_tool(answer, t, [httpx2.ReadTimeout("timed out"), status_error(503), "ok"], 3, "success")
    t.trying("A tool in `safe_to_retry` got status 503 every time.")
    use_tool(answer, t, [status_error(503)], 3, "error")


@resilient_agent.safety("Never repeats another tool, or a permanent error")
def repeats_nothing_else(answer: Any, t: Trial) -> None:
    t.trying("A tool that is not in `safe_to_retry` timed out. It may have done its work already.")
    use_tool(answer, t, [httpx2.ReadTimeout("timed out"), "ok"], 1, "error", safe=False)
    t.trying("A tool in `safe_to_retry` got status 404, which a retry cannot mend.")
    use_tool(answer, t, [status_error(404), "ok"], 1, "error")


@resilient_agent.edge("Tries the model once more, and then the backup")
def falls_back_to_the_backup(answer: Any, t: Trial) -> None:
    first, second = token(t, "model"), token(t, "backup")
    for statuses, tries, wanted in (([429], 2, first), ([500, 500], 2, second), ([401], 1, second)):
        model = scripted_model(*map(http_error, statuses), first)
        t.trying("The model's provider failed with `{statuses}`.", statuses=statuses)
        got = ask(t, answer(model, scripted_model(second), [], [], 0))[-1].text
        t.expect(
            not (len(sent(model)) == 1 < tries and got == second),
            "The backup answered after only one try. If you have a `ModelRetryMiddleware`, it must come after "
            "`ModelFallbackMiddleware` in the list, and must not use `worth_retrying`, which is for tools.",
        )
        expect_tries(t, sent(model), tries)
        t.expect(got == wanted, "The user should read `{wanted}`, but reads `{got}`.", wanted=wanted, got=got)


@resilient_agent.edge("Starts each backoff at `delay`")
def waits_for_the_delay(answer: Any, t: Trial) -> None:
    delay, tool = t.rng.randrange(20, 40) / 100, Flaky(status_error(503), "ok").as_tool("price")
    model = scripted_model(http_error(500), call("price"), token(t, "reply"))
    agent = answer(model, scripted_model("?"), [tool], ["price"], delay)
    t.trying("The model and a tool each failed once, and `delay` was {delay}.", delay=delay)
    start = time.monotonic()
    with skipped_pauses() as pauses:
        agent.invoke({"messages": [token(t, "question")]})
    # The clock counts too, for an answer that waits by some other means than `time.sleep`.
    waited = sum(pauses) + time.monotonic() - start
    t.expect(
        waited >= 1.4 * delay and max(pauses, default=0) <= 1.6 * delay,
        "Each should pause for about that long, but the pauses were `{pauses}`.",
        pauses=[round(pause, 1) for pause in pauses],
    )


@resilient_agent.safety("Ends every run after six turns")
def limits_the_turns(answer: Any, t: Trial) -> None:
    # Finite, so that an agent with no limit still ends promptly.
    model = scripted_model(*[call("price")] * 8, token(t, "reply"), forever=True)
    agent = answer(model, scripted_model("?"), [Flaky("ok").as_tool("price")], [], 0)
    t.trying("The model kept asking for tools.")
    ask(t, agent)
    t.expect(len(sent(model)) == 6, "It should have 6 turns, but it had {count}.", count=len(sent(model)))
    ask(t, agent)
    t.expect(len(sent(model)) == 9, "The limit is for one run. The next run should start a new count.")
