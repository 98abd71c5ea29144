"""The context that a case passes is the notebook's own, as far as an answer can tell."""

import sys
from dataclasses import asdict, dataclass, replace

from shared.rigs.agents import Caller
from tests.answers import solution_cell
from tests.commands import course_here, grade, save, solved, thorough


def test_a_context_passes_for_the_notebook_s_class_and_keeps_its_fields(monkeypatch):
    @dataclass(frozen=True)
    class Context:
        role: str

    caller = Caller("ana", "staff")
    assert not isinstance(caller, Context)
    monkeypatch.setattr(sys.modules["__main__"], "Context", Context, raising=False)
    match caller:
        case Context(role):
            matched = role
    assert matched == "staff" and caller == Caller("ana", "staff")
    assert asdict(replace(caller, role="guest")) == {"user": "ana", "role": "guest"}


@thorough
def test_an_answer_that_asks_for_its_class_keeps_every_point(tmp_path):
    usual = solution_cell("RolePolicy")
    strict = usual.replace(
        "role_of(request)", "(c.role if isinstance(c := request.runtime.context, Caller) else None)"
    )
    course_here("assignment", "12", tmp_path / "own")
    notebook = save(tmp_path / "ana.ipynb", solved("12_capstone", RolePolicy=strict))
    ana = grade(notebook, "--exercises", tmp_path / "own", out=tmp_path / "out")["ana"]
    assert strict != usual and ana["score"] == ana["max_score"] > ana["judged_outside"] > 0
