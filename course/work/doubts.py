"""Reasons to think that a learner has not earned just what running their notebooks gives."""

from collections.abc import Iterator
from dataclasses import dataclass

from course.running.jobs import Report
from course.work.attempts import Attempt, Reports
from shared.translation import _


@dataclass(frozen=True)
class Doubt:
    attempt: Attempt
    why: str
    exercises: frozenset[str]
    """Those that it is about."""


def _doubts_about(attempt: Attempt, report: Report, to_beat: float) -> Iterator[Doubt]:
    """Only those that could take this attempt past `to_beat`."""
    if report.gave_up:
        yield Doubt(attempt, report.gave_up, frozenset(result.name for result in report.results))
        return
    seen = {r.name: min(attempt.file.saved_scores.get(r.name, 0), r.max_score) for r in report.results}
    fallen = [result for result in report.results if seen[result.name] > result.public_score]
    unknown = {*report.lacked, *report.refusals}
    at_most = sum(r.max_score if r.name in unknown else max(r.score, seen[r.name]) for r in report.results)
    if round(at_most, 2) <= to_beat:
        return
    for name, why in report.refusals.items():
        yield Doubt(attempt, why, frozenset([name]))
    if fallen:
        why = _(
            "Its saved checks show {saved:g} points, but run from top to bottom it earns {now:g}: {changes}.",
            saved=round(sum(seen.values()), 2),
            now=round(sum(result.public_score for result in report.results), 2),
            changes="; ".join(f"`{r.name}` {seen[r.name]:g} → {r.public_score:g}" for r in fallen),
        )
        yield Doubt(attempt, why, frozenset(result.name for result in fallen))
    for cause in dict.fromkeys(report.lacked.values()):
        names = [name for name, what in report.lacked.items() if what == cause]
        why = _(
            "Something that is not here is needed by {names}: {cause}",
            names=", ".join(f"`{name}`" for name in names),
            cause=cause,
        )
        yield Doubt(attempt, why, frozenset(names))


def doubts(attempts: list[Attempt], counted: Attempt, reports: Reports) -> list[Doubt]:
    """In the current language."""
    report = reports[counted.key]
    everything = frozenset(result.name for result in report.results)
    found = [Doubt(counted, report.tampering, everything)] if report.tampering and not report.gave_up else []
    if report.is_full and not report.gave_up:
        return found
    return found + [doubt for one in attempts for doubt in _doubts_about(one, reports[one.key], report.score)]
