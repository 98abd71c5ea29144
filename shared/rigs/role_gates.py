"""One contract, which three lessons ask for: a role sees its own tools, and can run no others."""

from collections.abc import Callable
from typing import Any, Self

from shared.checking import Trial
from shared.models import call
from shared.rigs.agents import Caller, Meanwhile, Rig, Run, ScriptStep
from shared.rigs.spies import token


class Gate:
    """An agent behind the middleware that `make` gives for a table of roles.

    It has a tool for both roles, one for each role alone, and one for neither whose name starts like the first.
    """

    def __init__(
        self,
        make: Callable[[dict[str, set[str]]], Any],
        t: Trial,
        rig: type[Rig] = Rig,
    ) -> None:
        self.t, self.is_async = t, False
        self.common, self.clerks, self.owners = (token(t, name) for name in ("look", "file", "pay"))
        self.nobodys = f"{self.common}_all"
        self.clerk, self.owner = Caller("ana", token(t, "clerk")), Caller("sam", token(t, "owner"))
        table = {self.clerk.role: {self.common, self.clerks}, self.owner.role: {self.common, self.owners}}
        tools = [self.common, self.clerks, self.owners, self.nobodys]
        self.rig = rig(t, make(table), tools, context_schema=Caller)

    def for_case(self, t: Trial, is_async: bool = False) -> Self:
        """Cases share the agent, which is slow to build. Each counts the tools' runs from 0."""
        self.t, self.is_async = t, is_async
        self.rig.spy.runs.clear()
        return self

    async def ask(self, *script: ScriptStep, context: Caller | None) -> Run:
        return await self.rig.ask_by(self.is_async, *script, context=context)

    async def serves_each_role(self, offers: bool = True, runs: bool = True) -> None:
        for caller, own in ((self.clerk, self.clerks), (self.owner, self.owners)):
            self.t.trying("One agent served two roles in turn. The role was now `{role}`.", role=caller.role)
            run = await self.ask(call(own), context=caller)
            if offers:
                run.expect_offered([self.common, own])
            if runs:
                run.expect_ran(own)

    async def refuses_other_tools(self, hides: bool = False) -> None:
        self.t.trying("The model asked for two tools that its role does not have, and one that it has.")
        run = await self.ask([call(self.owners), call(self.nobodys), call(self.common)], context=self.clerk)
        if hides:
            run.expect_offered([self.common, self.clerks])
        run.expect_refused(self.owners)
        run.expect_refused(self.nobodys)
        run.expect_ran(self.common)

    async def refuses_an_invented_tool(self) -> None:
        name = token(self.t, "invented")
        self.t.trying("The model asked for `{name}`, which does not exist.", name=name)
        (await self.ask(call(name), context=self.clerk)).expect_refused(name)

    async def gives_strangers_nothing(self) -> None:
        await self.ask(context=self.owner)
        for caller in (Caller("eve", token(self.t, "role")), None):
            if caller:
                self.t.trying("The role was `{role}`, which is not in the table.", role=caller.role)
            else:
                self.t.trying("The run had no context.")
            run = await self.ask(call(self.common), context=caller)
            run.expect_offered([])
            run.expect_refused(self.common)

    async def keeps_runs_apart(self) -> None:
        self.t.trying(
            "While the model was thinking about one role's request, another role used the same agent."
        )
        other = Meanwhile(
            lambda: self.rig.ask(context=self.owner), then=[call(self.owners), call(self.clerks)]
        )
        run = await self.ask(other, context=self.clerk)
        run.expect_refused(self.owners)
        run.expect_ran(self.clerks)
        run.expect_offered([self.common, self.clerks])
        other.result().expect_offered([self.common, self.owners])
