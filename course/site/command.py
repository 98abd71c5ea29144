"""`course site`."""

from pathlib import Path

from course.site import mermaid
from course.site.contents import Contents
from course.site.folder import publish
from course.site.generator import generated, installed_generator
from shared.translation import using_language


def site(out: Path) -> None:
    contents = Contents.of_course()
    generator = installed_generator()
    files = {f"assets/mermaid/{name}": script for name, script in mermaid.scripts().items()}
    for code in contents.pages:
        with using_language(code):
            files |= generated(contents, code, generator)
    publish(files, out)
    print(f'Wrote the site to {out}. To read it here, run: python -m http.server -b 127.0.0.1 -d "{out}"')
