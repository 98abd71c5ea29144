"""What `update` does when the author and the learner have both changed a lesson."""

import json
from pathlib import Path
from random import Random
from types import SimpleNamespace

import nbformat
import pytest

from course import history, ipynb, versions
from course.authoring.starters import starter_notebook
from course.learner.old_copies import before_saving, keep_old_copy
from course.updating.notebook import updated
from tests.commands import LOOP, code_cell, save, solved, starter

IMPORTS, TASK, STARTER, CHECK = "import math", "> Write area.", "def area(r):\n    todo()", 'check("area")'
ANSWER = "def area(r):\n    return math.pi * r * r"
LESSON = [IMPORTS, TASK, STARTER, CHECK]


def notebook_of(sources, metadata=()):
    """Prose begins with `>`."""
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": one} if one[0] == ">" else code_cell(one)
        for one in sources
    ]
    return {"cells": cells, "metadata": dict(metadata), "nbformat": 4, "nbformat_minor": 4}


def after_update(old, mine, new, exercises=("area",), known=True):
    """The cells' text, and what the learner is told."""
    then = starter_notebook(notebook_of(old))
    stamps = then["metadata"] | ({versions.RECORD: history.record_of(then)} if known else {})
    notebook, account = updated(
        notebook_of(mine, stamps), starter_notebook(notebook_of(new)), Path("no history"), exercises
    )
    nbformat.validate(json.loads(ipynb.dumps(notebook)))
    return [cell["source"] for cell in notebook["cells"]], " ".join(account)


def value_of(expression, cells):
    names = {"check": str}
    exec("\n".join(cell for cell in cells if cell[0] != ">"), names)
    return eval(expression, names)


def test_an_untouched_starter_is_replaced_and_a_new_exercise_arrives():
    new = [IMPORTS, TASK, "def area(radius):\n    todo()", CHECK, "side = ...", 'check("side")']
    cells, said = after_update(LESSON, [*LESSON, "mine = 1"], new, ["area", "side"])
    assert cells == [*new[:4], "mine = 1", *new[4:]] and "`side` is a new exercise" in said


@pytest.mark.parametrize(
    "mine",
    [
        [IMPORTS, TASK, ANSWER, CHECK],
        [IMPORTS, TASK, STARTER, ANSWER, CHECK],
        [IMPORTS, ANSWER, TASK, CHECK],
        [f"{IMPORTS}\n{ANSWER}\n{CHECK}"],
        [IMPORTS, TASK, "def one(r):\n    return math.pi * r * r", "area = one", CHECK],
        [IMPORTS, TASK, "globals().update(area=lambda r: math.pi * r * r)", CHECK],
    ],
    ids=["in place", "below its starter", "moved", "one cell", "split", "unreadably"],
)
def test_a_changed_starter_never_covers_an_answer(mine):
    cells, said = after_update(LESSON, mine, [IMPORTS, TASK, "def area(radius):\n    todo()", CHECK])
    assert cells == [one for one in mine if one != STARTER] and "read its task again" in said


def test_a_changed_starter_comes_above_the_answer_if_the_lesson_needs_something_in_it():
    new = [IMPORTS, TASK, f"UNIT = 'cm'\n{STARTER}", CHECK, "label = UNIT"]
    cells, _said = after_update(LESSON, [IMPORTS, TASK, ANSWER, CHECK], new)
    assert value_of("round(area(1)), label", cells) == (3, "cm")


def test_a_cell_that_both_changed_is_there_twice_with_the_learner_s_last():
    old, mine, new = (f"import math\nimport re{more}" for more in ("", "\nimport json", "\nimport csv"))
    cells, said = after_update([old, TASK], [mine, TASK], [new, TASK])
    assert cells == [new, mine, TASK] and "begins `import math` is now below" in said


def test_an_answer_follows_its_task_when_the_author_moves_it():
    part = ["> Another part.", "a = 1", "> And more.", "b = 2", "> The end."]
    cells, _said = after_update(
        [*LESSON, *part], [IMPORTS, TASK, ANSWER, CHECK, *part], [IMPORTS, *part, *LESSON[1:]]
    )
    assert cells == [IMPORTS, *part, TASK, ANSWER, CHECK]


def test_a_learner_s_copy_of_a_cell_outlasts_the_cell():
    cells, _said = after_update(["print(1)", *LESSON], ["print(1)", *LESSON, "print(1)"], LESSON)
    assert cells == [*LESSON, "print(1)"]


@pytest.mark.parametrize("later", [[], ["from math import pi"]], ids=["removed", "moved below"])
@pytest.mark.parametrize("answer", ["area = lambda r: pi * r * r", "area = (2 * pi / 2).__mul__"])
def test_a_name_that_the_new_version_takes_away_is_kept_for_the_learner(answer, later):
    first = "import re\nfrom math import pi"
    mine, new = [first, TASK, answer, CHECK], ["import re", TASK, STARTER, CHECK, *later]
    cells, _said = after_update([first, TASK, STARTER, CHECK], mine, new)
    assert value_of("round(area(1))", cells) == 3 and first not in cells


def test_a_new_cell_does_not_take_a_name_from_an_answer():
    mine = [IMPORTS, TASK, "RATE = 3", "def area(r):\n    return RATE * r * r", CHECK]
    cells, said = after_update(LESSON, mine, [*LESSON, "RATE = 10", "shown = RATE"])
    assert value_of("area(1), shown", cells) == (3, 10) and "still works: 1" in said


def test_where_the_old_version_is_unknown_every_cell_is_kept():
    mine = [IMPORTS, "> Old words.", "old = 1", ANSWER, CHECK]
    cells, _said = after_update(mine, mine, LESSON, known=False)
    assert [one for one in cells if one != TASK] == mine and TASK in cells


def changed_at_random(cells, whose, random, moves):
    cells = list(cells)
    for number in range(random.randrange(8)):
        at, mark = random.randrange(len(cells)), f"{whose}_{number}"
        match random.choice(["add", "note", "edit", "delete", *(["move"] if moves else [])]):
            case "add":
                cells.insert(at, f"{mark} = 1")
            case "note":
                cells.insert(at, f"> {mark}")
            case "edit":
                cells[at] += f"\n# {mark}"
            case "delete":
                del cells[at]
            case "move":
                cells.insert(random.randrange(len(cells)), cells.pop(at))
    return cells


def test_whatever_both_do_nothing_of_either_is_lost():
    old = [text for n in range(6) for text in (f"> Part {n}.", f"shown_{n} = {n}")]
    for seed in range(150):
        random, moves = Random(seed), seed % 2
        mine, new = (changed_at_random(old, whose, random, moves) for whose in ("learner", "author"))
        cells, _said = after_update(old, mine, new, ())
        for whose, given in (("learner", mine), ("author", new)):
            written, kept = ([one for one in some if whose in one] for some in (given, cells))
            assert sorted(kept) == sorted(written) and (moves or kept == written), seed
        assert {*mine} & {*new} <= {*cells} <= {*mine, *new} and len({*cells}) == len(cells), seed
        assert moves or not {*cells} & {*old} - {*new}, seed
        assert after_update(old, old, new, ())[0] == new and after_update(old, mine, old, ())[0] == mine, seed


def test_later_work_is_kept_when_an_old_tab_overwrites_it_and_not_at_an_ordinary_save(tmp_path):
    path = save(tmp_path / f"{LOOP}.ipynb", solved())
    keep_old_copy(path)
    later = starter()
    later["cells"].append(code_cell("second_try = 1"))
    work = save(path, later).read_bytes()
    later["cells"][-1]["source"] = "second_try = 2"
    for content, copies in ((later, 1), (solved(after=["unsaved = 1"]), 2)):
        before_saving({"type": "notebook", "content": content}, path.name, SimpleNamespace(root_dir=tmp_path))
        assert len(list(tmp_path.glob("old-copies/*"))) == copies
    assert max(tmp_path.glob("old-copies/*")).read_bytes() == work
