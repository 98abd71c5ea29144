"""Watches a real model: keeps what it is sent, holds it to a budget, and explains its failures."""

import logging
import os
import threading
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import LLMResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared.models.diagnosis import causes, diagnose
from shared.models.keys import without_keys
from shared.models.loops import Asked, calls_since_question, end_the_run, is_going_round
from shared.models.turns import Request
from shared.settings import SetupError, during_check
from shared.translation import N_, _

DEFAULT_BUDGET = 100
OWN_MODEL = N_(
    "Your answer called a model of its own. Use the arguments of your function, not the notebook's variables."
)


def call_budget() -> int:
    setting = os.environ.get("COURSE_MAX_CALLS", "").strip() or str(DEFAULT_BUDGET)
    if not setting.isdecimal():
        raise SetupError(_("COURSE_MAX_CALLS must be a whole number, such as 200."))
    return int(setting)


def _openai_tools(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    # Gemini groups its tools in one entry.
    flat = [one for tool in tools for one in tool.get("function_declarations") or [tool]]
    return [convert_to_openai_tool(tool) for tool in flat]


def _is_not_the_meter_s(record: logging.LogRecord) -> bool:
    """LangChain logs a handler's error before it raises it, which would say everything twice."""
    return "in Meter." not in record.getMessage()


class Meter(BaseCallbackHandler):
    raise_error = True
    run_inline = True
    calls_in_kernel = free_calls_in_kernel = tokens_in_kernel = 0
    _lock = threading.Lock()

    def __init__(self, model_name: str, key_name: str = "", *, is_free: bool = False) -> None:
        self._key_name, self._is_free = key_name, is_free
        self.model_name = model_name
        self.requests: list[Request] = []
        self._earlier_calls: dict[UUID, list[Asked]] = {}
        logging.getLogger("langchain_core.callbacks.manager").addFilter(_is_not_the_meter_s)

    def _spend(self) -> None:
        if during_check.is_set():
            raise SetupError(_(OWN_MODEL))
        with self._lock:
            if self._is_free:
                Meter.free_calls_in_kernel += 1
                return
            if Meter.calls_in_kernel >= call_budget():
                raise SetupError(
                    _(
                        "This kernel has used its budget of {count} calls to a real model: look for a loop, "
                        "then restart the kernel, or raise COURSE_MAX_CALLS in .env.",
                        count=call_budget(),
                    )
                )
            Meter.calls_in_kernel += 1

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **kwargs: Any) -> None:
        self._spend()
        options = kwargs.get("invocation_params", {})
        request: Request = {"model": self.model_name, "messages": convert_to_openai_messages(messages[0])}
        if options.get("tools"):
            request["tools"] = _openai_tools(options["tools"])
        request |= {
            k: options[k] for k in ("tool_choice", "parallel_tool_calls") if options.get(k) is not None
        }
        self.requests.append(request)
        self._earlier_calls[kwargs["run_id"]] = calls_since_question(messages[0])

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        earlier = self._earlier_calls.pop(run_id, [])
        reply = getattr(response.generations[0][0], "message", None)
        if isinstance(reply, AIMessage):
            with self._lock:
                Meter.tokens_in_kernel += reply.usage_metadata["total_tokens"] if reply.usage_metadata else 0
            if is_going_round(reply, earlier):
                end_the_run(reply)

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> None:
        if explained := diagnose(error, self.model_name, self._key_name):
            raise explained from None
        if any(without_keys(str(cause)) != str(cause) for cause in causes(error)):
            raise SetupError(without_keys(str(error))) from None
