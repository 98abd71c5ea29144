"""Reads the arguments that a reviewer typed, and refuses those that the tool would refuse or misread."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from shared.translation import _


class RefusedEdit(ValueError):
    """Its message says what to change."""


def edited_arguments(typed: str, schema: object) -> dict[str, Any]:
    """Stricter than the tool, which would take `true` for 1, and pass over a misspelt name."""
    try:
        arguments = json.loads(typed)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise RefusedEdit(_("The arguments must be a JSON object, with its names in double quotes."))
    try:
        json.dumps(arguments, allow_nan=False)
    except ValueError:
        raise RefusedEdit(_("A number cannot be infinite, or `NaN`.")) from None
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        try:
            schema.model_validate_json(typed, strict=True, extra="forbid")
        except ValidationError as error:
            raise RefusedEdit(in_words(error)) from None
    return arguments


def in_words(error: ValidationError) -> str:
    return "\n".join(
        _(
            "The tool cannot take this `{name}`. Pydantic says: {reason}.",
            name=".".join(map(str, one["loc"])),
            reason=one["msg"],
        )
        for one in error.errors()
    )
