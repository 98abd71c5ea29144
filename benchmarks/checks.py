"""Times every check on its solution, once its imports are loaded: python -m benchmarks.checks"""

import asyncio
import contextlib
import tempfile
from statistics import median

from benchmarks.measure import finish, report, seconds
from course import ipynb
from course.authoring.starters import BEGIN
from course.lessons import SOLUTIONS
from course.running.cells import cells_to_run
from course.running.shell import new_shell
from shared.catalogue import COURSE
from shared.checking import run_exercise

if __name__ == "__main__":
    times = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(None):
        shell = new_shell(folder)
        for lesson in COURSE.lessons:
            cells = ipynb.code_of(ipynb.read(SOLUTIONS / f"{lesson}.ipynb"))
            for index in cells_to_run(cells, {cell.strip() for cell in cells if BEGIN not in cell}):
                for statement in shell.statements(cells[index]):
                    asyncio.run(shell.run(statement))
            for exercise in COURSE.exercises(lesson):
                assert run_exercise(exercise, shell.user_ns).status == "passed", exercise.name
                times[exercise.name] = median(
                    seconds(run_exercise, exercise, shell.user_ns) for _run in range(3)
                )
    report(f"The median of {len(times)} checks", median(times.values()), "s", at_most=0.05)
    for name in sorted(times, key=times.__getitem__, reverse=True)[:8]:
        report(f"Among the slowest: {name}", times[name], "s", at_most=1)
    finish()
