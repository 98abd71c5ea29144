"""For cases about failure: errors as an HTTP client raises them, flaky functions, and pauses that take no time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import httpx2
from langchain_core.tools import BaseTool

from shared.checking.trial import Failure
from shared.rigs.spies import Spy
from shared.translation import _

MOST_CALLS = 50
_pauses: ContextVar[list[float] | None] = ContextVar("pauses", default=None)


def status_error(status: int) -> httpx2.HTTPStatusError:
    request = httpx2.Request("GET", "http://almanac.test/stocks/ACME")
    return httpx2.HTTPStatusError(str(status), request=request, response=httpx2.Response(status))


class Flaky:
    """A function that gives each outcome in turn, and raises those that are errors. The last one repeats."""

    def __init__(self, *outcomes: Any) -> None:
        self.outcomes = outcomes
        self.calls: list[tuple[Any, ...]] = []

    def __call__(self, *arguments: Any) -> Any:
        self.calls.append(arguments)
        if len(self.calls) > MOST_CALLS:
            raise Failure(_("It was tried more than {count} times. Does a loop never end?", count=MOST_CALLS))
        outcome = self.outcomes[min(len(self.calls), len(self.outcomes)) - 1]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def as_tool(self, name: str, spy: Spy | None = None) -> BaseTool:
        """A `ToolException` becomes an error message."""
        return (spy or Spy()).tool_of(name, self, handle_tool_error=True)


@contextmanager
def skipped_pauses() -> Iterator[list[float]]:
    """Notes this block's calls to `time.sleep` without waiting. The kernel's other threads sleep as usual."""
    real_sleep = time.sleep

    def sleep(seconds: Any, /) -> None:
        noted = _pauses.get()
        if noted is None or not seconds:
            real_sleep(seconds)
        else:
            noted.append(seconds)

    pauses: list[float] = []
    token = _pauses.set(pauses)
    time.sleep = sleep  # LangChain's retries take no clock.
    try:
        yield pauses
    finally:
        time.sleep = real_sleep
        _pauses.reset(token)
