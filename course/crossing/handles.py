"""What a case holds in place of one of the student's objects."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from course.crossing.errors import loaded_classes
from course.crossing.link import Link
from course.crossing.refusal import CannotCross

# Never `==` or `in`: that would show the student the expected value, and let them answer yes.
FORWARDED = (
    *("__call__", "__getitem__", "__setitem__", "__len__", "__iter__", "__next__"),
    *("__await__", "__aiter__", "__anext__", "__enter__", "__exit__", "__aenter__", "__aexit__"),
)
LIBRARIES = ("langchain", "langgraph", "pydantic", "fastmcp", "httpx", "fastapi", "shared.", "builtins:type")
# Each leads to text that `typing` or `inspect` would evaluate, here in the trusted process.
WITHHELD = ("__annotations__", "__annotate__", "__globals__", "__mro__", "__text_signature__")


def use(thing: Any, method: str, /, *args: Any, **kwargs: Any) -> Any:
    """Runs on the student's side."""
    return thing if method == "__await__" else getattr(type(thing), method)(thing, *args, **kwargs)


@cache
def _handle_class(
    link: Link, doubt: Callable[[str], None], names: tuple[str, ...], abilities: tuple[str, ...]
) -> type:
    def forwarded(method: str) -> Callable[..., Any]:
        if method == "__await__":
            return lambda self: link.call_and_await(use, self, method).__await__()
        if method.endswith("exit__"):  # A traceback cannot cross.
            return lambda self, _kind, error, _traceback: link.call(leave, self, method, error)
        return lambda self, /, *args, **kwargs: link.call(use, self, method, *args, **kwargs)

    def is_the_same(self: object, other: object) -> bool:
        if self is not other:
            doubt("returns an object that has its own `==`")
        return self is other

    def attribute(self: object, name: str) -> Any:
        if name in WITHHELD:
            doubt(f"is asked for its `{name}`")
            raise CannotCross(f"A handle has no `{name}`.")
        return link.call(getattr, self, name)

    members: dict[str, Any] = {method: forwarded(method) for method in FORWARDED if method in abilities}
    members |= {
        "__slots__": (),
        "__getattr__": attribute,
        "__setattr__": lambda self, name, value: link.call(setattr, self, name, value),
        "__repr__": lambda self: link.call(repr, self),
        "__str__": lambda self: link.call(str, self),
    }
    if "__eq__" in abilities:
        members |= {"__eq__": is_the_same, "__hash__": object.__hash__}
    known = loaded_classes(tuple(name for name in names if name.startswith(LIBRARIES)))
    if known := [FunctionType] if names[0] == "builtins:function" else known:
        members["__class__"] = property(lambda _self: known[0])  # For `isinstance`.
    return type(names[0].partition(":")[2], (), members)


def leave(thing: Any, method: str, error: BaseException | None) -> Any:
    """Runs on the student's side."""
    return use(thing, method, error and type(error), error, None)


def new_handle(
    link: Link, doubt: Callable[[str], None], names: tuple[str, ...], abilities: tuple[str, ...]
) -> Any:
    return _handle_class(link, doubt, names, abilities)()
