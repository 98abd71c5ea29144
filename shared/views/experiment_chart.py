"""An experiment's chart of counts, with every run folded under it."""

from collections.abc import Sequence

from shared.errors import error_text
from shared.experiments.runs import Design, Observation
from shared.models.log import latest_run
from shared.translation import _
from shared.views.blocks import Block, bar, folded, inline, row, stack, table, text
from shared.views.transcript import request_rows, transcript

LONGEST_LABEL = 90


def _count(runs: Sequence[Observation], label: str) -> Block:
    count = sum(label in run.counted for run in runs)
    return inline(bar(count, len(runs)), _("{count} of {total}", count=count, total=len(runs)))


def _mean_tokens(runs: Sequence[Observation]) -> Block:
    known = [run.tokens for run in runs if run.tokens is not None]
    return text(round(sum(known) / len(known)) if len(known) == len(runs) else _("not reported"))


def _run(run: Observation) -> Block:
    label = str(run.case[0] if isinstance(run.case, tuple) and run.case else run.case)
    label = label if len(label) <= LONGEST_LABEL else f"{label[:LONGEST_LABEL]}…"
    marks = [_("crashed")] if run.error else run.counted
    return folded(
        f"{label}  →  {', '.join(marks)}" if marks else label,
        # A run may hold several conversations, and its messages are those of the last.
        *(request_rows(latest_run(run.requests)[0]) if run.requests else []),
        *transcript(run.messages),
        *([row(f"✗ {type(run.error).__name__}", text(error_text(run.error)))] if run.error else []),
    )


def chart(design: Design, runs: Sequence[Observation]) -> Block:
    by_setup = {name: its for name in design.setups if (its := [run for run in runs if run.setup == name])}
    if not by_setup:
        return stack()
    header = ["", *design.counts]
    rows = [[text(name), *(_count(its, label) for label in design.counts)] for name, its in by_setup.items()]
    if design.show_tokens:
        header.append(_("Tokens per run"))
        for cells, its in zip(rows, by_setup.values(), strict=True):
            cells.append(_mean_tokens(its))
    if any(run.error for run in runs):
        header.append(_("crashed"))
        for cells, its in zip(rows, by_setup.values(), strict=True):
            cells.append(text(sum(run.error is not None for run in its)))
    opened = (folded(_("The runs: {setup}", setup=name), *map(_run, its)) for name, its in by_setup.items())
    return stack(table(header, rows), *opened)
