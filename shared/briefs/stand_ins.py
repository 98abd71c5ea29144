"""What a brief is made from: a seeded database, and the two operations of an API that needs no server."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import httpx2

Rows = Mapping[str, Sequence[tuple[Any, ...]]]
Catalogue = Mapping[str, Mapping[str, Any]]
JSON_TYPES = {"string": (str,), "number": (int, float)}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "required": True,
    "description": "Requests with the same key take effect once, and get the same reference.",
    "schema": {"type": "string"},
}


def fill(db: sqlite3.Connection, schema: Sequence[str], rows: Rows) -> None:
    for statement in schema:
        db.execute(statement)
    for table, its_rows in rows.items():
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(its_rows[0]))})", its_rows)


def seeded_database(path: Path, schema: Sequence[str], rows: Rows) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=30)) as db, db:
        db.execute("BEGIN IMMEDIATE")  # A second process waits here, and then finds the tables.
        if not db.execute("SELECT name FROM sqlite_master").fetchall():
            fill(db, schema, rows)
    return path


def client_for(base_url: str, respond: Callable[[httpx2.Request], httpx2.Response]) -> httpx2.Client:
    return httpx2.Client(base_url=base_url, transport=httpx2.MockTransport(respond), trust_env=False)


def json_body(**types: str) -> dict[str, Any]:
    """An OpenAPI `content`, for an object that has all of these fields."""
    fields = {name: {"type": kind} for name, kind in types.items()}
    return {"application/json": {"schema": {"type": "object", "properties": fields, "required": list(types)}}}


def answer(request: httpx2.Request, document: Mapping[str, Any], catalogue: Catalogue) -> httpx2.Response:
    """Plays the API that `document` describes. Its GET looks in `catalogue`, and its POST gives a reference."""
    path = request.url.raw_path.decode().partition("?")[0]
    folder, _slash, last = path.rpartition("/")
    for template, operations in document["paths"].items():
        if operation := operations.get(request.method.lower()):
            if request.method == "POST" and path == template:
                return _accept(request, operation["requestBody"]["content"]["application/json"]["schema"])
            if request.method == "GET" and template.startswith(f"{folder}/{{") and unquote(last) in catalogue:
                return httpx2.Response(200, json=catalogue[unquote(last)])
    return httpx2.Response(404, json={"error": "Not found."})


def _accept(request: httpx2.Request, schema: Mapping[str, Any]) -> httpx2.Response:
    if not (key := request.headers.get("Idempotency-Key")):
        return httpx2.Response(400, json={"error": "The Idempotency-Key header is missing."})
    try:
        body = json.loads(request.content)
    except ValueError:
        body = None
    for name, field in schema["properties"].items():
        if not isinstance(body, dict) or not isinstance(body.get(name), JSON_TYPES[field["type"]]):
            return httpx2.Response(422, json={"error": f"The JSON body needs {name}, a {field['type']}."})
    # Made from the key, so that every process gives the same one with nothing to remember.
    return httpx2.Response(201, json={"reference": "R-" + hashlib.sha256(key.encode()).hexdigest()[:8]})
