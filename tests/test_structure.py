"""What keeps the code easy to change, and what it relies on that a library does not promise."""

import ast
import dataclasses
import re
import subprocess
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions

from course import ipynb
from course.lessons import EXPORTED_PROJECT, SOLUTIONS
from shared.models.local import engine
from shared.settings import ROOT
from tests.commands import thorough

PRODUCT = {
    path: ast.parse(path.read_bytes())
    for top in ("shared", "course")
    for path in (ROOT / top).rglob("*.py")
    if not path.is_relative_to(EXPORTED_PROJECT)
}


def imported_by(trees):
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def product_and_lessons():
    cells = (cell for path in SOLUTIONS.glob("*.ipynb") for cell in ipynb.code_of(ipynb.read(path)))
    return [*PRODUCT.values(), *map(ast.parse, cells)]


def in_a_new_process(source):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_package_that_is_imported_is_declared():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    declared += [*engine.ENGINE, *engine.CONVERTER]  # These are installed with the local model.
    declared += ["psycopg", "psycopg-pool"]  # Only an exported project runs on these, and it declares them.
    names = {re.match(r"[\w-]+", one)[0] for one in declared}
    modules = {name.partition(".")[0] for name in imported_by(product_and_lessons())}
    providers = packages_distributions()
    for module in modules - sys.stdlib_module_names - {"shared", "course"}:
        # A package may come in parts, as `fastmcp` does, or be for another system and not installed.
        fitting = [one.lower().replace("_", "-") for one in providers.get(module, [])]
        assert names & {*fitting, module.replace("_", "-")}, module


def test_nothing_private_and_no_mock_is_imported():
    others = {
        name for name in imported_by(product_and_lessons()) if not name.startswith(("shared", "course"))
    }
    assert [name for name in others if "._" in name or name.startswith("unittest")] == []


def test_no_request_is_overridden_with_the_deprecated_system_prompt():
    """LangChain says so only in a docstring, so no warning would show it."""
    calls = [node for tree in product_and_lessons() for node in ast.walk(tree) if isinstance(node, ast.Call)]
    overrides = [call for call in calls if getattr(call.func, "attr", "") == "override"]
    assert overrides and "system_prompt" not in {one.arg for call in overrides for one in call.keywords}


def test_a_class_s_name_means_one_thing():
    names = Counter(
        node.name for tree in PRODUCT.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_one_module_knows_the_mode():
    assert [path.name for path in PRODUCT if 'COURSE_MODE"' in path.read_text(encoding="utf-8")] == [
        "delivery.py"
    ]


def test_importing_the_course_hooks_into_nothing():
    in_a_new_process(
        "import logging, langchain_core.tracers.context as context\n"
        "def refuse(*args, **kwargs): raise AssertionError('A hook was registered.')\n"
        "context.register_configure_hook = refuse\n"
        "import shared.notebook, shared.checking.offline_guard, shared.rigs.agents\n"
        "assert not logging.getLogger('langchain_core.callbacks.manager').filters"
    )


def test_fastmcp_still_lets_the_wiretap_choose_the_session_class():
    """It exports neither name, and has no other way to see a session's streams."""
    from fastmcp.client.transports.base import TransportOptions, VersionAwareClientSession

    assert dataclasses.asdict(TransportOptions())["session_class"] is VersionAwareClientSession


@thorough
def test_the_warm_up_loads_what_mcp_would_load_in_every_child():
    """The fork server hides a failed warm-up, which would only make grading slow."""
    in_a_new_process(
        "import asyncio, sys, threading\n"
        "from course.running.session import prepare\n"
        "from course.running.jobs import Plan\n"
        "from course.running.warm_up import warm_up\n"
        "plan = Plan(('07_mcp',), ('en',))\n"
        "warm_up(plan, prepare(plan).shell)\n"
        "assert threading.active_count() == 1\n"
        "from fastmcp import Client, FastMCP\n"
        "before = set(sys.modules)\n"
        "async def talk():\n"
        "    async with Client(FastMCP('a')) as client: await client.list_tools()\n"
        "asyncio.run(talk())\n"
        "assert len(set(sys.modules) - before) < 10, set(sys.modules) - before"
    )


def test_lesson_17_s_checks_do_not_load_mcp():
    in_a_new_process(
        "import sys, shared.exercises.lesson_17_your_own_agent\nassert 'fastmcp' not in sys.modules"
    )
