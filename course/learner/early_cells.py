"""Explains the `NameError` of a cell that is run before the kernel has caught up."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

from course import ipynb
from course.running.cells import names_in
from shared.translation import _, using_language
from shared.views.blocks import put
from shared.views.catch_up import catch_up_card


class EarlyCells:
    def __init__(self, saved_notebook: Callable[[], ipynb.Notebook]) -> None:
        self._saved_notebook = saved_notebook
        self._ran: set[str] = set()
        """Each cell's id, and its source for a notebook that has no ids."""
        self._running: str | None = None

    def note(self, cell: Any) -> None:
        self._running = cell.cell_id
        self._ran |= {cell.cell_id or cell.raw_cell, cell.raw_cell}

    def _has_run(self, cell: ipynb.Cell) -> bool:
        return cell.get("id") in self._ran or cell["source"] in self._ran

    def _names_to_come(self, notebook: ipynb.Notebook) -> set[str]:
        """What catching up would define before it came to the running cell."""
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        reached = (n for n, cell in enumerate(cells) if cell.get("execution_count") or self._has_run(cell))
        above = takewhile(
            lambda cell: cell.get("id", "") != self._running, cells[: max(reached, default=0) + 1]
        )
        behind = (cell for cell in above if not self._has_run(cell))
        return {name for cell in behind for name in names_in(cell["source"]).binds}

    def explain(self, shell: Any, kind: type, error: NameError, trace: Any, tb_offset: int | None) -> None:
        notebook = self._saved_notebook()
        if error.name not in self._names_to_come(notebook):
            shell.showtraceback((kind, error, trace), tb_offset=tb_offset, running_compiled_code=True)
            return
        with using_language(ipynb.language_of(notebook)):
            put(catch_up_card(_("This kernel has not run the cell that defines `{name}`.", name=error.name)))
