"""`course release`."""

import json
from pathlib import Path
from typing import Any

from course.files import digest, write_zip
from course.lessons import require_checkout, resolve
from course.own_exercises import OwnExercises
from course.teaching.edition import edition_files, own_history
from shared.files import write_whole
from shared.settings import EDITION_FILE, ROOT, SetupError
from shared.translation import ENGLISH, N_, translate

MANIFEST = ".released.json"
README = N_(
    """# Tool-calling agents: class edition

You need Python 3.11 or newer, and no key. In this folder, run:

```
python start.py
```

That opens the lessons in JupyterLab. Your work is saved in `my-work/`, which a later edition never touches.

| To | Run |
|---|---|
| see how far you are | `python start.py progress` |
| make the file to hand in | `python start.py submit --name "Your Name"` |
| bring your work into a later edition | `python start.py update` |
| start a lesson afresh | `python start.py reset 01` |
| check the set-up | `python start.py doctor` |

If something goes wrong, look in `docs/troubleshooting.md`. For a real model, see `docs/models.md`.
"""
)


def release(
    folder: Path,
    lessons: list[str],
    lang: str | None,
    hints: int | None,
    exercises: Path | None,
    as_zip: bool,
) -> None:
    require_checkout("release")
    folder = folder.resolve()
    if (
        ROOT.is_relative_to(folder)
        or (folder / "solutions").exists()
        or folder.is_relative_to(ROOT / "shared")
    ):
        raise SetupError(f"{folder} holds the full course. Choose a folder for the class edition alone.")
    if exercises and exercises.resolve().is_relative_to(folder):
        raise SetupError(f"{exercises} is inside the edition, where students would get it. Move it out.")
    own = OwnExercises.open(exercises)
    known = own.catalogue.lessons
    manifest = folder / MANIFEST
    before = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    if unknown := sorted(set(before.get("lessons", ())) - set(known)):
        raise SetupError(
            f"{folder} has your own lesson {unknown[0]}. Pass --exercises again, so that its current version "
            "is released, or release to a new folder."
        )
    chosen = [resolve(lesson, known) for lesson in lessons] or known
    choices: dict[str, Any] = {
        "lessons": sorted({*chosen, *own.modules, *before.get("lessons", ())}),
        "language": lang or before.get("language", ENGLISH),
        "hints": before.get("hints") if hints is None else hints,
    }
    files = edition_files(choices["lessons"], own, choices["hints"])
    files.update(own_history(lesson, folder) for lesson in own.modules)
    files["README.md"] = translate(README, choices["language"]).encode()
    files[EDITION_FILE.relative_to(ROOT).as_posix()] = json.dumps({"language": choices["language"]}).encode()

    # Both versions of each file are recorded first, so that a release that is cut short can be run again.
    ours: dict[str, list[str]] = before.get("files", {})
    for name, content in files.items():
        ours[name] = sorted({*ours.get(name, ()), digest(content)})
    write_whole(manifest, json.dumps({**choices, "files": ours}, indent=1))
    for name, content in files.items():
        path = folder / name
        if path.exists() and digest(path.read_bytes()) not in ours[name]:
            print(f"Left alone, because someone has changed it: {name}")
        else:
            write_whole(path, content)
    for name in [name for name in ours if name not in files and (folder / name).exists()]:
        if digest((folder / name).read_bytes()) in ours[name]:  # The course no longer has it.
            (folder / name).unlink()
    print(f"{folder} has: {', '.join(choices['lessons'])}")
    if as_zip:
        # Only what was released, so that no `.env` or trial answer travels with it.
        members = {
            name: files.get(name) or (folder / name).read_bytes() for name in ours if (folder / name).exists()
        }
        archive = folder.with_name(f"{folder.name}.zip")
        write_zip(archive, {f"{folder.name}/{name}": content for name, content in members.items()})
        print(f"Wrote {archive}")
