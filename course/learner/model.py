"""`course model`."""

from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from shared.models.local import install, launch, switch
from shared.settings import SetupError
from shared.translation import _


class InTheTerminal:
    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def step(self, words: str) -> None:
        self.close()
        print(words, flush=True)

    def downloaded(self, done: int, total: int) -> None:
        if self._bar is None:
            self._bar = tqdm(total=total, initial=done, unit="B", unit_scale=True, mininterval=0.5)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def _install(weights: Path | None, folder: Path | None, terminal: InTheTerminal) -> None:
    if weights:
        weights = weights.expanduser().resolve()
        launch.require_gguf(weights)
    if folder and not folder.is_dir():
        raise SetupError(_("There is no folder {folder}.", folder=folder))
    install.install(terminal, weights, folder)
    changed = ", ".join(map(str, switch.switch_on(weights)))
    terminal.step(_("✓ The local model is ready, and {path} now chooses it.", path=changed))
    terminal.step(switch.what_overrides() or _("In an open lesson, restart the kernel."))


def model(weights: Path | None, folder: Path | None, save: Path | None, remove: bool) -> None:
    with closing(InTheTerminal()) as terminal:
        if remove:
            switch.switch_off()
            install.remove()
            terminal.step(_("✓ The local model is removed, and .env is as it was before."))
            return
        if not weights:
            terminal.step(install.about())
        if save:
            install.save(save, terminal)
            terminal.step(
                _('✓ On each computer, run `python start.py model --from "{folder}"`.', folder=save)
            )
        else:
            _install(weights, folder, terminal)
