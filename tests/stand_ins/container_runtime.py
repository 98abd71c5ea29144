"""Answers as `docker` or `podman` does, with its state in a folder. Its container is a plain process."""

import json
import os
import shutil
import sys
from pathlib import Path


def main(folder, name, arguments):
    with (folder / "calls.jsonl").open("a") as calls:
        print(json.dumps([name, *arguments]), file=calls)
    if (folder / f"{name} {arguments[0]} fails").exists():
        sys.exit(f"{name}: {arguments[0]} went wrong")
    match arguments:
        case ["image", "inspect", image]:
            sys.exit(not (folder / "images" / image).exists())
        case ["build", *_, image, context]:
            shutil.copytree(context, folder / "images" / image)
        case ["run", *_]:
            from course.running import disposable
            from course.running.container import __main__ as inside

            (folder / "pid").write_text(str(os.getpid()))
            inside.EXERCISES = folder / "exercises"
            assert disposable.landlock_abi() >= disposable.OLDEST_ABI, "This machine is not disposable."
            inside.PoolServer().serve()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
