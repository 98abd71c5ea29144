"""A lesson that is reopened, reloaded or restarted."""

import json
import re
import subprocess

import pytest

from course import ipynb
from shared.catalogue import COURSE
from shared.settings import ROOT
from tests.browser.conftest import CLOSE_ALL, Lab, started_lab
from tests.commands import LOOP, code_cell, save, solved, starter, thorough, weekly
from tests.stand_ins.slow_provider import SlowProvider

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]

CURRENT = "window.jupyterapp.shell.currentWidget"
BOARD = re.compile(r"^progress\(\)")
PANELS = """from shared import get_model, local_model_button, switchboard
model = get_model()
local_model_button()
switchboard(model, lambda say: model.invoke(say), say=["one", "two"])"""


def notebook_of(*sources):
    return {**starter(), "cells": [code_cell(source) for source in sources]}


def stopped_after(notebook, text):
    """As saved by someone who had run it down to the cell that holds `text`."""
    for count, cell in enumerate((c for c in notebook["cells"] if c["cell_type"] == "code"), 1):
        cell["execution_count"] = count
        if text in cell["source"]:
            return notebook
    raise AssertionError(text)


def save_in(lab):
    lab.page.evaluate(f"() => {CURRENT}.context.save()")


def press_catch_up(lab, label="Catch up"):
    lab.page.locator(".jp-NotebookPanel-toolbar:visible").get_by_text(label, exact=True).click()


def caught_up(lab, words="You are back where you stopped"):
    expect(note := lab.page.locator(".Toastify__toast", has_text=words).last).to_be_visible()
    said = note.inner_text()
    lab.page.locator(".Toastify__toast .jp-Notification-Toast-Close").last.dispatch_event("click")
    expect(lab.page.locator(".Toastify__toast")).to_have_count(0)
    return said


def expect_panels(lab, live, still):
    expect(lab.page.locator(".tc-panel:visible")).to_have_count(live)
    expect(lab.page.locator(".tc-still:visible")).to_have_count(still)
    assert "displaying widget" not in lab.page.locator(".jp-Notebook:visible").inner_text()


def test_a_lesson_is_reopened_in_a_new_server(browser, tmp_path):
    with started_lab(tmp_path) as monday, browser.new_page() as page:
        page.set_default_timeout(90_000)
        lab = Lab(page, *monday)
        lab.open("mine.ipynb", solved(LOOP))
        lab.run_all()
        expect_panels(lab, live=1, still=0)
        save_in(lab)

    with started_lab(tmp_path) as tuesday, browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.set_default_timeout(90_000)
        lab = Lab(page, *tuesday)
        lab.open("mine.ipynb")
        expect(page.get_by_text("Error displaying widget")).to_be_attached()  # JupyterLab has given up on it.
        expect_panels(lab, live=0, still=1)
        expect(still := page.locator(".tc-still")).to_contain_text("Turn 1 of 3")
        still.scroll_into_view_if_needed()
        lab.picture("reopened")

        early = lab.run('check("answer_all")')
        expect(early).to_contain_text("Press “Catch up”")
        expect(early).not_to_contain_text("NameError")
        lab.picture("early-check")
        lab.run("which_model()")
        expect(board := lab.run(BOARD)).to_contain_text("Press “Catch up”")
        expect(board).not_to_contain_text("0 of 9")

        still.get_by_role("button", name="Catch up").click()
        assert "error" not in caught_up(lab)
        expect(board).to_contain_text("9 of 9")
        expect_panels(lab, live=1, still=0)
        lab.panel("Step through the run").get_by_role("button", name="Next turn").click()
        expect(lab.panel("Step through the run")).to_contain_text("Turn 2 of 3")


def test_panels_outlive_a_reload_and_become_pictures_at_a_restart(lab):
    lab.open("restart.ipynb", notebook_of(PANELS))
    lab.run_all()
    expect_panels(lab, live=2, still=0)
    save_in(lab)
    lab.page.goto("about:blank")
    lab.open("restart.ipynb")
    expect_panels(lab, live=2, still=0)
    lab.panel("Switchboard").get_by_role("button", name="two").click()
    expect(lab.panel("Switchboard").locator(".tc.info pre")).to_contain_text('"two"')

    lab.page.evaluate(f"() => {CURRENT}.sessionContext.restartKernel()")
    expect_panels(lab, live=0, still=2)
    expect(lab.page.locator(".tc-still:visible").last).to_contain_text("What the model was sent")
    lab.picture("restarted")
    press_catch_up(lab)
    caught_up(lab)
    expect_panels(lab, live=2, still=0)

    lab.page.evaluate(f"() => {CURRENT}.sessionContext.shutdown()")
    expect_panels(lab, live=0, still=2)
    press_catch_up(lab)
    caught_up(lab)
    expect_panels(lab, live=2, still=0)
    save_in(lab)
    lab.page.evaluate(CLOSE_ALL)
    lab.open("restart.ipynb")
    expect_panels(lab, live=0, still=2)


@weekly
@pytest.mark.parametrize("lesson", [one for one in COURSE.lessons if one[:2] in ("07", "08", "12", "16")])
def test_each_other_kind_of_panel_has_a_picture_and_comes_back(lab, lesson):
    lab.open(f"{lesson}-again.ipynb", solved(lesson))
    lab.run_all()
    expect_panels(lab, live=1, still=0)
    save_in(lab)
    lab.page.evaluate(CLOSE_ALL)
    lab.open(f"{lesson}-again.ipynb")
    expect_panels(lab, live=0, still=1)
    press_catch_up(lab)
    assert "error" not in caught_up(lab)
    expect_panels(lab, live=1, still=0)


def test_catching_up_passes_a_failing_cell_and_an_endless_one_and_goes_no_further(lab):
    sources = [
        "a = 6\n1 / 0",
        "b = 1\nwhile True: pass",
        "def broken(:",
        "b",
        "print(a * 7)",
        "print('late')",
    ]
    notebook = notebook_of(*sources)
    interrupted = {"output_type": "error", "ename": "KeyboardInterrupt", "evalue": "", "traceback": []}
    notebook["cells"][1]["outputs"] = [interrupted]
    lab.open("failing.ipynb", stopped_after(notebook, "a * 7"))
    press_catch_up(lab)
    lab.page.get_by_role("button", name="Skip it").click()
    assert "These cells gave an error: [1], [2], [3]" in caught_up(lab)
    expect(lab.cell("a * 7").locator(".jp-OutputArea")).to_contain_text("42")
    expect(lab.cell("late").locator(".jp-OutputArea")).to_be_empty()


@pytest.mark.parametrize("command", ["session.kernel.interrupt()", "restartKernel()"])
def test_catching_up_can_be_stopped(lab, command):
    notebook = notebook_of("import time\nprint('asleep')\ntime.sleep(600)", "print('late')", "pass")
    lab.open("stopped.ipynb", stopped_after(notebook, "late"))
    press_catch_up(lab)
    expect(lab.cell("asleep").locator(".jp-OutputArea")).to_contain_text("asleep")
    lab.page.evaluate(f"() => {CURRENT}.sessionContext.{command}")
    # Until then, the kernel would drop a cell that waits behind it.
    expect(lab.cell("asleep").locator(".jp-InputPrompt")).not_to_contain_text("*")
    lab.page.get_by_text("(ipykernel) | Idle").wait_for()
    lab.run("pass")
    expect(lab.cell("late").locator(".jp-OutputArea")).to_be_empty()


def test_catching_up_asks_before_it_calls_a_hosted_model(lab):
    with SlowProvider() as provider:
        notebook = notebook_of("from shared import get_model\nget_model().invoke('Hello').text", "pass")
        lab.open("hosted.ipynb", stopped_after(notebook, "Hello"))
        setting = json.dumps(f"import os\nos.environ.update({provider.environment})")
        lab.page.evaluate(
            f"async () => {{ await {CURRENT}.sessionContext.session.kernel.requestExecute({{code: {setting}}}).done }}"
        )
        press_catch_up(lab)
        expect(dialog := lab.page.locator(".jp-Dialog")).to_contain_text("may cost money")
        lab.picture("cost")
        lab.page.keyboard.press("Enter")
        expect(dialog).to_have_count(0)
        lab.run("pass")
        assert not provider.requests

        press_catch_up(lab)
        dialog.get_by_role("button", name="Run them").click()
        provider.answer("Hello!")
        caught_up(lab)
        assert len(provider.requests) == 1


def test_a_spanish_lesson_from_the_first_release(lab):
    old = subprocess.check_output(["git", "show", f"a778cef:notebooks/es/{LOOP}.ipynb"], cwd=ROOT)
    save(lab.folder / "antiguo.ipynb", stopped_after(ipynb.parse(old), 'check("answer_call")'))
    lab.open("antiguo.ipynb")
    expect(early := lab.run('check("answer_call")')).to_contain_text("Pulsa «Retomar»")
    press_catch_up(lab, "Retomar")
    assert "error" not in caught_up(lab, "Ya estás donde lo dejaste")
    expect(early).to_contain_text("sin empezar")
