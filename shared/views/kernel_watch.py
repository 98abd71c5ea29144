"""Stops a panel's work when its cell is run again, or the kernel is interrupted."""

import asyncio
import signal
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from IPython.core.getipython import get_ipython

_stops_by_cell: dict[str | None, list[Callable[[], None]]] = {}


def watch_this_cell(stop: Callable[[], None]) -> None:
    shell: Any = get_ipython()
    if hasattr(shell, "kernel"):
        _hook_into(shell)
        _stops_by_cell.setdefault(shell.get_parent().get("metadata", {}).get("cellId"), []).append(stop)


def hear_idle_interrupts(loop: asyncio.AbstractEventLoop) -> None:
    """Between messages a kernel ignores interrupts. Only then does a new handler outlast the message."""

    def listen() -> None:
        is_idle = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
        if _stops_by_cell and is_idle and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, lambda _number, _frame: loop.call_soon_threadsafe(_stop_all))

    loop.call_soon_threadsafe(listen)


@cache
def _hook_into(shell: Any) -> None:
    shell.events.register("pre_run_cell", _before_a_cell)
    shell.events.register("post_run_cell", _after_a_cell)


def _before_a_cell(info: Any) -> None:
    for stop in _stops_by_cell.get(info.cell_id, []) if info.cell_id else []:
        stop()


def _after_a_cell(result: Any) -> None:
    # An interrupted `await` is cancelled, and may leave no result.
    if result is None or isinstance(result.error_in_exec, KeyboardInterrupt | asyncio.CancelledError):
        _stop_all()


def _stop_all() -> None:
    for stops in _stops_by_cell.values():
        for stop in stops:
            stop()
