"""What a new kernel does for a learner who comes back. `tests/browser/` has the button and the pictures."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from jupyter_client.launcher import launch_kernel
from jupyter_client.manager import start_new_kernel

from course import ipynb
from course.learner.lab import KERNEL_EXTENSION
from course.learner.spending import may_cost_money
from course.lessons import SOLUTIONS, published
from shared.catalogue import COURSE
from shared.checking import run_exercise
from shared.delivery import environment_for
from shared.views.results import result_card
from tests.commands import LOOP, save, solved, thorough


@contextmanager
def kernel_for(path):
    """Gives a function that runs a cell, and returns what it showed."""
    environment = {**os.environ, **environment_for("learner"), "COURSE_MODEL": "practice"}
    manager, client = start_new_kernel(
        startup_timeout=180,
        extra_arguments=[KERNEL_EXTENSION],
        cwd=path.parent,
        env={**environment, "JPY_SESSION_NAME": str(path)},
    )

    def run(source):
        messages = []
        client.execute_interactive(source, output_hook=messages.append, timeout=180, stop_on_error=False)
        shown = (message["content"] for message in messages)
        return "".join(
            one.get("text") or one.get("ename") or one.get("data", {}).get("text/plain", "") for one in shown
        )

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(("language", "step"), [("en", "“Catch up”"), ("es", "«Retomar»")])
def test_what_is_run_too_early_names_the_step(tmp_path, language, step):
    notebook = solved(LOOP, language)
    for cell in notebook["cells"]:
        cell["execution_count"] = 1
    cells = ipynb.code_of(notebook)
    with kernel_for(save(tmp_path / "renamed.ipynb", notebook)) as run:
        assert run("print([name for name in dir() if not name.startswith('_')])").count(",") <= 5
        for early in ['check("answer_all")', 'hint("answer_all")', "progress()", "model.invoke('Hello')"]:
            assert step in (said := run(early)) and "NameError" not in said
        assert run("a_slip_of_the_pen") == "NameError"

        run(cells[0])
        assert step in run('check("answer_all")') and step in run("progress()")
        run(next(cell for cell in cells if "def answer_call" in cell))
        assert step in (board := run("progress()")) and "2 / 2" in board and "0 /" not in board
        assert " 9" not in board

        run("del check")
        assert run('check("answer_all")') == "NameError"


def test_a_kernel_with_no_file_is_an_ordinary_one(tmp_path):
    with kernel_for(tmp_path / "gone.ipynb") as run:
        assert run("check") == "NameError"


def test_an_answer_that_lacks_another_cell_names_the_step():
    result = run_exercise(COURSE.find("ask"), {"ask": eval("lambda agent, question: final_answer(1)", {})})
    assert "Catch up" in result_card(result, has_hints=True).plain


def test_only_a_hosted_model_or_one_of_the_learner_s_own_may_cost_money(monkeypatch):
    for name, value in {**environment_for("learner"), "COURSE_MODEL": "local"}.items():
        monkeypatch.setenv(name, value)
    assert not may_cost_money(
        "\n".join(c for p in SOLUTIONS.glob("*.ipynb") for c in ipynb.code_of(ipynb.read(p)))
    )
    for own in [
        "ChatOpenAI()",
        "init_chat_model(name)",
        'create_agent("openai:a")',
        'environ["COURSE_MODEL"]',
    ]:
        assert may_cost_money(own)
    monkeypatch.setenv("COURSE_MODEL", "openai:a")
    assert may_cost_money("")


HEAD_START = """
import os, sys, threading
from course import ipynb
from course.learner.head_start import HeadStart
from course.lessons import published
from shared import translation

def opened(event, about):
    if event == "open" and str(about[0]).endswith(".env") and "fastmcp" not in sys.modules:
        print("It read", about[0])

sys.addaudithook(opened)
translation.translate, translate = lambda message, *more, **values: print("In English:", message), translation.translate
for path in published("es").values():
    notebook = ipynb.read(path)
    notebook["cells"][1]["source"] += "\\nimport this"
    HeadStart(notebook)
    [one.join() for one in threading.enumerate() if one.name == "head start"]
    assert "COURSE_SECRET" not in os.environ and translation.language() == "en"
    before = set(sys.modules)
    translation.translate, spy = translate, translation.translate
    with translation.using_language("es"):
        exec(ipynb.code_of(ipynb.read(path))[0].replace("which_model()", ""), {})
    translation.translate = spy
    assert len(set(sys.modules) - before) < 5, (path, set(sys.modules) - before)
"""


@thorough
def test_the_head_start_loads_each_first_cell_s_libraries_and_does_nothing_else(tmp_path):
    (tmp_path / ".env").write_text("COURSE_SECRET=1")
    done = subprocess.run([sys.executable, "-c", HEAD_START], capture_output=True, text=True, cwd=tmp_path)
    assert (done.stdout, done.returncode) == ("", 0), done.stderr


@thorough
def test_a_first_cell_that_does_not_wait_for_the_head_start(tmp_path, monkeypatch):
    monkeypatch.setattr("jupyter_client.provisioning.local_provisioner.launch_kernel", launch_kernel)
    notebook = ipynb.read(published("es")["07_mcp"])
    with kernel_for(save(tmp_path / "mcp.ipynb", notebook)) as run:
        assert run(ipynb.code_of(notebook)[0]).startswith("Responde")
        assert run("import gc\ngc.isenabled()") == "True"
