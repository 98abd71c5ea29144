"""Turns a solved notebook into the learner's, by cutting out what lies between the solution markers."""

import re

from course import ipynb, versions
from shared.settings import SetupError

BEGIN, END, STARTER = "# BEGIN SOLUTION", "# END SOLUTION", "# STARTER:"
SOLUTION = re.compile(rf"^([ \t]*){BEGIN}[ \t]*\n(.*?)^[ \t]*{END}[ \t]*$", re.MULTILINE | re.DOTALL)
ANY_MARKER = re.compile(r"#+\s*(BEGIN|END)\s+SOLUTION", re.IGNORECASE)


def starter_source(source: str) -> str:
    """Each solution becomes its `# STARTER:` lines, or `todo()` if it has none."""

    def blank(match: re.Match[str]) -> str:
        indent, solution = match.groups()
        lines = re.findall(rf"^[ \t]*{STARTER} ?(.*)$", solution, re.MULTILINE) or ["todo()"]
        return "\n".join((indent + line).rstrip() for line in lines)

    starter = SOLUTION.sub(blank, source)
    if ANY_MARKER.search(starter):
        raise SetupError(f"A cell's `{BEGIN}` and `{END}` lines do not pair up, in:\n{source}")
    return starter


def starter_notebook(solved: ipynb.Notebook, version: str = "") -> ipynb.Notebook:
    """A translation is given the `version` of its English."""
    cells: list[ipynb.Cell] = [
        {**cell, "source": starter_source(cell["source"]), "metadata": {}, **ipynb.NOT_RUN}
        if cell["cell_type"] == "code"
        else cell
        for cell in solved["cells"]
    ]
    starter = {**solved, "cells": cells}
    stamps = {
        versions.VERSION: version or versions.code_version(starter),
        versions.FINGERPRINT: ipynb.fingerprint(starter),
    }
    return {**starter, "metadata": ipynb.METADATA | stamps}
