"""What a case holds in place of one of the student's objects."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import AsyncGeneratorType, FunctionType, GeneratorType
from typing import Any, NoReturn

from course.crossing.authors import is_the_students
from course.crossing.errors import class_names, loaded_classes
from course.crossing.link import CannotCross, Link

FORWARDED = (
    *("__call__", "__getitem__", "__setitem__", "__delitem__"),
    *("__len__", "__iter__", "__next__", "__reversed__"),
    *("__await__", "__aiter__", "__anext__", "__enter__", "__exit__", "__aenter__", "__aexit__"),
    *("__bool__", "__int__", "__index__", "__float__", "__round__", "__neg__", "__abs__", "__format__"),
)
ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
# Only between handles. With a value of the case's, the student would be shown what is expected, and could agree.
OPERATORS = {
    **{f"__{name}__": f"__{name}__" for name in ("eq", "lt", "le", "gt", "ge", "contains", *ARITHMETIC)},
    **{f"__r{name}__": f"__{name}__" for name in ARITHMETIC},
}
LIBRARIES = ("langchain", "langgraph", "pydantic", "fastmcp", "httpx", "fastapi", "shared.", "builtins:type")
PYTHON_S = {class_names(kind)[0]: kind for kind in (FunctionType, GeneratorType, AsyncGeneratorType)}
# Each leads to text that `typing` or `inspect` would evaluate, here in the trusted process.
WITHHELD = ("__annotations__", "__annotate__", "__globals__", "__mro__", "__text_signature__")


def handle_parts(thing: Any) -> tuple[Any, ...]:
    """Runs on the student's side."""
    kinds, code = type(thing).__mro__[:-1], None
    defined = {name for kind in kinds for name, one in vars(kind).items() if one is not None}
    if not is_the_students(type(thing)):
        defined.discard("__contains__")  # A library's `in` agrees with its loop.
    with suppress(Exception):
        code = hash(thing)
    abilities = tuple(name for name in (*FORWARDED, *OPERATORS) if name in defined)
    return "handle", class_names(type(thing)), abilities, code


def use(thing: Any, method: str, /, *args: Any, **kwargs: Any) -> Any:
    """Runs on the student's side."""
    return thing if method == "__await__" else getattr(type(thing), method)(thing, *args, **kwargs)


def leave(thing: Any, method: str, error: BaseException | None) -> Any:
    """Runs on the student's side."""
    return use(thing, method, error and type(error), error, None)


class Handle:
    __slots__ = ("_handle_hash",)
    _handle_hash: int | None

    def __hash__(self) -> int:
        if self._handle_hash is None:
            raise TypeError(f"unhashable type: {type(self).__name__!r}")
        return self._handle_hash


@cache
def _handle_class(
    link: Link, doubt: Callable[[str], None], names: tuple[str, ...], abilities: tuple[str, ...]
) -> type:
    def refuse(what: str) -> NoReturn:
        doubt(what)
        raise CannotCross(f"The answer {what}.")

    def forwarded(method: str) -> Callable[..., Any]:
        if method == "__await__":
            return lambda self: link.call_and_await(use, self, method).__await__()
        if method.endswith("exit__"):  # A traceback cannot cross.
            return lambda self, _kind, error, _traceback: link.call(leave, self, method, error)
        return lambda self, /, *args, **kwargs: link.call(use, self, method, *args, **kwargs)

    def operation(method: str) -> Callable[[Any, Any], Any]:
        def operate(self: Any, other: Any) -> Any:
            if method == "__eq__" and link.is_packing():  # The items of a set that arrives all differ.
                return self is other
            if issubclass(type(other), Handle):
                pair = (self, other) if OPERATORS[method] == method else (other, self)
                return link.call(getattr(operator, OPERATORS[method]), *pair)
            if method != "__eq__":
                refuse(f"returns an object whose `{method}` is to be given a value of the case's")
            doubt("returns an object whose `==` is to be given a value of the case's")
            return False

        return operate

    def attribute(self: object, name: str) -> Any:
        if name in WITHHELD:
            refuse(f"is asked for its `{name}`")
        return link.call(getattr, self, name)

    members: dict[str, Any] = {method: forwarded(method) for method in FORWARDED if method in abilities}
    members |= {method: operation(method) for method in OPERATORS if method in abilities}
    members |= {
        "__slots__": (),
        "__hash__": Handle.__hash__,
        "__doc__": property(lambda self: attribute(self, "__doc__")),
        "__getattr__": attribute,
        "__setattr__": lambda self, name, value: link.call(setattr, self, name, value),
        "__delattr__": lambda self, name: link.call(delattr, self, name),
        "__repr__": lambda self: link.call(repr, self),
        "__str__": lambda self: link.call(str, self),
    }
    known = loaded_classes(tuple(name for name in names if name.startswith(LIBRARIES)))
    if kind := PYTHON_S.get(names[0]) or next(iter(known), None):
        members["__class__"] = property(lambda _self: kind)  # For `isinstance`.
    return type(names[0].partition(":")[2], (Handle,), members)


def new_handle(
    link: Link,
    doubt: Callable[[str], None],
    names: tuple[str, ...],
    abilities: tuple[str, ...],
    code: int | None,
) -> Any:
    handle = _handle_class(link, doubt, names, abilities)()
    object.__setattr__(handle, "_handle_hash", code if type(code) is int else None)
    return handle
