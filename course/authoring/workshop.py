"""The timetable of the three-hour workshop, from the lessons' minutes."""

from collections.abc import Iterator

from course.authoring.sources import read_lesson, written_lessons
from course.authoring.timing import minutes_of, to_five
from course.lessons import resolve
from shared.settings import SetupError

WHOLE, BREAK, SHORTEST_DISCUSSION = 180, 10, 15


def _minutes(lesson: str, last_exercise: str) -> int:
    cells = read_lesson(resolve(lesson, written_lessons()))["cells"]
    ends = [n for n, cell in enumerate(cells) if f'check("{last_exercise}")' in cell["source"]]
    if not ends:
        raise SetupError(f"Lesson {lesson} has no `{last_exercise}`: change course/authoring/workshop.py.")
    return to_five(sum(map(minutes_of, cells[: ends[0] + 1])))


def timetable() -> Iterator[str]:
    def through(lesson: str, exercise: str) -> tuple[int, str]:
        return _minutes(lesson, exercise), f"Lesson {lesson}, through `{exercise}`"

    steps = [
        through("00", "ask"),
        through("01", "run_tool_loop"),
        (BREAK, "Break"),
        through("03", "build_support_graph"),
    ]
    left = WHOLE - sum(minutes for minutes, _what in steps)
    if left < SHORTEST_DISCUSSION:
        raise SetupError("The workshop no longer fits in three hours: change course/authoring/workshop.py.")
    steps.append((left, "Show lesson 05's hidden tool and lesson 08's approval desk, and discuss"))
    yield from ("| From | Minutes | What |", "|---|--:|---|")
    clock = 0
    for minutes, what in steps:
        yield f"| {clock // 60}:{clock % 60:02} | {minutes} | {what} |"
        clock += minutes
