"""The parts of the docs that come from the lessons. Each stands between `<!-- NAME -->` and `<!-- end -->`."""

import re
from collections.abc import Iterator
from pathlib import Path

from course import ipynb
from course.lessons import Summary, published, summary
from shared.catalogue import Catalogue
from shared.settings import ROOT
from shared.translation import ENGLISH, _, language, languages, using_language

BLOCK = re.compile(r"(<!-- (lessons|about \w+|points \w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _summary(lesson: str) -> Summary:
    return summary(ipynb.read(published(language())[lesson]))


def _points(catalogue: Catalogue, lesson: str) -> str:
    return f"{sum(exercise.points for exercise in catalogue.exercises(lesson)):g}"


def _lines(catalogue: Catalogue, kind: str, lesson: str = "") -> Iterator[str]:
    if kind == "lessons":
        yield from (_("| Lesson | Minutes | Exercises | Points |"), "|---|--:|--:|--:|")
        for one, path in published(language()).items():
            about, link = _summary(one), path.relative_to(ROOT).as_posix()
            cells = about.minutes, len(catalogue.names[one]), _points(catalogue, one)
            yield f"| [{one[:2]} {about.title}]({link}) | {' | '.join(map(str, cells))} |"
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


def refreshed_docs(catalogue: Catalogue) -> Iterator[tuple[Path, str]]:
    pages = {ROOT / ("README.md" if code == ENGLISH else f"README.{code}.md"): code for code in languages()}
    for path, code in (pages | {ROOT / "docs" / "teaching.md": ENGLISH}).items():
        if path.exists():
            with using_language(code):
                text = BLOCK.sub(
                    lambda match: "\n".join(
                        [match[1].rstrip(), *_lines(catalogue, *match[2].split()), match[3]]
                    ),
                    path.read_text(encoding="utf-8"),
                )
            yield path, text
