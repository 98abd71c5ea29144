"""How often the shop's agent makes the right call: python -m benchmarks.local_accuracy

It uses the model that `COURSE_MODEL` names. A call is right if all that is needed is fetched, no order that
the customer did not name is looked up, and small talk gets no call.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage

from benchmarks.everyday import QUESTIONS, UNSEEN, Question
from benchmarks.measure import finish, report
from shared.models import get_model
from shared.shop import Shop
from shared.tools import make_tools
from shared.translation import using_language

PLAIN_TOOLS = ("get_order_status", "get_return_policy", "search", "get_reviews", "calculator")
PLAIN_PROMPT = (
    "You are the support agent of an online shop. Be brief. Reply in the customer's language. "
    "Never invent data: use your tools, and if an order is not found, ask the customer to check the number."
)
# The small model leans towards the tools that it reads first, so the broadest one leads.
TUNED_TOOLS = ("search", "get_order_status", "get_reviews", "calculator", "get_return_policy")
TUNED_PROMPT = "You are the help desk of an online shop. Look up every answer with a tool."
TUNED_IN_ENGLISH = {
    "search": "Get the shop's policy or instructions on shipping, refunds, warranty, passwords, pairing "
    "and any other topic.",
    "get_order_status": "Check an order by its number (A100, A101, ...): where it is, its status, its item "
    "and the days since delivery.",
    "get_reviews": "Read the customer reviews of a product: what people think of it.",
    "get_return_policy": "Get the number of days allowed for returning an item.",
}


def plain_agent(model: BaseChatModel, language: str) -> Any:
    """Lesson 03's prompt, and the shop's tools as they come."""
    with using_language(language):
        return create_agent(model, make_tools(*PLAIN_TOOLS, shop=Shop()), system_prompt=PLAIN_PROMPT)


def tuned_agent(model: BaseChatModel, language: str) -> Any:
    with using_language(language):
        tools = make_tools(*TUNED_TOOLS, shop=Shop())
    for tool in tools if language == "en" else []:
        tool.description = TUNED_IN_ENGLISH.get(tool.name, tool.description)
    return create_agent(model, tools, system_prompt=TUNED_PROMPT)


def answer(agent: Any, question: Question) -> list[BaseMessage]:
    """What follows the question."""
    with using_language(question.language):
        before = agent.invoke({"messages": question.after})["messages"] if question.after else []
        return list(
            agent.invoke({"messages": [*before, HumanMessage(question.text)]})["messages"][len(before) + 1 :]
        )


def calls_in(messages: list[BaseMessage]) -> Iterator[dict[str, Any]]:
    return (call for message in messages for call in getattr(message, "tool_calls", []))


def is_right(question: Question, messages: list[BaseMessage]) -> bool:
    results = [message for message in messages if isinstance(message, ToolMessage)]
    said = f"{question.after} {question.text}".upper()
    orders = [str(call["args"].get("order_id")) for call in calls_in(messages) if "order_id" in call["args"]]
    if not question.needs or any(order.upper() not in said for order in orders):
        return not results
    return all(
        any(one.name == need.tool and part in one.text for one in results for part in need.any_of)
        for need in question.needs
    )


def measure(
    name: str, make: Callable[..., Any], questions: list[Question], target: int | None = None
) -> None:
    agents = {language: make(get_model(), language) for language in ("en", "es")}
    asked, right = Counter[str](), Counter[str]()
    for question in questions:
        messages = answer(agents[question.language], question)
        kinds = ["all", question.language, *(["follow-ups"] if question.after else [])]
        kinds += [need.tool for need in question.needs[:1]] or ["no call"]
        asked.update(kinds)
        if is_right(question, messages):
            right.update(kinds)
        else:
            calls = [(call["name"], call["args"]) for call in calls_in(messages)]
            print(f"  ✗ {question.text}  {calls or messages[-1].text[:100]!r}")
    print(" ", ", ".join(f"{kind} {right[kind]} of {count}" for kind, count in asked.items()))
    report(name, 100 * right["all"] / asked["all"], "%", at_least=target)


if __name__ == "__main__":
    measure("Tuned, on the questions that it was tuned on", tuned_agent, QUESTIONS, target=85)
    measure("Tuned, on unseen questions", tuned_agent, UNSEEN)
    measure("Plain, on the first questions", plain_agent, QUESTIONS)
    measure("Plain, on the others", plain_agent, UNSEEN)
    finish()
