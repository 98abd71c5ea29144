"""How a check, its hints and a lesson's progress look."""

from textwrap import indent

from shared.checking import Outcome, Result
from shared.translation import N_, _
from shared.views.blocks import Block, bar, card, code, folded, inline, paragraph, prose, row, table
from shared.views.catch_up import catch_up_advice

STATUS_WORDS = {
    "passed": N_("✓ passed"),
    "failed": N_("✗ not yet"),
    "not_started": N_("○ not started"),
    "missing": N_("○ not defined"),
}


def points_text(score: float, most: float) -> str:
    return _("Points: {score:g} of {most:g}", score=round(score, 2), most=most)


def _case_row(outcome: Outcome, title: str, why: str = "") -> Block:
    body = prose(title)
    if why:
        body = Block(
            f'{body.html}\n<span class="why">{prose(why).html}</span>', f"{title}\n{indent(why, '    ')}"
        )
    return row("✓" if outcome.passed else "○" if outcome.skipped else "✗", body)


def case_rows(outcomes: list[Outcome]) -> list[Block]:
    """Every failed case says what it tried. One mistake often fails several, so each problem is told once."""
    rows = []
    first_to_have: dict[str, Outcome] = {}
    previous = None
    for outcome in outcomes:
        if outcome.private:
            rows.append(_case_row(outcome, _("One of the instructor's own cases")))
            continue
        problem = outcome.message.removeprefix(outcome.tried).strip()
        first = first_to_have.setdefault(problem, outcome)
        if outcome.passed:
            why = ""
        elif first is outcome:
            why = outcome.message
        elif outcome.skipped:
            why = _("Not tried.")
        elif problem == previous:
            why = f"{outcome.tried} {_('The same problem as in the case above.')}"
        else:
            why = f"{outcome.tried} {_('The same problem as in “{case}”.', case=first.title)}"
        rows.append(_case_row(outcome, outcome.title, why.strip()))
        previous = problem
    return rows


def result_card(result: Result, has_hints: bool) -> Block:
    values = {
        "name": result.name,
        "total": len(result.outcomes),
        "points": points_text(result.score, result.max_score),
    }
    if result.status == "passed":
        return card(_("✓ `{name}` passes every case. {points}", **values), tone="good")
    stuck = _('Stuck? Run `hint("{name}")` in a new cell.', name=result.name)
    more = [paragraph(prose(stuck))] if has_hints else []
    if result.status == "missing":
        return card(f"○ `{result.name}`", paragraph(prose(result.message)), catch_up_advice())
    if "`NameError: " in result.message:  # It may need a cell that this kernel has not run.
        more.append(catch_up_advice())
    if result.status == "not_started":
        return card(_("○ `{name}`: not started", **values), paragraph(prose(result.message)), *more)
    if not result.outcomes:
        return card(f"✗ `{result.name}`", paragraph(prose(result.message)), tone="bad")
    passed = sum(outcome.passed for outcome in result.outcomes)
    return card(
        _("✗ `{name}`. Cases passed: {passed} of {total}. {points}", passed=passed, **values),
        *case_rows(result.outcomes),
        *more,
        tone="bad",
    )


def hints_card(name: str, hints: list[str]) -> Block:
    """The first hint is open, and each one holds the next, closed."""
    rest: list[Block] = []
    for number, hint in reversed(list(enumerate(hints, 1))):
        summary = _("Hint {number} of {total}", number=number, total=len(hints))
        rest = [folded(summary, paragraph(prose(_(hint))), *rest, opened=number == 1)]
    body = rest or [paragraph(prose(_("This edition has no hints.")))]
    return card(_("Hints for `{name}`", name=name), *body, tone="info")


def board(lesson: str, results: list[Result]) -> Block:
    """An answer that this kernel has not run may be right, so it gets no score, and the lesson no total."""
    score, most = sum(r.score for r in results), sum(r.max_score for r in results)
    rows = [
        [code(r.name), _(STATUS_WORDS[r.status]), f"{r.score:g} / {r.max_score:g}" * (r.status != "missing")]
        for r in results
    ]
    exercises = table([_("Exercise"), _("Status"), _("Points")], rows)
    waiting = next((r.name for r in results if r.status != "passed"), None)
    then = paragraph(
        prose(_("Next: `{name}`", name=waiting) if waiting else _("Lesson complete. Well done!"))
    )
    if any(r.status == "missing" for r in results):
        return card(f"`{lesson}`", exercises, then, catch_up_advice(), tone="info")
    return card(
        f"`{lesson}`",
        paragraph(inline(bar(score, most), points_text(score, most))),
        exercises,
        then,
        tone="info" if waiting else "good",
    )
