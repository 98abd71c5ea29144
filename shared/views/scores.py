"""An evaluation's results: every verdict in a grid, and pass rates as a bar chart."""

from collections.abc import Iterable, Mapping

from shared.translation import _
from shared.views.blocks import Block, bar, card, code, inline, paragraph, put, table, text

Results = Mapping[str, Mapping[str, object]]
"""For each run, each scorer's verdict."""


def _scorers(evaluations: Iterable[Results]) -> list[str]:
    return list(
        dict.fromkeys(name for results in evaluations for marks in results.values() for name in marks)
    )


def _verdict(marks: Mapping[str, object], scorer: str) -> Block:
    if scorer not in marks:
        return text("-")
    mark, kind = ("✓", "yes") if marks[scorer] else ("✗", "no")
    return Block(f'<b class="verdict {kind}">{mark}</b>', mark)


def _rate(verdicts: list[object]) -> Block:
    passed = sum(map(bool, verdicts))
    rate = inline(bar(passed, len(verdicts)), f"{passed}/{len(verdicts)}")
    return Block(f'<div class="rate">{rate.html}</div>', rate.plain)


def scorecard(results: Results) -> Block:
    scorers = _scorers([results])
    if not scorers:
        return paragraph(text(_("(no rows)")))
    rows = [[run, *(_verdict(marks, name) for name in scorers)] for run, marks in results.items()]
    # Spaces let a long heading wrap, so that seven columns fit.
    return table([_("Run"), *(name.replace("_", " ") for name in scorers)], rows)


def pass_rates(evaluations: Mapping[str, Results]) -> Block:
    """A missing verdict counts as a failure, so a run that crashed cannot raise a rate."""
    scorers = _scorers(evaluations.values())
    if not scorers:
        return paragraph(text(_("(no rows)")))
    columns = [list(results.values()) for results in evaluations.values()]
    rows = [
        [code(name), *(_rate([marks.get(name) for marks in runs]) for runs in columns)] for name in scorers
    ]
    overall = [_rate([all(marks.get(name) for name in scorers) for marks in runs]) for runs in columns]
    return table([_("Scorer"), *evaluations], [*rows, [text(_("All of them")), *overall]])


def show_scorecard(results: Results) -> None:
    """Show a tick or a cross for each run and scorer."""
    put(card("", scorecard(results)))


def show_pass_rates(evaluations: Mapping[str, Results]) -> None:
    """Chart how many runs pass each scorer, with a column for each named evaluation."""
    put(card("", pass_rates(evaluations), tone="info"))
