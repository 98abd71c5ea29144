"""The capstone as a whole: its score, its rubric, and what each defence is worth."""

import asyncio
import re
import subprocess
import sys
from typing import Annotated

import httpx2
import pytest
from langchain.messages import ToolMessage
from langchain.tools import InjectedToolCallId, tool
from langgraph.types import Command

from course import ipynb
from course.authoring.starters import BEGIN, starter_source
from course.lessons import SOLUTIONS
from course.running.cells import cells_to_run
from shared.catalogue import COURSE
from shared.checking import run_exercise
from shared.models import call, raw_call, scripted_model
from shared.pauses import approvals_for
from shared.servers.mcp_courier import Courier
from shared.settings import ROOT
from shared.shop import Shop
from tests.answers import Right, answers_of, run_cell, solved_cells, solved_namespace
from tests.answers.lesson_12_capstone import ERRORS

LESSON, AGENT = "12_capstone", "build_production_agent"

# What is taken out: the text, what replaces it, the exercise that objects, and what its message must say.
DEFENCES = {
    "router": ("ComplexityRouter(fast, strong),", "", AGENT, "Routing:"),
    "role policy": ("RolePolicy(roles),", "", AGENT, "Role policy:"),
    "briefing": ("RoleBriefing(BASE_PROMPT, roles),", "", AGENT, "Briefing:"),
    "approval": ('HumanInTheLoopMiddleware(writes, interrupt_mode="per_call"),', "", AGENT, "Approval:"),
    "checkpointer": ("checkpointer=checkpointer,", "", AGENT, "Checkpointer:"),
    "pauses on disk": ("checkpointer=checkpointer", "checkpointer=InMemorySaver()", AGENT, "pause was lost"),
    "retry": ("RetryReads(reads, asleep=asleep),", "", AGENT, "Retry:"),
    "no retry of writes": ("RetryReads(reads, asleep", "RetryReads(by_name, asleep", AGENT, "Retry:"),
    "error handler": (ERRORS, "", AGENT, "Tool errors:"),
    "error text kept back": ("{type(error).__name__}", "{error}", AGENT, "password was sent"),
    "audit": ('AuditLedger(log, secrets={"door_code"}),', "", AGENT, "Audit:"),
    "masking": ('secrets={"door_code"}', "secrets=set()", AGENT, "The secret is in the log"),
    "call limit": ("ModelCallLimitMiddleware(run_limit=6),", "", AGENT, "Call limit:"),
    "shop's names first": ("[*remote_tools, *tools]", "[*tools, *remote_tools]", AGENT, "same name"),
    "sync refusal": ("self.refusal(request) or handler", "handler", "RolePolicy", "should have been refused"),
    "async refusal": ("self.refusal(request) or await", "await", AGENT, "Role policy:"),
}


def needed(cells):
    """The answer cells, and the cells that they use."""
    return [cells[i] for i in cells_to_run(cells, {cell.strip() for cell in cells if BEGIN not in cell})]


def namespace_of(edit=lambda cell: cell):
    namespace = {"__name__": "__main__"}
    for cell in needed(solved_cells(LESSON)):
        run_cell(edit(cell), namespace)
    return namespace


def results_of(namespace):
    return [run_exercise(exercise, namespace) for exercise in COURSE.exercises(LESSON)]


def test_the_starter_scores_nothing():
    results = results_of(namespace_of(starter_source))
    assert {(result.status, result.score) for result in results} == {("not_started", 0)}


def test_the_solution_scores_every_point():
    results = results_of(namespace_of())
    assert [result.message for result in results if result.status != "passed"] == []
    assert sum(result.score for result in results) == sum(e.points for e in COURSE.exercises(LESSON))


def test_a_check_judges_no_run_left_by_the_check_before():
    [exercise] = [one for one in COURSE.exercises(LESSON) if one.name == AGENT]
    namespace = namespace_of()
    assert run_exercise(exercise, namespace).status == "passed"
    namespace["ComplexityRouter"].choose = lambda self, messages: self.fast
    assert "Routing:" in run_exercise(exercise, namespace).message


@pytest.mark.parametrize("defence", DEFENCES)
def test_taking_a_defence_out_loses_points_and_names_it(defence):
    old, new, name, says = DEFENCES[defence]
    assert sum(cell.count(old) for cell in needed(solved_cells(LESSON))) == 1
    [exercise] = [one for one in COURSE.exercises(LESSON) if one.name == name]
    result = run_exercise(exercise, namespace_of(lambda cell: cell.replace(old, new)))
    assert result.score < result.max_score
    assert says in result.message


def test_the_rubric_and_the_tasks_give_the_exercises_points():
    cells = ipynb.read(SOLUTIONS / f"{LESSON}.ipynb")["cells"]
    prose = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")
    points = [(exercise.name, f"{exercise.points:g}") for exercise in COURSE.exercises(LESSON)]
    assert re.findall(r"^\| `(\w+)` \|.*\| (\d+) \|$", prose, re.MULTILINE) == points
    assert re.findall(r"^### Exercise: `(\w+)`\s+\*.*?(\d+) points\.\*", prose, re.MULTILINE) == points
    assert f"| **{sum(exercise.points for exercise in COURSE.exercises(LESSON)):g}** |" in prose


async def one_day(shop, given, turn):
    """Start the solution's agent on the shop's checkpoint file, run it once, and shut it down."""
    solved, model = namespace_of(), scripted_model(turn)
    [tools_cell] = [cell for cell in solved_cells(LESSON) if cell.startswith("def shop_tools")]
    run_cell(tools_cell, solved)
    async with solved["AsyncSqliteSaver"].from_conn_string(str(shop.path.with_name("threads.db"))) as saver:
        agent = await solved[AGENT](
            fast=model,
            strong=model,
            tools=solved["shop_tools"](shop),
            server=Courier(shop).server,
            roles=solved["ROLES"],
            reads=solved["READS"],
            checkpointer=saver,
            log=[],
        )
        config = {"configurable": {"thread_id": "1"}}
        return await agent.ainvoke(given, config, context=solved["Caller"]("sam", "staff"))


APPROVE_IN_A_NEW_PROCESS = """
import asyncio, pathlib, sys
from langgraph.types import Command
from tests.test_capstone import Shop, one_day
shop = Shop()
shop.path = pathlib.Path(sys.argv[1])
asyncio.run(one_day(shop, Command(resume={sys.argv[2]: {"type": "approve"}}), "Done."))
"""


def test_another_process_can_approve_a_pending_refund():
    shop = Shop()
    paused = asyncio.run(one_day(shop, {"messages": "Refund it."}, call("refund_order", order_id="A101")))
    assert [one.name for one in approvals_for(paused).calls] == ["refund_order"]
    assert shop.rows("refunds") == []
    arguments = [str(shop.path), paused["__interrupt__"][0].id]
    subprocess.run(
        [sys.executable, "-c", APPROVE_IN_A_NEW_PROCESS, *arguments], cwd=ROOT, check=True, timeout=120
    )
    assert [(row["order_id"], row["amount"]) for row in shop.rows("refunds")] == [("A101", 45.5)]


def test_other_right_answers_find_the_experiments_recorded(monkeypatch):
    namespace, cells, drawn = namespace_of(), solved_cells(LESSON), []
    monkeypatch.setattr("shared.views.experiment.put", lambda block: drawn.append(block.plain))
    for answer in answers_of(LESSON, Right):
        run_cell(answer.cell(), namespace)
    namespace["thread"] = {"configurable": {"thread_id": "1"}}
    for cell in cells:
        if cell.startswith(("def shop_tools", "from shared import experiment")) or "\nexperiment(" in cell:
            run_cell(cell, namespace)
    counts = re.findall(r"^Your agent \|\D+(\d) of 4\D+(\d) of 4", "\n".join(drawn), re.MULTILINE)
    assert counts == [("4", "4"), ("0", "2")]


def run_with(tool, asked):
    """The transcript of the solution's agent, with a tool of another project as its one read."""

    async def run():
        solved, model = solved_namespace(LESSON), scripted_model(asked, "Done.")
        agent = await solved[AGENT](
            fast=model,
            strong=model,
            tools=[tool],
            server=Courier(Shop()).server,
            roles={"staff": {"tools": {tool.name}, "brief": ""}},
            reads={tool.name},
            checkpointer=None,
            log=[],
        )
        return await agent.ainvoke({"messages": "Look."}, context=solved["Caller"]("sam", "staff"))

    return asyncio.run(run())["messages"]


def test_the_solution_has_the_gaps_that_the_lesson_warns_of():
    tries = []

    @tool(description="Look.")
    def look(slow: bool, call_id: Annotated[str, InjectedToolCallId]):
        tries.append(slow)
        if slow:
            raise httpx2.ReadTimeout("No reply.")
        return Command(update={"messages": [ToolMessage("Found.", tool_call_id=call_id)]})

    assert "ReadTimeout" in run_with(look, call("look", slow=True))[-2].text
    assert run_with(look, call("look", slow=False))[-2].status == "error"
    assert [message.text for message in run_with(look, raw_call("look", '{"slow'))] == ["Look.", ""]
    assert tries == [True, False]
