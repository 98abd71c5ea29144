"""Keeps the settings of the learner's other Jupyter and IPython away from the course's."""

import os
from pathlib import Path

from jupyter_core.paths import jupyter_config_dir, jupyter_data_dir

KEPT = ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_TOKEN")


def own_jupyter_environment() -> dict[str, str]:
    """The theme, font size and open tabs are still the learner's."""
    lab = Path(jupyter_config_dir(), "lab")
    own = Path(os.environ.get("COURSE_JUPYTER_CONFIG") or Path(jupyter_data_dir(), "tool-calling-course"))
    own.mkdir(parents=True, exist_ok=True)
    harmless = {
        name: value
        for name, value in os.environ.items()
        if name in KEPT or not name.startswith(("JUPYTER_", "JUPYTERLAB_DIR"))
    }
    return {
        "JUPYTERLAB_SETTINGS_DIR": str(lab / "user-settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(lab / "workspaces"),
        **harmless,
        "JUPYTER_CONFIG_DIR": str(own),
        "IPYTHONDIR": str(own / "ipython"),
        "JUPYTER_PREFER_ENV_PATH": "1",  # This environment's kernel, not another with the same name.
    }
