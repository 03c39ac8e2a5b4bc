"""Work and memory grow no faster than the job. These count steps and bytes, and never time."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import EXAMPLE, cli, index_of
from hypothesis import given
from hypothesis import strategies as st

import salton
from salton.analysis import snippets
from salton.formats.documents import code
from salton.formats.documents.reading import read_document
from salton.search import boolean


@pytest.mark.parametrize(
    ("name", "opener"), [("a.js", "/* "), ("a.ts", "/* "), ("a.java", "/* "), ("a.go", "/* ")]
)
def test_an_unclosed_comment_is_scanned_once(name, opener):
    lines = [f"{opener}x"] * 2000
    assert not any(line.code for line in code._lex(code._lexer(name), lines) if "x" in line.code)


def test_a_lexer_that_backtracks_gives_way_to_paragraphs(tmp_path, monkeypatch):
    (path := tmp_path / "a.py").write_text("def first():\n    pass\n")
    assert read_document(path).sections[0].title == "first"
    monkeypatch.setattr(code, "_GRACE_SECONDS", -1)
    assert [(each.title, each.text) for each in read_document(path).sections] == [
        ("a", "def first():\n    pass")
    ]


def test_the_snippet_of_a_huge_document_takes_little_memory():
    text = "cat and filler words " * 100_000 + "a cat with a needle"
    hit = index_of([text]).search("cat needle")[0]
    assert len(hit.text) > 2_000_000
    tracemalloc.start()
    try:
        snippet, peak = hit.snippet, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert snippet.text.endswith("a cat with a needle")
    assert peak < 5_000_000


@given(st.lists(st.sampled_from(["cat", "dog", "owl", "x" * 30, "y" * 70]), max_size=120))
def test_a_snippet_is_as_dense_in_blocks_as_whole(words):
    def terms_shown():
        found = snippets.snippet_of(text, (0, len(text)), wanted, lambda piece: [piece])
        window = text[found.anchor : found.anchor + 200].split()
        assert all(found.text[a:b] in "cat dog owl" for a, b in found.matches)
        return len(wanted.intersection(window))

    text, wanted = " ".join(words), frozenset(["cat", "dog", "owl"])
    whole = terms_shown()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(snippets, "_BLOCK", 300)
        assert terms_shown() == whole


def test_a_repeated_prefix_is_expanded_once(monkeypatch):
    index = index_of([f"w{number}" for number in range(50)])
    once, calls = index.search("w*", mode="boolean", k=50), []
    matching = boolean.documents_with_phrase
    monkeypatch.setattr(
        boolean, "documents_with_phrase", lambda *own: calls.append(1) or matching(*own)
    )
    assert index.search("w* (w* OR W*) " * 100, mode="boolean", k=50) == once
    assert len(calls) == 1


def test_closing_during_a_batch_of_searches():
    def queries():
        yield from ["cat"] * 500

    for _ in range(20):
        index = index_of(["cat"], threads=2)
        with ThreadPoolExecutor(2) as pool:
            searches = [pool.submit(index.search_many, queries()) for _ in range(4)]
            searches[0].result()
            index.close()
        for search in searches:
            assert isinstance(search.exception(), salton.StorageError) or search.result()[499].ids


def test_a_search_that_has_begun_outlasts_its_threads():
    index = index_of(["cat"], threads=2)
    index._workers.close()
    assert len(index.search_many(["cat"] * 500)) == 500


def test_an_unwritable_cache_is_named_with_its_cure(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SALTON_CACHE", str(tmp_path / "file" / "cache"))
    message = cli("search", EXAMPLE, "drum", "--mode", "bm25", status=1).stderr
    assert "set SALTON_CACHE" in message
    assert "Errno" not in message
