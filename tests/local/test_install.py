"""`course model`, against a hub on loopback. The engine and the converter are stand-ins."""

import hashlib
import os
import random
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from filelock import FileLock

from course.cli import build_parser
from course.dispatch import run
from shared import get_model
from shared.models.local import engine, files, launch
from shared.settings import SetupError
from tests.local.conftest import put_stand_in_engine

CONTENT = b"GGUF" + random.Random(0).randbytes(150_000).hex().encode()
SOURCE = files.Source("model.safetensors", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.path == f"/{files.REPOSITORY}/resolve/{files.REVISION}/{SOURCE.name}"
        fault = self.server.faults.pop(0) if self.server.faults else ""
        start = 0 if fault == "no ranges" else int(self.headers["range"][6:-1])
        self.server.starts.append(start)
        body = {"damaged": CONTENT[start:][::-1], "too long": CONTENT * 2}.get(fault, CONTENT[start:])
        self.send_response({"refused": 403, "no ranges": 200}.get(fault, 206))
        self.send_header("content-length", len(body))
        self.end_headers()
        self.wfile.write(body[:100_000] if fault == "cut" else body)

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def hub(computer, monkeypatch):
    real_python = engine.run_python

    def python(*arguments, **options):
        if arguments[:2] == ("-m", "pip"):
            server.pips.append(arguments)
            if "--target" in arguments:
                put_stand_in_engine(arguments[arguments.index("--target") + 1])
            else:
                (arguments[arguments.index("--dest") + 1] / "engine.whl").touch()
        elif Path(arguments[0]).name == "convert.py":
            shutil.copy(arguments[1] / SOURCE.name, arguments[2])
        else:
            return real_python(*arguments, **options)
        return subprocess.CompletedProcess(arguments, 0)

    monkeypatch.setattr(files, "SOURCES", (SOURCE,))
    monkeypatch.setattr(engine, "run_python", python)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.faults, server.starts, server.pips = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}", NO_PROXY="*")
        yield server
        server.shutdown()


def model(*arguments):
    run(build_parser().parse_args(["model", *map(str, arguments)]))


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return "http://127.0.0.1:{1}".format(*taken.getsockname())


def test_install_twice_and_remove_twice(hub, computer, capsys):
    mine = b"OPENAI_API_KEY=sk-1\r\nCOURSE_MODEL=openai:gpt  # mine\r\n"
    (computer / ".env").write_bytes(mine)
    model()
    said = capsys.readouterr()
    assert "a download of about" in said.out.splitlines()[0] and "100%" in said.err
    model()
    assert (len(hub.starts), len(hub.pips)) == (1, 2) and get_model().invoke("Hi").text == "Hello"
    assert not (files.store() / "download").exists()

    server = psutil.Process(launch.running_server(files.own_weights()).pid)
    for _time in range(2):
        model("--remove")
        assert not files.store().exists() and (computer / ".env").read_bytes() == mine
    server.wait(10)


@pytest.mark.parametrize(("then", "starts"), [([], [0, 100_000]), (["no ranges"], [0, 0])])
def test_an_interrupted_download_resumes(hub, computer, then, starts):
    hub.faults = ["cut", *then]
    with pytest.raises(SetupError, match="will go on from where it stopped"):
        model()
    assert not (computer / ".env").exists()
    model()
    assert hub.starts == starts and files.own_weights().read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["damaged", "too long"])
def test_a_damaged_download_is_fetched_again_but_not_for_ever(hub, fault):
    hub.faults = [fault] * 3
    with pytest.raises(SetupError, match="arrived damaged twice"):
        model()
    model()
    assert hub.starts == [0] * 4 and files.own_weights().read_bytes() == CONTENT


def test_a_damaged_model_or_engine_is_made_again(hub, capsys):
    model()
    files.own_weights().write_bytes(CONTENT[:-1] + b"?")
    (engine.engine_folder() / "xllamacpp.py").write_text("def (")
    model()
    assert "damaged" in capsys.readouterr().out and files.own_weights().read_bytes() == CONTENT
    assert get_model().invoke("Hi").text == "Hello"


def test_a_refusal_and_no_network(hub):
    hub.faults = ["refused"]
    with pytest.raises(SetupError, match="refused the download with status 403"):
        model()
    os.environ["HF_ENDPOINT"] = closed_port()
    with pytest.raises(SetupError, match="127.0.0.1 is out of reach: check your network"):
        model()


def test_a_proxy_that_cannot_be_used_is_named(hub):
    os.environ.update(ALL_PROXY="socks://127.0.0.1:9", NO_PROXY="")
    with pytest.raises(SetupError, match="ALL_PROXY names a kind of proxy"):
        model()


def test_too_little_disk_is_said_before_any_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: SimpleNamespace(free=90_000_000))
    with pytest.raises(SetupError, match=r"needs \d+ MB of disk in .*, and 90 MB are free"):
        model()
    assert hub.starts == hub.pips == []


def test_a_second_install_at_once_is_told_to_wait(hub):
    with FileLock(files.made_store() / "install.lock"), pytest.raises(SetupError, match="in another window"):
        model()


@pytest.mark.parametrize("name", ["usb stick", "model"])
def test_a_folder_stands_in_for_the_hub(hub, computer, name):
    model("--save", name)
    assert not (computer / ".env").exists() and not files.own_weights().exists()
    os.environ["HF_ENDPOINT"] = closed_port()
    model(*([] if name == "model" else ["--from", name]))
    assert get_model().invoke("Hi").text == "Hello" and (computer / name / SOURCE.name).exists()
    assert all("--no-index" in arguments for arguments in hub.pips[1:])


def test_a_folder_that_is_missing_or_damaged(hub, computer):
    with pytest.raises(SetupError, match="There is no folder"):
        model("--from", "nowhere")
    (computer / SOURCE.name).write_bytes(CONTENT[::-1])
    with pytest.raises(SetupError, match="model.safetensors is missing or damaged"):
        model("--from", ".")
    assert (computer / SOURCE.name).exists()


def test_a_file_of_one_s_own_needs_only_the_engine(hub, computer):
    (mine := computer / "Ana's #1 ${HOME}.gguf").write_text("GGUF")
    model(mine.name)
    assert hub.starts == [] and get_model().invoke("Hi").response_metadata["model_name"] == mine.stem
    model("--remove")
    assert mine.exists() and not (computer / ".env").exists()


def test_the_real_pip_with_no_network_or_no_wheel(computer):
    os.environ.update(
        PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=closed_port(), PIP_EXTRA_INDEX_URL="", NO_PROXY="*"
    )
    with pytest.raises(SetupError, match="could not be downloaded: check your network"):
        model()
    (computer / "wheels").mkdir()
    os.environ["PIP_INDEX_URL"] = (computer / "wheels").as_uri()
    with pytest.raises(SetupError, match="cannot run on this processor or system"):
        model()
