"""How the class did on one lesson."""

from collections import Counter
from collections.abc import Iterator
from statistics import mean, median

from course.grading.publish.page import heading, scrolling
from course.grading.records import Mark
from shared.checking import Result
from shared.translation import ENGLISH
from shared.views.blocks import Block, bar, card, code, inline, prose, table

BANDS = ("0–19%", "20–39%", "40–59%", "60–79%", "80–99%", "100%")
MOST_LISTED = 10


def _first_failed_case(result: Result, case_titles: dict[str, list[str]]) -> str:
    """In English, so that one mistake is counted once whatever the notebook's language."""
    pairs = zip(case_titles[result.name], result.outcomes, strict=False)
    return next((title for title, outcome in pairs if not outcome.passed), "Before any case")


def _commonest_mistakes(marks: list[Mark], case_titles: dict[str, list[str]]) -> Iterator[Block]:
    examples: dict[tuple[str, str], list[str]] = {}
    for mark in sorted(marks, key=lambda mark: mark.language != ENGLISH):
        for result in (result for result in mark.results if result.status == "failed"):
            examples.setdefault((result.name, _first_failed_case(result, case_titles)), []).append(
                result.message
            )
    common = sorted(examples.items(), key=lambda item: -len(item[1]))[:MOST_LISTED]
    rows = [
        [
            len(messages),
            Block(f"{code(name).html} {prose(case).html}<small>{prose(messages[0]).html}</small>", ""),
        ]
        for (name, case), messages in common
    ]
    if rows:
        yield card(
            "Commonest mistakes", scrolling(table(["Students", "First case failed, and an example"], rows))
        )


def lesson_statistics(lesson: str, marks: list[Mark], case_titles: dict[str, list[str]]) -> Iterator[Block]:
    scores, most = [mark.score or 0 for mark in marks], marks[0].max_score or 1
    yield heading(lesson)
    bands = Counter(int(5 * score / most + 1e-9) for score in scores)
    yield card(
        f"{len(marks)} graded. Mean {mean(scores):.2f}, median {median(scores):g}, out of {most:g}.",
        table(
            ["Score", "Students"],
            [[name, inline(bar(bands[i], len(marks)), str(bands[i]))] for i, name in enumerate(BANDS)],
        ),
    )
    earned: dict[str, list[float]] = {}
    not_started: Counter[str] = Counter()
    for mark in marks:
        for result in mark.results:
            earned.setdefault(result.name, []).append(mark.score_of(result) / result.max_score)
            not_started[result.name] += result.status == "not_started" and result.name not in mark.set_scores
    shares = sorted((mean(its), name) for name, its in earned.items())
    rows = [[code(name), inline(bar(share, 1), f"{share:.0%}"), not_started[name]] for share, name in shares]
    if rows:
        yield card(
            "Exercises, hardest first", scrolling(table(["Exercise", "Mean score", "Not started"], rows))
        )
    yield from _commonest_mistakes(marks, case_titles)
