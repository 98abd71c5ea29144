"""After Run All, any cell can be run again, and shows what it showed the first time."""

import os
import re

import nbformat
import pytest
from nbclient import NotebookClient

from course import ipynb
from course.lessons import SOLUTIONS
from shared.delivery import environment_for
from tests.commands import each_lesson_weekly_but

IDS_AND_TIMES = r"call_\w+|\b[0-9a-f][0-9a-f-]{15,}|[█·]+ \| \d+|passed in [\d.]+s"
# These count what later cells have really changed.
COUNTS = r"(Ana's thread|pasted in|Reviews): \d+"
VARYING = re.compile(f"{IDS_AND_TIMES}|{COUNTS}")
# These cells show a model's latest requests, or whether an approval is still waiting.
SHOWS_THE_PRESENT = re.compile(r"\Ashow_requests\(model\)\Z|aget_state\(thread\)")


def shown(cell):
    pieces = (one.get("text") or one.get("data", {}).get("text/plain") or one.ename for one in cell.outputs)
    return VARYING.sub("…", "\n".join(pieces))


@pytest.mark.parametrize("lesson", each_lesson_weekly_but("01", "09", "10", "13"))
def test_each_cell_shows_the_same_again(tmp_path, lesson):
    """From the bottom up, so that no cell is helped by the ones above it."""
    sources = ipynb.code_of(ipynb.read(SOLUTIONS / f"{lesson}.ipynb"))
    cells = [nbformat.v4.new_code_cell(source) for source in [*sources, *reversed(sources)]]
    options = {"allow_errors": True, "coalesce_streams": True, "extra_arguments": ["--log-level=ERROR"]}
    NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300, **options).execute(
        cwd=str(tmp_path), env={**os.environ, **environment_for("test solved")}
    )
    assert [cell.source for cell in cells for one in cell.outputs if one.output_type == "error"] == []
    differences = [
        f"{source}\n--- first\n{shown(first)}\n--- again\n{shown(again)}"
        for source, first, again in zip(sources, cells, reversed(cells), strict=False)
        if shown(first) != shown(again) and not SHOWS_THE_PRESENT.search(source)
    ]
    assert not differences, "\n\n".join(differences)
