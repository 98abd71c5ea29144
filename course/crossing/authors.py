"""Who wrote a class or function. A copy of a library's data behaves like it, and a copy of anyone else's may not."""

import sys

from shared.checking.blame import is_the_learners

INSTRUCTOR_S = "<run_path>"
"""The module of a class or function in a file of cases."""


def is_ours(definition: object) -> bool:
    """The instructor's or the course's."""
    return str(getattr(definition, "__module__", "")).startswith((INSTRUCTOR_S, "shared."))


def is_the_students(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return kind.__module__ == "__main__" or (isinstance(file, str) and is_the_learners(file))
