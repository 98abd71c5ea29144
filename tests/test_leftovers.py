"""What other tutorials leave in the shell, in Jupyter's settings and in a notebook's cells."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx2
import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from course.learner.doctor import doctor
from course.lessons import SOLUTIONS
from shared import settings, tracing
from shared.delivery import environment_for
from shared.models import get_model
from tests.commands import COMMAND, course, save, starter, thorough
from tests.stand_ins.chat_completions import ChatCompletionsServer
from tests.stand_ins.fixtures import learners_kernel  # noqa: F401

ASK = """
import ipykernel, langchain_core.runnables
from shared import get_model
get_model().invoke("Where is order A100?")
from langchain_core.tracers.langchain import wait_for_all_tracers
wait_for_all_tracers()
"""


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heard.append(self.headers["x-api-key"])
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture
def traces():
    """The keys that a stand-in for LangSmith has been sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        os.environ.update(
            LANGSMITH_ENDPOINT=f"http://127.0.0.1:{server.server_port}", LANGSMITH_API_KEY="old"
        )
        yield server.heard
        server.shutdown()


def python(source):
    return subprocess.check_output([sys.executable, "-c", source], text=True)


@thorough
def test_a_kernel_traces_only_if_the_course_s_env_file_says_so(traces, tmp_path):
    os.environ.update(dict.fromkeys(tracing.SWITCHES, "true"))
    python(ASK)
    assert traces == []
    os.environ["LANGSMITH_TRACING_V2"] = "false"
    (tmp_path / ".env").write_text("LANGSMITH_TRACING=true\nLANGSMITH_API_KEY=new")
    python(ASK)
    assert traces and set(traces) - {None} == {"new"}


@thorough
def test_a_command_sends_no_trace(traces):
    os.environ["LANGSMITH_TRACING"] = "true"
    assert "LANGSMITH_TRACING, which the course ignores" in course("doctor").stdout
    assert traces == []


def test_tracing_that_langsmith_has_already_noticed_is_turned_off():
    from langsmith.utils import get_env_var, tracing_is_enabled

    os.environ["LANGCHAIN_TRACING_V2"] = "true"
    get_env_var.cache_clear()
    assert tracing_is_enabled()
    tracing.settle()
    assert not tracing_is_enabled()


@pytest.mark.parametrize(
    ("first", "variables", "is_read"),
    [
        ("sys.modules['ipykernel'] = sys", {}, True),
        ("pass", {}, False),
        ("sys.modules['ipykernel'] = sys", environment_for("grade"), False),
        ("sys.modules['ipykernel'] = sys", {"PYTHON_DOTENV_DISABLED": "1"}, False),
    ],
)
def test_only_a_learner_s_kernel_gets_the_tracing_key(tmp_path, first, variables, is_read):
    (tmp_path / ".env").write_text("LANGSMITH_TRACING=true\nLANGSMITH_API_KEY=canary")
    os.environ.update(variables)
    assert ("canary" in python(f"import os, sys; {first}; import shared; print(os.environ)")) == is_read


def test_another_project_s_env_file_turns_no_tracing_on(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("LANGSMITH_TRACING=true")
    (tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path / "course")
    monkeypatch.setattr(settings, "ROOT", tmp_path / "course")
    assert tracing.asked_for() == {}
    with ChatCompletionsServer() as server:
        os.environ.update(server.environment())
        get_model()
    assert "LANGSMITH_TRACING" not in os.environ


def foreign_kernel(folder, name):
    spec = {"argv": [str(folder / "conda" / "python")], "display_name": name, "language": "python"}
    save(folder / "kernels" / name / "kernel.json", json.dumps(spec).encode())


@thorough
def test_lab_and_its_kernels_start_whatever_the_user_s_settings_say(tmp_path):
    theirs, ran = tmp_path / "theirs", tmp_path / "ran"
    save(theirs / "jupyter_server_config.py", b"c.ServerApp.kernel_manager_class = 'nb_conda_kernels.Gone'")
    save(theirs / "profile_default/ipython_config.py", f"open({str(ran)!r}, 'w')".encode())
    theme = "@jupyterlab/apputils-extension"
    save(theirs / f"lab/user-settings/{theme}/themes.jupyterlab-settings", b'{"theme": "JupyterLab Dark"}')
    foreign_kernel(theirs, "python3")
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_CONFIG_PATH", "JUPYTER_PATH", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
    os.environ.update(dict.fromkeys(names, str(theirs)))
    command = [*COMMAND, "start", tmp_path / "work", "--no-browser", "--port", "0"]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    try:
        words = (word for line in process.stdout for word in line.split())
        address = urlsplit(next(word for word in words if word.startswith("http://127.0.0.1")))
        headers = {"Authorization": address.query.replace("=", " ")}
        with httpx2.Client(base_url=f"http://{address.netloc}", headers=headers, timeout=120) as lab:
            assert "JupyterLab Dark" in lab.get(f"/lab/api/settings/{theme}:themes").json()["raw"]
            assert lab.post("/api/kernels").status_code == 201
        kernel = next(one for one in process.children() if "ipykernel_launcher" in one.cmdline())
        subprocess.run([sys.executable, "-m", "IPython", "-c", "1"], env=kernel.environ(), check=True)
        assert not ran.exists()
    finally:
        for member in [*process.children(recursive=True), process]:
            member.kill()


def test_doctor_reports_all_that_is_wrong_at_once(tmp_path, capsys):
    work, notebook = tmp_path / "my-work", starter()
    notebook["metadata"]["kernelspec"]["name"] = "conda-base"
    save(work / "week1" / "lesson.ipynb", notebook)
    for name in ("mcp.py", "week1/shared.py", "week1/openai/__init__.py", "helpers.py", "scripts/json.py"):
        save(work / name, b"")
    save(work / "broken.ipynb", b"{")
    save(work / ".env", b"COURSE_MODEL=local")
    foreign_kernel(tmp_path / "jupyter", "conda-base")
    os.environ.update(
        JUPYTER_DATA_DIR=str(tmp_path / "jupyter"),
        COURSE_MODEL="practice",
        OTEL_SDK_DISABLED="true",
        HTTPS_PROXY="http://ana:secret@127.0.0.1:1",
        ALL_PROXY="socks://127.0.0.1:1",
    )
    with pytest.raises(SystemExit) as ended:
        doctor()
    faults, notes = str(ended.value).splitlines(), capsys.readouterr().out
    wanted = ["`mcp`", "`shared`", "`openai`", "`conda-base`", "ALL_PROXY names a kind of proxy"]
    assert len(faults) == len(wanted) and all(map(str.__contains__, faults, wanted)), faults
    for words in ("also sets COURSE_MODEL", "sets OTEL_SDK_DISABLED", "(HTTPS_PROXY)", "made a tool call"):
        assert words in notes
    assert "secret" not in notes


@thorough
def test_doctor_blames_pythonpath_and_not_the_environment(tmp_path):
    save(tmp_path / "old" / "fastmcp.py", b"raise AttributeError('too old')")
    os.environ["PYTHONPATH"] = str(tmp_path / "old")
    said = course("doctor", ok=False).stderr
    assert "fastmcp cannot be imported (too old). PYTHONPATH" in said and ".venv" not in said


@thorough
@pytest.mark.skipif(sys.version_info < (3, 12), reason="nest_asyncio works on this Python.")
@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("", "import nest_asyncio; nest_asyncio.apply()"),
        ("import nest_asyncio", "nest_asyncio.apply()"),
        ("import nest_asyncio; nest_asyncio.apply()", ""),
    ],
)
def test_lesson_07_survives_nest_asyncio(tmp_path, monkeypatch, first, then):
    pytest.importorskip("nest_asyncio")
    # A new kernel, in which the course has not been imported yet.
    from jupyter_client.launcher import launch_kernel

    monkeypatch.setattr("jupyter_client.provisioning.local_provisioner.launch_kernel", launch_kernel)
    os.environ.update(environment_for("test solved"))
    notebook = nbformat.read(SOLUTIONS / "07_mcp.ipynb", 4)
    notebook.cells[:0] = map(nbformat.v4.new_code_cell, [first, "import shared", then])
    NotebookClient(notebook, timeout=300).execute(cwd=str(tmp_path))
