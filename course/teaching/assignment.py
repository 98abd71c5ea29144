"""`course assignment`."""

import secrets
from pathlib import Path

from course.lessons import require_checkout, resolve
from course.own_exercises import SEED_FILE
from shared.catalogue import COURSE
from shared.files import write_whole
from shared.settings import SetupError

CASES = Path(__file__).with_name("assignments")


def write_assignment(lesson: str, folder: Path) -> None:
    """A seed or a file of cases that is there already stays as it is, since grades may rest on it."""
    require_checkout("assignment")
    lesson = resolve(lesson, COURSE.lessons)
    if not (cases := CASES / f"{lesson}.py.template").exists():
        ready = " and ".join(path.name.partition(".")[0] for path in sorted(CASES.iterdir()))
        raise SetupError(
            f"There are ready-made private cases for {ready}. docs/teaching.md shows how to write more."
        )
    if strays := [path for path in folder.glob("*.py") if not path.name.startswith("lesson_")]:
        raise SetupError(f"{folder} holds other code, such as {strays[0].name}. Choose a folder of its own.")
    files = {
        f"private/{lesson}.py": cases.read_bytes(),
        SEED_FILE: f"{secrets.token_hex(16)}\n".encode(),
        "private/.gitignore": b"*\n",  # So that a fork of the course cannot publish them by accident.
    }
    for name, content in files.items():
        if (folder / name).exists():
            print(f"Kept {folder / name}")
        else:
            write_whole(folder / name, content)
            print(f"Wrote {folder / name}")
    print("Keep the folder from students, and keep a copy: the same seed gives the same grades. To grade:")
    options = f'--lessons {lesson[:2]} --exercises "{folder}" --out results'
    print(f"  python start.py grade submissions.zip {options}")
