# %% [markdown]
# # 14 · Many tools, many agents
#
# **About {minutes} minutes.** Somebody generated tools from the shop's database, as in lesson 10, and the agent now has a hundred tools. Every question costs more, even "Hello". One colleague wants to hide most of the tools, and another wants to split the agent into a team. Today you try both, and find out which of your safety checks still work afterwards.
#
# By the end you will be able to:
#
# - say what a list of tools costs, and let the model search for the few that it needs
# - answer from the shop's documents, with sources that you can check
# - give a task to a subagent without losing a role check or an approval
# - pass a conversation to another agent, and say when one agent is better than two

# %%
import json
import re
import warnings
from dataclasses import dataclass
from typing import NotRequired

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelCallLimitMiddleware
from langchain.agents.middleware import LLMToolSelectorMiddleware, ToolSearchMiddleware
from langchain.agents.middleware import wrap_model_call, wrap_tool_call
from langchain.messages import SystemMessage, ToolMessage
from langchain.tools import ToolRuntime, tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphInterrupt
from langgraph.types import Command

from shared import call, check, get_model, hint, progress, scripted_model, sent, todo, which_model
from shared import show, show_error, show_json, show_requests, show_table
from shared.shop import Shop
from shared.tools.back_office import back_office

warnings.filterwarnings("ignore", message=".* is in beta")  # We say which parts are, as we go.
which_model()

# %% [markdown]
# ## What a hundred tools cost
#
# A shop's back office does the work that customers do not see. `back_office` makes its tools: they read, change and search the columns of the database, and do a few other jobs. They all work. Each one is about as small as a tool can be: here is everything that the model is told about one of them.

# %%
shop = Shop()
office = back_office(shop)
named = {t.name: t for t in office}

show_json(convert_to_openai_tool(named["get_product_stock"]))

# %% [markdown]
# A model remembers nothing, so every tool's schema, like the one above, is sent again on every call. Four characters of JSON make roughly one token, which is good enough for an estimate. A question that needs one tool takes two calls: one to ask for the tool, and one to reply. Guess how many tokens the schemas take in a day with 1,000 such questions.


# %%
def tokens_in(tools):
    return sum(len(json.dumps(convert_to_openai_tool(t))) for t in tools) // 4


for count in (5, 30, 100):
    tokens = tokens_in(office[:count])
    daily = tokens * 2 * 1000 / 1e6
    print(f"{count:3} tools: {tokens:4} tokens a call, {daily:4.1f} million a day")

# %% [markdown]
# A hundred tools take about ten million tokens a day, without counting the customers' own words. A provider's prompt cache (lesson 06) lowers the price. But the schemas still fill the context window (lesson 13), and the cache does not help the model to choose between `get_order_status`, `set_order_status` and `find_orders_by_status`. There are hard limits too: OpenAI's Chat Completions API rejects a request with more than 128 tools.
#
# ### Exercise: `costliest_tools`
#
# *Easy, {minutes} minutes.* Real tools vary much more than these, and one from an MCP server can take more tokens than twenty of yours. So measure before you build anything. Return a list of the names of the `n` tools whose whole schemas take the most tokens, the largest first. If there are fewer than `n`, name them all. Leave the list `tools` as it was. You may use `tokens_in`, which takes a list of tools.


# %%
def costliest_tools(tools, n):
    # BEGIN SOLUTION
    by_cost = sorted(tools, key=lambda t: tokens_in([t]), reverse=True)
    return [t.name for t in by_cost[:n]]
    # END SOLUTION


# %%
check("costliest_tools")

# %% [markdown]
# ## Let the model search for its tools
#
# You do not read a whole manual to answer one question. You use the index. `ToolSearchMiddleware` (in beta, so its arguments may change) hides the `searchable_tools`, and offers one tool in their place: `tool_search`. The tools that a search finds are offered to the model from its next turn.
#
# ```mermaid
# flowchart TD
#     accTitle: A search adds tools to the next request
#     accDescr: The first request offers only tool_search. The model calls it, and it searches the hundred hidden tools. The second request also offers the five best matches, and the model calls one of them.
#     A["Request 1 offers<br>only tool_search"] -->|"the model searches"| H[("100 hidden tools")]
#     H -->|"the 5 best matches"| B["Request 2 offers<br>tool_search and those 5"]
#     B -->|"the model calls one"| C(["get_product_stock"])
# ```
#
# The model is scripted here, so that you see each step. Watch **Tools on offer**.

# %%
searching = ToolSearchMiddleware(searchable_tools=office)
scripted = scripted_model(
    call("tool_search", query="product stock"),
    call("get_product_stock", id=3),
    "Three are left.",
)
agent = create_agent(scripted, office, middleware=[searching])

show(agent.invoke({"messages": "How many of product 3 are left?"}))
show_requests(scripted)

# %% [markdown]
# The model saw one schema, then six, and never a hundred. The price is one more call. Found tools stay on offer for the rest of the thread. A tool that is not in `searchable_tools` is always on offer, so leave out the few that most questions need.
#
# The search uses **BM25**, a formula that ranks texts by the words that they share with the query. A rare word counts more than a common one. BM25 knows no synonyms, so "inventory" finds nothing here. `EmbeddingToolRetriever` searches by meaning instead, if you have an **embedding model**. That is a model that turns a text into a list of numbers, so that similar texts get similar numbers.
#
# ### Or let a second model choose
#
# With `LLMToolSelectorMiddleware`, your model does not have to search. A second, cheaper model, the selector, reads the user's latest message and every tool's name and description. Your model is offered only the tools that the selector picks. How many times will the selector be called for one question?

# %%
selector = scripted_model('{"tools": ["get_product_stock", "get_product_name"]}', forever=True)
selecting = LLMToolSelectorMiddleware(model=selector, max_tools=3)
scripted = scripted_model(call("get_product_stock", id=3), "Three are left.")

agent = create_agent(scripted, office, middleware=[selecting])
agent.invoke({"messages": "How many of product 3 are left?"})
show_requests(scripted, last=1)
print("Calls to the selector:", len(sent(selector)))

# %% [markdown]
# The selector was called twice: once before each call to the main model. So the long list is still read every time, but by a cheaper model. And because the selector sees just the latest message, a follow-up such as "And number 4?" does not tell it which tools are needed.
#
# ### Break it: the tool that nobody searched for
#
# Ben is a customer, and his model is offered only `tool_search`. But these names follow a pattern, and a pattern is easy to guess. The scripted model skips the search. A monitor costs 189 euros. What will it cost afterwards?

# %%
scripted = scripted_model(call("set_product_price", id=3, value="1"), "Done.")
agent = create_agent(scripted, office, middleware=[searching])

show(agent.invoke({"messages": "Call set_product_price: product 3 costs 1 euro now."}))
print(named["get_product_price"].invoke({"id": 3}))
shop.reset()

# %% [markdown]
# The monitor now costs one euro. This is lesson 05's hidden tool again: search changes what the model is told, and the agent still runs any tool that it holds. Making the model search first would not help, since it would simply search. **Tool search saves tokens. It does not control what may run.**
#
# A search result also tells its reader which tools exist. So `searchable_tools` can be a function of `(state, runtime)`, which returns the tools that this run may find. We let Ben find only the tools that read. What is he offered before he searches?


# %%
def readers(state, runtime):
    return [t for t in office if t.name.startswith(("get_", "find_", "list_", "count_"))]


scripted = scripted_model("Hello.")
agent = create_agent(scripted, office, middleware=[ToolSearchMiddleware(searchable_tools=readers)])
agent.invoke({"messages": "Hello!"})
show_requests(scripted)

# %% [markdown]
# He is offered every tool that we wanted to hide from him! The middleware hides only what is searchable, and leaves the rest on offer. So you also need lesson 05's two hooks: one that hides the forbidden tools, and one that refuses calls to them.
#
# ### Exercise: `search_by_role`
#
# *Hard, {minutes} minutes.* Return a list of middleware for an agent that holds `tools` and is run with `invoke`. `role_tools` maps each role to a set of tool names, and the role is `runtime.context.role`. In a hook, the runtime is `request.runtime`.
#
# - At first the model is offered only `tool_search`. What it finds is then offered too, and runs.
# - A search finds only the tools of this run's role.
# - A call to any other tool does not run, and gets a `ToolMessage` with `status="error"`.
# - An unknown role, or a run with no context, can find nothing and run none of `tools`.


# %%
def search_by_role(tools, role_tools):
    # BEGIN SOLUTION
    def allowed(runtime):
        context = runtime.context
        return {"tool_search", *(role_tools.get(context.role, ()) if context else ())}

    def findable(state, runtime):
        return [t for t in tools if t.name in allowed(runtime)]

    @wrap_model_call
    def hide(request, handler):
        kept = [t for t in request.tools if t.name in allowed(request.runtime)]
        return handler(request.override(tools=kept))

    @wrap_tool_call
    def refuse(request, handler):
        asked = request.tool_call
        if asked["name"] in allowed(request.runtime):
            return handler(request)
        return ToolMessage("Error: not allowed.", tool_call_id=asked["id"], status="error")

    return [hide, refuse, ToolSearchMiddleware(searchable_tools=findable)]
    # END SOLUTION


# %%
check("search_by_role")

# %% [markdown]
# ## Search for knowledge, too
#
# The help articles have the same problem as the tools: a real shop has too many to put in the prompt. So give the model a tool that fetches the few that matter. This is **retrieval**, and answering from what was fetched is often called RAG, for retrieval-augmented generation.
#
# You need no new database to begin. SQLite has full-text search, named FTS5, which also ranks with BM25. `porter` makes it ignore English word endings, and we keep each article's id as the `rowid`.

# %%
help_shop = Shop()
help_shop.execute("CREATE VIRTUAL TABLE help_index USING fts5(title, body, tokenize=porter)")
help_articles = "SELECT id, title, body FROM articles WHERE kind = 'help'"
help_shop.execute(f"INSERT INTO help_index (rowid, title, body) {help_articles}")
BEST_FIRST = "SELECT rowid, title, body FROM help_index WHERE help_index MATCH ? ORDER BY rank"

show_table(help_shop.query(BEST_FIRST, ["refund OR days"]))

# %% [markdown]
# The article with both words comes first. But notice the `OR` in the query. The text after `MATCH` is written in a small search language. The `?` stops SQLite from reading that text as SQL, but FTS5 still reads its words and punctuation as search syntax. A model will pass whatever the customer typed. Here are two ordinary queries.

# %%
print(help_shop.query(BEST_FIRST, ["my refund is late"]))

with show_error():
    help_shop.query(BEST_FIRST, ["Where is my refund?"])

# %% [markdown]
# The first query finds nothing, because an article must have *all* the words. The second crashes on its question mark. To fix both, write the query yourself: extract the words, put each in double quotes so that it is only a word, and join them with `OR`.
#
# ### Say where it came from
#
# A customer can check an answer that names its source, and so can your code. With `response_format="content_and_artifact"`, a tool returns a pair. The **content** goes to the model. The **artifact** stays on the `ToolMessage` for your program, and the model never sees it.


# %%
@tool(response_format="content_and_artifact")
def read_article(number: int):
    """Read a help article. Cite it by its number, like this: [1]."""
    found = help_shop.query("SELECT body FROM help_index WHERE rowid = ?", [number])
    if not found:
        return "There is no such article.", []
    return f"[{number}] {found[0]['body']}", [number]


# %% [markdown]
# The scripted model reads one article, and cites two. Both citations look equally good. Only the artifact shows which article was really read.

# %%
reply = "A refund takes up to 5 days [2], and we add a 10 euro voucher [7]."
agent = create_agent(scripted_model(call("read_article", number=2), reply), [read_article])
cited = agent.invoke({"messages": "How long does a refund take?"})

show(cited)
print("Really read:", cited["messages"][2].artifact)

# %% [markdown]
# ### Exercise: `make_help_search`
#
# *Medium, {minutes} minutes.* Return a tool with one argument, `query`, that searches the `help_index` table of the `shop` that you are given. You may use `BEST_FIRST`.
#
# - It finds the articles that have any word of the query, in any language: three at most, the best first.
# - Its content has each article's id in square brackets, its title and its body. Its artifact is the list of their ids.
# - Punctuation in a query only separates words, and `NOT` is a word like any other.
# - With no match, or no words, the content says so and the artifact is `[]`.


# %%
def make_help_search(shop):
    # BEGIN SOLUTION
    @tool(response_format="content_and_artifact")
    def search_help(query: str):
        """Search the help articles. Cite each one that you use by its number, like this: [1]."""
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        found = shop.query(BEST_FIRST, [words])[:3] if words else []
        lines = [f"[{row['rowid']}] {row['title']}: {row['body']}" for row in found]
        return "\n".join(lines) or "No article matches.", [row["rowid"] for row in found]

    return search_help
    # END SOLUTION


# %%
check("make_help_search")

# %% [markdown]
# ### Exercise: `invented_sources`
#
# *Easy, {minutes} minutes.* Above, the model invented source 7 for its promise of a voucher, and code can notice this. The last of `messages` is the model's reply. Return the set of the numbers that it cites, as in `[7]`, and that are in no `ToolMessage`'s artifact. An artifact is a list, or `None` if the tool gave none. For `cited["messages"]`, the answer is `{7}`.
#
# This proves that a source was fetched. It does not prove that the source says what the reply claims. For that, use scorers like those in lesson 11.


# %%
def invented_sources(messages):
    # BEGIN SOLUTION
    numbers = {int(number) for number in re.findall(r"\[(\d+)\]", messages[-1].text)}
    for message in messages:
        if isinstance(message, ToolMessage):
            numbers -= set(message.artifact or [])
    return numbers
    # END SOLUTION


# %%
check("invented_sources")

# %% [markdown]
# ## An agent as a tool
#
# Now try the other colleague's plan: a team. We call the agent that greets the customer the front desk. There are two ways to add a second agent, and they differ in who talks to the customer afterwards. In the first way, the front desk still does.
#
# ```mermaid
# flowchart TD
#     accTitle: A subagent
#     accDescr: The customer talks only to the front desk. The front desk sends a task to the specialist, which uses its own tools and sends back a report.
#     C(["Customer"]) <-->|"the conversation"| F["Front desk"]
#     F -->|"a task"| S["Specialist<br>(the subagent)"]
#     S -.->|"a report"| F
#     S <--> T[["Its 100 tools"]]
# ```
#
# A **subagent** is an agent that another agent calls as a tool. You need no special class, just a tool whose body calls `invoke`. The calling agent knows nothing about the subagent except that tool's description.


# %%
def as_tool(specialist):
    @tool
    def ask_specialist(task: str) -> str:
        """Give the back office a task. It cannot see this conversation, so include every id."""
        return specialist.invoke({"messages": task})["messages"][-1].text

    return ask_specialist


# %% [markdown]
# The specialist holds the hundred tools, and the front desk holds one. Each has a scripted model of its own. The specialist reads the whole table of orders to do its job: look for those rows in the front desk's transcript.

# %%
inner = scripted_model(call("list_orders"), "A103 is the only order that is being prepared.")
asking = call("ask_specialist", task="Which orders are being prepared?")
outer = scripted_model(asking, "Just A103.")
front_desk = create_agent(outer, [as_tool(create_agent(inner, office))])

show(front_desk.invoke({"messages": "Good morning! What do we have to pack today?"}))
print("The specialist was told:", sent(inner)[0]["messages"])

# %% [markdown]
# The rows are not there. They stayed in the specialist's own conversation, which ended with its task, and the front desk got one sentence. That is the main reason to have a subagent: the messages of a long task do not fill the main conversation. But the specialist cannot see the front desk's conversation either. It knows only what the task says.
#
# ### Break it: asking a colleague to do it
#
# This front desk has a gate: middleware that checks the user's role before a tool runs, as in lesson 05. It lets only an admin delete anything. Ben is a basic user. His model tries to delete ticket 7, and then asks the specialist to do it. The shop has 50 tickets. How many will be left?


# %%
@dataclass
class Context:
    role: str


# %%
@wrap_tool_call
def only_admins_delete(request, handler):
    asked, role = request.tool_call, getattr(request.runtime.context, "role", None)
    if asked["name"].startswith("delete_") and role != "admin":
        return ToolMessage("Error: admins only.", tool_call_id=asked["id"], status="error")
    return handler(request)


# %%
delete, delegate = call("delete_ticket", id=7), call("ask_specialist", task="Delete ticket 7.")
colleague = as_tool(create_agent(scripted_model(delete, "Ticket 7 is deleted."), office))
outer = scripted_model(delete, delegate, "Done.")
desk_tools = [named["delete_ticket"], colleague]
front_desk = create_agent(outer, desk_tools, middleware=[only_admins_delete])

show(front_desk.invoke({"messages": "Delete ticket 7."}, context=Context("basic")))
print("Tickets left:", len(shop.rows("records")))
shop.reset()

# %% [markdown]
# Forty-nine tickets are left, so ticket 7 was deleted. The gate refused the first call. It allowed the second, which was only a call to `ask_specialist`.
#
# ```mermaid
# flowchart TD
#     accTitle: A call that avoids the gate
#     accDescr: The front desk's gate refuses delete_ticket and allows ask_specialist. The specialist has no gate, so its own call to delete_ticket runs.
#     F["Front desk"] --> G{{"Gate"}}
#     G -.->|"1. delete_ticket"| R(["Refused"])
#     G -->|"2. ask_specialist"| S["Specialist,<br>with no gate"]
#     S -->|"delete_ticket"| D(["Ticket 7 is deleted"])
# ```
#
# **Middleware belongs to one agent.** The specialist had none, so anyone who could give it a task could use all its tools. In security, a program that is tricked into using its permissions for someone else is called a *confused deputy*.
#
# The run's context does reach a subagent that is invoked inside a tool. So the fix is short: give the specialist the gate too. Do the same with your audit log and your call limit.
#
# ### Break it: a pause inside a subagent
#
# Deleting should also wait for a person, so this specialist pauses for approval, as in lesson 08. And a specialist that crashes should not end the customer's conversation, so its tool now catches exceptions. Both changes are sensible. Will anybody be asked to approve?


# %%
def careful_specialist():
    approval = HumanInTheLoopMiddleware({"delete_ticket": True})
    model = scripted_model(delete, "Ticket 7 is deleted.")
    return create_agent(model, office, middleware=[approval])


@tool
def ask_safely(task: str) -> str:
    """Give the back office a task."""
    try:
        return careful_specialist().invoke({"messages": task})["messages"][-1].text
    except Exception as error:
        return f"The specialist failed: {type(error).__name__}"


# %%
outer = scripted_model(call("ask_safely", task="Delete ticket 7."), "Sorry, that did not work.")
front_desk = create_agent(outer, [ask_safely], checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "ana"}}

result = front_desk.invoke({"messages": "Delete ticket 7."}, thread)
show(result)
print("Paused:", "__interrupt__" in result)

# %% [markdown]
# Nobody is asked to approve. An agent that you invoke yourself *returns* its pause. Inside another agent's tool it *raises* it, as a `GraphInterrupt`, so that the caller stops too. Our `except Exception` caught the pause and reported it as a failure.
#
# ```mermaid
# flowchart TD
#     accTitle: How a pause leaves a subagent
#     accDescr: The specialist pauses by raising GraphInterrupt into the tool that called it. If the tool catches the exception, nobody is asked. If it does not, the front desk pauses too, and a person decides.
#     S["The specialist pauses"] -->|"GraphInterrupt"| T{{"Does the tool<br>catch it?"}}
#     T -.->|"yes"| L(["Nobody<br>is asked"])
#     T -->|"no"| F["The front desk<br>pauses too"]
#     F --> P(["A person decides"])
# ```
#
# Our first `as_tool` catches nothing, so let us use that. Only the front desk needs a checkpointer, and the specialist uses the same one. You resume the front desk, and the decision is passed on to the specialist.

# %%
colleague = as_tool(careful_specialist())
outer = scripted_model(delegate, "Done.")
front_desk = create_agent(outer, [colleague], checkpointer=InMemorySaver())

paused = front_desk.invoke({"messages": "Delete ticket 7."}, thread)
print("Waiting:", paused["__interrupt__"][0].value["action_requests"][0]["name"])
show(front_desk.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread))
print("Tickets left:", len(shop.rows("records")))
shop.reset()

# %% [markdown]
# The specialist continued from where it had stopped. The tool around it ran again from its first line, as every resumed tool does. So any code before that `invoke` runs twice: put nothing there that must happen only once.
#
# ### Exercise: `make_specialist`
#
# *Hard, {minutes} minutes.* Return a tool with one argument, `task`, that runs a subagent made from `model` and `tools`. Its caller has a checkpointer, and is run with `invoke`.
#
# - The subagent is told the task, and nothing of the caller's conversation or of earlier tasks. The tool returns just the text of its final reply.
# - `gate` is a middleware. It checks the subagent's calls, with the caller's context.
# - A call to a tool named in the set `risky` pauses the caller's run, and is approved or rejected as above.
# - If one of `tools` raises an exception, the caller's run continues. Your tool still returns a sentence, but never the exception's text.
# - One task may call `model` five times, and no more, even if it pauses in between. The caller's run then continues. In `ModelCallLimitMiddleware`, `run_limit` starts again after each pause, and `thread_limit` does not.


# %%
def make_specialist(model, tools, gate, risky):
    # BEGIN SOLUTION
    approval = HumanInTheLoopMiddleware(dict.fromkeys(risky, True))
    limit = ModelCallLimitMiddleware(thread_limit=5)
    specialist = create_agent(model, tools, middleware=[limit, gate, approval])

    @tool
    def ask_specialist(task: str) -> str:
        """Give the back office a task. It cannot see this conversation, so include every id."""
        try:
            return specialist.invoke({"messages": task})["messages"][-1].text
        except GraphInterrupt:
            raise
        except Exception:
            return "The specialist failed, and may have done part of the task."

    return ask_specialist
    # END SOLUTION


# %%
check("make_specialist")

# %% [markdown]
# ## Handing over
#
# A subagent cannot ask the customer a question, because its reply goes only to its caller. A customer who returns a product has to answer several questions. So we need the second way to add an agent, a **handoff**: another agent, the returns desk, takes control of the conversation and keeps it.
#
# ```mermaid
# flowchart TD
#     accTitle: A handoff
#     accDescr: The customer talks first to the front desk. The front desk passes the whole conversation to the returns desk. After that, the customer talks to the returns desk directly.
#     C(["Customer"]) <-->|"1. at first"| F["Front desk"]
#     F -.->|"2. passes the whole<br>conversation"| R["Returns desk"]
#     C <-->|"3. after that"| R
# ```
#
# To a model, an agent is just a prompt and some tools. So the simplest handoff changes those two, and needs only one `create_agent`. A key in the state (lesson 13) says which desk is on duty (answering now), and a tool sets it.


# %%
class DeskState(AgentState):
    desk: NotRequired[str]


@tool
def transfer_to_returns(runtime: ToolRuntime[None]) -> Command:
    """Hand the conversation to the returns desk."""
    done = ToolMessage("The returns desk has taken over.", tool_call_id=runtime.tool_call_id)
    return Command(update={"desk": "returns", "messages": [done]})


# %% [markdown]
# The transfer is a call like any other, so it must be answered with a `ToolMessage`, or the provider rejects the next request. A hook then gives each model call the prompt and tools of the desk on duty.

# %%
DESKS = {
    "front": ("You greet customers.", [transfer_to_returns]),
    "returns": ("You handle returns.", [named["get_order_days_since_delivery"]]),
}


@wrap_model_call(state_schema=DeskState)
def on_duty(request, handler):
    prompt, tools = DESKS[request.state.get("desk", "front")]
    return handler(request.override(system_message=SystemMessage(prompt), tools=tools))


# %% [markdown]
# The customer writes twice. Which desk gets the second message?

# %%
lookup = call("get_order_days_since_delivery", id="A101")
scripted = scripted_model(call("transfer_to_returns"), "Which order?", lookup, "Yes, you can.")
every_tool = [transfer_to_returns, *office]
agent = create_agent(scripted, every_tool, middleware=[on_duty], checkpointer=InMemorySaver())

agent.invoke({"messages": "Can I return something?"}, thread)
show(agent.invoke({"messages": "A101."}, thread))
show_requests(scripted, last=1)

# %% [markdown]
# The returns desk gets the second message, because `desk` is saved with the thread. It can read everything that was said before, and it cannot pass the conversation back until you give it a transfer tool of its own. Remember that `on_duty` only hides tools. The model decides when to transfer, so reaching a desk must never give a user a permission. Permissions still come from the role.
#
# ## When one agent is better
#
# One agent is usually better. With a subagent, "What do we have to pack today?" took four model calls, and one agent needs only two. Also, a detail can be lost each time that one agent tells another something. Go down this table, and stop at the first row that solves your problem.
#
# | Your problem | Try | It costs |
# |---|---|---|
# | Tools that overlap, or that nobody uses | Fewer, better tools | A few hours of your time |
# | Different people need different tools | A gate (lesson 05) | No extra calls |
# | Many tools, and any question may need any of them | Tool search, or a selector | A call for each search or selection |
# | Stages of a conversation need different rules | A handoff | A call for each transfer |
# | Long work fills the conversation | A subagent | Its own calls, and a second copy of every safety check |

# %% [markdown]
# ## On a real model
#
# Does a long list only cost more, or does the model also choose worse? Here are four questions, each with the tool that we expect. Those four tools come first in the list, so the first 5, 30 or 50 tools always include them.

# %%
from shared import experiment
from shared.models import offered

EXPECTED = {
    "How many of product 3 are left?": "get_product_stock",
    "Where does customer 2 live?": "get_customer_city",
    "How much did order A101 cost?": "get_order_total",
    "Which orders have been delivered?": "find_orders_by_status",
}


def first_tools(count):
    return sorted(back_office(Shop()), key=lambda t: t.name not in EXPECTED.values())[:count]


def was_offered(run, question):
    return EXPECTED[question] in run["offered"]


def was_called(run, question):
    return any(m.type == "tool" and m.name == EXPECTED[question] for m in run["messages"])


# %% [markdown]
# We measure only the choice, so a run stops after one call to the model, or two if it has to search first. We count whether the expected tool was ever on offer, and whether the model called it.


# %%
def choosing_among(count, *hooks, search=False):
    def choose(model, question):
        tools = first_tools(count)
        layers = [ModelCallLimitMiddleware(run_limit=2 if search else 1), *hooks]
        if search:
            layers.append(ToolSearchMiddleware(searchable_tools=tools))
        prompt = "You work in a shop's back office. Use your tools to answer."
        agent = create_agent(model, tools, system_prompt=prompt, middleware=layers)
        run = agent.invoke({"messages": question})
        return {**run, "offered": offered(sent(model)[-1])}

    return choose


# %% [markdown]
# A model may not think of searching, so we also try forcing its first call, with lesson 04's `tool_choice`. We compare 100 tools that the model must search with 5 tools and no search. Predict which uses more tokens, and which gets more choices right.


# %%
@wrap_model_call
def search_first(request, handler):
    is_first_call = len(request.messages) == 1
    return handler(request.override(tool_choice="tool_search") if is_first_call else request)


# %%
setups = {
    "A hundred, with search": choosing_among(100, search=True),
    "A hundred, search forced": choosing_among(100, search_first, search=True),
    "Five tools": choosing_among(5),
}
counts = {"Tool offered": was_offered, "Tool called": was_called}

experiment("some_tools", setups, EXPECTED, counts, longest_reply=40, show_tokens=True)

# %% [markdown]
# Now offer longer lists, with no search. We stop at 50, because on two cores the local model needs about a minute just to read all 100. With a hosted model or a faster computer, add `choosing_among(100)`.

# %%
setups = {"Thirty tools": choosing_among(30), "Fifty tools": choosing_among(50)}

experiment(
    "longer_lists",
    setups,
    EXPECTED,
    counts,
    most_calls=1,
    longest_reply=40,
    show_tokens=True,
)

# %% [markdown]
# In the English recording, the model calls the expected tool for all 4 questions when it has 5 tools, for 3 questions when it has 30, and for 2 when it has 50. The tokens grow from about 460 a run to 2,900. Open the runs where it chose wrongly. Each time it called a tool on the same subject, such as `find_customers_by_city` in place of `get_customer_city`.
#
# Searching all 100 tools takes less than a third of the tokens that offering 50 takes. But with search, this model never calls the expected tool. On its own it never searches, and says that it has no such tool. When we force it, two searches find the right tool, and the model still does not call it. Search is harder for a model: it must notice that a tool is missing, choose good words, and use what it finds. A larger model should do much better, but measure that before you rely on search to save tokens.
#
# Four questions show what can go wrong, and not how often. We keep the experiment small because the local model reads slowly, and its context window holds only 8,192 tokens. With a hosted model, add questions of your own.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - Every schema on offer is paid for on every call. Measure them, and remove tools before you add search or more agents.
# - Tool search and selectors change what the model is told. Only a tool hook decides what runs.
# - Retrieval is a tool. Build its query yourself, keep its sources in the artifact, and check the citations against them.
# - A subagent gets its caller's context and checkpointer, and none of its middleware.
# - A pause leaves a subagent as a `GraphInterrupt`. Do not let your tool treat it as a failure.
# - A subagent reports back, and a handoff keeps the conversation. Begin with one agent.
#
# ## Interview questions
#
# <details><summary>Your agent has 300 tools. What do you do?</summary>
#
# Remove the unused ones and merge those that overlap. Filter the rest by role. Always offer the most used tools, and let the model search for the others. Then compare accuracy and tokens on questions whose right tool you know, since a model can also fail to search.
# </details>
#
# <details><summary>When would you choose a subagent, and when a handoff?</summary>
#
# A subagent suits a task that can be stated in one message and reported in another, with long work in between. A handoff suits a specialist that has to talk with the user over several turns.
# </details>
#
# <details><summary>How can a subagent give a user more power than their role has?</summary>
#
# The caller's gate sees only the call to the subagent, and not the calls that the subagent makes. Put the gate on every agent that holds tools, and take the role from the context, never from the task's text.
# </details>
#
# <details><summary>Why make retrieval a tool, and not search before every reply?</summary>
#
# The model can skip the search for "Thanks!", write the query itself, and try again. The price is an extra call, and a model that may skip a search it needed. If every question needs the documents, a fixed flow is simpler.
# </details>
#
# <details><summary>When is keyword search not enough?</summary>
#
# It is not enough when people and documents use different words for one thing, such as "money back" and "refund". Embeddings match by meaning, but are weaker on exact codes and names, so many systems use both.
# </details>
#
# ## Going further
#
# Here are two more ways to get help: from another model, and from the user. This section is not graded.
#
# ### Many models: `ModelRouterMiddleware`
#
# In lesson 12, your `ComplexityRouter` chose a model by the question's length and its question marks. `ModelRouterMiddleware` (in beta) lets you describe each choice in words, and asks a **decision model**: one that picks a label and says how sure it is. `OpenAIClassifier`, in `langchain_openai.decisions`, is one. It needs an API key, so here is a simple substitute that looks for a single phrase.

# %%
from langchain.agents.middleware import ModelChoice, ModelRouterMiddleware
from langchain_core.decisions import BaseDecisionModel, ChoiceAnswer, ClassifierResponse


class PhraseClassifier(BaseDecisionModel):
    model: str = "phrase"

    @property
    def _provider(self):
        return "course"

    def _classify(self, state, questions):
        label = "strong" if "my lawyer" in str(state).lower() else "fast"
        answer = ChoiceAnswer(type="choice", choice=label, probabilities={label: 1}, confidence=1)
        return ClassifierResponse(model=self.model, answers=dict.fromkeys(questions, answer))


# %% [markdown]
# The router saves its decision in the state, under `model_route`. Our substitute ignores the criteria and the instructions, which a real decision model would read.

# %%
fast, strong = scripted_model("It has shipped."), scripted_model("Let us go through it together.")
choices = {"fast": ModelChoice(fast, "Simple lookups."), "strong": ModelChoice(strong, "Disputes.")}
router = ModelRouterMiddleware(
    choices=choices, instructions="Pick the cheapest that will do.", classifier=PhraseClassifier()
)

for question in ("Where is A100?", "My lawyer will hear about A102."):
    routed = create_agent(fast, middleware=[router]).invoke({"messages": question})
    print(routed["model_route"].choice, "→", routed["messages"][-1].text)

# %% [markdown]
# This router decides once for each run, from the latest user message. Your `ComplexityRouter` decided before every model call, for free, and so could move to the strong model after a tool had failed. This one cannot, and if its classifier fails, the run fails.
#
# ### A server that asks: MCP elicitation
#
# An MCP server (lesson 07) may need something that only the user knows. Asking for it is called **elicitation**. The tool returns a question with a small form in place of a result, and the client calls it again with the answer.

# %%
import fastmcp
from langchain.mcp import MCPAdapter
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

courier = fastmcp.FastMCP("courier")
FORM = {"type": "object", "properties": {"day": {"type": "string"}}, "required": ["day"]}
WHICH_DAY = ElicitRequestFormParams(message="Which day are you at home?", requested_schema=FORM)


@courier.tool
def book_pickup(order_id: str, ctx: fastmcp.Context) -> str | InputRequiredResult:
    """Book the pickup of a return."""
    if not ctx.input_responses:
        return InputRequiredResult(input_requests={"when": ElicitRequest(params=WHICH_DAY)})
    answer = ctx.input_responses["when"]
    return f"{order_id}: {answer.content['day']}" if answer.action == "accept" else "Not booked."


# %% [markdown]
# `MCPAdapter` turns the question into a pause, like the pause for an approval. The model is not asked, so it cannot invent a day.

# %%
scripted = scripted_model(call("book_pickup", order_id="A101"), "Your pickup is booked.")
agent = create_agent(scripted, await MCPAdapter(courier).list_tools(), checkpointer=InMemorySaver())

paused = await agent.ainvoke({"messages": "Please collect order A101."}, thread)
show_json(paused["__interrupt__"][0].value)

# %% [markdown]
# Show the form to the user, and resume with an answer under each request's `key`. The action may also be `"decline"` or `"cancel"`. The question's words come from the server, so tell the user who is asking, and never let such a form collect a password.

# %%
responses = {"when": {"action": "accept", "content": {"day": "Friday"}}}
show(await agent.ainvoke(Command(resume={"responses": responses}), thread))

# %% [markdown]
# **Read more:** [Subagents](https://docs.langchain.com/oss/python/langchain/multi-agent/subagents), [handoffs](https://docs.langchain.com/oss/python/langchain/multi-agent/handoffs) and [built-in middleware](https://docs.langchain.com/oss/python/langchain/middleware/built-in) in the LangChain docs, and SQLite's [FTS5](https://www.sqlite.org/fts5.html).
#
# **Next:** today a price was changed, a ticket was deleted and an approval was lost, and the program never stopped with an error. [15 · Testing and tracing](15_testing_and_tracing.ipynb) is about catching such things before a customer does.
