"""Where a shop's files go, and how long they last."""

import os
import subprocess
import sys
import tempfile
import zipfile

import pytest

from shared import delivery
from shared.shop import Shop, folders
from shared.translation import using_language
from tests.commands import course_here, save, solved


@pytest.fixture
def learner(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(delivery.VARIABLE, "learner")


def test_a_kept_shop_is_found_again_by_its_own_notebook_and_language_only(learner, monkeypatch):
    Shop(kept="chat").execute("DELETE FROM orders")
    assert Shop(kept="chat").rows("orders") == []
    assert Shop(kept="monday").rows("orders")
    with using_language("es"):
        assert Shop(kept="chat").rows("orders")
    monkeypatch.setenv("JPY_SESSION_NAME", "12_capstone-Copy1.ipynb")
    assert Shop(kept="chat").rows("orders")


@pytest.mark.parametrize("mode", sorted(delivery.DELIVERIES.keys() - {"learner"}))
def test_no_test_or_grader_sees_a_learner_s_kept_shop(learner, monkeypatch, tmp_path, mode):
    Shop(kept=mode).execute("DELETE FROM orders")
    monkeypatch.setenv(delivery.VARIABLE, mode)
    shop = Shop(kept=mode)
    assert shop.rows("orders") and not shop.path.is_relative_to(tmp_path)


@pytest.mark.parametrize("published", ["notebooks", "solutions/es"])
def test_nothing_is_kept_among_the_published_lessons(learner, monkeypatch, tmp_path, published):
    monkeypatch.setattr(folders, "ROOT", tmp_path)
    (tmp_path / published).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / published)
    assert Shop(kept="chat").path.is_relative_to(tmp_path / "my-work")
    assert os.listdir() == []


def test_submit_leaves_kept_shops_out(learner, tmp_path):
    save(tmp_path / "01.ipynb", solved())
    Shop(kept="chat")
    assert "kept" not in course_here("submit", tmp_path, "--name", "Ana").replace(str(tmp_path), "")
    [bundle] = tmp_path.rglob("*.zip")
    with zipfile.ZipFile(bundle) as files:
        assert files.namelist() and not any(folders.KEPT in name for name in files.namelist())


def test_the_next_process_removes_a_killed_one_s_shops_and_no_others(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    alive = Shop()
    dies = "import os; from shared.shop import Shop; shop = Shop(); print(shop.path, flush=True); os._exit(1)"
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path)}, "capture_output": True, "text": True}
    first, second = (subprocess.run([sys.executable, "-c", dies], **options).stdout.strip() for _ in range(2))
    assert [os.path.exists(path) for path in (alive.path, first, second)] == [True, False, True]
