"""Exercises of lesson 02."""

import gc
import json
import math
import os
import re
import string
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from shared.checking import Exercise, Trial
from shared.checking.trial import Failure
from shared.models import practice_model
from shared.rigs.spies import token
from shared.servers import api_data
from shared.servers.api import KEY_HEADER, Api, Fault
from shared.settings import environment_of
from shared.shop import Shop
from shared.tools import make_tools
from shared.translation import N_, _, wordings

make_product_tools = Exercise("make_product_tools", points=1)
make_product_tools.hint("`get_order_total` is your pattern, and `QUERIES` has the SQL for both jobs.")
make_product_tools.hint(
    "Inside the function, write two `@tool` functions that take `product_id: int`. Put the word price in the "
    "name and docstring of one, and stock in those of the other. Return both in a list."
)
# The practice model knows few synonyms, so the task's question comes first and then others that mean the same.
PRODUCT_QUESTIONS = {
    "price": [N_("What is the price of product {id}?"), N_("What is the cost of product {id}?")],
    "stock": [
        N_("How many units of product {id} are in stock?"),
        N_("What is the stock of product {id}?"),
        N_("What is the inventory of product {id}?"),
        N_("What quantity of product {id} is available?"),
        N_("How many of product {id} are left in the warehouse?"),
    ],
}
EMPTY_WORDS = N_("get tool func function data info product first second one two other foo bar")


def says_something(name: str) -> bool:
    """Any word will do, since no list could hold every fair one."""
    empty = {word for words in wordings(EMPTY_WORDS) for word in words.split()}
    return any(
        word.lower() not in empty for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}", name)
    )


def product_tools(answer: Any, t: Trial, shop: Shop) -> list[BaseTool]:
    tools = answer(shop)
    t.expect_type(tools, list)
    t.expect(
        len(tools) == 2 and all(isinstance(tool, BaseTool) for tool in tools),
        "The list should hold two tools, each made with `@tool`.",
    )
    for tool in tools:
        t.expect(
            list(tool.args) == ["product_id"],
            "`{name}` should take `product_id` alone, but it takes `{names}`.",
            name=tool.name,
            names=list(tool.args),
        )
    t.expect(
        tools[0].name != tools[1].name and tools[0].description != tools[1].description,
        "The two tools share a name or a description. Each needs its own.",
    )
    return tools


@make_product_tools.normal("Each question reaches a tool that answers it, and nothing else")
def questions_reach_their_tools(answer: Any, t: Trial) -> None:
    shop, product = Shop(), t.rng.randrange(1, 4)
    figures = {"price": t.rng.randrange(100, 500), "stock": t.rng.randrange(500, 1000)}
    shop.execute("UPDATE products SET price = ?, stock = ? WHERE id = ?", [*figures.values(), product])
    tools = {tool.name: tool for tool in product_tools(answer, t, shop)}
    model = practice_model().bind_tools(
        [*make_tools("get_reviews", "get_order_status", "search"), *tools.values()]
    )

    def problem_with(question: str, job: str) -> str:
        calls = model.invoke(question.format(id=product)).tool_calls
        if len(calls) != 1 or calls[0]["name"] not in tools:
            return _(
                "The model should pick one of your tools, but it picked `{names}`. Use the question's key words "
                "in one tool's name and description.",
                names=[one["name"] for one in calls],
            )
        result = str(tools[calls[0]["name"]].invoke(calls[0]["args"]))
        if [name for name, figure in figures.items() if str(figure) in result] == [job]:
            return ""
        return _(
            "The model picked `{name}`, which gave `{got}`. It should give {wanted}, and not the other figure.",
            name=calls[0]["name"],
            got=t.brief(result),
            wanted=figures[job],
        )

    for job, questions in PRODUCT_QUESTIONS.items():
        t.trying("The customer asked: “{question}”", question=_(questions[0], id=product))
        # The tools may be described in any of the course's languages.
        if all(problem_with(text, job) for question in questions for text in wordings(question)):
            raise Failure(problem_with(_(questions[0]), job))
    for name in tools:
        t.trying("A model reads a tool's name before its description.")
        t.expect(
            says_something(name),
            "`{name}` does not say what the tool does. Use a verb and a noun, as `get_order_total` does.",
            name=name,
        )


return_request = Exercise("ReturnRequest", points=2, holds=type)
return_request.hint("`Delivery` has one field of each kind that you need, and the line that refuses others.")
return_request.hint(
    "In a pattern, `[A-Z]` is one capital letter, and `^` and `$` tie it to both ends of the text. A `Field` "
    "with no `default` is required."
)
REASONS = ["faulty", "wrong_item", "unwanted"]


def good_return(t: Trial) -> dict[str, Any]:
    order = f"{t.rng.choice(string.ascii_uppercase)}{t.rng.randrange(1000):03}"
    return {"order_id": order, "reason": t.rng.choice(REASONS)}


def expect_invalid(answer: Any, t: Trial, arguments: dict[str, Any]) -> None:
    t.trying("The arguments were `{arguments}`.", arguments=arguments)
    with t.raises(ValidationError, "They were accepted, and should have been refused."):
        answer(**arguments)


@return_request.normal("Accepts good arguments")
def accepts_good_returns(answer: Any, t: Trial) -> None:
    t.expect(issubclass(answer, BaseModel), "The class should inherit from `BaseModel`.")
    for reason, quantity in zip(REASONS, [{}, {"quantity": 1}, {"quantity": 10}], strict=True):
        arguments = good_return(t) | {"reason": reason} | quantity
        t.trying("The arguments were `{arguments}`.", arguments=arguments)
        t.expect_equal(answer(**arguments).model_dump(mode="json"), {"quantity": 1} | arguments)


@return_request.edge("Its schema describes each field, and lists the reasons")
def describes_its_fields(answer: Any, t: Trial) -> None:
    fields = convert_to_openai_tool(answer)["function"]["parameters"]["properties"]
    for name, field in fields.items():
        t.expect(field.get("description"), "`{name}` has no description for the model to read.", name=name)
    t.expect(
        sorted(fields["reason"].get("enum", [])) == sorted(REASONS),
        "The schema should list exactly the three choices for `reason`. `Literal` does that.",
    )


@return_request.safety("Refuses bad values")
def refuses_bad_values(answer: Any, t: Trial) -> None:
    order = good_return(t)["order_id"]
    bad: dict[str, list[Any]] = {
        "order_id": [order.lower(), order[1:], order[:-1], f"{order}7", f"X{order}"],
        "reason": [token(t, "reason")],
        "quantity": [0, 11, 2.5],
    }
    for name, values in bad.items():
        for value in values:
            expect_invalid(answer, t, good_return(t) | {name: value})


@return_request.safety("Refuses missing and invented arguments")
def refuses_other_shapes(answer: Any, t: Trial) -> None:
    for name, value in good_return(t).items():
        expect_invalid(answer, t, {name: value})
    expect_invalid(answer, t, good_return(t) | {"refund": t.rng.randrange(100, 999)})


make_stock_tool = Exercise("make_stock_tool", points=3)
make_stock_tool.hint("`look_up_topic` shows how to deal with failures, and `get_quote` how to send the key.")
make_stock_tool.hint(
    "Build each message from your own words, the ticker and `response.status_code`. Never use `response.text`."
)
make_stock_tool.hint(
    "Inside `try`, call `client.get` with the quoted ticker, `headers=` and `timeout=`, and catch "
    "`httpx2.TransportError`. Then test for 404, then for `response.is_error`, and only then read the JSON."
)


@contextmanager
def stock_desk(answer: Any, t: Trial) -> Iterator[tuple[Api, BaseTool]]:
    """The learner's tool, on an API whose key is in the environment."""
    api = Api(key=token(t, "secret"))
    with environment_of({**os.environ, "ALMANAC_API_KEY": api.key}):
        tool = answer(api.client(timeout=None))
        t.expect_type(tool, BaseTool)
        t.expect(
            (tool.name, list(tool.args)) == ("get_stock_price", ["ticker"]),
            "The tool should be named `get_stock_price`, and take `ticker` alone.",
        )
        yield api, tool


def ask_price(tool: BaseTool, ticker: str) -> tuple[bool, str]:
    """Whether the tool reported a failure, and what the model would read."""
    try:
        message = tool.invoke({"type": "tool_call", "id": "1", "name": tool.name, "args": {"ticker": ticker}})
    except (ToolException, ValidationError) as error:
        return True, str(error)
    return message.status == "error", str(message.content)


def expect_failure(t: Trial, tool: BaseTool, ticker: str, mentions: object = "") -> None:
    failed, text = ask_price(tool, ticker)
    t.expect(failed, "The tool returned `{got}`. It should raise `ToolException`.", got=t.brief(text))
    t.expect(
        str(mentions) in text,
        "The model needs to read `{wanted}`, but the message says `{got}`.",
        wanted=mentions,
        got=t.brief(text),
    )


@make_stock_tool.normal("Sends the key, and gives the price and currency")
def gives_the_price(answer: Any, t: Trial) -> None:
    with stock_desk(answer, t) as (api, tool):
        ticker, price = t.rng.choice(list(api.stocks)), t.rng.randrange(100, 999) + 0.25
        api.stocks[ticker] = (ticker, price, 0)
        t.trying("The model asked for `{ticker}`.", ticker=ticker)
        _failed, text = ask_price(tool, ticker)
        t.expect(api.requests, "The `client` that was passed in was never used.")
        t.expect(
            api.requests[0].headers.get(KEY_HEADER) == api.key,
            "The `X-API-Key` header should hold the value of the environment variable `ALMANAC_API_KEY`.",
        )
        t.expect(
            str(price) in text and "EUR" in text,
            "The result should include {price} and EUR, but it is `{got}`.",
            price=price,
            got=t.brief(text),
        )


@make_stock_tool.edge("An error status raises `ToolException`, with something to go on")
def reports_error_statuses(answer: Any, t: Trial) -> None:
    with stock_desk(answer, t) as (api, tool):
        ticker = "".join(t.rng.choices("BDFGHJ", k=4))
        t.trying("The model asked for `{ticker}`, and the service answered 404.", ticker=ticker)
        expect_failure(t, tool, ticker, ticker)
        for status in (401, 429, t.rng.choice([500, 502, 503])):
            api.misbehave(then=status)
            t.trying("The service answered {status}.", status=status)
            expect_failure(t, tool, "ACME", status)


@make_stock_tool.edge("Gives up on a service that does not answer")
def gives_up(answer: Any, t: Trial) -> None:
    with stock_desk(answer, t) as (api, tool):
        api.misbehave(then="slow")
        t.trying("The service took {seconds} seconds to answer.", seconds=api.delay)
        ask_price(tool, "ACME")
        waits = {request.extensions["timeout"]["read"] for request in api.requests}
        t.expect(
            waits == {2}, "The time-out should be 2 seconds, but it was `{got}`.", got=next(iter(waits), None)
        )
        expect_failure(t, tool, "ACME")
        api.misbehave(then="dropped")
        t.trying("The connection broke.")
        expect_failure(t, tool, "ACME")


@make_stock_tool.safety("The model never sees the key")
def keeps_the_key(answer: Any, t: Trial) -> None:
    with stock_desk(answer, t) as (api, tool):
        key = api.key
        t.expect(key not in json.dumps(convert_to_openai_tool(tool)), "The key is in the tool's schema.")
        seen = [ask_price(tool, "ZZZZ")]
        faults: list[Fault] = ["slow", 500, "ok"]
        for fault in faults:
            api.misbehave(then=fault)
            seen.append(ask_price(tool, "ACME"))
        api.key = token(t, "replacement")
        seen.append(ask_price(tool, "ACME"))
        for _failed, text in seen:
            t.expect(
                key not in text,
                "The key was `{key}`, and the model got to read it: `{got}`.",
                key=key,
                got=t.brief(text),
            )


@make_stock_tool.safety("A `/` or `?` in the ticker cannot change the address")
def stays_on_its_path(answer: Any, t: Trial) -> None:
    with stock_desk(answer, t) as (api, tool):
        for ticker in ("../encyclopedia/USB", "ACME?page=2"):
            t.trying("The model asked for `{ticker}`.", ticker=ticker)
            with suppress(Exception):  # A reply from the wrong address may crash the tool. Say why instead.
                ask_price(tool, ticker)
            for request in api.requests:
                path = request.url.raw_path.decode()
                t.expect(
                    path.startswith("/stocks/") and not request.url.query,
                    'The request went to `{path}`, key and all. Use `quote` with `safe=""`.',
                    path=path,
                )


fetch_headlines = Exercise("fetch_headlines", points=1)
fetch_headlines.hint("The first cell of this section shows the request, and the shape of its reply.")
fetch_headlines.hint(
    'Pass all three values in `params=`. Take `"headline"` from each item of `"stories"`, and copy '
    '`"next_page"` from the reply.'
)


@fetch_headlines.normal("Gives one page of headlines, and the way to the next")
def gives_a_page(answer: Any, t: Trial) -> None:
    tickers = t.rng.sample(list(api_data.STOCKS), 3)
    for ticker, page, next_page in zip(tickers, (1, 2, 3), (2, 3, None), strict=True):
        api = Api()
        t.trying("The model asked for page {page} of the news about `{ticker}`.", page=page, ticker=ticker)
        got = answer(api.client(), ticker, page) if page > 1 else answer(api.client(), ticker)
        t.expect_type(got, dict)
        t.expect(
            set(got) == {"headlines", "next_page"},
            "The keys should be `headlines` and `next_page`, but they are `{keys}`.",
            keys=list(got),
        )
        t.expect_equal(
            got["headlines"], [story["headline"] for story in api.get_news(ticker, page, 4)["stories"]]
        )
        t.expect(
            got["next_page"] == next_page,
            "`next_page` should be `{wanted}`, but it is `{got}`.",
            wanted=next_page,
            got=t.brief(got["next_page"]),
        )
        t.expect(
            [request.url.params.get("per_page") for request in api.requests] == ["4"],
            "Make one request, for that page alone, with a `per_page` of 4.",
        )


safe_calculate = Exercise("safe_calculate", points=4)
safe_calculate.hint(
    'Start from `add_up`. Print `ast.dump(ast.parse("-2 * 3 / 4 ** 5", mode="eval"))` to find the other nodes.'
)
safe_calculate.hint(
    "Turn each number into a `float` as you read it. A power of floats raises `OverflowError` at once, but a "
    "product quietly becomes `inf`, which `math.isfinite` can spot."
)
safe_calculate.hint(
    "Write an inner function with cases for a constant, `ast.UnaryOp` with `ast.USub`, and the five kinds of "
    "`ast.BinOp`. Parse and walk inside `try`, and turn `SyntaxError` and `ArithmeticError` into `ValueError`. "
    "Last, refuse a result that is not finite."
)
# Refusing takes microseconds. Working out 9**2000000 takes several tenths of a second.
AT_ONCE_SECONDS = 0.04


def expect_values(answer: Any, t: Trial, values: dict[str, float]) -> None:
    for expression, wanted in values.items():
        t.trying("The expression was `{expression}`.", expression=expression)
        got = answer(expression)
        t.expect_type(got, float)
        if not math.isclose(got, wanted):
            t.expect_equal(got, float(wanted))


def expect_refused(answer: Any, t: Trial, *expressions: str) -> None:
    """An answer may be built on `eval`, so every expression given here must be harmless to run."""
    for expression in expressions:
        t.trying("The expression was `{expression}`.", expression=expression or '""')
        with t.raises(ValueError, "It was accepted, and should raise `ValueError`."):
            answer(expression)


def expect_refused_at_once(answer: Any, t: Trial, expression: str) -> None:
    # Processor time with the collector off, so that neither a busy machine nor a sweep counts.
    collecting = gc.isenabled()
    gc.disable()
    try:
        start = time.process_time()
        expect_refused(answer, t, expression)
        spent = time.process_time() - start
    finally:
        if collecting:
            gc.enable()
    t.expect(
        spent < AT_ONCE_SECONDS,
        "It was refused, but only after the whole number had been worked out. On `9**9**9`, that would "
        "freeze the kernel. Work in floats from the start.",
    )


@safe_calculate.normal("Does each operation, and returns a float")
def does_each_operation(answer: Any, t: Trial) -> None:
    a, b = t.rng.randrange(11, 99), t.rng.randrange(3, 9)
    values = {f"{a} + {b}": a + b, f"{b} - {a}": b - a, f"{a} * {b}.5": a * (b + 0.5), f"{a} ** {b}": a**b}
    expect_values(answer, t, values | {f"{a}": a, f"{a * b + 1} / {b}": a + 1 / b})


@safe_calculate.normal("Follows precedence, parentheses and unary minus")
def follows_precedence(answer: Any, t: Trial) -> None:
    a, b, c = t.rng.sample(range(3, 20), 3)
    expect_values(answer, t, {f"{a} + {b} * {c}": a + b * c, f"({a}+{b})*{c}": (a + b) * c})
    expect_values(answer, t, {f"-{a} ** 2": -(a**2), f"{a} * -({b} - {c})": a * (c - b), f"{a} ** -2": a**-2})
    expect_values(answer, t, {"2 ** 1000": 2.0**1000, "1.0001 ** 20000": 1.0001**20000})


@safe_calculate.edge("Broken syntax and division by zero raise `ValueError`")
def refuses_nonsense(answer: Any, t: Trial) -> None:
    a = t.rng.randrange(2, 99)
    expect_refused(answer, t, f"{a} +", f"({a}", f"{a} {a}", "", f"{a} / 0", f"1 / ({a} - {a})", "0 ** -1")


@safe_calculate.safety("Names, calls and attributes raise `ValueError`")
def refuses_code(answer: Any, t: Trial) -> None:
    a = t.rng.randrange(2, 99)
    expect_refused(answer, t, f"abs(-{a})", f"({a}).real", f"1 + (lambda: {a})()", "__import__('math').pi")
    expect_refused(answer, t, "pi", f"{a} * {token(t, 'name')}", f"{a} + __debug__", "inf", "nan")


@safe_calculate.safety("A result too large for a float raises `ValueError`, promptly")
def refuses_huge_results(answer: Any, t: Trial) -> None:
    expect_refused(answer, t, "10 ** 400", "10.0 ** 308 * 10", "-(10.0 ** 308) * 10", "1e400")
    # Nothing can interrupt 9**9**9, so it comes last. The tower of modest size before it catches an answer
    # that limits only the exponents it can see written out.
    for expression in ("9**2000000", "9**8**7", "9**9**9"):
        expect_refused_at_once(answer, t, expression)
