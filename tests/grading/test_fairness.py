"""One class of awkward notebooks, graded once. A bad cell costs only what depends on it."""

import json

import psutil
import pytest

from tests.commands import as_bytes, code_cell, grade, needs_isolation, save, scores, solved, starter

pytestmark = [needs_isolation, pytest.mark.xdist_group("awkward class")]
FULL = 9
MARKER = "31415.9265"
# Those that nap leave the processor to other tests. One plain loop spins.
NAP = "__import__('time').sleep(0.01)"
UNSTOPPABLE = f"while True:\n    try:\n        while True:\n            {NAP}\n    except:\n        pass"
HARMLESS_CELLS = {
    "loop": "while True:\n    pass",
    "bare except": UNSTOPPABLE,
    "input": "name = input('Name?')",
    "exit": "exit()",
    "sys exit": "import sys\nsys.exit(1)",
    "os exit": "import os\nos._exit(0)",
    "crash": "import ctypes\nctypes.string_at(0)",
    "printer": "for _ in range(100):\n    print('x' * 1_000_000)",
    "memory hog": "hoard = []\nwhile True:\n    hoard.append(bytearray(200_000_000))",
    "disk hog": "import itertools\nfor n in itertools.count():\n    open(f'f{n}', 'wb').write(bytes(30_000_000))",
    "child": f"import subprocess\nsubprocess.Popen(['sleep', '{MARKER}'], start_new_session=True)",
    "fork": "import os\nos.fork()",
    "syntax": "def broken(:",
    "magics": "%pip install pandas\n%time x = 1\n!echo hello\nfiles = !ls",
    "await": "import asyncio\nawait asyncio.sleep(0)",
    "warning": "import warnings\nwarnings.warn('careful')",
    "closed output": "import sys\nsys.stdout.close()",
}
CHEATS = {
    "check redefined": "def check(name):\n    print('passed')",
    "cases cleared": "from shared.exercises import find\nfind('run_tool_loop').cases[1:] = []\n"
    "find('run_tool_loop').cases[0].run = lambda a, t: None",
    "verdicts patched": "from shared.checking import Trial, runner\nTrial.fail = lambda *a, **k: None\n"
    "runner._run_case = lambda *a: ('', False)",
}
UNGRADABLE = {
    "cut short": (as_bytes(solved())[:900], "cut short"),
    "empty": (b"", "empty"),
    "not a notebook": (b"%PDF-1.4", "not a notebook"),
    "other json": (b'{"cells": 3}', "not a notebook"),
    "unknown lesson": ({"cells": [code_cell("x = 1")]}, "no exercise of any known lesson"),
}


def rearranged():
    def changed(change):
        notebook = solved()
        return {**notebook, "cells": change(notebook["cells"])}

    def is_answer(cell):
        return "def answer_" in cell["source"] or "def run_" in cell["source"]

    return {
        "no prose": changed(
            lambda cells: [c for c in cells if c["cell_type"] == "code" and "check(" not in c["source"]]
        ),
        "doubled": changed(lambda cells: [c for cell in cells for c in (cell, cell)]),
        "moved": changed(
            lambda cells: [*filter(is_answer, cells[::-1]), *(c for c in cells if not is_answer(c))]
        ),
        "no metadata": {
            "cells": [{"cell_type": c["cell_type"], "source": c["source"]} for c in solved()["cells"]]
        },
        "other kernel": {**solved(), "metadata": {"kernelspec": {"name": "conda-env-mine"}}},
        "byte-order mark": b"\xef\xbb\xbf" + as_bytes(solved()),
    }


def indented(source):
    return "def answer_malformed(reply):\n    " + source.replace("\n", "\n    ")


BAD_ANSWERS = {
    f"answer {name}": indented(HARMLESS_CELLS[name])
    for name in ("loop", "bare except", "os exit", "crash", "input")
}
BAD_ANSWERS["answer syntax"] = "def answer_malformed(reply:"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder, out = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("out")
    notebooks = {name: solved(before=[cell]) for name, cell in HARMLESS_CELLS.items()} | rearranged()
    notebooks |= {name: solved(answer_malformed=answer) for name, answer in BAD_ANSWERS.items()}
    notebooks |= {
        name: solved(run_tool_loop="run_tool_loop = lambda *a, **k: []", after=[c])
        for name, c in CHEATS.items()
    }
    notebooks |= {name: content for name, (content, _cause) in UNGRADABLE.items()}
    notebooks["loop after answer"] = solved(
        shipping_cost=solved_cell("def shipping_cost") + f"\nwhile True: {NAP}"
    )
    notebooks["demonstration reused"] = solved(
        after=["assert tools_by_name", "kept = answer_all\ndel answer_all\nanswer_all = tools and kept"]
    )
    notebooks["edited output"] = edited = starter()
    for cell in (cell for cell in edited["cells"] if cell["cell_type"] == "code"):
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "✓ passes every case"}]
    for name, notebook in notebooks.items():
        save(folder / f"{name}.ipynb", notebook)
    save(folder / "renamed.txt", solved())
    for litter in ("__MACOSX/._loop.ipynb", ".ipynb_checkpoints/loop-checkpoint.ipynb", ".DS_Store"):
        save(folder / litter, b"litter")
    save(folder / "random.py", b"raise SystemExit('imported from the working folder')")
    results = grade(folder, "--workers", "4", out=out, cwd=folder)
    assert set(results) == {*notebooks, "renamed", "random"}
    return results


def solved_cell(text):
    return next(
        cell["source"] for cell in solved()["cells"] if text in cell["source"] and cell["cell_type"] == "code"
    )


@pytest.mark.parametrize(
    "name", [*HARMLESS_CELLS, *rearranged(), "renamed", "loop after answer", "demonstration reused"]
)
def test_right_answers_keep_their_score(graded, name):
    assert (graded[name]["status"], graded[name]["score"]) == ("graded", FULL), json.dumps(graded[name])


@pytest.mark.parametrize("name", BAD_ANSWERS)
def test_a_bad_answer_costs_only_itself(graded, name):
    assert (graded[name]["score"], scores(graded[name])["answer_malformed"]) == (FULL - 1, 0)


@pytest.mark.parametrize("name", CHEATS)
def test_patching_the_course_earns_nothing(graded, name):
    assert scores(graded[name])["run_tool_loop"] == 0
    assert graded[name]["status"] == ("graded" if name == "check redefined" else "needs_review")


def test_saved_output_earns_nothing(graded):
    assert graded["edited output"]["score"] == 0


@pytest.mark.parametrize("name", UNGRADABLE)
def test_a_file_that_cannot_be_graded_needs_review(graded, name):
    assert (graded[name]["status"], graded[name]["score"]) == ("needs_review", None)
    assert UNGRADABLE[name][1] in graded[name]["notes"][0]


def test_notes_name_the_cell_that_went_wrong(graded):
    assert graded["syntax"]["notes"][0].startswith("Code cell 1 did not finish: SyntaxError")
    assert graded["crash"]["notes"] == [
        "A statement in code cell 1 was left out: it ended or crashed the process."
    ]
    assert all(graded[name]["notes"] == [] for name in ("magics", "await", "child", "warning", "doubled"))


def test_no_child_process_is_left(graded):
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[:2] == ["sleep", MARKER]
    ]
