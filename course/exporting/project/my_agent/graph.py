"""Puts the agent together from the settings."""

from typing import Any

from my_agent.agent import build_my_agent
from my_agent.service.settings import AuditFile, chat_model, data_folder
from my_agent.tools import connect


def make_agent(checkpointer: Any) -> Any:
    model, folder = chat_model(), data_folder()
    db_path, api = connect(folder)
    return build_my_agent(model, db_path, api, checkpointer, AuditFile(folder / "audit.jsonl"))


def make_graph() -> Any:
    """For `langgraph dev`, which brings a checkpointer of its own."""
    return make_agent(None)
