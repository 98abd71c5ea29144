"""Fetches the makers' files. A download that was cut short goes on from where it stopped."""

import os
from collections.abc import Callable
from pathlib import Path

import httpx2

from shared.models.local.files import REPOSITORY, REVISION, Source
from shared.models.proxies import bypass_proxies_on_loopback
from shared.settings import SetupError
from shared.translation import _

HUB = "https://huggingface.co"
PATIENCE_SECONDS = 60


def _hub() -> str:
    return (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")


def _complete(source: Source, path: Path, client: httpx2.Client, have: Callable[[int], None]) -> None:
    hub = _hub()
    with path.open("ab") as file:
        if file.tell() >= source.size:
            return
        headers = {"range": f"bytes={file.tell()}-", "accept-encoding": "identity"}
        try:
            with client.stream(
                "GET", f"{hub}/{REPOSITORY}/resolve/{REVISION}/{source.name}", headers=headers
            ) as response:
                if response.raise_for_status().status_code != httpx2.codes.PARTIAL_CONTENT:
                    file.seek(file.truncate(0))
                for piece in response.iter_bytes():
                    file.write(piece)
                    if file.tell() > source.size:
                        return
                    have(file.tell())
        except httpx2.HTTPStatusError as error:
            raise SetupError(
                _(
                    "{hub} refused the download with status {status}: try again later, or on another network.",
                    hub=httpx2.URL(hub).host,
                    status=error.response.status_code,
                )
            ) from None
        except httpx2.RequestError:
            raise SetupError(
                _(
                    "{hub} is out of reach: check your network and try again, "
                    "and the download will go on from where it stopped.",
                    hub=httpx2.URL(hub).host,
                )
            ) from None


def download(source: Source, folder: Path, have: Callable[[int], None]) -> None:
    """`have` is told how many of the file's bytes are there."""
    path = folder / source.name
    bypass_proxies_on_loopback([_hub()])
    with httpx2.Client(follow_redirects=True, timeout=PATIENCE_SECONDS) as client:
        for _try in range(2):
            _complete(source, path, client, have)
            if source.is_at(path):
                have(source.size)
                return
            path.unlink()
    raise SetupError(
        _(
            "{name} arrived damaged twice: try another network, since this one may want you to sign in.",
            name=source.name,
        )
    )
