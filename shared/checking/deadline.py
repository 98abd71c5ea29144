"""Runs code in a daemon thread, and stops it when its time is up."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from traceback import walk_stack
from typing import Literal

from shared.checking.blame import is_the_learners

Ending = Literal["finished", "stopped", "survived"]
GRACE_SECONDS = 1.0


def run_with_deadline(work: Callable[[], None], seconds: float) -> Ending:
    before = set(threading.enumerate())
    finished = threading.Event()

    def run() -> None:
        work()
        finished.set()

    worker = threading.Thread(target=run, daemon=True, name="check")
    worker.start()
    try:
        worker.join(seconds)
    except KeyboardInterrupt:
        _stop(worker, before)
        raise
    if finished.is_set():
        return "finished"
    _stop(worker, before)
    return "survived" if worker.is_alive() else "stopped"


def _running_the_answer(worker: threading.Thread, before: set[threading.Thread]) -> list[threading.Thread]:
    """A library's thread is left alone, unless it is in the middle of the learner's code."""
    frames = sys._current_frames()
    return [
        thread
        for thread in set(threading.enumerate()) - before
        if thread.ident in frames
        and (
            thread is worker
            or any(is_the_learners(f.f_code.co_filename) for f, _line in walk_stack(frames[thread.ident]))
        )
    ]


def _stop(worker: threading.Thread, before: set[threading.Thread]) -> None:
    # `SystemExit` passes `except Exception`, and ends a thread without printing a traceback.
    give_up = time.monotonic() + GRACE_SECONDS
    while (running := _running_the_answer(worker, before)) and time.monotonic() < give_up:
        for thread in running:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
            )
        time.sleep(0.02)
