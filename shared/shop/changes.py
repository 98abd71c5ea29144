"""What differs between two moments in a shop's life."""

from dataclasses import dataclass
from typing import Any

from shared.shop.database import Shop

Row = dict[str, Any]
Snapshot = dict[str, list[Row]]


@dataclass(frozen=True)
class Change:
    """An updated row is both: `removed` as it was, and `added` as it is."""

    removed: list[Row]
    added: list[Row]


def snapshot(shop: Shop) -> Snapshot:
    """Every table's rows."""
    return {table: shop.query(f"SELECT * FROM {_quoted(table)}") for table in shop.tables()}


def changes(before: Snapshot, after: Snapshot) -> dict[str, Change]:
    """The tables that differ, including any that only one side has."""
    found = {}
    for table in {**before, **after}:
        if before.get(table) != after.get(table):
            old, new = before.get(table, []), after.get(table, [])
            found[table] = Change([r for r in old if r not in new], [r for r in new if r not in old])
    return found


def undo(shop: Shop, table: str, change: Change) -> None:
    """Take back one change, and leave alone whatever else has happened to the table since."""
    columns = [row["name"] for row in shop.query("SELECT name FROM pragma_table_info(?)", [table])]
    names, marks = ", ".join(map(_quoted, columns)), ", ".join("?" * len(columns))
    delete = f"DELETE FROM {_quoted(table)} WHERE ({names}) IS ({marks})"
    insert = f"INSERT OR IGNORE INTO {_quoted(table)} VALUES ({marks})"
    for statement, rows in ((delete, change.added), (insert, change.removed)):
        for row in (row for row in rows if list(row) == columns):
            shop.execute(statement, list(row.values()))


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
