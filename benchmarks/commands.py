"""Times the imports and the commands, small and large: python -m benchmarks.commands"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import COMMAND, finish, report, run, seconds
from course import ipynb
from course.learner.progress import MEMORY_FILE
from course.lessons import SOLUTIONS, published
from course.running.launch import NO_FORK_VARIABLE
from shared.files import write_whole

LANGCHAIN = "import langchain.agents, langchain_openai; langchain_openai.ChatOpenAI(api_key='none')"


def typical(command: list[object], times: int = 5) -> float:
    return median(seconds(run, command) for _run in range(times))


def imports() -> None:
    python = [sys.executable, "-c"]
    report("import shared", typical([*python, "import shared"]), "s")
    # A kernel has IPython loaded already, so both sides pay for it.
    alone = typical([*python, f"import IPython; {LANGCHAIN}"], 9)
    report("Importing LangChain and making a model", alone, "s")
    for code in ("en", "es"):
        cell = ipynb.code_of(ipynb.read(published(code)["00_start_here"]))[0]
        extra = typical([*python, f"import IPython\n{cell}"], 9) - alone
        report(f"Lesson 00's first cell ({code}), beyond that", extra, "s", at_most=0.2)


def checked_afresh(work: Path, **variables: str) -> float:
    def once() -> float:
        (work / MEMORY_FILE).unlink(missing_ok=True)
        return seconds(run, [*COMMAND, "progress", work], env={**os.environ, **variables})

    return median(once() for _run in range(3))


def finished_course(work: Path) -> None:
    forking, not_forking = checked_afresh(work), checked_afresh(work, **{NO_FORK_VARIABLE: "1"})
    report("course progress, the finished course", forking, "s", at_most=10)
    report("course progress, the same without fork", not_forking, "s")
    report("Without fork, against with it", not_forking / forking, "times", at_most=2)
    report("course progress, nothing changed", typical([*COMMAND, "progress", work]), "s", at_most=1)
    report("course submit, nothing changed", typical([*COMMAND, "submit", work]), "s", at_most=1)


def commands(folder: Path) -> None:
    work = folder / "work"
    report("course --help", typical([*COMMAND, "--help"]), "s", at_most=0.2)
    report("course start --copy-only", typical([*COMMAND, "start", work, "--copy-only"]), "s")
    report("course progress, nothing begun", typical([*COMMAND, "progress", work]), "s")
    report("course reset", typical([*COMMAND, "reset", "01", "--dir", work]), "s")
    for path in SOLUTIONS.glob("*.ipynb"):
        write_whole(work / path.name, path.read_bytes())
    finished_course(work)
    for megabytes in (0, 20):
        notebook = ipynb.read(SOLUTIONS / "01_bind_tools_loop.ipynb")
        notebook["cells"][1]["outputs"] = [
            {"output_type": "stream", "text": ["x" * 99 + "\n"] * 10_000 * megabytes}
        ]
        write_whole(path := folder / str(megabytes) / "ana.ipynb", ipynb.dumps(notebook))
        size = f"one notebook with {megabytes} MB of output"
        report(f"course progress, {size}", checked_afresh(path.parent), "s")
        report(f"course grade, {size}", typical([*COMMAND, "grade", path, "--out", folder / "out"], 3), "s")
    report("course release", typical([*COMMAND, "release", folder / "edition"], 3), "s")
    report("course gradescope", typical([*COMMAND, "gradescope", "01", "--out", folder / "a.zip"], 3), "s")
    report("course doctor", typical([*COMMAND, "doctor"], 3), "s")
    report("course build --check", typical([*COMMAND, "build", "--check"], 1), "s")


if __name__ == "__main__":
    imports()
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
    finish()
