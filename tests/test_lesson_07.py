"""The two helpers that lesson 07 offers for a learner's own project."""

import asyncio

import pytest
from fastmcp import FastMCP

from shared.models import call, scripted_model
from tests.answers import run_cell, solved_cells, solved_namespace


@pytest.fixture(scope="module")
def lesson():
    namespace = dict(solved_namespace("07_mcp"))
    for name in ("with_safe_names", "fingerprint"):
        [cell] = [cell for cell in solved_cells("07_mcp") if f"def {name}(" in cell]
        run_cell(cell.partition("\n\n\nscripted")[0].partition("\n\n\nprint")[0], namespace)
    return namespace


def tools_named(lesson, *names, **options):
    server = FastMCP("billing")
    for name in names:
        server.tool(lambda: "paid", name=name, description="Pay.", **options)
    return asyncio.run(lesson["MCPAdapter"](server).list_tools())


@pytest.mark.parametrize(("name", "safe"), [("orders.total", "orders_total"), ("a" * 100, "a" * 64)])
def test_a_renamed_tool_is_accepted_and_still_reaches_its_server(lesson, name, safe):
    tools = lesson["with_safe_names"](tools_named(lesson, name))
    agent = lesson["create_agent"](scripted_model(call(safe), "Done."), tools)
    assert asyncio.run(agent.ainvoke({"messages": "Pay."}))["messages"][-2].text == "paid"


def test_a_renamed_tool_cannot_take_the_place_of_another(lesson):
    with pytest.raises(ValueError, match="same name"):
        lesson["with_safe_names"](tools_named(lesson, "orders_total", "orders.total"))


def test_a_fingerprint_changes_with_the_annotations(lesson):
    plain, reads, reads_again, writes = (
        lesson["fingerprint"](*tools_named(lesson, "pay", annotations=annotations))
        for annotations in (None, {"readOnlyHint": True}, {"readOnlyHint": True}, {"readOnlyHint": False})
    )
    assert plain != reads == reads_again != writes
