"""Reads and writes notebook files as plain JSON, which is many times quicker than validating them."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from shared.settings import SetupError
from shared.translation import ENGLISH, _, languages

Notebook = dict[str, Any]
Cell = dict[str, Any]
NOT_RUN: Cell = {"outputs": [], "execution_count": None}
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class NotANotebook(ValueError):
    """Its message says what is wrong with the file."""


def parse(content: bytes) -> Notebook:
    """A notebook whose cells each have a `cell_type`, and a `source` that is one string."""
    if not content.strip():
        raise NotANotebook(_("the file is empty"))
    try:
        notebook = json.loads(content)
    except (ValueError, RecursionError) as error:
        started_well = content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{")
        raise NotANotebook(
            _("the file is cut short or damaged") if started_well else _("it is not a notebook")
        ) from error
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise NotANotebook(_("it is not a notebook"))
    for cell in cells:
        source = cell.get("source") or ""
        joined = "".join(map(str, source)) if isinstance(source, list) else str(source)
        cell["source"] = joined.encode(errors="replace").decode()  # JSON can hold half a surrogate pair.
        cell.setdefault("cell_type", "raw")
    return notebook


def read(path: Path) -> Notebook:
    return parse(path.read_bytes())


def read_or_stop(path: Path) -> Notebook:
    """For a notebook that the command cannot go on without."""
    try:
        return read(path)
    except NotANotebook as problem:
        raise SetupError(f"{path} cannot be read: {problem}.") from None


def dumps(notebook: Notebook) -> str:
    """The text that Jupyter would save."""
    cells = [{**cell, "source": cell["source"].splitlines(keepends=True)} for cell in notebook["cells"]]
    return json.dumps({**notebook, "cells": cells}, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def code_of(notebook: Notebook) -> list[str]:
    return [cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"]


def fingerprint(notebook: Notebook) -> str:
    """Changes when any cell's text does, and not when the notebook is merely run."""
    sources = [cell["source"] for cell in notebook["cells"] if cell["source"].strip()]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:12]


def without_comments(source: str) -> str:
    """Going by the text, which unlike a syntax tree is the same on every version of Python."""
    return re.sub(r"(?m)^ *# .*\n?|  # .*$", "", source)


def language_of(notebook: Notebook) -> str:
    chosen = re.findall(
        r"""^[\w.]*set_language\(\s*["'](\w+)["']""", "\n".join(code_of(notebook)), re.MULTILINE
    )
    return chosen[-1] if chosen and chosen[-1] in languages() else ENGLISH
