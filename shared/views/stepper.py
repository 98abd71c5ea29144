"""Steps through a run, one model call at a time."""

from collections import Counter
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ToolMessage,
    convert_to_messages,
    convert_to_openai_messages,
)

from shared.models import Request, sent
from shared.models.turns import text_of
from shared.translation import _
from shared.views.blocks import Block, card, code, folded, inline, json_listing, row, text
from shared.views.panel import Pager
from shared.views.transcript import call_text, message_rows, request_rows


def _reply_rows(reply: AIMessage, following: list[BaseMessage]) -> list[Block]:
    """Each call, with the result that carries its id right under it."""
    results = {m.tool_call_id: m for m in reversed(following) if isinstance(m, ToolMessage)}
    rows = message_rows(reply)
    calls = [*reply.tool_calls, *reply.invalid_tool_calls]
    joined = rows[: len(rows) - len(calls)]
    for call, asked in zip(calls, rows[len(joined) :], strict=True):
        result = results.get(str(call["id"]))
        joined += [
            asked,
            *(message_rows(result) if result else [row("✗", text(_("No result has this id.")))]),
        ]
    return joined


def _sent_row(message: dict[str, Any]) -> Block:
    parts = [code(message["tool_call_id"])] if "tool_call_id" in message else []
    parts += [text(words)] if (words := text_of(message)) else []
    for call in message.get("tool_calls") or []:
        parts += [code(call["id"]), code(call_text(call["function"]["name"], call["function"]["arguments"]))]
    return row(message["role"], inline(*parts))


def _history(request: Request) -> list[dict[str, Any]]:
    return [message for message in request["messages"] if message["role"] not in ("system", "developer")]


def _identity(message: dict[str, Any]) -> tuple[str, ...]:
    ids = [call["id"] for call in message.get("tool_calls") or []]
    return (message["role"], *(ids or [message.get("tool_call_id") or text_of(message)]))


def _turns(requests: list[Request], messages: list[BaseMessage]) -> list[tuple[Request, int]]:
    """Each reply's place, with the request that is most like what came before it.

    Middleware may trim or add messages, so they need not be equal. It goes backwards because a question
    can be asked twice, and only the later turns' ids tell the two runs apart.
    """
    run = [_identity(message) for message in convert_to_openai_messages(messages)]
    histories = [Counter(map(_identity, _history(request))) for request in requests]
    turns = []
    for index in (i for i in range(len(messages) - 1, 0, -1) if isinstance(messages[i], AIMessage)):
        before = Counter(run[:index])
        differences = {
            number: ((history - before) + (before - history)).total()
            for number, history in enumerate(histories)
            if run[index - 1] in history and history[run[index]] <= before[run[index]]
        }
        if differences:
            number = min(reversed(differences), key=differences.__getitem__)
            turns.append((requests[number], index))
            del histories[number:]
    return turns[::-1]


def stepper(model: Any, run: Any) -> None:
    """Step through a run of the model. `run` is what the agent returned, or a list of messages."""
    messages = convert_to_messages(run["messages"] if isinstance(run, dict) else run)
    turns = _turns(list(sent(model)), messages)

    def draw(position: int) -> Block:
        if not sent(model):
            return card(_("This model has not been called yet."))
        if not turns:
            return card(_("None of these messages is a reply from this model."))
        request, index = turns[position]
        reply = messages[index]
        assert isinstance(reply, AIMessage)
        history = [_sent_row(message) for message in _history(request)]
        return card(
            _("Turn {number} of {total}", number=position + 1, total=len(turns)),
            *request_rows(request),
            folded(_("Messages sent: {count}", count=len(history)), *history, opened=True),
            folded(_("What came back"), *_reply_rows(reply, messages[index + 1 :]), opened=True),
            folded(_("Raw request"), json_listing(request)),
            tone="info",
        )

    pager = Pager(_("Step through the run"), len(turns), draw)
    pager.show(*pager.back_and_forth(_("← Previous turn"), _("Next turn →")))
