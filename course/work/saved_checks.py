"""Reads the scores that a learner saw from the saved output of `check` and `progress`, in any language."""

import re
from collections.abc import Iterator

from course import ipynb

NUMBER = r"\d{1,6}(?:\.\d{1,6})?"
CHECK = re.compile(rf"[✓✗] `(\w+)`.*: ({NUMBER}) \S+ {NUMBER}$", re.MULTILINE)
BOARD_ROW = re.compile(rf"^(\w+) \| [✓✗○][^|\n]*\| ({NUMBER}) / {NUMBER}$", re.MULTILINE)
LONGEST = 10_000


def _shown(notebook: ipynb.Notebook) -> Iterator[str]:
    for cell in notebook["cells"]:
        match cell:
            case {"outputs": list(outputs)}:
                for output in outputs:
                    match output:
                        case {"output_type": "display_data", "data": {"text/plain": str() | list() as text}}:
                            yield "".join(map(str, text))[:LONGEST]


def saved_scores(notebook: ipynb.Notebook) -> dict[str, float]:
    """The highest for each exercise that showed any points."""
    scores: dict[str, float] = {}
    for text in _shown(notebook):
        check = CHECK.match(text)
        for name, score in [check.groups()] if check else BOARD_ROW.findall(text):
            if float(score) > scores.get(name, 0):
                scores[name] = float(score)
    return scores
