"""Lists the files in folders and zips. Nothing is unpacked to disk, so no member can escape."""

import io
import lzma
import os
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from shared.settings import SetupError

MOST_FILE_BYTES = 50 * 1024**2
MOST_MEMBERS, MOST_BYTES = 50_000, 4 * 1024**3
MOST_INNER_MEMBERS, MOST_INNER_BYTES = 2_000, 200 * 1024**2
MOST_DEPTH = 3
MOST_FOLDERS = 20
LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "venv", "node_modules", "old-copies"}
UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class Entry:
    """`parts` is its path below the root, through any zips. A root that is itself the file has none."""

    parts: tuple[str, ...]
    saved: tuple[float, ...]
    content: bytes = b""
    problem: str = ""


def is_litter(name: str) -> bool:
    return name.lower() in LITTER or (name.startswith((".", "~$")) and name not in (".", ".."))


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def clean(name: str) -> str:
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def walk(root: Path, skip: Callable[[Path], bool], follow_links: bool = False) -> Iterator[Entry]:
    """`skip` is asked about each file and folder on disk."""
    if not root.exists():
        raise SetupError(f"There is no file or folder {root}.")
    if root.is_file():
        yield from _on_disk(root, (), whole_class=True)
        return
    seen = {root.resolve()}
    for folder, folders, names in os.walk(root, followlinks=follow_links):
        here = Path(folder)
        folders[:] = sorted(name for name in folders if not is_litter(name) and not skip(here / name))
        links = [name for name in folders if (here / name).is_symlink()]
        if follow_links:  # Each once, and never one that leads back here.
            for name in links:
                target = (here / name).resolve()
                if any(target.is_relative_to(other) or other.is_relative_to(target) for other in seen):
                    folders.remove(name)
                else:
                    seen.add(target)
            links = []
        for name in sorted(name for name in [*names, *links] if not (is_litter(name) or skip(here / name))):
            path = here / name
            parts = tuple(map(clean, path.relative_to(root).parts))
            if follow_links and not os.path.exists(path):
                yield Entry(parts, (0,), problem="it is a link that leads nowhere")
            elif (path.is_symlink() and not follow_links) or not path.is_file():
                yield Entry(parts, (0,), problem="it is a link or a device, and those are not followed")
            else:
                yield from _on_disk(path, parts, whole_class=False)


def _on_disk(path: Path, parts: tuple[str, ...], whole_class: bool) -> Iterator[Entry]:
    status = path.stat()
    if not is_zip(path.name):
        yield _read(parts, (status.st_mtime,), status.st_size, lambda: path.open("rb"))
        return
    try:
        yield from _members(path, parts, (status.st_mtime,), MOST_MEMBERS, MOST_BYTES, depth=1)
    except UNREADABLE as error:
        if whole_class:
            raise SetupError(f"{path} cannot be read: {error}.") from error
        yield Entry(parts, (status.st_mtime,), problem=f"the zip cannot be read: {error}")


def _read(
    parts: tuple[str, ...], saved: tuple[float, ...], size: int, opener: Callable[[], IO[bytes]]
) -> Entry:
    if size > MOST_FILE_BYTES:
        return Entry(parts, saved, problem=f"it is larger than {MOST_FILE_BYTES // 1024**2} MB")
    try:
        with opener() as file:
            return Entry(parts, saved, file.read(size))
    except UNREADABLE as error:
        cause = "it has a password" if "encrypted" in str(error) else f"it cannot be read ({error})"
        return Entry(parts, saved, problem=cause)


def _members(
    source: Path | IO[bytes],
    parts: tuple[str, ...],
    saved: tuple[float, ...],
    most: int,
    most_bytes: int,
    depth: int,
) -> Iterator[Entry]:
    with zipfile.ZipFile(source) as archive:
        paths = ((member, _parts_of(member)) for member in archive.infolist() if not member.is_dir())
        members = {member: inner for member, inner in paths if inner and not any(map(is_litter, inner))}
        if not members:
            raise ValueError("it holds no files")
        if len(members) > most:
            raise ValueError(f"it holds more than {most:,} files")
        if sum(member.file_size for member in members) > most_bytes:
            raise ValueError(f"it unpacks to more than {most_bytes // 1024**2:,} MB")
        for member, inner in members.items():
            when = (*saved, *member.date_time) if depth > 1 else (_timestamp(member),)
            entry = _read((*parts, *inner), when, member.file_size, partial(archive.open, member))
            if entry.problem or not is_zip(inner[-1]):
                yield entry
                continue
            try:
                if depth == MOST_DEPTH:
                    raise ValueError("zips are nested too deeply")
                # Each level shares out what is left, so that nesting cannot multiply the limits.
                share = 1 if depth == 1 else sum(is_zip(other.filename) for other in members)
                limits = MOST_INNER_MEMBERS // share, MOST_INNER_BYTES // share
                yield from _members(io.BytesIO(entry.content), entry.parts, when, *limits, depth + 1)
            except UNREADABLE as error:
                yield Entry(entry.parts, when, problem=f"the zip cannot be read: {error}")


def _parts_of(member: zipfile.ZipInfo) -> list[str]:
    # A colon would make a drive of a part on Windows.
    written = member.filename.replace("\\", "/").replace(":", "_").split("/")
    parts = [clean(part) for part in written if part not in ("", ".", "..")]
    return parts[:MOST_FOLDERS] + parts[MOST_FOLDERS:][-1:]


def _timestamp(member: zipfile.ZipInfo) -> float:
    return time.mktime((*member.date_time, 0, 0, -1))
