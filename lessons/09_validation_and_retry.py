# %% [markdown]
# # 09 · When tools fail
#
# **About {minutes} minutes.** The shop's buyers ask the agent for their suppliers' share prices, which come from Almanac, the API of lesson 02. Almanac has had a bad week. On Monday it was slow, on Tuesday it was down, and on Wednesday it said that a share cost "N/A" euros. You cannot fix other people's servers, but you can decide what your agent does next.
#
# By the end you will be able to:
#
# - check a tool's result before the model believes it
# - retry what can succeed, with growing pauses, and retry nothing else
# - when that fails, use old data, a second model or a question, and tell the user
# - get the same from LangChain's middleware, with limits and a log

# %%
import logging
import sys
from typing import Literal

import httpx2
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    ToolCallLimitMiddleware,
    ToolErrorMiddleware,
    ToolRetryMiddleware,
    wrap_model_call,
    wrap_tool_call,
)
from langchain.tools import ToolRuntime, tool
from langchain_core.exceptions import ModelError
from pydantic import BaseModel, Field, ValidationError

from shared import call, check, get_model, hint, progress, scripted_model, todo, which_model
from shared import http_error, show, show_error, show_table
from shared.servers.api import Api
from shared.servers.loopback import LoopbackServer

which_model()

# %% [markdown]
# ## A server that fails on demand
#
# This cell starts Almanac again on loopback, an address that only your computer can reach. As in lesson 02, `api.misbehave(...)` says what goes wrong with its next requests. The client waits one second for a reply and no longer, and `raise_for_status()` turns an error status, such as 404 or 503, into an exception.

# %%
api = Api()
server = LoopbackServer(api.app)
client = httpx2.Client(
    base_url=server.url,
    headers={"X-API-Key": api.key},
    timeout=1,
    trust_env=False,
)


# %%
def fetch(path, **params):
    return client.get(path, params=params).raise_for_status().json()


fetch("/stocks/ACME")

# %% [markdown]
# ### Break it: status 200, and nonsense
#
# Here is the obvious tool. It takes a ticker, which is a company's short code. It meets Wednesday's fault: the reply is valid JSON with status 200, but every number in it has become `"N/A"`. The tool seems to have two protections: `raise_for_status()`, and the type hint `-> float`. Which of the two stops the nonsense? The model is scripted to trust its tools.


# %%
@tool
def get_stock_price(ticker: str) -> float:
    """Get the price of a company's stock, in euros, from its ticker."""
    return fetch(f"/stocks/{ticker}")["price"]


question = {"messages": ["What is the stock price of ACME?"]}

# %%
api.misbehave("wrong_shape")
scripted = scripted_model(call("get_stock_price", ticker="ACME"), "ACME costs N/A euros.")

show(create_agent(scripted, [get_stock_price]).invoke(question))

# %% [markdown]
# Neither of them stops it. The status is 200, and LangChain checks a tool's arguments, and never its result. "N/A" is the lucky case, because it looks wrong. A price of 0 would have reached the buyer as if it were true.
#
# ## Validate the result
#
# To **validate** a result is to test it against what you expect before anyone uses it. Pydantic checked a tool's arguments in lesson 02, and it can check results in the same way. Describe a believable weather report, and `model_validate` returns one or raises `ValidationError`.


# %%
class WeatherReport(BaseModel):
    city: str
    temperature: float = Field(ge=-90, le=60)
    units: Literal["celsius"]


WeatherReport.model_validate(fetch("/weather", city="Oslo"))

# %% [markdown]
# Notice what is missing: Almanac also sent `conditions`, and a field that you did not declare is dropped. The bounds, `ge` and `le`, matter as much as the types: 900 is a valid float, but not a believable temperature. Now the same fault again. This time it is an exception, and an exception is something that your code can act on.

# %%
api.misbehave("wrong_shape")

try:
    WeatherReport.model_validate(fetch("/weather", city="Oslo"))
except ValidationError as error:
    show_table(error.errors(include_url=False))

# %% [markdown]
# ### Exercise: `StockQuote`
#
# *Easy, {minutes} minutes.* Write a Pydantic class for a share price, with three required fields. `ticker` is a string that is not empty. `price` is a finite number above zero. `currency` is `"EUR"` or `"USD"`. Any other field is dropped, so Almanac can add one without breaking your code.
#
# `Field` has the options `min_length`, `gt` and `allow_inf_nan`.


# %%
# BEGIN SOLUTION
# STARTER: StockQuote = ...
class StockQuote(BaseModel):
    ticker: str = Field(min_length=1)
    price: float = Field(gt=0, allow_inf_nan=False)
    currency: Literal["EUR", "USD"]


# END SOLUTION

# %%
check("StockQuote")

# %% [markdown]
# ## Which failures go away?
#
# A **transient** failure goes away by itself: a dropped connection, a server that is restarting, status 429 for "too many requests". A **permanent** one does not: the key that got a 401 will be just as wrong in two seconds. To **retry** is to make the same request again, and it only helps with the first kind. For the rest you need a fallback: a second-best answer, which comes later in this lesson.
#
# ```mermaid
# flowchart TD
#     accTitle: What to do after a failure
#     accDescr: If a failure is transient, wait and retry. If a retry works, use its result. If the failure is permanent, or no tries are left, use a fallback or report the error.
#     A(["A request fails"]) --> B{{"Is it transient?"}}
#     B -->|"yes"| C["Wait, then retry"]
#     B -->|"no"| D["Use a fallback,<br>or report it"]
#     C -->|"it works"| E(["Use the<br>result"])
#     C -->|"no tries left"| D
# ```
#
# ### Break it: the time-out that is not caught
#
# A time-out happens when the client stops waiting for a reply. Python has a built-in `TimeoutError`, so this should catch a slow server. Does it?

# %%
api.misbehave("slow")

with show_error():
    try:
        fetch("/stocks/ACME")
    except (TimeoutError, ConnectionError):
        print("Caught it. Time to retry.")

# %% [markdown]
# No, the `except` does not catch the time-out. HTTP libraries have their own families of exception classes. A retry that names the wrong family looks fine until the day you need it. So cause each fault once, and see what really arrives. In `httpx2`, a request that got no complete reply raises some kind of `TransportError`.

# %%
for fault in ["dropped", 503, 429, 401, "malformed"]:
    api.misbehave(fault)
    try:
        fetch("/stocks/ACME")
    except Exception as error:
        print(f"{fault!s:10} {type(error).__name__:20} {isinstance(error, httpx2.TransportError)=}")

# %% [markdown]
# The 503, the 429 and the 401 share a class, so the class alone cannot tell you whether to wait or to give up. An `HTTPStatusError` keeps its number in `error.response.status_code`.
#
# ### Exercise: `worth_retrying`
#
# *Easy, {minutes} minutes.* Return `True` for any `httpx2.TransportError`, and for an `httpx2.HTTPStatusError` whose status is 429, 500, 502, 503 or 504. Return `False` for every other status and every other exception. That includes a result that fails validation: we assume that the server would send the same result again.


# %%
def worth_retrying(error):
    # BEGIN SOLUTION
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code in (429, 500, 502, 503, 504)
    return isinstance(error, httpx2.TransportError)
    # END SOLUTION


# %%
check("worth_retrying")

# %% [markdown]
# ## Retry one step, and wait
#
# What should you repeat? Not `agent.invoke`: that pays for every model call again, and reruns every tool that had already worked, refunds included. Repeat the smallest thing that failed. Here that is one HTTP request, and the model never needs to hear about it.

# %%
api.misbehave("dropped", "dropped")

for attempt in (1, 2, 3):
    try:
        print(attempt, fetch("/stocks/ACME")["price"])
        break
    except httpx2.TransportError as error:
        print(attempt, type(error).__name__)

# %% [markdown]
# The third try worked, but the loop has two flaws. If that try had failed too, the loop would have ended with no error. And it sent three requests in a few milliseconds, which makes things worse for an overloaded server. **Exponential backoff** doubles the pause after each failure. A short fault then costs little time, and a server that is down gets few requests. The total wait grows fast, though, and a customer is waiting.

# %%
pauses = [0.5, 1, 2, 4, 8]

show_table([{"try": n + 1, "seconds waited so far": sum(pauses[:n])} for n in range(6)])

# %% [markdown]
# ### Exercise: `call_with_retry`
#
# *Medium, {minutes} minutes.* This helper knows nothing about HTTP, so it uses two of Python's built-in errors. It is the job of `fn` to turn its library's errors into those. In real use `sleep` is `time.sleep`. It is an argument so that a test can run without waiting.
#
# - Call `fn()`, and return what it returns.
# - Retry `TimeoutError` and `ConnectionError` only, with at most `attempts` calls in all (1 or more).
# - Between tries call `sleep` with `base_delay`, then twice that, and so on, doubling each time. Never sleep after the last try.
# - When no tries are left, raise the last error.


# %%
def call_with_retry(fn, attempts, base_delay, sleep):
    # BEGIN SOLUTION
    for attempt in range(attempts - 1):
        try:
            return fn()
        except (TimeoutError, ConnectionError):
            sleep(base_delay * 2**attempt)
    return fn()  # The last try: its error goes to the caller.
    # END SOLUTION


# %%
check("call_with_retry")

# %% [markdown]
# ## When retrying is not enough
#
# A **fallback** is your second-best answer, chosen in advance. There are three usual ones: a second model, a question to the user, and old data. A second model takes only a `try` and an `except`. Here `http_error(500)` scripts a provider that is down, and `ModelError` is LangChain's base class for a provider's errors.

# %%
primary = scripted_model(http_error(500))
backup = scripted_model("Hello from the second provider.")

try:
    show(primary.invoke("Hello"))
except ModelError:
    show(backup.invoke("Hello"))

# %% [markdown]
# A question to the user is for failures that only a person can fix. No retry will make the ticker ACNE exist, and a model that is merely told "404" may guess another. So the error should tell it to ask. In lesson 03, a tool that raised ended a `create_agent` run. `ToolErrorMiddleware` prevents that: it turns the exception into an error message, with the text that your function returns. The reply here is scripted.


# %%
def explain(error, request):
    if isinstance(error, httpx2.HTTPStatusError) and error.response.status_code == 404:
        return "No such ticker. Do not guess: ask the user which company they mean."
    return f"The service failed ({type(error).__name__}). Tell the user, and give no figure."


# %%
scripted = scripted_model(
    call("get_stock_price", ticker="ACNE"),
    "I can't find ACNE. Which company is it?",
)
agent = create_agent(scripted, [get_stock_price], middleware=[ToolErrorMiddleware(explain)])

show(agent.invoke({"messages": ["What is the stock price of ACNE?"]}))

# %% [markdown]
# Old data needs a **cache**, a store of earlier results. Below, Almanac is down, so we serve the last price that we saw. Old data can be better than none, but this price looks as fresh as any other, and would still be served next year. An honest fallback says how old it is, and knows when it is too old.

# %%
last_price = fetch("/stocks/ACME")["price"]
api.misbehave(503)

try:
    price = fetch("/stocks/ACME")["price"]
except httpx2.HTTPStatusError:
    price = last_price
price

# %% [markdown]
# ### Exercise: `fresh_or_cached`
#
# *Medium, {minutes} minutes.* `cache` is a dict, and `now` and `max_age` are in seconds. Return a pair, `(value, age)`, so that a tool can add "as of five minutes ago".
#
# - Always try `load(key)` first, once. If it works, store `(value, now)` in `cache[key]`, and return the value with an age of 0.
# - If its error is `worth_retrying`, return the cached value and its age, provided that there is one and it is at most `max_age` old.
# - Otherwise raise the error again. Old data must not hide a revoked API key.


# %%
def fresh_or_cached(load, key, cache, now, max_age):
    # BEGIN SOLUTION
    try:
        value = load(key)
    except Exception as error:
        if worth_retrying(error) and key in cache:
            value, saved_at = cache[key]
            if now - saved_at <= max_age:
                return value, now - saved_at
        raise
    cache[key] = (value, now)
    return value, 0
    # END SOLUTION


# %%
check("fresh_or_cached")

# %% [markdown]
# ## The same, as middleware
#
# Now that you know how these work, let LangChain's middleware do them for you. Start with limits, because the model itself can retry without end. This scripted one never stops asking. `ToolCallLimitMiddleware` refuses calls past its limit, but the model may keep asking. `ModelCallLimitMiddleware` ends the run with a message. (Lesson 03's `recursion_limit` ends it with an exception.)
#
# A `run_limit` counts within one `invoke`, and a `thread_limit` over a whole conversation, if a checkpointer remembers it.

# %%
limits = [ToolCallLimitMiddleware(run_limit=2), ModelCallLimitMiddleware(run_limit=3)]
stubborn = scripted_model(call("get_stock_price", ticker="ACME"), forever=True)

show(create_agent(stubborn, [get_stock_price], middleware=limits).invoke(question))

# %% [markdown]
# `ToolRetryMiddleware` does the job of your `call_with_retry`. Be careful with the counting: `max_retries=2` means three tries. `retry_on` is a tuple of classes, or a function that takes the error. The middleware also adds **jitter**, a random change of up to a quarter in each pause, so that a thousand clients do not all retry at the same moment.
#
# ```mermaid
# flowchart TD
#     accTitle: Two layers around a tool
#     accDescr: A call goes from the agent through ToolErrorMiddleware and ToolRetryMiddleware to the tool. The retry layer gets every exception, and passes on only the last. The error layer turns that into a message.
#     A(["The agent"]) -->|"call"| B["ToolErrorMiddleware"]
#     B -->|"call"| C["ToolRetryMiddleware"]
#     C -->|"up to 3 tries"| D(["get_stock_price"])
#     D -.->|"each exception"| C
#     C -.->|"the last exception"| B
#     B -.->|"error message"| A
# ```
#
# Each middleware is a layer around the tool, and the first in the list is the outermost. When no tries are left, `on_failure="error"` raises the last error, and the layer outside receives it. So here `explain` gets only what the retries could not fix.

# %%
retry = ToolRetryMiddleware(
    max_retries=2, retry_on=(httpx2.TransportError,), initial_delay=0.05, on_failure="error"
)
agent = create_agent(
    get_model(), [get_stock_price], middleware=[*limits, ToolErrorMiddleware(explain), retry]
)

# %%
api.misbehave("dropped", "dropped")
api.requests.clear()

show(agent.invoke(question))
print("Requests that Almanac received:", len(api.requests))

# %% [markdown]
# Two requests failed, and the transcript shows neither. It is tempting to switch retries on for everything.
#
# ### Break it: the write that happens twice
#
# With its default settings, `ToolRetryMiddleware` retries every tool on almost any exception. This tool sets a price alert. The fault is `"lost_reply"`: Almanac does the work, but its answer comes too late. The scripted model asks once. How many alerts will there be?


# %%
@tool
def create_alert(ticker: str, price: float) -> dict:
    """Create an alert for when a ticker reaches a price."""
    return client.post("/alerts", json={"ticker": ticker, "price": price}).raise_for_status().json()


# %%
def set_one_alert(alert_tool):
    api.alerts.clear()
    api.misbehave("lost_reply")
    scripted = scripted_model(
        call(alert_tool.name, ticker="ACME", price=150),
        "Your alert is set.",
    )
    retry_all = ToolRetryMiddleware(initial_delay=0.05)
    agent = create_agent(scripted, [alert_tool], middleware=[retry_all])
    agent.invoke({"messages": ["Tell me when ACME reaches 150."]})
    show_table(api.alerts)


set_one_alert(create_alert)

# %% [markdown]
# There are two alerts, and no error anywhere.
#
# ```mermaid
# sequenceDiagram
#     accTitle: A write that happens twice
#     accDescr: Almanac saves the alert, but its reply comes too late. The agent sees a time-out and retries, so Almanac saves a second alert.
#     participant A as Your agent
#     participant S as Almanac
#     A->>S: create an alert
#     Note over S: saves alert 1
#     S--xA: reply, too late
#     Note over A: time-out: retry
#     A->>S: create an alert
#     Note over S: saves alert 2
#     S-->>A: reply
# ```
#
# If this had been a refund, you would have paid twice. **A time-out does not mean that the call failed. It means that you do not know.**
#
# There are two solutions. You can name the tools that are safe to repeat: `ToolRetryMiddleware(tools=["get_stock_price"])`. Or, if the server accepts an idempotency key, send one that stays the same on every try. As in lesson 08, the server does the work only once for each key. The call's id, `runtime.tool_call_id`, is enough for these retries. To cover a model that asks again as well, you need a key like the one in lesson 08.


# %%
@tool
def create_alert_once(ticker: str, price: float, runtime: ToolRuntime[None]) -> dict:
    """Create an alert for when a ticker reaches a price."""
    headers = {"Idempotency-Key": runtime.tool_call_id}
    response = client.post("/alerts", json={"ticker": ticker, "price": price}, headers=headers)
    return response.raise_for_status().json()


set_one_alert(create_alert_once)

# %% [markdown]
# ## Log what the transcript hides
#
# A retry that works does not appear in the transcript, so a service can get worse for weeks while every conversation looks fine. Lesson 07's audit log says who asked for what. The log below has another purpose: finding faults, with one line for each prompt, try and error. The two hooks use Python's `logging`, so in production the same lines can go to a file. They leave nothing out, and real prompts hold personal data, so redact (hide) that data first, as in lesson 08.

# %%
log = logging.getLogger("shop.agent")
log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
log.setLevel(logging.INFO)


def logged(handler, request):
    try:
        return handler(request)
    except Exception as error:
        log.warning("      failed: %s", type(error).__name__)
        raise


# %%
@wrap_model_call
def log_model(request, handler):
    log.info(
        "model %s: prompt=%r last=%r",
        request.model.model,
        request.system_prompt,
        request.messages[-1].text,
    )
    return logged(handler, request)


@wrap_tool_call
def log_tool(request, handler):
    asked = request.tool_call
    log.info("tool  %s: %s %s", asked["id"], asked["name"], asked["args"])
    return logged(handler, request)


# %% [markdown]
# Now a very bad day: the tool fails, and then the model does too. The models are scripted. `ModelFallbackMiddleware` does the job of our `try` with a second model. `ModelRetryMiddleware` retries the first model, and needs no `retry_on`: it knows which of a provider's errors are transient. The logging hooks go last, innermost, where they see every try. If they were first, they would see only the successes.

# %%
primary = scripted_model(
    call("get_stock_price", ticker="ACME"), http_error(500), forever=True, name="primary"
)
backup = scripted_model("ACME costs 142.50 euros.", name="backup")
model_retry = ModelRetryMiddleware(max_retries=2, initial_delay=0.05, on_failure="error")
layers = [ModelFallbackMiddleware(backup), model_retry, retry, log_model, log_tool]

api.misbehave("dropped")
watched = create_agent(primary, [get_stock_price], system_prompt="Be brief.", middleware=layers)
run = watched.invoke(question)
print("The user sees:", run["messages"][-1].text)

# %% [markdown]
# In the log, the same call id twice is a retry, and a change of model is a fallback. The backup model continued from the middle of the conversation, and the tool did not run again.
#
# The fallback depends on `on_failure="error"`. The default, `"continue"`, turns the last error into a message. For a model, that message becomes the reply that your user reads, and the second model is never tried.
#
# ### Exercise: `resilient_agent`
#
# *Hard, {minutes} minutes.* Return an agent from `create_agent` that has `tools` and survives a day like that.
#
# - A tool whose name is in the list `safe_to_retry` gets three tries in all, if its error is `worth_retrying`. No other tool or error is retried.
# - A tool that fails in the end gives the model a message with `status="error"`, and the run goes on.
# - If `model` has a transient error, try it once more. If that fails too, or the error is permanent, use `backup`.
# - The first pause of any backoff is about `delay` seconds.
# - A run ends after at most six turns of the model, without raising.


# %%
def resilient_agent(model, backup, tools, safe_to_retry, delay=1.0):
    # BEGIN SOLUTION
    middleware = [
        ModelCallLimitMiddleware(run_limit=6),
        ModelFallbackMiddleware(backup),
        ModelRetryMiddleware(max_retries=1, initial_delay=delay, on_failure="error"),
        ToolErrorMiddleware(
            lambda error, request: f"The tool failed ({type(error).__name__}). Tell the user."
        ),
        ToolRetryMiddleware(
            max_retries=2,
            tools=safe_to_retry,
            retry_on=worth_retrying,
            initial_delay=delay,
            on_failure="error",
        ),
    ]
    return create_agent(model, tools, middleware=middleware)
    # END SOLUTION


# %%
check("resilient_agent")

# %% [markdown]
# ## On a real model
#
# Some failures can be fixed only by the model. These five buyers name the company correctly and get its ticker wrong, so a call that copies the ticker will fail. Retrying that call is useless, but a model that reads the error could write a better one. The tool has an Almanac of its own, which needs no server.

# %%
from difflib import get_close_matches

from shared import experiment

almanac = Api()
MISTYPED = {
    "What is the stock price of Acme Audio (ACMA)?": "ACME",
    "How much is a share of Keystone Keyboards, ticker KEYB?": "KEYS",
    "Get me the price of PIXEL, that is, Pixel Displays.": "PIXL",
    "Look up KEY for me. I mean Keystone Keyboards.": "KEYS",
    "What is Pixel Displays (PXL) trading at?": "PIXL",
}


@tool
def get_share_price(ticker: str) -> dict:
    """Get the price of a company's stock, in euros, from its ticker."""
    with almanac.client(headers={"X-API-Key": almanac.key}) as direct:
        return direct.get(f"/stocks/{ticker}").raise_for_status().json()


# %% [markdown]
# We try three wordings of the error, and change nothing else. The first says nothing, the second says what is wrong, and the third says what to do next, with the nearest ticker that Python's `difflib` can find. Predict how often each one leads to the right price.


# %%
def what_to_do(error, request):
    ticker = request.tool_call["args"]["ticker"].upper()
    [nearest] = get_close_matches(ticker, almanac.stocks, n=1, cutoff=0)
    return f'No such ticker. Call get_share_price again with the ticker "{nearest}".'


def told(wording):
    def run_agent(model, text):
        agent = create_agent(model, [get_share_price], middleware=[ToolErrorMiddleware(wording)])
        return agent.invoke({"messages": text})

    return run_agent


WORDINGS = {
    "Nothing useful": told(lambda error, request: "Error"),
    "What is wrong": told(lambda error, request: "No such ticker."),
    "What to do": told(what_to_do),
}


# %%
def results_of(run, status):
    return [m.text for m in run["messages"] if m.type == "tool" and m.status == status]


OUTCOMES = {
    "A call failed": lambda run, text: results_of(run, "error"),
    "Fetched the price": lambda run, text: MISTYPED[text] in str(results_of(run, "success")),
}

experiment("error_wording", WORDINGS, MISTYPED, OUTCOMES, longest_reply=50)

# %% [markdown]
# In the English recording, 4 of the 5 questions lead to a failed call. (For the other, the model never tries the tool.) After "Error" it recovers from none of them, and after "No such ticker" it does no better: it apologises, and usually asks the buyer. When it is told what to do, it recovers from all 4. A large model may try other spellings by itself, but those are guesses, and you pay for each one.
#
# So an error message is a prompt: write the next step into it. And make sure that the step is right, because the model follows it without checking. The nearest ticker is the right one for these five buyers, but it could belong to another company. When your code cannot tell, have the model ask, as `explain` does.

# %% [markdown]
# You do not need to stop Almanac's server: it stops when the kernel does.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - Status 200 and a type hint prove nothing. Validate a result's types and its bounds.
# - Retry only transient failures, only the step that failed, a few times, with growing pauses.
# - A write that timed out may have happened. Retry it with an idempotency key, or not at all.
# - An error message is a prompt. Say in it what the model should do next.
# - Tell the user when an answer is a fallback. With old data, give its age.
# - Limit the calls, and log every try, because the transcript shows only the last.
#
# ## Interview questions
#
# <details><summary>Which errors would you retry?</summary>
#
# Those that can go away by themselves: time-outs, broken connections, 429 and most 5xx statuses. Bad arguments, a bad key and a missing record fail the same way every time, so they go to the model or to a person.
# </details>
#
# <details><summary>Why use backoff, and why add jitter?</summary>
#
# Instant retries add load just when a server is already overloaded. Doubling the pause gives it time to recover. Jitter stops clients that failed at the same moment from retrying at the same moment.
# </details>
#
# <details><summary>A payment call times out. What now?</summary>
#
# You do not know whether it happened. Repeat it only with the same idempotency key. If the service has none, look the payment up or hand it to a person, and make sure that the model cannot simply ask again.
# </details>
#
# <details><summary>A service is down. When is a cached result better than an error?</summary>
#
# When the failure is transient, the result is recent enough for the question, and the user is told its age. After a permanent failure, such as a revoked API key, old data only hides a fault that somebody has to fix.
# </details>
#
# ## Going further
#
# **Retries multiply.** `ChatOpenAI` tries a 429 or a 500 three times by itself, unless you pass `max_retries=0`, as the course's offline models do. Put three tries of middleware around that, and one turn can be nine requests. Choose one layer to do the retrying.
#
# **Listen to the server.** Almanac's 429 comes with a `Retry-After` header, which says how many seconds to wait. `ToolRetryMiddleware` does not read it. Write a `@wrap_tool_call` hook that does, up to a limit of your own.
#
# **Stop trying for a while.** When a service is down for a long time, every customer waits through every pause. A *circuit breaker* counts failures in a row. When they pass a limit, it skips the service for a minute and uses the fallback at once. Try one in front of `fresh_or_cached`.
#
# **Read more:** [prebuilt middleware](https://docs.langchain.com/oss/python/langchain/middleware/built-in) in the LangChain docs, Pydantic's [fields](https://docs.pydantic.dev/latest/concepts/fields/), and Python's [logging guide](https://docs.python.org/3/howto/logging.html).
#
# **Next:** so far, somebody has written every tool by hand. In [10 · Generating tools](10_generating_tools.ipynb), a program writes them, and then the model does.
