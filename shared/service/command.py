"""The command line: serve, add-user and remove-user."""

import argparse
import asyncio
import logging
import re
import sys
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any

import uvicorn

from .app import create_app
from .conversations import Conversations
from .settings import AuditFile, BadSetting, data_folder, open_storage
from .users import NAME, SUPERVISOR, Users

TOOL_THREADS = 100
"""Each tool that is not async holds one. With Python's default, six slow calls can stop every conversation."""


def _user_name(text: str) -> str:
    if not re.fullmatch(NAME, text):
        raise argparse.ArgumentTypeError("use up to 64 letters, digits and . @ _ -")
    return text


def _parser(roles: Collection[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m my_agent")
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="run the service")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument("--host", default="127.0.0.1", help="default: this computer only")
    add = commands.add_parser("add-user", help="print a new token for a user, in place of any old one")
    add.add_argument("name", type=_user_name)
    add.add_argument("role", choices=sorted({*roles, SUPERVISOR}))
    commands.add_parser("remove-user", help="end a user's access").add_argument("name", type=_user_name)
    return parser


async def _run(given: argparse.Namespace, make_agent: Callable[[Any, Any], Any], turns: Any) -> None:
    folder = data_folder()
    async with open_storage(folder) as storage:
        if given.command == "add-user":
            for name in await Users(storage).names():
                if name != given.name and name.casefold() == given.name.casefold():
                    raise BadSetting(
                        f"There is already a user {name}. Write it that way, or choose another name."
                    )
            print(await Users(storage).add(given.name, given.role))
        elif given.command == "remove-user":
            if not await Users(storage).remove(given.name):
                raise BadSetting(f"There is no user {given.name}.")
        else:
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(TOOL_THREADS))
            agent = make_agent(storage.checkpointer, AuditFile(folder / "audit.jsonl"))
            conversations = Conversations(agent, storage, turns)
            app = create_app(lambda: nullcontext(conversations))
            config = uvicorn.Config(
                app, given.host, given.port, access_log=False, timeout_graceful_shutdown=10
            )
            await uvicorn.Server(config).serve()


def main(make_agent: Callable[[Any, Any], Any], roles: Collection[str], turns: Any) -> None:
    given = _parser(roles).parse_args()
    logging.basicConfig()
    try:
        # PostgreSQL's driver cannot use the loop that Windows has by default.
        with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(_run(given, make_agent, turns))
    except (BadSetting, ConnectionError) as problem:
        sys.exit(str(problem))
