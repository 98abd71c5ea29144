"""Steps through a run, one model call at a time."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from shared.models import Request, sent
from shared.translation import _
from shared.views.blocks import Block, card, folded, json_listing, row, text
from shared.views.panel import Pager
from shared.views.transcript import message_rows, request_rows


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


def stepper(model: Any, run: Any) -> None:
    """Step through the model's latest run. `run` is what the agent returned, or a list of messages."""
    messages: list[BaseMessage] = run["messages"] if isinstance(run, dict) else list(run)
    requests: list[Request] = list(sent(model))
    replies = [index for index, message in enumerate(messages) if isinstance(message, AIMessage)]
    count = min(len(replies), len(requests))
    turns = list(zip(requests[len(requests) - count :], replies[len(replies) - count :], strict=True))

    def draw(position: int) -> Block:
        if not turns:
            return card(_("This model has not been called yet."))
        request, index = turns[position]
        reply = messages[index]
        assert isinstance(reply, AIMessage)
        question = next((m for m in reversed(messages[:index]) if getattr(m, "type", "") == "human"), None)
        return card(
            _("Turn {number} of {total}", number=position + 1, total=len(turns)),
            *request_rows(request),
            *(message_rows(question) if question else []),
            *_reply_rows(reply, messages[index + 1 :]),
            folded(_("Raw request"), json_listing(request)),
            tone="info",
        )

    pager = Pager(_("Step through the run"), len(turns), draw)
    pager.show(*pager.back_and_forth(_("← Previous turn"), _("Next turn →")))
