"""Change a setting, and see the request change."""

import time
from collections.abc import Callable, Collection
from typing import Any

from shared.delivery import view
from shared.models import Request, sent
from shared.translation import _
from shared.views.blocks import Block, card, folded, json_listing, stack
from shared.views.job import PanelJob
from shared.views.panel import Panel
from shared.views.transcript import request_rows, transcript
from shared.views.working_panel import WorkingPanel

# While a switch keeps moving, the settings on its way are not worth a model call each.
SETTLING_SECONDS = 0.4


@view
def switchboard(model: Any, run: Callable[..., Any], **switches: Collection[Any]) -> None:
    """Call `run(**settings)` whenever a switch moves, and show what `model` was sent first.

    A list is a row of buttons, and a range a number box. A set is a row of tick boxes, the first one ticked,
    and `run` gets a list of those that are.
    """
    readers: dict[str, Callable[[], Any]] = {}
    answer = stack()
    answered_by: PanelJob | None = None

    def ask(job: PanelJob) -> None:
        nonlocal answer, answered_by
        before = len(sent(model))
        result = run(**{name: read() for name, read in readers.items()})
        job.end_if_stopped()
        answer, answered_by = _answer(sent(model)[before : before + 1], result), job

    def ask_once_settled(job: PanelJob) -> None:
        time.sleep(SETTLING_SECONDS)
        job.end_if_stopped()
        ask(job)

    def draw() -> Block:
        if panel.busy:  # Faded and not removed, so that the page does not jump.
            return Block(f'<div style="opacity:.35">{answer.html}</div>', "")
        return answer if answered_by is panel.job else stack()

    panel = WorkingPanel(_("Switchboard"), draw)
    controls = []
    for name, options in switches.items():
        made, readers[name] = _switch(panel, name, options)
        controls += made
    for control in controls:
        control.observe(lambda _change: panel.start(ask_once_settled if panel.busy else ask), names="value")
    panel.show_and_run(ask, *controls, panel.slow_button(_("Run again"), ask))


def _answer(requests: list[Request], result: Any) -> Block:
    cards = [
        card(
            _("What the model was sent"),
            *request_rows(one),
            folded(_("Raw request"), json_listing(one)),
            tone="info",
        )
        for one in requests
    ]
    return stack(*cards, card(_("What happened"), *transcript(result)))


def _switch(panel: Panel, name: str, options: Collection[Any]) -> tuple[list[Any], Callable[[], Any]]:
    snug = {"width": "auto", "margin": "2px 14px 2px 0"}
    if isinstance(options, set | frozenset):
        boxes = {
            o: panel.widgets.Checkbox(o == min(options), description=str(o), indent=False, layout=snug)
            for o in sorted(options)
        }
        return list(boxes.values()), lambda: [option for option, box in boxes.items() if box.value]
    if isinstance(options, range):
        limits = {"min": options[0], "max": options[-1], "step": options.step}
        style = {"description_width": "initial"}
        dial = panel.widgets.BoundedIntText(options[0], description=name, layout=snug, style=style, **limits)
        return [dial], lambda: dial.value
    listed = list(options)
    buttons = panel.choice(name, [str(option) for option in listed])
    return [buttons], lambda: listed[buttons.index]
