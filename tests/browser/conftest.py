"""JupyterLab, as `course start` opens it, in Chromium. Set COURSE_SCREENSHOTS to a folder to keep pictures."""

import json
import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.commands import COMMAND, save

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

OPEN = """async path => {
    const panel = await window.jupyterapp.commands.execute("docmanager:open", {path});
    await panel.revealed;
    await panel.sessionContext.ready;
    await panel.sessionContext.session.kernel.info;
}"""
CLOSE_ALL = """async () => {
    for (const panel of [...window.jupyterapp.shell.widgets("main")]) {
        if (panel.context) panel.context.model.dirty = false;
        panel.dispose();
    }
    await window.jupyterapp.serviceManager.sessions.shutdownAll();
}"""


class Lab:
    def __init__(self, page, address, folder):
        self.page, self.address, self.folder = page, address, folder
        self.requests = []
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, name=None, notebook=None):
        if notebook:
            save(self.folder / name, notebook)
        base, token = re.match(r"(http://[^/]+).*token=(\w+)", self.address).groups()
        if name and self.page.url.startswith(base):  # Loading JupyterLab again would take seconds.
            self.page.evaluate(OPEN, name)
        else:
            self.page.goto(
                f"{base}/lab/tree/{name}?token={token}&reset" if name else f"{base}/?token={token}"
            )
        self.page.get_by_text("(ipykernel) | Idle").wait_for()

    def cell(self, text):
        return self.page.locator(
            ".jp-CodeCell:visible", has=self.page.locator(".cm-content", has_text=text)
        ).first

    def begin(self, text, source=None):
        """Set the cell that holds `text` running, after typing `source` over it. Returns the cell."""
        cell = self.page.locator(".jp-CodeCell:visible").nth(
            self.cell(text).evaluate(
                "cell => [...cell.closest('.jp-Notebook').querySelectorAll('.jp-CodeCell')].indexOf(cell)"
            )
        )
        cell.locator(".cm-content").click()
        if source:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("ControlOrMeta+Enter")
        return cell

    def run(self, text, source=None):
        """`begin`, and wait for the cell to end. Returns its output."""
        cell = self.begin(text, source)
        cell.locator(".jp-InputPrompt", has_text=re.compile(r"\[\d+\]")).wait_for()
        return cell.locator(".jp-OutputArea")

    def command(self, name):
        self.page.evaluate("name => { window.jupyterapp.commands.execute(name) }", name)

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.page.locator(".jp-CodeCell:visible .jp-InputPrompt").last.filter(
            has_text=re.compile(r"\[\d+\]")
        ).wait_for()

    def panel(self, title):
        return self.page.locator(".tc-panel:visible", has_text=title).first

    def picture(self, name, part=None):
        if folder := os.environ.get("COURSE_SCREENSHOTS"):
            for theme in ("dark", "light"):
                self.page.emulate_media(color_scheme=theme)
                self.page.locator(f"body[data-jp-theme-light={str(theme == 'light').lower()}]").wait_for(
                    state="attached"
                )
                self.page.locator("#jupyterlab-splash").wait_for(state="detached")
                (part or self.page).screenshot(path=Path(folder, f"{name}-{theme}.png"))


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        assert not os.environ.get("COURSE_ALL_TESTS"), "Install Chromium."
        pytest.skip("Chromium is not installed.")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=60_000)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@contextmanager
def started_lab(home):
    settings = {
        "notebook-extension/tracker": {"windowingMode": "none"},
        "apputils-extension/themes": {"adaptive-theme": True},
    }
    for name, values in settings.items():
        save(
            home / "lab" / "user-settings" / "@jupyterlab" / f"{name}.jupyterlab-settings",
            json.dumps(values).encode(),
        )
    save(home / "jupyter_lab_config.json", b'{"LabApp": {"expose_app_in_browser": true}}')
    save(home / "jupyter_server_config.py", b"from tests import warm_kernels\nwarm_kernels.use_them()")
    environment = {
        "JUPYTER_CONFIG_DIR": str(home),
        "COURSE_JUPYTER_CONFIG": str(home),
        "JUPYTER_RUNTIME_DIR": str(home),
        "COURSE_MODEL": "practice",
    }
    folder = home / "mi trabajo ñ"
    with socket.create_server(("127.0.0.1", 0)) as busy:
        command = [*COMMAND, "start", folder, "--no-browser", "--port", str(busy.getsockname()[1])]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        process = psutil.Popen(command, env={**os.environ, **environment, "COURSE_MODE": ""}, **pipes)
        address = next(
            word for line in process.stdout for word in line.split() if word.startswith("http://127.0.0.1")
        )
    threading.Thread(target=process.stdout.read, daemon=True).start()
    try:
        yield address, folder
    finally:
        for member in [*process.children(recursive=True), process]:
            member.kill()


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with started_lab(tmp_path_factory.mktemp("jupyter")) as started:
        yield started


@pytest.fixture(scope="package")
def window(browser, server):
    with browser.new_page(viewport={"width": 1280, "height": 1100}) as page:
        page.set_default_timeout(90_000)
        yield Lab(page, *server)


@pytest.fixture
def lab(window):
    yield window
    window.page.evaluate(CLOSE_ALL)
    assert [url for url in window.requests if url.startswith("http") and "//127.0.0.1" not in url] == []
