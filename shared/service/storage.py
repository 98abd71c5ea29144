"""What the service needs from a database, and the SQLite one that it has by default."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Protocol

import aiosqlite
from filelock import BaseFileLock, FileLock, Timeout
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

TABLES = [
    "CREATE TABLE IF NOT EXISTS service_users"
    " (name TEXT PRIMARY KEY, role TEXT NOT NULL, token_hash TEXT NOT NULL UNIQUE)",
    "CREATE TABLE IF NOT EXISTS service_threads"
    " (owner TEXT, name TEXT, is_open INTEGER NOT NULL, PRIMARY KEY (owner, name))",
    "CREATE INDEX IF NOT EXISTS service_open ON service_threads (owner, name) WHERE is_open = 1",
    "CREATE TABLE IF NOT EXISTS service_decisions (owner TEXT, thread TEXT, pause TEXT, verdict TEXT NOT NULL,"
    " decider TEXT NOT NULL, role TEXT NOT NULL, decided_at TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0,"
    " PRIMARY KEY (owner, thread, pause))",
    "CREATE INDEX IF NOT EXISTS service_unfinished ON service_decisions (owner) WHERE finished = 0",
]


class Storage(Protocol):
    """A lock holds across processes, and is freed when its process dies."""

    checkpointer: BaseCheckpointSaver[Any]

    async def query(self, sql: str, *values: object) -> list[Any]: ...

    async def try_lock(self, key: str) -> bool: ...

    async def unlock(self, key: str) -> None: ...


class SqliteStorage:
    def __init__(self, checkpointer: BaseCheckpointSaver[Any], db: aiosqlite.Connection, locks: Path) -> None:
        self.checkpointer, self._db, self._locks = checkpointer, db, locks
        self._held: dict[str, BaseFileLock] = {}

    async def query(self, sql: str, *values: object) -> list[Any]:
        return list(await self._db.execute_fetchall(sql, values))

    async def try_lock(self, key: str) -> bool:
        lock = FileLock(self._locks / hashlib.sha256(key.encode()).hexdigest()[:32], blocking=False)
        try:
            lock.acquire()
        except Timeout:
            return False
        self._held[key] = lock
        return True

    async def unlock(self, key: str) -> None:
        self._held.pop(key).release()


@asynccontextmanager
async def sqlite_storage(folder: Path) -> AsyncIterator[Storage]:
    (folder / "locks").mkdir(parents=True, exist_ok=True)
    async with (
        AsyncSqliteSaver.from_conn_string(str(folder / "conversations.db")) as saver,
        aiosqlite.connect(folder / "service.db", isolation_level=None) as db,
    ):
        with FileLock(folder / "locks" / "setup"):
            await saver.setup()
            await db.executescript(";".join(["PRAGMA journal_mode=WAL", *TABLES]))
        yield SqliteStorage(saver, db, folder / "locks")
