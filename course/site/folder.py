"""Puts the site in a folder. It replaces and removes only what an earlier build wrote, and nobody has changed."""

import json
from pathlib import Path

from course.files import digest
from shared.files import write_whole
from shared.settings import SetupError

RECORD = ".site.json"


def _earlier(record: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads(record.read_bytes())["site files"]) if record.exists() else {}
    except (ValueError, LookupError, TypeError):
        raise SetupError(f"{record} is not a site's record of its files. Choose a new folder.") from None


def publish(files: dict[str, bytes], out: Path) -> None:
    earlier, wanted = _earlier(out / RECORD), {name: [digest(content)] for name, content in files.items()}
    either = {
        name: sorted({*earlier.get(name, ()), *wanted.get(name, ())}) for name in sorted(earlier | wanted)
    }
    present = {name: digest((out / name).read_bytes()) for name in either if (out / name).exists()}
    if theirs := [name for name, found in present.items() if found not in either[name]]:
        raise SetupError(
            f"Nothing was written, because {out / theirs[0]} is not as this command left it, and would be lost. "
            "Move it away, or choose another folder."
        )
    write_whole(
        out / RECORD, json.dumps({"site files": either})
    )  # So that a build cut short can be run again.
    for name in present.keys() - files.keys():
        (out / name).unlink()
    for name, content in files.items():
        if [present.get(name)] != wanted[name]:
            write_whole(out / name, content)
    write_whole(out / RECORD, json.dumps({"site files": wanted}, sort_keys=True))
