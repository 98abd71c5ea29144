"""A learner's first minutes, and every panel, worked from the keyboard."""

import re

import pytest

from course.authoring.catalogues import listings
from tests.commands import LOOP, solved, starter, thorough
from tests.grading.classes import grade_in, worth

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]


def press(panel, label):
    panel.get_by_role("button", name=label).press("Enter")


def test_a_learner_fails_opens_a_hint_and_passes(lab):
    lab.open()
    expect(lab.page.locator("h1:visible")).to_contain_text("00 · Start here")
    expect(lab.run("which_model()")).to_contain_text("practice model")
    expect(lab.run("my order A100")).to_contain_text("has shipped")
    lab.picture("start")
    lab.run("def final_answer")
    expect(lab.run('check("final_answer")')).to_contain_text("not started")
    lab.run("def final_answer", 'def final_answer(result):\n    return result["messages"][-1]')
    expect(lab.run('check("final_answer")')).to_contain_text("You returned the whole message")

    hints = lab.run('hint("final_answer")')
    expect(hints.get_by_text("last item")).to_be_hidden()
    hints.get_by_text("Hint 2 of 2").press("Enter")
    expect(hints.get_by_text("last item")).to_be_visible()
    lab.picture("failed")

    lab.run("def final_answer", 'def final_answer(result):\n    return result["messages"][-1].text')
    expect(lab.run('check("final_answer")')).to_contain_text("passes every case")
    expect(board := lab.run(re.compile(r"^progress\(\)"))).to_contain_text("Next: ask")
    lab.picture("board", board)


def test_the_stepper(lab):
    lab.open("stepper.ipynb", solved(LOOP))
    lab.run_all()
    expect(panel := lab.panel("Step through the run")).to_contain_text("Turn 1 of 3")
    press(panel, "Next turn")
    expect(panel).to_contain_text("4819.25")
    lab.picture("stepper", panel)
    panel.get_by_text("Raw request").press("Enter")
    expect(panel.get_by_text('"tool_call_id"')).to_be_visible()


@pytest.mark.parametrize("lesson", ["04_tool_choice", "05_dynamic_tools", "06_dynamic_prompts"])
def test_each_switchboard(lab, lesson):
    lab.open(f"{lesson}-panels.ipynb", starter(lesson))
    lab.run_all()
    expect(lab.panel("Switchboard")).to_be_visible()
    for number, panel in enumerate(lab.page.locator(".tc-panel:visible").all()):
        sent = panel.locator(".tc.info pre")
        before = sent.text_content()
        panel.locator(".widget-toggle-button:not(.mod-active), input[type=checkbox]").first.press("Space")
        expect(sent).not_to_have_text(before)
        expect(panel.locator(".tc.bad")).to_have_count(0)
        lab.picture(f"switchboard-{lesson[:2]}-{number}", panel)


def test_the_json_rpc_exchange(lab):
    lab.open("mcp.ipynb", starter("07_mcp"))
    lab.run_all()
    press(panel := lab.panel("MCP messages"), "Next tool call")
    expect(panel.locator("pre")).to_contain_text('"method": "tools/call"')
    press(panel, "Next message")
    expect(panel.locator("pre")).to_contain_text('"result"')
    lab.picture("exchange", panel)


def test_the_approval_desk(lab):
    lab.open("desk.ipynb", starter("08_stateful_safety"))
    lab.run_all()
    expect(panel := lab.panel("Approval desk")).to_contain_text("is waiting for you")
    press(panel, "Reject")
    expect(panel).to_contain_text(re.compile("Finished.*changed no rows"))
    press(panel, "Start again")
    expect(panel).to_contain_text("is waiting for you")
    lab.picture("desk", panel)
    press(panel, "Approve")
    expect(panel.locator("table")).to_contain_text("189")
    press(panel, "Start again")
    expect(panel).to_contain_text("is waiting for you")
    panel.get_by_label("Arguments").fill('{"order_id": "A102", "amount": 20.5}')
    panel.get_by_label("Arguments").press("Tab")
    press(panel, "Run my edit")
    expect(panel.locator("table")).to_contain_text("20.5")
    lab.picture("desk-edited", panel)


def test_the_chat(lab):
    lab.open("chat.ipynb", solved("12_capstone"))
    lab.run_all()
    expect(panel := lab.panel("Chat with your agent")).to_contain_text("Approve or reject?")
    press(panel, "Approve")
    expect(box := panel.get_by_label("Message")).to_be_enabled()
    expect(panel.get_by_role("button", name="Send")).to_be_enabled()
    box.press_sequentially("<b>Where</b> is my order A100?")
    box.press("Enter")
    expect(panel).to_contain_text(re.compile("<b>Where</b>.*has shipped"))
    lab.picture("chat", panel)


def test_a_spanish_lesson_shows_no_english(lab):
    wrong = "def answer_all(reply, tools):\n    return []"
    lab.open("es.ipynb", solved(LOOP, "es", answer_all=wrong, after=['hint("answer_all")']))
    lab.run_all()
    expect(failed := lab.page.locator(".tc.bad:visible", has_text="answer_all").first).to_be_visible()
    shown = lab.page.locator(".jp-Notebook:visible").inner_text()
    translated = [
        pair for one in listings("es", []) for pair in one.translations().items() if pair[0] != pair[1]
    ]
    phrases = {
        phrase
        for english, spanish in translated
        for phrase in re.findall(r"\b[A-Za-z][a-z]+(?: [a-z]{2,}){2}\b", english)
        if phrase not in spanish
    }
    providers_words = " ".join(lab.page.locator(".tc.bad:visible", has_text="Error").all_inner_texts())
    code = " ".join(lab.page.locator(".cm-content:visible, .jp-MarkdownCell code").all_inner_texts())
    assert [phrase for phrase in phrases if phrase in shown and phrase not in providers_words + code] == []
    failed.scroll_into_view_if_needed()
    lab.picture("spanish")


def test_feedback_that_canvas_has_named_as_a_notebook_opens(lab, tmp_path):
    graded = grade_in(tmp_path, "c", files={"c/ruizana_LATE_11_901_hw.ipynb": worth(5, "<b>mine</b>")})
    lab.open("hw.ipynb", *graded.returned.values())
    shown = lab.page.locator(".jp-OutputArea:visible", has_text="Points: 5 of 9")
    shown.get_by_text("Your other code").click()
    shown.get_by_text("# <b>mine</b>").wait_for()
    lab.picture("feedback")
