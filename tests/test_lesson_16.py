"""The panel's service starts only on right answers, and only while its panel is there to end it."""

import pytest

from shared import todo
from shared.catalogue import COURSE
from shared.views.job import PanelJob, Stopped
from shared.views.service import LESSON, NotebookService
from tests.answers import solved_namespace


def service_with(**others):
    answers = [others.get(name, solved_namespace(LESSON)[name]) for name in COURSE.names[LESSON]]
    return NotebookService(lambda checkpointer: None, {}, answers)


def test_unsolved_and_wrong_answers_are_named():
    service = service_with(thread_key=lambda user, name: name, detached=lambda events, report: todo())
    service.start(PanelJob(lambda: None))
    assert "The service needs `thread_key`, `detached`." in service.draw().plain


def test_a_start_that_was_stopped_leaves_no_server():
    service, job = service_with(), PanelJob(lambda: None)
    job.stop()
    with pytest.raises(Stopped):
        service.start(job)
    assert "not running" in service.draw().plain
