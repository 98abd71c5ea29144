"""Runs code in a daemon thread, and stops it when its time is up."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from traceback import walk_stack
from typing import Literal

from shared.checking.blame import is_the_learners

Ending = Literal["finished", "stopped", "survived"]
GRACE_SECONDS = 1.0
LOOK_SECONDS = 0.1
MOST_LOADING_SECONDS = 60


def run_with_deadline(work: Callable[[], None], seconds: float) -> Ending:
    before = set(threading.enumerate())
    finished = threading.Event()

    def run() -> None:
        work()
        finished.set()

    worker = threading.Thread(target=run, daemon=True, name="check")
    worker.start()
    try:
        _wait(worker, seconds, before)
    except KeyboardInterrupt:
        _stop(worker, before)
        raise
    if finished.is_set():
        return "finished"
    _stop(worker, before)
    return "survived" if worker.is_alive() else "stopped"


def _wait(worker: threading.Thread, seconds: float, before: set[threading.Thread]) -> None:
    """Loading a library is not the answer's time. On Windows, the first use of one can take many seconds."""
    latest = time.monotonic() + seconds + MOST_LOADING_SECONDS
    while worker.is_alive() and seconds > 0 and (started := time.monotonic()) < latest:
        worker.join(min(seconds, LOOK_SECONDS))
        if worker.is_alive() and not any(map(_is_loading_a_library, set(threading.enumerate()) - before)):
            seconds -= time.monotonic() - started


def _files_on_the_stack(thread: threading.Thread) -> list[str]:
    """Innermost first. On Python 3.11, a collection during the walk lets the thread free the frame being read."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        top = sys._current_frames().get(thread.ident or 0)
        return [frame.f_code.co_filename for frame, _line in walk_stack(top)] if top else []
    finally:
        if was_collecting:
            gc.enable()


def _is_loading_a_library(thread: threading.Thread) -> bool:
    libraries = takewhile(lambda file: not is_the_learners(file), _files_on_the_stack(thread))
    return "<frozen importlib._bootstrap>" in libraries


@contextmanager
def interrupted_after(seconds: float) -> Iterator[Callable[[], None]]:
    """Raises `KeyboardInterrupt` in this thread when time is up. Call what it gives to start the time again.

    A signal could also end a long wait, but Windows has none that does, and every system must score alike.
    """
    thread, ended, due = threading.current_thread(), threading.Event(), 0.0

    def restart() -> None:
        nonlocal due
        due = time.monotonic() + seconds

    def watch() -> None:
        while not ended.wait(due - time.monotonic()):
            if time.monotonic() >= due:
                restart()
                _raise_in(thread, KeyboardInterrupt)

    restart()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield restart
    finally:
        ended.set()
        watcher.join()


def _raise_in(thread: threading.Thread, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(error))


def _running_the_answer(worker: threading.Thread, before: set[threading.Thread]) -> list[threading.Thread]:
    """A library's thread is left alone, unless it is in the middle of the learner's code."""
    stacks = {thread: _files_on_the_stack(thread) for thread in set(threading.enumerate()) - before}
    return [
        one for one, files in stacks.items() if files and (one is worker or any(map(is_the_learners, files)))
    ]


def _stop(worker: threading.Thread, before: set[threading.Thread]) -> None:
    # `SystemExit` passes `except Exception`, and ends a thread without printing a traceback.
    give_up = time.monotonic() + GRACE_SECONDS
    while (running := _running_the_answer(worker, before)) and time.monotonic() < give_up:
        for thread in running:
            _raise_in(thread, SystemExit)
        time.sleep(0.02)
