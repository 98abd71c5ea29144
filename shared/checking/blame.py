"""Explains an exception by the learner's line, not ours."""

import os
import sysconfig
import traceback

from shared.checking.trial import Failure
from shared.errors import error_text, root_of
from shared.settings import PACKAGE, ROOT, SetupError
from shared.translation import _

_LIBRARIES = {sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}
_LIBRARIES |= {str(PACKAGE), str(ROOT / "course")}
NOT_THE_LEARNERS = (*(folder + os.sep for folder in _LIBRARIES), "<frozen ", "<string>")


def is_the_learners(filename: str) -> bool:
    return not filename.startswith(NOT_THE_LEARNERS)


def learner_line(error: BaseException, case_file: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if f.line and f.filename != case_file and is_the_learners(f.filename)]
    return str(theirs[-1].line)[:200] if theirs else ""


def _nests_messages(value: object) -> bool:
    inner = [item for item in value if isinstance(item, list)] if isinstance(value, list) else []
    return any(hasattr(one, "content") for item in inner for one in item)


def _was_given_nested_messages(error: BaseException) -> bool:
    """LangChain takes the inner list for a role and a text, so its own error depends on that list's length."""
    return any(
        frame.f_globals.get("__name__") == "langchain_core.messages.utils"
        and any(map(_nests_messages, frame.f_locals.values()))
        for frame, _line in traceback.walk_tb(error.__traceback__)
    )


def explain(error: BaseException, case_file: str) -> str:
    error = root_of(error)
    if isinstance(error, Failure | SetupError):
        return str(error)
    if _was_given_nested_messages(error):
        return _(
            "Your list of messages has another list inside it. `append` adds a list as one item: "
            "use `extend` or `+=` to add each of its messages."
        )
    said = f"{type(error).__name__}: {error_text(error)}".removesuffix(": ").replace("`", "'")
    if line := learner_line(error, case_file):
        return _("Your line `{line}` raised `{error}`", line=line.replace("`", "'"), error=said)
    if "Request' object has no attribute" in said:
        return _("Your hook returned the request. Pass that to `handler`, and return what it gives back.")
    if "NoneType" in said:
        return _(
            "LangChain got `None` from your code, and raised `{error}`. Is a `return` missing?", error=said
        )
    return _("Using your answer raised `{error}`", error=said)
