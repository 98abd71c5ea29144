"""Replaces earlier results all at once or not at all, and keeps any that a person edited."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path

import psutil

from course.files import digest
from shared.settings import SetupError

MANIFEST = ".written.json"
DRAFT = ".draft-"


def holds_results(folder: Path) -> bool:
    return folder.is_dir() and (folder / MANIFEST).is_file()


def _digests(folder: Path) -> dict[str, str]:
    return {
        p.relative_to(folder).as_posix(): digest(p.read_bytes()) for p in folder.rglob("*") if p.is_file()
    }


def _stamped(out: Path, word: str) -> Path:
    return out / f"{word} {datetime.now():%Y-%m-%d %H.%M.%S.%f}"


@contextlib.contextmanager
def publishing(out: Path, offered: Collection[str] = ()) -> Iterator[Path]:
    """The files in `offered` are for the instructor to fill in. Once they have, the file is theirs."""
    out.mkdir(parents=True, exist_ok=True)
    for abandoned in out.glob(f"{DRAFT}[0-9]*-*"):
        if not psutil.pid_exists(int(abandoned.name.split("-")[1])):
            shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{DRAFT}{psutil.Process().pid}-", dir=out) as name:
        draft, manifest = Path(name), out / MANIFEST
        yield draft
        written: dict[str, str] = json.loads(manifest.read_bytes()) if manifest.exists() else {}
        for form in offered:
            if (out / form).exists() and digest((out / form).read_bytes()) != written.get(form):
                (draft / form).unlink(missing_ok=True)
                written.pop(form, None)
        (draft / MANIFEST).write_text(json.dumps(_digests(draft)), encoding="ascii")
        _swap(draft, out, written)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def _swap(draft: Path, out: Path, written: dict[str, str]) -> None:
    kept = _stamped(out, "kept")
    kept.mkdir()
    new = {path.name for path in draft.iterdir()}
    old = [name for name in sorted(new | {Path(path).parts[0] for path in written}) if (out / name).exists()]
    try:
        _move_all(
            [*((out / name, kept / name) for name in old), *((draft / name, out / name) for name in new)]
        )
    except OSError as error:  # Windows cannot move a file that Excel has open.
        kept.rmdir()
        aside = draft.rename(_stamped(out, "new"))
        raise SetupError(
            f"{error.filename or 'A file'} could not be replaced: {error.strerror}. Close it, and grade again. "
            f"The earlier results are as they were, and the new ones are in {aside}"
        ) from None
    for path, found in _digests(kept).items():
        if path == MANIFEST or written.get(path) == found:
            (kept / path).unlink()
    if edited := _digests(kept):
        for folder in kept.glob("*/"):
            with contextlib.suppress(OSError):
                folder.rmdir()
        print(f"You had changed {', '.join(sorted(edited)[:5])}, so your copy is kept in {kept}")
    else:
        shutil.rmtree(kept)
