"""Who may sign in. Only a token's hash is kept, so a copy of the database lets nobody in."""

import hashlib
import secrets
from typing import TypedDict

from .storage import Storage

NAME = r"^[\w.@-]{1,64}$"
SUPERVISOR = "supervisor"


class Account(TypedDict):
    """It is also the context of the user's runs."""

    user: str
    role: str


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Users:
    def __init__(self, storage: Storage) -> None:
        self._query = storage.query

    async def add(self, name: str, role: str) -> str:
        """Returns the user's token. Any token that they had before stops working."""
        token = secrets.token_urlsafe(24)
        await self._query(
            "INSERT INTO service_users VALUES (?, ?, ?)"
            " ON CONFLICT (name) DO UPDATE SET role = excluded.role, token_hash = excluded.token_hash",
            *(name, role, _hash(token)),
        )
        return token

    async def remove(self, name: str) -> bool:
        return bool(await self._query("DELETE FROM service_users WHERE name = ? RETURNING name", name))

    async def names(self) -> list[str]:
        return [name for (name,) in await self._query("SELECT name FROM service_users")]

    async def with_token(self, token: str) -> Account | None:
        rows = await self._query("SELECT name, role FROM service_users WHERE token_hash = ?", _hash(token))
        return Account(user=rows[0][0], role=rows[0][1]) if rows else None

    async def named(self, name: str) -> Account:
        """As they are now. Someone who was removed has no role, and so no tools."""
        rows = await self._query("SELECT role FROM service_users WHERE name = ?", name)
        return Account(user=name, role=rows[0][0] if rows else "")
