"""A town library: its loans, and the network of libraries that owns the books and extends their loans."""

from pathlib import Path
from typing import Any

import httpx2

from .stand_ins import IDEMPOTENCY_KEY, answer, client_for, json_body, seeded_database

SCHEMA = (
    """CREATE TABLE loans (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    book_id TEXT NOT NULL,
    branch TEXT NOT NULL,
    days_overdue INTEGER NOT NULL
)""",
    """CREATE TABLE renewals (
    loan_id TEXT PRIMARY KEY REFERENCES loans,
    reference TEXT NOT NULL
)""",
)
ROWS = {
    "loans": [
        ("L101", "ana", "B1", "Harbour", 0),
        ("L102", "ana", "B2", "Old Town", 9),
        ("L103", "ben", "B1", "Old Town", 0),
        ("L104", "ben", "B3", "Harbour", 3),
        ("L105", "ana", "B3", "Harbour", 3),
    ]
}
BOOKS = {
    "B1": {"title": "Frankenstein", "author": "Mary Shelley", "copies_free": 2},
    "B2": {"title": "Don Quixote", "author": "Miguel de Cervantes", "copies_free": 0},
    "B3": {"title": "The Tale of Genji", "author": "Murasaki Shikibu", "copies_free": 1},
}
API_DOCUMENT: dict[str, Any] = {
    "openapi": "3.1.0",
    "info": {"title": "Library network", "version": "1"},
    "servers": [{"url": "https://network.invalid"}],
    "paths": {
        "/books/{book_id}": {
            "get": {
                "summary": "Get one book.",
                "parameters": [
                    {"name": "book_id", "in": "path", "required": True, "schema": {"type": "string"}}
                ],
                "responses": {
                    "200": {
                        "description": "The book.",
                        "content": json_body(title="string", author="string", copies_free="number"),
                    },
                    "404": {"description": "There is no such book."},
                },
            }
        },
        "/extensions": {
            "post": {
                "summary": "Extend a loan by three weeks, and charge the library a fee.",
                "parameters": [IDEMPOTENCY_KEY],
                "requestBody": {"required": True, "content": json_body(loan_id="string", book_id="string")},
                "responses": {
                    "201": {"description": "It is extended.", "content": json_body(reference="string")},
                    "400": {"description": "The key is missing."},
                    "422": {"description": "The body does not fit the schema."},
                },
            }
        },
    },
}


def create_database(path: Path) -> Path:
    """Make and seed the file. One that exists is left alone."""
    return seeded_database(Path(path), SCHEMA, ROWS)


def api_client() -> httpx2.Client:
    """A client whose requests are answered in this process."""
    return client_for(API_DOCUMENT["servers"][0]["url"], lambda request: answer(request, API_DOCUMENT, BOOKS))
