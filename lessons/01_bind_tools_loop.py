# %% [markdown]
# # 01 · The tool loop
#
# **About {minutes} minutes.** A wholesale customer wants 393 cables at 12.25 each, and asks for the total. A language model will give a confident figure, and sometimes it will be the right one. Today you hand it a calculator, and write the loop at the heart of every agent.
#
# By the end you will be able to:
#
# - turn a Python function into a tool, and read the schema that the model receives
# - answer a model's tool calls, one or several, even when they fail
# - write the whole agent loop by hand, with a limit on its turns

# %%
from langchain.messages import HumanMessage, ToolMessage
from langchain.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared import call, check, get_model, hint, progress, raw_call, scripted_model, todo, which_model
from shared import show, show_error, show_json, show_requests, stepper

which_model()

# %% [markdown]
# ## A tool is a function with a label
#
# Put `@tool` on a function and LangChain reads three things from it: the name, the docstring and the type hints. The result is a tool object, which you run with `.invoke` and a dict of arguments. No model is involved yet.


# %%
@tool
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


multiply.invoke({"a": 393, "b": 12.25})

# %% [markdown]
# The model never sees your code. It sees the **schema** below: a description, in JSON, of what the tool is called, what it is for and which arguments it takes. This is all it has to go on when it chooses, so your docstring is no longer just a comment.

# %%
show_json(convert_to_openai_tool(multiply))

# %% [markdown]
# ### Exercise: `shipping_cost`
#
# *Easy, {minutes} minutes.* The shop charges 4 euros a parcel, plus 1.50 for each kilogram. Make `shipping_cost` a tool with one argument, `weight_kg`, that may have decimals. It returns the cost as a number, and its description says that it is about shipping. Replace the whole line below.


# %%
# BEGIN SOLUTION
# STARTER: shipping_cost = ...
@tool
def shipping_cost(weight_kg: float) -> float:
    """Work out the shipping cost of a parcel, in euros, from its weight."""
    return 4 + 1.5 * weight_kg


# END SOLUTION

# %%
check("shipping_cost")

# %% [markdown]
# ## Five steps, by hand
#
# **Step 1: create the model.** The company or server that runs a model is its **provider**. In your own project you would load the provider's key from `.env` and name a model, in either of these ways. Here, `get_model()` stands for them.
#
# ```python
# from dotenv import load_dotenv
# from langchain.chat_models import init_chat_model
# from langchain_openai import ChatOpenAI
#
# load_dotenv()
# model = init_chat_model("openai:<model name>")  # any provider
# model = ChatOpenAI(model="<model name>")  # one provider's own class
# ```
#
# **Step 2: bind the tools.** `bind_tools` leaves `model` as it was, and returns a new one that sends the schemas with every request.


# %%
@tool
def add(a: float, b: float) -> float:
    """Add two numbers."""
    return a + b


@tool
def exponentiate(base: float, exponent: float) -> float:
    """Raise a base to the power of an exponent."""
    return base**exponent


tools = [multiply, exponentiate, add]

# %%
model = get_model()
model_with_tools = model.bind_tools(tools)

# %% [markdown]
# **Step 3: the model asks.** A conversation is a list of messages, and the customer's is a `HumanMessage`. The reply is an `AIMessage`. Look for the total in it, and you will find something else: a **tool call**, which holds a tool's name, its arguments and an id.

# %%
asked = HumanMessage("What is 393 * 12.25?")

reply = model_with_tools.invoke([asked])
reply.tool_calls

# %% [markdown]
# Nothing has been multiplied. **The model runs nothing.** It has filled in a form, and your program decides what to do about it. Every safety measure in this course lives in that gap.
#
# **Step 4: your code runs the call.** Put the question and the model's request in a list. Then run the tool, and append its result as a `ToolMessage`, whose `tool_call_id` says which call it answers.

# %%
tools_by_name = {t.name: t for t in tools}

messages = [asked, reply]
for tool_call in reply.tool_calls:
    output = tools_by_name[tool_call["name"]].invoke(tool_call["args"])
    messages.append(ToolMessage(str(output), tool_call_id=tool_call["id"]))

# %% [markdown]
# **Step 5: the model answers.** Send it the whole list. This time the reply has words in `.text` and an empty `tool_calls`, which is how a model says that it has finished.

# %%
answer = model_with_tools.invoke(messages)
show([*messages, answer])

# %% [markdown]
# Why the whole list? Because the model remembers nothing. Each request starts from zero, and carries the conversation and every schema again. Here are the two that you just sent; open **Raw request** to see one as it travelled. Two rows, the system prompt and `tool_choice`, stay empty until lessons 03 and 04.

# %%
show_requests(model)

# %% [markdown]
# ### Break it: the missing request
#
# The model knows what it asked for, so surely you can leave out `messages.append(reply)` and send only the result? To make sure of the same mistake every time, this cell uses a scripted model: each argument is one reply, or **turn**, and `call(...)` is a turn that asks for a tool. `show_error()` displays an error and lets the notebook go on. Predict what happens, then run it.

# %%
scripted = scripted_model(call("multiply", a=393, b=12.25), "That makes 4814.25.")
question = HumanMessage("What is 393 * 12.25?")

request = scripted.invoke([question])
result = ToolMessage("4814.25", tool_call_id=request.tool_calls[0]["id"])

with show_error():
    scripted.invoke([question, result])

# %% [markdown]
# Status 400 means "your request is wrong", and the spelling of *preceeding* is OpenAI's own. To a model with no memory, this is an answer to a question that nobody asked. The order is always: request first, then result.
#
# ## When a tool fails
#
# Models misspell tool names and pass `"twelve"` for a number, and tools raise exceptions of their own. None of that should end the conversation. Send the problem back as a `ToolMessage` with `status="error"`: a model that can read what went wrong will often put it right on its next turn.

# %%
try:
    exponentiate.invoke({"base": 0, "exponent": -1})
except Exception as error:
    show(ToolMessage(f"Error: {error}", tool_call_id="call_1", status="error"))

# %% [markdown]
# ### Exercise: `answer_call`
#
# *Medium, {minutes} minutes.* `tool_call` is one item of `reply.tool_calls`, and `tools` is a list. Run the tool that it names, once, and return a `ToolMessage` with the call's id and the result as text.
#
# If there is no such tool, the arguments are bad or the tool raises, return a `ToolMessage` with that id and `status="error"`. Its text must name the unknown tool, or include the error's message.


# %%
def answer_call(tool_call, tools):
    tools_by_name = {t.name: t for t in tools}
    name, call_id = tool_call["name"], tool_call["id"]
    # BEGIN SOLUTION
    if name not in tools_by_name:
        return ToolMessage(f"Error: there is no tool named {name}.", tool_call_id=call_id, status="error")
    try:
        output = tools_by_name[name].invoke(tool_call["args"])
    except Exception as error:
        return ToolMessage(f"Error: {error}", tool_call_id=call_id, status="error")
    return ToolMessage(str(output), tool_call_id=call_id)
    # END SOLUTION


# %%
check("answer_call")

# %% [markdown]
# ## Two questions at once
#
# `tool_calls` is a list for a reason. When two jobs do not depend on each other, a model can ask for both in one message. These are **parallel calls**, and they save a whole trip to the model. Their ids are what keeps the results apart.
#
# There is a shortcut in this cell, too. Give `.invoke` the whole call, not just its arguments, and the tool builds the `ToolMessage` for you.

# %%
question = HumanMessage("What is 393 * 12.25? Also, what is 11 + 49?")
two_calls = model_with_tools.invoke([question])

results = [tools_by_name[c["name"]].invoke(c) for c in two_calls.tool_calls]
show([question, two_calls, *results])

# %% [markdown]
# ### Break it: only the first call
#
# Many tutorials write `reply.tool_calls[0]`. It works in every demo, until the day a customer asks for two things. In this script, a list of calls is one turn. Will the model answer half of the question, or ask again for the other half?

# %%
scripted = scripted_model([call("multiply", a=393, b=12.25), call("add", a=11, b=49)], "4814.25 and 60.")

request = scripted.invoke([question])
first_result = multiply.invoke(request.tool_calls[0])

with show_error():
    scripted.invoke([question, request, first_result])

# %% [markdown]
# Neither: the model never sees it. The provider counts the ids, and every call needs its own answer before the conversation can go on.
#
# ### Exercise: `answer_all`
#
# *Easy, {minutes} minutes.* Return a list with one `ToolMessage` for each call in `reply`, in the same order. A call that fails gets its error message, and the others still run. A reply with no calls gives an empty list. Your `answer_call` can do most of the work.


# %%
def answer_all(reply, tools):
    # BEGIN SOLUTION
    return [answer_call(tool_call, tools) for tool_call in reply.tool_calls]
    # END SOLUTION


# %%
check("answer_all")

# %% [markdown]
# ## The loop
#
# Some jobs cannot be done in parallel. To add 5 euros of delivery to the price of the cables, the model needs that price first. So steps 3 and 4 have to repeat, and you cannot know in advance how many times. Here are three turns, one model call each. Use the buttons to step through them, and watch the second call use the first one's result.

# %%
transcript = [HumanMessage("Multiply 393 by 12.25, then add 5.")]

for _ in range(3):
    latest = model_with_tools.invoke(transcript)
    transcript.append(latest)
    if not latest.tool_calls:
        break
    transcript += [tools_by_name[c["name"]].invoke(c) for c in latest.tool_calls]

stepper(model, transcript)

# %% [markdown]
# That is nearly an agent. But it crashes when a tool fails, and if three turns are not enough it stops without a word, as if all were well. It does need a limit, though: a confused model can ask for tools for ever, and you pay for each turn.
#
# ### Exercise: `run_tool_loop`
#
# *Hard, {minutes} minutes.* Write the real thing. `question` is a string.
#
# - Bind `tools` to `model`, and return the whole transcript as a list of messages, the question first.
# - Run each call once, and give it one `ToolMessage` with its id.
# - An unknown tool, bad arguments or a tool that raises gives `status="error"`, and the loop goes on.
# - Stop at the first reply with no calls.
# - Call the model at most `max_turns` times. If the last reply still asks for tools, raise `RuntimeError`.


# %%
def run_tool_loop(model, tools, question, max_turns=5):
    # BEGIN SOLUTION
    model_with_tools = model.bind_tools(tools)
    messages = [HumanMessage(question)]
    for _ in range(max_turns):
        reply = model_with_tools.invoke(messages)
        messages.append(reply)
        if not reply.tool_calls:
            return messages
        messages += answer_all(reply, tools)
    raise RuntimeError(f"The model still wanted tools after {max_turns} turns.")
    # END SOLUTION


# %%
check("run_tool_loop")

# %% [markdown]
# Green? Then you have written an agent. Try it in a new cell, on a question of your own: `show(run_tool_loop(model, tools, "What is 2 ** 10?"))`.
#
# ### Break it: the call that vanishes
#
# A model writes its arguments as JSON text, and sometimes that text is broken. Here `raw_call` plays a model that forgot a comma. What will `tool_calls` hold, and what would your loop do next?

# %%
scripted = scripted_model(raw_call("multiply", '{"a": 393 "b": 12.25}'))
garbled = scripted.invoke("What is 393 * 12.25?")

print("tool_calls:", garbled.tool_calls)
print("text:", repr(garbled.text))

# %% [markdown]
# No error, no calls and no words. Your loop would decide that the model had finished, and send the customer an empty reply. The call is still there, in a second list that is easy to miss. Each item is a dict with a `name`, an `id`, the raw text in `args`, and an `error`.

# %%
for broken in garbled.invalid_tool_calls:
    print(broken["id"], broken["name"], broken["args"])

# %% [markdown]
# ### Exercise: `answer_malformed`
#
# *Easy, {minutes} minutes.* Return a list with one `ToolMessage` for each malformed call in `reply`, in order, and none for the good calls. Each has the call's id and `status="error"`. Its text includes the raw arguments, so that the model can see its slip and try again.


# %%
def answer_malformed(reply):
    # BEGIN SOLUTION
    return [
        ToolMessage(f"Error: this is not valid JSON: {c['args']}", tool_call_id=c["id"], status="error")
        for c in reply.invalid_tool_calls
    ]
    # END SOLUTION


# %%
check("answer_malformed")

# %% [markdown]
# ## On a real model
#
# Does a real model need the calculator? Time to measure. An **experiment** runs the same questions in different ways and counts what happens. Here are eight totals, asked once with no tools and once with `multiply`. Both ways use `create_agent`, which runs the loop that you have just written.
#
# Predict the two counts before you run it. If you have no real model, you see a recording of the local one.

# %%
import re

from langchain.agents import create_agent

from shared import experiment

BASKETS = [(3, 20), (12, 12), (7, 45.5), (18, 64), (37, 189), (46, 19.9), (393, 12.25), (1207, 59)]
TOTALS = {f"What is {count} * {price}?": count * price for count, price in BASKETS}


def alone(model, question):
    return create_agent(model).invoke({"messages": question})


def with_a_tool(model, question):
    return create_agent(model, [multiply]).invoke({"messages": question})


def is_right(run, question):
    reply = run["messages"][-1].text
    either_way = reply.replace(",", "") + " " + reply.replace(".", "").replace(",", ".")  # 1,234.5 or 1.234,5
    return round(TOTALS[question], 2) in map(float, re.findall(r"\d+(?:\.\d+)?", either_way))


# %%
experiment("totals", {"No tools": alone, "With a tool": with_a_tool}, TOTALS, {"Right total": is_right})

# %% [markdown]
# In the English recording, the model gets 3 totals right alone and 7 with the tool. Open the runs. Alone, it gives a wrong total in the same confident words as a right one, so you cannot tell them apart by reading. A large model does much better, and still slips when the numbers grow.
#
# Now find the miss with the tool. The tool returned 6993, and the model copied it wrongly. A tool makes the arithmetic right, but the reply is still the model's own writing. When a figure must be exact, show the customer the tool's result itself.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - The model sees a tool's name, description and argument types, and never its code.
# - The model only asks. Your code runs the tool.
# - Append the request, then one `ToolMessage` for each call, matched by id.
# - A failure is a result too: send it back with `status="error"`.
# - The loop ends at a reply with no calls, or at your limit. A reply that seems to have none may have a broken one in `invalid_tool_calls`.
#
# ## Interview questions
#
# <details><summary>Who runs a tool?</summary>
#
# Your program. The model returns a name and arguments, and your code may run the call, change it or refuse it.
# </details>
#
# <details><summary>What is <code>tool_call_id</code> for?</summary>
#
# It ties a result to the call that asked for it. One message can hold several calls, even to the same tool, and the provider rejects a conversation in which one is left unanswered.
# </details>
#
# <details><summary>When does the loop end?</summary>
#
# When the model replies without asking for a tool, or when it reaches a limit that you set. Nothing else guarantees that it ends.
# </details>
#
# <details><summary>What does a parallel call save?</summary>
#
# A trip to the model, with its wait and the cost of sending the conversation again. Whether the tools also run at the same time is up to your code.
# </details>
#
# <details><summary>What should happen when a tool raises?</summary>
#
# Catch the exception and answer the call with an error message, so that the model can correct itself or tell the user.
# </details>
#
# ## Going further
#
# Add `answer_malformed` to your loop, so that it stops only when both lists are empty. Then test it on a scripted model that forgets the comma once and gets it right the second time.
#
# **Read more:** [Tools](https://docs.langchain.com/oss/python/langchain/tools), [tool calling](https://docs.langchain.com/oss/python/langchain/models#tool-calling) and [messages](https://docs.langchain.com/oss/python/langchain/messages) in the LangChain docs.
#
# **Next:** your loop will run whichever tool the model picks. [02 · Designing tools](02_designing_tools.ipynb) is about making it pick the right one.
