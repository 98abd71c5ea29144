"""One slow action, run in the background, and the means to stop it."""

import asyncio
import ctypes
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables.config import var_child_runnable_config

from shared.settings import during_check

POLL_SECONDS = 0.01
# `during_check` is clear for a moment between one case and the next.
BETWEEN_CASES_SECONDS = 0.2
TOOL_GRACE_SECONDS = 5.0

Action = Callable[["PanelJob"], Awaitable[None] | None]


class Stopped(BaseException):
    """Ends a stopped action. Not an `Exception`, so that no retry or fallback catches it."""


class PanelJob(BaseCallbackHandler):
    """LangChain tells it of every model call and tool call that its action makes.

    Stopping breaks off a model call and lets no other call begin. A tool that has begun may finish, since
    half a refund is worse than a whole one.
    """

    raise_error = run_inline = True
    ignore_chain = ignore_retriever = True

    def __init__(self, on_change: Callable[[], object], previous: "PanelJob | None" = None) -> None:
        self.progress = ""
        self.error: BaseException | None = None
        self.stopped = False
        self.ended = threading.Event()
        self._on_change, self._previous = on_change, previous
        self._task: asyncio.Task[None] | None = None
        self._model_calls: dict[UUID, threading.Thread] = {}
        self._tool_calls: set[UUID] = set()
        self._lock = threading.Lock()

    def begin(self, action: Action, loop: asyncio.AbstractEventLoop | None) -> None:
        """An `async def` runs in `loop`, where the notebook's clients live. Anything else gets a thread."""
        context = copy_context()
        context.run(var_child_runnable_config.set, {"callbacks": [self]})
        if loop and inspect.iscoroutinefunction(action):
            context.run(asyncio.run_coroutine_threadsafe, self._run_in_the_loop(action), loop)
        else:
            threading.Thread(target=context.run, args=(self._run, action), daemon=True, name="panel").start()

    def report(self, progress: str) -> None:
        """Show `progress` in place of "Working…". A stopped action ends here."""
        self.end_if_stopped()
        self.progress = progress
        self._on_change()

    def stop(self) -> None:
        with self._lock:
            if self.stopped or self.ended.is_set():
                return
            self.stopped = True
            if task := self._task:
                loop, grace = task.get_loop(), TOOL_GRACE_SECONDS if self._tool_calls else 0
                loop.call_soon_threadsafe(lambda: loop.call_later(grace, task.cancel))
                return
            # Raised as soon as the socket lets go, so the provider's client cannot send the request again.
            for thread in filter(threading.Thread.is_alive, self._model_calls.values()):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Stopped)
                )

    def _is_out_of_the_way(self) -> bool:
        """Whether it can change nothing more, though its thread may still be waiting for a model."""
        only_waits = self.stopped and self._model_calls and not self._tool_calls and not self._task
        return bool(self.ended.is_set() or only_waits) and self._may_begin()

    def _may_begin(self) -> bool:
        if (previous := self._previous) and previous._is_out_of_the_way():
            self._previous = None
        return self._previous is None

    def _run(self, action: Action) -> None:
        try:
            while not (self._may_begin() or self.stopped):
                time.sleep(POLL_SECONDS)
            self._before_a_step()
            action(self)
        except BaseException as raised:  # The learner's code may call exit().
            self.error = raised
        self._end()

    async def _run_in_the_loop(self, action: Callable[["PanelJob"], Awaitable[None]]) -> None:
        self._task = asyncio.current_task()
        try:
            while not (self._may_begin() or self.stopped):
                await asyncio.sleep(POLL_SECONDS)
            self.end_if_stopped()
            await action(self)
        except BaseException as raised:
            self.error = raised
        self._end()

    def _end(self) -> None:
        self.ended.set()
        self._on_change()

    def end_if_stopped(self) -> None:
        if self.stopped:
            raise Stopped

    def _before_a_step(self) -> None:
        # A check refuses real models and notes each `todo()` in every thread, so the job lets it finish.
        while during_check.is_set() and not self.stopped:
            while during_check.is_set() and not self.stopped:
                time.sleep(POLL_SECONDS)
            time.sleep(BETWEEN_CASES_SECONDS)
        self.end_if_stopped()

    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._before_a_step()
        with self._lock:
            self.end_if_stopped()
            self._model_calls[run_id] = threading.current_thread()

    def on_llm_end(self, response: Any, *, run_id: UUID, **kwargs: Any) -> None:
        with self._lock:
            self._model_calls.pop(run_id, None)
        self._before_a_step()

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        with self._lock:
            self._model_calls.pop(run_id, None)

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **kwargs: Any) -> None:
        self._before_a_step()
        with self._lock:
            self.end_if_stopped()
            self._tool_calls.add(run_id)

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._tool_calls.discard(run_id)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._tool_calls.discard(run_id)
