"""A chat with the learner's own agent, in which they can approve or reject its paused calls."""

import asyncio
import inspect
import warnings
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage

from shared.checking.trial import todos_reached
from shared.delivery import view
from shared.errors import root_of
from shared.pauses import Approvals, Decision, WaitingCall, approvals_for
from shared.shop import Shop
from shared.translation import _
from shared.views.blocks import Block, card, code, folded, paragraph, prose, put, stack
from shared.views.conversation import Conversation
from shared.views.errors import error_card
from shared.views.job import PanelJob
from shared.views.tables import rows_table
from shared.views.transcript import call_text, transcript
from shared.views.unfinished import still_to_do, unfinished_parts
from shared.views.working_panel import WorkingPanel

# The browser reports Enter at once, but may hold back the last letters that were typed before it.
LAST_LETTERS_SECONDS = 0.15

OpenAgent = Callable[[], AbstractAsyncContextManager[Any]]
AuditEntries = list[Mapping[str, Any]]


@dataclass
class UserConversation(Conversation):
    """One user's thread, with the decisions that its pause has had so far."""

    approvals: Approvals = field(default_factory=Approvals)

    @property
    def waiting(self) -> list[WaitingCall]:
        return self.approvals.undecided

    async def recall(self) -> None:
        await super().recall()
        self.approvals = approvals_for(self.state)

    async def forget(self) -> None:
        await super().forget()
        self.approvals = Approvals()


def _not_ready_card(problems: list[str]) -> Block:
    lines = [*dict.fromkeys(problems), _("Finish that and run its cell. Then run this cell again.")]
    return card(
        _("Your agent is not ready to chat yet"), *(paragraph(prose(line)) for line in lines), tone="info"
    )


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

    def __init__(
        self,
        open_agent: OpenAgent,
        users: Mapping[str, Any],
        opening: str,
        log: AuditEntries | None,
        shop: Shop | None,
    ) -> None:
        self._open_agent, self._opening, self._log, self._shop = open_agent, opening, log, shop
        self._talks = {name: UserConversation(None, users[name], f"chat with {name}") for name in users}
        self._unfinished: list[str] = []
        self._is_held_back = False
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
        self.afresh = button(_("Reset shop and chat"), self._start_afresh, interrupts=True)
        for one in (self.send, self.retry, self.approve, self.reject):
            one.on_click(lambda _button: self.box.focus())  # The click disables it, which drops the focus.
        self.user.observe(self._change_user, names="value")
        # The way that ipywidgets now advises would also send a message when the box loses the focus.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.box.on_submit(self._enter)

    @property
    def talk(self) -> UserConversation:
        return self._talks[self.user.value]

    async def show(self) -> None:
        row = {"width": "100%", "flex_flow": "row wrap"}
        buttons = [self.approve, self.reject, self.restart, *([self.afresh] if self._shop else [])]
        await self.panel.show_and_await(
            self._open,
            self.panel.widgets.HBox([self.user, *buttons], layout=row),
            self.panel.widgets.HBox([self.box, self.send, self.retry], layout=row),
        )

    @asynccontextmanager
    async def _agent_at_hand(self) -> AsyncIterator[None]:
        async with self._open_agent() as agent:
            for talk in self._talks.values():
                talk.agent = agent
            yield

    def _change_user(self, _change: object) -> None:
        if not self.panel.busy:
            self.panel.dismiss()

    def _enter(self, _box: object) -> None:
        """A message that is typed during a run stays in the box."""
        if not self.panel.busy:
            self.panel.start(self._send)

    async def _open(self, _job: PanelJob) -> None:
        async with self._agent_at_hand():
            for talk in self._talks.values():
                await talk.recall()
        # Only here: once the cell has ended, a `todo()` that is reached may be another cell's.
        with todos_reached() as reached:
            try:
                await self._say_the_opening()
            except Exception:
                if not reached:
                    raise
        if reached:
            await self._forget(self.talk)
        self._unfinished = list(map(still_to_do, reached))

    async def _say_the_opening(self) -> None:
        first = next(iter(self._talks.values()))
        if self._opening and not first.messages:
            await self._run(first, first.going_on(self._opening))

    async def _send(self, job: PanelJob) -> None:
        talk = self.talk
        await asyncio.sleep(LAST_LETTERS_SECONDS)
        job.end_if_stopped()
        # A new message during a pause would leave the paused call unanswered.
        words = self.box.value.strip()
        self._is_held_back = bool(words and talk.waiting)
        if words and not talk.waiting:
            self.box.value = ""
            await self._run(talk, talk.going_on(words))

    async def _try_again(self, _job: PanelJob) -> None:
        if self.talk.broken_off:
            await self._run(self.talk, self.talk.going_on())

    async def _decide(self, decision: Decision, _job: PanelJob) -> None:
        if self.talk.waiting and (resume := self.talk.approvals.decide(decision)):
            await self._run(self.talk, resume)

    async def _restart(self, _job: PanelJob) -> None:
        await self._forget(self.talk)

    async def _start_afresh(self, _job: PanelJob) -> None:
        if self._shop:
            self._shop.start_afresh()
        if self._log:
            self._log.clear()
        await self._forget(*self._talks.values())
        self.user.index = 0
        await self._say_the_opening()

    async def _forget(self, *talks: UserConversation) -> None:
        async with self._agent_at_hand():
            for talk in talks:
                await talk.forget()

    async def _run(self, talk: UserConversation, given: Any) -> None:
        talk.approvals, talk.broken_off = Approvals(), True
        self._unfinished, self._is_held_back = [], False
        async with self._agent_at_hand():
            await talk.arun(given, self.panel.refresh)
        talk.approvals = approvals_for(talk.state)

    def _draw(self) -> Block:
        # The box is never disabled, since it would lose the focus.
        paused, busy = bool(self.talk.waiting), self.panel.busy
        self.send.disabled = paused or busy
        self.retry.disabled = busy or not self.talk.broken_off
        self.approve.disabled = self.reject.disabled = not paused or busy
        self.user.disabled = busy
        if self._unfinished:
            return _not_ready_card(self._unfinished)
        status = [] if busy else _pause_cards(self.talk)
        if status and self._is_held_back:
            status.insert(0, card(_("Approve or reject first. Your message stays in the box.")))
        cards = [*status, *_exchange_cards(self.talk.messages)] or [card(_("No messages yet."))]
        if self._log is not None:
            cards.append(card("", folded(_("Audit log"), rows_table(self._log[::-1]))))
        return stack(*cards)


async def _opener_of(agent: Any) -> OpenAgent:
    made = agent() if callable(agent) else agent
    made = await made if inspect.isawaitable(made) else made
    opener: OpenAgent = agent if isinstance(made, AbstractAsyncContextManager) else lambda: nullcontext(made)
    async with opener() as built:
        if not hasattr(built, "astream"):
            raise TypeError(
                _("Expected an agent but got {kind}. Is a return missing?", kind=type(built).__name__)
            )
    return opener


async def open_chat(
    agent: Any,
    users: Mapping[str, Any] | None = None,
    opening: str = "",
    log: AuditEntries | None = None,
    shop: Shop | None = None,
) -> Chat | Block:
    """Show the chat and have its opening message answered, or return a card that says why there is none."""
    if problems := unfinished_parts(agent):
        return _not_ready_card(problems)
    try:
        with todos_reached() as reached:
            opener = await _opener_of(agent)
    except Exception as raised:
        if reached:
            return _not_ready_card(list(map(still_to_do, reached)))
        return error_card(root_of(raised), _("The agent could not be built. Its check will tell you more."))
    opened = Chat(opener, users or {_("User"): None}, opening, log, shop)
    await opened.show()
    return opened


@view
async def chat(
    agent: Any,
    users: Mapping[str, Any] | None = None,
    opening: str = "",
    log: AuditEntries | None = None,
    shop: Shop | None = None,
) -> None:
    """Chat with an agent that has a checkpointer, going on from whatever that holds of an earlier chat.

    `agent` may also be a function, sync or async, that makes it, or an `@asynccontextmanager` that yields it
    for one step at a time. `users` maps a label to a context, and each has a thread of their own. The first
    of them says `opening`, if their thread is empty. `log` is a list of dicts that the agent appends to.
    With `shop`, there is a button that starts it and the chat afresh.
    """
    opened = await open_chat(agent, users, opening, log, shop)
    if isinstance(opened, Block):
        put(opened)
