"""Puts the agent together from the settings."""

from typing import Any

from my_agent.agent import build_my_agent
from my_agent.service.settings import chat_model, data_folder
from my_agent.tools import connect


def make_agent(checkpointer: Any, log: Any) -> Any:
    model = chat_model()
    db_path, api = connect(data_folder())
    return build_my_agent(model, db_path, api, checkpointer, log)
