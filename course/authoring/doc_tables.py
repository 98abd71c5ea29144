"""The parts of the docs that come from the lessons. Each stands between `<!-- NAME -->` and `<!-- end -->`."""

import math
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from course import ipynb
from course.authoring.timing import FORMULA
from course.authoring.workshop import timetable
from course.lessons import Summary, in_language, published, summary
from course.pages import docs_folder
from shared.catalogue import Catalogue
from shared.settings import ROOT
from shared.translation import ENGLISH, _, language, languages, using_language

BLOCK = re.compile(
    r"(<!-- (lessons|workshop|formula|about \w+|points \w+) -->\n).*?(<!-- end -->)", re.DOTALL
)
HOURS = re.compile(r"(<!-- hours (\d+) (\d+) -->).*?(<!-- end -->)")
"""Within a line: the time from the first of those lessons to the second."""


def _summary(lesson: str) -> Summary:
    return summary(ipynb.read(published(language())[lesson]))


def _points(catalogue: Catalogue, lesson: str) -> str:
    return f"{sum(exercise.points for exercise in catalogue.exercises(lesson)):g}"


def _hours(first: str, last: str) -> str:
    minutes = sum(_summary(one).minutes for one in published(language()) if first <= one[:2] <= last)
    whole, half = divmod(math.ceil(minutes / 30), 2)
    return f"{whole}½" if half else str(whole)


def _lines(catalogue: Catalogue, page: Path, kind: str, lesson: str = "") -> Iterator[str]:
    if kind == "lessons":
        yield from (_("| Lesson | Minutes | Exercises | Points |"), "|---|--:|--:|--:|")
        for one, path in published(language()).items():
            about, link = _summary(one), posixpath.relpath(path.as_posix(), page.parent.as_posix())
            cells = about.minutes, len(catalogue.names[one]), _points(catalogue, one)
            yield f"| [{one[:2]} {about.title}]({link}) | {' | '.join(map(str, cells))} |"
    elif kind == "workshop":
        yield from timetable()
    elif kind == "formula":
        yield from ("```", FORMULA, "```")
    elif kind == "about":
        about = _summary(lesson)
        yield from (f"### {lesson[:2]} {about.title}", "")
        yield from (
            f"{about.minutes} minutes, {_points(catalogue, lesson)} points. Afterwards a learner can:",
            "",
        )
        yield from (f"- {objective}" for objective in about.objectives)
    else:
        yield from ("| Part | Points | Cases |", "|---|--:|---|")
        for exercise in catalogue.exercises(lesson):
            yield f"| `{exercise.name}` | {exercise.points:g} | {'; '.join(case.title for case in exercise.cases)} |"


def _refreshed(catalogue: Catalogue, page: Path) -> str:
    text = BLOCK.sub(
        lambda match: "\n".join([match[1].rstrip(), *_lines(catalogue, page, *match[2].split()), match[3]]),
        page.read_text(encoding="utf-8"),
    )
    return HOURS.sub(lambda match: match[1] + _hours(match[2], match[3]) + match[4], text)


def refreshed_docs(catalogue: Catalogue) -> Iterator[tuple[Path, str]]:
    for code in languages():
        readme = ROOT / ("README.md" if code == ENGLISH else f"README.{code}.md")
        for page in filter(Path.exists, [readme, *sorted(in_language(docs_folder(), code).glob("*.md"))]):
            with using_language(code):
                text = _refreshed(catalogue, page)
            yield page, text
