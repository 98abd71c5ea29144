"""What passes between the grader and the processes that run notebooks."""

from dataclasses import dataclass, field

from shared.checking import Result

PLAN_VARIABLE = "COURSE_PLAN"
EVENTS = "events.jsonl"
SCRATCH = "scratch"

CELL_SECONDS = 10
EXERCISE_SECONDS = 20
NOTEBOOK_SECONDS = 180
MEMORY_BYTES = 2 * 1024**3
FILE_BYTES = 64 * 1024**2
SCRATCH_BYTES = 256 * 1024**2
SCRATCH_FILES = 5000
PROCESSES = 32


@dataclass(frozen=True)
class Plan:
    """What is loaded once, before any notebook runs."""

    lessons: list[str]
    languages: list[str]
    own_exercises: str | None = None
    seed: str = "0"
    isolate: bool = False


@dataclass(frozen=True)
class Job:
    lesson: str
    language: str
    cells: list[tuple[int, str]]
    exercises: list[str]


@dataclass
class Report:
    results: list[Result]
    notes: list[str] = field(default_factory=list)
    gave_up: str = ""
    """Why no fair score could be reached, if none could."""

    @property
    def score(self) -> float:
        return round(sum(result.score for result in self.results), 2)

    @property
    def max_score(self) -> float:
        return sum(result.max_score for result in self.results)
