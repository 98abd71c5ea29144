"""Which version of a lesson a notebook is, and whether anyone has changed it since it was generated."""

import json

from course import ipynb
from course.files import digest

VERSION, FINGERPRINT, SOLVED_FINGERPRINT = "course_version", "course_fingerprint", "generated_fingerprint"
RECORD = "course_cells"
STAMPS = (VERSION, FINGERPRINT, SOLVED_FINGERPRINT, RECORD)


def code_version(notebook: ipynb.Notebook) -> str:
    """Neither prose nor comments change it."""
    return digest(json.dumps(list(map(ipynb.without_comments, ipynb.code_of(notebook)))).encode())[:12]


def stamp(notebook: ipynb.Notebook, key: str) -> str | None:
    metadata = notebook.get("metadata")
    value = metadata.get(key) if isinstance(metadata, dict) else None
    return value if isinstance(value, str) else None


def version_of(notebook: ipynb.Notebook) -> str | None:
    return stamp(notebook, VERSION)


def published_fingerprint(notebook: ipynb.Notebook) -> str | None:
    """In format 1, the version was the fingerprint."""
    return stamp(notebook, FINGERPRINT) or stamp(notebook, VERSION)


def is_edited(notebook: ipynb.Notebook) -> bool:
    """Whether it is anything but a learner's edition as it was published."""
    return ipynb.fingerprint(notebook) != published_fingerprint(notebook)


def is_as_generated(notebook: ipynb.Notebook) -> bool:
    return not is_edited(notebook) or ipynb.fingerprint(notebook) == stamp(notebook, SOLVED_FINGERPRINT)
