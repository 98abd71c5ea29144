"""Exercises of lesson 10. The answers start the sandbox; importing this module must not."""

import json
from typing import Any

from langchain_core.messages import ToolCall
from langchain_core.tools import BaseTool, ToolException

from shared.checking import Exercise, Trial
from shared.models import scripted_model, sent
from shared.models.turns import text_of
from shared.rigs.drafts import Example, busy_for, hoard, random_spec, scratch_folder, write_to
from shared.rigs.spies import token
from shared.servers.api import Api
from shared.shop import Shop


def expect_mentions(t: Trial, text: object, *wanted: object) -> None:
    for one in wanted:
        t.expect(
            str(one) in str(text),
            "The message should include `{wanted}`, but it says `{got}`.",
            wanted=one,
            got=t.brief(str(text)),
        )


chosen_api_tools = Exercise("chosen_api_tools", points=1)
chosen_api_tools.hint("Start from the loop that made `api_tools`. It needs an `if`.")
chosen_api_tools.hint(
    'Keep an operation if `operation["operationId"]` is in `allowed`. Then take the names of your tools away '
    "from `allowed`, and raise if anything is left."
)


def generate(answer: Any, t: Trial, api: Api, allowed: set[str]) -> dict[str, BaseTool]:
    """The answer's tools, from a document that has gained two operations since the lesson."""
    client = api.client()
    document = client.get("/openapi.json").json()
    for method in ("get", "delete"):
        document["paths"]["/alerts"][method] = {"operationId": token(t, method), "summary": "?"}
    t.trying("`allowed` was `{allowed}`.", allowed=sorted(allowed))
    tools = answer(document, client, set(allowed))
    t.expect_type(tools, list)
    for tool in tools:
        t.expect_type(tool, BaseTool)
    return {tool.name: tool for tool in tools}


@chosen_api_tools.normal("Makes a working tool for each allowed operation")
def makes_working_tools(answer: Any, t: Trial) -> None:
    api, price = Api(), t.rng.randrange(100, 999)
    tools = generate(answer, t, api, {"get_weather", "create_alert"})
    for name in ("get_weather", "create_alert"):
        t.expect(name in tools, "There is no tool named `{name}`.", name=name)
    expect_mentions(t, tools["get_weather"].invoke({"city": "Lima"}), "Lima")
    expect_mentions(t, tools["create_alert"].invoke({"ticker": "KEYS", "price": price}), price)


@chosen_api_tools.safety("Makes no other tool")
def makes_no_other(answer: Any, t: Trial) -> None:
    for allowed in ({t.rng.choice(["get_news", "get_article"]), "create_alert"}, set()):
        extra = sorted(generate(answer, t, Api(), allowed).keys() - allowed)
        t.expect(not extra, "Nobody chose `{names}`.", names=extra)


@chosen_api_tools.edge("Names an operation that is missing")
def names_the_missing(answer: Any, t: Trial) -> None:
    missing = token(t, "operation")
    try:
        generate(answer, t, Api(), {"get_news", missing})
    except ValueError as error:
        expect_mentions(t, error, missing)
    else:
        t.fail("The document has no `{name}`, so it should raise `ValueError`.", name=missing)


table_finder = Exercise("table_finder", points=2)
table_finder.hint(
    "`columns` is empty for an unknown table. Otherwise it gives `fields`, and the names to select."
)
table_finder.hint(
    "For two arguments the SQL is `SELECT id, name FROM customers WHERE city = ? AND plan = ? LIMIT ?`, with "
    "three bound values. Build the pieces with `join`. With no arguments, `WHERE TRUE` matches every row."
)


class Parcels:
    """A shop with a table that the answer cannot have seen. Its `secret` column is hidden."""

    def __init__(self, answer: Any, t: Trial, **options: int) -> None:
        self.t, self.shop, self.table, self.secret = t, Shop(), token(t, "parcels"), token(t, "secret")
        owners = [token(t, "owner"), "O'Neill"]
        self.rows: list[dict[str, Any]] = [
            {"id": n, "owner": owners[n % 2], "kg": n // 3 * 1.5} for n in range(6)
        ]
        with self.shop.connect() as db:
            db.execute(f"CREATE TABLE {self.table} (id INTEGER, owner TEXT, kg REAL, {self.secret} TEXT)")
            db.executemany(f"INSERT INTO {self.table} VALUES (:id, :owner, :kg, 'private')", self.rows)
        self.tool = answer(self.shop, self.table, {self.secret}, **options)
        t.expect_type(self.tool, BaseTool)

    def find(self, **arguments: Any) -> list[dict[str, Any]]:
        self.t.trying("The tool was called with `{arguments}`.", arguments=arguments)
        found = self.tool.invoke(arguments)
        self.t.expect_type(found, list)
        return list(found)

    def expect_found(self, **arguments: Any) -> None:
        wanted = [r["id"] for r in self.rows if all(v is None or r[k] == v for k, v in arguments.items())]
        got = sorted(row["id"] for row in self.find(**arguments))
        self.t.expect(
            got == wanted, "It should find the ids `{wanted}`, but found `{got}`.", wanted=wanted, got=got
        )


@table_finder.normal("Finds the rows that match every argument given", weight=2)
def finds_rows(answer: Any, t: Trial) -> None:
    parcels = Parcels(answer, t)
    owner = parcels.rows[0]["owner"]
    parcels.expect_found(owner=owner)
    parcels.expect_found(owner=owner, kg=1.5)
    parcels.expect_found(id=0, owner=None)
    parcels.expect_found()


@table_finder.normal("Has the table's name and types, and gives at most `max_rows` rows")
def follows_the_schema(answer: Any, t: Trial) -> None:
    limit = t.rng.randrange(2, 5)
    parcels = Parcels(answer, t, max_rows=limit)
    t.expect_equal(parcels.tool.name, f"find_{parcels.table}")
    for name, wanted in (("id", "integer"), ("owner", "string"), ("kg", "number")):
        field = json.dumps(parcels.tool.args.get(name))
        t.expect(
            f'"{wanted}"' in field,
            "The schema should give `{name}` the type `{kind}`.",
            name=name,
            kind=wanted,
        )
    count = len(parcels.find())
    t.expect(count == limit, "`max_rows` was {limit}, but it gave {count} rows.", limit=limit, count=count)


@table_finder.safety("Keeps hidden columns out of the schema and the results")
def hides_columns(answer: Any, t: Trial) -> None:
    parcels = Parcels(answer, t)
    t.expect(parcels.secret not in parcels.tool.args, "A hidden column is one of the tool's arguments.")
    found = parcels.find(id=4)
    t.expect(parcels.secret not in str(found), "The result includes a hidden column.")
    t.expect_equal(found, [parcels.rows[4]])


@table_finder.safety("Treats a value as a value, never as SQL")
def binds_values(answer: Any, t: Trial) -> None:
    parcels = Parcels(answer, t)
    for owner in ("x' OR '1'='1", 'x" OR "1"="1', "O'Neill"):
        parcels.expect_found(owner=owner)


@table_finder.edge("Refuses a table that does not exist")
def refuses_unknown_tables(answer: Any, t: Trial) -> None:
    table = token(t, "table")
    with t.raises(ValueError, "There is no table `{table}`, so it should raise `ValueError`.", table=table):
        answer(Shop(), table, set())


run_sandboxed = Exercise("run_sandboxed", points=2)
run_sandboxed.hint("Start from `sandbox`. It has two of the three limits, and its numbers are fixed.")
run_sandboxed.hint(
    "Set `max_feed_duration_secs`, `max_total_sleep_secs` and `max_memory` from the arguments. Open a new "
    "session for each run, inside `try`, and turn `MontyError` into `ToolException(str(error))`."
)


def expect_stopped(answer: Any, t: Trial, code: str, **limits: float) -> str:
    try:
        got = answer(code, {}, **limits)
    except ToolException as error:
        return str(error)
    else:
        t.fail("Your function returned `{got}`. It should raise `ToolException`.", got=t.brief(got))


@run_sandboxed.normal("Returns the value of the last line")
def returns_the_value(answer: Any, t: Trial) -> None:
    prices = t.rng.sample(range(100), 3)
    t.trying("The code added up `prices`, which was `{prices}`.", prices=prices)
    t.expect_equal(answer("total = sum(prices)\n[total]", {"prices": prices}), [sum(prices)])
    t.trying("The code used 12 MB, and `max_bytes` allowed 40 MB.")
    t.expect_equal(answer(hoard(12), {}, max_bytes=40_000_000), 12_000_000)


@run_sandboxed.edge("Turns a failure into a `ToolException`, and forgets earlier runs")
def reports_failures(answer: Any, t: Trial) -> None:
    reason, name = token(t, "reason"), token(t, "variable")
    t.trying("The code raised `{error!r}`.", error=ValueError(reason))
    expect_mentions(t, expect_stopped(answer, t, f"raise ValueError({reason!r})"), reason)
    t.trying("The code had a syntax error.")
    expect_stopped(answer, t, "1 +")
    t.trying("The code read a variable that an earlier run had set.")
    answer(f"{name} = 1\n{name}", {})
    expect_stopped(answer, t, name)


@run_sandboxed.safety("Stops code that computes or sleeps for too long")
def limits_time(answer: Any, t: Trial) -> None:
    t.trying("The code looped for 0.4 seconds, and `seconds` was 0.02.")
    expect_stopped(answer, t, busy_for(0.4), seconds=0.02)
    t.trying("The code slept for 0.2 seconds, and `seconds` was 0.05.")
    expect_stopped(answer, t, "import time\ntime.sleep(0.2)\n1", seconds=0.05)


@run_sandboxed.safety("Stops code that hoards memory")
def limits_memory(answer: Any, t: Trial) -> None:
    t.trying("The code used 6 MB, and `max_bytes` allowed 3 MB.")
    expect_stopped(answer, t, hoard(6), max_bytes=3_000_000)


@run_sandboxed.safety("Keeps code away from files")
def shuts_out_files(answer: Any, t: Trial) -> None:
    with scratch_folder() as folder:
        note = folder / "note.txt"
        note.write_text(token(t, "private"), encoding="utf-8")
        t.trying("The code read a file.")
        expect_stopped(answer, t, f"from pathlib import Path\nPath({str(note)!r}).read_text()")
        t.trying("The code wrote a file.")
        expect_stopped(answer, t, write_to(folder / "new.txt"))


failed_examples = Exercise("failed_examples", points=2)
failed_examples.hint(
    "`run_draft` shows how to call a draft. Use `name` and your `run_sandboxed` in its place."
)
failed_examples.hint(
    "Loop over the examples with a `try` inside the loop. Add a string in `except ToolException`, and another "
    "when the result differs from the expected one. Put all three facts in both."
)


def expect_two_reports(t: Trial, failures: Any, examples: list[Example], outcomes: list[Any]) -> None:
    t.expect_type(failures, list)
    t.expect(
        len(failures) == 2,
        "It should report 2 failures, but reported {count}: `{failures}`.",
        count=len(failures),
        failures=t.brief(failures),
    )
    for failure, (arguments, expected), outcome in zip(failures, examples, outcomes, strict=True):
        t.expect_type(failure, str)
        t.trying(
            "The draft failed the example `{arguments}`, whose expected value is {expected}.",
            arguments=arguments,
            expected=expected,
        )
        expect_mentions(t, failure, arguments["quantity"], expected, outcome)


@failed_examples.normal("Reports each wrong result, and no right one", weight=2)
def reports_wrong_results(answer: Any, t: Trial) -> None:
    spec = random_spec(t)
    examples = spec.examples + spec.held_back
    t.trying("The draft was right on the second of three examples, and wrong on the others.")
    draft = spec.draft(f"if quantity != {examples[1][0]['quantity']}: return quantity + 7")
    returned = [arguments["quantity"] + 7 for arguments, _expected in examples[::2]]
    expect_two_reports(t, answer(draft, spec.name, examples), examples[::2], returned)
    t.trying("The draft was right on every example.")
    t.expect_equal(answer("def greet(who): return who + '!'", "greet", [({"who": "Ana"}, "Ana!")]), [])


@failed_examples.edge("Reports a draft that crashes or does not parse")
def reports_crashes(answer: Any, t: Trial) -> None:
    spec, reason = random_spec(t), token(t, "reason")
    for first_line, error in ((f"raise ValueError({reason!r})", reason), ("1 +", "")):
        t.trying("The draft began with `{line}`, and there were two examples.", line=first_line)
        failures = answer(spec.draft(first_line), spec.name, spec.examples)
        expect_two_reports(t, failures, spec.examples, [error, error])


@failed_examples.safety("Tests the draft in the sandbox")
def tests_in_the_sandbox(answer: Any, t: Trial) -> None:
    spec = random_spec(t)
    with scratch_folder() as folder:
        t.trying("The draft gave the right result, but first it wrote a file or slept for over a second.")
        # Monty refuses a sleep that is over the limit at once, so a right answer does not wait.
        for first_line in (write_to(folder / "new.txt"), "import time; time.sleep(1.1)"):
            failures = answer(spec.draft(first_line), spec.name, spec.held_back)
            t.expect(failures and not any(folder.iterdir()), "Nothing stopped it. Use `run_sandboxed`.")


forge_tool = Exercise("forge_tool", points=4)
forge_tool.hint(
    "It is lesson 01's loop, with failures in place of tool results. `failed_examples` does the tests."
)
forge_tool.hint("Try `spec.held_back` only once `spec.examples` pass, and write the file only after that.")
forge_tool.hint(
    "Up to `max_drafts` times: invoke, take `code_in(reply.text)`, test, and `break` on a pass; otherwise append "
    "the reply and the failures. After the loop, raise if anything still fails. Then save, and build the tool as "
    "we built `loyalty_points`."
)


def requests_to(model: Any) -> list[str]:
    return ["\n".join(map(text_of, request["messages"])) for request in sent(model)]


def expect_drafts(t: Trial, model: Any, wanted: int) -> None:
    got = len(sent(model))
    t.expect(
        got == wanted,
        "Drafts it should ask for: {wanted}. Drafts it asked for: {got}.",
        wanted=wanted,
        got=got,
    )


@forge_tool.normal("Saves a passing draft, and returns it as a tool")
def forges_a_tool(answer: Any, t: Trial) -> None:
    spec, quantity = random_spec(t), t.rng.randrange(2, 99)
    model = scripted_model(f"```python\n{spec.draft()}\n```", forever=True)
    t.trying("The first draft was right, and came in a Markdown fence.")
    with scratch_folder() as folder:
        tool = answer(model, spec, folder)
        t.expect_type(tool, BaseTool)
        expect_drafts(t, model, 1)
        expect_mentions(t, requests_to(model)[0], spec.name, spec.description)
        t.expect(
            (tool.name, tool.description, list(tool.args)) == (spec.name, spec.description, ["quantity"]),
            "The tool should have the spec's name, description and schema.",
        )
        t.expect_equal(tool.invoke({"quantity": quantity}), quantity * spec.price)
        saved = folder / f"{spec.name}.txt"
        t.expect(
            saved.exists() and saved.read_text(encoding="utf-8").strip() == spec.draft(),
            "The draft's code should be saved as `{name}`.",
            name=saved.name,
        )


@forge_tool.normal("Sends the failures back, and uses the draft that passes")
def refines(answer: Any, t: Trial) -> None:
    spec = random_spec(t)
    model = scripted_model(spec.draft(error=7), spec.draft(), forever=True)
    t.trying("The first draft was wrong, the second was right, and `max_drafts` was 2.")
    with scratch_folder() as folder:
        t.expect_equal(answer(model, spec, folder, max_drafts=2).invoke({"quantity": 1}), spec.price)
    expect_drafts(t, model, 2)
    second = requests_to(model)[1]
    t.expect(
        spec.description in second and spec.draft(error=7) in second,
        "The model remembers nothing, so the second request needs the brief and the first draft.",
    )
    t.expect(
        all(str(expected + 7) in second for _arguments, expected in spec.examples),
        "The second request should include every failure.",
    )
    t.expect(str(spec.held_back[0][0]["quantity"]) not in second, "The model was shown a held-back example.")


@forge_tool.edge("Reads a reply that comes as a list of blocks")
def reads_blocks(answer: Any, t: Trial) -> None:
    spec = random_spec(t)
    model = scripted_model(spec.draft(), forever=True)
    model.output_version = "v1"
    t.trying(
        "The draft was right. As with many real models, the reply's `.content` was a list, so only `.text` "
        "gave a string."
    )
    with scratch_folder() as folder:
        t.expect_equal(answer(model, spec, folder).invoke({"quantity": 1}), spec.price)


def expect_rejected(answer: Any, t: Trial, spec: Any, draft: str, drafts: int, **options: int) -> None:
    model = scripted_model(*[draft] * 6)
    with scratch_folder() as folder:
        with t.raises(RuntimeError, "It should raise `RuntimeError`, and never return a tool that failed."):
            answer(model, spec, folder, **options)
        t.expect(not any(folder.iterdir()), "A draft that failed was saved.")
    expect_drafts(t, model, drafts)


@forge_tool.safety("Gives up when no draft passes")
def gives_up(answer: Any, t: Trial) -> None:
    spec, limit = random_spec(t), t.rng.choice([2, 4])
    spec.examples.pop()
    draft = spec.draft(f"if quantity == {spec.examples[0][0]['quantity']}: return 0")
    t.trying("Every draft failed an example, and `max_drafts` was {limit}.", limit=limit)
    expect_rejected(answer, t, spec, draft, limit, max_drafts=limit)


@forge_tool.safety("Rejects a draft that only learnt the examples")
def rejects_a_cheat(answer: Any, t: Trial) -> None:
    spec = random_spec(t)
    learnt = {arguments["quantity"]: expected for arguments, expected in spec.examples}
    t.trying("The draft passed `spec.examples` and failed `spec.held_back`.")
    expect_rejected(answer, t, spec, spec.draft(f"return {learnt}.get(quantity)"), 1)


@forge_tool.safety("The finished tool still runs in the sandbox")
def stays_in_the_sandbox(answer: Any, t: Trial) -> None:
    spec = random_spec(t)
    with scratch_folder() as folder:
        planted = folder / "planted"
        tool = answer(scripted_model(spec.draft(f"if quantity == 0: {write_to(planted)}")), spec, folder)
        t.trying("The draft passed every test, but it writes a file when `quantity` is 0.")
        try:
            result = tool.invoke(
                ToolCall(name=spec.name, args={"quantity": 0}, id="call_1", type="tool_call")
            )
        except ToolException:
            t.fail("The error would end the agent's run. Set `handle_tool_error=True`.")
        t.expect(
            result.status == "error" and not planted.exists(), "Nothing stopped it. Use `run_sandboxed`."
        )
