"""The container's side. It ends when its input does, so it cannot outlive the grader."""

import dataclasses
import json
import os
import threading
import traceback
from pathlib import Path

from course.running.container.wire import OPENING, PoolReady, PoolWanted, as_a, line_of
from course.running.disposable import fit
from course.running.jobs import Program
from course.running.pool import Pool
from shared.files import write_whole
from shared.settings import SetupError

EXERCISES = Path("/exercises")


class PoolServer:
    def __init__(self) -> None:
        # No other process may inherit these two, and nothing that is printed may pass for a reply.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self._hosts_folder = ""

    def _open(self, wanted: PoolWanted) -> PoolReady:
        self._hosts_folder = wanted.plan.own_exercises
        EXERCISES.mkdir(0o700)
        for name, content in wanted.exercises.items():
            write_whole(EXERCISES / name, content)
        plan = dataclasses.replace(wanted.plan, own_exercises=str(EXERCISES) if wanted.exercises else "")
        pool = self._pool = Pool(fit(plan, [EXERCISES]), secret=[EXERCISES])
        return PoolReady(pool.points, pool.case_titles, pool.isolation, len(os.sched_getaffinity(0)))

    def _reply(self, number: int, data: object) -> None:
        try:
            done = (
                self._open(as_a(PoolWanted, data))
                if number == OPENING
                else self._pool.run(as_a(Program, data))
            )
            line = line_of(number, done)
        except SetupError as problem:
            line = line_of(number, None, str(problem).replace(str(EXERCISES), self._hosts_folder))
        except Exception:  # The grader would wait for ever.
            line = line_of(number, None, traceback.format_exc())
        with self._writing:
            self._replies.write(line)
            self._replies.flush()

    def serve(self) -> None:
        for line in self._requests:
            number, data, _problem = json.loads(line)
            if number == OPENING:  # Only the main thread can start the fork server.
                self._reply(number, data)
            else:
                threading.Thread(target=self._reply, args=(number, data), daemon=True).start()
        os._exit(0)  # The container ends with this process, and every notebook with it.


if __name__ == "__main__":
    PoolServer().serve()
