"""The capstone's own chat cells. A new namespace stands for a new kernel; tests/browser restarts a real one."""

import asyncio

import pytest

from course.authoring.starters import starter_source
from shared import delivery
from shared.views.chat import open_chat
from tests.answers import run_cell, solved_cells
from tests.test_chat import enter, in_a_loop, press, shown  # noqa: F401

LESSON = "12_capstone"
NEEDED = (
    "import asyncio",
    "READS =",
    "@dataclass",
    "def shop_tools",
    "with warnings",
    "class ",
    "async def build",
)
PARTS = [
    "ComplexityRouter",
    "RolePolicy",
    "RoleBriefing",
    "RetryReads",
    "AuditLedger",
    "build_production_agent",
]


@pytest.fixture(autouse=True)
def learner(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(delivery.VARIABLE, "learner")
    monkeypatch.setenv("COURSE_MODEL", "practice")


def cell(words):
    return next(one for one in solved_cells(LESSON) if words in one)


async def new_kernel(*more):
    """Returns the chat and its shop."""
    names = {"__name__": "__main__"}
    cells = [one for one in solved_cells(LESSON) if one.startswith(NEEDED)]
    for source in [*cells, cell("def saver_of"), *more, cell("def my_agent")]:
        await asyncio.to_thread(run_cell, source, names)
    users = {"Sam": names["Caller"]("sam", "staff"), "Ana": names["Caller"]("ana", "customer")}
    shop = names["chat_shop"]
    return await open_chat(names["my_agent"], users, "Refund order A101.", names["audit_log"], shop), shop


def refunded(shop):
    return [row["order_id"] for row in shop.rows("refunds")]


@in_a_loop
async def test_conversations_approvals_refunds_and_parcels_last_until_the_chat_is_reset():
    opened, shop = await new_kernel()
    await press(opened, opened.approve)
    await enter(opened, "Track the parcel of order A100.")
    await enter(opened, "Redirect the parcel of order A100 to Lima.")
    await press(opened, opened.approve)
    before = (await enter(opened, "Refund order a105.")).plain

    opened, shop = await new_kernel()
    assert opened.panel.refresh().plain == before and "Approve or reject?" in before
    await press(opened, opened.approve)
    assert refunded(shop) == ["A101", "A105"]
    opened.user.value = "Ana"
    assert "van to Lima" in (await enter(opened, "Track the parcel of order A100.")).plain

    screen = (await press(opened, opened.afresh)).plain
    assert "order_id='A101'" in screen and "a105" not in screen and opened.talk.waiting
    opened, shop = await new_kernel()
    opened.user.value = "Ana"
    assert (opened.talk.messages, refunded(shop)) == ([], [])
    assert "van to Madrid" in (await enter(opened, "Track the parcel of order A100.")).plain


@in_a_loop
async def test_a_damaged_file_is_mended_by_the_reset():
    _opened, shop = await new_kernel()
    shop.path.with_name("conversations.db").write_text("Not a database. " * 100)
    opened, shop = await new_kernel()
    assert "not a database" in opened.panel.refresh().plain
    assert "Approve or reject?" in (await press(opened, opened.afresh)).plain


@pytest.mark.parametrize("part", PARTS)
@in_a_loop
async def test_the_chat_names_the_part_that_is_unsolved(part):
    definition = f"class {part}(" if part[0].isupper() else f"def {part}("
    card, _shop = await new_kernel(starter_source(cell(definition)))
    assert [name for name in PARTS if name in card.plain] == [part] and "todo()" in card.plain


@in_a_loop
async def test_the_chat_names_a_missing_async_hook():
    card, _shop = await new_kernel(cell("class RetryReads").replace("awrap_tool_call", "awrap_toolcall"))
    assert "`RetryReads` has `wrap_tool_call`, but the chat needs `awrap_tool_call`" in card.plain
