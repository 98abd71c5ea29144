"""An instructor's `--exercises` folder.

lesson_NAME.py   exercises with their public cases and hints
NAME.ipynb       the solved notebook for them
private/*.py     more cases, for these exercises or the course's. Never released.
private/seed.txt a secret that their inputs are drawn from, if there is one
"""

import ast
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from course.lessons import SOLUTIONS
from shared.catalogue import COURSE, PREFIX, Catalogue, modules_in
from shared.settings import SetupError

SEED_FILE = "private/seed.txt"


@dataclass(frozen=True)
class OwnExercises:
    """With no folder, there are none."""

    folder: Path | None = None

    @classmethod
    def open(cls, folder: Path | None) -> "OwnExercises":
        own = cls(folder.resolve() if folder else None)
        if own.folder and not (own.modules or own.private_files):
            raise SetupError(
                f"{own.folder} holds no {PREFIX}NAME.py and no private/*.py. See docs/teaching.md."
            )
        for path in own.folder.glob("*.py") if own.folder else ():
            if path not in own.modules.values():
                raise SetupError(f"{path} would be ignored. Name it {PREFIX}NAME.py, or move it to private/.")
        return own

    @property
    def modules(self) -> dict[str, Path]:
        return modules_in(self.folder) if self.folder else {}

    @property
    def private_files(self) -> list[Path]:
        return sorted(self.folder.glob("private/*.py")) if self.folder else []

    def notebook(self, lesson: str) -> Path:
        return self.modules[lesson].with_name(f"{lesson}.ipynb")

    def files(self, lessons: Iterable[str]) -> dict[str, bytes]:
        """A folder of all that grading these lessons may read. Anything else stays on this computer."""
        if not self.folder:
            return {}
        paths = [*self.modules.values(), *sorted(self.folder.glob("private/**/*"))]
        named = {path.relative_to(self.folder).as_posix(): path for path in paths if path.is_file()}
        named |= {path.name: path for path in map(self.solution, lessons) if path and self.private_files}
        return {
            name: path.read_bytes()
            for name, path in named.items()
            if "/." not in name and "/__pycache__/" not in name
        }

    @cached_property
    def catalogue(self) -> Catalogue:
        """The course's lessons and these, with their public cases."""
        return COURSE.with_lessons(self.modules) if self.modules else COURSE

    def private_imports(self) -> list[str]:
        """The modules that the private cases import, and those of the exercises that they name."""
        found = set()
        for path in self.private_files:
            with contextlib.suppress(SyntaxError, ValueError):  # It is reported when it is loaded.
                for node in ast.walk(ast.parse(path.read_bytes())):
                    if isinstance(node, ast.Import | ast.ImportFrom):
                        package = [getattr(node, "module", "")]
                        found |= {".".join(filter(None, [*package, one.name])) for one in node.names}
                    elif isinstance(node, ast.Constant):
                        lessons = (lesson for lesson, names in COURSE.names.items() if node.value in names)
                        found |= {f"shared.exercises.{PREFIX}{lesson}" for lesson in lessons}
        return sorted(found)

    def secret_seed(self, given: str) -> str:
        """For the private cases: `--seed`, and the folder's own."""
        kept = self.folder and self.folder / SEED_FILE
        return f"{kept.read_text(encoding='utf-8-sig').strip()}/{given}" if kept and kept.is_file() else given

    def solution(self, lesson: str) -> Path | None:
        """The instructor's solved notebook, or else the course's."""
        paths = (folder / f"{lesson}.ipynb" for folder in (self.folder, SOLUTIONS) if folder)
        return next((path for path in paths if path.is_file()), None)
