"""Evens out the wording that an exercise leaves to the learner, so that right answers send one request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, SystemMessage, ToolMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool

from shared.translation import _


def _reworded(message: BaseMessage) -> BaseMessage:
    if isinstance(message, ToolMessage) and message.status == "error":
        return message.model_copy(update={"content": _("Error: the call failed, or was not allowed.")})
    return message


@dataclass(frozen=True)
class StandardWording:
    """Give this to an agent in place of `model`, which then gets `prompt`, one error text and sorted tools.

    Which tools are offered, and which calls run or fail, is still up to the agent.
    """

    model: BaseChatModel
    prompt: str

    def bind_tools(self, tools: Sequence[BaseTool], **options: Any) -> Runnable[Any, Any]:
        in_order = sorted(tools, key=lambda tool: tool.name)
        return RunnableLambda(self._conversation) | self.model.bind_tools(in_order, **options)

    def bind(self, **options: Any) -> Runnable[Any, Any]:
        return RunnableLambda(self._conversation) | self.model.bind(**options)

    def _conversation(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        return [SystemMessage(self.prompt), *(_reworded(one) for one in messages if one.type != "system")]
