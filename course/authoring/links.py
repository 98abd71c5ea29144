"""Links a lesson's prose to the docs: each glossary term's first use, and each page that it names.

An entry of the glossary is one line: its anchor, its names in bold, a colon, its meaning and its lesson. A word that
also has an everyday meaning ends with `<!-- only in 03 13 -->`, the lessons in which it is linked. If one of those
has it in bold, that is its first use as a term.
"""

import re
from dataclasses import dataclass

from course import ipynb
from course.lessons import in_language
from course.pages import GLOSSARY, docs_folder
from shared.translation import ENGLISH

ENTRY = re.compile(r'^<a id="([\w-]+)"></a>(.+?): .*?(?:<!-- only in ([\d ]+) -->)?$', re.MULTILINE)
NOT_PROSE = "|".join(
    [
        r"^ *```(?s:.*?)^ *```",
        r"^#+ .*",
        r"^ *</?(?:details|summary)\b.*(?:\n.+)*",  # Markdown starts again after a blank line.
        r"`[^`]+`",
        r"!?\[[^\]]*\]\([^)]*\)",
        r"</?\w[^>\n]*>|https?://\S+",
    ]
)
SOMEONE_ELSE_S_WORDS = r'\*\*.+?\*\*|"[^"\n]*"|«[^»\n]*»|“[^”\n]*”'
"""A button's label, or what a customer says."""


@dataclass(frozen=True)
class GlossaryTerm:
    anchor: str
    name: str
    only_in: list[str]

    @property
    def pattern(self) -> str:
        """Any of its words may be a plural."""
        words = (re.escape(word).replace("ón", "[óo]n") + "(?:e?s)?" for word in self.name.split())
        return " ".join(words)


def _page(name: str, language: str) -> str:
    """The way from a notebook to that page, in the notebook's language if it has been translated."""
    twin = in_language(docs_folder(), language) / name
    page = twin.relative_to(docs_folder()).as_posix() if twin.exists() else name
    return f"{'..' if language == ENGLISH else '../..'}/docs/{page}"


def glossary_terms(language: str) -> list[GlossaryTerm]:
    """The longest first, so that a "tool call" is not taken for a "tool"."""
    path = in_language(docs_folder(), language) / GLOSSARY
    terms = [
        GlossaryTerm(anchor, name, only_in.split())
        for anchor, names, only_in in ENTRY.findall(path.read_text(encoding="utf-8") if path.exists() else "")
        for name in re.findall(r"\*\*(.+?)\*\*", names)
    ]
    return sorted(terms, key=lambda term: -len(term.name))


def _with_pages_linked(source: str, language: str) -> str:
    def link(found: re.Match[str]) -> str:
        if named := re.fullmatch(r"`docs/([\w-]+\.md)`", found[0]):
            return f"[{found[0]}]({_page(named[1], language)})"
        return found[0]

    return re.sub(NOT_PROSE, link, source, flags=re.MULTILINE)


def linked(notebook: ipynb.Notebook, lesson: str, language: str) -> ipynb.Notebook:
    terms = glossary_terms(language)
    prose = "\n".join(cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "markdown")
    unlinked = {term.anchor for term in terms if not term.only_in or lesson[:2] in term.only_in}
    in_bold = {t.anchor for t in terms if t.only_in and re.search(rf"(?i)\*\*{t.pattern}\*\*", prose)}
    any_term = "|".join(f"(?P<term{n}>{term.pattern})" for n, term in enumerate(terms)) or "(?!)"
    uses = re.compile(
        rf"{NOT_PROSE}|(?P<bold>\*\*)?(?<![\w/-])(?:{any_term})(?![\w/-])(?(bold)\*\*)|{SOMEONE_ELSE_S_WORDS}",
        re.MULTILINE | re.IGNORECASE,
    )

    def link(use: re.Match[str]) -> str:
        anchor = terms[int(use.lastgroup.removeprefix("term"))].anchor if use.lastgroup else ""
        if anchor not in unlinked or (anchor in in_bold and not use["bold"]):
            return use[0]
        unlinked.remove(anchor)
        return f"[{use[0]}]({_page(GLOSSARY, language)}#{anchor})"

    cells = [
        {**cell, "source": uses.sub(link, _with_pages_linked(cell["source"], language))}
        if cell["cell_type"] == "markdown"
        else cell
        for cell in notebook["cells"]
    ]
    return {**notebook, "cells": cells}
