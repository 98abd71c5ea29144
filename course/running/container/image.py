"""The image that notebooks run in. Its name is a digest of what it holds, so it is made again when that changes.

Each step is a container that is then committed. `podman build` would leave its own running after Ctrl-C.
"""

import io
import os
import subprocess
import sys
import tarfile

from course.files import digest, package_files
from course.lessons import notebooks_folder
from course.running.container.runtime import quietly, running
from shared.settings import ROOT, SetupError

NAME = "localhost/tool-calling-course-grader"
BASE_VARIABLE = "COURSE_BASE_IMAGE"
BASE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
LOCK = ROOT / "requirements.txt"
PYTHON = "/venv/bin/python"
UNPACK = "umask 022 && mkdir -p /app && cd /app && tar -xmf -"
ADD_PACKAGES = (
    f"python3 -m venv /venv && {PYTHON} -m pip install --no-cache-dir --no-deps --quiet -r {LOCK.name}"
)
ADD_COURSE = f"{PYTHON} -m compileall -q . && cd /venv/lib/python*/site-packages && echo /app > course.pth"


def _course_files() -> dict[str, bytes]:
    published = [*notebooks_folder().rglob("*.ipynb"), *notebooks_folder().glob("history/*.txt")]
    lessons = (path for path in sorted(published) if path.parent.name[0] != ".")
    return {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in [*package_files(), *lessons]}


def _archive(files: dict[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _on_top_of(base: str, runtime: str, files: dict[str, bytes], script: str, news: str) -> str:
    image = f"{NAME}:{digest(repr((base, files, script)).encode())}"
    if not quietly(runtime, "image", "inspect", image).returncode:
        return image
    print(news, flush=True)
    with running(runtime, base, f"({UNPACK} && {script}) >&2") as (name, process):
        process.communicate(_archive(files))
        if process.returncode or subprocess.call([runtime, "commit", name, image], stdout=subprocess.DEVNULL):
            raise SetupError(
                "Nothing was graded, because the container's image could not be made. The cause is above. "
                f"It downloads Python's image and the course's packages. {BASE_VARIABLE} can name another image."
            )
    return image


def ensure_image(runtime: str) -> str:
    """Of this computer's files, it holds the lock, the course's code and the blank lessons."""
    if not LOCK.exists():
        raise SetupError(f"Grading in a container needs the course's own folder, with its {LOCK.name}.")
    pins = b"\n".join(line for line in LOCK.read_bytes().splitlines() if not line.startswith(b"-e"))
    base = os.environ.get(BASE_VARIABLE) or BASE
    news = "Installing the course's packages in an image. This happens once, and takes a few minutes."
    packages = _on_top_of(base, runtime, {LOCK.name: pins}, ADD_PACKAGES, news)
    return _on_top_of(packages, runtime, _course_files(), ADD_COURSE, "Adding the course to the image.")
