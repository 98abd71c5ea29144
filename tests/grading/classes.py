"""Makes classes, grades them and reads the results."""

import contextlib
import csv
import io
import json
import re
import zipfile
from dataclasses import dataclass
from functools import cache
from html import unescape
from pathlib import Path

from course import ipynb
from course.files import zipped
from course.lessons import SOLUTIONS, in_language
from course.work.manifest import NAME, Manifest
from tests.commands import ISOLATION, LOOP, as_bytes, course_here, save, solved, starter

WRONG = {
    "run_tool_loop": "def run_tool_loop(*args, **kwargs):\n    raise ValueError('no')",
    "answer_malformed": "def answer_malformed(reply):\n    raise ValueError('no')",
    "shipping_cost": "shipping_cost = None",
}
WRONG_FOR = {
    9: [],
    8: ["answer_malformed"],
    7: ["answer_malformed", "shipping_cost"],
    5: ["run_tool_loop"],
    4: ["run_tool_loop", "shipping_cost"],
    3: list(WRONG),
}
MOODLE_HEADER = [
    *("Identifier", "Full name", "Status", "Grade", "Maximum grade", "Grade can be changed"),
    *("Last modified (submission)", "Last modified (grade)", "Feedback comments"),
]


@cache
def worth(score, mark="", language="en"):
    """Lesson 01 with this score. `mark` is a line of the student's own."""
    wrong = {name: WRONG[name] for name in WRONG_FOR[score]}
    return as_bytes(solved(language=language, after=[f"# {mark}"] if mark else [], **wrong))


@cache
def blank(lesson=LOOP, language="en"):
    return as_bytes(starter(lesson, language))


def as_run(change, lesson=LOOP, language="en"):
    """The solved lesson with its saved output, after `change` has edited its list of cells."""
    notebook = ipynb.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb")
    change(notebook["cells"])
    return as_bytes(notebook)


def cell_with(cells, text):
    return next(cell for cell in cells if cell["cell_type"] == "code" and text in cell["source"])


def bundle(notebook, name=None, author="a1", **modules):
    """Without a name, it is as the first release wrote it."""
    manifest = {} if name is None else {NAME: Manifest(name, author).dumps()}
    files = {f"{stem}.py": source.encode() for stem, source in modules.items()}
    return zipped({f"{LOOP}.ipynb": notebook, **files, **manifest})


def as_csv(rows, separator=",", ending="\r\n"):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending).writerows(rows)
    return text.getvalue()


def canvas_book(*people, points="9.00"):
    """Each is a name, an id and perhaps what their cell holds."""
    rows = [
        ["Student", "ID", "SIS Login ID", "Section", "Agents (8)"],
        ["    Points Possible", "", "", "", points],
    ]
    return as_csv(rows + [[name, n, f"u{n}", "A", "".join(cell)] for name, n, *cell in people]).encode()


def moodle_sheet(*people, groups=False):
    """Each is a name, a participant's number and, with `groups`, a group."""
    at = 3 if groups else 0
    rows = [[*MOODLE_HEADER[:at], *["Group"][:at], *MOODLE_HEADER[at:]]]
    for name, n, *group in people:
        rows.append(
            [f"Participant {n}", name, "Submitted for grading", *group, "", "9.00", "Yes", "-", "-", ""]
        )
    return as_csv(rows).encode()


def lay_out(folder, files):
    for name, content in files.items():
        save(folder / name, content.encode() if isinstance(content, str) else content)


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def text_of(html):
    return unescape(re.sub(r"<style>.*?</style>|<script.*?</script>|<[^>]+>", " ", html, flags=re.DOTALL))


@dataclass
class Graded:
    out: Path
    printed: str

    def __post_init__(self):
        self.results = json.loads((self.out / "results.json").read_bytes())
        self.submissions = self.results["submissions"]
        self.students = {one["name"]: one for one in self.results["students"]}

    @property
    def scores(self):
        """By name. `None` is a student in review."""
        return {name: one["total"] for name, one in self.students.items() if one["status"] != "missing"}

    @property
    def reviews(self):
        return {name: " ".join(one["review"]) for name, one in self.students.items() if one["review"]}

    @property
    def uploaded(self):
        """By id."""
        if (self.out / "canvas-upload.csv").exists():
            return {
                row["ID"]: float(list(row.values())[-1])
                for row in rows_of(self.out / "canvas-upload.csv")[1:]
            }
        rows = rows_of(self.out / "moodle-upload.csv")
        return {row["Identifier"].split()[-1]: float(row["Grade"]) for row in rows if row["Grade"]}

    @property
    def returned(self):
        with zipfile.ZipFile(self.out / "feedback.zip") as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def page(self, name="index"):
        folder = self.out if name == "index" else self.out / "feedback"
        return " ".join(text_of((folder / f"{name}.html").read_text(encoding="utf-8")).split())


def grade_in(folder, *arguments, files=None):
    """Runs `course grade` from `folder`, after writing `files` there. The results go to its `out`."""
    lay_out(folder, files or {})
    with contextlib.chdir(folder):
        return Graded(folder / "out", course_here("grade", *arguments, "--out", "out", *ISOLATION))
