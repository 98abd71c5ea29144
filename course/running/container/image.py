"""The image that notebooks run in. Its name is a digest of what it holds, so it is built again when that changes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from course.files import digest, package_files
from course.lessons import notebooks_folder
from course.running.container.runtime import quietly
from shared.files import write_whole
from shared.settings import ROOT, SetupError

NAME = "localhost/tool-calling-course-grader"
BASE_VARIABLE = "COURSE_BASE_IMAGE"
BASE = f"docker.io/library/python:{sys.version_info.major}.{sys.version_info.minor}-slim"
LOCK = ROOT / "requirements.txt"
# The packages come first, so that a change to the course reuses them.
# The shell stays as process 1, to collect the processes that a notebook leaves behind.
RECIPE = """\
FROM {base}
COPY requirements.txt /
RUN python3 -m venv /venv && /venv/bin/pip install --quiet --no-cache-dir --no-deps -r /requirements.txt
COPY app /app
RUN echo /app > "$(/venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/course.pth" \\
    && /venv/bin/python -m compileall -q /app && chmod -R a+rX,go-w /app
ENTRYPOINT ["sh", "-c", "/venv/bin/python -X utf8 -P -m course.running.container; exit $?"]
"""


def image_files() -> dict[str, bytes]:
    """All that the runtime is shown of this computer."""
    if not LOCK.exists():
        raise SetupError("Grading in a container needs the course's own folder, with its requirements.txt.")
    lessons = (path for path in sorted(notebooks_folder().rglob("*.ipynb")) if path.parent.name[0] != ".")
    files = {
        f"app/{one.relative_to(ROOT).as_posix()}": one.read_bytes() for one in [*package_files(), *lessons]
    }
    pins = [line for line in LOCK.read_bytes().splitlines() if not line.startswith(b"-e")]
    recipe = RECIPE.format(base=os.environ.get(BASE_VARIABLE) or BASE)
    return {**files, "requirements.txt": b"\n".join(pins), "Dockerfile": recipe.encode()}


def ensure_image(runtime: str) -> str:
    files = image_files()
    image = f"{NAME}:{digest(repr(files).encode())}"
    if not quietly(runtime, "image", "inspect", image).returncode:
        return image
    print("Building the container's image. The first time, this takes a few minutes.", flush=True)
    with tempfile.TemporaryDirectory(prefix="image-") as folder:
        for name, content in files.items():
            write_whole(Path(folder, name), content)
        build = subprocess.Popen([runtime, "build", "--force-rm", "--tag", image, folder])
        try:
            build.wait()
        finally:
            build.wait()  # Ctrl-C has reached it too, and it has things to remove.
    if build.returncode:
        raise SetupError(
            "Nothing was graded, because the container's image could not be built. The cause is above. "
            f"It downloads Python's image and the course's packages. {BASE_VARIABLE} can name a mirror's image."
        )
    return image
