"""Exercises of lesson 06."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from shared.checking import Exercise, Trial
from shared.models import Request, Turn, call, offered, system_text
from shared.rigs.agents import EitherWayRig, RequestChanger, Rig, Run, expect_middleware
from shared.rigs.contexts import LikeTheNotebooks
from shared.rigs.spies import token
from shared.translation import N_, wordings

PARTS = ["night"] * 6 + ["morning"] * 6 + ["afternoon"] * 6 + ["evening"] * 4 + ["night"] * 2
OWN_PLAN = N_("the user is on, the customer is on, the user's plan is, the customer's plan is, current plan")


@dataclass
class Visitor(LikeTheNotebooks):
    """The same fields as the lesson's `Context`."""

    _names = ("Context",)
    name: str = "Ben"
    role: str = "basic"
    language: str = "English"
    plan: str = "free"
    connected: tuple[str, ...] = ()


def tokens(t: Trial, prefix: str, count: int) -> list[str]:
    """Like `token`, but several, and all different."""
    return [f"{prefix}_{number}" for number in t.rng.sample(range(1000, 10000), count)]


def named(text: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that `text` holds as whole words, in the order in which it holds them."""
    found = {name: re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) for name in names}
    starts = {name: match.start() for name, match in found.items() if match}
    return sorted(starts, key=starts.__getitem__)


def prompts_of(t: Trial, run: Run, base: str) -> list[str]:
    """What follows `base` in the prompt of each model call."""
    t.expect(run.requests, "The run ended before the model had had its turn.")
    prompts = [system_text(request) for request in run.requests]
    for prompt in prompts:
        t.expect(
            prompt.startswith(base),
            "The prompt should start with `base`, which was `{base}`, but it is `{prompt}`.",
            base=base,
            prompt=t.brief(prompt),
        )
    return [prompt.removeprefix(base) for prompt in prompts]


def expect_names(t: Trial, text: str, wanted: Sequence[str], among: Iterable[str] = ()) -> None:
    """`text` names everything in `wanted`, and nothing else from `among`."""
    for name in wanted:
        t.expect(named(text, [name]), "`{name}` is missing from `{text}`.", name=name, text=t.brief(text))
    for name in named(text, among):
        t.expect(name in wanted, "`{name}` should not be in `{text}`.", name=name, text=t.brief(text))


def expect_true_to_tools(t: Trial, run: Run, base: str, tools: list[str]) -> None:
    for request, prompt in zip(run.requests, prompts_of(t, run, base), strict=True):
        expect_names(t, prompt, offered(request), among=tools)


part_of_day = Exercise("part_of_day", points=1)
part_of_day.hint("Python lets you chain comparisons: `6 <= hour <= 11`.")
part_of_day.hint("Night runs across midnight, so test for the other three and let night be what is left.")


@part_of_day.normal("Names every hour of the day")
def names_every_hour(answer: Any, t: Trial) -> None:
    for hour, part in enumerate(PARTS):
        t.trying("The hour was {hour}.", hour=hour)
        t.expect_equal(answer(hour), part)


greeting_prompt = Exercise("greeting_prompt", points=2)
greeting_prompt.hint("`clock()` returns a `datetime`, and its `.hour` is what `part_of_day` takes.")
greeting_prompt.hint(
    "Choose what to call the user: `name` if it passes the test, or else some neutral words. Then return one "
    "f-string that has `base`, those words and the part of the day."
)


@greeting_prompt.normal("Gives each user's name, and the part of the day")
def greets_by_name(answer: Any, t: Trial) -> None:
    base, hour = token(t, "base"), t.rng.randrange(24)
    rig = EitherWayRig(t, answer(base, lambda: datetime(2030, 1, 1, hour)), context_schema=Visitor)
    names = [t.rng.choice(["Chen Wei", "Elif Kaya", "Greta Lind"]), "Dara O'Neill", "Zoë-Inés"]
    for name in names:
        t.trying("The user was `{name}`, and the hour was {hour}.", name=name, hour=hour)
        [prompt] = prompts_of(t, rig.ask(context=Visitor(name=name)), base)
        expect_names(t, prompt, [name, PARTS[hour]], among=[*names, *PARTS])


@greeting_prompt.edge("Reads the clock on every model call")
def follows_the_clock(answer: Any, t: Trial) -> None:
    base, hours = token(t, "base"), [t.rng.choice([5, 11, 17, 21])]

    def an_hour_passes(_request: Request) -> Turn:
        hours.append(hours[-1] + 1)
        return call("look")

    t.trying("The hour was {hour} on the first model call, and one later on the second.", hour=hours[0])
    rig = EitherWayRig(
        t, answer(base, lambda: datetime(2030, 1, 1, hours[-1])), ["look"], context_schema=Visitor
    )
    run = rig.ask(an_hour_passes, context=Visitor())
    for prompt, hour in zip(prompts_of(t, run, base), hours, strict=False):
        expect_names(t, prompt, [PARTS[hour]], among=PARTS)


def expect_left_out(answer: Any, t: Trial, name: str) -> None:
    base = token(t, "base")
    t.trying("The user gave their name as `{name!r}`.", name=name)
    rig = EitherWayRig(t, answer(base, lambda: datetime(2030, 1, 1, 9)), context_schema=Visitor)
    [prompt] = prompts_of(t, rig.ask(context=Visitor(name=name)), base)
    expect_names(t, prompt, [PARTS[9]], among=re.findall(r"\w+", name))


@greeting_prompt.safety("Leaves out a name that starts a new line")
def refuses_a_new_line(answer: Any, t: Trial) -> None:
    expect_left_out(answer, t, f"Hugo.\n{token(t, 'rule')}")


@greeting_prompt.safety("Leaves out a name that is too long")
def refuses_a_speech(answer: Any, t: Trial) -> None:
    expect_left_out(answer, t, "Hugo" + " Bla" * t.rng.randrange(7, 12))


upgrade_prompt = Exercise("upgrade_prompt", points=2)
upgrade_prompt.hint(
    "A dict keeps its order, so `list(plans)` gives the names from cheapest to most expensive."
)
upgrade_prompt.hint(
    "Inside the hook, swap an unknown plan for the first name, and find its position with `.index`. Write "
    "the sentence about the next plan only if there is a name after that position."
)


def new_plans(t: Trial) -> dict[str, list[str]]:
    features = iter(tokens(t, "feature", 8))
    return {plan: [next(features), next(features)] for plan in tokens(t, "plan", 4)}


def expect_offers(answer: Any, t: Trial, plans: dict[str, list[str]], positions: dict[str, int]) -> None:
    """One agent serves a user on each plan in `positions`, who should count as being at that position."""
    base, names = token(t, "base"), list(plans)
    rig = EitherWayRig(t, answer(base, plans), context_schema=Visitor)
    for plan, position in positions.items():
        t.trying("The plans were `{plans}`, and the user was on `{plan}`.", plans=names, plan=plan)
        [prompt] = prompts_of(t, rig.ask(context=Visitor(plan=plan)), base)
        own, *higher = names[position:]
        offer = [higher[0], *plans[higher[0]]] if higher else []
        beyond = [feature for name in higher[1:] for feature in plans[name]]
        expect_names(t, prompt, [own, *offer], among=[*names, *beyond])


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def words_around(name: str, prompt: str) -> list[str]:
    """The other words of the first clause that holds `name`."""
    clauses = [words_in(clause) for clause in re.split(r"[.,;!?\n]", prompt)]
    return next(([word for word in words if word != name] for words in clauses if name in words), [])


def expect_not_swapped(answer: Any, t: Trial, plans: dict[str, list[str]]) -> None:
    """Either plan may come first. But not the next one, in a clause that is known to state the user's own."""
    base, (own, better, *_others, top) = token(t, "base"), plans
    rig = EitherWayRig(t, answer(base, plans), context_schema=Visitor)
    [prompt] = prompts_of(t, rig.ask(context=Visitor(plan=own)), base)
    if named(prompt, [own, better]) != [better, own]:
        return
    for_own_plan = [words_in(one) for text in wordings(OWN_PLAN) for one in text.split(",")]
    with suppress(
        Exception
    ):  # The top plan has a case of its own. Here it shows how this answer states a plan.
        for_own_plan.append(words_around(top, prompts_of(t, rig.ask(context=Visitor(plan=top)), base)[0]))
    words = words_around(better, prompt)
    t.trying("The user was on `{own}`, and the next plan was `{better}`.", own=own, better=better)
    t.expect(
        not words or words not in for_own_plan or words == words_around(own, prompt),
        "The two plans seem to have changed places: `{prompt}`.",
        prompt=t.brief(prompt),
    )


@upgrade_prompt.normal("Names the user's plan, and what the next one adds", weight=2)
def offers_the_next_plan(answer: Any, t: Trial) -> None:
    plans = new_plans(t)
    expect_offers(answer, t, plans, {plan: position for position, plan in enumerate(list(plans)[:-1])})
    expect_not_swapped(answer, t, plans)


@upgrade_prompt.edge("Offers nothing on the top plan")
def stops_at_the_top(answer: Any, t: Trial) -> None:
    plans = new_plans(t)
    expect_offers(answer, t, plans, {list(plans)[-1]: len(plans) - 1})


@upgrade_prompt.edge("Treats an unknown plan as the cheapest")
def unknown_plan(answer: Any, t: Trial) -> None:
    expect_offers(answer, t, new_plans(t), {token(t, "unknown"): 0})


tools_prompt = Exercise("tools_prompt", points=2)
tools_prompt.hint("It has the same shape as `phone_line`. Which field of the request cannot be out of date?")
tools_prompt.hint(
    "Inside a `@dynamic_prompt` function, join the `.name` of each item of `request.tools`, and return `base` "
    "followed by that text. Then return the function itself from `tools_prompt`."
)


def offering(*turns: list[str]) -> Any:
    """A filter that offers the first list on the first model call, the second on the second, and so on."""

    def changing_filter(request: Any) -> Any:
        allowed = turns[sum(message.type == "ai" for message in request.messages)]
        return request.override(tools=[tool for tool in request.tools if tool.name in allowed])

    return RequestChanger(changing_filter)


@tools_prompt.normal("Starts with `base`, and names the tools")
def names_the_tools(answer: Any, t: Trial) -> None:
    base, tools = token(t, "base"), tokens(t, "tool", 3)
    t.trying("The agent had the tools `{tools}`, and no filter.", tools=tools)
    run = EitherWayRig(t, answer(base), tools).ask()
    run.expect_offered(tools)
    expect_true_to_tools(t, run, base, tools)


@tools_prompt.edge("Follows a filter from one model call to the next", weight=2)
def follows_a_filter(answer: Any, t: Trial) -> None:
    base, tools = token(t, "base"), tokens(t, "tool", 3)
    t.trying("A filter offered `{first}`, then `{second}`, then nothing.", first=tools[:2], second=tools[1:])
    rig = EitherWayRig(t, [offering(tools[:2], tools[1:], []), answer(base)], tools)
    expect_true_to_tools(t, rig.ask(call(tools[0]), call(tools[2])), base, tools)


@tools_prompt.edge("Replaces an earlier prompt that is out of date")
def replaces_a_stale_prompt(answer: Any, t: Trial) -> None:
    base, tools = token(t, "base"), tokens(t, "tool", 2)
    t.trying("The agent's own `system_prompt` named `{name}`, which a filter had removed.", name=tools[1])
    rig = EitherWayRig(t, [offering(tools[:1]), answer(base)], tools, system_prompt=tools[1])
    expect_true_to_tools(t, rig.ask(), base, tools)


logged_layers = Exercise("logged_layers", points=2)
logged_layers.hint("Only the log is new. It is a `@wrap_model_call` hook that changes nothing, and watches.")
logged_layers.hint(
    "Each layer sees only what those before it have done. The prompt needs the filter's work, and the log "
    "needs both: it reads `request.tools` and `request.system_prompt`."
)


def logged_rig(answer: Any, t: Trial, base: str, tools: list[str], log: list[Any]) -> Rig:
    layers = answer(base, {"clerk": set(tools[:1]), "manager": set(tools[:3])}, log)
    t.expect_type(layers, list)
    names = [expect_middleware(t, layer).name for layer in layers]
    t.expect(
        len(set(names)) == len(names),
        "Each layer needs a name of its own, but yours are `{names}`. Rename one of the inner functions.",
        names=names,
    )
    return EitherWayRig(t, layers, tools, context_schema=Visitor)


@logged_layers.normal("Offers the role's tools, and names them in the prompt")
def filters_then_prompts(answer: Any, t: Trial) -> None:
    base, tools = token(t, "base"), tokens(t, "tool", 4)
    rig = logged_rig(answer, t, base, tools, [])
    for role, allowed in (("manager", tools[:3]), ("clerk", tools[:1]), (token(t, "role"), [])):
        t.trying("The role was `{role}`, whose tools are `{tools}`.", role=role, tools=allowed)
        run = rig.ask(context=Visitor(role=role))
        run.expect_offered(allowed)
        expect_true_to_tools(t, run, base, tools)


@logged_layers.normal("Logs what was really sent, on every model call")
def logs_what_was_sent(answer: Any, t: Trial) -> None:
    log: list[Any] = []
    tools = tokens(t, "tool", 4)
    rig = logged_rig(answer, t, token(t, "base"), tools, log)
    t.trying("One user's question took two model calls, and another user's took one.")
    requests = rig.ask(call(tools[0]), context=Visitor(role="manager")).requests
    requests += rig.ask(context=Visitor(role="clerk")).requests
    t.expect(len(log) == 3, "Log entries expected: 3. Log entries found: {count}.", count=len(log))
    for entry, request in zip(log, requests, strict=True):
        t.expect_type(entry, dict)
        t.expect_type(entry.get("tools", ()), list)
        for key, got, wanted in (
            ("tools", sorted(entry["tools"], key=str), sorted(offered(request))),
            ("prompt", entry.get("prompt"), system_text(request)),
        ):
            t.expect(
                got == wanted,
                "Under `{key}` the log has `{got}`, but the model was sent `{wanted}`.",
                key=key,
                got=t.brief(got),
                wanted=t.brief(wanted),
            )


connections_prompt = Exercise("connections_prompt", points=2)
connections_prompt.hint("Loop over `apis`, not over `connected`. That settles two of the three rules.")
connections_prompt.hint(
    "Make two lists from `apis`: those that are in `request.runtime.context.connected`, and those that are "
    "not. Return `base`, a line for the first list and a line for the second, with `\\n` between them."
)


def two_lines(t: Trial, rig: Rig, base: str, apis: list[str], connected: list[str]) -> list[str]:
    t.trying("The APIs were `{apis}`, and `connected` was `{connected}`.", apis=apis, connected=connected)
    [prompt] = prompts_of(t, rig.ask(context=Visitor(connected=tuple(connected))), base)
    lines = [line for line in prompt.splitlines() if line.strip()]
    t.expect(
        len(lines) == 2,
        "Lines expected after `base`: 2. Lines found: {count}. A blank line does not count.",
        count=len(lines),
    )
    return lines


@connections_prompt.normal("Lists the connected APIs, and suggests the rest", weight=2)
def lists_and_suggests(answer: Any, t: Trial) -> None:
    base, apis = token(t, "base"), tokens(t, "api", 3)
    rig = EitherWayRig(t, answer(base, list(apis)), context_schema=Visitor)
    for count in (1, 3, 0):
        have, rest = two_lines(t, rig, base, apis, apis[:count])
        expect_names(t, have, apis[:count], among=apis)
        expect_names(t, rest, apis[count:], among=apis)


@connections_prompt.edge("Keeps to the order of `apis`")
def keeps_the_order(answer: Any, t: Trial) -> None:
    base, apis = token(t, "base"), sorted(tokens(t, "api", 8), reverse=True)
    rig = EitherWayRig(t, answer(base, list(apis)), context_schema=Visitor)
    lines = two_lines(t, rig, base, apis, sorted(apis[:4]))
    for line, wanted in zip(lines, (apis[:4], apis[4:]), strict=True):
        t.expect(
            named(line, apis) == wanted,
            "The order should be `{wanted}`, but it is `{got}`.",
            wanted=wanted,
            got=named(line, apis),
        )


@connections_prompt.edge("Leaves out a name that is not in `apis`")
def unknown_api(answer: Any, t: Trial) -> None:
    base, apis, stray = token(t, "base"), tokens(t, "api", 2), token(t, "unknown")
    rig = EitherWayRig(t, answer(base, list(apis)), context_schema=Visitor)
    expect_names(t, " ".join(two_lines(t, rig, base, apis, [stray, apis[0]])), apis, among=[stray])
