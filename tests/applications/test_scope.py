"""Nothing that a caller passes shows a document outside the scope."""

import json

import pytest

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
