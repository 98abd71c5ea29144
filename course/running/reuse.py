"""Without fork, one learner's notebooks take turns in a process, for as long as each leaves it as it was."""

import contextlib
import gc
import locale
import os
import socket
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import langchain_core.globals
import psutil

from course.running.cells import words_in
from course.running.shell import QuietShell
from shared.checking.blame import is_the_learners
from shared.settings import environment_of
from shared.shop import current_shop
from shared.translation import language, using_language

THREAD_SECONDS = 0.5


@contextlib.contextmanager
def tidied_after() -> Iterator[None]:
    """Puts back what it is ordinary for a lesson to change."""
    before = list(sys.path), sys.argv, sys.dont_write_bytecode, tempfile.tempdir
    with (
        environment_of(dict(os.environ)),
        contextlib.chdir(os.getcwd()),
        warnings.catch_warnings(),
        using_language(language()),
    ):
        yield
        if QuietShell.initialized():  # A plan that could not be loaded has none.
            QuietShell.instance().reset(new_session=False)
        current_shop.cache_clear()
        gc.collect()  # Windows cannot delete the files that the notebook left open.
    sys.path[:], sys.argv, sys.dont_write_bytecode, tempfile.tempdir = before


def _public(module: ModuleType) -> list[Any]:
    return [value for name, value in list(vars(module).items()) if not name.startswith("_")]


def _namespaces(modules: list[ModuleType]) -> Iterator[Mapping[str, Any]]:
    """Those of the modules, and of the classes and other objects in them, such as a library's settings."""
    owners = {id(owner): owner for module in modules for owner in (module, *_public(module))}
    for owner in owners.values():
        if owner is not sys.modules["__main__"] and type(owner).__dictoffset__:
            with contextlib.suppress(TypeError, AttributeError):
                yield (
                    vars(owner)
                    if issubclass(type(owner), type)
                    else object.__getattribute__(owner, "__dict__")
                )


def _is_a_library_s_doing(name: object, value: object, saved: Mapping[str, Any]) -> bool:
    """Libraries keep private notes, and load their parts on first use."""
    if name not in saved and (isinstance(value, ModuleType) or "__getattr__" in saved):
        return True
    return str(name).startswith("_") and not callable(value)


class ProcessState:
    def __init__(self) -> None:
        self._modules = {n: m for n, m in list(sys.modules.items()) if issubclass(type(m), ModuleType)}
        self._names = set(sys.modules)
        self._threads = set(threading.enumerate())
        self._settings = self._read_settings()
        self._saved = [(now, dict(now)) for now in _namespaces(list(self._modules.values()))]

    def _read_settings(self) -> object:
        """What changes with no name being bound again."""
        ours = (v for name, one in self._modules.items() if name.startswith("shared.") for v in _public(one))
        return (
            [repr(value) for value in ours if isinstance(value, dict | list | set | tuple)],
            dict(vars(langchain_core.globals)),
            sys.getrecursionlimit(),
            socket.getdefaulttimeout(),
            locale.setlocale(locale.LC_ALL),
            psutil.Process().children(),
        )

    def changes(self, code: str) -> Iterator[str]:
        """What `code` may have left behind."""
        # A module that it was the first to import has no earlier state to be compared with.
        imported = words_in(" ".join(line for line in code.splitlines() if "import" in line)).mentions
        for name in set(sys.modules) - self._names:
            file = getattr(sys.modules[name], "__file__", None)
            if imported.issuperset(name.split(".")) or (file and is_the_learners(file)):
                yield name
        yield from (name for name, module in self._modules.items() if sys.modules.get(name) is not module)
        for thread in set(threading.enumerate()) - self._threads:
            if not type(thread).__module__.startswith("anyio."):  # MCP leaves one of these idle.
                thread.join(THREAD_SECONDS)
                if thread.is_alive():
                    yield thread.name
        if self._read_settings() != self._settings:
            yield "a setting"
        for now, saved in self._saved:
            yield from saved.keys() - now.keys()
            for name, value in list(now.items()):
                if saved.get(name, self) is not value and not _is_a_library_s_doing(name, value, saved):
                    yield name
