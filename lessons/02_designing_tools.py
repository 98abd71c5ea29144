# %% [markdown]
# # 02 · Designing tools
#
# **About {minutes} minutes.** The shop's agent has a loop, and now everyone wants to give it tools. The support team wants prices and returns, the buying team wants news of its suppliers, and the accountants want a calculator. Each tool is quick to write. But if you are careless, one is never picked, one costs far too much, and two reveal your secret key.
#
# By the end you will be able to:
#
# - give a tool a name, a description and types, so that a model picks it and sends the right arguments
# - call a web service from a tool, without waiting for ever, leaking a key or sending the model too much text
# - evaluate arithmetic that a stranger wrote, safely
# - say which tools a provider will run for you

# %%
import ast
import math
import operator
import os
from datetime import datetime
from typing import Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

import httpx2
from langchain.messages import HumanMessage, ToolMessage
from langchain.tools import ToolException, tool
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ConfigDict, Field

from shared import call, check, get_model, hint, progress, scripted_model, todo, which_model
from shared import show, show_error, show_json, show_table
from shared.servers.api import API_KEY, Api
from shared.servers.loopback import LoopbackServer
from shared.shop import Shop
from shared.tools import get_order_status

which_model()

# %% [markdown]
# ## Four kinds of tool
#
# To the model, every tool is a name, a description and some arguments. To you, what matters is where the work is done, because that decides what can go wrong.
#
# ```mermaid
# flowchart TD
#     accTitle: Where each kind of tool runs
#     accDescr: Calls to local, API and MCP tools go from the model through your program. A hosted tool runs at the provider, and its call never passes through your program.
#     model(["Model"]) -- "tool call" --> program["Your program"]
#     model -. "stays at<br>the provider" .-> hosted["Hosted"]
#     program -- "function" --> local["Local"]
#     program -- "web<br>service" --> api["API"]
#     program -- "another<br>program" --> mcp["MCP"]
# ```
#
# | Kind | Where the work is done | Good for | The risk |
# |---|---|---|---|
# | **Local** | a function in your program | arithmetic, dates, your own data | it can do anything that your program can |
# | **API** | a web service that your function calls | prices, weather, any data that changes | waits, failures, keys |
# | **Hosted** | the model's provider | web search, running code | you cannot check a call before it runs |
# | **MCP** (Model Context Protocol) | another program, which offers ready-made tools (lesson 07) | sharing tools between agents | you must trust its author |
#
# To judge a tool, you only need to see whether the model picks it and what it returns. So this helper runs just one turn of the loop from lesson 01.


# %%
def try_tools(model, tools, question):
    reply = model.bind_tools(tools).invoke(question)
    messages = [HumanMessage(question), reply]
    for tool_call in reply.tool_calls:
        try:
            messages.append({t.name: t for t in tools}[tool_call["name"]].invoke(tool_call))
        except Exception as error:
            failure = ToolMessage(f"Error: {error}", tool_call_id=tool_call["id"], status="error")
            messages.append(failure)
    show(messages)


# %% [markdown]
# ## A name that says one thing
#
# A colleague has saved some typing by putting three jobs into one tool. The code works: `shop.query` runs SQL on the shop's database, with a value in place of each `?`, and returns a list with one dict for each row. Now read the tool as the model does, without looking at the function's body. What does it do, and what would you pass as `kind`?

# %%
shop = Shop()
QUERIES = {
    "t": "SELECT total FROM orders WHERE id = ?",
    "p": "SELECT price FROM products WHERE id = ?",
    "s": "SELECT stock FROM products WHERE id = ?",
}


@tool
def get_data(kind: str, key: str) -> str:
    """Get data."""
    return str(shop.query(QUERIES[kind], [key]))


# %% [markdown]
# A customer asks how much an order cost. `get_data` knows the answer, and `get_order_status` does not. But only `get_order_status` mentions orders in its name and description.

# %%
model = get_model()
question = "What is the total of order A101?"

try_tools(model, [get_data, get_order_status], question)

# %% [markdown]
# The practice model picks the wrong tool, and nothing raises an error. It only matches words, and a real model guesses better, but no model can use information that it was never given.
#
# The solution is a **narrow** tool, which does one job. Its name is a verb and a noun. Its description says what it returns, and cannot be confused with the description of another tool.


# %%
@tool
def get_order_total(order_id: str) -> str:
    """Get the total that was paid for an order, in euros."""
    [order] = shop.query("SELECT total FROM orders WHERE id = ?", [order_id])
    return f"{order['total']} EUR"


try_tools(model, [get_order_total, get_order_status], question)

# %% [markdown]
# ### Exercise: `make_product_tools`
#
# *Easy, {minutes} minutes.* Finish splitting `get_data` into narrow tools. Return a list of two tools that read from the `shop` passed in: one gives only a product's price, and the other only its stock. Each takes `product_id` and nothing else, and has its own name and description. The name says what the tool does.
#
# The check offers them to the practice model beside the shop's other tools. The model must pick the right one for "What is the price of product 2?" and for "How many units of product 2 are in stock?" It knows few synonyms, so the check also asks in other common words, such as "cost" and "inventory".
#
# Defining a tool inside a function is a good habit: the tool can use `shop`, and the model never sees `shop`.


# %%
def make_product_tools(shop):
    # BEGIN SOLUTION
    @tool
    def get_product_price(product_id: int) -> str:
        """Get the price of a product, in euros."""
        [product] = shop.query("SELECT price FROM products WHERE id = ?", [product_id])
        return f"{product['price']} EUR"

    @tool
    def get_product_stock(product_id: int) -> int:
        """Count the units of a product that are in stock."""
        [product] = shop.query("SELECT stock FROM products WHERE id = ?", [product_id])
        return product["stock"]

    return [get_product_price, get_product_stock]
    # END SOLUTION


# %%
check("make_product_tools")

# %% [markdown]
# ### Break it: a tool named `añadir`
#
# The Madrid office writes its tools in Spanish. `añadir` means "add", and is a perfectly good Python name. Who will reject it: Python, LangChain, the provider or nobody? The scripted model applies OpenAI's rules.


# %%
@tool
def añadir(a: float, b: float) -> float:
    """Add two numbers."""
    return a + b


with show_error():
    scripted_model("60").bind_tools([añadir]).invoke("11 + 49")

# %% [markdown]
# The provider rejects the name. It refuses the whole request, so one bad name stops all the other tools too. In a name, use only letters without accents, digits, `_` and `-`, and at most 64 characters. Descriptions can be in any language. To keep the Python name, give the tool a different one: `@tool("anadir")`.
#
# ## Arguments with rules
#
# If an argument is just `speed: str`, a model may send "fast", "next-day" or "ASAP" (as soon as possible). To say what is allowed, describe the arguments in a class of **Pydantic**, the validation library that LangChain uses. `Literal` lists the only choices, and `Field` adds a description, a default and limits: `ge` is "at least" and `le` is "at most".
#
# A `pattern` is a regular expression: `[0-9]` is any character in that range, `{5}` asks for five of them, and `^` and `$` allow nothing before or after. `extra="forbid"` refuses an invented argument, which would otherwise be ignored with no warning.


# %%
class Delivery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    postcode: str = Field(pattern=r"^[0-9]{5}$", description="Five digits, such as 28013.")
    speed: Literal["standard", "express"] = Field(description="Express arrives the next day.")
    parcels: int = Field(default=1, ge=1, le=20, description="How many parcels to send.")


# %% [markdown]
# Pass the class to `@tool` as its `args_schema`. The rules now do two jobs. First, they go into the schema, where the model reads them before it writes a call. Look for `pattern`, `enum` and `maximum`. (LangChain's packages for Gemini and Ollama leave out patterns, limits and defaults, so repeat an important rule in the description, as `postcode` does.)


# %%
@tool(args_schema=Delivery)
def quote_delivery(postcode, speed, parcels=1):
    """Quote the cost of a delivery, in euros."""
    return parcels * (9 if speed == "express" else 4)


show_json(convert_to_openai_tool(quote_delivery)["function"]["parameters"])

# %% [markdown]
# Second, the rules check each call before your function runs, because a model can read a rule and still break it. This scripted model breaks two rules. The error names both, and says what would have been accepted, which is just what a model needs for its next try.

# %%
careless = scripted_model(call("quote_delivery", postcode="28013", speed="ASAP", parcels=500))

try_tools(careless, [quote_delivery], "Send 500 parcels to 28013, ASAP!")

# %% [markdown]
# ### Exercise: `ReturnRequest`
#
# *Easy, {minutes} minutes.* Write the Pydantic class for a tool that starts the return of a product. It has three fields, each with a description, and refuses any other.
#
# - `order_id`, required: one capital letter and three digits, such as `A101`.
# - `reason`, required: `"faulty"`, `"wrong_item"` or `"unwanted"`. The schema lists these choices.
# - `quantity`: a whole number from 1 to 10, and 1 if it is left out.


# %%
# BEGIN SOLUTION
# STARTER: ReturnRequest = ...
class ReturnRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    order_id: str = Field(
        pattern=r"^[A-Z][0-9]{3}$",
        description="The order's number, such as A101.",
    )
    reason: Literal["faulty", "wrong_item", "unwanted"] = Field(
        description="Why it is coming back.",
    )
    quantity: int = Field(default=1, ge=1, le=10, description="How many units are coming back.")


# END SOLUTION

# %%
check("ReturnRequest")

# %% [markdown]
# ## Tools that call an API
#
# An **API** is a service that programs can send requests to. The shop pays for one called Almanac, which has an encyclopedia, stock prices and news. Its data is invented, but it is a real HTTP server, and this cell starts it on **loopback**, an address that only your own computer can reach. An **HTTP client** sends it requests. Ours comes from `httpx2`; `trust_env=False` makes it ignore your computer's network settings and connect directly.

# %%
api = Api()
server = LoopbackServer(api.app)
client = httpx2.Client(base_url=server.url, trust_env=False)

for topic in ["OLED", "Gramophone"]:
    response = client.get(f"/encyclopedia/{topic}")
    print(response.status_code, response.json())

# %% [markdown]
# The second request failed, but Python raised no exception. You have to read the **status code** yourself: 200 is success, 401 a bad key, 404 "no such thing", 429 "slow down", and 500 and up the server's own fault.
#
# So an API tool has three duties:
#
# - Set a **time-out**, the longest that it will wait, because a customer is waiting too.
# - Turn each failure into a `ToolException` whose words tell the model what to do next.
# - Escape any text that goes into the address, so that its special characters lose their meaning. Otherwise a topic such as `../news` reaches another address. `quote` does the escaping, and `safe=""` makes it escape `/` too.


# %%
@tool
def look_up_topic(topic: str) -> str:
    """Look up a technical topic, such as HDMI, in the encyclopedia."""
    try:
        response = client.get("/encyclopedia/" + quote(topic, safe=""), timeout=1)
    except httpx2.TransportError:  # a time-out, or a broken connection
        raise ToolException("The encyclopedia did not answer. Try again later.") from None
    if response.status_code == 404:
        raise ToolException(f"There is no article on {topic}. Try another word.")
    if response.is_error:
        raise ToolException(f"The encyclopedia failed with status {response.status_code}.")
    return response.json()["summary"]


# %% [markdown]
# The model sees none of that HTTP code. To the model, this is one more tool that takes a word.

# %%
try_tools(model, [look_up_topic], "Look up 'Bluetooth' in the encyclopedia.")

# %% [markdown]
# That time, everything worked. But you can tell Almanac to fail. Here it is too slow on the first request, and returns an error on the second. It works again for the third, which asks for a topic that it does not have. Setting `handle_tool_error` makes the tool catch its own `ToolException` and return the message, with `status="error"` when it is answering a call.

# %%
look_up_topic.handle_tool_error = True
api.misbehave("slow", 503)

for topic in ["USB", "USB", "Gramophone"]:
    print(look_up_topic.invoke({"topic": topic}))

# %% [markdown]
# Next, the prices of companies' stocks, or shares. You look one up by its **ticker**, the company's short code. This part of Almanac is not free. It needs an **API key**: a secret that says who pays. The key goes in a **header**, a named value that travels with the request.
#
# Never make a key a tool's argument. You would have to give it to the model, and a customer can persuade a model to repeat anything that it knows. Keep the key in an environment variable, and read it inside the tool. In your own project, `load_dotenv()` does the job of this line.

# %%
os.environ["ALMANAC_API_KEY"] = API_KEY

# %% [markdown]
# ### Break it: the helpful error
#
# This tool keeps the key out of its schema, and passes on whatever the service says, so that the model has all the facts. Today Almanac has suspended the shop's key because an invoice is unpaid. What will appear in the transcript?


# %%
@tool
def get_quote(ticker: str) -> str:
    """Get the price of a company's stock."""
    headers = {"X-API-Key": os.environ["ALMANAC_API_KEY"]}
    return client.get(f"/stocks/{ticker}", headers=headers).text


api.key = "suspended"
try_tools(scripted_model(call("get_quote", ticker="ACME")), [get_quote], "How is ACME doing?")
api.key = API_KEY

# %% [markdown]
# The key appears in the transcript, and it will work again as soon as the invoice is paid.
#
# ```mermaid
# flowchart TD
#     accTitle: How the key leaks
#     accDescr: Almanac repeats the key in its error. The tool returns that error unchanged, so the key enters the transcript. From there it reaches the provider, your logs and perhaps the reply.
#     almanac["Almanac"] -- "error, with the key in it" --> tool["get_quote"]
#     tool -- "the same text" --> transcript["Transcript"]
#     transcript --> provider(["Provider"])
#     transcript --> logs(["Your logs"])
#     transcript -. "perhaps" .-> reply(["Reply"])
# ```
#
# From the transcript it goes to the provider, into your logs, and perhaps into the reply. Real services do repeat keys in their errors, and an HTTP client's exceptions can include the URL, with any key that is in it. Write your own error messages.
#
# ### Exercise: `make_stock_tool`
#
# *Medium, {minutes} minutes.* Return a tool named `get_stock_price`, whose only argument is `ticker`.
#
# - It asks `client` for `/stocks/<ticker>`, with a time-out of 2 seconds. A `/` or `?` in the ticker must not send it to another address.
# - It sends the key from `ALMANAC_API_KEY` in the `X-API-Key` header.
# - Its result includes the `price` and `currency` from the reply's JSON.
# - An error status, a time-out or a broken connection raises `ToolException`. For a 404, the message names the ticker; for any other status, it gives the number.
# - The key appears in no schema, result or error.


# %%
def make_stock_tool(client):
    @tool
    def get_stock_price(ticker: str) -> str:
        """Get the price of a company's stock from its ticker, such as ACME."""
        # BEGIN SOLUTION
        headers = {"X-API-Key": os.environ["ALMANAC_API_KEY"]}
        try:
            response = client.get("/stocks/" + quote(ticker, safe=""), headers=headers, timeout=2)
        except httpx2.TransportError:
            raise ToolException(
                "The stock service did not answer. Try again later.",
            ) from None
        if response.status_code == 404:
            raise ToolException(f"There is no ticker {ticker}. Check the spelling.")
        if response.is_error:
            raise ToolException(
                f"The stock service failed with status {response.status_code}.",
            )
        stock = response.json()
        return f"{stock['price']} {stock['currency']}"
        # END SOLUTION

    return get_stock_price


# %%
check("make_stock_tool")

# %% [markdown]
# ## What a long result costs
#
# An API is written for programs, which skip what they do not need. A model reads everything. The buying team wants only the headlines about a supplier. This is what Almanac sends for just one news story. The client adds `params` to the address, after a `?`.

# %%
show_json(client.get("/news", params={"ticker": "ACME", "per_page": 1}).json())

# %% [markdown]
# Models read text in **tokens**, pieces of about four characters in English, and providers charge for each one. And you pay for a result more than once. It stays in the transcript, which is sent again with every later request. Here is an estimate for all twelve stories, in a conversation that goes on for ten more turns.

# %%
feed = client.get("/news", params={"ticker": "ACME", "per_page": 12})
results = {
    "whole reply": feed.text,
    "headlines only": str([s["headline"] for s in feed.json()["stories"]]),
}

tokens = {name: count_tokens_approximately([text]) for name, text in results.items()}
rows = [{"result": name, "tokens": n, "over ten turns": 10 * n} for name, n in tokens.items()]
show_table(rows)

# %% [markdown]
# The whole reply costs over ten times as much as the headlines, and the answer is the same. A model also has a limit on how many tokens it can read at once. Every tool's schema counts towards that limit and the bill, even if the tool is never called.
#
# So **select** the fields that the question needs, and **page** the rest: return a few items, and say how to get more. Do not just cut the text short, or the model will think that it has seen everything.
#
# ### Exercise: `fetch_headlines`
#
# *Easy, {minutes} minutes.* Write the body of a news tool. Make one request to `/news` with `client`, passing `ticker`, `page` and a `per_page` of 4. Return a dict with just two keys: `"headlines"`, a list of that page's headlines in order, and `"next_page"`, which is `None` on the last page. You do not need to handle failures this time.


# %%
def fetch_headlines(client, ticker, page=1):
    # BEGIN SOLUTION
    news = client.get("/news", params={"ticker": ticker, "page": page, "per_page": 4}).json()
    return {
        "headlines": [story["headline"] for story in news["stories"]],
        "next_page": news["next_page"],
    }
    # END SOLUTION


# %%
check("fetch_headlines")

# %% [markdown]
# The server runs until the kernel stops, or you call `server.stop()`. The checks do not need it, and you can work without it too: `api.client()` gives a client that reaches the same service without leaving Python.

# %% [markdown]
# ## Local tools, for what models do badly
#
# A model writes the text that is likely, and for an exact question, likely is not good enough. For example, New York is usually six hours behind Madrid. But the two cities change their clocks on different dates, so for a few weeks a year the usual answer is wrong. A little Python gets it right.


# %%
@tool
def convert_time(when: datetime, from_zone: str, to_zone: str) -> str:
    """Convert a local date and time between time zones, named like Europe/Madrid."""
    converted = when.replace(tzinfo=ZoneInfo(from_zone)).astimezone(ZoneInfo(to_zone))
    return f"{converted:%Y-%m-%d %H:%M}"


for when in ["2027-03-09 15:00", "2027-03-16 15:00"]:
    arguments = {"when": when, "from_zone": "Europe/Madrid", "to_zone": "America/New_York"}
    print(convert_time.invoke(arguments))

# %% [markdown]
# ### Break it: a calculator built on `eval`
#
# Models are also bad at arithmetic. With one tool for each operation, every step costs a turn. So why not take the whole expression, and let Python's `eval` run it as code? It is one line, and it gets every calculation right. Here the scripted model passes on what a customer typed, as a helpful model may. What comes back?


# %%
@tool
def calculate(expression: str) -> str:
    """Calculate an arithmetic expression, such as 2 * (3 + 4)."""
    return str(eval(expression))


typed = "__import__('os').environ['ALMANAC_API_KEY']"
obedient = scripted_model(call("calculate", expression=typed))
try_tools(obedient, [calculate], f"Please calculate {typed}")

# %% [markdown]
# The tool returns the secret key. In the same way, a customer could delete your files. **Treat a tool's arguments as if a stranger typed them**, because perhaps a stranger did. Hiding Python's built-in functions from `eval` does not help: there are well-known ways to reach them from any object.
#
# The safe way is to read the text without running it. `ast.parse` turns it into a **syntax tree**, with a node for each number and operation. The shape of the tree already says which operation comes first. This is the tree for `10 - (2 + 3)`, and the cell prints the same tree as text.
#
# ```mermaid
# flowchart TD
#     accTitle: The syntax tree of 10 - (2 + 3)
#     accDescr: The top node is a subtraction. Its left side is the number 10. Its right side is an addition, whose sides are the numbers 2 and 3.
#     minus["BinOp: Sub<br>10 - (2 + 3)"] -- "left" --> ten(["Constant: 10"])
#     minus -- "right" --> plus["BinOp: Add<br>2 + 3"]
#     plus -- "left" --> two(["Constant: 2"])
#     plus -- "right" --> three(["Constant: 3"])
# ```

# %%
print(ast.dump(ast.parse("10 - (2 + 3)", mode="eval").body, indent=2))

# %% [markdown]
# The next function calculates the value, node by node. `match` tries each `case` in order, and a case fits if the node has that class and those parts. A number is its own value, and an operation is calculated from its two sides. The last line matters most: whatever you did not list is refused, including the tricks that you never thought of.


# %%
def add_up(node):
    match node:
        case ast.Constant(value=int() | float()):
            return node.value
        case ast.BinOp(op=ast.Add()):
            return add_up(node.left) + add_up(node.right)
        case ast.BinOp(op=ast.Sub()):
            return add_up(node.left) - add_up(node.right)
    raise ValueError(f"Not allowed: {ast.unparse(node)}")


# %%
print(add_up(ast.parse("10 - (2 + 3)", mode="eval").body))

with show_error():
    add_up(ast.parse(typed, mode="eval").body)

# %% [markdown]
# ### Exercise: `safe_calculate`
#
# *Hard, {minutes} minutes.* `expression` is a string. Return its value as a `float`.
#
# - It may hold numbers, `+ - * / **`, unary minus (as in `-3`) and parentheses.
# - Names, calls and attributes raise `ValueError`.
# - Broken syntax and division by zero also raise `ValueError`.
# - A result that is too large for a float, such as `9**9**9`, raises `ValueError` without a long wait.
#
# Be careful with the last rule. Python's integers have no upper limit, so Python will start to compute all 370 million digits of `9**9**9`, and your kernel will freeze. Do not try that expression yourself until the check passes. The check is safe: it tries `9**9**9` only if your code has quickly refused `9**2000000`.


# %%
def safe_calculate(expression):
    # BEGIN SOLUTION
    operations = {
        ast.Add: operator.add,
        ast.Sub: operator.sub,
        ast.Mult: operator.mul,
        ast.Div: operator.truediv,
        ast.Pow: math.pow,  # works in floats, so it overflows at once
    }

    def value_of(node):
        match node:
            case ast.Constant(value=int() | float()):
                return float(node.value)
            case ast.UnaryOp(op=ast.USub()):
                return -value_of(node.operand)
            case ast.BinOp(op=op) if type(op) in operations:
                return operations[type(op)](value_of(node.left), value_of(node.right))
        raise ValueError(f"Not allowed: {ast.unparse(node)}")

    try:
        result = value_of(ast.parse(expression.strip(), mode="eval").body)
    except (SyntaxError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"Cannot calculate that: {error}") from error
    if not math.isfinite(result):
        raise ValueError("The result is too large.")
    return result
    # END SOLUTION


# %%
check("safe_calculate")

# %% [markdown]
# ## Tools that the provider runs
#
# You do not have to write every tool. A **hosted tool** is switched on in the request, and the provider runs it in the middle of the model's turn. Older articles call these plug-ins, the name of an early feature of ChatGPT. You can offer them beside your own functions. These are the main ones, and the lists keep growing.
#
# | Provider | Hosted tools | To switch on web search |
# |---|---|---|
# | OpenAI | web search, file search, code interpreter, image generation | `{"type": "web_search"}` |
# | Anthropic | web search, web fetch, code execution | `{"type": "web_search_20260318", "name": "web_search"}` |
# | Gemini | Google Search, Google Maps, URL context, file search, code execution | `{"google_search": {}}` |
#
# The dict goes to `bind_tools`, as in `model.bind_tools([{"type": "web_search"}])`, and needs that provider's real model. No call comes back for you to run, so you have no chance to check or refuse it. The provider may also charge extra for the tool.
#
# Your own tools work with any provider. Each provider has its own format for a tool's name, description and arguments, and LangChain writes that format for you. This cell writes three formats by hand, so that you can compare them.

# %%
label = {"name": look_up_topic.name, "description": look_up_topic.description}
schema = convert_to_openai_tool(look_up_topic)["function"]["parameters"]

show_json(
    {"type": "function", "function": {**label, "parameters": schema}},
    "OpenAI (Chat Completions)",
)
show_json({**label, "input_schema": schema}, "Anthropic")
show_json({"functionDeclarations": [{**label, "parametersJsonSchema": schema}]}, "Gemini")

# %% [markdown]
# ## On a real model
#
# A real model guesses better than the practice model. So does it still need your help? Here is the delivery tool in three versions: one with a vague name and description, one with clear ones, and `quote_delivery` itself, which adds the rules of `Delivery`. Each is offered beside `get_order_status`.

# %%
from shared import experiment


def without_rules(postcode: str, speed: str, parcels: int = 1):
    return quote_delivery.func(postcode, speed, parcels)


def offering(version):
    return lambda model, question: model.bind_tools([get_order_status, version]).invoke(question)


VERSIONS = {
    "Vague": offering(tool("get_data", description=get_data.description)(without_rules)),
    "Clear": offering(
        tool("quote_delivery", description=quote_delivery.description)(without_rules),
    ),
    "Clear, with rules": offering(quote_delivery),
}

# %% [markdown]
# Six customers ask for the price of a delivery, in their own words. We run no tool, and only read the call: is it to the delivery tool, and does it have the right postcode, speed and number of parcels? Predict which will help more, the clear words or the rules.

# %%
SHIPMENTS = {
    "How much is express delivery of 3 parcels to 41001?": ("41001", "express", 3),
    "Quote me standard delivery for 4 parcels to 46002.": ("46002", "standard", 4),
    "How much to send 2 parcels to 28013, ASAP?": ("28013", "express", 2),
    "What is the postage for one parcel to 08001? No hurry.": ("08001", "standard", 1),
    "I need 5 boxes in 48009 by tomorrow. What will it cost?": ("48009", "express", 5),
    "What would I pay to get my order to 50 004? It is 2 parcels, the cheap way.": (
        "50004",
        "standard",
        2,
    ),
}


def right_tool(reply, question):
    return [c["name"] for c in reply.tool_calls] in (["get_data"], ["quote_delivery"])


def right_call(reply, question):
    args = reply.tool_calls[0]["args"] if right_tool(reply, question) else {}
    return (args.get("postcode"), args.get("speed"), args.get("parcels", 1)) == SHIPMENTS[question]


# %%
MARKS = {"Right tool": right_tool, "Right call": right_call}

experiment("quotes", VERSIONS, SHIPMENTS, MARKS, most_calls=1)

# %% [markdown]
# In the recording, the model picks the right tool every time, even as `get_data`. There is only one other tool, and an argument named `postcode` is a strong hint. A vague description is likely to cause more mistakes when the tools look alike.
#
# Here it is the rules that help: 1 call in 6 is right without them, and 4 with them. Open the runs. Without rules, the model invents speeds such as `"fastest"` and `"postage"`, and copies the space in `50 004`. A large model guesses better, but it cannot know that your word is `"express"` unless someone tells it.
#
# Now find the two calls that were wrong even with the rules. Both customers are in a hurry, and both get `"standard"`. Those calls are valid, so Pydantic would accept them. Rules can stop a call that is not allowed, but not one that misunderstands the customer.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - One tool, one job. The name, description and arguments are all that the model has to choose by.
# - Put the rules in the schema: the model reads them, and Pydantic enforces them.
# - An API tool sets a time-out, reads the status code and writes its own error messages.
# - Keys come from the environment, and appear in no schema, result or error.
# - A result is paid for on every later turn. Return only the fields that are needed, one page at a time.
# - Arguments are a stranger's input. List what is allowed, refuse the rest, and never use `eval`.
#
# ## Interview questions
#
# <details><summary>How does a model choose a tool?</summary>
#
# It chooses from the conversation, and from each tool's name, description and argument schema. It never sees the code. When it picks wrongly, look first for a vague description, or two that overlap.
# </details>
#
# <details><summary>What does a long tool result cost?</summary>
#
# You pay for its tokens again on every later request of the conversation. It also slows the reply, uses up the room that the model has for reading, and makes the important part harder to find.
# </details>
#
# <details><summary>Where does a tool's API key belong?</summary>
#
# It belongs in an environment variable, which the tool's own code reads. Schemas, results and errors all reach the model, so the key must be in none of them.
# </details>
#
# <details><summary>Why is <code>eval</code> unsafe when it is the model that writes the expression?</summary>
#
# The model writes what its input leads it to write, and anyone can supply that input. Parse the text, allow only the nodes that you need, and limit the size of the result too.
# </details>
#
# <details><summary>When would you choose a hosted tool over your own?</summary>
#
# Choose a hosted tool when the job is general and hard to build, such as searching the web. In exchange, you depend on that provider, and your code cannot inspect a call before it runs.
# </details>
#
# ## Going further
#
# OpenAI has a **strict mode**, in which the model can only write arguments that fit the schema. Ask for it with `bind_tools(tools, strict=True)`. Strict mode accepts only some schemas, so LangChain rewrites yours: notice that `parcels`, which was optional, is now required. A call that fits can still be the wrong call, so keep your own checks.

# %%
strict = convert_to_openai_tool(quote_delivery, strict=True)["function"]["parameters"]

print("required:", strict["required"])
print("additionalProperties:", strict["additionalProperties"])

# %% [markdown]
# `quote` does not escape dots, so a ticker of just `..` still takes your stock tool up one level, to `/`. Prevent that by saying in the schema what a ticker looks like, with a `pattern`.
#
# Then make tools of `safe_calculate` and `fetch_headlines`, and give them to `try_tools`. What must the news tool's description say, for a model to know that it can ask for another page? And what should your calculator do with `(-8) ** 0.5`, or with `True + 1`?
#
# **Read more:** [Tools](https://docs.langchain.com/oss/python/langchain/tools) in the LangChain docs, [fields](https://docs.pydantic.dev/latest/concepts/fields/) in Pydantic's, Python's [`ast`](https://docs.python.org/3/library/ast.html), and the hosted tools of [OpenAI](https://platform.openai.com/docs/guides/tools), [Anthropic](https://platform.claude.com/docs/en/agents-and-tools/tool-use/tool-reference) and [Gemini](https://ai.google.dev/gemini-api/docs/tools).
#
# **Next:** you have a loop, and tools worth putting in it. [03 · The agent as a graph](03_langgraph_agent.ipynb) rebuilds the loop so that it can show its reply as it is written, and remember a conversation.
