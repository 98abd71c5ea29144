"""Lesson 03's five conversations and its closing script, both taken from the notebook."""

import ast
import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelCallLimitMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError

from course import ipynb
from course.lessons import SOLUTIONS
from course.running.cells import cells_to_run, names_in
from shared.models import call, offered, scripted_model, system_text
from shared.models.practice import practice_turn
from shared.models.turns import text_of
from shared.tools import get_return_policy
from tests.answers import run_cell, solved_cells
from tests.stand_ins.chat_completions import ChatCompletionsServer

LESSON = "03_langgraph_agent"
POLICY = ("get_return_policy", {})


def status(order_id):
    return ("get_order_status", {"order_id": order_id})


@pytest.fixture(scope="module")
def notebook():
    """The names left by the cell that holds the five conversations, and the cells that it needs."""
    cells = solved_cells(LESSON)
    others = {cell.strip() for cell in cells if "conversations" not in names_in(cell).binds}
    namespace = {"__name__": "__main__"}
    for index in cells_to_run(cells, others):
        run_cell(cells[index], namespace)
    return namespace


@pytest.mark.parametrize(
    ("question", "calls", "reply_holds"),
    [
        ("Can I return order A102?", [status("A102"), POLICY], ["45 days", "30 days"]),
        ("Can I return order A101?", [status("A101"), POLICY], [" 5 days", "30 days"]),
        ("Where is my order A100?", [status("A100")], ["shipped"]),
        ("Where is my order Z999?", [status("Z999")], ["check the number"]),
        ("Hello", [], ["Hello"]),
    ],
)
def test_each_conversation_makes_its_calls_in_one_message(notebook, question, calls, reply_holds):
    [messages] = [one for one in notebook["conversations"] if one[0].text == question]
    *requests, reply = [message for message in messages if message.type == "ai"]
    asked = [[(one["name"], one["args"]) for one in request.tool_calls] for request in requests]
    assert asked == ([calls] if calls else [])
    assert reply.response_metadata["model_name"] == "practice"
    assert all(words in reply.text for words in reply_holds), reply.text


@pytest.fixture(scope="module")
def script():
    cells = ipynb.read(SOLUTIONS / f"{LESSON}.ipynb")["cells"]
    [prose] = [cell["source"] for cell in cells if "support_agent.py" in cell["source"]]
    [source] = re.findall(r"```python\n(.*?)```", prose, re.DOTALL)
    return source


def chat(script, folder, settings, *questions):
    """Run the script as a learner would, with `settings` in the `.env` beside it."""
    (folder / "support_agent.py").write_text(script, encoding="utf-8")
    (folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in settings.items()), encoding="utf-8")
    # Nothing else is inherited, so no real key, provider or tracing can take part.
    inherited = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return subprocess.run(
        [sys.executable, "-X", "utf8", "support_agent.py"],
        input="".join(f"{line}\n" for line in (*questions, "")),
        cwd=folder,
        env=inherited,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


def test_the_script_imports_nothing_from_the_course(script):
    nodes = list(ast.walk(ast.parse(script)))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[0] for name in modules} <= {"os", "sys", "dotenv", "langchain", "langgraph"}


def test_the_script_chats_remembers_and_outlives_a_runaway(script, notebook, tmp_path):
    def respond(request):
        question = [text_of(m) for m in request["messages"] if m["role"] == "user"][-1]
        return call("get_return_policy") if question == "Keep looking." else practice_turn(request)

    questions = [
        "Where is my order A102?",
        "Can I return that order?",
        "Keep looking.",
        "Where is order Z999?",
    ]
    with ChatCompletionsServer(respond) as server:
        done = chat(script, tmp_path, server.environment("named-in-dotenv"), *questions)

    assert (done.returncode, done.stderr) == (0, "")
    where, remembered, runaway, unknown = re.findall(r"Shop: (.*)", done.stdout)
    assert "45 days" in where
    assert "A102" in remembered and "30 days" in remembered
    assert "Sorry" in runaway
    assert "check the number" in unknown
    assert len(server.requests) == 2 + 2 + 5 + 2
    for request in server.requests:
        assert request["model"] == "named-in-dotenv"
        assert system_text(request) == notebook["SUPPORT_PROMPT"]
        assert offered(request) == ["get_order_status", "get_return_policy"]


def test_the_script_says_what_to_set_when_it_has_no_model(script, tmp_path):
    done = chat(script, tmp_path, {})
    assert done.returncode == 1
    assert "COURSE_MODEL" in done.stderr and "Traceback" not in done.stderr


def is_fit_for_another_question(middleware, recursion_limit):
    model = scripted_model(call("get_return_policy"), forever=True)
    agent = create_agent(model, [get_return_policy], middleware=middleware, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "ana"}, "recursion_limit": recursion_limit}
    with suppress(GraphRecursionError):
        agent.invoke({"messages": "?"}, config)
    return not getattr(agent.get_state(config).values["messages"][-1], "tool_calls", None)


def test_an_even_limit_is_safe_in_two_nodes_alone_and_a_limit_on_turns_is_safe_in_more():
    approval = HumanInTheLoopMiddleware({"refund": True})

    def unsafe_limits(*middleware):
        return [limit for limit in (6, 7, 8, 10) if not is_fit_for_another_question(middleware, limit)]

    assert unsafe_limits() == [7]
    assert unsafe_limits(approval) == [7, 8, 10]
    assert unsafe_limits(ModelCallLimitMiddleware(run_limit=50)) == [6, 7, 10]
    for turns in (1, 2, 3):
        assert is_fit_for_another_question([approval, ModelCallLimitMiddleware(run_limit=turns)], 100)
