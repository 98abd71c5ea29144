"""What the notebooks import. Each name loads on first use, so the `course` command starts at once."""

import sys
from importlib import import_module
from typing import Any

from shared import tracing

# Importing this package is the one thing that every lesson and command does, however it was started.
tracing.settle()
if sys.version_info >= (3, 12):
    import_module("shared.nested_loops").replace_nest_asyncio()

_HOMES = {
    "shared.checking": ["todo"],
    "shared.models": ["call", "get_model", "http_error", "raw_call", "scripted_model", "sent"],
    "shared.notebook": ["check", "hint", "progress", "which_model"],
    "shared.translation": ["set_language"],
    "shared.views.errors": ["show_error"],
    "shared.views.experiment": ["experiment"],
    "shared.views.model_button": ["local_model_button"],
    "shared.views.graph": ["show_graph"],
    "shared.views.stepper": ["stepper"],
    "shared.views.switchboard": ["switchboard"],
    "shared.views.tables": ["show_json", "show_table"],
    "shared.views.transcript": ["show", "show_requests"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'shared' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
