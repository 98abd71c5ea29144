"""Readies what a class's notebooks are judged by, and runs several of them at a time."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from course.running.jobs import CaseFacts, Plan, Program, Report
from course.running.launch import START_SECONDS, Worker, forks, launch, start_server
from course.running.notebook_run import NotebookRun, Rules
from course.running.vetting import vet_private_cases
from shared.settings import SetupError

Item = TypeVar("Item")
Done = TypeVar("Done")
MOST_QUEUED = 500
MOST_TAKING_TURNS = 4
"""Each of them loads the libraries for itself, which takes longer than several notebooks do."""


class CannotIsolate(SetupError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"Student code cannot be isolated here: {reason}.")


class Pool:
    """One for each run of a command, since the fork server keeps the first plan that it is given."""

    def __init__(self, plan: Plan, workers: int | None = None, secret: Iterable[Path] = ()) -> None:
        if plan.isolate and sys.platform != "linux":
            raise CannotIsolate("this system is not Linux")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.plan, self._workers, self._stop = plan, workers or cores or 1, threading.Event()
        self._idle: SimpleQueue[Worker] | None = None
        if plan.one_author and not forks(plan):
            self._idle, self._workers = SimpleQueue(), min(self._workers, MOST_TAKING_TURNS)
        own = plan.own()
        theirs = replace(plan.for_students(), also_imports=" ".join(own.private_imports()))
        until = time.monotonic() + 2 * START_SECONDS
        start_server(theirs)
        with launch("describe", theirs, stop=self._stop, until=until, idle=self._idle) as task:
            task.watch()
            said = dict(map(tuple, task.events()))
        if "decoys" not in said:
            self.close()
            raise SetupError(said.get("broken", "The process that runs notebooks could not start."))
        if "isolation" not in said:
            raise CannotIsolate(said.get("cannot_isolate", "the attempt ended the process"))
        for path in secret if plan.isolate else ():
            if any(map(path.resolve().is_relative_to, said["readable"])):
                raise SetupError(
                    f"Student code could read {path}, since it lies among Python's own files. Move it."
                )
        self.points: dict[str, dict[str, float]] = said["points"]
        cases = {name: [CaseFacts(**one) for one in its] for name, its in said["cases"].items()}
        self.case_titles = {name: [case.title for case in its] for name, its in cases.items()}
        """By exercise, in English."""
        self.isolation: str = said["isolation"]
        self.rules = Rules(
            theirs, own.secret_seed(plan.seed), self.points, cases, said["decoys"], self._stop, self._idle
        )
        self.rules.to_confirm.update(vet_private_cases(own, self.rules))

    def close(self) -> None:
        """Ends the processes that one author's notebooks took turns in."""
        while self._idle is not None and not self._idle.empty():
            self._idle.get().end()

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

    def run(self, program: Program) -> Report:
        return NotebookRun(program, self.rules).score().report()

    def run_again(self, program: Program, first: Report) -> Report:
        """For a slow run, once nothing else is running. Each exercise keeps its better result."""
        second = self.run(program)
        if first.gave_up or second.gave_up:
            return first if second.gave_up else second
        pairs = zip(second.results, first.results, strict=True)
        second.unsteady |= any(a.score < b.score for a, b in zip(second.results, first.results, strict=True))
        second.tampering = second.tampering or first.tampering
        second.results = [max(pair, key=lambda result: result.score) for pair in pairs]
        failed = {result.name for result in second.results if result.status != "passed"}
        second.lacked = {name: what for name, what in second.lacked.items() if name in failed}
        refusals = first.refusals | second.refusals
        second.refusals = {name: why for name, why in refusals.items() if name in failed}
        return second
