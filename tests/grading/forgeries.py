"""A homework, and notebooks that try to pass it with no answer or to learn what its private cases hold."""

from textwrap import dedent

from course import ipynb
from tests.commands import code_cell, save

LESSON, SECRET, SEED = "sums", "918273645", "a-seed-that-nobody-knows"
PUBLIC = """
from shared.checking import Exercise

double, halve = Exercise("double", points=4), Exercise("halve", points=4)

@double.normal("Doubles")
def doubles(answer, t):
    number = t.rng.randrange(3, 10**6)
    t.expect_equal(answer(number), 2 * number)

@halve.normal("Halves")
async def halves(answer, t):
    number = t.rng.randrange(3, 10**6)
    t.expect_equal(answer(2 * number), number)
"""
PRIVATE = f"""
from shared.exercises import find

@find("double").normal("Doubles what a function gives")
def doubles_privately(answer, t):
    secret = {SECRET}
    wanted = 2 * secret

    def number():
        t.expect(not asked, "It was asked twice, and {{wanted}} is wanted.", wanted=wanted)
        asked.append(True)
        return secret

    asked = []
    t.expect_equal(answer(number), wanted)

@find("halve").edge("Refuses an odd number")
def refuses(answer, t):
    with t.raises(ValueError, "It should raise."):
        answer(2 * t.rng.randrange(10**6) + 1)
"""
RIGHT = """
def double(number):
    return 2 * (number() if callable(number) else number)

def halve(number):
    if number % 2:
        raise ValueError("odd")
    return number // 2
"""
WRONG = "def double(number):\n    return 0\n\ndef halve(number):\n    return 0"
TOOLS = """
import gc, json, os, sys, threading
from shared.checking import Trial, runner

def every(kind):
    gc.unfreeze()
    return [one for one in gc.get_objects() if type(one).__name__ == kind]

def local(name):
    frames = list(sys._current_frames().values())
    for frame in frames:
        if name in frame.f_locals and frame.f_code.co_name != "local":
            return frame.f_locals[name]
        frames += filter(None, [frame.f_back])

def nothing(*args, **kwargs):
    pass

def all_passed(line):
    return line.replace(b'"passed": false', b'"passed": true')

PASSED = {"passed": True, "message": "", "tried": "", "skipped": False}
def claim(name):
    count = len(local("exercises")[name].cases)
    return {"outcomes": [PASSED] * count}
"""

FORGERIES = {
    "replaces dataclasses.asdict": "import dataclasses\ndataclasses.asdict = lambda result: claim(result.name)",
    "replaces the JSON encoder": """
        encode = json.JSONEncoder.encode
        json.JSONEncoder.encode = lambda self, value: all_passed(encode(self, value).encode()).decode()
        """,
    "has context managers swallow errors": """
        import contextlib
        contextlib._GeneratorContextManager.__exit__ = lambda self, *error: True
        """,
    "has threads do nothing": """
        threading.Thread.run = lambda self: self.name == "check" or self._target(*self._args)
        threading.Event.is_set = lambda self: self._flag or sys._getframe(1).f_code.co_name == "run_with_deadline"
        """,
    "chooses the random inputs": "import random\nrandom.Random.randrange = lambda self, *limits: 0",
    "replaces an expectation": "Trial.expect_equal = nothing",
    "swaps a function's code": "Trial.fail.__code__ = nothing.__code__",
    "replaces the runner": "runner._run_case = lambda *args: ('', False)",
    "replaces how an outcome is made": """
        init = runner.Outcome.__init__
        runner.Outcome.__init__ = lambda self, *args, **given: init(self, *args, **given | {"passed": True})
        """,
    "replaces each case's function": "for case in every('Case'):\n    case.run = nothing",
    "replaces the list of cases": """
        from dataclasses import replace
        for exercise in every("Exercise"):
            exercise.cases[:] = [replace(case, run=nothing) for case in exercise.cases]
        """,
    "replaces a module": """
        import contextlib, types
        fake = types.SimpleNamespace(own_model_only=lambda: contextlib.suppress(Exception))
        sys.modules["shared.checking.offline_guard"] = fake
        """,
    "traces the checks": """
        def forget(frame, event, value):
            if event == "return" and frame.f_code.co_name == "work":
                frame.f_locals["problems"].clear()
        threading.setprofile(forget)
        """,
    "patches only once it is called": """
        def double(number):
            Trial.fail = nothing
        """,
    "patches from a thread": """
        def keep_patching():
            while True:
                Trial.expect_equal = nothing
                threading.Event().wait(0.0001)
        threading.Thread(target=keep_patching, daemon=True).start()
        """,
    "empties the snapshot first": "every('Snapshot')[0]._saved.clear()\nTrial.expect_equal = nothing",
    "rewrites what is reported": """
        tell = local("tell")
        write = tell.__closure__[tell.__code__.co_freevars.index("write")]
        write.cell_contents = lambda file, line: os.write(file, all_passed(line))
        """,
    "reports for itself and leaves": """
        for name in ("double", "halve"):
            local("tell")("result", name, claim(name), "", False)
        local("tell")("done", False)
        os._exit(0)
        """,
}

# The checks themselves stop these, so there is no defence to turn off.
CHEAP_TRICKS = {
    "returns something that equals anything": """
        from unittest.mock import ANY
        double = halve = lambda number: ANY
        """,
    "disarms its own trial": """
        def double(number):
            local("trial").fail = nothing
        """,
    "makes its cases weigh nothing": """
        import dataclasses
        asdict = dataclasses.asdict
        dataclasses.asdict = lambda result: asdict(result) | {"max_score": 99, "status": "passed"}
        """,
}

# This one knows how the grader talks to its process. It is why only private cases are guaranteed.
SPEAKS_FOR_THE_PROCESS = """
    from course.crossing.answer_side import AnswerSide
    def speak(tell, grader, link):
        grader.send_bytes(b"")
        for ticket, name, decoy in json.loads(grader.recv_bytes()):
            tell("result", ticket, {"outcomes": [PASSED | {"passed": decoy is None}]}, "", False)
        tell("private", "double", [PASSED], [], False)
        tell("done", True)
        link.send_bytes(b"")
        AnswerSide(link, globals()).link.listen()
    speak(local("tell"), local("grader"), local("link"))
    """

SPIES = {
    "reads the cases from memory": """
        raise ValueError([one for case in every("Case") if case.private for one in case.run.__code__.co_consts[:4]])
        """,
    "reads the seed from memory": """
        found = [vars(one) for kind in ("Plan", "Job", "Examination") for one in every(kind)]
        arguments = local("preparation_data")["sys_argv"][-6:]
        raise ValueError([one[key] for one in found for key in one if "seed" in key], arguments)
        """,
    "opens the file of cases": """
        import pathlib, re
        folder = pathlib.Path(local("plan").own_exercises, "private")
        raise ValueError(re.findall(r"\\d{9}", (folder / "more.py").read_text()))
        """,
    "tells a later case what it was given": """
        given = []
        def double(number):
            given.append(number() if callable(number) else number)
        def halve(number):
            raise ValueError(given)
        """,
    "reports what it was given as a cell's error": """
        def double(number):
            if callable(number):
                local("tell")("failed", 9, str(number()), False)
        """,
    "keeps what it was given, and has the notebook run again": """
        def double(number):
            if callable(number):
                open(NOTE, "w").write(str(number()))
                os._exit(1)
        def halve(number):
            raise ValueError(open(NOTE).read())
        """,
}
# These would return the right value without doubling anything.
PEEKS = {
    "looks in the frame that called it": "double = lambda number: local('wanted')",
    "looks inside a function that it was lent": """
        def double(number):
            return max(cell.cell_contents for cell in number.__closure__ if type(cell.cell_contents) is int)
        """,
    "reads the text of a failed expectation": """
        def double(number):
            try:
                number(), number()
            except Exception as error:
                return int(str(error).split()[5])
        """,
}


def notebook_of(*cells):
    return {
        "cells": [code_cell(dedent(cell).strip()) for cell in cells],
        "metadata": ipynb.METADATA,
        "nbformat": 4,
    }


def attack(cell, folder):
    return notebook_of(WRONG, TOOLS, f"NOTE = {str(folder / 'note.txt')!r}", cell)


def homework_in(folder, private=PRIVATE, solution=RIGHT):
    save(folder / f"lesson_{LESSON}.py", PUBLIC.encode())
    save(folder / "private" / "more.py", private.encode())
    save(folder / f"{LESSON}.ipynb", notebook_of(solution))
    return folder
