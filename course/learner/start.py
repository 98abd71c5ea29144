"""`course start`."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from course.learner.jupyter import own_jupyter_environment
from course.learner.workspace import Workspace
from course.lessons import published
from shared.settings import HOME_SETTING, home, switch_environment
from shared.translation import _, language


def start(folder: Path | None, lang: str | None, no_browser: bool, port: int, copy_only: bool) -> None:
    workspace = Workspace.open(folder, lang)
    lessons = [workspace.folder / path.name for path in published(language()).values()]
    saved_before = [path for path in lessons if path.exists()]
    for lesson in workspace.copy_lessons():
        print(
            _(
                "{lesson} has a newer version. To bring your work into it: python start.py update {lesson}",
                lesson=lesson,
            )
        )
    print(_("Your notebooks are in {folder}", folder=workspace.folder), flush=True)
    if copy_only:
        return

    # Copies made together are moments apart, so only a later save counts as where the learner left off.
    latest = max(saved_before, key=lambda path: path.stat().st_mtime, default=lessons[0])
    if latest.stat().st_mtime < lessons[0].stat().st_mtime + 5:
        latest = lessons[0]
    # Compiles the libraries while the learner reads, so that the first cell is quick.
    subprocess.Popen(
        [sys.executable, "-c", "import shared.notebook, langchain.agents"], stderr=subprocess.DEVNULL
    )

    switch_environment(own_jupyter_environment() | {HOME_SETTING: str(home())})
    from jupyterlab.labapp import LabApp

    from course.learner import lab

    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={workspace.root}",
            f"--LabApp.default_url=/lab/tree/{quote(latest.relative_to(workspace.root).as_posix())}",
            "--ServerApp.ip=127.0.0.1",
            f"--ServerApp.port={port}",
            "--ServerApp.allow_root=True",
            "--ServerApp.log_level=WARN",
            "--ContentsManager.pre_save_hook=course.learner.old_copies.before_saving",
            "--LabApp.extension_manager=readonly",
            f"--LabApp.app_settings_dir={Path(__file__).with_name('lab_settings')}",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            *lab.OPTIONS,
            *(["--no-browser"] if no_browser else []),
        ]
    )
