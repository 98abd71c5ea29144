"""The practice model is right, or says that it cannot."""

from collections import Counter

import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import LLMToolSelectorMiddleware, SummarizationMiddleware
from langchain_core.messages import AIMessage, HumanMessage

from shared.models import practice_model
from shared.shop import Shop
from shared.tools import make_tools
from shared.translation import using_language
from tests.commands import thorough
from tests.generated_questions import order_questions, refund_order, sums, verdict

OPERATIONS = ("add", "multiply", "exponentiate")
ADVICE = "`python start.py model`."


def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return f"Sunny in {city}."


def convert_time(source_timezone: str, time: str, target_timezone: str) -> str:
    """Convert a time between timezones."""
    return "Converted."


def pay_invoice(invoice_id: str, amount: float) -> str:
    """Pay an invoice."""
    return "Paid."


def add_to_cart(product_id: int, quantity: int) -> str:
    """Add a product to the cart."""
    return "Added."


def price(product_id: int) -> str:
    """Price of a product."""
    return "45.5"


def chat(tools, *questions, middleware=()):
    """The calls made for the last question, and the reply to it."""
    tools = [make_tools(one, shop=Shop())[0] if isinstance(one, str) else one for one in tools]
    agent, messages = create_agent(practice_model(), tools, middleware=middleware), []
    for question in questions:
        asked = len(messages)
        messages = agent.invoke({"messages": [*messages, HumanMessage(question)]})["messages"]
    calls = [one for message in messages[asked:] for one in getattr(message, "tool_calls", [])]
    return [(one["name"], *one["args"].values()) for one in calls], messages[-1].text


DESK = ("get_order_status", "get_return_policy", refund_order)


@pytest.mark.parametrize(
    ("tools", "question", "wanted"),
    [
        (["calculator"], "What is 1 + 2 + 3?", ("calculator", "1 + 2 + 3")),
        (["calculator"], "What is .5 * 10?", ("calculator", "0.5 * 10")),
        (["calculator"], "What is 1,000 x 3?", ("calculator", "1000 * 3")),
        (["calculator"], "¿Cuánto es 12,5 * 4?", ("calculator", "12.5 * 4")),
        (OPERATIONS, "What is .5 * 10?", ("multiply", 0.5, 10)),
        (OPERATIONS, "¿Cuánto es 12,5 * 4?", ("multiply", 12.5, 4)),
        (OPERATIONS, "¿Cuánto es 7 elevado a 2?", ("exponentiate", 7, 2)),
        (["create_note"], "Create a note saying do not ship 5", ("create_note", "do not ship 5")),
        ([add_to_cart], "Add product 2 to the cart, quantity 3", ("add_to_cart", 2, 3)),
        ([price], "What is the price of product 2?", ("price", 2)),
        (DESK, "Where is order 59?", ("get_order_status", "59")),
        (DESK, "My order A100 hasn't come. Where is it?", ("get_order_status", "A100")),
        (["search"], "Search for why my headphones do not pair", ("search", "why my headphones do not pair")),
        (
            [convert_time],
            'Convert "16:30" from "Europe/London" to "Asia/Tokyo"',
            ("convert_time", "Europe/London", "16:30", "Asia/Tokyo"),
        ),
    ],
)
def test_it_serves_what_it_can_read_whole(tools, question, wanted):
    calls, reply = chat(tools, question)
    assert calls == [wanted]
    assert ADVICE not in reply


@pytest.mark.parametrize(
    ("tools", "question", "named"),
    [
        (OPERATIONS, "What is 1 + 2 + 3?", "1 + 2 + 3"),
        (OPERATIONS, "two hundred plus five", "two hundred"),
        (OPERATIONS, "Multiply 393 by 12.25, then subtract 5", "“subtract 5”"),
        ([*OPERATIONS, "divide"], "Add 3 and 5, then divide by 2", "“divide by 2”"),
        (["divide"], "Divide 5 into 10", "5 into 10"),
        (["calculator"], "What is half of 4 * 6?", "half"),
        (["calculator"], "¿Cuánto es 2 * 3 + 1.000?", "1.000"),
        (DESK, "My order isn't A100, it's A101", "“isn't”"),
        (DESK, "Don't refund A102, just tell me where it is", "“Don't”"),
        (DESK, "Refund order A102. No, wait.", "“No”"),
        (DESK, "Refund 10 euros of order A102", "“10”"),
        (["delete_record"], "Delete 3 records", "“3”"),
        (DESK, "Stop the refund of order A102", "the refund"),
        (DESK, "Where is my refund for order A102?", "my refund"),
        (OPERATIONS, "Add 2 + 3 and also one", "“one”"),
        (OPERATIONS, "Sum from 1 to 30", "1 to 30"),
        (["reset_database"], "Do not reset the database", "“not”"),
        ([pay_invoice], "Pay two hundred on invoice F9", "“hundred”"),
        pytest.param(DESK, f"Refund order A102.{' Well.' * 400} Or rather, don't.", "…", id="too long"),
        (DESK, "Sing a song", "I was offered"),
        ([], "Sing a song", "no tool"),
    ],
)
def test_it_calls_nothing_and_names_what_it_cannot_use(tools, question, named):
    calls, reply = chat(tools, question)
    assert calls == []
    assert named in reply
    assert reply.endswith(ADVICE)


@pytest.mark.parametrize(
    ("tools", "question"),
    [
        (DESK, "I paid 59 euros for my order, where is it?"),
        (DESK, "I need my order ASAP"),
        (DESK, "I placed an order 15 days ago"),
    ],
)
def test_it_asks_for_an_id_rather_than_take_something_else_for_one(tools, question):
    calls, reply = chat(tools, question)
    assert calls == []
    assert reply.endswith("_id.")


def test_a_look_up_goes_ahead_and_owns_up_to_a_stray_number():
    calls, reply = chat(DESK, "I paid 59 euros for order A100, where is it?")
    assert calls == [("get_order_status", "A100")]
    assert "has shipped" in reply and "“59”" in reply


@pytest.mark.parametrize(
    ("tools", "said", "wanted"),
    [
        (DESK, ["Where is my order?", "A103"], [("get_order_status", "A103")]),
        (
            DESK,
            ["I paid 59 euros for my order, where is it?", "It's A103, thanks"],
            [("get_order_status", "A103")],
        ),
        (DESK, ["¿Dónde está mi pedido?", "Es el pedido A103"], [("get_order_status", "A103")]),
        (["delete_record"], ["Delete a record", "7"], [("delete_record", 7)]),
        ([get_weather], ["What is the weather?", "New York"], [("get_weather", "New York")]),
        ([pay_invoice], ["Pay my invoice", "F9", "120"], [("pay_invoice", "F9", 120)]),
        (DESK, ["I want a refund", "Where is A103?"], [("get_order_status", "A103")]),
        (DESK, ["I want a refund", "Not A103"], []),
        (DESK, ["I want a refund", "Thanks", "A103"], []),
        (DESK, ["Where is order A102?", "It is A101, not A100", "Refund that order"], []),
        ([get_weather], ["What is the weather?", "Tell me a joke"], []),
        (OPERATIONS, ["What is 3 + 4?", "Multiply that by 2"], []),
    ],
)
def test_it_takes_an_answer_to_its_own_question_and_nothing_else_for_one(tools, said, wanted):
    assert chat(tools, *said)[0] == wanted


@pytest.mark.parametrize("others", [[], ["add", "get_order_status"]])
def test_it_selects_tools_by_their_descriptions(others):
    selector = LLMToolSelectorMiddleware(max_tools=1)
    calls, _reply = chat([*others, get_weather], "What is the weather in Oslo?", middleware=[selector])
    assert calls == [("get_weather", "Oslo")]


@thorough
def test_it_fails_aloud_rather_than_let_a_refusal_replace_the_conversation():
    summarizer = SummarizationMiddleware(practice_model(), trigger=("messages", 3), keep=("messages", 1))
    agent = create_agent(practice_model(), middleware=[summarizer])
    with pytest.raises(openai.BadRequestError, match=r"cannot summarize.*start\.py model"):
        agent.invoke({"messages": [HumanMessage("Hi"), AIMessage("Hello!"), HumanMessage("Thanks")]})


def test_it_declines_in_the_language_of_the_question():
    with using_language("en"):
        assert "Solo comparo palabras" in chat(DESK, "Mi pedido no es el A100, es el A101")[1]


@pytest.mark.parametrize(
    ("questions", "tools", "at_least"),
    [
        (list(sums(0, 100)), [["calculator"]], 20),
        (list(sums(0, 100)), [OPERATIONS], 20),
        (list(order_questions(0, 50)), [DESK[:2], refund_order], 15),
    ],
    ids=["calculator", "operations", "orders"],
)
def test_it_states_nothing_false_and_serves_the_plain_ones(questions, tools, at_least):
    verdicts = [(verdict(question, *tools), question.text) for question in questions]
    assert [text for outcome, text in verdicts if outcome == "wrong"] == []
    assert Counter(outcome for outcome, _text in verdicts)["right"] >= at_least
