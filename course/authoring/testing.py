"""`course test`."""

import os
import subprocess
import sys

from course.lessons import require_checkout
from shared.settings import ROOT

NBVAL = ["--nbval-lax", "--nbval-current-env", "--nbval-cell-timeout=120"]
# One more worker than cores, since many tests wait for a time-out. A group, such as a notebook, stays in one.
PARALLEL = ["-n", str(min((os.cpu_count() or 1) + 1, 8)), "--dist", "loadgroup", "--no-loadscope-reorder"]


def test(arguments: list[str]) -> None:
    require_checkout("test")
    chosen = any((ROOT / argument.split("::")[0]).exists() for argument in arguments)
    paths = [] if chosen else ["tests", "solutions", "notebooks"]
    command = [sys.executable, "-m", "pytest", "-q", *NBVAL, *PARALLEL, *paths, *arguments]
    sys.exit(subprocess.call(command, cwd=ROOT))
