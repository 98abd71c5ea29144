"""A hundred working tools, most of them made from the shop's tables, as a generator would make them."""

import sqlite3
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, ConfigDict, create_model

from shared.shop import Shop
from shared.tools import make_tools
from shared.tools.registry import ready_to_copy
from shared.translation import N_, _

HANDWRITTEN = [
    "calculator",
    "create_note",
    "export_data",
    "generate_report",
    "get_return_policy",
    "modify_config",
    "system_config",
]


class DescribedTable(NamedTuple):
    """A table, what tool names call one of its rows, and how descriptions speak of it and its columns."""

    table: str
    noun: str
    one: str
    many: str
    columns: dict[str, str]
    id_type: type = int


TABLES = [
    DescribedTable(
        "customers",
        "customer",
        N_("a customer"),
        N_("the customers"),
        {
            "name": N_("a customer's name"),
            "email": N_("a customer's email"),
            "city": N_("a customer's city"),
            "plan": N_("a customer's plan"),
        },
    ),
    DescribedTable(
        "products",
        "product",
        N_("a product"),
        N_("the products"),
        {"name": N_("a product's name"), "price": N_("a product's price"), "stock": N_("a product's stock")},
    ),
    DescribedTable(
        "orders",
        "order",
        N_("an order"),
        N_("the orders"),
        {
            "customer_id": N_("an order's customer"),
            "product_id": N_("an order's product"),
            "status": N_("an order's status"),
            "days_since_delivery": N_("an order's days since delivery"),
            "total": N_("an order's total"),
        },
        id_type=str,
    ),
    DescribedTable(
        "refunds",
        "refund",
        N_("a refund"),
        N_("the refunds"),
        {
            "order_id": N_("a refund's order"),
            "amount": N_("a refund's amount"),
            "request_key": N_("a refund's key"),
        },
    ),
    DescribedTable(
        "reviews",
        "review",
        N_("a review"),
        N_("the reviews"),
        {
            "product_id": N_("a review's product"),
            "stars": N_("a review's stars"),
            "body": N_("a review's text"),
        },
    ),
    DescribedTable(
        "articles",
        "article",
        N_("an article"),
        N_("the articles"),
        {"kind": N_("an article's kind"), "title": N_("an article's title"), "body": N_("an article's text")},
    ),
    DescribedTable("records", "ticket", N_("a ticket"), N_("the tickets"), {"body": N_("a ticket's text")}),
    DescribedTable("notes", "note", N_("a note"), N_("the notes"), {"body": N_("a note's text")}),
]


@cache
def _schema(**types: Any) -> type[BaseModel]:
    return create_model("Arguments", __config__=ConfigDict(coerce_numbers_to_str=True), **types)


@cache
def _prototype(name: str, description: str, schema: type[BaseModel]) -> StructuredTool:
    return ready_to_copy(
        StructuredTool(name=name, description=description, args_schema=schema, handle_tool_error=True)
    )


def _sql_tool(shop: Shop, name: str, description: str, schema: type[BaseModel], sql: str) -> BaseTool:
    def run(**arguments: Any) -> Any:
        values = [arguments[field] for field in schema.model_fields]
        try:
            if sql.startswith("SELECT"):
                return shop.query(sql, values) or _("No row matches.")
            return _("Rows changed: {count}.", count=shop.execute(sql, values))
        except (sqlite3.IntegrityError, OverflowError) as error:
            raise ToolException(str(error)) from error

    return _prototype(name, description, schema).model_copy(update={"func": run})


def _tools_of(shop: Shop, about: DescribedTable) -> Iterator[BaseTool]:
    table, noun, one, many = about.table, about.noun, _(about.one), _(about.many)
    nothing, by_id, by_value = _schema(), _schema(id=about.id_type), _schema(value=str)
    change = _schema(value=str, id=about.id_type)
    recipes = [
        (f"list_{noun}s", _("List {what}.", what=many), nothing, f"SELECT * FROM {table}"),
        (f"count_{noun}s", _("Count {what}.", what=many), nothing, f"SELECT count(*) AS n FROM {table}"),
        (f"delete_{noun}", _("Delete {what}.", what=one), by_id, f"DELETE FROM {table} WHERE id = ?"),
    ]
    for column, words in about.columns.items():
        get = f"SELECT {column} FROM {table} WHERE id = ?"
        update = f"UPDATE {table} SET {column} = ? WHERE id = ?"
        find = f"SELECT * FROM {table} WHERE {column} = ? COLLATE NOCASE"
        recipes += [
            (f"get_{noun}_{column}", _("Get {what}.", what=_(words)), by_id, get),
            (f"set_{noun}_{column}", _("Change {what}.", what=_(words)), change, update),
            (f"find_{noun}s_by_{column}", _("Search by {what}.", what=_(words)), by_value, find),
        ]
    return (_sql_tool(shop, *recipe) for recipe in recipes)


def back_office(shop: Shop) -> list[BaseTool]:
    """Tools to read, change and search every column of `shop`, and a few others, in order of name."""
    tools = [tool for about in TABLES for tool in _tools_of(shop, about)]
    return sorted([*tools, *make_tools(*HANDWRITTEN, shop=shop)], key=lambda tool: tool.name)
