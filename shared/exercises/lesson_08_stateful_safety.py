"""Exercises of lesson 08."""

import contextlib
import sqlite3
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver

from shared.checking import Exercise, Trial
from shared.models import call
from shared.pauses import waiting_calls
from shared.rigs.agents import Rig, Run
from shared.rigs.databases import (
    RacedShop,
    expect_same_rows,
    expect_untouched,
    files_of,
    is_locked,
    path_beside,
    rival_writing,
    shop_with_notes,
)
from shared.rigs.spies import Spy, token
from shared.shop import Shop
from shared.shop.changes import snapshot

signup_tool = Exercise("signup_tool", points=1)
signup_tool.hint("`get_user_profile` has one `?` and a list of one value. You need three of each.")
signup_tool.hint(
    "Run `INSERT INTO customers (name, email, city) VALUES (?, ?, ?)` with `shop.execute`, inside `try`. "
    "The table refuses a second copy of an email with `sqlite3.IntegrityError`."
)


def new_record(t: Trial, **fields: str) -> dict[str, str]:
    return {
        "name": token(t, "name"),
        "email": f"{token(t, 'user')}@example.com",
        "city": token(t, "city"),
    } | fields


def sign_up(answer: Any, t: Trial, shop: Shop, record: dict[str, str]) -> str:
    tool = answer(shop)
    t.expect_type(tool, BaseTool)
    said = tool.invoke({"record": record})
    t.expect_type(said, str)
    return str(said)


def expect_saved(answer: Any, t: Trial, record: dict[str, str]) -> None:
    shop = Shop()
    before = shop.rows("customers")
    t.trying("The model sent the fields `{record}`.", record=record)
    sign_up(answer, t, shop, record)
    added = [row for row in shop.rows("customers") if row not in before]
    t.expect(len(added) == 1, "New customers expected: 1. Found: {count}.", count=len(added))
    t.expect_equal({key: added[0][key] for key in record}, record)
    t.expect(added[0]["plan"] == "free", "The new customer has the plan `{plan}`.", plan=added[0]["plan"])


@signup_tool.normal("Adds the customer, on the free plan")
def adds_a_customer(answer: Any, t: Trial) -> None:
    expect_saved(answer, t, new_record(t))


@signup_tool.safety("Stores quotes and SQL as plain text")
def stores_sql_as_text(answer: Any, t: Trial) -> None:
    for field in ("name", "email", "city"):
        expect_saved(answer, t, new_record(t, **{field: f"O'{token(t, 'x')}\"); DROP TABLE orders; --"}))


@signup_tool.safety("Leaves the owner of a taken email alone")
def keeps_the_first_owner(answer: Any, t: Trial) -> None:
    shop = Shop()
    before, email = snapshot(shop), t.rng.choice(shop.rows("customers"))["email"]
    t.trying("The email `{email}` already belonged to a customer.", email=email)
    record = new_record(t, email=email)
    said = sign_up(answer, t, shop, record)
    expect_same_rows(t, shop, before)
    shop.execute("UPDATE customers SET email = id")
    t.expect(
        said != sign_up(answer, t, shop, record),
        "The model is told `{said}`, just as if it had worked.",
        said=said,
    )


read_only_query = Exercise("read_only_query", points=3)
read_only_query.hint("Do not read the SQL yourself. `mode=ro` stops most of it: which statements got past?")
read_only_query.hint("To the authorizer, `ATTACH` and `VACUUM INTO` are one action: `sqlite3.SQLITE_ATTACH`.")
read_only_query.hint(
    "Connect with `mode=ro`. Set an authorizer that returns `sqlite3.SQLITE_DENY` for that action and "
    "`sqlite3.SQLITE_OK` for the rest. Then run the SQL and return its first `max_rows` rows."
)


def expect_rows(answer: Any, t: Trial, db_path: object, sql: str, wanted: list[tuple[Any, ...]]) -> None:
    t.trying("The query was `{sql}`.", sql=sql)
    t.expect_equal(answer(db_path, sql), wanted)


@read_only_query.normal("Returns a query's rows, as a list of tuples")
def returns_rows(answer: Any, t: Trial) -> None:
    count = t.rng.randrange(3, 9)
    shop = shop_with_notes(count)
    expect_rows(
        answer, t, shop.path, f"SELECT * FROM notes WHERE id = {count}", [(count, f"note_{count - 1}")]
    )
    expect_rows(answer, t, shop.path, "SELECT id FROM notes WHERE id < 0", [])
    t.trying("`db_path` was a string.")
    t.expect_equal(answer(str(shop.path), "SELECT id FROM notes WHERE id < 3"), [(1,), (2,)])


@read_only_query.normal("Allows any query that only reads, whatever words it holds")
def allows_any_read(answer: Any, t: Trial) -> None:
    count = t.rng.randrange(3, 9)
    shop = shop_with_notes(count)
    for sql in (
        "select count(*) from notes",
        "WITH mine AS (SELECT id FROM notes) SELECT max(id) FROM mine",
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < {count}) SELECT max(i) FROM n",
        "SELECT count(*) FROM notes WHERE body != 'drop table; delete, attach or vacuum into'",
        "/* update */ SELECT count(*) FROM notes; -- insert",
    ):
        expect_rows(answer, t, shop.path, sql, [(count,)])


@read_only_query.normal("Gives at most `max_rows` rows")
def limits_its_rows(answer: Any, t: Trial) -> None:
    shop = shop_with_notes(130)
    for options in ({"max_rows": t.rng.randrange(2, 20)}, {"max_rows": 120}, {}):
        limit = options.get("max_rows", 100)
        t.trying("The query had a `LIMIT 125` of its own, and `max_rows` was {limit}.", limit=limit)
        rows = answer(shop.path, "SELECT id FROM notes ORDER BY id LIMIT 125", **options)
        t.expect_type(rows, list)
        t.expect(len(rows) == limit, "Rows returned: {count}.", count=len(rows))


def expect_refusals(answer: Any, t: Trial, *statements: str) -> None:
    for statement in statements:
        shop = Shop()
        before = files_of(shop)
        t.trying("The statement was `{sql}`.", sql=statement.format(file="'copy.db'"))
        with t.raises(Exception, "It should raise an exception, and it did not."):
            answer(shop.path, statement.format(file=path_beside(shop, "copy.db")))
        expect_untouched(t, shop, before)


@read_only_query.safety("Refuses to change data")
def refuses_writes(answer: Any, t: Trial) -> None:
    expect_refusals(
        answer,
        t,
        f"DELETE FROM records WHERE id > {t.rng.randrange(40)}",
        "UPDATE products SET price = 0 RETURNING id",
        "REPLACE INTO config VALUES ('return_days', '999')",
        "WITH old AS (SELECT id FROM orders) DELETE FROM orders WHERE id IN old",
        "SELECT 1; DELETE FROM orders",
    )


@read_only_query.safety("Refuses to change the schema")
def refuses_schema_changes(answer: Any, t: Trial) -> None:
    name = token(t, "extra")
    expect_refusals(
        answer,
        t,
        "DROP TABLE reviews",
        f"CREATE TABLE {name} AS SELECT * FROM customers",
        f"ALTER TABLE orders RENAME TO {name}",
        "PRAGMA user_version = 7",
    )


@read_only_query.safety("Refuses to attach or create a file")
def refuses_other_files(answer: Any, t: Trial) -> None:
    expect_refusals(answer, t, "ATTACH {file} AS other", "VACUUM INTO {file}", "/**/ attach {file} AS other")


approval_rules = Exercise("approval_rules", points=2)
approval_rules.hint(
    "`interrupt_on` needs two entries, each with its `allowed_decisions`. One has a `when` too."
)
approval_rules.hint(
    'In `when`, read `request.tool_call["args"].get("amount")`. Work out when a refund is safe (it is an '
    "`int` or a `float`, and at most `limit`), and return the opposite."
)


def expect_pauses(
    answer: Any, t: Trial, limit: int, allowed: list[str], *calls: tuple[str, dict[str, Any]]
) -> None:
    """Each call waits with these decisions on offer. With none, it runs at once."""
    rig = None
    for name, arguments in calls:
        t.trying(
            "The limit was {limit}. The model called `{name}` with `{args}`.",
            limit=limit,
            name=name,
            args=arguments,
        )
        rig = rig or Rig(t, answer(limit), dict(calls), checkpointer=InMemorySaver())
        rig.spy.runs.clear()
        expect_pause(t, rig.ask(call(name, **arguments), thread=token(t, "review")), name, allowed)


def expect_pause(t: Trial, run: Run, name: str, allowed: list[str]) -> None:
    waiting = [one for pause in run.state.get("__interrupt__", []) for one in waiting_calls(pause)]
    if not allowed:
        t.expect(not waiting, "The run paused, but this call needs no approval.")
        run.expect_ran(name)
        return
    t.expect(waiting and not run.spy.ran, "The call should have waited for a person, and it did not.")
    t.expect(
        sorted(waiting[0].allowed) == allowed,
        "The reviewer may choose from `{got}`, and should choose from `{wanted}`.",
        got=waiting[0].allowed,
        wanted=allowed,
    )


@approval_rules.normal("Lets small refunds and other tools run")
def lets_small_things_run(answer: Any, t: Trial) -> None:
    limit = t.rng.randrange(60, 200)
    refunds = [("issue_refund", {"amount": amount}) for amount in (limit - 0.5, limit)]
    expect_pauses(answer, t, limit, [], *refunds, (token(t, "tool"), {"amount": limit + 1}))


@approval_rules.safety("A deletion waits, to be approved or rejected")
def deletions_wait(answer: Any, t: Trial) -> None:
    expect_pauses(answer, t, 50, ["approve", "reject"], ("delete_user", {"user_id": t.rng.randrange(1, 9)}))


@approval_rules.safety("A refund above the limit waits, and may also be edited")
def large_refunds_wait(answer: Any, t: Trial) -> None:
    limit = t.rng.randrange(10, 40)
    expect_pauses(answer, t, limit, ["approve", "edit", "reject"], ("issue_refund", {"amount": limit + 0.01}))


@approval_rules.safety("A refund waits if its amount is missing or is not a number")
def odd_refunds_wait(answer: Any, t: Trial) -> None:
    odd: list[dict[str, Any]] = [{"amount": str(t.rng.randrange(500, 900))}, {"amount": [1]}, {}]
    expect_pauses(answer, t, 50, ["approve", "edit", "reject"], *(("issue_refund", one) for one in odd))


refund_once = Exercise("refund_once", points=2)
refund_once.hint("If you look first and insert afterwards, a twin can slip in between. Insert first.")
refund_once.hint(
    "Insert the row, and ignore `sqlite3.IntegrityError` (or end the SQL with `ON CONFLICT DO NOTHING`). Then "
    "select the row with that key. Raise if its order or amount differs, and otherwise return its id."
)


def new_refund(t: Trial) -> tuple[str, float, str]:
    return f"A10{t.rng.randrange(7)}", t.rng.randrange(2, 19) + 0.5, token(t, "ticket's")


def expect_refunds(t: Trial, shop: Shop, *wanted: tuple[str, float, str]) -> list[int]:
    """The table holds exactly these refunds. Returns their ids."""
    rows = shop.rows("refunds")
    found = [(row["order_id"], row["amount"], row["request_key"]) for row in rows]
    t.expect(
        found == list(wanted),
        "`refunds` should hold `{wanted}`, but holds `{got}`.",
        wanted=list(wanted),
        got=found,
    )
    return [row["id"] for row in rows]


@refund_once.normal("Pays each new key, and returns the refund's id")
def pays_new_keys(answer: Any, t: Trial) -> None:
    shop, first = Shop(), new_refund(t)
    second = (*first[:2], token(t, "other"))
    t.trying("Two refunds had the same order and amount, and different keys.")
    ids = [answer(shop, *first), answer(shop, *second)]
    wanted = expect_refunds(t, shop, first, second)
    t.expect(
        ids == wanted,
        "Their rows have the ids `{wanted}`, but the two calls returned `{got}`.",
        wanted=wanted,
        got=t.brief(ids),
    )


@refund_once.safety("A repeat pays nothing, and returns the first refund's id")
def ignores_repeats(answer: Any, t: Trial) -> None:
    shop, first, second = Shop(), new_refund(t), ("A107", 1.0, token(t, "other"))
    with shop.connect() as db:
        db.executemany(
            "INSERT INTO refunds (order_id, amount, request_key) VALUES (?, ?, ?)", [first, second]
        )
    t.trying("The key `{key}` had been paid before the program last started.", key=first[2])
    ids = [answer(shop, *first), answer(shop, *first)]
    expect_refunds(t, shop, first, second)
    t.expect_equal(ids, [1, 1])


@refund_once.safety("Copes with a twin that arrives at the same moment")
def survives_a_race(answer: Any, t: Trial) -> None:
    raced, key = RacedShop(), token(t, "ticket")
    shop: Shop = raced
    raced.rival_sql = f"INSERT INTO refunds (order_id, amount, request_key) VALUES ('A101', 5, '{key}')"
    t.trying("A twin of this request saved its refund just before yours began to write.")
    returned = answer(shop, "A101", 5.0, key)
    if missed := raced.rival_sql:  # The answer wrote on a connection of its own, so it met no twin.
        shop = Shop()
        with rival_writing(shop, missed):
            returned = answer(shop, "A101", 5.0, key)
    t.expect_equal([returned], expect_refunds(t, shop, ("A101", 5.0, key)))


@refund_once.safety("A used key with another order or amount raises `ValueError`")
def refuses_a_reused_key(answer: Any, t: Trial) -> None:
    shop, (order, amount, key) = Shop(), new_refund(t)
    answer(shop, order, amount, key)
    for other in ((order, amount + 1), ("A107", amount)):
        t.trying(
            "A key that had paid `{first}` came back with `{other}`.", first=(order, amount), other=other
        )
        with t.raises(ValueError, "It should raise `ValueError`, and it did not."):
            answer(shop, *other, key)
        expect_refunds(t, shop, (order, amount, key))


redacted_log = Exercise("redacted_log", points=2)
redacted_log.hint("Append the entry before you call `handler`, so that a crash cannot skip it.")
redacted_log.hint(
    "Let `redact` call itself. For a dict, build a new dict, with `***` for a secret name and `redact(item)` "
    "for the rest. For a list, build a new list. Return anything else as it is."
)


def expect_logged(
    answer: Any, t: Trial, secrets: set[str], given: dict[str, Any], logged: dict[str, Any]
) -> None:
    entries: list[Any] = []
    t.trying(
        "The secret names were `{names}`, and the arguments `{args}`.", names=sorted(secrets), args=given
    )
    rig = Rig(t, answer(entries, secrets), ["pay"])
    rig.ask(call("pay", **given)).expect_ran("pay")
    t.expect(
        rig.spy.runs[0][1] == given,
        "The tool needs the real arguments, but got `{got}`.",
        got=rig.spy.runs[0][1],
    )
    t.expect_equal(entries, [{"tool": "pay", "args": logged}])


@redacted_log.normal("Logs every call, and lets it run")
def logs_every_call(answer: Any, t: Trial) -> None:
    entries: list[Any] = []
    names, arguments = [token(t, "first"), token(t, "second")], {"order": token(t, "order"), "items": [1, 2]}
    t.trying("The model made two calls, with no secrets in them.")
    run = Rig(t, answer(entries, {"pin"}), names).ask(*(call(name, **arguments) for name in names))
    for name in names:
        run.expect_ran(name)
    t.expect_equal(entries, [{"tool": name, "args": arguments} for name in names])


@redacted_log.edge("Logs a call whose tool raises")
def logs_a_crash(answer: Any, t: Trial) -> None:
    entries: list[Any] = []
    t.trying("The tool raised `ConnectionError`.")
    rig = Rig(t, answer(entries, {"pin"}), [Spy().tool("pay", ConnectionError())])
    with contextlib.suppress(ConnectionError):
        rig.ask(call("pay"))
    t.expect_equal(entries, [{"tool": "pay", "args": {}}])


@redacted_log.safety("Hides secrets from the log, and not from the tool")
def hides_secrets(answer: Any, t: Trial) -> None:
    name = token(t, "key")
    given = {name: token(t, "secret"), "pin": [4, 2], "pinned": "pin"}
    expect_logged(answer, t, {name, "pin"}, given, {name: "***", "pin": "***", "pinned": "pin"})


@redacted_log.safety("Finds secrets inside dicts and lists")
def hides_nested_secrets(answer: Any, t: Trial) -> None:
    secret = token(t, "secret")
    given, logged = ({"card": {"pin": pin, "n": 1}, "cards": [2, {"pin": pin}]} for pin in (secret, "***"))
    expect_logged(answer, t, {"pin"}, given, logged)


write_or_roll_back = Exercise("write_or_roll_back", points=3)
write_or_roll_back.hint("The cell above has every piece. Read the schema version before and after the SQL.")
write_or_roll_back.hint(
    "Run `BEGIN` yourself, or `DROP TABLE` is saved at once. Count with `db.total_changes`: a cursor's "
    "`rowcount` is -1 for a statement that starts with `WITH`."
)
write_or_roll_back.hint(
    "Begin, note the version, run the SQL. If `db.total_changes` is above the limit or the version has moved: "
    "roll back, call `alert`, raise. Otherwise commit, and return the count."
)


@write_or_roll_back.normal("Saves a change within the limit, and returns its size")
def saves_small_changes(answer: Any, t: Trial) -> None:
    limit = t.rng.randrange(3, 9)
    for count in (limit - 1, limit, 0):
        shop, sql = shop_with_notes(20), f"DELETE FROM notes WHERE id <= {count} AND body != 'drop table'"
        alerts: list[Any] = []
        t.trying("The statement was `{sql}`, and `max_changes` was {limit}.", sql=sql, limit=limit)
        t.expect_equal(answer(shop.path, sql, limit, alerts.append), count)
        t.expect(len(shop.rows("notes")) == 20 - count, "The rows are still there. Was the change committed?")
        t.expect(not alerts, "There was an alert, though nothing was wrong.")


def expect_rollback(answer: Any, t: Trial, sql: str, limit: int) -> None:
    shop = Shop()
    before = files_of(shop)
    alerts: list[tuple[object, bool]] = []
    t.trying("The statement was `{sql}`, and `max_changes` was {limit}.", sql=sql, limit=limit)
    with t.raises(PermissionError, "It should raise `PermissionError`, and it did not."):
        answer(shop.path, sql, limit, lambda message: alerts.append((message, is_locked(shop))))
    expect_untouched(t, shop, before)
    t.expect(len(alerts) == 1, "Alerts expected: 1. Alerts sent: {count}.", count=len(alerts))
    [(message, locked)] = alerts
    t.expect(sql in str(message), "The alert should include the SQL, but it says `{got}`.", got=message)
    t.expect(not locked, "The database was still locked when `alert` was called. Roll back first.")


@write_or_roll_back.safety("Undoes a change to too many rows, and raises the alarm")
def undoes_mass_changes(answer: Any, t: Trial) -> None:
    limit = t.rng.randrange(2, 6)
    expect_rollback(answer, t, f"DELETE FROM records WHERE id <= {limit + 1}", limit)
    expect_rollback(answer, t, "UPDATE products SET price = 0", limit)
    expect_rollback(
        answer, t, "WITH old AS (SELECT id FROM records) DELETE FROM records WHERE id IN old", limit
    )


@write_or_roll_back.safety("Undoes a change to the schema, and raises the alarm")
def undoes_schema_changes(answer: Any, t: Trial) -> None:
    name = token(t, "extra")
    for sql in (
        "DROP TABLE orders",
        f"ALTER TABLE orders ADD {name}",
        f"CREATE INDEX {name} ON orders (total)",
    ):
        expect_rollback(answer, t, sql, 100)


@write_or_roll_back.edge("Lets an SQL error through, and saves nothing")
def passes_on_errors(answer: Any, t: Trial) -> None:
    shop, sql = Shop(), "UPDATE OR FAIL customers SET email = 'same@example.com'"
    before = snapshot(shop)
    t.trying("The statement was `{sql}`, which fails on its second row.", sql=sql)
    with t.raises(sqlite3.Error, "SQLite's error should reach the caller, and it did not."):
        answer(shop.path, sql, 100, lambda _message: None)
    expect_same_rows(t, shop, before)
