"""`course sample`: a made-up class, as Canvas would hand it over."""

import csv
import io
import random
from pathlib import Path

from course import ipynb
from course.authoring.starters import BEGIN, starter_notebook
from course.files import write_zip
from course.grading.names import squashed
from course.lessons import SOLUTIONS, require_checkout, resolve
from shared.catalogue import COURSE
from shared.files import write_whole
from shared.settings import SetupError

FIRST_NAMES = ["Ana", "Ben", "Chloé", "Dev", "Eva", "Femi", "Gus", "Hana", "Iván", "Jun", "Kim"]
LAST_NAMES = [
    "Adams",
    "Brandt",
    "Costa",
    "Diallo",
    "Eze",
    "Fujii",
    "García",
    "Haas",
    "Ivanov",
    "Jones",
    "Núñez",
    "Park",
]
SLIPS = [
    (', status="error"', ""),
    ("except Exception", "except ValueError"),
    ("    return ", "    "),
    (" not ", " "),
]


def made_up_notebook(lesson: str, rng: random.Random) -> ipynb.Notebook:
    """The solution, with some answers not started and some slightly wrong. No two are the same."""
    solved = ipynb.read(SOLUTIONS / f"{lesson}.ipynb")
    notebook, skill = starter_notebook(solved), rng.uniform(0.5, 1)
    for cell, solution in zip(notebook["cells"], solved["cells"], strict=True):
        if BEGIN in solution["source"] and rng.random() < skill + 0.25:
            source = (
                solution["source"]
                if rng.random() < skill
                else solution["source"].replace(*rng.choice(SLIPS), 1)
            )
            kept = [line for line in source.split("\n") if "SOLUTION" not in line and "# STARTER" not in line]
            cell["source"] = "\n".join([f"# Draft {rng.randrange(10**9)}", *kept])
    return notebook


def sample(folder: Path, students: int, lesson: str) -> None:
    require_checkout("sample")
    lesson = resolve(lesson, COURSE.lessons)
    if folder.exists() and any(folder.iterdir()):
        raise SetupError(f"{folder} is not empty. Choose a new folder.")
    rng, files = random.Random(0), {}
    rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework (501)"]]
    rows.append(["    Points Possible", "", "", "", "", "20.00"])
    for number in range(students):
        name = f"{LAST_NAMES[number % len(LAST_NAMES)]}, {FIRST_NAMES[number % len(FIRST_NAMES)]}"
        rows.append([name, str(1000 + number), f"S{number:04}", f"user{number}", "Agents 101", ""])
        content = ipynb.dumps(made_up_notebook(lesson, rng)).encode()
        # As in any class, one file is late, one is cut short and one never comes.
        if number != 5:
            who = f"{squashed(name)}_LATE" if number == 3 else squashed(name)
            file = f"{who}_{1000 + number}_{70000 + number}_{lesson}.ipynb"
            files[file] = content[:2000] if number == 4 else content
    write_zip(folder / "submissions.zip", files)
    csv.writer(text := io.StringIO()).writerows(rows)
    write_whole(folder / "gradebook.csv", text.getvalue())
    print(f"Wrote submissions.zip and gradebook.csv in {folder}")
