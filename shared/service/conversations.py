"""Runs the agent in its threads, one run at a time in each, so that a thread can always go on."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.types import Interrupt, StateSnapshot

from .oversight import AccidentLog, SavingFirst
from .records import Records, Ruling, Thread
from .storage import Storage
from .users import SUPERVISOR, Account, Users

RUN_SECONDS: float = 300
PATIENCE_SECONDS: float = 30
"""How long a decision waits for its thread to be free."""
SWEEP_SECONDS = 1.0
SHUTDOWN_SECONDS = 10
POLL_SECONDS = 0.05
log = logging.getLogger(__name__)
Event = dict[str, Any]


class NotNow(Exception):
    """The thread is busy, or waits for a decision."""


class NoSuchRequest(Exception):
    pass


def _described(thread: Thread, pause: Interrupt) -> Event:
    call = {key: pause.value[key] for key in ("name", "args")}
    return {"user": thread.owner, "thread": thread.name, "id": pause.id, **call}


class Conversations:
    """`turns` has `thread_key`, `agent_events`, `close_open_calls`, `detached` and `decide`."""

    def __init__(self, agent: Any, storage: Storage, turns: Any) -> None:
        self.users = Users(storage)
        self._agent, self._storage, self._turns = SavingFirst(agent), storage, turns
        self._records = Records(storage)
        self._running: set[Thread] = set()

    async def names(self, owner: str) -> list[str]:
        return await self._records.threads_of(owner)

    async def transcript(self, thread: Thread) -> Event:
        state = await self._state(thread)
        said = [m for m in state.values.get("messages", []) if m.type in ("human", "ai")]
        waiting = await self._waiting(thread, state)
        return {
            "messages": [
                {"from": m.type, "text": m.text, "calls": [c["name"] for c in getattr(m, "tool_calls", [])]}
                for m in said
            ],
            "waiting": [_described(thread, pause) for pause in waiting],
            "unfinished": bool(state.tasks) and not waiting,
        }

    async def send(self, user: Account, name: str, text: str) -> AsyncIterator[Event]:
        """Starts a run, which goes on whether or not anyone reads its events."""
        thread = Thread(user["user"], name)
        await self._lock(thread, seconds=0)
        try:
            state = await self._state(thread)
            if await self._waiting(thread, state):
                raise NotNow("A request in this conversation is waiting for approval.")
            await self._records.open(thread)
            # New input drops the results of a step that was cut off, so they are sent again.
            # `state.next` would miss a step whose tasks had all finished before it could be saved.
            history = state.values.get("messages", []) if state.tasks else []
            messages = [*history, *self._turns.close_open_calls(history), HumanMessage(text)]
        except BaseException:
            await self._unlock(thread)
            raise
        return self._turns.detached(self._run(thread, user, messages), partial(self._report, thread))

    async def _run(self, thread: Thread, user: Account, messages: list[Any]) -> AsyncIterator[Event]:
        try:
            async with asyncio.timeout(RUN_SECONDS):
                inputs, config = {"messages": messages}, self._config(thread)
                async for event in self._turns.agent_events(self._agent, inputs, config, dict(user)):
                    yield event
        finally:
            await self._leave(thread)

    async def undecided(self) -> list[Event]:
        """Every call that waits for a verdict, and nothing else of its conversation."""
        found = []
        for thread in await self._records.open_threads():
            pauses, decided = self._pauses(await self._state(thread)), await self._records.rulings(thread)
            found += [_described(thread, pause) for pause in pauses if pause.id not in decided]
        return found

    async def decide(self, decider: Account, thread: Thread, pause: str, verdict: str) -> str:
        """Returns the verdict that stands, which is an earlier one if there was one."""
        if decider["role"] != SUPERVISOR and decider["user"] != thread.owner:
            raise NoSuchRequest
        return await self._resume_alone(decider, thread, pause, verdict, PATIENCE_SECONDS)

    async def _resume_alone(
        self, decider: Account, thread: Thread, pause: str, verdict: str, seconds: float
    ) -> str:
        await self._lock(thread, seconds)
        try:
            return await self._resume(decider, thread, pause, verdict)
        finally:
            await self._leave(thread)

    async def _resume(self, decider: Account, thread: Thread, pause: str, verdict: str) -> str:
        ruling = (await self._records.rulings(thread)).get(pause)
        if ruling and ruling.finished:
            return ruling.verdict
        if not ruling and pause not in {one.id for one in self._pauses(await self._state(thread))}:
            raise NoSuchRequest
        request = {"id": pause, "config": self._config(thread), "by": await self.users.named(thread.owner)}
        record = partial(self._records.rule, thread, pause)
        try:
            async with asyncio.timeout(RUN_SECONDS):
                await self._turns.decide(self._agent, request, decider, verdict, record)
        except Exception as error:
            if pause not in await self._records.rulings(thread):
                raise
            self._report(thread, error)
            tasks = (await self._state(thread)).tasks
            is_untried = any(one.id == pause for task in tasks if not task.error for one in task.interrupts)
            if is_untried and not isinstance(error, TimeoutError):
                raise  # The fault was not the tool's, so the sweep tries again.
        await self._records.finish(thread, pause)
        return (await self._records.rulings(thread))[pause].verdict

    async def sweep_for_ever(self) -> None:
        """Carries out the decisions of any server that died after it had recorded them."""
        while True:
            try:
                await asyncio.gather(*map(self._carry_out, await self._records.unfinished()))
            except Exception:
                log.exception("A recorded decision could not be carried out. It will be tried again.")
            await asyncio.sleep(SWEEP_SECONDS)

    async def _carry_out(self, ruling: Ruling) -> None:
        with suppress(NotNow):
            await self._resume_alone(ruling.decider, ruling.thread, ruling.pause, ruling.verdict, seconds=0)

    async def let_runs_end(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(SHUTDOWN_SECONDS):
                while self._running:
                    await asyncio.sleep(POLL_SECONDS)

    def _config(self, thread: Thread) -> Event:
        return {"configurable": {"thread_id": self._turns.thread_key(*thread)}, "callbacks": [AccidentLog()]}

    async def _state(self, thread: Thread) -> StateSnapshot:
        return await self._agent.aget_state(self._config(thread))

    @staticmethod
    def _pauses(state: StateSnapshot) -> list[Interrupt]:
        """A pause of another kind has nobody to answer it here, so it counts as a run that was cut off."""
        return [
            p
            for p in state.interrupts
            if isinstance(p.value, dict) and p.value.get("type") == "tool_approval"
        ]

    async def _waiting(self, thread: Thread, state: StateSnapshot) -> list[Interrupt]:
        """LangGraph still lists a pause whose tool then raised or hung. That one waits for nobody."""
        pauses = self._pauses(state)
        rulings = await self._records.rulings(thread) if pauses else {}
        return [pause for pause in pauses if not (pause.id in rulings and rulings[pause.id].finished)]

    async def _lock(self, thread: Thread, seconds: float) -> None:
        give_up = asyncio.get_running_loop().time() + seconds
        while not await self._storage.try_lock(repr(thread)):
            if asyncio.get_running_loop().time() >= give_up:
                raise NotNow("The agent is still working in this conversation.")
            await asyncio.sleep(POLL_SECONDS)
        self._running.add(thread)

    async def _leave(self, thread: Thread) -> None:
        try:
            if not await self._waiting(thread, await self._state(thread)):
                await self._records.close(thread)
        finally:
            await self._unlock(thread)

    async def _unlock(self, thread: Thread) -> None:
        self._running.remove(thread)
        await self._storage.unlock(repr(thread))

    @staticmethod
    def _report(thread: Thread, error: BaseException) -> None:
        log.error("A run failed in %s.", thread, exc_info=error)
