"""A panel whose actions take time: it says that it is working, and can be stopped."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from uuid import uuid4

from shared.delivery import delivery, view
from shared.errors import root_of
from shared.translation import _
from shared.views.blocks import Block, card, paragraph, stack, text
from shared.views.errors import error_card
from shared.views.job import POLL_SECONDS, Action, PanelJob
from shared.views.kernel_watch import hear_idle_interrupts, watch_this_cell
from shared.views.panel import Panel

if TYPE_CHECKING:
    import ipywidgets

# The second half of a double click must not decide the next call, which nobody has read yet.
DOUBLE_CLICK_SECONDS = 0.4


class WorkingPanel(Panel):
    """Runs one action at a time, in the background. `draw` must be quick, and may look at `busy`.

    An action is a function, sync or async, that is given its `PanelJob`, and may call `job.report("Half way…")`.
    If it fails or is stopped, a card above what `draw` returns says so, with `advice` under an error.
    """

    def __init__(self, title: str, draw: Callable[[], Block], *advice: str) -> None:
        super().__init__(title, lambda: stack(*self._outcome(), draw()))
        self.job: PanelJob | None = None
        self._advice = advice
        self._dismissed: PanelJob | None = None
        self._holds_the_kernel = False
        self._last_click: tuple[object, float] = (None, 0.0)
        self._lock = threading.RLock()
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()
        self._stop_button = self.button(_("Stop"), self.stop)
        self._status = self.widgets.HTML()
        self._rows = [self.widgets.HBox([self._stop_button, self._status])]
        watch_this_cell(self.stop)

    @property
    def busy(self) -> bool:
        return bool(self.job and not (self.job.stopped or self.job.ended.is_set()))

    @property
    def error(self) -> BaseException | None:
        """What the latest action raised, unless it was stopped."""
        return self.job.error if self.job and not self.job.stopped else None

    def start(self, action: Action) -> None:
        """Run `action`, and stop any other. It begins once the other can change nothing more."""
        with self._lock:
            if self.job:
                self.job.stop()
            self.job = PanelJob(self.refresh, previous=self.job)
            self.refresh()
            self.job.begin(action, self._loop)
        if self._loop:
            hear_idle_interrupts(self._loop)

    def stop(self) -> None:
        with self._lock:
            if self.job and self.busy:
                self.job.stop()
                self.refresh()

    def dismiss(self) -> None:
        """Take away the card about the latest action."""
        self._dismissed = self.job
        self.refresh()

    def slow_button(self, label: str, action: Action, *, interrupts: bool = False) -> "ipywidgets.Button":
        """A click during another action is dropped, unless the button `interrupts` it."""

        def clicked(button: object) -> None:
            last, when = self._last_click
            is_double = button is last and time.monotonic() - when < DOUBLE_CLICK_SECONDS
            if not is_double and (interrupts or not self.busy):
                self._last_click = button, time.monotonic()
                self.start(action)

        button = self.widgets.Button(description=label)
        button.on_click(clicked)
        return button

    def refresh(self, action: Callable[[], object] = lambda: None) -> Block:
        with self._lock:
            block = super().refresh(action)
            # A cell that is not awaiting keeps every click from the kernel.
            self._stop_button.disabled = not self.busy or self._holds_the_kernel
            words = [self.job.progress or _("Working…")] if self.job and self.busy else []
            if words and self._holds_the_kernel:
                words.append(_("To stop this first run, interrupt the kernel (■ in the toolbar)."))
            self._status.value = f'<b role="status" class="tc-working">{text(" ".join(words)).html}</b>'
            return block

    @view
    def show_and_run(self, first: Action, *controls: "ipywidgets.Widget") -> None:
        """The cell waits for `first`, since the cells below may use the same model and shop."""
        self._holds_the_kernel = True
        with self._opening(first, controls):
            while self.busy:
                time.sleep(POLL_SECONDS)

    @view
    async def show_and_await(self, first: Action, *controls: "ipywidgets.Widget") -> None:
        """`show_and_run`, for an async action."""
        with self._opening(first, controls):
            while self.busy:
                await asyncio.sleep(POLL_SECONDS)

    @contextmanager
    def _opening(self, first: Action, controls: "tuple[ipywidgets.Widget, ...]") -> Iterator[None]:
        """A learner sees the panel at once, and its still picture is replaced. A test sees only the end."""
        box, place = self._box(controls), None if delivery().is_strict else uuid4().hex
        try:
            self.start(first)
            if place:
                self._display(box, display_id=place)
            yield
        finally:
            self._holds_the_kernel = False
            self.stop()
            self._display(box, **({"display_id": place, "update": True} if place else {}))
        if self.error:
            delivery().surprise(self.error)

    def _outcome(self) -> list[Block]:
        if not self.job or self.busy or self.job is self._dismissed:
            return []
        if self.error:
            return [error_card(root_of(self.error), *self._advice)]
        if self.job.error or not self.job.ended.is_set():
            return [card(_("Stopped"), paragraph(text(_("What had already begun is not undone."))))]
        return []
