"""Zensical, which lays the pages out and makes them searchable. It is kept outside the course's environment."""

import json
import sys
import tempfile
from html import escape
from pathlib import Path
from typing import Any

from babel import Locale

from course.files import digest
from course.site.contents import HOME, Contents, SitePage
from course.site.lesson import lesson_blocks
from course.site.prose import Prose
from shared.files import write_whole
from shared.models.local.engine import run_python
from shared.models.local.files import store
from shared.settings import PACKAGE, SetupError
from shared.translation import _

GENERATOR = (
    "zensical==0.1.1",
    "zensical-ui==0.0.42",
    "markdown==3.11.5",
    "pathspec==1.1.1",
    "pymdown-extensions==14.1",
    "tomli==2.5.0",
)
"""The course's lock has the rest of what it needs."""
THEME = Path(__file__).with_name("theme")
FIRST_GUIDES = (
    "readme",
    "glossary",
    "cheat-sheet",
    "troubleshooting",
    "models",
    "exporting",
    "teaching",
    "grading",
)


def installed_generator() -> Path:
    version = digest(f"{GENERATOR} {sys.implementation.cache_tag}".encode())
    folder = store().with_name(f"{store().name}-site") / version
    if folder.is_dir():
        return folder
    print("Installing the site generator. This happens once.", flush=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "packages")
        options = ["--no-input", "--no-user", "--no-deps", "--only-binary=:all:", "--retries=1"]
        done = run_python(
            "-m", "pip", "--disable-pip-version-check", "install", *options, "-t", draft, *GENERATOR
        )
        if done.returncode:
            raise SetupError(
                f"{done.stderr.strip()}\nThe site generator could not be installed. Check your network and "
                "`python -m pip config list`, and try again."
            )
        if not folder.is_dir():  # Another build may have installed it meanwhile.
            draft.rename(folder)
    return folder


def _page_text(page: SitePage, prose: Prose, code: str) -> str:
    blocks = (
        list(lesson_blocks(page, prose)) if page.is_lesson else [prose.of(page.source.read_text("utf-8-sig"))]
    )
    if page.language != code:
        name = Locale(page.language).get_display_name(code)
        notice = _("This page is only in {language}.", language=name)
        blocks.insert(0, f'<p class="untranslated" data-search-exclude>{escape(notice)}</p>')
    # The front matter is there so that nothing in the page can be taken for it.
    return "\n\n".join(["---\ntemplate: main.html\n---", *blocks]) + "\n"


def _menu(pages: dict[str, SitePage], titles: dict[str, str]) -> list[dict[str, Any]]:
    lessons = [name for name, page in pages.items() if page.is_lesson]
    guides = [
        name for name in dict.fromkeys([*FIRST_GUIDES, *pages]) if name in pages.keys() - {HOME, *lessons}
    ]
    titles = titles | {"readme": _("Install and run")}
    sections = {_("Lessons"): lessons, _("Guides"): guides}
    return [{_("Home"): f"{HOME}.md"}] + [
        {section: [{escape(titles[name]): f"{name}.md"} for name in names]}
        for section, names in sections.items()
    ]


def _settings(contents: Contents, code: str, titles: dict[str, str]) -> dict[str, Any]:
    top = "../" * bool(contents.folder(code))
    others = [
        {
            "code": other,
            "name": str(Locale(other).display_name).capitalize(),
            "at": top + contents.folder(other),
        }
        for other in contents.pages
        if other != code
    ]
    palettes = [
        ("light", "default", "lucide/moon", _("Switch to the dark theme")),
        ("dark", "slate", "lucide/sun", _("Switch to the light theme")),
    ]
    return {
        "site_name": _("Tool-calling agents"),
        "use_directory_urls": False,
        "validation": False,
        "nav": _menu(contents.pages[code], titles),
        "markdown_extensions": [
            "attr_list",
            {"toc": {"permalink": True, "permalink_title": _("Link to this section")}},
        ],
        "extra_css": ["assets/views.css", "assets/site.css"],
        "extra": {"alternate": True, "languages": others, "top": top, "scope": "/"},
        "theme": {
            "custom_dir": "theme",
            "language": code,
            "font": False,  # They would come from another host.
            "icon": {"logo": "lucide/wrench"},
            "features": ["content.code.copy", "navigation.footer", "navigation.sections", "toc.integrate"],
            "palette": [
                {
                    "media": f"(prefers-color-scheme: {when})",
                    "scheme": scheme,
                    "toggle": {"icon": icon, "name": name},
                }
                for when, scheme, icon, name in palettes
            ],
        },
    }


def _files_in(folder: Path) -> dict[str, bytes]:
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def generated(contents: Contents, code: str, generator: Path) -> dict[str, bytes]:
    """One language's files, by their address in the whole site."""
    sources: dict[str, str | bytes] = {f"theme/{name}": content for name, content in _files_in(THEME).items()}
    sources["theme/assets/views.css"] = (PACKAGE / "views" / "style.css").read_bytes()
    titles: dict[str, str] = {}
    images: dict[str, bytes] = {}
    for name, page in contents.pages[code].items():
        prose = Prose(contents, page, code)
        sources[f"docs/{name}.md"] = _page_text(page, prose, code)
        titles[name] = prose.title or page.source.stem
        images |= prose.images
    sources["mkdocs.yml"] = json.dumps(_settings(contents, code, titles), ensure_ascii=False)
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch).resolve()
        for name, content in sources.items():
            write_whole(project / name, content)
        done = run_python("-m", "zensical", "build", "-f", project / "mkdocs.yml", packages=generator)
        if done.returncode:
            raise SetupError(f"{(done.stdout + done.stderr).strip()}\nThe site generator failed.")
        built = _files_in(project / "site")
    del built["404.html"]  # Its links would need the site's address, which is not known.
    return images | {contents.folder(code) + name: content for name, content in built.items()}
