"""How long a lesson takes, by one formula, and where to stop in a long one."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

from course import ipynb
from course.authoring.starters import BEGIN, END
from shared.settings import SetupError
from shared.translation import translate

WORDS_A_MINUTE = 130
MINUTES_A_PICTURE = 1
CODE_LINES_A_MINUTE = 5
MINUTES_TO_BEGIN_AN_ANSWER = 4
MINUTES_AN_ANSWER_S_LINE = 1
LONGEST_SITTING = 90
PLACEHOLDER = "{minutes}"
"""In a lesson's first cell it stands for the whole lesson, and in a task for that exercise."""
ANSWER = re.compile(f"{BEGIN}(.*?){END}", re.DOTALL)
PICTURE = re.compile(r"```mermaid.*?```", re.DOTALL)
SECTION = re.compile(r"^(?=## )", re.MULTILINE)
FORMULA = f"""\
minutes = words of prose / {WORDS_A_MINUTE}
        + pictures × {MINUTES_A_PICTURE}
        + lines of code to read / {CODE_LINES_A_MINUTE}
        + answers to write × {MINUTES_TO_BEGIN_AN_ANSWER}
        + lines in those answers × {MINUTES_AN_ANSWER_S_LINE}"""


class StoppingPlace(NamedTuple):
    cell: int
    heading: int
    """Which of that cell's `## ` headings follows it, counting from 1."""
    minutes_before: float


def _lines(code: str) -> int:
    return sum(bool(line.strip()) for line in ipynb.without_comments(code).splitlines())


def minutes_of(cell: ipynb.Cell) -> float:
    source = cell["source"]
    if cell["cell_type"] != "code":
        prose, pictures = PICTURE.subn("", source)
        return len(prose.split()) / WORDS_A_MINUTE + pictures * MINUTES_A_PICTURE
    answers = ANSWER.findall(source)
    writing = (
        sum(map(_lines, answers)) * MINUTES_AN_ANSWER_S_LINE + bool(answers) * MINUTES_TO_BEGIN_AN_ANSWER
    )
    return _lines(ANSWER.sub("", source)) / CODE_LINES_A_MINUTE + writing


def to_five(minutes: float) -> int:
    return 5 * math.ceil(minutes / 5)


def _stopping_places(cells: list[ipynb.Cell]) -> Iterator[StoppingPlace]:
    """Before each section, unless a task above it is still waiting for its answer."""
    starts, in_task = accumulate(map(minutes_of, cells), initial=0.0), False
    for place, (cell, minutes) in enumerate(zip(cells, starts, strict=False)):
        if cell["cell_type"] == "code":
            in_task &= BEGIN not in cell["source"]
            continue
        for heading, text in enumerate(SECTION.split(cell["source"])):
            if heading and not in_task:
                yield StoppingPlace(place, heading, minutes)
            minutes += minutes_of({**cell, "source": text})
            in_task |= place > 0 and PLACEHOLDER in text


def _stops(cells: list[ipynb.Cell]) -> tuple[StoppingPlace, ...]:
    """The fewest that keep every sitting short enough, as evenly spaced as they can be."""
    places, whole = tuple(_stopping_places(cells)), sum(map(minutes_of, cells))

    def longest(stops: tuple[StoppingPlace, ...]) -> float:
        return max(end - start for start, end in pairwise([0, *(s.minutes_before for s in stops), whole]))

    if longest(places) > LONGEST_SITTING:
        title = cells[0]["source"].splitlines()[0].lstrip("# ")
        raise SetupError(
            f"{title}: a section takes over {LONGEST_SITTING} minutes. Add a `## ` heading to it."
        )
    evenest = (min(combinations(places, count), key=longest) for count in range(len(places) + 1))
    return next(stops for stops in evenest if longest(stops) <= LONGEST_SITTING)


def timed(edition: ipynb.Notebook, english: ipynb.Notebook, language: str) -> ipynb.Notebook:
    """Every language gets the times of the English lesson."""
    minutes = list(map(minutes_of, english["cells"]))
    answers = [n for n, cell in enumerate(english["cells"]) if BEGIN in cell["source"]]
    notices = {
        (stop.cell, stop.heading): translate(
            "> ☕ **A good place to stop.** About {left} minutes are left. Save the notebook. When you come "
            "back, press **Catch up** in its toolbar.",
            language,
            left=to_five(sum(minutes) - stop.minutes_before),
        )
        for stop in _stops(english["cells"])
    }

    def filled(place: int, source: str) -> str:
        answer = next((n for n in answers if n > place), place)
        own = round(sum(minutes[place : answer + 1])) if place else to_five(sum(minutes))
        return "".join(
            f"{notices[place, heading]}\n\n{text}" if (place, heading) in notices else text
            for heading, text in enumerate(SECTION.split(source.replace(PLACEHOLDER, str(own))))
        )

    cells = [
        cell if cell["cell_type"] == "code" else {**cell, "source": filled(place, cell["source"])}
        for place, cell in enumerate(edition["cells"])
    ]
    return {**edition, "cells": cells}
