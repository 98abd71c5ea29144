"""Writes that a crash or a full disk cannot leave half done."""

import hashlib
import io
import os
import re
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write. It takes the place of `path` in one step, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def safe_name(name: str) -> str:
    """A file name that every system accepts."""
    cleaned = (
        re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name).encode(errors="replace")[:120].decode(errors="ignore")
    )
    return re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)$", r"\1_", cleaned.strip(" .~")) or "_"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A file that starts with `#!` is marked as executable."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_zip(path: Path, files: Mapping[str, bytes]) -> None:
    write_whole(path, zipped(files))
