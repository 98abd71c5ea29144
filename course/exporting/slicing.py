"""Finds the top-level statements that some names need, and writes them out as modules."""

import ast
import builtins
import copy
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from IPython.core.inputtransformer2 import TransformerManager

from course.authoring.starters import BEGIN, END, STARTER
from course.running.cells import names_in
from course.running.shell import WATCHING_MAGIC, one_name_each

PACKAGE = "my_agent"
LONGEST_LINE = 110
ALWAYS_THERE = {*dir(builtins), "__name__", "__file__"} - {"display", "get_ipython"}
MARKER = re.compile(rf"^[ \t]*({BEGIN}|{END}|{STARTER}).*\n?", re.MULTILINE)
FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
DEFINITIONS = FUNCTIONS | ast.ClassDef
ImportNode = ast.Import | ast.ImportFrom


@dataclass(eq=False)
class CodePart:
    """A top-level statement, with its comments. An import has one name."""

    node: ast.stmt
    text: str

    @cached_property
    def binds(self) -> frozenset[str]:
        return names_in(ast.unparse(self.node)).binds

    @cached_property
    def mentions(self) -> frozenset[str]:
        return names_in(ast.unparse(self.node)).mentions

    @cached_property
    def reads_at_once(self) -> frozenset[str]:
        """Less what only its functions read, when they are called."""
        for node in ast.walk(hollow := copy.deepcopy(self.node)):
            if isinstance(node, FUNCTIONS):
                node.body = [ast.Pass()]
        return names_in(ast.unparse(hollow)).mentions

    def replaces(self, name: str) -> bool:
        """Whether what the name held before no longer matters."""
        if isinstance(self.node, ast.Import):
            return bool(self.node.names[0].asname) or "." not in self.node.names[0].name
        is_plain = isinstance(self.node, ast.Assign | ast.AnnAssign) and name not in self.mentions
        return is_plain or isinstance(self.node, ast.ImportFrom) or getattr(self.node, "name", "") == name

    def imports(self) -> Iterator[str]:
        """The dotted name of everything that it imports, at any depth."""
        for node in (node for node in ast.walk(self.node) if isinstance(node, ImportNode)):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (module + alias.name for alias in node.names)


def _text_of(node: ast.stmt, lines: list[str], shares_a_line: bool) -> str:
    if shares_a_line:
        return ast.unparse(node)
    first, last = min(one.lineno for one in [node, *getattr(node, "decorator_list", [])]) - 1, node.end_lineno
    while first and lines[first - 1].startswith("#"):
        first -= 1
    return "\n".join(lines[first:last])


def parts_of(cells: Iterable[str]) -> list[CodePart]:
    """A cell that is not Python defines nothing, as in a kernel."""
    parts = []
    for cell in cells:
        source = TransformerManager().transform_cell(MARKER.sub("", WATCHING_MAGIC.sub("", cell)))
        try:
            nodes = ast.parse(source).body
        except (SyntaxError, ValueError):
            continue
        lines = source.split("\n")
        crowded = {node.lineno for node in nodes if node.col_offset}
        for node in nodes:
            if isinstance(node, ImportNode):
                parts += [CodePart(single, ast.unparse(single)) for single in one_name_each(node)]
            else:
                parts.append(
                    CodePart(node, _text_of(node, lines, bool(crowded & {node.lineno, node.end_lineno})))
                )
    return parts


def _makers(name: str, parts: list[CodePart]) -> Iterator[CodePart]:
    for part in (part for part in reversed(parts) if name in part.binds):
        yield part
        if part.replaces(name):
            return


def needed_for(names: Iterable[str], parts: list[CodePart]) -> list[CodePart]:
    """In their order. Code reads a name when it runs, so each part is followed with a place where it may be called."""
    places = {part: place for place, part in enumerate(parts)}
    seen: set[tuple[CodePart, int]] = set()
    waiting = [(maker, len(parts)) for name in names for maker in _makers(name, parts)]
    while waiting:
        if (visit := waiting.pop()) in seen:
            continue
        seen.add(visit)
        part, called_at = visit
        for name in part.reads_at_once:
            for maker in _makers(name, parts[: places[part]]):
                waiting += [(maker, places[part]), (maker, called_at)]
        if any(isinstance(node, FUNCTIONS | ast.Lambda) for node in ast.walk(part.node)):
            waiting += [
                (maker, called_at) for name in part.mentions for maker in _makers(name, parts[:called_at])
            ]
    return sorted({part for part, _called_at in seen}, key=places.__getitem__)


def bound_by(parts: Iterable[CodePart]) -> set[str]:
    return {name for part in parts for name in part.binds}


def undefined_in(parts: Collection[CodePart]) -> set[str]:
    return {name for part in parts for name in part.mentions} - bound_by(parts) - ALWAYS_THERE


def _import_lines(imports: Iterable[ImportNode]) -> str:
    """Merged and sorted, in the usual three groups."""
    names: dict[tuple[bool, str], set[str]] = {}
    for node in imports:
        alias = ast.unparse(node.names[0])
        key = (True, node.module or "") if isinstance(node, ast.ImportFrom) else (False, alias)
        names.setdefault(key, set()).add(alias)
    groups: list[list[str]] = [[], [], []]
    for (is_from, module), aliases in sorted(names.items()):
        ordered = sorted(aliases, key=lambda name: (not name.isupper(), name))
        line = f"from {module} import {', '.join(ordered)}" if is_from else f"import {module}"
        if len(line) > LONGEST_LINE:
            line = "\n".join([f"from {module} import (", *(f"    {name}," for name in ordered), ")"])
        top = re.split(r"[. ]", module)[0]
        groups[0 if top in sys.stdlib_module_names else 2 if top == PACKAGE else 1].append(line)
    return "\n\n".join("\n".join(group) for group in groups if group)


def module_text(
    about: str, own: list[CodePart], everything: list[CodePart], borrowed: Mapping[str, str]
) -> str:
    """`own` with the imports that it uses. `borrowed` names the sibling module that has each other name."""
    body = [part for part in own if not isinstance(part.node, ImportNode)]
    used = {name for part in body for name in part.mentions}
    imports = [p.node for p in everything if isinstance(p.node, ImportNode) and p.binds & used - {*borrowed}]
    imports += [ast.ImportFrom(f"{PACKAGE}.{home}", [ast.alias(name)], 0) for name, home in borrowed.items()]
    text, was_a_definition = f'"""{about}"""\n\n{_import_lines(imports)}'.rstrip(), False
    for number, part in enumerate(body):
        is_a_definition = isinstance(part.node, DEFINITIONS)
        gap = 3 if is_a_definition or was_a_definition else 1 if number else 2
        text, was_a_definition = text + "\n" * gap + part.text, is_a_definition
    return text + "\n"
