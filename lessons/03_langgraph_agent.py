# %% [markdown]
# # 03 · The agent as a graph
#
# **About {minutes} minutes.** "Can I return order A102?" To answer that, an agent has to find the order, read the policy and compare the two. Then the customer writes again, and expects to be remembered. Today you rebuild the loop from lesson 01 in **LangGraph**, the library that runs LangChain's agents. It adds memory, and shows the reply as it is written. You finish with a support agent that runs outside this notebook.
#
# By the end you will be able to:
#
# - build an agent from nodes and edges, and say what `create_agent` does for you
# - stream its reply, and remember each customer's conversation
# - keep it running when a tool fails, a model loops or the history grows long
# - choose between an agent and a fixed flow

# %%
import re

from langchain.agents import create_agent
from langchain.messages import AIMessage, HumanMessage, SystemMessage, trim_messages
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from shared import call, check, get_model, hint, progress, scripted_model, sent, todo, which_model
from shared import show, show_error, show_graph, show_requests, show_table
from shared.tools import get_order_status, get_return_policy

which_model()

# %% [markdown]
# ## State, nodes and edges
#
# Start with no model at all. A **graph** is a program made of steps, with arrows that say which step comes next. It passes one dict from step to step: its **state**. Our state is `MessagesState`, which has a single key, `"messages"`. Each step is a **node**: a function that receives the state and returns only what is new. LangGraph appends those messages to the list for you.
#
# ```mermaid
# flowchart TD
#     accTitle: The state grows at each node
#     accDescr: The state starts with the question. The node look_up adds the order's status, and the node quote_policy adds the return policy. The last state holds all three messages.
#     one(["State: question"]) --> look["Node: look_up"]
#     look -- "adds: order" --> two(["State: question, order"])
#     two --> policy["Node: quote_policy"]
#     policy -- "adds: policy" --> three(["State: question,<br>order, policy"])
# ```


# %%
def order_number(state):
    found = re.search(r"[A-Z]\d{3}", state["messages"][0].text)
    return found.group() if found else ""


def look_up(state):
    return {"messages": [AIMessage(get_order_status.invoke({"order_id": order_number(state)}))]}


def quote_policy(state):
    return {"messages": [AIMessage(get_return_policy.invoke({}))]}


# %% [markdown]
# An **edge** is one of the arrows: it says which node runs next. A run begins at `START` and finishes at `END`. A plain edge always goes the same way. A **conditional edge** asks a function of yours, which reads the state and returns the name of the next node.
#
# This graph is a returns desk: it answers customers who want to send something back. A question with no order number skips `look_up`. `compile()` checks the connections, and gives you something that you can run.


# %%
def first_step(state):
    return "look_up" if order_number(state) else "quote_policy"


builder = StateGraph(MessagesState)
builder.add_node("look_up", look_up)
builder.add_node("quote_policy", quote_policy)
builder.add_conditional_edges(START, first_step, ["look_up", "quote_policy"])
builder.add_edge("look_up", "quote_policy")
builder.add_edge("quote_policy", END)
returns_desk = builder.compile()

show_graph(returns_desk)

# %% [markdown]
# The dotted arrows are the conditional ones. `show_graph` writes the graph as Mermaid text, as `get_graph().draw_mermaid()` does, and JupyterLab draws it on your computer. Many tutorials use `draw_mermaid_png()`, which sends your graph to an outside service.
#
# Now run the graph. You pass in the first state and get back the last. LangGraph turns a plain string into a `HumanMessage`. `show` labels the two replies "Model" because they are `AIMessage`s, although your code wrote them. Take the order number out to try the other path.

# %%
show(returns_desk.invoke({"messages": "Can I return order A102?"}))

# %% [markdown]
# ### Exercise: `route_after_model`
#
# *Easy, {minutes} minutes.* An agent's path divides in just one place: after the model has replied. Write the function for that conditional edge. The last message in `state` is the model's reply: return `"tools"` if it asks for any tool, and `END` if it does not. Earlier messages make no difference, and neither does any text in the reply.


# %%
def route_after_model(state):
    # BEGIN SOLUTION
    return "tools" if state["messages"][-1].tool_calls else END
    # END SOLUTION


# %%
check("route_after_model")

# %% [markdown]
# ## The loop, drawn
#
# LangGraph already has the function that you just wrote: it is called `tools_condition`. It also has `ToolNode`, which answers every call in the last message, as your `answer_all` did in lesson 01. That leaves one node for you to write: the one that calls the model.

# %%
tools = [get_order_status, get_return_policy]
model = get_model()


def call_model(state):
    return {"messages": [model.bind_tools(tools).invoke(state["messages"])]}


# %% [markdown]
# The agent needs two nodes and three edges. (The conditional edge is drawn as two dotted arrows.) Name the second node `"tools"`, because that is the name that `tools_condition` returns. There is no `for` anywhere: the arrow from `tools` back to `model` is the loop.

# %%
loop = StateGraph(MessagesState)
loop.add_node("model", call_model)
loop.add_node("tools", ToolNode(tools))
loop.add_edge(START, "model")
loop.add_conditional_edges("model", tools_condition)
loop.add_edge("tools", "model")
graph = loop.compile()

show_graph(graph)

# %% [markdown]
# Ask the same question again. At the returns desk, you decided what to look up. This time the model decides. It needs the order and the policy, and neither depends on the other, so it can ask for both in one message. Follow the run on the picture: `model`, `tools`, `model`, and then the end.

# %%
show(graph.invoke({"messages": "Can I return order A102?"}))

# %% [markdown]
# ## The system prompt
#
# Nobody has told the model that it works for a shop. A **system prompt** is a message from you, the developer, that comes before the conversation and says how to behave. Ours asks for three things, and the last matters most: a model that lacks a fact will often invent one that sounds right. The practice model ignores instructions, so look at what was sent, not at the reply.

# %%
SUPPORT_PROMPT = (
    "You are the support agent of an online shop. Be brief. Reply in the customer's language. "
    "Never invent data: use your tools, and if an order is not found, "
    "ask the customer to check the number."
)

model.invoke([SystemMessage(SUPPORT_PROMPT), HumanMessage("Hello")])
show_requests(model)

# %% [markdown]
# The model remembers nothing, so the prompt must go with every request. But keep it out of the state. A prompt in the state is saved with each conversation. If you add it on every turn, the state collects copies of it. And when you improve the prompt, old conversations keep the old one.
#
# ### Break it: a tool raises an exception
#
# Give `ToolNode` an unknown tool or bad arguments, and it answers with an error message, as your loop did. But what if the tool itself fails? The courier, the company that delivers the parcels, has a server that is not working. Here `ToolNode` is alone in a graph, and gets a call from the scripted model. What will the model be told?


# %%
@tool
def track_parcel(order_id: str) -> str:
    """Ask the courier where a parcel is."""
    raise ConnectionError("The courier's server is not answering.")


scripted = scripted_model(call("track_parcel", order_id="A100"))
request = scripted.invoke("Where is parcel A100?")
tools_only = StateGraph(MessagesState).add_node("tools", ToolNode([track_parcel]))
tools_only.add_edge(START, "tools")

with show_error():
    tools_only.compile().invoke({"messages": [request]})

# %% [markdown]
# The model is told nothing: the exception ends the whole run, and the customer gets no reply. By default `ToolNode` catches the model's mistakes, but not the exceptions from your tool.
#
# Its `handle_tool_errors` argument changes that. `True` turns any exception into an error message. If you pass a string, the model gets that string as the message, which is safer if an exception might hold something private. (Notice the final `s`: lesson 02's `handle_tool_error` belongs to one tool, and catches only `ToolException`.)
#
# ### Exercise: `build_support_graph`
#
# *Hard, {minutes} minutes.* Return a compiled graph whose state is `MessagesState`, built from the three arguments. `system_prompt` is a string.
#
# - Every model call has `tools` bound, and gets the system prompt first, followed by the conversation.
# - The prompt is never stored in the state.
# - If a tool raises an exception, the model gets a `ToolMessage` with `status="error"`.
# - The graph ends at a reply with no calls.


# %%
def build_support_graph(model, tools, system_prompt):
    # BEGIN SOLUTION
    model_with_tools = model.bind_tools(tools)

    def call_model(state):
        reply = model_with_tools.invoke([SystemMessage(system_prompt), *state["messages"]])
        return {"messages": [reply]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder.compile()
    # END SOLUTION


# %%
check("build_support_graph")

# %% [markdown]
# ## Streaming
#
# So far the graph has done only what your loop did. Here is the first thing that it adds. `invoke` is silent until the run is over, and with a real model that can be many seconds. **Streaming** gives you the output as it is produced. With `stream_mode="updates"` you get one item as each node finishes: its name, and what it added.

# %%
for update in graph.stream({"messages": "Where is my order A100?"}, stream_mode="updates"):
    for node, added in update.items():
        print(node, "→", [type(message).__name__ for message in added["messages"]])

# %% [markdown]
# Updates are good for a status line, such as "Looking up your order…". To show the reply as it is typed, use `stream_mode="messages"`. Now each item is a pair: a piece of a message, and a dict that says where it came from. Here are the first nine. Not all of them are meant for the customer.

# %%
pieces = list(graph.stream({"messages": "Where is my order A100?"}, stream_mode="messages"))

rows = [{"node": info["langgraph_node"], "text": repr(piece.text)} for piece, info in pieces[:9]]
show_table(rows)

# %% [markdown]
# ### Exercise: `stream_reply`
#
# *Medium, {minutes} minutes.* Run `graph` once on `question`, and `yield` the text of each piece from its `"model"` node as soon as it arrives. Leave out the tools' results, and the empty pieces that arrive while the model writes a tool call.
#
# If `yield` is new to you: it gives one value to the caller's `for` loop, and then your function continues from the same place.


# %%
def stream_reply(graph, question):
    # BEGIN SOLUTION
    for piece, info in graph.stream({"messages": question}, stream_mode="messages"):
        if info["langgraph_node"] == "model" and piece.text:
            yield piece.text
    # END SOLUTION


# %%
check("stream_reply")

# %% [markdown]
# ## Memory
#
# Every run so far began with an empty state. A **checkpointer** saves the state after each step, and loads it again when the next run starts. Each saved conversation is a **thread**, and has a `thread_id` that you choose. (It has nothing to do with Python's threads.)
#
# ```mermaid
# sequenceDiagram
#     accTitle: Two runs in one thread
#     accDescr: In the first run, the graph saves Ben's messages in the checkpointer. In the second run, it loads them, adds the new question, sends everything to the model and saves the longer thread.
#     participant agent as Graph
#     participant saver as Checkpointer
#     Note over agent,saver: Ben's first question
#     agent->>saver: save thread "ben"
#     Note over agent,saver: Ben's second question
#     saver-->>agent: load thread "ben"
#     Note over agent: The model gets old<br>and new messages
#     agent->>saver: save thread "ben"
# ```
#
# Pass the `thread_id` in the **config**, a dict of settings that is the second argument of `invoke`. You send only the new message. Notice that Ben's second question has no order number in it.

# %%
remembering = loop.compile(checkpointer=InMemorySaver())
ben = {"configurable": {"thread_id": "ben"}}

remembering.invoke({"messages": "Where is my order A101?"}, ben)
show(remembering.invoke({"messages": "Can I return that order?"}, ben))

# %% [markdown]
# The model still remembers nothing: the graph sent it the whole thread again. Another `thread_id` is another conversation. Only this id keeps Ben's orders out of Ana's chat. So take the `thread_id` from the account of the customer who is signed in, and never from what they type.
#
# `get_state` reads what was saved for a thread. `InMemorySaver` forgets it all when the kernel stops, so lesson 12 replaces it with a database.

# %%
ana = {"configurable": {"thread_id": "ana"}}
remembering.invoke({"messages": "Hello"}, ana)

print("Messages in Ben's thread:", len(remembering.get_state(ben).values["messages"]))
print("Messages in Ana's thread:", len(remembering.get_state(ana).values["messages"]))

# %% [markdown]
# ## The same agent in one line
#
# You met `create_agent` in lesson 00, and now you know what is inside. It returns a compiled graph with the two nodes that you built, sends `system_prompt` without storing it, and takes a `checkpointer` too. It differs from your `build_support_graph` in one way: an exception in a tool ends the run. Lesson 09 solves that. Use `create_agent` for the standard loop, and `StateGraph` when you need another shape.

# %%
agent = create_agent(model, tools, system_prompt=SUPPORT_PROMPT)
show_graph(agent)

# %% [markdown]
# Now open the shop's inbox. Five customers want five different things, and you have written no `if` for any of them. Before you run the cell, predict which tools each one needs.

# %%
inbox = [
    "Can I return order A102?",
    "Can I return order A101?",
    "Where is my order A100?",
    "Where is my order Z999?",
    "Hello",
]
conversations = [agent.invoke({"messages": question})["messages"] for question in inbox]

rows = []
for question, *middle, reply in conversations:
    ran = ", ".join(message.name for message in middle if message.type == "tool")
    rows.append({"Customer": question.text, "Tools": ran or "-", "Reply": reply.text})
show_table(rows)

# %% [markdown]
# A return needs both tools, finding an order needs one and a greeting needs none. Z999 does not exist, and since the tool says so plainly, the model has no reason to guess.
#
# The practice model only repeats what it found. A real model also compares the days with the policy. If you have set one, its decisions are in the table. In the next cell, the scripted model shows what such a reply looks like.

# %%
verdicts = {
    "A102": "I'm sorry, no. Your monitor arrived 45 days ago, and we accept returns for 30 days.",
    "A101": "Yes. Your keyboard arrived 5 days ago, well within our 30 days.",
}
for order_id, verdict in verdicts.items():
    scripted = scripted_model(
        [call("get_order_status", order_id=order_id), call("get_return_policy")], verdict
    )
    reasoning = create_agent(scripted, tools, system_prompt=SUPPORT_PROMPT)
    show(reasoning.invoke({"messages": f"Can I return order {order_id}?"}))

# %% [markdown]
# ### Break it: the loop with no limit
#
# Your loop in lesson 01 had `max_turns`. What limits this loop? This scripted model is waiting for a parcel to arrive, and checks again after every answer. Many tutorials say that LangGraph stops after 25 steps, which would be 13 model calls. How many model calls will there be?

# %%
impatient = scripted_model(call("get_order_status", order_id="A100"), forever=True)

with show_error():
    create_agent(impatient, tools).invoke({"messages": "Tell me when order A100 arrives."})

# %% [markdown]
# There were 25 model calls, but it was the course that stopped the run, not LangGraph. LangGraph's default limit is now about 10,000 steps. That is about 5,000 model calls, each with a longer request than the one before.
#
# Set your own limit with `recursion_limit`, at the top level of the config (not inside `"configurable"`). It counts steps, not turns, and a turn takes two steps: `model`, then `tools`. The course's `sent` lists the requests that a model has received, so you can count them.

# %%
impatient = scripted_model(call("get_order_status", order_id="A100"), forever=True)

with show_error():
    create_agent(impatient, tools).invoke({"messages": "Is it here yet?"}, {"recursion_limit": 6})
print("Model calls:", len(sent(impatient)))

# %% [markdown]
# The limit can stop a run after any step.
#
# ```mermaid
# flowchart TD
#     accTitle: Where a limit stops the run
#     accDescr: Steps 1 and 3 run the model, and steps 2 and 4 run the tools. A limit of 3 stops the run with a call unanswered. A limit of 4 stops it when every call has its result.
#     one["Step 1: model"] --> two["Step 2: tools"] --> three["Step 3: model"] --> four["Step 4: tools"]
#     three -. "limit of 3" .-> odd(["A call has<br>no result"])
#     four -. "limit of 4" .-> even(["Every call has<br>its result"])
# ```
#
# If the run stops between a call and its result, a checkpointer saves the thread with that call unanswered, and the provider rejects the customer's next message. In this graph of two nodes, a limit that is an even number avoids that.
#
# In a graph with more nodes, an even number is not enough. Later lessons add nodes, for example to ask a person for approval or to count calls. Those are steps too, and then a limit of 6, 8 or 10 can leave a call unanswered. For such an agent, count turns with `ModelCallLimitMiddleware` (lesson 09), which stops between turns. Keep a much higher `recursion_limit` as a last defence, and start a new thread if it is ever reached.
#
# ### Exercise: `chat_in_thread`
#
# *Medium, {minutes} minutes.* `agent` is a two-node graph with a checkpointer. Send `question` in the conversation `thread_id`, and return the text of the reply.
#
# Allow the model `max_turns` calls for this question, and no more. If it still wants tools after that, return `None`, so that the shop can pass the customer to a person. The thread must still work for another question. Do not catch any other error.


# %%
def chat_in_thread(agent, thread_id, question, max_turns=5):
    # BEGIN SOLUTION
    config = {"configurable": {"thread_id": thread_id}, "recursion_limit": 2 * max_turns}
    try:
        return agent.invoke({"messages": question}, config)["messages"][-1].text
    except GraphRecursionError:
        return None
    # END SOLUTION


# %%
check("chat_in_thread")

# %% [markdown]
# ### Break it: the careless trim
#
# Memory has a price. A thread only grows, and you pay for all of its text, counted in tokens (lesson 02), on every turn. The obvious solution is to **trim** it: send just the last few messages. Here the scripted model plays a short conversation, and the customer then says thank you. What could go wrong with keeping the last three?

# %%
scripted = scripted_model(
    call("get_order_status", order_id="A100"),
    "It is on its way.",
    "Glad to help.",
)
short_chat = create_agent(scripted, tools).invoke({"messages": "Where is my order A100?"})
history = short_chat["messages"]
history.append(HumanMessage("Thank you!"))

show(history[-3:])
with show_error():
    scripted.invoke(history[-3:])

# %% [markdown]
# The cut separated a result from its call, so the provider rejected the request.
#
# ```mermaid
# flowchart TD
#     accTitle: Where to cut a conversation
#     accDescr: The conversation has five messages. Keeping the last three cuts between the tool call and its result. A safe cut is just before the customer's second message.
#     question(["Customer: question"]) --> asks["Model: tool call"]
#     asks -. "bad cut: the result<br>loses its call" .-> result["Tool: result"]
#     result --> reply["Model: reply"]
#     reply -. "safe cut" .-> thanks(["Customer: thanks"])
# ```
#
# Keeping the last two messages would have worked, and so would keeping all five. That is why tests often miss this bug. A safe place to cut is just before something that the customer said. LangChain's `trim_messages` can find such a place, and with `token_counter=len` it counts messages, not tokens. But look at the second line of the output: when the current question and its calls do not fit in the limit, nothing is left.

# %%
for messages, limit in [(history, 3), (history[:3], 2)]:
    kept = trim_messages(messages, max_tokens=limit, token_counter=len, start_on="human")
    print([message.type for message in messages], "→", [message.type for message in kept])

# %% [markdown]
# ### Exercise: `trim_history`
#
# *Medium, {minutes} minutes.* `messages` is a conversation that starts with a `HumanMessage`. Drop as few of the oldest messages as you can, and return a list that starts with a `HumanMessage` and has at most `limit` messages. If that cannot be done, go over the limit, and return the last `HumanMessage` and everything after it. Leave the original list as it was: you are choosing what to send, not what to remember.
#
# (Anthropic's newest Claude models reject any trimmed history, unless they are told to drop the reasoning that they wrote in earlier turns. `get_model()` tells them, and `docs/models.md` shows how.)


# %%
def trim_history(messages, limit):
    # BEGIN SOLUTION
    starts = [i for i, message in enumerate(messages) if isinstance(message, HumanMessage)]
    fitting = [i for i in starts if len(messages) - i <= limit]
    return messages[min(fitting, default=starts[-1]) :]
    # END SOLUTION


# %%
check("trim_history")

# %% [markdown]
# ## Agent or fixed flow?
#
# The returns desk at the start of this lesson was a **fixed flow**, also called a workflow: your code chose the steps. Give it a last node in which the model writes the reply, and it does the same job as the agent. `add_sequence` adds nodes and joins them in a row.


# %%
def write_reply(state):
    question, *found = state["messages"]
    facts = " ".join(message.text for message in found)
    return {"messages": [model.invoke([SystemMessage(f"{SUPPORT_PROMPT}\n\n{facts}"), question])]}


steps = StateGraph(MessagesState).add_sequence([look_up, quote_policy, write_reply])
fixed_flow = steps.add_edge(START, "look_up").compile()

for name, design in [("Agent", agent), ("Fixed flow", fixed_flow)]:
    before = len(sent(model))
    design.invoke({"messages": "Can I return order A102?"})
    print(f"{name}, model calls: {len(sent(model)) - before}")

# %% [markdown]
# The flow needs one model call where the agent needs two, and it cannot loop or forget the policy. But it always takes the same steps, even for someone who only said hello. So use a flow when you know the steps, such as for a "Return this order" button. Use an agent when the steps depend on what is asked, such as in a chat.
#
# ## Take it with you
#
# Here is the agent with nothing from the course in it. Save it as `support_agent.py`, beside a `.env` that holds `COURSE_MODEL` and your provider's key, as in lesson 00. In a project of your own, install `langchain`, `python-dotenv` and the provider's package, such as `langchain-openai`. Then run `python support_agent.py` and type a question. An empty line ends the chat.
#
# ```python
# import os
# import sys
#
# from dotenv import load_dotenv
# from langchain.agents import create_agent
# from langchain.chat_models import init_chat_model
# from langchain.tools import tool
# from langgraph.checkpoint.memory import InMemorySaver
# from langgraph.errors import GraphRecursionError
#
# SUPPORT_PROMPT = (
#     "You are the support agent of an online shop. Be brief. Reply in the customer's language. "
#     "Never invent data: use your tools, and if an order is not found, "
#     "ask the customer to check the number."
# )
# ORDERS = {
#     "A100": "Order A100 (headphones) has shipped and is on its way.",
#     "A101": "Order A101 (keyboard) was delivered 5 days ago.",
#     "A102": "Order A102 (monitor) was delivered 45 days ago.",
# }
#
#
# @tool
# def get_order_status(order_id: str) -> str:
#     """Look up where an order is: its status, its item and the days since delivery."""
#     not_found = f"There is no order {order_id}. Please check the number."
#     return ORDERS.get(order_id.strip().upper(), not_found)
#
#
# @tool
# def get_return_policy() -> str:
#     """Get the shop's policy on returns."""
#     return "Returns are accepted up to 30 days after delivery."
#
#
# load_dotenv()
# if not os.environ.get("COURSE_MODEL"):
#     sys.exit("Set COURSE_MODEL in .env, in the form provider:model.")
#
# agent = create_agent(
#     init_chat_model(os.environ["COURSE_MODEL"]),
#     [get_order_status, get_return_policy],
#     system_prompt=SUPPORT_PROMPT,
#     checkpointer=InMemorySaver(),
# )
# config = {"configurable": {"thread_id": "terminal"}, "recursion_limit": 10}
#
# while question := input("You: ").strip():
#     try:
#         print("Shop:", agent.invoke({"messages": question}, config)["messages"][-1].text)
#     except GraphRecursionError:
#         print("Shop: Sorry, I could not work that out.")
# ```

# %% [markdown]
# ## On a real model
#
# Customers do not repeat what they have already said. Each of these six asks where order A101 is, gets an answer, and then writes a short second message: a follow-up. The agent has a checkpointer both times. All that changes is whether the follow-up goes to the same thread or to a new one.

# %%
from shared import experiment

FOLLOW_UPS = {
    "And A102?": "A102",
    "What about A105?": "A105",
    "Sorry, I meant 103.": "A103",
    "My mistake: it ends in 4, not 1.": "A104",
    "Please check that order again.": "A101",
    "Can you look it up once more?": "A101",
}


def following_up_in(thread_id):
    def converse(model, follow_up):
        agent = create_agent(model, [get_order_status], checkpointer=InMemorySaver())
        first_thread = {"configurable": {"thread_id": "first"}}
        agent.invoke({"messages": "Where is my order A101?"}, first_thread)
        return agent.invoke({"messages": follow_up}, {"configurable": {"thread_id": thread_id}})

    return converse


# %% [markdown]
# We count the orders that the model looks up after the follow-up. `most_calls=4` stops a conversation at four model calls, so the model usually has no chance to correct a wrong first try. Which of the six follow-ups can it get right in a new thread? And for the others, will it ask the customer, or guess?


# %%
def looked_up(run):
    last_question = max(i for i, message in enumerate(run["messages"]) if message.type == "human")
    replies = [message for message in run["messages"][last_question:] if message.type == "ai"]
    return {str(c["args"].get("order_id")).upper() for reply in replies for c in reply.tool_calls}


THREADS = {"Same thread": following_up_in("first"), "New thread": following_up_in("second")}
LOOK_UPS = {
    "Right order": lambda run, follow_up: FOLLOW_UPS[follow_up] in looked_up(run),
    "Wrong order": lambda run, follow_up: looked_up(run) - {FOLLOW_UPS[follow_up]},
    "No look-up": lambda run, follow_up: not looked_up(run),
}

experiment("follow_ups", THREADS, FOLLOW_UPS, LOOK_UPS, most_calls=4, longest_reply=50)

# %% [markdown]
# In the recording, the model finds the right order 4 times in the same thread, and once in a new one. That one success is "And A102?", which includes its own order number, so it would be a poor test of your agent's memory. Open "Can you look it up once more?" in the new thread. The model has never heard of A101, and looks up `ORD12345`, which it invented. A lost thread raises no error. A larger model is more likely to ask, but no model can know which order "it" is.
#
# The two mistakes in the same thread are of another kind. The model had the whole conversation, and did not understand that "103" means A103, or that "ends in 4" means A104. A checkpointer puts the history in the request. Understanding it is still the model's job.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - A node returns what is new in the state, and an edge says what runs next. An agent is two nodes in a loop, and `create_agent` builds them for you.
# - Send the system prompt with every request, and keep it out of the state.
# - `ToolNode` lets a tool's exception end the run, unless you set `handle_tool_errors`.
# - Memory is a checkpointer and a `thread_id`. When you trim it, never separate a call from its result.
# - Set `recursion_limit`. The default is so high that a loop can cost a lot of money.
#
# ## Interview questions
#
# <details><summary>When would you choose a fixed flow over an agent?</summary>
#
# Choose a fixed flow when you know the steps in advance. A flow makes fewer model calls, takes the same path every time and is easier to test. An agent is worth its cost when the next step depends on the question, or on what the last step found.
# </details>
#
# <details><summary>How do you keep an agent from inventing data?</summary>
#
# Give it a tool for each fact that it needs, make the tools say plainly when they find nothing, and tell it in the system prompt never to guess. That makes invention rarer, not impossible, so also test its replies against its tools' results.
# </details>
#
# <details><summary>A model has no memory. How does an agent remember?</summary>
#
# A checkpointer saves the state under a `thread_id`. The next run in that thread loads it, appends the new message and sends the model the whole conversation again.
# </details>
#
# <details><summary>When would you stream updates, and when messages?</summary>
#
# Updates arrive as each node finishes, which is good for a status line. Messages arrive piece by piece, which is good for showing the reply as it is typed. Those pieces include the tools' results, so pass on only the ones from the model's node.
# </details>
#
# <details><summary>Why can keeping only the last ten messages break an agent?</summary>
#
# The cut may fall between a tool call and its result, and the provider rejects a result that has no call. Cut just before a user's message.
# </details>
#
# ## Going further
#
# A checkpointer keeps every step, not just the latest. Here is Ben's thread from the beginning: how many messages it held, and which node was about to run. When an agent does something odd, this is how you find out what it knew at that step.

# %%
snapshots = reversed(list(remembering.get_state_history(ben)))

rows = []
for snapshot in snapshots:
    held = len(snapshot.values["messages"])
    rows.append({"messages held": held, "next": ", ".join(snapshot.next) or END})
show_table(rows)

# %% [markdown]
# Then put your pieces together. Give `build_support_graph` an optional checkpointer, call `trim_history` in its model node, and hold a long conversation with `chat_in_thread`. `show_requests` should show the requests staying short while the thread keeps growing.
#
# **Read more:** the [Graph API](https://docs.langchain.com/oss/python/langgraph/graph-api), [streaming](https://docs.langchain.com/oss/python/langgraph/streaming), [short-term memory](https://docs.langchain.com/oss/python/langchain/short-term-memory) and [workflows and agents](https://docs.langchain.com/oss/python/langgraph/workflows-agents) in the LangChain docs.
#
# **Next:** a prompt can ask the model to use a tool, but it cannot force the model to. [04 · Choosing for the model](04_tool_choice.ipynb) shows a setting that can.
