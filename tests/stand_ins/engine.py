"""Stands in for `xllamacpp`, so that the real server script can be tested with no download.

It answers "Hello", or does what the question says. Errors have the real engine's shape.
"""

import json
import os
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

TOO_LONG = {"code": 400, "type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 8192}


def get_device_info():
    return []


def CommonParams():
    parts = ("model", "sampling", "cpuparams", "cpuparams_batch")
    return SimpleNamespace(**{part: SimpleNamespace() for part in parts})


class Server:
    def __init__(self, params):
        weights = Path(params.model.path)
        with weights.with_suffix(".starts").open("a") as starts:
            starts.write("x")
        if (fate := weights.read_text().removeprefix("GGUF")).startswith("SIG"):
            os.kill(os.getpid(), getattr(signal, fate))
        self.answered, outer = 0, self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                question = body["messages"][-1]["content"]
                if self.headers["authorization"] != f"Bearer {params.api_keys[0]}":
                    return self.reply(401, {"error": {"message": "Invalid API Key"}})
                if question == "crash":
                    os._exit(1)
                if question == "too long":
                    return self.reply(400, {"error": TOO_LONG})
                for _token in range(20 if question == "slowly" else 1):
                    outer.answered += 1
                    time.sleep(0.05 if question == "slowly" else 0)
                choice = {
                    "index": 0,
                    "finish_reason": "stop",
                    "message": {"role": "assistant", "content": "Hello"},
                }
                return self.reply(200, {"id": "a", "created": 0, "model": weights.stem, "choices": [choice]})

            def reply(self, status, body):
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        http = ThreadingHTTPServer((params.hostnames[0], params.port), Handler)
        threading.Thread(target=http.serve_forever, daemon=True).start()
        self.listening_address = "http://{}:{}".format(*http.server_address)

    def handle_metrics(self):
        return str(self.answered)
