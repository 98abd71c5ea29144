"""`course doctor`."""

import platform
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from shared import settings
from shared.settings import SetupError
from shared.translation import _

PACKAGES = (
    "langchain.agents",
    "langgraph",
    "langchain_openai",
    "fastmcp",
    "jupyterlab",
    "ipywidgets",
    "pydantic_monty",
)


def _python() -> str:
    return f"Python {platform.python_version()}"


def _packages() -> str:
    try:
        for package in PACKAGES:
            import_module(package)
    except ImportError as error:
        raise SetupError(
            _(
                "{name} is missing or broken: delete the .venv folder, and run `python start.py`.",
                name=error.name,
            )
        ) from None
    return _("The course's packages are installed.")


def _kernel() -> str:
    from jupyter_client.kernelspec import get_kernel_spec

    spec = get_kernel_spec("python3")
    program = Path(spec.argv[0])
    # Jupyter replaces a bare `python` with its own interpreter.
    if program.is_absolute() and program.parent != Path(sys.executable).parent:
        raise SetupError(
            _("The python3 kernel uses another Python: delete {folder}.", folder=spec.resource_dir)
        )
    return _("The notebook kernel uses this Python.")


def _settings() -> str:
    from shared.models.choose import chosen_model
    from shared.models.env_file import overruled

    path, choice = ", ".join(map(str, settings.env_files())), chosen_model()
    source = (
        _("Settings come from {path}.", path=path)
        if path
        else _("There is no .env file, and none is needed.")
    )
    if choice and (names := overruled()):
        source += " " + _("Your shell also sets {names}, and wins over .env.", names=", ".join(names))
    return f"{source} " + (
        _("Answering: `{name}`, a real model", name=choice) if choice else _("Answering: the practice model")
    )


def _tool_call() -> str:
    from shared.models import get_model
    from shared.models.diagnosis import refuses_forcing
    from shared.tools import make_tools

    model, tools = get_model(), make_tools("add", "get_return_policy")

    def called(question: str, tool_choice: str | None = None) -> list[str]:
        reply = model.bind_tools(tools, tool_choice=tool_choice).invoke(question)
        return [call["name"] for call in reply.tool_calls]

    try:
        # The question points to the other tool, so only `tool_choice` can lead to this one.
        forced = called(_("What is 11 + 49?"), "get_return_policy")
    except Exception as error:
        if not refuses_forcing(error):
            raise
        if called(_("Look up the shop's return policy.")):
            return _(
                "The model made a tool call, but refuses a forced tool_choice. "
                "Lesson 04 will use the practice model."
            )
    else:
        if forced == ["get_return_policy"]:
            return _("The model made a tool call, and honours tool_choice.")
        if forced:
            return _(
                "The model made a tool call, but ignores tool_choice. Lesson 04 shows what that changes."
            )
    raise SetupError(_("The model answered, but made no tool call: choose a model that supports tools."))


def doctor() -> None:
    steps: list[Callable[[], str]] = [_python, _packages, _kernel, _settings, _tool_call]
    for step in steps:
        try:
            print(f"✓ {step()}", flush=True)
        except Exception as error:
            sys.exit(f"✗ {error}")
