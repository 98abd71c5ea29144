"""What the environment, `.env` and a class edition say about how the course runs."""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
ROOT = PACKAGE.parent
EDITION_FILE = PACKAGE / "edition.json"
WORK_FOLDER = "my-work"
HOME_SETTING = "COURSE_HOME"
"""By this, `start` tells the kernels, whose working folder is their notebook's."""
during_check = threading.Event()


class SetupError(RuntimeError):
    """Something the user can put right. Its message is one sentence with the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback.
        return [str(self)]


def switch_environment(wanted: Mapping[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)


@contextmanager
def environment_of(variables: Mapping[str, str]) -> Iterator[None]:
    """For code that can be given a setting in no other way. The block sees only these variables."""
    before = dict(os.environ)
    switch_environment(variables)
    try:
        yield
    finally:
        switch_environment(before)


def edition() -> dict[str, Any]:
    """The instructor's choices for a class edition. Empty in the full course."""
    return json.loads(EDITION_FILE.read_text(encoding="utf-8")) if EDITION_FILE.exists() else {}


def home() -> Path:
    """Where the learner's own files go: beside `start.py` or, for an installed package, where `course` was run."""
    return ROOT if (ROOT / "start.py").exists() else Path(os.environ.get(HOME_SETTING) or Path.cwd())


def env_files(here: Path | None = None) -> list[Path]:
    """Nearest first: beside the notebook, up to two folders above it, and at the course's root."""
    here = here or Path.cwd()
    folders = dict.fromkeys([here, *here.parents[:2], home(), ROOT])
    # Windows editors add `.txt` and then hide it.
    return [path for folder in folders for name in (".env", ".env.txt") if (path := folder / name).is_file()]
