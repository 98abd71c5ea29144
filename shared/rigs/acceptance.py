"""Runs a learner's whole agent for a brief, in the way that the exported service does."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

from langchain_core.messages import HumanMessage
from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver

from shared.checking import Trial
from shared.pauses import approvals_for
from shared.rigs.agents import Player, Run, ScriptStep
from shared.rigs.brief_world import BriefWorld, brief_of
from shared.rigs.spies import Spy, token


def hurry_sleeps() -> None:
    """For the rest of this case, which has an event loop of its own. The task leaves a retry's delay open."""
    loop: Any = asyncio.get_running_loop()
    call_later = loop.call_later

    def sooner(delay: float, *arguments: Any, **options: Any) -> Any:
        # A time-out is left alone: shortened, it would fail a right answer on a slow computer.
        is_a_sleep = sys._getframe(1).f_code is asyncio.sleep.__code__
        return call_later(delay / 100 if is_a_sleep else delay, *arguments, **options)

    loop.call_later = sooner


@dataclass
class AppendOnly:
    """The service's log is no list: this is all that it can do."""

    append: Callable[[Any], None]


class Deployment:
    """One agent. Cases may share it, as users share a service: each has a `Visit` and rows of its own."""

    def __init__(self, t: Trial, build: Any, remembers: bool = True) -> None:
        self.world, self.player, self.numbers = BriefWorld(t), Player(), count(1)
        self.saver = t.build(InMemorySaver) if remembers else None
        self.log: list[Any] = []
        self.agent = build(
            self.player.model(), self.world.db_path, self.world.api, self.saver, AppendOnly(self.log.append)
        )
        if inspect.iscoroutine(self.agent):
            self.agent.close()
            t.fail("The service calls it without `await`, so write `def`, not `async def`.")
        t.expect(
            hasattr(self.agent, "astream") and hasattr(self.agent, "nodes"),
            "Expected an agent but got `{got}`. Return what `create_agent` gives you.",
            got=t.brief(self.agent),
        )
        fields = sorted(getattr(self.agent.context_schema, "__dataclass_fields__", ()))
        t.expect(
            fields == ["role", "user"],
            "The context must be a dataclass with only `user` and `role`. Pass `context_schema=Caller`.",
        )
        node = self.agent.nodes.get("tools")
        self.tools: dict[str, BaseTool] = node.bound.tools_by_name if node else {}
        self.brief = self.world.brief = brief_of(t, self.tools, lambda brief: brief.tools)


class Visit:
    """One user in one thread. With no role, the runs have no context."""

    def __init__(self, t: Trial, deployment: Deployment, role: str | None = "customer") -> None:
        self.t, self.deployment, self.world, self.brief = t, deployment, deployment.world, deployment.brief
        self.user = f"{token(t, 'user')}_{next(deployment.numbers)}"
        self.context = {"user": self.user, "role": role} if role else None
        self.config: Any = {"configurable": {"thread_id": self.user}}
        self.log: list[Any] = []
        """The entries that this visit's runs have added."""

    async def ask(self, *script: ScriptStep) -> Run:
        return await self._run({"messages": [HumanMessage(token(self.t, "question"))]}, script)

    async def decide(self, run: Run, *approved: str) -> Run:
        """Approve the waiting calls that have one of these ids as their argument, and reject the rest."""
        approvals = approvals_for(run.state)
        kinds = ["approve" if set(one.args.values()) & set(approved) else "reject" for one in approvals.calls]
        return await self._run(approvals.decide(*({"type": kind} for kind in kinds)), ())

    def expect_waiting(self, run: Run, *names: str) -> None:
        got = sorted(one.name for one in approvals_for(run.state).calls)
        self.t.expect(
            not set(got) & self.brief.reads, "A read waited for approval. Does `MY_READS` name both reads?"
        )
        self.t.expect(
            got == sorted(names),
            "The calls that wait for approval should be `{wanted}`, but they are `{got}`.",
            wanted=sorted(names),
            got=got,
        )

    async def _run(self, given: Any, script: Iterable[ScriptStep]) -> Run:
        deployment, logged = self.deployment, len(self.deployment.log)
        pauses: list[Any] = []
        with deployment.player.playing(self.t, Spy(), script) as run:
            async for state in deployment.agent.astream(
                given, self.config, context=self.context, stream_mode="values", durability="exit"
            ):
                pauses += state.get("__interrupt__", [])
                run.state = {**run.state, **state, "__interrupt__": pauses}
        self.log += deployment.log[logged:]
        return run
