"""Keeps requests to this computer away from proxies. The environment is the one way to tell every client."""

import os
import re
from importlib.util import find_spec
from urllib.request import getproxies, getproxies_environment

from shared.settings import SetupError
from shared.translation import _

USUAL_LOOPBACK = ["localhost", "127.0.0.1", "::1"]
LOOPBACK_ADDRESS = re.compile(
    r"(?:^|//|@)(127(?:\.\d+){3}|0\.0\.0\.0|(?:[\w-]+\.)*localhost|\[::1\])(?=[:/]|$)", re.IGNORECASE
)


def loopback_hosts(addresses: list[str]) -> list[str]:
    return [host.strip("[]").lower() for address in addresses for host in LOOPBACK_ADDRESS.findall(address)]


def refuse_unusable(name: str, proxy: str) -> None:
    # The address is not repeated, since it may hold a password.
    kind = proxy.partition("://")[0].lower() if "://" in proxy else "http"
    if kind not in ("http", "https", "socks5", "socks5h"):
        raise SetupError(
            _(
                "{name} names a kind of proxy that cannot be used: begin it with socks5:// or http://, "
                "or unset it.",
                name=name,
            )
        )
    if kind.startswith("socks") and not find_spec("socksio"):
        raise SetupError(
            _(
                "{name} names a SOCKS proxy: run `%pip install socksio` in a notebook cell, "
                "and restart the kernel.",
                name=name,
            )
        )


def bypass_proxies_on_loopback(addresses: list[str]) -> None:
    """`addresses` are any settings that may name a server."""
    found = getproxies()
    proxies = {f"{scheme}_proxy": found[scheme] for scheme in ("http", "https", "all") if found.get(scheme)}
    exempt = [host.strip() for host in found.get("no", "").split(",") if host.strip()]
    if not proxies or "*" in exempt:
        return
    for name, proxy in proxies.items():
        refuse_unusable(name.upper(), proxy)
    if not getproxies_environment():
        # They are macOS's or Windows's own settings, which Python stops reading once NO_PROXY is set.
        os.environ.update(proxies)
    hosts = dict.fromkeys([*exempt, *USUAL_LOOPBACK, *loopback_hosts(addresses)])
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(hosts)  # noqa: SIM112
