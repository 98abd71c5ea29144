"""A chat with the learner's own agent, in which they can approve or reject its paused calls."""

import asyncio
import inspect
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage

from shared.checking.trial import todos_reached
from shared.delivery import view
from shared.errors import root_of
from shared.pauses import Approvals, Decision, WaitingCall, approvals_for
from shared.translation import _
from shared.views.blocks import Block, card, code, folded, paragraph, prose, put, stack
from shared.views.conversation import Conversation
from shared.views.errors import error_card
from shared.views.job import PanelJob
from shared.views.tables import rows_table
from shared.views.transcript import call_text, transcript
from shared.views.working_panel import WorkingPanel

# The browser reports Enter at once, but may hold back the last letters that were typed before it.
LAST_LETTERS_SECONDS = 0.15


@dataclass
class UserConversation(Conversation):
    """One user's thread, with the decisions that its pause has had so far."""

    approvals: Approvals = field(default_factory=Approvals)

    @property
    def waiting(self) -> list[WaitingCall]:
        return self.approvals.undecided


def _not_started_card() -> Block:
    advice = _("It still has a `todo()` in it. Finish the exercises above, then run this cell again.")
    return card(_("Your agent is not ready to chat yet"), paragraph(prose(advice)), tone="info")


def _pause_cards(talk: UserConversation) -> list[Block]:
    if not talk.waiting:
        return []
    done = len(talk.approvals.decisions)
    title = _("Approve or reject? Call {number} of {total}", number=done + 1, total=len(talk.approvals.calls))
    asked = talk.waiting[0]
    return [card(title, paragraph(code(call_text(asked.name, asked.args))), tone="info")]


def _exchange_cards(messages: list[BaseMessage]) -> list[Block]:
    """One card for each question, with the newest on top, where the text box is."""
    exchanges: list[list[BaseMessage]] = []
    for message in messages:
        if message.type == "human" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(message)
    return [card("", *transcript(exchange)) for exchange in reversed(exchanges)]


class Chat:
    """The controls and the screen. Make it inside the event loop that the agent is to run in."""

    def __init__(self, agent: Any, users: Mapping[str, Any], log: Sequence[Mapping[str, Any]] | None) -> None:
        self._talks = {name: UserConversation(agent, context) for name, context in users.items()}
        self._log = log
        self._unfinished = False
        advice = _("If it happens again, start a new conversation.")
        self.panel = WorkingPanel(_("Chat with your agent"), self._draw, advice)

        widgets = self.panel.widgets
        self.user = self.panel.choice(_("You are"), list(users))
        self.box = widgets.Text(
            description=_("Message"),
            placeholder=_("Type, then press Enter"),
            layout={"flex": "1 1 20em"},
            style={"description_width": "initial"},
        )
        button = self.panel.slow_button
        self.send = button(_("Send"), self._send)
        self.retry = button(_("Try again"), self._try_again)
        self.approve = button(_("Approve"), partial(self._decide, {"type": "approve"}))
        self.reject = button(_("Reject"), partial(self._decide, {"type": "reject"}))
        self.restart = button(_("New conversation"), self._restart, interrupts=True)
        self.user.observe(lambda _change: self.panel.dismiss(), names="value")
        # The way that ipywidgets now advises would also send a message when the box loses the focus.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.box.on_submit(self._enter)

    @property
    def talk(self) -> UserConversation:
        return self._talks[self.user.value]

    async def show(self, opening: str) -> None:
        row = {"width": "100%", "flex_flow": "row wrap"}
        await self.panel.show_and_await(
            partial(self._open, opening),
            self.panel.widgets.HBox([self.user, self.approve, self.reject, self.restart], layout=row),
            self.panel.widgets.HBox([self.box, self.send, self.retry], layout=row),
        )

    def _enter(self, _box: object) -> None:
        """A message that is typed during a run stays in the box."""
        if not self.panel.busy:
            self.panel.start(self._send)

    async def _open(self, opening: str, _job: PanelJob) -> None:
        # Only here: once the cell has ended, a `todo()` that is reached may be another cell's.
        with todos_reached() as reached:
            try:
                if opening:
                    await self._run(self.talk, self.talk.going_on(opening))
            except Exception:
                if not reached:
                    raise
        self._unfinished = bool(reached)

    async def _send(self, job: PanelJob) -> None:
        talk = self.talk
        await asyncio.sleep(LAST_LETTERS_SECONDS)
        job.end_if_stopped()
        # A new message during a pause would leave the paused call unanswered.
        if (words := self.box.value.strip()) and not talk.waiting:
            self.box.value = ""
            await self._run(talk, talk.going_on(words))

    async def _try_again(self, _job: PanelJob) -> None:
        if self.talk.broken_off:
            await self._run(self.talk, self.talk.going_on())

    async def _decide(self, decision: Decision, _job: PanelJob) -> None:
        if self.talk.waiting and (resume := self.talk.approvals.decide(decision)):
            await self._run(self.talk, resume)

    async def _restart(self, _job: PanelJob) -> None:
        self._talks[self.user.value] = UserConversation(self.talk.agent, self.talk.context)

    async def _run(self, talk: UserConversation, given: Any) -> None:
        talk.approvals, self._unfinished = Approvals(), False
        await talk.arun(given, self.panel.refresh)
        talk.approvals = approvals_for(talk.state)

    def _draw(self) -> Block:
        paused, busy = bool(self.talk.waiting), self.panel.busy
        self.box.disabled = paused
        self.send.disabled = paused or busy
        self.retry.disabled = busy or not self.talk.broken_off
        self.approve.disabled = self.reject.disabled = not paused or busy
        self.user.disabled = busy
        if self._unfinished:
            return _not_started_card()
        status = [] if busy else _pause_cards(self.talk)
        cards = [*status, *_exchange_cards(self.talk.messages)] or [card(_("No messages yet."))]
        if self._log is not None:
            cards.append(card("", folded(_("Audit log"), rows_table(self._log[::-1]))))
        return stack(*cards)


async def open_chat(
    agent: Any,
    users: Mapping[str, Any] | None = None,
    opening: str = "",
    log: Sequence[Mapping[str, Any]] | None = None,
) -> Chat | Block:
    """Show the chat and have its opening message answered, or return a card that says why there is none."""
    try:
        with todos_reached() as reached:
            made = agent() if callable(agent) else agent
            made = await made if inspect.isawaitable(made) else made
        if not hasattr(made, "astream"):
            raise TypeError(
                _("Expected an agent but got {kind}. Is a return missing?", kind=type(made).__name__)
            )
    except Exception as raised:
        if reached:
            return _not_started_card()
        return error_card(root_of(raised), _("The agent could not be built. Its check will tell you more."))
    opened = Chat(made, users or {_("User"): None}, log)
    await opened.show(opening)
    return opened


@view
async def chat(
    agent: Any,
    users: Mapping[str, Any] | None = None,
    opening: str = "",
    log: Sequence[Mapping[str, Any]] | None = None,
) -> None:
    """Chat with an agent that has a checkpointer. `agent` may also be a function, sync or async, that makes it.

    `users` maps a label to a context, and each has a thread of their own. The first of them says `opening`.
    `log` is a list of dicts that the agent appends to.
    """
    opened = await open_chat(agent, users, opening, log)
    if isinstance(opened, Block):
        put(opened)
