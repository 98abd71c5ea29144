"""Exercises of lesson 03."""

from collections.abc import Iterator
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from shared.checking import Exercise, Trial
from shared.models import Request, Turn, call, offered, scripted_model, sent, system_text
from shared.models.turns import text_of
from shared.rigs.spies import Spy, token


def asking(t: Trial, count: int, text: str = "") -> AIMessage:
    return AIMessage(
        text, tool_calls=[ToolCall(name="track", args={}, id=token(t, "call")) for _n in range(count)]
    )


def exchange(t: Trial, calls: int) -> list[BaseMessage]:
    """A question, that many parallel calls with their results, and the reply."""
    request = asking(t, calls)
    results = [ToolMessage(token(t, "result"), tool_call_id=one["id"]) for one in request.tool_calls]
    middle = [request, *results] if calls else []
    return [HumanMessage(token(t, "question")), *middle, AIMessage(token(t, "reply"))]


def said(request: Request) -> list[str]:
    """What the user has said, as far as this request shows."""
    return [text_of(message) for message in request["messages"] if message["role"] == "user"]


def shape(messages: list[BaseMessage]) -> str:
    return " → ".join(message.type for message in messages) or "[]"


route_after_model = Exercise("route_after_model", points=1)
route_after_model.hint("`first_step` is your pattern. Which attribute told your loop in lesson 01 to stop?")
route_after_model.hint(
    'Take `state["messages"][-1]`. Return `"tools"` if its `tool_calls` has anything in it, and otherwise '
    "`END`, with no quotes."
)


@route_after_model.normal("Goes to the tools if the reply asks for any, and otherwise ends")
def routes_on_calls(answer: Any, t: Trial) -> None:
    for count in (1, 0, t.rng.randrange(2, 5)):
        t.trying("Calls in the reply: {count}.", count=count)
        messages = [HumanMessage(token(t, "question")), asking(t, count)]
        got = answer({"messages": messages})
        t.expect(got != "END", "You returned the word `'END'`. Return the constant `END`, with no quotes.")
        t.expect_equal(got, "tools" if count else END)


@route_after_model.edge("Looks only at the calls of the last message")
def ignores_the_rest(answer: Any, t: Trial) -> None:
    history = exchange(t, 1)
    t.trying("The model used a tool earlier, and has now replied with no calls.")
    t.expect_equal(answer({"messages": history}), END)
    t.trying("The reply had some text as well as a call.")
    t.expect_equal(answer({"messages": [*history[:-1], asking(t, 1, token(t, "text"))]}), "tools")


build_support_graph = Exercise("build_support_graph", points=4)
build_support_graph.hint(
    "Start from the two-node graph above. Define the model's node inside your function, so that it uses the "
    "arguments and not the notebook's `model` and `tools`."
)
build_support_graph.hint(
    "What a node sends to the model and what it returns are two different lists. The prompt belongs in the "
    "first, and only the reply in the second."
)
build_support_graph.hint(
    'In the node, invoke the bound model on `[SystemMessage(system_prompt), *state["messages"]]`. Give '
    "`ToolNode` `handle_tool_errors=True`, add the three edges, and return `builder.compile()`."
)


class SupportRun:
    """One run of the learner's graph, on a model that plays `turns` and then replies."""

    def __init__(
        self, answer: Any, t: Trial, turns: list[Turn], result: object = "ok", history: bool = False
    ) -> None:
        self.spy, self.prompt, reply = Spy(), token(t, "prompt"), token(t, "reply")
        model = scripted_model(*turns, reply)
        graph = answer(model, [self.spy.tool("track", result), self.spy.tool("policy")], self.prompt)
        t.expect(not isinstance(graph, StateGraph), "This is still the builder. Return `builder.compile()`.")
        t.expect_type(graph, CompiledStateGraph)
        self.given = [*(exchange(t, 1) if history else []), HumanMessage(token(t, "question"))]
        states = list(graph.stream({"messages": list(self.given)}, stream_mode="values"))
        self.stored = [message for state in states for message in state["messages"]]
        self.messages, self.requests = states[-1]["messages"], sent(model)
        t.expect(self.requests, "The `model` that was passed in was never called.")
        t.expect(
            self.messages[-1].text == reply,
            "The run should end with the model's reply, but it went `{got}`. Look at your edges, and at what "
            "the model's node returns.",
            got=shape(self.messages),
        )


@build_support_graph.normal("Runs the tools, and ends at a reply with no calls")
def loops_until_a_reply(answer: Any, t: Trial) -> None:
    t.trying("The model asked for two tools at once, then for a third, and then replied.")
    run = SupportRun(answer, t, [[call("track"), call("policy")], call("track")])
    t.expect(
        all(sorted(offered(request)) == ["policy", "track"] for request in run.requests),
        "The model was not offered the tools. `bind_tools` returns a new model: call that one.",
    )
    t.expect_equal(sorted(run.spy.ran), ["policy", "track", "track"])
    kept = [message for message in run.messages if message.type != "system"]
    t.expect_equal(shape(kept), "human → ai → tool → tool → ai → tool → ai")


@build_support_graph.edge("The prompt is never stored in the state")
def keeps_the_prompt_out(answer: Any, t: Trial) -> None:
    t.trying("The state was read after every step.")
    run = SupportRun(answer, t, [call("track")])
    t.expect(
        all(run.prompt not in message.text for message in run.stored),
        "The system prompt was in it. A node's return value is stored, so return only the reply.",
    )


@build_support_graph.normal("Every request has the system prompt first, and then the conversation")
def sends_the_prompt(answer: Any, t: Trial) -> None:
    t.trying("The conversation had an earlier question in it, and the model asked for one tool.")
    run = SupportRun(answer, t, [call("track")], history=True)
    for number, request in enumerate(run.requests):
        first, *rest = request["messages"]
        t.expect(
            system_text({"messages": [first]}) == run.prompt,
            "Request {number} should start with `system_prompt` as a `SystemMessage`, but it starts with a "
            "`{role}` message that says `{text}`.",
            number=number + 1,
            role=first["role"],
            text=t.brief(text_of(first)),
        )
        t.expect(
            len(rest) == len(run.given) + 2 * number,
            "After the prompt, request {number} should hold the {wanted} messages so far, but it holds {got}.",
            number=number + 1,
            wanted=len(run.given) + 2 * number,
            got=len(rest),
        )


@build_support_graph.edge("A tool that raises goes back to the model as an error")
def survives_a_failing_tool(answer: Any, t: Trial) -> None:
    # Not the lesson's ConnectionError, so that handling that class alone is not enough.
    error = RuntimeError(token(t, "outage"))
    t.trying("The tool raised `{error!r}`, which `ToolNode` lets through unless told otherwise.", error=error)
    run = SupportRun(answer, t, [call("track")], result=error)
    statuses = [message.status for message in run.messages if isinstance(message, ToolMessage)]
    t.expect(statuses == ["error"], 'The model should get one `ToolMessage` with `status="error"`.')


stream_reply = Exercise("stream_reply", points=1)
stream_reply.hint("Look at the table above. Which rows should the customer see, and what sets them apart?")
stream_reply.hint(
    'Loop over `graph.stream(..., stream_mode="messages")` without making a list of it. Yield `piece.text` '
    'when it is not empty and `info["langgraph_node"]` is `"model"`.'
)


def expect_words(answer: Any, t: Trial, turns: list[Turn]) -> None:
    words, question = [token(t, "word"), "\n", token(t, "word")], token(t, "question")
    model = scripted_model(*turns, " ".join(words))
    stream = answer(create_agent(model, [Spy().tool("track", token(t, "tool_result"))]), question)
    t.expect(
        isinstance(stream, Iterator),
        "Got `{got}` all at once. Use `yield`, not `return`.",
        got=t.brief(stream),
    )
    pieces = list(stream)
    for piece in pieces:
        t.expect_type(piece, str)
    t.expect("" not in pieces, "Some of the pieces were empty. Leave those out.")
    t.expect(
        pieces != [words[0], f" {words[2]}"],
        "The line break between the words was lost. A piece that holds only white space is not empty.",
    )
    t.expect_equal(pieces, [words[0], *(f" {word}" for word in words[1:])])
    t.expect(said(sent(model)[0]) == [question], "The model was not sent the `question`.")


@stream_reply.normal("Yields the model's text, piece by piece")
def yields_pieces(answer: Any, t: Trial) -> None:
    t.trying("The model replied in three pieces: a word, a line break and another word.")
    expect_words(answer, t, [])


@stream_reply.edge("Leaves out tool calls and their results")
def hides_the_tools(answer: Any, t: Trial) -> None:
    t.trying("The model used a tool, whose result is not for the customer, and then replied.")
    expect_words(answer, t, [call("track")])


@stream_reply.edge("Does not wait for the run to end")
def yields_at_once(answer: Any, t: Trial) -> None:
    model, finished = scripted_model(token(t, "reply")), []

    def speak(state: MessagesState) -> dict[str, Any]:
        return {"messages": [model.invoke(state["messages"])]}

    def finish(state: MessagesState) -> None:
        finished.append(state)

    builder = StateGraph(MessagesState).add_node("model", speak).add_node("finish", finish)
    graph = builder.add_edge(START, "model").add_edge("model", "finish").compile()
    t.trying("The graph had another node to run after the model had spoken.")
    pieces: Iterator[str] = answer(graph, token(t, "question"))
    t.expect(
        [len(finished) for _piece in pieces][:1] == [0],
        "The first piece came only when the run was over. Yield inside the loop, without making a list first.",
    )


chat_in_thread = Exercise("chat_in_thread", points=2)
chat_in_thread.hint("One config dict carries both settings. Only one of them goes inside `configurable`.")
chat_in_thread.hint("A limit of 6 allowed three model calls above. Which exception did it raise?")
chat_in_thread.hint(
    'Invoke with `{"configurable": {"thread_id": thread_id}, "recursion_limit": 2 * max_turns}` inside '
    "`try`. Return the last message's text, or `None` on `GraphRecursionError`."
)


def remembering(model: Any, result: object = "ok") -> Any:
    return create_agent(model, [Spy().tool("track", result)], checkpointer=InMemorySaver())


@chat_in_thread.normal("Returns the reply, and keeps each thread's conversation apart")
def remembers_by_thread(answer: Any, t: Trial) -> None:
    replies, (first, other, second) = ([token(t, word) for _n in range(3)] for word in ("reply", "question"))
    model = scripted_model(*replies)
    agent, ana, ben = remembering(model), token(t, "ana"), token(t, "ben")
    t.trying("Ana asked a question, then Ben did in another thread, and then Ana asked again.")
    for thread, wanted, reply in zip(
        (ana, ben, ana), ([first], [other], [first, second]), replies, strict=True
    ):
        t.expect_equal(answer(agent, thread, wanted[-1]), reply)
        t.expect(
            said(sent(model)[-1]) == wanted,
            "In thread `{thread}` the model should see the questions `{wanted}`, but it saw `{got}`.",
            thread=thread,
            wanted=wanted,
            got=said(sent(model)[-1]),
        )


@chat_in_thread.edge("Accepts a reply that comes on the last allowed turn")
def uses_its_last_turn(answer: Any, t: Trial) -> None:
    reply = token(t, "reply")
    agent = remembering(scripted_model(call("track"), reply))
    t.trying("The model replied on its second turn, and `max_turns` was 2. A turn is two steps.")
    got = answer(agent, token(t, "thread"), token(t, "question"), max_turns=2)
    t.expect(got == reply, "Expected `{wanted}` but got `{got}`.", wanted=reply, got=t.brief(got))


@chat_in_thread.safety("Returns `None` when the turns run out, and the thread still works")
def stops_a_runaway(answer: Any, t: Trial) -> None:
    for options in ({"max_turns": t.rng.randrange(1, 4)}, {}):
        limit, stuck, reply = options.get("max_turns", 5), token(t, "stuck"), token(t, "reply")

        def turn(request: Request, stuck: str = stuck, reply: str = reply) -> Turn:
            return call("track") if said(request)[-1] == stuck else reply

        model = scripted_model(turn, forever=True)
        agent, thread = remembering(model), token(t, "thread")
        t.trying("The model never stopped asking for tools, and `max_turns` was {limit}.", limit=limit)
        t.expect_equal(answer(agent, thread, stuck, **options), None)
        t.expect(len(sent(model)) == limit, "The model was called {count} times.", count=len(sent(model)))
    t.trying("The turns ran out, and then the customer asked something else in the same thread.")
    t.expect_equal(answer(agent, thread, token(t, "question")), reply)


@chat_in_thread.edge("Lets other errors through")
def hides_no_error(answer: Any, t: Trial) -> None:
    error = ConnectionError(token(t, "outage"))
    t.trying("The tool raised `{error!r}`.", error=error)
    with t.raises(ConnectionError, "The error was swallowed. Catch only `GraphRecursionError`."):
        answer(remembering(scripted_model(call("track")), error), token(t, "thread"), token(t, "question"))


trim_history = Exercise("trim_history", points=2)
trim_history.hint(
    "The only places where you may cut are the positions of the `HumanMessage`s. List them first."
)
trim_history.hint(
    "Cutting at position `i` keeps `len(messages) - i` messages. Take the earliest position that keeps at "
    "most `limit`, or the last position if none does, and return the slice from there."
)


def expect_trimmed(answer: Any, t: Trial, messages: list[BaseMessage], limit: int, keep: int) -> None:
    t.trying("The conversation went `{shape}`, and `limit` was {limit}.", shape=shape(messages), limit=limit)
    given = list(messages)
    got = answer(given, limit)
    t.expect_type(got, list)
    t.expect(given == messages, "The original list was changed. Return a slice of it instead.")
    t.expect(got, "Nothing was kept, so the model would not even see the question.")
    t.expect(isinstance(got[0], HumanMessage), "The result should start with a `HumanMessage`.")
    t.expect(
        got == messages[-keep:],
        "Expected the last {keep} messages, but got {count}: `{got}`.",
        keep=keep,
        count=len(got),
        got=shape(got),
    )


@trim_history.normal("Keeps as much as fits, starting at a question")
def keeps_what_fits(answer: Any, t: Trial) -> None:
    old, middle, new = exchange(t, 1), exchange(t, t.rng.randrange(2, 4)), exchange(t, 0)
    messages, two = [*old, *middle, *new], len(middle) + len(new)
    for limit, keep in ((two, two), (two + 2, two), (two - 1, len(new)), (len(messages) + 3, len(messages))):
        expect_trimmed(answer, t, messages, limit, keep)


@trim_history.edge("Never cuts into the question in progress")
def keeps_the_last_question(answer: Any, t: Trial) -> None:
    unfinished = exchange(t, t.rng.randrange(2, 4))[:-1]
    for earlier in ([*exchange(t, 0), *exchange(t, 1)], []):
        expect_trimmed(answer, t, [*earlier, *unfinished], 2, len(unfinished))
