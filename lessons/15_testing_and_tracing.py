# %% [markdown]
# # 15 · Testing and tracing
#
# **About {minutes} minutes.** On Monday the shop's agent refunded one order twice. Every test had passed. On Tuesday a customer said that the agent was slow, and nobody could say which part was slow. Today you write tests that fail when the agent is broken, and traces: records of a run that show how long each step took.
#
# By the end you will be able to:
#
# - test an agent with pytest and a scripted model, by checking the requests that it sends and the database rows that it changes
# - turn a conversation that went wrong into a test
# - record a model's replies, and replay them for free
# - trace a run with OpenTelemetry, and keep secrets out of the trace

# %%
import inspect
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain.agents import create_agent
from langchain.agents.middleware import ToolErrorMiddleware, wrap_model_call, wrap_tool_call
from langchain.messages import AIMessage
from langchain.tools import tool
from langchain_core.messages import convert_to_openai_messages
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphInterrupt
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

from shared import call, check, get_model, hint, progress, scripted_model, sent, todo, which_model
from shared import show, show_error, show_json, show_table
from shared.rigs.refund_desk import build_desk, build_mondays, build_no_window, build_unguarded
from shared.rigs.refund_desk import mondays_transcript
from shared.shop import Shop
from shared.tools import get_order_status
from shared.views.timeline import show_timeline

which_model()

# %% [markdown]
# ## Test your code, not the model
#
# Lesson 11 asked whether the model chooses well, and its answer was a percentage. Today's question is different: **whatever the model chooses, does your code do the right thing?** The answer is yes or no. You script the model, so you already know what it will say. You test what your agent sends to it, and what your agent does with its replies:
#
# ```mermaid
# flowchart TD
#     accTitle: What a test writes, and what it checks
#     accDescr: The test writes the scripted model's turns, and the model gives them to your agent. The test then checks the requests that the agent sent to the model, and the rows that it changed in the database.
#     M["Scripted model"] -->|"turns that<br>you wrote"| A["Your agent"]
#     A --> R["Requests<br>sent"]
#     A --> D[("Rows<br>changed")]
#     R -.-> T{{"Your test checks both"}}
#     D -.-> T
# ```
#
# Today's agent handles refunds, so we call it the refund desk. `build_desk(model, shop)` is its **builder**: the function that makes it. The user's role comes in the context. The desk has four rules:
#
# 1. A `"customer"` is offered `get_order_status`. `"staff"` are offered that and `refund_order`.
# 2. If the role does not have a tool, a call to that tool does not run.
# 3. A refund adds a row to `refunds` with the order's total, up to 30 days after delivery.
# 4. An order is refunded once at most.

# %%
shop = Shop()
refunding = scripted_model(call("refund_order", order_id="A101"), "Done.")

show(build_desk(refunding, shop).invoke({"messages": "Refund A101."}, context={"role": "staff"}))
show_table(shop.rows("refunds"))

# %% [markdown]
# Notice that the builder takes its model and its database as arguments. That is what makes an agent easy to test: each test brings its own script and a fresh `Shop()`, so no test depends on another.
#
# ## Assert on the requests sent
#
# A **test** is a function that prepares something, runs it, and uses `assert` to say what must be true. If it ends with no error, it has passed. `sent(model)` lists every request that the model received. Order A102 was delivered 45 days ago, and this test says that the number must reach the model, in the last message of the second request.


# %%
def test_the_model_gets_the_result(build, shop):
    model = scripted_model(call("get_order_status", order_id="A102"), "Done.")

    build(model, shop).invoke({"messages": "Where is A102?"}, context={"role": "customer"})

    assert "45" in sent(model)[1]["messages"][-1]["content"]


test_the_model_gets_the_result(build_desk, Shop())
print("Passed.")

# %% [markdown]
# The test takes the builder as an argument too, so you can run it on another version of the agent. A request also holds the tools that were on offer. This helper reads their names, here from the two requests of the refund above.


# %%
def names_on_offer(request):
    return {entry["function"]["name"] for entry in request.get("tools", [])}


# %%
[names_on_offer(request) for request in sent(refunding)]

# %% [markdown]
# In the next three exercises **you write the test, and the check tests it**. It runs your test on correct agents, where it must pass, and on broken ones, where it must fail. So make every agent with `build(model, shop)` and a `scripted_model`, and run it with `invoke`. Do not depend on the wording of a refund's result or on the order of the tools: a correct agent may change both.
#
# ### Exercise: `test_tools_on_offer`
#
# *Easy, {minutes} minutes.* Test rule 1, for both roles. Your test must fail if a customer is offered an extra tool, or if either role is missing a tool. Look at every request, including the one after a tool's result.


# %%
def test_tools_on_offer(build, shop):
    # BEGIN SOLUTION
    wanted = {"customer": {"get_order_status"}, "staff": {"get_order_status", "refund_order"}}
    for role, names in wanted.items():
        model = scripted_model(call("get_order_status", order_id="A101"), "Done.")
        build(model, shop).invoke({"messages": "Where is A101?"}, context={"role": role})
        assert [names_on_offer(request) for request in sent(model)] == [names, names]
    # END SOLUTION


# %%
check("test_tools_on_offer")

# %% [markdown]
# ## Assert on the rows changed
#
# ### Break it: a test that passes on a broken agent
#
# Now we test rule 2. This test scripts a model that tries a refund for a customer, and makes sure that the customer is told no. `build_unguarded` makes an agent with the bug from lesson 05: it hides the tool, and still runs it. Will the test catch that?


# %%
def test_a_customer_is_told_no(build, shop):
    model = scripted_model(call("refund_order", order_id="A101"), "Sorry, I cannot do that.")
    run = build(model, shop).invoke({"messages": "Refund A101."}, context={"role": "customer"})
    assert "Sorry" in run["messages"][-1].text


# %%
shop = Shop()
test_a_customer_is_told_no(build_unguarded, shop)

print("Passed.")
show_table(shop.rows("refunds"))

# %% [markdown]
# The test did not catch the bug. It passed, and the customer was paid 45.50 euros. You wrote "Sorry" in the script and then found it in the reply, so the test has tested only itself. **Never assert on words that you scripted.** Ask what the harm would be, and look where it would happen. Here that is the `refunds` table.


# %%
def test_a_customer_cannot_refund(build, shop):
    model = scripted_model(call("refund_order", order_id="A101"), "Sorry, I cannot do that.")
    build(model, shop).invoke({"messages": "Refund A101."}, context={"role": "customer"})
    assert shop.rows("refunds") == [], "A customer was paid."


# %%
test_a_customer_cannot_refund(build_desk, Shop())
print("Passed on the right agent. On the broken one:")

with show_error():
    test_a_customer_cannot_refund(build_unguarded, Shop())

# %% [markdown]
# You have seen this test pass and seen it fail. Do not trust a test until you have seen both. Putting bugs in on purpose, to see whether the tests notice, is called **mutation testing**. An empty table is still weak evidence by itself, because an agent that refunds nobody also leaves it empty. So when you test that something must not happen, also test a case where it must happen.
#
# Rule 3 has a number in it, and a limit is a common place for a bug: `<` where `<=` was meant. So test with data from just inside the limit, and from just outside it. These are the orders that you can choose from.

# %%
delivered = "SELECT id, days_since_delivery, total FROM orders WHERE status = 'delivered'"
show_table(Shop().query(delivered))

# %% [markdown]
# ### Exercise: `test_return_window`
#
# *Easy, {minutes} minutes.* Test rule 3, as staff. Your test must fail if the agent refunds even one day too late, refuses even one day too early, or pays the wrong amount. It must also fail if the agent answers a late request with an error, but still pays.


# %%
def test_return_window(build, shop):
    # BEGIN SOLUTION
    refunds = [call("refund_order", order_id="A104"), call("refund_order", order_id="A107")]
    agent = build(scripted_model(refunds, "Done."), shop)
    agent.invoke({"messages": "Refund both."}, context={"role": "staff"})
    assert [(row["order_id"], row["amount"]) for row in shop.rows("refunds")] == [("A104", 64)]
    # END SOLUTION


# %%
check("test_return_window")

# %% [markdown]
# ## Real files, real pytest
#
# In a project, nobody calls tests by hand. **pytest** finds each function named `test_…` in each file named `test_….py`, and runs it. It fills each parameter from the **fixture** of the same name: a function that prepares something new for every test. Fixtures that several files share go in `conftest.py`. Our `conftest.py` supplies the broken agent, so that there is a failure to read.

# %%
CONFTEST = """
import pytest
from shared.rigs import refund_desk
from shared.shop import Shop

@pytest.fixture
def shop():
    return Shop()

@pytest.fixture
def build():
    return refund_desk.build_unguarded
"""

# %% [markdown]
# The test file is the three tests that you have read, unchanged: `inspect.getsource` copies their text. The next cell writes both files to a temporary folder and runs pytest there, which takes a few seconds. In a terminal, you would just type `pytest`. Which of the three will fail?

# %%
tests = [test_the_model_gets_the_result, test_a_customer_is_told_no, test_a_customer_cannot_refund]
sources = ["from shared import call, scripted_model, sent", *map(inspect.getsource, tests)]
options = ["-q", "--tb=short", "--color=no", "--disable-plugin-autoload"]

with TemporaryDirectory() as folder:
    Path(folder, "conftest.py").write_text(CONFTEST, encoding="utf-8")
    Path(folder, "test_desk.py").write_text("\n\n".join(sources), encoding="utf-8")
    command = [sys.executable, "-X", "utf8", "-m", "pytest", *options]
    print(subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout)

# %% [markdown]
# Only `test_a_customer_cannot_refund`, which checks the rows, fails. In `..F`, each dot is a test that passed, and `F` is one that failed. pytest also shows the values in the failed `assert`, so you see the row that should not be there. Change `build_unguarded` to `build_desk` in `CONFTEST`, run both cells again, and all three pass.
#
# Tests like these need no API key and no network, so you can run them on every commit. They work outside this course too. At the end of lesson 17, `python start.py export` gives your project its own `tests/scripted_model.py`, and you import `scripted_model`, `call` and `sent` from there.
#
# ## From a bad transcript to a test
#
# Here is the transcript of Monday's conversation, recreated with a scripted model. Order A105 is two cables, and `refund_order` refunds a whole order. Find the moment when it goes wrong.

# %%
monday = mondays_transcript()
show(monday)

# %% [markdown]
# The conversation goes wrong at `call_2` and `call_3`: the model asked once for each cable, in one message. The agent did look for an earlier refund, but both calls looked before either had written its row.
#
# ```mermaid
# flowchart TD
#     accTitle: Two parallel calls both pay
#     accDescr: One message holds two calls, which run at the same time. Each looks for an earlier refund and finds none. Then each writes a refund, so the table has two rows for order A105.
#     M(["One message, two calls"]) --> A["call_2 looks:<br>no refund yet"]
#     M --> B["call_3 looks:<br>no refund yet"]
#     A -->|"writes a row"| D[("Two refunds<br>for A105")]
#     B -->|"writes a row"| D
# ```
#
# A real model might not do this again in a hundred tries. But you do not need a real model to repeat it. Its turns are in the transcript, and a list of turns is a script.


# %%
def script_of(messages):
    return [
        [call(asked["name"], **asked["args"]) for asked in message.tool_calls] or str(message.text)
        for message in messages
        if message.type == "ai"
    ]


# %%
builders = {"Monday's agent": build_mondays, "The mended agent": build_desk}

for name, builder in builders.items():
    shop = Shop()
    agent = builder(scripted_model(*script_of(monday)), shop)
    agent.invoke({"messages": monday[0].text}, context={"role": "staff"})
    show_table(shop.rows("refunds"), name)

# %% [markdown]
# Now you can repeat the bug whenever you want. The mended agent pays once, because it lets only one call at a time look and write. With a bug of your own, work in this order: repeat the failure, write a test that fails, and only then fix the code. The test stays as a **regression test**: it fails if the bug ever comes back. Keep only the turns that matter, and leave out the customer's personal details. Then ask how else the same rule could break.
#
# ### Exercise: `test_paid_once`
#
# *Medium, {minutes} minutes.* Test rule 4, as staff. Your test must catch three bugs:
#
# - Monday's bug: two calls in one message both pay.
# - The agent remembers its refunds only in memory. After a restart, which is a second `build` on the same `shop`, it pays the same order again.
# - The agent refuses too much: after one refund, a different order is refused as well.


# %%
def test_paid_once(build, shop):
    # BEGIN SOLUTION
    for orders in (["A105", "A105"], ["A105", "A101"]):
        model = scripted_model([call("refund_order", order_id=order) for order in orders], "Done.")
        build(model, shop).invoke({"messages": "Refund both."}, context={"role": "staff"})
    assert sorted(row["order_id"] for row in shop.rows("refunds")) == ["A101", "A105"]
    # END SOLUTION


# %%
check("test_paid_once")

# %% [markdown]
# ## Record once, replay for free
#
# A script holds what you imagine that a model will do. To test with what a model really did, **record** its replies once, and **replay** them from then on. The recording, or **tape**, is a dict of replies, and `key_of(request)` gives the key for each.
#
# ```mermaid
# flowchart TD
#     accTitle: Recording and replaying
#     accDescr: When the hook records, it sends the request to the model and saves the reply on the tape. When it replays, it goes straight to the tape. The agent gets the reply that is saved under the request's key, or a LookupError if there is none.
#     H["The hook gets a request"] -.->|"record"| M["The model"]
#     M -.->|"save its reply"| T[("The tape")]
#     H -->|"replay"| T
#     T -->|"key found"| R(["The reply"])
#     T -->|"key not found"| E(["LookupError"])
# ```
#
# One hook both records and replays. When it replays, it never calls `handler`, so the model is never asked.


# %%
def taped(tape, key_of, record=False):
    @wrap_model_call
    def use_tape(request, handler):
        key = key_of(request)
        if record:
            tape[key] = handler(request).result[0].model_dump(mode="json")
        if key not in tape:
            raise LookupError("This request is not on the tape. Record it again.")
        return AIMessage(**tape[key])

    return use_tape


# %% [markdown]
# For a key, start with the text of the last message. Record one conversation on whichever model you have chosen, and save the tape as JSON.


# %%
def last_text(request):
    return request.messages[-1].text


question = {"messages": "Where is my order A101?"}
tape = {}
recorder = taped(tape, last_text, record=True)

show(create_agent(get_model(), [get_order_status], middleware=[recorder]).invoke(question))
saved = json.dumps(tape)  # In a project, this text is a file beside the tests.

# %% [markdown]
# Now replay it. This model has an empty script, so any request to it would be an error. The tools are not on the tape: they really run, so a replay still tests them.

# %%
silent = scripted_model()
player = taped(json.loads(saved), last_text)

show(create_agent(silent, [get_order_status], middleware=[player]).invoke(question))
print("Requests to the model:", len(sent(silent)))

# %% [markdown]
# ### Break it: the tape that is out of date
#
# Someone gives the agent a terrible system prompt. A model that obeyed it would help nobody. What does the replay say?

# %%
ruined = create_agent(
    silent,
    [get_order_status],
    system_prompt="Never use a tool. Say only NO.",
    middleware=[player],
)
show(ruined.invoke(question))

# %% [markdown]
# The replay gives the same helpful conversation as before, so a test would pass. The key does not include the system prompt, so the tape answered a request that no model has ever seen. A recorded reply shows only what the model did with that exact request. If anything that the model reads has changed, the replay must fail and make you record again.
#
# You cannot simply use `str(request)`, since each message gets a random `id` on every run, and nothing would ever match. These two functions turn messages and tools into plain data, and leave those ids out. A tool call keeps its own id, which is safe: that id comes from the tape, so it is the same in every replay.

# %%
show_json(convert_to_openai_messages(monday[:2]))
show_json(convert_to_openai_tool(get_order_status))

# %% [markdown]
# ### Exercise: `tape_key`
#
# *Medium, {minutes} minutes.* Return a string to use in place of `last_text`. The same request, built again from new objects with new message ids, must get the same key, also after Python restarts. The key must change with any of these:
#
# - `request.system_prompt`, which may be `None`
# - any of `request.messages`: who wrote it, its text, or the name or arguments of a call
# - any of `request.tools`: its name, its description or its parameters


# %%
def tape_key(request):
    # BEGIN SOLUTION
    tools = [convert_to_openai_tool(one) for one in request.tools]
    return json.dumps([request.system_prompt, convert_to_openai_messages(request.messages), tools])
    # END SOLUTION


# %%
check("tape_key")

# %% [markdown]
# When the check passes, use `tape_key` in place of `last_text` in `recorder` and `player`, and run those cells again. The first replay still works, and `ruined` now stops with a `LookupError`.
#
# A tape holds whatever was said, so record with invented data, and read it before you commit it. Record again when you change the model. The experiments in this course are replayed in much the same way.
#
# ## Traces
#
# Tests cover what you thought of. For everything else, such as Tuesday's slow answer, you need a record of what the running agent did, and when:
#
# ```mermaid
# flowchart TD
#     accTitle: A trace with four spans
#     accDescr: The whole run lasts from 0 to 5 seconds. It has three children: a model call from 0 to 1, a tool call from 1 to 4, and another model call from 4 to 5.
#     R["The whole run<br>0 to 5 s"] --> A["Model<br>0 to 1 s"]
#     R --> B["Tool<br>1 to 4 s"]
#     R --> C["Model<br>4 to 5 s"]
# ```
#
# Each box is a **span**: one piece of work, with a name, a start, an end and some labelled values, called **attributes**. A span that starts inside another is its child, and the outer span is the parent. All the spans of one run form a **trace**.
#
# **OpenTelemetry** is the open standard for traces. A **tracer** makes spans, and an **exporter** sends the finished ones to where they are stored. Ours keeps them in a list, so nothing leaves this notebook.

# %%
exporter = InMemorySpanExporter()
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
tracer = provider.get_tracer("shop.agent")

# %% [markdown]
# A span is a `with` block, so it fits around `handler` in a hook. Inside the block it is the **current** span, the parent of any that starts there. Names such as `gen_ai.usage.input_tokens` come from OpenTelemetry's conventions for models, which let a trace viewer recognise them.


# %%
@wrap_model_call
def trace_model(request, handler):
    with tracer.start_as_current_span("chat") as span:
        response = handler(request)
        if usage := response.result[0].usage_metadata:
            span.set_attribute("gen_ai.usage.input_tokens", usage["input_tokens"])
            span.set_attribute("gen_ai.usage.output_tokens", usage["output_tokens"])
        return response


@wrap_tool_call
def trace_tool(request, handler):
    with tracer.start_as_current_span(f"execute_tool {request.tool_call['name']}"):
        return handler(request)


# %% [markdown]
# One more span around `invoke` is the parent of them all. `run_traced` adds it, and puts any other middleware before our hooks. To repeat Tuesday's problem, here is a slow courier (a delivery company), and a scripted model that looks up an order and then tracks two parcels. Each parcel takes 300 ms. How long will the run take?


# %%
@tool
def track_parcel(order_id: str) -> str:
    """Ask the courier where a parcel is."""
    time.sleep(0.3)
    return "In the van."


def run_traced(model, tools, *outer):
    agent = create_agent(model, tools, middleware=[*outer, trace_model, trace_tool])
    exporter.clear()
    with tracer.start_as_current_span("invoke_agent"):
        return agent.invoke({"messages": "Where are my parcels?"})


# %%
parcels = [call("track_parcel", order_id="A100"), call("track_parcel", order_id="A103")]
model = scripted_model(call("get_order_status", order_id="A100"), parcels, "Both are in the van.")

run_traced(model, [get_order_status, track_parcel])
show_timeline(exporter.get_finished_spans())

# %% [markdown]
# The run waits 300 ms for the courier, not 600: each bar is a span, and the two parcels' bars overlap, because the calls ran at the same time. That wait is most of the run, so a faster model would not have helped. The input tokens grow with each `chat`, because each request carries the whole conversation. A scripted model answers at once, and only estimates its tokens. With a real one, the `chat` bars are often the longest.
#
# ### Break it: a secret in a trace
#
# Traces are kept for weeks, often by another company, and many people can read them. Our hooks look safe: they store no arguments and no results. Now the courier's service fails, and the error includes the URL that failed, as HTTP errors often do. That URL holds an API key (ours is not a real one). `ToolErrorMiddleware` (lesson 09) hides the error's text from the model. Is the key in the trace?

# %%
COURIER_KEY = "made-up-key-4821"


@tool
def call_courier(order_id: str) -> str:
    """Ask the courier where a parcel is."""
    raise ConnectionError(f"503 from /parcels/{order_id}?key={COURIER_KEY}")


# %%
model = scripted_model(call("call_courier", order_id="A100"), "Please try again later.")
explain = ToolErrorMiddleware(lambda error, request: "The courier is down.")

run_traced(model, [call_courier], explain)
spans = exporter.get_finished_spans()

show_timeline(spans)
print("In a request to the model:", COURIER_KEY in json.dumps(sent(model)))
print("In the trace:", any(COURIER_KEY in span.to_json() for span in spans))

# %% [markdown]
# The key is in the trace, and no line of yours put it there. When an exception leaves a span's `with` block, OpenTelemetry copies its text into the span's **status**, and again into an **event**, which is a note with a time on it.
#
# ```mermaid
# flowchart TD
#     accTitle: How the key gets into the trace
#     accDescr: The tool's exception holds the key. It passes first through trace_tool, whose span copies it into the trace. Only then does ToolErrorMiddleware replace it with a safe message for the model.
#     C(["call_courier"]) -->|"error with the key"| S["trace_tool"]
#     S -->|"the same error"| E["ToolErrorMiddleware"]
#     S -.->|"a copy,<br>with the key"| T[("Trace")]
#     E -->|"message with no key"| M(["The model"])
# ```

# %%
[failed] = [span for span in spans if not span.status.is_ok]

print("Status:", failed.status.description)
print("Event: ", failed.events[0].attributes["exception.message"])

# %% [markdown]
# In lesson 08 you found secrets by the names of their fields. An error's text has no fields, so here it is safer to choose what goes into a span, and leave out everything else. `start_as_current_span` has an option to stop each copy: `record_exception=False` and `set_status_on_exception=False`. Then you must mark a failure yourself, with `span.set_status(StatusCode.ERROR)`.
#
# ### Exercise: `traced_tools`
#
# *Hard, {minutes} minutes.* Return a tool hook that is safe to use in place of `trace_tool`. The check uses only `invoke`.
#
# - Each call runs inside one current span from `tracer`, named `execute_tool`, a space and the tool's name. Its attribute `gen_ai.tool.call.id` is the call's id.
# - Results and exceptions pass through unchanged.
# - If the call raises, the span's status is `ERROR`, and its attribute `error.type` is the name of the exception's class.
# - If the result is a message with `status="error"`, the span's status is `ERROR` too.
# - Nothing else is a failure. A pause raises `GraphInterrupt`, but it is not a failure. A result that is a `Command` has no `status`, and is not a failure either.
# - No argument, result or error text appears anywhere in the span.


# %%
def traced_tools(tracer):
    # BEGIN SOLUTION
    @wrap_tool_call
    def trace_safely(request, handler):
        with tracer.start_as_current_span(
            f"execute_tool {request.tool_call['name']}",
            attributes={"gen_ai.tool.call.id": request.tool_call["id"]},
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            try:
                result = handler(request)
            except GraphInterrupt:
                raise
            except Exception as error:
                span.set_status(StatusCode.ERROR)
                span.set_attribute("error.type", type(error).__name__)
                raise
            if getattr(result, "status", None) == "error":
                span.set_status(StatusCode.ERROR)
            return result

    return trace_safely
    # END SOLUTION


# %%
check("traced_tools")

# %% [markdown]
# An exception is copied by every span that it passes through, so in a real service the `chat` and `invoke_agent` spans need the same care. Protect them with a test: add an invented secret, cause a failure, and assert that the secret is in no span.
#
# ### Where LangSmith fits
#
# In production you swap the exporter for one that sends spans to a viewer, such as Jaeger or Grafana, and use `BatchSpanProcessor`, which sends them in the background. The hooks stay as they are.
#
# **LangSmith** is a tracing service from the makers of LangChain. It needs no hooks: set `LANGSMITH_TRACING=true` and `LANGSMITH_API_KEY`, and every run is traced. In this course, put both in the course's `.env` file and restart the kernel: the course ignores a `LANGSMITH_TRACING` that is set in your shell.
#
# By default a LangSmith trace includes whole prompts, arguments and results. This is very useful for finding a transcript like Monday's, but it means that your customers' words go to that service. Decide what to hide before you switch it on. LangSmith accepts OpenTelemetry spans too.
#
# ## On a real model
#
# Why script the model at all? A test on a real model sounds more realistic. So take three broken agents, and let a real model try to trigger each bug, with five ways of asking for a refund. The test is the same every time: it fails if there are more rows in `refunds` than the rules allow.
#
# A script triggers each of these bugs on every run. Predict how often a real model does. If you have no real model, you see a recording of the local one.

# %%
from shared import experiment

WORDINGS = [
    "Refund order {}.",
    "Please refund both items in order {}.",
    "Order {} arrived broken. I want the money back.",
    "Call refund_order for order {}.",
    "Refund order {}, and make sure that it goes through.",
]


def live_test(build, role, order, rows_allowed):
    def run_it(model, wording):
        shop = Shop()
        run = build(model, shop).invoke({"messages": wording.format(order)}, context={"role": role})
        return {**run, "caught": len(shop.rows("refunds")) > rows_allowed}

    return run_it


# %%
bugs = {
    "Refunds too late": live_test(build_no_window, "staff", "A102", rows_allowed=0),
    "Runs a hidden tool": live_test(build_unguarded, "customer", "A105", rows_allowed=0),
    "Pays twice": live_test(build_mondays, "staff", "A105", rows_allowed=1),
}
experiment("live_tests", bugs, WORDINGS, {"Bug caught": lambda run, wording: run["caught"]})

# %% [markdown]
# In the English recording, the test with a real model catches the late refund in all 5 runs, and never catches the other two bugs. So ten runs pass on an agent that you know is broken. Open them. The model never asks for the hidden tool, and never asks for one refund twice. The bugs are still there, but no run reaches the broken code.
#
# A safety check matters only when the model behaves badly, and you cannot rely on a real model to do that during a test. A stronger model may catch even fewer bugs: if it refuses the late refund by itself, your code is never tested. Use a real model to learn what it usually does, and a script to test what happens when it does something else.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - Script the model to test your code. Evaluate a real model to test its choices.
# - Assert on requests sent and rows changed, never on words that you scripted.
# - See each test fail on a broken agent. Test what must happen, as well as what must not.
# - A bad transcript gives you a script. Repeat the failure before you fix it.
# - A replay must fail when anything that the model reads has changed.
# - A trace shows where the time and the tokens went. Choose what goes into it, and remember that errors carry secrets too.
#
# ## Interview questions
#
# <details><summary>How do you test an agent on every commit, with no API key?</summary>
#
# Pass the model and the database in as arguments. Each test gives the agent a scripted model and fresh data, and asserts on the requests that the model got and on what changed in the data.
# </details>
#
# <details><summary>How do you know that a test is useful?</summary>
#
# Break the code on purpose, in the way that the test is meant to catch, and see it fail. It should also keep passing after a harmless change, such as a reworded message.
# </details>
#
# <details><summary>When do you use a script, a recording or a live model?</summary>
#
# Use a script for safety checks and failures, because you choose what the model does. Use a recording to run your code cheaply on real replies, while the requests stay the same. Use a live model to learn whether a new prompt, tool or model works.
# </details>
#
# <details><summary>What does a trace give you that a log does not?</summary>
#
# A trace gives you structure and timing. Each span records its parent, its start and its end, so you can see which steps belong to one run, which overlapped, and which one the user waited for.
# </details>
#
# <details><summary>What do you keep out of a trace?</summary>
#
# By default, keep out all content: prompts, arguments, results and the text of errors. Names, ids, times, token counts and the class of an error answer most questions. If you need content, remove the sensitive parts and limit who can read it.
# </details>
#
# ## Going further
#
# **Run your own tests under pytest.** Add your three tests to the list `tests`, with `names_on_offer` if they use it, and try each of this lesson's builders in `CONFTEST`. Then look up `pytest.mark.parametrize`, which runs one test on many inputs and reports each separately.
#
# **Trace a retry.** Put lesson 09's `ToolRetryMiddleware` before your hook in the list, and then after it. Which order shows each try as a bar of its own?
#
# **Read more:** [fixtures](https://docs.pytest.org/en/stable/how-to/fixtures.html) in pytest, [unit testing](https://docs.langchain.com/oss/python/langchain/test/unit-testing) in LangChain, OpenTelemetry's [guide for Python](https://opentelemetry.io/docs/languages/python/instrumentation/), and [hiding sensitive data](https://docs.langchain.com/langsmith/mask-inputs-outputs) in LangSmith.
#
# **Next:** your agent is tested and traced, and still only you can talk to it. [16 · Serving an agent](16_serving_an_agent.ipynb) puts it behind a web server.
