"""Times each lesson's first cell, five seconds after it opens: python -m benchmarks.first_cell [LESSON ...]

It asks of the server that `course start` launches what a browser would.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from uuid import uuid4

import httpx2
import psutil
import websocket

from benchmarks.measure import COMMAND, finish, report, seconds
from course import ipynb
from course.lessons import in_language, published, resolve
from shared.catalogue import COURSE
from shared.translation import languages

READING_SECONDS = 5


@contextmanager
def started(folder: Path, language: str) -> Iterator[httpx2.Client]:
    command = [*COMMAND, "start", str(folder), "--no-browser", "--lang", language]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    server = psutil.Popen(command, env={**os.environ, "COURSE_MODEL": "practice"}, **pipes)
    try:
        addresses = (re.search(r"(http://127[^/]+).*token=(\w+)", line) for line in server.stdout)
        base, token = next(filter(None, addresses)).groups()
        headers = {"Authorization": f"token {token}"}
        with httpx2.Client(base_url=base, headers=headers, trust_env=False, timeout=60) as client:
            yield client
    finally:
        for member in [*server.children(recursive=True), server]:
            member.kill()


def execute(channels: websocket.WebSocket, source: str) -> None:
    header = {"msg_id": uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
    content = {"code": source, "silent": False}
    request = {"channel": "shell", "header": header, "parent_header": {}, "metadata": {}, "content": content}
    channels.send(json.dumps(request))
    while (reply := json.loads(channels.recv()))["msg_type"] != "execute_reply":
        pass
    assert reply["content"]["status"] == "ok", reply["content"]


def first_cell_seconds(server: httpx2.Client, lesson: str, language: str) -> float:
    path, opened = in_language(Path(), language) / f"{lesson}.ipynb", time.perf_counter()
    wanted = {"path": path.as_posix(), "name": path.name, "type": "notebook", "kernel": {"name": "python3"}}
    session = server.post("/api/sessions", json=wanted).raise_for_status().json()
    address = server.base_url.copy_with(scheme="ws", path=f"/api/kernels/{session['kernel']['id']}/channels")
    header = {"Authorization": server.headers["Authorization"]}
    with closing(websocket.create_connection(str(address), header=header, http_no_proxy=["*"])) as channels:
        time.sleep(max(0, opened + READING_SECONDS - time.perf_counter()))
        late = time.perf_counter() - opened - READING_SECONDS
        taken = seconds(execute, channels, ipynb.code_of(ipynb.read(published(language)[lesson]))[0])
    server.delete(f"/api/sessions/{session['id']}")
    return late + taken


if __name__ == "__main__":
    for code in languages():
        with tempfile.TemporaryDirectory() as folder, started(Path(folder), code) as lab:
            for one in [resolve(name, COURSE.lessons) for name in sys.argv[1:]] or COURSE.lessons:
                report(f"{one} ({code}): first cell", first_cell_seconds(lab, one, code), "s", at_most=0.5)
    finish()
