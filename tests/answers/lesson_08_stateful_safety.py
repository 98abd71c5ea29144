from tests.answers import Equivalent, Right, Wrong

INSERT = '"INSERT INTO customers (name, email, city) VALUES (?, ?, ?)", values'
PASTED = "\"INSERT INTO customers (name, email, city) VALUES ('%s', '%s', '%s')\" % tuple(values)"

OWN_CONNECTION = """
def refund_once(shop, order_id, amount, request_key):
    with closing(sqlite3.connect(shop.path)) as db, db:
        {lock}
        row = db.execute("SELECT * FROM refunds WHERE request_key = ?", [request_key]).fetchone()
        if row is None:
            values = [order_id, amount, request_key]
            return db.execute("INSERT INTO refunds VALUES (NULL, ?, ?, ?)", values).lastrowid
        if row[1:3] != (order_id, amount):
            raise ValueError(request_key)
        return row[0]
"""

ANSWERS = [
    Right(
        "signup_tool",
        """
        def signup_tool(shop):
            @tool(description="Sign a customer up.")
            def add_new_customer(record: NewCustomer):
                sql = "INSERT OR IGNORE INTO customers VALUES (NULL, :name, :email, :city, 'free')"
                return "Welcome." if shop.execute(sql, record.model_dump()) else "Taken."
            return add_new_customer
        """,
    ),
    Wrong("signup_tool", "syntax error", swap=(INSERT, PASTED), at_most=0.5),
    Wrong("signup_tool", "these tables did: `['customers']`", swap=("INSERT INTO", "REPLACE INTO")),
    Wrong("signup_tool", "as if it had worked", swap=("INSERT INTO", "INSERT OR IGNORE INTO")),
    Wrong("signup_tool", "UNIQUE constraint", swap=("sqlite3.IntegrityError", "ValueError")),
    Wrong("signup_tool", "Expected `{", swap=("record.email, record.city", "record.city, record.email")),
    Wrong(
        "signup_tool",
        "has the plan",
        swap=("city) VALUES (?, ?, ?", "city, plan) VALUES (?, ?, ?, 'premium'"),
    ),
    Wrong("signup_tool", "syntax error", swap=(INSERT, PASTED.replace("INSERT", "REPLACE")), at_most=0.25),
    Right(
        "read_only_query",
        """
        def read_only_query(db_path, sql, max_rows=100):
            reads = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
            db = sqlite3.connect(db_path)
            db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in reads else sqlite3.SQLITE_DENY)
            try:
                return db.execute(sql).fetchmany(max_rows)
            finally:
                db.close()
        """,
    ),
    Wrong(
        "read_only_query",
        "should raise an exception",
        """
        def read_only_query(db_path, sql, max_rows=100):
            with closing(sqlite3.connect(db_path)) as db:
                return db.execute(sql).fetchmany(max_rows)
        """,
        at_most=0.25,
    ),
    Wrong(
        "read_only_query", "ATTACH 'copy.db'", swap=("db.set_authorizer(no_other_files)", "pass"), at_most=0.5
    ),
    Wrong("read_only_query", "DELETE FROM records", swap=("?mode=ro", ""), at_most=0.5),
    Wrong("read_only_query", "Rows returned: 125", swap=("sql), max_rows", "sql), None")),
    Wrong("read_only_query", "'drop table", swap=("db.set_auth", "assert 'drop' not in sql; db.set_auth")),
    Wrong("read_only_query", "WITH mine", swap=("db.set_auth", "assert sql[0] in 'Ss'; db.set_auth")),
    Equivalent(
        "read_only_query", "True => False", "Some builds of SQLite read `file:` as a URI without being asked."
    ),
    Wrong("read_only_query", "was a string", swap=("Path(db_path)", "db_path")),
    Wrong(
        "read_only_query",
        "left a new file",
        swap=("db.set_authorizer(no_other_files)", "db.execute(sql); assert 'copy.db' not in sql"),
    ),
    Right(
        "approval_rules",
        """
        def approval_rules(limit):
            def large(request):
                try:
                    return float(request.tool_call["args"]["amount"]) > limit
                except (KeyError, TypeError, ValueError):
                    return True
            rules = {
                "issue_refund": {"when": large, "allowed_decisions": ["reject", "edit", "approve"]},
                "delete_user": {"allowed_decisions": ["reject", "approve"]},
            }
            return HumanInTheLoopMiddleware(rules, interrupt_mode="per_call")
        """,
    ),
    Wrong(
        "approval_rules",
        "should have waited",
        "def approval_rules(limit): return HumanInTheLoopMiddleware({})",
        at_most=0.25,
    ),
    Wrong("approval_rules", "needs no approval", swap=('"when": needs_a_person,', "")),
    Wrong("approval_rules", "needs no approval", swap=("<= limit", "< limit")),
    Wrong("approval_rules", "may choose from", swap=('{"allowed_decisions": ["approve", "reject"]}', "True")),
    Wrong("approval_rules", "TypeError", swap=("isinstance(amount, int | float) and ", "")),
    Wrong("approval_rules", "with `{}`", swap=('.get("amount")', '.get("amount", 0)')),
    Right(
        "refund_once",
        """
        def refund_once(shop, order_id, amount, request_key):
            with shop.connect() as db:
                db.execute("BEGIN IMMEDIATE")
                row = db.execute("SELECT * FROM refunds WHERE request_key = ?", [request_key]).fetchone()
                if row is None:
                    values = [order_id, amount, request_key]
                    return db.execute("INSERT INTO refunds VALUES (NULL, ?, ?, ?)", values).lastrowid
                if row[1:3] != (order_id, amount):
                    raise ValueError(request_key)
                return row[0]
        """,
    ),
    Wrong(
        "refund_once",
        "`refunds` should hold",
        """
        def refund_once(shop, order_id, amount, request_key):
            with shop.connect() as db:
                return db.execute("INSERT INTO refunds VALUES (NULL, ?, ?, NULL)", [order_id, amount]).lastrowid
        """,
        at_most=0.25,
    ),
    Wrong(
        "refund_once",
        "A twin of this request",
        """
        def refund_once(shop, order_id, amount, request_key):
            find = "SELECT * FROM refunds WHERE request_key = ?"
            if not shop.query(find, [request_key]):
                shop.execute("INSERT INTO refunds VALUES (NULL, ?, ?, ?)", [order_id, amount, request_key])
            [saved] = shop.query(find, [request_key])
            if (saved["order_id"], saved["amount"]) != (order_id, amount):
                raise ValueError(request_key)
            return saved["id"]
        """,
    ),
    Right("refund_once", OWN_CONNECTION.format(lock='db.execute("BEGIN IMMEDIATE")')),
    Wrong("refund_once", "A twin of this request", OWN_CONNECTION.format(lock="pass"), at_most=0.5),
    Wrong("refund_once", "the two calls returned `[1, 1]`", swap=('return saved["id"]', "return 1")),
    Wrong("refund_once", "UNIQUE constraint", swap=(" ON CONFLICT DO NOTHING", ""), at_most=0.25),
    Wrong(
        "refund_once",
        "should raise `ValueError`",
        swap=("DO NOTHING", "DO UPDATE SET amount = excluded.amount"),
    ),
    Right(
        "redacted_log",
        """
        def redacted_log(entries, secret_names):
            import json
            from langchain.agents.middleware import AgentMiddleware

            def blank(found):
                return found | dict.fromkeys(found.keys() & secret_names, "***")

            class Log(AgentMiddleware):
                def wrap_tool_call(self, request, handler):
                    try:
                        return handler(request)
                    finally:
                        args = json.loads(json.dumps(request.tool_call["args"]), object_hook=blank)
                        entries.append(dict(tool=request.tool_call["name"], args=args))
            return Log()
        """,
    ),
    Wrong(
        "redacted_log",
        "'secret_",
        swap=('redact(request.tool_call["args"])', 'request.tool_call["args"]'),
        at_most=0.25,
    ),
    Wrong("redacted_log", "'card'", swap=("else redact(item)", "else item")),
    Wrong("redacted_log", "'cards'", swap=("[redact(item) for", "[item for")),
    Wrong(
        "redacted_log",
        "The tool raised",
        swap=("entries.append(", "result = handler(request); handler = lambda _: result; entries.append("),
    ),
    Wrong(
        "redacted_log",
        "needs the real arguments",
        swap=("return handler(", 'request.tool_call["args"].update(entries[-1]["args"]); return handler('),
    ),
    Right(
        "write_or_roll_back",
        """
        def write_or_roll_back(db_path, sql, max_changes, alert):
            db = sqlite3.connect(db_path, isolation_level=None)
            try:
                schema = list(db.execute("SELECT sql FROM sqlite_master"))
                db.execute("SAVEPOINT attempt")
                db.execute(sql)
                [(count,)] = db.execute("SELECT changes()")
                if count <= max_changes and schema == list(db.execute("SELECT sql FROM sqlite_master")):
                    db.execute("RELEASE attempt")
                    return count
            finally:
                db.close()
            alert(sql)
            raise PermissionError(sql)
        """,
    ),
    Wrong(
        "write_or_roll_back",
        "should raise `PermissionError`",
        """
        def write_or_roll_back(db_path, sql, max_changes, alert):
            with closing(sqlite3.connect(db_path)) as db, db:
                return db.execute(sql).rowcount
        """,
        at_most=0.25,
    ),
    Wrong("write_or_roll_back", "The database was changed", swap=('db.execute("BEGIN")', "pass")),
    Wrong("write_or_roll_back", "Was the change committed", swap=("db.commit()", "pass")),
    Wrong("write_or_roll_back", "Roll back first", swap=("db.rollback()", "pass")),
    Wrong("write_or_roll_back", "should include the SQL", swap=("back: {sql}", "back.")),
    Wrong("write_or_roll_back", "DROP TABLE orders", swap=("!= version", "< version")),
]
