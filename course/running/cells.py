"""Chooses the cells that must run before a notebook's answers can be checked."""

import ast
import re
import symtable
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

# Code that uses one of these can reach any name.
REFLECTIVE = frozenset({"globals", "locals", "vars", "eval", "exec", "__main__"})
MUTATORS = frozenset({"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear"})


@dataclass(frozen=True)
class Names:
    binds: frozenset[str]
    mentions: frozenset[str]


def _base_name(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _changed_in_place(tree: ast.Module) -> Iterable[str]:
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            decorators = (d.func if isinstance(d, ast.Call) else d for d in statement.decorator_list)
            yield from (_base_name(d) for d in decorators if isinstance(d, ast.Attribute))
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Attribute | ast.Subscript) and (
                not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in MUTATORS
            ):
                yield _base_name(node)


def _global_uses(table: symtable.SymbolTable) -> Iterable[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _global_uses(child)


def words_in(source: str) -> Names:
    """For code with magics, where any word may be a name."""
    words = frozenset(re.findall(r"[^\W\d]\w*", source))
    return Names(words, words)


@lru_cache(maxsize=4096)
def names_in(source: str) -> Names:
    """The top-level names that a cell binds or changes, and those that it uses."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            # Inside a coroutine, top-level `await` is legal and the cell's own names are the locals.
            wrapper = ast.parse("async def cell(): pass")
            wrapper.body[0].body = tree.body or wrapper.body[0].body  # type: ignore[attr-defined]
            [table] = symtable.symtable(ast.unparse(wrapper), "cell", "exec").get_children()[-1:]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return words_in(source)
    own = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
    # A cell may read a name and then rebind it, unless the binding is an import or a definition.
    fresh = {s.get_name() for s in table.get_symbols() if s.is_imported() or s.is_namespace()}
    read = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    read |= {_base_name(n.target) for n in ast.walk(tree) if isinstance(n, ast.AugAssign)}
    return Names(
        frozenset({*own, *_changed_in_place(tree)}), frozenset({*_global_uses(table), *(own - fresh) & read})
    )


def demonstrations(published_cells: Iterable[str], exercise_names: Collection[str]) -> set[str]:
    """The published cells that define no answer."""
    return {cell.strip() for cell in published_cells if names_in(cell).binds.isdisjoint(exercise_names)}


def cells_to_run(cells: list[str], skippable: Collection[str]) -> list[int]:
    """Every cell, less those that are `skippable` and bind nothing that a kept cell uses."""
    kept: set[int] = set()
    binders: dict[str, list[int]] = {}
    waiting = []
    for index, cell in enumerate(cells):
        if cell.strip() in skippable:
            for name in names_in(cell).binds:
                binders.setdefault(name, []).append(index)
        elif cell.strip():
            waiting.append(index)
    while waiting:
        if (index := waiting.pop()) not in kept:
            kept.add(index)
            mentioned = names_in(cells[index]).mentions
            for name in list(binders) if mentioned & REFLECTIVE else mentioned:
                waiting += binders.pop(name, [])
    return sorted(kept)
