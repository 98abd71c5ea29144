"""Tells when an answer failed for want of something that the student's own computer may have had."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec

from course.running.cells import Names, names_in, words_in
from shared.checking import Result
from shared.settings import SetupError

# A package, a file, the network, a keyboard or more time.
LACKS = (ModuleNotFoundError, OSError, EOFError, KeyboardInterrupt, MemoryError, SetupError)
CLIENTS = ("openai", "httpx", "anthropic", "google")
SETTINGS = re.compile(r"\b(environ|getenv|dotenv_values)\b")
BINDS_ANYTHING = re.compile(r"import \*|run_line_magic\('(run|store)'")
EARLIER_OUTPUT = re.compile(r"_{1,3}|_i?\d+|Out|In")
SYSTEM_ERROR = re.compile(r"\w+Error: \[Errno \d+\][^`]*")


@dataclass
class Ran:
    """A statement, and what went wrong in it if anything did."""

    node: ast.stmt
    error: BaseException | None = None
    problem: str = ""

    @cached_property
    def source(self) -> str:
        return ast.unparse(self.node)

    @cached_property
    def names(self) -> Names:
        return words_in(self.source) if "get_ipython()" in self.source else names_in(self.source)

    @cached_property
    def binds(self) -> Iterable[str]:
        """Most statements say so plainly, which spares working out what they use."""
        match self.node:
            case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
                return [alias.asname or alias.name.partition(".")[0]]
            case ast.FunctionDef(name=name, decorator_list=[] | [ast.Name()]):
                return [name]
            case ast.ClassDef(name=name, decorator_list=[] | [ast.Name()]):
                return [name]
        return self.names.binds

    @property
    def lacked_something(self) -> bool:
        return isinstance(self.error, LACKS) or type(self.error).__module__.startswith(CLIENTS)


def _needed_by(name: str, statements: list[Ran]) -> Iterator[Ran]:
    binders: dict[str, list[Ran]] = {}
    for statement in statements:
        for bound in statement.binds:
            binders.setdefault(bound, []).append(statement)
    waiting = [name]
    while waiting:
        for statement in binders.pop(waiting.pop(), []):
            yield statement
            waiting += statement.names.mentions


def _absent_modules(statements: list[Ran]) -> Iterator[str]:
    """An import inside an answer fails only when it is called, where the answer may catch the error."""
    for node in (node for statement in statements for node in ast.walk(statement.node)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = (getattr(node, "module", "") or node.names[0].name).partition(".")[0]
            if module not in sys.modules and not find_spec(module):
                yield f"ModuleNotFoundError: No module named {module!r}"


def what_it_lacked(result: Result, statements: list[Ran]) -> str:
    """Empty if the answer's failure is its own."""
    needed = list(_needed_by(result.name, statements))
    reads_settings = any(SETTINGS.search(one.source) for one in needed)
    causes = [
        *(one.problem for one in needed if one.error and (one.lacked_something or reads_settings)),
        *(one.problem for one in statements if one.error and BINDS_ANYTHING.search(one.source)),
        *_absent_modules(needed),
        *(f"`{name}`" for one in needed for name in one.names.mentions if EARLIER_OUTPUT.fullmatch(name)),
        *(found for o in result.outcomes if not o.private for found in SYSTEM_ERROR.findall(o.message)),
    ]
    return causes[0] if causes else ""
