"""Tells a notebook's lessons from its code, since names and metadata do not survive students."""

import re

from shared.catalogue import Catalogue

DEFINED = re.compile(r"^(?:async def|def|class) +(\w+)|^(\w+)\s*(?::[^=\n]+)?=(?!=)", re.MULTILINE)
CHECKED = re.compile(r"""^check\(\s*["'](\w+)["']""", re.MULTILINE)


def defined_in(source: str) -> set[str]:
    """Read from the text, so that a magic or a syntax error hides nothing."""
    return {name for pair in DEFINED.findall(source) for name in pair if name}


def lessons_in(cells: list[str], catalogue: Catalogue) -> list[str]:
    """Each lesson that is checked here or mostly defined here. Failing that, the one that comes nearest."""
    code, index = "\n".join(cells), catalogue.names
    defined, checked = defined_in(code), set(CHECKED.findall(code))
    shares = {lesson: len(defined.intersection(names)) / len(names) for lesson, names in index.items()}
    found = [lesson for lesson, names in index.items() if shares[lesson] > 0.5 or checked.intersection(names)]
    if found or checked:  # Checks that no lesson has are those of a lesson that is not loaded.
        return found
    return [lesson for lesson, share in shares.items() if 0 < share == max(shares.values())]


def unknown_exercises(cells: list[str], catalogue: Catalogue) -> list[str]:
    """Those that are checked here, and that no lesson has."""
    known = {name for names in catalogue.names.values() for name in names}
    return sorted(set(CHECKED.findall("\n".join(cells))) - known)
