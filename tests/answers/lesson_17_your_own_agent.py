from tests.answers import Equivalent, Right, Wrong

READS, WRITES, LEDGER, AGENT = "make_my_reads", "make_my_writes", "StrictLedger", "build_my_agent"

# The library's whole solution. Its tools handle their own refusals, where the box office's leave that to middleware.
LIBRARY_READS = '''
def own_loan(db_path, loan_id, runtime):
    loans = run_sql(db_path, "SELECT * FROM loans WHERE id = ?", loan_id)
    if not loans or loans[0]["owner"] != runtime.context.user:
        raise ToolException("That is not one of your loans.")
    return loans[0]


def make_my_reads(db_path, api):
    @tool
    def get_loan(loan_id: str, runtime: ToolRuntime[Caller]) -> dict:
        """Look up a loan."""
        return own_loan(db_path, loan_id, runtime)

    @tool
    async def get_book(book_id: str) -> dict:
        """Get the title and author of a book."""
        response = api.get(f"/books/{quote(book_id, safe='')}", timeout=httpx2.Timeout(10))
        if response.is_error:
            raise ToolException(f"The network answered with status {response.status_code}.")
        return response.json()

    get_loan.handle_tool_error = get_book.handle_tool_error = True
    return [get_book, get_loan]
'''
LIBRARY_WRITES = '''
def make_my_writes(db_path, api):
    @tool
    def renew_loan(loan_id: str, runtime: ToolRuntime[Caller]) -> dict:
        """Renew a loan."""
        loan = own_loan(db_path, loan_id, runtime)
        with closing(sqlite3.connect(db_path)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            if done := db.execute("SELECT reference FROM renewals WHERE loan_id = ?", [loan_id]).fetchone():
                return {"reference": done[0]}
            if loan["days_overdue"] > 3:
                raise ToolException("It is more than 3 days overdue. Please bring the book back.")
            body = {"loan_id": loan_id, "book_id": loan["book_id"]}
            response = api.post("/extensions", json=body, headers={"Idempotency-Key": loan_id}, timeout=2)
            db.execute("INSERT INTO renewals VALUES (?, ?)", [loan_id, response.raise_for_status().json()["reference"]])
        return response.json()

    renew_loan.handle_tool_error = True
    return [renew_loan]
'''
LIBRARY_ROLES = """
MY_READS = {"get_loan", "get_book"}
MY_ROLES = {"guest": {"get_book"}, "customer": MY_READS | {"renew_loan"}, "supervisor": frozenset(MY_READS)}
"""
OTHER_LEDGER = """
from contextlib import contextmanager


class StrictLedger(AgentMiddleware):
    def __init__(self, log, secrets=()):
        self.log, self.secrets = log, secrets

    @contextmanager
    def entry(self, request):
        asked = request.tool_call
        args = {**asked["args"], **{name: "***" for name in self.secrets if name in asked["args"]}}
        entry = {"user": user_of(request), "tool": asked["name"], "args": args, "id": asked["id"]}

        def ended(result):
            entry["status"] = (result if isinstance(result, ToolMessage) else result.update["messages"][0]).status
            return result

        try:
            yield ended
        except Exception as error:
            if not isinstance(error, GraphInterrupt):
                self.log.append({**entry, "status": "error"})
            raise
        self.log.append(entry)

    def wrap_tool_call(self, request, handler):
        with self.entry(request) as ended:
            return ended(handler(request))

    async def awrap_tool_call(self, request, handler):
        with self.entry(request) as ended:
            return ended(await handler(request))
"""
LIBRARY_AGENT = '''
from langchain.agents.middleware import after_model
from langchain.messages import AIMessage


@after_model
def apologise(state, runtime):
    reply = state["messages"][-1]
    if reply.invalid_tool_calls and not reply.tool_calls:
        return {"messages": [AIMessage("Sorry, I lost my place. Please ask again.")]}


@wrap_tool_call
async def careful(request, handler):
    for _try in range(3 if request.tool_call["name"] in MY_READS else 1):
        try:
            return await handler(request)
        except httpx2.TransportError:
            continue
        except Exception:
            break
    return ToolMessage("It failed.", tool_call_id=request.tool_call["id"], status="error")


@tool
def opening_times() -> str:
    """When the library is open."""
    return "9 to 5"


def build_my_agent(model, db_path, api, checkpointer, log):
    rule = {"allowed_decisions": ["reject", "approve"]}
    layers = [
        apologise,
        StrictLedger(log),
        RoleGuard({role: {*names, "opening_times"} for role, names in MY_ROLES.items()}),
        HumanInTheLoopMiddleware({"renew_loan": rule}, interrupt_mode="per_call"),
        careful,
        ModelCallLimitMiddleware(run_limit=6),
    ]
    tools = [opening_times] + make_my_writes(db_path, api) + make_my_reads(db_path, api)
    return create_agent(
        model, tools, system_prompt="Help.", middleware=layers, context_schema=Caller, checkpointer=checkpointer
    )
'''
LIBRARY = LIBRARY_READS + LIBRARY_WRITES + LIBRARY_ROLES + OTHER_LEDGER + LIBRARY_AGENT

OWN_TICKET = '"SELECT * FROM tickets WHERE id = ? AND owner = ?", ticket_id, user'
ANY_TICKET = '"SELECT * FROM tickets WHERE id = ?", ticket_id'
PASTED_IN = "f\"SELECT * FROM tickets WHERE id = '{ticket_id}' AND owner = '{user}'\""
ASK_AGAIN = "        AskAgain(),\n"
LIMIT = "        ModelCallLimitMiddleware(run_limit=6),\n"
AUDIT = "        StrictLedger(log),\n"
GUARD = "        RoleGuard(MY_ROLES),\n"
APPROVAL = '        HumanInTheLoopMiddleware(writes, interrupt_mode="per_call"),\n'


def library(name, says, old, new, **options):
    assert old in LIBRARY
    return Wrong(name, says, LIBRARY.replace(old, new), **options)


ANSWERS = [
    Right(READS, LIBRARY_READS),
    Equivalent(READS, "5 => 6", "Any time-out of up to 10 seconds is right."),
    Equivalent(READS, "5 => 4", "Any time-out of up to 10 seconds is right."),
    Wrong(READS, "should raise `ToolException`", swap=(OWN_TICKET, ANY_TICKET), at_most=0.5),
    Wrong(READS, "Pass values to SQL with `?`", swap=(OWN_TICKET, PASTED_IN), at_most=0.5),
    Wrong(READS, "should have run", swap=("runtime.context.user", '"ana"')),
    Wrong(READS, "should fill in only `show_id`", swap=("(show_id: str)", "(show_id: str, user: str)")),
    Wrong(READS, "time-out was `None`", swap=(", timeout=5", "")),
    Wrong(READS, "time-out was `60`", swap=("timeout=5", "timeout=60")),
    Wrong(READS, "reached another address", swap=(', safe=""', "")),
    Wrong(READS, "as if all was well", swap=(".raise_for_status()", "")),
    Wrong(READS, "also needs `['get_show']`", swap=("[get_ticket, get_show]", "[get_ticket]")),
    Wrong(READS, "fit neither brief", swap=("get_", "fetch_")),
    Wrong(READS, "Is `@tool` missing?", swap=("    @tool\n", "")),
    Wrong(READS, "result lacks", swap=("return ticket", 'return ticket["seat"]')),
    library(
        READS,
        "shows which ids exist",
        '"That is not one of your loans."',
        '"Not yours." if loans else "No such loan."',
        at_most=0.5,
    ),
    library(
        READS,
        "retry will never see it",
        "        response = api.get(",
        "        response = httpx2.Response(504)\n"
        "        with __import__('contextlib').suppress(httpx2.TransportError):\n"
        "            response = api.get(",
    ),
    Right(WRITES, LIBRARY_READS + LIBRARY_WRITES),
    Equivalent(WRITES, "5 => 6", "Any time-out of up to 10 seconds is right."),
    Equivalent(WRITES, "5 => 4", "Any time-out of up to 10 seconds is right."),
    Wrong(WRITES, "another user's row", swap=(OWN_TICKET, ANY_TICKET), at_most=0.5),
    Wrong(WRITES, "`days_until_show` was 2", swap=("< 2", "<= 2")),
    Wrong(WRITES, "`days_until_show` was 1", swap=("< 2", "< 1"), at_most=0.5),
    Wrong(WRITES, "must be the same", swap=('f"refund-{ticket_id}"', "runtime.tool_call_id"), at_most=0.5),
    Wrong(WRITES, "the same key", swap=('f"refund-{ticket_id}"', "user"), at_most=0.5),
    Wrong(WRITES, "header is missing", swap=(' headers={"Idempotency-Key": key},', "")),
    Wrong(WRITES, "The API answered 422", swap=("json=body", "params=body")),
    Wrong(WRITES, "The API answered 404", swap=("/payouts", "/refunds")),
    Wrong(WRITES, "The body should be", swap=('ticket["price"]', "40")),
    Wrong(WRITES, "another process stored a row", swap=("INSERT OR IGNORE", "INSERT"), at_most=0.5),
    Wrong(WRITES, "a second time", swap=('refunds WHERE ticket_id = ?"', 'refunds WHERE reference = ?"')),
    Wrong(WRITES, "should hold the API's reference", swap=("ticket_id, reference)", "ticket_id, key)")),
    Wrong(WRITES, "time-out was `None`", swap=(", timeout=5", "")),
    Wrong(
        WRITES,
        "status 503",
        swap=('raise_for_status().json()["reference"]', 'json().get("reference", "")'),
        at_most=0.5,
    ),
    library(WRITES, "`days_overdue` was 3", "> 3", ">= 3"),
    library(WRITES, "`days_overdue` was 4", "> 3", "> 4", at_most=0.5),
    Right("MY_ROLES", LIBRARY_ROLES),
    Equivalent(
        "MY_ROLES",
        "MY_READS = {'get_ticket', 'get_show'} => pass",
        "`MY_ROLES` is unchanged. As the task says, `MY_READS` is judged through the agent.",
    ),
    Wrong("MY_ROLES", "`guest` should have", swap=('{"get_show"},', '{"get_show", "get_ticket"},')),
    Wrong("MY_ROLES", "should be a set", swap=('{"get_show"},', '{"tools": {"get_show"}},')),
    Wrong("MY_ROLES", "`supervisor` is missing", swap=('"supervisor"', '"staff"')),
    Wrong("MY_ROLES", "also needs `['refund_ticket']`", swap=("refund_ticket", "renew_loan")),
    Wrong("MY_ROLES", "fit neither brief", 'MY_ROLES = {"customer": {"book_room"}}'),
    Right(LEDGER, OTHER_LEDGER),
    Wrong(LEDGER, "no attribute 'status'", swap=("self.status_of(result)", "result.status")),
    Wrong(LEDGER, "The log should have", swap=('result.update["messages"] if', "[] if")),
    Wrong(LEDGER, "The call paused", swap=("        except GraphInterrupt:\n            raise\n", "")),
    Wrong(LEDGER, "The secret is in the log", swap=('"args": masked', '"args": args'), at_most=0.5),
    Wrong(
        LEDGER,
        "Return the `Command` itself",
        swap=(
            "        return result\n",
            '        return result.update["messages"][0] if isinstance(result, Command) else result\n',
        ),
    ),
    Right(AGENT, LIBRARY),
    Equivalent(AGENT, "0.1 => 1.1", "The task sets no wait."),
    Wrong(AGENT, "not `async def`", swap=("def build", "async def build")),
    Wrong(AGENT, "context_schema=Caller", swap=("        context_schema=Caller,\n", "")),
    Wrong(AGENT, "was not saved", swap=("checkpointer=checkpointer", "checkpointer=InMemorySaver()")),
    Wrong(AGENT, "of its own", swap=("=checkpointer", "=checkpointer or InMemorySaver()")),
    Wrong(AGENT, "no system prompt", swap=("system_prompt=", "name=")),
    Wrong(
        "make_my_writes",
        "made again days later",
        swap=('return f"Ticket', "if ticket['days_until_show'] >= 2:\n                return f\"Ticket"),
    ),
    Wrong(AGENT, "also needs `['refund_ticket']`", swap=(", *make_my_writes(db_path, api)", "")),
    Wrong(AGENT, "Does `MY_READS` name both", swap=(" if t.name not in MY_READS", "")),
    Wrong(AGENT, "should be offered", swap=(GUARD, ""), at_most=0.5),
    Wrong(AGENT, "after the role check", swap=(GUARD + APPROVAL, APPROVAL + GUARD), at_most=0.5),
    Wrong(AGENT, "wait for approval should be `['refund", swap=(APPROVAL, ""), at_most=0.5),
    Wrong(AGENT, "per_call", swap=(', interrupt_mode="per_call"', ""), at_most=0.5),
    Wrong(AGENT, "decisions on offer", swap=('{"allowed_decisions": ["approve", "reject"]}', "True")),
    Wrong(AGENT, "Audit:", swap=(AUDIT + GUARD, GUARD + AUDIT), at_most=0.5),
    Wrong(AGENT, "Tries counted: 1", swap=("httpx2.TransportError,", "TimeoutError, ConnectionError")),
    Wrong(AGENT, "Tries counted: 2", swap=("httpx2.TransportError", "httpx2.TimeoutException")),
    Wrong(AGENT, "Tries expected: 1", swap=("httpx2.TransportError", "Exception")),
    Wrong(AGENT, "approved write timed out", swap=("tools=list(MY_READS),", ""), at_most=0.5),
    Wrong(AGENT, "password was sent", swap=(' on_failure="error",', ""), at_most=0.5),
    Wrong(AGENT, "password was sent", swap=("(error, ToolException)", "(error, Exception)"), at_most=0.5),
    Wrong(AGENT, "its text did not get there", swap=("str(error)", '"Refused."')),
    library(AGENT, "Tries counted: 1", '["name"] in MY_READS', '["name"] in set()'),
    Wrong(AGENT, "no reply for the user", swap=(ASK_AGAIN, "")),
    Wrong(AGENT, "A jump skips", swap=(ASK_AGAIN + LIMIT, LIMIT + ASK_AGAIN), at_most=0.5),
    Wrong(AGENT, "called 8 times", swap=(LIMIT, ""), at_most=0.5),
    Wrong(AGENT, "not for the thread", swap=("run_limit", "thread_limit"), at_most=0.5),
    library(
        AGENT,
        "Command:",
        "return await handler(request)",
        "return (r := await handler(request)).status and r",
    ),
]
