"""The practice model, on tools and questions that are in no lesson."""

import asyncio
import re

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from shared.models import call, practice_model, scripted_model
from shared.tools import make_tools
from shared.translation import using_language
from tests.unseen_tools import NO_TOOL_SERVES, QUESTIONS, SMALL_TALK, SPANISH_QUESTIONS, SPANISH_TOOLS, TOOLS


def calls_for(question, tools, **options):
    reply = practice_model().bind_tools(tools, **options).invoke(question)
    return [(one["name"], one["args"]) for one in reply.tool_calls]


def accuracy(questions, tools):
    got = [calls_for(question, tools) for question, _name, _arguments in questions]
    picked = [[name for name, _ in calls] == [want[1]] for calls, want in zip(got, questions, strict=True)]
    filled = [calls == [want[1:]] for calls, want in zip(got, questions, strict=True)]
    return sum(picked) / len(questions), sum(filled) / len(questions)


@pytest.mark.parametrize(
    ("questions", "tools"), [(QUESTIONS, TOOLS), (SPANISH_QUESTIONS, SPANISH_TOOLS)], ids=["en", "es"]
)
def test_it_picks_and_fills_tools_that_it_has_never_seen(questions, tools):
    picked, filled = accuracy(questions, tools)
    assert picked >= 0.9
    assert filled >= 0.8


def test_it_makes_no_call_when_none_is_wanted():
    assert [question for question in SMALL_TALK if calls_for(question, TOOLS)] == []
    assert sum(not calls_for(question, TOOLS) for question in NO_TOOL_SERVES) >= 0.7 * len(NO_TOOL_SERVES)


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("accents", [True, False])
@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        (
            "¿Puedo devolver el pedido A102?",
            [("get_order_status", {"order_id": "A102"}), ("get_return_policy", {})],
        ),
        ("¿Dónde está mi pedido Z999?", [("get_order_status", {"order_id": "Z999"})]),
        ("Hola", []),
        ("¿Cuánto es 15 * 23?", [("calculator", {"expression": "15 * 23"})]),
        ("Elimina el registro con id=42", [("delete_record", {"record_id": 42})]),
        ("¿Qué tiempo hace en Madrid?", [("get_weather", {"city": "Madrid"})]),
    ],
)
def test_it_understands_spanish(question, wanted, accents, language):
    def get_weather(city: str):
        """Get the weather in a city."""

    with using_language(language):
        tools = [
            *make_tools("get_order_status", "get_return_policy", "calculator", "delete_record"),
            get_weather,
        ]
        asked = question if accents else question.translate(str.maketrans("áéó", "aeo", "¿"))
        assert sorted(calls_for(asked, tools)) == wanted


def test_it_answers_in_the_language_of_the_question():
    assert practice_model().invoke("Hola").text.startswith("¡Hola")


def test_it_lists_its_tools_when_none_fits():
    assert (
        "add, divide" in practice_model().bind_tools(make_tools("add", "divide")).invoke("Sing a song").text
    )


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, ["multiply", "add"]),
        ({"tool_choice": "none"}, []),
        ({"tool_choice": "divide"}, ["divide"]),
        ({"parallel_tool_calls": False}, ["multiply"]),
    ],
)
def test_it_obeys_tool_choice(options, wanted):
    calls = calls_for(
        "What is 2 * 3? Also, what is 4 + 5?", make_tools("add", "multiply", "divide"), **options
    )
    assert [name for name, _ in calls] == wanted


def test_streaming_and_async_give_the_same_reply():
    model = practice_model().bind_tools(make_tools("add"))
    first, *rest = model.stream("What is 1 + 2?")
    assert sum(rest, first).tool_calls[0]["args"] == {"a": 1, "b": 2}
    assert asyncio.run(model.ainvoke("What is 1 + 2?")).tool_calls[0]["args"] == {"a": 1, "b": 2}


def schema(name):
    return {
        "type": "function",
        "function": {"name": name, "parameters": {"type": "object", "properties": {}}},
    }


ASKS = AIMessage("", tool_calls=[{"name": "f", "args": {}, "id": "a"}, {"name": "f", "args": {}, "id": "b"}])


@pytest.mark.parametrize(
    ("history", "options", "says"),
    [
        (
            [ToolMessage("1", tool_call_id="a")],
            {},
            "must be a response to a preceeding message with 'tool_calls'",
        ),
        ([ASKS, ToolMessage("1", tool_call_id="a")], {}, "responding to each 'tool_call_id'.*: b"),
        (
            [],
            {"tools": [schema("añadir")]},
            r"Invalid 'tools\[0\].function.name': string does not match pattern",
        ),
        ([], {"tools": [schema(f"t{n}") for n in range(129)]}, "Invalid 'tools': array too long"),
        ([], {"tool_choice": "auto"}, "'tool_choice' is only allowed when 'tools' are specified"),
        ([], {"tools": [schema("f")], "tool_choice": schema("X")}, "no function named 'X' was specified"),
        (
            [],
            {"tools": [schema("f")], "tool_choice": "always"},
            "Supported values are: 'none', 'auto', and 'required'",
        ),
        (
            [],
            {"tools": [schema("f")], "tool_choice": {"name": "f"}},
            "Missing required parameter: 'tool_choice.type'",
        ),
    ],
)
def test_it_rejects_what_openai_rejects(history, options, says):
    with pytest.raises(openai.BadRequestError, match=says):
        practice_model().invoke([HumanMessage("Hi"), *history], **options)


def accepts(history=(), **options):
    try:
        return bool(scripted_model("Fine.").invoke([HumanMessage("Hi"), *history], **options))
    except openai.BadRequestError as error:
        assert (error.status_code, error.type) == (400, "invalid_request_error")
        return False


def test_each_limit_lies_exactly_where_openai_s_does():
    assert [accepts(tools=[schema(f"t{n}") for n in range(count)]) for count in (128, 129)] == [True, False]
    names = {"A-z_09": True, "a.b": False, "a b": False, "ñ": False, "a\n": False, "": False}
    assert {name: accepts(tools=[schema(name)]) for name in names} == names
    choices = ["none", "auto", "required", schema("f"), "any", "f", schema("F"), {"type": "function"}]
    assert [accepts(tools=[schema("f")], tool_choice=one) for one in choices] == [True] * 4 + [False] * 4


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["A", "a", "b", "h", "Aab", "Aba"]), max_size=4).map("".join))
def test_a_history_is_accepted_only_if_each_call_is_answered_once_and_at_once(letters):
    """`A` asks for the calls `a` and `b`, which those letters answer, and `h` is the user."""
    messages = {
        "A": ASKS,
        "h": HumanMessage("Hm"),
        **{one: ToolMessage("1", tool_call_id=one) for one in "ab"},
    }
    assert accepts([messages[letter] for letter in letters]) == bool(re.fullmatch("(h|Aab|Aba)*", letters))


def test_a_runaway_loop_is_stopped_and_explained():
    agent = create_agent(scripted_model(call("add", a=1, b=1), forever=True), make_tools("add"))
    with pytest.raises(openai.BadRequestError, match="Runaway loop"):
        agent.invoke({"messages": "Count"})


WORDS = st.sampled_from([word for question, *_ in QUESTIONS + SPANISH_QUESTIONS for word in question.split()])


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(WORDS | st.text(max_size=6), max_size=12).map(" ".join))
def test_a_forced_call_names_an_offered_tool_whatever_is_asked(question):
    names = {name for name, _ in calls_for(question, TOOLS, tool_choice="any")}
    assert names and names <= {tool["function"]["name"] for tool in TOOLS}
