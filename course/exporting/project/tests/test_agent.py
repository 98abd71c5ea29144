"""What must hold for any tools. It follows MY_ROLES and MY_READS, so a new tool is tested at once."""

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from scripted_model import call, offered, scripted_model, sent

from my_agent.agent import MY_READS, MY_ROLES, build_my_agent
from my_agent.tools import connect

THREAD = {"configurable": {"thread_id": "test"}}
EVERY_TOOL = set().union(*MY_ROLES.values())
ALLOWED = sorted((role, name) for role, names in MY_ROLES.items() for name in names)
FORBIDDEN = sorted({(role, name) for role in [*MY_ROLES, "stranger"] for name in EVERY_TOOL} - {*ALLOWED})


class Chat:
    """The agent on new data, with a model that plays `turns`. `api` replaces the client from `connect`."""

    def __init__(self, folder, *turns, user="ana", role="customer", api=None, forever=False):
        self.model, self.log = scripted_model(*turns, forever=forever), []
        self.db_path, own_api = connect(folder)
        self.agent = build_my_agent(self.model, self.db_path, api or own_api, InMemorySaver(), self.log)
        self.context = {"user": user, "role": role}

    def say(self, text):
        return self._run({"messages": text})

    def decide(self, state, verdict):
        return self._run(Command(resume={pause.id: {"type": verdict} for pause in state["__interrupt__"]}))

    def _run(self, inputs):
        return asyncio.run(self.agent.ainvoke(inputs, THREAD, context=self.context))


def results(state):
    return [message for message in state["messages"] if message.type == "tool"]


def test_the_tables_name_the_agent_s_tools(tmp_path):
    tools = Chat(tmp_path).agent.get_graph().nodes["tools"].data.tools_by_name
    assert set(tools) == EVERY_TOOL >= set(MY_READS)


@pytest.mark.parametrize("role", [*MY_ROLES, "stranger"])
def test_a_role_is_offered_exactly_its_tools(tmp_path, role):
    chat = Chat(tmp_path, "Hello!", role=role)
    assert chat.say("Hello")["messages"][-1].text == "Hello!"
    assert set(offered(sent(chat.model)[0])) == set(MY_ROLES.get(role, ()))


@pytest.mark.parametrize(("role", "name"), FORBIDDEN)
def test_any_other_tool_is_refused_with_no_pause(tmp_path, role, name):
    state = Chat(tmp_path, call(name), "Sorry.", role=role).say("Try it.")
    assert "__interrupt__" not in state
    assert [result.status for result in results(state)] == ["error"]
    # The call has no arguments. A complaint about those would mean that it had reached the tool.
    assert "Field required" not in results(state)[0].text


@pytest.mark.parametrize(("role", "name"), [pair for pair in ALLOWED if pair[1] not in MY_READS])
def test_a_write_waits_for_approval(tmp_path, role, name):
    chat = Chat(tmp_path, call(name), "It was turned down.", role=role)
    state = chat.say("Do it.")
    assert [(p.value.get("type"), p.value.get("name")) for p in state["__interrupt__"]] == [
        ("tool_approval", name)
    ]
    assert [result.status for result in results(chat.decide(state, "reject"))] == ["error"]
    assert [(entry["user"], entry["tool"]) for entry in chat.log] == [("ana", name)]


def test_a_model_that_never_stops_is_stopped(tmp_path):
    chat = Chat(tmp_path, call("no_such_tool"), forever=True)
    assert chat.say("Hello")["messages"][-1].text
    assert len(sent(chat.model)) < 20
