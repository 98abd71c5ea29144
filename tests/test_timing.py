"""The minutes that the lessons, the paths and the teaching plans state."""

import re
from itertools import pairwise

import pytest

from course import ipynb
from course.authoring import workshop
from course.authoring.sources import parse, read_lesson
from course.authoring.timing import FORMULA, LONGEST_SITTING, minutes_of, timed
from course.lessons import published, summary
from shared.catalogue import COURSE
from shared.settings import ROOT, SetupError
from shared.translation import languages

STOP = "> ☕"
OPENING = "# A lesson\n\n**About {minutes} minutes.**"


def prose(text):
    return {"cell_type": "markdown", "source": text}


def code(lines, answer=0):
    solution = "# BEGIN SOLUTION\n# STARTER: todo()\n" + "y = 2\n" * answer + "# END SOLUTION"
    return {"cell_type": "code", "source": "x = 1\n\n# Why.\n" * lines + (solution if answer else "")}


def reading(minutes):
    return code(5 * minutes)


def timed_text(*cells):
    lesson = {"cells": [prose(OPENING), *cells]}
    return "\n".join(c["source"] for c in timed(lesson, lesson, "en")["cells"] if c["cell_type"] != "code")


def test_the_stated_formula_is_the_one_that_is_used():
    cells = [prose("word " * 260 + "```mermaid\nflowchart TD\na --> b\n```"), code(15, answer=7)]
    counts = {"words of prose": 260, "pictures": 1, "lines of code to read": 15}
    counts |= {"answers to write": 1, "lines in those answers": 7}
    terms = re.findall(r"[=+] (.+) ([/×]) (\d+)", FORMULA)
    stated = sum(counts[what] / int(n) if sign == "/" else counts[what] * int(n) for what, sign, n in terms)
    assert stated == sum(map(minutes_of, cells)) == 2 + 1 + 3 + 4 + 7
    assert FORMULA in (ROOT / "docs/teaching.md").read_text(encoding="utf-8")


def test_a_lesson_is_rounded_up_and_a_task_counts_only_itself():
    text = timed_text(reading(20), prose("*Easy, {minutes} minutes.*"), code(5, answer=3), reading(2))
    assert "About 35 minutes" in text and "Easy, 8 minutes" in text and STOP not in text


def test_the_stop_is_at_the_most_even_heading_even_within_a_cell():
    text = timed_text(reading(20), prose("## A"), reading(40), prose("So.\n\n## B"), reading(49))
    assert text.count(STOP) == 1 and re.search(rf"So\.\n\n{STOP}.*About 50 minutes.*\n\n## B", text)


def test_a_stop_never_parts_a_task_from_its_answer():
    task = prose("*Hard, {minutes} minutes.*\n\n## Rules")
    text = timed_text(reading(50), task, code(0, answer=26), prose("## After"), reading(20))
    assert text.index("## Rules") < text.index(STOP) < text.index("## After")


def test_a_section_too_long_for_one_sitting_is_named():
    with pytest.raises(SetupError, match="A lesson: a section takes over 90 minutes"):
        timed_text(prose("## A"), reading(95), prose("## B"))


def test_comments_in_a_lesson_s_file_take_no_time():
    assert [minutes_of(cell) for cell in parse("# %%\n# Why.\n\nx = 1  # So.", "a")] == [0.2]


@pytest.mark.parametrize("lesson", COURSE.lessons)
def test_every_language_has_the_same_times_and_no_long_sitting(lesson):
    def times(language):
        cells = ipynb.read(published(language)[lesson])["cells"]
        assert not any("{minutes}" in cell["source"] for cell in cells if cell["cell_type"] != "code")
        stated = r"\*[^*\n]+ (\d+) minut[eo]s[.,]"
        return [re.findall(rf"{stated}|{STOP}\D+(\d+)", cell["source"]) for cell in cells]

    english = times("en")
    assert all(times(language) == english for language in languages())
    whole = sum(map(minutes_of, read_lesson(lesson)["cells"]))
    assert whole <= summary(ipynb.read(published()[lesson])).minutes < whole + 5
    left = [int(english[0][0][0]), *(int(n) for cell in english for _own, n in cell if n), 0]
    assert all(0 < before - after <= LONGEST_SITTING for before, after in pairwise(left))


def hours_in(page):
    """Each row's first lesson, last lesson and hours, which the row and the lessons must agree with."""
    rows = re.findall(
        r"\| ([^|]+) \| <!-- hours (\d+) (\d+) -->(\d+)(½?)", (ROOT / page).read_text(encoding="utf-8")
    )
    minutes = {lesson[:2]: summary(ipynb.read(path)).minutes for lesson, path in published().items()}
    for named, first, last, whole, half in rows:
        lessons = [lesson for lesson in minutes if first <= lesson <= last]
        hours, numbers = int(whole) + len(half) / 2, re.findall(r"\b\d\d\b", named)
        assert (numbers[0], numbers[-1]) == (first, last)
        assert hours - 0.5 < sum(minutes[lesson] for lesson in lessons) / 60 <= hours
        yield lessons, hours


@pytest.mark.parametrize("page", ["docs/index.md", "docs/es/index.md"])
def test_no_path_skips_a_lesson_and_the_first_fits_an_afternoon(page):
    (afternoon, hours), (core, _hours), (everything, _hours) = hours_in(page)
    assert everything == [lesson[:2] for lesson in COURSE.lessons] and hours <= 5
    assert all(path == everything[: len(path)] for path in (afternoon, core))


def test_the_module_has_every_lesson_and_no_week_over_six_hours():
    weeks = list(hours_in("docs/teaching.md"))
    assert [one for lessons, _hours in weeks for one in lessons] == [one[:2] for one in COURSE.lessons]
    assert max(hours for _lessons, hours in weeks) <= 6


def test_the_workshop_fills_three_hours_or_is_refused(monkeypatch):
    assert sum(int(row.split("|")[2]) for row in list(workshop.timetable())[2:]) == 180
    monkeypatch.setattr(workshop, "WHOLE", 120)
    with pytest.raises(SetupError, match="no longer fits"):
        list(workshop.timetable())
