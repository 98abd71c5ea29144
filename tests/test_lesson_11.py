"""Lesson 11's own helpers, taken from the solution notebook."""

import pytest

from tests.answers import solved_namespace


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1,299.00 or 1.299,00 or 1299 or 1,299", {1299}),
        ("It costs €1,234,567.50, or 1.234.567,5.", {1234567.5}),
        ("1.234.567", {1234567}),
        ("12.5 kg, 12,5 kg", {12.5}),
        ("0,125 and 0.125 and 1.299", {0.125, 1.299}),
        ("3,1416 and 4814.250", {3.1416, 4814.25}),
        ("A102 came 45 days ago. The limit is 30.", {102, 45, 30}),
        ("100, 200, 300", {100, 200, 300}),
    ],
)
def test_numbers_are_read_in_either_notation(text, numbers):
    assert solved_namespace("11_evaluating_agents")["numbers_in"](text) == numbers
