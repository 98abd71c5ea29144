"""The local model, as a LangChain chat model."""

from pathlib import Path

from langchain_openai import ChatOpenAI

from shared.models.local import launch
from shared.models.local.transport import LocalTransport
from shared.models.meter import Meter
from shared.models.offline import model_behind
from shared.settings import during_check


def local_model(weights: Path) -> ChatOpenAI:
    if not during_check.is_set():
        launch.running_server(weights)
    return model_behind(LocalTransport(weights), weights.stem, callbacks=[Meter(weights.stem, is_free=True)])
