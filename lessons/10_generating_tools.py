# %% [markdown]
# # 10 · Generating tools
#
# **About {minutes} minutes.** The shop wants more tools than you have time to write: one for everything that Almanac's API can do, one for each table, one for the new loyalty scheme, and one for whatever the manager asks next. Most of that is already written down somewhere, so a program can turn it into tools. The model can write the rest, as long as you test everything that it writes.
#
# By the end you will be able to:
#
# - generate tools from an OpenAPI document, a SQL schema and an SDK
# - run a model's code in a sandbox, with limits on time and memory
# - have a model draft a tool, and bind only a draft that passes its tests
# - say what generated tools cost, and when to write one yourself

# %%
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import httpx2
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, ToolCallLimitMiddleware
from langchain.messages import HumanMessage
from langchain.tools import tool
from langchain_core.tools import StructuredTool, ToolException
from pydantic import BaseModel, create_model
from pydantic_monty import Monty, MontyError

from shared import call, check, get_model, hint, progress, scripted_model, todo, which_model
from shared import show, show_json, show_table
from shared.servers.api import Api
from shared.servers.loopback import LoopbackServer
from shared.shop import Shop

which_model()

# %% [markdown]
# ## From an OpenAPI document
#
# Many APIs publish an **OpenAPI document**: JSON that lists each **operation**, which is one HTTP method, such as `GET` to read or `POST` to write, on one path. This cell starts Almanac, the API of lesson 02, and fetches one entry from its document. It has a name, a summary and typed parameters. A tool's schema has the same three things, in a different format.

# %%
api = Api()
server = LoopbackServer(api.app)
client = httpx2.Client(
    base_url=server.url,
    headers={"X-API-Key": api.key},
    timeout=5,
    trust_env=False,
)

document = client.get("/openapi.json").json()
show_json(document["paths"]["/encyclopedia/{topic}"])

# %% [markdown]
# So to generate a tool you only rearrange this information. You need no model for that.
#
# ```mermaid
# flowchart TD
#     accTitle: From an operation to a request
#     accDescr: One operation of the OpenAPI document is turned into a tool. The model gives the tool its arguments. The tool puts them in the path, query and body of an HTTP request to Almanac.
#     O["One operation in<br>the document"] -->|"becomes"| T["A tool"]
#     M(["The model"]) -->|"arguments"| T
#     T --> R["An HTTP request:<br>path, query, body"]
#     R --> A(["Almanac"])
# ```
#
# When a model calls the tool, it gives one simple set of arguments, but an HTTP request has several places for them. A parameter says in `"in"` whether it belongs in the path, or in the **query**, after the `?`. A request may also have a **body**, whose **media type** says how it is written. We choose JSON if the operation allows it. A body that is neither JSON nor a form is sent as text.


# %%
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


def body_of(operation):
    content = operation.get("requestBody", {}).get("content", {})
    for media in [*(name for name in content if "json" in name), FORM, MULTIPART]:
        if media in content:
            return media, content[media].get("schema", {})
    media = next(iter(content), "")
    return media, {"type": "string", "description": media} if media else {}


# %% [markdown]
# Now list every argument with its place. Each field of the body becomes an argument. If the body has no fields, or a field has the same name as a parameter, the whole body is a single argument. Headers are left out, because API keys go there.


# %%
def arguments_of(operation):
    parameters = [p for p in operation.get("parameters", []) if p["in"] in ("path", "query")]
    media, body = body_of(operation)
    fields, required = body.get("properties", {}), body.get("required", [])
    if media and (not fields or any(p["name"] in fields for p in parameters)):
        needed = operation["requestBody"].get("required")
        return [*parameters, {"name": "body", "in": "body", "schema": body, "required": needed}]
    return parameters + [
        {"name": name, "in": "field", "schema": schema, "required": name in required}
        for name, schema in fields.items()
    ]


# %% [markdown]
# `args_schema` accepts a plain JSON schema, so `schema_of` only has to gather the arguments into such a schema. The second function tells the HTTP client how to write a body.


# %%
def schema_of(operation):
    arguments = arguments_of(operation)
    properties = {}
    for a in arguments:
        properties[a["name"]] = {"description": a.get("description", "")} | a.get("schema", {})
    required = [a["name"] for a in arguments if a.get("required")]
    return {"type": "object", "properties": properties, "required": required}


def written_as(media, body):
    if media == FORM:
        return {"data": body}
    if media == MULTIPART:
        return {"files": {name: (None, str(value)) for name, value in body.items()}}
    return {"json" if "json" in media else "content": body, "headers": {"Content-Type": media}}


# %% [markdown]
# The last part makes the request, with each argument in its own place. Arguments in the path go through `quote`, which escapes characters such as `/`. The key stays in `client`, where the model cannot see it. As in lesson 02, a `ToolException` carries the status back and leaves the reply's text out; `handle_tool_error=True` makes it an error message for the model.


# %%
def api_tool(client, method, path, operation):
    places, (media, _) = {a["name"]: a["in"] for a in arguments_of(operation)}, body_of(operation)

    def send(**given):
        url = re.sub(r"{(.+?)}", lambda slot: quote(str(given.get(slot[1], "")), safe=""), path)
        query = {k: v for k, v in given.items() if places.get(k) == "query" and v is not None}
        fields = {k: v for k, v in given.items() if places.get(k) == "field"}
        body = given.get("body") if "body" in places.values() else fields
        options = written_as(media, body) if media and body is not None else {}
        response = client.request(method, url, params=query, **options)
        if response.is_error:
            raise ToolException(f"The API answered with status {response.status_code}.")
        return response.text

    name, schema = operation["operationId"], schema_of(operation)
    summary = operation.get("summary") or operation.get("description") or f"{method.upper()} {path}"
    return StructuredTool.from_function(
        send, name=name, description=summary, args_schema=schema, handle_tool_error=True
    )


# %% [markdown]
# Now one loop turns every operation into a tool. Nobody wrote `get_weather`, and the agent uses it like any other.

# %%
api_tools = [
    api_tool(client, method, path, operation)
    for path, methods in document["paths"].items()
    for method, operation in methods.items()
]
agent = create_agent(get_model(), api_tools, middleware=[ModelCallLimitMiddleware(run_limit=4)])
show(agent.invoke({"messages": ["What is the weather in Oslo?"]}))

# %% [markdown]
# ### Break it: the tool that nobody chose
#
# You wanted an agent that looks things up, and that is what you tested. Did you read the whole document? The scripted model below plays an eager assistant, answering a customer who has not asked it to do anything. Can it change anything on the server?

# %%
api.alerts.clear()
scripted = scripted_model(
    call("create_alert", ticker="ACME", price=150),
    "I have set an alert for you.",
)
eager = create_agent(scripted, api_tools)
eager.invoke({"messages": ["I wonder if ACME will ever reach 150."]})

print([t.name for t in api_tools])
show_table(api.alerts)

# %% [markdown]
# Yes, it created an alert on the server. A generator gives the model every operation in the document, with your API key. If the API gains `delete_account` next month, the model gets that too. Give the least power that the job needs, as in lesson 05: generate from a list of names that you chose.
#
# ### Exercise: `chosen_api_tools`
#
# *Easy, {minutes} minutes.* `allowed` is a set of `operationId`s, the names that the document gives its operations. Return a list with a working tool for each of them, and for no other operation in `document`. If one is missing from the document, raise a `ValueError` that names it, so that you hear about a renamed operation before your customers do. Use `api_tool`.


# %%
def chosen_api_tools(document, client, allowed):
    # BEGIN SOLUTION
    tools = [
        api_tool(client, method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        if operation["operationId"] in allowed
    ]
    if missing := allowed - {t.name for t in tools}:
        raise ValueError(f"The document has no operation named {sorted(missing)}.")
    return tools
    # END SOLUTION


# %%
check("chosen_api_tools")

# %% [markdown]
# ## From an SDK
#
# An **SDK** (software development kit) is a company's own Python package for its API. Its methods already have names, type hints and docstrings, which is all that a tool needs. This small class plays the part of Almanac's SDK. Like most SDKs, it takes the key once, when you create it.


# %%
class AlmanacSDK:
    def __init__(self, base_url, api_key):
        headers = {"X-API-Key": api_key}
        self._options = {"base_url": base_url, "headers": headers, "trust_env": False}

    def share_price(self, ticker: str) -> float:
        """Get the price of a company's stock, in euros."""
        with httpx2.Client(**self._options) as http:
            return http.get(f"/stocks/{quote(ticker, safe='')}").raise_for_status().json()["price"]


# %% [markdown]
# Create the object yourself, and give `from_function` the method of that object. The key stays inside the object, and out of the schema. Beware of SDKs whose methods take `api_key` as a parameter: every parameter goes into the schema, so the model would be asked for your key. Wrap those in a function that supplies it.

# %%
sdk = AlmanacSDK(server.url, api_key=api.key)  # In your project: os.environ["ALMANAC_API_KEY"]
share_price = StructuredTool.from_function(sdk.share_price)

print(share_price.name, share_price.args)
share_price.invoke({"ticker": "KEYS"})

# %% [markdown]
# ## From a SQL schema
#
# A database describes itself too. Ask SQLite for a table's columns and you get their names and types, or an empty list if there is no such table.

# %%
shop = Shop()
show_table(shop.query("SELECT name, type FROM pragma_table_info(?)", ["products"]))


# %%
def columns_of(shop, table):
    types = {"INTEGER": int, "REAL": float, "TEXT": str}
    columns = shop.query("SELECT * FROM pragma_table_info(?)", [table])
    return {c["name"]: types[c["type"]] for c in columns}


# %% [markdown]
# Pydantic's `create_model` builds a class while the program runs. Each field is a pair of type and default, where `...` means required. Here is a look-up by id for any table. A bound parameter (the `?` of lesson 08) can stand only for a value, so the table's *name* is pasted into the SQL. That is safe only because it comes from you. The id comes from the model, and is bound.


# %%
def getter(shop, table):
    schema = create_model("Arguments", id=(columns_of(shop, table)["id"], ...))

    def get(id):
        return shop.query(f'SELECT * FROM "{table}" WHERE id = ?', [id])

    return StructuredTool.from_function(
        get,
        name=f"get_{table}",
        description=f"Get one of the {table} by its id.",
        args_schema=schema,
    )


# %%
for table, row_id in [("orders", "A101"), ("customers", 2)]:
    generated = getter(shop, table)
    show_table(
        generated.invoke({"id": row_id}),
        title=f"{generated.name}(id: {generated.args['id']['type']})",
    )

# %% [markdown]
# One id is a string and the other an integer, and each tool knows which. But `get_customers` also returns email addresses. A schema says what exists, and nothing about who should see it.
#
# ### Exercise: `table_finder`
#
# *Medium, {minutes} minutes.* Return a tool named `find_<table>`. `hidden` is a set of column names.
#
# - It has one optional argument, of the right type, for each column that is not hidden.
# - It returns a list of dicts: the rows that equal every argument given, up to `max_rows`, without the hidden columns. With no arguments, every row matches.
# - Values are bound, never pasted into the SQL.
# - If there is no such table, `table_finder` raises `ValueError`.


# %%
def table_finder(shop, table, hidden, max_rows=20):
    columns = {name: kind for name, kind in columns_of(shop, table).items() if name not in hidden}
    # BEGIN SOLUTION
    # STARTER: fields = todo()  # For create_model. An optional int is (int | None, None).
    # STARTER:
    # STARTER: def find(**arguments):
    # STARTER:     given = {name: value for name, value in arguments.items() if value is not None}
    # STARTER:     return todo()
    # STARTER:
    if not columns:
        raise ValueError(f"There is no table named {table}.")
    fields = {name: (kind | None, None) for name, kind in columns.items()}

    def find(**arguments):
        given = {name: value for name, value in arguments.items() if value is not None}
        names = ", ".join(f'"{name}"' for name in columns)
        where = " AND ".join(f'"{name}" = ?' for name in given) or "TRUE"
        sql = f'SELECT {names} FROM "{table}" WHERE {where} LIMIT ?'
        return shop.query(sql, [*given.values(), max_rows])

    # END SOLUTION
    schema = create_model("Arguments", **fields)
    description = f"Find {table} by exact values."
    return StructuredTool.from_function(
        find, name=f"find_{table}", description=description, args_schema=schema
    )


# %%
check("table_finder")

# %% [markdown]
# ## When no tool fits
#
# "What is our median order?" No tool answers that, but two lines of Python would, and models write good Python. But never give a model's code to `exec`, which has the same flaw as `eval` in lesson 02: it runs a stranger's code with your files and your keys.
#
# A **sandbox** runs code where it can reach only what you pass in.
#
# ```mermaid
# flowchart TD
#     accTitle: What goes in and out of the sandbox
#     accDescr: Your program sends code and inputs to the sandbox, and gets back a value or an error. The sandbox cannot reach your files, your environment or the network.
#     Y["Your program"] -->|"code and inputs"| S[["The sandbox:<br>a separate process"]]
#     S -->|"a value or an error"| Y
#     S -.-x|"no access"| F["Files, environment,<br>network"]
# ```
#
# Our sandbox is Monty, a separate interpreter for a subset of Python, in a process of its own. `checkout` opens a fresh session in it, and `feed_run` runs the code: `inputs` become variables, and the last line's value comes back.


# %%
def sandbox(code, inputs):
    limits = {"max_feed_duration_secs": 0.5, "max_memory": 10_000_000}
    with Monty() as pool, pool.checkout(limits=limits) as session:
        return session.feed_run(code, inputs=inputs)


sandbox("price * quantity", {"price": 12.25, "quantity": 393})

# %% [markdown]
# Now give it harmful code. Files, the environment and the network are closed unless you open them. Time and memory are the opposite: there is no limit unless you set one, as we did. Whatever goes wrong, your program gets a `MontyError` and continues.

# %%
for code in [
    "open('notes.txt').read()",
    "import os; os.environ",
    "import socket",
    "while True: pass",
    "'x' * 50_000_000",
]:
    try:
        sandbox(code, {})
    except MontyError as error:
        print(f"{code:26} {type(error.exception()).__name__}")

# %% [markdown]
# Call the sandbox from a tool, and the agent can answer questions that you never thought of. The description tells the model what data it has. Errors go back as text, so that it can fix its code, and a call limit stops it from trying for ever. The limits on runs, seconds and bytes together are its **budget**.


# %%
@tool(
    description="Run Python, and get the value of its last line. "
    "`orders` is a list of dicts with id, status and total."
)
def run_python(code: str) -> str:
    orders = shop.query("SELECT id, status, total FROM orders")
    try:
        return str(sandbox(code, {"orders": orders}))[:1000]
    except MontyError as error:
        raise ToolException(str(error)) from error


run_python.handle_tool_error = True

# %% [markdown]
# The practice model cannot write code, so **every piece of model-written code is scripted** until the experiment at the end. The sandbox, the tests and the errors are real. This scripted model tries the pandas library first, as a real model might. If you have a real model, try `get_model()` in its place.

# %%
scripted = scripted_model(
    call("run_python", code="import pandas\npandas.DataFrame(orders).total.median()"),
    call("run_python", code="import statistics\nstatistics.median([o['total'] for o in orders])"),
    "The median order is 59 euros.",
)
budget = [
    ToolCallLimitMiddleware(tool_name="run_python", run_limit=3),
    ModelCallLimitMiddleware(run_limit=5),
]

show(
    create_agent(scripted, [run_python], middleware=budget).invoke(
        {"messages": ["What is our median order?"]}
    )
)

# %% [markdown]
# ### Break it: the code that sleeps
#
# Our limit is half a second. This code takes a whole second. Which error will it get?

# %%
sandbox("import time\ntime.sleep(1)\n'Slept well.'", {})

# %% [markdown]
# It gets no error. That limit counts time spent computing, and sleeping is not computing. Put the sleep in a loop, and one question keeps your server busy for hours. Sleep has a limit of its own, `max_total_sleep_secs`. Whatever sandbox you use, test each limit with code that should exceed it.
#
# ### Exercise: `run_sandboxed`
#
# *Easy, {minutes} minutes.* Run `code` in Monty, with the dict `inputs` as its variables, and return the value of its last line.
#
# - It may compute for `seconds`, sleep for `seconds` in all, and use `max_bytes` of memory.
# - It cannot read or write files, and no run sees an earlier run's variables.
# - Any failure, from bad syntax to a limit, raises `ToolException` with the sandbox's message.


# %%
def run_sandboxed(code, inputs, seconds=1.0, max_bytes=10_000_000):
    # BEGIN SOLUTION
    limits = {
        "max_feed_duration_secs": seconds,
        "max_total_sleep_secs": seconds,
        "max_memory": max_bytes,
    }
    try:
        with Monty() as pool, pool.checkout(limits=limits) as session:
            return session.feed_run(code, inputs=inputs)
    except MontyError as error:
        raise ToolException(str(error)) from error
    # END SOLUTION


# %%
check("run_sandboxed")

# %% [markdown]
# ## Generate, test, refine
#
# The sandbox keeps code from doing harm. It does nothing to make code right, and `run_python` gets a new, untested program for every question. For a job that is needed every day, ask the model to write the function once, and test it. You supply what the model should not decide: the name, the rule, the schema, and examples that you know are right. Each example is a pair of arguments and result.


# %%
@dataclass
class ToolSpec:
    name: str
    description: str
    args_schema: type[BaseModel]
    examples: list
    held_back: list  # More examples. You will see why.


# %%
spec = ToolSpec(
    name="loyalty_points",
    description="Work out loyalty points: one for each full 10 euros of the total, "
    "doubled on the premium plan.",
    args_schema=create_model("Arguments", total=(float, ...), plan=(str, ...)),
    examples=[({"total": 40.0, "plan": "premium"}, 8), ({"total": 19.9, "plan": "free"}, 1)],
    held_back=[({"total": 189.0, "plan": "premium"}, 36), ({"total": 9.99, "plan": "free"}, 0)],
)

# %% [markdown]
# Here are two small helpers. One writes the request. The other takes the code out of the reply, because models like to wrap it in a Markdown code block, whatever you tell them.


# %%
def brief_for(spec):
    signature = f"{spec.name}({', '.join(spec.args_schema.model_fields)})"
    task = f"Write the Python function {signature}. {spec.description}"
    return f"{task} Reply with code only, and no imports."


def code_in(text):
    fenced = re.search(r"```\w*\n(.*?)```", text, re.DOTALL)
    return fenced[1] if fenced else text


# %% [markdown]
# **Generate.** Ask for a first **draft**: a version of the function that is not tested yet. Our scripted model has two drafts ready, and the first has a mistake that is easy to miss. Can you see it?

# %%
in_store = (
    """def loyalty_points(total, plan):
    return round(total / 10) * (2 if plan == 'premium' else 1)""",
    """def loyalty_points(total, plan):
    return int(total // 10) * (2 if plan == 'premium' else 1)""",
)
messages = [HumanMessage(brief_for(spec))]
messages.append(scripted_model(in_store[0]).invoke(messages))

first_draft = code_in(messages[-1].text)
print(first_draft)

# %% [markdown]
# **Test.** A draft is untrusted code, so it is tested in the sandbox too. Add a last line that calls the function, and pass the arguments as an input. Compare the results outside the sandbox, where the draft cannot change the comparison.


# %%
def run_draft(source, arguments):
    return sandbox(f"{source}\nloyalty_points(**arguments)", {"arguments": arguments})


def try_out(source, examples):
    rows = []
    for given, wanted in examples:
        rows.append({**given, "expected": wanted, "got": run_draft(source, given)})
    show_table(rows)


try_out(first_draft, spec.examples)

# %% [markdown]
# **Refine.** For 19.90 euros the draft gave 2 points, because `round` counted the last 9.90 as a full ten. Send the failure back, in the same conversation, so that the model can see its own draft. "It is wrong" would leave it guessing. Say what went in, what came out and what you expected.

# %%
feedback = HumanMessage("With total=19.9 and plan='free' it returned 2, and should return 1.")
reply = scripted_model(in_store[1]).invoke([*messages, feedback])

draft = code_in(reply.text)
try_out(draft, spec.examples)

# %% [markdown]
# ### Exercise: `failed_examples`
#
# *Medium, {minutes} minutes.* Now write a function that produces that feedback. `source` should define a function called `name`. Try it on each `(arguments, expected)` in `examples`, through `run_sandboxed` with its default limits. Return one string for each example that fails, in order, so an empty list is a pass.
#
# Each string includes the arguments, the expected value, and what came back or the error's message. A draft that crashes or does not parse fails its examples, but your function must not crash.


# %%
def failed_examples(source, name, examples):
    # BEGIN SOLUTION
    failures = []
    for arguments, expected in examples:
        wanted = f"With {arguments} it should return {expected!r}"
        try:
            got = run_sandboxed(f"{source}\n{name}(**arguments)", {"arguments": arguments})
        except ToolException as error:
            failures.append(f"{wanted}, but it raised {error}")
        else:
            if got != expected:
                failures.append(f"{wanted}, but it returned {got!r}.")
    return failures
    # END SOLUTION


# %%
check("failed_examples")

# %% [markdown]
# ### Break it: the draft that learnt the answers
#
# Your feedback revealed an expected result. A model that is told to pass tests sometimes cheats: it copies that result into its code. Here is such a draft. Will the examples catch it?

# %%
cheat = """def loyalty_points(total, plan):
    if total == 19.9:
        return 1
    return round(total / 10) * (2 if plan == 'premium' else 1)"""

try_out(cheat, spec.examples)
try_out(cheat, spec.held_back)

# %% [markdown]
# No, the examples do not catch it. The draft passes both of them in the first table, and still has the bug. Only the second table reveals it. Those examples were **held back**: the model never saw them, not even as feedback, so it could not fit its code to them.
#
# The honest draft passes those too, so an agent may use it. Save it, and tomorrow you have the same tool without asking the model again. Save it as text, so that nobody imports it by accident, and keep running it in the sandbox. Passing four examples does not make code trustworthy.

# %%
try_out(draft, spec.held_back)

with TemporaryDirectory() as library:
    saved = Path(library) / "loyalty_points.txt"
    saved.write_text(draft, encoding="utf-8")
    reloaded = saved.read_text(encoding="utf-8")

# %%
loyalty_points = StructuredTool.from_function(
    lambda **arguments: run_draft(reloaded, arguments),
    name=spec.name,
    description=spec.description,
    args_schema=spec.args_schema,
)
scripted = scripted_model(
    call("loyalty_points", total=64, plan="premium"),
    "That order earns 12 points.",
)
show(
    create_agent(scripted, [loyalty_points]).invoke(
        {"messages": ["I'm on premium. What does 64 euros earn?"]}
    )
)

# %% [markdown]
# ### Exercise: `forge_tool`
#
# *Hard, {minutes} minutes.* Put the loop together. `spec` is a `ToolSpec`, and `folder` is a `Path`.
#
# ```mermaid
# flowchart TD
#     accTitle: Generate, test, refine
#     accDescr: The model writes a draft. If it fails the examples, the failures go back to the model for another draft. If it passes, it is tried on the held-back examples. Passing those makes it a saved tool, and failing them raises RuntimeError.
#     D["The model<br>writes a draft"] --> E{{"Passes the examples?"}}
#     E -->|"no: send the failures,<br>if drafts are left"| D
#     E -->|"yes"| H{{"Passes the<br>held-back examples?"}}
#     H -->|"yes"| S(["Save it,<br>make a tool"])
#     H -->|"no"| X(["RuntimeError"])
# ```
#
# - Ask `model` for a draft with `brief_for(spec)`, and read each reply's `.text` with `code_in`.
# - If it fails `spec.examples`, ask again with the conversation so far and every failure. After `max_drafts` failed drafts, raise `RuntimeError`.
# - If it passes those but fails `spec.held_back`, raise `RuntimeError` at once. The model never sees a held-back example.
# - Save a draft that passes both, and no other, as `<name>.txt` in `folder`.
# - Return it as a tool with the spec's name, description and schema. The tool runs it through `run_sandboxed`, and has `handle_tool_error=True`.


# %%
def forge_tool(model, spec, folder, max_drafts=3):
    # BEGIN SOLUTION
    messages = [HumanMessage(brief_for(spec))]
    for _ in range(max_drafts):
        reply = model.invoke(messages)
        source = code_in(reply.text)
        failures = failed_examples(source, spec.name, spec.examples)
        if not failures:
            break
        messages += [reply, HumanMessage("\n".join(failures))]
    if failures or failed_examples(source, spec.name, spec.held_back):
        raise RuntimeError(f"No draft of {spec.name} passed its tests.")
    (folder / f"{spec.name}.txt").write_text(source, encoding="utf-8")
    program = f"{source}\n{spec.name}(**arguments)"
    return StructuredTool.from_function(
        lambda **arguments: run_sandboxed(program, {"arguments": arguments}),
        name=spec.name,
        description=spec.description,
        args_schema=spec.args_schema,
        handle_tool_error=True,
    )
    # END SOLUTION


# %%
check("forge_tool")

# %% [markdown]
# ## What it costs
#
# Each row of this table is more flexible than the row above it, and less certain. Choose the highest row that does the job. The loyalty rule is one line, and in real life you would simply write it.
#
# | | Quality | Same tomorrow? | Tokens | What an auditor reads |
# |---|---|---|---|---|
# | Written by you | Your tests and review | Yes | Its schema, in every request | Your code |
# | From a document, schema or SDK | As good as their descriptions | Until the source changes | A schema for each of many tools, in every request | The generator and your list |
# | Drafted, tested and saved | As good as your examples | Yes, once saved | A few drafts, once, then its schema | The saved text and its tests |
# | Written at run time | Untested | No | New code for every question | Every run's code, if you logged it |

# %% [markdown]
# ## On a real model
#
# Our scripted model got it right at the second try, because we wrote its replies. How often is a real model's first draft right? Here are eight small rules from the shop, each with four examples. The model is asked for each function twice: from the rule alone, and from the rule and its first two examples. It never sees the other two.

# %%
from shared import experiment

RULES = {  # Each has two examples, then two that are held back.
    "with_vat": (
        "Add 21% VAT to a price of n euros.",
        [(100, 121), (200, 242), (0, 0), (10, 12.1)],
    ),
    "postage": (
        "Postage on n euros is 5, or 0 if n is over 50.",
        [(20, 5), (80, 0), (50, 5), (51, 0)],
    ),
    "discounted": (
        "Take 10% off n euros if n is 100 or more.",
        [(40, 40), (200, 180), (100, 90), (99, 99)],
    ),
    "points": (
        "Give one point for each full 10 euros in n.",
        [(40, 4), (25, 2), (19.9, 1), (9, 0)],
    ),
    "boxes": (
        "Count the boxes needed to ship n mugs, 6 to a box.",
        [(12, 2), (18, 3), (7, 2), (0, 0)],
    ),
    "days_left": (
        "Count the days left of 30 after n, never below 0.",
        [(5, 25), (12, 18), (30, 0), (45, 0)],
    ),
    "to_pay": (
        "Mugs cost 8, and every third is free. Price n mugs.",
        [(2, 16), (3, 16), (7, 40), (9, 48)],
    ),
    "late_fee": (
        "Charge 2 a day for n days, up to 20 in all.",
        [(1, 2), (4, 8), (10, 20), (15, 20)],
    ),
}


def from_the_rule(model, name, extra=""):
    task = f"Write the Python function {name}(n). {RULES[name][0]}"
    task += " Reply with code only, and no imports."
    return code_in(model.invoke(task + extra).text)


def with_examples(model, name):
    lines = [f"\n{name}({n}) == {wanted}" for n, wanted in RULES[name][1][:2]]
    return from_the_rule(model, name, "".join(lines))


# %% [markdown]
# This time nobody has read the code before it runs, so it runs only in `sandbox`. A draft that crashes fails, and whatever it prints is thrown away. Predict: how many of the eight will pass all four examples, and will any pass only the first two? If you have no real model, you see a recording of the local one.


# %%
def gets_right(source, name, pairs):
    program = "\n".join(["def print(*args, **options): pass", source, f"round({name}(n), 2)"])
    try:
        return all(sandbox(program, {"n": n}) == wanted for n, wanted in pairs)
    except MontyError:
        return False


experiment(
    "drafts",
    {"The rule alone": from_the_rule, "The rule and two examples": with_examples},
    RULES,
    {
        "Passes the two examples": lambda code, name: gets_right(code, name, RULES[name][1][:2]),
        "Passes all four": lambda code, name: gets_right(code, name, RULES[name][1]),
    },
    most_calls=1,
    longest_reply=200,
)

# %% [markdown]
# In the English recording, 1 draft of 8 passes all four from the rule alone, and 4 do with the examples. Open the runs. Every draft is tidy Python, and the wrong ones look as good as the right ones. One has the right calculation but the wrong function name, so your code could not call it.
#
# Now find the drafts that pass only two. `boxes`, from the rule alone, returns `n // 6`. That is right for 12 mugs and for 18, but with 7 mugs it leaves one without a box. The model did not cheat: our first two examples were too easy. A large model may pass all sixteen, and you will know that only because you tested it. Put examples at the edges of a rule, where a nearly right draft goes wrong.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - An OpenAPI document, a SQL schema and an SDK already hold names and types. Turning them into tools needs no model.
# - A generator exposes everything. You choose the operations, tables and columns, and you keep the key.
# - A model's code runs in a sandbox, never in `exec`, with limits on runs, time, sleep and memory.
# - Generate, test, send the failures back, and stop after a few drafts. Hold some examples back.
# - Bind and save only what passed, and keep it in the sandbox even then.
#
# ## Interview questions
#
# <details><summary>An API has 300 operations. Do you generate 300 tools?</summary>
#
# No. Their schemas would cost tokens in every request, similar ones would confuse the model, and some of them delete things. Generate the few that the job needs from a list, and rewrite any description that was meant for a programmer.
# </details>
#
# <details><summary>What does a sandbox give you that <code>exec</code> cannot?</summary>
#
# Code under `exec` runs in your process, where it can reach all that you can, and nothing limits its time or memory. A sandbox starts with no access, so you add only what is needed, and it stops code that goes over its budget.
# </details>
#
# <details><summary>A generated tool passes its tests. What do you still not know?</summary>
#
# What it does on any other input. It may be wrong there, or have special cases for the examples that it saw. Held-back examples catch some of that, and the sandbox limits the harm from the rest.
# </details>
#
# <details><summary>When is code written at run time worth it?</summary>
#
# For questions that are asked only once, about data that the user may read anyway, where no fixed set of tools would do. Once a question keeps coming back, or its answer moves money, it deserves a tested tool.
# </details>
#
# ## Going further
#
# **Other people's documents.** Almanac's OpenAPI document is unusually tidy. Others use `$ref` to point to a schema that is written once, and put shared parameters beside a path's methods. An `operationId` may be missing, or have spaces that a provider rejects. Fix those things first, and the rest of your code stays as it is.

# %%
from langchain_core.utils.json_schema import dereference_refs


def tidied(document):
    paths, verbs = {}, ("get", "post", "put", "patch", "delete", "head", "options")
    for path, item in dereference_refs(document["paths"], full_schema=document).items():
        for method in [m for m in item if m in verbs]:
            operation = item[method]
            name = operation.get("operationId", f"{method} {path}")
            name = re.sub(r"[^a-zA-Z0-9_-]+", "_", name).strip("_")
            listed = [*item.get("parameters", []), *operation.get("parameters", [])]
            parameters = list({(p["name"], p["in"]): p for p in listed}.values())
            fixed = {"operationId": name, "parameters": parameters}
            paths.setdefault(path, {})[method] = operation | fixed
    return {"paths": paths}


# %% [markdown]
# Here is one operation from a courier's document. It has no name and no summary. One argument belongs in the path, one in the query and one in a form. Our imitation of the courier's server replies with the request that it received.

# %%
note = {"type": "object", "properties": {"note": {"type": "string"}}}
redeliver = {
    "parameters": [{"name": "day", "in": "query", "schema": {"type": "string"}}],
    "requestBody": {"content": {FORM: {"schema": {"$ref": "#/components/schemas/note"}}}},
}
parcel_id = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
courier = {
    "paths": {"/parcels/{id}/redeliver": {"parameters": [parcel_id], "post": redeliver}},
    "components": {"schemas": {"note": note}},
}

# %%
echo = httpx2.MockTransport(lambda r: httpx2.Response(200, text=f"{r.url} {r.content.decode()}"))
echo_client = httpx2.Client(base_url="http://courier.test", transport=echo)

for path, methods in tidied(courier)["paths"].items():
    made = api_tool(echo_client, "post", path, methods["post"])
    print(made.name, list(made.args))
    print(made.invoke({"id": "A100", "day": "2030-01-07", "note": "Ring twice"}))

# %% [markdown]
# These tools still cannot upload a file, send a header that changes from call to call, or follow a `$ref` into another file. FastMCP's `FastMCP.from_openapi` is a fuller generator, which turns a document into an MCP server. Note, too, that LangChain does not check arguments against a plain JSON schema, as it does against a Pydantic class. Our API tools leave that to the server.
#
# **Reuse.** Make `forge_tool` look in `folder` first, and call the model only if there is no saved draft or it no longer passes. Then change the rule and the examples to one point for each 5 euros, and check that it asks for a new draft.
#
# **Doors in the sandbox.** `feed_run(code, external_lookup={"find_orders": function})` lets the code call a function of yours, so one program can do the work of many tool calls. That function runs outside the sandbox, with your permissions and none of its limits, so it needs the same care as any tool. Code that needs pandas or a shell needs a container or a virtual machine instead.
#
# **Read more:** [Monty](https://github.com/pydantic/monty), [paths and operations](https://swagger.io/docs/specification/v3_0/paths-and-operations/) in OpenAPI, and Pydantic's [dynamic models](https://docs.pydantic.dev/latest/concepts/models/#dynamic-model-creation).
#
# **Next:** examples told you whether one function was right. [11 · Evaluating agents](11_evaluating_agents.ipynb) asks the same of a whole agent.
