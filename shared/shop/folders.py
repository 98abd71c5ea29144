"""Where a shop's files go: in a temporary folder, or in one that outlasts the kernel."""

import os
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

import psutil

from shared.delivery import delivery
from shared.settings import ROOT, WORK_FOLDER
from shared.translation import language

KEPT = ".kept"
PREFIX = "course-shop-"


def temporary_folder() -> Path:
    _clear_up_after_dead_processes()
    return Path(tempfile.mkdtemp(prefix=f"{PREFIX}{os.getpid()}-"))


@cache
def _clear_up_after_dead_processes() -> None:
    """A kernel that is killed cannot remove its own folders."""
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        owner = re.match(rf"{PREFIX}(\d{{1,9}})-", folder.name)
        if owner and not psutil.pid_exists(int(owner[1])):
            shutil.rmtree(folder, ignore_errors=True)


def kept_folder(name: str) -> Path:
    """Each notebook has its own, in each language. For a test or the grader, it lasts for one process."""
    notebook = Path(os.environ.get("JPY_SESSION_NAME", "notebook")).stem
    folder = _kept_root() / f"{notebook}-{language()}" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _kept_root() -> Path:
    if not delivery().keeps_files:
        return _folder_of_process(os.getpid())
    here = Path.cwd()
    if any(here.is_relative_to(ROOT / published) for published in ("notebooks", "solutions")):
        return ROOT / WORK_FOLDER / KEPT / here.relative_to(ROOT)
    return here / KEPT


@cache
def _folder_of_process(_pid: int) -> Path:
    return temporary_folder()
