"""The class as one table, which `overview.js` searches and sorts."""

from collections import Counter
from collections.abc import Callable
from html import escape

from course.grading.publish.page import heading, scrolling
from course.grading.records import Mark, Record
from course.grading.sheets.gradebook import Gradebook
from shared.views.blocks import Block, card, stack

STATES = {
    "needs_review": "Needs review",
    "late": "Late",
    "missing": "Handed in nothing",
    "excused": "Excused",
    "graded": "Graded",
}


def _cell(sort: object, shown: str, *small: str, figure: bool = True) -> str:
    key, kind = escape("" if sort is None else str(sort)), ' class="figure"' if figure else ""
    return f'<td{kind} data-sort="{key}">{shown}{"".join(f"<small>{escape(s)}</small>" for s in small if s)}</td>'


def _score(mark: Mark | None) -> str:
    if mark is None or mark.score is None:
        return _cell(None, "review" if mark else "")
    outside = f"judged outside: {mark.judged_outside:g}" if mark.judged_outside else ""
    on_time = "" if mark.on_time_score is None else f"on time: {mark.on_time_score:g}"
    return _cell(mark.score, f"{mark.score:g} / {mark.max_score:g}", outside, on_time)


def _uploaded(record: Record) -> str:
    shown = "" if record.uploaded is None else f"{record.uploaded:.2f}"
    if record.entered in ("", shown):
        return _cell(record.uploaded, shown)
    return _cell(record.uploaded, shown, f"was {record.entered}" if shown else f"left as {record.entered}")


def _states(record: Record) -> list[str]:
    return [record.status, "late"] if record.late else [record.status]


def _row(record: Record, link: Block, lessons: list[str], has_total: bool, has_upload: bool) -> str:
    student, marks = record.student, {mark.lesson: mark for mark in record.marks}
    notes = [note for mark in record.marks for note in mark.notes]
    notes += [f"{mark.lesson} is untouched." for mark in record.marks if mark.is_untouched]
    about = " · ".join(filter(None, [student.person.id, student.person.group]))
    status = ", ".join(STATES[state] for state in _states(record))
    cells = [_cell(record.name, link.html, about, *notes, *record.all_comments, figure=False)]
    cells += [_score(marks.get(lesson)) for lesson in lessons]
    if has_total:
        cells.append(
            _cell(record.total, "" if record.total is None else f"{record.total:g} / {record.max_total:g}")
        )
    if has_upload:
        cells.append(_uploaded(record))
    also = escape(" ".join([student.label, *student.person.logins]))
    cells.append(_cell(status, status, figure=False))
    return f'<tr data-is="{" ".join(_states(record))}" data-also="{also}">{"".join(cells)}</tr>'


def student_table(records: list[Record], link: Callable[[Record], Block], book: Gradebook | None) -> Block:
    lessons = sorted({mark.lesson for record in records for mark in record.marks if mark.lesson})
    has_total = len(lessons) > 1 or any(
        r.max_total not in (None, r.marks and r.marks[0].max_score) for r in records
    )
    figures = [f"Lesson {lesson[:2]}" if lesson[:2].isdigit() else lesson for lesson in lessons]
    figures += ["Total"] if has_total else []
    figures += [f"Upload, of {book.points:g}"] if book else []
    head = "".join(
        f"<th{' class=number' if name in figures else ''}><button>{escape(name)}</button></th>"
        for name in ["Student", *figures, "Status"]
    )
    counts = Counter(state for record in records for state in _states(record))
    options = [
        f'<option value="{state}">{STATES[state]}: {counts[state]}</option>'
        for state in STATES
        if counts[state]
    ]
    controls = (
        '<div class="controls"><input id="search" type="search" placeholder="Search" aria-label="Search">'
        f'<select id="show" aria-label="Show"><option value="">Everyone</option>{"".join(options)}</select>'
        '<output id="shown"></output></div>'
    )
    body = "\n".join(_row(record, link(record), lessons, has_total, bool(book)) for record in records)
    # A phone has room for the total, and not for its parts.
    parts = f"#students tr > :nth-child(n+2):nth-child(-n+{len(lessons) + 1}) {{ display: none }}"
    controls += f"<style>@media (max-width: 600px) {{ {parts} }}</style>" if has_total else ""
    rows = Block(f'<table id="students"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>', "")
    return stack(heading("Students"), card("", Block(controls, ""), scrolling(rows)))
