"""`course gradescope`: the autograder's zip."""

import json
from pathlib import Path

from course.files import write_zip
from course.lessons import require_checkout, resolve
from course.own_exercises import OwnExercises
from course.teaching.edition import edition_files
from shared.catalogue import COURSE

ASSIGNMENT = "assignment.json"
"""Not on the command line, which any process can read."""
SETUP = """#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
umask 022
python3 -m pip --version || (apt-get update && apt-get install -y python3-pip)
python3 -m pip install --target .uv uv
# uv fetches a newer Python if the image's own is too old. A notebook's user could not read it in root's home.
export UV_PYTHON_INSTALL_DIR="$PWD/.python"
.uv/bin/uv venv --python '>=3.11' .venv
.uv/bin/uv pip install --python .venv --compile-bytecode -r requirements.txt
"""
RUN = """#!/usr/bin/env bash
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
[ -d "$here/source" ] || here="$(dirname "$here")"
exec "$here/source/.venv/bin/python" -P -m course.teaching.autograder "$here"
"""


def build_autograder(lesson: str, out: Path | None, exercises: Path | None, seed: str) -> None:
    require_checkout("gradescope")
    own = OwnExercises.open(exercises)
    lesson = resolve(lesson, own.catalogue.lessons)
    # Every lesson's cases go in, so that private cases can name any exercise.
    files = edition_files(COURSE.lessons, OwnExercises(), hints=0)
    files |= {f"exercises/{name}": content for name, content in own.files([lesson]).items()}
    files |= {
        "README.md": b"Gradescope autograder\n",
        "setup.sh": SETUP.encode(),
        "run_autograder": RUN.encode(),
        ASSIGNMENT: json.dumps({"lesson": lesson, "seed": seed}).encode(),
    }
    out = out or Path(f"autograder-{lesson}.zip")
    write_zip(out, files)
    print(f"Wrote {out}")
