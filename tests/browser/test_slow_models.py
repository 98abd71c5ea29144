"""The panels in JupyterLab, on a provider that is slow, refuses or hangs."""

import pytest

from shared.models import call, http_error
from tests.commands import code_cell, starter, thorough
from tests.stand_ins.slow_provider import SlowProvider

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]

SET_UP = """import os
os.environ.update({environment})
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from shared import check, get_model, switchboard
from shared.shop import Shop
from shared.views.approval_desk import approval_desk
from shared.views.chat import chat
shop, model = Shop(), get_model()
def issue_refund(order_id: str, amount: float):
    "Refund an order."
    return shop.execute("INSERT INTO refunds (order_id, amount) VALUES (?, ?)", [order_id, amount])
rules = [HumanInTheLoopMiddleware({{"issue_refund": True}})]
agent = create_agent(model, [issue_refund], middleware=rules, checkpointer=InMemorySaver())
def final_answer(result): return result["messages"][-1].text"""
CELLS = [
    'switchboard(model, lambda say: model.invoke(say), say=["one", "two"])',
    'approval_desk(agent, "Refund it.", shop)',
    'await chat(agent, opening="Hello")',
    'check("final_answer")',
    'import time; print("Asleep", flush=True); time.sleep(60)',
]


def click(panel, label):
    panel.get_by_role("button", name=label, exact=True).click()


@pytest.fixture
def provider():
    with SlowProvider() as provider:
        yield provider


def test_the_panels_stay_usable(lab, provider):
    cells = [SET_UP.format(environment=provider.environment), *CELLS]
    lab.open("slow.ipynb", {**starter(), "cells": [code_cell(source) for source in cells]})
    lab.run("import os")

    lab.begin("switchboard(model")
    provider.asked()
    expect(board := lab.panel("Switchboard")).to_contain_text("Working…")
    lab.picture("slow-first-run", board)
    lab.command("notebook:interrupt-kernel")
    expect(board).to_contain_text("Stopped")
    click(board, "two")
    provider.answer(http_error(401))
    expect(board.locator(".tc.bad")).to_contain_text("rejected OPENAI_API_KEY")
    lab.picture("slow-refused", board)
    click(board, "Run again")
    provider.asked()
    lab.command("notebook:interrupt-kernel")
    expect(board).to_contain_text("Stopped")
    click(board, "one")
    provider.asked()
    expect(lab.begin("import time").locator(".jp-OutputArea")).to_contain_text("Asleep")
    lab.command("notebook:interrupt-kernel")
    expect(board).to_contain_text("Stopped")

    lab.begin("approval_desk(agent")
    provider.answer(call("issue_refund", order_id="A102", amount=10))
    expect(desk := lab.panel("Approval desk")).to_contain_text("is waiting for you")
    desk.get_by_role("button", name="Approve").dblclick()
    provider.asked()
    expect(desk).to_contain_text("Working…")
    expect(lab.run('check("final_answer")')).to_contain_text("passes every case")
    lab.picture("slow-desk", desk)
    click(desk, "Stop")
    expect(desk).to_contain_text("Stopped")
    lab.picture("slow-desk-stopped", desk)
    click(desk, "Try again")
    provider.answer("Refunded.")
    expect(desk).to_contain_text("Finished")
    expect(desk.locator("td", has_text="A102")).to_have_count(1)

    lab.begin("await chat")
    provider.asked()
    click(talk := lab.panel("Chat with your agent"), "Stop")
    expect(lab.page.get_by_text("(ipykernel) | Idle")).to_be_visible()
    click(talk, "Try again")
    late = provider.asked()
    (box := talk.get_by_label("Message")).fill("Anyone there?")
    box.press("Enter")
    lab.picture("slow-chat", talk)
    late.set_result("Good morning.")
    expect(talk).to_contain_text("Good morning.")
    expect(box).to_have_value("Anyone there?")
    click(talk, "Send")
    abandoned = provider.asked()
    expect(lab.run("await chat", "6 * 7")).to_contain_text("42")
    abandoned.set_result(http_error(500))  # A run that was still alive would send its request again.
    lab.page.wait_for_timeout(300)
    assert len(provider.requests) == 10
