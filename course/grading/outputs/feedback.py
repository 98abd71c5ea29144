"""The page that a student gets: their code and what failed. No solution, and nothing of a private case."""

from collections.abc import Iterator

from course.grading.marks import Work
from course.grading.outputs.page import heading, page
from course.running.cells import names_in
from shared.checking import Outcome, Result
from shared.translation import _, using_language
from shared.views.blocks import Block, bar, card, folded, inline, listing, paragraph, prose, row, text
from shared.views.results import STATUS_WORDS, points_text

LONGEST_CODE = 20_000


def case_text(outcome: Outcome) -> str:
    if outcome.private:
        return _("One of the instructor's own cases")
    return outcome.title if outcome.passed else f"{outcome.title}\n{outcome.message}"


def _exercise_card(result: Result, score: float, cells: list[str]) -> Block:
    title = f"`{result.name}` · {_(STATUS_WORDS[result.status])} · {points_text(score, result.max_score)}"
    rows = [row("✓" if o.passed else "✗", prose(case_text(o))) for o in result.outcomes]
    theirs = [cell for cell in cells if result.name in cell and result.name in names_in(cell).binds][-1:]
    passed = result.status == "passed"
    code = [folded(_("Your code"), listing(cell[:LONGEST_CODE]), opened=not passed) for cell in theirs]
    return card(title, *(rows or [paragraph(prose(result.message))]), *code, tone="good" if passed else "bad")


def _section(work: Work) -> Iterator[Block]:
    mark = work.mark
    yield heading(mark.lesson or mark.file)
    if mark.score is None or mark.max_score is None:
        summary = text(_("Your instructor will look at this file, because it could not be graded."))
    else:
        summary = inline(bar(mark.score, mark.max_score), points_text(mark.score, mark.max_score))
    rows = [row(_("File"), text(mark.file.rsplit("/", 1)[-1]))]
    rows += [row(_("Note"), text(note)) for note in [*[_("It was handed in late.")] * mark.late, *mark.notes]]
    rows += [row(_("Comment"), text(comment)) for comment in mark.comments]
    yield card("", paragraph(summary), *rows, tone="info")
    scores = {exercise.name: exercise.score for exercise in mark.exercises}
    for result in work.results:
        yield _exercise_card(result, scores[result.name], work.cells)


def feedback_page(works: list[Work]) -> str:
    blocks: list[Block] = []
    for work in works:
        with using_language(work.mark.language):
            blocks += _section(work)
    first = works[0].mark
    with using_language(first.language):
        return page(
            _("Feedback for {student}", student=first.student.name_on_roster or first.student.name),
            first.language,
            *blocks,
        )
