"""On loopback, under load from wrk, which shares the machine's cores with the server."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.bench import report, state

DOCUMENTS = 20_000
CLIENTS = 16
SCRIPT = """
local requests, sent = {}, 0
function init()
  for body in io.lines(%s) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  sent = sent %% #requests + 1
  return requests[sent]
end
"""


@contextmanager
def running(*command, ready):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with suppress(OSError):
                urllib.request.urlopen(f"http://127.0.0.1:{port}{ready}").close()
                break
            time.sleep(0.2)
        time.sleep(3)  # for the other workers
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.terminate()
        process.wait()


def salton_server(bench, index, *flags):
    command = sys.executable, "-m", "salton", "serve", index.path, "--workers", bench.threads
    return running(*command, *flags, ready="/health")


def load(bench, url, bodies=(), clients=CLIENTS, duration=5):
    """Seconds for each request, and the 99th percentile of latency. Any error stops the run."""
    command = ["wrk", "-t1", f"-c{clients}", f"-d{duration}s", "--timeout", "10s", "--latency", url]
    if bodies:
        folder = bench.folder()
        (folder / "bodies").write_text("".join(f"{json.dumps(body)}\n" for body in bodies))
        (folder / "script.lua").write_text(SCRIPT % json.dumps(str(folder / "bodies")))
        command += ["--script", folder / "script.lua"]
    told = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in told and "Socket errors" not in told, told
    return 1 / float(re.search(r"Requests/sec: +(\S+)", told)[1]), re.search(r"99% +(\S+)", told)[1]


def steady(*arguments):
    return min(load(*arguments) for _ in range(2))


def run(bench):
    with salton_server(bench, bench.index) as (url, _):
        health = steady(bench, f"{url}/health")[0]
        for name, queries in bench.queries.items():
            bodies = [{"query": query, "mode": "bm25"} for query in queries]
            took, latency = steady(bench, f"{url}/search", bodies)
            times = {"salton": took, "its /health": health}
            report(f"HTTP BM25, {name}, p99 {latency}", times, 1, "requests/s")
    if bench.size == "large":
        vectors(bench)
        beside_a_writer(bench)


def vectors(bench):
    """Both return each hit's text. Salton's search is exact, and Chroma's is not."""
    import chromadb

    rows, matrix = bench.rows[:DOCUMENTS], bench.vectors[:DOCUMENTS]
    queries = bench.query_vectors.astype(float).round(8).tolist()
    with salton_server(bench, bench.index_of(rows, matrix)) as (url, _):
        bodies = [{"vector": {"model": "benchmark", "values": query}} for query in queries]
        own, latency = steady(bench, f"{url}/search", bodies)
    command = Path(sys.executable).with_name("chroma"), "run", "--path", bench.folder()
    with running(*command, ready="/api/v2/heartbeat") as (url, _):
        client = chromadb.HttpClient(url, settings=chromadb.Settings(anonymized_telemetry=False))
        collection = client.create_collection(
            "bench", configuration={"hnsw": {"space": "ip"}}, embedding_function=None
        )
        for start in range(0, DOCUMENTS, 5000):
            some = slice(start, start + 5000)
            ids = [row["id"] for row in rows[some]]
            collection.add(ids, matrix[some], documents=bench.texts(DOCUMENTS)[some])
        path = f"tenants/default_tenant/databases/default_database/collections/{collection.id}"
        wanted = {"n_results": 10, "include": ["documents", "distances"]}
        bodies = [{"query_embeddings": [query], **wanted} for query in queries]
        peer, peer_latency = steady(bench, f"{url}/api/v2/{path}/query", bodies)
    times = {"salton": own, f"Chroma, p99 {peer_latency}": peer}
    report(f"HTTP dense, {DOCUMENTS:,} vectors, p99 {latency}", times, 1, "requests/s")


def beside_a_writer(bench):
    index, stop, readings = bench.index_of(bench.rows), threading.Event(), []

    def write(server):
        for row in bench.rows:
            index.add([row])
            memory = [each.memory_info() for each in psutil.Process(server.pid).children()]
            readings.append(sum(each.rss - each.shared for each in memory) >> 20)
            if stop.wait(0.5):
                return

    with salton_server(bench, index) as (url, server):
        writer = threading.Thread(target=write, args=[server])
        writer.start()
        bodies = [{"query": query, "mode": "bm25"} for query in bench.queries["sentences"]]
        try:
            took, latency = load(bench, f"{url}/search", bodies, 64, 60)
        finally:
            stop.set()
            writer.join()
    third = len(readings) // 3
    peaks = ", ".join(f"{max(readings[n * third : (n + 1) * third]):,}" for n in range(3))
    figure = f"{1 / took:,.0f} requests/s, p99 {latency}, no error; peak MB by thirds: {peaks}"
    state(f"HTTP, 64 clients for a minute, beside {len(readings)} commits", figure)
