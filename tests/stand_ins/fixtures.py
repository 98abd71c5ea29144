"""For tests that set `COURSE_MODEL`."""

import os
from unittest.mock import patch

import pytest

from shared import settings
from shared.models.meter import Meter
from tests.stand_ins.chat_completions import ChatCompletionsServer
from tests.stand_ins.providers import DIALECTS, ProviderServer

SYSTEM = {
    "PATH",
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "TMPDIR",
    "PYTEST_CURRENT_TEST",
}


@pytest.fixture(autouse=True)
def learners_kernel(tmp_path, monkeypatch):
    """With none of this machine's keys, proxies or settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "ROOT", tmp_path)
    monkeypatch.setattr(Meter, "calls_in_kernel", 0)
    with patch.dict(os.environ, {k: v for k, v in os.environ.items() if k in SYSTEM}, clear=True):
        yield


def serving(dialect):
    pytest.importorskip(f"langchain_{dialect.setting.split(':')[0]}")
    server = ProviderServer(dialect)
    os.environ.update(server.environment())
    return server


@pytest.fixture(params=DIALECTS, ids=lambda dialect: type(dialect).__name__)
def provider(request):
    with serving(request.param) as running:
        yield running


@pytest.fixture
def server():
    with ChatCompletionsServer() as running:
        yield running
