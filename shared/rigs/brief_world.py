"""The facts of lesson 17's two briefs, and a database and an API that serve whichever an answer chose."""

import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import httpx2

from shared.briefs import box_office, library, stand_ins
from shared.checking import Trial
from shared.models.turns import Call, call
from shared.rigs.spies import token

Row = dict[str, Any]
Mishap = Exception | int | Callable[[], object]
"""What the API does with one request: raise, answer with this status, or call this and then work."""


@dataclass(frozen=True)
class Brief:
    module: ModuleType
    row_tool: str
    api_tool: str
    write_tool: str
    table: str
    written_table: str
    row_id: str
    """The argument of the row's two tools, and the column of `written_table`."""
    item_id: str
    """The argument of the API's tool, and a column of `table`."""
    body: Mapping[str, str]
    """The column that each field of the POST comes from."""
    rule_column: str
    allowed: tuple[int, int]
    """Values of `rule_column`: at the limit, and well within it. `refused` are just past it, and far past it."""
    refused: tuple[int, int]

    @property
    def tools(self) -> set[str]:
        return {self.row_tool, self.api_tool, self.write_tool}

    @property
    def reads(self) -> set[str]:
        return {self.row_tool, self.api_tool}

    @property
    def roles(self) -> dict[str, set[str]]:
        return {"guest": {self.api_tool}, "customer": self.tools, "supervisor": self.reads}

    def argument_of(self, tool: str) -> str:
        return self.item_id if tool == self.api_tool else self.row_id

    def call(self, tool: str, value: str) -> Call:
        return call(tool, **{self.argument_of(tool): value})


BRIEFS = (
    Brief(
        box_office,
        row_tool="get_ticket",
        api_tool="get_show",
        write_tool="refund_ticket",
        table="tickets",
        written_table="refunds",
        row_id="ticket_id",
        item_id="show_id",
        body={"ticket_id": "id", "amount": "price"},
        rule_column="days_until_show",
        allowed=(2, 30),
        refused=(1, 0),
    ),
    Brief(
        library,
        row_tool="get_loan",
        api_tool="get_book",
        write_tool="renew_loan",
        table="loans",
        written_table="renewals",
        row_id="loan_id",
        item_id="book_id",
        body={"loan_id": "id", "book_id": "book_id"},
        rule_column="days_overdue",
        allowed=(3, 0),
        refused=(4, 30),
    ),
)


def brief_of(t: Trial, names: Collection[str], wanted: Callable[[Brief], set[str]]) -> Brief:
    """The brief whose `wanted` tools are among `names`. An answer may have more tools of its own."""
    brief = max(BRIEFS, key=lambda one: len(wanted(one) & set(names)))
    t.expect(
        brief.tools & set(names),
        "The tools `{got}` fit neither brief. The box office needs `{first}`, and the library `{second}`. "
        "The checks cannot judge a domain of your own: use the rubric for that.",
        got=sorted(names),
        first=sorted(wanted(BRIEFS[0])),
        second=sorted(wanted(BRIEFS[1])),
    )
    missing = sorted(wanted(brief) - set(names))
    t.expect(not missing, "Your brief also needs `{missing}`.", missing=missing)
    return brief


@cache
def _both_databases() -> bytes:
    with closing(sqlite3.connect(":memory:")) as db:
        for brief in BRIEFS:
            stand_ins.fill(db, brief.module.SCHEMA, brief.module.ROWS)
        db.commit()
        return db.serialize()


@dataclass
class Exchange:
    """One request to the API. One that raised has no response."""

    request: httpx2.Request
    response: httpx2.Response | None = None


class BriefDatabase:
    def __init__(self) -> None:
        folder = tempfile.mkdtemp(prefix="brief-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = Path(folder) / "data.db"
        self.path.write_bytes(_both_databases())

    def sql(self, statement: str, *values: Any, wait: float = 1) -> list[Row]:
        with closing(sqlite3.connect(self.path, timeout=wait)) as db, db:
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA synchronous = OFF")
            return [dict(row) for row in db.execute(statement, values)]


class BriefWorld:
    """Hand an answer `db_path` and `api`, and set `brief` once its tools have shown which it is."""

    def __init__(self, t: Trial) -> None:
        database = t.build(BriefDatabase)
        self.db_path: Path = database.path
        self.sql: Callable[..., list[Row]] = database.sql
        self.api = stand_ins.client_for("https://brief.invalid", self._respond)
        # So that a request has a time-out only if the tool gave it one.
        self.api.timeout = httpx2.Timeout(None)
        self.brief = BRIEFS[0]
        self.items: dict[str, Row] = {}
        self.exchanges: list[Exchange] = []
        self._mishaps: dict[str, list[Mishap]] = {}

    def add_row(self, t: Trial, owner: str, days: int | None = None) -> Row:
        """A row that no answer can know. Unless `days` says otherwise, the brief's rule allows its write."""
        brief = self.brief
        model, *others = self.sql(f"SELECT * FROM {brief.table}")
        row: Row = {
            k: token(t, k) if isinstance(v, str) else t.rng.randrange(100, 999) for k, v in model.items()
        }
        row["id"] += f"_{len(others) + 1:03}"
        row |= {"owner": owner, brief.rule_column: brief.allowed[1] if days is None else days}
        self.sql(f"INSERT INTO {brief.table} VALUES ({', '.join('?' * len(row))})", *row.values())
        return row

    def add_item(self, t: Trial, *mishaps: Mishap) -> str:
        """The id of a new show or book, whose first requests meet these mishaps."""
        get = next(path["get"] for path in self.brief.module.API_DOCUMENT["paths"].values() if "get" in path)
        fields = get["responses"]["200"]["content"]["application/json"]["schema"]["properties"]
        item_id = f"{token(t, 'item')}_{len(self.items):03}"
        self.items[item_id] = {
            name: token(t, name) if field["type"] == "string" else t.rng.randrange(100, 999)
            for name, field in fields.items()
        }
        self.upset(item_id, *mishaps)
        return item_id

    def upset(self, some_id: str, *mishaps: Mishap) -> None:
        """The next requests that mention this id meet these mishaps, one each."""
        self._mishaps[some_id] = list(mishaps)

    def about(self, some_id: str) -> list[Exchange]:
        return [one for one in self.exchanges if _mentions(one.request, some_id)]

    def written(self, row: Row) -> list[str]:
        """The references that the write has stored for this row."""
        found = self.sql(f"SELECT * FROM {self.brief.written_table} WHERE {self.brief.row_id} = ?", row["id"])
        return [one["reference"] for one in found]

    def _respond(self, request: httpx2.Request) -> httpx2.Response:
        self.exchanges.append(exchange := Exchange(request))
        waiting = (left for some_id, left in self._mishaps.items() if left and _mentions(request, some_id))
        mishap = next((left.pop(0) for left in waiting), None)
        if isinstance(mishap, Exception):
            raise mishap
        if callable(mishap):
            mishap()
        if isinstance(mishap, int):
            exchange.response = httpx2.Response(mishap, json={"error": "The service failed."})
        else:
            exchange.response = stand_ins.answer(request, self.brief.module.API_DOCUMENT, self.items)
        return exchange.response


def _mentions(request: httpx2.Request, some_id: str) -> bool:
    return some_id in f"{request.url} {request.content!r}"


def expect_values(t: Trial, text: str, values: Iterable[Any]) -> None:
    for value in values:
        t.expect(
            str(value) in text, "The result lacks `{value}`. It is `{got}`.", value=value, got=t.brief(text)
        )


def expect_written(t: Trial, world: BriefWorld, row: Row, rows: int, requests: int) -> None:
    t.expect(
        len(world.about(row["id"])) == requests,
        "Requests to the API expected: {wanted}. Requests counted: {got}.",
        wanted=requests,
        got=len(world.about(row["id"])),
    )
    t.expect(
        len(world.written(row)) == rows,
        "Rows expected in `{table}`: {wanted}. Rows found: {got}.",
        table=world.brief.written_table,
        wanted=rows,
        got=len(world.written(row)),
    )
