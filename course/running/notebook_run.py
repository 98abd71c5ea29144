"""Gets a fair score out of one notebook, whatever it does."""

import contextlib
import json
import threading
import time
from dataclasses import astuple, dataclass, field
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue

from course import history
from course.running.cells import cells_to_run, demonstrations
from course.running.decoys import draw_turns
from course.running.jobs import NOTEBOOK_SECONDS, CaseFacts, CheckTurn, Examination, Job, Plan, Program
from course.running.launch import ENDED, TOO_LONG, Event, Task, Worker, launch
from course.running.scoring import Scoring
from shared.catalogue import COURSE


@dataclass(frozen=True)
class Rules:
    """What the grader holds. Of all this, a student's process gets only the `plan`."""

    plan: Plan
    secret_seed: str
    points: dict[str, dict[str, float]]
    cases: dict[str, list[CaseFacts]]
    decoys: dict[str, int | None]
    stop: threading.Event
    idle: "SimpleQueue[Worker] | None"
    to_confirm: set[str] = field(default_factory=set)
    is_vetting: bool = False
    """The notebook is the instructor's solution, and it is the private cases that are on trial."""

    def with_private_cases(self, lesson: str) -> list[str]:
        return [name for name in self.points[lesson] if any(case.private for case in self.cases[name])]


def _skippable(program: Program) -> set[str]:
    """A notebook that was begun in an earlier version has that version's demonstrations."""
    published = history.once_published(program.cells, program.lesson)
    return demonstrations(published, COURSE.names.get(program.lesson, ()))


class NotebookRun:
    """After a fatal statement or answer, the notebook runs again without it."""

    def __init__(self, program: Program, rules: Rules, is_defended: bool = True) -> None:
        self._program, self._rules, self._is_defended = program, rules, is_defended
        self._scoring = Scoring(rules.points[program.lesson], rules.cases, program.language, is_defended)
        kept = cells_to_run(program.cells, _skippable(program))
        self._cell_numbers = [index + 1 for index in kept]
        self._left_out: dict[tuple[int, int], str] = {}
        self._until = time.monotonic() + NOTEBOOK_SECONDS
        self._launch = partial(launch, stop=rules.stop, until=self._until)

    def score(self) -> Scoring:
        scoring = self._scoring
        while (scoring.waiting() or scoring.unexamined()) and not scoring.gave_up:
            if time.monotonic() > self._until or self._rules.stop.is_set():
                scoring.slow = True
                scoring.give_up("The notebook ran for more than {n} seconds.", n=NOTEBOOK_SECONDS)
                break
            try:
                self._run_once()
            except (ValueError, TypeError, KeyError, IndexError, ArithmeticError):
                scoring.give_up("The notebook broke the process that was checking it.")
        return scoring

    def _run_once(self) -> None:
        rules, waiting = self._rules, self._scoring.waiting()
        has_private_cases = bool(rules.with_private_cases(self._program.lesson))
        seed = None if self._is_defended else rules.secret_seed
        job = Job(self._program, self._cell_numbers, waiting, self._left_out, has_private_cases, seed)
        if rules.plan.one_author or not self._is_defended:
            with self._launch("run_job", rules.plan, job, idle=rules.idle) as task:
                reason = task.watch()
                self._hear(task.events(), [CheckTurn(name, name) for name in waiting], reason)
            return

        turns = draw_turns(waiting, rules.decoys)
        with contextlib.ExitStack() as closing:
            asked, asking, link, their_link = map(closing.enter_context, (*Pipe(), *Pipe()))
            ends = (asking, their_link) if has_private_cases else (asking,)
            task = closing.enter_context(self._launch("run_job", rules.plan, job, *ends))
            for end in ends:
                end.close()
            if (reason := task.watch(asked)) == ENDED:
                with contextlib.suppress(OSError):
                    asked.send_bytes(json.dumps(list(map(astuple, turns))).encode())
                reason = task.watch(link)
            # This is the last that is read of it, so nothing that it learns from a private case can get out.
            events = task.events()
            self._hear(events, turns, reason)
            if events[-1:] == [["done", True]] and self._scoring.unexamined() and not self._scoring.gave_up:
                self._examine(task, link)

    def _hear(self, events: list[Event], turns: list[CheckTurn], reason: str) -> None:
        scoring = self._scoring
        scoring.slow |= reason == TOO_LONG
        left = scoring.hear(events, turns)
        match events[-1:]:
            case [["done", bool(is_linked)]] if len(left) < len(turns) or is_linked and not turns:
                return
            case [["statement", number, place]] if (number, place) not in self._left_out:
                why = self._left_out[number, place] = scoring.say(reason)
                scoring.note("A statement in code cell {n} was left out: {why}.", n=number, why=why)
            case [["turn", ticket]] if left[0] == CheckTurn(ticket, left[0].exercise):
                scoring.fail(left[0].exercise, reason)
            case _:
                raise ValueError(events[-1:])
        scoring.unsteady = True

    def _examine(self, student: Task, link: Connection) -> None:
        rules, waiting = self._rules, self._scoring.unexamined()
        wanted = Examination(
            waiting, rules.secret_seed, self._program.language, rules.to_confirm, rules.is_vetting
        )
        with self._launch("examine", rules.plan, wanted, link) as examiner:
            link.close()
            self._scoring.slow |= examiner.watch(beside=student) == TOO_LONG
            events = examiner.events()
        self._scoring.hear_the_examiner(events)
        if events[-1:] != [["done"]]:
            self._scoring.give_up("The instructor's own cases could not be tried on this notebook.")
