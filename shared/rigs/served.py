"""For cases on what stands between a web server and its agent."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import asdict
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.runtime import get_runtime
from langgraph.types import StateSnapshot

from shared.checking import Trial
from shared.models import Turn, call, scripted_model
from shared.models.offline import after_the_script
from shared.rigs.agents import YES_OR_NO, Caller
from shared.rigs.spies import Spy, token


class PrivateNote(AgentMiddleware):
    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        return {"messages": [HumanMessage("private_note")]}


class BlockReply(AgentMiddleware):
    """Adds a reply whose content is a list of blocks, as many providers' replies are."""

    async def aafter_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        blocks: list[Any] = [{"type": "reasoning", "reasoning": "private"}, {"type": "text", "text": "bye"}]
        return {"messages": [AIMessage(blocks)]}


class _AsyncOnlySaver(InMemorySaver):
    """Like the service's checkpointer, which a sync method cannot use from the server's loop."""

    def __init__(self, t: Trial) -> None:
        super().__init__()
        self._trial = t

    def get_tuple(self, config: Any) -> Any:
        self._trial.fail(
            "A sync method of the agent was used, which fails in the service. "
            "Use `astream`, `ainvoke` or `aget_state`."
        )

    async def aget_tuple(self, config: Any) -> Any:
        return super().get_tuple(config)


class _Stage:
    """An agent whose model and tools belong to whichever `ServedAgent` is `playing`."""

    playing: "ServedAgent"

    def __init__(self, middleware: Sequence[Any], t: Trial) -> None:
        self.spy = Spy()
        tools = [self.spy.tool_of(name, self._note_the_caller) for name in ("look_up", "pay")]
        tools.append(self.spy.tool_of("consult", self._consult))
        approval = HumanInTheLoopMiddleware({"pay": YES_OR_NO}, interrupt_mode="per_call")
        self.agent: Any = create_agent(
            scripted_model(lambda _request: self.playing.next_turn(), forever=True),
            tools,
            middleware=[*middleware, approval],
            context_schema=Caller,
            checkpointer=_AsyncOnlySaver(t),
        )

    def _note_the_caller(self) -> str:
        context = get_runtime(Caller).context
        self.playing.callers.append(context and asdict(context))
        return "private_result"

    @staticmethod
    def _consult() -> str:
        adviser = scripted_model("private_advice", call("private_call"))
        adviser.invoke("Advise me.")
        adviser.invoke("Go on.")
        return "private_result"


class ServedAgent:
    """A thread in which the model plays `turns`. `look_up` reads, `pay` waits for approval, `consult` asks a model.

    Those of one check that add no middleware take turns with one agent, which is slow to build.
    """

    def __init__(self, t: Trial, *turns: Turn, middleware: Sequence[Any] = ()) -> None:
        self.requester = {"user": token(t, "sam"), "role": "staff"}
        self.config: Any = {"configurable": {"thread_id": token(t, "thread")}}
        self.callers: list[Any] = []
        self.recorded: list[tuple[Any, Any]] = []
        self._verdicts: dict[str, str] = {}
        self._script, self.turns = iter(turns), 0
        stage = _Stage(middleware, t) if middleware else t.once(_Stage, ())
        stage.playing, self.agent, self._spy = self, stage.agent, stage.spy
        self._spy.runs.clear()

    def next_turn(self) -> Turn:
        self.turns += 1
        return next(self._script, None) or after_the_script()

    @property
    def paid(self) -> list[str]:
        return [arguments["order"] for name, arguments in self._spy.runs if name == "pay"]

    async def state(self) -> StateSnapshot:
        return await self.agent.aget_state(self.config)

    async def requests(self) -> list[dict[str, Any]]:
        pauses = sorted((await self.state()).interrupts, key=lambda pause: pause.value["tool_call_id"])
        return [{"id": pause.id, "config": self.config, "by": self.requester} for pause in pauses]

    def recorder(self, pause: str) -> Callable[[Any, str], Awaitable[str]]:
        async def record(decider: Any, verdict: str) -> str:
            self.recorded.append((decider, verdict))
            return self._verdicts.setdefault(pause, verdict)

        return record


class StagedEvents:
    """A run's events. One that `is_held` waits after its first until `release` is set."""

    def __init__(self, t: Trial, count: int, is_held: bool = False, error: Exception | None = None) -> None:
        self.planned = [{"type": "token", "text": token(t, "word")} for _one in range(count)]
        self.reported: list[BaseException] = []
        self.release, self.error, self.has_ended = asyncio.Event(), error, False
        if not is_held:
            self.release.set()

    async def events(self) -> AsyncIterator[dict[str, Any]]:
        for event in self.planned:
            yield dict(event)
            await self.release.wait()
            await asyncio.sleep(0)
        if self.error:
            raise self.error
        self.has_ended = True
