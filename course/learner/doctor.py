"""`course doctor`."""

import os
import platform
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import partial
from importlib import import_module
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.request import getproxies

from course import ipynb
from course.learner.jupyter import own_jupyter_environment
from course.learner.workspace import Workspace
from course.work.walk import is_litter
from shared import settings, tracing
from shared.settings import SetupError, environment_of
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
STEERS_THE_COURSE = re.compile(
    r"COURSE_MODEL?|OTEL_SDK_DISABLED|OTEL_TRACES_SAMPLER|OLLAMA_HOST"
    r"|(OPENAI|ANTHROPIC|GOOGLE_GEMINI)_(BASE_URL|API_BASE|API_URL|PROXY)"
)
FINE, NOTE, FAULT = "✓", "!", "✗"
Findings = Iterator[tuple[str, str]]


def _python() -> Findings:
    yield FINE, f"Python {platform.python_version()}"


def _packages() -> Findings:
    broken = {}
    for package in PACKAGES:
        try:
            import_module(package)
        except Exception as error:
            broken[package] = error
    if not broken:
        yield FINE, _("The course's packages are installed.")
        return
    # `start.py` removes this variable, but the command can be run without it.
    fix = (
        _("PYTHONPATH puts other packages first: unset it, or use `python start.py`.")
        if os.environ.get("PYTHONPATH")
        else _("Delete the .venv folder, and run `python start.py`.")
    )
    for package, reason in broken.items():
        yield FAULT, _("{name} cannot be imported ({reason}).", name=package, reason=reason) + f" {fix}"


def _notebooks_in(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".ipynb"))


def _shadows(root: Path) -> Findings:
    taken = {*sys.stdlib_module_names, *packages_distributions(), "course", "shared"}
    folders = {root, *(notebook.parent for notebook in _notebooks_in(root))}
    modules = [
        path
        for folder in sorted(folders - {settings.ROOT})
        for path in [*folder.glob("*.py"), *(one.parent for one in folder.glob("*/__init__.py"))]
        if path.stem in taken
    ]
    for path in modules:
        yield FAULT, _("{path} hides the module `{name}`: give it another name.", path=path, name=path.stem)
    if not modules:
        yield FINE, _("No file of yours hides a module.")


def _kernels(root: Path) -> Findings:
    from jupyter_client.kernelspec import KernelSpecManager

    with environment_of(own_jupyter_environment()):
        specs = KernelSpecManager().get_all_specs()
    # Jupyter replaces a bare `python` with its own interpreter.
    programs = {name: Path(one["spec"]["argv"][0]) for name, one in specs.items() if one["spec"]["argv"]}
    foreign = {
        name
        for name, program in programs.items()
        if program.is_absolute() and program.parent != Path(sys.executable).parent
    }
    if "python3" in foreign:
        folder = specs["python3"]["resource_dir"]
        yield FAULT, _("The python3 kernel uses another Python: delete {folder}.", folder=folder)
    else:
        yield FINE, _("The notebook kernel uses this Python.")
    for path in _notebooks_in(root):
        with suppress(ipynb.NotANotebook, OSError, KeyError, TypeError):
            if (name := ipynb.read(path)["metadata"]["kernelspec"]["name"]) in foreign - {"python3"}:
                advice = _(
                    "{path} opens on the kernel `{name}`, of another Python: "
                    "in the Kernel menu, change to Python 3 (ipykernel), and save.",
                    path=path,
                    name=name,
                )
                yield FAULT, advice


def _shell() -> Findings:
    """Names only, since a value may hold a key."""
    from shared.models.env_file import only_in_the_shell, overruled

    if names := [name for name in overruled() if not name.startswith(tracing.PREFIXES)]:
        yield NOTE, _("Your shell also sets {names}, and wins over .env.", names=", ".join(names))
    if names := only_in_the_shell(sorted(filter(STEERS_THE_COURSE.fullmatch, os.environ))):
        advice = _(
            "Your shell sets {names}, which changes how the course runs. If you did not mean that, unset it.",
            names=", ".join(names),
        )
        yield NOTE, advice
    if tracing.asked_for():
        yield NOTE, _(".env turns tracing on, so your notebooks send their runs to LangSmith.")
    elif names := tracing.IN_THE_SHELL:
        advice = _(
            "Your shell sets {names}, which the course ignores: only .env can turn tracing on.",
            names=", ".join(names),
        )
        yield NOTE, advice


def _proxies() -> Findings:
    from shared.models.proxies import refuse_unusable

    found = getproxies()
    for scheme in filter(found.get, ("http", "https", "all")):
        name = f"{scheme.upper()}_PROXY"
        try:
            refuse_unusable(name, found[scheme])
        except SetupError as error:
            yield FAULT, str(error)
        else:
            yield NOTE, _("A proxy is set ({name}). Requests to a hosted model go through it.", name=name)


def _model() -> Findings:
    from shared.models.choose import chosen_model

    path, choice = ", ".join(map(str, settings.env_files())), chosen_model()
    source = (
        _("Settings come from {path}.", path=path)
        if path
        else _("There is no .env file, and none is needed.")
    )
    answering = (
        _("Answering: `{name}`, a real model", name=choice) if choice else _("Answering: the practice model")
    )
    yield FINE, f"{source} {answering}"
    yield FINE, _try_the_model()


def _try_the_model() -> str:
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


def doctor(folder: Path | None = None, lang: str | None = None) -> None:
    workspace = Workspace.open(folder, lang)
    if folder and not folder.is_dir():
        raise SetupError(_("There is no folder {folder}.", folder=folder))
    root = workspace.root
    steps: list[Callable[[], Findings]] = [
        _python,
        _packages,
        partial(_shadows, root),
        partial(_kernels, root),
    ]
    faults = []
    # From where the notebooks are, since a `.env` beside them counts.
    with chdir(next((one for one in (workspace.folder, root) if one.is_dir()), Path.cwd())):
        for step in [*steps, _shell, _proxies, _model]:
            try:
                for mark, words in step():
                    if mark == FAULT:
                        faults.append(words)
                    else:
                        print(mark, words, flush=True)
            except Exception as error:
                faults.append(str(error))
    if faults:
        sys.exit("\n".join(f"{FAULT} {words}" for words in dict.fromkeys(faults)))
