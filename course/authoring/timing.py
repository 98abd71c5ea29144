"""How long a lesson takes, by one formula, and where to stop in a long one."""

import math
import re
from itertools import accumulate, combinations, pairwise

from course import ipynb
from course.authoring.starters import BEGIN, END
from shared.translation import translate

WORDS_A_MINUTE = 130
CODE_LINES_A_MINUTE = 5
MINUTES_TO_BEGIN_AN_ANSWER = 4
MINUTES_AN_ANSWER_S_LINE = 1
LONGEST_SITTING = 90
PLACEHOLDER = "{minutes}"
"""In a lesson's first cell it stands for the whole lesson, and in a task for that exercise."""
ANSWER = re.compile(f"{BEGIN}(.*?){END}", re.DOTALL)
PICTURE = re.compile(r"```mermaid.*?```", re.DOTALL)


def _lines(code: str) -> int:
    return sum(bool(line.strip()) for line in ipynb.without_comments(code).splitlines())


def minutes_of(cell: ipynb.Cell) -> float:
    source = cell["source"]
    if cell["cell_type"] != "code":
        prose, pictures = PICTURE.subn("", source)
        return len(prose.split()) / WORDS_A_MINUTE + pictures
    answers = ANSWER.findall(source)
    writing = (
        sum(map(_lines, answers)) * MINUTES_AN_ANSWER_S_LINE + bool(answers) * MINUTES_TO_BEGIN_AN_ANSWER
    )
    return _lines(ANSWER.sub("", source)) / CODE_LINES_A_MINUTE + writing


def _to_five(minutes: float) -> int:
    return 5 * math.ceil(minutes / 5)


def _stops(cells: list[ipynb.Cell]) -> list[int]:
    """The fewest headings that keep every sitting short enough, as evenly spaced as they can be."""
    before = [0.0, *accumulate(map(minutes_of, cells))]
    headings = [
        n for n, cell in enumerate(cells) if cell["cell_type"] != "code" and cell["source"].startswith("## ")
    ]

    def longest(stops: tuple[int, ...]) -> float:
        return max(before[end] - before[start] for start, end in pairwise([0, *stops, len(cells)]))

    evenest = (min(combinations(headings, count), key=longest) for count in range(len(headings) + 1))
    return list(next((stops for stops in evenest if longest(stops) <= LONGEST_SITTING), headings))


def timed(edition: ipynb.Notebook, english: ipynb.Notebook, language: str) -> ipynb.Notebook:
    """Every language gets the times of the English lesson."""
    minutes = list(map(minutes_of, english["cells"]))
    answers = [n for n, cell in enumerate(english["cells"]) if BEGIN in cell["source"]]
    stops, cells = _stops(english["cells"]), []
    for place, cell in enumerate(edition["cells"]):
        if place in stops:
            notice = translate(
                "> ☕ **A good place to stop.** About {left} minutes are left. Save the notebook. When you come "
                "back, press **Catch up** in its toolbar.",
                language,
                left=_to_five(sum(minutes[place:])),
            )
            cells.append({**cell, "id": f"stop-{stops.index(place)}", "source": notice})
        if cell["cell_type"] != "code" and PLACEHOLDER in cell["source"]:
            answer = next((n for n in answers if n > place), place)
            own = round(sum(minutes[place : answer + 1])) if place else _to_five(sum(minutes))
            cell = {**cell, "source": cell["source"].replace(PLACEHOLDER, str(own))}
        cells.append(cell)
    return {**edition, "cells": cells}
