# %% [markdown]
# # 01 · The tool loop
#
# **About {minutes} minutes.** A wholesale customer wants 393 cables at 12.25 each, and asks for the total. A language model will confidently give a number, and sometimes it will be the right one. Today you give it a calculator, and write the loop that is inside every agent.
#
# By the end you will be able to:
#
# - turn a Python function into a tool, and read the description of it that the model receives
# - answer a model's tool calls, one or several, even when they fail
# - write the whole agent loop by hand, with a limit on its turns

# %%
from langchain.messages import HumanMessage, ToolMessage
from langchain.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared import call, check, get_model, hint, progress, scripted_model, todo, which_model
from shared import raw_call, show, show_error, show_json, show_requests, stepper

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
# The model never sees your code. It sees the **schema** below: a description, in JSON, of what the tool is called, what it is for and which arguments it takes. That is all the model knows about the tool when it chooses, so your docstring is no longer just a comment.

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
# Using a tool takes two requests to the model. Between them, your code runs the tool.
#
# ```mermaid
# sequenceDiagram
#     accTitle: One tool call, in five steps
#     accDescr: Your code creates the model, binds the tools and sends the question. The model asks for multiply. Your code runs it and sends the whole conversation with the result. The model answers in words.
#     participant code as Your code
#     participant model as Model
#     Note over code: 1. Create the model<br>2. Bind the tools
#     code->>model: question
#     model-->>code: 3. Asks for multiply
#     Note over code: 4. Run multiply
#     code->>model: question, call, result
#     model-->>code: 5. Answers in words
# ```
#
# **Step 1: create the model.** The company or server that runs a model is its **provider**. In your own project you would load the provider's key from `.env` and name a model, in either of these ways. In this course, `get_model()` does that for you.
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
# **Step 2: bind the tools.** To bind tools is to offer them to the model. `bind_tools` does not change `model`. It returns a new model that sends the schemas with every request.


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
# **Step 3: the model asks.** A conversation is a list of messages, and the customer's message is a `HumanMessage`. The model's reply is an `AIMessage`. Look for the total in it, and you will find something else: a **tool call**, which holds a tool's name, its arguments and an id.

# %%
asked = HumanMessage("What is 393 * 12.25?")

reply = model_with_tools.invoke([asked])
reply.tool_calls

# %% [markdown]
# Nothing has been multiplied. **The model runs nothing.** It has filled in a form, and your program decides what to do about it. Every safety measure in this course works in that gap, after the model asks and before the tool runs.
#
# **Step 4: your code runs the call.** Put the question and the model's reply, which holds the call, in a list. Then run the tool, and append its result as a `ToolMessage`, whose `tool_call_id` says which call it answers.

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
# Why send the whole list? Because the model remembers nothing. Each request starts from zero, and carries the conversation and every schema again. Here are the two requests that you just sent. Open **Raw request** to see exactly what was sent. Two rows, the system prompt and `tool_choice`, stay empty until lessons 03 and 04.

# %%
show_requests(model)

# %% [markdown]
# ### Break it: a result without its call
#
# In a **Break it**, you make a mistake on purpose, so that you will recognise its error later. Here is the first. The model wrote the call itself, so can you leave its reply out of the list, and send only the question and the result?
#
# To get the same reply every time, this cell uses a scripted model. Each argument of `scripted_model` is one reply, or **turn**, and `call(...)` is a turn that asks for a tool. `show_error()` displays an error and lets the notebook continue. Predict what happens, then run the cell.

# %%
scripted = scripted_model(call("multiply", a=393, b=12.25), "That makes 4814.25.")
question = HumanMessage("What is 393 * 12.25?")

request = scripted.invoke([question])
result = ToolMessage("4814.25", tool_call_id=request.tool_calls[0]["id"])

with show_error():
    scripted.invoke([question, result])

# %% [markdown]
# You cannot leave the call out: the provider rejects the request. Status 400 means "your request is wrong". (The misspelling *preceeding* is OpenAI's own.) The model has no memory of its call, so the result answers a question that nobody asked. Always send the message with the call first, and then the result.
#
# ## When a tool fails
#
# Models misspell tool names and pass `"twelve"` for a number, and tools raise exceptions of their own. None of that should end the conversation. Send the problem back as a `ToolMessage` with `status="error"`: a model that can read what went wrong will often correct it on its next turn.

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
# If there is no such tool, the arguments are bad or the tool raises an exception, return a `ToolMessage` with that id and `status="error"`. Its text must name the unknown tool, or include the error's message.


# %%
def answer_call(tool_call, tools):
    tools_by_name = {t.name: t for t in tools}
    name, call_id = tool_call["name"], tool_call["id"]
    # BEGIN SOLUTION
    if name not in tools_by_name:
        return ToolMessage(
            f"Error: there is no tool named {name}.",
            tool_call_id=call_id,
            status="error",
        )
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
# Why is `tool_calls` a list? When two jobs do not depend on each other, a model can ask for both in one message. These are **parallel calls**, and they save one request to the model. The ids show which result belongs to which call.
#
# ```mermaid
# flowchart TD
#     accTitle: Two calls in one message
#     accDescr: One AIMessage holds two calls, each with its own id. Each call gets a ToolMessage with the same id, and both results go to the model in the next request.
#     subgraph reply ["One AIMessage"]
#         first["multiply<br>id: call_2"]
#         second["add<br>id: call_3"]
#     end
#     first --> product["ToolMessage<br>for call_2"]
#     second --> total["ToolMessage<br>for call_3"]
#     product & total --> again(["Next request"])
# ```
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
# Many tutorials write `reply.tool_calls[0]`. It works in every demo, until the day a customer asks for two things. For a scripted model, a list of calls is one turn. This cell answers only the first call. Will the model answer half of the question, or ask again for the other half?

# %%
scripted = scripted_model(
    [call("multiply", a=393, b=12.25), call("add", a=11, b=49)],
    "4814.25 and 60.",
)

request = scripted.invoke([question])
first_result = multiply.invoke(request.tool_calls[0])

with show_error():
    scripted.invoke([question, request, first_result])

# %% [markdown]
# The model does neither, because it never sees the request. The provider checks the ids first, and rejects it. Every call needs its own result before the conversation can continue.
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
# Some jobs cannot be done in parallel. To add 5 euros of delivery to the price of the cables, the model needs that price first. So steps 3 and 4 have to repeat, and you cannot know in advance how many times.
#
# ```mermaid
# flowchart TD
#     accTitle: The tool loop
#     accDescr: Call the model and append its reply. If the reply has tool calls, run each one, append the results and call the model again. If it has none, the loop ends.
#     question(["Question"]) --> ask["Call the model and<br>append its reply"]
#     ask --> calls{"Any tool<br>calls?"}
#     calls -- "no" --> done(["Finished"])
#     calls -- "yes" --> run["Run each call and<br>append its result"]
#     run -- "next turn" --> ask
# ```
#
# The cell below goes round this loop three times. Each time is one turn, with one request to the model. Use the buttons to move from turn to turn, and watch the second tool call use the result of the first.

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
# That is nearly an agent. But it crashes when a tool fails. And if three turns are not enough, it stops with no warning, as if it had finished. Do not remove the limit, though: a confused model can ask for tools for ever, and you pay for each turn.
#
# ### Exercise: `run_tool_loop`
#
# *Hard, {minutes} minutes.* Write the complete loop. `question` is a string.
#
# - Bind `tools` to `model`, and return the whole transcript as a list of messages, the question first.
# - Run each call once, and give it one `ToolMessage` with its id.
# - An unknown tool, bad arguments or a tool that raises an exception gives `status="error"`, and the loop continues.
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
# If the check passed, you have written an agent. Try it in a new cell, on a question of your own: `show(run_tool_loop(model, tools, "What is 2 ** 10?"))`.
#
# ### Break it: the call that disappears
#
# A model writes its arguments as JSON text, and sometimes that text is broken. Here `raw_call` makes the scripted model write a call with a comma missing. What will `tool_calls` hold, and what would your loop do next?

# %%
scripted = scripted_model(raw_call("multiply", '{"a": 393 "b": 12.25}'))
garbled = scripted.invoke("What is 393 * 12.25?")

print("tool_calls:", garbled.tool_calls)
print("text:", repr(garbled.text))

# %% [markdown]
# `tool_calls` is empty, the text is empty, and there is no error. Your loop would decide that the model had finished, and send the customer an empty reply. The broken, or **malformed**, call is in a second list that is easy to miss: `invalid_tool_calls`. Each item is a dict with a `name`, an `id`, the raw text in `args`, and an `error`.

# %%
for broken in garbled.invalid_tool_calls:
    print(broken["id"], broken["name"], broken["args"])

# %% [markdown]
# ### Exercise: `answer_malformed`
#
# *Easy, {minutes} minutes.* Return a list with one `ToolMessage` for each malformed call in `reply`, in order, and none for the good calls. Each has the call's id and `status="error"`. Its text includes the raw arguments, so that the model can see its mistake and try again.


# %%
def answer_malformed(reply):
    # BEGIN SOLUTION
    return [
        ToolMessage(
            f"Error: this is not valid JSON: {c['args']}",
            tool_call_id=c["id"],
            status="error",
        )
        for c in reply.invalid_tool_calls
    ]
    # END SOLUTION


# %%
check("answer_malformed")

# %% [markdown]
# ## On a real model
#
# Does a real model need the calculator? You can measure it. An **experiment** runs the same questions in different ways and counts what happens. Here are eight totals, asked once with no tools and once with `multiply`. Both ways use `create_agent`, which runs the loop that you have just written.
#
# Before you run it, predict how many totals will be right each way. If you have no real model, you see a recording of the local one.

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
    # 1,234.5 or 1.234,5
    either_way = reply.replace(",", "") + " " + reply.replace(".", "").replace(",", ".")
    return round(TOTALS[question], 2) in map(float, re.findall(r"\d+(?:\.\d+)?", either_way))


# %%
WAYS = {"No tools": alone, "With a tool": with_a_tool}

experiment("totals", WAYS, TOTALS, {"Right total": is_right})

# %% [markdown]
# In the English recording, the model gets 3 totals right alone and 7 with the tool. Open the runs under the chart. Alone, the model gives a wrong total in the same confident words as a right one, so the wording does not show you which is which. A large model does much better, but still makes mistakes with bigger numbers.
#
# Now find the one total that was wrong with the tool. The tool returned 6993, and the model copied it wrongly. A tool makes the arithmetic right, but the reply is still the model's own writing. When a number must be exact, show the customer the tool's result itself.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - The model sees a tool's name, description and argument types, and never its code.
# - The model only asks. Your code runs the tool.
# - Append the model's reply, then one `ToolMessage` for each call, matched by id.
# - A failure is a result too: send it back with `status="error"`.
# - The loop ends at a reply with no calls, or at your limit. A reply that seems to have none may have a broken one in `invalid_tool_calls`.
#
# ## Interview questions
#
# <details><summary>Who runs a tool?</summary>
#
# Your program runs it. The model returns a name and arguments, and your code may run the call, change it or refuse it.
# </details>
#
# <details><summary>What is <code>tool_call_id</code> for?</summary>
#
# It links a result to the call that asked for it. One message can hold several calls, even to the same tool, and the provider rejects a conversation in which one is left unanswered.
# </details>
#
# <details><summary>When does the loop end?</summary>
#
# It ends when the model replies without asking for a tool, or when it reaches a limit that you set. Nothing else guarantees that it ends.
# </details>
#
# <details><summary>What does a parallel call save?</summary>
#
# It saves one request to the model: the wait, and the cost of sending the conversation again. Your code decides whether the tools also run at the same time.
# </details>
#
# <details><summary>What should happen when a tool raises an exception?</summary>
#
# Catch the exception and answer the call with an error message, so that the model can correct itself or tell the user.
# </details>
#
# ## Going further
#
# Add `answer_malformed` to your loop, so that it stops only when `tool_calls` and `invalid_tool_calls` are both empty. Then test it on a scripted model that forgets the comma once and gets it right the second time.
#
# **Read more:** [Tools](https://docs.langchain.com/oss/python/langchain/tools), [tool calling](https://docs.langchain.com/oss/python/langchain/models#tool-calling) and [messages](https://docs.langchain.com/oss/python/langchain/messages) in the LangChain docs.
#
# **Next:** your loop will run whichever tool the model picks. [02 · Designing tools](02_designing_tools.ipynb) is about making it pick the right one.
