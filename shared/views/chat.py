"""A chat with the learner's own agent, in which they can approve or reject its paused calls."""

import asyncio
import inspect
import warnings
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from langchain_core.messages import BaseMessage, HumanMessage

from shared.checking.trial import todos_reached
from shared.delivery import view
from shared.errors import root_of
from shared.pauses import Approvals, Decision, WaitingCall, approvals_for
from shared.translation import _
from shared.views.blocks import Block, card, code, folded, paragraph, prose, put, stack
from shared.views.errors import error_card
from shared.views.panel import Panel
from shared.views.tables import rows_table
from shared.views.transcript import call_text, transcript

# The browser reports Enter at once, but may hold back the last letters that were typed before it.
LAST_LETTERS_SECONDS = 0.15
# The second half of a double click must not decide the next call, which nobody has read yet.
DOUBLE_CLICK_SECONDS = 0.4


@dataclass
class Conversation:
    """One user's thread."""

    agent: Any
    context: Any
    thread: str = field(default_factory=lambda: uuid4().hex)
    messages: list[BaseMessage] = field(default_factory=list)
    approvals: Approvals = field(default_factory=Approvals)
    error: BaseException | None = None
    unfinished: bool = False

    async def say(self, words: str) -> None:
        question = HumanMessage(words)
        self.messages.append(question)
        await self._run({"messages": [question]})

    @property
    def waiting(self) -> list[WaitingCall]:
        return self.approvals.undecided

    async def decide(self, decision: Decision) -> None:
        if resume := self.approvals.decide(decision):
            await self._run(resume)

    async def _run(self, given: Any) -> None:
        self.approvals, self.error = Approvals(), None
        with todos_reached() as reached:
            try:
                config = {"configurable": {"thread_id": self.thread}}
                state = await self.agent.ainvoke(given, config, context=self.context)
                self.messages = list(state["messages"])
                self.approvals = approvals_for(state)
            except Exception as raised:
                self.error = root_of(raised)
        self.unfinished = bool(reached)


def _not_started_card() -> Block:
    advice = _("It still has a `todo()` in it. Finish the exercises above, then run this cell again.")
    return card(_("Your agent is not ready to chat yet"), paragraph(prose(advice)), tone="info")


def _status_cards(talk: Conversation) -> list[Block]:
    if talk.unfinished:
        return [_not_started_card()]
    if talk.error:
        return [error_card(talk.error, _("If it happens again, start a new conversation."))]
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
        self._talks = {name: Conversation(agent, context) for name, context in users.items()}
        self._log = log
        self._loop = asyncio.get_running_loop()
        self._busy = False
        self.job: Future[None] | None = None
        self.panel = Panel(_("Chat with your agent"), self._draw)

        widgets = self.panel.widgets
        self.user = self.panel.choice(_("You are"), list(users))
        self.box = widgets.Text(
            description=_("Message"),
            placeholder=_("Type, then press Enter"),
            layout={"flex": "1 1 20em"},
            style={"description_width": "initial"},
        )
        self.send = self._button(_("Send"), self._send)
        self.approve = self._button(_("Approve"), lambda: self._decide({"type": "approve"}))
        self.reject = self._button(_("Reject"), lambda: self._decide({"type": "reject"}))
        self.restart = self._button(_("New conversation"), self._restart)
        self.user.observe(lambda _change: self._loop.call_soon_threadsafe(self.panel.refresh), names="value")
        # The way that ipywidgets now advises would also send a message when the box loses the focus.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.box.on_submit(lambda _box: self._start(self._send))

    @property
    def talk(self) -> Conversation:
        return self._talks[self.user.value]

    def show(self) -> None:
        row = {"width": "100%", "flex_flow": "row wrap"}
        self.panel.show(
            self.panel.widgets.HBox([self.user, self.approve, self.reject, self.restart], layout=row),
            self.panel.widgets.HBox([self.box, self.send], layout=row),
        )

    def _button(self, label: str, action: Callable[[], Coroutine[Any, Any, None]]) -> Any:
        button = self.panel.widgets.Button(description=label)
        button.on_click(lambda _button: self._start(action))
        return button

    def _start(self, action: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """One action at a time. A click that comes during another is dropped."""

        async def work() -> None:
            try:
                await action()
            finally:
                self._busy = False
                self.panel.refresh()

        if not self._busy:
            self._busy = True
            # A widget's callback may arrive on another thread than the one that runs the cells.
            self.job = asyncio.run_coroutine_threadsafe(work(), self._loop)

    async def _send(self) -> None:
        await asyncio.sleep(LAST_LETTERS_SECONDS)
        # A new message during a pause would leave the paused call unanswered.
        if (words := self.box.value.strip()) and not self.talk.waiting:
            self.box.value = ""
            self.panel.refresh()
            await self.talk.say(words)

    async def _decide(self, decision: Decision) -> None:
        if self.talk.waiting:
            self.panel.refresh()
            await asyncio.gather(self.talk.decide(decision), asyncio.sleep(DOUBLE_CLICK_SECONDS))

    async def _restart(self) -> None:
        self._talks[self.user.value] = Conversation(self.talk.agent, self.talk.context)

    def _draw(self) -> Block:
        paused = bool(self.talk.waiting)
        self.box.disabled = paused
        self.send.disabled = paused or self._busy
        self.approve.disabled = self.reject.disabled = not paused or self._busy
        self.user.disabled = self.restart.disabled = self._busy
        status = [card(_("The agent is working…"))] if self._busy else _status_cards(self.talk)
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
    """The chat, with its opening message answered, or a card that says why there is none."""
    try:
        with todos_reached() as reached:
            made = agent() if callable(agent) else agent
            made = await made if inspect.isawaitable(made) else made
        if not hasattr(made, "ainvoke"):
            raise TypeError(
                _("Expected an agent but got {kind}. Is a return missing?", kind=type(made).__name__)
            )
    except Exception as raised:
        if reached:
            return _not_started_card()
        return error_card(root_of(raised), _("The agent could not be built. Its check will tell you more."))
    opened = Chat(made, users or {_("User"): None}, log)
    if opening:
        await opened.talk.say(opening)
    return _not_started_card() if opened.talk.unfinished else opened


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
    if isinstance(opened, Chat):
        opened.show()
    else:
        put(opened)
