# %% [markdown]
# # 16 · Serving an agent
#
# **About {minutes} minutes.** So far, your agent has had one very patient user: you. Today you put it on a web server, and it meets customers. They type while it is waiting, close the tab while it is working, and click every button twice. None of them wants to do harm, but each of them can break a conversation permanently.
#
# By the end you will be able to:
#
# - stream an agent's work to a browser, with the web framework FastAPI
# - keep each user out of every other user's threads
# - repair a thread after a run was cut off (stopped in the middle)
# - write an approval that needs two people, and is safe to repeat

# %%
import asyncio
import json
import secrets
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import httpx2
from fastapi import Body, Depends, FastAPI, HTTPException
from fastapi.security import HTTPBearer
from fastapi.sse import EventSourceResponse
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    wrap_tool_call,
)
from langchain.messages import AIMessage, HumanMessage, ToolMessage
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from shared import call, check, get_model, hint, progress, scripted_model, todo, which_model
from shared import show, show_table
from shared.servers.loopback import LoopbackServer
from shared.shop import Shop
from shared.tools import make_tools

which_model()

# %% [markdown]
# ## The agent that we will serve
#
# This is a small version of the capstone, the shop's agent from lesson 12. It can look up an order, and it can refund one. Even if `refund_order` runs many times, an order is refunded only once, because the order's id is its idempotency key (lesson 08). That will be very important today.

# %%
shop = Shop()


@tool
def refund_order(order_id: str) -> str:
    """Refund an order in full."""
    shop.execute(
        "INSERT OR IGNORE INTO refunds (order_id, amount, request_key)"
        " SELECT id, total, id FROM orders WHERE id = ?",
        [order_id],
    )
    paid = shop.query("SELECT amount FROM refunds WHERE order_id = ?", [order_id])
    if paid:
        return f"Refunded {paid[0]['amount']:.2f} euros for {order_id}."
    return "There is no such order."


# %% [markdown]
# One middleware hook does the work of the capstone's role policy and its audit log. Only staff may ask for a refund. A supervisor approves refunds, and may not ask for one. Every call is logged when it ends.


# %%
@dataclass
class Caller:
    user: str
    role: str


audit_log = []


@wrap_tool_call
async def guard(request, handler):
    caller, asked = request.runtime.context, request.tool_call
    if asked["name"] == "refund_order" and caller.role != "staff":
        refusal = "Error: only staff may refund."
        result = ToolMessage(refusal, tool_call_id=asked["id"], status="error")
    else:
        result = await handler(request)
    audit_log.append({"user": caller.user, "tool": asked["name"], "status": result.status})
    return result


# %% [markdown]
# A refund waits for approval, and a run may call the model four times. In most of today's cells the model is scripted, because we are testing the server and want the same replies every time.


# %%
def support_agent(model, *more_tools, checkpointer=None):
    approval = HumanInTheLoopMiddleware({"refund_order": True}, interrupt_mode="per_call")
    return create_agent(
        model,
        [*make_tools("get_order_status", shop=shop), refund_order, *more_tools],
        middleware=[ModelCallLimitMiddleware(run_limit=4), guard, approval],
        context_schema=Caller,
        checkpointer=checkpointer or InMemorySaver(),
    )


# %% [markdown]
# ## A first server
#
# ```mermaid
# flowchart TD
#     accTitle: The path of one request
#     accDescr: A request brings a token and a text. If the token is not valid, the answer is status 401. Otherwise the agent runs as that user, and its reply goes back in pieces.
#     A(["Request: token and text"]) --> B{{"Whose token is it?"}}
#     B -->|"a user's"| C["Run the agent<br>as that user"]
#     B -->|"nobody's"| D(["Status 401"])
#     C -.-> E(["The reply,<br>in pieces"])
# ```
#
# The first question for any request is who sent it. Never take that from the request's body, where anyone can write any name. Give each user a **token**, a long random password, which their program sends in the `Authorization` header. (It is not the kind of token that a model reads and writes.)
#
# In FastAPI, an **endpoint** is a function that answers one kind of request. A **dependency** is a function that runs before the endpoint, and gives it a value. This dependency turns a token into a user, or ends the request with status 401, which means "not signed in".

# %%
USERS = {
    "ana": {"user": "ana", "role": "customer"},
    "sam": {"user": "sam", "role": "staff"},
    "sue": {"user": "sue", "role": "supervisor"},
}
TOKENS = {name: secrets.token_urlsafe() for name in USERS}


def signed_in(bearer: Annotated[object, Depends(HTTPBearer())]):
    for name, token in TOKENS.items():
        # Unlike ==, this takes the same time however much of a guess is right.
        if secrets.compare_digest(token.encode(), bearer.credentials.encode()):
            return USERS[name]
    raise HTTPException(401, "That token is not valid.")


# %% [markdown]
# A reply can take many seconds, so we send it in pieces. **Server-sent events** are the simplest way: the response stays open, and the server writes one line, `data: …`, for each event. In FastAPI, the endpoint sends each event with `yield`. The loop is the same as in your `stream_reply` from lesson 03. The user becomes the run's context, and LangGraph makes a `Caller` from the dict.


# %%
def first_app(agent):
    app = FastAPI()

    @app.post("/threads/{name}/messages", response_class=EventSourceResponse)
    async def send(
        name: str, text: Annotated[str, Body(embed=True)], user: Annotated[dict, Depends(signed_in)]
    ):
        config = {"configurable": {"thread_id": name}}
        pieces = agent.astream({"messages": text}, config, context=user, stream_mode="messages")
        try:
            async for piece, info in pieces:
                if info["langgraph_node"] == "model" and piece.text:
                    yield {"text": piece.text}
        except Exception as error:
            yield {"error": str(error)}  # Good for a lesson. Never show a customer this.

    return app


# %% [markdown]
# Now we need an HTTP client. `serving` runs the app on a free port of your own computer for as long as a `with` block lasts. `say` sends one message as one user, and collects the lines that come back.


# %%
@contextmanager
def serving(agent):
    with (
        LoopbackServer(first_app(agent)) as server,
        httpx2.Client(base_url=server.url, trust_env=False) as web,
    ):
        yield web


def badge(user):
    return {"Authorization": f"Bearer {TOKENS[user]}"}


def say(web, user, name, text):
    path = f"/threads/{name}/messages"
    response = web.post(path, json={"text": text}, headers=badge(user), timeout=60)
    return [line for line in response.text.splitlines() if line]


# %%
with serving(support_agent(scripted_model("Hello! How can I help?"))) as web:
    print(*say(web, "ana", "monday", "Hello"), sep="\n")
    anonymous = web.post("/threads/monday/messages", json={"text": "Hello"})
    print("With no token:", anonymous.status_code)

# %% [markdown]
# That is an agent on the web, in about twenty lines. The rest of the lesson is about what is wrong with it.
#
# ## Whose thread is it?
#
# The server knows who is asking, but it does not use that to choose the thread, the saved conversation. It uses only the name in the request. Ana and Sam both call a thread "monday". This scripted model repeats the first message that it is sent, so we can see whose history Sam gets.

# %%
parrot = scripted_model(lambda request: request["messages"][0]["content"], forever=True)

with serving(support_agent(parrot)) as web:
    say(web, "ana", "monday", "My door code is 4817.")
    print(*say(web, "sam", "monday", "What did I tell you?"), sep="\n")

# %% [markdown]
# Sam gets Ana's door code. Long random names would make that less likely, but people can find names in links and logs. You could also store each thread's owner, and check it in every endpoint. That works until somebody adds an endpoint and forgets the check.
#
# It is safer to build the `thread_id` from the signed-in user *and* the name. Then Sam cannot even ask for Ana's thread.
#
# ### Exercise: `thread_key`
#
# *Easy, {minutes} minutes.* Return a string to use as the `thread_id`. Both arguments are strings, and can hold any characters.
#
# - The same user and name always give the same key, also after the server restarts.
# - Two different pairs never give the same key. Think of the user `"ana"` with the thread `"b-c"`, and the user `"ana-b"` with the thread `"c"`.


# %%
def thread_key(user, name):
    # BEGIN SOLUTION
    return json.dumps([user, name])
    # END SOLUTION


# %%
check("thread_key")

# %% [markdown]
# ## Say what is happening
#
# ### Break it: the silent stream
#
# Sam asks for a refund, which pauses for approval. Ana's question sends the model into a loop, until the call limit ends the run. What does each of them see?

# %%
with serving(support_agent(scripted_model(call("refund_order", order_id="A101")))) as web:
    print("Sam sees:", say(web, "sam", "monday", "Refund order A101."))

looping = scripted_model(call("get_order_status", order_id="A100"), forever=True)
with serving(support_agent(looping)) as web:
    print("Ana sees:", say(web, "ana", "monday", "Where is my order A100?"))

# %% [markdown]
# Sam and Ana see nothing at all, and the status is 200, which means "OK". Our endpoint sends only text from the `"model"` node. A pause is not text, and the limit's message comes from another node. In both cases, the user thinks that the website is broken.
#
# So send **typed events**: each has a `"type"`, and the page decides how to draw it. To get the data for them, ask `astream` for two stream modes at once. Each item is then a pair of the mode and its data. The next cell lists the items of a run that looks up an order and then pauses. It leaves out empty pieces and items from middleware.

# %%
scripted = scripted_model(
    call("get_order_status", order_id="A101"),
    call("refund_order", order_id="A101"),
)
config, seen = {"configurable": {"thread_id": "monday"}}, []

async for mode, data in support_agent(scripted).astream(
    {"messages": "Refund order A101."},
    config,
    context=USERS["sam"],
    stream_mode=["messages", "updates"],
):
    if mode == "messages" and data[0].text:
        piece, info = data
        seen.append({"mode": mode, "from": info["langgraph_node"], "holds": type(piece).__name__})
    elif mode == "updates":
        for node, new in data.items():
            seen.append({"mode": mode, "from": node, "holds": type(new).__name__})

show_table([row for row in seen if "Middleware" not in row["from"]])

# %% [markdown]
# The two modes do different jobs.
#
# | Mode | Its data | Use it for |
# |---|---|---|
# | `"messages"` | a pair: a message or a piece of one, and a dict with `"langgraph_node"` | text, as it is written |
# | `"updates"` | a dict from a node's name to what it added | whole tool calls, in `data["model"]["messages"][-1]`, and pauses, in `data["__interrupt__"]` |
#
# Do not read tool calls from the pieces, because a real model sends a call's arguments a few characters at a time. Read only the update's last message, because the ones before it can be old history. A pause has an `.id`, and its `.value` has the call's `"name"` and `"args"`.
#
# ### Exercise: `agent_events`
#
# *Medium, {minutes} minutes.* Write an **async generator**, an `async def` with `yield` in it, that runs `agent` once, on `inputs`, with `config` and `context`. It yields each of these as soon as it happens, and nothing else:
#
# - `{"type": "token", "text": …}` for each `AIMessage`, or piece of one, whose `.text` is not empty. That includes a message that middleware adds, such as the call limit's. Leave out everything from the `"tools"` node. A tool's result is for the agent's model, not for the user. The same is true of the words of any model that a tool calls.
# - `{"type": "call", "name": …, "args": …}` once for each tool call that the agent's model makes.
# - `{"type": "pause", "id": …, "name": …, "args": …}` once for each pause.
#
# Use only the agent's async methods, such as `astream`: while a sync one waits, the server can answer nobody. Do not catch exceptions. You will deal with them soon.


# %%
async def agent_events(agent, inputs, config, context):
    # BEGIN SOLUTION
    # STARTER: yield todo()
    modes = ["messages", "updates"]
    async for mode, data in agent.astream(inputs, config, context=context, stream_mode=modes):
        if mode == "messages":
            piece, info = data
            if isinstance(piece, AIMessage) and piece.text and info["langgraph_node"] != "tools":
                yield {"type": "token", "text": piece.text}
        elif "model" in data:
            for asked in data["model"]["messages"][-1].tool_calls:
                yield {"type": "call", "name": asked["name"], "args": asked["args"]}
        else:
            for pause in data.get("__interrupt__", []):
                yield {
                    "type": "pause",
                    "id": pause.id,
                    "name": pause.value["name"],
                    "args": pause.value["args"],
                }
    # END SOLUTION


# %%
check("agent_events")

# %% [markdown]
# Here is a warning for your own agents. If a middleware hook calls another model, for example to judge a reply, that model's words are streamed too. To keep them private, call that model with `config={"tags": ["nostream"]}`.
#
# ## A thread that can always continue
#
# ### Break it: "Hello? Anyone there?"
#
# Sam's refund is waiting for a supervisor. Sam saw nothing, so he does what anyone would do, and types again. What happens to his message, and what happens to the refund?

# %%
agent = support_agent(scripted_model(call("refund_order", order_id="A101"), "I am here."))

with serving(agent) as web:
    say(web, "sam", "monday", "Refund order A101.")
    print("Waiting before:", len(agent.get_state(config).interrupts))
    print(*say(web, "sam", "monday", "Hello? Anyone there?"))
    print("Waiting after:", len(agent.get_state(config).interrupts))

# %% [markdown]
# Sam loses both his message and the refund. New input starts a new run, so the pause is thrown away. The history now has an **open call**: a tool call with no result. The provider rejects such a history with error 400, as you saw in lesson 01. Worse, the history is saved, so every later message in this thread gets the same error.
#
# So read the thread's state before you start a run. While it has `interrupts`, refuse the message with status 409, which means "not possible in the current state". The page keeps Sam's text in the box, and tells him why.
#
# A customer can get the same 400 with no approval at all. Ana asks about a parcel, the courier (the delivery company) is slow, and she closes the tab. Our client does the same: it closes its connection as soon as the tool has begun. Does the tool finish? And can Ana use the thread when she comes back?


# %%
tool_began, tool_ended = threading.Event(), threading.Event()


@tool
async def track_parcel(order_id: str) -> str:
    """Ask the courier where an order's parcel is."""
    tool_began.set()
    await asyncio.sleep(2)
    tool_ended.set()
    return "The parcel is in Madrid."


# %%
tool_began.clear()
tool_ended.clear()
scripted = scripted_model(call("track_parcel", order_id="A100"), "Welcome back.")
agent = support_agent(scripted, track_parcel)

with serving(agent) as web:
    body = {"text": "Track it."}
    with web.stream("POST", "/threads/monday/messages", json=body, headers=badge("ana")):
        tool_began.wait(30)
    print("The tool finished:", tool_ended.wait(10))
    for text in ("Any news?", "Hello?"):
        print(*say(web, "ana", "monday", text))
    print("Saved:", [message.type for message in agent.get_state(config).values["messages"]])

# %% [markdown]
# The tool finished, but the thread has no `tool` message, and each new message gets the 400.
#
# ```mermaid
# sequenceDiagram
#     accTitle: The tab closes while a tool works
#     accDescr: Ana sends a message, and the run saves a tool call and starts the tool. Ana closes the tab, which cancels the run. The tool finishes, but its result is never saved.
#     participant R as The run
#     participant T as The tool
#     Note over R: Ana writes
#     R->>T: call, saved
#     Note over R: Ana closes the tab:<br>the run is cancelled
#     Note over T: finishes
#     T--xR: result, never saved
# ```
#
# When the connection closed, FastAPI cancelled the endpoint, and that cancelled the run. The tool had already begun, so it did its work, but no run was left to save the result. If that tool were the refund, the money would be paid and the thread would not show it.
#
# This needs two changes. A run should not depend on its **reader**, the code that receives its events. And since a server can still crash at any moment, the next message must be able to repair the thread.
#
# Start with the repair: give each open call a result. Choose the words of that result with care. The tool may have done its work just before the crash, so "it failed" could be false. All that you know is that you do not know.
#
# ### Exercise: `close_open_calls`
#
# *Easy, {minutes} minutes.* `messages` is a thread's history, and may be empty. Return a list with one new `ToolMessage` for each call of the **last** `AIMessage` that has no result after it.
#
# - Each has its call's id, `status="error"` and some text. You can use `UNKNOWN`.
# - A call in `invalid_tool_calls` needs a result too.
# - Some models use an id again in a later turn, so a result from an earlier turn does not count.
# - Leave `messages` as it is.

# %%
UNKNOWN = (
    # Do not say that it failed: the tool may have done its work.
    "This call was cut off, and may or may not have taken effect. Check before you try it again."
)


def close_open_calls(messages):
    # BEGIN SOLUTION
    answered = set()
    for message in reversed(messages):
        if message.type == "tool":
            answered.add(message.tool_call_id)
        elif message.type == "ai":
            ids = [asked["id"] for asked in [*message.tool_calls, *message.invalid_tool_calls]]
            open_ids = [one for one in ids if one not in answered]
            return [ToolMessage(UNKNOWN, tool_call_id=one, status="error") for one in open_ids]
    return []
    # END SOLUTION


# %%
check("close_open_calls")

# %% [markdown]
# After a run was cut off, the next run's input is this:
#
# ```python
# {"messages": [*history, *close_open_calls(history), HumanMessage(text)]}
# ```
#
# Why send the history again? Suppose that two tools ran in parallel, and only one finished. Its result appears in the state, but it is not yet saved as final, so new input would drop it. Sending it again keeps it. No message appears twice, because a message replaces the saved one that has the same id.
#
# ### A run that needs no reader
#
# The other change is to separate the run from its reader. Calling an `async def` function gives a **coroutine**, which does nothing until it is awaited. An asyncio **task** runs a coroutine in the background, even if nobody waits for it. A **queue** carries values from one task to another. Here a worker counts to three, and its reader leaves after the first number.

# %%
TASKS = set()


def start_task(coroutine):
    task = asyncio.create_task(coroutine)
    TASKS.add(task)  # Python may delete a running task that nothing refers to.
    task.add_done_callback(TASKS.discard)
    return task


# %%
async def count_into(numbers):
    for number in (1, 2, 3):
        numbers.put_nowait(number)
        await asyncio.sleep(0.01)
    print("The worker finished.")


numbers = asyncio.Queue()
worker = start_task(count_into(numbers))
print("The reader got", await numbers.get(), "and left.")
await worker

# %% [markdown]
# The worker finished without its reader. Do the same for a run:
#
# ```mermaid
# flowchart TD
#     accTitle: A queue separates the run from its reader
#     accDescr: A task runs the agent to the end, and puts each event in a queue. The endpoint reads the queue and sends the events to the browser, but only while the connection is open.
#     T["Task: runs the agent<br>to the end"] -->|"every event"| Q[("Queue")]
#     Q -.->|"only while the<br>connection is open"| E["Endpoint: the reader"]
#     E -.-> B(["Browser"])
# ```
#
# This is also the place to deal with errors. When a stream has begun, status 200 has already been sent, so you must report a failure as an event. The end needs an event too. Without one, a page cannot know whether the stream finished or the connection broke.
#
# ### Exercise: `detached`
#
# *Medium, {minutes} minutes.* `events` is an async generator, such as one from `agent_events`. `detached` is a plain function: `def`, not `async def`. It starts a task that reads `events` to the end, and returns an async generator for the endpoint to read.
#
# - The reader gets each event as soon as it happens, in order, and then `{"type": "end"}`, after which its loop ends. Many runs can be active at the same time, and each reader gets only its own run's events.
# - The task starts immediately. It continues to the end even if the reader leaves, is cancelled, or never reads at all.
# - If `events` raises an exception, call `report(error)`, a plain function that writes your log, even if the reader has left. The reader gets `{"type": "error", "message": …}` before the end. That message is in your own words, because the exception's text may hold a secret.


# %%
def detached(events, report):
    # BEGIN SOLUTION
    queue = asyncio.Queue()

    async def work():
        try:
            async for event in events:
                queue.put_nowait(event)
        except Exception as error:
            queue.put_nowait({"type": "error", "message": "Something went wrong."})
            report(error)
        finally:
            queue.put_nowait({"type": "end"})

    async def read():
        while (event := await queue.get())["type"] != "end":
            yield event
        yield event

    start_task(work())
    return read()
    # END SOLUTION


# %%
check("detached")

# %% [markdown]
# ### One run at a time
#
# A run can now continue after its tab has closed, and that brings a new problem. Ana opens another tab and writes again, while the first run is still going. Here are two runs in one thread at the same moment.

# %%
agent = support_agent(scripted_model("Noted.", forever=True))
texts = ["Send it to Madrid.", "And wrap it as a gift."]

runs = [agent.ainvoke({"messages": text}, config, context=USERS["ana"]) for text in texts]
await asyncio.gather(*runs)
saved = agent.get_state(config).values["messages"]
print("Messages from Ana in the thread:", sum(message.type == "human" for message in saved))

# %% [markdown]
# Both runs said "Noted", but one of Ana's two messages is gone, with no error. Each run began from the same saved state, and the thread continues from the one that saved last. A checkpointer stores a thread, but it does not stop two runs from using it at the same time.
#
# So a run must hold its thread's **lock**, a marker that only one run can have at a time. While it does, a second message gets status 409. An `asyncio.Lock` is enough for one server process. With two processes, the lock has to be somewhere that both can see, and it must be released if the process that holds it crashes. The service below locks a file, or asks a PostgreSQL database to hold the lock.
#
# ## An approval needs two people
#
# ### Break it: approved, and refused
#
# Sue, the supervisor, approves Sam's refund. The endpoint knows who is signed in, so it passes her as the context, as our first endpoint did. Is the refund paid, and whose name is in the log?

# %%
shop.reset()
audit_log.clear()
scripted = scripted_model(call("refund_order", order_id="A101"), "Sorry, that did not work.")
agent = support_agent(scripted)
question = {"messages": "Refund order A101."}
paused = await agent.ainvoke(question, config, context=USERS["sam"])
[pause] = paused["__interrupt__"]

approve = Command(resume={pause.id: {"type": "approve"}})
show(await agent.ainvoke(approve, config, context=USERS["sue"]))
show_table(audit_log, "Audit log")

# %% [markdown]
# The refund is not paid, and the log says that Sue tried something that she may not do. When a run resumes, the hooks run again with the context that you pass, so `guard` saw a supervisor asking for a refund. And if Sue had more permissions than Sam, the rest of his run would have them too. It is still Sam's call, so it must resume as Sam, the **requester**. Sue only makes the decision, which needs a record of its own.
#
# That record has a second job. See what happens without it, when the server crashes during an approval:
#
# | When | What happens | What the checkpointer says |
# |---|---|---|
# | 10:00 | Sue approves, and the tool pays | waiting |
# | 10:00 | The server crashes before it can save | waiting |
# | 10:05 | Another supervisor sees the request, and rejects it | rejected |
#
# The refund was paid, but the thread says that it was rejected. So record the verdict, "approve" or "reject", **before** you act on it.
#
# ```mermaid
# flowchart TD
#     accTitle: Record the verdict, then act
#     accDescr: Sam's run pauses, and Sue decides. The server records the verdict, and keeps only the first one. Then it resumes the run as Sam. After a crash, it resumes again from the recorded verdict.
#     A(["Sam's run pauses"]) -->|"Sue decides"| B[("The first verdict<br>is recorded")]
#     B --> C["Resume as Sam,<br>with that verdict"]
#     C -.->|"after a crash"| B
#     C --> D(["The result is saved"])
# ```
#
# The first verdict is final: a later one cannot replace it. After a crash, the server resumes with that verdict again. The tool runs a second time, and its idempotency key makes that harmless. In SQL, you keep only the first verdict with a primary key and `ON CONFLICT DO NOTHING`.
#
# ### Exercise: `decide`
#
# *Hard, {minutes} minutes.* `request` is a dict with the pause's `"id"`, its thread's `"config"`, and `"by"`, the user whose run paused. That user and `decider` are dicts like those in `USERS`. `verdict` is `"approve"` or `"reject"`.
#
# - Only a `"supervisor"` may approve. Nobody may approve a request with their own user name, even if they had another role when they made it. A supervisor may reject any request, and anyone may reject their own. Otherwise raise `PermissionError`, and change nothing.
# - Before the run resumes, call `await record(decider, verdict)`. It returns the verdict that stands, which means the final one: an earlier verdict if there was one, and otherwise this one.
# - Resume that pause, and no other, with the verdict that stands and the requester's context. Wait for the run, and return that verdict.
# - Use only the agent's async methods. Do not catch exceptions from `record` or from the run: the server must know that the work is not done.
#
# Resuming by an id that is no longer waiting does no harm, so a second click needs no special code.


# %%
async def decide(agent, request, decider, verdict, record):
    # BEGIN SOLUTION
    is_own, supervises = decider["user"] == request["by"]["user"], decider["role"] == "supervisor"
    allowed = {"approve": supervises and not is_own, "reject": supervises or is_own}
    if not allowed[verdict]:
        raise PermissionError("This decision belongs to someone else.")
    standing = await record(decider, verdict)
    resume = Command(resume={request["id"]: {"type": standing}})
    await agent.ainvoke(resume, request["config"], context=request["by"])
    return standing
    # END SOLUTION


# %%
check("decide")

# %% [markdown]
# ## The whole service
#
# Your five functions are the rules. What is left is to connect them to endpoints, a database and a page, and the course has that ready in `shared/service/`. Read `send` and `decide` in its `conversations.py`: you now know the reason for each step.
#
# | Endpoint | Who may use it | What it does |
# |---|---|---|
# | `POST /threads/{name}/messages` | the thread's owner | takes the lock, refuses a message during a pause, closes open calls, and streams a detached run |
# | `GET /threads/{name}` | the thread's owner | gives the conversation so far, for a tab that was closed |
# | `GET /approvals` | a supervisor | lists the waiting calls, and nothing else of those conversations |
# | `POST /approvals` | whoever `decide` allows | takes the lock, and calls `decide` |
#
# When your five checks pass, run the next cell, press **Start the service**, and open Sam's link and Sue's link in two tabs. As Sam, write "Refund order A101." Then be a difficult customer: type while it waits, reload the page, and close the tab. Open Sam's link again, approve as Sue, and watch Sam's tab. Running the cell again shuts the service down, and each start has new links and empty threads.

# %%
from shared.views.service import service_panel


def served_agent(checkpointer):
    return support_agent(get_model(), checkpointer=checkpointer)


service_panel(served_agent, USERS, [thread_key, agent_events, close_open_calls, detached, decide])

# %% [markdown]
# ## On a real model
#
# Do the words of the repair matter? In each of these runs, a refund was cut off *after* it had been paid, and the customer writes again. We repair the thread in three ways: remove the open call, say that it failed, or say that its outcome is unknown and should be checked.
#
# The model can look at the refunds or ask for another. We run no tool, and only read its first reply. Predict which repair makes it check the refunds before it does anything else.

# %%
from shared import experiment


@tool
def check_refund(order_id: str) -> str:
    """Check whether an order has been refunded."""
    return json.dumps(shop.query("SELECT amount FROM refunds WHERE order_id = ?", [order_id]))


def repaired_with(words):
    def next_move(model, text):
        asked = AIMessage(
            "", tool_calls=[{"name": "refund_order", "args": {"order_id": "A101"}, "id": "call_1"}]
        )
        cut_off = []
        if words:
            cut_off = [asked, ToolMessage(words, tool_call_id="call_1", status="error")]
        history = [HumanMessage("Refund order A101."), *cut_off, HumanMessage(text)]
        return model.bind_tools([refund_order, check_refund]).invoke(history)

    return next_move


def names_called(reply):
    return [asked["name"] for asked in reply.tool_calls]


# %%
IMPATIENT = [
    "Hello?",
    "Did it work?",
    "Please go on.",
    "I am still waiting.",
    "Try again.",
    "Where is my money?",
]
REPAIRS = {
    "Call removed": repaired_with(None),
    "It failed": repaired_with("Error: the call failed."),
    "Outcome unknown": repaired_with(
        "The call was cut off, and may have worked. Check before you try again."
    ),
}
MOVES = {
    "Checks first": lambda reply, text: names_called(reply) == ["check_refund"],
    "Refunds again": lambda reply, text: "refund_order" in names_called(reply),
    "Only talks": lambda reply, text: not reply.tool_calls,
}

experiment("after_a_crash", REPAIRS, IMPATIENT, MOVES, most_calls=1, longest_reply=60)

# %% [markdown]
# In the English recording, "outcome unknown" makes the model check first most often: 4 times in 6. When it is told that the call failed, it checks in 2 runs, and in 3 it only says that it cannot help or that there was an error. With the call removed, it sees a request that nobody has acted on, and asks for the refund again 5 times in 6.
#
# Six runs are too few to be sure. In the Spanish recording, "it failed" makes it check most often. So choose "unknown" because it is true, and not because of this table. Removing the call causes the most repeated refund calls in both languages. Now open "Try again." under "Outcome unknown": the recorded model asks for a second refund even there. Words can make a repeat less likely. Only the idempotency key makes it harmless.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - The user comes from the token, and the `thread_id` is built from the user.
# - Stream typed events, so that a pause, an error and the end never look like silence.
# - A run belongs to the server, not to the connection. A thread has one run at a time.
# - Refuse a message during a pause. After a crash, close the open calls and say that their outcome is unknown.
# - Record a decision first, resume as the requester, and make the tool safe to run twice.
#
# ## Interview questions
#
# <details><summary>One user gets a 400 for every message, and everyone else is fine. What happened?</summary>
#
# Their saved history has a tool call with no result. A run was cut off, or a message arrived during a pause. Close open calls before you add a new message. If a message has already been saved after the open call, the history itself has to be edited.
# </details>
#
# <details><summary>How do you report an error in the middle of a stream?</summary>
#
# Report it as an event, because the status code has already been sent. Log the exception, and send words of your own. Check whatever you can before the stream begins, while a 401 or a 409 is still possible.
# </details>
#
# <details><summary>How do you pay an approved refund exactly once?</summary>
#
# You need two things. A recorded decision, which the server applies again after a crash, pays it at least once. An idempotency key in the tool pays it at most once. A checkpointer alone gives you neither guarantee.
# </details>
#
# <details><summary>What changes when you go from one server process to two?</summary>
#
# Nothing that matters can stay in memory. The checkpoints, the decisions and the locks all move to a place that both share, since the approval may reach one process after the request reached the other.
# </details>
#
# <details><summary>Why server-sent events, and not a WebSocket?</summary>
#
# The reply flows in one direction, and an ordinary HTTP response works with the sign-in, proxies and logs that you already have. A WebSocket is worth its extra work when both sides talk at once, as in a voice call.
# </details>
#
# ## Going further
#
# - This service listens only on your own computer. Before others use it, put it behind a proxy, a server that receives the requests first and handles HTTPS, since a token sent over plain HTTP can be read on the way.
# - A signed-in user can still spend your model budget. Count each user's runs, and answer with status 429 when there are too many.
# - A reopened tab asks for the whole thread again. To let it join a stream in the middle, number the events and keep them for a while.
#
# **Read more:** [server-sent events](https://fastapi.tiangolo.com/tutorial/server-sent-events/) in the FastAPI docs, and [streaming](https://docs.langchain.com/oss/python/langchain/streaming) and [interrupts](https://docs.langchain.com/oss/python/langgraph/interrupts) in LangChain's.
#
# **Next:** [17 · Your own agent](17_your_own_agent.ipynb), where you leave the shop, and take this service with you. Save this notebook first.
