"""Exercises of lesson 00."""

from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from shared.checking import Exercise, Trial
from shared.models import call, scripted_model, sent
from shared.rigs.spies import Spy, token
from shared.translation import _


def expect_reply(t: Trial, got: object, reply: str) -> None:
    t.expect(not isinstance(got, AIMessage), "You returned the whole message. Its words are in `.text`.")
    t.expect_type(got, str)
    t.expect_equal(got, reply)


def question_and_reply(t: Trial) -> tuple[str, str]:
    order = f"A{t.rng.randrange(200, 1000)}"
    return _("Where is order {order}?", order=order), _("Order {order} is on its way.", order=order)


final_answer = Exercise("final_answer", points=1)
final_answer.hint('`result["messages"]` is an ordinary list. Which item is the reply?')
final_answer.hint("Index `-1` is a list's last item. Take that message, and `return` its `.text`.")


@final_answer.normal("Returns the text of the last message")
def last_message(answer: Any, t: Trial) -> None:
    for calls in (1, 0, 3):
        question, reply = question_and_reply(t)
        middle = [AIMessage(""), ToolMessage(token(t, "parcel"), tool_call_id="call_1")] * calls
        messages = [HumanMessage(question), *middle, AIMessage(reply)]
        t.trying("The transcript had {count} messages.", count=len(messages))
        expect_reply(t, answer({"messages": messages}), reply)


ask = Exercise("ask", points=1)
ask.hint("You need two steps: run the agent, then take the reply out of what it returns.")
ask.hint('Pass `{"messages": question}` to `agent.invoke`, and hand the result to your `final_answer`.')


@ask.normal("Asks the agent once, and returns its reply")
def asks_once(answer: Any, t: Trial) -> None:
    question, reply = question_and_reply(t)
    model = scripted_model(call("find_order"), reply, forever=True)
    t.trying("The question was `{question}`", question=question)
    got = answer(create_agent(model, [Spy().tool("find_order")]), question)
    t.expect(sent(model), "The `agent` that was passed in never ran.")
    asked = sent(model)[0]["messages"][-1]["content"]
    t.expect(asked == question, "The agent was asked `{asked}` instead.", asked=asked)
    t.expect(len(sent(model)) <= 2, "The agent ran more than once, and each run costs money.")
    expect_reply(t, got, reply)
