"""`COURSE_MODEL`, through each provider's real client, against stand-ins on loopback."""
# ruff: noqa: F811

import asyncio
import os
import sys
import traceback

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from course.learner.doctor import doctor
from shared.checking import run_exercise
from shared.delivery import environment_for
from shared.exercises import find
from shared.models import call, get_model, offered, sent
from shared.models.meter import Meter
from shared.settings import SetupError
from shared.tools import make_tools
from tests.stand_ins.chat_completions import ChatCompletionsServer
from tests.stand_ins.fixtures import learners_kernel, provider, server  # noqa: F401
from tests.stand_ins.providers import KEY

pytestmark = pytest.mark.xdist_group("providers")  # Their libraries take seconds to import.


def test_an_agent_runs_and_streams_on_each_provider(provider):
    model = get_model()
    agent = create_agent(model, make_tools("get_order_status", "get_return_policy"))
    question = {"messages": "Can I return order A102?"}
    for result in (agent.invoke(question), asyncio.run(agent.ainvoke(question))):
        assert [message.type for message in result["messages"]] == ["human", "ai", "tool", "tool", "ai"]
        assert "45 days" in result["messages"][-1].text
    assert offered(sent(model)[0]) == ["get_order_status", "get_return_policy"]
    assert "".join(chunk.text for chunk in model.stream("Hello")) == "Hello! How can I help?"
    assert len(provider.bodies) == Meter.calls_in_kernel == 5


@pytest.mark.parametrize(
    ("status", "message", "says"),
    [
        (401, f"Incorrect API key provided: {KEY}", "rejected"),
        (429, "You exceeded your current quota", "add credit"),
        (404, "The model does not exist", "retired or misspelt|ollama pull qwen3:4b"),
    ],
)
def test_a_failure_gets_one_sentence_and_no_key(provider, status, message, says):
    provider.failure = (status, message)
    with pytest.raises(SetupError, match=says) as raised:
        get_model().invoke("Hello")
    assert len(raised.value._render_traceback_()) == 1
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_a_server_that_is_down_is_named(provider):
    provider.stop()
    with pytest.raises(SetupError, match="down or out of reach"):
        get_model().invoke("Hello")


def test_a_key_that_the_provider_echoes_is_hidden(provider):
    if not provider.dialect.key:
        pytest.skip("It has no key.")
    provider.failure = (400, f"Bad header {KEY}")
    model = get_model()
    with pytest.raises(SetupError, match="Bad header <") as raised:
        model.invoke("Hello")
    assert KEY not in "".join(traceback.format_exception(raised.value)) + repr(model)


def test_doctor_reports_whether_tool_choice_is_honoured(provider, capsys):
    doctor()
    said = capsys.readouterr().out
    verdict = {"Ollama": "ignores", "NewestClaude": "refuses"}.get(type(provider.dialect).__name__, "honours")
    assert f"The model made a tool call, {'and' if verdict == 'honours' else 'but'} {verdict}" in said
    assert len(provider.bodies) == (2 if verdict == "refuses" else 1)


def test_a_key_alone_sends_nothing(server, tmp_path):
    keys = {name: value for name, value in server.environment().items() if name != "COURSE_MODEL"}
    os.environ.update(keys)
    (tmp_path / ".env").write_text("ANTHROPIC_API_KEY=canary\nLANGSMITH_TRACING=true\n")
    assert get_model().invoke("Hello").response_metadata["model_name"] == "practice"
    assert server.requests == []
    assert "LANGSMITH_TRACING" not in os.environ


def test_checks_and_tests_never_go_live(server):
    os.environ.update(server.environment())
    for model in (get_model(), ChatOpenAI(model="own")):
        answer = {"run_tool_loop": lambda *args, own=model, **kwargs: [own.invoke("Hello")]}
        assert "a model of its own" in run_exercise(find("run_tool_loop"), answer).message
    os.environ.update(environment_for("test"))
    get_model().invoke("Hello")
    assert server.requests == []


def test_the_budget_stops_a_loop_across_models(server):
    os.environ.update(server.environment(), COURSE_MAX_CALLS="3")
    with pytest.raises(SetupError, match="budget of 3 calls"):
        while True:
            get_model().invoke("Hello")
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "COURSE_MODEL=openai:m\n"),
        (".env", "\ufeffCOURSE_MODEL=openai:m\r\n"),
        (".env", 'export COURSE_MODEL="openai:m"  # mine\n'),
        (".env", "\n  COURSE_MODEL = 'OpenAI: m' \n"),
        (".env.txt", "COURSE_MODEL=openai:m\n"),
        ("my-work/.env", "COURSE_MODEL=openai:m\n"),
    ],
)
def test_env_files_as_people_save_them(server, tmp_path, monkeypatch, name, text):
    (tmp_path / "my-work").mkdir()
    monkeypatch.chdir(tmp_path / "my-work")
    (tmp_path / name).write_bytes(f"{text}OPENAI_BASE_URL={server.base_url}\r\n".encode())
    get_model().invoke("Hello")
    assert server.requests[0]["model"] == "m"


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"COURSE_MODEL=opnai:m", "provider:model"),
        (b"COURSE_MODEL=gpt-4", "provider:model"),
        (b"\n\nCOURSE_MODLE=openai:m", "Line 3 .* did you mean COURSE_MODEL"),
        (b"course_model=openai:m", "did you mean COURSE_MODEL"),
        (b"COURSE_MODEL: openai:m", "Line 1 .* NAME=value"),
        (b"COURSE_MODEL=openai:m", "OPENAI_API_KEY is not set"),
        ("COURSE_MODEL=openai:m\nOPENAI_API_KEY=“sk-1”".encode(), "stray character"),
        ("COURSE_MODEL=openai:m".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_never_falls_back_silently(tmp_path, content, says):
    (tmp_path / ".env").write_bytes(content)
    with pytest.raises(SetupError, match=says):
        get_model()


def test_another_env_file_neither_hides_the_setting_nor_breaks_it(server, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(f"COURSE_MODEL=openai:m\nOPENAI_BASE_URL={server.base_url}")
    (tmp_path / "my-work").mkdir()
    (tmp_path / "my-work" / ".env").write_text("if true; then\nOTHER=1")
    monkeypatch.chdir(tmp_path / "my-work")
    get_model().invoke("Hello")
    assert len(server.requests) == 1


def test_a_missing_integration_says_how_to_install_it(monkeypatch):
    os.environ["COURSE_MODEL"] = "nvidia:m"
    monkeypatch.setitem(sys.modules, "langchain_nvidia_ai_endpoints", None)
    with pytest.raises(SetupError, match="%pip install langchain-nvidia-ai-endpoints`"):
        get_model()


@pytest.mark.parametrize(("argument", "calls"), [(lambda request: 1, 3), (lambda r: len(r["messages"]), 9)])
def test_a_model_that_goes_round_in_circles_ends_its_run_and_says_so(argument, calls):
    with ChatCompletionsServer(lambda request: call("add", a=argument(request), b=1)) as server:
        os.environ.update(server.environment())
        agent = create_agent(get_model(), make_tools("add"))
        assert "course ended this run" in agent.invoke({"messages": "Count"})["messages"][-1].text
        assert len(server.requests) == calls
        list(agent.stream({"messages": "Count"}, stream_mode="messages"))
        assert len(server.requests) == 2 * calls
