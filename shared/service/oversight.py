"""What the service adds to every run, whatever the agent is."""

import logging
from functools import partial
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp


class SavingFirst:
    """An agent that saves each step before the next. By default it saves meanwhile, and a crash can lose it."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._agent, name)
        return partial(found, durability="sync") if name in ("ainvoke", "astream") else found


class AccidentLog(BaseCallbackHandler):
    """The agent hides a tool's exception from the model and the user. Whoever runs the server needs it."""

    run_inline = True

    def on_tool_error(self, error: BaseException, **_details: Any) -> None:
        if not isinstance(error, ToolException | GraphBubbleUp):
            logging.getLogger(__name__).error("A tool raised an exception.", exc_info=error)
