"""What a check lets its answer print."""

import logging
import sys
import threading
from types import SimpleNamespace

import pytest

from shared.catalogue import COURSE
from shared.checking import run_exercise, runner
from shared.checking.output_cap import LINE_WIDTH, MOST_LINES, output_capped

NOTICE = "The rest is hidden"


def check(answer):
    return run_exercise(COURSE.find("final_answer"), {"final_answer": answer})


def in_a_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


WAYS = {
    "stdout": lambda: print("again"),
    "stderr": lambda: print("again", file=sys.stderr),
    "one line": lambda: print("again" * 20, end=""),
    "one huge print": lambda: print("again\n" * 10_000),
    "another thread": lambda: in_a_thread(lambda: print("again")),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_flood_is_cut_short_and_says_so_once(capsys, way):
    check(lambda _result: [WAYS[way]() for _ in range(300)])
    print("after the check")
    shown = "".join(capsys.readouterr())
    assert "again" in shown and "after the check" in shown and shown.count(NOTICE) == 1
    assert shown.count("\n") < MOST_LINES + 5 and len(shown) < (MOST_LINES + 5) * LINE_WIDTH


def test_an_endless_loop_is_capped_and_still_gets_its_verdict(capsys, monkeypatch):
    def endless(_result):
        while True:
            print("again")

    monkeypatch.setattr(runner, "CASE_SECONDS", 0.3)
    assert "Does a loop never end?" in check(endless).message
    assert capsys.readouterr().out.count("again") <= MOST_LINES + 1


def test_a_few_prints_all_show_in_every_check(capsys):
    def answer(result):
        print("debugging\n" * 9, end="")
        return result["messages"][-1].text

    outputs = {(check(answer).status, capsys.readouterr().out) for _ in range(25)}
    [(status, output)] = outputs
    assert status == "passed" and "debugging" in output and NOTICE not in output


def test_a_logger_that_was_set_up_earlier_is_capped(capsys):
    logger = logging.Logger("mine")
    logger.addHandler(logging.StreamHandler())
    check(lambda _result: [logger.error("again") for _ in range(500)])
    assert capsys.readouterr().err.count("again") == MOST_LINES


def test_displays_are_capped(capsys, monkeypatch):
    shown = []
    publisher = SimpleNamespace(publish=shown.append, clear_output=shown.clear)
    monkeypatch.setattr("IPython.core.getipython.get_ipython", lambda: SimpleNamespace(display_pub=publisher))
    check(lambda _result: [publisher.publish("again") for _ in range(500)])
    publisher.publish("the card")
    assert shown == ["again"] * 20 + ["the card"] and NOTICE in capsys.readouterr().out


def test_a_thread_that_outlives_the_check_stays_capped(capsys, monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, getattr(sys, name))
    stream, own_write = sys.stdout, sys.stdout.write
    began, ended = threading.Event(), threading.Event()

    def survivor():
        print("first")
        began.set()
        ended.wait(20)
        print("again\n" * 1000)

    with output_capped():
        (thread := threading.Thread(target=survivor)).start()
        began.wait(20)
    stream.write = own_write  # As IPython does when the cell ends.
    ended.set()
    thread.join()
    print("mine\n" * 1000)
    shown = capsys.readouterr().out
    assert shown.count("again") < MOST_LINES and shown.count("mine") == 1000
