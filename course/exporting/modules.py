"""The project's own modules: the learner's code, and the scripted model."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from course.exporting.answers import AGENT_NAMES, Taken
from course.exporting.slicing import (
    DEFINITIONS,
    PACKAGE,
    CodePart,
    ImportNode,
    bound_by,
    module_text,
    needed_for,
    parts_of,
)
from shared import settings

ABOUT = {
    "tools": "The agent's tools, and where their data is.",
    "middleware": "The agent's guards.",
    "agent": "Who may use what, and the agent itself.",
    "turns": "The rules of a conversation, which `service/conversations.py` calls.",
}
SCRIPTED_FILES = ("turns", "rejections", "wire", "offline", "log")
SCRIPTED_NAMES = ("scripted_model", "call", "raw_call", "http_error", "sent", "offered", "system_text")
IN_ENGLISH = "def _(message: str, /, **values: object) -> str:\n    return message.format(**values)"
WITH_NO_SHORT_CUT = (
    "def quick_model_behind(transport: Any, name: str, metadata: dict[str, Any]) -> ChatOpenAI:\n"
    "    return model_behind(transport, name, metadata=metadata)"
)
"""The course's own is quicker for grading, and needs more of the course."""


def _with_the_brief_at_home(part: CodePart) -> CodePart:
    text = re.sub(r"\b(from|import) shared\.briefs\b", rf"\1 {PACKAGE}.briefs", part.text)
    return part if text == part.text else replace(part, text=text, node=ast.parse(text).body[0])


def _using(prefixes: tuple[str, ...], parts: list[CodePart]) -> set[str]:
    """The definitions, other than the builder, that use something imported from one of these modules."""
    imported = bound_by(p for p in parts if any(name.startswith(prefixes) for name in p.imports()))
    users = (p for p in parts if isinstance(p.node, DEFINITIONS) and p.mentions & imported)
    return bound_by(users) - {*AGENT_NAMES}


def _with_every_maker(names: Iterable[str], parts: list[CodePart]) -> list[CodePart]:
    """A name that is bound twice must not end up in two modules."""
    wanted = set(names)
    while True:
        found = [part for part in parts if part.binds & wanted]
        if (more := {name for part in found for name in part.binds | part.mentions}) <= wanted:
            return found
        wanted |= more


def agent_modules(taken: Taken) -> Iterator[tuple[str, str]]:
    """Each takes all that it needs and that no earlier one has, so that imports go one way."""
    parts = [_with_the_brief_at_home(part) for part in taken.parts]
    roots = {
        "tools": {"connect", *_using(("langchain.tools", "langchain_core.tools"), parts)},
        "middleware": _using(("langchain.agents.middleware",), parts),
        "agent": {*AGENT_NAMES},
    }
    home_of: dict[str, str] = {}
    for module, names in roots.items():
        own = [p for p in _with_every_maker(names, parts) if not isinstance(p.node, ImportNode)]
        own = [part for part in own if part.binds.isdisjoint(home_of)]
        used = {name for part in own for name in part.mentions}
        if module == "agent":
            used |= {*AGENT_NAMES} - {"connect"}  # The rest of the project looks for them here.
        borrowed = {name: home for name, home in home_of.items() if name in used}
        yield f"{PACKAGE}/{module}.py", module_text(ABOUT[module], own, parts, borrowed)
        home_of |= dict.fromkeys(bound_by(own), module)


def turns_module(taken: Taken) -> str:
    return module_text(ABOUT["turns"], taken.parts, taken.parts, {})


def scripted_model_module() -> str:
    """From the course's own files, so that it behaves as it did in the lessons."""
    sources = [
        (settings.PACKAGE / "models" / f"{name}.py").read_text(encoding="utf-8") for name in SCRIPTED_FILES
    ]
    parts = [
        p for p in parts_of([IN_ENGLISH, *sources]) if not any(n.startswith("shared.") for n in p.imports())
    ]
    [plain] = parts_of([WITH_NO_SHORT_CUT])
    parts = [replace(p, text=plain.text, node=plain.node) if p.binds == plain.binds else p for p in parts]
    needed = needed_for(SCRIPTED_NAMES, parts)
    about = "A model for tests: a real `ChatOpenAI` that plays a script, and rejects what OpenAI rejects."
    return module_text(about, needed, needed, {})
