"""`course export`."""

import re
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import packages_distributions, version
from pathlib import Path
from string import Template

from course.exporting.answers import OWN_AGENT, SERVING, Taken, saved_answers
from course.exporting.modules import agent_modules, scripted_model_module, turns_module
from course.exporting.slicing import PACKAGE
from course.learner.workspace import Workspace
from course.lessons import EXPORTED_PROJECT
from shared import settings
from shared.settings import SetupError
from shared.translation import _

TEMPLATE = ".template"
"""Ends the name of a file that tools would act on if it lay here under its own."""
ALWAYS_NEEDED = (
    *("aiosqlite", "fastapi", "filelock", "httpx2", "langchain", "langchain-core", "langchain-openai"),
    *("langgraph", "langgraph-checkpoint-sqlite", "pydantic", "python-dotenv", "starlette", "uvicorn"),
)


def _requirement(name: str) -> str:
    return f"{name}>={version(name).partition('+')[0]}"


def _requirements(answers: Iterable[Taken]) -> str:
    imported = {name.partition(".")[0] for one in answers for part in one.parts for name in part.imports()}
    others = (
        imported - sys.stdlib_module_names - {"shared"} - {name.replace("-", "_") for name in ALWAYS_NEEDED}
    )
    providers = packages_distributions() if others else {}  # It takes a second.
    # A module that no installed package has is left out: a package of that name may be anybody's.
    names = {*ALWAYS_NEEDED, *(name for module in others for name in providers.get(module, []))}
    return "\n".join(
        f'    "{_requirement(name)}",' for name in sorted({re.sub("_", "-", n).lower() for n in names})
    )


def _files_in(folder: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".py", ".html", ".css", ".js", ".json", TEMPLATE):
            name = path.relative_to(folder).as_posix().removesuffix(TEMPLATE)
            yield prefix + name, path.read_text(encoding="utf-8")


def project_files(answers: dict[str, Taken]) -> dict[str, str]:
    files = dict(_files_in(EXPORTED_PROJECT))
    files |= _files_in(settings.PACKAGE / "service", f"{PACKAGE}/service/")
    files |= agent_modules(answers[OWN_AGENT])
    files[f"{PACKAGE}/turns.py"] = turns_module(answers[SERVING])
    files["tests/scripted_model.py"] = scripted_model_module()
    files["pyproject.toml"] = Template(files["pyproject.toml"]).substitute(
        needed=_requirements(answers.values())
    )
    if briefs := answers[OWN_AGENT].briefs:
        for name, text in _files_in(settings.PACKAGE / "briefs"):
            if name.removesuffix(".py") in {*briefs, "stand_ins"}:
                files[f"{PACKAGE}/briefs/{name}"] = text
        files[f"{PACKAGE}/briefs/__init__.py"] = '"""Sample data, and a stand-in for the outside API."""\n'
    return files


def _require_empty(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise SetupError(_("{folder} is already in use. Choose a new or empty folder.", folder=target))


def export(target: Path, folder: Path | None, lang: str | None) -> None:
    workspace = Workspace.open(folder, lang)
    _require_empty(target)
    answers = saved_answers(workspace)
    files = project_files(answers)
    _require_empty(target)
    for name, text in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        with (target / name).open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    print(_("Your answers came from {names}.", names=", ".join(one.path for one in answers.values())))
    print(_("✓ Your project is in {folder}. Its README.md says how to run it.", folder=target))
