"""The programs that convert and run the model. They live beside it, and not in the course's environment."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from shared.models.local.files import store
from shared.settings import SetupError
from shared.translation import _

ENGINE = ("xllamacpp==2026.10.11549",)
CONVERTER = (
    "gguf==0.19.0",
    "safetensors==0.8.0",
    "ml-dtypes==0.7.0",
    "numpy==2.4.6; python_version < '3.15'",
    "numpy==2.6.0; python_version >= '3.15'",
)
ILLEGAL_INSTRUCTION = (-4, 0xC000001D)
KILLED = -9
ENGINE_ERROR = re.compile(r"^[\d.]+ E .*?: (.+)", re.MULTILINE)


def engine_folder() -> Path:
    return store() / ENGINE[0].replace("==", "-")


def python_with(packages: Path) -> dict[str, str]:
    """The environment for a Python that is to find these packages."""
    return {**os.environ, "PYTHONPATH": str(packages), "PYTHONUTF8": "1"}


def unsupported() -> SetupError:
    return SetupError(
        _(
            "The local model's engine cannot run on this processor or system ({system}): "
            "use the practice model, or a hosted one.",
            system=f"{platform.system()} {platform.machine()}",
        )
    )


def out_of_memory() -> SetupError:
    return SetupError(_("There is too little free memory for the local model: close other programs."))


def why_it_ended(status: int, said: str) -> SetupError:
    if status in ILLEGAL_INSTRUCTION:
        return unsupported()
    if status == KILLED or "MemoryError" in said or "failed to allocate" in said:
        return out_of_memory()
    if "libgomp" in said:
        return SetupError(
            _("The engine needs the system's OpenMP library: install the package libgomp1, or libgomp.")
        )
    if "No space left" in said or "not enough space" in said:
        return SetupError(_("The disk is full: make room on it, and try again."))
    # The engine's first complaint is the cause. Of Python's, it is the last line.
    reasons = ENGINE_ERROR.findall(said) or said.strip().splitlines()[-1:] or [str(status)]
    return SetupError(_("The local model's engine failed: {reason}", reason=reasons[0]))


def run_python(*arguments: object, packages: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-P", *map(str, arguments)],
        env=python_with(packages) if packages else None,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def pip(action: Sequence[object], requirements: Sequence[str], offline: Path | None = None) -> None:
    """Ready-made packages only, so that no compiler is needed. The course has all that they depend on."""
    source = ["--no-index", "--find-links", offline] if offline else ["--retries", "1"]
    options = [
        "--disable-pip-version-check",
        "--no-input",
        "--no-cache-dir",
        "--no-deps",
        "--only-binary=:all:",
    ]
    done = run_python("-m", "pip", *action, *options, *source, *requirements)
    if not done.returncode:
        return
    if "connection broken" in done.stderr or "timed out" in done.stderr:
        raise SetupError(_("The engine could not be downloaded: check your network, and try again."))
    if "No matching distribution" not in done.stderr:
        raise why_it_ended(done.returncode, done.stderr)
    if offline:
        raise SetupError(
            _(
                "{folder} has no engine for this system and Python: "
                "on a computer like this one, run `python start.py model --save FOLDER`.",
                folder=offline,
            )
        )
    raise unsupported()


def add_packages(folder: Path, requirements: Sequence[str], offline: Path | None) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    pip(["install", "--no-user", "--no-compile", "--target", folder], requirements, offline)


def fault_of_engine() -> SetupError | None:
    """Loading it is enough to meet an instruction that the processor lacks."""
    done = run_python("-S", "-c", "import xllamacpp; xllamacpp.get_device_info()", packages=engine_folder())
    return why_it_ended(done.returncode, done.stderr) if done.returncode else None
