"""Which version of a lesson a notebook is, and whether anyone has changed it since it was generated."""

import json

from course import ipynb
from course.files import digest

VERSION, FINGERPRINT, SOLVED_FINGERPRINT = "course_version", "course_fingerprint", "generated_fingerprint"


def code_version(notebook: ipynb.Notebook) -> str:
    """Neither prose nor comments change it."""
    return digest(json.dumps(list(map(ipynb.without_comments, ipynb.code_of(notebook)))).encode())[:12]


def _stamp(notebook: ipynb.Notebook, key: str) -> str | None:
    metadata = notebook.get("metadata")
    stamp = metadata.get(key) if isinstance(metadata, dict) else None
    return stamp if isinstance(stamp, str) else None


def version_of(notebook: ipynb.Notebook) -> str | None:
    return _stamp(notebook, VERSION)


def published_fingerprint(notebook: ipynb.Notebook) -> str | None:
    """In format 1, the version was the fingerprint."""
    return _stamp(notebook, FINGERPRINT) or _stamp(notebook, VERSION)


def is_edited(notebook: ipynb.Notebook) -> bool:
    """Whether it is anything but a learner's edition as it was published."""
    return ipynb.fingerprint(notebook) != published_fingerprint(notebook)


def is_as_generated(notebook: ipynb.Notebook) -> bool:
    return not is_edited(notebook) or ipynb.fingerprint(notebook) == _stamp(notebook, SOLVED_FINGERPRINT)
