# %% [markdown]
# # 04 · Choosing for the model
#
# **About {minutes} minutes.** A customer asked whether a broken screen is covered by the warranty. The answer was in the help articles, one `search` away, and the agent did not look. You could plead with it in the system prompt. Today you take the choice away from it, and learn when to give it back.
#
# By the end you will be able to:
#
# - make a model call some tool, one named tool or none, and notice when a server ignores you
# - turn a customer's message into a validated object
# - write middleware that changes an agent's requests, one model call at a time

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
# So far the model has decided for itself whether to use a tool. Here is that question again, with `search` on offer. The practice model misses because the question has too few words in common with the tool's description. A real model may well search, but it too can miss, and for a more worrying reason: it may think that it knows what your warranty covers.

# %%
model = get_model()
tools = [get_order_status, get_return_policy, search]
question = "Is a broken screen covered by the warranty?"

show(model.bind_tools(tools).invoke(question))

# %% [markdown]
# `bind_tools` takes a second argument, **`tool_choice`**. It is a setting of the request, not a sentence in the prompt, so the provider enforces it and the model cannot talk its way out.
#
# | `tool_choice` | The reply holds |
# |---|---|
# | `"auto"` | words or calls, as the model sees fit (the default) |
# | `"any"` | at least one call, to tools of the model's choosing |
# | `"none"` | words only |
# | a tool's name | a call to that tool, with arguments of the model's choosing |
#
# A few models, such as the newest from Anthropic, refuse to be forced, and answer `"any"` or a name with an error. `forceable` tries yours with one call. If it refuses, the practice model takes its place for the rest of this lesson.

# %%
model = forceable(model)

show(model.bind_tools(tools, tool_choice="search").invoke(question))

# %% [markdown]
# Each provider spells these four in its own way, and LangChain translates. (One gap: for Anthropic, write `{"type": "none"}` in place of `"none"`.) To see OpenAI's spelling, this cell uses `practice_model()`, which is the practice model even when you have set a real one. The customer only says hello, so watch what each choice makes of that.

# %%
practice = practice_model()
rows = []
for choice in ["auto", "any", "none", "get_order_status"]:
    reply = practice.bind_tools(tools, tool_choice=choice).invoke("Hello")
    calls = [(c["name"], c["args"]) for c in reply.tool_calls]
    rows.append(
        {"you write": choice, "sent": sent(practice)[-1]["tool_choice"], "reply": calls or reply.text}
    )

show_table(rows)

# %% [markdown]
# `"any"` travels as `required`, and a name travels as a nested dict. Now look at the last reply. There is no order number in "Hello", but a call was compulsory, so the model made an argument up. A real model may pick something more convincing, such as `A123`. **Force a tool only when the conversation can supply its arguments.**
#
# ### Break it: the dict from a tutorial
#
# You will meet this spelling in blog posts. It looks reasonable, and the tool exists. Who will object: Python, LangChain, the provider, or nobody?

# %%
scripted = scripted_model(call("search", query="warranty"))
forced = scripted.bind_tools(tools, tool_choice={"name": "search"})
print("Bound without complaint.")

with show_error():
    forced.invoke(question)

# %% [markdown]
# The provider objects, and only when the first customer arrives. LangChain translates a string, but it takes a dict to be in the provider's own format and passes it on unread. (With OpenAI's newer API, Responses, the same slip gives `KeyError: 'type'`.) Write the plain name, `tool_choice="search"`, and let LangChain build the dict.
#
# ## One call at a time
#
# `tool_choice` says whether to call. A second setting, `parallel_tool_calls=False`, says how many: one a turn at most. It costs extra turns, and is worth them when one call's result should decide whether the next happens at all, as with checking an order and then refunding it. Not every provider has this setting, so we stay on the practice model.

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
# Enforcing the choice is the server's job, and some do not do it. Ollama, a popular way to run models on your own machine, can accept `tool_choice` and ignore it. The scripted model ignores everything, so it can play that server. The search is compulsory here. What error do you expect?

# %%
scripted = scripted_model("Good news: every screen is covered for life!")

show(scripted.bind_tools(tools, tool_choice="search").invoke(question))
show_requests(scripted)

# %% [markdown]
# None at all. The request was correct, the reply was well formed, and the shop now offers a lifetime warranty. LangChain does not compare the reply with what you asked for. So make that comparison yourself, at least whenever you change model or server.
#
# ### Exercise: `kept_to_choice`
#
# *Easy, {minutes} minutes.* `reply` is an `AIMessage`, and `tool_choice` is one of the four kinds of string. Return `True` if `reply.tool_calls` keeps to the choice, and `False` if not.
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
# A tool call is a form that the model fills in, and nothing says that you have to run it. Sometimes the form is all you want. The shop's inbox is full of complaints in free text, and the warehouse wants an order number and a kind of problem. `bind_tools` accepts a bare Pydantic class, with no function behind it.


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
# Those are plain dicts, and nothing has validated them yet. The need is so common that it has a name, **structured output**, and a method of its own, which returns an instance of your class. It can work in two ways. The last column shows what each one adds to the practice model's request.

# %%
rows = []
for method in ["function_calling", "json_schema"]:
    reader = practice.with_structured_output(Complaint, method=method)
    complaint = reader.invoke("The keyboard from order A101 arrived damaged.")
    added = sorted(sent(practice)[-1].keys() - {"model", "messages", "stream"})
    rows.append({"method": method, "result": repr(complaint), "sent": ", ".join(added)})

show_table(rows)

# %% [markdown]
# The first is the trick that you have just seen: one tool, forced. The second uses no tool. It sends the schema as `response_format`, and the provider holds the reply's own text to it. Prefer that one where your provider has it, and keep the forced tool for those that do not. Either way you get the right shape, which is no proof of the right facts.
#
# ### Exercise: `extract_form`
#
# *Medium, {minutes} minutes.* Write an extractor that survives a bad server. `form` is any Pydantic class, such as `Complaint`, and its tool name is `form.__name__`.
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
# `create_agent` calls `bind_tools` for you, and has no `tool_choice` argument. The way in is **middleware**: code of yours that the agent runs at fixed points in its loop. Each such point is a **hook**. The one for today, `@wrap_model_call`, surrounds every call to the model.
#
# Your function is given the `request` that is about to go out, and a `handler` that sends it. It must return the handler's response, which holds the model's reply in `.result[0]`. This one only watches.


# %%
@wrap_model_call
def watch(request, handler):
    print("before:", [m.type for m in request.messages], "tool_choice:", request.tool_choice)
    response = handler(request)
    print("after: ", [c["name"] for c in response.result[0].tool_calls])
    return response


# %% [markdown]
# Hand it to the agent in a list, and ask one question. It prints two pairs of lines, because the hook runs once for each **model call**, not once for each question. The messages grow between calls, and they are how a hook can tell where in the loop it is.

# %%
agent = create_agent(model, tools, middleware=[watch])

result = agent.invoke({"messages": ["Where is my order A100?"]})

# %% [markdown]
# `request` is a **`ModelRequest`**. It holds everything that the call is made from: `model`, `messages`, `system_message`, `tools` and `tool_choice`. To change one, call **`request.override(...)`**, which returns a changed copy, and give that copy to the handler. The change lasts for that one call.
#
# A hook's arguments are fixed, so to give it a setting you build it inside another function.


# %%
def always_choose(tool_choice):
    @wrap_model_call
    def choose(request, handler):
        return handler(request.override(tool_choice=tool_choice))

    return choose


# %% [markdown]
# Time to play. A **switchboard** calls a function again whenever you move a switch, and shows what the model was sent. This one runs an agent with your choice. Try `none` on the order, then `any` on the greeting. `stream_mode="values"` gives the whole state after each step, and `islice` stops after three (question, reply, results), for a reason that you are about to see.


# %%
def first_round(tool_choice, customer):
    agent = create_agent(model, tools, middleware=[always_choose(tool_choice)])
    states = agent.stream({"messages": [customer]}, stream_mode="values")
    return list(islice(states, 3))[-1]


no_calls = {"type": "none"} if "Anthropic" in model.get_name() else "none"
choices = ["search", "get_order_status", "auto", "any", no_calls]
switchboard(model, first_round, tool_choice=choices, customer=[question, "Where is my order A100?", "Hello"])

# %% [markdown]
# ### Break it: the agent that may not answer
#
# With `search` forced, the agent finds the warranty article at last. So let it run to the end. The scripted model here does what an obedient provider must, and searches whenever it is told to. How many searches will it take to answer the customer?

# %%
scripted = scripted_model(call("search", query="warranty"), forever=True)
agent = create_agent(scripted, tools, middleware=[always_choose("search")])

with show_error():
    agent.invoke({"messages": [question]}, {"recursion_limit": 12})
print("Model calls:", len(sent(scripted)))

# %% [markdown]
# No number is enough. The loop ends at a reply with no calls, and you have forbidden that reply; `"any"` does the same. Our limit of 12 steps stopped it after six model calls. Without it, you would pay for the thousands of calls that lesson 03 warned of. Inside an agent, a forced choice needs a condition.
#
# ### Exercise: `words_only_after`
#
# *Medium, {minutes} minutes.* Your first condition forbids calls. A `recursion_limit` ends a long run with an exception, but `"none"` can end it with an answer.
#
# Finish this middleware. When the conversation holds `limit` or more `ToolMessage`s, the model call has `tool_choice="none"`. Until then, leave the choice to the model. Keep the tools on offer throughout.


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
# Now for the shop's problem: look first, then answer freely. It is tempting to keep a flag such as `already_forced`. But one agent serves every customer, so whatever your middleware remembers, it remembers for all of them. Everything that you need is in the request.
#
# ### Exercise: `force_first_call`
#
# *Hard, {minutes} minutes.* Return a middleware (an `AgentMiddleware`, which is what `@wrap_model_call` makes).
#
# - The first model call after each user message is forced to the tool named `tool_name`.
# - Later calls are left to the model: `tool_choice` is unset or `"auto"`.
# - This holds for later user messages in a conversation, and on later runs of the same agent.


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
# Green? Then give the customer an answer. Run this in a new cell, and compare the `tool_choice` of the two requests.
#
# ```python
# agent = create_agent(model, tools, middleware=[force_first_call("search")])
# show(agent.invoke({"messages": [question]}))
# show_requests(model)
# ```

# %% [markdown]
# ## On a real model
#
# Was all this needed? Perhaps a real model searches by itself, or would if you asked it to. Here are eight questions on topics that the help articles cover, so each one deserves a `search`. The choice stays on `"auto"`. The model gets each question once as it is, and once after a system prompt that pleads.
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
PLEA = SystemMessage("Always call the search tool before you answer. Never answer from memory.")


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
# In the recording, the model searches for 3 of the 8, and the plea does not add one. Open the other runs. It looks up an order that it made up, fetches the return policy for a forgotten password, and says that it cannot help with the headphones, although an article has the answer. The description of `search` does not mention headphones, so that is the first thing to mend.
#
# A large model follows a prompt much better, and may search all eight times. That is a count for these eight questions, and no promise about the ninth. With `tool_choice="search"`, on a server that enforces it, there is nothing to count: the model chooses only the query.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - `tool_choice` is `"auto"`, `"any"`, `"none"` or a tool's name. Write it as a string.
# - A forced model makes up the arguments that it lacks. Give it a way to say "not given".
# - The server enforces the choice, or silently fails to. Compare the reply with the request.
# - A forced tool that never runs is an extractor, and one of two ways to get structured output.
# - `@wrap_model_call` runs around every model call, and `request.override` changes that call alone.
# - An agent that is always forced never ends. Decide from the request, not from a flag.
#
# ## Interview questions
#
# <details><summary>Why use <code>tool_choice</code> when the prompt can say "always search first"?</summary>
#
# A prompt is advice, which the model weighs against everything else that it reads. `tool_choice` is a constraint that the provider applies. It guarantees the call, on a server that supports it, but not that the arguments make sense.
# </details>
#
# <details><summary>What happens if an agent runs with <code>tool_choice="any"</code> on every call?</summary>
#
# It loops until something stops it, because the usual way out is a reply with no calls. Force only the first call, or give it a tool whose call ends the run.
# </details>
#
# <details><summary>How does a forced tool differ from structured output?</summary>
#
# It is one way to get structured output: the data arrives as the arguments of a call that you never run. The other way is the provider's own, in which the reply's text is held to a schema. Neither makes the values true.
# </details>
#
# <details><summary>How would you find out that a server ignores <code>tool_choice</code>?</summary>
#
# Ask for something that the model would not do by itself, such as a forced search on "Hello", and inspect `tool_calls`. There will be no error to catch.
# </details>
#
# <details><summary>Why should middleware not keep "have I forced yet?" in a variable?</summary>
#
# The same object serves every run of the agent, including runs that overlap or fail half-way. The messages in the request belong to one conversation, and already hold the answer.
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
# An agent can finish with structured output too. Give it `response_format`, and the object comes back under `structured_response`. For a model that it does not know to support `json_schema`, such as this scripted one, LangChain adds your class as a tool and forces `"any"` on every call, overriding any `tool_choice` of yours. That loop does end, because a call to your class is its way out.

# %%
scripted = scripted_model(
    call("get_order_status", order_id="A100"), call("Complaint", order_id="A100", problem="late")
)
agent = create_agent(scripted, tools, response_format=Complaint)

print(repr(agent.invoke({"messages": ["Order A100 has still not come."]})["structured_response"]))
print([request["tool_choice"] for request in sent(scripted)])

# %% [markdown]
# For a challenge, write a hook that calls the handler, tests the reply with your `kept_to_choice`, and raises if the server did not listen.
#
# **Read more:** [forcing tool calls](https://docs.langchain.com/oss/python/langchain/models#forcing-tool-calls), [structured output](https://docs.langchain.com/oss/python/langchain/structured-output) and [custom middleware](https://docs.langchain.com/oss/python/langchain/middleware/custom) in the LangChain docs.
#
# **Next:** `override` can change the tools as easily as the choice. [05 · Tools that depend on who asks](05_dynamic_tools.ipynb) gives each user a different set.
