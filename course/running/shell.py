"""IPython as a kernel runs it, less what only a person needs, and one statement at a time."""

import ast
import copy
import re
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from traitlets import Instance
from traitlets.config import Config

from course.running.jobs import STATEMENT_SECONDS
from shared.errors import error_text
from shared.translation import _

# These magics only watch their cell, and would make one statement of it.
WATCHING_MAGIC = re.compile(r"\A\s*%%(time\b.*|capture *$)", re.MULTILINE)


@dataclass
class Statement:
    node: ast.stmt
    filename: str


class PythonFirst(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """Looking for magics is slow, and a cell that is Python as it stands has none."""
        try:
            ast.parse("".join(lines))
        except SyntaxError:
            return list(super().do_token_transforms(lines))
        return lines


class QuietShell(InteractiveShell):
    input_transformer_manager = Instance(PythonFirst, ())

    def system(self, cmd: str) -> None:
        subprocess.call(self.var_expand(cmd, depth=1), shell=True)

    def ask_exit(self) -> None:
        """In a kernel, `exit()` lets the rest of its cell run."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Formatting one takes longer than running most notebooks."""

    showsyntaxerror = showtraceback

    def statements(self, source: str) -> list[Statement]:
        """Raises if the cell is not Python."""
        python = self.transform_cell(WATCHING_MAGIC.sub("", source))
        filename = self.compile.cache(python, raw_code=source)
        nodes = self.compile.ast_parse(python, filename=filename).body
        return [Statement(part, filename) for node in nodes for part in one_name_each(node)]

    async def run(self, statement: Statement) -> BaseException | None:
        """Returns what it raised."""
        outcome = ExecutionResult(None)
        try:
            with self.builtin_trap:
                await self.run_ast_nodes([statement.node], statement.filename, "none", self.compile, outcome)
        except BaseException as raised:
            return raised
        return outcome.error_before_exec or outcome.error_in_exec


def one_name_each(node: ast.stmt) -> list[ast.stmt]:
    """`import numpy, json` gives `json` even without `numpy`."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return [node]
    parts = [copy.copy(node) for _alias in node.names]
    for part, alias in zip(parts, node.names, strict=True):
        part.names = [alias]
    return list(parts)


def in_words(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return _("interrupted after {seconds} seconds", seconds=STATEMENT_SECONDS)
    said = re.sub(r"<ipython-input-[^>]*>, ", "", error_text(error))
    return f"{type(error).__name__}: {said[:200]}".removesuffix(": ")


def import_from(folder: str) -> None:
    """As in a kernel, the notebook's folder comes after the standard library and before other packages."""
    packages = (n for n, path in enumerate(sys.path) if path.endswith(("site-packages", "dist-packages")))
    if folder not in sys.path:
        sys.path.insert(next(packages, len(sys.path)), folder)
    # Cells run so close together that a folder's time does not show a file that one of them wrote.
    sys.path_importer_cache.pop(folder, None)
    sys.dont_write_bytecode = True


def new_shell(folder: str) -> QuietShell:
    shell = QuietShell.instance(config=Config(HistoryManager={"enabled": False}), ipython_dir=folder)
    shell.db = {}  # `%cd` keeps its history there, and `folder` does not outlive this call.
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(lambda line: None, "line", installer)
    return shell
