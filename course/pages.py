"""The pages of the docs that learners read: where they are, their links, and how a copy of one is known."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from course.files import digest
from course.lessons import in_language, notebooks_folder
from shared.translation import languages

GLOSSARY = "glossary.md"
FOR_EVERY_EDITION = (GLOSSARY, "exporting.md", "models.md", "troubleshooting.md")
FOR_THE_FULL_COURSE = ("index.md", "cheat-sheet.md")
"""One lists every lesson, and the other's code is close to some answers."""
LOCAL_LINK = re.compile(r"\[([^\[\]]+)\]\(([\w./-]+)(#[^)]*)?\)")
SEAL = "\n<!-- The course refreshes this copy, unless you change it. "


def docs_folder() -> Path:
    return notebooks_folder().with_name("docs")


def pages_named(*names: str) -> dict[str, Path]:
    """In every language that has them, by their path in a checkout."""
    paths = (in_language(docs_folder(), code) / name for code in languages() for name in names)
    return {path.relative_to(docs_folder().parent).as_posix(): path for path in paths if path.exists()}


def github_anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def relinked(text: str, page: str, moved: Callable[[str], str | None]) -> str:
    """`moved` is given each link's target, as a path from the top. Where it has no place for one, the words stay."""
    folder = posixpath.dirname(page)

    def rewritten(link: re.Match[str]) -> str:
        words, target, anchor = link.groups("")
        place = moved(posixpath.normpath(posixpath.join(folder, target)))
        return f"[{words}]({posixpath.relpath(f'/{place}', f'/{folder}')}{anchor})" if place else words

    return LOCAL_LINK.sub(rewritten, text)


def sealed(text: str) -> str:
    return f"{text}{SEAL}{digest(text.encode())[:12]} -->\n"


def is_copy(content: bytes) -> bool:
    """A notebook that quotes one is not: JSON has no line break within a string."""
    return SEAL.encode() in content


def is_untouched_copy(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    return text == sealed(text.rpartition(SEAL)[0])
