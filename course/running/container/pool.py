"""The grader's side: a pool whose notebooks run in a container that has no network, and nothing mounted."""

import contextlib
import itertools
import json
import threading
from collections.abc import Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

from course.running.container.image import PYTHON, ensure_image
from course.running.container.runtime import find_runtime, running
from course.running.container.wire import OPENING, PoolReady, PoolWanted, as_a, line_of
from course.running.jobs import Plan, Program, Report
from course.running.launch import POLL_SECONDS
from course.running.pool import CannotIsolate, Pool
from shared.settings import SetupError

# For the grader in there, to give each notebook a user id and to clear up after it. Notebooks have none.
CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID")
OPTIONS = (
    *("--rm", "--pull=never", "--network=none", "--security-opt=no-new-privileges", "--cap-drop=ALL"),
    *(f"--cap-add={one}" for one in CAPABILITIES),
    "--pids-limit=-1",  # Each notebook has its own limit. A shared one would let it starve the others.
)
# With `exit`, the shell stays as process 1, and collects the processes that notebooks leave behind.
SERVE = f"{PYTHON} -X utf8 -P -m course.running.container; exit"
STOPPED = "Nothing was graded, because the container stopped. If it said why, that is above."


class ContainerPool(Pool):
    def __init__(self, plan: Plan, workers: int | None, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.plan, self._stop, self._requests = plan, threading.Event(), requests
        self._numbers, self._writing = itertools.count(OPENING), threading.Lock()
        self._awaited: dict[int, SimpleQueue[tuple[object, str]]] = {}
        self._listener = threading.Thread(target=self._listen, args=(replies,), daemon=True)
        self._listener.start()
        own = plan.own()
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
        return as_a(Report, self._ask(program))


@contextlib.contextmanager
def in_a_container(plan: Plan, workers: int | None, why: CannotIsolate) -> Iterator[ContainerPool]:
    runtime = find_runtime(why)
    print(f"{why} So it will run in a container, with {Path(runtime).stem.title()}.", flush=True)
    with running(runtime, ensure_image(runtime), SERVE, *OPTIONS) as (_name, process):
        assert process.stdin and process.stdout
        try:
            yield ContainerPool(plan, workers, process.stdin, process.stdout)
        finally:
            with contextlib.suppress(OSError):
                process.stdin.close()
