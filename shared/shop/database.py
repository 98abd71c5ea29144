"""A shop database in a file of its own."""

import shutil
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from shared.shop import seed
from shared.shop.folders import kept_folder, temporary_folder
from shared.translation import language, using_language


@cache
def _new_database(code: str) -> bytes:
    with closing(sqlite3.connect(":memory:")) as db, using_language(code):
        db.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        for table, rows in seed.rows().items():
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        db.commit()
        return db.serialize()


class Shop:
    """A fresh copy of the shop's data at `path`. The file goes when the object does.

    A shop that is `kept` under a name is found again as it was left, even after the kernel restarts.
    """

    def __init__(self, *, kept: str = "") -> None:
        folder = kept_folder(kept) if kept else temporary_folder()
        if not kept:
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = folder / "shop.db"
        if not self.path.exists():
            self.reset()

    def __repr__(self) -> str:
        return "Shop()"

    def reset(self) -> None:
        """Put every table back as it began."""
        self.path.write_bytes(_new_database(language()))

    def start_afresh(self) -> None:
        """`reset`, and delete the files beside the database, such as its conversations."""
        for file in self.path.parent.glob("*"):
            file.unlink()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.reset()

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """A connection that commits if the block succeeds, and always closes."""
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            yield db

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        with self.connect() as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(sql, parameters)]

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Run a statement and return how many rows it changed."""
        with self.connect() as db:
            return db.execute(sql, parameters).rowcount

    def tables(self) -> list[str]:
        return [row["name"] for row in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def rows(self, table: str) -> list[dict[str, Any]]:
        if table not in self.tables():
            raise ValueError(f"no such table: {table} ({', '.join(self.tables())})")
        return self.query(f'SELECT * FROM "{table}"')


@cache
def current_shop() -> Shop:
    """The shop behind the tools that a notebook imports from `shared.tools`."""
    return Shop()
