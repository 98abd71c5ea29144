"""Storage in PostgreSQL, which servers on several computers can share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg import AsyncConnection, OperationalError
from psycopg.rows import dict_row, tuple_row
from psycopg_pool import AsyncConnectionPool

from .storage import TABLES, Storage

SETUP_LOCK = "service setup"


class PostgresStorage:
    """One connection holds all of this process's locks. PostgreSQL frees them when it closes."""

    def __init__(self, url: str, pool: AsyncConnectionPool[Any], locker: AsyncConnection[Any]) -> None:
        self.checkpointer: BaseCheckpointSaver[Any] = AsyncPostgresSaver(pool)
        self.locker = locker
        self._url, self._pool = url, pool
        self._held: set[str] = set()  # PostgreSQL would give the same connection the same lock twice.
        self._one_at_a_time = asyncio.Lock()

    async def query(self, sql: str, *values: object) -> list[Any]:
        async with self._pool.connection() as connection, connection.cursor(row_factory=tuple_row) as cursor:
            await cursor.execute(sql.replace("?", "%s"), values)
            return await cursor.fetchall() if cursor.description else []

    async def _call(self, function: str, key: str) -> bool:
        cursor = await self.locker.execute(f"SELECT {function}(hashtextextended(%s, 0))", [key])
        return await cursor.fetchone() == (True,)

    async def try_lock(self, key: str) -> bool:
        async with self._one_at_a_time:
            if key in self._held:
                return False
            try:
                is_mine = await self._call("pg_try_advisory_lock", key)
            except OperationalError:  # The database was restarted.
                self.locker = await AsyncConnection.connect(self._url, autocommit=True)
                is_mine = await self._call("pg_try_advisory_lock", key)
            if is_mine:
                self._held.add(key)
            return is_mine

    async def unlock(self, key: str) -> None:
        async with self._one_at_a_time:
            self._held.remove(key)
            with suppress(OperationalError):
                await self._call("pg_advisory_unlock", key)


@asynccontextmanager
async def postgres_storage(url: str) -> AsyncIterator[Storage]:
    try:
        locker = await AsyncConnection.connect(url, autocommit=True, connect_timeout=10)
    except OperationalError as error:
        raise ConnectionError(f"PostgreSQL cannot be reached: {error}") from None
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    pool: AsyncConnectionPool[Any] = AsyncConnectionPool(
        url, kwargs=options, check=AsyncConnectionPool.check_connection, open=False
    )
    storage = PostgresStorage(url, pool, locker)
    try:
        async with pool:
            # By polling: LangGraph's set-up waits for every running statement, even one that waits for a lock.
            while not await storage.try_lock(SETUP_LOCK):
                await asyncio.sleep(0.1)
            await AsyncPostgresSaver(pool).setup()
            for table in TABLES:
                await storage.query(table)
            await storage.unlock(SETUP_LOCK)
            yield storage
    finally:
        await storage.locker.close()
