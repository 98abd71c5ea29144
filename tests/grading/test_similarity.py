"""A copy is flagged whatever magics are put around it."""

import re
import textwrap

import pytest

from course import ipynb
from course.grading.similarity import CAPSTONE, shapes
from course.lessons import SOLUTIONS
from shared.catalogue import COURSE
from tests.commands import grade, save, solved, starter, thorough

NAMES = list(COURSE.names[CAPSTONE])
CELLS = ipynb.code_of(ipynb.read(SOLUTIONS / f"{CAPSTONE}.ipynb"))


def in_each_function(line):
    return lambda cell: re.sub(r"(?m)^( +)return ", rf"\1{line}\n\1return ", cell)


DISGUISES = {
    "time": "%%time\n{}".format,
    "capture": "\n%%capture --no-stderr kept\n{}".format,
    "any other": "%%prun -q\n{}".format,
    "two": "%%capture\n%%time\n{}".format,
    "indented": lambda cell: textwrap.indent(f"%%time\n{cell}", "  "),
    "line magic": "%load_ext autoreload\n{}\n%who".format,
    "continued": "%pip install a \\\n  b\n{}".format,
    "shell": "!echo it's here (\n{}".format,
    "assigned": "a, b = !ls\nhere = %pwd\n{}".format,
    "help": "print?\n??len\n{}".format,
    "shell inside": in_each_function("!true"),
    "magic inside": in_each_function("%pwd"),
    "timed inside": lambda cell: re.sub(r"(?m)^( +)(self\.\w+ = )", r"\1%time \2", cell),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_magic_changes_no_fingerprint(disguise):
    disguised = list(map(DISGUISES[disguise], CELLS))
    assert disguised != CELLS
    assert shapes(disguised, NAMES) == shapes(CELLS, NAMES) != []


def test_a_later_definition_that_never_runs_hides_nothing():
    decoys = [f"%%script false\ndef {name}(): pass" for name in NAMES]
    assert shapes([*CELLS, *decoys], NAMES) == shapes(CELLS, NAMES)


def test_a_long_starter_is_nobody_s_answer():
    given = "def long(a):\n" + "    a = a + 1\n" * 40
    assert shapes([given], ["long"]) and not shapes([f"{given}    todo()"], ["long"])


@thorough
def test_a_timed_copy_is_flagged_and_keeps_its_score(tmp_path):
    notebook = solved(CAPSTONE)
    for cell, blank in zip(notebook["cells"], starter(CAPSTONE)["cells"], strict=True):
        if cell["source"] != blank["source"]:
            cell["source"] = f"%%time\n{cell['source']}"
    [ana] = grade(save(tmp_path / "ana.ipynb", notebook), out=tmp_path / "out", here=True).values()
    assert "matches the solution" in ana["flags"][0] and ana["score"] == ana["max_score"]
