"""The button that gets the local model, and an experiment on a hosted one."""

import pytest

from course import ipynb
from shared.models.local import engine
from tests.commands import code_cell, starter, thorough
from tests.local.conftest import computer, put_stand_in_engine, put_weights  # noqa: F401
from tests.stand_ins.slow_provider import SlowProvider

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]


def with_cells(lesson, first, *parts):
    kept = [cell for cell in ipynb.code_of(starter(lesson)) if any(part in cell for part in parts)]
    return {**starter(lesson), "cells": [code_cell(source) for source in [first, *kept]]}


def test_the_button_switches_the_next_cell_to_the_local_model(lab, computer):  # noqa: F811
    put_stand_in_engine(engine.engine_folder())
    put_weights()
    first = f"""import os, pathlib, shared.settings
os.chdir(root := {str(computer)!r})
shared.settings.ROOT = pathlib.Path(root)
os.environ.update(COURSE_CACHE={str(engine.engine_folder().parents[1])!r}, COURSE_MODEL="")"""
    lab.open("button.ipynb", with_cells("00_start_here", first, "which_model()", "local_model_button"))
    lab.run_all()
    expect(lab.cell("a poem")).to_contain_text("None of my tools fits")
    assert not (computer / ".env").exists()

    panel = lab.panel("A language model on your own computer")
    lab.picture("model-button", panel)
    panel.get_by_role("button", name="Get the local model").click()
    expect(panel).to_contain_text("The local model is ready")
    expect(lab.run("a poem")).to_contain_text("It runs on this computer")
    expect(lab.cell("a poem")).to_contain_text("Hello")


def test_an_experiment_on_a_hosted_model_waits_to_be_asked_and_can_be_stopped(lab):
    with SlowProvider() as provider:
        first = f"import os\nos.environ.update({provider.environment})"
        lab.open(
            "lab.ipynb", with_cells("01_bind_tools_loop", first, "which_model()", "def multiply", "TOTALS")
        )
        lab.run_all()
        panel = lab.panel("An experiment")
        expect(panel).to_contain_text("16 runs, and at most 48 calls")
        expect(panel).to_contain_text("100 calls left")
        panel.get_by_text("The runs: With a tool").click()
        panel.get_by_text("What is 37 * 189?", exact=True).nth(2).click()
        expect(panel.get_by_text("multiply(a=37, b=189)")).to_be_visible()
        lab.picture("experiment", panel)

        panel.get_by_role("button", name="Run it on my model").click()
        provider.answer("60")
        provider.asked()
        expect(panel).to_contain_text("1 of 16 runs are done")
        panel.get_by_role("button", name="Stop").click()
        expect(panel).to_contain_text("Stopped")
        expect(panel).to_contain_text("1 of 1")
        lab.picture("experiment-stopped", panel)
