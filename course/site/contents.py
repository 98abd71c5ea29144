"""Which pages the site has in each language, and which of them a link means."""

import os
from dataclasses import dataclass
from pathlib import Path

from course.lessons import in_language, published
from course.pages import docs_folder
from shared.settings import ROOT, SetupError, edition
from shared.translation import ENGLISH, languages

DOCS = docs_folder()
HOME = "index"


@dataclass(frozen=True)
class SitePage:
    name: str
    """Its address within a language, with no suffix."""
    source: Path
    language: str
    """That of its source, which is not the reader's if it has no translation."""

    @property
    def is_lesson(self) -> bool:
        return self.source.suffix == ".ipynb"


def _readme(name: str, code: str) -> SitePage:
    translation = ROOT / f"README.{code}.md"
    if translation.exists():
        return SitePage(name, translation, code)
    return SitePage(name, ROOT / "README.md", edition().get("language", ENGLISH))


def _pages(code: str) -> dict[str, SitePage]:
    pages = [SitePage(f"lessons/{lesson}", path, code) for lesson, path in published(code).items()]
    for english in sorted(DOCS.glob("*.md")):
        twin = in_language(DOCS, code) / english.name
        pages.append(SitePage(english.stem, *((twin, code) if twin.exists() else (english, ENGLISH))))
    pages.append(_readme("readme" if (DOCS / f"{HOME}.md").exists() else HOME, code))
    return {page.name: page for page in pages}


@dataclass(frozen=True)
class Contents:
    pages: dict[str, dict[str, SitePage]]
    """By language and name. The first language is at the top of the site."""

    @classmethod
    def of_course(cls) -> "Contents":
        if not (ROOT / "start.py").exists():
            raise SetupError("`course site` needs a clone of the course, or a class edition.")
        return cls({code: _pages(code) for code in [edition().get("language", ENGLISH), *languages()]})

    def folder(self, code: str) -> str:
        return "" if code == next(iter(self.pages)) else f"{code}/"

    def address(self, page: SitePage, code: str) -> str:
        return f"{self.folder(code)}{page.name}.html"

    def address_of(self, target: Path, linking: SitePage, code: str, has_anchor: bool) -> str | None:
        """A reader stays in their language, unless the link is to another, or to a heading in another."""
        if target.is_relative_to(ROOT / "solutions"):
            target = ROOT / "notebooks" / target.relative_to(ROOT / "solutions")
        for pages in (self.pages[code], *self.pages.values()):
            for page in pages.values():
                if page.source == target:
                    own = self.pages[code].get(page.name)
                    if own and (own == page or (page.language == linking.language and not has_anchor)):
                        return self.address(own, code)
                    return self.address(page, page.language)
        return None


def file_meant(page: SitePage, link: str) -> Path:
    return Path(os.path.normpath(page.source.parent / link))
