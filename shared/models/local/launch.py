"""Finds the user's one server for a model, or starts it."""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from shared.models.local import engine, files
from shared.settings import SetupError
from shared.translation import _

IDLE_SECONDS: float = 300
"""It stops after one to two of these with nothing to do."""
WORKING_MEMORY = 400 * files.MEGABYTE


@dataclass(frozen=True)
class LocalServer:
    url: str
    token: str = field(repr=False)
    pid: int


def _alive(address_file: Path) -> LocalServer | None:
    try:
        with FileLock(address_file.with_suffix(".alive"), blocking=False):
            return None
    except Timeout:
        return LocalServer(**json.loads(address_file.read_bytes())) if address_file.exists() else None


def require_memory(weights_size: int) -> None:
    free = psutil.virtual_memory().available
    with contextlib.suppress(RuntimeError):  # On Windows it needs performance counters, which may be off.
        free += psutil.swap_memory().free
    if free < weights_size + WORKING_MEMORY:
        raise engine.out_of_memory()


def require_gguf(weights: Path) -> None:
    if not weights.is_file():
        raise SetupError(_("There is no file {path}: give the path of a GGUF file.", path=weights))
    with weights.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise SetupError(_("{path} is not a GGUF file.", path=weights))


def _require_files(weights: Path) -> None:
    if weights != files.own_weights():
        require_gguf(weights)
        if not engine.engine_folder().is_dir():
            raise SetupError(
                _('The engine is not installed: run `python start.py model "{path}"`.', path=weights)
            )
    elif not (weights.exists() and engine.engine_folder().is_dir()):
        raise SetupError(_("The local model is not installed: run `python start.py model`."))
    elif not files.is_intact(weights):
        raise SetupError(
            _("The local model's file is damaged: run `python start.py model` to fetch it again.")
        )


def _start(weights: Path, address_file: Path) -> LocalServer:
    _require_files(weights)
    require_memory(weights.stat().st_size)
    log = address_file.with_suffix(".log")
    address_file.unlink(missing_ok=True)
    script = Path(__file__).with_name("server.py")
    with log.open("wb") as output:
        # Apart from the kernel, whose interrupts and restarts are not meant for it.
        process = subprocess.Popen(
            [sys.executable, "-P", script, weights, address_file, str(IDLE_SECONDS)],
            cwd=files.store().parent,
            # By default its threads spin for long as they wait, which is very slow if another program is busy.
            env=engine.python_with(engine.engine_folder()) | {"GOMP_SPINCOUNT": "300"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    try:
        while not address_file.exists() and waiter.is_alive():
            waiter.join(0.02)
    except BaseException:
        process.kill()
        raise
    if server := _alive(address_file):
        return server
    raise engine.why_it_ended(process.wait(), log.read_text(encoding="utf-8", errors="replace"))


def _address_file(weights: Path) -> Path:
    return files.made_store() / f"server-{hashlib.sha256(os.fsencode(weights)).hexdigest()[:12]}.json"


def _turn() -> FileLock:
    """Held to look for a server or to start one, so that two kernels never start two."""
    return FileLock(files.made_store() / "start.lock")


def running_server(weights: Path) -> LocalServer:
    address_file = _address_file(weights)
    with _turn():
        return _alive(address_file) or _start(weights, address_file)


def _stop(address_file: Path, only: LocalServer | None = None) -> None:
    if (server := _alive(address_file)) and only in (None, server):
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(server.pid).kill()
        with FileLock(address_file.with_suffix(".alive")):
            address_file.unlink()


def stop(weights: Path, server: LocalServer) -> None:
    """For one that has failed. If another kernel has replaced it already, that one is left alone."""
    with _turn():
        _stop(_address_file(weights), only=server)


def stop_all() -> None:
    with _turn():
        for address_file in files.store().glob("server-*.json"):
            _stop(address_file)
