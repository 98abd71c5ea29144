"""`progress` as it runs on Windows and macOS, where a learner's notebooks take turns in a process."""

from contextlib import closing

import pytest

from course import ipynb
from course.running import launch
from course.running.jobs import Plan, Program
from course.running.pool import Pool
from shared.catalogue import COURSE
from tests.answers import solution_cell
from tests.commands import LOOP, course, grade, save, solved, thorough, weekly

pytestmark = pytest.mark.xdist_group("without fork")
TELL = "import os\nraise ValueError(f'process {os.getpid()}')"
# What one notebook does, and what the next must still find to be true.
PUT_BACK = {
    "name": ("helper = 1", "'helper' not in globals()"),
    "variable": ("import os\nos.environ['LEFT'] = '1'", "'LEFT' not in os.environ"),
    "file": ("open('left.txt', 'w').write('1')", "os.listdir() == []"),
    "path": ("import sys\nsys.path.append('left')", "'left' not in sys.path"),
    "warnings": ("import warnings\nwarnings.simplefilter('error')", "not __import__('warnings').warn('x')"),
    "decimals": (
        "import decimal\ndecimal.getcontext().prec = 2",
        "__import__('decimal').getcontext().prec > 2",
    ),
    "shop": (
        "from shared.shop import current_shop\ncurrent_shop().execute('DELETE FROM orders')",
        "shared.shop.current_shop().rows('orders')",
    ),
    "tool": ("from shared.tools import search\nsearch.name = 'left'", "shared.tools.search.name == 'search'"),
    "language": ("import shared\nshared.set_language('es')", "shared.translation.language() == 'en'"),
}
CANNOT_BE_PUT_BACK = {
    "function": ("import shlex\nshlex.join = None", "__import__('shlex').join"),
    "own module": ("open('mine.py', 'w').close()\nimport mine", "'mine' not in sys.modules"),
    "builtin": ("import builtins\nbuiltins.left = 1", "not hasattr(sys.modules['builtins'], 'left')"),
    "method": (
        "from argparse import HelpFormatter\nHelpFormatter.add_text = lambda *a: 1",
        "sys.modules['argparse'].HelpFormatter.add_text.__name__ == 'add_text'",
    ),
    "model cache": (
        "from langchain_core import caches, globals as g\ng.set_llm_cache(caches.InMemoryCache())",
        "sys.modules['langchain_core.globals'].get_llm_cache() is None",
    ),
    "new module": ("import colorsys\ncolorsys.ONE_THIRD = 0", "__import__('colorsys').ONE_THIRD"),
    "course data": ("from shared.tools import RECIPES\ndel RECIPES['search']", "shared.tools.search"),
    "recursion": ("import sys\nsys.setrecursionlimit(900)", "sys.getrecursionlimit() > 900"),
    "thread": (
        "import threading\nthreading.Timer(600, print).start()",
        "'Timer' not in str(__import__('threading').enumerate())",
    ),
}


@pytest.fixture(scope="module")
def pool():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(launch.NO_FORK_VARIABLE, "1")
        patch.setenv("OPENAI_API_KEY", "left by a tutorial")
        with closing(Pool(Plan((LOOP,), ("en",), one_author=True))) as pool:
            yield pool


def run(pool, *cells):
    return pool.run(Program(LOOP, "en", list(cells)))


def processes_of(pool, change, still_true):
    [first] = run(pool, change, TELL).notes
    *problems, second = run(pool, f"import os, sys, shared.tools\nassert {still_true}", TELL).notes
    assert problems == []
    return {first, second}


def test_a_solution_gets_full_marks_and_sees_none_of_the_user_s_variables(pool):
    before = [
        "import os, sys\nassert 'OPENAI_API_KEY' not in os.environ and not sys.flags.hash_randomization"
    ]
    report = run(pool, *ipynb.code_of(solved(before=before)))
    assert report.is_full and report.is_repeatable and report.notes == []


@pytest.mark.parametrize("name", PUT_BACK)
def test_the_next_notebook_has_the_same_process_and_finds_nothing_of_the_last(pool, name):
    assert len(processes_of(pool, *PUT_BACK[name])) == 1


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[thorough] if n else []) for n, name in enumerate(CANNOT_BE_PUT_BACK)]
)
def test_a_process_that_was_changed_is_not_used_again(pool, name):
    assert len(processes_of(pool, *CANNOT_BE_PUT_BACK[name])) == 2


@thorough
@pytest.mark.parametrize(
    "forever", ["while True: time.sleep(0.01)", pytest.param("time.sleep(600)", marks=weekly), "os._exit(1)"]
)
def test_an_answer_counts_though_its_cell_never_ends(pool, forever):
    cell = f"{solution_cell('shipping_cost')}\nimport os, time\n{forever}"
    report = run(pool, *ipynb.code_of(solved(shipping_cost=cell)))
    assert report.is_full and len(report.notes) == 1 and not report.is_repeatable


@thorough
def test_a_statement_that_loops_keeps_what_it_has_defined_with_no_alarm_signal(pool):
    cell = (
        "import signal, time\nsignal.alarm = None\nif True:\n    kept = 1\n    while True: time.sleep(0.01)"
    )
    [note] = run(pool, cell, "assert kept").notes
    assert "interrupted after 10 seconds" in note


@thorough
def test_grade_gives_each_submission_a_process_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv(launch.NO_FORK_VARIABLE, "1")
    for name in ("ana", "ben"):
        save(tmp_path / "class" / f"{name}.ipynb", solved(after=[f"# {name}\n{TELL}"]))
    ana, ben = grade(tmp_path / "class", "--workers", "1", "--no-isolation", out=tmp_path / "out").values()
    assert ana["score"] == ben["score"] == 9 and ana["notes"] != ben["notes"]


@thorough
def test_the_finished_course_gets_full_marks_and_is_remembered(tmp_path, monkeypatch):
    monkeypatch.setenv(launch.NO_FORK_VARIABLE, "1")
    for lesson in COURSE.lessons:
        save(tmp_path / f"{lesson}.ipynb", solved(lesson))
    assert course("progress", tmp_path).stdout.count("✓") == len(COURSE.lessons)
    assert (tmp_path / ".scores").read_text().count('"results"') == len(COURSE.lessons)
