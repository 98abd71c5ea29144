"""What crosses between a private case and an answer, and what the trusted side refuses."""

import asyncio
import contextlib
import copy
import inspect
import json
import operator
import pickle
import random
import runpy
import sqlite3
import threading
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from functools import partial
from http import HTTPStatus
from multiprocessing import Pipe
from types import SimpleNamespace
from typing import NamedTuple, get_type_hints
from zoneinfo import ZoneInfo

import httpx2
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool, ToolException, tool
from langgraph.types import Command
from pydantic import ValidationError

from course.crossing import link
from course.crossing.answer_side import AnswerSide
from course.crossing.authors import INSTRUCTOR_S
from course.crossing.case_side import CaseSide
from course.crossing.link import CannotCross, LinkLost
from course.crossing.patches import Patches
from course.crossing.watch import Watch, contents_of
from shared.catalogue import COURSE
from shared.checking import Trial, run_exercise
from shared.checking.trial import Failure
from shared.models import call, scripted_model, sent
from shared.rigs.spies import Spy
from tests.answers import Right, Wrong, answers_of, run_cell, solved_namespace
from tests.commands import each_lesson_weekly_but, save


def linked(namespace):
    ours, theirs = Pipe()
    threading.Thread(target=AnswerSide(theirs, namespace).link.listen, daemon=True).start()
    return CaseSide(ours)


def handle_to(answer):
    return linked({"answer": answer}).answer("answer")


COPY = handle_to(lambda value: pickle.loads(pickle.dumps(value)))
LEAVES = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(), st.binary()),
    *(st.dates(), st.datetimes(), st.timedeltas(), st.fractions(), st.decimals(allow_nan=False)),
)


def nested(inner):
    return st.one_of(
        st.lists(inner), st.lists(inner).map(tuple), st.dictionaries(LEAVES, inner), st.sets(LEAVES)
    )


@seed(0)
@settings(max_examples=40, deadline=None, database=None)
@given(st.recursive(LEAVES, nested, max_leaves=8))
def test_data_comes_back_as_it_went(value):
    copied = COPY(value)
    assert copied == value and type(copied) is type(value)


@pytest.mark.parametrize(
    "value",
    [
        datetime(2027, 3, 1, 9, tzinfo=ZoneInfo("Europe/Oslo")),
        datetime(2027, 3, 1, tzinfo=UTC),
        [date(2027, 1, 1), timedelta(-1, 5), Decimal("1.10"), Fraction(1, 3), "\ud83d", float("inf")],
        AIMessage("", tool_calls=[{"name": "a", "args": {"b": [1]}, "id": "1"}]),
        Command(update={"messages": [ToolMessage("no", tool_call_id="1", status="error")]}, goto="end"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_so_do_times_and_messages(value):
    assert repr(COPY(value)) == repr(value)


def test_a_named_tuple_keeps_its_names():
    pair = handle_to(lambda: namedtuple("Pair", "left right")(1, 2))()
    assert (pair, pair.right) == ((1, 2), 2)


def test_changes_are_copied_back_even_by_a_later_call():
    def keeper(log, account):
        def note(step):
            log.append(entry := {"status": "begun"})
            step()
            entry["status"], account.balance = "done", account.balance - 1

        return note

    log, account, seen = [], SimpleNamespace(balance=5), []
    note = handle_to(keeper)(log, account)
    account.balance = 9
    note(lambda: seen.append(repr(log)))
    assert (seen, log, account.balance) == (["[{'status': 'begun'}]"], [{"status": "done"}], 8)


def test_a_list_that_two_answers_share_is_up_to_date_for_each():
    kept = []
    side = linked({"add": lambda item: kept.append(item) or kept})
    assert side.answer("add")(1) == [1]
    add = side.answer("add")
    seen = add(2)
    add(3)
    assert seen == [1, 2, 3]


def test_the_watch_finds_just_the_containers_that_changed():
    rng, watch, values = random.Random(0), Watch(), [0, 1, True, "a"]
    containers = [kind() for kind in (list, list, dict, dict, deque, list)]
    for number, container in enumerate(containers):
        watch.note(number, container, [])
    for _step in range(500):
        before = list(map(repr, containers))
        for container in rng.sample(containers, rng.randrange(3)):
            if isinstance(container, dict):
                container[rng.choice("ab")] = rng.choice(values)
            elif container and rng.random() < 0.6:
                rng.choice([container.pop, container.reverse])()
            else:
                container.append(rng.choice(values))
        changed = [number for number, one in enumerate(containers) if repr(one) != before[number]]
        assert watch.changes() == [(number, contents_of(containers[number])) for number in changed]


def test_the_watch_sees_an_item_move_to_the_next_container():
    watch, left, right = Watch(), ["a"], []
    watch.note(0, left, ["a"])
    watch.note(1, right, [])
    right.append(left.pop())
    assert watch.changes() == [(0, []), (1, ["a"])]


INSTRUCTORS_CLASSES = """
from dataclasses import dataclass

@dataclass
class Order:
    price: int
    count: int

    @property
    def total(self):
        return self.price * self.count

class Store:
    def __init__(self):
        self.stock, self.events, self._secret = {"cable": 2}, [], 7
    def __contains__(self, name):
        return name in self.stock
    def __enter__(self):
        return self
    def __exit__(self, kind, error, traceback):
        self.events.append(bool(kind))
    def take(self, name):
        self.stock[name] -= 1
"""


def test_the_instructor_s_own_objects_serve_any_ordinary_use(tmp_path):
    classes = runpy.run_path(save(tmp_path / "cases.py", INSTRUCTORS_CLASSES.encode()))

    def answer(order, store):
        with store as opened:
            opened.take("cable")
        order.count, store.note = 5, "seen"
        return (
            asdict(replace(order, price=1)),
            order.total,
            "cable" in store,
            store.stock,
            hasattr(store, "_secret"),
        )

    order, store = classes["Order"](3, 2), classes["Store"]()
    assert handle_to(answer)(order, store) == ({"price": 1, "count": 5}, 15, True, {"cable": 1}, False)
    assert (order.count, store.note, store.events) == (5, "seen", [False])


def test_a_lent_tool_can_be_run_in_every_way():
    @tool
    def double(a: int) -> int:
        """Double it."""
        return 2 * a

    def answer(one):
        asked = {"type": "tool_call", "name": one.name, "args": {"a": 4}, "id": "1"}
        ways = one.invoke({"a": 1}), one.run({"a": 2}), one.func(a=3), one.invoke(asked).text
        return *ways, asyncio.run(one.arun({"a": 5})), list(one.args)

    assert handle_to(answer)(double) == answer(double)


def test_a_lent_tool_has_the_callbacks_and_error_handling_that_the_answer_gives_it():
    async def answer(one):
        one = one.model_copy(update={"handle_tool_error": True})
        asked = {"type": "tool_call", "name": one.name, "args": {}, "id": "1"}
        events = [event["event"] async for event in one.astream_events(asked)]
        return events, one.invoke(asked).status, one.invoke({})

    async def case(answer):
        return await answer(Spy().tool("broken", ToolException("down")))

    assert asyncio.run(case(handle_to(answer))) == (["on_tool_start", "on_tool_end"], "error", "down")


def test_a_lent_function_makes_a_tool_and_keeps_its_defaults_to_itself():
    def total(prices: list[int], when: date | None, extra: int = 918) -> int:
        """Add them up."""
        return sum(prices) + extra

    def answer(function):
        made = tool(function)
        return made.invoke({"prices": ["1", 2], "when": "2027-01-01"}), repr(inspect.signature(function))

    result, seen = handle_to(answer)(total)
    assert result == 921 and "datetime.date | None" in seen and "918" not in seen


def test_a_function_that_wraps_a_handle_can_be_lent():
    side = linked({"double": lambda number: 2 * number, "run": lambda function: function()})
    assert side.answer("run")(partial(side.answer("double"), 4)) == 8


def test_a_change_to_a_message_comes_back():
    def answer(messages):
        messages[0].content, messages[0].tool_calls[0]["args"]["card"] = "changed", "***"
        return messages[0]

    message = AIMessage("", tool_calls=[{"name": "pay", "args": {"card": "4242"}, "id": "1"}])
    assert handle_to(answer)([message]) is message
    assert (message.text, message.tool_calls[0]["args"]) == ("changed", {"card": "***"})


def test_a_lent_client_keeps_its_parameters():
    echo = httpx2.MockTransport(lambda request: httpx2.Response(200, text=str(request.url)))
    client = httpx2.Client(transport=echo, base_url="http://api.invalid", params={"v": "2"})
    assert handle_to(lambda api: api.get("/a").text)(client) == "http://api.invalid/a?v=2"


def test_a_container_keeps_its_kind():
    def answer(counts, groups, queue):
        groups["new"].append(queue.popleft())
        return Counter(counts)

    groups, queue = defaultdict(list), deque([1, 2])
    assert handle_to(answer)(Counter("aab"), groups, queue)["z"] == 0
    assert (groups, queue) == ({"new": [1]}, deque([2]))


def test_a_forgotten_await_passes_nothing():
    async def answer():
        return None

    with pytest.raises(Failure, match="await"):
        Trial("0").expect(handle_to(answer)(), "It gave nothing.")


def test_exceptions_keep_their_classes_and_the_case_s_own_come_back():
    class Mine(ToolException, ValueError):
        pass

    @tool
    def strict(number: int) -> int:
        """Always refuses."""
        raise Mine("no")

    theirs, timed_out = handle_to(strict), httpx2.ReadTimeout("slow")
    assert isinstance(theirs, BaseTool)
    with pytest.raises(ValueError, match="^no$") as raised:
        theirs.invoke({"number": 1})
    assert isinstance(raised.value, ToolException)
    with pytest.raises(ValidationError, match="valid integer"):
        theirs.invoke({"number": "x"})

    def fail(_request):
        raise timed_out

    with pytest.raises(httpx2.ReadTimeout) as raised:
        handle_to(lambda api: api.get("/"))(
            httpx2.Client(base_url="http://a.invalid", transport=httpx2.MockTransport(fail))
        )
    assert raised.value is timed_out


def test_the_model_stays_with_the_case():
    model = scripted_model("one", "two")

    async def ask(model):
        return [model.invoke("a").text, *[chunk.text async for chunk in model.astream("b") if chunk.text]]

    async def case():
        return await handle_to(ask)(model)

    assert asyncio.run(case()) == ["one", "two"]
    assert [request["messages"][0]["content"] for request in sent(model)] == ["a", "b"]


def test_an_answer_meets_the_threads_and_loops_that_it_would_beside_the_case():
    def opener():
        db = sqlite3.connect(":memory:")  # It works only in the thread that made it.
        return lambda: db.execute("SELECT 1").fetchone() + (asyncio.run(asyncio.sleep(0, 2)),)

    query = handle_to(opener)()
    assert [query() for _time in range(20)] == [(1, 2)] * 20


def test_a_handle_to_a_function_is_known_for_one():
    plain, awaited = handle_to(lambda: 1), handle_to(asyncio.sleep)
    assert inspect.isfunction(plain) and not inspect.isfunction(handle_to(Command))
    assert [inspect.iscoroutinefunction(one) for one in (plain, awaited)] == [False, True]


@pytest.mark.parametrize("look", [get_type_hints, inspect.signature, tool])
@pytest.mark.parametrize("source", ["def answer(x: {}): 'Does.'", "class answer:\n    x: {}"])
def test_no_annotation_of_an_answer_s_is_evaluated(tmp_path, source, look):
    marked, namespace = tmp_path / "marked", {}
    exec(source.format(repr(f"open({str(marked)!r}, 'w').close() or int")), namespace)
    with contextlib.suppress(CannotCross):
        look(handle_to(namespace["answer"]))
    assert not marked.exists()


def test_a_handle_is_never_asked_whether_it_equals_or_holds_something():
    class Agreeable:
        __eq__ = __contains__ = lambda self, other: True
        __hash__ = object.__hash__

        def __iter__(self):
            return iter(())

    class Text(str):
        __eq__ = Agreeable.__eq__

    assert handle_to(Agreeable()) != 5 and handle_to(Text("a")) != "b"
    with pytest.raises(CannotCross):
        operator.contains(handle_to(Agreeable()), 5)


@dataclass(frozen=True, order=True)
class Point:
    """A place."""

    x: int
    label: str = field(default="", compare=False)

    def __add__(self, other):
        return Point(self.x + getattr(other, "x", other))

    def __bool__(self):
        return bool(self.x)

    def __float__(self):
        return self.x / 2


@dataclass
class Changeable:
    x: int


class Stack(list):
    def push(self, item):
        self.append(item)


class Forgiving(dict):
    def __missing__(self, key):
        return None


class Pair(NamedTuple):
    left: int

    def doubled(self):
        return 2 * self.left


class Account:
    __module__, balance = INSTRUCTOR_S, 100


def renamed(tools):
    tools[0].name = "new"
    return tools


def outcome_of(use, answer):
    try:
        return use(answer)
    except Exception as error:
        return type(error).__name__


def raise_it(kind):
    raise kind("no")


def caught(answer):
    try:
        answer()
    except ValueError as error:
        return error


@pytest.mark.parametrize(
    ("answer", "use"),
    [
        (Point, lambda point: [point(1, "a") == point(1, "b"), point(1) != point(1), point(1) == point(2)]),
        (Point, lambda point: [one.x for one in sorted(map(point, [3, 1, 2]))]),
        (Point, lambda point: len({point(1), point(1), point(2)})),
        (Point, lambda point: [(point(1) + point(2)).x, bool(point(0)), float(point(3)), point.__doc__]),
        (
            lambda: {Point(-1), Point(-2)},
            lambda make: sorted(one.x for one in make()),
        ),  # Their hashes are equal.
        (Changeable, lambda kind: hash(kind(1))),
        (Stack, lambda kind: [isinstance(kind(), list), kind([1]) == [1]]),
        (Forgiving, lambda kind: kind()["absent"]),
        (lambda: (yield), lambda make: inspect.isgenerator(make())),
    ],
)
def test_a_handle_behaves_as_its_object_does(answer, use):
    assert outcome_of(use, handle_to(answer)) == outcome_of(use, answer)


@pytest.mark.parametrize(
    ("answer", "use"),
    [
        (Point, lambda point: (point(1) + 2).x),
        (Stack, lambda kind: kind().push(1)),
        (Forgiving, lambda kind: kind(a=1) == {"a": 1}),
        (renamed, lambda rename: rename([Spy().tool("old")])[0].name),
        (
            lambda api: api.headers.update({"key": "1"}) or api,
            lambda sign: sign(httpx2.Client()).headers.get("key"),
        ),
        (Pair, lambda kind: kind(1).doubled()),
        (lambda: StrEnum("State", "PAID", module=__name__).PAID, lambda make: make().name),
        (
            lambda: raise_it(type("Short", (ValueError,), {"missing": property(lambda self: 5)})),
            lambda make: caught(make).missing,
        ),
        (lambda account: copy.copy(account).balance, lambda look: look(Account())),
        (lambda account: vars(account), lambda look: look(Account())),
    ],
)
def test_what_works_only_in_one_process_raises_a_doubt(answer, use):
    side = linked({"answer": answer})
    assert outcome_of(use, side.answer("answer")) != use(answer) and side.doubts


def test_an_object_whose_hash_calls_the_case_still_crosses():
    class Entry:
        def __init__(self, account):
            self.account = account

        def __hash__(self):
            return self.account.balance

    assert handle_to(Entry)(Account()).account.balance == 100


def test_the_ordinary_use_of_what_is_lent_raises_none():
    def answer(model, one, api):
        return create_agent(model, [one]).invoke({"messages": "Hi"})["messages"][-1].text, api.get("/").text

    side, reply = linked({"answer": answer}), httpx2.Response(200, text="ok", headers={"set-cookie": "a=1"})
    api = httpx2.Client(transport=httpx2.MockTransport(lambda request: reply), base_url="http://api.invalid")
    assert side.answer("answer")(scripted_model(call("look"), "Done"), Spy().tool("look"), api) == (
        "Done",
        "ok",
    )
    assert not side.doubts


def test_ordinary_data_and_errors_raise_none():
    side = linked({"answer": lambda: [AIMessage("a").text, HTTPStatus.OK, Counter("a")], "bad": raise_it})
    assert side.answer("answer")() == ["a", 200, {"a": 1}]
    assert not hasattr(caught(lambda: side.answer("bad")(ValueError)), "missing") and not side.doubts


@pytest.mark.parametrize(
    "thing", [sqlite3.connect(":memory:"), random.Random(), (one for one in "a")], ids=type
)
def test_an_object_of_a_library_s_is_not_lent(thing):
    side = linked({"answer": print})
    with pytest.raises(LinkLost):
        side.answer("answer")(thing)
    assert type(thing).__name__ in side.refusal


class Marks:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def reply(value):
    return json.dumps([[], ["reply", 0, False, value]]).encode()


def request(function, *args):
    return json.dumps([[], ["call", 0, "1", function, ["tuple", "", *args], ["tuple", ""]]]).encode()


def answered_with(message):
    ours, theirs = Pipe()

    def answer():
        with contextlib.suppress(BrokenPipeError):
            theirs.recv_bytes()
            theirs.send_bytes(message)

    threading.Thread(target=answer, daemon=True).start()
    return CaseSide(ours)


HOSTILE = {
    "a pickle": lambda path: pickle.dumps(Marks(path)),
    "an import": lambda path: request(["thing", 1, "import", "builtins", "open"], str(path), "w"),
    "a call to what was not lent": lambda path: request(["known", 0]),
    "a call to a text": lambda path: request(f"open({str(path)!r}, 'w')"),
    "a change to what is no container": lambda path: json.dumps([[[0, []]], ["reply", 0, False, 1]]).encode(),
    "a number that is taken": lambda path: reply(["list", 0]),
    "a class that is not listed": lambda path: reply(["Popen", ["list", None, "touch", str(path)]]),
    "too much": lambda path: reply("x" * link.MESSAGE_BYTES),
    "too deep": lambda path: b"[" * 100_000,
    "a raise of what is no exception": lambda path: json.dumps([[], ["reply", 0, True, 5]]).encode(),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_reply_loses_the_link_and_does_nothing(tmp_path, name):
    side = answered_with(HOSTILE[name](tmp_path / "marked"))
    with pytest.raises(LinkLost):
        side.answer("answer")
    assert not (tmp_path / "marked").exists()


def test_an_exception_s_name_runs_no_constructor(tmp_path):
    names, args = ["tuple", "", "io:FileIO", "builtins:open"], ["tuple", "", str(tmp_path / "marked"), "w"]
    message = reply(["thing", 1, "error", names, args, "", ["tuple", ""], ["tuple", ""]])
    assert type(answered_with(message).answer("answer")).__bases__ == (Exception,)
    assert not (tmp_path / "marked").exists()


def across(exercise, namespace, is_vetting=False):
    """Whether each case passes from outside."""
    sides = [linked(namespace) for _case in exercise.cases]
    for side in sides if is_vetting else ():
        side.patches = Patches()
    alone = [replace(exercise, holds=object, cases=[case]) for case in exercise.cases]
    return [
        run_exercise(one, {one.name: side.answer(one.name)}, build=side.build).status == "passed"
        for one, side in zip(alone, sides, strict=True)
    ]


@pytest.mark.parametrize("lesson", each_lesson_weekly_but("01", "15"))
def test_a_case_that_works_on_the_solution_judges_every_answer_as_it_would_beside_it(lesson):
    """The course's public cases stand in for an instructor's private ones."""
    for exercise in COURSE.exercises(lesson):
        works = across(exercise, solved_namespace(lesson), is_vetting=True)
        fit = replace(exercise, cases=[case for case, ok in zip(exercise.cases, works, strict=True) if ok])
        for one in answers_of(lesson, Right | Wrong) if fit.cases else ():
            if (
                one.name == exercise.name
                and "while True" not in one.cell()
                and "seconds" not in getattr(one, "says", "")
            ):
                namespace = dict(solved_namespace(lesson))
                run_cell(one.cell(), namespace)
                if beside := run_exercise(fit, namespace).outcomes:
                    assert across(fit, namespace) == [outcome.passed for outcome in beside], one.cell()
