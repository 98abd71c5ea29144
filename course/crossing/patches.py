"""Notices what a case patches in its own process. No answer can see that, so the case would judge nothing."""

import logging
import os
import sys
import warnings
from operator import is_
from types import ModuleType

from course.crossing.authors import is_ours

MOST_LOOKS = 500
"""More could make a case of many calls run out of time."""


def _is_watched(name: str, module: object) -> bool:
    """To look in every module before every message would take seconds."""
    package, _dot, inside = name.partition(".")
    return type(module) is ModuleType and (not inside or package in sys.stdlib_module_names)


def _is_a_stand_in(value: object) -> bool:
    """Libraries replace their own names too, as they load."""
    return is_ours(value) or hasattr(value, "mock_calls")


def _surroundings() -> dict[str, object]:
    """The environment, and each way of listening to what code says."""
    loggers = [logging.root, *list(logging.root.manager.loggerDict.values())]
    handlers = [one for logger in loggers for one in getattr(logger, "handlers", ())]
    return {
        "os.environ": dict(os.environ),
        "sys.stdout": sys.stdout,
        "sys.stderr": sys.stderr,
        "logging": [one for one in handlers if not isinstance(one, logging.NullHandler)],
        # Libraries only ever silence warnings.
        "warnings": (
            vars(warnings).get("_showwarnmsg_impl"),
            [one for one in warnings.filters if one[0] == "error"],
        ),
    }


class Patches:
    """To its surroundings, or to a function or class of Python's or at the top of a package."""

    def __init__(self) -> None:
        self._surroundings, self._looks = _surroundings(), 0
        modules = [vars(one) for name, one in list(sys.modules.items()) if _is_watched(name, one)]
        found = [(names, *pair) for names in modules for pair in list(names.items()) if callable(pair[1])]
        self._modules, self._names, self._values = zip(*found, strict=True)

    def first(self) -> str:
        """Its name, if there is one."""
        self._looks += 1
        if self._looks > MOST_LOOKS:
            return ""
        for name, now in _surroundings().items():
            if now != self._surroundings[name]:
                return name
        if not all(map(is_, map(dict.get, self._modules, self._names), self._values)):
            for module, name, old in zip(self._modules, self._names, self._values, strict=True):
                if (new := module.get(name)) is not old and _is_a_stand_in(new):
                    return f"{module['__name__']}.{name}"
        return ""
