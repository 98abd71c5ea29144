"""The real engine and the real weights, downloaded into an empty cache."""

import asyncio
import os
from typing import Literal

import pytest
from langchain.agents import create_agent
from pydantic import BaseModel

from benchmarks.local_accuracy import plain_agent
from benchmarks.notebooks import run_lesson
from course.learner.model import model as install
from shared import get_model
from shared.catalogue import COURSE
from shared.models.local import files, launch
from shared.settings import SetupError
from shared.tools import make_tools
from shared.translation import using_language
from tests.commands import thorough, weekly
from tests.local.conftest import computer_at

pytestmark = [thorough, pytest.mark.xdist_group("the real local model")]
TOOLS = make_tools("get_order_status", "get_return_policy")
BOTH = "Where are orders A100 and A101?"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        for _course in computer_at(tmp_path_factory.mktemp("computer"), monkeypatch):
            install(weights=None, folder=None, save=None, remove=False)
            yield {**os.environ, "COURSE_MODEL": "local"}, get_model()
            install(weights=None, folder=None, save=None, remove=True)


@pytest.fixture
def model(environment):
    return environment[1]


def asked(reply):
    return [(call["name"], *call["args"].values()) for call in reply.tool_calls]


def streamed(model, question):
    first, *rest = model.stream(question)
    return sum(rest, first)


def test_an_agent_answers_from_its_tool(model):
    messages = create_agent(model, TOOLS).invoke({"messages": "Where is my order A100?"})["messages"]
    assert asked(messages[1]) == [("get_order_status", "A100")] and "shipped" in messages[-1].text
    assert messages[-1].response_metadata["model_name"] == files.NAME


def test_a_call_with_no_line_break_after_its_tag_is_still_a_call(model):
    with using_language("es"):
        messages = plain_agent(model, "es").invoke({"messages": "¿Aceptáis devoluciones?"})["messages"]
    assert "tool_call" not in messages[1].text and messages[1].tool_calls


def test_parallel_calls_can_be_turned_off(model):
    both = [("get_order_status", "A100"), ("get_order_status", "A101")]
    assert asked(streamed(model.bind_tools(TOOLS), BOTH)) == both
    assert asked(asyncio.run(model.bind_tools(TOOLS, parallel_tool_calls=False).ainvoke(BOTH))) == both[:1]


def test_tool_choice_is_obeyed(model):
    assert asked(streamed(model.bind_tools(TOOLS, tool_choice="get_return_policy"), BOTH)) == [
        ("get_return_policy",)
    ]
    assert len(model.bind_tools(TOOLS, tool_choice="any").invoke("Hello").tool_calls) == 1


def test_none_gives_words_even_after_a_call(model):
    call = {"name": "get_order_status", "args": {"order_id": "A100"}, "id": "a"}
    history = [
        ("user", BOTH),
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Error: try again.", "tool_call_id": "a"},
    ]

    async def pieces():
        return [
            piece
            async for piece in model.bind_tools(TOOLS, tool_choice="none").astream(history, max_tokens=12)
        ]

    said = asyncio.run(pieces())
    assert len(said) > 5 and not any(piece.tool_call_chunks for piece in said)
    assert "tool_call" not in "".join(piece.text for piece in said)


class Item(BaseModel):
    name: Literal["keyboard", "monitor"]


class Complaint(BaseModel):
    """A customer's complaint."""

    order_id: str
    item: Item


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_structured_output(model, method):
    found = model.with_structured_output(Complaint, method=method).invoke(
        "The monitor of order A102 is broken."
    )
    assert found.item.name == "monitor"


def test_a_conversation_that_is_too_long(model):
    with pytest.raises(SetupError, match="the local model holds 8192"):
        model.invoke("Where is it? " * 3000)


def test_a_file_of_one_s_own_that_was_cut_short(model, tmp_path):
    with files.own_weights().open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(20_000_000))
    with pytest.raises(SetupError, match="corrupted or incomplete"):
        launch.running_server(tmp_path / "cut.gguf")


@weekly
@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("lesson", COURSE.lessons)
def test_every_solution_runs_to_its_end(environment, lesson, language):
    assert run_lesson(lesson, environment[0], language).errors == []
