"""An experiment counts only what a model really did, and spends nothing unasked."""

import json
import os

import httpx2
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, ToolErrorMiddleware

from course import ipynb
from course.lessons import SOLUTIONS, in_language
from shared import call, experiment, http_error, scripted_model, sent, todo
from shared.catalogue import COURSE
from shared.experiments import subjects, tape
from shared.experiments.wording import StandardWording
from shared.models.local import files
from shared.models.wire import OfflineTransport
from shared.tools import make_tools
from shared.translation import languages
from shared.views import experiment as view
from tests.stand_ins.chat_completions import ChatCompletionsServer
from tests.stand_ins.fixtures import learners_kernel  # noqa: F401

RECORDINGS = tape.FOLDER
YES = {"Yes": lambda run, _case: run["messages"][-1].text == "yes"}


def agent(model, question, **options):
    return create_agent(model, make_tools("divide"), **options).invoke({"messages": question})


def echo(request):
    return request["messages"][-1]["content"]


@pytest.fixture
def shown(monkeypatch, tmp_path):
    """What was put on the screen. The local model is played by `shown.respond`."""

    class Screen(list):
        respond = staticmethod(echo)

        def update(self, bundle, **_options):
            self.append(bundle)
            return self

        @property
        def words(self):
            return self[-1]["text/plain"]

    screen = Screen()
    monkeypatch.setattr(view, "display", screen.update)
    monkeypatch.setattr("IPython.display.display", screen.update)
    monkeypatch.setattr(tape, "FOLDER", tmp_path / "recordings")
    for module in (tape, subjects):
        monkeypatch.setattr(
            module, "LocalTransport", lambda _path: OfflineTransport(lambda r: screen.respond(r))
        )
    return screen


def record(*arguments, **options):
    os.environ["COURSE_MODE"] = "record"
    experiment(*arguments, **options)
    del os.environ["COURSE_MODE"]


def test_a_recording_is_labelled_and_gives_the_same_counts_and_runs(shown):
    cases = ["yes", "no", "<script>alert(1)</script>"]
    record("mine", {"Plain": agent}, cases, YES)
    live = shown[-1]["text/html"]
    shown.respond = None
    experiment("mine", {"Plain": agent}, cases, YES)
    assert f"A recording of `{files.NAME}`" in shown.words and "1 of 3" in shown.words
    assert shown[-1]["text/html"].partition("<table>")[2] == live.partition("<table>")[2]
    assert "<script>" not in live and live.count("<details>") == 1 + 3


@pytest.mark.parametrize(
    ("name", "cases"), [("mine", ["yes", "maybe"]), ("mine", ["yes", "yes"]), ("../recordings/mine", ["yes"])]
)
def test_what_was_not_recorded_is_never_made_up(shown, name, cases):
    record("mine", {"Plain": agent}, ["yes"], YES)
    experiment(name, {"Plain": agent}, cases, YES)
    assert "python start.py model" in shown.words and f"{len(cases) - 1} of {len(cases)} runs" in shown.words
    os.environ["COURSE_MODE"] = "test solved"
    with pytest.raises(AssertionError, match="not among the recordings"):
        experiment(name, {"Plain": agent}, cases, YES)


def test_a_failure_that_middleware_hides_is_not_counted_as_a_reply(shown):
    def patient(model, question):
        return agent(model, question, middleware=[ModelRetryMiddleware(max_retries=0)])

    experiment("mine", {"Patient": patient}, ["yes"], YES)
    assert "0 of 1 runs" in shown.words and "not among the recordings" in shown.words


def test_a_recording_that_fails_replaces_nothing(shown):
    record("mine", {"Plain": agent}, ["yes"], YES)
    before = tape.path_of("mine").read_bytes()
    shown.respond = lambda _request: http_error(500)
    with pytest.raises(Exception, match="had an error"):
        record("mine", {"Plain": agent}, ["no"], YES)
    assert tape.path_of("mine").read_bytes() == before


def test_a_crash_and_a_loop_are_runs_like_any_other(shown):
    os.environ["COURSE_MODEL"] = "local"
    asked = []
    shown.respond = lambda request: (
        asked.append(1) or call("divide", a=1, b=request["messages"][0]["content"])
    )
    experiment("mine", {"Plain": agent}, ["0", "1"], YES, most_calls=2)
    html = shown[-1]["text/html"]
    assert "Live, on" in shown.words and "ZeroDivisionError" in html and "The course ended this run" in html
    assert len(asked) == 1 + 2 and "0 of 2 | 1" in shown.words


def test_tokens_are_averaged_over_runs_and_never_guessed(shown, monkeypatch):
    os.environ["COURSE_MODEL"] = "local"
    spent = []

    def twice(model, question):
        replies = [model.invoke(question), model.invoke(question)]
        spent.append(sum(reply.usage_metadata["total_tokens"] for reply in replies))
        return {"messages": replies}

    experiment("mine", {"Twice": twice}, ["yes", "no " * 50], YES, show_tokens=True)
    assert f"1 of 2 | {round(sum(spent) / 2)}\n" in shown.words
    experiment("mine", {"Twice": twice}, ["yes"], YES)
    assert "Tokens" not in shown.words

    reply = {"choices": [{"message": {"role": "assistant", "content": "yes"}}]}
    no_usage = OfflineTransport(echo)
    no_usage.handler = lambda _asked: httpx2.Response(200, json=reply)
    monkeypatch.setattr(subjects, "LocalTransport", lambda _path: no_usage)
    experiment("mine", {"Plain": agent}, ["yes"], YES, show_tokens=True)
    assert "1 of 1 | not reported" in shown.words


def test_an_async_setup_and_an_unsolved_one(shown):
    async def awaited(model, question):
        return await create_agent(model).ainvoke({"messages": question})

    def my_agent(model, question):
        todo()

    os.environ["COURSE_MODEL"] = "local"
    experiment("mine", {"Async": awaited, "Mine": my_agent}, ["yes"], YES)
    assert "1 of 1" in shown.words and "Run it again once that is done" in shown.words


def test_an_async_setup_is_recorded_and_played_back(shown):
    async def awaited(model, question):
        return await create_agent(model).ainvoke({"messages": question})

    record("mine", {"Async": awaited}, ["yes", "no"], YES)
    assert len(json.loads(tape.path_of("mine").read_bytes())["calls"]) == 2
    shown.respond = None
    experiment("mine", {"Async": awaited}, ["yes", "no"], YES)
    assert "A recording" in shown.words and "1 of 2" in shown.words and "<progress" in shown[-1]["text/html"]
    assert "runs are done" not in shown.words


def test_a_run_shows_the_prompt_of_the_conversation_that_it_shows(shown):
    def two_days(model, question):
        agent(model, "Monday", system_prompt="first_prompt")
        return agent(model, question, system_prompt="second_prompt")

    record("mine", {"Two days": two_days}, ["yes"], YES)
    assert "second_prompt" in shown[-1]["text/html"] and "first_prompt" not in shown[-1]["text/html"]


def test_async_runs_on_a_hosted_model_share_no_connection_between_event_loops(shown):
    async def awaited(model, question):
        return await create_agent(model).ainvoke({"messages": question})

    with ChatCompletionsServer(echo) as server:
        os.environ.update(server.environment(), COURSE_MODE="test a model")
        os.environ["COURSE_MODEL_OPTIONS"] = '{"max_retries": 0}'  # A retry would hide it.
        experiment("mine", {"Async": awaited}, ["yes"] * 3, YES)
    assert "3 of 3" in shown.words


def test_a_slip_in_the_learner_s_own_code_is_raised(shown):
    with pytest.raises(NameError):
        experiment("mine", {"Plain": lambda model, question: creat_agent(model)}, ["yes"], YES)  # noqa: F821


def test_a_hosted_model_is_called_only_when_asked_and_within_what_was_said(shown, monkeypatch):
    panels = []
    monkeypatch.setattr(view.WorkingPanel, "show", lambda panel, button: panels.append((panel, button)))
    record("mine", {"Plain": agent}, ["yes", "no"], YES)
    with ChatCompletionsServer(lambda request: call("divide", a=len(request["messages"]), b=1)) as server:
        os.environ.update(server.environment())
        experiment("mine", {"Plain": agent}, ["yes", "no"], YES)
        [(panel, button)] = panels
        assert (
            "2 runs, and at most 6 calls" in panel.refresh().plain and "A recording" in panel.refresh().plain
        )
        assert server.requests == []
        button.click()
        assert panel.job.ended.wait(60) and len(server.requests) == 6
        assert (
            "Live, on `openai:stand-in`" in panel.refresh().plain and "94 calls left" in panel.refresh().plain
        )


def test_in_grading_it_does_nothing():
    os.environ["COURSE_MODE"] = "grade"
    experiment("mine", {"Plain": lambda model, case: pytest.fail("It ran.")}, ["yes"], YES)


@pytest.mark.parametrize("language", languages())
@pytest.mark.parametrize("lesson", COURSE.lessons[1:])
def test_every_lesson_shows_a_recorded_experiment(lesson, language):
    cells = ipynb.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb")["cells"]
    outputs = json.dumps(
        [cell["outputs"] for cell in cells if "experiment(" in cell["source"] and "outputs" in cell]
    )
    assert files.NAME in outputs and "<progress" in outputs


def test_every_recording_is_of_today_s_model():
    assert {json.loads(path.read_bytes())["revision"] for path in RECORDINGS.iterdir()} == {files.REVISION}


@pytest.mark.parametrize("names", [["divide", "add"], []])
def test_agents_that_differ_only_in_wording_send_the_same_requests(names):
    def requests(prompt, error, names):
        model = scripted_model(*([call("divide", a=1, b=0)] if names else []), "Sorry.")
        middleware = [ToolErrorMiddleware(lambda _error, _request: error)]
        tools = make_tools(*names) if names else []
        agent = create_agent(
            StandardWording(model, "Help."), tools, system_prompt=prompt, middleware=middleware
        )
        agent.invoke({"messages": "Divide."})
        return sent(model)

    mine = requests("Be kind.", "No.", names)
    assert mine == requests(None, "It failed.", names[::-1])
    assert [message["content"] for message in mine[0]["messages"]] == ["Help.", "Divide."]
