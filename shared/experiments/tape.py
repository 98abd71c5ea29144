"""Recordings of the local model's replies, found by the request that each one answered."""

import hashlib
import json
from collections import defaultdict, deque
from datetime import date
from pathlib import Path
from typing import Any

import httpx2

from shared.files import write_whole
from shared.models.local import engine, files
from shared.models.local.transport import LocalTransport
from shared.models.turns import Request
from shared.settings import SetupError
from shared.translation import _, language

FOLDER = Path(__file__).with_name("recordings")


class NotRecorded(SetupError):
    def __init__(self) -> None:
        super().__init__(
            _(
                "This run is not among the recordings, so it needs a real model. "
                "`python start.py model` puts a free one on your computer."
            )
        )


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.{language()}.json"


def _key(request: Request) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:16]


class TapePlayer(httpx2.MockTransport):
    """Each reply is played once, so that asking again can never pass for a second try."""

    def __init__(self, name: str) -> None:
        super().__init__(self._play)
        path = path_of(name)
        tape = json.loads(path.read_bytes()) if path in FOLDER.glob("*.json") else {"calls": []}
        self.model: str = tape.get("model", files.NAME)
        self.requests: list[Request] = []
        self._calls: dict[str, deque[dict[str, Any]]] = defaultdict(deque)
        for call in tape["calls"]:
            self._calls[call["request"]].append(call)

    def _play(self, asked: httpx2.Request) -> httpx2.Response:
        self.requests.append(request := json.loads(asked.content))
        if not (calls := self._calls[_key(request)]):
            raise NotRecorded
        return httpx2.Response(200, json=calls.popleft()["reply"])


class Recorder(httpx2.MockTransport):
    def __init__(self, name: str) -> None:
        super().__init__(self._record)
        self._name, self._model = name, LocalTransport(files.own_weights())
        self.requests = self._model.requests
        self._calls: list[dict[str, Any]] = []

    def _record(self, asked: httpx2.Request) -> httpx2.Response:
        response = self._model.handle_request(asked)
        self._calls.append({"request": _key(json.loads(asked.content)), "reply": response.json()})
        return httpx2.Response(response.status_code, json=response.json())  # It serves async calls too.

    def save(self) -> None:
        about = {"model": files.NAME, "revision": files.REVISION, "engine": engine.ENGINE[0]}
        head = json.dumps({**about, "date": date.today().isoformat()}).removesuffix("}")
        calls = ",\n".join(json.dumps(call, ensure_ascii=False) for call in self._calls)
        write_whole(path_of(self._name), f'{head}, "calls": [\n{calls}\n]}}\n')
