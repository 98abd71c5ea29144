"""The IPython extension in each kernel of `course start`."""

import os
from contextlib import suppress
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from course import ipynb
from course.learner.early_cells import EarlyCells
from course.learner.head_start import HeadStart


def saved_notebook() -> ipynb.Notebook:
    """The file that this kernel was started for. Empty if there is none."""
    with suppress(OSError, ipynb.NotANotebook):
        return ipynb.read(Path(os.environ.get("JPY_SESSION_NAME", "")))
    return {"cells": []}


def load_ipython_extension(shell: InteractiveShell) -> None:
    early = EarlyCells(saved_notebook)
    shell.events.register("pre_run_cell", early.note)
    shell.set_custom_exc((NameError,), early.explain)
    shell.events.register("pre_run_cell", HeadStart(saved_notebook()).give_way)
