"""Tells a notebook's lesson from its code, since names and metadata do not survive students."""

import re

from shared.exercises import lesson_index

DEFINED_OR_CHECKED = re.compile(
    r"""^(?:async def |def |class |check\(["'])(\w+)|^(\w+)\s*(?::[^=\n]+)?=""", re.MULTILINE
)


def lessons_in(cells: list[str]) -> list[str]:
    """The lesson with most exercises here, and any other that is nearly all here too."""
    names = {name for cell in cells for pair in DEFINED_OR_CHECKED.findall(cell) for name in pair}
    index = lesson_index()
    found = {lesson: len(names.intersection(exercises)) for lesson, exercises in index.items()}
    best = max(found, key=lambda lesson: (found[lesson], -len(index[lesson])))
    others = [one for one in found if one != best and found[one] >= max(3, len(index[one]) - 1)]
    return [best, *others] if found[best] else []
