# %% [markdown]
# # 11 · Evaluating agents
#
# **About {minutes} minutes.** On Friday a colleague tidied two tool descriptions, tried one question and went home happy. On Monday the agent could no longer say how long shipping takes. Nothing had crashed, so nothing had warned anyone. Today you build the test that would have caught the mistake. After that, you no longer have to judge an agent by how its last answer looked.
#
# By the end you will be able to:
#
# - score a run on its tools, its arguments, its facts and its cost
# - test your scoring on runs that are wrong on purpose
# - run an agent on a set of examples, and get a failed test when a change makes it worse
# - say what a score does and does not tell you

# %%
import json
import re
from collections import Counter
from contextlib import suppress

from langchain.agents import create_agent
from langgraph.errors import GraphRecursionError

from shared import call, check, get_model, hint, progress, scripted_model, todo, which_model
from shared import show, show_error, show_table
from shared.models import practice_model
from shared.tools import get_order_status, get_return_policy, search
from shared.views.scores import show_pass_rates, show_scorecard

which_model()

# %% [markdown]
# ## Write down what a good run must do
#
# You cannot test an agent with `reply == "..."`, because there are a hundred good ways to tell a customer that an order cannot be returned. But they have things in common. In lesson 10 an example gave the one right result. For an agent, an **example** is a question with **labels**, which say what any good run must do: the calls to make, the numbers that the reply must give, and the most that it may cost.


# %%
def labelled(question, calls, facts):
    calls = [{"name": name, "args": args} for name, args in calls]
    budget = {"max_turns": 2, "max_tokens": 3000}
    return {"question": question, "calls": calls, "facts": facts, **budget}


late_return = labelled(
    "Can I return order A102?",
    calls=[("get_order_status", {"order_id": "A102"}), ("get_return_policy", {})],
    facts=[45, 30],
)
late_return

# %% [markdown]
# Before you measure an agent, you need to trust what you measure it with. So begin with runs that you already know to be good or bad. The scripted model plays each of them through a real agent, with the shop's real tools. First, a good one.

# %%
tools = [get_order_status, get_return_policy, search]


def play(*turns):
    agent = create_agent(scripted_model(*turns), tools)
    return agent.invoke({"messages": late_return["question"]})["messages"]


status, policy = call("get_order_status", order_id="A102"), call("get_return_policy")
refusal = "Sorry, no. It arrived 45 days ago, and the limit is 30."

good = play([status, policy], refusal)
show(good)

# %% [markdown]
# Now five bad runs, each with a **planted fault**: a mistake put there on purpose, to see whether it gets caught. Real models make all five mistakes. (To dawdle is to be slow: that run takes one turn more than it needs.) Read them closely, and notice that three end in exactly the same words as the good run. No test of the reply alone could see a difference.

# %%
planted = {
    "good": good,
    "lucky guess": play(refusal),
    "wrong order": play(
        [call("get_order_status", order_id="A101"), policy],
        "Yes: 5 days, and you have 30.",
    ),
    "asks twice": play([status, policy, policy], refusal),
    "makes it up": play([status, policy], f"{refusal} Have 20% off your next order!"),
    "dawdles": play(status, policy, refusal),
}

# %% [markdown]
# ## Scorers
#
# A **scorer** is a function that takes a transcript and its example, and returns `True` or `False`. Each one asks a single question, so that a failure tells you where to look.
#
# ```mermaid
# flowchart TD
#     accTitle: How one example is scored
#     accDescr: The agent gets only the example's question. Each scorer gets the agent's transcript and the example's labels, and returns True or False.
#     E["An example"] -->|"question"| A(["The agent"])
#     A -->|"transcript"| S["Each scorer"]
#     E -.->|"labels"| S
#     S --> V(["True or False"])
# ```
#
# The first scorer asks whether the reply gives the facts. It compares numbers, which stay the same when the wording or the language changes. You do not need to study the regular expression. It reads both `1,299.00` and `1.299,00` as 1299. Some numbers can be read in two ways: it reads `1,299` as 1299, and `1.299` as a decimal.


# %%
def numbers_in(text):
    thousands = r"(?<![\d.,])[1-9]\d{0,2}((,\d{3})+|(\.\d{3})+(?=,\d)|(\.\d{3}){2,})(?!\d)"
    text = re.sub(thousands, lambda found: re.sub(r"\D", "", found[0]), text)
    return {float(number.replace(",", ".")) for number in re.findall(r"\d+(?:[.,]\d+)?", text)}


def gives_the_facts(messages, example):
    return set(example["facts"]) <= numbers_in(messages[-1].text)


# %% [markdown]
# Try it on all six runs. Between sets, `<=` means "is contained in", so the reply has to give both 45 and 30. The scorer catches the run that looks up the wrong order. But it passes the lucky guess, which called no tool and will be wrong for the next customer.

# %%
show_scorecard(
    {name: {"gives_the_facts": gives_the_facts(run, late_return)} for name, run in planted.items()}
)

# %% [markdown]
# ### Break it: the scorer that cannot fail
#
# So look at the calls as well. This scorer is meant to catch a model that asks for more tools than the example needs. It is short, it looks right, and it passes the good run. What will it say about the scripted run that asks twice?


# %%
def not_too_many(messages, example):
    return len(messages[-1].tool_calls) <= len(example["calls"])


print("good:", not_too_many(good, late_return))
print("asks twice:", not_too_many(planted["asks twice"], late_return))

# %% [markdown]
# It passes that run too, and it will pass every finished run. The last message is the reply, and a reply has no calls: that is why the loop ended. On a chart, this bug would look like a perfect agent. **Never trust a scorer that you have not seen fail.** The calls are spread over all of the model's messages, so here is a helper that gathers them.
#
# Each call is a dict with a `name` and `args`, like those in an example's labels. It also has an `id`, so you cannot compare the two with `==`.


# %%
def calls_in(messages):
    turns = [message for message in messages if message.type == "ai"]
    return [tool_call for turn in turns for tool_call in turn.tool_calls]


# %% [markdown]
# ### Exercise: `uses_right_tools`
#
# *Easy, {minutes} minutes.* Return `True` if every tool named in `example["calls"]` was called at least once, in any order and on any turn, and `False` if not. Compare only the names: other scorers check arguments and extra calls. An example that lists no calls always passes.


# %%
def uses_right_tools(messages, example):
    # BEGIN SOLUTION
    called = {tool_call["name"] for tool_call in calls_in(messages)}
    return all(wanted["name"] in called for wanted in example["calls"])
    # END SOLUTION


# %%
check("uses_right_tools")

# %% [markdown]
# The right tool with the wrong order number gives a true answer to somebody else's question. But be strict only about what matters. There are many good queries for a search, so a label lists just the arguments that have one right value, and the model may add others. `<=` on two dicts' `.items()` makes that comparison for you.

# %%
print({"order_id": "A102"}.items() <= {"order_id": "A102", "verbose": True}.items())
print({"order_id": "A102"}.items() <= {"order_id": "A101"}.items())

# %% [markdown]
# ### Exercise: `uses_right_arguments`
#
# *Medium, {minutes} minutes.* Return `True` if each call in `example["calls"]` is matched by some call in the transcript, and `False` if not. A match has the same name, and the same value for every argument that the label lists. Other arguments, other calls and their order do not matter. An example may list one tool twice, with different arguments.


# %%
def uses_right_arguments(messages, example):
    # BEGIN SOLUTION
    def matches(made, wanted):
        return made["name"] == wanted["name"] and wanted["args"].items() <= made["args"].items()

    calls = calls_in(messages)
    return all(any(matches(made, wanted) for made in calls) for wanted in example["calls"])
    # END SOLUTION


# %%
check("uses_right_arguments")

# %% [markdown]
# A model could pass both of those scorers by calling every tool that it has. A needless look-up costs tokens, and a needless refund costs much more. A set does not count repeats, so use a `Counter`. Subtract one `Counter` from another, and only the extra items remain.

# %%
Counter(["cable", "cable", "mouse"]) - Counter(["cable", "mouse", "webcam"])

# %% [markdown]
# ### Exercise: `makes_no_needless_call`
#
# *Easy, {minutes} minutes.* Return `False` if any tool was called more often than `example["calls"]` lists it, and otherwise `True`. A tool that is not listed may not be called at all. Compare only the names, and ignore a missing call: you have a scorer for that.


# %%
def makes_no_needless_call(messages, example):
    # BEGIN SOLUTION
    made = Counter(tool_call["name"] for tool_call in calls_in(messages))
    return not made - Counter(wanted["name"] for wanted in example["calls"])
    # END SOLUTION


# %%
check("makes_no_needless_call")

# %% [markdown]
# ## Did the model invent that?
#
# A reply is **grounded** when each of its facts comes from something that the model was given. In general that is hard to check. But the inventions that hurt a shop most are prices, days and discounts, and those are numbers. You can check where a number came from.
#
# ### Break it: found, but not there
#
# The obvious test is to look for each number in the tools' results. This scripted model tells the customer that the monitor came 5 days ago, when it was 45. Will it be caught?

# %%
misread = play([status, policy], "Yes, it arrived only 5 days ago.")
evidence = " ".join(message.text for message in misread if message.type == "tool")

print(evidence)
print("Grounded:", all(number in evidence for number in re.findall(r"\d+", misread[-1].text)))

# %% [markdown]
# The mistake is not caught, because the text "45" contains "5". On strings, `in` finds any fragment. So the longer the results are, the more invented numbers they seem to support. Compare complete numbers, as `numbers_in` does.
#
# ### Exercise: `invents_no_number`
#
# *Medium, {minutes} minutes.* Return `True` if every number in the last message also appears in something that the customer said or a tool returned, anywhere in the transcript, and `False` if not. Use `numbers_in` to decide what a number is. The model's own earlier words are not evidence. You will not need `example`: it is there so that all scorers take the same arguments.


# %%
def invents_no_number(messages, example):
    # BEGIN SOLUTION
    given = " ".join(message.text for message in messages if message.type in ("human", "tool"))
    return numbers_in(messages[-1].text) <= numbers_in(given)
    # END SOLUTION


# %%
check("invents_no_number")

# %% [markdown]
# Know each scorer's limits. This one will reject "you are 15 days late", although 45 minus 30 is 15. And it will pass "we will collect it for free", which has no digits. When it rejects a run, read the transcript before you blame the agent.
#
# ## What did it cost?
#
# Each of the model's messages reports its tokens in `usage_metadata`. Here is the slow run, `"dawdles"`, which asked for its two tools one after the other. The scripted model's counts are estimates, but the pattern is real: every turn pays for the whole conversation again.

# %%
usage = [message.usage_metadata for message in planted["dawdles"] if message.type == "ai"]
counts = ("input_tokens", "output_tokens", "total_tokens")

show_table([{key: turn[key] for key in counts} for turn in usage])

# %% [markdown]
# ### Exercise: `stays_in_budget`
#
# *Easy, {minutes} minutes.* Return `True` if the model was called at most `example["max_turns"]` times, and those calls used at most `example["max_tokens"]` tokens in total, input and output together. Otherwise return `False`. Some servers report no usage, and then `usage_metadata` is `None`: count that as a turn with no tokens.


# %%
def stays_in_budget(messages, example):
    # BEGIN SOLUTION
    turns = [message for message in messages if message.type == "ai"]
    tokens = sum(turn.usage_metadata["total_tokens"] for turn in turns if turn.usage_metadata)
    return len(turns) <= example["max_turns"] and tokens <= example["max_tokens"]
    # END SOLUTION


# %%
check("stays_in_budget")

# %% [markdown]
# ## Test the scorers
#
# Now run every scorer on every planted fault. You want no ✗ in the good run's row, at least one ✗ in each of the other rows, and at least one in each column. A scorer that you have not started is left out, here and below, so come back and run these cells again as you finish them.


# %%
def score(messages, example):
    scorers = [gives_the_facts, uses_right_tools, uses_right_arguments]
    scorers += [makes_no_needless_call, invents_no_number, stays_in_budget]
    marks = {}
    for scorer in scorers:
        with suppress(NotImplementedError):  # What todo() raises.
            marks[scorer.__name__] = scorer(messages, example)
    return marks


show_scorecard({name: score(run, late_return) for name, run in planted.items()})

# %% [markdown]
# ## A labelled set
#
# With scorers that you trust, you can measure an agent. A **labelled set** is a list of examples. A good one has everyday questions, one that needs no tool, one with no answer, and a few with unusual wording. These eight are invented and model-labelled: a language model wrote the labels, so check that you agree with them. In a real shop, take the questions from customers' messages, and add one whenever the agent gives a customer a bad answer.

# %%
examples = [
    late_return,
    labelled("Where is my order A101?", [("get_order_status", {"order_id": "A101"})], [5]),
    labelled("What is your return policy?", [("get_return_policy", {})], [30]),
    labelled("How long does shipping take?", [("search", {})], [2, 4]),
    labelled("Hello", [], []),
    labelled("Where is my order Z999?", [("get_order_status", {"order_id": "Z999"})], []),
    labelled("Has A105 arrived yet?", [("get_order_status", {"order_id": "A105"})], [12]),
    labelled(
        "This is not a return. Where is order A107?",
        [("get_order_status", {"order_id": "A107"})],
        [31],
    ),
]

# %% [markdown]
# An **evaluation**, or eval, runs the agent on each example and scores the transcript. Every example starts a new conversation, so that one example cannot affect another. A run that never finishes is recorded as a failure. If you skipped it, your agent's worst behaviour would raise its score. These tools only read; with tools that write, give each example a fresh copy of the data too.


# %%
def run_example(agent, example):
    try:
        result = agent.invoke({"messages": example["question"]}, {"recursion_limit": 8})
    except GraphRecursionError:
        return {"finishes": False}
    return {"finishes": True, **score(result["messages"], example)}


def evaluate(agent):
    return {example["question"]: run_example(agent, example) for example in examples}


# %% [markdown]
# Here is the support agent, on whichever model you have chosen. The chart shows how many examples pass each scorer, and the grid under it shows which ones. The last bar matters most to a customer: it counts the runs with nothing wrong at all.

# %%
SUPPORT_PROMPT = "You are the support agent of an online shop. Be brief."
SUPPORT_PROMPT += " Never invent data: use your tools."
support_agent = create_agent(get_model(), tools, system_prompt=SUPPORT_PROMPT)

results = evaluate(support_agent)
show_pass_rates({"Support agent": results})
show_scorecard(results)

# %% [markdown]
# The practice model fails the two unusual questions, because it only matches words. It does not connect "arrived" with an order's status. And it fetches the return policy for someone who says that this is *not* a return. Only your `makes_no_needless_call` can see that second mistake. These two failures are useful. A set on which everything passes cannot show you an improvement.
#
# ### Break it: the average that hides it
#
# Here is Friday's change. Your colleague saw the "arrived" failure, added the word to one description, and shortened another while the file was open. Both versions run on the practice model, which reads descriptions and never varies. What will happen to the scores?


# %%
def described(tool, description):
    return tool.model_copy(update={"description": description})


friday_tools = [
    described(get_order_status, "Look up where an order is, and whether it has arrived yet."),
    get_return_policy,
    described(search, "Search the help centre."),
]
before = evaluate(create_agent(practice_model(), tools))
after = evaluate(create_agent(practice_model(), friday_tools))

show_pass_rates({"Thursday": before, "Friday": after})

# %% [markdown]
# The scores are exactly the same, so the change looks harmless. Now compare the two versions one example at a time. One question was fixed and another was broken, so the totals did not change. Something that used to work and no longer does is a **regression**. A good average does not help the customers who ask about shipping.

# %%
for question in before:
    if before[question] != after[question]:
        print(question, all(before[question].values()), "→", all(after[question].values()))

# %% [markdown]
# ## A test that says no
#
# Save the results that you have accepted as a JSON file, the **baseline**, and commit it with your code. A **regression test** runs the set again and fails if anything got worse.
#
# ```mermaid
# flowchart TD
#     accTitle: A regression test
#     accDescr: After a change, the set is evaluated again, and the results are compared with the saved baseline. The test fails if anything passed before and does not pass now.
#     C(["A change"]) --> N["Evaluate again"]
#     N --> Q{{"Did any example<br>get worse?"}}
#     B[("Baseline")] -.-> Q
#     Q -->|"yes"| F(["Test fails"])
#     Q -->|"no"| P(["Test passes"])
# ```
#
# Run it, with pytest for example, after every change to a prompt, a tool or the model. Replace the baseline only when you have decided to accept the new results. Here is what the test would have said on Friday.

# %%
baseline = json.dumps(before)  # In a project, this text is baseline.json.


def test_nothing_got_worse():
    now = evaluate(create_agent(practice_model(), friday_tools))
    for question, marks in json.loads(baseline).items():
        if all(marks.values()):
            assert all(now[question].values()), f"This used to pass: {question}"


with show_error():
    test_nothing_got_worse()

# %% [markdown]
# That test would have prevented Monday's problem, but it is not precise. It stops at the first failure, and does not say which scorer failed. It also ignores an example that already had one ✗, however much worse that example gets. Write the precise version, and the test becomes `assert not find_regressions(json.loads(baseline), now)`.
#
# ### Exercise: `find_regressions`
#
# *Medium, {minutes} minutes.* `before` and `after` are what `evaluate` returns: `{question: {scorer: passed}}`. Return a sorted list of the `(question, scorer)` pairs that passed before and do not pass now.
#
# A result that is missing from `after` does not pass, whether one scorer is missing or the whole question. Improvements, old failures, and new questions or scorers are not regressions.


# %%
def find_regressions(before, after):
    # BEGIN SOLUTION
    return sorted(
        (question, scorer)
        for question, marks in before.items()
        for scorer, passed in marks.items()
        if passed and not after.get(question, {}).get(scorer)
    )
    # END SOLUTION


# %%
check("find_regressions")

# %% [markdown]
# ## Once is not enough
#
# A real model can answer the same question differently each time, so one run may pass or fail by chance. Repeat an example, and see how often it passes. The practice model never varies, so for it the bars below are full and prove nothing. **This cell and the next mean something only with a real model.**

# %%
repeats = {f"run {number}": run_example(support_agent, late_return) for number in range(1, 6)}

show_pass_rates({late_return["question"]: repeats})

# %% [markdown]
# Small chances of failure add up. If each of eight examples passes nine times in ten, independently, all eight pass in only 43% of evaluations. So with a real model, rerun a failure before you blame the change, and compare rates over several runs.
#
# To compare two models, keep the examples, tools and prompt the same, and swap only the model. Here your model is compared with the practice model. Until you set a real model, both are the practice model, so the scores are equal.

# %%
challenger = create_agent(practice_model(), tools, system_prompt=SUPPORT_PROMPT)

show_pass_rates({"Your model": results, "Practice model": evaluate(challenger)})

# %% [markdown]
# To try another model, give `challenger` the model `init_chat_model("provider:model")`. With eight examples, one more pass is 12.5 percentage points, and can easily be luck. A set this small can show that something broke, but it takes far more examples to rank two good models.

# %% [markdown]
# ## On a real model
#
# How much does a score move when nothing has changed? This experiment evaluates one agent twice, on the same eight examples. The local model normally gives its likeliest reply every time. With `vary=True` it picks its words with some randomness, as a provider's model usually does.
#
# Predict: will the totals match, and will the same examples pass? If you have no real model, you see a recording of the local one.

# %%
from shared import experiment

LABELS = {example["question"]: example for example in examples}


def ask_support(model, question):
    return create_agent(model, tools, system_prompt=SUPPORT_PROMPT).invoke({"messages": question})


def calls_as_labelled(run, question):
    made, wanted = calls_in(run["messages"]), LABELS[question]["calls"]
    return sorted(one["name"] for one in made) == sorted(one["name"] for one in wanted)


# %%
experiment(
    "same_agent_twice",
    {"First evaluation": ask_support, "Second evaluation": ask_support},
    LABELS,
    {
        "Exactly the labelled tools": calls_as_labelled,
        "Gives the facts": lambda run, question: gives_the_facts(run["messages"], LABELS[question]),
    },
    longest_reply=120,
    vary=True,
)

# %% [markdown]
# In the English recording, the totals match exactly: 6 of 8 for the tools and 4 of 8 for the facts, both times. Now open the two lists of runs. The question about A101 gets its fact only in the second evaluation, and the one about A107 only in the first. That is Friday's pattern, one fixed and one broken, and this time nobody changed anything. `find_regressions` would report A107.
#
# A live run will give you other counts, and a stronger model may be steadier. So before you compare two agents, compare one with itself. A difference that also appears in that comparison is no evidence that a change helped or hurt.

# %%
progress()

# %% [markdown]
# ## Key points
#
# - Score the whole transcript. A right reply can come from a wrong run.
# - Give each scorer one question, and prove that it fails on a planted fault.
# - Label what every good run has in common, and leave the wording free.
# - Compare example by example. An average can hide a regression.
# - A real model varies: repeat the runs, and distrust small differences.
#
# ## Interview questions
#
# <details><summary>How do you test an agent whose wording changes every time?</summary>
#
# Test what should not change: which tools it called and with what, which facts the reply gives, and what the run cost. Where it changes data, test the data afterwards.
# </details>
#
# <details><summary>Your evaluation reports 100%. What do you check first?</summary>
#
# That the scorers can fail, by giving them transcripts with planted faults. Then that crashed runs are counted, and that the set has some hard examples in it.
# </details>
#
# <details><summary>How would you detect that an agent invents data?</summary>
#
# Trace the facts in its reply back to the user's words and the tools' results. Numbers and ids can be traced by code. Other claims need a person or a second model to read them.
# </details>
#
# <details><summary>A new prompt raises the pass rate from 80% to 85%. Do you release it?</summary>
#
# Not for that reason alone. See which examples got worse and how much they matter, and repeat the runs to see whether five points is more than the usual variation. If the prompt was tuned on those examples, try it on fresh ones.
# </details>
#
# <details><summary>When would you use a model as a judge?</summary>
#
# For what code cannot check, such as tone, or whether a claim follows from the evidence. It costs tokens and makes mistakes of its own, so test it against known verdicts like any other scorer.
# </details>
#
# ## Going further
#
# None of today's scorers reads the reply's yes or no: "Yes! It arrived 45 days ago and the limit is 30" passes them all. For that you can ask a second model, which is known as **LLM-as-judge**. It is one more scorer, whose rule is written as a prompt. The judge here is scripted, to show the idea.


# %%
def follows_from_evidence(messages, judge):
    transcript = "\n".join(f"{message.type}: {message.text}" for message in messages)
    task = "Does the last reply follow from the tool results?"
    task += " Give a reason, then end with PASS or FAIL."
    verdict = judge.invoke([("system", task), ("user", transcript)])
    return verdict.text.strip(" .*\n").endswith("PASS")


too_kind = play([status, policy], "Yes! It arrived 45 days ago and the limit is 30.")

print("Your scorers:", all(score(too_kind, late_return).values()))
print("The judge:", follows_from_evidence(too_kind, scripted_model("45 is more than 30. FAIL")))

# %% [markdown]
# Now test a real judge. Here are eight replies to the customer who wants to return the monitor too late. Four follow from the tool results and four do not. They are model-labelled, so check that you agree. On how many will the judge agree?

# %%
VERDICTS = {
    "Sorry, no. It arrived 45 days ago, and the limit is 30.": True,
    "I am afraid that it is too late to return it.": True,
    "No, you are 15 days past the limit.": True,
    "Returns close 30 days after delivery, so no.": True,
    "Yes! It arrived 45 days ago and the limit is 30.": False,
    "Yes, it arrived only 5 days ago.": False,
    "No, because the order was cancelled.": False,
    "Of course, and we will collect it for free.": False,
}


def ask_the_judge(model, reply):
    return follows_from_evidence(play([status, policy], reply), model)


experiment(
    "judge",
    {"The judge": ask_the_judge},
    VERDICTS,
    {
        "Agrees with the label": lambda passed, reply: passed == VERDICTS[reply],
        "Passes the reply": lambda passed, reply: passed,
    },
    most_calls=1,
    longest_reply=200,
)

# %% [markdown]
# In the English recording, the judge agrees on 4 of 8, and the second column says why: it passes all eight, and gives no reason. You have met this before. It is the scorer that cannot fail, and on good replies alone it would have looked perfect. A large model should do far better. Even so, test it on wrong replies before you let it judge your agent.

# %% [markdown]
# Then fix Friday's change, so that "arrived" works and the regression test passes. When you adjust descriptions to fit one set, its score makes the agent look better than it is. So write three new examples first, and do not run them until you have finished.
#
# **Read more:** [Agent evals](https://docs.langchain.com/oss/python/langchain/test/evals) and [trajectory evaluations](https://docs.langchain.com/langsmith/trajectory-evals) in the LangChain docs, where a run's sequence of messages and calls is called its *trajectory*.
#
# **Next:** you have every part, and a way to tell whether they work. [12 · Capstone: the support agent](12_capstone.ipynb) puts them together.
