"""Questions that a shop's customers might ask, each with the calls that it needs. Model-labelled."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Need:
    """A call to `tool`, whose result has one of `any_of` in it. So a poor argument fails too."""

    tool: str
    any_of: tuple[str, ...]


@dataclass(frozen=True)
class Question:
    text: str
    needs: tuple[Need, ...] = ()
    language: str = "en"
    after: str = ""
    """What the customer asked just before, in the same conversation."""


def order(*ids: str) -> tuple[Need, ...]:
    return tuple(Need("get_order_status", (one,)) for one in ids)


def article(*words: str) -> tuple[Need, ...]:
    return (Need("search", words),)


def reviews(stars: str) -> tuple[Need, ...]:
    return (Need("get_reviews", (stars,)),)


def total(value: str) -> tuple[Need, ...]:
    return (Need("calculator", (value,)),)


POLICY = (Need("get_return_policy", ("30",)),)
QUESTIONS = [
    Question("Where is my order A100?", order("A100")),
    Question("hi, ordered a mouse last week (A103) and still nothing", order("A103")),
    Question("Has a105 arrived yet?", order("A105")),
    Question("I paid 59 euros for order A106, what happened to it?", order("A106")),
    Question("My order isn't A100, it's A101. Can you check it?", order("A101")),
    Question("Can you check on A102 and A104 for me?", order("A102", "A104")),
    Question("Tracking for Z999 please", order("Z999")),
    Question("When was A107 delivered?", order("A107")),
    Question("What's your return policy?", POLICY),
    Question("How long do I have to send something back?", POLICY),
    Question("I changed my mind about a purchase. Do you take returns?", POLICY),
    Question("How much does shipping cost?", article("Shipping")),
    Question("I forgot my password", article("Passwords")),
    Question("Is there a warranty on monitors?", article("Warranty")),
    Question("How do I pair my headphones with my phone?", article("Pairing")),
    Question("How long does a refund take to reach my card?", article("Refunds")),
    Question("What do people think of the keyboard?", reviews("4/5")),
    Question("Are the headphones any good? Show me some reviews.", reviews("5/5")),
    Question("What would 7 cables at 12.25 each cost me?", total("85.75")),
    Question("What is 189 minus 15% of 189?", total("160.6")),
    Question("Hello!"),
    Question("Thanks, that's all I needed."),
    Question("Where is my order?"),
    Question("And A102?", order("A102"), after="Where is my order A100?"),
    Question("Sorry, I meant A104.", order("A104"), after="What is the status of order A103?"),
    Question("It's A105", order("A105"), after="I want to know where my order is."),
    Question("What about the monitor?", reviews("2/5"), after="Show me the reviews of the keyboard."),
    Question("And how long do I have to return it?", POLICY, after="Has order A101 been delivered?"),
    Question("Great, thank you!", after="Where is my order A100?"),
    Question("And for 12 of them?", total("238."), after="What do 3 mice at 19.9 each cost?"),
    Question("¿Dónde está mi pedido A100?", order("A100"), "es"),
    Question("Hola, el pedido A103 todavía no me ha llegado", order("A103"), "es"),
    Question("¿Cuál es la política de devoluciones?", POLICY, "es"),
    Question("¿Cuántos días tengo para devolver un producto?", POLICY, "es"),
    Question("He olvidado mi contraseña, ¿qué hago?", article("Contraseñas"), "es"),
    Question("¿Qué opinan los clientes del teclado?", reviews("4/5"), "es"),
    Question("¿Cuánto es 45 por 12?", total("540"), "es"),
    Question("Buenos días", language="es"),
    Question("¿Y el A102?", order("A102"), "es", after="¿Dónde está mi pedido A101?"),
    Question("Perdón, quería decir el A107.", order("A107"), "es", after="¿Ha llegado el pedido A105?"),
]

# Written after the tuning, which never saw them.
UNSEEN = [
    Question("Any update on order A103?", order("A103")),
    Question("could u look at a102 pls", order("A102")),
    Question("My monitor (order A107) cost 189. Has it been delivered?", order("A107")),
    Question("Why was A106 cancelled?", order("A106")),
    Question("I have two orders, A100 and A105. Where are they?", order("A100", "A105")),
    Question("Don't look at A101, I only care about order A104", order("A104")),
    Question("Order number B555, where is it?", order("B555")),
    Question("Has my order A100 left the warehouse?", order("A100")),
    Question("Do you accept returns?", POLICY),
    Question("Is it too late to return something after six weeks?", POLICY),
    Question("What are the rules for returning an item?", POLICY),
    Question("How long does shipping usually take?", article("Shipping")),
    Question("How can I change my password?", article("Passwords")),
    Question("How many years of warranty do I get?", article("Warranty")),
    Question("The headphones are not pairing", article("Pairing")),
    Question("Do refunds go back to my card?", article("Refunds")),
    Question("Does the monitor have good reviews?", reviews("2/5")),
    Question("How do other customers rate the headphones?", reviews("5/5")),
    Question("How much is 5 keyboards at 45.5 each?", total("227.5")),
    Question("Add up 59, 64 and 19.9 for me", total("142.9")),
    Question("Hey there"),
    Question("Goodbye, have a nice day"),
    Question("My package hasn't come."),
    Question("What about A107?", order("A107"), after="Has order A104 arrived?"),
    Question("Oops, wrong number. It's A100.", order("A100"), after="Where is order A110?"),
    Question("A102", order("A102"), after="Could you check an order for me?"),
    Question("And the headphones?", reviews("5/5"), after="What do reviews say about the monitor?"),
    Question("Can I still return it?", POLICY, after="When did order A102 arrive?"),
    Question("Perfect, thanks", after="What is your return policy?"),
    Question("What if I buy 9?", total("576"), after="How much are 2 webcams at 64 each?"),
    Question("¿Cuándo llega el pedido A103?", order("A103"), "es"),
    Question("Quiero saber el estado de mi pedido, es el A105", order("A105"), "es"),
    Question("¿Aceptáis devoluciones?", POLICY, "es"),
    Question("¿Hasta cuándo puedo devolver algo?", POLICY, "es"),
    Question("¿Cuánto dura la garantía?", article("Garantía"), "es"),
    Question("Enséñame las reseñas del monitor", reviews("2/5"), "es"),
    Question("¿Cuánto son 6 cables a 12.25 cada uno?", total("73.5"), "es"),
    Question("Muchas gracias, adiós", language="es"),
    Question("¿Y el pedido A106?", order("A106"), "es", after="¿Cómo va mi pedido A100?"),
    Question("No, es el A104", order("A104"), "es", after="¿Dónde está el pedido A140?"),
]
