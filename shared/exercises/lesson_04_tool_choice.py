"""Exercises of lesson 04."""

from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, ToolCall
from langgraph.checkpoint.memory import InMemorySaver
from openai import APIStatusError
from pydantic import BaseModel, create_model

from shared.checking import Exercise, Trial
from shared.models import Request, Turn, call, http_error, offered, scripted_model, sent
from shared.models.turns import text_of
from shared.rigs.agents import EitherWayRig, RequestChanger, Rig, Run
from shared.rigs.spies import token


def choice_of(request: Request) -> str:
    """A request's `tool_choice`, as a learner would write it. `any` among one tool forces that tool."""
    choice = request.get("tool_choice", "auto")
    if isinstance(choice, dict):
        return str(choice["function"]["name"])
    if choice == "required":
        return offered(request)[0] if len(offered(request)) == 1 else "any"
    return str(choice)


def expect_choices(t: Trial, run: Run, wanted: list[str]) -> None:
    """The run made one model call for each of these choices."""
    for number, (request, choice) in enumerate(zip(run.requests, wanted, strict=False), 1):
        t.expect(
            choice_of(request) == choice,
            "On model call {number} the choice should be `{wanted}`, but it was `{got}`.",
            number=number,
            wanted=choice,
            got=choice_of(request),
        )
    t.expect(
        len(run.requests) == len(wanted),
        "Model calls expected: {wanted}. Model calls made: {got}. Call `handler` once each time.",
        wanted=len(wanted),
        got=len(run.requests),
    )


kept_to_choice = Exercise("kept_to_choice", points=1)
kept_to_choice.hint("Deal with the three fixed words first. Any other string is the name of a tool.")
kept_to_choice.hint(
    "`called` is a set of names, so `bool(called)` says whether there were calls. For a named tool, which "
    "one set should `called` be equal to?"
)


def expect_verdict(answer: Any, t: Trial, choice: str, called: list[str], wanted: bool) -> None:
    calls = [ToolCall(name=name, args={}, id=token(t, "call")) for name in called]
    t.trying("The choice was `{choice}`, and the reply called `{called}`.", choice=choice, called=called)
    t.expect_equal(answer(AIMessage(token(t, "reply"), tool_calls=calls), choice), wanted)


@kept_to_choice.normal("Judges `auto`, `none` and `any`")
def judges_the_fixed_words(answer: Any, t: Trial) -> None:
    for count in range(3):
        called = [token(t, "tool") for _call in range(count)]
        for choice, wanted in (("auto", True), ("none", count == 0), ("any", count > 0)):
            expect_verdict(answer, t, choice, called, wanted)


@kept_to_choice.normal("Judges a named tool")
def judges_a_name(answer: Any, t: Trial) -> None:
    name = token(t, "search")
    other = f"{name}_web"
    for called in ([name], [name, name]):
        expect_verdict(answer, t, name, called, True)
    for called in ([], [other], [name, other], [other, name]):
        expect_verdict(answer, t, name, called, False)


extract_form = Exercise("extract_form", points=2)
extract_form.hint("Start from the `extractor` cell. What does it do with `Complaint` that suits any class?")
extract_form.hint(
    "Your `kept_to_choice` spots a server that did not listen. `form.model_validate(arguments)` builds the "
    "instance, or raises `ValidationError`."
)
extract_form.hint(
    "Bind `[form]` with `tool_choice=form.__name__`, and invoke it. Return `None` unless the reply kept to "
    'that choice. Then validate the first call\'s `"args"` inside `try`.'
)


def new_form(t: Trial) -> tuple[type[BaseModel], dict[str, Any]]:
    """A class that no answer has seen, and arguments that fit it."""
    form = create_model(token(t, "Form"), item=(str, ...), quantity=(int, ...))
    return form, {"item": token(t, "item"), "quantity": t.rng.randrange(2, 99)}


@extract_form.normal("Forces the form, and returns it filled in", weight=2)
def fills_the_form(answer: Any, t: Trial) -> None:
    (form, fields), text = new_form(t), token(t, "email")
    model = scripted_model(call(form.__name__, **fields), forever=True)
    t.trying("The form was a class named `{name}`, and the model filled it in.", name=form.__name__)
    got = answer(model, form, text)
    t.expect(len(sent(model)) == 1, "The model was called {count} times.", count=len(sent(model)))
    [request] = sent(model)
    t.expect(
        choice_of(request) == form.__name__,
        "The form was not forced: the choice was `{got}`.",
        got=choice_of(request),
    )
    t.expect(any(text in text_of(m) for m in request["messages"]), "The model was not sent `text`.")
    t.expect_type(got, form)
    t.expect_equal(got.model_dump(), fields)


def expect_none(answer: Any, t: Trial, form: type[BaseModel], turn: Turn) -> None:
    model = scripted_model(turn, forever=True)
    t.expect_equal(answer(model, form, token(t, "email")), None)
    t.expect(len(sent(model)) == 1, "The model was called {count} times.", count=len(sent(model)))


@extract_form.edge("Gives `None` when the server ignores the choice")
def notices_a_deaf_server(answer: Any, t: Trial) -> None:
    form, fields = new_form(t)
    t.trying("The server ignored the choice, and replied in words.")
    expect_none(answer, t, form, token(t, "reply"))
    t.trying("The server ignored the choice, and called another tool.")
    expect_none(answer, t, form, call(token(t, "tool"), **fields))


@extract_form.edge("Gives `None` when the arguments fail validation")
def validates(answer: Any, t: Trial) -> None:
    form, fields = new_form(t)
    for arguments in ({**fields, "quantity": "?"}, {"item": fields["item"]}):
        t.trying("The form needs a whole `quantity`, and the model sent `{arguments}`.", arguments=arguments)
        expect_none(answer, t, form, call(form.__name__, **arguments))


words_only_after = Exercise("words_only_after", points=2)
words_only_after.hint(
    "`always_choose` overrides every request. Yours needs an `if`, about `request.messages`."
)
words_only_after.hint(
    "Count the messages for which `isinstance(m, ToolMessage)` is true. If there are enough, set `request = "
    "request.override(...)`. In both cases, finish with `return handler(request)`."
)


def read_anthropic_s_spelling(request: Any) -> Any:
    """Anthropic needs `{"type": "none"}`, which the scripted model, like OpenAI, would reject."""
    if request.tool_choice in ({"type": "none"}, {"type": "auto"}):
        request = request.override(tool_choice=request.tool_choice["type"])
    return request


def limited_rig(answer: Any, t: Trial, limit: int, tools: list[str], **options: Any) -> Rig:
    return EitherWayRig(t, [answer(limit), RequestChanger(read_anthropic_s_spelling)], tools, **options)


@words_only_after.normal("Leaves the model free until the limit, and then asks for words", weight=2)
def stops_at_the_limit(answer: Any, t: Trial) -> None:
    for limit in (1, t.rng.randrange(2, 4)):
        t.trying("The limit was {limit}, and the model asked for one tool on each turn.", limit=limit)
        run = limited_rig(answer, t, limit, ["look", "ask"]).ask(*[call("look")] * limit)
        run.expect_offered(["look", "ask"])
        expect_choices(t, run, ["auto"] * limit + ["none"])


@words_only_after.edge("Counts each result, even when several arrive together")
def counts_parallel_results(answer: Any, t: Trial) -> None:
    t.trying("The limit was 2, and the model asked for three tools in one message.")
    expect_choices(t, limited_rig(answer, t, 2, ["look"]).ask([call("look")] * 3), ["auto", "none"])


@words_only_after.edge("Counts the whole conversation, and no other")
def counts_one_conversation(answer: Any, t: Trial) -> None:
    rig = limited_rig(answer, t, 1, ["look"], checkpointer=InMemorySaver())
    t.trying("The limit was 1. A customer got one tool result, and then asked another question.")
    rig.ask(call("look"), thread="first")
    expect_choices(t, rig.ask(thread="first"), ["none"])
    t.trying("One conversation had reached the limit, and another customer began a new one.")
    expect_choices(t, rig.ask(thread="second"), ["auto"])


force_first_call = Exercise("force_first_call", points=3)
force_first_call.hint(
    "Look at what `watch` printed. How does the list of messages end on the first call, and on the second?"
)
force_first_call.hint(
    "In a conversation's second turn there are already tool results and replies in `request.messages`, so "
    "counting them will not do. Only the last message matters."
)
force_first_call.hint(
    "Copy the shape of `always_choose`. Override the choice only if `request.messages[-1]` is a "
    "`HumanMessage`, and return `handler(request)` either way."
)


def forcing_rig(answer: Any, t: Trial, **options: Any) -> tuple[Rig, str]:
    name = token(t, "tool")
    return EitherWayRig(t, answer(name), ["other", name], **options), name


@force_first_call.normal("Forces the first call, and leaves the rest to the model")
def forces_once(answer: Any, t: Trial) -> None:
    rig, name = forcing_rig(answer, t)
    t.trying("The model called `{name}`, then another tool, and then replied.", name=name)
    run = rig.ask(call(name), call("other"))
    expect_choices(t, run, [name, "auto", "auto"])
    run.expect_offered([name, "other"], turn=2)


@force_first_call.edge("Forces again on each turn of a conversation")
def forces_on_later_turns(answer: Any, t: Trial) -> None:
    rig, name = forcing_rig(answer, t, checkpointer=InMemorySaver())
    for number in (1, 2, 3):
        t.trying("The customer sent message {number} of one conversation.", number=number)
        expect_choices(t, rig.ask([call(name)] * number, thread="chat"), [name, "auto"])


@force_first_call.edge("Forces again on each run, however the last one ended")
def forces_on_later_runs(answer: Any, t: Trial) -> None:
    rig, name = forcing_rig(answer, t)
    t.trying("The same agent was run a second time, with the same question.")
    question = token(t, "question")
    rig.ask(call(name), send=question)
    expect_choices(t, rig.ask(call(name), send=question), [name, "auto"])
    t.trying("The provider failed in the middle of one run, and then a new run began.")
    with suppress(APIStatusError):
        rig.ask(call(name), http_error(500))
    expect_choices(t, rig.ask(call(name)), [name, "auto"])
