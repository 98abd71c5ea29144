"""The rules by which Canvas and Moodle import our files, restated from their source.

Canvas: `lib/gradebook_importer.rb`, and `infer_comment_context_from_filename` in its assignment model.
Moodle: `mod/assign/feedback/offline/` and `mod/assign/feedback/file/importziplib.php`.
"""

import csv
import io
import re
import time
import zipfile
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath


def rows_in(path):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_canvas_reads(cell):
    """In any number, the last comma or point is the decimal mark."""
    if not re.fullmatch(r"-?[0-9.,]+%?", cell):
        return cell
    *whole, last = re.split("[,.]", cell)
    return f"{''.join(whole)}.{last}" if whole else last


@dataclass
class Canvas:
    points: dict[str, float]
    """By assignment id."""
    grades: dict[tuple[str, str], str]
    """By student id and assignment id. Every student has an entry."""
    attachments: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each one's student and name, by its id."""
    comments: dict[str, list[tuple[str, bytes]]] = field(default_factory=dict)

    def import_gradebook(self, path):
        header, *rows = ([as_canvas_reads(cell) for cell in row] for row in rows_in(path))
        assert len(header) > 3 and "Student" in header[0] and "ID" in header[1], "Invalid header row"
        first = 3 + {("SIS Login ID", "Section"): 1, ("SIS User ID", "SIS Login ID"): 2}.get(
            tuple(header[2:4]), 0
        )
        assert "Section" in header[first - 1], "Invalid header row"
        assignments = [re.search(r"\((\d+)\)$", title)[1] for title in header[first:]]
        for row in rows:
            for assignment, cell in zip(assignments, row[first:], strict=True):
                if "Points Possible" in row[0]:
                    self.points[assignment] = float(cell)
                else:
                    assert (row[1], assignment) in self.grades, "It would ask who this is."
                    self.grades[row[1], assignment] = cell.strip()  # A blank takes a grade away.

    def reupload(self, path):
        """Returns the names that it ignores."""
        ignored = []
        for name, content in members_of(path).items():
            parts = PurePosixPath(name).name.split("_")
            student, attachment, *_ = [*(part for part in parts if re.fullmatch(r"\d+", part)), None, None]
            owner, shown_as = self.attachments.get(attachment, (None, ""))
            if student and owner == student and not parts[-1].startswith("link"):
                self.comments.setdefault(student, []).append((shown_as, content))
            else:
                ignored.append(name)
        return ignored


def as_php_reads(date):
    """Of the forms that `strtotime` reads, the one with no language or local time. Anything else is 0."""
    is_iso = re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d", date)
    return datetime.fromisoformat(date).timestamp() if is_iso else 0


@dataclass
class Moodle:
    participants: list[str]
    most: float
    headings: tuple[str, ...] = ("Identifier", "Grade", "Last modified (grade)", "Feedback comments")
    prefix: str = "Participant "
    groups: dict[str, list[str]] | None = None
    grades: dict[str, float] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    files: dict[str, dict[str, bytes]] = field(default_factory=dict)
    modified: dict[str, float] = field(default_factory=dict)
    now: float = field(default_factory=time.time)

    def upload_worksheet(self, path):
        self.now += 600
        header, *rows = rows_in(path)
        identifier, grade, modified = (header.index(name) for name in self.headings[:3])
        for row in rows:
            assert len(row) == len(header)
            who = row[identifier][len(self.prefix) :]
            is_stale = who in self.modified and self.modified[who] > as_php_reads(row[modified]) + 60
            if who not in self.participants or is_stale:
                continue
            if row[grade] and 0 <= float(row[grade]) <= self.most:
                self.grades[who], self.modified[who] = float(row[grade]), self.now
            if self.headings[3] in header[1:]:
                self.comments[who] = row[header.index(self.headings[3])]  # A blank takes a comment away.

    def upload_feedback_files(self, path):
        self.now += 600
        known = self.groups or {who: [who] for who in self.participants}
        for name, content in members_of(path).items():
            folder, _, file = name.partition("/")
            match folder.split("_", 4):
                case [_, number, "assignsubmission", "file", *_]:
                    for who in known.get(number, []):
                        self.files.setdefault(who, {})[file] = content
                        self.modified[who] = self.now
