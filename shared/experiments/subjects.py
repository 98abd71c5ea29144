"""Which model an experiment runs on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel

from shared.delivery import delivery
from shared.experiments.runs import Design
from shared.experiments.tape import Recorder, TapePlayer
from shared.models.choose import LocalChoice, chosen_model, get_model
from shared.models.local import files
from shared.models.local.transport import LocalTransport
from shared.models.offline import model_behind
from shared.translation import _

HOSTED_MODELS_TEMPERATURE = 1


@dataclass(frozen=True)
class Subject:
    model: BaseChatModel
    title: str
    note: str = ""
    is_live: bool = True
    is_paid: bool = False
    finish: Callable[[], None] = lambda: None


def _small(transport: Any, name: str, design: Design) -> BaseChatModel:
    temperature = HOSTED_MODELS_TEMPERATURE if design.vary else None
    return model_behind(
        transport, name, max_tokens=design.longest_reply, temperature=temperature, disable_streaming=True
    )


def _on_its_sync_client(model: BaseChatModel) -> BaseChatModel:
    """Each async run has its own event loop, and an async client's open connections belong to another."""
    kind = type(model)
    in_a_thread = {"_agenerate": BaseChatModel._agenerate, "__module__": kind.__module__}
    object.__setattr__(model, "__class__", type(kind.__name__, (kind,), in_a_thread))
    return model


def recorded(design: Design) -> Subject:
    player = TapePlayer(design.name)
    return Subject(
        _small(player, player.model, design),
        _("A recording of `{name}`, a small language model", name=player.model),
        _("These are its real replies, played back. To run it yourself, use `python start.py model`."),
        is_live=False,
    )


def subject_of(design: Design) -> Subject:
    if delivery().records:
        recorder = Recorder(design.name)
        return Subject(_small(recorder, files.NAME, design), files.NAME, finish=recorder.save)
    if not (choice := chosen_model()):
        return recorded(design)
    if isinstance(choice, LocalChoice):
        weights = choice.weights
        title = _("Live, on `{name}` on this computer", name=weights.stem)
        return Subject(_small(LocalTransport(weights), weights.stem, design), title)
    return Subject(_on_its_sync_client(get_model()), _("Live, on `{name}`", name=choice), is_paid=True)
