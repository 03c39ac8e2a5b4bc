"""An OpenAI-compatible service, through Python, the commands and the server."""

import os
import pickle
import sys
import threading
import time
import traceback
from email.utils import formatdate

import numpy as np
import pytest
from helpers import cli, cli_json, index_of, served
from local_service import KEY, LocalService, edited, hashed_words, refusal

import salton
from salton.embedding.encoders import service as module

TEXTS = [f"note{n} on topic{n % 7}" for n in range(40)]


@pytest.fixture
def service():
    with LocalService() as running:
        yield running


@pytest.fixture
def clock(monkeypatch):
    """The client's pauses take no time, and add up in `now`."""

    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds + 1e-9

    monkeypatch.setattr(module, "time", clock := Clock())
    return clock


def client_of(service, **settings):
    return salton.EmbeddingService(service.url, "small", **{"key": KEY} | settings)


def assert_right(vectors, texts):
    expected = hashed_words(texts)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(vectors, expected, atol=1e-6)


def test_requests_keep_to_the_limits_and_replies_are_put_in_order(service):
    index = salton.create(model=client_of(service, batch_size=8, batch_tokens=600))
    texts = [*TEXTS, *(f"{'東京 ' * 40}{n}" for n in range(5))]
    assert_right(index.embed(texts), texts)
    assert max(len(request["input"]) for request in service.requests) == 8
    assert max(len("".join(request["input"]).encode()) for request in service.requests) <= 600
    assert {request["model"] for request in service.requests} == {"small"}


def test_no_input_is_empty_or_too_long(service):
    texts = {"none": "", "blank": " \n\n ", "gap": f"a{' ' * 9000}b", "long": "x" * 9000}
    index = index_of(texts, model=client_of(service))
    assert index.search("word " * 1000).query_truncated
    assert not index.search(" ")
    assert max(map(index._models.model(index.space).count, service.paid)) == 512


def test_concurrency_is_used_and_not_exceeded(service):
    index = salton.create(model=client_of(service, batch_size=2, concurrency=3))
    together, running, most = threading.Barrier(3, timeout=30), [], []

    def meet(texts):
        running.append(texts)
        most.append(len(running))
        together.wait()
        running.remove(texts)

    service.fault = meet
    callers = [threading.Thread(target=index.embed, args=[TEXTS[n : n + 12]]) for n in (0, 12)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert (len(most), max(most)) == (12, 3)


@pytest.mark.parametrize(
    ("fault", "least", "most"),
    [
        (refusal(429, "rate_limit_exceeded", retry_after="7"), 7, 7.1),
        (refusal(429, retry_after="7", retry_after_ms="1500"), 1.5, 1.6),
        (refusal(429, retry_after="soon"), 0.3, 0.6),
        (refusal(500), 0.3, 0.6),
        (edited(lambda rows: rows[1:]), 0.3, 0.6),
        (lambda handler, rows: handler.answer(200, '{"data": [{"embedding": [0.'), 0.3, 0.6),
        (lambda handler, rows: handler.answer(200, "{", {"Content-Length": 99}), 0.3, 0.6),
        (lambda handler, rows: None, 0.3, 0.6),
    ],
    ids=["seconds", "ms", "unreadable", "500", "few", "cut JSON", "cut body", "hung up"],
)
def test_a_passing_fault_is_waited_out(service, clock, fault, least, most):
    index = salton.create(model=client_of(service))
    service.fail_with(fault)
    assert_right(index.embed(TEXTS), TEXTS)
    assert len(service.requests) == 2
    assert least <= clock.now <= most


def test_retry_after_may_be_a_date(service, clock):
    service.fail_with(refusal(503, retry_after=formatdate(time.time() + 100, usegmt=True)))
    client_of(service).encode(["a"], "document")
    assert 40 < clock.now <= 100


def test_retry_after_holds_back_other_requests_too(service, clock, monkeypatch):
    client, nap, sent_at = client_of(service), clock.sleep, []

    def meanwhile(seconds):
        monkeypatch.setattr(clock, "sleep", nap)
        client.encode(["b"], "document")
        sent_at.append(clock.now)

    monkeypatch.setattr(clock, "sleep", meanwhile)
    service.fail_with(refusal(429, retry_after="7"))
    client.encode(["a"], "document")
    assert (service.paid, sent_at) == (["b", "a"], [pytest.approx(7)])


def test_a_lasting_fault_ends_the_pauses_of_other_requests(service):
    index = salton.create(model=client_of(service, batch_size=1, concurrency=2))
    together = threading.Barrier(2, timeout=30)
    faults = [refusal(429, retry_after="100"), refusal(429, "insufficient_quota")]
    service.requests.clear()
    service.fault = lambda texts: faults[together.wait()]
    with pytest.raises(salton.ModelError, match="quota"):
        index.embed(TEXTS)
    assert len(service.requests) == 2


def test_a_silent_service_is_given_up_on(service, clock):
    released = threading.Event()
    service.fault = lambda texts: released.wait(30) and None
    with pytest.raises(salton.ModelError, match=r"did not answer within 0\.05 s, at attempt 2"):
        client_of(service, timeout=0.05, retries=1).encode(["a"], "document")
    released.set()


def test_retries_back_off_and_a_search_gives_up_sooner(service, clock):
    index = index_of(["a cat"], model=client_of(service))
    service.fail_with(*[refusal(503)] * 20)
    with pytest.raises(salton.ModelError, match=r"answered 503.*at attempt 5"):
        index.search("cat")
    with pytest.raises(salton.ModelError, match="at attempt 8"):
        index.add([{"id": "b", "text": "a dog"}])
    assert 50 < clock.now < 70


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (refusal(429, "insufficient_quota"), "quota is used up"),
        (refusal(429, retry_after="3600"), "try again in 3,600 s"),
        (refusal(403, message=f"{KEY[:12]}***"), "check the key"),
        (refusal(400, message=f"{'x' * 280} {KEY} is odd"), "answered 400 .*… is odd"),
        (refusal(404, message="no such model"), "no such model.*the model's name"),
        (edited(lambda rows: [row | {"index": 1} for row in rows]), "numbered its vectors wrongly"),
        (edited(lambda rows: [{"embedding": [None]}] * 2), "did not answer with embeddings"),
    ],
)
def test_a_lasting_fault_is_not_retried_and_shows_no_key(service, fault, message):
    service.fail_with(fault)
    client = salton.EmbeddingService(f"{service.url}/embeddings?secret={KEY}", "small", key=KEY)
    with pytest.raises(salton.ModelError, match=message) as raised:
        client.encode(["a", "b"], "document")
    assert len(service.requests) == 1
    assert KEY[:12] not in "".join(traceback.format_exception(raised.value)) + repr(client)


@pytest.mark.parametrize("fault", [refusal(413), refusal(400, "max_tokens_per_request")])
def test_a_request_that_is_too_large_is_split(service, fault):
    index = salton.create(model=client_of(service))
    service.fault = lambda texts: fault if len(texts) > 10 else None
    assert_right(index.embed(TEXTS), TEXTS)
    service.requests.clear()
    index.embed(TEXTS)
    assert len(service.requests) == 4


def test_a_redirect_is_not_followed(service):
    with LocalService() as other:
        service.fail_with(refusal(307, location=f"{other.url}/embeddings"))
        with pytest.raises(salton.ModelError, match="redirects"):
            salton.create(model=client_of(service))
        assert not other.requests


def test_what_was_paid_for_survives_a_failure(service):
    index = salton.create(model=client_of(service, batch_size=3))
    rows = [{"id": text, "text": text} for text in TEXTS]
    service.paid.clear()
    quota = refusal(429, "insufficient_quota")
    service.fail_with(*[None] * 5, quota)
    with pytest.raises(salton.ModelError, match="quota"):
        index.add(rows)
    assert not len(index)
    assert len(service.paid) >= 15
    salton.open(index.path, model=client_of(service)).add(rows)
    assert sorted(service.paid) == sorted(TEXTS)


def test_shorter_vectors_are_another_space(service):
    index = index_of(["a cat"], model=client_of(service, dimensions=16))
    with pytest.raises(salton.VectorSpaceError, match=r"64 dimensions.*have 16"):
        salton.open(index.path, model=client_of(service)).search("cat")
    index.reembed(pickle.loads(pickle.dumps(client_of(service))))
    assert index.search("a cat", mode="dense")[0].score == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "localhost:8080"}, "is a URL"),
        ({"key": f"{KEY}\nmore"}, "printable ASCII"),
        ({"batch_size": 2049}, "can be 2048"),
        ({"timeout": 0}, "timeout must be"),
        ({"retries": -1}, "retries must be"),
    ],
)
def test_bad_settings(service, settings, message):
    with pytest.raises(salton.InputError, match=message):
        salton.EmbeddingService(**{"url": service.url, "name": "small"} | settings)


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setenv("SALTON_EMBEDDING_KEY", KEY)
    (tmp_path / "notes.csv").write_text("id,text\na,red fox\nb,blue whale\n")
    return tmp_path / "notes.csv"


def test_the_index_holds_neither_the_key_nor_the_address(service, notes, tmp_path):
    path, flags = tmp_path / "index", ("--service", service.url)
    cli("index", path, notes, *flags, "--model", "small", "--service-option", "batch_size=1")
    assert cli_json("search", path, "whale", *flags)["hits"][0]["id"] == "b"
    stored = b"".join(file.read_bytes() for file in path.iterdir())
    stored += repr(salton.open(path).info()).encode()
    assert KEY.encode() not in stored
    assert b"127.0.0.1" not in stored
    service.requests.clear()
    assert "--service" in cli("search", path, "whale", status=1).stderr
    assert not service.requests


@pytest.mark.slow
def test_the_other_commands(service, notes, tmp_path, monkeypatch):
    path, flags = tmp_path / "index", ("--service", service.url)
    for _ in range(2):
        found = cli_json("search", notes, "whale", *flags, "--model", "small", "--mode", "dense")
        assert found["hits"][0]["id"] == "b"
    assert service.paid.count("blue whale") == 1
    assert "needs --model" in cli("index", path, notes, *flags, status=1).stderr
    cli("index", path, notes, "--model", "none")
    cli("reembed", path, *flags, "--model", "small", "--query-prompt", "find ")
    cli("reembed", path, *flags, "--passage-tokens", 32)
    space = salton.open(path).space
    assert (space.model, space.query_prompt, space.passage_tokens) == ("small", "find ", 32)
    assert "--service" in cli("reembed", path, status=1).stderr
    assert "'large'" in cli("search", path, "fox", *flags, "--model", "large", status=1).stderr
    with served(path, *flags, workers=2) as server, salton.open(server.url) as remote:
        assert remote.search("whale", mode="dense").ids == ["b", "a"]
    with served(path) as server, salton.open(server.url) as remote:
        assert remote.search("whale", mode="bm25").ids == ["b"]
        with pytest.raises(salton.ModelError, match="was not given"):
            remote.search("whale")
    monkeypatch.setenv("SALTON_EMBEDDING_KEY", "sk-wrong")
    refused = cli("serve", path, *flags, "--port", 0, status=1).stderr
    assert "check the key" in refused
    assert "sk-wrong" not in refused


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_agent_searches_through_a_service(service, notes, anyio_backend):
    from mcp import Client, StdioServerParameters

    index = index_of({"a": "red fox", "b": "blue whale"}, model=client_of(service))
    arguments = ["-m", "salton", "mcp", str(index.path), "--service", service.url]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(command) as client:
        result = await client.call_tool("search", {"query": "a whale", "k": 1})
    assert "blue whale" in result.content[0].text
    assert service.paid[-1] == "a whale"


@pytest.mark.slow
def test_shards_on_ray_are_searched_through_a_service(service, notes):
    index = index_of(TEXTS, model=client_of(service), shards=2)
    flags = "--service", service.url, "--ray", "local", "--replicas", 1
    with served(index.path, *flags) as server, salton.open(server.url) as remote:
        assert remote.search("on topic3").ids == index.search("on topic3").ids
