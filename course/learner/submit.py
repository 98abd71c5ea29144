"""`course submit`."""

import getpass
import secrets
from itertools import count
from pathlib import Path

from course.files import safe_name, write_zip
from course.learner.progress import print_line, standings
from course.learner.workspace import AUTHOR_FILE, BUNDLES, Workspace
from course.lessons import published, resolve
from course.work import manifest
from shared.files import write_whole
from shared.settings import SetupError
from shared.translation import _


def submit(folder: Path | None, lang: str | None, name: str | None, lessons: list[str]) -> None:
    workspace = Workspace.open(folder, lang)
    root = workspace.root
    wanted = [resolve(lesson, list(published())) for lesson in lessons]
    found = standings(workspace)
    for lesson in wanted or found:
        print_line(lesson, found.get(lesson))
    chosen = {lesson: standing for lesson, standing in found.items() if lesson in wanted or not wanted}
    if not chosen:
        raise SetupError(_("There is no saved work to hand in. Save your notebook in JupyterLab first."))

    # Each notebook stays in its folder, where its imports work.
    sources = {one.path.with_name(f"{lesson}.ipynb"): one.path for lesson, one in chosen.items()}
    modules = sorted({module for standing in chosen.values() for module in standing.modules})
    sources |= {module: module for module in modules}
    files = {packed.as_posix(): (root / source).read_bytes() for packed, source in sources.items()}
    author = (root / AUTHOR_FILE).read_text() if (root / AUTHOR_FILE).exists() else secrets.token_hex(8)
    files[manifest.NAME] = manifest.Manifest(name or "", author).dumps()

    # A folder for each bundle, so that none replaces an earlier one and each bears only the learner's name.
    place = next(path for n in count(1) if not (path := root / BUNDLES / str(n)).exists())
    bundle = place / f"{safe_name(name or getpass.getuser())}.zip"
    write_zip(bundle, files)
    write_whole(root / AUTHOR_FILE, author)
    print()
    if modules:
        print(_("Your own Python files are in it too: {names}", names=", ".join(map(str, modules))))
    print(_("These scores are on the public cases. Your teacher may add others."))
    print(_("Hand in this file: {path}", path=bundle))
