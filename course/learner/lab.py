"""What the course adds to JupyterLab: the Catch up button, still pictures, and kernels that get ready."""

import json
from pathlib import Path

from jupyter_server.services.kernels.kernelmanager import ServerKernelManager

from shared.translation import N_, languages, translate

EXTENSIONS = Path(__file__).with_name("lab_extensions")
WORDS_FILE = EXTENSIONS / "catch-up" / "words.json"
WORDS = {
    "label": N_("Catch up"),
    "about": N_("Run this notebook from the top to where you stopped"),
    "cost": N_("These cells may call a provider's model again, and that may cost money. Run them?"),
    "spend": N_("Run them"),
    "cancel": N_("Cancel"),
    "interrupted": N_("The selected cell was interrupted last time, so it may never end."),
    "skip": N_("Skip it"),
    "retry": N_("Run it"),
    "done": N_("You are back where you stopped."),
    "failed": N_("You are back where you stopped. These cells gave an error:"),
}
KERNEL_EXTENSION = "--ext=course.learner.kernel"
OPTIONS = [
    f"--LabApp.extra_labextensions_path={EXTENSIONS}",
    f"--MappingKernelManager.kernel_manager_class={__name__}.LessonKernelManager",
]


class LessonKernelManager(ServerKernelManager):
    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        command = super().format_kernel_cmd(extra_arguments)
        return [*command, KERNEL_EXTENSION] if "ipykernel_launcher" in command else command


def words_text() -> str:
    """The button's words in each language, which `build` writes for the browser."""
    words = {code: {key: translate(text, code) for key, text in WORDS.items()} for code in languages()}
    return json.dumps(words, indent=1, ensure_ascii=False) + "\n"
