"""The approval desk, worked through its own controls."""

import ipywidgets
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import PositiveFloat

from shared import settings
from shared.models import call, scripted_model
from shared.models.offline import practice_model
from shared.pauses import approvals_for
from shared.shop import Shop
from shared.tools import make_tools
from shared.translation import using_language
from shared.views import panel, working_panel
from shared.views.approval_desk import ApprovalDesk, ReviewedRun, approval_desk
from tests.answers import run_cell, solved_cells

RULES = {"create_note": True, "delete_user": {"allowed_decisions": ["reject"]}}


class Reviewer:
    """Opens a desk on an agent that asks for `calls`, or with a `refund` tool on the practice model."""

    def __init__(self, monkeypatch, mode, calls=(), shop=None, refund=None, question="Please."):
        self.shop, shown, boxes = shop or Shop(), [], []
        monkeypatch.setattr(panel, "display", lambda bundle, raw: shown.append(bundle))
        monkeypatch.setattr(ipywidgets.VBox, "add_class", lambda box, _name: boxes.append(box))
        monkeypatch.setattr(working_panel, "DOUBLE_CLICK_SECONDS", 0)
        model = scripted_model(lambda sent: calls if len(sent["messages"]) == 1 else "Done.", forever=True)
        agent = create_agent(
            practice_model() if refund else model,
            [refund] if refund else make_tools(*RULES, shop=self.shop),
            middleware=[HumanInTheLoopMiddleware({**RULES, "issue_refund": True}, interrupt_mode=mode)],
            checkpointer=InMemorySaver(),
        )
        desk = ApprovalDesk(ReviewedRun(agent, question, self.shop, None))
        desk.show()
        self.panel, [self.still], toolbar = desk.panel, shown, boxes[0].children[1]
        self.controls = {control.description: control for control in toolbar.children}

    def press(self, label):
        self.controls[label].click()
        assert self.panel.job.ended.wait(10) and not self.panel.error
        return self.panel.refresh().html

    @property
    def notes(self):
        return [note["body"] for note in self.shop.rows("notes")]


@pytest.fixture(params=["batched", "per_call"])
def open_desk(request, monkeypatch):
    return lambda *calls: Reviewer(monkeypatch, request.param, list(calls))


def test_nothing_runs_until_it_is_approved_and_then_only_once(open_desk):
    desk = open_desk(call("create_note", text="first"))
    assert '"text": "first"' in desk.still["text/plain"]
    assert desk.notes == []
    assert "+ added" in desk.press("Approve")
    desk.press("Approve")
    desk.press("Run my edit")
    assert desk.notes == ["first"]


def test_an_edit_runs_in_place_of_the_call(open_desk):
    desk = open_desk(call("create_note", text="first"))
    desk.controls["Arguments"].value = '{"text": "second"}'
    assert "You changed the arguments" in desk.press("Approve")
    desk.press("Run my edit")
    assert desk.notes == ["second"]


@pytest.mark.parametrize("typed", ["{text: 1}", "[]", ""])
def test_a_broken_edit_leaves_the_call_waiting(open_desk, typed):
    desk = open_desk(call("create_note", text="first"))
    desk.controls["Arguments"].value = typed
    assert "must be a JSON object" in desk.press("Run my edit")
    assert desk.notes == []
    assert not desk.controls["Reject"].disabled


def test_an_edit_that_the_tool_cannot_take_is_explained(open_desk):
    desk = open_desk(call("create_note", text="first"))
    desk.controls["Arguments"].value = "{}"
    assert "Field required" in desk.press("Run my edit")
    assert desk.notes == []


def test_each_call_gets_its_own_decision(open_desk):
    desk = open_desk(call("delete_user", user_id=1), call("create_note", text="first"))
    assert desk.controls["Approve"].disabled
    desk.press("Approve")
    desk.controls["Reason to reject"].value = "Ana stays"
    desk.press("Reject")
    screen = desk.press("Approve")
    assert "Ana stays" in screen and "Finished" in screen
    assert (desk.notes, len(desk.shop.rows("customers"))) == (["first"], 8)


def test_pauses_come_in_the_order_of_the_calls_whichever_thread_ended_first():
    model = scripted_model([call("delete_user", user_id=1), call("create_note", text="first")])
    approval = HumanInTheLoopMiddleware(RULES, interrupt_mode="per_call")
    agent = create_agent(
        model, make_tools(*RULES, shop=Shop()), middleware=[approval], checkpointer=InMemorySaver()
    )
    state = agent.invoke({"messages": "Please."}, {"configurable": {"thread_id": "1"}})
    for pauses in (state["__interrupt__"], state["__interrupt__"][::-1]):
        waiting = approvals_for({**state, "__interrupt__": pauses}).calls
        assert [one.name for one in waiting] == ["delete_user", "create_note"]


def test_starting_again_restores_the_rows_and_the_pause(open_desk):
    desk = open_desk(call("create_note", text="first"))
    desk.press("Approve")
    assert "is waiting for you" in desk.press("Start again")
    assert desk.notes == []


def test_changes_made_by_other_cells_are_not_shown(open_desk):
    desk = open_desk(call("create_note", text="first"))
    desk.shop.execute("DELETE FROM reviews")
    assert "removed" not in desk.press("Approve")


def test_text_is_shown_as_text(open_desk):
    desk = open_desk(call("create_note", text="<img src=x>"))
    for html in (desk.still["text/html"], desk.press("Approve")):
        assert "&lt;img" in html and "<img" not in html


def test_an_agent_with_no_checkpointer_is_refused():
    with pytest.raises(settings.SetupError, match="checkpointer"):
        approval_desk(create_agent(scripted_model("Done.")), "Please.", Shop())


@pytest.fixture(params=["batched", "per_call"])
def refund_desk(request, monkeypatch):
    """Each call is a run of the desk's cell in lesson 08."""
    names = {"shop": Shop(), "tool": tool, "PositiveFloat": PositiveFloat}
    run_cell(next(one for one in solved_cells("08_stateful_safety") if "def issue_refund" in one), names)
    return lambda question="Refund 189 euros for order A102.": Reviewer(
        monkeypatch, request.param, shop=names["shop"], refund=names["issue_refund"], question=question
    )


def paid(desk):
    return [(row["order_id"], row["amount"]) for row in desk.shop.rows("refunds")]


def test_running_the_cell_again_pays_nothing_twice_and_keeps_other_cells_rows(refund_desk):
    desk = refund_desk()
    desk.press("Approve")
    desk.shop.execute("INSERT INTO refunds (order_id, amount) VALUES ('A100', 5)")
    desk = refund_desk()
    assert "has been undone" in desk.still["text/plain"]
    desk.press("Approve")
    assert paid(desk) == [("A100", 5), ("A102", 189)]


def test_running_the_cell_again_brings_back_a_deleted_row(monkeypatch):
    monkeypatch.setitem(RULES, "delete_user", True)
    desk = Reviewer(monkeypatch, "batched", [call("delete_user", user_id=1)])
    desk.press("Approve")
    assert len(desk.shop.rows("customers")) == 7
    Reviewer(monkeypatch, "batched", [call("delete_user", user_id=1)], desk.shop)
    assert desk.shop.rows("customers") == Shop().rows("customers")


def test_no_bad_amount_is_paid_or_uses_up_the_approval(refund_desk):
    desk = refund_desk()
    for amount in ["true", "Infinity", "NaN", "1e999", "-5", "0", '"20"', "null", '20, "amuont": 5', "20"]:
        assert paid(desk) == []
        desk.controls["Arguments"].value = f'{{"order_id": "a102", "amount": {amount}}}'
        assert ("Nothing was run" in desk.press("Run my edit")) == (amount != "20")
    assert paid(desk) == [("A102", 20)]
    assert "Here is what I found: Refunded 20.00 euros." in desk.panel.refresh().plain


def test_an_order_that_does_not_exist_is_not_paid(refund_desk):
    desk = refund_desk()
    desk.controls["Arguments"].value = '{"order_id": "Z999", "amount": 20}'
    assert "There is no order Z999" in desk.press("Run my edit")
    assert paid(desk) == []


@pytest.mark.parametrize("reason", ["", "Llegó tarde"])
def test_the_reply_to_a_rejection_is_in_the_user_s_language(refund_desk, reason):
    desk = refund_desk("Haz un refund de 189 euros para el pedido A102, por favor.")
    desk.controls["Reason to reject"].value = reason
    with using_language("es"):
        reply = desk.press("Reject").rpartition('<div class="row">')[2]
    assert "Una persona rechazó issue_refund" in reply and reason in reply and "User" not in reply
