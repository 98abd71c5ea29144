"""Lesson 00's button, which does what `python start.py model` does."""

import time

from shared.delivery import view
from shared.models.local import install, switch
from shared.models.local.files import MEGABYTE
from shared.translation import _
from shared.views.blocks import Block, bar, card, paragraph, prose, text
from shared.views.job import PanelJob
from shared.views.working_panel import WorkingPanel

REDRAW_SECONDS = 0.3


class ModelButton:
    def __init__(self) -> None:
        self._job: PanelJob | None = None
        self._bar: list[Block] = []
        self._drawn_at = 0.0
        self._is_ready = False

    def step(self, words: str) -> None:
        self._bar = []
        self._report(words)

    def downloaded(self, done: int, total: int) -> None:
        if time.monotonic() - self._drawn_at > REDRAW_SECONDS:
            self._bar = [paragraph(bar(done, total))]
            self._report(_("{done} of {total} MB", done=done // MEGABYTE, total=total // MEGABYTE))

    def _report(self, words: str) -> None:
        self._drawn_at = time.monotonic()
        if self._job:
            self._job.report(words)

    def install(self, job: PanelJob) -> None:
        self._job, self._is_ready = job, False
        install.install(self)
        job.end_if_stopped()
        switch.switch_on()
        self._is_ready = True

    def draw(self) -> Block:
        if not self._is_ready:
            return card("", paragraph(text(install.about())), *self._bar)
        then = switch.what_overrides() or _("Run the next cell to talk to it.")
        return card(_("✓ The local model is ready."), paragraph(prose(then)), tone="good")


@view
def local_model_button() -> None:
    """Offer the local model. Nothing is downloaded until the button is pressed."""
    button = ModelButton()
    panel = WorkingPanel(_("A language model on your own computer"), button.draw)
    panel.show(panel.slow_button(_("Get the local model"), button.install))
