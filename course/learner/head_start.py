"""Loads the libraries of a lesson's first cell while the learner reads the text above it."""

import ast
import gc
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module

import shared
from course import ipynb
from course.lessons import published_notebook
from course.work.recognise import lessons_in
from shared.catalogue import COURSE
from shared.translation import ENGLISH, catalogue


def _steps(notebook: ipynb.Notebook) -> Iterator[Callable[[], object]]:
    """From the published lesson, since opening a notebook must run none of its own code."""
    for lesson in lessons_in(ipynb.code_of(notebook), COURSE)[:1]:
        first_cell = ipynb.code_of(published_notebook(lesson, ENGLISH))[0]
        for node in ast.parse(first_cell).body:
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("shared."):
                yield partial(import_module, str(node.module))  # Its tools are made in the cell's language.
            elif isinstance(node, ast.Import | ast.ImportFrom):
                yield partial(exec, ast.unparse(node), {})
        yield partial(catalogue, ipynb.language_of(notebook))
        if "get_model()" in first_cell:
            yield shared.scripted_model  # OpenAI's client loads more when it is first made.


class HeadStart:
    """Works in the background until a cell is run. It binds no name, and chooses no model or language."""

    def __init__(self, notebook: ipynb.Notebook) -> None:
        self._is_wanted = True
        self._thread = threading.Thread(target=self._load, args=[notebook], daemon=True, name="head start")
        self._thread.start()

    def _load(self, notebook: ipynb.Notebook) -> None:
        # `catch_warnings` would undo the filters that a library sets as it loads.
        show, warnings.showwarning = warnings.showwarning, lambda *_about, **_more: None
        gc.disable()  # Imports make many objects and no garbage.
        with suppress(Exception):  # The cell meets the same error, and shows it.
            for step in _steps(notebook):
                if not self._is_wanted:
                    break
                step()
        gc.freeze()
        gc.enable()
        warnings.showwarning = show

    def give_way(self, _cell: object) -> None:
        """Waits for the import in hand: two threads that load one library can each see half of it."""
        self._is_wanted = False
        self._thread.join()
