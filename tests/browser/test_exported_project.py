"""From the solutions to a conversation with an approval, by the exported README alone."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from course.lessons import SOLUTIONS
from tests.commands import COMMAND, course, weekly
from tests.exporting.projects import Project
from tests.local.conftest import computer  # noqa: F401

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = [weekly, pytest.mark.xdist_group("the real local model")]


@contextmanager
def local_model():
    from course.learner.model import model as install

    install(weights=None, folder=None, save=None, remove=False)
    with subprocess.Popen([*COMMAND, "model", "--serve", "0"], stdout=subprocess.PIPE, text=True) as relay:
        try:
            lines = (line.strip().split("=") for line in relay.stdout if line.startswith("AGENT_"))
            yield dict(next(lines) for _line in range(3))
        finally:
            relay.kill()


def signed_in(browser, address, token, **options):
    page = browser.new_page(**options)
    page.goto(address)
    page.locator("#token").fill(token)
    page.keyboard.press("Enter")
    return page


def say(page, text):
    expect(page.locator("#send")).to_be_enabled()
    page.locator("#text").fill(text)
    page.keyboard.press("Enter")


def picture(page, name):
    if folder := os.environ.get("COURSE_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def test_it_installs_passes_its_tests_and_gets_a_refund_approved(browser, tmp_path, computer):  # noqa: F811
    course("export", folder := tmp_path / "mi proyecto", "--from", SOLUTIONS)
    subprocess.run([sys.executable, "-m", "venv", folder / ".venv"], check=True)
    with (
        local_model() as settings,
        Project(folder, folder / ".venv" / "bin" / "python", **settings) as project,
    ):
        project.run("-m", "pip", "install", "-e", ".[test]")
        assert "No module named 'shared'" in project.run("-c", "import shared", ok=False)
        assert re.search(r"\d\d passed", project.run("-m", "pytest", "-q"))
        tokens = project.add_user("ana", "customer"), project.add_user("sue", "supervisor")
        address = project.serve()
        ana = signed_in(browser, address, tokens[0], viewport={"width": 390, "height": 700})
        sue = signed_in(browser, address, tokens[1], locale="es-ES", color_scheme="dark")

        say(ana, "Please refund my ticket T101.")
        expect(ana.locator(".pause")).to_contain_text('refund_ticket {"ticket_id":"T101"}')
        say(ana, "<img src=x> Hello?")
        expect(ana.get_by_role("alert")).to_contain_text("waiting for approval")
        expect(ana.locator("#text")).to_have_value("<img src=x> Hello?")
        picture(ana, "waiting")
        ana.reload()
        expect(sue.locator("#approvals")).to_contain_text("ana: refund_ticket")
        picture(sue, "supervisor")
        sue.get_by_role("button", name="Aprobar").dblclick()
        expect(ana.locator(".ai")).to_contain_text(re.compile("refund", re.IGNORECASE))
        say(ana, "<img src=x> Thank you!")
        expect(ana.locator(".ai")).to_have_count(2)
        expect(ana.locator("img")).to_have_count(0)
        picture(ana, "refunded")
        ana.get_by_role("button", name="New conversation").click()
        expect(ana.locator(".human")).to_have_count(0)
        say(ana, "Hello")
        expect(ana.locator(".ai")).not_to_have_count(0)
        ana.locator("#threads").select_option("first")
        expect(ana.locator(".human").first).to_contain_text("T101")
        ana.close(), sue.close()
    entries = map(json.loads, (folder / "data" / "audit.jsonl").read_text().splitlines())
    assert [(one["user"], one["status"]) for one in entries if one["tool"] == "refund_ticket"] == [
        ("ana", "success")
    ]
