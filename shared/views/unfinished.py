"""Finds the unfinished exercises that a function needs, without running it.

A run would not show them all: a class may be reached only after an approval, and its error may be caught.
"""

import dis
import inspect
from collections.abc import Iterator
from types import CodeType

from langchain.agents.middleware import AgentMiddleware

from shared.checking import todo
from shared.translation import _

HOOKS = ["wrap_model_call", "wrap_tool_call"]


def still_to_do(name: str) -> str:
    return _("`{name}` still has a `todo()`.", name=name)


def unfinished_parts(make: object) -> list[str]:
    """A sentence for each function or class of the notebook that `make` leads to, and that an async run cannot use."""
    if not inspect.isfunction(make):
        return []
    notebook = inspect.unwrap(make).__globals__
    parts, sentences = [make], []
    for part in parts:
        used = [notebook.get(name) for code in _code_of(part) for name in _globals_in(code)]
        if any(one is todo for one in used):
            sentences.append(still_to_do(part.__name__))
        else:
            sentences += _missing_async_hooks(part)
        for one in used:
            is_code = inspect.isfunction(one) or inspect.isclass(one)
            if is_code and one.__module__ == make.__module__ and one not in parts:
                parts.append(one)
    return sentences


def _code_of(part: object) -> list[CodeType]:
    members = vars(part).values() if inspect.isclass(part) else [part]
    return [inspect.unwrap(one).__code__ for one in members if inspect.isfunction(one)]


def _globals_in(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in (one for one in code.co_consts if isinstance(one, CodeType)):
        yield from _globals_in(inner)


def _missing_async_hooks(part: object) -> list[str]:
    if not (inspect.isclass(part) and issubclass(part, AgentMiddleware)):
        return []

    def has(hook: str) -> bool:
        return getattr(part, hook) is not getattr(AgentMiddleware, hook)

    return [
        _("`{name}` has `{hook}`, but the chat needs `a{hook}` too.", name=part.__name__, hook=hook)
        for hook in HOOKS
        if has(hook) and not has(f"a{hook}")
    ]
