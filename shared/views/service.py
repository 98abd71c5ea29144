"""Lesson 16's last panel: the whole service on loopback, running on the learner's answers."""

import tempfile
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from html import escape
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from shared.catalogue import COURSE
from shared.checking import run_exercise
from shared.delivery import view
from shared.servers.loopback import LoopbackServer
from shared.service.app import create_app
from shared.service.conversations import Conversations
from shared.service.storage import sqlite_storage
from shared.translation import _
from shared.views.blocks import Block, card, paragraph, prose
from shared.views.job import PanelJob
from shared.views.kernel_watch import watch_this_cell
from shared.views.working_panel import WorkingPanel

LESSON = "16_serving_an_agent"
# Inside a widget, JupyterLab draws a link like plain text.
LINK_STYLE = "color:var(--jp-content-link-color,#3d8bdc);text-decoration:underline"


class NotebookService:
    def __init__(
        self, make_agent: Callable[[Any], Any], users: Mapping[str, Mapping[str, str]], answers: Sequence[Any]
    ) -> None:
        self._make_agent, self._users = make_agent, users
        self._answers = dict(zip(COURSE.names[LESSON], answers, strict=True))
        self._server: LoopbackServer | None = None
        self._tokens: dict[str, str] = {}
        self._unsolved: list[str] = []
        self._lock = threading.Lock()

    @asynccontextmanager
    async def _opened(self) -> AsyncIterator[Conversations]:
        with tempfile.TemporaryDirectory(prefix="service-") as folder:
            async with sqlite_storage(Path(folder)) as storage:
                turns = SimpleNamespace(**self._answers)
                threads = Conversations(self._make_agent(storage.checkpointer), storage, turns)
                for one in self._users.values():
                    token = await threads.users.add(one["user"], one["role"])
                    self._tokens[f"{one['user']} ({one['role']})"] = token
                yield threads

    def start(self, job: PanelJob) -> None:
        if self._server:
            return
        results = (run_exercise(exercise, self._answers) for exercise in COURSE.exercises(LESSON))
        self._unsolved = [result.name for result in results if result.status != "passed"]
        if self._unsolved:
            return
        # An error in it is shown here, and would be hidden in the server's thread.
        self._make_agent(None)
        with self._lock:
            job.end_if_stopped()  # The cell may have been run again, which takes this panel's buttons away.
            self._server = LoopbackServer(create_app(self._opened))

    def stop(self) -> None:
        with self._lock:
            if self._server:
                self._server.stop()
            self._server = None

    def draw(self) -> Block:
        if self._unsolved:
            names = ", ".join(f"`{name}`" for name in self._unsolved)
            then = _("The service needs {names}. Pass each check, and then run this cell again.", names=names)
            return card("", paragraph(prose(then)), tone="bad")
        if not self._server:
            return card("", paragraph(prose(_("The service is not running."))))
        links = [
            Block(
                f'<a href="{self._server.url}/#{token}" target="_blank" rel="noopener" style="{LINK_STYLE}">'
                f"{escape(who)}</a>",
                who,
            )
            for who, token in self._tokens.items()
        ]
        title = _("The service is running on this computer. Each link signs you in.")
        return card(title, *map(paragraph, links), tone="good")


@view
def service_panel(
    make_agent: Callable[[Any], Any], users: Mapping[str, Mapping[str, str]], answers: Sequence[Any]
) -> None:
    """`make_agent` is given a checkpointer. `answers` are the lesson's five, in order."""
    service = NotebookService(make_agent, users, answers)
    panel = WorkingPanel(_("Your service"), service.draw)

    def shut_down() -> None:
        panel.refresh(service.stop)

    watch_this_cell(shut_down)
    panel.show(
        panel.slow_button(_("Start the service"), service.start),
        panel.slow_button(_("Shut it down"), lambda _job: service.stop()),
    )
