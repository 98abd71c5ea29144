"""The capstone through a real restart of its kernel, and the panels in a narrow window."""

import re

import pytest

from tests.commands import code_cell, solved, starter, thorough

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]

RESTART = "() => window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()"
OVERFLOWING = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.innerText)"


@pytest.fixture
def narrow(lab):
    wide = lab.page.viewport_size
    lab.page.set_viewport_size({**wide, "width": 1024})
    yield lab
    lab.page.set_viewport_size(wide)


def without_checks(notebook, *others):
    """Fewer cells, for speed."""
    slow = re.compile("|".join([r"^(check|progress)\(", "experiment", *others]))
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    return {**notebook, "cells": [cell for cell in code if not slow.search(cell["source"])]}


def restart(lab):
    lab.page.evaluate(RESTART)
    lab.command("notebook:clear-all-cell-outputs")
    expect(lab.page.locator(".jp-OutputArea-child:visible")).to_have_count(0)


def press(panel, label):
    panel.get_by_role("button", name=label, exact=True).press("Enter")


def test_the_chat_keeps_its_conversation_its_approval_and_its_rows(narrow):
    lab, rows = narrow, 'print([row["order_id"] for row in chat_shop.rows("refunds")])'
    lab.open("kept-chat.ipynb", without_checks(solved("12_capstone", after=[rows])))
    lab.run_all()
    press(panel := lab.panel("Chat with your agent"), "Approve")
    expect(panel).to_contain_text("Here is what I found: Refunded order A101")
    expect(panel.get_by_role("button", name="Send")).to_be_enabled()
    expect(box := panel.get_by_label("Message")).to_be_focused()
    lab.page.keyboard.type("Refund order a105.\n")
    expect(panel).to_contain_text("Approve or reject?")
    expect(box).to_be_focused()

    restart(lab)
    lab.run_all()
    expect(panel).to_contain_text(re.compile("Approve or reject.*a105.*Refunded order A101"))
    lab.picture("chat-restarted", panel)
    press(panel, "Approve")
    expect(panel).to_contain_text("Here is what I found: Refunded order a105")
    expect(lab.run(rows)).to_contain_text("['A101', 'A105']")
    press(panel, "Reset shop and chat")
    expect(panel).to_contain_text(re.compile(r"Approve or reject\?.*A101"))
    expect(lab.run(rows)).to_contain_text("[]")


def test_tuesday_approves_what_monday_s_kernel_left(lab):
    notebook = without_checks(solved("12_capstone"), "my_agent")
    lab.open("tuesday.ipynb", notebook)
    lab.run_all()
    expect(lab.run("Refunds on Monday night")).to_contain_text("(no rows)")

    restart(lab)
    lab.run_all()
    expect(lab.cell("Refunds on Monday night").locator(".jp-OutputArea")).to_contain_text("still waiting")
    expect(refunds := lab.cell("Refunds on Tuesday").locator("tbody tr")).to_have_count(1)
    expect(refunds).to_contain_text("45.5")


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_charts_stay_in_their_cards_and_a_cross_stands_out(narrow, language):
    narrow.open(f"charts-{language}.ipynb", without_checks(solved("11_evaluating_agents", language)))
    narrow.run_all()
    charts = narrow.page.locator(".tc:visible", has=narrow.page.locator(".rate, .verdict"))
    for number, chart in enumerate(charts.all()):
        narrow.picture(f"chart-{language}-{number}", chart)
    assert charts.count() > 3 and charts.evaluate_all(OVERFLOWING) == []
    expect(charts.locator(".no").first).to_have_css("background-color", "rgb(198, 47, 42)")
    expect(charts.locator(".yes").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_the_spanish_desk_has_whole_labels_and_spanish_replies(narrow):
    narrow.open("mesa.ipynb", without_checks(starter("08_stateful_safety", "es")))
    narrow.run_all()
    expect(panel := narrow.panel("Mesa de aprobación")).to_contain_text("Motivo del rechazo")
    assert panel.locator("label, button").evaluate_all(OVERFLOWING) == []
    press(panel, "Rechazar")
    expect(panel.locator(".row").last).to_contain_text("Una persona rechazó issue_refund")
    narrow.picture("desk-es-rejected", panel)
    press(panel, "Volver a empezar")
    expect(arguments := panel.get_by_label("Argumentos")).to_be_enabled()
    expect(panel.get_by_role("button", name="Rechazar")).to_be_enabled()
    arguments.fill('{"order_id": "A102", "amount": 20}')
    arguments.press("Tab")
    panel.get_by_role("button").nth(1).press("Enter")
    expect(panel.locator(".row").last).to_contain_text(
        "Esto es lo que encontré: Se reembolsaron 20.00 euros."
    )
    narrow.picture("desk-es-edited", panel)


def test_a_check_s_card_is_not_buried_even_by_a_loop_that_cannot_be_stopped(lab):
    endless = (
        "def answer_call(*given):\n    while True:\n        try:\n"
        "            while True: print('again'); display('shown')\n        except BaseException: pass"
    )
    cells = ["from shared import check", endless, 'check("answer_call")', "print('later')"]
    lab.open("endless.ipynb", {**starter(), "cells": list(map(code_cell, cells))})
    lab.run_all()
    expect(output := lab.cell("check(").locator(".jp-OutputArea")).to_contain_text("Does a loop never end?")
    expect(lab.run("later")).to_have_text("later")
    assert "The rest is hidden" in output.inner_text() and output.inner_text().count("again") < 200
