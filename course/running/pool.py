"""Gets a fair score out of a notebook, whatever it does."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from course import ipynb
from course.lessons import published
from course.running.cells import cells_to_run, demonstrations
from course.running.jobs import NOTEBOOK_SECONDS, Job, Plan, Report
from course.running.launch import START_SECONDS, Event, launch, start_server
from shared.checking import Result
from shared.exercises import lesson_index
from shared.settings import SetupError
from shared.translation import translate

Item = TypeVar("Item")
Done = TypeVar("Done")
MOST_NOTES = 10
MOST_QUEUED = 500


class CannotIsolate(SetupError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Nothing was graded, because student code cannot be isolated here: {reason}. Grade on Linux 6.2 or "
            "later with libseccomp, in WSL or in a container (docs/grading.md has the recipe), or on Gradescope. "
            "If you trust every notebook with your files and keys, pass --no-isolation."
        )


@cache
def _skippable(lesson: str, language: str) -> set[str]:
    path = published(language).get(lesson)
    return demonstrations(ipynb.code_of(ipynb.read(path)), lesson_index()[lesson]) if path else set()


class Pool:
    """One for each run of a command, since the fork server keeps the first plan that it is given."""

    def __init__(self, plan: Plan, workers: int | None = None, secret: Iterable[Path] = ()) -> None:
        if plan.isolate and sys.platform != "linux":
            raise CannotIsolate("this system is not Linux")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._plan, self._workers, self._stop = plan, workers or cores or 1, threading.Event()
        start_server(plan)
        events, _reason = launch(
            "describe", plan, stop=self._stop, until=time.monotonic() + 2 * START_SECONDS
        )
        said = dict(map(tuple, events))
        if "points" not in said:
            raise SetupError(said.get("broken", "The process that runs notebooks could not start."))
        if "isolation" not in said:
            raise CannotIsolate(said.get("cannot_isolate", "the attempt ended the process"))
        for path in secret if plan.isolate else ():
            if any(map(path.resolve().is_relative_to, said["readable"])):
                raise SetupError(
                    f"Student code could read {path}, since it lies among Python's own files. Move it."
                )
        self.points: dict[str, dict[str, float]] = said["points"]
        self.isolation: str = said["isolation"]

    def map(self, work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
        """In order. On Ctrl-C, whatever is running is killed."""
        queue: deque[Future[Done]] = deque()
        with ThreadPoolExecutor(self._workers) as threads:
            try:
                for item in items:
                    queue.append(threads.submit(work, item))
                    if len(queue) > MOST_QUEUED:
                        yield queue.popleft().result()
                while queue:
                    yield queue.popleft().result()
            except BaseException:
                self._stop.set()
                threads.shutdown(cancel_futures=True)
                raise

    def run(self, lesson: str, cells: list[str], language: str) -> Report:
        """After a fatal cell or answer, the notebook runs again without it."""
        scoring = _Scoring(self.points[lesson], language)
        numbered = {index + 1: cells[index] for index in cells_to_run(cells, _skippable(lesson, language))}
        until = time.monotonic() + NOTEBOOK_SECONDS
        while waiting := scoring.waiting():
            if time.monotonic() > until or self._stop.is_set():
                return scoring.report(
                    scoring.say("The notebook ran for more than {n} seconds.", n=NOTEBOOK_SECONDS)
                )
            job = Job(lesson, language, list(numbered.items()), waiting)
            events, reason = launch("run_job", self._plan, job, stop=self._stop, until=until)
            try:
                scoring.hear(events)
                match events[-1:]:
                    case [["done"]] if scoring.waiting() != waiting:
                        pass
                    case [["cell", number] | ["cell_error", number, _]]:
                        del numbered[number]
                        scoring.note("Code cell {n} was left out: {why}.", n=number, why=scoring.say(reason))
                    case [["exercise", name]] if name in scoring.waiting():
                        scoring.fail(name, reason)
                    case _:
                        raise ValueError(events[-1:])
            except (ValueError, TypeError, KeyError, ArithmeticError):
                return scoring.report(scoring.say("The notebook broke the process that was checking it."))
        return scoring.report()


class _Scoring:
    """Gathers one notebook's results and notes, in its language."""

    def __init__(self, points: dict[str, float], language: str) -> None:
        self._points, self._language = points, language
        self._results: dict[str, Result] = {}
        self._notes: dict[str, None] = {}

    def say(self, message: str, /, **values: Any) -> str:
        return translate(message, self._language, **values)

    def note(self, message: str, /, **values: Any) -> None:
        self._notes[self.say(message, **values)] = None

    def waiting(self) -> list[str]:
        return [name for name in self._points if name not in self._results]

    def fail(self, name: str, reason: str) -> None:
        message = self.say("The check was stopped: {why}.", why=self.say(reason))
        self._results[name] = Result(name, self._points[name], "failed", message)

    def hear(self, events: list[Event]) -> None:
        for event in events:
            match event:
                case ["cell_error", number, problem]:
                    self.note("Code cell {n} did not finish: {problem}", n=number, problem=problem)
                case ["patched"]:
                    self.note("The notebook changed the course's own code. That was undone before checking.")
                case ["result", data]:
                    result = Result.from_json({**data, "max_score": self._points[data["name"]]})
                    if not 0 <= result.score <= result.max_score:
                        raise ValueError(result.score)
                    self._results[result.name] = result

    def report(self, gave_up: str = "") -> Report:
        results = [
            self._results.get(n) or Result(n, most, "failed", gave_up) for n, most in self._points.items()
        ]
        return Report(results, list(self._notes)[:MOST_NOTES], gave_up)
