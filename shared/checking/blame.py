"""Explains an exception by the learner's line, not ours."""

import os
import sysconfig
import traceback

from shared.checking.trial import Failure
from shared.errors import error_text, root_of
from shared.settings import PACKAGE, SetupError
from shared.translation import _

_LIBRARIES = {sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")} | {str(PACKAGE)}
NOT_THE_LEARNERS = (*(folder + os.sep for folder in _LIBRARIES), "<frozen ", "<string>")


def is_the_learners(filename: str) -> bool:
    return not filename.startswith(NOT_THE_LEARNERS)


def learner_line(error: BaseException, case_file: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if f.line and f.filename != case_file and is_the_learners(f.filename)]
    return str(theirs[-1].line)[:200] if theirs else ""


def explain(error: BaseException, case_file: str) -> str:
    error = root_of(error)
    if isinstance(error, Failure | SetupError):
        return str(error)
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
