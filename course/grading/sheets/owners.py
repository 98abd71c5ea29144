"""`owners.csv`: the instructor's answers to "whose is this file?", which every later run uses again."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from course.grading.collect import HandIn
from course.grading.directory import Directory, Person
from course.grading.lms_names import read_tag
from course.grading.names import squashed
from course.grading.sheets.table import read_strictly, version_code
from course.work.reading import File
from course.work.walk import is_zip
from shared.settings import SetupError

NAME = "owners"
COLUMNS = {
    "file": ("archivo",),
    "student": ("name", "estudiante", "alumno"),
    "version": ("versión",),
    "question": (),
}
IGNORE = "ignore"


@dataclass(frozen=True)
class Answer:
    where: str
    path: str
    student: str
    version: str


def _key(path: str) -> str:
    """A name from the LMS says which file it is, whatever the download is called this time."""
    parts = [part for part in unicodedata.normalize("NFC", path).replace("\\", "/").split("/") if part]
    return "/".join(parts[1:] if parts[1:] and read_tag(parts[1]) else parts)


def _keys_of(file: File) -> list[str]:
    """An answer may name the file, or a folder or zip around it. The nearest comes first."""
    return [_key("/".join(file.parts[:length])) for length in range(len(file.parts), 0, -1)]


def version_at(path: str, files: Iterable[File]) -> str:
    return version_code(file.digest for file in files if _key(path) in _keys_of(file))


@dataclass
class Owners:
    by_path: dict[str, list[Answer]] = field(default_factory=dict)
    answered_for: dict[str, str] = field(default_factory=dict)
    """The version of the file that each line with none of its own was written for."""
    not_used: list[str] = field(default_factory=list)

    def for_these(self, hand_ins: list[HandIn], remembered: dict[str, str]) -> "Owners":
        """Without the answers whose file has gone, or has given its name to another."""
        files_at: dict[str, list[File]] = {key: [] for key in self.by_path}
        for file in (file for one in hand_ins for file in one.files) if files_at else ():
            for key in files_at.keys() & _keys_of(file):
                files_at[key].append(file)
        current = Owners()
        for key, files in files_at.items():
            now = version_at(key, files)
            is_a_folder = not is_zip(key) and all(_key(file.path) != key for file in files)
            for answer in self.by_path[key]:
                line = f"{key}: {answer.student}"
                then = answer.version or (now if is_a_folder else remembered.get(line, now))
                if files:
                    current.answered_for[line] = then
                if files and then == now:
                    current.by_path.setdefault(key, []).append(answer)
                else:
                    why = (
                        f"it has changed, and its version is now {now}" if files else "there is no such file"
                    )
                    current.not_used.append(f"{answer.where}, about {answer.path}, was not used: {why}.")
        for same in current.by_path.values():
            if same[1:] and IGNORE in (squashed(answer.student) for answer in same):
                raise SetupError(f"{same[-1].where}: {same[-1].path} is both given to someone and ignored.")
        return current

    def _answers_about(self, file: File) -> tuple[Answer, ...]:
        return next((tuple(self.by_path[key]) for key in _keys_of(file) if key in self.by_path), ())

    def split(self, hand_ins: list[HandIn]) -> tuple[dict[HandIn, tuple[Answer, ...]], list[HandIn]]:
        """The parts that have answers, and the rest. What is to be ignored is in neither."""
        answered, rest = {}, []
        for whole in hand_ins:
            files_of: dict[tuple[Answer, ...], list[File]] = {}
            for file in whole.files if self.by_path else []:
                files_of.setdefault(self._answers_about(file), []).append(file)
            if not any(files_of):
                rest.append(whole)
                continue
            unnamed = files_of.pop((), [])
            modules = [file for file in unnamed if file.is_module]
            for answers, files in files_of.items():
                if squashed(answers[0].student) != IGNORE:
                    answered[HandIn(whole.place, [*files, *modules], whole.tag, whole=whole.files)] = answers
            # Having moved one notebook out of a folder, the instructor has not said whose the others are.
            is_divided = any(squashed(answers[0].student) != IGNORE for answers in files_of)
            rivals = [file for file in whole.rivals if file in unnamed]
            if any(file.lessons or file.doubtful for file in unnamed):
                rest.append(
                    replace(
                        whole,
                        files=unnamed,
                        whole=whole.files,
                        rivals=rivals if is_divided or rivals[1:] else [],
                    )
                )
        return answered, rest


def people_in(
    answers: tuple[Answer, ...], directory: Directory, added: dict[str, Person] | None
) -> Iterator[Person]:
    """With no roster, a name that nobody has yet is a new person, who joins `added`."""
    for answer in answers:
        name = answer.student
        called = directory.called(name)
        if len(called) == 1:
            yield called.pop()
        elif group := directory.group(name):
            yield from group
        elif not called and added is not None:
            yield added.setdefault(name.casefold(), Person(name))
        else:
            problem = (
                f"could be {' or '.join(sorted(map(str, called)))}" if called else "is not in this class"
            )
            raise SetupError(f"{answer.where}: the student {name!r} {problem}.")


def read_owners(paths: list[Path]) -> Owners:
    owners = Owners()
    for path in paths:
        sheet = read_strictly(path, COLUMNS)
        for where, row in sheet.numbered():
            file, student = sheet.cell(row, "file"), sheet.cell(row, "student")
            if student and not file:
                raise SetupError(f"{where}: it names no file.")
            if student:
                answer = Answer(where, file, student, sheet.cell(row, "version").lower())
                owners.by_path.setdefault(_key(file), []).append(answer)
    return owners
