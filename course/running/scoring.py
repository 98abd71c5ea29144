"""Turns what a notebook's process reported into a report, in the notebook's language."""

import sys
from typing import Any

from course.running.jobs import Report
from course.running.launch import Event
from shared.checking import Result
from shared.translation import translate

MOST_NOTES = 10


class Scoring:
    def __init__(self, points: dict[str, float], language: str) -> None:
        self._points, self._language = points, language
        self._results: dict[str, Result] = {}
        self._notes: dict[str, None] = {}
        self._lacked: dict[str, str] = {}
        self.slow = self.unsteady = False

    def say(self, message: str, /, **values: Any) -> str:
        return translate(message, self._language, **values)

    def note(self, message: str, /, **values: Any) -> None:
        self._notes[self.say(message, **values)] = None

    def waiting(self) -> list[str]:
        return [name for name in self._points if name not in self._results]

    def fail(self, name: str, reason: str) -> None:
        message = self.say("The check was stopped: {why}.", why=self.say(reason))
        self._results[name] = Result(name, self._points[name], "failed", message)

    def hear(self, events: list[Event]) -> None:
        noted = set()  # A cell's later errors tend to follow from its first.
        for event in events:
            match event:
                case ["not_python", number, problem]:
                    self.note("Code cell {n} did not finish: {problem}", n=number, problem=problem)
                case ["failed", number, problem, bool(out_of_time)]:
                    self.slow |= out_of_time
                    if number not in noted:
                        noted.add(number)
                        self.note("A statement in code cell {n} failed: {problem}", n=number, problem=problem)
                case ["outside", _what]:
                    self.unsteady = True
                case ["patched"]:
                    self.note("The notebook changed the course's own code. That was undone before checking.")
                case ["result", data, str(lacked), bool(slow)]:
                    self._hear_result(data, lacked)
                    self.slow |= slow

    def _hear_result(self, data: dict[str, Any], lacked: str) -> None:
        result = Result.from_json({**data, "max_score": self._points[data["name"]]})
        if not 0 <= result.score <= result.max_score:
            raise ValueError(result.score)
        for outcome in result.outcomes:  # A whole class's reports are held at once, and mostly say the same.
            outcome.title, outcome.message = sys.intern(outcome.title), sys.intern(outcome.message)
            outcome.tried = sys.intern(outcome.tried)
        self._results[result.name] = result
        if lacked:
            self._lacked[result.name] = lacked

    def report(self, gave_up: str = "") -> Report:
        results = [
            self._results.get(n) or Result(n, most, "failed", gave_up) for n, most in self._points.items()
        ]
        return Report(
            results, list(self._notes)[:MOST_NOTES], gave_up, self._lacked, self.slow, self.unsteady
        )
