"""The timeline puts each span under its parent, at its own time."""

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import StatusCode, set_span_in_context

from shared.views.timeline import timeline

MILLISECOND = 1_000_000


def span(name, start, end, parent=None, status=StatusCode.UNSET, attributes=None):
    tracer = TracerProvider(shutdown_on_exit=False).get_tracer("test")
    made = tracer.start_span(
        name, parent and set_span_in_context(parent), attributes=attributes, start_time=start * MILLISECOND
    )
    made.set_status(status)
    made.end(end * MILLISECOND)
    return made


def rows(*spans):
    return [line.split(" | ") for line in timeline(spans).plain.splitlines()[1:]]


def test_children_follow_their_parent_in_the_order_of_time():
    root = span("run", 100, 400)
    tokens = {"gen_ai.usage.input_tokens": 7, "gen_ai.usage.output_tokens": 2}
    chat = span("chat", 100, 250, root, attributes=tokens)
    assert rows(span("tool", 250, 400, root, StatusCode.ERROR), chat, root) == [
        ["run", "█" * 30, "300", "", ""],
        ["    chat", "█" * 15 + "·" * 15, "150", "7", "2"],
        ["    tool ✗", "·" * 15 + "█" * 15, "150", "", ""],
    ]


def test_a_span_with_no_time_and_an_unfinished_parent_is_still_drawn():
    orphan = span("<b>", 5, 5, span("absent", 1, 9))
    assert rows(orphan) == [["<b>", "█" + "·" * 29, "0", "", ""]]
    assert "<b>" not in timeline([orphan]).html
