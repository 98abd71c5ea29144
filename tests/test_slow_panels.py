"""The panels on a real `ChatOpenAI`, whose provider is slow, refuses or hangs."""

import asyncio
import threading
import time

import ipywidgets
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver

from shared import delivery
from shared.checking import todo
from shared.models import call, get_model, http_error, raw_call, scripted_model, sent
from shared.models.meter import Meter
from shared.rigs.spies import Spy
from shared.settings import during_check
from shared.shop import Shop
from shared.views import chat, job, switchboard, working_panel
from shared.views.approval_desk import approval_desk
from shared.views.blocks import card
from tests.stand_ins.slow_provider import SlowProvider

REFUND = call("issue_refund", order_id="A102", amount=10)
REFUSALS = {400: "400: No.", 401: "rejected OPENAI_API_KEY", 429: "rate limit", 500: "500: No."}


def until(holds, seen=str):
    give_up = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < give_up, seen()
        time.sleep(0.005)


class Learner:
    """Runs cells and clicks in an event loop, as a kernel does, and reads the latest panel."""

    def __init__(self, monkeypatch):
        self.loop, self.shown, self.boxes = asyncio.new_event_loop(), [], []
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        monkeypatch.setattr("shared.views.panel.display", lambda bundle, **_: self.shown.append(bundle))
        monkeypatch.setattr(ipywidgets.VBox, "add_class", lambda box, _name: self.boxes.append(box))

    def run(self, cell):
        async def run():
            result = cell()
            return await result if asyncio.iscoroutine(result) else result

        return asyncio.run_coroutine_threadsafe(run(), self.loop)

    def widgets(self, within=None):
        for child in getattr(within or self.boxes[-1], "children", []):
            yield child
            yield from self.widgets(child)

    def __getitem__(self, label):
        return next(one for one in self.widgets() if getattr(one, "description", "") == label)

    @property
    def screen(self):
        return "".join(one.value for one in self.widgets() if isinstance(one, ipywidgets.HTML))

    def press(self, label):
        self.run(self[label].click).result(20)

    def set(self, label, value):
        self.run(lambda: setattr(self[label], "value", value)).result(20)

    def say(self, words):
        self.set("Message", words)
        self.press("Send")

    def sees(self, words):
        until(lambda: words in self.screen and "Working…" not in self.screen, lambda: self.screen[-1500:])


@pytest.fixture
def learner(monkeypatch):
    monkeypatch.setenv(delivery.VARIABLE, "learner")
    monkeypatch.setattr(chat, "LAST_LETTERS_SECONDS", 0)
    monkeypatch.setattr(switchboard, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(working_panel, "DOUBLE_CLICK_SECONDS", 0)
    yield (learner := Learner(monkeypatch))
    learner.loop.call_soon_threadsafe(learner.loop.stop)


@pytest.fixture
def provider(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for count in ("calls_in_kernel", "tokens_in_kernel"):
        monkeypatch.setattr(Meter, count, 0)
    with SlowProvider() as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        yield provider


def approving(model, tools):
    approval = HumanInTheLoopMiddleware({"issue_refund": True})
    return create_agent(model, tools, middleware=[approval], checkpointer=InMemorySaver())


def refund_tool(shop):
    insert = "INSERT INTO refunds (order_id, amount) VALUES ('A102', 10)"
    return Spy().tool_of("issue_refund", lambda: shop.execute(insert))


def open_panel(learner, kind, agent, shop=None):
    if kind == "desk":
        return learner.run(lambda: approval_desk(agent, "Refund it.", shop or Shop()))
    return learner.run(lambda: chat.chat(agent, opening="Refund it."))


@pytest.fixture(params=["desk", "chat"])
def shop(request, learner, provider):
    """Its refund is waiting for approval."""
    shop = Shop()
    agent = approving(get_model(), [refund_tool(shop)])
    cell = open_panel(learner, request.param, agent, shop)
    provider.answer(REFUND)
    cell.result(20)
    return shop


@pytest.fixture
def spy(learner, provider):
    """Its tool is behind a switchboard, which has had its first answer."""
    spy, model = Spy(), get_model()
    agent = create_agent(model, [spy.tool("delete")])
    cell = learner.run(
        lambda: switchboard.switchboard(model, lambda say: agent.invoke({"messages": say}), say=list("abc"))
    )
    provider.answer("first answer")
    cell.result(20)
    return spy


def threads_end():
    until(lambda: "panel" not in [thread.name for thread in threading.enumerate()])


def test_a_cell_shows_its_panel_at_once_and_ends_with_the_finished_picture(learner, provider):
    cell = open_panel(learner, "desk", approving(get_model(), [Spy().tool("issue_refund")]))
    turn = provider.asked()
    until(lambda: learner.shown)
    assert "Working…" in learner.screen and not cell.done()
    turn.set_result(REFUND)
    cell.result(20)
    assert "is waiting for you" in learner.shown[-1]["text/plain"]


def test_a_late_answer_never_replaces_a_newer_one_or_runs_its_tool(learner, provider, spy):
    learner.set("say", "b")
    assert "Working…" in learner.screen
    late = provider.asked()
    learner.set("say", "c")
    provider.answer("newest answer")
    learner.sees("newest answer")
    late.set_result(call("delete"))
    threads_end()
    assert "newest answer" in learner.screen
    assert (spy.ran, len(provider.requests)) == ([], 3)


def test_a_stopped_request_is_not_retried(learner, provider, spy):
    learner.press("Run again")
    hanging = provider.asked()
    learner.press("Stop")
    assert "Stopped" in learner.screen and "first answer" not in learner.screen
    hanging.set_result(http_error(500))
    threads_end()
    assert len(provider.requests) == 2


def test_a_stopped_run_begins_no_tool(learner):
    spy, reached, release = Spy(), threading.Event(), threading.Event()

    @wrap_tool_call
    def dawdle(request, handler):
        reached.set()
        release.wait(20)
        return handler(request)

    agent = create_agent(scripted_model(call("delete")), [spy.tool("delete")], middleware=[dawdle])
    panel = working_panel.WorkingPanel("Agent", lambda: card(""))
    panel.start(lambda _job: agent.invoke({"messages": "Go"}, {"callbacks": [BaseCallbackHandler()]}))
    assert reached.wait(20)
    panel.stop()
    release.set()
    threads_end()
    assert spy.ran == []


def test_a_run_waits_for_a_check_to_end(learner, provider, spy, monkeypatch):
    monkeypatch.setattr(job, "BETWEEN_CASES_SECONDS", 0)
    learner.press("Run again")
    turn = provider.asked()
    during_check.set()
    try:
        turn.set_result(call("delete"))
        time.sleep(0.2)
        assert spy.ran == []
    finally:
        during_check.clear()
    provider.answer("after the check")
    learner.sees("after the check")


def test_another_cell_s_todo_does_not_count_against_the_chat(learner, provider):
    learner.run(lambda: chat.chat(approving(get_model(), []))).result(20)
    learner.say("Hello")
    turn = provider.asked()
    pytest.raises(NotImplementedError, todo)
    turn.set_result("Good morning")
    learner.sees("Good morning")


def test_a_refund_is_paid_once_through_impatience_a_hang_and_a_stop(learner, provider, shop):
    learner.press("Approve")
    hanging = provider.asked()
    learner.press("Approve")
    learner.press("Stop")
    learner.sees("Stopped")
    assert learner["Approve"].disabled and "Tool result" in learner.screen
    learner.press("Try again")
    provider.answer("All done")
    learner.sees("All done")
    hanging.set_result(REFUND)
    threads_end()
    assert (len(shop.rows("refunds")), len(provider.requests)) == (1, 3)
    assert provider.requests[2] == provider.requests[1]
    assert learner["Approve"].disabled and "Stopped" not in learner.screen


@pytest.mark.parametrize("status", REFUSALS)
def test_a_refusal_is_one_card_and_can_be_tried_again(learner, provider, shop, status):
    learner.press("Approve")
    provider.answer(*[http_error(status, "No.")] * (3 if status > 401 else 1))
    learner.sees(REFUSALS[status])
    assert learner.screen.count('class="tc bad') == 1 and learner["Approve"].disabled
    learner.press("Try again")
    provider.answer("All done")
    learner.sees("All done")
    assert len(shop.rows("refunds")) == 1 and 'class="tc bad' not in learner.screen


@pytest.mark.parametrize("kind", ["desk", "chat"])
def test_a_tool_that_has_begun_finishes_and_is_not_run_again(learner, kind):
    spy, release = Spy(), threading.Event()
    model = scripted_model(REFUND, lambda request: f"Told: {request['messages'][-1]['content']}")
    tool = spy.tool_of("issue_refund", lambda: release.wait(20) and "paid")
    open_panel(learner, kind, approving(model, [tool])).result(20)
    learner.press("Approve")
    until(lambda: spy.ran)
    learner.press("Stop")
    learner.press("Try again")
    release.set()
    learner.sees("Told: paid")
    assert spy.ran == ["issue_refund"]


@pytest.mark.parametrize("kind", ["desk", "chat"])
def test_a_result_is_kept_when_the_call_beside_it_fails(learner, kind):
    def break_later():
        time.sleep(0.1)
        raise OSError("Disk full")

    spy = Spy()
    tools = [spy.tool("issue_refund", "paid out"), spy.tool_of("broken", break_later)]
    open_panel(learner, kind, approving(scripted_model([REFUND, call("broken")], "Back"), tools)).result(20)
    learner.press("Approve")
    learner.sees("Disk full")
    learner.press("Try again")
    learner.sees("Back")
    assert "paid out" in learner.screen and sorted(spy.ran) == ["broken", "issue_refund"]


def test_the_chat_gives_up_on_a_tool_that_hangs(learner, monkeypatch):
    monkeypatch.setattr(job, "TOOL_GRACE_SECONDS", 0)
    spy, release = Spy(), threading.Event()
    agent = approving(scripted_model(call("track"), "Back"), [spy.tool_of("track", lambda: release.wait(30))])
    open_panel(learner, "chat", agent)
    until(lambda: spy.ran)
    learner.press("Stop")
    learner.say("Hello?")
    learner.sees("Back")
    release.set()
    assert "may or may not have run" in learner.screen


@pytest.mark.parametrize("turn", [call("broken"), raw_call("broken", "{")], ids=["raises", "malformed"])
def test_no_call_is_left_unanswered_for_the_next_message(learner, turn):
    agent = approving(scripted_model(turn, "Back"), [Spy().tool("broken", OSError("Disk full"))])
    open_panel(learner, "chat", agent).result(20)
    learner.say("Hello?")
    learner.sees("Back")


def test_an_impatient_message_stays_in_the_box(learner, provider):
    learner.run(lambda: chat.chat(approving(get_model(), []))).result(20)
    learner.say("one")
    provider.asked()
    learner.say("two")
    learner.press("Stop")
    assert (learner["Message"].value, len(provider.requests)) == ("two", 1)
    learner.press("Send")
    provider.answer("Both read")
    learner.sees("Both read")
    assert [message["content"] for message in provider.requests[-1]["messages"]] == ["one", "two"]


@pytest.mark.parametrize("kind", ["desk", "chat"])
def test_a_double_click_does_not_decide_the_next_call(learner, monkeypatch, kind):
    monkeypatch.setattr(working_panel, "DOUBLE_CLICK_SECONDS", 60)
    spy = Spy()
    agent = approving(scripted_model([REFUND, REFUND], "Done"), [spy.tool("issue_refund")])
    open_panel(learner, kind, agent).result(20)
    for label in ("Approve", "Approve", "Reject"):
        learner.press(label)
        learner.sees("")
    learner.sees("Done")
    assert spy.ran == ["issue_refund"]


def test_starting_again_does_not_wait_for_a_model_that_hangs(learner):
    shop, release = Shop(), threading.Event()
    model = scripted_model(REFUND, lambda _request: release.wait(30) and "Too late", REFUND)
    open_panel(learner, "desk", approving(model, [refund_tool(shop)]), shop).result(20)
    learner.press("Approve")
    until(lambda: len(sent(model)) == 2)
    assert "+ added" in learner.screen
    learner.press("Start again")
    learner.sees("is waiting for you")
    release.set()
    threads_end()
    assert "is waiting for you" in learner.screen and "Too late" not in learner.screen
    assert shop.rows("refunds") == []


def test_the_desk_says_when_the_model_asks_for_no_tool(learner):
    open_panel(learner, "desk", approving(scripted_model("I cannot.", REFUND), [Spy().tool("issue_refund")]))
    until(lambda: learner.shown)
    learner.sees("asked for no tool")
    learner.press("Start again")
    learner.sees("is waiting for you")


@pytest.mark.parametrize("kind", ["desk", "chat", "switchboard"])
def test_an_error_in_the_first_run_fails_a_tested_notebook(learner, monkeypatch, kind):
    monkeypatch.setenv(delivery.VARIABLE, "test")
    model = scripted_model(http_error(500, "down"))
    if kind == "switchboard":
        cell = learner.run(lambda: switchboard.switchboard(model, lambda say: model.invoke(say), say=["a"]))
    else:
        cell = open_panel(learner, kind, approving(model, []))
    assert "down" in str(cell.exception(20))


def test_an_action_reports_its_progress_and_ends_there_once_stopped(learner):
    def download(running):
        while True:
            running.report("<half> way")
            time.sleep(0.005)

    panel = working_panel.WorkingPanel("Download", lambda: card(""))
    panel.show(panel.slow_button("Download", download))
    learner.press("Download")
    until(lambda: "&lt;half&gt; way" in learner.screen)
    learner.press("Stop")
    threads_end()
    assert "Stopped" in learner.screen and "half" not in learner.screen
