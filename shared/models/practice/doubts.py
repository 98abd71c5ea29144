"""Finds what a plan leaves out of the question, so that the model can say so instead of guessing."""

import re

from shared.models.practice.mentions import EXPRESSION, QUOTED, Mention, in_digits, mentions
from shared.models.practice.planning import Part, Step
from shared.models.practice.words import OPERATORS, Lexicon, fold, meanings, name_meanings, split_words

NUMBER = r"-?\d+(?:\.\d+)?"


def doubts(parts: list[Part], words: Lexicon) -> tuple[list[str], list[str]]:
    """What forbids every call, and what a mere look-up may leave out if it says so."""
    steps = [step for part in parts for step in part.steps]
    has_sum = any(_operations(step, words) for step in steps)
    reads = not has_sum and all(step.tool.only_reads for step in steps)
    named = {word for step in steps for word in step.tool.name_words}
    verbs = {word for step in steps if not step.tool.only_reads for word in step.tool.verb}
    idle = words.polite - {*words.numbers}
    grave: list[str] = []
    slight = [] if reads else grave
    for part in parts if steps else []:
        text = _unpassed(part.text, steps, words)
        values = [m for m in mentions(text, words) if m.shape in ("id", "number", "amount")]
        denial = next((one for one in words.denials_in(text) if not meanings(one[0], words) & named), None)
        if denial and (not reads or any(m.position > denial.start() for m in values)):
            grave.append(text[denial.start() : denial.end()])
        elif any(_operations(step, words) for step in part.steps):
            follows_one = sum(len(other.steps) for other in parts if other.stage == part.stage - 1) == 1
            whole = all(_is_whole_sum(step, part.text, follows_one, words) for step in part.steps)
            if not whole or any(m.kind == "amount" for m in mentions(part.text, words)):
                grave.append(part.text)
        elif verbs & meanings(" ".join(re.findall(rf"\b(?:{words.definite}) (\w+)", fold(text))), words):
            grave.append(part.text)
        elif not part.steps and (has_sum or part.stage) and set(split_words(text)) - idle:
            slight.append(part.text)
        else:
            for mention in (m for m in values if not _is_used(m, steps)):
                (grave if mention.kind == "id" else slight).append(mention.written)
    return grave, slight if reads else []


def _unpassed(text: str, steps: list[Step], words: Lexicon) -> str:
    """The text, less what a tool reads for itself: a quotation, a passage, `no` before a switch."""
    for step in steps:
        for name, value in step.arguments.items():
            if value is False:
                text = re.sub(rf"(?i)\b(?:{words.denials}) (\w+ )?{re.escape(name.split('_')[-1])}", "", text)
            elif isinstance(value, str) and " " in value:
                holds_the_request = text.lstrip("¿¡").startswith(value) and not step.tool.only_reads
                text = text if holds_the_request else text.replace(value, "")
    return re.sub(QUOTED, "", text)


def _is_used(mention: Mention, steps: list[Step]) -> bool:
    given = " ".join(str(list(step.arguments.values())) for step in steps)
    if mention.kind == "number":
        return float(mention.value) in map(float, re.findall(rf"(?<![\w.]){NUMBER}", given))
    return mention.value in given


def _operations(step: Step, words: Lexicon) -> list[str]:
    """The arithmetic that a tool says it does, if it takes an expression or just two numbers."""
    parameters = step.tool.schema.get("properties", {})
    if re.fullmatch(EXPRESSION, str(step.arguments.get(next(iter(parameters), "")))) and (
        step.tool.words & name_meanings("calculate expression formula", words)
    ):
        return ["expression"]
    if len(parameters) != 2 or any(
        one.get("type") not in ("number", "integer") for one in parameters.values()
    ):
        return []
    about_sums = name_meanings(f"{' '.join(OPERATORS)} calculate number two tool", words)
    if not (step.tool.name_words <= about_sums or all(len(name) == 1 for name in parameters)):
        return []
    return [name for name in OPERATORS if name_meanings(name, words) & step.tool.words]


def _is_whole_sum(step: Step, sentence: str, follows_one: bool, words: Lexicon) -> bool:
    """The sentence is one calculation that its tool can do, and says nothing else that could alter it."""
    text, shapes = fold(in_digits(sentence, words)), []
    for name in _operations(step, words):
        if name == "expression":
            shapes.append(EXPRESSION)
            continue
        link = "|".join([OPERATORS[name], *words.between[name]])
        # Whether -2^2 is 4 or -4 depends on who is asked.
        shapes.append(rf"{'(?!-)' if name == 'power' else ''}{NUMBER}\s*(?:{link})\s*{NUMBER}")
        if name in ("add", "multiply") and follows_one:
            shapes.append(NUMBER)
    found = re.search(rf"(?<!\w)(?:{'|'.join(shapes)})(?![\w!])", text) if shapes else None
    if not found or found[0].count("(") != found[0].count(")"):
        return False
    rest = text.replace(found[0], " ", 1)
    said = set(split_words(rest))
    operators = {words.between[name][0] for name in ("add", "subtract")}
    allowed = step.tool.words | name_meanings("calculate result answer equal work", words)
    return not (
        re.search(r"[^a-z\s.,:;?!¿¡'’=$€£]", rest)
        or said & {*words.numbers, *operators}
        or re.search(rf"\b(?:{words.origin}) {NUMBER} (?:{words.destination}) ", text)
        or meanings(" ".join(said - words.polite), words) - allowed
    )
