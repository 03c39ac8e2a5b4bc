"""An OpenAI-compatible embedding service on loopback, which fails as it is told to."""

import json
import re
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

KEY = "sk-a-key-for-the-tests-0123456789"


def hashed_words(texts, role="document", dimensions=64):
    """A small real model: each word adds its own random direction."""
    vectors = np.zeros((len(texts), dimensions))
    for vector, text in zip(vectors, texts, strict=True):
        for word in re.findall(r"\w+", text.lower()) or [text]:
            vector += np.random.default_rng(zlib.crc32(word.encode())).normal(size=dimensions)
    return vectors


def refusal(status, code="", message="no", **headers):
    body = {"error": {"message": message, "type": code, "param": None, "code": code}}
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda handler, rows: handler.answer(status, json.dumps(body), headers)


def edited(change):
    return lambda handler, rows: handler.answer(200, json.dumps({"data": change(rows)}))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = body["input"]
        service.requests.append(body | {"key": self.headers["Authorization"]})
        vectors = hashed_words(texts, dimensions=body.get("dimensions", 64)).tolist()
        rows = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        if self.path.partition("?")[0] != "/v1/embeddings":
            act = refusal(404)
        elif self.headers["Authorization"] != f"Bearer {KEY}":
            act = refusal(401, message=f"Incorrect API key: {self.headers['Authorization']}")
        elif not texts or not all(text.strip() for text in texts):
            act = refusal(400, message="input cannot be an empty string")
        elif not (act := service.fault(texts)):
            service.paid += texts
            act = edited(lambda rows: rows[::-1])  # Only `index` says which text a vector is for.
        with suppress(ConnectionError):
            act(self, rows)

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class LocalService(ThreadingHTTPServer):
    """`fault(texts)` may return what to do in place of a right answer."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.paid, self.fault = [], [], lambda texts: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def fail_with(self, *acts):
        waiting = iter(acts)
        self.fault = lambda texts: next(waiting, None)
        self.requests.clear()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
