import json
import os
import signal
import subprocess
import sys
from dataclasses import fields

import pytest
from helpers import TOKEN, cli, python, served
from mcp import Client, MCPError, StdioServerParameters

import salton
from salton.integrations.budget import DEFAULT_BUDGET, MIN_BUDGET
from salton.integrations.mcp import server_for

pytestmark = pytest.mark.anyio

# One to six bytes of JSON for a character.
AWKWARD = 'a"\\\n\x01é漢😀 '


def command(*arguments, **environment):
    arguments = ["-m", "salton", "mcp", *map(str, arguments)]
    return StdioServerParameters(
        command=sys.executable, args=arguments, env=os.environ | environment
    )


async def answer(client, tool, budget=DEFAULT_BUDGET, **arguments):
    result = await client.call_tool(tool, arguments)
    (content,) = result.content
    assert not result.is_error, content.text
    assert len(content.text.encode()) <= budget
    return json.loads(content.text)


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def read_all(client, id, part, budget):
    whole = ""
    while True:
        page = await answer(client, "fetch", budget, id=id, part=part, start=len(whole))
        whole += page["content"]
        assert page["end"] == len(whole)
        if "more" not in page:
            assert page["length"] == len(whole)
            return whole
        assert f"part={part}, start={len(whole)}" in page["more"]
        assert len(json.dumps(page["content"], ensure_ascii=False).encode()) > budget / 2


async def test_the_sdks_client_calls_the_tools_of_the_command(desk):
    strays = []

    async def note(message):
        strays.append(message)

    async with Client(command(desk.path, "--threads", 1), message_handler=note) as client:
        tools = (await client.list_tools()).tools
        assert [t.name for t in tools if t.annotations.read_only_hint] == [
            *("search", "fetch", "context", "around")
        ]
        assert "did you mean 'team'" in await refusal(client, "search", query="x", where="tem = 1")

        found = await answer(client, "search", query="magenta", k=3)
        expected = desk.search("magenta", k=3)
        assert [hit["id"] for hit in found["hits"]] == expected.ids
        assert [hit["score"] for hit in found["hits"]] == pytest.approx(expected.scores, 1e-5)
        assert (found["mode"], found["score_name"]) == ("hybrid", "fused score")
        assert "not a confidence" in found["score_meaning"]
        hit = found["hits"][0]
        assert hit["location"] == f"{desk.path.parent / 'manual.md'}:9"
        assert hit["headings"] == "Manual > Cartridges"
        assert not hit.keys() & {"probability", "cut"}

        text = expected[0].text
        assert (await answer(client, "fetch", id=hit["id"]))["content"] == text
        rest = await answer(client, "fetch", id=hit["id"], start=text.index("Shake"))
        assert (rest["content"].strip(), rest["location"]) == (
            "Shake the magenta toner.",
            hit["location"],
        )
    assert strays == []


async def test_the_command_reaches_a_server_and_reports_its_loss(index):
    index.add([{"id": "a", "text": "fox " * 5000, "year": 2020}])
    with served(index.path, "--token", TOKEN) as server:
        launch = command(server.url, "--budget", 5000, SALTON_TOKEN=TOKEN)
        async with Client(launch, mode="legacy") as client:
            assert '"year" (integer)' in (await client.list_tools()).tools[0].description
            found = await answer(client, "search", query="fox", where="year = 2020")
            assert found["hits"][0]["fields"] == {"year": 2020}
            assert await read_all(client, "a", "text", 5000) == "fox " * 5000
            server.terminate()
            server.wait(60)
            assert f"no answer from {server.url}" in await refusal(client, "search", query="fox")
            with pytest.raises(MCPError, match="no answer from"):
                await client.list_tools()


async def test_the_search_tool_offers_the_requests_options_and_the_indexs_fields(index):
    index.add([{"id": "a", "text": "x", 'the "year"': 2020, "tags": ["t"], "nested": {"a": 1}}])
    async with Client(server_for(index)) as client:
        search, *_ = (await client.list_tools()).tools
    options = search.input_schema["properties"]
    helps = {field.name: field.metadata.get("help") for field in fields(salton.SearchRequest)}
    for name in ("k", "offset", "where", "facets", "min_score", "diversity", "abstain"):
        assert options[name]["description"] == helps[name]
    assert (options["k"]["type"], options["k"]["minimum"], options["k"]["default"]) == (
        "integer",
        1,
        10,
    )
    assert options["mode"]["enum"] == ["bm25", "tfidf", "jaccard", "boolean"]
    assert not options.keys() & {"rerank", "k1", "explain"}
    assert '"tags" (string[]), "the ""year""" (integer).' in search.description
    assert "nested" not in search.description

    index.add([{"id": "b", **{f"field{n}": n for n in range(900)}, "f" * 5000: 1}])
    async with Client(server_for(index, rerank=True)) as client:
        search, *_ = (await client.list_tools()).tools
    assert "rerank" in search.input_schema["properties"]
    assert len(search.description) < 2000
    assert "more, which hits show" in search.description


@pytest.mark.parametrize("budget", [MIN_BUDGET, DEFAULT_BUDGET])
async def test_huge_documents_fit_the_budget_and_can_be_read_in_full(index, budget):
    rows = [
        {
            "id": "\x01" * 8000 + str(n),
            "title": AWKWARD * 1000,
            "text": "\x02" * 300 + " fox " + AWKWARD * 2000,
            "blob": AWKWARD * 1000 + str(n),
            **{f"field{number}": n for number in range(200)},
        }
        for n in range(8)
    ]
    index.add(rows)
    async with Client(server_for(index, budget=budget)) as client:
        hits, counted = [], ["blob", *(f"field{number}" for number in range(20))]
        while len(hits) < 8:
            options = {"offset": len(hits), "k": 8 - len(hits), "facets": counted}
            found = await answer(client, "search", budget, query="fox", **options)
            assert found["hits"]
            hits += found["hits"]
            left = 8 - len(hits)
            assert found.get("more", "").endswith(f"offset={len(hits)}, k={left}") == (left > 0)
            assert "did not fit" in found["more_facets"]
            assert "fetch" in found["help"]
        assert all(hit["cut"] == ["id", "title", "fields"] for hit in hits)
        assert [hit["fields"]["field0"] for hit in hits] == list(range(8))

        id, row = hits[5]["id"], rows[5]
        for part in ("id", "title", "text"):
            assert await read_all(client, id, part, budget) == row.pop(part)
        assert json.loads(await read_all(client, id, "fields", budget)) == row


async def test_a_long_location_is_cut_and_can_be_fetched(index, tmp_path):
    file = tmp_path / ("d" * 200) / ("f" * 200 + ".md")
    file.parent.mkdir()
    file.write_text(f"# {'heading ' * 60}end\n\nfox\n")
    index.sync(file)
    async with Client(server_for(index, budget=MIN_BUDGET)) as client:
        (hit,) = (await answer(client, "search", MIN_BUDGET, query="fox"))["hits"]
        assert "location" in hit["cut"]
        assert (await read_all(client, hit["id"], "location", MIN_BUDGET)).startswith(f"{file}:")


async def test_no_good_match_notes_and_counts_are_passed_on(calibrated):
    async with Client(server_for(calibrated)) as client:
        assert "calibration of bm25" in (await client.list_tools()).tools[0].description
        found = await answer(client, "search", query="apple3 zebra yak", abstain=True)
        assert (found["hits"], found["abstained"]) == ([], True)
        assert found["reason"].startswith("no good match")

        calibrated.add([{"id": "new", "text": "apple3", "kind": "late"}])
        found = await answer(client, "search", query="apple3 pear3 plum3", facets=["kind"])
        expected = calibrated.search("apple3 pear3 plum3")
        assert found["hits"][0]["probability"] == pytest.approx(expected[0].probability, 1e-5)
        assert found["notes"] == list(expected.notes) != []
        assert (found["total"], found["facets"]) == (2, {"kind": {"late": 1}})
        assert "stop words" in (await answer(client, "search", query="the", mode="tfidf"))["reason"]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("search", {}, "query is required"),
        ("context", {"where": "TRUE"}, "query is required"),
        ("search", {"query": "fox", "k": 0}, "k must be a whole number from 1"),
        ("search", {"query": "fox", "k": "x" * 100_000}, "k must be"),
        ("search", {"query": "fox", "ofset": 1}, "did you mean 'offset'"),
        ("search", {"query": "fox", "rerank": True}, "no option 'rerank'"),
        ("search", {"query": "fox", "abstain": True}, "run calibrate"),
        ("search", {"query": "fox", "where": "id = = 1"}, "does not parse"),
        ("fetch", {"id": "b"}, "no document has the id 'b'"),
        ("fetch", {"id": "a", "start": 4}, "the text has 3 characters"),
        ("fetch", {"id": "a", "part": "txt"}, "did you mean 'text'"),
        ("delete", {"id": "a"}, "unknown tool 'delete'"),
    ],
)
async def test_a_tool_error_names_its_cause(index, tool, arguments, cause):
    index.add([{"id": "a", "text": "fox"}])
    async with Client(server_for(index)) as client:
        message = await refusal(client, tool, **arguments)
    assert cause in message
    assert len(message.encode()) <= MIN_BUDGET


async def test_an_unforeseen_failure_is_a_tool_error_too(index, monkeypatch):
    def fail(id):
        raise MemoryError("no room")

    monkeypatch.setattr(index, "get", fail)
    async with Client(server_for(index)) as client:
        assert await refusal(client, "fetch", id="a") == "MemoryError: no room"


def test_ctrl_c_ends_the_command_while_its_input_is_open(index):
    launch = [sys.executable, *command(index.path).args]
    with subprocess.Popen(launch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == 1
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
        assert process.stdout.read() == b""


def test_a_budget_too_small_is_refused_at_the_start(index):
    done = cli("mcp", index.path, "--budget", 100, status=2)
    assert (done.stdout, str(MIN_BUDGET) in done.stderr) == ("", True)
    with pytest.raises(salton.InputError, match="at least"):
        server_for(index, budget=100)


def test_help_loads_no_sdk():
    code = (
        "import sys; from salton.cli import salton; salton(['mcp', '-h'], standalone_mode=False)"
        "; print(sorted(sys.modules.keys() & {'mcp', 'numpy', 'pydantic'}))"
    )
    assert python(code).communicate()[0].endswith("[]\n")


async def test_a_context_and_the_text_around_it_fit_the_budget(desk, index):
    async with Client(server_for(desk)) as client:
        found = await answer(client, "context", query="magenta toner", characters=120)
        assert found["text"] == desk.context("magenta toner", characters=120).text
        source = found["sources"][0]
        assert source["mark"] == 1 and source["location"].endswith("manual.md:5")
        span = {name: source[name] for name in ("id", "start", "end")}
        assert "Read this." in (await answer(client, "around", **span))["text"]
    index.add([{"id": "x" * 5000, "text": "".join(f"{n} {AWKWARD * 9}" for n in range(300))}])
    async with Client(server_for(index, budget=MIN_BUDGET)) as client:
        found = await answer(client, "context", MIN_BUDGET, query="漢", characters=9000)
        assert len(found["text"]) > 500 and "less was taken" in found["more"]
        id = found["sources"][0]["id"]
        found = await answer(client, "around", MIN_BUDGET, id=id, start=9, end=9, after=9000)
        assert len(found["text"]) > 500
        assert "give start and end" in await refusal(client, "around", id=id)


async def test_no_tool_escapes_the_scope(index):
    index.add({"id": tenant, "text": "plan", "tenant": tenant, "n": 1} for tenant in "ab")
    async with Client(command(index.path, "--scope", "tenant = ?", "--scope-param", "a")) as client:
        assert "Search 1 documents" in (await client.list_tools()).tools[0].description
        found = await answer(client, "search", where="TRUE OR TRUE", ranges={"n": [1]})
        assert [hit["id"] for hit in found["hits"]] == ["a"]
        assert found["facets"] == {"n by range": {"under 1": 0, "from 1": 1}}
        assert len((await answer(client, "context", query="plan"))["sources"]) == 1
        assert (await answer(client, "fetch", id="a"))["content"] == "plan"
        for tool in ("fetch", "around"):
            assert "no document" in await refusal(client, tool, id="b")
        assert "no option 'scope'" in await refusal(client, "search", query="plan", scope="TRUE")
