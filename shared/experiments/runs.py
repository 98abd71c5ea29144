"""Runs an experiment's cases, and counts what happened."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult

from shared.checking.awaiting import run_to_its_end
from shared.checking.trial import todos_reached
from shared.errors import root_of
from shared.models import Request, sent
from shared.models.diagnosis import causes, refuses_forcing
from shared.models.loops import end_the_run
from shared.settings import SetupError
from shared.translation import _

Setup = Callable[[BaseChatModel, Any], Any]


class Unsolved(SetupError):
    """The experiment uses an exercise that is still to do."""


@dataclass(frozen=True)
class Design:
    name: str
    setups: Mapping[str, Setup]
    cases: Sequence[Any]
    counts: Mapping[str, Callable[[Any, Any], object]]
    most_calls: int
    longest_reply: int
    vary: bool
    show_tokens: bool = False

    @property
    def runs(self) -> int:
        return len(self.setups) * len(self.cases)


@dataclass(frozen=True)
class Observation:
    """One run. `counted` has the labels of the counts that it adds to, and `tokens` is None if unreported."""

    setup: str
    case: Any
    messages: Any
    requests: list[Request]
    counted: tuple[str, ...] = ()
    error: BaseException | None = None
    tokens: int | None = None


class Leash(BaseCallbackHandler):
    """Holds one run to its number of calls, and notices a call that got no reply."""

    raise_error = run_inline = True

    def __init__(self, most_calls: int) -> None:
        self._most_calls = most_calls
        self.calls = self.replies = 0
        self.costs: list[int] = []
        self.messages: list[BaseMessage] = []
        self.error: BaseException | None = None

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **kwargs: Any) -> None:
        self.calls += 1
        self.messages = [message for message in messages[0] if message.type != "system"]
        if self.calls > self._most_calls:
            self.error = SetupError(
                _(
                    "A run needed more than {count} calls to the model: raise `most_calls`.",
                    count=self._most_calls,
                )
            )
            raise self.error

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        self.replies += 1
        if isinstance(reply := getattr(response.generations[0][0], "message", None), AIMessage):
            if self.calls == self._most_calls > 1 and (reply.tool_calls or reply.invalid_tool_calls):
                end_the_run(reply)
            self.messages.append(reply)
            if reply.usage_metadata:
                self.costs.append(reply.usage_metadata["total_tokens"])

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> None:
        self.error = error


def _call(setup: Setup, model: BaseChatModel, case: Any) -> Any:
    result = setup(model, case)
    return run_to_its_end(result) if inspect.iscoroutine(result) else result


def _failure_of_the_model(*errors: BaseException | None) -> BaseException:
    known = [cause for error in errors for cause in causes(error)]
    unexplained = SetupError(_("A call to the model got no reply."))
    return next((one for one in known if isinstance(one, SetupError)), known[0] if known else unexplained)


def _observe(design: Design, setup: str, case: Any, model: BaseChatModel) -> Observation:
    leash, before = Leash(design.most_calls), len(sent(model))
    others = model.callbacks if isinstance(model.callbacks, list) else []
    result: Any = None
    error = None
    with todos_reached() as unsolved:
        try:
            result = _call(
                design.setups[setup], model.model_copy(update={"callbacks": [leash, *others]}), case
            )
        except Exception as raised:
            error = root_of(raised)
    if unsolved:
        raise Unsolved(
            _("This experiment uses your `{name}`. Run it again once that is done.", name=unsolved[0])
        )
    # Even if a retry or a fallback hid it: a model that did not answer must not be counted as one that did.
    # One that refuses a forced choice spoils only the setups that force.
    if leash.replies < leash.calls and not (error and refuses_forcing(error)):
        raise _failure_of_the_model(error, leash.error)
    if error and not leash.calls:
        raise error
    requests = sent(model)[before:]
    tokens = sum(leash.costs) if len(leash.costs) == leash.calls else None
    if error:
        return Observation(setup, case, leash.messages, requests, error=error, tokens=tokens)
    counted = tuple(label for label, counts in design.counts.items() if counts(result, case))
    is_a_transcript = isinstance(result, dict) and "messages" in result
    messages = result["messages"] if is_a_transcript else leash.messages
    return Observation(setup, case, messages, requests, counted, tokens=tokens)


def observations(design: Design, model: BaseChatModel) -> Iterator[Observation]:
    """One setup after another, since the local model reads a prompt that it has just seen much faster."""
    for setup in design.setups:
        for case in design.cases:
            yield _observe(design, setup, case, model)
