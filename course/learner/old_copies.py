"""What a lesson held before it was replaced. Nothing in `old-copies/` counts as work."""

import glob
import json
from datetime import datetime
from pathlib import Path
from typing import Any

from course import ipynb, versions
from course.history import outline
from shared.files import write_whole
from shared.translation import _

BACKUPS = "old-copies"


def keep_old_copy(path: Path) -> Path:
    copy = path.parent / BACKUPS / f"{path.stem} {datetime.now():%Y-%m-%d %H.%M.%S.%f}.ipynb"
    write_whole(copy, path.read_bytes())
    return copy


def unseen_tab_advice() -> str:
    """For a tab that no server knows of: one in another editor, or left from a JupyterLab that was stopped."""
    return _(
        "If an old tab still shows the lesson, and has changes that you want, copy them before you close it. "
        "Then open the lesson again. Outside JupyterLab, also restart its kernel."
    )


def before_saving(model: dict[str, Any], path: str, contents_manager: Any) -> None:
    """JupyterLab's hook. If a tab from before a reset or an update overwrites later work, that work is kept too."""
    target = Path(contents_manager.root_dir, path.lstrip("/"))
    latest = max((target.parent / BACKUPS).glob(f"{glob.escape(target.stem)} ????-*.ipynb"), default=None)
    if not latest or model.get("type") != "notebook":
        return
    try:
        saved, old = ipynb.read(target), ipynb.read(latest)
        coming = set(outline(ipynb.parse(json.dumps(model.get("content")).encode())))
    except (ipynb.NotANotebook, FileNotFoundError):
        return
    if versions.is_edited(saved) and len(coming & {*outline(old)}) > len(coming & {*outline(saved)}):
        keep_old_copy(target)
