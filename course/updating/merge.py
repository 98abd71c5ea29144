"""Lays a learner's cells into the new version of their lesson. None of theirs is changed or left out."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from course import ipynb
from course.history import outline
from course.work.recognise import CHECKED, defined_in
from course.work.saved_checks import saved_scores

ALIKE, NEARLY_THE_SAME = 0.3, 0.5


@dataclass(eq=False)
class Laid:
    """A cell of the updated notebook."""

    cell: ipynb.Cell
    origin: Literal["learner", "both versions", "new version", "repair"]


@dataclass
class Merged:
    cells: list[Laid]
    new_exercises: list[str]
    changed_starters: list[str]
    """Exercises that the learner has worked on, in a starter that is no longer the lesson's."""
    changed_by_both: list[ipynb.Cell]
    """The learner's edits of cells that the new version changes too. Each lies below the new one."""


def code_in(cell: ipynb.Cell) -> str:
    return cell["source"] if cell["cell_type"] == "code" else ""


def _in_order(first: list[str], second: list[str]) -> dict[int, int]:
    """From places in one outline to the same cells' places in another."""
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _even_if_moved(first: list[str], second: list[str]) -> dict[int, int]:
    places = _in_order(first, second)
    for place, cell in enumerate(first):
        free = (there for there, other in enumerate(second) if other == cell and there not in places.values())
        if place not in places and (there := next(free, None)) is not None:
            places[place] = there
    return places


def _likeness(one: ipynb.Cell, other: ipynb.Cell, exercises: Collection[str]) -> float:
    if one["cell_type"] != other["cell_type"]:
        return 0
    if (defined_in(code_in(one)) & defined_in(code_in(other))).intersection(exercises):
        return 1
    words, others = (set(re.findall(r"\w+", cell["source"])) for cell in (one, other))
    return len(words & others) / max(len(words | others), 1)


def _places_in_new(
    mine: list[ipynb.Cell], new: list[ipynb.Cell], unchanged: dict[int, int], exercises: Collection[str]
) -> list[int]:
    """For each cell, the new cell that it is, or else is like, or else the place of the cell above it."""
    places, place = [], -1
    for number, cell in enumerate(mine):
        if number in unchanged:
            place = unchanged[number]
        else:
            stop = min((there for there in unchanged.values() if there > place), default=len(new))
            near = {there: _likeness(cell, new[there], exercises) for there in range(place + 1, stop)}
            place = max((there for there in near if near[there] > ALIKE), key=near.__getitem__, default=place)
        places.append(place)
    return places


def _with_saved_checks(cell: ipynb.Cell, replaced: list[ipynb.Cell]) -> ipynb.Cell:
    """They are how the grader knows of an answer that once passed and no longer does."""
    shown = [output for old in replaced if saved_scores({"cells": [old]}) for output in old["outputs"]]
    return {**cell, "outputs": shown} if shown and code_in(cell) else cell


def merge(mine: ipynb.Notebook, new: ipynb.Notebook, as_begun: list[str], names: Collection[str]) -> Merged:
    """`as_begun` is the outline of the old version, and `names` are the new version's exercises.

    A cell that the learner edited, moved or deleted comes again only if the new version has changed it.
    """
    cells, digests, new_digests = mine["cells"], outline(mine), outline(new)
    untouched, lasting = _in_order(digests, as_begun), _even_if_moved(as_begun, new_digests)
    unchanged = {number: lasting[then] for number, then in untouched.items() if then in lasting}
    defines = [defined_in(code_in(cell)) for cell in cells]

    def is_the_lesson_s(number: int) -> bool:
        # Code that was only moved may be needed where it now is. An outdated starter or paragraph is not.
        is_outdated = digests[number] in as_begun and digests[number] not in new_digests
        is_spare = not code_in(cells[number]) or bool(defines[number].intersection(names))
        return number in untouched or (is_outdated and is_spare)

    own = [number for number in range(len(cells)) if not is_the_lesson_s(number)]
    outdated = [number for number in untouched if number not in unchanged]
    checked = {name for cell in cells for name in CHECKED.findall(code_in(cell))}
    defined = {name for some in defines for name in some}
    # An exercise that is checked and not defined may be answered in a way that cannot be read, such as `%run`.
    begun = {*names} & ((checked - defined) | {name for number in own for name in defines[number]})

    places = _places_in_new(cells, new["cells"], unchanged, names)
    carried = {place: cells[number] for number, place in unchanged.items()}
    merged = Merged([], [name for name in names if name not in checked | defined], [], [])
    merged.cells += [Laid(cells[number], "learner") for number in own if places[number] < 0]
    for place, cell in enumerate(new["cells"]):
        below = [cells[number] for number in own if places[number] == place]
        if place in carried:
            merged.cells.append(Laid({**cell, **carried[place]}, "both versions"))
        elif place not in lasting.values():
            starts = defined_in(code_in(cell))
            merged.changed_starters += sorted(starts & begun)
            # The starter of a begun exercise comes only for the sake of something else that it defines.
            if not starts & begun or starts - begun - defined:
                replaced = [cells[number] for number in outdated if places[number] == place]
                merged.cells.append(Laid(_with_saved_checks(cell, replaced), "new version"))
                merged.changed_by_both += [o for o in below[:1] if _likeness(o, cell, ()) > NEARLY_THE_SAME]
        merged.cells += [Laid(one, "learner") for one in below]
    return merged
