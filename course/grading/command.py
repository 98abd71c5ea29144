"""`course grade`."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from course.grading.adjust import Memory
from course.grading.assign import assign
from course.grading.collect import HandIn, collect
from course.grading.directory import Directory
from course.grading.marks import Lessons, Marker
from course.grading.publish.results import RESULTS, Results, publish
from course.grading.sheets import adjustments as adjustments_sheet
from course.grading.sheets import owners as owners_sheet
from course.grading.sheets.gradebook import find_assignment
from course.grading.sheets.roster import Roster, add_groups, read_roster
from course.grading.sheets.table import beside_the_results
from course.grading.similarity import flag_similar
from course.grading.work_of import Work, work_of
from course.lessons import resolve
from course.own_exercises import OwnExercises
from course.running.jobs import Plan
from course.running.pool import CannotIsolate, Pool
from course.work.attempts import run_all
from shared.settings import SetupError


def grade(
    paths: list[Path],
    out: Path,
    roster: Path | None,
    gradebook: Path | None,
    groups: Path | None,
    assignment: str | None,
    points: float | None,
    lessons: list[str],
    adjustments: Path | None,
    exercises: Path | None,
    seed: str,
    workers: int | None,
    no_isolation: bool,
) -> None:
    own = OwnExercises.open(exercises)
    catalogue = own.catalogue
    named = sorted({resolve(lesson, catalogue.lessons) for lesson in lessons})
    listed = _read_people(roster, gradebook, groups)
    book = find_assignment(listed, assignment, points) if listed and gradebook else None
    directory = Directory(listed.people, listed.lms) if listed else None
    owners = owners_sheet.read_owners(beside_the_results(out, owners_sheet.NAME))
    adjusted_in = [adjustments] if adjustments else beside_the_results(out, adjustments_sheet.NAME)
    memory = Memory.read(out / RESULTS)
    instructors = [out, *adjusted_in, *filter(None, [roster, gradebook, groups, exercises])]

    with tempfile.TemporaryDirectory(prefix="class-") as store, ExitStack() as at_the_end:
        hand_ins = collect(paths, Path(store), catalogue, directory or Directory(), skip=instructors)
        if not adjustments:
            _refuse_stray_adjustments(paths, hand_ins, out)
        owners = owners.for_these(hand_ins, memory.answered_for)
        everyone = assign(hand_ins, directory, owners, in_groups=bool(groups))

        works = {student: work_of(student) for student in [*everyone.students, *everyone.groups]}
        chosen = _choose_lessons(
            named, [works[student] for student in everyone.students], must_know=bool(book)
        )
        changes = adjustments_sheet.read_adjustments(adjusted_in, everyone, chosen.usual, catalogue)
        lines = [line for its in changes.values() for line in its]
        attempts = [
            one for work in works.values() for its in chosen.attempts_in(work).values() for one in its
        ]
        needed = {*chosen.usual, *(one.lesson for one in attempts), *(line.lesson for line in lines)} - {""}
        spoken = sorted({attempt.file.language for attempt in attempts})
        plan = Plan(
            tuple(sorted(needed)), tuple(spoken), str(own.folder or ""), seed, isolate=not no_isolation
        )
        try:
            pool = Pool(plan, workers, secret=[*paths, *instructors, Path(store)])
        except CannotIsolate as why:
            from course.running.container.pool import in_a_container

            pool = at_the_end.enter_context(in_a_container(plan, workers, why))
        for line in lines:
            line.check_range(pool.points)
        reports = run_all(attempts, pool, lambda done, n: tqdm(done, "Grading", n, unit=" notebooks"))
        marker = Marker(chosen, pool.points, reports, memory, has_a_roster=bool(listed))
        records, of_groups = (
            [marker.record(student, works[student], changes.get(student, [])) for student in some]
            for some in (everyone.students, everyone.groups)
        )
        flag_similar(records, own)

        sheet = str(adjustments or (adjusted_in[0].name if adjusted_in else "adjustments.csv"))
        about_the_run = {"isolation": pool.isolation, "seed": seed, "answered_for": owners.answered_for}
        publish(Results(records, of_groups, chosen, book, pool.case_titles, about_the_run, sheet), out)
    for warning in owners.not_used:
        print(warning)
    print(f"Open {out / 'index.html'}")


def _read_people(roster: Path | None, gradebook: Path | None, groups: Path | None) -> Roster | None:
    if roster and gradebook:
        raise SetupError("A gradebook is a roster too: pass --gradebook or --roster, not both.")
    path = gradebook or roster or groups
    listed = read_roster(path, is_a_gradebook=bool(gradebook)) if path else None
    if listed and groups:
        add_groups(listed.people, groups)
    return listed


def _refuse_stray_adjustments(paths: list[Path], hand_ins: list[HandIn], out: Path) -> None:
    """At the top of a class's folder it may be the instructor's, or a student's."""
    stray = paths[0] / "adjustments.csv"
    if len(paths) == 1 and len(hand_ins) > 1 and stray.is_file() and paths[0].resolve() != out.resolve():
        raise SetupError(
            f"{stray} lies among the submissions. If you wrote it, move it to {out} or name it with "
            "--adjustments. Otherwise delete it."
        )


def _choose_lessons(named: list[str], works: Iterable[Work], must_know: bool) -> Lessons:
    """Without `--lessons`, only a class that agrees is clear: one stray notebook would lower every grade."""
    if named:
        return Lessons(named, named)
    begun = [frozenset(one.lesson for one in work.attempts if one.file.begun) for work in works]
    handed_in = list(filter(None, begun)) or [
        frozenset(one.lesson for one in work.attempts) for work in works if work.attempts
    ]
    counts = Counter(lesson for lessons in handed_in for lesson in lessons)
    if must_know and len(set(handed_in)) != 1:
        listed = ", ".join(f"{lesson} ({count})" for lesson, count in sorted(counts.items())) or "none"
        raise SetupError(
            f"Say which lessons make up this assignment with --lessons. Students handed in: {listed}."
        )
    usual = sorted(lesson for lesson, count in counts.items() if 2 * count > len(handed_in))
    return Lessons(usual if must_know else [], usual)
