"""A learner's computer: a course folder and a cache that are the test's own."""

import os
import shutil
from pathlib import Path

import pytest

from shared import settings
from shared.delivery import environment_for
from shared.models.local import engine, files, launch
from shared.models.meter import Meter
from shared.settings import environment_of
from tests import stand_ins


def computer_at(folder, monkeypatch):
    (course := folder / "a" / "b" / "el curso").mkdir(parents=True)
    (course / "start.py").touch()
    monkeypatch.setattr(settings, "ROOT", course)
    monkeypatch.setattr(Meter, "calls_in_kernel", 0)
    monkeypatch.chdir(course)
    others = {name: value for name, value in os.environ.items() if not name.startswith("COURSE_M")}
    with environment_of(others | environment_for("learner") | {"COURSE_CACHE": str(folder / "caché")}):
        yield course
        launch.stop_all()


@pytest.fixture
def computer(tmp_path, monkeypatch):
    yield from computer_at(tmp_path, monkeypatch)


def put_stand_in_engine(folder):
    folder.mkdir(parents=True)
    shutil.copy(Path(stand_ins.__file__).with_name("engine.py"), folder / "xllamacpp.py")


def put_weights(text="GGUF"):
    files.own_weights().write_text(text)
    files.seal_of(files.own_weights()).write_text(files.sha256_of(files.own_weights()))


@pytest.fixture
def installed(computer):
    put_stand_in_engine(engine.engine_folder())
    put_weights()
    (computer / ".env").write_text("COURSE_MODEL=local\n")
    return computer
