"""The HTTP endpoints. All but the page need a token."""

import asyncio
import pathlib
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Path, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.sse import EventSourceResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from .conversations import Conversations, Event, NoSuchRequest, NotNow
from .records import Thread
from .users import NAME, SUPERVISOR, Account

LONGEST_MESSAGE = 4000
LARGEST_BODY = 64 * 1024
routes = APIRouter()


class NewMessage(BaseModel):
    text: str = Field(max_length=LONGEST_MESSAGE, pattern=r"\S")


class NewVerdict(BaseModel):
    user: str = Field(pattern=NAME)
    thread: str = Field(pattern=NAME)
    id: str = Field(pattern=NAME)
    verdict: Literal["approve", "reject"]


async def conversations_of(request: Request) -> Conversations:
    return request.app.state.conversations


AllThreads = Annotated[Conversations, Depends(conversations_of)]
ThreadName = Annotated[str, Path(pattern=NAME)]


async def signed_in(
    bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())], threads: AllThreads
) -> Account:
    if user := await threads.users.with_token(bearer.credentials):
        return user
    raise HTTPException(401, "That token is not valid.", {"WWW-Authenticate": "Bearer"})


SignedIn = Annotated[Account, Depends(signed_in)]


@routes.get("/me")
async def me(user: SignedIn) -> Event:
    return {**user, "supervises": user["role"] == SUPERVISOR}


@routes.get("/threads")
async def list_threads(user: SignedIn, threads: AllThreads) -> list[str]:
    return await threads.names(user["user"])


@routes.get("/threads/{name}")
async def read_thread(name: ThreadName, user: SignedIn, threads: AllThreads) -> Event:
    return await threads.transcript(Thread(user["user"], name))


async def started_run(name: ThreadName, message: NewMessage, user: SignedIn, threads: AllThreads) -> Any:
    """A dependency, so that a refusal can still be a status code. Once the stream begins, that is 200."""
    try:
        return await threads.send(user, name, message.text)
    except NotNow as why:
        raise HTTPException(409, str(why)) from None


@routes.post("/threads/{name}/messages", response_class=EventSourceResponse)
async def send_message(events: Annotated[Any, Depends(started_run)]) -> AsyncIterable[Event]:
    async for event in events:
        yield event


@routes.get("/approvals")
async def list_approvals(user: SignedIn, threads: AllThreads) -> list[Event]:
    if user["role"] != SUPERVISOR:
        raise HTTPException(403, "Only a supervisor can see this.")
    return await threads.undecided()


@routes.post("/approvals")
async def give_verdict(asked: NewVerdict, user: SignedIn, threads: AllThreads) -> Event:
    try:
        return {
            "verdict": await threads.decide(user, Thread(asked.user, asked.thread), asked.id, asked.verdict)
        }
    except NoSuchRequest:
        raise HTTPException(404, "There is no such request.") from None
    except PermissionError:
        raise HTTPException(
            403, "A request needs the approval of a supervisor who did not make it."
        ) from None
    except NotNow as why:
        raise HTTPException(409, str(why)) from None


async def bad_input(_request: Request, error: Any) -> JSONResponse:
    """Without the input itself, which may be text that cannot be sent back."""
    problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
    return JSONResponse({"detail": "; ".join(problems)}, 422)


def create_app(opened: Callable[[], AbstractAsyncContextManager[Conversations]]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with opened() as app.state.conversations:
            sweep = asyncio.create_task(app.state.conversations.sweep_for_ever())
            yield
            await app.state.conversations.let_runs_end()
            sweep.cancel()
            await asyncio.wait([sweep])

    app = FastAPI(lifespan=lifespan, openapi_url=None, exception_handlers={RequestValidationError: bad_input})
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_BODY)
    app.include_router(routes)
    app.mount("/", StaticFiles(directory=pathlib.Path(__file__).with_name("page"), html=True))
    return app
