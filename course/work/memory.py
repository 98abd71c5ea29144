"""Remembers a learner's reports, so that only the notebooks that have changed run again."""

import contextlib
import json
import os
import re
import site
import sys
from dataclasses import asdict
from datetime import date
from pathlib import Path

from course.files import digest
from course.lessons import notebooks_folder
from course.running.jobs import Report
from course.work.attempts import Attempt, Reports
from shared.checking import Result
from shared.files import write_whole
from shared.settings import PACKAGE

READS_THE_DATE = re.compile(rb"\b(today|now|utcnow)\(")


def _course_digest() -> str:
    """Of all that a score depends on besides the learner's code: Python, its packages and the course."""
    folders = PACKAGE, Path(__file__).parents[1], notebooks_folder()
    paths = [path for folder in folders for path in sorted(folder.rglob("*.*"))]
    files = [(p.name, digest(p.read_bytes())) for p in paths if "__pycache__" not in p.parts and p.is_file()]
    places = [
        *site.getsitepackages(),
        site.getusersitepackages(),
        *os.getenv("PYTHONPATH", "").split(os.pathsep),
    ]
    # A package's version is in the name of its `.dist-info` folder.
    packages = [sorted({*os.listdir(place)} - {"__pycache__"}) for place in places if os.path.isdir(place)]
    return digest(repr((sys.version, sys.platform, packages, files)).encode(errors="replace"))


class ScoreMemory:
    """A file that is missing, damaged or from another version of the course is an empty memory."""

    def __init__(self, path: Path, attempts: list[Attempt]) -> None:
        self._path, self._course = path, _course_digest().encode()
        self._labels = {attempt.key: self._label(attempt) for attempt in attempts}

    @staticmethod
    def _label(attempt: Attempt) -> str:
        dated = any(READS_THE_DATE.search(file.code()) for file in (attempt.file, *attempt.modules.values()))
        return f"{attempt.key} {date.today()}" if dated else attempt.key

    def _seal(self, content: bytes) -> bytes:
        return digest(self._course + content).encode()

    def recall(self) -> Reports:
        try:
            seal, _newline, content = self._path.read_bytes().partition(b"\n")
        except OSError:
            return {}
        kept = json.loads(content) if seal == self._seal(content) else {}
        return {
            key: Report(list(map(Result.from_json, kept[label]["results"])), kept[label]["notes"])
            for key, label in self._labels.items()
            if label in kept
        }

    def keep(self, reports: Reports) -> None:
        kept = {self._labels[key]: asdict(report) for key, report in reports.items() if report.is_repeatable}
        content = json.dumps(kept).encode()
        with contextlib.suppress(OSError):  # In a read-only folder, the next run only takes longer.
            write_whole(self._path, self._seal(content) + b"\n" + content)
