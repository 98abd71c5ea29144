"""Why a case cannot be run from outside."""

INSTRUCTOR_S = "<run_path>"
"""The module of a class or function in a file of cases."""


class CannotCross(Exception):
    """A case needs something that works only beside the answer."""


def is_ours(definition: object) -> bool:
    """Whether the instructor or the course wrote this class or function, and no library."""
    return str(getattr(definition, "__module__", "")).startswith((INSTRUCTOR_S, "shared."))
