"""The grader's side: a pool whose notebooks run in a container that has no network, and nothing mounted."""

import contextlib
import itertools
import json
import subprocess
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

from course.own_exercises import OwnExercises
from course.running.container.image import ensure_image
from course.running.container.runtime import find_runtime, quietly
from course.running.container.wire import OPENING, PoolReady, PoolWanted, as_a, line_of
from course.running.jobs import Plan, Program, Report
from course.running.launch import POLL_SECONDS
from course.running.pool import CannotIsolate, Pool
from course.running.scoring import Scoring
from shared.settings import SetupError

# For the grader in there, to give each notebook a user id and to clear up after it. Notebooks have none.
CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID")
OPTIONS = (
    *("--rm", "--interactive", "--pull=never", "--network=none", "--user=0", "--log-driver=none"),
    *("--security-opt=no-new-privileges", "--cap-drop=ALL", *(f"--cap-add={one}" for one in CAPABILITIES)),
    "--pids-limit=-1",  # Each notebook has its own limit. A shared one would let it starve the others.
)
LEAVING_SECONDS = 10
STOPPED = "Nothing was graded, because the container stopped. If it said why, that is above."


class ContainerPool(Pool):
    def __init__(self, plan: Plan, workers: int | None, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.plan, self._stop, self._requests = plan, threading.Event(), requests
        self._numbers, self._writing = itertools.count(OPENING), threading.Lock()
        self._awaited: dict[int, SimpleQueue[tuple[object, str]]] = {}
        self._listener = threading.Thread(target=self._listen, args=(replies,), daemon=True)
        self._listener.start()
        own = OwnExercises(Path(plan.own_exercises) if plan.own_exercises else None)
        ready = as_a(PoolReady, self._ask(PoolWanted(plan, own.files(plan.lessons))))
        self.points, self.case_titles, self._workers = ready.points, ready.case_titles, workers or ready.cores
        self.isolation = f"a container, with {ready.isolation}"

    def _listen(self, replies: IO[bytes]) -> None:
        with replies, contextlib.suppress(ValueError, TypeError, KeyError):
            for line in replies:
                number, data, problem = json.loads(line)
                self._awaited.pop(number).put((data, problem))

    def _ask(self, request: object) -> object:
        with self._writing, contextlib.suppress(OSError):  # If it has stopped, the listener ends too.
            number = next(self._numbers)
            reply = self._awaited[number] = SimpleQueue()
            self._requests.write(line_of(number, request))
            self._requests.flush()
        while not self._stop.is_set() and (self._listener.is_alive() or not reply.empty()):
            with contextlib.suppress(Empty):
                data, problem = reply.get(timeout=POLL_SECONDS)
                if problem:
                    raise SetupError(problem)
                return data
        raise SetupError(STOPPED)

    def run(self, program: Program) -> Report:
        data = self._ask(program)
        try:
            return as_a(Report, data)
        except ValueError:  # Part of a report comes from the notebook's own process.
            scoring = Scoring(self.points[program.lesson], program.language)
            return scoring.report(scoring.say("The notebook broke the process that was checking it."))


@contextlib.contextmanager
def in_a_container(plan: Plan, workers: int | None, why: CannotIsolate) -> Iterator[ContainerPool]:
    runtime = find_runtime(why)
    print(f"{why} So it will run in a container, with {Path(runtime).stem.title()}.", flush=True)
    name = f"course-grader-{uuid.uuid4().hex[:12]}"
    command = [runtime, "run", f"--name={name}", *OPTIONS, ensure_image(runtime)]
    # In a session of its own, Ctrl-C cannot catch it with a container half made.
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    assert process.stdin and process.stdout
    try:
        yield ContainerPool(plan, workers, process.stdin, process.stdout)
    finally:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            process.stdin.close()
            process.wait(LEAVING_SECONDS)
        if process.returncode != 0:
            with contextlib.suppress(subprocess.TimeoutExpired):
                quietly(runtime, "rm", "--force", name)
            process.kill()
            process.wait()
