"""Answers as `docker` or `podman` does, with its state in a folder. Its container is a plain process."""

import io
import json
import os
import sys
import tarfile
from pathlib import Path


def main(folder, name, arguments):
    with (folder / "calls.jsonl").open("a") as calls:
        print(json.dumps([name, *arguments]), file=calls)
    if (folder / f"{name} {arguments[0]} fails").exists():
        sys.exit(f"{name}: {arguments[0]} went wrong")
    match arguments:
        case ["image", "inspect", image]:
            sys.exit(not (folder / "images" / image).exists())
        case ["commit", _container, image]:
            os.renames(folder / "unpacked", folder / "images" / image)
        case ["run", *_, script] if "tar -x" in script:
            with tarfile.open(fileobj=io.BytesIO(sys.stdin.buffer.read())) as archive:
                archive.extractall(folder / "unpacked", filter="data")
        case ["run", *_]:
            if (folder / f"{name} serving fails").exists():
                sys.exit(f"{name}: serving went wrong")
            from course.running import disposable
            from course.running.container import __main__ as inside

            (folder / "pid").write_text(str(os.getpid()))
            inside.EXERCISES = folder / "exercises"
            assert disposable.landlock_abi() >= disposable.OLDEST_ABI, "This machine is not disposable."
            inside.PoolServer().serve()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
