"""Files' names, digests and zips."""

import hashlib
import io
import re
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path

from shared.files import write_whole
from shared.settings import ROOT

PACKAGE_FILES = {".py", ".css", ".js", ".sql", ".toml", ".po", ".typed", ".json", ".html", ".template"}


def package_files() -> list[Path]:
    """The course's code and data, and nothing else that may lie among them."""
    paths = (path for package in ("shared", "course") for path in sorted((ROOT / package).rglob("*")))
    return [path for path in paths if path.suffix in PACKAGE_FILES]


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
