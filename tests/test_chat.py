"""The chat panel, driven through its widgets."""

import asyncio
import functools

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt

from shared import delivery
from shared.checking import todo
from shared.models import call, http_error, scripted_model, sent
from shared.rigs.spies import Spy
from shared.views import chat as chat_module
from shared.views import panel, working_panel
from shared.views.chat import chat, open_chat


def in_a_loop(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr(chat_module, "LAST_LETTERS_SECONDS", 0)
    monkeypatch.setattr(working_panel, "DOUBLE_CLICK_SECONDS", 0)
    for target in ("IPython.display.display", "shared.views.panel.display"):
        monkeypatch.setattr(target, lambda bundle, **_options: bundles.append(bundle))
    return bundles


def agent_on(model, spy=None, mode="per_call", extra=()):
    tools = [(spy or Spy()).tool(name) for name in ("refund", "redirect")]
    approval = HumanInTheLoopMiddleware({"refund": True, "redirect": True}, interrupt_mode=mode)
    return create_agent(model, tools, middleware=[*extra, approval], checkpointer=InMemorySaver())


async def settled(opened):
    assert await asyncio.to_thread(opened.panel.job.ended.wait, 10)
    return opened.panel.refresh()


async def enter(opened, words):
    opened.box.value = words
    opened.box._handle_custom_msg({"event": "submit"}, [])
    return await settled(opened)


async def press(opened, button):
    button.click()
    return await settled(opened)


@in_a_loop
async def test_enter_and_the_button_send_and_the_newest_is_on_top():
    model = scripted_model("first reply", "second reply")
    opened = await open_chat(agent_on(model))
    await enter(opened, "one")
    opened.box.value = "two"
    screen = (await press(opened, opened.send)).plain
    assert screen.index("second reply") < screen.index("first reply")
    assert opened.box.value == ""
    assert len(sent(model)[-1]["messages"]) == 3


@in_a_loop
async def test_a_blank_message_is_not_sent():
    model = scripted_model("reply")
    await enter(await open_chat(agent_on(model)), "  ")
    assert sent(model) == []


@pytest.mark.parametrize("mode", ["per_call", "batched"])
@in_a_loop
async def test_each_paused_call_gets_its_own_decision(mode):
    spy, model = Spy(), scripted_model([call("refund"), call("redirect")], "done")
    opened = await open_chat(agent_on(model, spy, mode), opening="both")
    first = opened.talk.waiting[0].name
    assert "Call 2 of 2" in (await press(opened, opened.approve)).plain
    assert spy.ran == []
    assert "done" in (await press(opened, opened.reject)).plain
    assert spy.ran == [first]
    assert opened.approve.disabled and not opened.send.disabled


@in_a_loop
async def test_a_pause_takes_no_message_and_a_double_click_decides_once():
    spy, model = Spy(), scripted_model(call("refund"), call("redirect"), "done")
    opened = await open_chat(agent_on(model, spy), opening="refund")
    assert "Approve or reject first" in (await enter(opened, "hello?")).plain
    assert (opened.box.value, opened.box.disabled, len(sent(model))) == ("hello?", False, 1)
    opened.approve.click()
    await press(opened, opened.approve)
    assert spy.ran == ["refund"]


@in_a_loop
async def test_each_user_has_their_own_context_and_thread():
    seen = []

    @wrap_model_call
    async def note(request, handler):
        seen.append((request.runtime.context, len(request.messages)))
        return await handler(request)

    model = scripted_model(call("refund"), "reply", forever=True)
    opened = await open_chat(agent_on(model, extra=[note]), {"Sam": "staff", "Ana": "customer"}, "refund")
    opened.user.value = "Ana"
    await enter(opened, "hello")
    opened.user.value = "Sam"
    await press(opened, opened.approve)
    await press(opened, opened.restart)
    await enter(opened, "again")
    assert seen == [("staff", 1), ("customer", 1), ("staff", 3), ("staff", 1)]


@in_a_loop
async def test_everyones_words_are_shown_as_text():
    markup = "<img src=x onerror=alert(1)>"
    model = scripted_model(markup, call("refund", note=markup))
    opened = await open_chat(agent_on(model), opening=markup, log=[{markup: markup}])
    html = (await enter(opened, markup)).html
    assert "<img" not in html and "&lt;img" in html


@in_a_loop
async def test_an_error_is_a_card_and_the_chat_goes_on():
    opened = await open_chat(agent_on(scripted_model(http_error(500, "down"), "back")))
    assert "500: down" in (await enter(opened, "one")).plain
    screen = (await enter(opened, "two")).plain
    assert "back" in screen and "500" not in screen


@in_a_loop
async def test_a_pause_of_another_kind_is_a_card():
    @wrap_model_call
    async def asks(request, handler):
        interrupt("Receipt?")

    opened = await open_chat(agent_on(scripted_model("reply"), extra=[asks]))
    assert "not for `HumanInTheLoopMiddleware`: 'Receipt?'" in (await enter(opened, "one")).plain
    assert opened.approve.disabled


@in_a_loop
async def test_the_still_picture_shows_the_opening_and_its_pause(shown):
    await chat(agent_on(scripted_model(call("refund", order_id="A101"))), opening="Refund it.")
    [bundle] = shown
    assert panel.WIDGET_VIEW in bundle
    assert all(
        part in bundle["text/plain"] for part in ("Refund it.", "Approve or reject?", "order_id='A101'")
    )


@in_a_loop
async def test_an_unfinished_or_broken_agent_gets_a_card(shown):
    @wrap_model_call
    async def unfinished(request, handler):
        todo()

    async def not_started():
        todo()

    await chat(not_started)
    await chat(agent_on(scripted_model("reply"), extra=[unfinished]), opening="hello")
    await chat(lambda: None)
    assert ["not ready" in bundle["text/plain"] for bundle in shown] == [True, True, False]
    assert "Is a return missing?" in shown[-1]["text/plain"]


@in_a_loop
async def test_grading_builds_nothing(shown, monkeypatch):
    monkeypatch.setenv(delivery.VARIABLE, "grade")
    built = []
    await chat(lambda: built.append(1))
    assert (built, shown) == ([], [])


@in_a_loop
async def test_a_run_that_was_broken_off_can_be_tried_again_in_the_next_chat():
    spy = Spy()
    agent = agent_on(scripted_model(call("refund"), http_error(500, "down"), "back"), spy)
    first = await open_chat(agent, opening="refund")
    await press(first, first.approve)
    opened = await open_chat(agent, opening="refund")
    assert opened.approve.disabled and not opened.retry.disabled
    assert "back" in (await press(opened, opened.retry)).plain
    assert spy.ran == ["refund"]
