"""The hundred tools of lesson 14."""

import pytest

from shared.shop import Shop
from shared.tools.back_office import TABLES, back_office


@pytest.fixture
def office():
    shop = Shop()
    shop.execute("INSERT INTO refunds VALUES (1, 'A101', 5, 'key')")
    shop.execute("INSERT INTO notes VALUES (1, 'note')")
    return {tool.name: tool.invoke for tool in back_office(shop)}


def test_there_are_a_hundred_different_tools(office):
    assert len(office) == 100


def test_every_column_can_be_changed_read_and_searched(office):
    for about in TABLES:
        noun, rows = about.noun, office[f"list_{about.noun}s"]({})
        row = {"id": rows[0]["id"]}
        for column in about.columns:
            office[f"set_{noun}_{column}"](row | {"value": 777})
            assert float(office[f"get_{noun}_{column}"](row)[0][column]) == 777
            assert [found["id"] for found in office[f"find_{noun}s_by_{column}"]({"value": "777"})] == [
                row["id"]
            ]
        office[f"delete_{noun}"](row)
        assert office[f"count_{noun}s"]({}) == [{"n": len(rows) - 1}]


def test_a_call_that_cannot_work_is_told_why(office):
    assert office["get_order_status"]({"id": "' OR 1 --"}) == "No row matches."
    assert "UNIQUE" in office["set_customer_email"]({"id": 1, "value": "ben@example.com"})
    assert "too large" in office["get_product_price"]({"id": 10**30})
