"""Two processes of an exported service, fifty impatient users, and a crash."""

import asyncio
import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from course.exporting.answers import OWN_AGENT
from shared.models import call
from shared.servers.loopback import LoopbackServer
from shared.service.postgres import postgres_storage
from shared.service.storage import sqlite_storage
from shared.service.users import Users
from tests.commands import solved, thorough, weekly
from tests.exporting.projects import Project, exported, free_port
from tests.stand_ins.chat_completions import ChatCompletionsServer

CONNECT = """
import os

def connect(folder):
    api = httpx2.Client(base_url=os.environ["AGENCY_URL"], trust_env=False)
    return brief.create_database(folder / "data.db"), api
"""
FATES = (
    "approved again and again",
    "approved, and the supervisor's connection closes",
    "approved, and the server dies while it pays",
    "asked for, and the connection closes",
    "rejected",
    "approved and rejected at once",
    "approved only by people who may not",
    "the server dies during a read",
    "the connection closes during a read",
    "asked for twice at once",
)
PEOPLE = {f"user{n}": FATES[n % len(FATES)] for n in range(50)}
SUPERVISORS = ("sue", "sol")


@contextmanager
def postgres():
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    assert initdb, "Install PostgreSQL."
    owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        quietly = {"user": owner, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run(
            [initdb, "-D", folder, "-U", "agent", "-A", "trust", "-E", "UTF8", "-N"], check=True, **quietly
        )
        port = free_port()
        options = ["-D", folder, "-k", folder, "-h", "127.0.0.1", "-p", str(port), "-F"]
        with subprocess.Popen([Path(initdb).with_name("postgres"), *options], **quietly) as server:
            try:
                ready = [Path(initdb).with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
                while subprocess.call(ready) and server.poll() is None:
                    time.sleep(0.05)
                yield f"postgresql://agent@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGINT)


class Agency(LoopbackServer):
    """Pays once for each key, as a payment service does. It answers nothing about a ticket that is `held`."""

    def __init__(self):
        self.posts, self.payouts, self.arrived, self.held = Counter(), {}, set(), set()
        self.release = threading.Event()
        routes = [Route("/payouts", self.pay, methods=["POST"]), Route("/shows/{id}", self.show)]
        super().__init__(Starlette(routes=routes))

    async def wait_if_held(self, name):
        self.arrived.add(name)
        while name in self.held and not self.release.is_set():
            await asyncio.sleep(0.02)

    async def pay(self, request):
        ticket = (await request.json())["ticket_id"]
        self.posts[ticket] += 1
        self.payouts[request.headers["Idempotency-Key"]] = ticket
        await self.wait_if_held(ticket)
        return JSONResponse({"reference": f"paid-{ticket}"}, 201)

    async def show(self, request):
        await self.wait_if_held(request.path_params["id"])
        return JSONResponse({"title": "The Tempest"})


def obliging(request):
    """Like a provider, the server around this rejects a history with an unanswered call."""
    last = request["messages"][-1]
    match last["role"], last["content"].split():
        case "user", ["refund", ticket]:
            return call("refund_ticket", ticket_id=ticket)
        case "user", ["show", show]:
            return call("get_show", show_id=show)
    return "Done."


async def until(holds):
    async with asyncio.timeout(120):
        while not (found := await holds() if asyncio.iscoroutinefunction(holds) else holds()):
            await asyncio.sleep(0.1)
    return found


class Crowd:
    def __init__(self, web, ports, tokens, agency):
        self.web, self.ports, self.tokens, self.agency = web, ports, tokens, agency
        self.rng, self.requests, self.approved = random.Random(0), {}, set()

    def request(self, user, path, body=None, server=None):
        port = self.rng.choice(self.ports) if server is None else self.ports[server]
        headers = {"Authorization": f"Bearer {self.tokens[user]}"}
        return self.web.build_request(
            "POST" if body else "GET", f"http://127.0.0.1:{port}{path}", json=body, headers=headers
        )

    def say(self, user, text, server=None, **options):
        return self.web.send(self.request(user, "/threads/chat/messages", {"text": text}, server), **options)

    def decide(self, decider, user, verdict, server=None):
        return self.web.send(
            self.request(decider, "/approvals", {**self.requests[user], "verdict": verdict}, server)
        )

    async def thread(self, user):
        return (await self.web.send(self.request(user, "/threads/chat"))).raise_for_status().json()

    async def asks(self, user, fate):
        if "during a read" in fate:
            return
        if fate == "asked for twice at once":
            both = await asyncio.gather(*(self.say(user, f"refund {user}", server) for server in (0, 1)))
            assert sorted(response.status_code for response in both) == [200, 409]
        elif "connection closes" in fate:
            await (await self.say(user, f"refund {user}", stream=True)).raise_for_status().aclose()
        else:
            assert '"pause"' in (await self.say(user, f"refund {user}", server=0)).text

        async def waiting():
            return (await self.thread(user))["waiting"]

        [self.requests[user]] = await until(waiting)
        assert [(await self.say(user, "Hello?", server)).status_code for server in (0, 1)] == [409, 409]

    async def is_caught_in_the_middle(self, user, fate):
        """Returns once the agency has the request, which it will not answer for now."""
        if "dies" not in fate and "closes" not in fate or fate.startswith("asked"):
            return
        self.agency.held.add(user)
        server = 0 if "dies" in fate else 1
        if "read" in fate:
            going = asyncio.ensure_future(self.say(user, f"show {user}", server))
        else:
            going = asyncio.ensure_future(self.decide("sue", user, "approve", server))
            self.approved.add(user)
        await until(lambda: user in self.agency.arrived)
        going.cancel()

    async def is_decided(self, user, fate):
        if user in self.approved:  # Nobody clicks again: the service must finish it by itself.
            await until(lambda: self.agency.posts[user] >= (2 if "dies" in fate else 1))
            assert (await self.decide("sol", user, "reject")).json() == {"verdict": "approve"}
        elif fate == "approved only by people who may not":
            tries = [await self.decide(decider, user, "approve") for decider in (user, "user0")]
            assert [response.status_code for response in tries] == [403, 404]
            assert (await self.decide(user, user, "reject")).json() == {"verdict": "reject"}
        elif "read" not in fate:
            verdicts = ["reject"] * 2 if fate == "rejected" else ["approve"] * 4
            if fate == "approved and rejected at once":
                verdicts = self.rng.sample(["approve", "reject"] * 2, 4)
            clicks = (self.decide(SUPERVISORS[n % 2], user, one, n % 2) for n, one in enumerate(verdicts))
            [standing] = {
                response.raise_for_status().json()["verdict"] for response in await asyncio.gather(*clicks)
            }
            assert standing in verdicts
            self.approved |= {user} if standing == "approve" else set()

    async def goes_on(self, user, fate):
        async def is_taken():
            return (response := await self.say(user, "Thanks")).status_code != 409 and response

        events = re.findall(r"data: (.*)", (await until(is_taken)).raise_for_status().text)
        assert [json.loads(event)["type"] for event in events] == ["token", "end"], fate
        said = [message["text"] for message in (await self.thread(user))["messages"] if message["text"]]
        reply = [] if fate == "the server dies during a read" else ["Done."]
        assert said == [f"{'show' if 'read' in fate else 'refund'} {user}", *reply, "Thanks", "Done."], fate

    async def everyone(self, step):
        await asyncio.gather(*(step(user, fate) for user, fate in PEOPLE.items()))


async def a_bad_day(project, agency, url):
    ports = [free_port(), free_port()]
    servers = [project.begin_serving(port) for port in ports]  # Both find an empty database.
    for server, port in zip(servers, ports, strict=True):
        project.wait_for(server, port)
    async with postgres_storage(url) if url else sqlite_storage(project.folder / "data") as storage:
        roles = dict.fromkeys(PEOPLE, "customer") | dict.fromkeys(SUPERVISORS, "supervisor")
        tokens = {name: await Users(storage).add(name, role) for name, role in roles.items()}
    with closing(sqlite3.connect(project.folder / "data" / "data.db")) as db, db:
        db.executemany(
            "INSERT INTO tickets VALUES (?1, ?1, 'S1', 'A1', 40, 12)", [(user,) for user in PEOPLE]
        )

    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx2.AsyncClient(trust_env=False, timeout=120, limits=limits) as web:
        crowd = Crowd(web, ports, tokens, agency)
        await crowd.everyone(crowd.asks)
        assert len((await web.send(crowd.request("sue", "/approvals"))).json()) == len(crowd.requests) == 40
        assert not agency.posts
        await crowd.everyone(crowd.is_caught_in_the_middle)
        servers[0].kill()
        servers[0].wait()
        agency.release.set()
        await asyncio.to_thread(project.wait_for, project.begin_serving(ports[0]), ports[0])
        await crowd.everyone(crowd.is_decided)
        await crowd.everyone(crowd.goes_on)
        assert (await web.send(crowd.request("sue", "/approvals"))).json() == []
    return crowd.approved


@pytest.mark.parametrize(
    "database", [pytest.param(postgres, marks=thorough), pytest.param(nullcontext, marks=weekly, id="sqlite")]
)
def test_each_approved_refund_is_paid_once_and_every_thread_goes_on(tmp_path, database):
    # The agency keeps tools waiting on purpose, and a slow computer must not turn that into a time-out.
    own = solved(OWN_AGENT, after=[CONNECT])
    folder = exported(tmp_path, own=own)
    tools = folder / "my_agent" / "tools.py"
    tools.write_text(re.sub(r"timeout=\d+", "timeout=120", tools.read_text()))
    with database() as url, Agency() as agency, ChatCompletionsServer(obliging) as model:
        settings = {
            "AGENT_MODEL": "openai:stand-in",
            "AGENT_MODEL_URL": model.base_url,
            "AGENCY_URL": agency.url,
        }
        with Project(folder, AGENT_DATABASE_URL=url or "", **settings) as project:
            approved = asyncio.run(a_bad_day(project, agency, url))

    assert 25 <= len(approved) <= 30 and sorted(agency.payouts.values()) == sorted(approved)
    # Only a crash sends a payment again. No repeated click leans on the idempotency key.
    assert agency.posts == {user: 2 if "dies" in PEOPLE[user] else 1 for user in approved}
    with closing(sqlite3.connect(folder / "data" / "data.db")) as db:
        assert {ticket for (ticket,) in db.execute("SELECT ticket_id FROM refunds")} == approved
    entries = map(json.loads, (folder / "data" / "audit.jsonl").read_text().splitlines())
    paid = [one["user"] for one in entries if (one["tool"], one["status"]) == ("refund_ticket", "success")]
    assert sorted(paid) == sorted(approved) and "Traceback" not in project.log
    assert (folder / "data" / "conversations.db").exists() == (not url)
