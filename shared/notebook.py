"""What a learner calls: `check`, `hint`, `progress` and `which_model`."""

import inspect
from traceback import walk_stack
from typing import Any

from shared.catalogue import COURSE
from shared.checking import Exercise, run_exercise
from shared.delivery import delivery, view
from shared.models.choose import LocalChoice, chosen_model
from shared.models.meter import Meter, call_budget
from shared.translation import _
from shared.views.blocks import card, paragraph, prose, put
from shared.views.catch_up import catch_up_card
from shared.views.results import board, hints_card, result_card


@view
def check(name: str) -> None:
    """Try your answer to an exercise, such as `check("run_tool_loop")`."""
    exercise = _exercise(name)
    result = run_exercise(exercise, _notebook())
    put(result_card(result, has_hints=bool(exercise.hints)))
    delivery().result(result.name, result.status, result.message)


@view
def hint(name: str) -> None:
    """Show an exercise's hints, one at a time."""
    exercise = _exercise(name)
    put(hints_card(exercise.name, exercise.hints))


@view
def progress() -> None:
    """Check every exercise of this lesson, and show where you stand."""
    namespace = _notebook()
    defined = {lesson: sum(name in namespace for name in names) for lesson, names in COURSE.names.items()}
    # A later lesson may use an earlier exercise's name for a helper.
    lesson = max(reversed(defined), key=defined.__getitem__)
    if not defined[lesson]:
        put(catch_up_card(_("This kernel has not run any exercise yet.")))
        return
    put(board(lesson, [run_exercise(exercise, namespace) for exercise in COURSE.exercises(lesson)]))


def which_model() -> None:
    """Say which model `get_model()` gives."""
    if isinstance(name := chosen_model(), LocalChoice):
        title = _("Answering: `{name}`, a real model", name=name.weights.stem)
        about = _("It runs on this computer, and costs nothing. It is small, so expect mistakes.")
    elif name:
        title = _("Answering: `{name}`, a real model", name=name)
        about = _(
            "Its replies vary and may cost money. Used in this kernel: {calls} of {budget} calls, {tokens} tokens.",
            calls=Meter.calls_in_kernel,
            budget=call_budget(),
            tokens=Meter.tokens_in_kernel,
        )
    else:
        title = _("Answering: the practice model")
        about = _("A rule-based stand-in, not a language model. It needs no key and no network.")
    put(card(title, paragraph(prose(about)), tone="info"))


def _exercise(name: object) -> Exercise:
    # Forgetting the quotes passes the answer itself, which knows its name.
    return COURSE.find(str(getattr(name, "name", None) or getattr(name, "__name__", name)))


def _notebook() -> dict[str, Any]:
    """The names of whoever called into this package."""
    callers = (frame.f_globals for frame, _line in walk_stack(inspect.currentframe()))
    return next(names for names in callers if names.get("__package__") != __package__)
