"""A theatre's box office: its tickets, and the ticket agency that lists the shows and pays refunds."""

from pathlib import Path
from typing import Any

import httpx2

from .stand_ins import IDEMPOTENCY_KEY, answer, client_for, json_body, seeded_database

SCHEMA = (
    """CREATE TABLE tickets (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    show_id TEXT NOT NULL,
    seat TEXT NOT NULL,
    price INTEGER NOT NULL,
    days_until_show INTEGER NOT NULL
)""",
    """CREATE TABLE refunds (
    ticket_id TEXT PRIMARY KEY REFERENCES tickets,
    reference TEXT NOT NULL
)""",
)
ROWS = {
    "tickets": [
        ("T101", "ana", "S1", "C7", 40, 12),
        ("T102", "ana", "S2", "A3", 55, 1),
        ("T103", "ben", "S1", "F12", 28, 12),
        ("T104", "ben", "S3", "B9", 35, 2),
        ("T105", "ana", "S3", "D4", 35, 2),
    ]
}
SHOWS = {
    "S1": {"title": "The Tempest", "starts_at": "19:30", "hall": "Main Stage"},
    "S2": {"title": "Life Is a Dream", "starts_at": "20:15", "hall": "Main Stage"},
    "S3": {"title": "The Seagull", "starts_at": "18:45", "hall": "Studio"},
}
API_DOCUMENT: dict[str, Any] = {
    "openapi": "3.1.0",
    "info": {"title": "Ticket agency", "version": "1"},
    "servers": [{"url": "https://agency.invalid"}],
    "paths": {
        "/shows/{show_id}": {
            "get": {
                "summary": "Get one show.",
                "parameters": [
                    {"name": "show_id", "in": "path", "required": True, "schema": {"type": "string"}}
                ],
                "responses": {
                    "200": {
                        "description": "The show.",
                        "content": json_body(title="string", starts_at="string", hall="string"),
                    },
                    "404": {"description": "There is no such show."},
                },
            }
        },
        "/payouts": {
            "post": {
                "summary": "Pay a ticket's price back to its buyer, in euros.",
                "parameters": [IDEMPOTENCY_KEY],
                "requestBody": {"required": True, "content": json_body(ticket_id="string", amount="number")},
                "responses": {
                    "201": {"description": "It is paid.", "content": json_body(reference="string")},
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
    return client_for(API_DOCUMENT["servers"][0]["url"], lambda request: answer(request, API_DOCUMENT, SHOWS))
