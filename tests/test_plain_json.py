"""An offline model's short cut through OpenAI's client changes nothing on the wire."""

import asyncio
import json

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from shared.models import sent
from shared.models.offline import model_behind, offline_model
from shared.models.wire import OfflineTransport
from shared.tools import make_tools

CONVERSATION = [
    SystemMessage("Sé breve."),
    HumanMessage([{"type": "text", "text": "Where is A100?"}], name="ana"),
    AIMessage("", tool_calls=[{"name": "get_order_status", "args": {"order_id": "A100"}, "id": "call_1"}]),
    ToolMessage("Shipped.", tool_call_id="call_1"),
]


@pytest.mark.parametrize(
    "options", [{}, {"tool_choice": "any", "strict": True}, {"extra_body": {"top_k": 1}}]
)
def test_the_requests_are_those_of_the_ordinary_client(options):
    def requests_of(model):
        for asked in (model, model.bind_tools(make_tools("get_order_status", "search"), **options)):
            asked.invoke(CONVERSATION)
            list(asked.stream(CONVERSATION))
            asyncio.run(asked.ainvoke(CONVERSATION))
        return json.dumps(sent(model))

    def respond(request):
        return "On its way."

    assert requests_of(offline_model("a", respond)) == requests_of(
        model_behind(OfflineTransport(respond), "a")
    )
