"""Breaks every solution in small ways, and counts how many of the mutants fail their check.

python -m tests.mutation [LESSON ...]
"""

import ast
import copy
import os
import signal
import sys
import tempfile
from collections import Counter

from course.authoring.starters import SOLUTION
from course.lessons import resolve
from shared.catalogue import COURSE
from shared.delivery import environment_for
from tests.answers import Equivalent, answers_of, result_of, solution_cell, solved_namespace

TARGET = 0.95
SWAPS = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.And: ast.Or, ast.Or: ast.And,
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.Pow: ast.Mult,
}  # fmt: skip
DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Raise, ast.Break, ast.Continue, ast.If)


def replacements(node):
    """Changed copies of one node: conditions, bounds and dropped statements."""

    def changed(**fields):
        other = copy.copy(node)
        vars(other).update(fields)
        return other

    if isinstance(node, DROPPABLE) and not (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        yield ast.Pass()
    if isinstance(node, ast.If | ast.IfExp):
        yield changed(test=ast.Constant(True))
        yield changed(test=ast.UnaryOp(ast.Not(), node.test))
    if isinstance(node, ast.Compare):
        for index, op in enumerate(node.ops):
            yield changed(ops=[*node.ops[:index], SWAPS[type(op)](), *node.ops[index + 1 :]])
    if isinstance(node, ast.BoolOp | ast.BinOp | ast.AugAssign) and type(node.op) in SWAPS:
        yield changed(op=SWAPS[type(node.op)]())
    if isinstance(node, ast.BoolOp):
        yield from node.values
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (ast.Constant(node.value + step) for step in (1, -1))


class Replace(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def mutants(source):
    """`(description, source)` for each mutant of the lines between the solution markers."""
    lines = set()
    for match in SOLUTION.finditer(source):
        lines |= set(range(source.count("\n", 0, match.start()) + 1, source.count("\n", 0, match.end()) + 2))
    seen = Counter()
    for position, node in enumerate(ast.walk(ast.parse(source))):
        if getattr(node, "lineno", 0) not in lines:
            continue
        for replacement in replacements(node):
            tree = ast.parse(source)
            tree = Replace(list(ast.walk(tree))[position], replacement).visit(tree)
            label = " => ".join(ast.unparse(one).splitlines()[0][:60] for one in (node, replacement))
            seen[label] += 1
            yield label + (f" #{seen[label]}" if seen[label] > 1 else ""), ast.unparse(tree)


def survives(name, source):
    """In a child process, since a mutant may never stop or may write files."""
    with tempfile.TemporaryDirectory() as scratch:
        if (child := os.fork()) == 0:
            try:
                signal.alarm(60)
                os.chdir(scratch)
                tempfile.tempdir = scratch
                sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
                os._exit(0 if result_of(name, source).status == "passed" else 1)
            finally:
                os._exit(1)
        return os.waitpid(child, 0)[1] == 0


def main(wanted):
    os.environ.update(environment_for("test"))
    counts = Counter()
    for lesson in [resolve(one, COURSE.lessons) for one in wanted] or COURSE.names:
        solved_namespace(lesson)
        excused = {(one.name, one.mutant) for one in answers_of(lesson, Equivalent)}
        for exercise in COURSE.exercises(lesson):
            cell = solution_cell(exercise.name)
            assert survives(exercise.name, cell), f"The solution of {exercise.name} must pass."
            for label, source in mutants(cell):
                if not survives(exercise.name, source):
                    counts["killed"] += 1
                elif (exercise.name, label) in excused:
                    counts["equivalent"] += 1
                else:
                    counts["survived"] += 1
                    print(f"survived  {exercise.name}: {label}")
    rate = counts["killed"] / (counts["killed"] + counts["survived"])
    print(
        f"{counts['killed']} killed, {counts['survived']} survived, {counts['equivalent']} equivalent: {rate:.1%}"
    )
    return rate >= TARGET


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
