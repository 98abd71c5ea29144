"""`course update`."""

from pathlib import Path

from course import ipynb, versions
from course.history import history_file
from course.learner.old_copies import keep_old_copy, unseen_tab_advice
from course.learner.open_lessons import StillOpen, end_kernel_of
from course.learner.workspace import Workspace
from course.lessons import in_language, published, resolve
from course.updating.notebook import updated
from shared.catalogue import COURSE
from shared.files import write_whole
from shared.settings import SetupError
from shared.translation import _, languages


def _update(path: Path, source: Path, name: str) -> bool:
    """Whether it was an older version."""
    new = ipynb.read(source)
    if versions.published_fingerprint(ipynb.read(path)) == versions.published_fingerprint(new):
        return False
    end_kernel_of(path)
    notebook, account = updated(ipynb.read(path), new, history_file(source.stem), COURSE.names[source.stem])
    old_copy = keep_old_copy(path)
    # Saved output can hold half a surrogate pair, which this writes as JSON's escape for it.
    write_whole(path, ipynb.dumps(notebook).encode(errors="backslashreplace"))
    account.append(_("Your old copy is kept as {path}", path=old_copy))
    print(_("{name} is updated.", name=name), *account, sep="\n  ")
    return True


def update(wanted: list[str], folder: Path | None, lang: str | None) -> None:
    workspace = Workspace.open(folder, lang)
    workspace.refuse_course_folders()
    workspace.require_folder()
    lessons = [resolve(one, list(published())) for one in wanted] or list(published())
    problems, any_updated = [], False
    for code in languages():
        for source in (source for lesson, source in published(code).items() if lesson in lessons):
            path = in_language(workspace.root, code) / source.name
            name = path.relative_to(workspace.root).as_posix()
            try:
                any_updated |= path.exists() and _update(path, source, name)
            except ipynb.NotANotebook as problem:
                problems.append(_("Skipped {name}: {problem}.", name=name, problem=problem))
            except StillOpen as problem:
                problems.append(str(problem))
    if any_updated:
        print(unseen_tab_advice())
    elif not problems:
        print(_("Nothing in {folder} needs an update.", folder=workspace.root))
    if problems:
        raise SetupError("\n".join(problems))
