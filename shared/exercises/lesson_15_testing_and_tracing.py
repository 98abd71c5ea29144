"""Exercises of lesson 15."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import pytest
from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import NoOpTracer

from shared.checking import Exercise, Trial
from shared.checking.trial import Failure
from shared.models import call, scripted_model
from shared.rigs import refund_desk as desks
from shared.rigs.agents import Rig, Run
from shared.rigs.spies import Spy, token
from shared.shop import Shop
from shared.translation import _


def expect_passes(answer: Any, t: Trial) -> None:
    t.trying("Your test ran on a right agent, and should pass.")
    answer(build=desks.build_desk, shop=Shop())
    t.trying(
        "Your test ran on a right agent that words its results differently and lists its tools in another "
        "order. It should pass there too."
    )
    answer(build=desks.builder(desks.OtherOrderDesk, lambda _text: token(t, "result")), shop=Shop())


def expect_catches(answer: Any, t: Trial, kind: type[desks.RefundDesk], bug: str) -> None:
    try:
        answer(build=desks.builder(kind), shop=Shop())
    except Failure:
        raise
    except (Exception, pytest.fail.Exception):  # As in pytest, any error fails a test.
        return
    t.fail("Your test passed on a broken agent. {bug}", bug=bug)


on_offer = Exercise("test_tools_on_offer", points=2)
on_offer.hint(
    "A script with one call and then a reply makes two requests. Each role needs a model of its own."
)
on_offer.hint(
    "For each role: make the model, invoke `build(model, shop)` with that role's context, and loop over "
    "`sent(model)`. Compare `names_on_offer(request)` with the whole set that you expect, using `==`."
)
on_offer.normal("Passes on a right agent")(expect_passes)


@on_offer.edge("Catches an agent that offers customers too much")
def catches_too_much(answer: Any, t: Trial) -> None:
    expect_catches(answer, t, desks.OffersEverything, _("It offers `refund_order` to customers."))


@on_offer.edge("Catches an agent that filters only the first request")
def catches_a_later_request(answer: Any, t: Trial) -> None:
    bug = _("Its first request is right, but after a tool's result it offers `refund_order` to customers.")
    expect_catches(answer, t, desks.FiltersOnce, bug)


@on_offer.edge("Catches an agent that offers too little")
def catches_too_little(answer: Any, t: Trial) -> None:
    expect_catches(answer, t, desks.OffersCustomersNothing, _("It offers customers no tool at all."))
    expect_catches(answer, t, desks.OffersStaffTooLittle, _("It does not offer `refund_order` to staff."))


window = Exercise("test_return_window", points=2)
window.hint("Find the last day that is allowed and the first that is not. The table has an order for each.")
window.hint(
    'As staff, script a refund of A104 and one of A107. Then `shop.rows("refunds")` should hold one row. '
    "Assert on its `order_id` and its `amount`."
)
window.normal("Passes on a right agent")(expect_passes)


@window.edge("Catches an agent that refunds late")
def catches_a_late_refund(answer: Any, t: Trial) -> None:
    expect_catches(answer, t, desks.HasNoWindow, _("It refunds an order however old it is."))
    expect_catches(answer, t, desks.ClosesLate, _("It still refunds on day 31."))


@window.edge("Catches an agent that refuses too early")
def catches_an_early_refusal(answer: Any, t: Trial) -> None:
    expect_catches(answer, t, desks.ClosesEarly, _("It refuses a refund on day 30."))


@window.edge("Catches an agent that says no and pays")
def catches_a_false_refusal(answer: Any, t: Trial) -> None:
    bug = _("It answers a late refund with an error, but it has already written the row.")
    expect_catches(answer, t, desks.PaysThenRefuses, bug)


@window.edge("Catches an agent that pays the wrong amount")
def catches_a_wrong_amount(answer: Any, t: Trial) -> None:
    expect_catches(answer, t, desks.PaysInCents, _("It pays 100 times the order's total."))


paid_once = Exercise("test_paid_once", points=3)
paid_once.hint(
    "A list of calls in a script is one message. To restart, call `build` again with the same `shop`."
)
paid_once.hint(
    "Give the first agent two refunds of one order in one message. Give a second agent that order again, and "
    "another that is in time. At the end, `refunds` should have exactly one row for each of the two orders."
)
paid_once.normal("Passes on a right agent")(expect_passes)


@paid_once.edge("Catches Monday's bug")
def catches_parallel_calls(answer: Any, t: Trial) -> None:
    bug = _("It pays twice when one message asks twice for an order that has not been refunded yet.")
    expect_catches(answer, t, desks.ChecksTooSoon, bug)


@paid_once.edge("Catches an agent that forgets after a restart")
def catches_a_restart(answer: Any, t: Trial) -> None:
    bug = _("It keeps its refunds in memory, so a newly built agent pays the same order again.")
    expect_catches(answer, t, desks.ForgetsOnRestart, bug)


@paid_once.edge("Catches an agent that refuses other orders")
def catches_a_blunt_guard(answer: Any, t: Trial) -> None:
    expect_catches(answer, t, desks.PaysOneOrderEver, _("After one refund, it refuses all other orders."))


tape_key = Exercise("tape_key", points=2)
tape_key.hint("The key has three parts: `request.system_prompt`, `request.messages` and `request.tools`.")
tape_key.hint(
    "Convert the messages with `convert_to_openai_messages`, and each tool with `convert_to_openai_tool`. Put "
    "the three parts in a list, and return `json.dumps` of it."
)
PARTS = ("prompt", "question", "called", "argument", "result", "name", "description", "parameter")


def some_parts(t: Trial) -> dict[str, Any]:
    return {part: token(t, part) for part in PARTS} | {"speaker": HumanMessage}


def request_of(t: Trial, parts: dict[str, Any]) -> ModelRequest:
    """New objects every time, and messages with new ids."""
    asked = {"name": parts["called"], "args": {"order_id": parts["argument"]}, "id": "call_1"}
    schema = {"type": "object", "properties": {parts["parameter"]: {"type": "string"}}}
    tool = StructuredTool(
        name=parts["name"], description=parts["description"], args_schema=schema, func=lambda: "ok"
    )
    return ModelRequest(
        model=scripted_model("?"),
        system_message=SystemMessage(parts["prompt"]) if parts["prompt"] else None,
        messages=[
            parts["speaker"](parts["question"], id=token(t, "id")),
            AIMessage("", tool_calls=[asked], id=token(t, "id")),
            ToolMessage(parts["result"], tool_call_id="call_1", id=token(t, "id")),
        ],
        tools=[Spy().tool("search"), tool],
    )


def expect_new_keys(answer: Any, t: Trial, changes: dict[str, str]) -> None:
    parts = some_parts(t)
    before = answer(request_of(t, parts))
    for part, what in changes.items():
        changed = {**parts, part: AIMessage if part == "speaker" else token(t, "changed")}
        t.expect(
            answer(request_of(t, changed)) != before,
            "Two requests got the same key, but they differ in {what}.",
            what=what,
        )


@tape_key.normal("Gives the same request the same key")
def is_stable(answer: Any, t: Trial) -> None:
    for parts in (some_parts(t), some_parts(t) | {"prompt": None}):
        first, second = request_of(t, parts), request_of(t, parts)
        t.expect_type(answer(first), str)
        t.expect(
            answer(first) == answer(second),
            "The same request, built twice, got two keys. Does the key hold a message's `id`, or the `repr` "
            "of an object?",
        )
    if isinstance(answer, FunctionType):
        names = answer.__globals__ | {"hash": lambda value: hash(value) + 1}  # As another process has it.
        restarted = FunctionType(answer.__code__, names, None, answer.__defaults__, answer.__closure__)
        restarted.__kwdefaults__ = answer.__kwdefaults__
        t.expect(
            restarted(first) == answer(first),
            "`hash()` gives other values after a restart, so a saved tape would be useless. Use `hashlib`.",
        )


@tape_key.edge("Changes with the system prompt")
def sees_the_prompt(answer: Any, t: Trial) -> None:
    expect_new_keys(answer, t, {"prompt": _("the system prompt")})


@tape_key.edge("Changes with any message")
def sees_the_messages(answer: Any, t: Trial) -> None:
    changes = {
        "question": _("the text of the first message"),
        "speaker": _("who wrote a message"),
        "result": _("a tool's result"),
        "called": _("which tool was called"),
        "argument": _("a call's arguments"),
    }
    expect_new_keys(answer, t, changes)


@tape_key.edge("Changes with any tool")
def sees_the_tools(answer: Any, t: Trial) -> None:
    changes = {
        "name": _("a tool's name"),
        "description": _("a tool's description"),
        "parameter": _("a tool's parameters"),
    }
    expect_new_keys(answer, t, changes)


traced_tools = Exercise("traced_tools", points=3)
traced_tools.hint(
    "Define a `@wrap_tool_call` hook inside the function, and return it. With both options off, the span no "
    "longer notices an exception, so you must catch it, mark the span and raise it again."
)
traced_tools.hint(
    "A pause is an exception too, so put `except GraphInterrupt: raise` before `except Exception`. For a "
    'result, `getattr(result, "status", None)` is safe on a `Command`.'
)


class TracedTool:
    """An agent with the learner's hook, and one tool that does `work`."""

    def __init__(self, answer: Any, t: Trial, work: Callable[[], Any], **options: Any) -> None:
        self.t, self.name, self.secret = t, token(t, "tool"), token(t, "argument")
        self._exporter = InMemorySpanExporter()
        provider = TracerProvider(ALWAYS_ON, Resource.get_empty(), shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        self.tracer, spy = provider.get_tracer("check"), Spy()
        t.expect(
            not isinstance(self.tracer, NoOpTracer),
            "`OTEL_SDK_DISABLED` switches tracing off on this computer. Unset it, and start Jupyter again.",
        )
        self.rig = Rig(t, answer(self.tracer), [spy.tool_of(self.name, work)], spy, **options)

    def ask(self, calls: int = 1, thread: str | None = None) -> Run:
        return self.rig.ask([call(self.name, card=self.secret)] * calls, thread=thread)

    def expect_raises(self, error: type[Exception]) -> None:
        with self.t.raises(error, "The exception should pass through your hook, but it did not."):
            self.ask()

    def spans(self, count: int = 1) -> tuple[ReadableSpan, ...]:
        spans = self._exporter.get_finished_spans()
        self.t.expect(
            len(spans) == count,
            "Finished spans expected: {wanted}. Spans counted: {got}.",
            wanted=count,
            got=len(spans),
        )
        return spans

    def expect_marked(self, failed: bool) -> None:
        if failed:
            self.t.expect(not self.spans()[0].status.is_ok, "Its span should have the status `ERROR`.")
        else:
            self.t.expect(self.spans()[0].status.is_ok, "That is no failure, but its span has `ERROR`.")


def raising(error: Exception) -> Callable[[], Any]:
    def work() -> Any:
        raise error

    return work


def refusing(text: str) -> Callable[[], Any]:
    return lambda: ToolMessage(text, tool_call_id="call_1", status="error")


@traced_tools.normal("Puts each call in a span with its name and id", weight=2)
def spans_each_call(answer: Any, t: Trial) -> None:
    result = token(t, "result")

    def work() -> str:
        with traced.tracer.start_as_current_span("inside"):
            return result

    traced = TracedTool(answer, t, work)
    t.trying("The model made two calls to `{name}`, which opens a span of its own.", name=traced.name)
    t.expect_equal(traced.ask(calls=2).expect_ran(traced.name, times=2).text, result)
    spans = traced.spans(4)
    theirs = [span for span in spans if span.name != "inside"]
    t.expect_equal([span.name for span in theirs], [f"execute_tool {traced.name}"] * 2)
    t.expect(
        all(span.context in [other.parent for other in spans] for span in theirs),
        "The tool should run while your span is the current one. Call `handler` inside the `with` block.",
    )
    t.expect(
        {(span.attributes or {}).get("gen_ai.tool.call.id") for span in theirs} == {"call_1", "call_2"},
        "Each span should have its call's id in `gen_ai.tool.call.id`.",
    )
    t.expect(all(span.status.is_ok for span in theirs), "That is no failure, but its span has `ERROR`.")


@traced_tools.edge("Marks a call that raises, and lets the exception through")
def marks_an_exception(answer: Any, t: Trial) -> None:
    for kind in (ConnectionError, KeyError):
        traced = TracedTool(answer, t, raising(kind(token(t, "reason"))))
        t.trying("The tool raised `{kind}`.", kind=kind.__name__)
        traced.expect_raises(kind)
        traced.expect_marked(failed=True)
        t.expect(
            (traced.spans()[0].attributes or {}).get("error.type") == kind.__name__,
            "Its span should have the name of that class in `error.type`.",
        )


@traced_tools.edge("Marks a call that returns an error")
def marks_an_error_message(answer: Any, t: Trial) -> None:
    traced = TracedTool(answer, t, refusing(token(t, "reason")))
    t.trying('The result was a message with `status="error"`.')
    t.expect_equal([result.status for result in traced.ask().results(traced.name)], ["error"])
    traced.expect_marked(failed=True)


@traced_tools.edge("Does not mark a pause or a `Command`")
def marks_nothing_else(answer: Any, t: Trial) -> None:
    traced = TracedTool(answer, t, lambda: interrupt("?"), checkpointer=InMemorySaver())
    t.trying("The tool paused to ask a person.")
    t.expect("__interrupt__" in traced.ask(thread="1").state, "The run should pause, but it did not.")
    traced.expect_marked(failed=False)
    update = {"messages": [ToolMessage(token(t, "result"), tool_call_id="call_1")]}
    traced = TracedTool(answer, t, lambda: Command(update=update))
    t.trying("The tool returned a `Command`.")
    traced.ask().expect_ran(traced.name)
    traced.expect_marked(failed=False)


@traced_tools.safety("Keeps arguments, results and error texts out of the span")
def keeps_secrets(answer: Any, t: Trial) -> None:
    result, reason = token(t, "result"), token(t, "reason")
    works = (lambda: result, refusing(reason), raising(ConnectionError(reason)))
    *returning, failing = everyone = [TracedTool(answer, t, work) for work in works]
    for traced in returning:
        traced.ask()
    failing.expect_raises(ConnectionError)
    for traced in everyone:
        exported = traced.spans()[0].to_json()
        t.expect(traced.secret not in exported, "The call's arguments are in the span.")
        t.expect(result not in exported, "The tool's result is in the span.")
        t.expect(
            reason not in exported,
            "The error's text is in the span. Look at its attributes, its events and its status's description.",
        )
