"""For notebooks as students leave them, the grade is the one that a real kernel gives, or it waits."""

import ast

from jupyter_client.manager import start_new_kernel

from course.work.saved_checks import saved_scores
from tests.commands import as_bytes, grade, scores, weekly
from tests.grading.classes import lay_out
from tests.grading.student_edits import EDITED

SCORES = (
    "{{e.name: __import__('shared.checking').checking.run_exercise(e, get_ipython().user_ns).score"
    " for e in __import__('shared.catalogue').catalogue.COURSE.exercises({!r})}}"
)


def run_in_a_kernel(edited, folder):
    """Returns the scores, and leaves in the notebook the output that the student would have saved."""
    manager, client = start_new_kernel(cwd=str(folder), startup_timeout=120)
    try:
        client.execute_interactive("import os; os.environ.update(COURSE_MODE='', COURSE_MODEL='practice')")
        for cell in (cell for cell in edited.notebook["cells"] if cell["cell_type"] == "code"):
            said = []
            client.execute_interactive(
                cell["source"], timeout=120, allow_stdin=False, output_hook=said.append
            )
            shown = (message["content"] for message in said if message["msg_type"] == "display_data")
            cell["outputs"] = [{"output_type": "display_data", "data": one["data"]} for one in shown]
        reply = client.execute("", user_expressions={"scores": SCORES.format(edited.lesson)}, reply=True)
        return ast.literal_eval(reply["content"]["user_expressions"]["scores"]["data"]["text/plain"])
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def run_on_past_an_error(submission):
    return any(note.startswith("A statement in") for note in submission["notes"])


@weekly
def test_the_grade_is_a_kernel_s_or_waits(tmp_path):
    """Each is handed in twice: with its output saved, and with it cleared."""
    in_a_kernel, broken_after_its_check = {}, set()
    for number, (name, edited) in enumerate(EDITED.items()):
        for folder in (tmp_path / name, tmp_path / "class" / f"cleared{number}"):
            lay_out(folder, {"hw.ipynb": as_bytes(edited.notebook), **edited.files})
        in_a_kernel[name] = run_in_a_kernel(edited, tmp_path / name)
        lay_out(
            tmp_path / "class" / f"saved{number}", {"hw.ipynb": as_bytes(edited.notebook), **edited.files}
        )
        if any(score > in_a_kernel[name][one] for one, score in saved_scores(edited.notebook).items()):
            broken_after_its_check.add(name)
    graded = grade(tmp_path / "class", out=tmp_path / "out")
    for output, must_wait in (("cleared", set()), ("saved", broken_after_its_check)):
        found = {name: graded[f"{output}{number}"] for number, name in enumerate(EDITED)}
        waiting = {name for name, one in found.items() if one["status"] == "needs_review"}
        differing = {name for name in found.keys() - waiting if scores(found[name]) != in_a_kernel[name]}
        print(f"{output}: of {len(found)}, in review {sorted(waiting)}; above the kernel {sorted(differing)}")
        # A kernel drops the rest of a cell after an error. The grader does not, which can only help here.
        for name in differing:
            assert run_on_past_an_error(found[name]), name
            assert all(score >= in_a_kernel[name][one] for one, score in scores(found[name]).items()), name
        assert must_wait <= waiting and len(waiting - must_wait) <= 5
        assert len(found.keys() - differing - broken_after_its_check) >= 100
    assert 20 < sum(one["score"] != one["max_score"] for one in found.values()) < 80
