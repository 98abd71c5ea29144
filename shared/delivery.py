"""Who a notebook is running for, and so what becomes of its results and views.

A kernel can be told only through its environment, so `COURSE_MODE` is set and read here, and nowhere else.
"""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, TypeVar, cast

Mode = Literal["learner", "grade", "test", "test solved", "test unsolved", "test a model", "record"]
View = TypeVar("View", bound=Callable[..., Any])
VARIABLE = "COURSE_MODE"
NO_TRACING = {"LANGSMITH_TRACING_V2": "false"}
"""Of LangSmith's switches, this one overrides the rest."""


@dataclass(frozen=True)
class Delivery:
    shows: bool = True
    may_use_a_real_model: bool = False
    may_trace: bool = False
    asks_before_spending: bool = False
    keeps_files: bool = False
    records: bool = False
    is_strict: bool = False
    """A test passes any cell that does not raise, so what a learner would only be shown has to."""
    expected_status: str | None = None

    def surprise(self, error: BaseException) -> None:
        if self.is_strict:
            raise error

    def result(self, name: str, status: str, message: str) -> None:
        if self.expected_status not in (None, status):
            raise AssertionError(f"{name} should be {self.expected_status} but is {status}: {message}")


DELIVERIES: dict[str, Delivery] = {
    "learner": Delivery(
        may_use_a_real_model=True, may_trace=True, asks_before_spending=True, keeps_files=True
    ),
    "grade": Delivery(shows=False),
    "test": Delivery(is_strict=True),
    "test solved": Delivery(is_strict=True, expected_status="passed"),
    "test unsolved": Delivery(is_strict=True, expected_status="not_started"),
    "test a model": Delivery(may_use_a_real_model=True, expected_status="passed"),
    "record": Delivery(records=True, is_strict=True, expected_status="passed"),
}


def delivery() -> Delivery:
    return DELIVERIES.get(os.environ.get(VARIABLE, ""), DELIVERIES["learner"])


def environment_for(mode: Mode) -> dict[str, str]:
    """For a process of ours, which sends no traces."""
    return {VARIABLE: mode, **NO_TRACING}


def view(function: View) -> View:
    """For a function that is there only to show something. With nobody to see it, it does nothing."""

    @wraps(function)
    def shown(*args: Any, **kwargs: Any) -> None:
        if delivery().shows:
            function(*args, **kwargs)

    @wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> None:
        if delivery().shows:
            await function(*args, **kwargs)

    return cast(View, awaited if inspect.iscoroutinefunction(function) else shown)
