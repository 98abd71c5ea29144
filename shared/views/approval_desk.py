"""Approve, edit or reject an agent's paused call, and watch the shop's rows change."""

import json
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import ValidationError

from shared.delivery import view
from shared.pauses import Approvals, Decision, WaitingCall, pauses_in, waiting_calls
from shared.settings import SetupError
from shared.shop import Shop
from shared.shop.changes import Change, changes, snapshot, undo
from shared.translation import _
from shared.views.blocks import Block, card, code, inline, json_listing, paragraph, prose, row, stack, text
from shared.views.conversation import Conversation
from shared.views.edits import RefusedEdit, edited_arguments, in_words
from shared.views.job import PanelJob
from shared.views.tables import rows_table
from shared.views.transcript import transcript
from shared.views.working_panel import WorkingPanel

_latest_changes: WeakKeyDictionary[Shop, list[tuple[str, Change]]] = WeakKeyDictionary()


@view
def approval_desk(agent: Any, question: str, shop: Shop, context: Any = None) -> None:
    """Put `question` to an agent that has `HumanInTheLoopMiddleware` and a checkpointer, and review its calls.

    `shop` is the one that its tools change. Starting again puts it back as it was when the desk opened.
    Opening a desk undoes what the last one did to `shop`, so that running its cell again pays nothing twice.
    """
    if not getattr(agent, "checkpointer", None):
        raise SetupError(_("Give the agent a checkpointer: without one, a paused run cannot go on."))
    ApprovalDesk(ReviewedRun(agent, question, shop, context)).show()


class ReviewedRun:
    """One run of the agent, from its question through each pause."""

    def __init__(self, agent: Any, question: str, shop: Shop, context: Any) -> None:
        self._agent, self._question, self._context = agent, question, context
        earlier = _latest_changes.get(shop, [])
        self.undid_an_earlier_run = bool(earlier)
        while earlier:
            undo(shop, *earlier.pop())
        self._shop, self._file_before = shop, shop.path.read_bytes()
        self.after_step: Callable[[], object] = lambda: None
        self._forget()

    def start(self) -> None:
        self._shop.path.write_bytes(self._file_before)
        self._forget()
        self._run(self.talk.going_on(self._question))

    def try_again(self) -> None:
        self._run(self.talk.going_on())

    @property
    def pauses(self) -> list[Any]:
        return pauses_in(self.talk.state)

    @property
    def waiting(self) -> list[WaitingCall]:
        """The calls with no decision yet. The next decision is for the first."""
        calls = [call for pause in self.pauses for call in waiting_calls(pause)]
        return calls[len(self._approvals.decisions) :]

    def schema_of(self, name: str) -> object:
        """What a tool takes, if the agent lists it."""
        node = getattr(self._agent.nodes.get("tools"), "bound", None)
        return getattr(getattr(node, "tools_by_name", {}).get(name), "tool_call_schema", None)

    def decide(self, decision: Decision) -> None:
        """The run goes on once every call of the current pause has its decision."""
        if resume := self._approvals.decide(decision):
            paused = self.talk.interrupts
            try:
                self._run(resume)
            except ValidationError:
                if decision["type"] == "edit":  # It was refused, and can be made again.
                    self.talk.interrupts, self.talk.broken_off = paused, False
                    self._approvals.decisions.clear()
                raise

    def _forget(self) -> None:
        self.talk = Conversation(self._agent, self._context)
        self.changed: list[tuple[str, Change]] = []
        _latest_changes[self._shop] = self.changed
        self._approvals = Approvals()

    def _run(self, given: Any) -> None:
        # Measured around each step, since other cells may change the shop while the run is paused.
        before = snapshot(self._shop)

        def note_changes() -> None:
            nonlocal before
            after = snapshot(self._shop)
            self.changed += changes(before, after).items()
            before = after
            self.after_step()

        try:
            self.talk.run(given, note_changes)
        except Exception:
            note_changes()  # A tool may have changed rows in the step that failed.
            raise
        self._approvals = Approvals([pause for pause in self.pauses if waiting_calls(pause)][:1])


class ApprovalDesk:
    """The controls and the screen for a `ReviewedRun`."""

    def __init__(self, review: ReviewedRun) -> None:
        self._review, self._notice, self._as_asked = review, "", ""
        self.panel = panel = WorkingPanel(_("Approval desk"), self._draw)
        review.after_step = panel.refresh
        wide = {"layout": {"width": "98%"}, "style": {"description_width": "10.5em"}}
        self._arguments = panel.widgets.Textarea(description=_("Arguments"), rows=2, **wide)
        self._reason = panel.widgets.Text(description=_("Reason to reject"), **wide)
        self._buttons = {
            "approve": panel.slow_button(_("Approve"), self._approve),
            "edit": panel.slow_button(_("Run my edit"), self._edit),
            "reject": panel.slow_button(_("Reject"), self._reject),
        }
        self._retry = panel.slow_button(_("Try again"), self._try_again)

    def show(self) -> None:
        again = self.panel.slow_button(_("Start again"), self._start, interrupts=True)
        controls = [self._arguments, self._reason, *self._buttons.values(), again, self._retry]
        self.panel.show_and_run(self._start, *controls)

    def _next_call(self) -> None:
        call = next(iter(self._review.waiting), None)
        self._reason.value = ""
        self._arguments.value = self._as_asked = json.dumps(call.args, ensure_ascii=False) if call else ""

    def _decide(self, decision: Decision) -> None:
        # A click can arrive after the run has ended.
        if self._review.waiting and decision["type"] in self._review.waiting[0].allowed:
            self._notice = ""
            self._review.decide(decision)
            self._next_call()

    def _approve(self, _job: PanelJob) -> None:
        if self._arguments.value == self._as_asked or not self._review.waiting:
            self._decide({"type": "approve"})
        else:
            self._notice = _(
                "You changed the arguments. Run your edit, or undo it to approve the model's call."
            )

    def _edit(self, _job: PanelJob) -> None:
        if not self._review.waiting:
            return
        name = self._review.waiting[0].name
        try:
            arguments = edited_arguments(self._arguments.value, self._review.schema_of(name))
            self._decide({"type": "edit", "edited_action": {"name": name, "args": arguments}})
        except RefusedEdit as refusal:
            self._notice = str(refusal)
        except ValidationError as error:
            self._notice = in_words(error)

    def _reject(self, _job: PanelJob) -> None:
        self._decide({"type": "reject", "message": self._reason.value})

    def _start(self, _job: PanelJob) -> None:
        self._notice = ""
        self._review.start()
        self._next_call()

    def _try_again(self, _job: PanelJob) -> None:
        if self._review.talk.broken_off:
            self._review.try_again()
            self._next_call()

    def _draw(self) -> Block:
        review, busy = self._review, self.panel.busy
        allowed = [kind for call in review.waiting[:1] for kind in call.allowed if not busy]
        self._arguments.disabled, self._reason.disabled = "edit" not in allowed, "reject" not in allowed
        for kind, button in self._buttons.items():
            button.disabled = kind not in allowed
        self._retry.disabled = busy or not review.talk.broken_off
        if not review.talk.messages:
            return stack()
        notice = (
            [card(_("✗ Nothing was run"), paragraph(prose(self._notice)), tone="bad")] if self._notice else []
        )
        status = [] if busy or review.talk.broken_off else [_status(review)]
        history = card(_("What happened"), *transcript(review.talk.messages))
        return stack(*notice, *status, *_changed_rows(review), history)


def _status(review: ReviewedRun) -> Block:
    if review.waiting:
        call, *others = review.waiting
        return card(
            _("Paused: `{name}` is waiting for you", name=call.name),
            json_listing(call.args),  # Never shortened: the reviewer must see all that will run.
            row(_("You may"), inline(*map(code, call.allowed))),
            *([row(_("Still to come"), inline(*(code(one.name) for one in others)))] if others else []),
            tone="info",
        )
    if review.pauses:
        explanation = prose(_("This desk answers only `HumanInTheLoopMiddleware`."))
        return card(
            _("Paused for something else"), paragraph(explanation), json_listing(review.pauses[0].value)
        )
    if not any(getattr(message, "tool_calls", None) for message in review.talk.messages):
        advice = _("So there is nothing to approve. Its reply is below. Start again to ask once more.")
        return card(_("The model asked for no tool"), paragraph(text(advice)), tone="info")
    return card(_("Finished: no call is waiting."), tone="good")


def _changed_rows(review: ReviewedRun) -> list[Block]:
    cards = []
    for table, change in review.changed:
        rows = [{_("Change"): _("− removed"), **one} for one in change.removed]
        rows += [{_("Change"): _("+ added"), **one} for one in change.added]
        cards.append(card(_("Changes in `{table}`", table=table), rows_table(rows)))
    undone = [paragraph(text(_("What the desk changed before has been undone.")))]
    return cards or [
        card(_("This run has changed no rows."), *(undone if review.undid_an_earlier_run else []))
    ]
