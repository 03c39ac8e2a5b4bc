"""What one caller can cost a server."""

import asyncio
import json
import socket
import threading
import time
from contextlib import ExitStack

import httpx2
import pytest
import uvicorn
from helpers import TOKEN, index_of

import salton
from salton.runtime import budget
from salton.server import bodies, connections, dispatch
from salton.server.app import create_app
from salton.server.options import ServeOptions


@pytest.fixture
def serve():
    """A real server in this process, so that its limits can be made small."""

    def start(index, **options):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        app = create_app(index, ServeOptions(token=TOKEN, **options))
        config = uvicorn.Config(app, http=connections.BoundedProtocol, log_level="error")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=lambda: asyncio.run(server.serve([listener])))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        url, headers = (
            f"http://127.0.0.1:{listener.getsockname()[1]}",
            {"authorization": f"Bearer {TOKEN}"},
        )
        return stack.enter_context(httpx2.Client(base_url=url, headers=headers, timeout=60))

    with ExitStack() as stack:
        yield start


def connect(http, sent=b""):
    connection = socket.create_connection((http.base_url.host, http.base_url.port), 30)
    connection.sendall(sent)
    return connection


def is_closed(connection):
    try:
        while connection.recv(4096):
            pass
    except ConnectionError:
        pass
    return connection.close() is None


def test_answers_are_bounded(serve, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_ANSWER_BYTES", 100_000)
    http = serve(index_of({"big": "cat " * 50_000, "a": "dog " * 2000, "b": "dog"}))
    for path, body in (
        ("/documents/get", {"ids": ["big"] * 10_000}),
        ("/search/batch", {"queries": ["dog"] * 100}),
        ("/facets", {"facets": ["text"]}),
    ):
        response = http.post(path, json=body)
        assert (response.status_code, response.json()["type"]) == (413, "InputError"), path
    with salton.open(str(http.base_url), token=TOKEN) as client:
        assert len(client.get("big").text) == 200_000
        assert [len(results) for results in client.search_many(["dog"] * 100)] == [2] * 100


def test_pairs_are_refused_before_they_are_all_found(serve, monkeypatch):
    from salton.search import pairs
    from salton.server import search_routes

    batches, by_terms = [], pairs._by_terms
    monkeypatch.setattr(search_routes, "MAX_PAIRS", 1000)
    monkeypatch.setattr(
        pairs, "_by_terms", lambda *own: (batches.append(1) or b for b in by_terms(*own))
    )
    response = serve(index_of(["the same cat"] * 640)).post("/pairs", json={"min_score": 0.5})
    assert (response.status_code, "over 1,000 pairs" in response.text) == (400, True)
    assert len(batches) == 1


def test_a_filter_of_thousands_of_patterns_is_refused(serve):
    http = serve(index_of(["cat"]))
    where = " OR ".join(["text ILIKE '%like%'"] * 4000)
    assert (
        "LIKE patterns is 4,000" in http.post("/search", json={"query": "cat", "where": where}).text
    )


@pytest.fixture
def endless(monkeypatch):
    """Makes each filtered search run until its budget stops it, and lists how those ended."""
    endings = []

    def search(*_, **__):
        try:
            while True:
                budget.spend()
                time.sleep(0.005)
        except salton.SaltonError as error:
            endings.append(error)
            raise

    monkeypatch.setattr(salton.Index, "search", search)
    return endings


SEARCH = json.dumps({"query": "cat", "where": "true"}).encode()
REQUEST = (
    b"POST /search HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
    b"Content-Length: %d\r\n\r\n%s" % (TOKEN.encode(), len(SEARCH), SEARCH)
)


def until(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def test_a_request_has_a_time_limit(serve, endless):
    response = serve(index_of(["cat"]), time_limit=0.1).post("/search", content=SEARCH)
    assert (response.status_code, "--time-limit" in response.text) == (504, True)


def test_real_loops_heed_the_budget():
    index = index_of(["cat", "dog"])
    token = budget.current_budget.set(budget.Budget(is_abandoned=True))
    try:
        for work in (
            lambda: index.delete(where="text LIKE 'c%'"),
            lambda: index.search("cat OR dog", mode="boolean"),
            lambda: index.search_many(["cat"] * 9),
            lambda: index.pairs(0.1),
        ):
            with pytest.raises(budget.OutOfTimeError):
                work()
    finally:
        budget.current_budget.reset(token)


def test_work_is_dropped_when_its_caller_leaves(serve, endless, monkeypatch):
    monkeypatch.setattr(dispatch, "_STALLED_SECONDS", 0.05)
    http = serve(index_of(["cat"]), time_limit=600)
    callers = [connect(http, REQUEST) for _ in range(20)]
    assert until(lambda: http.get("/health").status_code == 503)
    for caller in callers:
        caller.close()
    assert until(lambda: len(endless) >= 16 and http.get("/health").status_code == 200)
    assert http.get("/count").json() == {"documents": 1}


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET /health HTTP/1.1\r\nHost: loc",
        b"POST /search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n",
        b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n",
    ],
)
def test_a_request_that_never_ends_is_cut_off(serve, monkeypatch, sent):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.2)
    connection = connect(serve(index_of(["cat"])), sent)
    if sent.endswith(b"\r\n\r\n"):
        connection.recv(4096)
        connection.sendall(b"\r\n")  # Uvicorn's own timer ends with this.
    assert is_closed(connection)


def test_endless_headers_are_refused(serve):
    connection = connect(serve(index_of(["cat"])), b"GET / HTTP/1.1\r\nX: " + b"x" * 70_000)
    assert b"headers are over 64 KiB" in b"".join(iter(lambda: connection.recv(4096), b""))
    connection.close()


def test_silent_callers_make_room_for_one_who_asks(serve, monkeypatch):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 600)
    monkeypatch.setattr(connections, "_max_connections", lambda: 5)
    http = serve(index_of(["cat"]))
    silent = [connect(http, b"GET /") for _ in range(10)]
    assert http.get("/count").json() == {"documents": 1}
    assert all(map(is_closed, silent[:5]))
    for connection in silent[5:]:
        connection.close()


def test_one_pattern_can_be_stopped_part_way(index, monkeypatch):
    from salton.query import filters

    index.add({"id": str(n), "text": "word", "body": f"{n} " + "a" * 500} for n in range(400))
    checks = []
    monkeypatch.setattr(filters, "spend", lambda: checks.append(1))
    found = index.search("word", where="body LIKE ?", params=["39_ " + "a" * 500], k=99)
    assert sorted(found.ids) == [f"39{n}" for n in range(10)]
    assert len(checks) > 3
