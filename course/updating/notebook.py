"""Makes the updated notebook, and the account of what was done."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from pathlib import Path

from course import ipynb, versions
from course.history import outline_as_begun
from course.updating.merge import Merged, merge
from course.updating.repairs import repaired
from shared.translation import _


def _with_distinct_ids(cells: Iterable[ipynb.Cell]) -> Iterator[ipynb.Cell]:
    used, spare = set(), (f"kept-{number}" for number in count())
    for cell in cells:
        name = cell.get("id")
        while not isinstance(name, str) or not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) or name in used:
            name = next(spare)
        used.add(name)
        yield {**cell, "id": name}


def _account(merged: Merged) -> Iterator[str]:
    counts = Counter(one.origin for one in merged.cells if one.cell["source"].strip())
    yield _(
        "Your own cells, all kept: {kept}. New or changed in the lesson: {new}.",
        kept=counts["learner"],
        new=counts["new version"],
    )
    for name in merged.new_exercises:
        yield _("`{name}` is a new exercise.", name=name)
    for name in merged.changed_starters:
        yield _(
            "The starter of `{name}` may have changed. Your answer is kept: read its task again.", name=name
        )
    for cell in merged.changed_by_both:
        yield _(
            "Your cell that begins `{start}` is now below the lesson's new version of it.",
            start=cell["source"].strip().splitlines()[0][:50],
        )
    if counts["repair"]:
        yield _(
            "Cells added so that your code still works: {count}. A comment in each says why.",
            count=counts["repair"],
        )


def updated(
    mine: ipynb.Notebook, new: ipynb.Notebook, history: Path, exercises: Collection[str]
) -> tuple[ipynb.Notebook, list[str]]:
    """Cells that stay keep their saved output, so the grader sees the checks that the learner saw."""
    merged = merge(mine, new, outline_as_begun(mine, new, history), exercises)
    merged.cells = repaired(merged.cells, mine["cells"], exercises)
    theirs = mine["metadata"] if isinstance(mine.get("metadata"), dict) else {}
    settings = {key: value for key, value in theirs.items() if key not in versions.STAMPS}
    notebook = {
        **new,
        "cells": list(_with_distinct_ids(one.cell for one in merged.cells)),
        "metadata": new["metadata"] | settings,
        "nbformat_minor": max(new.get("nbformat_minor", 0), 5),  # The first with cell ids.
    }
    return notebook, list(_account(merged))
