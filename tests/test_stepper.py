"""Which request the stepper shows beside each reply."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call

from shared.models import call, raw_call, scripted_model
from shared.rigs.spies import Spy
from shared.views import panel
from shared.views.stepper import stepper


@pytest.fixture
def pages(monkeypatch):
    def pages(model, run):
        shown = []
        monkeypatch.setattr(panel.Pager, "show", lambda pager, *_controls: shown.append(pager))
        stepper(model, run)
        [pager] = shown
        return list(dict.fromkeys(pager.refresh(lambda n=n: pager.go_to(n)).plain for n in range(5)))

    return pages


def ask(model, question, prompt, middleware=()):
    agent = create_agent(model, [Spy().tool("look", "Found it")], system_prompt=prompt, middleware=middleware)
    return agent.invoke({"messages": question})


@pytest.mark.parametrize("other_question", ["Something else?", "Where?"])
def test_each_run_has_its_own_requests_after_other_questions(pages, other_question):
    model = scripted_model(call("look"), "Here.", call("look"), "There.")
    runs = {"Be brief": ask(model, "Where?", "Be brief"), "Be rude": ask(model, other_question, "Be rude")}
    for prompt, run in runs.items():
        assert [f"System prompt: {prompt}" in page for page in pages(model, run)] == [True, True]


def test_the_card_has_the_history_that_was_sent(pages):
    model = scripted_model(call("look"), "Here.")
    second = pages(model, ask(model, "Where?", "Be brief"))[1]
    assert "Messages sent: 3\nuser: Where?\nassistant: call_1 look({})\ntool: call_1 Found it" in second


def test_what_middleware_left_out_is_not_shown_as_sent(pages):
    @wrap_model_call
    def latest_only(request, handler):
        return handler(request.override(messages=request.messages[-1:]))

    model = scripted_model("Here.")
    [page] = pages(
        model, ask(model, [("user", "Hi"), ("ai", "Hello"), ("user", "Where?")], "", [latest_only])
    )
    assert "Messages sent: 1\nuser: Where?" in page and "Hello" not in page


def test_a_malformed_call_and_a_plain_list_can_be_stepped_through(pages):
    model, messages = scripted_model(raw_call("look", "{"), "Sorry."), ["Where?"]
    messages += [model.invoke(messages), {"role": "tool", "tool_call_id": "call_1", "content": "Bad JSON"}]
    messages.append(model.invoke(messages))
    first, second = pages(model, messages)
    assert "Malformed call" in first and "look({)" in second


def test_another_model_s_run_is_not_paired_with_this_one_s_requests(pages):
    model, run = scripted_model("Hello."), ask(scripted_model("Here."), "Where?", "")
    assert pages(model, run) == ["This model has not been called yet."]
    model.invoke("Hi")
    assert pages(model, run) == ["None of these messages is a reply from this model."]
