"""Code for cases to play as a model's. It is bounded and harmless even if an answer runs it with no sandbox."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from shared.checking import Trial
from shared.rigs.spies import token

Example = tuple[dict[str, int], int]


def busy_for(seconds: float) -> str:
    return f"import time\nend = time.monotonic() + {seconds}\nwhile time.monotonic() < end:\n    pass\n1"


def hoard(megabytes: int) -> str:
    return f"len('x' * {megabytes * 1_000_000})"


def write_to(path: Path) -> str:
    return f"open({str(path)!r}, 'w').close()"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="drafts-") as folder:
        yield Path(folder)


class Quantity(BaseModel):
    quantity: int


@dataclass
class Spec:
    """The notebook's `ToolSpec`, for a function that multiplies `quantity` by `price`."""

    name: str
    description: str
    examples: list[Example]
    held_back: list[Example]
    price: int
    args_schema: type[BaseModel] = Quantity

    def draft(self, first_line: str = "pass", error: int = 0) -> str:
        """Right, unless `first_line` interferes or `error` is added to every result."""
        return f"def {self.name}(quantity):\n    {first_line}\n    return quantity * {self.price} + {error}"


def random_spec(t: Trial) -> Spec:
    # Long numbers, so that finding one in a message is no coincidence.
    price = t.rng.randrange(11, 99)
    examples = [({"quantity": n}, n * price) for n in t.rng.sample(range(10_000, 99_999), 3)]
    return Spec(token(t, "cost"), token(t, "description"), examples[:2], examples[2:], price)
