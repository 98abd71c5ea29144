"""What the service must know that the checkpointer does not: where to look for pauses, and who decided what."""

from datetime import UTC, datetime
from typing import NamedTuple

from .storage import Storage
from .users import Account


class Thread(NamedTuple):
    owner: str
    name: str


class Ruling(NamedTuple):
    thread: Thread
    pause: str
    verdict: str
    decider: Account
    finished: bool
    """The run has been resumed with it, and has ended."""


class Records:
    def __init__(self, storage: Storage) -> None:
        self._query = storage.query

    async def open(self, thread: Thread) -> None:
        """Before a run, since a server may die between a pause and any note of it."""
        await self._query(
            "INSERT INTO service_threads VALUES (?, ?, 1) ON CONFLICT (owner, name) DO UPDATE SET is_open = 1",
            *thread,
        )

    async def close(self, thread: Thread) -> None:
        await self._query("UPDATE service_threads SET is_open = 0 WHERE owner = ? AND name = ?", *thread)

    async def open_threads(self) -> list[Thread]:
        rows = await self._query(
            "SELECT owner, name FROM service_threads WHERE is_open = 1 ORDER BY owner, name"
        )
        return [Thread(*row) for row in rows]

    async def threads_of(self, owner: str) -> list[str]:
        rows = await self._query("SELECT name FROM service_threads WHERE owner = ? ORDER BY name", owner)
        return [name for (name,) in rows]

    async def rule(self, thread: Thread, pause: str, decider: Account, verdict: str) -> str:
        """The first verdict stands, and is returned."""
        await self._query(
            "INSERT INTO service_decisions VALUES (?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT DO NOTHING",
            *(*thread, pause, verdict, decider["user"], decider["role"], datetime.now(UTC).isoformat()),
        )
        return (await self.rulings(thread))[pause].verdict

    async def finish(self, thread: Thread, pause: str) -> None:
        await self._query(
            "UPDATE service_decisions SET finished = 1 WHERE owner = ? AND thread = ? AND pause = ?",
            *(*thread, pause),
        )

    async def rulings(self, thread: Thread) -> dict[str, Ruling]:
        return {one.pause: one for one in await self._where("owner = ? AND thread = ?", *thread)}

    async def unfinished(self) -> list[Ruling]:
        return await self._where("finished = 0")

    async def _where(self, condition: str, *values: str) -> list[Ruling]:
        columns = "owner, thread, pause, verdict, decider, role, finished"
        rows = await self._query(f"SELECT {columns} FROM service_decisions WHERE {condition}", *values)
        return [
            Ruling(Thread(owner, name), pause, verdict, Account(user=decider, role=role), bool(finished))
            for owner, name, pause, verdict, decider, role, finished in rows
        ]
