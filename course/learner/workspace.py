"""The learner's own copies of the lessons."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from course import ipynb, versions
from course.learner.old_copies import keep_old_copy, unseen_tab_advice
from course.learner.open_lessons import StillOpen, end_kernel_of
from course.learner.own_docs import copy_docs
from course.lessons import SOLUTIONS, in_language, notebooks_folder, published, resolve
from course.work.walk import Entry, walk
from shared.files import write_whole
from shared.settings import WORK_FOLDER, SetupError, home
from shared.translation import _, language, languages, set_language

BUNDLES = "hand-in"
LANGUAGE_FILE = ".language"
AUTHOR_FILE = ".author"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def open(cls, folder: Path | None, lang: str | None) -> "Workspace":
        """Also sets the language: the one asked for, or else the one last started here."""
        root = (folder or home() / WORK_FOLDER).resolve()
        remembered = root / LANGUAGE_FILE
        if not lang and remembered.is_file() and (code := remembered.read_text()) in languages():
            set_language(code)
        return cls(root)

    @property
    def folder(self) -> Path:
        return in_language(self.root, language())

    def require_folder(self) -> None:
        if not self.root.is_dir():
            raise SetupError(_("There is no folder {folder}. Run `python start.py` first.", folder=self.root))

    def saved_work(self) -> Iterator[Entry]:
        self.require_folder()

        def is_not_work(path: Path) -> bool:
            return path == self.root / BUNDLES if path.is_dir() else path.suffix not in (".ipynb", ".py")

        return walk(self.root, is_not_work, follow_links=True)

    def refuse_course_folders(self) -> None:
        if any(self.root.is_relative_to(folder) for folder in (SOLUTIONS, notebooks_folder())):
            raise SetupError(
                _("{folder} belongs to the course. Choose a folder of your own.", folder=self.root)
            )

    def copy_lessons(self) -> list[str]:
        """Add what is missing and refresh what is untouched. Returns edited lessons that have a newer version."""
        self.refuse_course_folders()
        outdated = []
        for lesson, source in published(language()).items():
            mine = self.folder / source.name
            if mine.exists():
                try:
                    notebook = ipynb.read(mine)
                except ipynb.NotANotebook:
                    continue
                current = ipynb.read(source)
                if versions.is_edited(notebook):
                    if versions.version_of(notebook) != versions.version_of(current):
                        outdated.append(lesson)
                    continue
                if versions.published_fingerprint(notebook) == versions.published_fingerprint(current):
                    continue
                try:
                    end_kernel_of(mine)
                except StillOpen:  # It may have been begun, and not yet saved.
                    continue
            write_whole(mine, source.read_bytes())
        copy_docs(self.root)
        write_whole(self.root / LANGUAGE_FILE, language())
        return outdated


def reset(lesson: str, folder: Path | None, lang: str | None) -> None:
    workspace = Workspace.open(folder, lang)
    workspace.refuse_course_folders()
    lessons = published(language())
    source = lessons[resolve(lesson, list(lessons))]
    mine = workspace.folder / source.name
    end_kernel_of(mine)
    if mine.exists():
        print(_("Your old copy is kept as {path}", path=keep_old_copy(mine)))
    write_whole(mine, source.read_bytes())
    print(_("{name} is as new.", name=mine.name), unseen_tab_advice(), sep="\n")
