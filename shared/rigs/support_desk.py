"""What the capstone's cases are played on: a table of roles, and a desk for the whole agent."""

import inspect
import re
from collections.abc import Iterable
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver

from shared.checking import Trial
from shared.pauses import approvals_for
from shared.rigs.agents import Caller, Player, Run, ScriptStep, saving_once
from shared.rigs.outages import Flaky
from shared.rigs.spies import Spy, token
from shared.shop import Shop

Roles = dict[str, dict[str, Any]]


def role_table(t: Trial, tools_by_role: dict[str, set[str]]) -> Roles:
    return {
        role: {"tools": set(tools), "brief": token(t, f"brief{number}")}
        for number, (role, tools) in enumerate(tools_by_role.items())
    }


def expect_used(t: Trial, got: list[str], *wanted: str) -> None:
    t.expect(
        got == list(wanted),
        "The models that answered, turn by turn, should be `{wanted}`, but they were `{got}`.",
        wanted=list(wanted),
        got=got,
    )


def expect_briefed(
    t: Trial, prompt: str, roles: Roles, role: str | None, tools: Iterable[str], known: Iterable[str]
) -> None:
    """The prompt has this role's brief and no other, and of the `known` tools it names just `tools`."""
    for name, row in roles.items():
        if name == role:
            t.expect(row["brief"] in prompt, "The prompt lacks the brief of `{role}`.", role=name)
        else:
            t.expect(row["brief"] not in prompt, "The prompt has the brief of `{role}`.", role=name)
    named = sorted(set(known) & set(re.findall(r"\w+", prompt)))
    t.expect(
        named == sorted(tools),
        "The prompt should name the tools on offer, `{wanted}`, but it names `{got}`.",
        wanted=sorted(tools),
        got=named,
    )


def expect_logged(t: Trial, log: list[Any], wanted: list[dict[str, Any]]) -> None:
    """The log has these entries, in any order. An entry may have more keys."""
    t.expect(
        len(log) == len(wanted),
        "Log entries expected, one for each call that has ended: {wanted}. Entries found: {got}.",
        wanted=len(wanted),
        got=len(log),
    )
    for entry in log:
        t.expect_type(entry, dict)
    for one in wanted:
        same_tool = [entry for entry in log if entry.get("tool") == one["tool"]] or log
        t.expect(
            any(one.items() <= entry.items() for entry in same_tool),
            "The log should have `{wanted}`, but it has `{got}`.",
            wanted=one,
            got=same_tool[0],
        )


class SupportDesk:
    """The learner's whole agent, with tools and a table that it has never seen, and a real MCP server.

    `lookup` reads and `refund` writes. A case may change `tools` or `courier` before it calls `open`.
    """

    def __init__(self, t: Trial) -> None:
        from shared.servers.mcp_courier import Courier  # Lesson 17 uses this module too, but not MCP.

        self.t, self.spy, self.shop, self._player = t, Spy(), Shop(), Player()
        self.fast, self.strong = self._player.model("fast"), self._player.model("strong")
        self.courier = Courier(self.shop)
        self.lookup, self.refund = token(t, "lookup"), token(t, "refund")
        self.tools = {name: self.spy.tool(name) for name in (self.lookup, self.refund)}
        self.reads = {self.lookup, "track_parcel"}
        self.every_tool = self.reads | {self.refund, "redirect_parcel"}
        self.roles = role_table(t, {"customer": self.reads, "staff": self.every_tool})
        self.customer, self.staff = Caller(token(t, "ana"), "customer"), Caller(token(t, "sam"), "staff")
        self.log: list[Any] = []
        self.waits: list[float] = []
        self.agent: Any = None

    def rig_tool(self, name: str, *outcomes: Any) -> None:
        self.tools[name] = Flaky(*outcomes).as_tool(name, self.spy)

    def add_read(self, prefix: str, outcome: Any, *roles: str) -> str:
        """One more tool in `reads`, which only these roles may use. Returns its name."""
        name = token(self.t, prefix)
        self.rig_tool(name, outcome)
        self.reads.add(name)
        for role in roles:
            self.roles[role]["tools"].add(name)
        return name

    async def open(self, build: Any, checkpointer: Any = None) -> None:
        async def asleep(seconds: float) -> None:
            self.waits.append(seconds)

        made = build(
            fast=self.fast,
            strong=self.strong,
            tools=list(self.tools.values()),
            server=self.courier.server,
            roles=self.roles,
            reads=self.reads,
            checkpointer=checkpointer or self.t.build(InMemorySaver),
            log=self.log,
            asleep=asleep,
        )
        self.agent = await made if inspect.isawaitable(made) else made
        self.t.expect(
            hasattr(self.agent, "ainvoke"),
            "Expected an agent but got `{got}`. Return what `create_agent` gives you.",
            got=self.t.brief(self.agent),
        )

    async def ask(
        self, caller: Caller | None, *script: ScriptStep, words: str = "", thread: str = "1"
    ) -> Run:
        question = HumanMessage(words or token(self.t, "question"))
        return await self._run({"messages": [question]}, caller, script, thread)

    async def decide(self, run: Run, caller: Caller, *approved: str) -> Run:
        """Approve the waiting calls with these names, and reject the rest. A run that did not pause stands."""
        approvals = approvals_for(run.state)
        decisions = [{"type": "approve" if one.name in approved else "reject"} for one in approvals.calls]
        return await self._run(approvals.decide(*decisions), caller, (), "1") if decisions else run

    def expect_waiting(self, run: Run, *names: str) -> None:
        got = sorted(one.name for one in approvals_for(run.state).calls)
        self.t.expect(
            got == sorted(names),
            "The calls that wait for approval should be `{wanted}`, but they are `{got}`.",
            wanted=sorted(names),
            got=got,
        )

    def expect_writes(self, refunds: int = 0, redirects: int = 0) -> None:
        counts = {
            self.refund: (refunds, self.spy.ran.count(self.refund)),
            "redirect_parcel": (redirects, self.courier.requests.count("redirect_parcel")),
        }
        for name, (wanted, got) in counts.items():
            self.t.expect(
                got == wanted,
                "Runs of `{name}` expected: {wanted}. Runs counted: {got}.",
                name=name,
                wanted=wanted,
                got=got,
            )

    async def _run(self, given: Any, caller: Caller | None, script: Iterable[ScriptStep], thread: str) -> Run:
        with self._player.playing(self.t, self.spy, script) as run:
            run.state = await self.agent.ainvoke(
                given, {"configurable": {"thread_id": thread}}, context=caller, **saving_once(self.agent)
            )
        return run
