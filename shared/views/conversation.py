"""One thread with an agent, which can go on after a run that failed or was stopped."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import Interrupt

from shared.translation import _


@dataclass
class Conversation:
    """`messages` keeps up with each step, so a run that is broken off still shows what it did."""

    agent: Any
    context: Any
    thread: str = field(default_factory=lambda: uuid4().hex)
    messages: list[BaseMessage] = field(default_factory=list)
    interrupts: list[Interrupt] = field(default_factory=list)
    broken_off: bool = False

    @property
    def state(self) -> dict[str, Any]:
        """As `invoke` would return it."""
        return {"messages": self.messages, "__interrupt__": self.interrupts}

    def going_on(self, *words: str) -> dict[str, Any]:
        """The input that says `words`, or with none asks the model again. It never runs an old call."""
        questions = [HumanMessage(one) for one in words]
        mended = _with_every_call_answered(self.messages)
        is_whole = not self.broken_off and len(mended) == len(self.messages)
        self.messages = [*mended, *questions]
        return {"messages": questions if is_whole else [RemoveMessage(REMOVE_ALL_MESSAGES), *self.messages]}

    def run(self, given: Any, after_step: Callable[[], object]) -> None:
        with self._noting(after_step) as note:
            try:
                for state in self.agent.stream(given, self._config, **self._options):
                    note(state)
            except Exception:  # Not when stopped: by the time that it hears, another run may have begun.
                if self.agent.checkpointer:
                    self._catch_up(self.agent.get_state(self._config).values)
                raise

    async def arun(self, given: Any, after_step: Callable[[], object]) -> None:
        with self._noting(after_step) as note:
            try:
                async for state in self.agent.astream(given, self._config, **self._options):
                    note(state)
            except BaseException:
                if getattr(self.agent, "checkpointer", None):
                    self._catch_up((await self.agent.aget_state(self._config)).values)
                raise

    async def recall(self) -> None:
        """Take the thread up where the checkpointer has it: ended, paused or broken off."""
        if getattr(self.agent, "checkpointer", None):
            saved = await self.agent.aget_state(self._config)
            unfinished = [task for task in saved.tasks if task.result is None and not task.error]
            self.messages = list(saved.values.get("messages", []))
            self.interrupts = [pause for task in unfinished for pause in task.interrupts]
            self.broken_off = bool(saved.tasks) and not self.interrupts

    async def forget(self) -> None:
        saver = getattr(self.agent, "checkpointer", None)
        if saver and await saver.aget_tuple(self._config):  # In a new file, there is no table to delete from.
            await saver.adelete_thread(self.thread)
        self.messages, self.interrupts, self.broken_off = [], [], False

    def _catch_up(self, saved: Mapping[str, Any]) -> None:
        """A stream that fails keeps back the last results, which the checkpointer has."""
        self.messages = max(self.messages, list(saved.get("messages", [])), key=len)

    @property
    def _config(self) -> dict[str, Any]:
        return {"configurable": {"thread_id": self.thread}}

    @property
    def _options(self) -> dict[str, Any]:
        return {"context": self.context, "stream_mode": "values"}

    @contextmanager
    def _noting(self, after_step: Callable[[], object]) -> Iterator[Callable[[Mapping[str, Any]], None]]:
        interrupts: list[Interrupt] = []

        def note(state: Mapping[str, Any]) -> None:
            self.messages = list(state.get("messages", self.messages))
            interrupts.extend(state.get("__interrupt__", []))
            after_step()

        self.interrupts, self.broken_off = [], True
        yield note
        self.interrupts, self.broken_off = interrupts, False


def _with_every_call_answered(messages: list[BaseMessage]) -> list[BaseMessage]:
    """A provider rejects a thread in which a call has no result."""
    results = list(takewhile(lambda message: message.type == "tool", reversed(messages)))
    asking = messages[-len(results) - 1] if len(results) < len(messages) else None
    calls = [*asking.tool_calls, *asking.invalid_tool_calls] if isinstance(asking, AIMessage) else []
    answered = {getattr(result, "tool_call_id", None) for result in results}
    words = _("The run ended before this call had a result. It may or may not have run.")
    missing = [one for one in calls if one["id"] not in answered]
    return [*messages, *(ToolMessage(words, tool_call_id=one["id"], status="error") for one in missing)]
