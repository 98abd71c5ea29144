"""A lent function's parameters, from which an answer may make a tool. Their defaults stay with the case."""

import inspect
import sys
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import Parameter, Signature
from typing import Any

Parameters = tuple[tuple[str, int, bool, str], ...]
"""Each one's name, its kind, whether it has a default, and its type hint as text."""


class Withheld:
    """In place of a default. Pydantic copies it."""


def _as_text(hint: object) -> str:
    if hint is Parameter.empty:
        return ""
    return hint if isinstance(hint, str) else inspect.formatannotation(hint)


def parameters_of(function: Callable[..., Any]) -> Parameters | None:
    with suppress(ValueError, TypeError):
        return tuple(
            (one.name, int(one.kind), one.default is not Parameter.empty, _as_text(one.annotation))
            for one in inspect.signature(function).parameters.values()
        )
    return None


@cache
def _hint(text: str) -> Any:
    """Runs on the student's side, which lacks the instructor's own classes."""
    try:
        return eval(text, {**sys.modules, **vars(typing)}) if text else Parameter.empty
    except Exception:
        return Any


@cache
def signature_of(parameters: Parameters) -> Signature:
    kinds: Any = type(Parameter.VAR_KEYWORD)
    return Signature(
        [
            Parameter(
                name, kinds(kind), default=Withheld() if optional else Parameter.empty, annotation=_hint(hint)
            )
            for name, kind, optional, hint in parameters
        ]
    )
