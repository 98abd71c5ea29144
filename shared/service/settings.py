"""The settings, from the environment or from `.env` in the current folder."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dotenv import load_dotenv
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel

from .storage import Storage, sqlite_storage


class BadSetting(Exception):
    """Its message says what to change."""


def load_settings() -> None:
    try:
        load_dotenv(".env")
    except UnicodeDecodeError:
        raise SystemExit("The file .env cannot be read. Save it as UTF-8.") from None
    # A proxy is for other computers. It must not see what is sent to a model on this one.
    others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")  # noqa: SIM112
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = (
        others if others == "*" else f"127.0.0.1,localhost,{others}"
    )  # noqa: SIM112


def data_folder() -> Path:
    if not (os.environ.get("AGENT_DATA") or Path(__name__.partition(".")[0]).is_dir()):
        raise BadSetting(f"{Path.cwd()} is not the project's folder. Run this there, or set AGENT_DATA.")
    folder = Path(os.environ.get("AGENT_DATA") or "data").resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def chat_model() -> BaseChatModel:
    if not (name := os.environ.get("AGENT_MODEL")):
        raise BadSetting("Choose a model: set AGENT_MODEL in .env, as .env.example shows.")
    options: dict[str, Any] = {}
    if url := os.environ.get("AGENT_MODEL_URL"):
        # Never the provider's own key, which is not meant for this address.
        options = {"base_url": url, "api_key": os.environ.get("AGENT_MODEL_KEY") or "no-key"}
    try:
        return init_chat_model(name, **options)
    except Exception as error:
        raise BadSetting(f"AGENT_MODEL={name} cannot be used: {error}") from None


@asynccontextmanager
async def open_storage(folder: Path) -> AsyncIterator[Storage]:
    if not (url := os.environ.get("AGENT_DATABASE_URL")):
        opening = sqlite_storage(folder)
    elif not url.startswith(("postgresql://", "postgres://")):
        raise BadSetting("AGENT_DATABASE_URL must begin with postgresql://. For SQLite, leave it out.")
    else:
        try:
            from .postgres import postgres_storage
        except ImportError:
            raise BadSetting('PostgreSQL needs its driver: pip install -e ".[postgres]"') from None
        opening = postgres_storage(url)
    async with opening as storage:
        yield storage


class AuditFile:
    """Looks like a list to the agent, and keeps each entry as a line of JSON."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def append(self, entry: dict[str, Any]) -> None:
        line = json.dumps({"time": datetime.now(UTC).isoformat(), **entry}, default=str)
        # One write, so that processes do not mix their lines.
        with self._path.open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())
