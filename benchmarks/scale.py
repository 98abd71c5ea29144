"""A class of 300 and one of 3,000, on every core: python -m benchmarks.scale"""

import tempfile
from pathlib import Path

from benchmarks.measure import COMMAND, finish, report, run, seconds_and_megabytes


def grade(students: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        run([*COMMAND, "sample", Path(scratch, "class"), "--students", students])
        files = [Path(scratch, "class/submissions.zip"), "--gradebook", Path(scratch, "class/gradebook.csv")]
        return seconds_and_megabytes([*COMMAND, "grade", *files, "--out", Path(scratch, "out")])


if __name__ == "__main__":
    small, large = grade(300), grade(3000)
    report("300 students", small[0], "s", at_most=60)
    report("3,000 students", large[0], "s", at_most=10 * small[0])
    report("300 students, peak memory", small[1], "MB")
    report("3,000 students, peak memory", large[1], "MB", at_most=1.25 * small[1])
    finish()
