import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from helpers import EXAMPLE, TOKEN, cli, cli_json, own, served

import salton


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    index = salton.create(tmp_path_factory.mktemp("served") / "index", model=None)
    index.sync(EXAMPLE)
    return index


@pytest.fixture(scope="module")
def http(local):
    with served(local.path, workers=2) as server, httpx2.Client(base_url=server.url) as client:
        yield client


@pytest.mark.slow
def test_a_search_answers_what_the_command_line_prints(http, local):
    printed = cli_json("search", local.path, "printer", "--mode", "bm25", "-k", 3)
    assert http.post("/search", json={"query": "printer", "mode": "bm25", "k": 3}).json() == printed
    assert http.get("/health").status_code == 200
    assert http.get("/documents/T-101").json()["title"].startswith("Wi-Fi")
    assert http.get("/documents/none").status_code == 404
    assert http.post("/facets", json={"facets": ["_file"]}).json()["total"] == len(local)


def test_it_follows_another_process(http, local):
    local.add([{"id": "new/1", "text": "a zebra"}])
    assert http.post("/search", json={"query": "zebra"}).json()["hits"][0]["id"] == "new/1"
    assert http.get("/documents/new/1").json()["text"] == "a zebra"
    local.delete("new/1")
    assert http.post("/search", json={"query": "zebra"}).json()["hits"] == []


def test_metrics_count_the_requests_of_every_process(http):
    for _ in range(20):
        httpx2.post(f"{http.base_url}/analyze", json={"text": "on a new connection"})
    assert 'salton_requests_total{path="/analyze",status="200"} 20.0' in http.get("/metrics").text


def test_openapi_has_every_option(http):
    body = http.get("/openapi.json").json()["paths"]["/search"]["post"]["requestBody"]
    listed = body["content"]["application/json"]["schema"]["properties"]
    assert listed.keys() == {"query", "vector", *vars(salton.SearchRequest())}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.example"},
        {"host": "localhost.evil.example:8000"},
        {"host": "evil.example@localhost"},
        {"host": "192.0.2.1"},
        {"origin": "http://evil.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_a_page_elsewhere_can_neither_read_nor_label(http, local, headers):
    label = {"query": "q", "id": "T-101", "grade": 1}
    assert http.post("/labels", json=label, headers=headers).status_code == 403
    assert http.get("/info", headers=headers).status_code == 403
    assert "q" not in local.labels().grades


@pytest.mark.parametrize(
    "path", ["/documents", "/documents/delete", "/changes", "/tune", "/compact"]
)
def test_documents_are_read_only(http, path):
    refusal = http.post(path, json={})
    assert (refusal.status_code, "--writable" in refusal.json()["error"]) == (403, True)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/search", {"query": "a", "k": 10_001}, 400, "limit of 10,000"),
        ("/search", {"query": "a" * 100_001}, 400, "limit of 100,000"),
        ("/search", {"query": "(" * 5000, "mode": "boolean"}, 400, "nest"),
        ("/search", {"query": "a", "where": "(" * 5000}, 400, "nest"),
        ("/search", b"[" * 100_000, 400, "recursion limit"),
        ("/search", b" " * (17 << 20), 413, "16 MiB"),
        ("/search", b"\xff", 400, "not usable JSON"),
        ("/search", {"query": ["a"]}, 400, "query must be a string"),
        ("/search", {"query": "a", "self": 1}, 400, "unknown option"),
        ("/search", {"query": "a", "rerank": True}, 400, "--rerank"),
        ("/search", {"query": "a", "reranker": "a/model"}, 400, "unknown option"),
        ("/search/batch", {"queries": ["a"] * 1001}, 400, "limit of 1,000"),
        ("/search/batch", {"queries": ["a"] * 1000, "k": 101}, 400, "limit of 100,000"),
        ("/evaluate", {"queries": str(EXAMPLE)}, 400, "queries must be a mapping"),
        ("/evaluate", {"runs": [str(EXAMPLE)]}, 400, "unknown option"),
        ("/evaluate", {"baseline": str(EXAMPLE)}, 400, "unknown option"),
        ("/labels", {"query": "a", "id": "a", "expected": {}}, 400, "unlabelled"),
        ("/nowhere", {}, 404, "/openapi.json"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_with_its_cause(http, path, body, status, cause):
    refusal = http.post(path, content=body if isinstance(body, bytes) else json.dumps(body))
    assert (refusal.status_code, cause in refusal.json()["error"]) == (status, True), refusal.text


def test_exposure_needs_a_token(local, http):
    for flags in (["--host", "0.0.0.0"], ["--host", ""], ["--writable"], ["--token", "short"]):
        assert "token" in cli("serve", local.path, *flags, status=1).stderr
    assert (
        "another --port" in cli("serve", local.path, "--port", http.base_url.port, status=1).stderr
    )
    assert "not a Salton index" in cli("serve", "none", "--port", 0, status=1).stderr


def test_past_its_queue_it_says_when_to_retry_and_it_finishes_work_before_it_stops(index):
    flags, secret = ("--token", TOKEN, "--writable", "--queue", 1), f"Bearer {TOKEN}"
    with served(index.path, *flags) as server, ThreadPoolExecutor() as pool:
        http = httpx2.Client(base_url=server.url, headers={"authorization": secret}, timeout=60)
        assert http.get("/info", headers={"authorization": "Bearer no"}).status_code == 401
        with index.batch():  # holds the request below in the queue
            adding = pool.submit(salton.open(server.url, token=TOKEN).add, [{"id": "a"}])
            while (refusal := http.post("/search", json={"query": "a"})).status_code == 200:
                time.sleep(0.05)
            assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
            assert http.get("/health").status_code == 200
            server.send_signal(signal.SIGTERM)
            time.sleep(0.3)
        assert (adding.result(), server.wait(30), "a" in index) == (1, 0, True)
    with pytest.raises(salton.ServerError, match="no answer"):
        salton.open(server.url)


@pytest.mark.slow
def test_workers_stop_when_their_parent_is_killed(local):
    with served(local.path, workers=2) as server:
        server.kill()
    with pytest.raises(httpx2.ConnectError):
        httpx2.get(server.url)


@pytest.mark.slow
def test_schemathesis_finds_no_500(index, tmp_path):
    index.add([{"id": "0", "text": "a 0", "n": 1}, {"id": "a", "text": "b"}], own([[1, 0], [0, 1]]))
    index.label("a", "0", 1)
    with served(index.path, "--token", TOKEN, "--writable") as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--checks", "not_a_server_error", "--seed", "1", "--phases", "coverage,fuzzing"]
        command += ["--max-examples", "150", "--header", f"Authorization: Bearer {TOKEN}"]
        environment = os.environ | {"NO_COLOR": "1"}
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=environment
        )
        assert done.returncode == 0, done.stdout
