"""`course record`: runs the lessons' experiments on the local model, and keeps every reply."""

from course import ipynb
from course.authoring.build import build, solved_editions
from course.authoring.execute import executed
from course.authoring.sources import read_lesson, written_lessons
from course.lessons import require_checkout, resolve
from course.running.cells import names_in
from shared.models.local import files, launch


def _has_an_experiment(lesson: str) -> bool:
    return any("experiment" in names_in(cell).binds for cell in ipynb.code_of(read_lesson(lesson)))


def record(wanted: list[str]) -> None:
    require_checkout("record")
    lessons = [resolve(one, written_lessons()) for one in wanted] or written_lessons()
    for lesson in filter(_has_an_experiment, lessons):
        for code, solved in solved_editions(lesson).items():
            print(f"Recording {lesson} ({code})", flush=True)
            launch.running_server(files.own_weights())
            executed(solved, "record")
        build([lesson], run=True, check=False, release=False)
