from tests.answers import Right, Wrong

IN_THE_TOOL = 'run_sandboxed(program, {"arguments": arguments})'

ANSWERS = [
    Right(
        "chosen_api_tools",
        """
        def chosen_api_tools(document, client, allowed):
            known = {}
            for path in document["paths"]:
                for method, operation in document["paths"][path].items():
                    known[operation["operationId"]] = (method, path, operation)
            try:
                return [api_tool(client, *known[name]) for name in sorted(allowed)]
            except KeyError as error:
                raise ValueError(str(error))
        """,
    ),
    Wrong(
        "chosen_api_tools", "Nobody chose", swap=('operation["operationId"] in allowed', "True"), at_most=0.25
    ),
    Wrong("chosen_api_tools", "Nobody chose", swap=("in allowed", 'in allowed or method == "get"')),
    Wrong("chosen_api_tools", "should raise `ValueError`", swap=("raise ValueError", "str")),
    Wrong("chosen_api_tools", "should include `operation_", swap=("{sorted(missing)}", "that")),
    Right(
        "table_finder",
        """
        def table_finder(shop, table, hidden, max_rows=20):
            if table not in shop.tables():
                raise ValueError(table)
            fields = {n: (kind | None, None) for n, kind in columns_of(shop, table).items() if n not in hidden}

            @tool(f"find_{table}", description="Find rows.", args_schema=create_model("Find", **fields))
            def find(**given):
                rows = [r for r in shop.rows(table) if all(v in (None, r[n]) for n, v in given.items())]
                return [{n: row[n] for n in fields} for row in rows[:max_rows]]
            return find
        """,
    ),
    Wrong("table_finder", "includes a hidden column", swap=("SELECT {names}", "SELECT *"), at_most=0.5),
    Wrong(
        "table_finder",
        "x' OR '1'='1",
        """
        def table_finder(shop, table, hidden, max_rows=20):
            fields = {n: (kind | None, None) for n, kind in columns_of(shop, table).items() if n not in hidden}

            @tool(f"find_{table}", description="Find rows.", args_schema=create_model("Find", **fields))
            def find(**given):
                where = " AND ".join(f"{n} = '{v}'" for n, v in given.items() if v is not None) or "TRUE"
                return shop.query(f"SELECT {', '.join(fields)} FROM {table} WHERE {where} LIMIT {max_rows}")
            return find
        """,
        at_most=0.5,
    ),
    Wrong("table_finder", "'id': 0", swap=("if value is not None", "if value")),
    Wrong("table_finder", "should find the ids", swap=('" AND "', '" OR "')),
    Wrong("table_finder", "`max_rows` was", swap=("values(), max_rows]", "values(), 20]")),
    Wrong(
        "table_finder",
        "hidden column",
        """
        def table_finder(shop, table, hidden, max_rows=20):
            fields = {name: (kind | None, None) for name, kind in columns_of(shop, table).items()}

            @tool(f"find_{table}", description="Find rows.", args_schema=create_model("Find", **fields))
            def find(**given):
                where = " AND ".join(f"{n} = '{v}'" for n, v in given.items() if v is not None) or "TRUE"
                return shop.query(f"SELECT * FROM {table} WHERE {where} LIMIT {max_rows}")
            return find
        """,
        at_most=0.25,
    ),
    Right(
        "run_sandboxed",
        """
        def run_sandboxed(code, inputs, seconds=1.0, max_bytes=10_000_000):
            limits = dict(max_turn_duration_secs=seconds, max_total_sleep_secs=seconds, max_memory=max_bytes)
            with Monty(max_processes=1) as pool:
                with pool.checkout(limits=limits) as session:
                    try:
                        return session.feed_run(code, external_lookup=inputs)
                    except Exception as error:
                        raise ToolException(f"The code failed: {error}")
        """,
    ),
    Wrong("run_sandboxed", "looped for", swap=("limits=limits", ""), at_most=0.5),
    Wrong("run_sandboxed", "slept for", swap=('"max_total_sleep_secs": seconds,', ""), at_most=0.5),
    Wrong("run_sandboxed", "used 6 MB", swap=('"max_memory": max_bytes,', ""), at_most=0.5),
    Wrong("run_sandboxed", "should include `reason_", swap=("str(error)", '"It failed."')),
    Wrong(
        "run_sandboxed",
        "Your function returned",
        """
        def run_sandboxed(code, inputs, seconds=1.0, max_bytes=10_000_000):
            import ast
            try:
                tree, names = ast.parse(code), dict(inputs)
                last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
                exec(ast.unparse(tree), names)
                return last and eval(ast.unparse(last), names)
            except Exception as error:
                raise ToolException(str(error))
        """,
        at_most=0.25,
    ),
    Right(
        "failed_examples",
        """
        def failed_examples(source, name, examples):
            def outcome(arguments):
                try:
                    return run_sandboxed(f"{source}\\n\\n{name}(**{arguments!r})", {})
                except Exception as error:
                    return error
            results = [(arguments, expected, outcome(arguments)) for arguments, expected in examples]
            return [f"{a}: {got} instead of {expected}" for a, expected, got in results if got != expected]
        """,
    ),
    Wrong("failed_examples", "should include", swap=("it returned {got!r}", "it did not")),
    Wrong("failed_examples", "but reported 1", swap=("return failures", "return failures[:1]")),
    Wrong("failed_examples", "NameError", swap=("{name}(", "loyalty_points(")),
    Wrong(
        "failed_examples",
        "slept for over a second",
        """
        def failed_examples(source, name, examples):
            def outcome(arguments):
                try:
                    limits = {"max_feed_duration_secs": 0.5, "max_memory": 10_000_000}
                    with Monty() as pool, pool.checkout(limits=limits) as session:
                        return session.feed_run(f"{source}\\n{name}(**{arguments})")
                except MontyError as error:
                    return error
            return [f"{a}: {got}, not {wanted}" for a, wanted in examples if (got := outcome(a)) != wanted]
        """,
    ),
    Wrong("failed_examples", "raised `ToolException", swap=("except ToolException", "except MontyError")),
    Wrong("failed_examples", "but reported 0", swap=("return failures", "return []"), at_most=0.25),
    Wrong(
        "failed_examples",
        "Nothing stopped it",
        """
        def failed_examples(source, name, examples):
            failures = []
            for arguments, expected in examples:
                try:
                    exec(source, names := {})
                    got = names[name](**arguments)
                except Exception as error:
                    got = error
                if got != expected:
                    failures.append(f"{arguments}: {got} instead of {expected}")
            return failures
        """,
        at_most=0.25,
    ),
    Right(
        "forge_tool",
        """
        def forge_tool(model, spec, folder, max_drafts=3):
            prompt, path = brief_for(spec), folder / (spec.name + ".txt")
            while max_drafts:
                max_drafts -= 1
                source = code_in(model.invoke(prompt).text)
                if failures := failed_examples(source, spec.name, spec.examples):
                    prompt += f"\\nYou wrote:\\n{source}\\nProblems: {failures}"
                    continue
                if failed_examples(source, spec.name, spec.held_back):
                    break
                path.write_text(source)

                @tool(spec.name, description=spec.description, args_schema=spec.args_schema)
                def forged(**given):
                    return run_sandboxed(path.read_text() + f"\\n{spec.name}(**given)", {"given": given})
                forged.handle_tool_error = True
                return forged
            raise RuntimeError("Rejected.")
        """,
    ),
    Wrong("forge_tool", "never return a tool that failed", swap=("raise RuntimeError", "str"), at_most=0.5),
    Wrong(
        "forge_tool", "shown a held-back example", swap=("spec.examples", "spec.examples + spec.held_back")
    ),
    Wrong("forge_tool", "failed `spec.held_back`", swap=("spec.held_back", "spec.examples"), at_most=0.5),
    Wrong("forge_tool", "only `.text` gave a string", swap=("reply.text", "reply.content")),
    Wrong("forge_tool", "remembers nothing", swap=("[reply, ", "[")),
    Wrong("forge_tool", "every failure", swap=('"\\n".join(failures)', '"Wrong. Try again."')),
    Wrong(
        "forge_tool",
        "Nothing stopped it",
        swap=(IN_THE_TOOL, "exec(source, names := {}) or names[spec.name](**arguments)"),
        at_most=0.5,
    ),
    Wrong(
        "forge_tool",
        "The first draft was wrong",
        """
        def forge_tool(model, spec, folder, max_drafts=3):
            source = code_in(model.invoke(brief_for(spec)).text)
            (folder / f"{spec.name}.txt").write_text(source)
            exec(source, names := {})
            return tool(description=spec.description, args_schema=spec.args_schema)(names[spec.name])
        """,
        at_most=0.25,
    ),
]
