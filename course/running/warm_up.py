"""Does once, before any fork, the work that libraries put off until their first use."""

import ast
import asyncio
import contextlib
import platform
import sys
from importlib import import_module

import anyio
from langchain.agents import create_agent
from langchain_core.tools import tool

from course import ipynb
from course.lessons import published
from course.running.jobs import Plan
from course.running.shell import QuietShell
from shared.checking.offline_guard import own_model_only
from shared.models import call, scripted_model
from shared.models.practice.words import lexicon
from shared.shop import Shop
from shared.tools import RECIPES, make_tools
from shared.translation import catalogue, languages, using_language

# Python specialises code that it has run a few times. Done here, no child has to.
ROUNDS = 4
LOADED_BY_MCP_ON_FIRST_USE = (
    "key_value.aio.stores.memory",
    "key_value.aio.adapters.pydantic",
    "fastmcp.server.context",
    "fastmcp.server.providers.prefab_payload",
    "fastmcp.server.providers.prefab_synthesis",
    "fastmcp.server.sessions",
    "fastmcp.server.transforms.catalog",
)
NEVER_USED = "rfc3987_syntax"
"""`jsonschema` loads it if it can, which takes over a second, for a format that MCP does not check."""


def warm_up(plan: Plan, shell: QuietShell) -> None:
    """Imports MCP and the sandbox if a lesson does, but never runs them: their threads would hang a fork."""
    sys.modules.setdefault(NEVER_USED, None)  # type: ignore[arg-type]
    for lesson in set(plan.lessons) & set(published()):
        for cell in ipynb.code_of(ipynb.read(published()[lesson])):
            imports = [
                node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Import | ast.ImportFrom)
            ]
            exec(compile(ast.Module(list(imports), []), lesson, "exec"), {})
    for name in plan.also_imports.split():
        with contextlib.suppress(ImportError):  # It may be a name in a module, which is imported by then.
            import_module(name)
    if "fastmcp" in sys.modules:
        import_module("course.crossing.mcp_tool")
        # Making a server starts nothing, but loads half a second of libraries.
        import_module("fastmcp").FastMCP("warm-up")
        for module in LOADED_BY_MCP_ON_FIRST_USE:
            import_module(module)
    for code in plan.languages:
        lexicon(code)
        with using_language(code):
            shop = Shop()
            make_tools(*RECIPES)
            if office := sys.modules.get("shared.tools.back_office"):
                office.back_office(shop)
    for code in languages():  # Some cases accept an answer in any of them.
        catalogue(code)
    anyio.run(anyio.sleep, 0)  # MCP and async streams would each load its backend.
    platform.platform()  # OpenAI's client asks for it, and the first call starts a process.

    for _round in range(ROUNDS):
        run_an_agent()
    asyncio.run(shell.run(shell.statements("pass")[0]))
    if plan.isolate:
        with contextlib.suppress(Exception):  # The first child says why not.
            from course.running.isolation import readable, syscall_rules

            readable(), syscall_rules()


def run_an_agent() -> None:
    @tool
    def double(number: int) -> int:
        """Double a number."""
        return 2 * number

    model = scripted_model(call("double", number=1), "2", call("double", number=2), "4")
    agent = create_agent(model, [double])
    with own_model_only():
        agent.invoke({"messages": [{"role": "user", "content": "1"}]})
        asyncio.run(agent.ainvoke({"messages": [{"role": "user", "content": "1"}]}))
