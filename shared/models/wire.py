"""A Chat Completions endpoint that lives in this process."""

import json
from collections.abc import Callable
from itertools import count
from typing import Any

import httpx2

from shared.models.rejections import rejection
from shared.models.turns import Call, HttpError, Request, Turn, since_question
from shared.translation import _

MAX_TURNS = 25
MAX_REPEATS = 200
CHARACTERS_PER_TOKEN = 4


class OfflineTransport(httpx2.MockTransport):
    """Rejects what OpenAI rejects, asks `respond` for the turn, and keeps every request."""

    def __init__(self, respond: Callable[[Request], Turn]) -> None:
        super().__init__(self._handle)
        self.requests: list[Request] = []
        self._respond = respond
        self._call_numbers = count(1)
        self._repeats = 0

    def _handle(self, http_request: httpx2.Request) -> httpx2.Response:
        request = json.loads(http_request.content)
        self._repeats = self._repeats + 1 if self.requests[-1:] == [request] else 0
        self.requests.append(request)
        problem = rejection(request) or self._runaway(request)
        turn = HttpError(400, problem) if problem else self._respond(request)
        if isinstance(turn, HttpError):
            return refusal(turn)
        return completion(request, _reply(request, self._message(turn, request)))

    def _runaway(self, request: Request) -> str | None:
        turns = sum(message["role"] == "assistant" for message in since_question(request["messages"]))
        if turns < MAX_TURNS and self._repeats < MAX_REPEATS:
            return None
        return _(
            "Runaway loop: the model was called {count} times for one question, so the course stopped it. "
            "A real provider would keep answering, and keep charging. Give the loop a limit.",
            count=max(turns, self._repeats),
        )

    def _message(self, turn: str | Call | list[Call], request: Request) -> dict[str, Any]:
        if isinstance(turn, str):
            return {"role": "assistant", "content": turn}
        taken = {message.get("tool_call_id") for message in request["messages"]}
        ids = (name for number in self._call_numbers if (name := f"call_{number}") not in taken)
        calls = [
            {"id": next(ids), "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in (turn if isinstance(turn, list) else [turn])
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}


def refusal(error: HttpError) -> httpx2.Response:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    body = {"message": error.message, "type": kind, "param": None, "code": None}
    return httpx2.Response(error.status, json={"error": body}, headers={"retry-after-ms": "1"})


def _reply(request: Request, message: dict[str, Any]) -> dict[str, Any]:
    read, written = (
        len(json.dumps(part, ensure_ascii=False)) // CHARACTERS_PER_TOKEN
        for part in ([request["messages"], request.get("tools")], message)
    )
    finish = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": "chatcmpl-offline",
        "created": 0,
        "model": request["model"],
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def completion(request: Request, reply: dict[str, Any]) -> httpx2.Response:
    """A whole reply, as a stream if the request asks for one."""
    if not request.get("stream"):
        return httpx2.Response(200, json=reply)

    message, finish = reply["choices"][0]["message"], reply["choices"][0]["finish_reason"]
    head = {key: reply[key] for key in ("id", "created", "model")}
    words = (message["content"] or "").split(" ")
    deltas: list[dict[str, Any]] = [{"role": "assistant", "content": words[0]}]
    deltas += [{"content": f" {word}"} for word in words[1:]]
    deltas += [{"tool_calls": [{"index": i, **c}]} for i, c in enumerate(message.get("tool_calls", []))]
    chunks: list[dict[str, Any]] = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks += [
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {"choices": [], "usage": reply["usage"]},
    ]
    events = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
    body = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
    return httpx2.Response(200, text=body, headers={"content-type": "text/event-stream"})
