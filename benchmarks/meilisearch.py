"""Meilisearch, with its defaults, as a server on loopback. Its program must be on the PATH."""

import http.client
import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Connection:
    """One kept-alive connection, for either server."""

    def __init__(self, url):
        self._http = http.client.HTTPConnection(urlsplit(url).netloc)

    def send(self, method, path, body=None):
        content = None if body is None else json.dumps(body).encode()
        self._http.request(method, path, content, {"Content-Type": "application/json"})
        response = self._http.getresponse()
        answer = response.read()
        assert response.status < 300, answer
        return answer


@contextmanager
def meilisearch(folder, rows):
    """Yields the URL of a server whose index `bench` has the rows."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = ["meilisearch", "--no-analytics", "--http-addr", address, "--log-level", "OFF"]
    command += ["--http-payload-size-limit", "2Gb"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process, url = subprocess.Popen(command, cwd=folder, **quiet), f"http://{address}"
    try:
        while process.poll() is None:
            with suppress(OSError):
                Connection(url).send("GET", "/health")
                break
            time.sleep(0.2)
        Connection(url).send(
            "PUT", "/indexes/bench/settings/searchable-attributes", ["title", "text"]
        )
        task = json.loads(Connection(url).send("POST", "/indexes/bench/documents", rows))["taskUid"]
        status = "enqueued"
        while status in ("enqueued", "processing"):
            time.sleep(1)
            status = json.loads(Connection(url).send("GET", f"/tasks/{task}"))["status"]
        assert status == "succeeded"
        yield url
    finally:
        process.terminate()
        process.wait()
