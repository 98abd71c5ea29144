"""What `check` says about bad answers, and how it scores."""

import gc
import re
import socketserver
import threading
import time
from itertools import count

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import add_messages

from shared import delivery, notebook, settings
from shared.catalogue import COURSE, find
from shared.checking import Exercise, run_exercise, runner
from shared.models import scripted_model
from tests.answers import result_of, solution_cell

ASYNC_FILTER = """
def async_filter(role_tools):
    @wrap_model_call
    async def offer(request, handler):
        return await offer_by_role(role_tools).wrap_model_call(request, handler)
    return offer
"""


@pytest.mark.parametrize(
    ("source", "says"),
    [
        (
            "def final_answer(result):\n    return result['oops']",
            "Your line `return result['oops']` raised `KeyError",
        ),
        ("def final_answer(result):\n    return 3", "Expected `str` but got `int`"),
        ("def final_answer():\n    pass", "takes 0 positional arguments"),
        ("def final_answer(result):\n    raise SystemExit", "SystemExit"),
        ("final_answer = 'text'", "should be a function, but its type is `str`"),
        ("something_else = 1", "`final_answer` is not defined"),
    ],
)
def test_a_bad_answer_is_told_what_is_wrong(source, says):
    result = result_of("final_answer", source)
    assert says in result.message
    assert result.score == 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_endless_loop_is_stopped_with_the_threads_that_it_started(monkeypatch):
    monkeypatch.setattr(runner, "CASE_SECONDS", 0.3)

    def spin():
        while True:
            time.sleep(0.001)

    def answer(_result):
        threading.Thread(target=spin, name="spinner").start()
        spin()

    assert "still running" in run_exercise(find("final_answer"), {"final_answer": answer}).message
    for thread in (one for one in threading.enumerate() if one.name in ("check", "spinner")):
        thread.join(60)  # It may still be on its way out.
        assert not thread.is_alive()


def test_a_loop_that_cannot_be_stopped_asks_for_a_restart(monkeypatch):
    monkeypatch.setattr(runner, "CASE_SECONDS", 0.1)
    release = threading.Event()
    message = run_exercise(find("final_answer"), {"final_answer": lambda _result: release.wait()}).message
    release.set()
    assert "restart the kernel" in message


@pytest.mark.parametrize(
    ("passing", "score"),
    [("nmeab", 10), ("nmab", 8), ("nmea", 5), ("nme", 2.5), ("meab", 2), ("eab", 0)],
)
def test_guards_count_only_with_normal_use_and_safety_caps_the_score(passing, score):
    exercise = Exercise("x", points=10)
    kinds = [exercise.normal, exercise.normal, exercise.edge, exercise.safety, exercise.safety]
    for letter, kind in zip("nmeab", kinds, strict=True):
        kind(letter)(lambda answer, t, letter=letter: t.expect(letter in answer(), "no"))
    assert run_exercise(exercise, {"x": lambda: passing}).score == score


def test_a_seed_repeats_its_inputs_and_another_changes_them():
    messages = [result_of("final_answer", "final_answer = lambda r: ''", seed).message for seed in "001"]
    assert messages[0] == messages[1] != messages[2]


def test_a_misspelt_exercise_gets_a_suggestion():
    with pytest.raises(settings.SetupError, match='Did you mean "run_tool_loop"'):
        notebook.check("run_tools_loop")


@pytest.mark.parametrize(
    ("mode", "answer"),
    [
        ("test solved", "lambda r: ''"),
        ("test a model", "lambda r: ''"),
        ("test unsolved", "lambda r: r['messages'][-1].text"),
    ],
)
def test_under_test_a_broken_solution_or_a_solved_starter_raises(monkeypatch, mode, answer):
    monkeypatch.setenv(delivery.VARIABLE, mode)
    with pytest.raises(AssertionError, match="final_answer should be"):
        exec(f"final_answer = {answer}\ncheck('final_answer')", {"check": notebook.check})


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_deadline_leaves_a_library_s_thread_running(monkeypatch):
    monkeypatch.setattr(runner, "CASE_SECONDS", 0.2)
    server = socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler)
    serving = threading.Thread(target=server.serve_forever, args=[0.01], daemon=True)

    def answer(_result):
        serving.start()
        while True:
            time.sleep(0.001)

    assert "still running" in run_exercise(find("final_answer"), {"final_answer": answer}).message
    assert serving.is_alive()
    server.shutdown()
    server.server_close()


def test_cases_that_share_a_scene_get_the_same_one_in_any_order_and_no_later_check_does():
    async def play(answer, t):
        return answer(), t.rng.random()

    async def case(answer, t):
        t.fail(str(await t.scene(play, answer)))

    def messages(titles, answer):
        exercise = Exercise("x", points=1)
        for title in titles:
            exercise.normal(title)(case)
        return {outcome.message for outcome in run_exercise(exercise, {"x": answer}).outcomes}

    counter = count().__next__
    [first], [second] = messages("ab", counter), messages("ab", counter)
    assert first != second and messages("ba", count().__next__) == messages("b", count().__next__) == {first}


def test_what_cases_share_is_built_once_for_each_check():
    def make(answer, t):
        return answer()

    exercise, counter = Exercise("x", points=1), count().__next__
    for title in "ab":
        exercise.normal(title)(lambda answer, t: t.fail(str(t.once(make, answer))))
    for built in "01":
        assert [one.message for one in run_exercise(exercise, {"x": counter}).outcomes] == [built] * 2


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("use", [scripted_model().invoke, lambda messages: add_messages([], messages)])
def test_a_list_inside_a_list_of_messages_is_named_whatever_its_length(count, use):
    exercise = Exercise("x", points=1)
    exercise.normal("x")(lambda answer, t: answer([AIMessage("a"), [AIMessage("b")] * count]))
    assert "another list inside it" in run_exercise(exercise, {"x": use}).message


@pytest.mark.parametrize("lesson", ["04_tool_choice", "05_dynamic_tools", "06_dynamic_prompts"])
def test_a_task_that_never_says_sync_accepts_async_hooks(lesson):
    hooked = [name for name in COURSE.names[lesson] if "handler(" in solution_cell(name)]
    assert hooked
    for name in hooked:
        source = re.sub(r"def (wrap_\w+_call)", r"def a\1", solution_cell(name))
        source = re.sub(r"def (\w+\(.*, handler\))", r"async def \1", source).replace(
            "handler(", "await handler("
        )
        if (
            name == "logged_layers"
        ):  # Every layer of one agent must be async, so it needs a filter of its own.
            source = source.replace("offer_by_role(role_tools)", "async_filter(role_tools)") + ASYNC_FILTER
        result = result_of(name, source)
        assert result.status == "passed", (name, result.message)


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_an_async_hook_that_forgets_await_is_told_so():
    source = solution_cell("force_first_call").replace("def force(", "async def force(")
    assert "Write `await handler(...)`" in result_of("force_first_call", source).message
    gc.collect()  # So that the warning comes here, and not in a later test.


def test_a_library_s_crash_is_not_taken_for_the_error_that_a_case_expects():
    slip = "messages += answer_all(reply, tools)", "messages.append(answer_all(reply, tools))"
    outcomes = result_of("run_tool_loop", solution_cell("run_tool_loop").replace(*slip)).outcomes
    assert ["another list inside it" in outcome.message for outcome in outcomes] == [True] * 5
