"""No score may depend on the slow imports of Windows, or on its timers, which move only every 15.6 ms."""

import asyncio
import gc
import math
import selectors
import sys
import time
from importlib import import_module

import pytest

from shared.catalogue import COURSE
from shared.checking import deadline
from shared.rigs.acceptance import hurry_sleeps
from tests.answers import Right, Wrong, answers_of, lesson_of, result_of, solution_cell
from tests.commands import thorough, weekly

TICK = 0.0156
# The exercises whose cases sleep, wait or read a clock, and when each is tried.
TIMED = {
    "ask_together": [],
    **dict.fromkeys(["safe_calculate", "refund_once", "resilient_agent", "run_sandboxed"], thorough),
    **dict.fromkeys([*COURSE.names["16_serving_an_agent"], *COURSE.names["17_your_own_agent"]], weekly),
}


@pytest.fixture(autouse=True)
def coarse_timers(monkeypatch):
    def whole_ticks(seconds):
        return seconds and math.ceil(seconds / TICK) * TICK

    sleep, select = time.sleep, selectors.DefaultSelector.select
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(whole_ticks(seconds)))
    monkeypatch.setattr(
        selectors.DefaultSelector, "select", lambda self, timeout=None: select(self, whole_ticks(timeout))
    )
    for clock in (time.monotonic, time.process_time):
        monkeypatch.setattr(time, clock.__name__, lambda clock=clock: clock() // TICK * TICK)


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("name", [pytest.param(name, marks=when) for name, when in TIMED.items()])
def test_each_answer_is_judged_as_it_is_with_fine_timers(name, caplog):
    right, wrong = (
        [one for one in answers_of(lesson_of(name), kind) if one.name == name] for kind in (Right, Wrong)
    )
    for cell in (solution_cell(name), *(answer.cell() for answer in right)):
        result = result_of(name, cell)
        assert result.status == "passed", result.message
    for answer in wrong:
        assert answer.says in result_of(name, answer.cell()).message
    gc.collect()
    assert "never retrieved" not in caplog.text


def test_a_case_that_hurries_an_answer_s_sleeps_leaves_its_time_outs_alone():
    async def time_left():
        hurry_sleeps()
        loop = asyncio.get_running_loop()
        time_out = loop.call_later(600, print)
        await asyncio.sleep(10)
        return time_out.when() - loop.time()

    assert asyncio.run(time_left()) > 591


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(("is_a_library", "ending"), [(True, "finished"), (False, "stopped")])
def test_only_a_library_s_slow_import_is_outside_the_deadline(tmp_path, monkeypatch, is_a_library, ending):
    (tmp_path / "slow_to_load.py").write_text("import time\nfor _nap in range(60):\n    time.sleep(0.01)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(deadline, "is_the_learners", lambda file: "slow_to_load" in file and not is_a_library)
    assert deadline.run_with_deadline(lambda: import_module("slow_to_load"), 0.3) == ending
    sys.modules.pop("slow_to_load", None)
