"""Imported by the fork server, so that every notebook starts with its libraries loaded and warm."""

import contextlib
import gc
import os

from course.running.jobs import PLAN_VARIABLE, Plan

if PLAN_VARIABLE in os.environ:
    gc.disable()  # Before the libraries load: collecting meanwhile takes a third of the time, and frees little.

    from course.running import child  # noqa: F401  (It is what each fork runs.)
    from course.running.session import prepare
    from course.running.warm_up import warm_up

    plan = Plan.from_json(os.environ.pop(PLAN_VARIABLE))
    # A failure here happens again in the first child, which can report it.
    with contextlib.suppress(Exception), contextlib.redirect_stderr(None):
        warm_up(plan, prepare(plan).shell)
    gc.freeze()
    gc.set_threshold(20_000)  # A child lives for under a second, and makes little garbage.
    gc.enable()
