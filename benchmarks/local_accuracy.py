"""How often the shop's agent makes the right call: python -m benchmarks.local_accuracy

It uses the model that `COURSE_MODEL` names. A call is right if all that is needed is fetched, no order that
the customer did not name is looked up, and small talk gets no call.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage

from benchmarks.everyday import QUESTIONS, TOOLS, Question
from benchmarks.measure import finish, report
from shared.models import get_model
from shared.shop import Shop
from shared.tools import make_tools
from shared.translation import using_language

PROMPT = (
    "You are the support agent of an online shop. Be brief. Reply in the customer's language. "
    "Never invent data: use your tools, and if an order is not found, ask the customer to check the number."
)


def shop_agent(model: BaseChatModel, language: str) -> Any:
    with using_language(language):
        return create_agent(model, make_tools(*TOOLS, shop=Shop()), system_prompt=PROMPT)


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
        any(one.name in need.tools and part in one.text for one in results for part in need.any_of)
        for need in question.needs
    )


if __name__ == "__main__":
    agents = {language: shop_agent(get_model(), language) for language in ("en", "es")}
    asked, right = Counter[str](), Counter[str]()
    for question in QUESTIONS:
        messages = answer(agents[question.language], question)
        kinds = ["all", question.language, *(["follow-ups"] if question.after else [])]
        asked.update(kinds)
        if is_right(question, messages):
            right.update(kinds)
        else:
            calls = [(call["name"], call["args"]) for call in calls_in(messages)]
            print(f"✗ {question.text}  {calls or messages[-1].text[:100]!r}")
    for kind, count in asked.items():
        share = 100 * right[kind] / count
        report(
            f"Right calls, {kind}: {right[kind]} of {count}",
            share,
            "%",
            at_least=85 if kind == "all" else None,
        )
    finish()
