"""Sends traces only if the course's own `.env` asks for that, whatever the shell says."""

import io
import os
import sys
from pathlib import Path

from shared import settings
from shared.delivery import NO_TRACING, delivery

PREFIXES = ("LANGSMITH_", "LANGCHAIN_")
SWITCHES = (
    *(prefix + name for prefix in PREFIXES for name in ("TRACING", "TRACING_V2")),
    "LANGCHAIN_HANDLER",
    "FASTAPI_OTEL_AUTO_CONFIGURE",
)
IN_THE_SHELL = [name for name in SWITCHES if os.environ.get(name, "").lower() not in ("", "0", "false")]


def asked_for() -> dict[str, str]:
    """LangSmith's settings, if they turn it on. A `.env` above the course's folder is another project's."""
    from dotenv import dotenv_values

    values: dict[str, str] = {}
    for path in reversed(settings.env_files()):
        if path.parent == Path.cwd() or path.is_relative_to(settings.ROOT):
            found = dotenv_values(stream=io.StringIO(path.read_text("utf-8-sig", errors="replace")))
            values |= {name: value for name, value in found.items() if value and name.startswith(PREFIXES)}
    return values if any(values.get(name) == "true" for name in SWITCHES) else {}


def settle() -> None:
    """Only a learner's kernel reads `.env`, so that no key reaches a process that grades."""
    for name in SWITCHES:
        os.environ.pop(name, None)
    if not delivery().may_trace:
        os.environ.update(NO_TRACING)
    elif "ipykernel" in sys.modules and not os.environ.get("PYTHON_DOTENV_DISABLED"):
        os.environ.update(asked_for())
    if langsmith := sys.modules.get("langsmith.utils"):
        langsmith.get_env_var.cache_clear()
