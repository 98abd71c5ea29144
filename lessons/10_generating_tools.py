# %% [markdown]
# # 10 · Generating tools
#
# **About {minutes} minutes.** The shop's wish list has outgrown your typing: a tool for everything that Almanac's API can do, one for each table, one for the new loyalty scheme, and one for whatever the manager asks next. Most of that is already written down somewhere, so a program can turn it into tools. The rest the model can write, as long as you never take its word for it.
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
# Many APIs publish an **OpenAPI document**: JSON that lists each **operation**, which is one HTTP method, such as `GET` to read or `POST` to write, on one path. This cell starts Almanac again, and fetches one entry from its document. It has a name, a summary and typed parameters. You have seen those three before: this is a tool's schema in other clothes.

# %%
api = Api()
server = LoopbackServer(api.app)
client = httpx2.Client(base_url=server.url, headers={"X-API-Key": api.key}, timeout=5, trust_env=False)

document = client.get("/openapi.json").json()
show_json(document["paths"]["/encyclopedia/{topic}"])

# %% [markdown]
# So generating a tool is only rearranging, and no model is involved. The model fills in one flat set of arguments, but a request has several places for them. A parameter says in `"in"` whether it belongs in the path, or in the **query**, after the `?`. A request may also have a **body**, whose **media type** says how it is written. We choose JSON if the operation allows it. A body that is neither JSON nor a form is sent as text.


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
# Now list every argument with its place. Each field of the body becomes one. If the body has no fields, or one has the name of a parameter, the whole body is a single argument. Headers are left out, because that is where keys go.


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
# `args_schema` accepts a plain JSON schema, so the arguments need only be gathered into one. The second function tells the HTTP client how to write a body.


# %%
def schema_of(operation):
    arguments = arguments_of(operation)
    properties = {
        a["name"]: {"description": a.get("description", "")} | a.get("schema", {}) for a in arguments
    }
    required = [a["name"] for a in arguments if a.get("required")]
    return {"type": "object", "properties": properties, "required": required}


def written_as(media, body):
    if media == FORM:
        return {"data": body}
    if media == MULTIPART:
        return {"files": {name: (None, str(value)) for name, value in body.items()}}
    return {"json" if "json" in media else "content": body, "headers": {"Content-Type": media}}


# %% [markdown]
# The last part makes the request, with each argument in its own place. Those in the path are quoted. The key stays in `client`, where the model cannot see it. As in lesson 02, a `ToolException` carries the status back and leaves the reply's text out; `handle_tool_error=True` makes it an error message for the model.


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
# One loop, and every operation is a tool. Nobody wrote `get_weather`, and the agent uses it like any other.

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
# You wanted an agent that looks things up, and that is what you tested. Did you read the whole document? The scripted model below plays an eager assistant, answering a customer who is only thinking aloud. Can it change anything on the server?

# %%
api.alerts.clear()
scripted = scripted_model(call("create_alert", ticker="ACME", price=150), "I have set an alert for you.")
create_agent(scripted, api_tools).invoke({"messages": ["I wonder if ACME will ever reach 150."]})

print([t.name for t in api_tools])
show_table(api.alerts)

# %% [markdown]
# It can. A generator hands over every power in the document, on your key, and when the vendor adds `delete_account` next month you get that too. Least power still applies: generate from a list of names that you chose.
#
# ### Exercise: `chosen_api_tools`
#
# *Easy, {minutes} minutes.* `allowed` is a set of `operationId`s. Return a list with a working tool for each of them, and for no other operation in `document`. If one is missing from the document, raise a `ValueError` that names it, so that you hear about a renamed operation before your customers do. Use `api_tool`.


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
# An **SDK** is a vendor's own Python package for its API. Its methods already have names, type hints and docstrings, which is all that a tool needs. This small class plays the part of Almanac's. Like most, it takes the key once, when you create it.


# %%
class AlmanacSDK:
    def __init__(self, base_url, api_key):
        self._options = {"base_url": base_url, "headers": {"X-API-Key": api_key}, "trust_env": False}

    def share_price(self, ticker: str) -> float:
        """Get the price of a company's stock, in euros."""
        with httpx2.Client(**self._options) as http:
            return http.get(f"/stocks/{quote(ticker, safe='')}").raise_for_status().json()["price"]


# %% [markdown]
# Create the object yourself, and give `from_function` the method of that object. The key travels with it and stays out of the schema. Beware of SDKs whose methods take `api_key` as a parameter: every parameter goes into the schema, so the model would be asked for your key. Wrap those in a function that supplies it.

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
    return {c["name"]: types[c["type"]] for c in shop.query("SELECT * FROM pragma_table_info(?)", [table])}


# %% [markdown]
# Pydantic's `create_model` builds a class while the program runs. Each field is a pair of type and default, where `...` means required. Here is a look-up by id for any table. A bound parameter can stand only for a value, so the table's *name* is pasted into the SQL. That is safe only because it comes from you. The id comes from the model, and is bound.


# %%
def getter(shop, table):
    schema = create_model("Arguments", id=(columns_of(shop, table)["id"], ...))

    def get(id):
        return shop.query(f'SELECT * FROM "{table}" WHERE id = ?', [id])

    return StructuredTool.from_function(
        get, name=f"get_{table}", description=f"Get one of the {table} by its id.", args_schema=schema
    )


# %%
for table, row_id in [("orders", "A101"), ("customers", 2)]:
    generated = getter(shop, table)
    show_table(
        generated.invoke({"id": row_id}), title=f"{generated.name}(id: {generated.args['id']['type']})"
    )

# %% [markdown]
# One id is a string and the other an integer, and each tool knows which. But `get_customers` also hands out email addresses. A schema says what exists, and nothing about who should see it.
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
        return shop.query(f'SELECT {names} FROM "{table}" WHERE {where} LIMIT ?', [*given.values(), max_rows])

    # END SOLUTION
    schema, description = create_model("Arguments", **fields), f"Find {table} by exact values."
    return StructuredTool.from_function(
        find, name=f"find_{table}", description=description, args_schema=schema
    )


# %%
check("table_finder")

# %% [markdown]
# ## When no tool fits
#
# "What is our median order?" No tool answers that, but two lines of Python would, and models write good Python. Just never hand it to `exec`, which has the same flaw as `eval` in lesson 02: it runs a stranger's code with your files and your keys.
#
# A **sandbox** runs code where it can reach only what you pass in. Ours is Monty, a separate interpreter for a subset of Python, in a process of its own. `checkout` opens a fresh session in it, and `feed_run` runs the code: `inputs` become variables, and the last line's value comes back.


# %%
def sandbox(code, inputs):
    limits = {"max_feed_duration_secs": 0.5, "max_memory": 10_000_000}
    with Monty() as pool, pool.checkout(limits=limits) as session:
        return session.feed_run(code, inputs=inputs)


sandbox("price * quantity", {"price": 12.25, "quantity": 393})

# %% [markdown]
# Now be unpleasant to it. Files, the environment and the network are shut unless you open them. Time and memory are the other way round: there is no limit unless you set one, as we did. Whatever goes wrong, your side gets a `MontyError` and carries on.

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
# Put that behind a tool, and the agent can answer questions that you never thought of. The description tells the model what data it has. Errors go back as text, so that it can mend its code, and a call limit stops it mending for ever. Runs, seconds and bytes together are its **budget**.


# %%
@tool
def run_python(code: str) -> str:
    """Run Python, and get the value of its last line. `orders` is a list of dicts with id, status and total."""
    try:
        return str(sandbox(code, {"orders": shop.query("SELECT id, status, total FROM orders")}))[:1000]
    except MontyError as error:
        raise ToolException(str(error)) from error


run_python.handle_tool_error = True

# %% [markdown]
# The practice model cannot write code, so **every piece of model-written code is scripted** until the experiment at the end. The sandbox, the tests and the errors are real. This script reaches for pandas first, as a real model well might. If you have one, try `get_model()` in its place.

# %%
scripted = scripted_model(
    call("run_python", code="import pandas\npandas.DataFrame(orders).total.median()"),
    call("run_python", code="import statistics\nstatistics.median([o['total'] for o in orders])"),
    "The median order is 59 euros.",
)
budget = [ToolCallLimitMiddleware(tool_name="run_python", run_limit=3), ModelCallLimitMiddleware(run_limit=5)]

show(
    create_agent(scripted, [run_python], middleware=budget).invoke(
        {"messages": ["What is our median order?"]}
    )
)

# %% [markdown]
# ### Break it: asleep on the job
#
# Our limit is half a second. This code takes a whole one. Which error will it get?

# %%
sandbox("import time\ntime.sleep(1)\n'Slept well.'", {})

# %% [markdown]
# None. That limit counts time spent computing, and sleeping is not computing. Put the sleep in a loop, and one question ties up your server for hours. Sleep has a limit of its own, `max_total_sleep_secs`. Whatever sandbox you use, test each limit with code that ought to hit it.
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
    limits = {"max_feed_duration_secs": seconds, "max_total_sleep_secs": seconds, "max_memory": max_bytes}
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
# The sandbox keeps code from doing harm. It does nothing to make code right, and `run_python` gets a new, untested program for every question. For a job that comes up daily, have the model write the function once, and test it. You supply what the model should not: the name, the rule, the schema, and examples that you know are right. Each example is a pair of arguments and result.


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
    description="Work out loyalty points: one for each full 10 euros of the total, doubled on the premium plan.",
    args_schema=create_model("Arguments", total=(float, ...), plan=(str, ...)),
    examples=[({"total": 40.0, "plan": "premium"}, 8), ({"total": 19.9, "plan": "free"}, 1)],
    held_back=[({"total": 189.0, "plan": "premium"}, 36), ({"total": 9.99, "plan": "free"}, 0)],
)

# %% [markdown]
# Two small helpers. One writes the request. The other takes the code out of the reply, because models like to wrap it in a Markdown fence, whatever you tell them.


# %%
def brief_for(spec):
    signature = f"{spec.name}({', '.join(spec.args_schema.model_fields)})"
    return f"Write the Python function {signature}. {spec.description} Reply with code only, and no imports."


def code_in(text):
    fenced = re.search(r"```\w*\n(.*?)```", text, re.DOTALL)
    return fenced[1] if fenced else text


# %% [markdown]
# **Generate.** Ask for a first **draft**. Our scripted author has two in store, and the first has the kind of slip that survives a quick read. Can you see it?

# %%
in_store = (
    "def loyalty_points(total, plan):\n    return round(total / 10) * (2 if plan == 'premium' else 1)",
    "def loyalty_points(total, plan):\n    return int(total // 10) * (2 if plan == 'premium' else 1)",
)
messages = [HumanMessage(brief_for(spec))]
messages.append(scripted_model(in_store[0]).invoke(messages))

first_draft = code_in(messages[-1].text)
print(first_draft)

# %% [markdown]
# **Test.** A draft is untrusted code, so it is tested in the sandbox too. Add a last line that calls the function, and pass the arguments as an input. Compare the results out here, where the draft cannot tamper with the comparison.


# %%
def run_draft(source, arguments):
    return sandbox(f"{source}\nloyalty_points(**arguments)", {"arguments": arguments})


def try_out(source, examples):
    show_table([{**given, "expected": wanted, "got": run_draft(source, given)} for given, wanted in examples])


try_out(first_draft, spec.examples)

# %% [markdown]
# **Refine.** `round` gave a point for 9.90 euros that do not make a full ten. Send the failure back, in the same conversation, so that the model can see its own draft. "It is wrong" would leave it guessing. Say what went in, what came out and what you expected.

# %%
feedback = HumanMessage("With total=19.9 and plan='free' it returned 2, and should return 1.")
reply = scripted_model(in_store[1]).invoke([*messages, feedback])

draft = code_in(reply.text)
try_out(draft, spec.examples)

# %% [markdown]
# ### Exercise: `failed_examples`
#
# *Medium, {minutes} minutes.* Now have code write that feedback. `source` should define a function called `name`. Try it on each `(arguments, expected)` in `examples`, through `run_sandboxed` with its default limits. Return one string for each example that fails, in order, so an empty list is a pass.
#
# Each string includes the arguments, the expected value, and what came back or the error's message. A draft that crashes or does not parse fails its examples; it must not crash you.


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
# Your feedback gave away an expected result, and a model that is pressed to pass tests sometimes takes the short cut. Here is such a draft. Will the examples catch it?

# %%
cheat = """def loyalty_points(total, plan):
    if total == 19.9:
        return 1
    return round(total / 10) * (2 if plan == 'premium' else 1)"""

try_out(cheat, spec.examples)
try_out(cheat, spec.held_back)

# %% [markdown]
# It passes both, with the bug intact. Only the second table shows it up. Those examples were **held back**: the model never saw them, not even as feedback, so it could not tailor its code to them.
#
# The honest draft passes those too, so it has earned a place in an agent. Save it, and tomorrow's tool is the same tool, for no tokens. Save it as text, so that nobody imports it by accident, and keep running it in the sandbox. Passing four examples does not make code trustworthy.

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
scripted = scripted_model(call("loyalty_points", total=64, plan="premium"), "That order earns 12 points.")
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
    return StructuredTool.from_function(
        lambda **arguments: run_sandboxed(f"{source}\n{spec.name}(**arguments)", {"arguments": arguments}),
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
# Each step down this table buys flexibility, and pays for it in certainty. Take the highest row that does the job. The loyalty rule is one line, and in real life you would simply write it.
#
# | | Quality | Same tomorrow? | Tokens | What an auditor reads |
# |---|---|---|---|---|
# | Written by you | Your tests and review | Yes | Its schema, in every request | Your code |
# | From a document, schema or SDK | As good as their descriptions | Until the source changes | The same, times many tools | The generator and your list |
# | Drafted, tested and saved | As good as your examples | Yes, once saved | A few drafts, once, then its schema | The saved text and its tests |
# | Written at run time | Untested | No | New code for every question | Every run's code, if you logged it |

# %% [markdown]
# ## On a real model
#
# Our scripted author got it right at the second try, because we wrote its lines. How often is a real model's first draft right? Here are eight small rules from the shop, each with four examples. The model is asked for each function twice: from the rule alone, and from the rule and its first two examples. It never sees the other two.

# %%
from shared import experiment

RULES = {  # Each has two examples, then two that are held back.
    "with_vat": ("Add 21% VAT to a price of n euros.", [(100, 121), (200, 242), (0, 0), (10, 12.1)]),
    "postage": ("Postage on n euros is 5, or 0 if n is over 50.", [(20, 5), (80, 0), (50, 5), (51, 0)]),
    "discounted": ("Take 10% off n euros if n is 100 or more.", [(40, 40), (200, 180), (100, 90), (99, 99)]),
    "points": ("Give one point for each full 10 euros in n.", [(40, 4), (25, 2), (19.9, 1), (9, 0)]),
    "boxes": ("Count the boxes needed to ship n mugs, 6 to a box.", [(12, 2), (18, 3), (7, 2), (0, 0)]),
    "days_left": ("Count the days left of 30 after n, never below 0.", [(5, 25), (12, 18), (30, 0), (45, 0)]),
    "to_pay": ("Mugs cost 8, and every third is free. Price n mugs.", [(2, 16), (3, 16), (7, 40), (9, 48)]),
    "late_fee": ("Charge 2 a day for n days, up to 20 in all.", [(1, 2), (4, 8), (10, 20), (15, 20)]),
}


def from_the_rule(model, name, extra=""):
    task = f"Write the Python function {name}(n). {RULES[name][0]} Reply with code only, and no imports."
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
        "Passes the two examples": lambda source, name: gets_right(source, name, RULES[name][1][:2]),
        "Passes all four": lambda source, name: gets_right(source, name, RULES[name][1]),
    },
    most_calls=1,
    longest_reply=200,
)

# %% [markdown]
# In the English recording, 1 draft of 8 passes all four from the rule alone, and 4 do with the examples. Open the runs. Every draft is tidy Python, and the wrong ones look as good as the right ones. One has the right sum under the wrong name, so your code could not call it.
#
# Now find the drafts that pass only two. `boxes`, from the rule alone, returns `n // 6`. That is right for 12 mugs and for 18, and leaves the seventh mug of 7 on the table. The model did not cheat: our first two examples were too easy. A large model may pass all sixteen, and you will know that only because you tested it. Put examples at the edges of a rule, where a nearly right draft goes wrong.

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
# For one-off questions over data that the user may read anyway, where no fixed set of tools would do. Once a question keeps coming back, or its answer moves money, it deserves a tested tool.
# </details>
#
# ## Going further
#
# **Other people's documents.** Almanac's is unusually tidy. Others use `$ref` to point to a schema that is written once, and put shared parameters beside a path's methods. An `operationId` may be missing, or have spaces that a provider rejects. Mend those first, and the rest of your code stays as it is.

# %%
from langchain_core.utils.json_schema import dereference_refs


def tidied(document):
    paths = {}
    for path, item in dereference_refs(document["paths"], full_schema=document).items():
        for method in [m for m in item if m in ("get", "post", "put", "patch", "delete", "head", "options")]:
            operation = item[method]
            name = re.sub(r"[^a-zA-Z0-9_-]+", "_", operation.get("operationId", f"{method} {path}")).strip(
                "_"
            )
            listed = [*item.get("parameters", []), *operation.get("parameters", [])]
            parameters = list({(p["name"], p["in"]): p for p in listed}.values())
            paths.setdefault(path, {})[method] = operation | {"operationId": name, "parameters": parameters}
    return {"paths": paths}


# %% [markdown]
# Here is one operation from a courier's document. It has no name and no summary. One argument belongs in the path, one in the query and one in a form. Our stand-in for the courier's server replies with the request that it received.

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
echo = httpx2.MockTransport(lambda got: httpx2.Response(200, text=f"{got.url} {got.content.decode()}"))
echo_client = httpx2.Client(base_url="http://courier.test", transport=echo)

for path, methods in tidied(courier)["paths"].items():
    made = api_tool(echo_client, "post", path, methods["post"])
    print(made.name, list(made.args))
    print(made.invoke({"id": "A100", "day": "2030-01-07", "note": "Ring twice"}))

# %% [markdown]
# These tools still cannot upload a file, send a header that changes from call to call, or follow a `$ref` into another file. FastMCP's `FastMCP.from_openapi` is a fuller generator, which turns a document into an MCP server. Note, too, that LangChain does not check arguments against a plain JSON schema, as it does against a Pydantic class. Our API tools leave that to the server.
#
# **Reuse.** Make `forge_tool` look in `folder` first, and call the model only if there is no saved draft or it no longer passes. Then change the rule and the examples to one point for each 5 euros, and watch it notice.
#
# **Doors in the sandbox.** `feed_run(code, external_lookup={"find_orders": function})` lets the code call a function of yours, so one program can do the work of many tool calls. That function runs outside the sandbox, with your powers and none of its limits, so it needs the same care as any tool. Code that needs pandas or a shell needs a container or a virtual machine instead.
#
# **Read more:** [Monty](https://github.com/pydantic/monty), [paths and operations](https://swagger.io/docs/specification/v3_0/paths-and-operations/) in OpenAPI, and Pydantic's [dynamic models](https://docs.pydantic.dev/latest/concepts/models/#dynamic-model-creation).
#
# **Next:** examples told you whether one function was right. [11 · Evaluating agents](11_evaluating_agents.ipynb) asks the same of a whole agent.
