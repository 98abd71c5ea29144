import asyncio
import os
import socket

import pytest

os.environ["LANGSMITH_TRACING_V2"] = "false"  # Of LangSmith's switches, this one overrides the rest.


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """`connect` gives a real client with a real key, and a test must never refund or book anything."""

    def refuse(*_arguments, **_options):
        pytest.fail(
            "This test tried to reach a server. Give `Chat` a stand-in as `api`, as the README shows."
        )

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(asyncio.BaseEventLoop, "create_connection", refuse)
