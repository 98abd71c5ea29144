"""A lesson's page: what a learner's notebook shows, with the solved one's output, and answers folded."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from course import ipynb, versions
from course.authoring.starters import ANY_MARKER, BEGIN, STARTER, starter_source
from course.lessons import SOLUTIONS, in_language
from course.site.contents import SitePage
from course.site.listings import listing, picture
from course.site.prose import Prose
from shared.catalogue import COURSE
from shared.settings import ROOT, SetupError, edition
from shared.translation import _
from shared.views.blocks import STYLE
from shared.views.results import hints_card

CHECK = re.compile(r"""^check\(["'](\w+)["']\)""", re.MULTILINE)


def _notebook(page: SitePage) -> ipynb.Notebook:
    path = page.source if edition() else in_language(SOLUTIONS, page.language) / page.source.name
    notebook = ipynb.read_or_stop(path)
    if not versions.is_as_generated(notebook):
        raise SetupError(
            f"{path.relative_to(ROOT)} has been edited, and may hold someone's answers. Put back the published "
            "one, or release the edition to a new folder."
        )
    return notebook


def _output(output: dict[str, Any]) -> str:
    data = {kind: "".join(content) for kind, content in output.get("data", {}).items() if "text/" in kind}
    plain = data.get("text/plain") or "".join(output.get("text", ""))
    if "text/vnd.mermaid" in data:
        return picture(data["text/vnd.mermaid"], plain.replace("\n", ", "))
    if data.get("text/html", "").removeprefix(STYLE).startswith(("<style>", '<div class="tc ')):
        return re.sub(r"(?s)^<style>.*?</style>", "", data["text/html"])  # The site has it once.
    return f'<pre class="printed">{escape(plain.rstrip())}</pre>'


def _outputs(cell: ipynb.Cell) -> str:
    # A notebook that was run in an edition may show what an answer does.
    shown = "" if edition() else "".join(map(_output, cell["outputs"]))
    return f'<div class="output">{shown}</div>' if shown else ""


def _fold(kind: str, title: str, html: str) -> str:
    """Search would quote what is inside, so it is not searched."""
    return f'<details class="{kind}" data-search-exclude><summary>{escape(title)}</summary>{html}</details>'


def _without_markers(source: str) -> str:
    kept = (line for line in source.split("\n") if not ANY_MARKER.search(line) and STARTER not in line)
    return "\n".join(kept)


def _hints(source: str, lesson: str) -> Iterator[str]:
    for name in CHECK.findall(source):
        if name in COURSE.names.get(lesson, ()) and (hints := COURSE.find(name).hints):
            yield _fold("hints", _("Hints"), hints_card(name, hints).html)


def lesson_blocks(page: SitePage, prose: Prose) -> Iterator[str]:
    answer = ""  # It waits for its check, so that the hints come first.
    for cell in _notebook(page)["cells"]:
        source = cell["source"]
        if cell["cell_type"] == "markdown":
            yield prose.of(source, cell.get("attachments"))
        elif BEGIN in source:
            yield f'<div class="starter">{listing(starter_source(source))}</div>'
            answer += listing(_without_markers(source)) + _outputs(cell)
        elif CHECK.search(source):
            yield listing(source)
            yield from _hints(source, page.source.stem)
            if answer:
                yield _fold("answer", _("Answer"), answer + _outputs(cell))
            answer = ""
        elif cell["cell_type"] == "code" and source.strip():
            yield listing(source)
            yield _outputs(cell)
