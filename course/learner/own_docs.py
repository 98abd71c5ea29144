"""Copies the docs into the learner's folder, since JupyterLab shows nothing outside it.

A lesson links to `../docs/`, as it must in `notebooks/`. JupyterLab stops `..` at the folder that it was started in,
so the same link finds these copies, and a lesson's text is the same wherever it lies.
"""

import re
from pathlib import Path

from course import pages
from course.lessons import in_language
from shared.files import write_whole
from shared.translation import language

HEADING = re.compile(r"^#{2,} (.+)$", re.MULTILINE)


def _may_replace(path: Path) -> bool:
    if path.exists():
        return pages.is_untouched_copy(path)
    return not any(folder.is_file() for folder in path.parents)


def _with_anchor(heading: re.Match[str]) -> str:
    """The docs link to a heading by GitHub's name for it, which is not JupyterLab's."""
    name = pages.github_anchor(pages.LOCAL_LINK.sub(r"\1", heading[1]))
    return f'<a id="{name}"></a>\n\n{heading[0]}'


def copy_docs(root: Path) -> None:
    sources = pages.pages_named(*pages.FOR_EVERY_EDITION, *pages.FOR_THE_FULL_COURSE)

    def moved(target: str) -> str | None:
        if target.startswith("notebooks/"):
            return (in_language(Path(), language()) / Path(target).name).as_posix()
        return target if target in sources else None

    for page, source in sources.items():
        if _may_replace(root / page):
            text = pages.relinked(source.read_text(encoding="utf-8"), page, moved)
            write_whole(root / page, pages.sealed(HEADING.sub(_with_anchor, text)))
