# %% [markdown]
# # 00 · Start here
#
# **About {minutes} minutes.** You have just joined a small online shop, and its inbox is full of people asking where their orders are. Over this course you will build the agent that answers them. In each lesson it learns to do something new, and you find out how that can go wrong.
#
# By the end of this lesson you will be able to:
#
# - run an agent and read what it did
# - check an exercise, ask for a hint and see your progress
# - explain how the course's practice model differs from a real one, and put a real one on your computer
#
# Click the cell below and press **Shift+Enter** to run it. The first run takes a few seconds.

# %%
from langchain.agents import create_agent

from shared import check, get_model, hint, progress, show, todo, which_model
from shared.tools import get_order_status

model = get_model()
which_model()

# %% [markdown]
# A **language model** is a program that reads messages and writes a reply. It knows nothing about your orders. So you give it a **tool**: a Python function that it may ask you to run. An **agent** is a model, some tools and a loop that passes messages between them.
#
# ```mermaid
# flowchart TD
#     accTitle: An agent
#     accDescr: The question goes to the model. The model asks for a tool, which reads the database, and the result goes back to the model. When the model needs no more tools, it writes the reply.
#     question(["Question"]) --> model["Model"]
#     model -- "asks for" --> tool["Tool"]
#     tool -- "result" --> model
#     model -- "has finished" --> reply(["Reply"])
#     tool -. "reads" .-> orders[("Orders")]
# ```
#
# Here is a complete agent, with one tool that reads the shop's database. `create_agent` comes from **LangChain**, the library that this course teaches, and `.invoke` runs the agent. Everything from `shared`, such as `show`, belongs to the course.

# %%
agent = create_agent(model, [get_order_status])

result = agent.invoke({"messages": "Where is my order A100?"})
show(result)

# %% [markdown]
# Read the output from the top. The customer asked, the model asked for a tool, the tool answered, and the model gave that answer to the customer. That list of messages is a **transcript**, and it is in `result["messages"]`. Change `A100` to `A102` or `Z999` and run the cell again. You cannot break anything.
#
# ## Your first exercise
#
# The customer wants only the reply, which is the last message. Each message keeps its words in `.text`.
#
# ### Exercise: `final_answer`
#
# *Easy, {minutes} minutes.* `result` is what an agent returned. Return the text of its last message, no matter how many messages there are. Replace `todo()` with your code, run the cell, then run the check under it.


# %%
def final_answer(result):
    # BEGIN SOLUTION
    return result["messages"][-1].text
    # END SOLUTION


# %%
check("final_answer")

# %% [markdown]
# A check runs your code on inputs that you have not seen, and judges only what it does. Any approach that works will pass. When a check fails, it says what it tried and what happened. To see that, try a wrong answer on purpose: return the first message.
#
# If you do not know how to continue, ask for a hint. The first hint gives a little help, and the last outlines the answer. Click each one to open it.

# %%
hint("final_answer")

# %% [markdown]
# ### Exercise: `ask`
#
# *Easy, {minutes} minutes.* Now go all the way from question to reply. Run `agent` once on `question`, as the cell near the top did, and return the text of its final reply. Use the `agent` argument: the check brings an agent of its own.


# %%
def ask(agent, question):
    # BEGIN SOLUTION
    result = agent.invoke({"messages": question})
    return final_answer(result)
    # END SOLUTION


# %%
check("ask")

# %% [markdown]
# ## Who is answering?
#
# Unless you have chosen another model, the replies come from the **practice model**. It is a set of rules, not a language model. It compares the words of your question with the names and descriptions of its tools, picks the best match and repeats what the tool said. It cannot reason or chat, and it ignores instructions. Ask it for something that no tool does, and it tells you so.

# %%
show(agent.invoke({"messages": "Write me a poem about Tuesdays."}))

# %% [markdown]
# Everything around the practice model is real. A company that runs models for you, such as OpenAI, is a **provider**. LangChain sends the practice model the same requests that it would send to OpenAI, and common mistakes get the same errors. So the code that you write here also works in a real product. Only the model changes.
#
# ```mermaid
# flowchart TD
#     accTitle: The same code, three models
#     accDescr: Your code calls LangChain, which sends the request to one of three models. They are the practice model, the local model on your computer and a provider's model on the internet.
#     code["Your code"] --> library["LangChain"]
#     library -- "by default" --> practice["Practice<br>model"]
#     library -. "on your<br>computer" .-> local["Local<br>model"]
#     library -. "online,<br>with a key" .-> provider["Provider's<br>model"]
# ```
#
# When a lesson needs a model to reason or to misbehave, it uses a **scripted model**, whose replies are written in the cell for you to read.
#
# ## A real model, with no key
#
# Every lesson works without a real model. But a real one surprises you, and you learn a lot from the surprises. The button below puts a small one on your own computer: the **local model**. It is free, it needs no account, and nothing that you type leaves your computer. In a terminal, `python start.py model` does the same, and `python start.py model --remove` undoes it.

# %%
from shared import local_model_button

local_model_button()

# %% [markdown]
# Now ask for that poem again. `get_model()` gives the model that is chosen at the moment you call it, so this cell builds a new agent. If you did not press the button, the practice model says again that it cannot help.

# %%
which_model()

agent = create_agent(get_model(), [get_order_status])
show(agent.invoke({"messages": "Write me a poem about Tuesdays."}))
vague = "I ordered headphones ages ago, A100 I think. Any news?"
show(agent.invoke({"messages": vague}))

# %% [markdown]
# The local model is very small, so expect mistakes. Large models make the same kinds of mistake, but less often, so a small model is good to practise on. Each lesson from now on has an experiment that counts mistakes. Without a real model, you see a recording of the local model's replies.
#
# To use a provider's model instead, you need a key: a secret code from the provider, which says who pays. Put the model's name and your key in a file named `.env`, next to `start.py`:
#
# ```
# COURSE_MODEL=openai:gpt-5.4-mini
# OPENAI_API_KEY=your-key
# ```
#
# Then restart the **kernel**, the Python process behind this notebook, from the Kernel menu. A key alone spends nothing: only `COURSE_MODEL` switches models, and checks never use a real one. `python start.py doctor` tests the set-up, and `docs/models.md` covers the other providers.
#
# ## Your progress
#
# `progress()` checks every exercise in this notebook. For the whole course, save with **Ctrl+S** (**⌘S** on a Mac) and run `python start.py progress` in a terminal.
#
# When you come back another day, or restart the kernel, your answers are still on the page but the kernel has forgotten them. Press **Catch up** in the toolbar, and it runs the notebook from the top to where you stopped.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - An agent is a model, its tools and a loop.
# - Run the cell that holds your answer, and then its check.
# - The practice model matches words. The libraries around it are the real ones.
#
# ## Interview questions
#
# <details><summary>Why does a model need a tool to find an order?</summary>
#
# A model knows only the text that it was trained on and the messages that it is sent. Your orders are not in either of them.
# </details>
#
# <details><summary>What is the difference between a model and an agent?</summary>
#
# A model turns messages into one reply. An agent is the program around the model: it runs the tools that the model asks for, and then calls the model again.
# </details>
#
# <details><summary>An agent gave a strange answer. Where do you look first?</summary>
#
# Look at the transcript. It shows whether the model asked for the wrong thing, or the tool returned the wrong thing.
# </details>
#
# **Read more:** [Agents](https://docs.langchain.com/oss/python/langchain/agents) in the LangChain docs.
#
# **Next:** `create_agent` hid the loop from you. In [01 · The tool loop](01_bind_tools_loop.ipynb) you write it yourself.
