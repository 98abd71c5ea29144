"""For a lesson that forces tools, which some models refuse."""

from langchain_core.language_models import BaseChatModel

from shared.models.diagnosis import refuses_forcing
from shared.models.offline import practice_model
from shared.translation import _

GREET = {"name": "greet", "description": "Say hello.", "parameters": {"type": "object", "properties": {}}}


def forceable(model: BaseChatModel) -> BaseChatModel:
    """`model`, or the practice model if `model` refuses a forced choice. Finding out takes one call."""
    try:
        model.bind_tools([GREET], tool_choice="greet").invoke("Hello")
    except Exception as error:
        if not refuses_forcing(error):
            raise
        print(_("Your model refuses a forced choice, so the practice model answers from here on."))
        return practice_model(fit_for_checks=False)
    return model
