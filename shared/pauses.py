"""Reads the pauses of `HumanInTheLoopMiddleware` alike, whichever `interrupt_mode` made them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langgraph.types import Command, Interrupt

from shared.translation import _

Decision = dict[str, Any]


@dataclass(frozen=True)
class WaitingCall:
    name: str
    args: dict[str, Any]
    allowed: list[str]


def waiting_calls(pause: Interrupt) -> list[WaitingCall]:
    """The calls that need a decision. A pause of any other kind has none."""
    value = pause.value if isinstance(pause.value, dict) else {}
    if value.get("type") == "tool_approval":
        return [WaitingCall(value["name"], value["args"], _decision_types(pause.response_schema or {}))]
    pairs = zip(value.get("action_requests", []), value.get("review_configs", []), strict=False)
    return [WaitingCall(asked["name"], asked["args"], rules["allowed_decisions"]) for asked, rules in pairs]


@dataclass
class Approvals:
    """Gathers a decision for each call of some pauses, in order."""

    pauses: list[Interrupt] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    @cached_property
    def calls(self) -> list[WaitingCall]:
        return [call for pause in self.pauses for call in waiting_calls(pause)]

    @property
    def undecided(self) -> list[WaitingCall]:
        return self.calls[len(self.decisions) :]

    def decide(self, *decisions: Decision) -> Command[Any] | None:
        """Once every call has its decision, what resumes the run."""
        self.decisions += decisions
        if self.undecided:
            return None
        left = iter(self.decisions)
        answers = {p.id: _answer(p, [next(left) for _call in waiting_calls(p)]) for p in self.pauses}
        return Command(resume=answers)


def pauses_in(state: Mapping[str, Any]) -> list[Interrupt]:
    """In the order of the model's calls. LangGraph gives them in the order in which their threads ended."""
    calls = (call for message in state.get("messages", []) for call in getattr(message, "tool_calls", []))
    place = {call["id"]: number for number, call in enumerate(calls)}

    def asked_at(pause: Interrupt) -> int:
        return place.get(pause.value.get("tool_call_id"), 0) if isinstance(pause.value, dict) else 0

    return sorted(state.get("__interrupt__", []), key=asked_at)


def approvals_for(state: Mapping[str, Any]) -> Approvals:
    """For every pause in what a run returned. A pause that no decision can answer is an error."""
    pauses = pauses_in(state)
    for pause in (pause for pause in pauses if not waiting_calls(pause)):
        raise ValueError(
            _("The run paused, but not for `HumanInTheLoopMiddleware`: {value!r}", value=pause.value)
        )
    return Approvals(pauses)


def _answer(pause: Interrupt, decisions: list[Decision]) -> dict[str, Any]:
    return {"decisions": decisions} if "action_requests" in pause.value else decisions[0]


def _decision_types(schema: Any) -> list[str]:
    if "discriminator" in schema:
        return list(schema["discriminator"]["mapping"])
    return [schema["properties"]["type"]["const"]]
