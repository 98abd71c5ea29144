"""Makes a report from what happened in each case. Titles, weights and sums are the grader's own."""

import sys
from dataclasses import dataclass
from typing import Any

from course.running.jobs import CaseFacts, CheckTurn, Report
from course.running.launch import Event
from shared.checking import Outcome, Result
from shared.translation import translate

MOST_NOTES = 10


@dataclass
class Happened:
    passed: bool
    message: str = ""
    tried: str = ""
    skipped: bool = False

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Happened":
        # A whole class's reports are held at once, and mostly say the same.
        texts = map(sys.intern, (data["message"], data["tried"]))
        return cls(data["passed"] is True, next(texts), next(texts), data["skipped"] is True)


class Scoring:
    """Its messages are in the notebook's language."""

    def __init__(
        self,
        points: dict[str, float],
        cases: dict[str, list[CaseFacts]],
        language: str,
        is_defended: bool = True,
    ) -> None:
        self._points, self._cases, self._language, self._is_defended = points, cases, language, is_defended
        self._untried: dict[str, Result] = {}
        self._happened: dict[str, list[Happened]] = {}
        self._notes: dict[str, None] = {}
        self._noted: set[int] = set()
        self._lacked: dict[str, str] = {}
        self.slow = self.unsteady = False
        self.gave_up = self.tampering = ""
        self.refusals: dict[str, str] = {}
        self.unconfirmed: set[str] = set()

    def say(self, message: str, /, **values: Any) -> str:
        return translate(message, self._language, **values)

    def note(self, message: str, /, **values: Any) -> None:
        self._notes[self.say(message, **values)] = None

    def give_up(self, message: str, /, **values: Any) -> None:
        self.gave_up = self.gave_up or self.say(message, **values)

    def distrust(self, message: str, /, **values: Any) -> None:
        self.tampering = self.tampering or self.say(message, **values)

    def waiting(self) -> list[str]:
        return [name for name in self._points if name not in self._untried and name not in self._happened]

    def unexamined(self) -> list[str]:
        """The exercises whose private cases are still to run."""
        return [name for name, its in self._happened.items() if len(its) < len(self._cases[name])]

    def fail(self, name: str, reason: str) -> None:
        message = self.say("The check was stopped: {why}.", why=self.say(reason))
        self._untried[name] = Result(name, self._points[name], "failed", message)

    def hear(self, events: list[Event], turns: list[CheckTurn]) -> list[CheckTurn]:
        """From the student's process. Returns the turns that it did not finish."""
        left = list(turns)
        for event in events:
            match event:
                case ["not_python", number, problem]:
                    self.note("Code cell {n} did not finish: {problem}", n=number, problem=problem)
                case ["failed", number, problem, bool(out_of_time)]:
                    self.slow |= out_of_time
                    if number not in self._noted:  # A cell's later errors tend to follow from its first.
                        self._noted.add(number)
                        self.note("A statement in code cell {n} failed: {problem}", n=number, problem=problem)
                case ["outside", _what]:
                    self.unsteady = True
                case ["patched", str(name)]:
                    self.distrust("The notebook changed `{name}`, which the checks rely on.", name=name[:100])
                    if len(left) < len(turns):  # It was too late to undo.
                        self.gave_up = self.gave_up or self.tampering
                case ["result", ticket, data, str(lacked), bool(slow)]:
                    if ticket != (turn := left.pop(0)).ticket:
                        raise ValueError(ticket)
                    self._hear_result(turn, data, lacked)
                    self.slow |= slow
        return left

    def _hear_result(self, turn: CheckTurn, data: dict[str, Any], lacked: str) -> None:
        name, happened = turn.exercise, list(map(Happened.from_json, data["outcomes"]))
        if turn.decoy_in is not None:
            if [one.passed for one in happened] != [False]:
                self.give_up("The checks no longer fail a wrong answer, so the notebook has changed them.")
            return
        if not happened:
            status: Any = data["status"] if data["status"] in ("missing", "not_started") else "failed"
            self._untried[name] = Result(name, self._points[name], status, str(data["message"]))
        elif len(happened) == sum(not (case.private and self._is_defended) for case in self._cases[name]):
            self._happened[name] = happened
            if any(one.skipped for one in happened):
                happened += [happened[-1]] * (len(self._cases[name]) - len(happened))
        else:
            raise ValueError(name)
        if lacked:
            self._lacked[name] = lacked

    def hear_the_examiner(self, events: list[Event]) -> None:
        for event in events:
            match event:
                case ["private", name, outcomes, unconfirmed, slow]:
                    happened = self._happened[name]
                    happened += map(Happened.from_json, outcomes)
                    self.slow |= slow and not all(one.passed for one in happened)
                    for place in (place for place in unconfirmed if happened[place].passed):
                        self.unconfirmed.add(name)
                        self.distrust(
                            "`{name}` passed a case in its own process, and failed it from outside.",
                            name=name,
                        )
                        happened[place] = Happened(False, self.say("It failed when it was tried again."))
                case ["refused", name, title, why]:
                    self.refusals[name] = f"The private case “{title}” of {name} cannot be judged. {why}"

    def _result(self, name: str) -> Result:
        happened = self._happened.get(name, [])
        if name in self._untried:
            return self._untried[name]
        if self.gave_up:
            return Result(name, self._points[name], "failed", self.gave_up)
        passed = {place for place, one in enumerate(happened) if one.passed}
        outcomes = [
            Outcome(
                self.say(case.title),
                weight=case.weight,
                safety=case.safety,
                counts=case.needs is None or case.needs in passed,
                private=case.private,
                **vars(one),
            )
            for case, one in zip(self._cases[name], happened, strict=True)
        ]
        failed = [outcome.message for outcome in outcomes if not outcome.passed]
        return Result(
            name, self._points[name], "failed" if failed else "passed", "".join(failed[:1]), outcomes
        )

    def report(self) -> Report:
        results = list(map(self._result, self._points))
        lacked = {
            r.name: self._lacked[r.name] for r in results if r.status != "passed" and r.name in self._lacked
        }
        notes = list(self._notes)[:MOST_NOTES]
        return Report(
            results, notes, self.gave_up, lacked, self.slow, self.tampering, self.unsteady, self.refusals
        )
