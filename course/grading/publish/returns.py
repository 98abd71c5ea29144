"""`feedback.zip`. Each LMS reads the student from the same ids that it put in the download's names."""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from course.files import safe_name, zipped
from course.grading.lms_names import Tag
from course.grading.publish.feedback import feedback_notebook, feedback_text
from course.grading.records import Record
from course.grading.sheets.gradebook import Gradebook

# Canvas shows a returned file under the name of the student's own, so it has to be of that type.
AS_TYPE: dict[str, Callable[[Record, bytes], bytes]] = {
    ".ipynb": lambda record, page: feedback_notebook(record).encode(errors="replace"),
    ".zip": lambda record, page: zipped({"feedback.html": page}),
    ".html": lambda record, page: page,
    ".txt": lambda record, page: feedback_text(record).encode(errors="replace"),
    ".py": lambda record, page: re.sub(r"(?m)^", "# ", feedback_text(record)).encode(errors="replace"),
}


def _type_of(tag: Tag) -> str:
    return PurePosixPath(tag.file).suffix.lower()


def _for_canvas(record: Record, page: bytes) -> tuple[str, bytes] | None:
    tags = [one.tag for one in record.student.return_by if one.tag and _type_of(one.tag) in AS_TYPE]
    if not tags:
        return None
    # Canvas accepts only an attachment of the latest submission, and ids grow with time.
    tag = max(tags, key=lambda one: (_type_of(one) != ".py", int(one.attachment)))
    # It takes the first two numbers in the name for the ids.
    name = re.sub(r"^\d*$", "student", safe_name(tag.name).replace("_", ""))
    who = tag.name if tag.is_anonymous else f"{name}_{tag.id}"
    return f"{who}_{tag.attachment}_feedback{_type_of(tag)}", AS_TYPE[_type_of(tag)](record, page)


def _for_moodle(record: Record, page: bytes, by_participant: bool) -> tuple[str, bytes] | None:
    student = record.student
    ids = [one.tag.id for one in student.return_by if one.tag and one.tag.lms == "moodle" and one.tag.id]
    if by_participant and student.listed:
        ids.append(student.person.id)
    name = safe_name(student.person.name).replace("_", " ")
    return (f"{name}_{ids[0]}_assignsubmission_file_/feedback.html", page) if ids else None


def write_feedback_zip(
    path: Path, records: list[Record], pages: dict[str, str], folder: Path, book: Gradebook | None
) -> list[Record]:
    """Returns those whom the LMS cannot reach with it. Nobody gets a page until it is known to be theirs."""
    tags = [(record, one.tag) for record in records for one in record.student.hand_ins if one.tag]
    lms = book.roster.lms if book else tags[0][1].lms if tags else ""
    # In a group assignment, Moodle would take a participant's number for a group's.
    by_participant = bool(book) and all(tag.id == record.student.person.id for record, tag in tags)
    reached = set()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for record in (record for record in records if not record.student.question):
            name = pages[record.student.label]
            member: tuple[str, bytes] | None = name, (page := (folder / name).read_bytes())
            if lms:
                member = (
                    _for_canvas(record, page)
                    if lms == "canvas"
                    else _for_moodle(record, page, by_participant)
                )
            if member:
                archive.writestr(*member)
                reached.add(record.student)
    marked = {r.student: [(m.file, m.score, m.comments) for m in r.marks] + [r.comments] for r in records}
    for group in (student for student in list(reached) if student.members):
        reached.update(member for member in group.members if marked.get(member) == marked[group])
    return [r for r in records if not (r.student in reached or r.student.question or r.student.members)]
