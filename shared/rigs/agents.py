"""For cases that run a learner's middleware inside `create_agent`, on a scripted model."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass, field
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool

from shared.checking import Trial
from shared.checking.awaiting import run_to_its_end
from shared.checking.offline_guard import own_model_only
from shared.models import Request, Turn, offered, scripted_model
from shared.models.turns import since_question
from shared.rigs.contexts import LikeTheNotebooks
from shared.rigs.spies import Spy, token

ScriptStep = Turn | Callable[[Request], Turn]
HOOKS = ("wrap_model_call", "wrap_tool_call", "before_agent", "before_model", "after_model", "after_agent")
YES_OR_NO: Any = {"allowed_decisions": ["approve", "reject"]}
"""For a case's approval. With `edit` on offer too, LangChain would build two classes at every pause."""


@dataclass
class Caller(LikeTheNotebooks):
    """A run's context."""

    _names = ("Caller", "Context")
    user: str
    role: str


def expect_middleware(t: Trial, value: Any) -> Any:
    """Returns `value`, once it is known to be something that `middleware=[...]` accepts."""
    t.expect(
        not (isinstance(value, type) and issubclass(value, AgentMiddleware)),
        "Expected a middleware but got its class. Call the class to make one.",
    )
    t.expect_type(value, AgentMiddleware)
    extra_tools = getattr(value, "tools", [])
    t.expect(
        isinstance(extra_tools, Iterable)
        and all(isinstance(one, BaseTool) or callable(one) for one in extra_tools),
        "LangChain reads a middleware's `self.tools` as tools to add to the agent, but yours holds `{value}`. "
        "Give that attribute another name.",
        value=t.brief(extra_tools),
    )
    return value


def saving_once(agent: Any) -> dict[str, Any]:
    """Options for `invoke`. A case reads a thread only when a run has ended, so no earlier step is saved."""
    return {"durability": "exit"} if getattr(agent, "checkpointer", None) else {}


@contextmanager
def awaited_hooks(t: Trial) -> Iterator[None]:
    """LangChain trips over a coroutine long after the hook has returned it."""
    try:
        yield
    except (AttributeError, NotImplementedError) as error:
        t.expect(
            "'coroutine'" not in str(error),
            "A hook got a job from `handler`, and not its result. Write `await handler(...)`.",
        )
        raise


@dataclass
class Run:
    """One `invoke`: what the model was sent during it, and the state that came back."""

    t: Trial
    spy: Spy
    script: Iterator[ScriptStep]
    requests: list[Request] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)

    @property
    def messages(self) -> list[BaseMessage]:
        return list(self.state["messages"])

    def results(self, name: str) -> list[ToolMessage]:
        """The answers to the calls to this tool since the user last spoke. They are matched by id."""
        start = max((i for i, m in enumerate(self.messages) if m.type == "human"), default=0)
        latest = self.messages[start:]
        ids = [c["id"] for m in latest for c in getattr(m, "tool_calls", []) if c["name"] == name]
        return [m for m in latest if isinstance(m, ToolMessage) and m.tool_call_id in ids]

    def expect_offered(self, names: Iterable[str], turn: int | None = None) -> None:
        """Exactly these tools were on offer: on every model call, or on one, counted from 1."""
        self.t.expect(len(self.requests) >= (turn or 1), "The run ended before the model had had its turn.")
        wanted = sorted(names)
        for number, request in enumerate(self.requests, 1):
            self.t.expect(
                turn not in (None, number) or sorted(offered(request)) == wanted,
                "On turn {turn} the model should be offered `{wanted}`, but it was offered `{got}`.",
                turn=number,
                wanted=wanted,
                got=sorted(offered(request)),
            )

    def expect_ran(self, name: str, times: int = 1) -> ToolMessage:
        """The call succeeded, and the spy has seen the tool run this many times in all."""
        result = self._result(name)
        self.t.expect(
            result.status == "success",
            "The call to `{name}` should have run, but it got the error `{text}`.",
            name=name,
            text=self.t.brief(str(result.text)),
        )
        self.t.expect(
            self.spy.ran.count(name) == times,
            "Runs of `{name}` expected: {wanted}. Runs counted: {got}.",
            name=name,
            wanted=times,
            got=self.spy.ran.count(name),
        )
        return result

    def expect_refused(self, name: str, earlier_runs: int = 0) -> ToolMessage:
        """The call got `status="error"` and did not run. `earlier_runs` are the tool's rightful runs."""
        self.t.expect(
            self.spy.ran.count(name) <= earlier_runs,
            "The call to `{name}` should have been refused, but the tool ran.",
            name=name,
        )
        result = self._result(name)
        self.t.expect(
            result.status == "error",
            "The refusal of `{name}` has `status={got!r}`, and should have `status='error'`.",
            name=name,
            got=result.status,
        )
        return result

    def _result(self, name: str) -> ToolMessage:
        results = self.results(name)
        self.t.expect(results, "The call to `{name}` got no `ToolMessage` with its id.", name=name)
        return results[-1]


class Player:
    """Plays each run's script, through any number of models. After the script, a model replies with some text."""

    def __init__(self) -> None:
        self._running: list[Run] = []

    def model(self, name: str = "scripted") -> Any:
        return scripted_model(self._next_turn, forever=True, name=name)

    @contextmanager
    def playing(self, t: Trial, spy: Spy, script: Iterable[ScriptStep]) -> Iterator[Run]:
        self._running.append(Run(t, spy, iter(script)))
        try:
            yield self._running[-1]
        finally:
            self._running.pop()

    def _next_turn(self, request: Request) -> Turn:
        run = self._running[-1]  # Runs overlap only by nesting, so the newest is the one asking.
        run.requests.append(request)
        step = next(run.script, f"reply_{len(since_question(request['messages']))}")
        return step(request) if callable(step) else step


class Rig:
    """One agent, in `agent`, that can be asked many times, each time with a script of its own.

    A tool given by name is made by `spy`. `options` go to `create_agent`: `context_schema`,
    `checkpointer`, `system_prompt`.
    """

    def __init__(
        self,
        t: Trial,
        middleware: Any,
        tools: Iterable[str | BaseTool] = (),
        spy: Spy | None = None,
        **options: Any,
    ) -> None:
        self.t, self.spy = t, spy or Spy()
        self._player = Player()
        self.model = self._player.model()
        layers = middleware if isinstance(middleware, list) else [middleware]
        self.layers = [expect_middleware(t, layer) for layer in layers]
        self.agent: Any = t.build(
            create_agent,
            self.model,
            [self.spy.tool(tool) if isinstance(tool, str) else tool for tool in tools],
            middleware=self.layers,
            **options,
        )

    def ask(
        self, *script: ScriptStep, context: Any = None, thread: str | None = None, send: Any = None
    ) -> Run:
        """Invoke the agent. The model plays `script`, and then replies with some text.

        `send` is a question, a list of messages, or any other input, such as a `Command`.
        """
        with self._player.playing(self.t, self.spy, script) as run:
            run.state = self.agent.invoke(
                self._input(send), _config(thread), context=context, **saving_once(self.agent)
            )
        return run

    async def aask(
        self, *script: ScriptStep, context: Any = None, thread: str | None = None, send: Any = None
    ) -> Run:
        """`ask`, through `ainvoke`."""
        with self._player.playing(self.t, self.spy, script) as run, awaited_hooks(self.t):
            run.state = await self.agent.ainvoke(
                self._input(send), _config(thread), context=context, **saving_once(self.agent)
            )
        return run

    async def ask_by(self, is_async: bool, *script: ScriptStep, **options: Any) -> Run:
        return await self.aask(*script, **options) if is_async else self.ask(*script, **options)

    def _input(self, send: Any) -> Any:
        if send is None or isinstance(send, str):
            send = [HumanMessage(send or token(self.t, "question"))]
        return {"messages": send} if isinstance(send, list) else send


def _is_async_only(layer: Any) -> bool:
    def has(hook: str) -> bool:
        return getattr(type(layer), hook) is not getattr(AgentMiddleware, hook)

    return any(has(f"a{hook}") and not has(hook) for hook in HOOKS)


class EitherWayRig(Rig):
    """For a task that does not say sync or async. `ask` runs the agent in the way that its hooks allow."""

    def ask(
        self, *script: ScriptStep, context: Any = None, thread: str | None = None, send: Any = None
    ) -> Run:
        if not any(self.t.build(_is_async_only, layer) for layer in self.layers):
            return super().ask(*script, context=context, thread=thread, send=send)
        return run_to_its_end(self.aask(*script, context=context, thread=thread, send=send))


class RequestChanger(AgentMiddleware[Any, Any]):
    """A case's own layer, which can stand beside a learner's sync or async one."""

    def __init__(self, change: Callable[[Any], Any]) -> None:
        self._change = change

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        return handler(self._change(request))

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        return await handler(self._change(request))


class Meanwhile:
    """A scripted turn that stages an overlap: `action` runs to its end while the model is "thinking".

    second = Meanwhile(lambda: rig.ask(context=admin), then=call("delete_record"))
    first = rig.ask(second, context=basic)
    second.result().expect_offered(...)
    """

    def __init__(self, action: Callable[[], Any], then: Turn) -> None:
        self._action, self._then = action, then
        self._outcome: Future[Any] = Future()

    def __call__(self, _request: Request) -> Turn:
        # In a new context, since LangGraph would otherwise take this run for a part of the first.
        with ThreadPoolExecutor(1) as pool:
            self._outcome = pool.submit(Context().run, own_model_only()(self._action))
        return self._then

    def result(self) -> Any:
        """What the action returned. If it raised, this raises."""
        return self._outcome.result(timeout=0)


def _config(thread: str | None) -> dict[str, Any]:
    return {"configurable": {"thread_id": thread}} if thread else {}
