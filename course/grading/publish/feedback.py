"""What a student gets: all of their own code, and what failed. No solution, and nothing of a private case."""

import re
from collections.abc import Iterator
from functools import cache

from course import ipynb
from course.grading.publish.page import heading, page
from course.grading.records import Mark, Record
from course.lessons import published_notebook
from course.work.recognise import defined_in
from shared.checking import Result
from shared.translation import ENGLISH, _, using_language
from shared.views.blocks import (
    Block,
    bar,
    bundle,
    card,
    folded,
    inline,
    listing,
    paragraph,
    prose,
    row,
    text,
)
from shared.views.results import STATUS_WORDS, case_rows, points_text


@cache
def _published_cells(lesson: str, language: str) -> set[str]:
    return {cell.strip() for cell in ipynb.code_of(published_notebook(lesson, language))}


def _code(summary: str, sources: list[str], opened: bool) -> list[Block]:
    shown = folded(summary, *map(listing, sources), opened=opened)
    return [Block(shown.html, "\n\n".join([f"{summary}:", *sources]))] if sources else []


def _exercise_card(mark: Mark, result: Result, sources: list[str]) -> Block:
    score = mark.score_of(result)
    is_set = not mark.set_scores.keys().isdisjoint(["", result.name])
    parts = [f"`{result.name}`", _(STATUS_WORDS[result.status]), points_text(score, result.max_score)]
    rows = case_rows(result.outcomes)
    if is_set and result.status != "passed":
        parts[1:] = [_("scored by your instructor"), *(parts[2:] if result.name in mark.set_scores else [])]
    elif not rows:
        rows = [paragraph(prose(result.message))]
    full = score == result.max_score
    code = _code(_("Your code"), sources, opened=not full)
    return card(" · ".join(parts), *rows, *code, tone="good" if full else "" if is_set else "bad")


def _work(mark: Mark) -> Iterator[Block]:
    cells = [cell for cell in mark.attempt.file.cells() if cell.strip()] if mark.attempt else []
    defined = {cell: defined_in(cell) for cell in cells}
    for result in mark.results if mark.attempt else []:
        yield _exercise_card(mark, result, [cell for cell in cells if result.name in defined[cell]])
    if attempt := mark.attempt:
        ours, answers = _published_cells(attempt.lesson, mark.language), {r.name for r in mark.results}
        others = [cell for cell in cells if cell.strip() not in ours and answers.isdisjoint(defined[cell])]
        blocks = _code(_("Your other code"), others, opened=False)
        for path, module in attempt.modules.items():
            blocks += _code(path, [module.code().decode(errors="replace")], opened=False)
        if blocks:
            yield card("", *blocks)


def _section(mark: Mark) -> Iterator[Block]:
    file_name = mark.file.rpartition("/")[2]
    yield heading(mark.lesson or file_name)
    if mark.score is None or mark.max_score is None:
        summary = text(_("Your instructor will look at this file before it gets a score."))
    else:
        summary = inline(bar(mark.score, mark.max_score), points_text(mark.score, mark.max_score))
    notes = [review.why for review in mark.reviews if review.kind == "unreadable"] + mark.notes
    if mark.is_untouched:
        notes.append(_("This notebook is as it was published. Was the work saved?"))
    rows = [row(_("File"), text(file_name))] if file_name else []
    rows += [
        row(_("Note"), text(note)) for note in ([_("It was handed in late.")] if mark.late else []) + notes
    ]
    rows += [row(_("Comment"), text(comment)) for comment in mark.comments]
    yield card("", paragraph(summary), *rows, tone="info")
    yield from _work(mark)


def _feedback(record: Record) -> tuple[str, str, list[Block]]:
    language = record.marks[0].language if record.marks else ENGLISH
    with using_language(language):
        title = _("Feedback for {student}", student=record.name)
        blocks = [card("", row(_("Comment"), text(comment)), tone="info") for comment in record.comments]
    for mark in record.marks:
        with using_language(mark.language):
            blocks += _section(mark)
    return title, language, blocks


def feedback_page(record: Record) -> str:
    title, language, blocks = _feedback(record)
    return page(title, language, *blocks)


def feedback_text(record: Record) -> str:
    title, _language, blocks = _feedback(record)
    return "\n\n".join([title, *(block.plain for block in blocks)])


def feedback_notebook(record: Record) -> str:
    """The page as a cell's output, which shows without a kernel, and where students' text stays text."""
    title, _language, blocks = _feedback(record)
    # Jupyter drops the stylesheet of a notebook that it does not trust, so lines must be drawn without it.
    html = "<hr>".join(block.html for block in [heading(title), *blocks])
    html = re.sub(r"<pre>.*?</pre>|\n", lambda it: "<br>" if it[0] == "\n" else it[0], html, flags=re.DOTALL)
    shown = bundle(Block(html, feedback_text(record)))
    output = {"output_type": "display_data", "metadata": {}, "data": shown}
    cell = {"cell_type": "code", "id": "feedback", "source": "", "metadata": {}, **ipynb.NOT_RUN}
    cells = [cell | {"outputs": [output]}]
    return ipynb.dumps({"cells": cells, "metadata": ipynb.METADATA, "nbformat": 4, "nbformat_minor": 5})
