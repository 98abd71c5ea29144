"""The approval desk, worked through its own controls."""

import ipywidgets
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver

from shared import settings
from shared.models import call, scripted_model
from shared.pauses import approvals_for
from shared.shop import Shop
from shared.tools import make_tools
from shared.views import panel, working_panel
from shared.views.approval_desk import ApprovalDesk, ReviewedRun, approval_desk

RULES = {"create_note": True, "delete_user": {"allowed_decisions": ["reject"]}}


class Reviewer:
    """Opens a desk on an agent that asks for `calls`."""

    def __init__(self, monkeypatch, mode, calls):
        self.shop, shown, boxes = Shop(), [], []
        monkeypatch.setattr(panel, "display", lambda bundle, raw: shown.append(bundle))
        monkeypatch.setattr(ipywidgets.VBox, "add_class", lambda box, _name: boxes.append(box))
        monkeypatch.setattr(working_panel, "DOUBLE_CLICK_SECONDS", 0)
        model = scripted_model(lambda sent: calls if len(sent["messages"]) == 1 else "Done.", forever=True)
        agent = create_agent(
            model,
            make_tools(*RULES, shop=self.shop),
            middleware=[HumanInTheLoopMiddleware(RULES, interrupt_mode=mode)],
            checkpointer=InMemorySaver(),
        )
        desk = ApprovalDesk(ReviewedRun(agent, "Please.", self.shop, None))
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
