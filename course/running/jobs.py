"""What passes between the grader and the processes that run notebooks."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from course.own_exercises import OwnExercises
from shared.checking import Result

PLAN_VARIABLE = "COURSE_PLAN"
EVENTS = "events.jsonl"
SCRATCH = "scratch"

STATEMENT_SECONDS = 10
EXERCISE_SECONDS = 20
NOTEBOOK_SECONDS = 180
MEMORY_BYTES = 2 * 1024**3
FILE_BYTES = 64 * 1024**2
SCRATCH_BYTES = 256 * 1024**2
SCRATCH_FILES = 5000
PROCESSES = 32
SLOW_SECONDS = 1.0
"""Cases and answers have time limits of their own. An exercise that failed after this long may have met one."""


@dataclass(frozen=True)
class Plan:
    """What is loaded once, before any notebook runs."""

    lessons: tuple[str, ...]
    languages: tuple[str, ...]
    own_exercises: str = ""
    seed: str = "0"
    isolate: bool = False
    own_users: bool = False
    """In place of Landlock, each notebook runs as a user of its own. Only `disposable.fit` sets it."""
    one_author: bool = False
    """The notebooks are all the user's own, so they may take turns in a process, and be remembered."""
    also_imports: str = ""
    """The names of the modules that private cases use, which are no secret."""

    def own(self) -> OwnExercises:
        return OwnExercises.open(Path(self.own_exercises) if self.own_exercises else None)

    def for_students(self) -> "Plan":
        """Their process can read its seed. So it gets one that is too short to show which word it came from."""
        derived = hashlib.sha256(self.seed.encode(errors="replace")).hexdigest()[:4]
        return self if self.seed == Plan.seed else replace(self, seed=derived)

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        fields = json.loads(text)
        return cls(tuple(fields.pop("lessons")), tuple(fields.pop("languages")), **fields)


@dataclass(frozen=True)
class Program:
    """A notebook's code cells, in `folder` among the student's own Python files, which are given by path."""

    lesson: str
    language: str
    cells: list[str]
    modules: dict[str, bytes] = field(default_factory=dict)
    folder: str = ""


@dataclass(frozen=True)
class CaseFacts:
    title: str
    weight: float
    safety: bool
    needs: int | None
    """The place of the case without which it earns nothing."""
    private: bool


@dataclass(frozen=True)
class CheckTurn:
    """One try of an exercise: on the student's answer or, in the case at this place, on a decoy."""

    ticket: str
    exercise: str
    decoy_in: int | None = None


@dataclass(frozen=True)
class Examination:
    """What only the trusted process is told."""

    exercises: list[str]
    seed: str
    language: str
    to_confirm: Collection[str]
    """The exercises whose public cases work from outside too."""
    is_vetting: bool


@dataclass(frozen=True)
class Job:
    program: Program
    cell_numbers: list[int]
    exercises: list[str]
    left_out: dict[tuple[int, int], str]
    """Why each statement, by its cell's number and its place there, must not run again."""
    has_private_cases: bool = False
    undefended_seed: str | None = None
    """For the instructor's own solution alone: private cases run beside it, on this seed, and nothing is guarded."""


@dataclass(slots=True)
class Report:
    results: list[Result]
    notes: list[str] = field(default_factory=list)
    gave_up: str = ""
    """Why no fair score could be reached, if none could."""
    lacked: dict[str, str] = field(default_factory=dict)
    """For an exercise that failed, the error about something that it needs and that was not there."""
    slow: bool = False
    tampering: str = ""
    """Why its public score cannot be taken on trust, if it cannot."""
    unsteady: bool = False
    """It reached outside its folder, or its process had to be stopped."""
    refusals: dict[str, str] = field(default_factory=dict)
    """For an exercise, why a private case could not be judged. It is for the instructor alone."""

    @property
    def is_repeatable(self) -> bool:
        return not (self.gave_up or self.lacked or self.slow or self.unsteady or self.tampering)

    @property
    def score(self) -> float:
        return round(sum(result.score for result in self.results), 2)

    @property
    def max_score(self) -> float:
        return sum(result.max_score for result in self.results)

    @property
    def is_full(self) -> bool:
        return all(result.status == "passed" for result in self.results)
