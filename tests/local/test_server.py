"""One server a user, there when it is needed. The engine is a stand-in, and all the rest is real."""

import asyncio
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import psutil
import pytest
from langchain_openai import ChatOpenAI

from course.learner.relay import relay_app
from shared import get_model, sent
from shared.models.local import engine, files, launch
from shared.servers.loopback import LoopbackServer
from shared.settings import SetupError, during_check
from tests.local.conftest import put_weights

posix = pytest.mark.skipif(os.name != "posix", reason="It needs signals, or file modes.")
each_way = pytest.mark.parametrize(
    "ask",
    [lambda model, words: model.invoke(words), lambda model, words: asyncio.run(model.ainvoke(words))],
    ids=["sync", "async"],
)


def starts():
    return len(files.own_weights().with_suffix(".starts").read_text())


def server():
    return launch.running_server(files.own_weights())


def test_two_kernels_that_start_at_once_get_one_server(installed):
    # The package's own start-up is left out, which would take seconds and stagger them.
    source = (
        "import sys, types, shared\n"
        "sys.modules['shared.models'] = types.ModuleType('shared.models')\n"
        "sys.modules['shared.models'].__path__ = [shared.__path__[0] + '/models']\n"
        "from shared.models.local import files, launch\n"
        "print(launch.running_server(files.own_weights()).url)"
    )
    kernels = [subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE) for _ in range(3)]
    with ThreadPoolExecutor() as threads:
        here = list(threads.map(lambda _: server().url, range(3)))
    assert {kernel.communicate()[0].decode().strip() for kernel in kernels} == set(here)
    assert starts() == 1 and get_model().invoke("Hi").text == "Hello" and starts() == 1


@posix
def test_it_is_on_loopback_and_only_its_user_has_the_token(installed):
    files.store().chmod(0o755)
    found = server()
    assert found.url.startswith("http://127.0.0.1:") and found.token not in repr(found)
    body = {"messages": [{"content": "Hi"}]}
    assert (
        httpx2.post(found.url, json=body, headers={"authorization": "x"}, trust_env=False).status_code == 401
    )
    assert files.store().stat().st_mode & 0o077 == 0
    assert found.token not in " ".join(psutil.Process(found.pid).cmdline())


@each_way
def test_it_comes_back_after_a_crash(installed, ask):
    model = get_model()
    psutil.Process(server().pid).kill()
    assert ask(model, "Hi").text == "Hello" and starts() == 2
    with pytest.raises(SetupError, match="stopped twice on this request"):
        ask(model, "crash")
    assert ask(model, "Hi").text == "Hello"


def test_it_stops_when_idle_and_not_while_it_writes(installed, monkeypatch):
    monkeypatch.setattr(launch, "IDLE_SECONDS", 0.6)
    model = get_model()
    assert model.invoke("slowly").text == "Hello"
    before = starts()
    psutil.Process(server().pid).wait(20)
    assert model.invoke("Hi").text == "Hello" and starts() > before


@each_way
def test_no_proxy_or_address_in_the_environment_catches_it(installed, ask):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        address = "127.0.0.1:{1}".format(*trap.getsockname())
        os.environ.update(
            dict.fromkeys(["HTTP_PROXY", "OPENAI_PROXY", "OPENAI_BASE_URL"], f"http://{address}")
        )
        os.environ.update(ALL_PROXY=f"socks://{address}", NO_PROXY="")
        assert ask(get_model(), "Hi").text == "Hello"
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def test_it_is_free_and_keeps_the_true_body(installed):
    os.environ["COURSE_MAX_CALLS"] = "1"
    model = get_model()
    assert [model.invoke("Hi", stop=["."]).text for _ in range(3)] == ["Hello"] * 3
    hello = [{"role": "user", "content": "Hi"}]
    assert sent(model) == [{"model": files.NAME, "messages": hello, "stream": False, "stop": ["."]}] * 3


def test_it_rejects_what_openai_rejects(installed):
    with pytest.raises(Exception, match="must be a response to a preceeding message"):
        get_model().invoke([{"role": "tool", "content": "4", "tool_call_id": "a"}])


def test_a_check_neither_starts_it_nor_calls_it(installed):
    during_check.set()
    try:
        with pytest.raises(SetupError, match="model of its own"):
            get_model().invoke("Hi")
    finally:
        during_check.clear()
    assert not files.own_weights().with_suffix(".starts").exists()


@each_way
def test_a_conversation_that_is_too_long(installed, ask):
    with pytest.raises(
        SetupError, match="^This conversation has 9000 tokens, and the local model holds 8192"
    ):
        ask(get_model(), "too long")


def test_a_gguf_file_of_one_s_own(installed):
    (installed / "mi modelo.gguf").write_text("GGUF")
    (installed / "notes.gguf").write_text("<html>")
    (installed / "my-work").mkdir()
    os.chdir("my-work")
    os.environ["COURSE_MODEL"] = "Local: mi modelo.gguf"
    assert get_model().invoke("Hi").response_metadata["model_name"] == "mi modelo"
    for name, says in [("notes.gguf", "is not a GGUF file"), ("absent.gguf", "There is no file")]:
        os.environ["COURSE_MODEL"] = f"local:{name}"
        with pytest.raises(SetupError, match=says):
            get_model()


def test_nothing_is_downloaded_unasked(computer):
    (computer / ".env").write_text("COURSE_MODEL=local")
    with pytest.raises(SetupError, match="is not installed: run `python start.py model`"):
        get_model()
    assert not engine.engine_folder().exists()


def test_a_damaged_file_is_noticed(installed):
    files.own_weights().write_text("GGUf")
    with pytest.raises(SetupError, match="damaged: run `python start.py model`"):
        get_model()


@posix
@pytest.mark.parametrize(
    ("fate", "says"), [("SIGILL", "this processor"), ("SIGKILL", "too little free memory")]
)
def test_a_server_that_cannot_start_says_why(installed, fate, says):
    put_weights(f"GGUF{fate}")
    with pytest.raises(SetupError, match=says):
        get_model()


def test_too_little_memory_is_said_before_it_is_tried(installed, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100_000_000))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    with pytest.raises(SetupError, match="too little free memory"):
        get_model()
    assert not files.own_weights().with_suffix(".starts").exists()


def test_it_starts_on_a_windows_that_cannot_say_how_much_swap_it_has(installed, monkeypatch):
    def swap_memory():
        raise RuntimeError("PdhAddEnglishCounterW failed. Performance counters may be disabled.")

    monkeypatch.setattr(psutil, "swap_memory", swap_memory)
    assert psutil.pid_exists(launch.running_server(files.own_weights()).pid)


def test_the_relay_passes_on_only_what_has_its_key(installed):
    with LoopbackServer(relay_app(files.own_weights(), "right")) as relay:

        def model(key):
            client = httpx2.Client(trust_env=False)
            return ChatOpenAI(model="any", base_url=f"{relay.url}/v1", api_key=key, http_client=client)

        direct = get_model().invoke("Hello").text
        assert model("right").invoke("Hello").text == direct
        with pytest.raises(Exception, match="401"):
            model("wrong").invoke("Hello")
