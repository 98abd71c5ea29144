"""The steps of the capstone's last exercise, tried on answers that are half written."""

import pytest

from course.authoring.starters import starter_source
from course.running.cells import cells_to_run, demonstrations
from shared import delivery
from shared.catalogue import COURSE
from shared.views.capstone_steps import NAME, STEPS, try_step
from tests.answers import Right, answers_of, run_cell, solution_cell, solved_cells, solved_namespace
from tests.answers.lesson_12_capstone import APPROVAL, AUDIT, BRIEFING, ERRORS, POLICY, RETRY

LESSON = "12_capstone"
ADDED_AT = {
    2: [POLICY, BRIEFING],
    3: [APPROVAL],
    4: [ERRORS, RETRY],
    5: [AUDIT],
    6: ["ComplexityRouter(fast, strong),", "ModelCallLimitMiddleware(run_limit=6),"],
}


@pytest.fixture
def shown(monkeypatch):
    """What a step shows, once these cells have been run in a notebook that is otherwise solved."""
    cards = []
    monkeypatch.setenv(delivery.VARIABLE, "learner")
    monkeypatch.setattr("shared.views.capstone_steps.put", cards.append)

    def show(step, *cells):
        names = dict(solved_namespace(LESSON))
        for cell in cells:
            run_cell(cell, names)
        try_step(step, names[NAME])
        return cards[-1].plain

    return show


def edited(old, new, source=None):
    source = source or solution_cell(NAME)
    assert old in source
    return source.replace(old, new)


def written_up_to(step):
    source = solution_cell(NAME)
    for line in (line for later, lines in ADDED_AT.items() if later > step for line in lines):
        source = edited(line, "", source)
    return source


@pytest.mark.parametrize("step", STEPS)
def test_a_step_works_once_it_is_written_and_needs_no_later_one(shown, step):
    assert shown(step, starter_source(solution_cell(NAME))).startswith(f"○ Step {step}: not started")
    assert shown(step, written_up_to(step)).startswith(f"✓ Step {step} works")


@pytest.mark.parametrize("step", ADDED_AT)
def test_a_step_that_is_not_written_shows_what_the_agent_does_instead(shown, step):
    title, *rows = shown(step, written_up_to(step - 1)).splitlines()
    assert title == f"✗ Step {step}: something is missing"
    assert any(row.startswith("✗") for row in rows) and rows[-1].strip().startswith("Your agent:")


@pytest.mark.parametrize(
    ("step", "old", "new", "says"),
    [
        (1, "*remote_tools, *tools", "*tools", "✗ Staff are offered four"),
        (1, "*remote_tools, *tools", "*tools, *remote_tools", "Your agent: server"),
        (1, "checkpointer=checkpointer", "checkpointer=None", "✗ After a second question"),
        (1, "return create_agent", "create_agent", "Return what `create_agent` gives"),
        (1, "await MCPAdapter", "MCPAdapter", "Your line `by_name ="),
        (1, "(fast, strong)", "(get_model(), strong)", "a model of its own"),
        (2, POLICY + BRIEFING, BRIEFING + POLICY, "✗ The prompt"),
        (2, "BASE_PROMPT, roles", "BASE_PROMPT, ROLES", "✗ The prompt"),
        (3, ', interrupt_mode="per_call"', "", "Your agent: paused"),
        (3, "if name not in reads", "", "✗ For staff"),
        (4, ERRORS + RETRY, RETRY + ERRORS, "Your agent: 3"),
        (4, "{type(error).__name__}", "{error}", "✗ `get_order_status` raises"),
        (5, AUDIT + POLICY, POLICY + AUDIT, "✗ The log has three"),
        (5, '{"door_code"}', "set()", "Your agent: 4711"),
        (6, "run_limit", "thread_limit", "✗ The customer asks again"),
    ],
)
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_a_mistake_shows_in_its_step(shown, step, old, new, says):
    card = shown(step, edited(old, new))
    assert card.startswith(f"✗ Step {step}") and says in card


def test_an_unsolved_part_is_named_only_once_the_function_uses_it(shown):
    unsolved = starter_source(solution_cell("RetryReads"))
    assert shown(1, unsolved, written_up_to(3)).startswith("✓")
    assert "`RetryReads` still has a `todo()`" in shown(4, unsolved, written_up_to(4))


@pytest.mark.parametrize("step", STEPS)
def test_other_right_answers_pass_every_step(shown, step):
    assert shown(step, *(answer.cell() for answer in answers_of(LESSON, Right))).startswith("✓")


def test_an_unknown_step_is_explained(shown):
    with pytest.raises(ValueError, match="from 1 to 6"):
        shown(7)


def test_the_lesson_has_every_step_and_the_grader_runs_none():
    cells = solved_cells(LESSON)
    steps = [cell for cell in cells if cell.startswith("try_step")]
    assert steps == [f"try_step({step}, {NAME})" for step in STEPS]
    kept = cells_to_run(cells, demonstrations(cells, COURSE.names[LESSON]))
    assert not {cells[place] for place in kept} & set(steps)
