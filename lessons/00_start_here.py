# %% [markdown]
# # 00 · Start here
#
# **About {minutes} minutes.** You have just joined a small online shop, and its inbox is full of people asking where their orders are. Over this course you will build the agent that answers them. In each lesson it gains a power, and you find out how that power goes wrong.
#
# By the end of this page you will be able to:
#
# - run an agent and read what it did
# - check an exercise, ask for a hint and see your progress
# - tell the practice model from a real one, and put a real one on your computer
#
# Click the cell below and press **Shift+Enter** to run it. The first run takes a few seconds.

# %%
from langchain.agents import create_agent

from shared import check, get_model, hint, progress, show, todo, which_model
from shared.tools import get_order_status

model = get_model()
which_model()

# %% [markdown]
# A language model knows nothing about your orders. So you give it a **tool**: a Python function that it may ask you to run. An **agent** is a model, some tools and a loop that passes messages between them. Here is a whole one, with a single tool that reads the shop's database.

# %%
agent = create_agent(model, [get_order_status])

result = agent.invoke({"messages": "Where is my order A100?"})
show(result)

# %% [markdown]
# Read it from the top. The customer asked, the model asked for a tool, the tool answered, and the model passed the answer on. That list of messages is a **transcript**, and it is in `result["messages"]`. Change `A100` to `A102` or `Z999` and run the cell again. You cannot break anything.
#
# ## Your first exercise
#
# The customer wants only the reply, which is the last message. Each message keeps its words in `.text`.
#
# ### Exercise: `final_answer`
#
# *Easy, {minutes} minutes.* `result` is what an agent returned. Return the text of its last message, however many there are. Replace `todo()` with your code, run the cell, then run the check under it.


# %%
def final_answer(result):
    # BEGIN SOLUTION
    return result["messages"][-1].text
    # END SOLUTION


# %%
check("final_answer")

# %% [markdown]
# A check runs your code on inputs that you have not seen, and judges only what it does. Any approach that works will pass. When one fails, it says what it tried and what happened, so try a wrong answer on purpose: return the first message.
#
# If you are stuck, ask for a hint. The first is a nudge and the last is an outline. Click each one to open it.

# %%
hint("final_answer")

# %% [markdown]
# ### Exercise: `ask`
#
# *Easy, {minutes} minutes.* Now the whole trip. Run `agent` once on `question`, as the cell near the top did, and return the text of its final reply. Use the `agent` argument: the check brings an agent of its own.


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
# Unless you have chosen another, it is the **practice model**: a set of rules, not a language model. It compares the words of your question with the names and descriptions of its tools, picks the best match and repeats what the tool said. It cannot reason or chat, and it ignores instructions. Ask it for something that no tool does, and it tells you so.

# %%
show(agent.invoke({"messages": "Write me a poem about Tuesdays."}))

# %% [markdown]
# Everything around it is real. It sits behind LangChain's own OpenAI client, receives the requests that OpenAI would, and rejects the common mistakes with the errors that OpenAI gives. So the code that you write here is the code that you would ship.
#
# When a lesson needs a model to reason or to misbehave, it uses a **scripted model**, whose lines are written in the cell for you to read.
#
# ## A real model, with no key
#
# Every lesson works without one. But a real model surprises you, and that is half of what there is to learn. The button below puts a small one on your own computer. It is free, it needs no account, and nothing that you type leaves your machine. In a terminal, `python start.py model` does the same, and `python start.py model --remove` undoes it.

# %%
from shared import local_model_button

local_model_button()

# %% [markdown]
# Now ask for that poem again. `get_model()` gives the model that is chosen at the moment you call it, so this cell builds a new agent. If you did not press the button, the practice model declines once more.

# %%
which_model()

agent = create_agent(get_model(), [get_order_status])
show(agent.invoke({"messages": "Write me a poem about Tuesdays."}))
show(agent.invoke({"messages": "I ordered headphones ages ago, A100 I think. Any news?"}))

# %% [markdown]
# The local model is very small, so expect mistakes. They are the same kinds of mistake that large models make, only more often, which makes it good to practise on. Each lesson from now on has an experiment that counts them. Without a real model, you see a recording of this one.
#
# To use a provider's model instead, put its name and your key in a file named `.env`, next to `start.py`:
#
# ```
# COURSE_MODEL=openai:gpt-5.4-mini
# OPENAI_API_KEY=your-key
# ```
#
# Then restart the **kernel**, the Python process behind this notebook, from the Kernel menu. A key alone spends nothing: only `COURSE_MODEL` switches models, and checks never use a real one. `python start.py doctor` tests the set-up, and `docs/models.md` covers the other providers.
#
# ## Where you stand
#
# `progress()` checks every exercise in this notebook. For the whole course, save with **Ctrl+S** (**⌘S** on a Mac) and run `python start.py progress` in a terminal. When you come back another day, or restart the kernel, your answers are still on the page but the kernel has forgotten them. Press **Catch up** in the toolbar, and it runs the notebook from the top to where you stopped.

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
# It knows only its training text and the messages that it is sent. Your database is in neither.
# </details>
#
# <details><summary>What is the difference between a model and an agent?</summary>
#
# A model turns messages into one reply. An agent is the program around it, which runs the tools that it asks for and calls it again.
# </details>
#
# <details><summary>An agent gave a strange answer. Where do you look first?</summary>
#
# At the transcript. It shows whether the model asked for the wrong thing, or the tool returned it.
# </details>
#
# **Read more:** [Agents](https://docs.langchain.com/oss/python/langchain/agents) in the LangChain docs.
#
# **Next:** `create_agent` hid the loop from you. In [01 · The tool loop](01_bind_tools_loop.ipynb) you write it yourself.
