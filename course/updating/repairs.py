"""Keeps a learner's code working where the new version takes away a name that it uses, or reuses one of theirs."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from course import ipynb
from course.exporting.slicing import CodePart, bound_by, needed_for, parts_of
from course.updating.merge import Laid, code_in
from shared.translation import _


def _parts(cells: Iterable[ipynb.Cell]) -> list[CodePart]:
    return parts_of(map(code_in, cells))


def _repair(why: str, parts: list[CodePart]) -> Laid:
    source = "\n".join([f"# {why}", *(part.text for part in parts)])
    return Laid({"cell_type": "code", "metadata": {}, "source": source, **ipynb.NOT_RUN}, "repair")


def _with_what_was_taken(laid: list[Laid], old: list[ipynb.Cell]) -> Iterator[Laid]:
    """Above each of the learner's cells, the old statements that it needs and would now lack."""
    old_parts = {id(cell): _parts([cell]) for cell in old}
    before = [part for parts in old_parts.values() for part in parts]
    by_the_end, so_far = bound_by(_parts(one.cell for one in laid)), set[str]()
    for one in laid:
        parts = old_parts[id(one.cell)] if one.origin == "learner" else _parts([one.cell])
        if one.origin == "learner" and parts:
            at_once = {name for part in parts for name in part.reads_at_once} - so_far
            when_called = {name for part in parts for name in part.mentions} - so_far - by_the_end
            needed = {
                *needed_for(at_once, before[: before.index(parts[0])]),
                *needed_for(when_called, before),
            }
            if lacking := [part for part in before if part in needed and not part.binds <= so_far]:
                yield _repair(_("From the old version of the lesson, for your code below."), lacking)
                so_far |= bound_by(lacking)
        so_far |= bound_by(parts)
        yield one


def _with_own_names_restored(laid: list[Laid], exercises: Collection[str]) -> Iterator[Laid]:
    """Below new cells that would take over a name from the learner's answers, their own statements for it again."""
    parts = {one: _parts([one.cell]) for one in laid}
    without_new = [part for one in laid if one.origin != "new version" for part in parts[one]]
    needed_without_new = set(needed_for(exercises, without_new))
    needed_with_new = set(needed_for(exercises, [part for one in laid for part in parts[one]]))
    own: list[CodePart] = []
    for origin, group in groupby(laid, lambda one: one.origin):
        yield from (run := list(group))
        statements = [part for one in run for part in parts[one]]
        if origin == "learner":
            own += [part for part in statements if part in needed_without_new]
        elif origin == "new version":
            same = {part.text for part in own}
            taken = bound_by(part for part in statements if part in needed_with_new and part.text not in same)
            if again := [part for part in own if part.binds & taken]:
                yield _repair(_("Your own code again, because the lesson now uses the same name."), again)


def repaired(laid: list[Laid], old: list[ipynb.Cell], exercises: Collection[str]) -> list[Laid]:
    return list(_with_own_names_restored(list(_with_what_was_taken(laid, old)), exercises))
