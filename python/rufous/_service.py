"""Serves a Python function on loopback, to one run alone."""

import asyncio
import contextlib
import hmac
import inspect
import json
import secrets
import socket
import socketserver
import threading
import time
import zlib
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from http.server import BaseHTTPRequestHandler
from typing import Any, NoReturn, Protocol, Self

from ._command import Inbox
from ._errors import RunError

# A run resumes, and its rankings are reused, only at the same address. So the job's name
# picks the port, from a range below the one that the system deals out.
PORTS = range(20_000, 32_000)
PORTS_TRIED = 50


class Endpoint(Protocol):
    """Translates between a request's JSON and a function's call."""

    @property
    def function(self) -> Callable[..., Any]: ...

    def call(self, request: Any) -> object: ...

    def respond(self, returned: object, millis: float) -> str: ...

    def describe(self, request: Any) -> str: ...


class FunctionService:
    """Answers with what the function returns.

    A call that raises is never answered, so that no failure is stored for it. Its exception is raised on
    the caller's thread, which stops the run.
    """

    def __init__(
        self, endpoint: Endpoint, name: str, inbox: Inbox, *, uses_threads: bool
    ) -> None:
        self._endpoint, self._inbox, self._uses_threads = endpoint, inbox, uses_threads
        self.token = secrets.token_urlsafe()
        self._server = listen(name, self)
        self._loop = asyncio.new_event_loop()
        self._closed = threading.Event()
        self._waiting: set[Future[str]] = set()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_address[1]}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._run_loop, daemon=True).start()
        serve = partial(self._server.serve_forever, poll_interval=0.05)
        threading.Thread(target=serve, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()
        for answer in self._waiting.copy():
            answer.cancel()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _run_loop(self) -> None:
        # Leaving the runner cancels the calls that are still going.
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.get_loop().run_forever()

    def answer(self, request: object) -> str:
        """Waits for the function. It raises `CancelledError` once the service has closed."""
        answer: Future[str] = Future()
        self._waiting.add(answer)
        try:
            if self._closed.is_set():
                raise CancelledError
            call = partial(self._call, request, answer)
            if self._uses_threads:
                call()
            else:
                self._inbox.put(call)
            return answer.result()
        finally:
            self._waiting.discard(answer)

    def _call(self, request: object, answer: Future[str]) -> None:
        try:
            start = time.perf_counter()
            returned = self._endpoint.call(request)
            if inspect.isawaitable(returned):
                waiting = awaited(returned)
                returned = asyncio.run_coroutine_threadsafe(
                    waiting, self._loop
                ).result()
            response = self._endpoint.respond(
                returned, (time.perf_counter() - start) * 1000
            )
        except BaseException as error:
            if isinstance(error, Exception):
                error.add_note(f"Rufous called {self._endpoint.describe(request)}.")
            if not self._uses_threads:
                raise
            self._inbox.put(partial(throw, error))
        else:
            if answer.set_running_or_notify_cancel():
                answer.set_result(response)


async def awaited(awaitable: Awaitable[object]) -> object:
    return await awaitable


def throw(error: BaseException) -> NoReturn:
    raise error


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN
    service: FunctionService


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        # A run that stops hangs up on its requests.
        with contextlib.suppress(ConnectionError, CancelledError):
            super().handle()

    def do_POST(self) -> None:
        service = self.server.service
        given = self.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(given, f"Bearer {service.token}".encode()):
            self.send_error(401)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = service.answer(request).encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the notebook free of a line for each request."""


def listen(name: str, service: FunctionService) -> Server:
    first = zlib.crc32(name.encode())
    for place in range(first, first + PORTS_TRIED):
        with contextlib.suppress(OSError):
            server = Server(("127.0.0.1", PORTS[place % len(PORTS)]), Handler)
            server.service = service
            return server
    raise RunError(
        "no port on 127.0.0.1 can be opened for the function",
        "allow this process to listen on loopback",
    )
