"""What passes between the grader and its container: one line of JSON for each request, and one for each reply."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

from course.running.jobs import Plan

Value = TypeVar("Value")
OPENING = 0
"""The number of the first request. Each later one is a `Program`, and its reply a `Report`."""


@dataclass(frozen=True)
class PoolWanted:
    plan: Plan
    exercises: dict[str, bytes]


@dataclass(frozen=True)
class PoolReady:
    points: dict[str, dict[str, int | float]]
    case_titles: dict[str, list[str]]
    isolation: str
    cores: int


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    """Of a list, since a dataclass by itself takes no settings."""
    return TypeAdapter(list[kind], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def line_of(number: int, value: object, problem: str = "") -> bytes:
    [data] = _adapter(Any).dump_python([value], mode="json")
    return json.dumps([number, data, problem]).encode() + b"\n"


def as_a(kind: type[Value], data: object) -> Value:
    return _adapter(kind).validate_python([data])[0]  # type: ignore[arg-type]
