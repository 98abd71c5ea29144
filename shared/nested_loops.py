"""Old tutorials advise `nest_asyncio`, which breaks uvicorn on Python 3.12 and every async library on 3.14."""

import asyncio
import sys
from _asyncio import Future, Task

import nest_asyncio2


def replace_nest_asyncio() -> None:
    """By its successor, and undoes the harm if it has been applied already."""
    vars(sys.modules.setdefault("nest_asyncio", nest_asyncio2))["apply"] = nest_asyncio2.apply
    if asyncio.run.__module__ != "nest_asyncio":
        return
    asyncio.run = nest_asyncio2.run
    if sys.version_info >= (3, 14):  # Here, `asyncio.current_task` cannot see the tasks that it put in.
        asyncio.Task = asyncio.tasks.Task = Task
        asyncio.Future = asyncio.futures.Future = Future
