# %% [markdown]
# # 17 · Your own agent
#
# **About {minutes} minutes.** The shop is doing well, and it no longer needs you. Today you have a new client, a database that you have never seen, and a description of somebody else's API. You will build their whole agent, from the first tool to the last safety check. At the end, you will have a project that runs without this course.
#
# By the end you will be able to:
#
# - turn a client's needs, a database and an API document into tools
# - make a change happen only once, when it involves both a database and an API
# - pass a client's tests, which judge only what your agent does
# - export your agent as a project of its own

# %%
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import httpx2
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ToolErrorMiddleware,
    ToolRetryMiddleware,
    hook_config,
    wrap_tool_call,
)
from langchain.messages import ToolMessage
from langchain.tools import ToolException, ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphInterrupt
from langgraph.types import Command

from shared import call, check, get_model, hint, progress, scripted_model, todo, which_model
from shared import raw_call, sent, show, show_json, show_table
from shared.views.chat import chat

which_model()

# %% [markdown]
# ## Choose a client
#
# A **brief** is a client's description of the job. Here are two, worth the same points. Choose one, and use it for the whole notebook. The checks know which one you chose from the names of your tools. If you have a project of your own in mind, first read "A domain of your own", near the end.
#
# > **The box office.** "We sell a theatre's tickets, and our phone rings all day. People want to know their seat, when the show starts, and whether they can have their money back. An agency lists our shows and pays the refunds. Last year it paid one refund twice."
#
# > **The library.** "Our readers want to know what they have borrowed, and to keep it longer. The books belong to a network of libraries, which charges us each time that a loan is renewed (made longer). So a librarian approves each renewal."
#
# Each job needs three tools. They work on two systems: your database, and the API of the agency or the network.
#
# ```mermaid
# flowchart TD
#     accTitle: Three tools and two systems
#     accDescr: The row tool reads your database. The API tool reads the other organisation's API. The write tool changes both.
#     R["Row<br>tool"] -.->|"reads"| D[("Your<br>database")]
#     W["Write<br>tool"] -->|"changes"| D
#     W -->|"changes"| S(["Their API"])
#     A["API<br>tool"] -.->|"reads"| S
# ```
#
# | | `box_office` | `library` |
# |---|---|---|
# | The **row tool** reads your database | `get_ticket(ticket_id)` | `get_loan(loan_id)` |
# | from the table | `tickets` | `loans` |
# | The **API tool** reads their API | `get_show(show_id)` | `get_book(book_id)` |
# | The **write tool** changes both | `refund_ticket(ticket_id)` | `renew_loan(loan_id)` |
# | and stores its result in | `refunds` | `renewals` |
# | The client's **rule** allows a write if | `days_until_show` is 2 or more | `days_overdue` is 3 or less |
#
# For the library, change `box_office` to `library` in the next cell. `connect` is the one place that knows where the data is. Everything else will receive `db_path` and `api` as arguments, so a test, a check or a server can give it different ones.

# %%
from shared.briefs import box_office as brief


def connect(folder: Path):
    return brief.create_database(folder / "data.db"), brief.api_client()


# %% [markdown]
# Your tools will run in several Python threads at the same time, and perhaps in two processes. They must not share a database connection, so `run_sql` opens one, commits and closes it every time. `Caller` and its two helpers come from the capstone, lesson 12.


# %%
def run_sql(db_path, sql, *values):
    with closing(sqlite3.connect(db_path)) as db, db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(sql, values)]


@dataclass
class Caller:
    user: str
    role: str


def user_of(request):
    return getattr(request.runtime.context, "user", None)


def role_of(request):
    return getattr(request.runtime.context, "role", None)


# %% [markdown]
# ## Read before you write
#
# Start as you would with any client: look at what they have. Find the column that says whose row it is, and the key that will stop a second refund or renewal from being stored.

# %%
scratch = TemporaryDirectory()
sample_db, sample_api = connect(Path(scratch.name))

for table in run_sql(sample_db, "SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
    print(table["sql"])
    show_table(run_sql(sample_db, f"SELECT * FROM {table['name']}"), table["name"])

# %% [markdown]
# The API comes with an OpenAPI document, as in lesson 10. It has two operations. For each, find the path, what you must send and where, and what can come back. `sample_api` is a real `httpx2.Client`, but a simulated API inside this process answers it. So you can safely try any request on it.

# %%
show_json(brief.API_DOCUMENT["paths"], brief.API_DOCUMENT["info"]["title"])

# %% [markdown]
# ## The tools
#
# A tool can fail in two ways, and today you treat them differently. A **refusal**, such as "you have no such ticket", is a sentence that you wrote for the model: raise it as a `ToolException`. Anything else is an **accident**. Do not catch it. It then reaches the middleware, which can retry the call and hide the exception's text.
#
# ### Exercise: `make_my_reads`
#
# *Medium, {minutes} minutes, 4 points.* Return a list with your brief's row tool and API tool. The model fills in only the one argument that the table above shows, a string. Keep the descriptions short and different from each other.
#
# - The row tool returns the row as a dict, if its `owner` is `runtime.context.user`.
# - For any other id, even one that contains SQL, it raises `ToolException`. The words are the same for another user's row as for a missing one.
# - The API tool returns the JSON of the `GET` operation. It escapes the id with `quote(…, safe="")`, and sets a time-out of at most 10 seconds.
# - Status 404 raises `ToolException`, and any other error status raises an exception of any class. An `httpx2.TransportError`, such as a time-out, reaches the code that called the tool, unchanged.


# %%
def make_my_reads(db_path, api):
    # BEGIN SOLUTION
    @tool
    def get_ticket(ticket_id: str, runtime: ToolRuntime[Caller]) -> dict:
        """Look up the seat and price of a ticket."""
        user = runtime.context.user
        rows = run_sql(db_path, "SELECT * FROM tickets WHERE id = ? AND owner = ?", ticket_id, user)
        for ticket in rows:
            return ticket
        raise ToolException(f"You have no ticket {ticket_id}.")

    @tool
    def get_show(show_id: str) -> dict:
        """Get the title and start time of a show."""
        response = api.get("/shows/" + quote(show_id, safe=""), timeout=5)
        if response.status_code == 404:
            raise ToolException(f"There is no show {show_id}.")
        return response.raise_for_status().json()

    return [get_ticket, get_show]
    # END SOLUTION


# %%
check("make_my_reads")

# %% [markdown]
# The write is harder, because it changes two systems. A database **transaction** makes several changes happen together or not at all, but it cannot include an API. Your process can stop between any two steps:
#
# ```mermaid
# flowchart TD
#     accTitle: A write can stop between two systems
#     accDescr: The tool checks the owner and the rule, sends the POST, and stores the API's reference. After a time-out or a crash between the last two steps, the API has acted and your database has no row for it.
#     A["Check the owner<br>and the rule"] --> B["Send the POST:<br>the API acts"]
#     B -->|"it replies with<br>a reference"| C["Store the<br>reference"]
#     B -.->|"time-out<br>or crash"| D{{"The API acted,<br>but you<br>have no row"}}
# ```
#
# Storing the row first is no better: then a failure leaves a record of something that never happened. So send first, with an idempotency key (lesson 08) that is the same in every request for this row. If the user asks again, the API recognises the key and does nothing new, and this time you store its reference.
#
# ### Exercise: `make_my_writes`
#
# *Hard, {minutes} minutes, 5 points.* Return a list with your brief's write tool.
#
# - It sends the `POST` that the document describes, with values from the row and a time-out of at most 10 seconds. It stores the id and the API's `reference` as a new row, and returns a text that includes the reference.
# - Like the row tool, it refuses another user's id and a missing one in the same words. It also raises `ToolException` if the client's rule forbids the write. A refusal sends nothing and stores nothing.
# - If the request fails, it raises an exception, stores nothing, and does not try again by itself. The `Idempotency-Key` is the same in every call for one row, and different for another row.
# - If the owner asks again after a success, it returns the stored reference and sends nothing, even if the rule would now forbid the write.
# - If another process stores the row while the request is on its way, the call still succeeds, and there is one row.


# %%
def make_my_writes(db_path, api):
    # BEGIN SOLUTION
    @tool
    def refund_ticket(ticket_id: str, runtime: ToolRuntime[Caller]) -> str:
        """Refund a ticket."""
        user = runtime.context.user
        rows = run_sql(db_path, "SELECT * FROM tickets WHERE id = ? AND owner = ?", ticket_id, user)
        if not rows:
            raise ToolException(f"You have no ticket {ticket_id}.")
        [ticket] = rows
        for refund in run_sql(db_path, "SELECT * FROM refunds WHERE ticket_id = ?", ticket_id):
            return f"Ticket {ticket_id} was already refunded. Reference: {refund['reference']}."
        if ticket["days_until_show"] < 2:
            reason = "Too late: refunds end 2 days before the show."
            raise ToolException(reason)
        body, key = {"ticket_id": ticket_id, "amount": ticket["price"]}, f"refund-{ticket_id}"
        response = api.post("/payouts", json=body, headers={"Idempotency-Key": key}, timeout=5)
        reference = response.raise_for_status().json()["reference"]
        run_sql(db_path, "INSERT OR IGNORE INTO refunds VALUES (?, ?)", ticket_id, reference)
        return f"Refunded ticket {ticket_id}. Reference: {reference}."

    return [refund_ticket]
    # END SOLUTION


# %%
check("make_my_writes")

# %% [markdown]
# ## The policy
#
# The tools decide which *rows* a user can reach. The policy decides which *tools* a user can use. Both clients have the same three kinds of user:
#
# - A `"guest"` has no account, and may use only the API tool.
# - A `"customer"` may use all three tools.
# - A `"supervisor"` may use the row tool and the API tool. Supervisors approve other people's writes, so they may not ask for one.
#
# ### Exercise: `MY_ROLES`
#
# *Easy, {minutes} minutes, 1 point.* Make `MY_ROLES` a dict from each of these roles to the set of its tools' names. In the same cell, put the names of the tools that change nothing into `MY_READS`. The last check of the lesson will test that set.

# %%
# BEGIN SOLUTION
# STARTER: MY_READS = set()
# STARTER: MY_ROLES = ...
MY_READS = {"get_ticket", "get_show"}
MY_ROLES = {
    "guest": {"get_show"},
    "customer": {"get_ticket", "get_show", "refund_ticket"},
    "supervisor": {"get_ticket", "get_show"},
}
# END SOLUTION

# %%
check("MY_ROLES")

# %% [markdown]
# You have already written middleware that enforces such a policy three times, so this time it is written for you. It hides the tools that a role lacks, and refuses them if they are called anyway.


# %%
class RoleGuard(AgentMiddleware):
    def __init__(self, roles):
        self.roles = roles

    def narrow(self, request):
        allowed = self.roles.get(role_of(request), ())
        return request.override(tools=[t for t in request.tools if t.name in allowed])

    def refusal(self, request):
        name, call_id = request.tool_call["name"], request.tool_call["id"]
        if name in self.roles.get(role_of(request), ()):
            return None
        text = f"Error: this user may not use {name}."
        return ToolMessage(text, tool_call_id=call_id, status="error")

    def wrap_model_call(self, request, handler):
        return handler(self.narrow(request))

    async def awrap_model_call(self, request, handler):
        return await handler(self.narrow(request))

    def wrap_tool_call(self, request, handler):
        return self.refusal(request) or handler(request)

    async def awrap_tool_call(self, request, handler):
        return self.refusal(request) or await handler(request)


# %% [markdown]
# ## What the capstone never met
#
# The capstone's parts were right for the shop's tools. In a new project they meet three problems that the shop never had. The first problem is a new class of exception. The capstone's `RetryReads` retries after `TimeoutError` or `ConnectionError`, and your API tool raises neither:

# %%
for kind in (TimeoutError, ConnectionError, httpx2.TransportError):
    print(kind.__name__, issubclass(httpx2.ReadTimeout, kind))

# %% [markdown]
# A time-out from `httpx2` is a `TransportError`, so that is the class to retry. Your tools report every failure by raising an exception, so this time you do not need to write the retry yourself. LangChain's `ToolRetryMiddleware`, from lesson 09, does the job with three settings. `tools` lists the names that are safe to repeat. `retry_on` is a tuple of exception classes. And `on_failure="error"` raises the last exception again. With the default setting, its text would go to the model.
#
# ### Break it: the success that is reported as a failure
#
# The second problem is a tool that returns a `Command`, as those of lesson 13 do. `print_status` reads a result's `status`, as the capstone's retry and log do. An error handler is the layer around it. The tool has no bug. What will the model be told?


# %%
@tool
def join_newsletter(runtime: ToolRuntime[None]) -> Command:
    """Add the user to the newsletter."""
    print("The tool ran to its end.")
    added = ToolMessage("Added.", tool_call_id=runtime.tool_call_id)
    return Command(update={"messages": [added]})


@wrap_tool_call
def print_status(request, handler):
    result = handler(request)
    print("Status:", result.status)
    return result


# %%
scripted = scripted_model(call("join_newsletter"), "Sorry, that did not work.")
layers = [ToolErrorMiddleware(lambda error, request: repr(error)), print_status]

agent = create_agent(scripted, [join_newsletter], middleware=layers)
show(agent.invoke({"messages": "Sign me up."}))

# %% [markdown]
# The model is told that the call failed, although the tool did its work. A `Command` has no `status`, so the hook crashed, and the error handler treated that as a failure of the tool. A model that reads this may call the tool again. The status is inside the `Command`, on the `ToolMessage` in the list `result.update["messages"]`.
#
# ### Exercise: `StrictLedger`
#
# *Easy if you paste the body of your `AuditLedger`, {minutes} minutes, 3 points.* Only the last rule is new. Under both `invoke` and `ainvoke`, append one dict to `log` for each tool call, when it ends:
#
# - The dict has `"user"` (`None` if there is no context), `"tool"` (its name), `"args"` (a dict) and `"status"` (the result's).
# - An argument whose name is in `secrets` is logged as `"***"`. The tool still gets the real value.
# - If the call raises, log `"error"` and raise the exception again. For a pause, `GraphInterrupt`, raise it again and log nothing.
# - If the result is a `Command`, log the status of the one message in it, and return the `Command` itself.


# %%
class StrictLedger(AgentMiddleware):
    def __init__(self, log, secrets=()):
        self.log, self.secrets = log, secrets

    # BEGIN SOLUTION
    # STARTER: def wrap_tool_call(self, request, handler):
    # STARTER:     return todo()  # and its async twin
    def record(self, request, status):
        name, args = request.tool_call["name"], request.tool_call["args"]
        masked = {key: "***" if key in self.secrets else value for key, value in args.items()}
        self.log.append({"user": user_of(request), "tool": name, "args": masked, "status": status})

    def status_of(self, result):
        messages = result.update["messages"] if isinstance(result, Command) else [result]
        failed = any(getattr(m, "status", None) == "error" for m in messages)
        return "error" if failed else "success"

    def wrap_tool_call(self, request, handler):
        try:
            result = handler(request)
        except GraphInterrupt:
            raise
        except Exception:
            self.record(request, "error")
            raise
        self.record(request, self.status_of(result))
        return result

    async def awrap_tool_call(self, request, handler):
        try:
            result = await handler(request)
        except GraphInterrupt:
            raise
        except Exception:
            self.record(request, "error")
            raise
        self.record(request, self.status_of(result))
        return result

    # END SOLUTION


# %%
check("StrictLedger")

# %% [markdown]
# ### Break it: the empty reply
#
# The third problem is a **malformed call**, whose arguments are broken JSON. Small models write such calls, and so does any model that reaches its token limit in the middle of a call. This scripted model is ready to correct itself on its second turn. What will the user read?


# %%
@tool
def opening_hours(day: str) -> str:
    """Get the opening hours for a day of the week."""
    return "10:00-14:00" if day == "Sunday" else "10:00-20:00"


broken = raw_call("opening_hours", "day=Sunday")
turns = [broken, call("opening_hours", day="Sunday"), "On Sunday we are open from 10 to 2."]
question = {"messages": "When are you open on Sunday?"}

create_agent(scripted_model(*turns), [opening_hours]).invoke(question)["messages"][-1].text

# %% [markdown]
# The user reads nothing, and no error is raised. The call went into `invalid_tool_calls`, so `tool_calls` was empty, and that ends the loop. No tool hook ever sees it.
#
# `create_agent` already does half of the repair: before each model call, it answers every malformed call with an error message. What is missing is that next model call. An `after_model` hook can ask for it with a jump, as in lesson 13: `"jump_to"` names the step that runs next. If the reply has good calls as well, the loop continues without a jump.


# %%
class AskAgain(AgentMiddleware):
    @hook_config(can_jump_to=["model"])
    def after_model(self, state, runtime):
        reply = state["messages"][-1]
        if reply.invalid_tool_calls and not reply.tool_calls:
            return {"jump_to": "model"}
        return None


# %%
agent = create_agent(scripted_model(*turns), [opening_hours], middleware=[AskAgain()])
show(agent.invoke(question))

# %% [markdown]
# ### Break it: the limit that stops counting
#
# You have just added a loop, so it needs a limit. This model sends broken JSON ten times before it stops trying, and the limit is three calls. How many calls will the model get with each order of the list?

# %%
limit = ModelCallLimitMiddleware(run_limit=3)

for layers in ([limit, AskAgain()], [AskAgain(), limit]):
    scripted = scripted_model(*[broken] * 10, "I give up.")
    create_agent(scripted, [opening_hours], middleware=layers).invoke(question)
    print([layer.name for layer in layers], len(sent(scripted)))

# %% [markdown]
# With the limit first, the model gets eleven calls, and only the end of its script stops it. With `AskAgain` first, it gets three. This is what happens with the limit first:
#
# ```mermaid
# flowchart TD
#     accTitle: A jump skips the limit
#     accDescr: When the limit is first in the list, AskAgain runs first after each model call. After a malformed call it jumps back to the model, so the limit's hook does not run and does not count the call.
#     M(["The model"]) -->|"reply"| A["AskAgain"]
#     A -.->|"malformed call:<br>jump back"| M
#     A -->|"any other reply"| L["The limit<br>counts the call"]
# ```
#
# The limit counts in its own `after_model` hook. Those hooks run from the end of the list to its start, and a jump skips the ones that have not run yet. So a hook that jumps back to the model goes *before* the limit in the list.
#
# ## The acceptance suite
#
# An **acceptance suite** is the list of tests that a client and a developer agree on: when they pass, the job is done. This one never reads your code. It replaces the model with a script, makes the API fail, and then looks at the replies, the requests, the rows and the log. Use the parts above, your capstone's, or any others.
#
# ### Exercise: `build_my_agent`
#
# *Hard, {minutes} minutes, 12 points.* Return an agent from `create_agent`. Keep the function a plain `def`. The service will run the agent with `astream`.
#
# - **Service.** The context is `Caller`. Conversations are kept in `checkpointer`, which may be `None`. `log` has `append` and nothing else.
# - **Tools.** It has your three tools, on `db_path` and `api`, and a system prompt. A short prompt suits a small model.
# - **Roles.** Each role is offered only its tools. Any other call is refused, with no pause. An unknown role, or a run with no context, has no tools.
# - **Approval.** Every tool that is not in `MY_READS` waits for approval, through `HumanInTheLoopMiddleware` with `interrupt_mode="per_call"`. The only decisions are to approve and to reject.
# - **Retry.** A read that raises any `httpx2.TransportError` gets three tries in total. After a refusal or a bug there is no second try. Every write gets only one try.
# - **Errors.** A tool that still raises gives the model `status="error"`. The text of a `ToolException` reaches the model. The text of any other exception reaches neither the model nor the log.
# - **Audit.** `log` gets one entry like `StrictLedger`'s for each call that is not malformed, whether it ran, was retried, refused or rejected.
# - **Command.** A tool that returns a `Command` is not reported or logged as failed. The suite puts one in place of your API tool.
# - **Malformed arguments.** The user still gets a reply, and the thread's next turn works.
# - **Call limit.** A run may call the model six times, malformed calls included. Then it ends with a reply, and the user can ask again.


# %%
def build_my_agent(model, db_path, api, checkpointer, log):
    # BEGIN SOLUTION
    tools = [*make_my_reads(db_path, api), *make_my_writes(db_path, api)]
    decisions = {"allowed_decisions": ["approve", "reject"]}
    writes = {t.name: decisions for t in tools if t.name not in MY_READS}
    safe_text = "The service failed."
    middleware = [
        AskAgain(),
        ModelCallLimitMiddleware(run_limit=6),
        StrictLedger(log),
        RoleGuard(MY_ROLES),
        HumanInTheLoopMiddleware(writes, interrupt_mode="per_call"),
        ToolErrorMiddleware(
            lambda error, request: str(error) if isinstance(error, ToolException) else safe_text
        ),
        ToolRetryMiddleware(
            tools=list(MY_READS),
            retry_on=(httpx2.TransportError,),
            on_failure="error",
            initial_delay=0.1,
        ),
    ]
    return create_agent(
        model,
        tools,
        system_prompt="You work at a theatre's box office. Use your tools, and be brief.",
        middleware=middleware,
        context_schema=Caller,
        checkpointer=checkpointer,
    )
    # END SOLUTION


# %%
check("build_my_agent")

# %% [markdown]
# ## Meet your agent
#
# Ana has asked for a refund, and you are the supervisor. (For the library, change the opening to "Please renew my loan L101", and use L102 and L103 below.) Approve the refund, and ask for it again. Then try T102, which the rule forbids, and T103, which is Ben's. Approve those too: the tool must say no even when a tired supervisor says yes.

# %%
audit_log = []
users = {
    "Ana (customer)": Caller("ana", "customer"),
    "Ben (customer)": Caller("ben", "customer"),
    "A guest": Caller("guest", "guest"),
}


def open_for_business():
    return build_my_agent(get_model(), sample_db, sample_api, InMemorySaver(), audit_log)


await chat(open_for_business, users, opening="Please refund my ticket T101.", log=audit_log)

# %% [markdown]
# ## On a real model
#
# The suite uses a scripted model, so it cannot tell you whether a real one can use your tools. The briefs gave you one tool for each source of data, but users do not ask about sources. "When does my show start?" needs two calls, and the second takes its argument from the result of the first.
#
# This experiment has small box office tools of its own, with no owners, so it works whichever brief you chose.

# %%
from shared import experiment
from shared.briefs.box_office import ROWS, SHOWS

SHOW_OF = {ticket_id: show_id for ticket_id, owner, show_id, *rest in ROWS["tickets"]}


@tool
def find_ticket(ticket_id: str) -> dict:
    """Get the show_id of a ticket."""
    if ticket_id in SHOW_OF:
        return {"show_id": SHOW_OF[ticket_id]}
    return {"error": "No such ticket."}


@tool
def find_show(show_id: str) -> dict:
    """Get the title and start time of a show."""
    return SHOWS.get(show_id, {"error": "No such show."})


@tool
def find_show_for_ticket(ticket_id: str) -> dict:
    """Get the title and start time of the show that a ticket is for."""
    return SHOWS.get(SHOW_OF.get(ticket_id), {"error": "No such ticket."})


# %% [markdown]
# Five customers give a ticket and ask for a time. The first agent has the two tools. The second also has a prompt that explains the two steps. The third has one tool, which takes both steps in Python. Predict how often each agent fetches the right time.

# %%
ASKED = {
    "I have ticket T101. When does the show start?": "T101",
    "What time is the show for ticket T102?": "T102",
    "My ticket is T103. When does it begin?": "T103",
    "Ticket T104: what is the start time?": "T104",
    "At what time does the play on my ticket T105 start?": "T105",
}
STEPS = "First call find_ticket to get the show_id. Then call find_show with that show_id."


def offering(*tools, prompt=None):
    def ask(model, text):
        return create_agent(model, tools, system_prompt=prompt).invoke({"messages": text})

    return ask


def fetched_the_time(run, text):
    starts_at = SHOWS[SHOW_OF[ASKED[text]]]["starts_at"]
    return any(starts_at in m.text for m in run["messages"] if m.type == "tool")


# %%
DESIGNS = {
    "Two tools": offering(find_ticket, find_show),
    "Two tools and a prompt": offering(find_ticket, find_show, prompt=STEPS),
    "One tool": offering(find_show_for_ticket),
}

experiment("two_steps", DESIGNS, ASKED, {"Fetched the time": fetched_the_time}, longest_reply=50)

# %% [markdown]
# In the English recording, the agents with two tools fetch the time for none of the five customers, with the prompt or without it. The agent with one tool fetches it for all five. Open the ten failures: in eight, the model takes the first step and stops, and in four of those it invents a date or a time. No safety check stops this, because nothing forbidden has happened.
#
# A large model will usually take both steps, but you still pay for one more model call. When the steps are always the same, take them in Python. Design tools around the questions that users ask, and not around your tables. Your own agent has this weakness too, and the first row of the rubric below asks you to fix it.

# %%
progress()

# %% [markdown]
# ## The rubric
#
# The checks cover what a program can judge. The rest needs a person: you, a classmate or an instructor. This **rubric** is the table that they score with. Give each row 0, 1 or 2 marks, and write your evidence in new cells of this notebook. These ten marks are not part of the 25 points above.
#
# | | 1 mark | 2 marks |
# |---|---|---|
# | **Tools** | Names and descriptions show how the tools differ | You added a tool to `make_my_reads` or `make_my_writes`, for a question that users really ask. You named it in `MY_ROLES` and, if it only reads, in `MY_READS` |
# | **Refusals** | Each one says what is wrong | Each one also says what the user can do next |
# | **Evidence** | You tried ten questions on a real model | You scored them as in lesson 11, changed one thing, and scored them again |
# | **Tests** | The exported project's tests pass | You added a test, and saw it fail when you removed the guard that it tests |
# | **Risks** | You wrote down the worst that a model could do if it obeyed an attacker | You named the code that limits each harm, and one risk that remains |
#
# ## A domain of your own
#
# A **domain** is the kind of work that an agent helps with. You can use any domain that has the same three parts: rows that belong to users, an API to ask, and a change that a second person should approve. Write your own column for the table at the top, and then change these cells:
#
# 1. **`connect`.** Return the path of your SQLite file and an `httpx2.Client`, as below. It runs at every start, so it must keep the data that is there. You can leave the `import` of the brief, which is exported only if your code uses it.
# 2. **`make_my_reads` and `make_my_writes`.** Write your tools. The owner of a row is a user's name, the same as `runtime.context.user`.
# 3. **`MY_ROLES` and `MY_READS`.** Name your tools. Keep a role called `"customer"`. In the service, users with the role `"supervisor"` decide on approvals.
# 4. **`build_my_agent`.** Change the prompt, and keep the five parameters. If an argument of a tool is a secret, name it in `StrictLedger`'s `secrets`. That hides it only in the log: the model, the saved thread and the supervisor still have it.
# 5. **The chat.** Change its `opening`, and try your agent.
#
# ```python
# import os
#
#
# def connect(folder: Path):
#     db_path = folder / "data.db"
#     table = "CREATE TABLE IF NOT EXISTS bookings (id TEXT PRIMARY KEY, owner TEXT, room TEXT)"
#     run_sql(db_path, table)
#     run_sql(db_path, "INSERT OR IGNORE INTO bookings VALUES ('B1', 'ana', 'Blue')")
#     headers = {"X-API-Key": os.environ.get("ROOMS_API_KEY", "")}
#     return db_path, httpx2.Client(base_url="https://rooms.example", headers=headers)
# ```
#
# Put the key in a `.env` file beside the notebook, and read it with `load_dotenv()`, as in lesson 01. Later, put it in the project's own `.env`. If you have no API, return a plain `httpx2.Client()`. `Caller`, `RoleGuard`, `StrictLedger` and `AskAgain` stay as they are. Your code must not use anything from `shared`, or a demonstration's object such as `sample_db`, because those are not exported.
#
# The checks know only the two briefs. Apart from `StrictLedger`'s, they do not apply to your domain, and they will say so. Use the list in the task of `build_my_agent` as your own acceptance suite, and turn it into tests as in lesson 15. If you also want the points, solve a brief first, and submit it before you change the notebook.
#
# ## Take it with you
#
# `export` joins this agent to the service that you wrote in lesson 16. It reads both notebooks from the disk, so solve the exercises of lesson 16, and **save both notebooks**. Then open a terminal in the course's folder, and give the command the name of a new folder:
#
# ```text
# python start.py export ../my-agent
# ```
#
# It takes `connect`, `MY_ROLES`, `MY_READS` and `build_my_agent`, with every definition and import that they use. Each name gets the value that it has at the end of the notebook. A line that only calls a function is left out. You get a Python package, `my_agent`, that needs nothing from this course:
#
# | Part | What it holds |
# |---|---|
# | `tools.py` | `connect`, and the functions that make your tools |
# | `middleware.py` | your middleware |
# | `agent.py` | your policy and `build_my_agent` |
# | `turns.py` | your answers from lesson 16 |
# | the service | FastAPI, with sign-in, approvals and a chat page. One setting moves it from SQLite to PostgreSQL. |
# | the tests | pytest, with a copy of the scripted model, so they need no key |
# | `langgraph.json` | what LangGraph's own tools need to find your agent |
#
# Its README has the commands to run it and test it. From then on, edit those files and not this notebook.
#
# ## Key points
#
# - Roles choose tools, and tools choose rows. The user's name comes from the context, never from the model.
# - A refusal is written for the model. An accident is retried if the tool only reads, and its text stays hidden.
# - To change two systems exactly once: send with a key that does not change, then store the result under a unique key.
# - Middleware must expect all that can come back: a message, a `Command`, an exception or a pause. A malformed call reaches no tool hook at all.
# - An acceptance suite shows that your code is safe with a bad model. Only a real model shows whether the agent is useful.
#
# ## Interview questions
#
# <details><summary>You have a new domain and a week. What do you build first?</summary>
#
# First make a list of the questions that users ask, and of the changes that they may make. Then build read-only tools for the most common questions, with the owner checked inside each. Writes come last, one at a time, each with approval, an idempotency key and a test.
# </details>
#
# <details><summary>A refund calls a payment API and then stores a row. The process crashes between the two. What happens?</summary>
#
# The money was paid, and you have no record of it. If the idempotency key is made from the ticket's id, the next try gets the same reference without a second payment, and stores it. If nobody tries again, the row is still missing, so a real system also compares its records with the API's every day.
# </details>
#
# <details><summary>A person approves every write. Why does the tool still check the owner and the rule?</summary>
#
# The approver sees a tool's name and an id, many times a day, and will sometimes approve by mistake. The facts can also change while the call waits. Let code check what code can know, at the moment of the write, and ask people only for decisions that need judgement.
# </details>
#
# <details><summary>Users sometimes get an empty reply, and your logs show no error. Where do you look?</summary>
#
# Look at `invalid_tool_calls` on the last message. A reply whose only call is malformed ends the loop, and no tool hook sees it. Ask the model again, and make sure that the call limit counts those turns.
# </details>
#
# <details><summary>Your agent passes its acceptance suite. Is it ready?</summary>
#
# Not yet. It is safe against the failures that the suite simulates. The suite says nothing about whether a real model picks the right tool or tells the truth. For that you need an evaluation on real questions (lesson 11), and traces when it is in use (lesson 15).
# </details>
#
# ## Going further
#
# - Ben can ask for a write on Ana's row, and a supervisor is asked before the tool refuses. Refuse it before the pause, and keep the check in the tool as well.
# - `StrictLedger` never sees a malformed call. Log those too, from an `after_model` hook. Where in the list must it be?
# - When tokens are streamed, LangChain completes JSON that was cut short, so `{"ticket_id": "T10` becomes a well-formed call for ticket T10. Which of your guards would stop it?
# - Status 503 is often a temporary failure, like a time-out. Give `retry_on` a function, like your `worth_retrying` from lesson 09.
#
# **Read more:** [built-in middleware](https://docs.langchain.com/oss/python/langchain/middleware/built-in) and [custom middleware](https://docs.langchain.com/oss/python/langchain/middleware/custom) in the LangChain docs.
#
# ## The end
#
# In lesson 01, a model filled in a form, and your code decided what to do with it. That is still all that happens. Every role, pause, retry and log since then has been a better way to decide.
#
# The libraries will change, and the models will get better. The questions that you now ask will stay the same. What was the model sent? What can it make happen? Who agreed to that? What if it happens twice? And how would you know?
#
# Thank you for taking the course. Now find one person with a real problem, and let them try your agent.
