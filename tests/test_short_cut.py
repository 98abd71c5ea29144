"""An offline model's short cut through OpenAI's client changes nothing on the wire."""

import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from shared.models import call, http_error, raw_call, sent
from shared.models.offline import model_behind, offline_model
from shared.models.wire import OfflineTransport
from shared.settings import during_check
from shared.tools import make_tools

CONVERSATION = [
    SystemMessage("Sé breve."),
    HumanMessage([{"type": "text", "text": "Where is A100?"}], name="ana"),
    AIMessage("", tool_calls=[{"name": "get_order_status", "args": {"order_id": "A100"}, "id": "call_1"}]),
    ToolMessage("Shipped.", tool_call_id="call_1"),
]


@pytest.fixture(params=[False, True], ids=["in a lesson", "in a check"], autouse=True)
def in_a_check_or_not(request):
    if request.param:
        during_check.set()
    yield
    during_check.clear()


def both_models(turn):
    def respond(request):
        if isinstance(turn, Exception):
            raise turn
        return turn

    return offline_model("a", respond), model_behind(OfflineTransport(respond), "a")


@pytest.mark.parametrize("turn", ["On its way.", call("search", query="año"), raw_call("search", "{")])
@pytest.mark.parametrize(
    "options", [{}, {"tool_choice": "any", "strict": True}, {"extra_body": {"top_k": 1}}]
)
def test_requests_and_replies_are_those_of_the_ordinary_client(turn, options):
    def exchanges_of(model):
        replies = []
        for asked in (model, model.bind_tools(make_tools("get_order_status", "search"), **options)):
            replies += [asked.invoke(CONVERSATION), *asked.stream(CONVERSATION)]
            replies.append(asyncio.run(asked.ainvoke(CONVERSATION)))
        return sent(model), [
            one.model_dump(include={"content", "tool_calls", "invalid_tool_calls", "usage_metadata"})
            for one in replies
        ]

    quick, ordinary = map(exchanges_of, both_models(turn))
    assert quick == ordinary


@pytest.mark.parametrize("turn", [http_error(429), http_error(400), KeyError("bug")])
def test_so_are_its_errors_and_the_request_is_made_once(turn):
    def errors_of(model):
        raised = []
        for ask in (model.invoke, lambda given: asyncio.run(model.ainvoke(given))):
            with pytest.raises(Exception) as caught:
                ask(CONVERSATION)
            raised.append((caught.type, str(caught.value)))
        return raised, len(sent(model))

    quick, ordinary = map(errors_of, both_models(turn))
    assert quick == ordinary and quick[1] == 2
