# %% [markdown]
# # 04 · Choosing for the model
#
# **About {minutes} minutes.** A customer asked whether a broken screen is covered by the warranty. The answer was in the help articles, but the agent did not call its `search` tool. The system prompt (lesson 03) could ask it to search, but the model may ignore that. Today you take the choice away from the model, and learn when to give it back.
#
# By the end you will be able to:
#
# - make a model call any tool, one named tool or no tool, and notice when a server ignores you
# - turn a customer's message into a validated object
# - write middleware: code that changes an agent's requests, one model call at a time

# %%
from itertools import islice
from typing import Literal

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain.messages import HumanMessage, ToolMessage
from pydantic import BaseModel, Field, ValidationError

from shared import call, check, get_model, hint, progress, scripted_model, sent, todo, which_model
from shared import show, show_error, show_requests, show_table, switchboard
from shared.models import practice_model
from shared.models.forcing import forceable
from shared.tools import get_order_status, get_return_policy, search

which_model()

# %% [markdown]
# ## Four ways to choose
#
# So far the model has decided for itself whether to use a tool. Here is the warranty question, and the model is offered `search`. The practice model does not search, because the question has too few words in common with the tool's description. A real model often searches. When it does not, the reason can be more worrying: it may think that it knows what your warranty covers.

# %%
model = get_model()
tools = [get_order_status, get_return_policy, search]
question = "Is a broken screen covered by the warranty?"

show(model.bind_tools(tools).invoke(question))

# %% [markdown]
# `bind_tools` takes a second argument, **`tool_choice`**. It is a setting of the request, not a sentence in the prompt, so the provider enforces it and the model cannot decide to ignore it.
#
# | `tool_choice` | The reply holds |
# |---|---|
# | `"auto"` | words or calls, as the model prefers (the default) |
# | `"any"` | at least one call, to tools that the model chooses |
# | `"none"` | words only |
# | a tool's name | a call to that tool, with arguments that the model chooses |
#
# A few models, such as the newest from Anthropic, refuse to be forced, and answer `"any"` or a name with an error. The course's `forceable` tests your model with one call. If it refuses, the practice model takes its place for the rest of this lesson.

# %%
model = forceable(model)

show(model.bind_tools(tools, tool_choice="search").invoke(question))

# %% [markdown]
# Each provider writes these four choices in its own way, and LangChain translates. (There is one exception: for Anthropic, write `{"type": "none"}` in place of `"none"`.) To see how OpenAI writes them, this cell uses `practice_model()`, which is the practice model even when you have set a real one. The customer only says hello, so watch how the reply changes with each choice.

# %%
practice = practice_model()
rows = []
for choice in ["auto", "any", "none", "get_order_status"]:
    reply = practice.bind_tools(tools, tool_choice=choice).invoke("Hello")
    calls = [(c["name"], c["args"]) for c in reply.tool_calls]
    as_sent = sent(practice)[-1]["tool_choice"]
    rows.append({"you write": choice, "sent": as_sent, "reply": calls or reply.text})

show_table(rows)

# %% [markdown]
# `"any"` is sent as `required`, and a name is sent as a nested dict. Now look at the last reply. There is no order number in "Hello", but a call was required, so the model invented an argument. A real model may pick something more convincing, such as `A123`. **Force a tool only when the conversation can supply its arguments.**
#
# ### Break it: the dict from a tutorial
#
# Some blog posts write the choice as `{"name": "search"}`. It looks reasonable, and the tool exists. Who will reject it: Python, LangChain, the provider, or nobody?

# %%
scripted = scripted_model(call("search", query="warranty"))
forced = scripted.bind_tools(tools, tool_choice={"name": "search"})
print("Bound without complaint.")

with show_error():
    forced.invoke(question)

# %% [markdown]
# The provider rejects the dict, and only when the first request is sent. LangChain translates a string. But it assumes that a dict is already in the provider's format, and sends it unchanged. (With OpenAI's newer API, Responses, the same mistake gives `KeyError: 'type'`.) Write the plain name, `tool_choice="search"`, and let LangChain build the dict.
#
# ## One call at a time
#
# `tool_choice` says whether to call a tool. A second setting, `parallel_tool_calls=False`, allows at most one call in each turn. That costs extra turns. Use it when the result of one call should decide whether the next call happens: for example, check an order first, and only then refund it. Not every provider has this setting, so we stay on the practice model.

# %%
for parallel in [True, False]:
    bound = practice.bind_tools(tools, parallel_tool_calls=parallel)
    reply = bound.invoke("Where are my orders A100 and A101?")
    print(parallel, [c["args"] for c in reply.tool_calls])

# %% [markdown]
# ## Servers that do not listen
#
# ### Break it: the choice that is ignored
#
# The server that runs the model has to enforce the choice, and some servers do not. Ollama, a popular way to run models on your own computer, can accept `tool_choice` and ignore it. The scripted model ignores everything, so it can act as that server. This request forces a search. What error do you expect?

# %%
scripted = scripted_model("Good news: every screen is covered for life!")

show(scripted.bind_tools(tools, tool_choice="search").invoke(question))
show_requests(scripted)

# %% [markdown]
# There is no error at all. The request was correct and the reply was valid, but the model did not search. The shop has just promised a warranty that never ends. LangChain does not compare the reply with what you asked for. So make that comparison yourself, at least whenever you change model or server.
#
# ### Exercise: `kept_to_choice`
#
# *Easy, {minutes} minutes.* `reply` is an `AIMessage`, and `tool_choice` is one of the four kinds of string. Return `True` if `reply.tool_calls` obeys the choice, and `False` if not.
#
# - `"auto"` allows anything.
# - `"none"` allows no calls, and `"any"` needs at least one.
# - A tool's name needs at least one call, and every call must be to that tool.


# %%
def kept_to_choice(reply, tool_choice):
    called = {c["name"] for c in reply.tool_calls}
    # BEGIN SOLUTION
    if tool_choice == "auto":
        return True
    if tool_choice == "none":
        return not called
    if tool_choice == "any":
        return bool(called)
    return called == {tool_choice}
    # END SOLUTION


# %%
check("kept_to_choice")

# %% [markdown]
# ## A tool that never runs
#
# A tool call is a form that the model fills in, and you do not have to run it. Sometimes the form is all you want. The shop's inbox is full of complaints in the customers' own words, and the warehouse wants only an order number and a kind of problem. Describe those fields in a Pydantic class, as in lesson 02. `bind_tools` accepts the class alone, with no function to run.


# %%
class Complaint(BaseModel):
    """Record a customer's complaint."""

    order_id: str | None = Field(description="The order's number, or null if none is given")
    problem: Literal["damaged", "late", "other"]


# %% [markdown]
# Force that tool, under the name of its class, and the model becomes an **extractor**: text goes in and fields come out. Notice the `| None` above. The second customer gives no order number, and without an honest way to say so, a forced model would have to invent one.

# %%
extractor = model.bind_tools([Complaint], tool_choice="Complaint")

for email in ["The keyboard from order A101 arrived damaged.", "My parcel is late."]:
    print([c["args"] for c in extractor.invoke(email).tool_calls])

# %% [markdown]
# Those are plain dicts, and nothing has validated them yet. Getting fields from a model, and not free text, is called **structured output**. It is so common that it has its own method, `with_structured_output`, which gives you an instance of your class. The method can work in two ways. The last column shows what each one adds to the practice model's request.

# %%
rows = []
for method in ["function_calling", "json_schema"]:
    reader = practice.with_structured_output(Complaint, method=method)
    complaint = reader.invoke("The keyboard from order A101 arrived damaged.")
    added = sorted(sent(practice)[-1].keys() - {"model", "messages", "stream"})
    rows.append({"method": method, "result": repr(complaint), "sent": ", ".join(added)})

show_table(rows)

# %% [markdown]
# `function_calling` is what you have just done: it forces one tool. `json_schema` uses no tool. It sends the schema as `response_format`, and the provider makes the text of the reply fit that schema. Use `json_schema` if your provider has it, and the forced tool if not. Both give you the right fields, but the values in them can still be wrong.
#
# ### Exercise: `extract_form`
#
# *Medium, {minutes} minutes.* Write an extractor that does not crash when the server misbehaves. `form` is any Pydantic class, such as `Complaint`, and its tool name is `form.__name__`.
#
# - Call `model` once with `text`, forcing `form` as a tool.
# - Return an instance of `form`, made from the call's arguments.
# - Return `None` if the server ignored the choice, by replying in words or calling another tool.
# - Return `None` if the arguments fail validation, which raises Pydantic's `ValidationError`.


# %%
def extract_form(model, form, text):
    # BEGIN SOLUTION
    reply = model.bind_tools([form], tool_choice=form.__name__).invoke(text)
    if not kept_to_choice(reply, form.__name__):
        return None
    try:
        return form.model_validate(reply.tool_calls[0]["args"])
    except ValidationError:
        return None
    # END SOLUTION


# %%
check("extract_form")

# %% [markdown]
# ## Getting inside the agent
#
# `create_agent` calls `bind_tools` for you, and has no `tool_choice` argument. To set it, you write **middleware**: code of yours that the agent runs at fixed points in its loop. A function that runs at such a point is a **hook**. Today's kind of hook, `@wrap_model_call`, surrounds every call to the model: part of your function runs before the call, and part of it runs after.
#
# ```mermaid
# flowchart TD
#     accTitle: Where middleware sits in the loop
#     accDescr: Your hook surrounds the model call. It sees the request first, calls the handler to reach the model, and then sees the response. Tools run outside the hook, and their results start another pass through it.
#     question(["Question"]) --> before
#     before[["Your hook: can<br>change the request"]] -- "handler(request)" --> model["Model"]
#     model --> after[["The same hook: can<br>check the response"]]
#     after -- "no calls" --> reply(["Reply"])
#     after -- "tool calls" --> tools["Tools"]
#     tools -- "results" --> before
# ```
#
# Your function is given the `request` that is about to be sent, and a **`handler`**: a function that sends it to the model. Your function must return the handler's response, which holds the model's reply in `.result[0]`. This first hook changes nothing, and only prints what it sees.


# %%
@wrap_model_call
def watch(request, handler):
    print("before:", [m.type for m in request.messages], "tool_choice:", request.tool_choice)
    response = handler(request)
    print("after: ", [c["name"] for c in response.result[0].tool_calls])
    return response


# %% [markdown]
# Pass the hook to the agent in a list, and ask one question. It prints two pairs of lines, because the hook runs once for each **model call**, not once for each question. The list of messages grows between calls, so a hook can read it to know where in the loop it is.

# %%
agent = create_agent(model, tools, middleware=[watch])

result = agent.invoke({"messages": ["Where is my order A100?"]})

# %% [markdown]
# `request` is a **`ModelRequest`**. It holds everything that the call is made from: `model`, `messages`, `system_message`, `tools` and `tool_choice`. To change one, call **`request.override(...)`**, which returns a changed copy, and give that copy to the handler. The change lasts for that one call.
#
# A hook always takes just `request` and `handler`. To give it a setting of your own, define it inside another function that takes the setting.


# %%
def always_choose(tool_choice):
    @wrap_model_call
    def choose(request, handler):
        return handler(request.override(tool_choice=tool_choice))

    return choose


# %% [markdown]
# Now try the choices yourself. A **switchboard** is a panel of controls that this course provides. It calls a function again whenever you change a control, and shows what the model was sent. This one runs an agent with your choice. Try `none` with the order question, then `any` with "Hello".
#
# `stream_mode="values"` gives the whole state after each step, and `islice` stops after three states (question, reply, results). The Break it below shows why it has to stop.


# %%
def first_round(tool_choice, customer):
    agent = create_agent(model, tools, middleware=[always_choose(tool_choice)])
    states = agent.stream({"messages": [customer]}, stream_mode="values")
    return list(islice(states, 3))[-1]


no_calls = {"type": "none"} if "Anthropic" in model.get_name() else "none"
choices = ["search", "get_order_status", "auto", "any", no_calls]
questions = [question, "Where is my order A100?", "Hello"]
switchboard(model, first_round, tool_choice=choices, customer=questions)

# %% [markdown]
# ### Break it: the agent that is not allowed to answer
#
# With `search` forced, the agent finds the warranty article at last. So let it run to the end. The scripted model here behaves like a provider that enforces the choice: it searches every time. How many searches will it take to answer the customer?

# %%
scripted = scripted_model(call("search", query="warranty"), forever=True)
agent = create_agent(scripted, tools, middleware=[always_choose("search")])

with show_error():
    agent.invoke({"messages": [question]}, {"recursion_limit": 12})
print("Model calls:", len(sent(scripted)))

# %% [markdown]
# The agent never answers, no matter how many times it searches.
#
# ```mermaid
# flowchart TD
#     accTitle: A loop with no exit
#     accDescr: The model is forced to call search on every turn, and each result goes back to the model. The only exit is a reply with no calls, which the forced choice forbids.
#     question(["Question"]) --> model["Model, always<br>forced to search"]
#     model -- "call" --> search["search"]
#     search -- "result" --> model
#     model -. "no calls:<br>forbidden" .-x reply(["Reply"])
# ```
#
# The loop ends at a reply with no calls, and you have forbidden that reply. Forcing `"any"` has the same effect. Our limit of 12 steps stopped the run after six model calls. Without a limit, you would pay for thousands of calls, as lesson 03 explained. Inside an agent, force a choice only when a condition is true.
#
# ### Exercise: `words_only_after`
#
# *Medium, {minutes} minutes.* Start with a condition for forbidding calls. A `recursion_limit` ends a long run with an exception, but `"none"` can end it with an answer.
#
# Finish this middleware. When the conversation holds `limit` or more `ToolMessage`s, the model call has `tool_choice="none"`. Until then, leave the choice to the model. Keep offering the tools in every request.


# %%
def words_only_after(limit):
    @wrap_model_call
    def wrap_up(request, handler):
        # BEGIN SOLUTION
        results = [m for m in request.messages if isinstance(m, ToolMessage)]
        if len(results) >= limit:
            request = request.override(tool_choice="none")
        return handler(request)
        # END SOLUTION

    return wrap_up


# %%
check("words_only_after")

# %% [markdown]
# Now solve the shop's problem: the model must search first, and is then free to answer.
#
# ```mermaid
# sequenceDiagram
#     accTitle: Forced once, then free
#     accDescr: After each user message, the first request forces search. The agent runs the search and sends the result with no forced choice, so the model can answer in words.
#     participant agent as Agent
#     participant model as Model
#     Note over agent,model: After each user message
#     agent->>model: tool_choice="search"
#     model-->>agent: asks for search
#     Note over agent: Runs search
#     agent->>model: tool_choice not set
#     model-->>agent: answers in words
# ```
#
# You might want to keep a flag, a variable such as `already_forced`. But one agent serves every customer, so whatever your middleware remembers, it remembers for all of them. Everything that you need is in the request.
#
# ### Exercise: `force_first_call`
#
# *Hard, {minutes} minutes.* Return a middleware (an `AgentMiddleware`, which is what `@wrap_model_call` makes).
#
# - The first model call after each user message is forced to the tool named `tool_name`.
# - Later calls are left to the model: `tool_choice` is unset or `"auto"`.
# - These rules also apply to later user messages in a conversation, and to later runs of the same agent.


# %%
def force_first_call(tool_name):
    # BEGIN SOLUTION
    @wrap_model_call
    def force(request, handler):
        if isinstance(request.messages[-1], HumanMessage):
            request = request.override(tool_choice=tool_name)
        return handler(request)

    return force
    # END SOLUTION


# %%
check("force_first_call")

# %% [markdown]
# If the check passed, you can give the customer an answer. Run this in a new cell, and compare the `tool_choice` of the two requests.
#
# ```python
# agent = create_agent(model, tools, middleware=[force_first_call("search")])
# show(agent.invoke({"messages": [question]}))
# show_requests(model)
# ```

# %% [markdown]
# ## On a real model
#
# Was all this needed? Perhaps a real model searches by itself, or would if you asked it to. Here are eight questions on topics that the help articles cover, so each one needs a `search`. The choice stays on `"auto"`. The model gets each question once as it is, and once after a plea: a system prompt that asks it to always search.
#
# Predict how many of the eight it searches for, each way.

# %%
from langchain.messages import SystemMessage

from shared import experiment

HELP_QUESTIONS = [
    "Is a broken screen covered by the warranty?",
    "How long is the warranty on a keyboard?",
    "How long does shipping take?",
    "Do I have to pay for delivery?",
    "When will I get my refund?",
    "I forgot my password.",
    "How do I pair my headphones?",
    "What does the blue light on my headphones mean?",
]
PLEA = SystemMessage(
    "Always call the search tool before you answer. Never answer from memory.",
)


def left_to_choose(*prompt):
    return lambda model, text: model.bind_tools(tools, tool_choice="auto").invoke([*prompt, text])


# %%
PROMPTS = {"No prompt": left_to_choose(), "With the plea": left_to_choose(PLEA)}
FIRST_MOVES = {
    "Searched": lambda reply, text: any(c["name"] == "search" for c in reply.tool_calls),
    "Another tool": lambda reply, text: any(c["name"] != "search" for c in reply.tool_calls),
    "No tool": lambda reply, text: not reply.tool_calls,
}

experiment("skipped_search", PROMPTS, HELP_QUESTIONS, FIRST_MOVES, most_calls=1, longest_reply=60)

# %% [markdown]
# In the recording, the model calls `search` for 3 of the 8 questions, both with the plea and without it. Open the runs in which it did not search. It looks up an order that it invented, fetches the return policy for a forgotten password, and says that it cannot help with the headphones, although an article has the answer. The description of `search` does not mention headphones, so that is the first thing to fix.
#
# A large model follows a prompt much better, and may search all eight times. But eight searches for these eight questions do not guarantee a search for the next one. With `tool_choice="search"`, on a server that enforces it, there is nothing to count: the model chooses only the query.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - `tool_choice` is `"auto"`, `"any"`, `"none"` or a tool's name. Write it as a string.
# - A forced model invents the arguments that it lacks. Give it a way to say "not given".
# - The server should enforce the choice, but some ignore it with no error. Compare the reply with the request.
# - A forced tool that never runs is an extractor, and one of two ways to get structured output.
# - `@wrap_model_call` runs around every model call, and `request.override` changes that call alone.
# - An agent that is always forced never ends. Decide from the request, not from a flag.
#
# ## Interview questions
#
# <details><summary>Why use <code>tool_choice</code> when the prompt can say "always search first"?</summary>
#
# A prompt is advice, and the model may follow something else that it reads. `tool_choice` is a rule that the provider applies. It guarantees the call, on a server that supports it, but not that the arguments make sense.
# </details>
#
# <details><summary>What happens if an agent runs with <code>tool_choice="any"</code> on every call?</summary>
#
# It loops until something stops it, because the usual way out is a reply with no calls. Force only the first call, or give it a tool whose call ends the run.
# </details>
#
# <details><summary>How does a forced tool differ from structured output?</summary>
#
# A forced tool is one way to get structured output: the data arrives as the arguments of a call that you never run. The other way is the provider's own, in which the reply's text must fit a schema. Neither makes the values true.
# </details>
#
# <details><summary>How would you find out that a server ignores <code>tool_choice</code>?</summary>
#
# Ask for something that the model would not do by itself, such as a forced search on "Hello", and inspect `tool_calls`. There will be no error to catch.
# </details>
#
# <details><summary>Why should middleware not keep "have I forced yet?" in a variable?</summary>
#
# The same object serves every run of the agent, including runs that overlap or fail half-way. The messages in the request belong to one conversation, and already show whether the first call has happened.
# </details>
#
# ## Going further
#
# `parallel_tool_calls` has no field of its own on a `ModelRequest`. Settings like it go in `model_settings`, which the agent passes on to `bind_tools`. Here the two orders are looked up one after the other, so the question takes three model calls where it would have taken two.


# %%
@wrap_model_call
def one_at_a_time(request, handler):
    settings = {**request.model_settings, "parallel_tool_calls": False}
    return handler(request.override(model_settings=settings))


agent = create_agent(practice, tools, middleware=[one_at_a_time, watch])
result = agent.invoke({"messages": ["Where are my orders A100 and A101?"]})

# %% [markdown]
# An agent can finish with structured output too. Give it `response_format`, and the object comes back under `structured_response`. LangChain uses `json_schema` if it knows that the model supports it. For other models, such as this scripted one, it adds your class as a tool and forces `"any"` on every call. That replaces any `tool_choice` of yours. The loop still ends, because a call to your class ends it.

# %%
scripted = scripted_model(
    call("get_order_status", order_id="A100"), call("Complaint", order_id="A100", problem="late")
)
agent = create_agent(scripted, tools, response_format=Complaint)

print(repr(agent.invoke({"messages": ["Order A100 has still not come."]})["structured_response"]))
print([request["tool_choice"] for request in sent(scripted)])

# %% [markdown]
# For a challenge, write a hook that calls the handler, tests the reply with your `kept_to_choice`, and raises an exception if the server ignored the choice.
#
# **Read more:** [forcing tool calls](https://docs.langchain.com/oss/python/langchain/models#forcing-tool-calls), [structured output](https://docs.langchain.com/oss/python/langchain/structured-output) and [custom middleware](https://docs.langchain.com/oss/python/langchain/middleware/custom) in the LangChain docs.
#
# **Next:** `override` can change the tools as easily as the choice. [05 · Tools that depend on who asks](05_dynamic_tools.ipynb) gives each user a different set.
