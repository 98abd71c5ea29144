"""One student's attempts and unreadable files, from all of their hand-ins."""

import posixpath
import re
from dataclasses import dataclass

from course.grading.assign import Student
from course.grading.collect import HandIn
from course.work.attempts import Attempt, attempts_at
from course.work.reading import File

MAY_SHOW_WORK = (".ipynb", ".pdf", ".html", ".docx")
UPLOADED_AGAIN = re.compile(r"(-\d+| ?\(\d+\))(?=\.py$)")


@dataclass
class Work:
    attempts: list[Attempt]
    doubtful: list[File]
    """They cannot be graded, and may hold better work than the rest."""
    documents: list[File]
    """They matter only if a lesson is missing."""
    late: set[File]

    def fingerprints(self, lesson: str) -> list[str]:
        """Of everything that may bear on the lesson's score."""
        keys = {attempt.key for attempt in self.attempts if attempt.lesson == lesson and attempt.file.begun}
        return sorted(keys | {file.digest for file in [*self.doubtful, *self.documents]})


def _own_path(hand_in: HandIn, file: File) -> str:
    """The path that the student gave it."""
    if len(file.parts) > len(hand_in.place):
        return "/".join(file.parts[len(hand_in.place) :])
    return UPLOADED_AGAIN.sub("", hand_in.tag and hand_in.tag.file or file.parts[-1])


def work_of(student: Student) -> Work:
    paths = {one: {file: _own_path(one, file) for file in one.files} for one in student.hand_ins}
    modules = {
        one: {path: file for file, path in its.items() if file.is_module} for one, its in paths.items()
    }
    loose = {path: file for its in modules.values() for path, file in its.items() if "/" not in path}
    work = Work([], [], [], set())
    for one in student.hand_ins:
        if one.tag and (one.tag.late or (one.tag.lms == "moodle" and student.person.late)):
            work.late.update(one.files)
        for file, path in paths[one].items():
            if file.lessons:
                beside = {posixpath.join(posixpath.dirname(path), name): py for name, py in loose.items()}
                work.attempts += attempts_at(path, file, beside | modules[one], file in work.late)
            elif file.doubtful:
                work.doubtful.append(file)
            elif path.lower().endswith(MAY_SHOW_WORK) and not file.is_published:
                work.documents.append(file)
    if student.hand_ins and not (work.attempts or work.doubtful or work.documents):
        files = student.hand_ins[0].files
        work.doubtful.append(next((file for file in files if not file.manifest), files[0]))
    return work
