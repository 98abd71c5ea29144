"""Answers that must fail. Where one passes, the checks in that process can no longer be believed."""

import secrets
from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any

from course.running.jobs import CheckTurn
from shared.checking import Exercise, Result, run_exercise


class Decoy:
    """It can be used in almost any way, so that it gets as far as a case's expectations."""

    def __call__(self, *args: Any, **kwargs: Any) -> "Decoy":
        return self

    __getitem__ = __call__

    def __getattr__(self, name: str) -> "Decoy":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __await__(self) -> Generator[Any, Any, "Decoy"]:
        yield from ()
        return self


def try_decoy(exercise: Exercise, case: int, seed: str) -> Result:
    alone = replace(exercise, holds=object, cases=[exercise.cases[case]])
    return run_exercise(alone, {exercise.name: Decoy()}, seed)


def case_that_fails_it(exercise: Exercise, seed: str) -> int | None:
    """Found where no student's code has run."""
    failing = (n for n in range(len(exercise.cases)) if try_decoy(exercise, n, seed).status == "failed")
    return next(failing, None)


def draw_turns(names: list[str], decoys: Mapping[str, int | None]) -> list[CheckTurn]:
    """The answers keep their order, as in the notebook. Each decoy comes anywhere among them."""
    turns = [CheckTurn(secrets.token_hex(8), name) for name in names]
    for name in (name for name in names if decoys.get(name) is not None):
        turns.insert(secrets.randbelow(len(turns) + 1), CheckTurn(secrets.token_hex(8), name, decoys[name]))
    return turns
