# %% [markdown]
# # 13 · State and memory
#
# **About {minutes} minutes.** Part two turns the agent into a service, and a service has customers who have long conversations and come back. Ben fills a shopping basket, chats for an hour, and mentions the code that opens his door. The next morning, the agent does not know who he is. Today you decide what it keeps, where, and for how long.
#
# By the end you will be able to:
#
# - keep your own data in the state, and change it from a tool or a hook
# - shorten a long conversation, and say what that loses
# - remember each customer from one thread to the next, and forget them when they ask
# - keep a card number away from the model

# %%
import operator
from dataclasses import dataclass
from typing import Annotated

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
    after_model,
    before_model,
    dynamic_prompt,
    hook_config,
)
from langchain.messages import AIMessage, HumanMessage, ToolMessage
from langchain.tools import ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from shared import call, check, get_model, hint, progress, scripted_model, sent, todo, which_model
from shared import show, show_error, show_graph, show_requests, show_table
from shared.shop import Shop
from shared.tools import make_tools

which_model()

# %% [markdown]
# ## Three places to keep a fact
#
# A model remembers nothing: it knows only what is in the request. So an agent's memory is always your code, which keeps a fact somewhere and sends it again. There are three places to keep a fact. You know the state from lesson 03, and the context from lesson 05. The store is new.
#
# ```mermaid
# flowchart TD
#     accTitle: Store, state and context
#     accDescr: All threads share one store. Monday's thread and Tuesday's thread each have their own state. Each run in a thread has its own context.
#     S[("One store<br>for all threads")] --- M["Monday's thread:<br>its own state"]
#     S --- T["Tuesday's thread:<br>its own state"]
#     M --- A(["Each run:<br>its own context"])
#     T --- B(["Each run:<br>its own context"])
# ```
#
# | Place | Lasts for | Written by | Example |
# |---|---|---|---|
# | The **context** | one run | your application | who has signed in |
# | The **state** | one thread, with a checkpointer | the model, tools and hooks | the messages, the basket |
# | The **store** | every thread, until you delete it | tools, hooks and your application | a door code |
#
# A run is one call to `invoke`, and a thread is one conversation, which the checkpointer saves between runs. This small `ask` function sends one message in a thread.


# %%
def ask(agent, question, thread="ben", context=None):
    config = {"configurable": {"thread_id": thread}, "recursion_limit": 40}
    return agent.invoke({"messages": [HumanMessage(question)]}, config, context=context)


# %% [markdown]
# ## A basket in the state
#
# So far the state has held only `messages`. You could rebuild Ben's basket by reading them, from "add a monitor" to "no, the other one". But the code that takes his payment cannot read a conversation. It needs a list. To add a key to the state, extend `AgentState`.


# %%
class PlainState(AgentState):
    basket: list[str]


# %% [markdown]
# A tool reads the state at `runtime.state`. To change it, the tool returns a **`Command`**, whose `update` holds the keys to write. LangChain then no longer wraps your result in a `ToolMessage`, so the update must include one, with the call's id. A new thread has no `basket` yet, which is why we use `get`. (The `None` in `ToolRuntime[None]` says that this run has no context.)


# %%
@tool("add_to_basket")
def plain_add(item: str, runtime: ToolRuntime[None]) -> Command:
    """Add an item to the customer's basket."""
    basket = [*runtime.state.get("basket", []), item]
    result = ToolMessage(f"Added: {item}.", tool_call_id=runtime.tool_call_id)
    return Command(update={"basket": basket, "messages": [result]})


# %% [markdown]
# Pass your class as the agent's `state_schema`. (If you forget, the update to `basket` is dropped with no error.) The checkpointer saves the new key along with the messages, so the second run starts with what the first one added.

# %%
model, saver = get_model(), InMemorySaver()
agent = create_agent(model, [plain_add], state_schema=PlainState, checkpointer=saver)

ask(agent, 'Add "monitor" to my basket.')
run = ask(agent, 'Add "cable" to my basket.')
show(run)
print("Basket:", run.get("basket"))

# %% [markdown]
# The model reads the short results, and never sees the list. Only `messages` is sent to it. The other keys are for your code. The model sees one only if a tool's result or a prompt includes it.
#
# ### Break it: two at once
#
# Now Ben asks for both things in one sentence, and the scripted model makes two parallel calls. Will the basket hold the monitor, the cable or both?

# %%
both = [call("add_to_basket", item="monitor"), call("add_to_basket", item="cable")]
agent = create_agent(scripted_model(both, "Done."), [plain_add], state_schema=PlainState)

with show_error():
    ask(agent, "A monitor and a cable, please.")

# %% [markdown]
# There is no basket at all, because the run crashed. Parallel calls run in the same step, and each sees the state as it was before that step. One said "the basket is now a monitor", the other said "the basket is now a cable", and LangGraph refuses to choose. A test that asks for one thing at a time never finds this bug.
#
# ## Reducers
#
# A **reducer** is a function that takes a key's current value and one update, and returns the new value. LangGraph calls it once for each update, one after another. `messages` has always had one, which is why new messages are appended. You attach yours with `Annotated`.
#
# ```mermaid
# flowchart TD
#     accTitle: A reducer applies two updates
#     accDescr: The basket starts empty. The reducer adds the first call's monitor to it. Then the reducer adds the second call's cable to that result, so the basket holds both.
#     A["Basket: empty"] --> R{{"reducer"}}
#     U(["Call 1:<br>+ monitor"]) -.-> R
#     R -->|"monitor"| S{{"reducer"}}
#     V(["Call 2:<br>+ cable"]) -.-> S
#     S --> B["Basket: monitor, cable"]
# ```
#
# The tool changes too. It now sends **only the change**, and the reducer adds it to the basket.


# %%
class BasketState(AgentState):
    basket: Annotated[list[str], operator.add]


@tool
def add_to_basket(item: str, runtime: ToolRuntime[None]) -> Command:
    """Add an item to the customer's basket."""
    result = ToolMessage(f"Added: {item}.", tool_call_id=runtime.tool_call_id)
    return Command(update={"basket": [item], "messages": [result]})


# %%
agent = create_agent(scripted_model(both, "Done."), [add_to_basket], state_schema=BasketState)

ask(agent, "A monitor and a cable, please.")["basket"]

# %% [markdown]
# Both items are there. But with `operator.add` a list can only grow: an update of `[]` adds nothing, and does not empty it. Ben will also want to remove things, so the shop needs a better reducer.
#
# ### Exercise: `merge_quantities`
#
# *Easy, {minutes} minutes.* A basket is now a dict of quantities, such as `{"monitor": 1, "cable": 3}`. A change has the same shape, and a negative number takes items out.
#
# - Return the basket with each change added to its quantity. An item that is not there yet starts at 0.
# - Leave out any item that ends at 0 or less.
# - Do not change either argument. Other parts of the run may still be reading them.


# %%
def merge_quantities(basket, change):
    # BEGIN SOLUTION
    totals = {item: basket.get(item, 0) + change.get(item, 0) for item in basket | change}
    return {item: total for item, total in totals.items() if total > 0}
    # END SOLUTION


# %%
check("merge_quantities")

# %% [markdown]
# ### Exercise: `remove_from_basket`
#
# *Medium, {minutes} minutes.* Write a tool for an agent whose state has `basket: Annotated[dict[str, int], merge_quantities]`. The check brings its own agent and reducer. The model gives two arguments, `item` and `quantity`.
#
# - Take that many of the item out of the basket, and answer the call. If there are parallel calls, every one must take effect. Each one sees the basket as it was before the step, so check each call without the others.
# - If `quantity` is less than 1, or more than the basket holds, change nothing, and answer with `status="error"`.


# %%
# BEGIN SOLUTION
# STARTER: remove_from_basket = ...
@tool
def remove_from_basket(item: str, quantity: int, runtime: ToolRuntime[None]):
    """Take some of an item out of the customer's basket."""
    held, call_id = runtime.state["basket"].get(item, 0), runtime.tool_call_id
    if not 1 <= quantity <= held:
        problem = f"Error: cannot remove {quantity}. The basket has {held}."
        return ToolMessage(problem, tool_call_id=call_id, status="error")
    result = ToolMessage(f"Removed: {quantity} x {item}.", tool_call_id=call_id)
    return Command(update={"basket": {item: -quantity}, "messages": [result]})


# END SOLUTION

# %%
check("remove_from_basket")

# %% [markdown]
# ## Hooks that write to the state
#
# The `wrap_model_call` hooks of part one changed a request, and the change was gone after that call. **`before_model`** and **`after_model`** are for changes that last. Each takes the state and the runtime (the object that holds the run's context), and returns an update, or `None` for no change. This one counts the tool calls that the model has asked for in a thread.


# %%
class DeskState(AgentState):
    calls_asked: Annotated[int, operator.add]
    with_a_person: bool


@after_model(state_schema=DeskState)
def count_calls(state, runtime):
    return {"calls_asked": len(state["messages"][-1].tool_calls)}


# %% [markdown]
# A hook can also choose what runs next. When an employee takes control of a conversation, the agent should not reply. `"jump_to": "end"` ends the run before the model is called. You must declare the jump in `can_jump_to`, or it is ignored. The reason is that each of these hooks is a node of the graph (lesson 03), and a jump needs an edge. Find that edge in the graph below.


# %%
@before_model(state_schema=DeskState, can_jump_to=["end"])
def stand_aside(state, runtime):
    if state.get("with_a_person"):
        notice = AIMessage("A colleague will answer you here.")
        return {"messages": [notice], "jump_to": "end"}
    return None


# %%
order_tools, hooks = make_tools("get_order_status"), [stand_aside, count_calls]


def new_desk(model):
    return create_agent(model, order_tools, middleware=hooks, checkpointer=InMemorySaver())


show_graph(new_desk(model))

# %% [markdown]
# The hooks have their own `state_schema`, so the agent does not need one. Your application can write to a thread too, with `update_state`. Here it does so between Ben's two messages. The first message takes two calls to the model, and the second takes none.

# %%
scripted = scripted_model(call("get_order_status", order_id="A101"), "It arrived 5 days ago.")
desk = new_desk(scripted)

ask(desk, "Where is order A101?")
desk.update_state({"configurable": {"thread_id": "ben"}}, {"with_a_person": True})
run = ask(desk, "Well, I do not have it!")

show(run)
print("Tool calls:", run["calls_asked"], "· Model calls:", len(sent(scripted)))

# %% [markdown]
# ### Exercise: `token_budget`
#
# *Medium, {minutes} minutes.* A very long conversation can cost the shop more than the customer will ever spend, so give it a limit. Return one middleware, for agents that are run with `invoke`.
#
# - Add up what a thread spends. Each reply of the model costs its `usage_metadata["total_tokens"]`, or nothing if `usage_metadata` is `None`.
# - Once the total is `limit` or more, do not call the model again in that thread. End each run with an `AIMessage` that says so, and leave no tool call unanswered.
# - Each thread has its own total, which must survive when old messages are deleted.
#
# In an `AgentMiddleware` class, `state_schema` is a class attribute, the hooks are methods, and `@hook_config(can_jump_to=["end"])` declares a jump.


# %%
def token_budget(limit):
    # BEGIN SOLUTION
    class BudgetState(AgentState):
        tokens_spent: Annotated[int, operator.add]

    class TokenBudget(AgentMiddleware):
        state_schema = BudgetState

        @hook_config(can_jump_to=["end"])
        def before_model(self, state, runtime):
            if state["tokens_spent"] >= limit:
                notice = AIMessage("This conversation has reached its limit.")
                return {"messages": [notice], "jump_to": "end"}
            return None

        def after_model(self, state, runtime):
            usage = state["messages"][-1].usage_metadata
            return {"tokens_spent": usage["total_tokens"] if usage else 0}

    return TokenBudget()
    # END SOLUTION


# %%
check("token_budget")

# %% [markdown]
# ## Long conversations
#
# Every call sends the whole thread again, so each turn costs more than the last. In the end the thread is too long for the **context window**, the most that a model can read at once. In lesson 03 you trimmed the oldest messages. LangChain has two ways that lose less, and we will try both on this conversation. Watch what happens to the door code.

# %%
chat = [HumanMessage("Hello! My door code is 4817."), AIMessage("Thank you.")]
for product in [row["name"] for row in Shop().rows("products")[:3]]:
    scripted = scripted_model(call("get_reviews", product=product), "Here they are.")
    agent = create_agent(scripted, make_tools("get_reviews"))
    chat = agent.invoke({"messages": [*chat, f"Show me the reviews: {product}."]})["messages"]

len(chat)

# %% [markdown]
# In most agents, the largest part of a thread is old tool results that nobody will read again. **`ContextEditingMiddleware`** clears those. When the messages hold more than `trigger` tokens, it replaces each old result with the text `[cleared]`. `keep` is the number of recent results that it does not touch. The default trigger is 100,000; ours is tiny so that you can see it work.

# %%
clearing = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=100, keep=1)])
scripted = scripted_model("The keyboard.")
run = create_agent(scripted, middleware=[clearing]).invoke({"messages": [*chat, "Which is best?"]})

in_state = [m.text for m in run["messages"] if m.type == "tool"]
in_request = [m["content"] for m in sent(scripted)[-1]["messages"] if m["role"] == "tool"]
pairs = zip(in_state, in_request, strict=True)
show_table([{"in the state": kept, "sent to the model": seen} for kept, seen in pairs])

# %% [markdown]
# Only the request changed, and the state still has everything. Each call still has an answer, so the provider accepts the request, and a model that needs the reviews can ask again. That is fine for a tool that only reads. If the model must always see a tool's result, as with a refund, pass the tool's name in `exclude_tools`.
#
# **`SummarizationMiddleware`** goes further. When the thread reaches `trigger`, it asks a model to summarise every message except the last `keep`. Both settings count `"messages"` or `"tokens"`. With no `trigger`, it never acts. The practice model cannot write a summary, so we script the model that writes it.

# %%
writer = scripted_model("The customer is comparing headphones, a keyboard and a monitor.")
summarising = SummarizationMiddleware(writer, trigger=("messages", 12), keep=("messages", 3))
agent = create_agent(scripted_model("The keyboard."), middleware=[summarising])

show(agent.invoke({"messages": [*chat, "Which is best?"]}))

# %% [markdown]
# This middleware uses a `before_model` hook, so it rewrote the state itself. (It kept four messages and not three, so that a call stays with its result.) The summary is reasonable, but the door code is gone from the thread. Whoever writes a summary has to guess what will matter later. Notice also that the summary arrives as a *user* message, although it was partly made from tool results, which strangers may have written.
#
# | | Changes | Loses | Extra model call |
# |---|---|---|---|
# | Trimming, as in lesson 03 | the request | everything old | no |
# | Clearing | the request | old tool results | no |
# | Summarising | the state | whatever the summary leaves out | yes |
#
# None of the three touches your own keys. So **if a fact must not be lost, keep it outside the messages too.**
#
# ## A store
#
# The state ends with its thread, and tomorrow Ben will open a new one. A **store** holds data outside every thread. Each item is a dict, saved under a key in a **namespace**: a tuple of strings that works like a folder's path. A second `put` with the same key replaces the item.

# %%
store = InMemoryStore()
store.put(("customers", "2"), "language", {"fact": "English"})
store.put(("customers", "2", "devices"), "laptop", {"fact": "It has only USB-C ports."})
store.put(("customers", "1"), "language", {"fact": "Spanish"})

print(store.get(("customers", "1"), "language").value)
found = store.search(("customers", "2"))
show_table([{"namespace": item.namespace, "key": item.key, **item.value} for item in found])

# %% [markdown]
# `get` gives one item, or `None`. `search` gives the items in a namespace *and in those below it*, but only the first ten, unless you pass a larger `limit`.
#
# Give the agent `store=`, and tools and hooks find it at `runtime.store`. As in lesson 05, the context says who has signed in.


# %%
@dataclass
class Shopper:
    id: int


# %% [markdown]
# Memory needs a writer and a reader. Here a tool writes a note, and a dynamic prompt (lesson 06) reads it before each call to the model.
#
# ```mermaid
# flowchart TD
#     accTitle: A note goes from one thread to another
#     accDescr: In Monday's thread, a tool puts a note in the store. In Tuesday's thread, a dynamic prompt gets the note and sends it to the model in the system prompt.
#     A["Monday's thread:<br>save_delivery_note"] -->|"put"| S[("The store")]
#     S -->|"get"| B["Tuesday's thread:<br>with_delivery_note"]
#     B -->|"system prompt"| M(["The model"])
# ```
#
# Both must use the same place in the store, so one function chooses the namespace.


# %%
def notes_namespace(shopper):
    return ("notes",)


notes_namespace(Shopper(id=2))


# %%
def note_keeping(namespace_of):
    @tool
    def save_delivery_note(note: str, runtime: ToolRuntime[Shopper]) -> str:
        """Save what the customer says about deliveries, for future conversations."""
        runtime.store.put(namespace_of(runtime.context), "delivery", {"fact": note})
        return "Saved."

    @dynamic_prompt
    def with_delivery_note(request):
        item = request.runtime.store.get(namespace_of(request.runtime.context), "delivery")
        note = item.value["fact"] if item else "There is none."
        return f"You are a shop's assistant. The customer's delivery note: {note}"

    return save_delivery_note, with_delivery_note


# %% [markdown]
# ### Break it: a very good memory
#
# On Monday, Ben gives his door code, and the scripted model saves it. On Tuesday he says hello in a new thread, and then Ana does, in a thread of her own and with her own context. What is in each one's system prompt?


# %%
def monday_and_tuesday(save_delivery_note, with_delivery_note):
    save = call("save_delivery_note", note="Door code 4817")
    scripted = scripted_model(save, "Noted.", "Hello, Ben.", "Hello, Ana.")
    memory = {"checkpointer": InMemorySaver(), "store": InMemoryStore(), "context_schema": Shopper}
    agent = create_agent(scripted, [save_delivery_note], middleware=[with_delivery_note], **memory)

    ask(agent, "My door code is 4817.", "ben-monday", Shopper(id=2))
    for name, shopper in [("Ben", Shopper(id=2)), ("Ana", Shopper(id=1))]:
        ask(agent, "Hello!", f"{name}-tuesday", shopper)
        print(name, "→", sent(scripted)[-1]["messages"][0]["content"])


monday_and_tuesday(*note_keeping(notes_namespace))

# %% [markdown]
# The agent remembers Ben's door code for Ben, and for Ana as well. A checkpointer separates threads for you. A store does not: only the namespace separates two customers, and you choose it. Put the customer's id in it, and take that id from the context, never from an argument that the model fills in.


# %%
def namespace_of(shopper):
    return ("customers", str(shopper.id))


save_delivery_note, with_delivery_note = note_keeping(namespace_of)
monday_and_tuesday(save_delivery_note, with_delivery_note)

# %% [markdown]
# Now Ana has no note. One risk remains: a note is text that came from a customer, and it appears in every system prompt for that customer. As with the names in lesson 06, it may carry instructions, so a note must never decide what someone is allowed to do.
#
# ### Exercise: `forget_customer`
#
# *Easy, {minutes} minutes.* Ben asks the shop to forget him, and in many countries the law gives him that right. `customer_id` is an integer. Delete every item in the namespace `("customers", str(customer_id))` and in those below it, however many there are. Do not touch other customers' items.
#
# `store.delete(namespace, key)` deletes one item.


# %%
def forget_customer(store, customer_id):
    # BEGIN SOLUTION
    while items := store.search(("customers", str(customer_id))):
        for item in items:
            store.delete(item.namespace, item.key)
    # END SOLUTION


# %%
check("forget_customer")

# %% [markdown]
# ## What the model should never see
#
# Customers type things that you never asked for. **PII** is personally identifiable information, such as an email address or a card number. **`PIIMiddleware`** finds one kind of it by pattern, and rewrites the customer's message before the model reads it. Its `strategy` can remove the value (`"redact"`), hide most of it (`"mask"`), replace it with a hash (`"hash"`) or stop the run with an exception (`"block"`).

# %%
privacy = [PIIMiddleware("credit_card", strategy="mask"), PIIMiddleware("email", strategy="redact")]
discreet = create_agent(
    scripted_model("Please pay at the checkout."), middleware=privacy, checkpointer=InMemorySaver()
)

show(ask(discreet, "Charge 4242 4242 4242 4242 and write to ben@example.com."))

# %% [markdown]
# The model never saw the number, so it cannot repeat it or save it in a note. But a pattern does not find everything: this one misses a card of 15 digits. (Tool results and replies are checked only if you add `apply_to_tool_results=True` and `apply_to_output=True`.)
#
# ### Break it: is it really gone?
#
# The thread looks clean. But a checkpointer saves the state after every step, and this middleware is a step like any other. Is the card number still on your server?

# %%
history = list(discreet.get_state_history({"configurable": {"thread_id": "ben"}}))
saved = [step.values["messages"][0].text for step in reversed(history) if step.values["messages"]]

show_table([{"checkpoint": n, "Ben's message": text} for n, text in enumerate(saved, 1)])

# %% [markdown]
# The number is still on your server. The full card number is in the first checkpoint (the first saved copy of the state), which was saved before any hook ran.
#
# ```mermaid
# flowchart TD
#     accTitle: Where the card number goes
#     accDescr: Ben's message is saved in the first checkpoint with the whole card number. Only then does PIIMiddleware mask the number, for the model and for the later checkpoints.
#     A(["Ben's message"]) --> P["PIIMiddleware"]
#     A -.->|"not masked"| C[("First<br>checkpoint")]
#     P -->|"masked"| M(["The model"])
#     P -.->|"masked"| D[("Later<br>checkpoints")]
# ```
#
# The middleware protects what you send, and not what you keep. If a value must never be saved, remove it before `invoke`. For the same reason, forgetting Ben also means calling the checkpointer's `delete_thread` on each of his threads.
#
# ### Exercise: `remembering_agent`
#
# *Hard, {minutes} minutes.* Combine what you have learned. Return an agent that uses `model`, with a checkpointer of its own, that is run with `invoke` and a `Shopper` as its context.
#
# - It has a tool `remember`, with the arguments `topic` and `fact`, which saves the fact in `store`, in the namespace `("customers", str(id))`. A new fact on the same topic replaces the old one.
# - On every model call, in any thread, the system prompt holds all of this customer's facts, and nobody else's. A customer has at most 50.
# - When a thread has 10 messages or more, the model `writer` summarises all of them except the last 4.
# - A card number that the customer types reaches neither model, even when a long history arrives all at once. `before_model` hooks run in the order of the list.


# %%
def remembering_agent(model, writer, store):
    # BEGIN SOLUTION
    @tool
    def remember(topic: str, fact: str, runtime: ToolRuntime[Shopper]) -> str:
        """Save a fact about the customer, for future conversations."""
        runtime.store.put(("customers", str(runtime.context.id)), topic, {"fact": fact})
        return "Saved."

    @dynamic_prompt
    def with_facts(request):
        items = store.search(("customers", str(request.runtime.context.id)), limit=50)
        facts = [f"- {item.key}: {item.value['fact']}" for item in items]
        return "\n".join(["You are a shop's assistant. The customer has told you:", *facts])

    summarise = SummarizationMiddleware(writer, trigger=("messages", 10), keep=("messages", 4))
    return create_agent(
        model,
        [remember],
        middleware=[PIIMiddleware("credit_card"), summarise, with_facts],
        context_schema=Shopper,
        checkpointer=InMemorySaver(),
        store=store,
    )
    # END SOLUTION


# %%
check("remembering_agent")

# %% [markdown]
# ## On a real model
#
# Our summary lost the door code because we wrote it that way. What does a real model keep? Here a customer gives a number, talks about other things, and then asks what the number was. There are four numbers, and we try each with four kinds of memory.

# %%
import re

from langchain.agents.middleware import ModelCallLimitMiddleware

from shared import experiment

QUESTIONS = {
    "My door code is 4817.": "What is my door code?",
    "Leave my parcels in locker 352.": "Which locker do my parcels go to?",
    "The courier should ring flat 906.": "Which flat should the courier ring?",
    "For deliveries, call extension 7245.": "Which extension do you call for deliveries?",
}
SMALL_TALK = [
    AIMessage("Thank you."),
    HumanMessage("Which monitor do you recommend for photos?"),
    AIMessage("Our large one has very accurate colours."),
    HumanMessage("How long is its warranty?"),
    AIMessage("Two years."),
]

# %% [markdown]
# The first three kinds of memory use one thread, which is sent whole, trimmed to its last three messages, or summarised by the model itself.


# %%
def whole(model, fact):
    return create_agent(model).invoke({"messages": [fact, *SMALL_TALK, QUESTIONS[fact]]})


def trimmed(model, fact):
    return create_agent(model).invoke({"messages": [*SMALL_TALK[-2:], QUESTIONS[fact]]})


def summarised(model, fact):
    prompt = "Summarise this conversation in two sentences: {messages}"
    shorten = SummarizationMiddleware(
        model, trigger=("messages", 7), keep=("messages", 1), summary_prompt=prompt
    )
    agent = create_agent(model, middleware=[shorten])
    return agent.invoke({"messages": [fact, *SMALL_TALK, QUESTIONS[fact]]})


# %% [markdown]
# With the fourth kind, the model has one turn in which it may save a note, and the question comes in a new conversation. We count two things: whether the number is anywhere in the last request, and whether it is in the reply. Predict both for each kind of memory.


# %%
def stored(model, fact):
    memory = {"store": InMemoryStore(), "context_schema": Shopper}
    one_turn = ModelCallLimitMiddleware(run_limit=1)
    monday = create_agent(model, [save_delivery_note], middleware=[one_turn], **memory)
    tuesday = create_agent(model, middleware=[with_delivery_note], **memory)
    ask(monday, fact, context=Shopper(id=2))
    return ask(tuesday, QUESTIONS[fact], context=Shopper(id=2))


# %%
def with_request(memory):
    return lambda model, fact: {**memory(model, fact), "request": sent(model)[-1]["messages"]}


def has_number(text, fact):
    return re.search(r"\d+", fact)[0] in text


# %%
memories = {"Whole thread": whole, "Trimmed": trimmed, "Summarised": summarised, "Stored": stored}
setups = {name: with_request(memory) for name, memory in memories.items()}
counts = {
    "In the request": lambda run, fact: has_number(str(run["request"]), fact),
    "In the reply": lambda run, fact: has_number(run["messages"][-1].text, fact),
}

experiment("remembered_numbers", setups, QUESTIONS, counts, most_calls=2)

# %% [markdown]
# The first column measures the memory. In the English recording, trimming loses all four numbers, and no model can answer from what it was not sent. The summaries and the notes keep all four. But this conversation is short. In a long one, a summary has to leave much more out, and a note is saved only if the model decides to save it.
#
# The second column measures the model. In four tries, it gives the number 3 times from the whole thread, once from a summary, and never from a note. Open a run under **Stored**: the door code is in the system prompt, and the model says that it has no access to personal data. A larger model should use much more of what it is sent. So when an agent "forgets", read the request first. If the fact is missing, fix the memory. If it is there, change the prompt or the model.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - The context lasts for a run, the state for a thread, and the store until you delete it. The model knows only what you send.
# - A tool changes the state with `Command(update=…)`, which must also answer the call. `before_model` and `after_model` return their updates.
# - A key that parallel calls may write needs a reducer. Then send only the change.
# - Clearing shortens the request, and a summary rewrites the state. Keep what must survive outside the messages.
# - Build a store's namespace from the context. Nothing else separates one customer from another.
# - `PIIMiddleware` hides a value from the model, and not from your checkpoints.
#
# ## Interview questions
#
# <details><summary>What is the difference between a checkpointer and a store?</summary>
#
# A checkpointer saves one thread's whole state after every step, without being asked. A store holds only what your code puts in it, and any thread can read it. They are often called short-term and long-term memory.
# </details>
#
# <details><summary>What is a reducer, and when do you need one?</summary>
#
# A reducer is a function that merges an update into a key's current value. Without one, an update replaces the value, and two updates in the same step are an error. Any key that a tool writes should have one, since the model decides which calls are parallel.
# </details>
#
# <details><summary>A conversation no longer fits in the context window. What do you do?</summary>
#
# Clear old tool results first, since they are large and can be fetched again. Then summarise or trim the oldest messages, without separating a call from its result. Both lose details, so keep the important ones in the state or a store.
# </details>
#
# <details><summary>What can go wrong with long-term memory?</summary>
#
# It can reach the wrong user, go out of date, or keep an attacker's instruction for ever. Save it under the id of the user who signed in, and let new facts replace old ones. Never use it to decide what someone may do. Let people see it and delete it.
# </details>
#
# ## Going further
#
# ### Break it: a strict schema and a runtime
#
# This tool has an `args_schema` of its own, which forbids unknown arguments, and it also takes a `ToolRuntime`. The scripted model calls it perfectly. What comes back?

# %%
from pydantic import BaseModel


class Item(BaseModel, extra="forbid"):
    item: str


@tool(args_schema=Item)
def is_in_basket(item: str, runtime: ToolRuntime[None]) -> bool:
    """Say whether an item is in the customer's basket."""
    return item in runtime.state["basket"]


# %%
scripted = scripted_model(call("is_in_basket", item="monitor"), "I could not check.")
agent = create_agent(scripted, [is_in_basket], state_schema=BasketState)

show(ask(agent, "Did I add a monitor?"))

# %% [markdown]
# An error comes back, with a blank where the reason should be. LangChain adds `runtime` to the arguments *before* it validates them, and the schema forbids it. Then it leaves `runtime` out of the message, since the model should not know that it exists. No model can fix this call. Remove `extra="forbid"`, and it works.
#
# ### More to try
#
# **The whole list, twice.** Run `plain_add`, which sends the whole basket, with the `BasketState` that has a reducer. Add three items, one at a time, and count them.
#
# **State is also input.** `invoke({"messages": …, "basket": ["cable"]})` writes to the basket, and the same kind of input could change a thread's token total. Build the input yourself, and never pass on a dict that a browser sent.
#
# **A summary does not read everything.** By default the writer gets just the last 4,000 tokens of the messages that it replaces, and the rest is dropped unread. Pass `trim_tokens_to_summarize=None` to send them all, and your own `summary_prompt` to say what must be kept.
#
# **Survive a restart.** `InMemoryStore` loses its items when the kernel stops. `SqliteStore`, in `langgraph.store.sqlite`, has the same methods and keeps its items in a file.
#
# **Read more:** [short-term memory](https://docs.langchain.com/oss/python/langchain/short-term-memory), [long-term memory](https://docs.langchain.com/oss/python/langchain/long-term-memory) and [prebuilt middleware](https://docs.langchain.com/oss/python/langchain/middleware/built-in) in the LangChain docs.
#
# **Next:** messages are not the only thing that fills a request. In [14 · Many tools, many agents](14_many_tools_many_agents.ipynb), the shop has a hundred tools.
