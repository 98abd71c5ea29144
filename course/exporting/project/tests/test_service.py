"""The service and turns.py, around a small agent of the tests' own."""

import asyncio
import json
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import pytest
from fastapi.testclient import TestClient
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime, tool
from scripted_model import call, http_error, raw_call, scripted_model, sent

from my_agent import turns
from my_agent.service import conversations
from my_agent.service.app import create_app
from my_agent.service.records import Records, Thread
from my_agent.service.storage import sqlite_storage

ROLES = {"ana": "customer", "ben": "customer", "sue": "supervisor", "sol": "supervisor"}
PAY = call("pay", order="A1")


@dataclass
class Context:
    user: str
    role: str


class Service:
    """Each `with service.running(...)` is one life of the server, on the same files."""

    def __init__(self, folder):
        self.folder, self.paid, self.tokens = folder, [], {}

    def agent(self, checkpointer):
        @tool
        def pay(order: str, runtime: ToolRuntime[Context]) -> str:
            """Pay for an order."""
            if order == "broken":
                raise ValueError("password123")
            self.paid.append((runtime.context.user, order))
            return "Paid."

        @tool
        async def wait(seconds: float) -> str:
            """Wait."""
            await asyncio.sleep(seconds)
            return "Waited."

        approval = HumanInTheLoopMiddleware({"pay": True}, interrupt_mode="per_call")
        return create_agent(
            self.model, [pay, wait], middleware=[approval], context_schema=Context, checkpointer=checkpointer
        )

    @asynccontextmanager
    async def opened(self):
        async with sqlite_storage(self.folder) as self.storage:
            self.threads = conversations.Conversations(
                self.agent(self.storage.checkpointer), self.storage, turns
            )
            for name, role in ROLES.items():
                self.tokens[name] = await self.threads.users.add(name, role)
            yield self.threads

    @contextmanager
    def running(self, *script):
        self.model = scripted_model(*script)
        with TestClient(create_app(self.opened)) as self.web:
            yield

    def ask(self, user, path, body=None):
        headers = {"Authorization": f"Bearer {self.tokens.get(user, 'guess')}"}
        return self.web.request("POST" if body else "GET", path, json=body, headers=headers)

    def send(self, user, text="Hello"):
        return self.ask(user, "/threads/one/messages", {"text": text})

    def say(self, user, text="Hello"):
        lines = self.send(user, text).raise_for_status().text.splitlines()
        return [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]

    def waiting(self):
        return self.ask("sue", "/approvals").json()

    def decide(self, user, request, verdict="approve"):
        return self.ask(user, "/approvals", {**request, "verdict": verdict})


@pytest.fixture
def service(tmp_path):
    return Service(tmp_path)


def kinds(events):
    return [event["type"] for event in events]


def test_a_reply_is_streamed_and_kept(service):
    with service.running("Hello there"):
        assert kinds(service.say("ana")) == ["token", "token", "end"]
    with service.running():
        messages = service.ask("ana", "/threads/one").json()["messages"]
        assert [message["text"] for message in messages] == ["Hello", "Hello there"]


def test_everything_but_the_page_needs_a_token(service):
    with service.running():
        assert "<title>Chat</title>" in service.web.get("/").text
        for path in ("/me", "/threads", "/threads/one", "/approvals"):
            assert service.web.get(path).status_code == service.ask("nobody", path).status_code == 401
        assert service.send("nobody").status_code == service.decide("nobody", {}).status_code == 401
        service.web.portal.call(service.threads.users.remove, "ana")
        assert service.send("ana").status_code == 401


@pytest.mark.parametrize(
    ("text", "status"), [(" ", 422), ("x" * 4001, 422), ("x" * 100_000, 413)], ids=["empty", "long", "huge"]
)
def test_an_empty_or_huge_message_is_refused(service, text, status):
    with service.running():
        assert service.send("ana", text).status_code == status


def test_nobody_reads_another_user_s_thread(service):
    with service.running(PAY, "Hello"):
        service.say("ana", "My door code is 4817.")
        assert service.ask("sue", "/threads/one").json()["messages"] == []
        assert [service.ask(user, "/threads").json() for user in ("ana", "sue")] == [["one"], []]
        assert service.ask("ben", "/approvals").status_code == 403
        service.say("ben")
        assert "4817" not in str([service.waiting(), sent(service.model)[-1]])


def test_an_approval_outlives_the_server_and_counts_once(service):
    with service.running(PAY):
        assert kinds(service.say("ana")) == ["call", "pause", "end"]
    with service.running("It is paid."):
        [request] = service.waiting()
        for user, verdict in [("sue", "approve"), ("sue", "approve"), ("sol", "reject")]:
            assert service.decide(user, request, verdict).json() == {"verdict": "approve"}
        assert service.paid == [("ana", "A1")] and service.waiting() == []


def test_only_another_user_who_is_a_supervisor_can_approve(service):
    with service.running(PAY, "It is paid."):
        service.say("sue")
        [request] = service.waiting()
        assert service.decide("sue", request).status_code == 403
        assert (
            service.decide("ben", request).status_code
            == service.decide("ben", request, "reject").status_code
            == 404
        )
        assert service.decide("sol", {**request, "id": "0" * 32}).status_code == 404
        assert service.paid == [] and service.decide("sol", request).status_code == 200


def test_a_message_during_a_pause_is_refused_until_the_request_is_withdrawn(service):
    with service.running(PAY, "Withdrawn.", "Hello"):
        service.say("ana")
        assert service.send("ana").status_code == 409
        [request] = service.waiting()
        assert service.decide("ana", request, "reject").json() == {"verdict": "reject"}
        assert kinds(service.say("ana")) == ["token", "end"] and service.paid == []


def test_two_calls_are_decided_apart(service):
    with service.running([PAY, call("pay", order="A2")], "Done."):
        service.say("ana")
        first, second = service.waiting()
        service.decide("sue", second)
        assert service.waiting() == [first]
        service.decide("sue", first, "reject")
        assert service.paid == [("ana", second["args"]["order"])]


def test_a_verdict_that_was_recorded_before_a_crash_is_carried_out(service):
    with service.running(PAY, "It is paid."):
        service.say("ana")
        [request] = service.waiting()
        sue = {"user": "sue", "role": "supervisor"}
        service.web.portal.call(
            Records(service.storage).rule, Thread("ana", "one"), request["id"], sue, "approve"
        )
        give_up = time.monotonic() + 30
        while not service.paid and time.monotonic() < give_up:
            time.sleep(0.05)
    assert service.paid == [("ana", "A1")]


def test_a_thread_has_one_run_at_a_time_and_goes_on_after_one_was_cut_off(service, monkeypatch):
    with service.running([call("wait", seconds=0), call("wait", seconds=600)], "Hello"):
        with monkeypatch.context() as shortened:
            shortened.setattr(conversations, "RUN_SECONDS", 1.5)
            service.web.portal.call(service.threads.send, {"user": "ana", "role": "customer"}, "one", "Wait.")
            assert service.send("ana").status_code == 409
        service.web.portal.call(service.threads.let_runs_end)
        assert service.ask("ana", "/threads/one").json()["unfinished"]
        assert kinds(service.say("ana")) == ["token", "end"]


def test_a_thread_goes_on_after_the_model_or_an_approved_tool_fails(service, caplog):
    with service.running(http_error(500, "password123"), call("pay", order="broken"), "Hello"):
        events = service.say("ana")
        assert kinds(events) == ["error", "end"] and "password123" not in str(events)
        service.say("ana")
        [request] = service.waiting()
        assert "password123" not in service.decide("sue", request).raise_for_status().text
        assert "A tool raised" in caplog.text
        assert kinds(service.say("ana")) == ["token", "end"]


def test_a_thread_goes_on_after_a_crash_between_a_result_and_its_checkpoint(service, monkeypatch):
    with service.running(call("wait", seconds=0), "Hello"):
        save = service.storage.checkpointer.aput

        async def save_until_the_result(config, checkpoint, *rest):
            if any(message.type == "tool" for message in checkpoint["channel_values"].get("messages", [])):
                raise OSError("The server died.")
            return await save(config, checkpoint, *rest)

        with monkeypatch.context() as broken:
            broken.setattr(service.storage.checkpointer, "aput", save_until_the_result)
            assert kinds(service.say("ana")) == ["call", "error", "end"]
        assert kinds(service.say("ana")) == ["token", "end"]


def test_a_malformed_call_does_not_break_the_thread_or_repeat_it(service):
    with service.running("One", raw_call("pay", "order=A1"), "Two"):
        service.say("ana"), service.say("ana")
        assert service.say("ana") == [{"type": "token", "text": "Two"}, {"type": "end"}]
