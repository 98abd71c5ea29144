"""IPython as a kernel runs it, less what only a person needs."""

import signal
import subprocess
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from course.running.jobs import CELL_SECONDS
from shared.errors import error_text
from shared.translation import _


class QuietShell(InteractiveShell):
    def system(self, cmd: str) -> None:
        subprocess.call(self.var_expand(cmd, depth=1), shell=True)

    def ask_exit(self) -> None:
        """In a kernel, `exit()` lets the rest of its cell run."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Formatting one takes longer than running most notebooks."""

    showsyntaxerror = showtraceback

    async def run(self, source: str) -> str:
        """Run a cell. Returns what went wrong, if anything."""
        _interrupt_after(CELL_SECONDS)
        try:
            outcome = await self.run_cell_async(
                source, silent=True, transformed_cell=self.transform_cell(source)
            )
            error = outcome.error_before_exec or outcome.error_in_exec
        except BaseException as raised:
            error = raised
        finally:
            _interrupt_after(0)
        if isinstance(error, KeyboardInterrupt):
            return _("interrupted after {seconds} seconds", seconds=CELL_SECONDS)
        return f"{type(error).__name__}: {error_text(error)[:200]}".removesuffix(": ") if error else ""


def _interrupt_after(seconds: int) -> None:
    # Like the stop button, this keeps what the cell has defined so far.
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(seconds)


def new_shell(folder: str) -> QuietShell:
    shell = QuietShell.instance(config=Config(HistoryManager={"enabled": False}), ipython_dir=folder)
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(lambda line: None, "line", installer)
    return shell
