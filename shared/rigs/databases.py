"""For cases that judge an answer by what it did to a shop's database."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from shared.checking import Trial
from shared.shop import Shop
from shared.shop.changes import Snapshot, changes, snapshot

RIVAL_SECONDS = 0.25


def shop_with_notes(count: int) -> Shop:
    """A shop whose notes have the ids 1 to `count`."""
    shop = Shop()
    with shop.connect() as db:
        db.executemany("INSERT INTO notes (body) VALUES (?)", [[f"note_{n}"] for n in range(count)])
    return shop


def path_beside(shop: Shop, name: str) -> str:
    """A path in the shop's own temporary folder, as an SQL string."""
    return "'{}'".format(str(shop.path.with_name(name)).replace("'", "''"))


def files_of(shop: Shop) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in shop.path.parent.iterdir()}


def expect_untouched(t: Trial, shop: Shop, before: dict[str, bytes]) -> None:
    """The shop's folder is as `files_of` found it."""
    after = files_of(shop)
    t.expect(after.get(shop.path.name) == before[shop.path.name], "The database was changed.")
    t.expect(
        after == before, "It left a new file on disk: `{names}`.", names=sorted(after.keys() - before.keys())
    )


def expect_same_rows(t: Trial, shop: Shop, before: Snapshot) -> None:
    changed = changes(before, snapshot(shop))
    t.expect(
        not changed, "Nothing should have changed, but these tables did: `{tables}`.", tables=list(changed)
    )


def is_locked(shop: Shop) -> bool:
    """Whether some connection is in the middle of a write."""
    with shop.connect() as db:
        db.execute("PRAGMA busy_timeout = 0")
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


class RacedShop(Shop):
    """Stages a race: another connection commits `rival_sql` just before the first write to this shop."""

    rival_sql = ""

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        with super().connect() as db:
            db.set_trace_callback(self._before)
            yield db

    def _before(self, statement: str) -> None:
        if self.rival_sql and statement.lstrip().upper().startswith(("BEGIN", "INSERT")):
            sql, self.rival_sql = self.rival_sql, ""
            self.execute(sql)


@contextmanager
def rival_writing(shop: Shop, sql: str) -> Iterator[None]:
    """A race for any connection: `sql` is saved a moment into the block. Reads miss it, and writes wait."""
    with closing(sqlite3.connect(shop.path, check_same_thread=False)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute(sql)
        commit = threading.Timer(RIVAL_SECONDS, db.commit)
        commit.start()
        try:
            yield
        finally:
            commit.join()
