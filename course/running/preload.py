"""Imported by the fork server, so that every notebook starts with its libraries loaded and warm."""

import contextlib
import gc
import json
import os

from course.running import child
from course.running.jobs import PLAN_VARIABLE, Plan

if PLAN_VARIABLE in os.environ:
    gc.disable()
    # A failure here happens again in the first child, which can report it.
    with contextlib.suppress(Exception), contextlib.redirect_stderr(None):
        child.prepare(Plan(**json.loads(os.environ.pop(PLAN_VARIABLE))), warm_up=True)
    gc.freeze()
    gc.enable()
