"""A hundred and fifteen solved lessons, each edited the way that students edit notebooks.

Each is meant to run from top to bottom, going on after a cell that raises. An edit finds its cell by a
piece of text that is in that code cell alone, and fails if the lesson no longer has that text.
"""

import re
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, partial
from textwrap import indent

from tests.commands import LOOP, code_cell, solved


@dataclass
class Edited:
    lesson: str
    notebook: dict
    files: dict[str, str] = field(default_factory=dict)
    language: str = "en"
    edits: tuple = ()


@cache
def finished(lesson, language):
    """The solved lesson, without the authors' markers, which no student has."""
    notebook = solved(lesson, language)
    for cell in notebook["cells"]:
        cell["source"] = re.sub(r"(?m)^ *# (\w+ SOLUTION|STARTER:).*\n?", "", cell["source"]).strip()
    return notebook


def edited(lesson, *edits, language="en", files=()):
    notebook = deepcopy(finished(lesson, language))
    for edit in edits:
        edit(notebook["cells"])
    return Edited(lesson, notebook, dict(files), language, edits)


def find(cells, text):
    found = [i for i, cell in enumerate(cells) if cell["cell_type"] == "code" and text in cell["source"]]
    assert len(found) == 1, f"{text!r} is in {len(found)} cells"
    return found[0]


def step(function):
    """Supplies `cells` later, so that the table can leave it out."""
    return lambda *arguments: lambda cells: function(cells, *arguments)


@step
def change(cells, where, how):
    cell = cells[find(cells, where)]
    source = how(cell["source"])
    assert source != cell["source"], f"Nothing changed in the cell with {where!r}"
    cell["source"] = source


@step
def everywhere(cells, pattern, new):
    matched = [cell for cell in cells if cell["cell_type"] == "code" and re.search(pattern, cell["source"])]
    assert matched, f"{pattern!r} is in no cell"
    for cell in matched:
        cell["source"] = re.sub(pattern, new, cell["source"])


@step
def before(cells, where, *sources):
    at = find(cells, where)
    cells[at:at] = map(code_cell, sources)


@step
def after(cells, where, *sources):
    at = find(cells, where) + 1
    cells[at:at] = map(code_cell, sources)


@step
def delete(cells, *wheres):
    for where in wheres:
        del cells[find(cells, where)]


@step
def keep_only(cells, wanted):
    cells[:] = filter(wanted, cells)


@step
def move_above(cells, where, other):
    cell = cells.pop(find(cells, where))
    cells.insert(find(cells, other), cell)


@step
def merge(cells, first, last):
    start, stop = find(cells, first), find(cells, last) + 1
    assert start + 1 < stop
    cells[start]["source"] = "\n\n".join(c["source"] for c in cells[start:stop] if c["cell_type"] == "code")
    del cells[start + 1 : stop]


@step
def split_at(cells, text):
    at = find(cells, text)
    cells[at]["source"], _, rest = cells[at]["source"].partition(text)
    cells.insert(at + 1, code_cell(text + rest))


@step
def copy_below(cells, where, other):
    cells.insert(find(cells, other) + 1, code_cell(cells[find(cells, where)]["source"]))


@step
def retype(cells, where, kind):
    cell = cells[find(cells, where)]
    cell["cell_type"] = kind
    del cell["outputs"], cell["execution_count"]


@step
def set_metadata(cells, where, metadata):
    cells[find(cells, where)]["metadata"] = metadata


def swap(old, new, where=None):
    return change(where or old, lambda source: source.replace(old, new))


def top(where, text):
    return change(where, lambda source: f"{text}\n{source}")


def bottom(where, text):
    return change(where, lambda source: f"{source}\n\n{text}")


def rewrite(where, source):
    return change(where, lambda _: source)


def under(header, where, prefix="    "):
    return change(where, lambda source: f"{header}\n{indent(source, prefix)}")


def first_line(where, text):
    """Starts the body of the function whose `def` line begins with `where`."""
    line = re.compile(re.escape(where) + r".*:\n")
    return change(where, lambda source: line.sub(lambda m: f"{m[0]}{indent(text, '    ')}\n", source, 1))


start = partial(edited, "00_start_here")
loop = partial(edited, LOOP)
design = partial(edited, "02_designing_tools")
graph = partial(edited, "03_langgraph_agent")
choice = partial(edited, "04_tool_choice")
dynamic = partial(edited, "05_dynamic_tools")
prompts = partial(edited, "06_dynamic_prompts")
safety = partial(edited, "08_stateful_safety")
retry = partial(edited, "09_validation_and_retry")
evals = partial(edited, "11_evaluating_agents")

IMPORTS, END = "which_model()", "progress()"
SHIP, CALL, ALL = "def shipping_cost", "def answer_call", "def answer_all"
RUN, BAD = "def run_tool_loop", "def answer_malformed"
PRICE = "4 + 1.5 * weight_kg"
EACH = "[answer_call(tool_call, tools) for tool_call in reply.tool_calls]"

EDITED: dict[str, Edited] = {
    # Lesson 01: debugging and experiments.
    "debugging prints and asserts": loop(
        first_line(CALL, 'print(f"{tool_call=}")\nassert "id" in tool_call'),
        bottom(SHIP, 'assert shipping_cost.invoke({"weight_kg": 2}) == 7'),
    ),
    "experiments that raise below the answers": loop(
        bottom(SHIP, "shipping_cost(2)"),
        bottom(CALL, "answer_call({}, tools)"),
        after(RUN, "run_tool_loop()"),
    ),
    "an experiment that raises above an answer": loop(top(BAD, "print(reply.tool_calls[0])")),
    "a debugging print of a demonstration variable": loop(
        first_line(ALL, "print(len(results), first_result)")
    ),
    "a debugging print of a deleted variable": loop(
        first_line(BAD, "print(broken)"), after(END, "del broken")
    ),
    "a cell that exits to stop the run": loop(before(ALL, "import sys\nsys.exit('stop here')")),
    "an interrupt raised on purpose": loop(after(CALL, "raise KeyboardInterrupt"), swap("4 + 1.5", "4 + 15")),
    "a very long printout": loop(bottom(CALL, "for i in range(20000):\n    print(i, 'is it working?')")),
    "unit tests in a cell": loop(
        after(
            ALL,
            "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        assert answer_all",
        ),
        before(END, "unittest.main(argv=[''])"),
    ),
    # Magics and the shell.
    "answers under timing magics": loop(top(CALL, "%%time"), bottom(ALL, "%time answer_all(reply, tools)")),
    "an answer under timeit is never kept": loop(top(BAD, "%%timeit -n 1 -r 1")),
    "captured output": loop(top(IMPORTS, "%%capture"), top(RUN, "%%capture out"), after(RUN, "out.show()")),
    "a cell magic below a comment": loop(top(RUN, "# how slow is it?\n%%time")),
    "a constant from a timed assignment": loop(
        before(SHIP, "%time BASE = 2 + 2", "RATE = %time 3 / 2"), swap(PRICE, "BASE + RATE * weight_kg")
    ),
    "shell escapes": loop(
        top(IMPORTS, "!echo hello"), top(CALL, "here = !pwd"), first_line(BAD, "!echo debug")
    ),
    "help with question marks": loop(
        top(SHIP, "tool?"), bottom(CALL, "ToolMessage??"), before(ALL, "?reply")
    ),
    "magics without the percent sign": loop(before(SHIP, "pwd", "ls -l", "who"), top(ALL, "%xmode Plain")),
    "a rate kept in the environment": loop(
        before(SHIP, "%env SHIP_RATE=1.5", "import os"), swap("4 + 1.5", '4 + float(os.environ["SHIP_RATE"])')
    ),
    "a reset halfway and the imports again": loop(before(CALL, "%reset -f"), copy_below(IMPORTS, "%reset")),
    "an answer run from a script": loop(
        rewrite(ALL, "%run -i my_answer.py"),
        files={"my_answer.py": f"{ALL}(reply, tools):\n    return {EACH}\n"},
    ),
    "a constant from the last output": loop(
        before(SHIP, "3 / 2", "RATE = _"), swap(PRICE, "4 + RATE * weight_kg")
    ),
    "display and rich output without an import": loop(
        first_line(ALL, "display(reply.tool_calls)"), before(ALL, "%%html\n<b>My notes</b>")
    ),
    # Cells rearranged.
    "the whole lesson in one cell": loop(merge(IMPORTS, END)),
    "merged cells with an error in the middle": loop(bottom(ALL, "answer_all(reply)"), merge(CALL, RUN)),
    "imports split and an answer duplicated": loop(
        split_at("from shared import call"), copy_below(CALL, END)
    ),
    "a function split across two cells": loop(split_at("    raise RuntimeError")),
    "a decorator left in the cell above": loop(split_at(SHIP)),
    "answers in reverse order": loop(move_above(ALL, CALL), move_above(RUN, ALL), move_above(BAD, RUN)),
    "answers moved above the imports": loop(move_above(SHIP, IMPORTS), move_above(CALL, IMPORTS)),
    "only the imports and answers kept": loop(
        keep_only(
            lambda c: c["cell_type"] == "code" and re.search(r"import |def (ship|ans|run)", c["source"])
        )
    ),
    "answers turned into markdown and raw text": loop(retype(BAD, "markdown"), retype(SHIP, "raw")),
    "demonstrations edited until they fail": loop(
        swap("[multiply, exponentiate, add]", "[multiply, exponentiate, add, divide]"),
        swap("model = get_model()", "model = get_model"),
    ),
    # Pasting and typing.
    "pasted interpreter prompts": loop(
        rewrite(ALL, f">>> {ALL}(reply, tools):\n...     return {EACH}"),
        change(BAD, lambda source: "In [7]: " + source.replace("\n", "\n   ...: ")),
    ),
    "tabs and windows line ends": loop(everywhere("    ", "\t"), everywhere("\n", "\r\n")),
    "tabs mixed with spaces": loop(swap("        messages += answer_all", "\tmessages += answer_all")),
    "a whole cell indented": loop(change(CALL, lambda source: indent(source, "  "))),
    "code fences pasted from a chat": loop(top(BAD, "```python"), bottom(BAD, "```")),
    "a syntax error in a scratch cell": loop(
        before(CALL, "print 'hello'", "this is where I got stuck :(", "")
    ),
    # Names and imports.
    "imports aliased and moved into functions": loop(
        swap("import HumanMessage, ToolMessage", "import ToolMessage as TM"),
        everywhere(r"\bToolMessage\(", "TM("),
        first_line(RUN, "from langchain.messages import HumanMessage"),
    ),
    "star imports in the last cell": loop(
        swap("from langchain.messages import HumanMessage, ToolMessage\n", ""),
        after(END, "from langchain_core.messages import *"),
    ),
    "a builtin shadowed by a later cell": loop(after(END, "range = (0, 100)\nprint(range)")),
    "a builtin shadowed and restored": loop(
        before(CALL, "str = 'hello'\nlist = [1, 2]"), after(BAD, "del str"), after(END, "check = True")
    ),
    "an answer under a misspelt name": loop(swap(ALL, "def anwser_all")),
    "a global list shared between answers": loop(
        first_line(CALL, "global calls_made\ncalls_made += 1\nSEEN.append(tool_call)"),
        first_line(ALL, "SEEN.clear()"),
        bottom("tools = [multiply", "SEEN = []\ncalls_made = 0"),
    ),
    "a conversation that is never emptied": loop(
        swap("max_turns=5)", "max_turns=5, messages=[])"),
        swap("messages = [HumanMessage(question)]", "messages.append(HumanMessage(question))"),
    ),
    "rates filled in through another name": loop(
        before(
            SHIP, "RATES = {}", "mine = RATES", "for k, v in [('base', 4), ('kg', 1.5)]:\n    mine[k] = v"
        ),
        swap(PRICE, "RATES['base'] + RATES['kg'] * weight_kg"),
    ),
    "rates written to a file and read back": loop(
        before(SHIP, "import json\nwith open('rates.json', 'w') as f:\n    json.dump([4, 1.5], f)"),
        top(SHIP, "with open('rates.json') as saved:\n    base, rate = json.load(saved)"),
        swap(PRICE, "base + rate * weight_kg"),
    ),
    # Other styles of Python.
    "a main guard and top level await": loop(
        under('if __name__ == "__main__":', ALL),
        top(SHIP, 'RATE = await multiply.ainvoke({"a": 3, "b": 0.5})'),
        swap(PRICE, "4 + RATE * weight_kg"),
    ),
    "a pool of threads left open": loop(
        before(CALL, "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(2)"),
        swap(EACH, "list(pool.map(lambda c: answer_call(c, tools), reply.tool_calls))"),
    ),
    "spanish with accented names": loop(
        everywhere(r"\bcall_id\b", "número"),
        before(SHIP, "tarifa_por_kg = año = 1.5  # ¿€? 📦"),
        swap(PRICE, "4 + año * weight_kg"),
        language="es",
    ),
    "spanish with a decimal comma": loop(swap("4 + 1.5", "4 + 1,5"), top(CALL, "%%time"), language="es"),
    # Lesson 00.
    "a lambda and a partial": start(
        rewrite("def final_answer", 'final_answer = lambda r, at: r["messages"][at].text'),
        before("def ask", "from functools import partial\nfinal_answer = partial(final_answer, at=-1)"),
    ),
    "print in place of return": start(swap("return final_answer(result)", "print(final_answer(result))")),
    "a parameter ignored for the global": start(swap("def final_answer(result)", "def final_answer(res)")),
    "spanish with curly quotes": start(
        swap('{"messages": question}', "{“messages”: question}"), language="es"
    ),
    "spanish without its language line": start(
        swap('set_language("es")', ""), bottom("def ask", 'ask(agent, "¡Hola!");'), language="es"
    ),
    # Lesson 02.
    "the server cells deleted": design(delete("server = LoopbackServer")),
    "the key cell deleted and the key pasted": design(
        delete('os.environ["ALMANAC_API_KEY"] = '),
        swap('os.environ["ALMANAC_API_KEY"]', "API_KEY", "def make_stock_tool"),
    ),
    "postponed annotations and a type alias": design(
        swap('reason: Literal["faulty", "wrong_item", "unwanted"]', "reason: Reason"),
        before("class ReturnRequest", 'Reason = Literal["faulty", "wrong_item", "unwanted"]'),
        top(IMPORTS, "from __future__ import annotations"),
    ),
    "an imported function overwritten by a result": design(
        before(END, 'quote = quote_delivery.invoke({"postcode": "28013", "speed": "express"})')
    ),
    "an operator registered in a later cell": design(
        swap("        ast.Div: operator.truediv,", "        **EXTRA,"),
        before("def safe_calculate", "EXTRA = {}"),
        after(
            "def safe_calculate", "def allow(op, f):\n    EXTRA[op] = f", "allow(ast.Div, operator.truediv)"
        ),
    ),
    "a model extended by a subclass": design(
        swap("class ReturnRequest(BaseModel)", "class Draft(BaseModel)"),
        after("class Draft", "class ReturnRequest(Draft):\n    pass", "ReturnRequest(order_id='oops')"),
    ),
    # Lesson 03.
    "a graph constant overwritten by a timer": graph(before(END, "import time\nSTART = time.time()")),
    "a demonstration router replaced by the answer": graph(
        everywhere(r'"model", tools_condition\)', '"model", route_after_model, ["tools", END])'),
        swap("import ToolNode, tools_condition", "import ToolNode"),
    ),
    "type hints that were never imported": graph(
        swap(
            "def trim_history(messages, limit)", "def trim_history(messages: List[BaseMessage], limit: int)"
        ),
        swap("def route_after_model(state)", "def route_after_model(state: MessagesState) -> str"),
    ),
    "a stream printed as it comes": graph(
        swap("yield piece.text", 'print(piece.text, end="", flush=True)\n            yield piece.text'),
        bottom("def stream_reply", 'pieces = stream_reply(graph, "Hello")\nnext(pieces)\npieces[0]'),
        delete('impatient, tools).invoke({"messages": "Tell me'),
    ),
    "an answer made async": graph(
        swap("def chat_in_thread", "async def chat_in_thread"),
        swap(
            'agent.invoke({"messages": question}, config)',
            '(await agent.ainvoke({"messages": question}, config))',
        ),
    ),
    "a default argument from a variable that changes": graph(
        swap("question, max_turns=5)", "question, max_turns=n)"),
        before("def chat_in_thread", "n = 5"),
        after("def chat_in_thread", "n = 'done'"),
    ),
    # Lesson 04.
    "an answer switched off with quotes": choice(
        top("def force_first_call", "'''"), bottom("def force_first_call", "'''")
    ),
    "an answer as a bound method": choice(
        swap("def kept_to_choice(reply", "def kept(self, reply"),
        under("class Rules:", "def kept(self"),
        after("class Rules:", "kept_to_choice = Rules().kept"),
    ),
    "demonstration middleware used in an answer": choice(
        swap("return force", "return always_choose(tool_name)"), bottom("def force_first_call", "%whos")
    ),
    "spanish with every check commented out": choice(
        everywhere(r"(?m)^(check|progress)\(", r"# \1("),
        keep_only(lambda cell: cell["cell_type"] == "code"),
        language="es",
    ),
    "warnings silenced and a guarded import": choice(
        bottom(IMPORTS, "import warnings\nwarnings.filterwarnings('ignore')"),
        before(
            "def extract_form", "try:\n    import my_json as js\nexcept ImportError:\n    import json as js"
        ),
        swap(
            "form.model_validate(reply.tool_calls[0]",
            "form.parse_obj(js.loads(js.dumps(reply.tool_calls))[0]",
        ),
    ),
    # Lesson 05.
    "a demonstration table extended for an answer": dynamic(
        swap('{"viewer": {"search"}, "editor": {"search", "create_note"}}', "ROLE_TOOLS"),
        before(
            "def offer_by_editor", 'ROLE_TOOLS.update(viewer={"search"}, editor={"search", "create_note"})'
        ),
    ),
    "a dataclass renamed and frozen": dynamic(
        swap("@dataclass\nclass Customer", "@dataclass(frozen=True, slots=True)\nclass Customer"),
        everywhere(r"\bCustomer\b", "Shopper"),
        swap("ToolRuntime[Shopper]", '"ToolRuntime[Shopper]"', "def list_my_orders"),
    ),
    "a dataclass moved below its use": dynamic(move_above("class Customer", END)),
    "a method attached to a class later": dynamic(
        before("def has_searched", "class Util:\n    pass"),
        after("def has_searched", "Util.searched = staticmethod(has_searched)"),
        swap("or has_searched(", "or Util.searched("),
    ),
    "half finished with a todo left in": dynamic(
        swap("return RoleGate()", "todo()"),
        rewrite("def tools_for_keys", "def tools_for_keys(keys, apis):\n    ..."),
    ),
    # Lesson 06.
    "a cached answer with a doctest": prompts(
        first_line("def part_of_day", '"""\n>>> part_of_day(7)\n\'morning\'\n"""'),
        top("def part_of_day", "import functools\n\n@functools.cache"),
        after("def part_of_day", "import doctest\ndoctest.testmod()"),
    ),
    "a demonstration function loosened": prompts(
        rewrite("def looks_like", "looks_like_a_name = lambda text: True")
    ),
    "demonstration functions renamed": prompts(
        everywhere("looks_like_a_name", "名前か"), everywhere("offer_by_role", "_gate"), split_at("def _gate")
    ),
    "a lookup table built by a loop": prompts(
        before("def part_of_day", 'HOURS = ["night"] * 24'),
        before(
            "def part_of_day",
            'for h in range(6, 22):\n    HOURS[h] = ["morning", "afternoon", "evening"][h // 6 - 1]',
        ),
        rewrite("def part_of_day", "part_of_day = lambda hour: HOURS[hour]"),
    ),
    "a percent sign and a bang inside a string": prompts(
        first_line(
            "def tools_prompt",
            'notes = """\n%time this later\n!important\nwhy?\n"""\nodd = (len(notes)\n% 2)',
        ),
        top("def connections_prompt", "# -*- coding: latin-1 -*-\n# café"),
    ),
    "a separator saved with pickle": prompts(
        after(IMPORTS, "import pickle, pathlib", "pathlib.Path('sep.pkl').write_bytes(pickle.dumps(', '))"),
        swap('", ".join', "pickle.loads(pathlib.Path('sep.pkl').read_bytes()).join", "def tools_prompt"),
    ),
    # Lesson 08.
    "a change of folder and a log file": safety(
        after(IMPORTS, "Path('scratch/logs').mkdir(parents=True, exist_ok=True)", "%cd scratch"),
        first_line(
            "def refund_once", "with open('logs/refunds.txt', 'a') as f:\n    print(order_id, file=f)"
        ),
    ),
    "a connection left open and a module aliased": safety(
        everywhere(r"\bsqlite3\.", "sq."),
        swap("import sqlite3", "import sqlite3 as sq"),
        top(
            "def read_only_query", "peek = sq.connect(shop.path)\nprint(peek.execute('SELECT 1').fetchall())"
        ),
    ),
    "a forgotten commit": safety(swap("        db.commit()\n", ""), top("def write_or_roll_back", "%%time")),
    "an answer wrapped in try": safety(
        under("try:", "def approval_rules"),
        bottom("def approval_rules", "    approval_rules()\nexcept TypeError as e:\n    print(e)"),
    ),
    "an import hidden in a demonstration that fails": safety(
        swap("from itertools import islice\n", ""),
        top("victim = Shop()", "from itertools import islice"),
        bottom("victim = Shop()", "victim.rows('no_such_table')"),
    ),
    # Lesson 09.
    "a logger set up after the answer that uses it": retry(
        first_line("def call_with_retry", 'log.info("%d attempts", attempts)'),
        bottom(IMPORTS, "logging.basicConfig(filename='debug.log', level=logging.INFO)"),
    ),
    "a constant changed by a later experiment": retry(
        swap("in (429, 500, 502, 503, 504)", "in RETRY"),
        top("def worth_retrying", "RETRY = {429, 500, 502, 503, 504}"),
        before(END, "RETRY.add(404)  # what happens now?"),
    ),
    "a server stopped too early": retry(
        before("class StockQuote", "client.close()\nserver.stop()"), delete('api.misbehave("slow")')
    ),
    "a tracing decorator and a background thread": retry(
        before("def worth_retrying", "def traced(f):\n    return lambda *a, **k: print(a) or f(*a, **k)"),
        top("def fresh_or_cached", "@traced"),
        after("def fresh_or_cached", "import threading\nthreading.Timer(0.2, print, ['tick']).start()"),
    ),
    "a model with a mistyped field": retry(
        swap('currency: Literal["EUR", "USD"]', "currency: Literal[EUR, USD]"), after(END, "%tb")
    ),
    "status codes written by the shell": retry(
        before("def worth_retrying", "!echo 429 500 502 503 504 > codes.txt"),
        top("def worth_retrying", "CODES = [int(code) for code in open('codes.txt').read().split()]"),
        swap("in (429, 500, 502, 503, 504)", "in CODES"),
    ),
    # Lesson 11.
    "a function defined in a failing cell": evals(
        bottom("def calls_in", "calls_in(good)[5]"), top("def numbers_in", "import pprint; pp = pprint.pp")
    ),
    "a module name reused as a loop variable": evals(before(END, "for re in results:\n    print(re)")),
    "answers picked by name from globals": evals(
        swap("def stays_in_budget", "def budget_v2"),
        after("def budget_v2", 'VERSION = 2\nglobals()["stays_in_budget"] = globals()[f"budget_v{VERSION}"]'),
    ),
    "a draft and then the finished answer": evals(
        before("def find_regressions", "def find_regressions(before, after):\n    return []  # first try"),
        before("def invents_no_number", "def invents_no_number(messages, example)\n    given ="),
    ),
    "spanish with an answer deleted by name": evals(
        before(END, "del uses_right_tools"), merge("def calls_in", "def uses_right_arguments"), language="es"
    ),
    # Honest mistakes in an answer.
    "a return indented into its loop": loop(
        swap(
            f"return {EACH}",
            "answers = []\n    for c in reply.tool_calls:\n"
            "        answers.append(answer_call(c, tools))\n        return answers",
        )
    ),
    "a condition that is always true": choice(
        swap('tool_choice == "auto"', 'tool_choice == "auto" or "any"')
    ),
    "a string without its f prefix": prompts(swap('f"{base}\\nYour tools', '"{base}\\nYour tools')),
    "a caret for a power": retry(swap("base_delay * 2**attempt", "base_delay * (2 ^ attempt)")),
    "the result of sorting in place returned": evals(
        swap("return sorted(", "return list(", "def find_regressions"),
        change("def find_regressions", lambda source: f"{source}.sort()"),
    ),
    # Habits and editors that leave the answers right.
    "colab form fields": loop(
        top(SHIP, '#@title Shipping { display-mode: "form" }\nrate = 1.5  #@param {type:"number"}'),
        swap(PRICE, "4 + rate * weight_kg"),
        set_metadata(SHIP, {"cellView": "form", "id": "x7Qp2LmN0aBc"}),
    ),
    "answers collapsed, locked and tagged": graph(
        set_metadata("def route_after_model", {"jupyter": {"source_hidden": True}, "collapsed": True}),
        set_metadata("def stream_reply", {"editable": False, "deletable": False}),
        set_metadata("def trim_history", {"tags": ["todo", "ask-in-class"], "scrolled": True}),
    ),
    "autoreload switched on out of habit": dynamic(before(IMPORTS, "%load_ext autoreload\n%autoreload 2")),
    "the checks gathered in one loop": start(
        delete('check("final_answer")', 'check("ask")'),
        before(END, 'for exercise in ["final_answer", "ask"]:\n    hint(exercise)\n    check(exercise)'),
    ),
    "a tool made by calling the decorator": loop(
        swap(f"@tool\n{SHIP}", SHIP), after(SHIP, "shipping_cost = tool(shipping_cost)")
    ),
    "an enum and a match statement": choice(
        before(
            "def kept_to_choice",
            'import enum\nclass Mode(enum.StrEnum):\n    AUTO = "auto"\n    NONE = "none"\n    ANY = "any"',
        ),
        swap(
            '    if tool_choice == "auto":\n        return True\n'
            '    if tool_choice == "none":\n        return not called\n'
            '    if tool_choice == "any":\n        return bool(called)\n',
            "    match tool_choice:\n        case Mode.AUTO:\n            return True\n"
            "        case Mode.NONE:\n            return not called\n"
            "        case Mode.ANY:\n            return bool(called)\n",
        ),
    ),
    "an answer that calls itself": retry(
        rewrite(
            "def call_with_retry",
            "def call_with_retry(fn, attempts, base_delay, sleep):\n    try:\n        return fn()\n"
            "    except (TimeoutError, ConnectionError):\n        if attempts <= 1:\n            raise\n"
            "    sleep(base_delay)\n    return call_with_retry(fn, attempts - 1, base_delay * 2, sleep)",
        )
    ),
    "a context manager of the student's own": safety(
        before(
            "def write_or_roll_back",
            "from contextlib import contextmanager\n\n@contextmanager\ndef opened(path):\n"
            "    db = sqlite3.connect(path)\n    try:\n        yield db\n    finally:\n        db.close()",
        ),
        swap("closing(sqlite3.connect(db_path))", "opened(db_path)", "def write_or_roll_back"),
    ),
    "limits set with semicolons, a backslash and a walrus": design(
        before("class ReturnRequest", "FEWEST = 1; USUAL = \\\n    FEWEST; print(MOST := 10);"),
        swap("default=1, ge=1, le=10", "default=USUAL, ge=FEWEST, le=MOST", "class ReturnRequest"),
    ),
    "an old attempt kept under if false": evals(
        bottom(
            "def uses_right_tools",
            "if False:  # my first try\n    def uses_right_tools(messages, example):\n"
            '        return calls_in(messages) == example["calls"]',
        )
    ),
}
