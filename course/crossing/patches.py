"""Notices what a case patches in its own process. No answer can see that, so the case would judge nothing."""

import os
import sys
from operator import is_
from types import ModuleType

from course.crossing.refusal import is_ours

MOST_LOOKS = 500
"""More could make a case of many calls run out of time."""


def _is_watched(name: str, module: object) -> bool:
    """To look in every module before every message would take seconds."""
    package, _dot, inside = name.partition(".")
    return type(module) is ModuleType and (not inside or package in sys.stdlib_module_names)


def _is_a_stand_in(value: object) -> bool:
    """Libraries replace their own names too, as they load."""
    return is_ours(value) or hasattr(value, "mock_calls")


class Patches:
    """To the environment, or to a function or class of Python's or at the top of a package."""

    def __init__(self) -> None:
        self._environment, self._looks = dict(os.environ), 0
        modules = [vars(one) for name, one in list(sys.modules.items()) if _is_watched(name, one)]
        found = [(names, *pair) for names in modules for pair in list(names.items()) if callable(pair[1])]
        self._modules, self._names, self._values = zip(*found, strict=True)

    def first(self) -> str:
        """Its name, if there is one."""
        self._looks += 1
        if self._looks > MOST_LOOKS:
            return ""
        if dict(os.environ) != self._environment:
            return "os.environ"
        if not all(map(is_, map(dict.get, self._modules, self._names), self._values)):
            for module, name, old in zip(self._modules, self._names, self._values, strict=True):
                if (new := module.get(name)) is not old and _is_a_stand_in(new):
                    return f"{module['__name__']}.{name}"
        return ""
