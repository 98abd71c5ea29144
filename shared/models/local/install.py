"""Puts the local model on this computer, and takes it off again. The command and the button both use this."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from shared.files import replacing
from shared.models.local import engine, files, launch
from shared.models.local.download import download
from shared.models.local.files import MEGABYTE
from shared.settings import SetupError, home
from shared.translation import _

ENGINE_DOWNLOAD, CONVERTER_DOWNLOAD = 35 * MEGABYTE, 25 * MEGABYTE
ENGINE_SIZE, CONVERTER_SIZE, WEIGHTS_SIZE = 110 * MEGABYTE, 90 * MEGABYTE, 380 * MEGABYTE


class Watcher(Protocol):
    def step(self, words: str) -> None: ...

    def downloaded(self, done: int, total: int) -> None: ...


def _sources_size() -> int:
    return sum(source.size for source in files.SOURCES)


def about() -> str:
    return _(
        "The local model is {name}, by IBM, under the Apache 2.0 licence. "
        "It is a download of about {download} MB, and keeps {kept} MB of disk.",
        name=files.NAME,
        download=round((_sources_size() + ENGINE_DOWNLOAD + CONVERTER_DOWNLOAD) // MEGABYTE, -1),
        kept=(ENGINE_SIZE + WEIGHTS_SIZE) // MEGABYTE,
    )


def _require_disk(folder: Path, size: int) -> None:
    begun = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    if (free := shutil.disk_usage(folder).free) < size - begun:
        raise SetupError(
            _(
                "The local model needs {needed} MB of disk in {folder}, and {free} MB are free: make room there.",
                needed=(size - begun) // MEGABYTE,
                folder=folder,
                free=free // MEGABYTE,
            )
        )


def _download_all(folder: Path, watcher: Watcher) -> None:
    watcher.step(_("Downloading the model."))
    before = 0

    def have(size: int) -> None:
        watcher.downloaded(before + size, _sources_size())

    for source in files.SOURCES:
        download(source, folder, have)
        before += source.size


def _require_sources(folder: Path) -> None:
    for source in files.SOURCES:
        if not source.is_at(folder / source.name):
            raise SetupError(
                _(
                    "{path} is missing or damaged: make the folder again, with `python start.py model --save FOLDER`.",
                    path=folder / source.name,
                )
            )


def _make_weights(sources: Path, scratch: Path, wheels: Path | None, watcher: Watcher) -> None:
    watcher.step(_("Converting the model to 8 bits."))
    converter, weights = scratch / "converter", files.own_weights()
    engine.add_packages(converter, engine.CONVERTER, wheels)
    done = engine.run_python(
        Path(__file__).with_name("convert.py"), sources, scratch / weights.name, packages=converter
    )
    if done.returncode:
        raise engine.why_it_ended(done.returncode, done.stderr)
    with replacing(files.seal_of(weights)) as seal:
        seal.write_text(files.sha256_of(scratch / weights.name))
        (scratch / weights.name).replace(weights)


@contextmanager
def _alone() -> Iterator[None]:
    try:
        with FileLock(files.made_store() / "install.lock", blocking=False):
            yield
    except Timeout:
        raise SetupError(_("The local model is being installed in another window: wait for it.")) from None


def install(watcher: Watcher, weights: Path | None = None, folder: Path | None = None) -> None:
    """Does only what is still to do. With `weights` of one's own, that is the engine at most.

    `folder` stands in for the hub, and for the package index too if it has wheels.
    """
    folder = folder or next((one for one in [home() / "model"] if one.is_dir()), None)
    wheels = folder if folder and any(folder.glob("*.whl")) else None
    with _alone():
        launch.stop_all()  # It may be stuck, or have open a file that is to be replaced.
        needs_weights = not weights and not files.is_intact(files.own_weights())
        scratch = files.store() / "download"
        if needs_weights:
            scratch.mkdir(exist_ok=True)
            if files.own_weights().exists():
                watcher.step(_("The model's file is damaged, so it will be made again."))
            if folder:
                _require_sources(folder)
            launch.require_memory(WEIGHTS_SIZE)
            size = ENGINE_SIZE + CONVERTER_SIZE + WEIGHTS_SIZE
            _require_disk(scratch, size if folder else size + _sources_size())
        if engine.fault_of_engine():
            watcher.step(_("Installing the engine."))
            engine.add_packages(engine.engine_folder(), engine.ENGINE, wheels)
            if fault := engine.fault_of_engine():
                raise fault
        if needs_weights:
            if not folder:
                _download_all(scratch, watcher)
            _make_weights(folder or scratch, scratch, wheels, watcher)
            shutil.rmtree(scratch)
        watcher.step(_("Starting the model."))
        launch.running_server(weights or files.own_weights())


def save(folder: Path, watcher: Watcher) -> None:
    """All that `install` would download, for computers like this one that have no network."""
    folder.mkdir(parents=True, exist_ok=True)
    _require_disk(folder, _sources_size() + ENGINE_DOWNLOAD + CONVERTER_DOWNLOAD)
    watcher.step(_("Downloading the engine."))
    engine.pip(["download", "--dest", folder], [*engine.ENGINE, *engine.CONVERTER])
    _download_all(folder, watcher)


def remove() -> None:
    with _alone():
        launch.stop_all()
    shutil.rmtree(files.store())
