"""An exception, as the names of its classes and what it says."""

import builtins
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from httpx2 import Response
from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from course.crossing.values import PLAIN


def class_names(kind: type) -> tuple[str, ...]:
    return tuple(f"{one.__module__}:{one.__name__}" for one in kind.__mro__)


def loaded_classes(names: tuple[str, ...]) -> list[type]:
    """Nothing is imported, since the names may be a student's."""
    pairs = (name.partition(":")[::2] for name in names)
    found = (vars(sys.modules[module]).get(name) for module, name in pairs if module in sys.modules)
    return [kind for kind in found if isinstance(kind, type)]


def error_parts(error: BaseException) -> tuple[Any, ...]:
    if isinstance(error, ValidationError):
        problems = tuple((one["type"], one["msg"], one["loc"], one["input"]) for one in error.errors())
        return "invalid", error.title, problems
    is_plain = all(type(one) in PLAIN for one in error.args) or isinstance(error, ExceptionGroup)
    details = {name: one for name, one in vars(error).items() if type(one) in (*PLAIN, Response)}
    left = tuple(name for name in dir(error) if not name.startswith("_") and name not in details)
    args = error.args if is_plain else (str(error),)
    return "error", class_names(type(error)), args, str(error), tuple(details.items()), left


def make_error(
    doubt: Callable[[str], None],
    names: tuple[str, ...],
    args: tuple[Any, ...],
    text: str,
    details: Any,
    left: Any,
) -> Exception:
    """No constructor but Python's own is run. The attributes that are `left` behind are not plain data."""

    def missing(_self: object, attribute: str) -> NoReturn:
        if attribute in left:
            doubt(f"needs an exception's `{attribute}`")
        raise AttributeError(attribute)

    known = [kind for kind in loaded_classes(names) if issubclass(kind, Exception)] or [Exception]
    name, nearest = names[0].partition(":")[2], known[0]
    is_bare = not details and all(hasattr(nearest, attribute) for attribute in left)
    if nearest is vars(builtins).get(name) and is_bare and not issubclass(nearest, UnicodeError):
        return nearest(*args)
    bases = tuple(kind for kind in known if not any(kind in other.__mro__[1:] for other in known))
    kind: Any = type(name, bases, {"__str__": lambda _self: str(text), "__getattr__": missing})
    error: Exception = kind.__new__(kind, *args)
    vars(error).update(pair for pair in details if not hasattr(kind, pair[0]))
    return error


def make_invalid(title: str, problems: Any) -> ValidationError:
    details: Any = [
        {"type": PydanticCustomError(kind, text), "loc": place, "input": given}
        for kind, text, place, given in problems
    ]
    return ValidationError.from_exception_data(title, details)


def error_makers(doubt: Callable[[str], None]) -> dict[str, Any]:
    return {"error": partial(make_error, doubt), "invalid": make_invalid}
