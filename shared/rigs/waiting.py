"""Waits for an answer's tasks, whatever the speed of the computer or the tick of its timers."""

import asyncio
import time
from collections.abc import Callable

LOOP_TURNS = 2000
LEAST_SECONDS = 0.5


async def settle(is_done: Callable[[], bool]) -> bool:
    """Gives up only after many turns of the loop, for a slow computer, and some time, for an answer that polls."""
    started, turns = time.monotonic(), 0
    while not is_done() and (turns < LOOP_TURNS or time.monotonic() - started < LEAST_SECONDS):
        await asyncio.sleep(0 if turns < LOOP_TURNS else 0.01)
        turns += 1
    return is_done()
