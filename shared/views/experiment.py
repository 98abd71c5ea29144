"""`experiment`: runs it, or asks first if it costs money, and shows the counts."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from IPython.display import display

from shared.delivery import delivery, view
from shared.experiments.runs import Design, Observation, Setup, Unsolved, observations
from shared.experiments.subjects import Subject, recorded, subject_of
from shared.models.meter import Meter, call_budget
from shared.settings import SetupError
from shared.translation import _
from shared.views.blocks import Block, bundle, card, paragraph, prose, put, stack
from shared.views.experiment_chart import chart
from shared.views.job import PanelJob
from shared.views.working_panel import WorkingPanel


class Bench:
    """An experiment on one model, and what has been seen of it so far."""

    def __init__(self, design: Design, subject: Subject) -> None:
        self.design, self.subject = design, subject
        self.seen: list[Observation] = []
        self._problem = ""

    def progress(self) -> str:
        return _("{count} of {total} runs are done.", count=len(self.seen), total=self.design.runs)

    def run(self, after_each: Callable[[], object] = lambda: None) -> None:
        self.seen, self._problem = [], ""
        try:
            for observation in observations(self.design, self.subject.model):
                self.seen.append(observation)
                after_each()
            self.subject.finish()
        except SetupError as problem:
            status = "not_started" if isinstance(problem, Unsolved) else "failed"
            delivery().result(self.design.name, status, str(problem))
            self._problem = str(problem)

    def draw(self) -> Block:
        is_whole = len(self.seen) == self.design.runs
        notes = [self.subject.note] if is_whole else [self.progress(), self._problem]
        lines = [paragraph(prose(note)) for note in notes if note]
        return card(self.subject.title, *lines, chart(self.design, self.seen), tone="info")


def _run_now(bench: Bench) -> None:
    if not bench.subject.is_live:
        bench.run()
        put(bench.draw())
        return
    place = display(bundle(bench.draw()), raw=True, display_id=True)

    def redraw() -> None:
        if place:
            place.update(bundle(bench.draw()), raw=True)

    try:
        bench.run(redraw)
    finally:
        redraw()


def _price(design: Design) -> Block:
    return card(
        _(
            "This experiment makes {runs} runs, and at most {calls} calls to your model.",
            runs=design.runs,
            calls=design.runs * design.most_calls,
        ),
        paragraph(
            prose(
                _(
                    "They may cost money. This kernel has {left} calls left of `COURSE_MAX_CALLS`.",
                    left=max(0, call_budget() - Meter.calls_in_kernel),
                )
            )
        ),
    )


def _offer(bench: Bench) -> None:
    """Run All spends nothing. Until the learner asks, they see the recording."""
    shown = [Bench(bench.design, recorded(bench.design))]
    shown[0].run()

    def run(job: PanelJob) -> None:
        shown[0] = bench
        bench.run(lambda: job.report(bench.progress()))

    panel = WorkingPanel(_("An experiment"), lambda: stack(_price(bench.design), shown[0].draw()))
    panel.show(panel.slow_button(_("Run it on my model"), run))


@view
def experiment(
    name: str,
    setups: Mapping[str, Setup],
    cases: Iterable[Any],
    counts: Mapping[str, Callable[[Any, Any], object]],
    *,
    most_calls: int = 3,
    longest_reply: int = 80,
    vary: bool = False,
    show_tokens: bool = False,
) -> None:
    """Run each of `setups` on each of `cases`, and chart how many runs each of `counts` is true of.

    A setup is `setup(model, case)`, sync or async, and a count is `count(what the setup returned, case)`.
    A run may call the model `most_calls` times. With no real model, the recording called `name` plays.
    The local model writes `longest_reply` tokens at most, and always its likeliest reply, unless `vary`.
    `show_tokens` adds the tokens that a run reads and writes, on average.
    """
    design = Design(name, setups, list(cases), counts, most_calls, longest_reply, vary, show_tokens)
    bench = Bench(design, subject_of(design))
    if not bench.subject.is_paid:
        _run_now(bench)
    elif delivery().asks_before_spending:
        _offer(bench)
    else:
        put(_price(design))
        _run_now(bench)
