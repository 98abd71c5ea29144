"""Finds Docker or Podman, and runs a container with it."""

import contextlib
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path

from shared.settings import SetupError

HOW_TO_START = {
    "docker": "Start Docker Desktop (on Linux, the Docker service, for a user who may use it)",
    "podman": "Run `podman machine start` (the first time, `podman machine init` before it)",
}
INSTALL = "Install Docker Desktop or Podman, and start it"
ANSWER_SECONDS = 60
ALWAYS = ("--interactive", "--sig-proxy=false", "--log-driver=none", "--user=0", "--entrypoint=sh")


def quietly(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=ANSWER_SECONDS
    )


def find_runtime(why: SetupError) -> str:
    """The path of the first that answers. `why` says why one is needed."""
    problems = []
    for name, remedy in HOW_TO_START.items():
        if path := shutil.which(name):
            said = ""
            with contextlib.suppress(subprocess.TimeoutExpired):
                if not (asked := quietly(path, "info")).returncode:
                    return path
                said = asked.stderr.strip()
            problems.append(
                f"{Path(path).stem.title()} is installed, but does not answer. {remedy}.\n{said}".strip()
            )
    raise SetupError(
        f"Nothing was graded. {why} A container can do it.\n"
        + "\n".join(problems or [f"{INSTALL}."])
        + "\nThen run this command again. Or grade on Gradescope. "
        "If you trust every notebook with your files and keys, pass --no-isolation."
    )


@contextlib.contextmanager
def running(
    runtime: str, image: str, script: str, *options: str
) -> Iterator[tuple[str, "subprocess.Popen[bytes]"]]:
    """Its name, and a process with pipes to it. However the block ends, the container is removed."""
    name = f"course-grader-{uuid.uuid4().hex[:12]}"
    # In a session of its own, Ctrl-C reaches it only by way of the lines below.
    process = subprocess.Popen(
        [runtime, "run", f"--name={name}", *ALWAYS, *options, image, "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        yield name, process
    finally:
        process.kill()
        process.wait()
        with contextlib.suppress(subprocess.TimeoutExpired):
            quietly(runtime, "kill", name)  # Or Podman would first wait ten seconds for it.
            quietly(runtime, "rm", "--force", name)
