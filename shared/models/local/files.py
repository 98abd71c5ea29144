"""Which model it is, and where its files are kept."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

REPOSITORY = "ibm-granite/granite-4.0-350m"
REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"
NAME = REPOSITORY.partition("/")[2]
MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Source:
    """A file as its makers publish it."""

    name: str
    size: int
    sha256: str

    def is_at(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and sha256_of(path) == self.sha256


SOURCES = (
    Source("config.json", 1764, "089690e22b9eafadcdd385afa5b6f3ea2446674ff5398c71df23be059d7c795d"),
    Source("chat_template.jinja", 6418, "9524df67b77a7b25a2dfee898f75b316a157eb9d855b51e32aeac79d7c8a83ce"),
    Source("tokenizer.json", 7153421, "e2bad66439538cb4d5a7580680932432ed9ece9d3b8577e675512bdf11599253"),
    Source(
        "model.safetensors", 704786224, "21bc1ccaf0eb6a8a503addd93cb7422df71129de0a641a5525e4a665813b6dfc"
    ),
)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def store() -> Path:
    """One for each user, whatever copies of the course they have. It holds nothing else."""
    return Path(os.environ.get("COURSE_CACHE") or platformdirs.user_cache_dir()).absolute() / (
        "tool-calling-course"
    )


def made_store() -> Path:
    store().mkdir(parents=True, exist_ok=True)
    store().chmod(0o700)  # It holds the server's token.
    return store()


def own_weights() -> Path:
    return store() / f"{NAME}.gguf"


def seal_of(weights: Path) -> Path:
    """It holds the digest that the weights had when they were made."""
    return weights.with_suffix(".sha256")


def is_intact(weights: Path) -> bool:
    seal = seal_of(weights)
    return weights.is_file() and seal.is_file() and seal.read_bytes() == sha256_of(weights).encode()
