"""Waits for a coroutine from code that is not async."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

Awaited = TypeVar("Awaited")


def run_to_its_end(coroutine: Coroutine[Any, Any, Awaited]) -> Awaited:
    """In another thread, since this one may already have an event loop, as a kernel's does."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, lambda: asyncio.run(coroutine)).result()
