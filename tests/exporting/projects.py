"""Exports a project, and runs it as its owner would."""

import os
import socket
import subprocess
import sys
import time

import httpx2

from course.exporting.answers import OWN_AGENT, SERVING
from tests.commands import course_here, save, solved


def exported(folder, language="en", serving=None, own=None):
    """From the solved notebooks, or from those given."""
    work = folder / "my work"
    save(work / f"{SERVING}.ipynb", serving or solved(SERVING, language))
    save(work / f"{OWN_AGENT}.ipynb", own or solved(OWN_AGENT, language))
    course_here("export", folder / "mi proyecto", "--from", work)
    return folder / "mi proyecto"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Project:
    def __init__(self, folder, python=sys.executable, **settings):
        self.folder, self.python = folder, python
        (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(("AGENT_", "PYTEST_"))}
        self._servers = []

    def run(self, *arguments, ok=True):
        command = [self.python, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return (done.stdout if ok else done.stdout + done.stderr).strip()

    def add_user(self, name, role):
        return self.run("-m", "my_agent", "add-user", name, role)

    def begin_serving(self, port):
        with (self.folder / "server.log").open("ab") as log:
            command = [self.python, "-m", "my_agent", "serve", "--port", str(port)]
            self._servers.append(subprocess.Popen(command, cwd=self.folder, env=self.environment, stderr=log))
        return self._servers[-1]

    def wait_for(self, server, port):
        give_up = time.monotonic() + 120
        while server.poll() is None and time.monotonic() < give_up:
            try:
                return httpx2.get(f"http://127.0.0.1:{port}/", trust_env=False).raise_for_status()
            except httpx2.TransportError:
                time.sleep(0.1)
        raise AssertionError(self.log)

    def serve(self):
        self.wait_for(self.begin_serving(port := free_port()), port)
        return f"http://127.0.0.1:{port}"

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        for server in self._servers:
            server.kill()
            server.wait()
