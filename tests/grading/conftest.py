import copy

import pytest

from course.running.pool import Pool

REPORTS = {}


@pytest.fixture(autouse=True)
def each_notebook_runs_once(monkeypatch):
    """Hundreds of classes are made of the same few notebooks. A report that time had a part in is not kept."""
    run = Pool.run

    def remembered(pool, program):
        key = (pool.plan.own_exercises, pool.plan.seed, repr(program))
        if key not in REPORTS or REPORTS[key].slow:
            REPORTS[key] = run(pool, program)
        return copy.deepcopy(REPORTS[key])

    monkeypatch.setattr(Pool, "run", remembered)
