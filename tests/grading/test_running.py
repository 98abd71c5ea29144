"""A notebook that works on the student's computer earns its marks here too, or waits for review."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import zoneinfo
from importlib.resources import files as package_files
from shutil import copytree

import psutil
import pytest

from tests.answers import solution_cell
from tests.commands import (
    COMMAND,
    as_bytes,
    code_cell,
    course_here,
    grade,
    needs_isolation,
    save,
    solved,
    submissions_in,
    thorough,
)
from tests.grading.classes import as_run, canvas_book, cell_with, grade_in, lay_out, worth

pytestmark = pytest.mark.xdist_group("ordinary class")
FIRST_LINES = {
    "matplotlib": "import matplotlib",
    "several imports": "import not_installed, json\njson.dumps(1)",
    "colab": "from google.colab import drive",
    "magic": "%matplotlib inline",
    "timed": "%%time\nimport not_installed",
    "input": "name = input()",
    "getpass": "from getpass import getpass\nkey = getpass()",
    "key": "import os\nfrom dotenv import load_dotenv\nload_dotenv()\nkey = os.environ['OPENAI_API_KEY']",
    "model": "from langchain_openai import ChatOpenAI\nllm = ChatOpenAI(model='gpt-5.4-mini')",
    "crash": "import os\nos._exit(1)",
    "half a character": 'raise ValueError("\\ud83d")',
}
HELPERS = f"from langchain.messages import ToolMessage\n\n{solution_cell('answer_call')}"
USES_HELPERS = as_bytes(solved(answer_call="from helpers import answer_call"))


def starting_with(line):
    notebook = solved()
    first = cell_with(notebook["cells"], "import")
    first["source"] = f"{line}\n{first['source']}"
    return as_bytes(notebook)


def rewritten(name, source, before=None, after=None):
    def change(cells):
        at = cells.index(cell_with(cells, f"def {name}("))
        cells[at]["source"] = source
        cells[at : at + 1] = [*map(code_cell, before or []), cells[at], *map(code_cell, after or [])]

    return as_run(change)


USES = "def answer_all(message, tools):\n    return [{}(one, tools) for one in message.tool_calls]"
PASSED_WHEN_SAVED = {
    "deleted helper": rewritten("answer_all", USES.format("helper")),
    "helper rebound later": rewritten("answer_all", USES.format("latest"), before=["latest = answer_call"]),
    "above its stub": rewritten("answer_all", USES.format("todo"), before=[solution_cell("answer_all")]),
    "redefined": rewritten("answer_all", solution_cell("answer_all"), after=["answer_all = lambda *a: []"]),
}
IN_A_TRY = (
    "def answer_malformed(reply):\n    try:\n        import numpy_\n    except Exception:\n        return []"
)
NEEDS_WHAT_IS_NOT_HERE = {
    "package": solved(
        before=["import numpy_ as np"], answer_malformed="answer_malformed = lambda r: np.x(r)"
    ),
    "star": solved(answer_malformed="from my_answers import *"),
    "caught import": solved(answer_malformed=IN_A_TRY),
    "file": solved(answer_malformed="answer_malformed = lambda reply: open('words.txt').read()"),
    "setting": solved(answer_malformed="import os\nK = os.environ['K']\nanswer_malformed = lambda r: K"),
    "forgotten helpers": USES_HELPERS,
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    files = {f"{name}.ipynb": starting_with(line) for name, line in FIRST_LINES.items()}
    files |= {
        f"{name}.ipynb": as_bytes(one) for name, one in (PASSED_WHEN_SAVED | NEEDS_WHAT_IS_NOT_HERE).items()
    }
    files |= {"beside/hw.ipynb": USES_HELPERS, "beside/helpers.py": HELPERS}
    files |= {"attached_7_1_hw.ipynb": USES_HELPERS, "attached_7_2_helpers-1.py": HELPERS}
    written = [f"%%writefile helpers.py\n{HELPERS}"]
    files["written.ipynb"] = as_bytes(solved(before=written, answer_call="from helpers import answer_call"))
    files["own mistake.ipynb"] = as_bytes(
        solved(before=["import numpy_"], answer_malformed="answer_malformed = 1 / 0")
    )
    files["unfinished.ipynb"] = as_bytes(solved(answer_call="def answer_call(call, tools):\n    todo()"))
    files["warm.ipynb"] = as_bytes(solved(before=["import sys\nassert 'langchain.agents' in sys.modules"]))
    return grade_in(
        tmp_path_factory.mktemp("run"), "c", files={f"c/{name}": one for name, one in files.items()}
    )


def submission(graded, name):
    [one] = [one for one in graded.submissions if one["student"] == name]
    return one


@pytest.mark.parametrize("name", FIRST_LINES)
def test_a_failing_statement_costs_only_what_needs_it(graded, name):
    assert graded.scores[name] == 9
    [note] = submission(graded, name)["notes"]
    assert note.startswith("A statement in code cell 1")


@pytest.mark.parametrize("name", ["beside", "attached", "written"])
def test_the_student_s_own_modules_can_be_imported(graded, name):
    assert graded.scores[name] == 9


@pytest.mark.parametrize("name", PASSED_WHEN_SAVED)
def test_a_score_below_the_saved_checks_waits_with_both_figures(graded, name):
    one = submission(graded, name)
    assert (one["status"], one["score"], one["provisional_score"]) == ("needs_review", None, 4)
    assert "show 9 points" in one["notes"][0] and "earns 4" in one["notes"][0]


@pytest.mark.parametrize("name", NEEDS_WHAT_IS_NOT_HERE)
def test_an_answer_that_needs_what_is_not_here_waits(graded, name):
    assert graded.scores[name] is None and "is not here is needed by `answer_" in graded.reviews[name]


def test_an_answer_s_own_mistake_does_not_wait(graded):
    assert graded.scores["own mistake"] == 8


def test_a_finished_answer_that_uses_an_unfinished_one_is_not_called_not_started(graded):
    page = graded.page("unfinished")
    assert page.count("not started") == 1 and "It uses answer_call , which still has a todo()" in page


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
def test_notebooks_start_with_their_libraries_loaded(graded):
    assert submission(graded, "warm")["notes"] == []


def test_a_score_for_each_doubted_exercise_settles_the_review(tmp_path):
    files = {
        "c/ruizana_11_9_a.ipynb": PASSED_WHEN_SAVED["redefined"],
        "book.csv": canvas_book(("Ruiz, Ana", 11)),
    }
    lines = "student,exercise,score\n11,answer_all,1\n"
    for more, uploaded in (("", {}), ("11,run_tool_loop,3.5", {"11": 8.5})):
        files["out/adjustments.csv"] = lines + more
        assert grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files).uploaded == uploaded


def test_saved_checks_never_raise_a_grade_and_progress_warns_of_them(tmp_path):
    lay_out(tmp_path / "work", {"a.ipynb": PASSED_WHEN_SAVED["redefined"], "b.ipynb": worth(5)})
    said = course_here("progress", tmp_path / "work")
    assert "5 of 9" in said and "a.ipynb: Its saved checks show 9" in said


def test_a_demonstration_that_needs_a_socket_costs_nothing(tmp_path):
    notebook = solved("10_generating_tools")
    answer = cell_with(notebook["cells"], "def chosen_api_tools")
    answer["source"] = f'print(list(document["paths"]))\n{answer["source"]}'
    assert (
        grade(save(tmp_path / "ana.ipynb", notebook), out=tmp_path / "out", here=True)["ana"]["score"] == 11
    )


@thorough
@needs_isolation
def test_a_stall_of_the_grader_costs_nothing(tmp_path):
    # The answer says when it is first checked, and then waits there for the stall.
    waits = """
import os, time
_agent = build_production_agent
def build_production_agent(*args, **kwargs):
    if not os.path.exists("checking"):
        open("checking", "w").close()
        time.sleep(0.5)
    return _agent(*args, **kwargs)
"""
    notebook = save(tmp_path / "ana.ipynb", solved("12_capstone", after=[waits]))
    command = [*COMMAND, "grade", notebook, "--out", tmp_path / "out"]
    with (
        tempfile.TemporaryDirectory() as temporary,
        subprocess.Popen(command, env={**os.environ, "TMPDIR": temporary}) as grader,
    ):
        while not any("checking" in names for _folder, _folders, names in os.walk(temporary)):
            assert grader.poll() is None
            time.sleep(0.02)
        family = [psutil.Process(grader.pid), *psutil.Process(grader.pid).children(recursive=True)]
        for stop_or_go, seconds in ((signal.SIGSTOP, 6), (signal.SIGCONT, 0)):
            for process in family:
                process.send_signal(stop_or_go)
            time.sleep(seconds)
    assert submissions_in(tmp_path / "out")[0]["score"] == 25


@needs_isolation
def test_time_zones_are_readable_wherever_this_python_keeps_them(tmp_path):
    zones = copytree(str(package_files("tzdata") / "zoneinfo"), tmp_path / "conda" / "share" / "zoneinfo")
    assert str(zones) not in zoneinfo.TZPATH
    save(
        tmp_path / "site" / "sitecustomize.py",
        f"import zoneinfo\nzoneinfo.reset_tzpath([{str(zones)!r}])".encode(),
    )
    notebook = save(tmp_path / "ana.ipynb", solved("02_designing_tools"))
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    assert grade(notebook, out=tmp_path / "out", env=environment)["ana"]["score"] == 11
