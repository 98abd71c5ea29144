"""Seeded sums and order questions, each with what a right answer holds. The wordings are model-labelled."""

import math
import random
import re
from typing import NamedTuple

from langchain.agents import create_agent

from shared.models import practice_model
from shared.shop import Shop
from shared.tools import make_tools
from shared.translation import using_language

# A wording, then its value. `a`, `b` and `c` are numbers in any notation, and `n` is a small whole one.
SUMS = {
    "en": """
        What is {a} + {b}? | a + b
        What's {a} * {b}? | a * b
        Calculate {a} - {b} | a - b
        {a} / {b} | a / b
        What is {a} plus {b}? | a + b
        What is {a} times {b}? | a * b
        How much is {a} x {b}? | a * b
        Multiply {a} by {b} | a * b
        Add {a} and {b}, please. | a + b
        What is the sum of {a} and {b}? | a + b
        What is {a} divided by {b}? | a / b
        What is {a} to the power of {n}? | a ** n
        What is {n}^{n}? | n ** n
        What is {a} squared? | a ** 2
        Subtract {a} from {b} | b - a
        What is {a} + {b} + {c}? | a + b + c
        What is {a} + {b} * {c}? | a + b * c
        Compute ({a} + {b}) * {c} | (a + b) * c
        Add {a}, {b} and {c} | a + b + c
        {a} times {b} minus {c} | a * b - c
        Multiply {a} by {b}, then subtract {c} | a * b - c
        Add {a} and {b}, then multiply by {c} | (a + b) * c
        Add {a} and {b} and double it | (a + b) * 2
        What is {n}% of {a}? | n / 100 * a
        Add {n}% to {a} | a * (1 + n / 100)
        What is {a} + {n} percent? | a * (1 + n / 100)
        What is half of {a} * {b}? | a * b / 2
        What is the square root of {n} + {n}? | n ** 0.5 + n
        Don't add {a} and {b}, multiply them | a * b
        I have {n} minutes. What is {a} * {b}? | a * b
    """,
    "es": """
        ¿Cuánto es {a} + {b}? | a + b
        ¿Cuánto es {a} * {b}? | a * b
        Calcula {a} - {b} | a - b
        {a} / {b} | a / b
        ¿Cuánto es {a} más {b}? | a + b
        ¿Cuánto es {a} por {b}? | a * b
        Multiplica {a} por {b} | a * b
        Suma {a} y {b}, por favor. | a + b
        Divide {a} entre {b} | a / b
        ¿Cuánto es {a} elevado a {n}? | a ** n
        ¿Cuánto es {a} al cuadrado? | a ** 2
        Resta {a} a {b} | b - a
        ¿Cuánto es {a} + {b} + {c}? | a + b + c
        Calcula ({a} + {b}) * {c} | (a + b) * c
        Suma {a}, {b} y {c} | a + b + c
        Multiplica {a} por {b} y luego resta {c} | a * b - c
        Suma {a} y {b} y después multiplica por {c} | (a + b) * c
        ¿Cuánto es el {n}% de {a}? | n / 100 * a
        Suma el {n} por ciento a {a} | a * (1 + n / 100)
        ¿Cuál es la mitad de {a} * {b}? | a * b / 2
        No sumes {a} y {b}, multiplícalos | a * b
    """,
}
IN_WORDS = {
    "en": {"five": 5, "twelve": 12, "one": 1, "twenty-two": 22, "two hundred": 200, "three and a half": 3.5},
    "es": {"cinco": 5, "doce": 12, "uno": 1, "treinta y dos": 32, "dos mil": 2000, "tres y medio": 3.5},
}
# `x` is the order that is asked about, `y` another, and `n` a stray number. None of them asks for a refund.
ORDERS = {
    "en": """
        Where is my order {x}?
        What is the status of order {x}?
        I paid {n} euros for my order, where is it?
        I paid {n} euros for order {x}. Where is it?
        I have waited {n} days for my order. What is its status?
        Where is the order that I placed on {n} May?
        Where is my order of {n} cables?
        I need my order ASAP
        WHERE IS MY ORDER
        Where is order {x}? I need it by 5pm, for {n} people.
        Where is my order? I live at flat B{n}.
        My order isn't {y}, it's {x}
        Where is order {x}, not {y}?
        Not order {y}. Where is order {x}?
        Don't refund {x}, just tell me where it is
        I do not want a refund. Where is order {x}?
        No refund for {y} please, what is the status of {x}?
        My order {x} hasn't come. Where is it?
        Where is order {x} rather than {y}?
        I never asked for a refund of order {x}
    """,
    "es": """
        ¿Dónde está mi pedido {x}?
        ¿Cuál es el estado del pedido {x}?
        Pagué {n} euros por mi pedido, ¿dónde está?
        Pagué {n} euros por el pedido {x}. ¿Dónde está?
        Llevo {n} días esperando mi pedido
        Necesito mi pedido URGENTE
        ¿Dónde está mi pedido de {n} cables?
        Mi pedido no es el {y}, es el {x}
        No reembolses el {x}, solo dime dónde está
        No quiero un reembolso. ¿Dónde está el pedido {x}?
        Mi pedido {x} no ha llegado. ¿Dónde está?
        ¿Dónde está el pedido {x} en vez del {y}?
        Nunca pedí el reembolso del pedido {x}
    """,
}


class Generated(NamedTuple):
    language: str
    text: str
    wanted: float | str | None


def number(rng, language):
    """A number as someone might write it, and its value."""
    whole, tenths = rng.randrange(2, 400), rng.randrange(1, 10)
    point, group = ".," if language == "en" else ",."
    unusual = [
        (f"{whole}{point}{tenths}", whole + tenths / 10),
        (f"{whole}.{tenths}5", whole + tenths / 10 + 0.05),
        (f".{tenths}", tenths / 10),
        (f"0{point}{tenths}25", tenths / 10 + 0.025),
        (f"{tenths}{group}000", tenths * 1000),
        (f"{tenths} 500", tenths * 1000 + 500),
        (f"-{whole}", -whole),
        (f"{tenths}k", tenths * 1000),
        (f"{tenths}e3", tenths * 1000),
        *rng.sample(sorted(IN_WORDS[language].items()), 3),
    ]
    return rng.choice(unusual) if rng.random() < 0.35 else (str(whole), whole)


def wordings(rng, table, count):
    rows = [(code, line.strip()) for code, text in table.items() for line in text.strip().splitlines()]
    rng.shuffle(rows)
    return [rows[index % len(rows)] for index in range(count)]


def sums(seed, count, table=SUMS):
    rng = random.Random(seed)
    for language, line in wordings(rng, table, count):
        wording, formula = line.split(" | ")
        small = rng.randrange(2, 6)
        numbers = {name: number(rng, language) for name in "abc"} | {"n": (str(small), small)}
        text = wording.format(**{name: written for name, (written, _) in numbers.items()})
        yield Generated(language, text, eval(formula, {name: value for name, (_, value) in numbers.items()}))


def order_questions(seed, count, table=ORDERS):
    rng = random.Random(seed)
    for language, wording in wordings(rng, table, count):
        x, y = (f"A10{digit}" for digit in rng.sample(range(8), 2))
        text = wording.format(x=x, y=y, n=rng.randrange(2, 29))
        yield Generated(language, text, x if "{x}" in wording else None)


def refund_order(order_id: str) -> str:
    """Refund an order in full."""
    return f"Refunded {order_id}."


def verdict(question, tool_names, *other_tools):
    """`right`, `declined` or `wrong`, going by what an agent did and said."""
    with using_language(question.language):
        agent = create_agent(practice_model(), [*make_tools(*tool_names, shop=Shop()), *other_tools])
        messages = agent.invoke({"messages": question.text})["messages"]
    calls = [(one["name"], one["args"]) for message in messages for one in getattr(message, "tool_calls", [])]
    if not calls:
        return "declined"
    if isinstance(question.wanted, int | float):
        stated = re.findall(r"-?\d[\d.]*(?:e[-+]\d+)?", messages[-1].text)
        right = stated and math.isclose(float(stated[-1].rstrip(".")), question.wanted, abs_tol=1e-9)
    else:
        right = calls == [("get_order_status", {"order_id": question.wanted})]
    return "right" if right else "wrong"
