"""Nothing that a caller passes shows a document outside the scope."""

import json

import pytest
from helpers import cli, cli_json

import salton

ACME = {"scope": "tenant = :tenant", "scope_params": {"tenant": "acme"}}


@pytest.fixture(scope="module")
def index():
    with salton.create(None) as index:
        index.add(
            [
                {"id": "a1", "text": "printer drum", "tenant": "acme", "n": 1},
                {"id": "a2", "text": "printer toner", "tenant": "acme", "n": 2},
                {"id": "secret", "text": "printer takeover plan", "tenant": "zed", "n": "hidden"},
            ]
        )
        yield index


@pytest.mark.parametrize(
    "where",
    [
        None,
        "TRUE OR tenant = 'zed'",
        "n > 0) OR (TRUE",
        "TRUE --",
        "TRUE /*",
        "tenant = :tenant",
        "n > 0",
        "n > 5",
        "NOT (tenant = 'acme')",
    ],
)
@pytest.mark.parametrize("query", [None, "printer", "takeovr", "tak"])
def test_no_filter_escapes(index, query, where):
    options = {"where": where, "params": {"tenant": "zed"}, "facets": ["tenant", "n"], **ACME}
    try:
        found = index.search(query, prefix=True, explain=True, **options)
    except salton.QuerySyntaxError:
        assert where in ("n > 0) OR (TRUE", "TRUE /*")
        return
    answer = json.dumps(found.to_dict())
    assert not [word for word in ("secret", "takeover", "zed", "hidden") if word in answer]
    is_empty = where in ("tenant = :tenant", "n > 5", "NOT (tenant = 'acme')")
    assert set(found.ids) == (set() if is_empty else {"a1", "a2"})


def test_a_document_outside_is_treated_as_absent(index):
    for id in ("secret", "nothing"):
        with pytest.raises(salton.InputError, match=f"no document with the id '{id}'$"):
            index.explain("printer", id, **ACME)
        with pytest.raises(salton.InputError, match=f"no document with the id '{id}'$"):
            index.similar(id, **ACME)
    assert index.similar("a1", **ACME).ids == ["a2"]
    assert [pair[:2] for pair in index.pairs(-1, **ACME)] == [("a1", "a2")]
    assert index.suggest("t", **ACME) == ["toner"]
    assert "filtered out" in index.explain("printer", "a1", where="n = 2", **ACME).reason


def test_the_reason_for_no_hits_does_not_tell_of_matches_outside(index):
    reasons = {
        index.search(word, mode="bm25", where="n > 0", **ACME).reason
        for word in ("takeover", "zeppelin")
    }
    assert reasons == {"no document has any term of the query"}


def test_a_scope_that_was_left_out_by_mistake_is_refused(index):
    for ask in (index.search, index.suggest, index.context):
        with pytest.raises(salton.InputError, match="without a scope"):
            ask("printer", **ACME | {"scope": None})


def test_an_explanation_does_not_list_the_words_that_a_prefix_starts_elsewhere(index):
    explanation = index.explain("t*", "a2", mode="boolean", **ACME)
    assert "toner" in str(explanation) and "takeov" not in json.dumps(explanation.to_dict())


def test_a_folder_that_looks_alike_does_not_take_another_tenants_place(tmp_path):
    for tenant in ("t1", "t2"):
        (folder := tmp_path / tenant / "docs").mkdir(parents=True)
        (folder / "README.txt").write_text("The same welcome for everyone.")
        (folder / f"{tenant}.txt").write_text(f"Private to {tenant}.")
    with salton.create(None, model=None) as index:
        index.sync(tmp_path / "t1" / "docs", fields={"tenant": "t1"})
        (tmp_path / "t1").rename(tmp_path / "moved")
        with pytest.raises(salton.SourceError, match="give those fields if it is"):
            index.sync(folder)
        index.sync(folder, fields={"tenant": "t2"})
        index.sync(tmp_path / "moved" / "docs", fields={"tenant": "t1"})
        assert index.search(facets="tenant").facets == {"tenant": {"t1": 2, "t2": 2}}


def test_tags_from_the_command_line_stay_text(tmp_path):
    for tenant in ("1.1", "1.10"):
        (path := tmp_path / f"{tenant}.txt").write_text("plan")
        cli("index", tmp_path / "i", path, "--fields", f"tenant={tenant}", "--model", "none")
    found = cli_json("search", tmp_path / "i", "--scope", "tenant = ?", "--scope-param", "1.10")
    assert [hit["fields"] for hit in found["hits"]] == [{"tenant": "1.10"}]
