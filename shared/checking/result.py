"""What a check found, and the score that follows from it."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["passed", "failed", "not_started", "missing"]


@dataclass(slots=True)
class Outcome:
    title: str
    passed: bool
    message: str = ""
    weight: float = 1
    safety: bool = False
    counts: bool = True
    private: bool = False
    tried: str = ""
    """The start of `message`, which says what was tried. The rest says what went wrong."""
    skipped: bool = False
    """It was never run. It earns nothing, but it found no fault."""


def _earned(outcomes: list[Outcome]) -> float:
    return sum(outcome.weight for outcome in outcomes if outcome.passed and outcome.counts)


def score_of(outcomes: list[Outcome], points: float) -> float:
    if not outcomes:
        return 0.0
    share = _earned(outcomes) / sum(o.weight for o in outcomes)
    safety = [o.passed for o in outcomes if o.safety]
    if not all(safety):
        share = min(share, 0.5 if any(safety) else 0.25)
    score = round(points * share, 2)
    return score if all(o.passed for o in outcomes) else max(0.0, min(score, points - 0.01))


@dataclass(slots=True)
class Result:
    name: str
    max_score: float
    status: Status
    message: str = ""
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def score(self) -> float:
        return score_of(self.outcomes, self.max_score)

    @property
    def public_score(self) -> float:
        """The score without the instructor's private cases: what the learner saw."""
        return score_of([outcome for outcome in self.outcomes if not outcome.private], self.max_score)

    @property
    def private_score(self) -> float:
        """The part of the score that the instructor's private cases earned."""
        earned = _earned([outcome for outcome in self.outcomes if outcome.private])
        return earned and round(self.score * earned / _earned(self.outcomes), 2)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        return cls(**{**data, "outcomes": [Outcome(**outcome) for outcome in data["outcomes"]]})
