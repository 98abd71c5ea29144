"""`reset`, `update` and `start`, while JupyterLab has the lesson."""

import socket
import time

import pytest

from course import ipynb, versions
from tests.commands import course, save, starter, thorough
from tests.test_update import begun

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]

LESSON = "00_start_here"
NAME = f"{LESSON}.ipynb"
ANSWER = 'def final_answer(result):\n    return result["messages"][-1].text  # not yet saved'
# From the server: the page's own list keeps the count that a session had when it was first seen.
CONNECTIONS = """async () => {
    const {token} = window.jupyterapp.serviceManager.serverSettings;
    const reply = await fetch("/api/sessions", {cache: "no-store", headers: {Authorization: `token ${token}`}});
    const ours = (await reply.json()).filter(session => session.path === "00_start_here.ipynb");
    return ours.map(session => session.kernel.connections);
}"""


@pytest.fixture
def path(lab, monkeypatch):
    """The lesson's file. Other tests share the folder, so it is put back."""
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(lab.folder.parent))
    with socket.socket() as dead_proxy:
        dead_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{dead_proxy.getsockname()[1]}")
        yield lab.folder / NAME
    save(lab.folder / NAME, starter(LESSON))


def until(lab, condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        lab.page.wait_for_timeout(100)


def answer_without_saving(lab):
    lab.open(NAME, begun(LESSON, answers=0))
    lab.run("which_model()")
    lab.run("def final_answer", ANSWER)
    expect(lab.run('check("final_answer")')).to_contain_text("passes every case")


def save_and_close(lab, path):
    lab.page.keyboard.press("ControlOrMeta+s")
    until(lab, lambda: b"not yet saved" in path.read_bytes())
    expect(lab.page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
    lab.page.locator(".lm-DockPanel .lm-TabBar-tab", has_text=NAME).locator(".lm-TabBar-tabCloseIcon").click()
    until(lab, lambda: lab.page.evaluate(CONNECTIONS) == [0])  # The kernel lives on.


@pytest.mark.parametrize("command", ["reset", "update"])
def test_an_open_lesson_waits_and_then_loses_nothing(lab, path, command):
    answer_without_saving(lab)
    assert lab.page.evaluate(CONNECTIONS) == [1]
    assert "Save it, close its tab" in course(command, "0", "--dir", lab.folder, ok=False).stderr
    course("start", lab.folder, "--copy-only")  # On disk the lesson is still untouched, and out of date.
    assert versions.version_of(ipynb.read(path)) == versions.version_of(begun(LESSON))

    save_and_close(lab, path)
    course(command, "0", "--dir", lab.folder)
    assert ANSWER in ipynb.code_of(ipynb.read(max(lab.folder.glob("old-copies/*"))))
    assert lab.page.evaluate(CONNECTIONS) == []

    lab.open(NAME)
    expect(lab.page.locator(".jp-Cell:visible")).to_have_count(len(starter(LESSON)["cells"]))
    lab.picture(f"after-{command}")
    expect(lab.run("my order A100", "'final_answer' in globals()")).to_contain_text("False")
    assert (ANSWER in ipynb.code_of(ipynb.read(path))) == (command == "update")


def test_a_tab_that_no_server_knows_of_cannot_overwrite_later_work(lab, path):
    answer_without_saving(lab)
    lab.page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")
    assert "copy them before you close it" in course("update", "0", "--dir", lab.folder).stdout
    later = ipynb.read(path)
    later["cells"][1]["source"] += "\nlater_work = 1"
    work = save(path, later).read_bytes()

    lab.page.keyboard.press("ControlOrMeta+s")
    lab.page.get_by_role("button", name="Overwrite").click()
    until(lab, lambda: b"not yet saved" in path.read_bytes())
    assert max(lab.folder.glob("old-copies/*")).read_bytes() == work
