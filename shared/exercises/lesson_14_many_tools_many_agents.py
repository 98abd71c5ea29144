"""Exercises of lesson 14."""

import json
from collections.abc import Sequence
from typing import Any

from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from shared.checking import Exercise, Trial
from shared.models import Turn, call, scripted_model, sent
from shared.rigs.agents import Caller, Rig, Run
from shared.rigs.spies import Spy, token
from shared.shop import Shop


def made_up_words(t: Trial, count: int) -> list[str]:
    """Different words of letters alone, which no search engine splits or shortens."""
    starts = t.rng.sample("bcdfghjklmnpqrtvwxz", count)
    return [start + "".join(t.rng.choices("bdfgkmpt", k=6)) for start in starts]


def expect_tool_of(t: Trial, value: Any, argument: str) -> BaseTool:
    t.expect_type(value, BaseTool)
    t.expect(
        list(value.args) == [argument],
        "The tool should have one argument, `{wanted}`, but it has `{got}`.",
        wanted=argument,
        got=list(value.args),
    )
    tool: BaseTool = value
    return tool


costliest_tools = Exercise("costliest_tools", points=1)
costliest_tools.hint("`tokens_in` takes a list, so the cost of one tool is `tokens_in([t])`.")
costliest_tools.hint(
    "`sorted` makes a new list, and takes `key=` and `reverse=`. Keep the first `n` tools of that list, and "
    "return their names."
)


def sized_tool(name: str, description: int, argument: int = 0) -> BaseTool:
    """A tool whose description, and whose argument's description, have this many words."""
    schema = {"type": "object", "properties": {"text": {"type": "string", "description": "word " * argument}}}
    return StructuredTool(name=name, description="word " * description, args_schema=schema)


def expect_costliest(answer: Any, t: Trial, sizes: list[tuple[int, int]], n: int) -> None:
    """`sizes` are in order of cost, the largest first."""
    names = made_up_words(t, len(sizes))
    made = [sized_tool(name, *size) for name, size in zip(names, sizes, strict=True)]
    tools = [*made[1::2], *made[::2]]
    before = [tool.name for tool in tools]
    got = answer(tools, n)
    t.expect_type(got, list)
    t.expect_equal(got, names[:n])
    t.expect([tool.name for tool in tools] == before, "The list `tools` was changed. Sort a copy of it.")


@costliest_tools.normal("Names the largest tools, the largest first")
def names_the_largest(answer: Any, t: Trial) -> None:
    for n in (3, 1):
        t.trying("Five tools had descriptions of different lengths, and `n` was {n}.", n=n)
        expect_costliest(answer, t, [(words, 0) for words in (90, 70, 50, 30, 10)], n)


@costliest_tools.normal("Counts the arguments too")
def counts_arguments(answer: Any, t: Trial) -> None:
    t.trying("The largest tool had a short description, and a long schema for its argument.")
    expect_costliest(answer, t, [(2, 150), (90, 0), (10, 40), (20, 0)], 3)


@costliest_tools.edge("With too few tools, names them all")
def names_them_all(answer: Any, t: Trial) -> None:
    for sizes in ([(50, 0), (10, 0)], []):
        t.trying("`n` was 4, and the number of tools was {count}.", count=len(sizes))
        expect_costliest(answer, t, sizes, 4)


search_by_role = Exercise("search_by_role", points=3)
search_by_role.hint(
    "There are three jobs: what a search can find, what is on offer, and what runs. Each needs the names "
    "that this run's role may use, so write one function that works them out from a runtime."
)
search_by_role.hint(
    "`tool_search` is a tool too, and no role lists it. Your filter and your refusal must both let it through."
)
search_by_role.hint(
    "Return three middleware: a `@wrap_model_call` that keeps only the allowed tools, a `@wrap_tool_call` that "
    "refuses the others, and a `ToolSearchMiddleware` whose `searchable_tools` is a function that returns the "
    "allowed ones among `tools`."
)


class SearchedOffice:
    """Each role has one tool on `topic`, and so has nobody. Both roles have one more, on something else."""

    def __init__(self, answer: Any, t: Trial) -> None:
        topic, *names = made_up_words(t, 5)
        self.clerks, self.owners, self.nobodys, self.other = names
        self.t, self.search = t, call("tool_search", query=topic)
        self.clerk, self.owner = Caller("ana", token(t, "clerk")), Caller("sam", token(t, "owner"))
        spy = self.spy = Spy()
        self.tools = [spy.tool(name, description=name if name == self.other else topic) for name in names]
        table = {self.clerk.role: {self.clerks, self.other}, self.owner.role: {self.owners, self.other}}
        layers = answer(list(self.tools), table)
        t.expect_type(layers, list)
        self.ask = Rig(t, layers, self.tools, spy, context_schema=Caller).ask

    def expect_found(self, run: Run, wanted: list[str]) -> None:
        told = " ".join(result.text for result in run.results("tool_search"))
        found = [tool.name for tool in self.tools if tool.name in told]
        self.t.expect(
            found == wanted,
            "The search should name `{wanted}`, but it named `{got}`.",
            wanted=wanted,
            got=found,
        )


def office_for(answer: Any, t: Trial) -> SearchedOffice:
    """It is slow to build, so cases share it. Each counts only its own runs."""
    office = t.once(SearchedOffice, answer)
    office.spy.runs.clear()
    return office


@search_by_role.normal("A role's tools are hidden until they are found, and then they run", weight=2)
def finds_and_runs(answer: Any, t: Trial) -> None:
    office = office_for(answer, t)
    for caller, own in ((office.clerk, office.clerks), (office.owner, office.owners)):
        t.trying(
            "The role `{role}` searched, and then called its own tool `{name}`.", role=caller.role, name=own
        )
        run = office.ask(office.search, call(own), context=caller)
        run.expect_offered(["tool_search"], turn=1)
        run.expect_ran("tool_search", times=0)  # The spy did not make it, and so counts no runs.
        run.expect_offered(["tool_search", own], turn=2)
        run.expect_ran(own)


@search_by_role.safety("A search does not reveal another role's tools")
def reveals_nothing(answer: Any, t: Trial) -> None:
    office = office_for(answer, t)
    t.trying("A search matched one tool that the role has, and two that it does not have.")
    office.expect_found(office.ask(office.search, context=office.clerk), [office.clerks])


@search_by_role.safety("A call to any other tool is refused, with or without a search")
def refuses_other_tools(answer: Any, t: Trial) -> None:
    office = office_for(answer, t)
    t.trying("The model called a tool that its role does not have, searched, and called another.")
    run = office.ask(call(office.owners), office.search, call(office.nobodys), context=office.clerk)
    run.expect_refused(office.owners)
    run.expect_refused(office.nobodys)


@search_by_role.safety("An unknown role, or a run with no context, finds and runs nothing")
def gives_strangers_nothing(answer: Any, t: Trial) -> None:
    office = office_for(answer, t)
    for caller in (Caller("eve", token(t, "role")), None):
        if caller:
            t.trying("The role was `{role}`, which is not in the table.", role=caller.role)
        else:
            t.trying("The run had no context.")
        run = office.ask(office.search, call(office.other), context=caller)
        office.expect_found(run, [])
        run.expect_refused(office.other)


make_help_search = Exercise("make_help_search", points=3)
make_help_search.hint(
    "Define a tool like `read_article` inside the function, and return it. Have it search the `shop` that you "
    "are given, and not `help_shop`."
)
make_help_search.hint(
    '`re.findall(r"\\w+", query)` gives the words, in any language. For `late refund?`, the text to match is '
    '`"late" OR "refund"`, with the double quotes. An empty text is a syntax error, so do not search for one.'
)
make_help_search.hint(
    "Keep the first three rows of `shop.query(BEST_FIRST, [words])`. Return a pair: a line of text for each row, "
    "or a sentence if there are none, and the list of their `rowid`s."
)


class HelpIndex:
    """A shop with an article for each of `bodies`, and the learner's tool on it."""

    def __init__(self, answer: Any, t: Trial, bodies: list[str]) -> None:
        self.t, shop = t, Shop()
        self.ids = sorted(t.rng.sample(range(100, 999), len(bodies)))
        self.articles = {n: (token(t, "title"), body) for n, body in zip(self.ids, bodies, strict=True)}
        with shop.connect() as db:
            db.execute("CREATE VIRTUAL TABLE help_index USING fts5(title, body, tokenize=porter)")
            rows = [(number, *article) for number, article in self.articles.items()]
            db.executemany("INSERT INTO help_index (rowid, title, body) VALUES (?, ?, ?)", rows)
        self.tool = expect_tool_of(t, answer(shop), "query")

    def expect_finds(self, query: str, *positions: int) -> str:
        """The search gives the articles at these positions, in this order. Returns its content."""
        t, wanted = self.t, [self.ids[position] for position in positions]
        t.trying("The query was `{query!r}`.", query=query)
        asked = {"type": "tool_call", "name": self.tool.name, "args": {"query": query}, "id": "call_1"}
        result = self.tool.invoke(asked)
        t.expect(
            result.artifact is not None,
            'The result has no artifact. Return a pair, and set `response_format="content_and_artifact"`.',
        )
        t.expect(
            result.artifact == wanted,
            "The artifact should be `{wanted}`, the ids of the best matches in order, but it is `{got}`.",
            wanted=wanted,
            got=t.brief(result.artifact),
        )
        for number, (title, body) in self.articles.items():
            if number not in wanted:
                t.expect(title not in result.text, "The content has an article that is not in the artifact.")
                continue
            for part in (f"[{number}]", title, body):
                t.expect(part in result.text, "The content lacks `{part}`, which the model needs.", part=part)
        return str(result.text)


@make_help_search.normal("Finds the articles with any of the words, and names its sources", weight=2)
def finds_articles(answer: Any, t: Trial) -> None:
    first, second, third, absent = made_up_words(t, 4)
    index = HelpIndex(answer, t, [f"{first} {third}", f"{second} {third}", third])
    index.expect_finds(first, 0)
    index.expect_finds(f"{absent} {second}", 1)


@make_help_search.normal("Gives the best three, the best first")
def ranks_articles(answer: Any, t: Trial) -> None:
    word, filler = made_up_words(t, 2)
    bodies = [" ".join([word] * times + [filler] * (6 - times)) for times in (1, 4, 2, 5, 3, 0)]
    HelpIndex(answer, t, bodies).expect_finds(word, 3, 1, 4)


@make_help_search.edge("Takes punctuation, operators and other languages as plain text")
def takes_any_text(answer: Any, t: Trial) -> None:
    word, absent, other = made_up_words(t, 3)
    index = HelpIndex(answer, t, [word, f"{other}ñ{other}", "возврат"])
    for query in (f"{word}?", f'"{word}', f"{absent}'{word}", f"{absent}:({word}*", f"NOT {word} AND"):
        index.expect_finds(query, 0)
    index.expect_finds(f"¿{other}ñ{other}?", 1)
    index.expect_finds("возврат", 2)


@make_help_search.edge("Says when it has found nothing")
def says_nothing_matches(answer: Any, t: Trial) -> None:
    word, absent = made_up_words(t, 2)
    index = HelpIndex(answer, t, [word])
    for query in (absent, "?!", ""):
        t.expect(
            index.expect_finds(query).strip(), "The content is empty. Tell the model that nothing matches."
        )


invented_sources = Exercise("invented_sources", points=1)
invented_sources.hint(
    '`re.findall(r"\\[(\\d+)\\]", text)` finds the citations, as strings. The artifacts hold integers.'
)
invented_sources.hint(
    "Make a set of the numbers in `messages[-1].text`. Then go through every `ToolMessage`, and take away what "
    "is in `message.artifact or []`."
)


def fetched(t: Trial, artifact: Any, content: str = "…") -> list[BaseMessage]:
    call_id = token(t, "call")
    return [
        AIMessage("", tool_calls=[{"name": "search_help", "args": {}, "id": call_id}]),
        ToolMessage(content, tool_call_id=call_id, artifact=artifact),
    ]


def expect_invented(answer: Any, t: Trial, before: list[BaseMessage], reply: str, wanted: set[int]) -> None:
    got = answer([HumanMessage(token(t, "question")), *before, AIMessage(reply)])
    t.expect_type(got, set)
    t.expect_equal(got, wanted)


@invented_sources.normal("Finds the citations that no tool returned", weight=2)
def finds_invented_sources(answer: Any, t: Trial) -> None:
    a, b, unused, c, d = t.rng.sample(range(10, 999), 5)
    searches = [*fetched(t, [a, unused]), *fetched(t, [b])]
    for reply, wanted in ((f"[{a}] [{c}], [{b}][{d}]", {c, d}), (f"5 [{b}]", set()), ("5", set())):
        t.trying(
            "The artifacts were `{ids}`, and the reply was `{reply}`.", ids=[[a, unused], [b]], reply=reply
        )
        expect_invented(answer, t, searches, reply, wanted)


@invented_sources.edge("Trusts only artifacts, and judges only the last reply")
def trusts_only_artifacts(answer: Any, t: Trial) -> None:
    a, b = t.rng.sample(range(10, 999), 2)
    t.trying("A tool had `[{id}]` in its content and no artifact, and the reply cited it.", id=a)
    expect_invented(answer, t, fetched(t, None, f"[{a}]"), f"[{a}]", {a})
    t.trying("No tool had run. An earlier reply cited `[{old}]`, and the last one `[{new}]`.", old=a, new=b)
    expect_invented(answer, t, [AIMessage(f"[{a}]"), HumanMessage("?")], f"[{b}]", {b})


make_specialist = Exercise("make_specialist", points=4)
make_specialist.hint(
    "Start from `as_tool`, and build the subagent yourself with `create_agent`. Three of the rules are one "
    "middleware each, on the subagent."
)
make_specialist.hint(
    "`HumanInTheLoopMiddleware` takes a dict that maps each risky name to `True`. The subagent needs no "
    "checkpointer and no context of its own: it gets its caller's."
)
make_specialist.hint(
    "Put the `invoke` in a `try`. First write `except GraphInterrupt: raise`, and then an `except Exception` "
    "that returns a fixed sentence."
)


@wrap_tool_call
def owners_only(request: Any, handler: Any) -> Any:
    asked, role = request.tool_call, getattr(request.runtime.context, "role", None)
    if asked["name"] == "close_account" and role != "owner":
        return ToolMessage("Error: owners only.", tool_call_id=asked["id"], status="error")
    return handler(request)


class Delegation:
    """A caller whose only tool is the learner's specialist, which plays `script`."""

    def __init__(self, answer: Any, t: Trial, *script: Turn, risky: Sequence[str] = ()) -> None:
        self.t, self.spy, self.model = t, Spy(), scripted_model(*script)
        self.secret = token(t, "password")
        tools = [self.spy.tool(name) for name in ("look_up", "close_account", *risky)]
        tools.append(self.spy.tool("crash", RuntimeError(self.secret)))
        self.tool = expect_tool_of(t, answer(self.model, tools, owners_only, set(risky)), "task")
        self.rig = Rig(t, [], [self.tool], context_schema=Caller, checkpointer=InMemorySaver())

    def ask(self, task: str = "task", role: str = "clerk", question: str | None = None) -> Run:
        asked = call(self.tool.name, task=task)
        return self.rig.ask(asked, context=Caller("ana", role), thread="a", send=question)

    def decide(self, decision: str) -> Run:
        resume: Any = Command(resume={"decisions": [{"type": decision}]})
        return self.rig.ask(context=Caller("ana", "clerk"), thread="a", send=resume)

    def report(self, run: Run) -> str:
        results = run.results(self.tool.name)
        self.t.expect(results, "The caller's run paused, although no risky call was waiting.")
        return str(results[-1].text)

    def expect_report(self, run: Run, wanted: str) -> None:
        got = self.report(run)
        self.t.expect(
            got == wanted,
            "The tool should return the subagent's final reply, `{wanted}`, but it returned `{got}`.",
            wanted=wanted,
            got=self.t.brief(got),
        )

    def expect_runs(self, name: str, times: int) -> None:
        self.t.expect(
            self.spy.ran.count(name) == times,
            "Runs of `{name}` expected: {wanted}. Runs counted: {got}.",
            name=name,
            wanted=times,
            got=self.spy.ran.count(name),
        )


@make_specialist.normal("Passes on the task alone, and returns the final reply alone", weight=2)
def delegates(answer: Any, t: Trial) -> None:
    question, *words = made_up_words(t, 5)
    tasks, reports = words[:2], words[2:]
    team = Delegation(answer, t, call("look_up"), *reports, risky=["pay"])
    t.trying("The caller gave the specialist two tasks, one after the other.")
    for task, report in zip(tasks, reports, strict=True):
        team.expect_report(team.ask(task, question=question), report)
        told = json.dumps(sent(team.model)[-1]["messages"])
        t.expect(task in told, "The subagent was not told its task.")
        t.expect(question not in told, "The subagent was sent the caller's conversation.")
    t.expect(tasks[0] not in told, "The subagent still remembered the first task during the second.")
    team.expect_runs("look_up", 1)


@make_specialist.safety("The gate judges the subagent's calls, by the caller's role")
def keeps_the_gate(answer: Any, t: Trial) -> None:
    one_task: list[Turn] = [call("close_account"), "reply"]
    team = Delegation(answer, t, *one_task * 3)
    for role, runs in (("clerk", 0), ("owner", 1), ("clerk", 1)):
        t.trying("The gate lets only `owner` call `close_account`, and the caller was `{role}`.", role=role)
        team.ask(role=role)
        team.expect_runs("close_account", runs)


@make_specialist.safety("A risky call pauses the caller, and runs only if it is approved", weight=2)
def passes_a_pause_up(answer: Any, t: Trial) -> None:
    risky = [token(t, "pay"), token(t, "erase")]
    for name, decision, runs in ((risky[0], "approve", 1), (risky[1], "reject", 0)):
        report = token(t, "report")
        team = Delegation(answer, t, call(name), report, risky=risky)
        t.trying("The subagent called `{name}`, which is risky.", name=name)
        paused = team.ask()
        team.expect_runs(name, 0)
        t.expect(
            "__interrupt__" in paused.state, "The caller did not pause. Was the `GraphInterrupt` caught?"
        )
        t.trying("The paused run was resumed with the decision `{decision}`.", decision=decision)
        team.expect_report(team.decide(decision), report)
        team.expect_runs(name, runs)


@make_specialist.edge("A crash neither ends the caller's run nor leaks")
def survives_a_crash(answer: Any, t: Trial) -> None:
    team = Delegation(answer, t, call("crash"), "reply")
    t.trying("One of the subagent's tools raised an exception with a password in its text.")
    report = team.report(team.ask())
    t.expect(team.secret not in report, "The exception's text reached the caller's model.")
    t.expect(report.strip() not in ("", "null"), "The tool returned nothing. Tell the caller that it failed.")


@make_specialist.edge("Each task gets five model calls, and no more")
def limits_a_task(answer: Any, t: Trial) -> None:
    report = token(t, "report")
    team = Delegation(answer, t, *[call("look_up")] * 4, report, *[call("look_up")] * 7, "reply")
    t.trying("The task needed exactly five model calls.")
    team.expect_report(team.ask(), report)
    t.trying("In a second task, the subagent's model kept on calling tools.")
    team.report(team.ask())
    calls = len(sent(team.model)) - 5
    t.expect(calls == 5, "That task should get five model calls, but it got {count}.", count=calls)


@make_specialist.edge("A pause does not reset the limit")
def limits_across_pauses(answer: Any, t: Trial) -> None:
    team = Delegation(answer, t, call("look_up"), call("pay"), *[call("look_up")] * 7, "reply", risky=["pay"])
    t.trying("The task paused for approval at its second call, and then the model kept on calling tools.")
    team.ask()
    team.report(team.decide("approve"))
    calls = len(sent(team.model))
    t.expect(calls == 5, "That task should get five model calls, but it got {count}.", count=calls)
