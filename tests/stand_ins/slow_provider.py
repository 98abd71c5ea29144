"""A Chat Completions provider on loopback that answers each request only when the test says so."""

import queue
import threading
from concurrent.futures import Future
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2

from shared.models.wire import OfflineTransport


class SlowProvider(ThreadingHTTPServer):
    """It rejects what OpenAI rejects at once. `asked` gives a future, whose result is the model's turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self._waiting = queue.Queue()
        self.endpoint = OfflineTransport(self._wait)
        self.requests = self.endpoint.requests
        address = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {
            "COURSE_MODEL": "openai:stand-in",
            "OPENAI_API_KEY": "no-key-needed",
            "OPENAI_API_BASE": address,
            "OPENAI_BASE_URL": address,
            "NO_PROXY": "127.0.0.1",
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def _wait(self, _request):
        self._waiting.put(turn := Future())
        return turn.result()

    def asked(self):
        return self._waiting.get(timeout=60)

    def answer(self, *turns):
        for turn in turns:
            self.asked().set_result(turn)

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        reply = self.server.endpoint.handle_request(
            httpx2.Request("POST", f"http://127.0.0.1{self.path}", content=body)
        )
        with suppress(ConnectionError):  # The client may have hung up.
            self.send_response(reply.status_code)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())

    def log_message(self, *_arguments):
        pass
