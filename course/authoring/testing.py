"""`course test`."""

import subprocess
import sys

from course.lessons import require_checkout
from shared.settings import ROOT

NBVAL = ["--nbval-lax", "--nbval-current-env", "--nbval-cell-timeout=120"]
# `loadfile` keeps a notebook's cells in one worker.
PARALLEL = ["-n", "2", "--dist", "loadfile"]


def test(arguments: list[str]) -> None:
    require_checkout("test")
    chosen = any((ROOT / argument.split("::")[0]).exists() for argument in arguments)
    paths = [] if chosen else ["tests", "solutions", "notebooks"]
    command = [sys.executable, "-m", "pytest", "-q", *NBVAL, *PARALLEL, *paths, *arguments]
    sys.exit(subprocess.call(command, cwd=ROOT))
