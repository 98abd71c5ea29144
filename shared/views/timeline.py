"""OpenTelemetry spans, drawn as bars along the time that their trace took."""

from collections.abc import Iterator, Sequence

from opentelemetry.sdk.trace import ReadableSpan

from shared.translation import _
from shared.views.blocks import Block, card, paragraph, put, table, text

PLAIN_WIDTH = 30
NANOSECONDS_IN_A_MILLISECOND = 1e6
TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")


def _start(span: ReadableSpan) -> int:
    return span.start_time or 0


def _end(span: ReadableSpan) -> int:
    return span.end_time or _start(span)


def _family(
    span: ReadableSpan, spans: Sequence[ReadableSpan], depth: int = 0
) -> Iterator[tuple[ReadableSpan, int]]:
    yield span, depth
    for child in spans:
        if child.parent and child.parent == span.context:
            yield from _family(child, spans, depth + 1)


def _name(span: ReadableSpan, depth: int) -> Block:
    name = text("    " * depth + span.name + ("" if span.status.is_ok else " ✗"))
    return Block(f'<span style="white-space:pre">{name.html}</span>', name.plain)


def _bar(span: ReadableSpan, start: int, length: int) -> Block:
    left, width = (_start(span) - start) / length, (_end(span) - _start(span)) / length
    colour = "#3d8bdc" if span.status.is_ok else "#e0524d"
    style = f"margin-left:{left:.1%};width:{width:.1%};min-width:2px;height:10px;background:{colour}"
    before = min(int(left * PLAIN_WIDTH), PLAIN_WIDTH - 1)
    plain = "·" * before + "█" * max(1, int(width * PLAIN_WIDTH))
    return Block(f'<div style="width:20em"><div style="{style}"></div></div>', plain.ljust(PLAIN_WIDTH, "·"))


def _rows(root: ReadableSpan, spans: Sequence[ReadableSpan]) -> Iterator[list[object]]:
    family = list(_family(root, spans))
    length = max(_end(span) for span, _depth in family) - _start(root) or 1
    for span, depth in family:
        attributes = span.attributes or {}
        yield [
            _name(span, depth),
            _bar(span, _start(root), length),
            round((_end(span) - _start(span)) / NANOSECONDS_IN_A_MILLISECOND),
            *(attributes.get(name, "") for name in TOKENS),
        ]


def timeline(spans: Sequence[ReadableSpan]) -> Block:
    """A span whose parent is not among `spans` starts a scale of its own."""
    if not spans:
        return paragraph(text(_("(no rows)")))
    spans = sorted(spans, key=_start)
    known = [span.context for span in spans]
    rows = [row for span in spans if span.parent not in known for row in _rows(span, spans)]
    return table([_("Span"), _("Timeline"), "ms", _("Tokens in"), _("Tokens out")], rows)


def show_timeline(spans: Sequence[ReadableSpan]) -> None:
    """Draw finished spans, each under its parent, with its time and its tokens."""
    put(card("", timeline(spans), tone="info"))
