"""An exercise: one name in a notebook, its cases, points and hints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from shared.checking.trial import Trial

CaseFunction = Callable[[Any, Trial], Any]
Kind = Literal["normal", "edge", "safety"]
Decorator = Callable[[CaseFunction], CaseFunction]


@dataclass
class Case:
    """A named, weighted group of tries. It earns all of its weight or nothing."""

    title: str
    kind: Kind
    weight: float
    run: CaseFunction
    needs: CaseFunction | None = None
    private: bool = False


@dataclass
class Exercise:
    """`holds` is the type that the name must hold. Without it, anything that can be called."""

    name: str
    points: float
    holds: type | tuple[type, ...] | None = None
    hints: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)

    def hint(self, text: str) -> None:
        self.hints.append(text)

    def normal(self, title: str, weight: float = 1) -> Decorator:
        """Normal use. The first case must be one of these."""
        return self._case(title, "normal", weight, None)

    def edge(self, title: str, weight: float = 1, needs: CaseFunction | None = None) -> Decorator:
        """Bad input. It earns points only if the case it `needs` passes: by default, the first."""
        return self._case(title, "edge", weight, needs)

    def safety(self, title: str, weight: float = 1, needs: CaseFunction | None = None) -> Decorator:
        """Like `edge`. Failing one also caps the exercise at half, and failing them all at a quarter."""
        return self._case(title, "safety", weight, needs)

    def _case(self, title: str, kind: Kind, weight: float, needs: CaseFunction | None) -> Decorator:
        def register(function: CaseFunction) -> CaseFunction:
            if kind != "normal" and not self.cases:
                raise ValueError(f"The first case of {self.name} must be a normal one.")
            required = None if kind == "normal" else needs or self.cases[0].run
            self.cases.append(Case(title, kind, weight, function, required))
            return function

        return register
