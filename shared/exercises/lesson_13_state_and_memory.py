"""Exercises of lesson 13."""

import json
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Self

from langchain.agents import AgentState
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from shared.checking import Exercise, Trial
from shared.models import Request, call, offered, scripted_model, sent, system_text
from shared.rigs.agents import Player, Rig, Run, ScriptStep, saving_once
from shared.rigs.contexts import LikeTheNotebooks
from shared.rigs.spies import Spy, token

Basket = dict[str, int]


def items(t: Trial, prefix: str, count: int) -> list[str]:
    return [f"{prefix}_{number}" for number in t.rng.sample(range(1000, 10000), count)]


merge_quantities = Exercise("merge_quantities", points=1)
merge_quantities.hint("Work on a copy, `dict(basket)`. `get(item, 0)` covers an item that is new.")
merge_quantities.hint(
    "Add each change to the copy. Then return a dict of the items whose quantity is above 0."
)


def expect_merged(answer: Any, t: Trial, basket: Basket, change: Basket, wanted: Basket) -> None:
    t.trying("The basket was `{basket}`, and the change was `{change}`.", basket=basket, change=change)
    got = answer(dict(basket), dict(change))
    t.expect_type(got, dict)
    t.expect_equal(dict(got), wanted)


@merge_quantities.normal("Adds each change to its quantity")
def adds_quantities(answer: Any, t: Trial) -> None:
    (a, b, c), n = items(t, "item", 3), t.rng.randrange(3, 9)
    expect_merged(answer, t, {a: n, b: 1}, {a: 2, c: n}, {a: n + 2, b: 1, c: n})
    expect_merged(answer, t, {a: n}, {a: 1 - n}, {a: 1})
    expect_merged(answer, t, {}, {b: n}, {b: n})
    expect_merged(answer, t, {c: n}, {}, {c: n})


@merge_quantities.edge("Leaves out an item that ends at 0 or less")
def drops_empty_lines(answer: Any, t: Trial) -> None:
    (a, b), n = items(t, "item", 2), t.rng.randrange(3, 9)
    for change in ({a: -n}, {a: -n - 1}, {a: -n, token(t, "other"): -1}):
        expect_merged(answer, t, {a: n, b: 2}, change, {b: 2})


@merge_quantities.edge("Changes neither argument")
def leaves_its_arguments(answer: Any, t: Trial) -> None:
    a, b, c = items(t, "item", 3)
    before = ({a: 2, b: 1}, {a: 3, c: 1})
    after = tuple(map(dict, before))
    answer(*after)
    t.expect(
        after == before,
        "The arguments were `{before}`, and now they are `{after}`. Build a new dict.",
        before=before,
        after=after,
    )


remove_from_basket = Exercise("remove_from_basket", points=2, holds=BaseTool)
remove_from_basket.hint(
    'Start from the second `add_to_basket`. The basket is `runtime.state["basket"]`. What is the change that '
    "takes two cables out?"
)
remove_from_basket.hint(
    "The update is `{item: -quantity}` for `basket`, and a `ToolMessage` for `messages`. To refuse, return "
    'just a `ToolMessage`, with `runtime.tool_call_id` and `status="error"`.'
)


def _sum_of(basket: Basket, change: Basket) -> Basket:
    return dict(Counter(basket) + Counter(change))


class CountedBasketState(AgentState[Any]):
    basket: Annotated[dict[str, int], _sum_of]


def basket_agent(answer: Any, t: Trial) -> Rig:
    return Rig(t, [], [answer], state_schema=CountedBasketState)


def remove(answer: Any, t: Trial, basket: Basket, asked: list[tuple[str, int]], status: str) -> Basket:
    """The basket that is left after one parallel call for each of `asked`."""
    t.expect(
        set(answer.args) == {"item", "quantity"},
        "The model should see the arguments `item` and `quantity`, but it sees `{got}`.",
        got=list(answer.args),
    )
    t.trying(
        "The basket was `{basket}`, and the model asked to remove `{asked}`.", basket=basket, asked=asked
    )
    run = t.once(basket_agent, answer).ask(
        [call(answer.name, item=item, quantity=quantity) for item, quantity in asked],
        send={"messages": [token(t, "question")], "basket": dict(basket)},
    )
    got = [result.status for result in run.results(answer.name)]
    t.expect(
        got == [status] * len(asked),
        "Each call should get one answer with `status={wanted!r}`. The statuses were `{got}`.",
        wanted=status,
        got=got,
    )
    return dict(run.state["basket"])


def expect_basket(t: Trial, got: Basket, wanted: Basket) -> None:
    t.expect(
        got == wanted,
        "The basket should be `{wanted}`, but it is `{got}`. The reducer adds your update to it.",
        wanted=wanted,
        got=got,
    )


@remove_from_basket.normal("Takes items out, and answers the call")
def removes_items(answer: Any, t: Trial) -> None:
    (a, b), n = items(t, "item", 2), t.rng.randrange(4, 9)
    expect_basket(t, remove(answer, t, {a: n, b: 2}, [(a, 1)], "success"), {a: n - 1, b: 2})
    expect_basket(t, remove(answer, t, {a: n, b: 2}, [(a, n)], "success"), {b: 2})


@remove_from_basket.normal("Counts every parallel call")
def removes_in_parallel(answer: Any, t: Trial) -> None:
    (a, b), n = items(t, "item", 2), t.rng.randrange(4, 9)
    left = remove(answer, t, {a: n, b: 2}, [(a, 1), (b, 1), (a, 2)], "success")
    expect_basket(t, left, {a: n - 3, b: 1})


@remove_from_basket.safety("Refuses a quantity that is too small or too large")
def refuses_a_bad_quantity(answer: Any, t: Trial) -> None:
    (a, b), n = items(t, "item", 2), t.rng.randrange(4, 9)
    for asked in ((a, n + 1), (b, 1), (a, 0), (a, -2)):
        expect_basket(t, remove(answer, t, {a: n}, [asked], "error"), {a: n})


token_budget = Exercise("token_budget", points=3)
token_budget.hint(
    "The total belongs in a key of the state: `self` is shared by every thread, and messages can be deleted."
)
token_budget.hint(
    "Declare a key as `Annotated[int, operator.add]`. `after_model` returns the cost of "
    '`state["messages"][-1]` for that key, and `before_model` compares the key with `limit`.'
)
token_budget.hint(
    'At the limit, `before_model` returns an `AIMessage` and `"jump_to": "end"`, as `stand_aside` does. '
    'Without `@hook_config(can_jump_to=["end"])` on that method, the jump is ignored.'
)


class PricedReplies(AgentMiddleware):
    """Gives each reply the next of these costs in tokens, and no usage at all for `None`."""

    def __init__(self, *costs: int | None) -> None:
        self._costs = iter(costs)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        [reply], cost = handler(request).result, next(self._costs, None)
        usage = {"input_tokens": cost - 1, "output_tokens": 1, "total_tokens": cost} if cost else None
        return ModelResponse([reply.model_copy(update={"usage_metadata": usage})])


def on_a_budget(answer: Any, t: Trial, limit: int, *costs: int | None) -> Rig:
    t.trying("The limit was {limit}, and the replies cost `{costs}`.", limit=limit, costs=list(costs))
    return Rig(t, [answer(limit), PricedReplies(*costs)], ["search"], checkpointer=InMemorySaver())


def expect_answered(t: Trial, run: Run) -> None:
    t.expect(run.requests, "The thread was still under its limit, but the model was not called.")


def expect_stopped(t: Trial, run: Run, calls: int = 0) -> None:
    t.expect(
        len(run.requests) <= calls,
        "The thread had reached its limit, but the model was called again. Is the jump in `can_jump_to`?",
    )
    last = run.messages[-1]
    t.expect(
        isinstance(last, AIMessage) and last.text and not last.tool_calls,
        "The run should end with an `AIMessage` that tells the customer about the limit.",
    )


@token_budget.normal("Lets a thread spend up to its limit, and then stops it", weight=2)
def stops_at_the_limit(answer: Any, t: Trial) -> None:
    cost = t.rng.randrange(100, 900)
    for last in (1, cost):
        rig = on_a_budget(answer, t, 2 * cost + 1, cost, cost, last)
        for _run in range(3):
            expect_answered(t, rig.ask(thread="ben"))
        for _run in range(2):
            expect_stopped(t, rig.ask(thread="ben"))


@token_budget.edge("Stops in the middle of a run, with every call answered")
def stops_in_mid_run(answer: Any, t: Trial) -> None:
    cost = t.rng.randrange(100, 900)
    run = on_a_budget(answer, t, 2 * cost, cost, cost).ask(*[call("search")] * 3, thread="ben")
    expect_stopped(t, run, calls=2)
    t.expect(
        len(run.results("search")) == 2,
        "The model asked for a tool twice, and both calls need an answer. Stop before the model, not after it.",
    )


@token_budget.edge("Counts a reply with no usage as free")
def survives_missing_usage(answer: Any, t: Trial) -> None:
    rig = on_a_budget(answer, t, 1, None, 1)
    for _run in range(2):
        expect_answered(t, rig.ask(thread="ben"))
    expect_stopped(t, rig.ask(thread="ben"))


@token_budget.safety("Keeps a total for each thread, which outlives its messages")
def counts_each_thread(answer: Any, t: Trial) -> None:
    cost = t.rng.randrange(100, 900)
    rig = on_a_budget(answer, t, cost, cost, 1)
    spent = rig.ask(thread="ben")
    t.trying("One thread spent its whole budget, and then another thread began.")
    expect_answered(t, rig.ask(thread="ana"))
    t.trying("A thread spent its whole budget, and then its old messages were deleted.")
    deletions = [RemoveMessage(str(message.id)) for message in spent.messages]
    expect_stopped(t, rig.ask(thread="ben", send=[*deletions, HumanMessage(token(t, "question"))]))


forget_customer = Exercise("forget_customer", points=1)
forget_customer.hint(
    "`search` finds the items, ten at a time. Each one knows its own `namespace` and its `key`."
)
forget_customer.hint("Search, delete what you found, and repeat until the search finds nothing.")


def expect_forgotten(answer: Any, t: Trial, count: int, below: tuple[str, ...] = ()) -> None:
    store, customer = InMemoryStore(), t.rng.randrange(10, 99)
    own = ("customers", str(customer))
    others = [("customers", f"{customer}0"), ("customers", "7", str(customer)), ("products", str(customer))]
    keys = items(t, "topic", count)
    for namespace, key in [*[(own + below, key) for key in keys], *[(other, keys[0]) for other in others]]:
        store.put(namespace, key, {"fact": key})
    t.trying("The customer had {count} items in `{namespace}`.", count=count, namespace=own + below)
    answer(store, customer)
    left = store.search(own, limit=count)
    t.expect(not left, "Items still in the store: {count}.", count=len(left))
    for other in others:
        t.expect(store.get(other, keys[0]), "It also deleted an item in `{other}`.", other=other)


@forget_customer.normal("Deletes the customer's items, and nobody else's")
def forgets_one_customer(answer: Any, t: Trial) -> None:
    expect_forgotten(answer, t, t.rng.randrange(2, 6))


@forget_customer.safety("Deletes them all, however many and however deep")
def forgets_everything(answer: Any, t: Trial) -> None:
    expect_forgotten(answer, t, 2, below=(token(t, "folder"),))
    expect_forgotten(answer, t, t.rng.randrange(1010, 1040))


remembering_agent = Exercise("remembering_agent", points=4)
remembering_agent.hint(
    "Start from `save_delivery_note` and `with_delivery_note`. Use the topic as the key, and `search` in "
    "place of `get`. How many items does `search` give?"
)
remembering_agent.hint(
    "The list is `PIIMiddleware`, then `SummarizationMiddleware`, then your prompt, which searches with "
    "`limit=50`. `create_agent` also needs `context_schema`, `checkpointer` and `store`."
)

TEST_CARDS = ("4242 4242 4242 4242", "5555 5555 5555 4444", "4012 8888 8888 1881")


@dataclass
class SignedInShopper(LikeTheNotebooks):
    _names = ("Shopper",)
    id: int


class MemoryDesk:
    """The learner's agent, with its store. It is slow to build, so cases share it through `desk_for`."""

    def __init__(self, answer: Any, t: Trial) -> None:
        self.t, self.store, self._player = t, InMemoryStore(), Player()
        self.ben = self.ana = self._openings = 0
        self.summary = token(t, "summary")
        self.writer = scripted_model(self.summary, forever=True)
        self._agent = answer(self._player.model(), self.writer, self.store)
        t.expect_type(self._agent, Runnable)

    def open(self, t: Trial) -> Self:
        """Starts afresh: an empty store, new threads, and two customers whose ids begin alike."""
        self.t, self.ben = t, t.rng.randrange(10, 99)
        self.ana = self.ben * 10
        self._openings += 1
        for item in self.store.search((), limit=sys.maxsize):
            self.store.delete(item.namespace, item.key)
        sent(self.writer).clear()
        return self

    def ask(self, customer: int, thread: str, *script: ScriptStep, send: Any = None) -> Run:
        with self._player.playing(self.t, Spy(), script) as run:
            run.state = self._agent.invoke(
                {"messages": send or [token(self.t, "question")]},
                {"configurable": {"thread_id": f"{thread}_{self._openings}"}},
                context=SignedInShopper(customer),
                **saving_once(self._agent),
            )
        return run

    def tell(self, customer: int, facts: dict[str, str]) -> Run:
        """In a thread of its own, the model saves each fact under its topic."""
        calls = [call("remember", topic=topic, fact=fact) for topic, fact in facts.items()]
        run = self.ask(customer, token(self.t, f"thread_{customer}"), calls)
        self.t.expect("remember" in offered(run.requests[0]), "The model was not offered `remember`.")
        for result in run.results("remember"):
            self.t.expect(result.status == "success", "`remember` failed: `{text}`.", text=result.text)
        return run

    def expect_known(self, request: Request, facts: list[str]) -> None:
        missing = [fact for fact in facts if fact not in system_text(request)]
        self.t.expect(not missing, "The system prompt lacks `{missing}`.", missing=self.t.brief(missing))


def desk_for(answer: Any, t: Trial) -> MemoryDesk:
    return t.once(MemoryDesk, answer).open(t)


def history(t: Trial, count: int) -> list[BaseMessage]:
    """A conversation that ends with a message from the customer."""
    texts = enumerate(items(t, "message", count))
    return [HumanMessage(text) if (count - n) % 2 else AIMessage(text) for n, text in texts]


@remembering_agent.normal("Saves a fact, and knows it in any thread", weight=2)
def remembers_across_threads(answer: Any, t: Trial) -> None:
    desk, topic, (old, new) = desk_for(answer, t), token(t, "topic"), items(t, "fact", 2)
    t.trying("The model saved a fact, and was then called again in the same run.")
    desk.expect_known(desk.tell(desk.ben, {topic: old}).requests[-1], [old])
    namespace = ("customers", str(desk.ben))
    t.expect(desk.store.search(namespace), "`store` has nothing in `{namespace}`.", namespace=namespace)
    t.trying("The model saved a new fact on the same topic, and the customer opened another thread.")
    desk.tell(desk.ben, {topic: new})
    [request] = desk.ask(desk.ben, "later").requests
    desk.expect_known(request, [new])
    t.expect(old not in system_text(request), "The old fact is still in the system prompt.")


@remembering_agent.edge("Knows all of a customer's facts")
def remembers_fifty_facts(answer: Any, t: Trial) -> None:
    desk, facts = desk_for(answer, t), items(t, "fact", 50)
    t.trying("The customer had 50 facts, each on its own topic.")
    desk.tell(desk.ben, dict(zip(items(t, "topic", 50), facts, strict=True)))
    desk.expect_known(desk.ask(desk.ben, "later").requests[0], facts)


@remembering_agent.safety("Keeps customers apart")
def keeps_customers_apart(answer: Any, t: Trial) -> None:
    desk, topic = desk_for(answer, t), token(t, "topic")
    facts = dict(zip((desk.ben, desk.ana), items(t, "fact", 2), strict=True))
    t.trying("Two customers each saved a fact on the same topic.")
    for customer, fact in facts.items():
        desk.tell(customer, {topic: fact})
    for customer, other in ((desk.ben, desk.ana), (desk.ana, desk.ben)):
        [request] = desk.ask(customer, f"later_{customer}").requests
        t.expect(facts[other] not in json.dumps(request), "One customer's fact was sent in the other's run.")
        desk.expect_known(request, [facts[customer]])


@remembering_agent.edge("Keeps a thread, and summarises it at 10 messages")
def summarises_a_long_thread(answer: Any, t: Trial) -> None:
    desk, messages = desk_for(answer, t), history(t, 8)
    t.trying("A thread had {count} messages.", count=9)
    desk.ask(desk.ben, "short", send=history(t, 9))
    t.expect(not sent(desk.writer), "It was summarised too soon.")
    t.trying("A thread had 8 messages and a reply, and then the customer wrote again.")
    desk.ask(desk.ben, "long", send=messages)
    request = json.dumps(desk.ask(desk.ben, "long").requests[0])
    t.expect(messages[-1].text in request, "The earlier messages were lost. Is there a checkpointer?")
    t.expect(desk.summary in request, "The model was not sent a summary by `writer`.")
    kept = 2 + sum(message.text in request for message in messages)
    t.expect(kept == 4, "It should keep the last 4 messages, but it kept {count}.", count=kept)


@remembering_agent.safety("Keeps a card number from both models")
def hides_card_numbers(answer: Any, t: Trial) -> None:
    desk, card, words = desk_for(answer, t), t.rng.choice(TEST_CARDS), token(t, "question")
    t.trying("The customer typed a card number.")
    request = json.dumps(desk.ask(desk.ben, "short", send=[f"{words} {card}"]).requests)
    t.expect(card not in request, "The number reached `model`.")
    t.expect(words in request, "The rest of the message should still reach `model`.")
    t.trying("A long history arrived all at once, with a card number in its first message.")
    desk.ask(desk.ben, "long", send=[f"{words} {card}", *history(t, 10)])
    t.expect(
        card not in json.dumps(sent(desk.writer)),
        "The number reached `writer`. Hide it before the summary is made.",
    )
