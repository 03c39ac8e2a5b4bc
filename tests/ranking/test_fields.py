"""Searchable fields and their weights."""

import math
from collections import Counter

import pytest
import slow_twins
from helpers import TOKEN, cli, cli_json, scores_of, served
from hypothesis import given, settings
from hypothesis import strategies as st

import salton

SHOP = [
    {"id": "a", "title": "Quiet headphones", "text": "They cancel noise.", "brand": "Bose"}
    | {"tags": ["over ear", "travel"], "price": 299.0, "part": 4410},
    {"id": "b", "title": "Loud speaker", "text": "More noise than any Bose.", "brand": "Sony"}
    | {"tags": ["ear splitting"], "price": 99.0},
    {"id": "c", "title": "Bose case", "text": "It fits over ear cups.", "brand": "Acme Audio"},
]
WEIGHTS = {"title": 3, "brand": 2, "tags": 1, "text": 1}
WORDS = st.lists(st.sampled_from("abcde"), max_size=5)
WEIGHT = st.sampled_from([0, 0.3, 1, 2.5])


@pytest.fixture
def shop():
    with salton.create(model=None, searchable=WEIGHTS) as index:
        index.add(SHOP)
        yield index


@settings(max_examples=60)
@given(
    st.lists(st.fixed_dictionaries({"title": WORDS, "text": WORDS, "tags": WORDS}), min_size=1),
    st.fixed_dictionaries({"title": WEIGHT, "text": WEIGHT, "tags": WEIGHT}),
    WORDS,
)
def test_every_formula_against_its_twin(documents, weights, query):
    documents = {str(id): fields for id, fields in enumerate(documents)}
    with salton.create(model=None, language="none", searchable=dict.fromkeys(weights, 1)) as index:
        for some in (list(documents)[::2], list(documents)[1::2]):
            index.add(
                {"id": id, "tags": documents[id]["tags"]}
                | {name: " ".join(documents[id][name]) for name in ("title", "text")}
                for id in some
            )
        for mode in ("bm25", "tfidf", "jaccard"):
            found = index.search(" ".join(query), mode=mode, weights=weights, k=4, explain=True)
            slow_twins.assert_top(found, twin(mode, documents, weights, query), 4, 1e-12)
            for hit in found:
                assert sum(part.value for part in hit.explanation.parts) == pytest.approx(hit.score)


def twin(mode, documents, weights, query):
    """BM25F as Robertson, Zaragoza and Taylor give it, and the others on the same counts."""
    n, tfs, scores = len(documents), {id: Counter() for id in documents}, {}
    df = Counter(t for own in documents.values() for t in set().union(*own.values()))
    for id, fields in documents.items():
        for name, terms in fields.items():
            tfs[id] += Counter({term: weights[name] * n for term, n in Counter(terms).items()})
    mean = sum(tf.total() for tf in tfs.values()) / n

    def vector(tf):
        damped = {t: 1 + math.log(x) if x > 1 else x for t, x in tf.items() if df[t]}
        return {t: x * (math.log((1 + n) / (1 + df[t])) + 1) for t, x in damped.items()}

    for id, tf in tfs.items():
        if not (shared := tf.keys() & query):
            continue
        if mode == "jaccard":
            scores[id] = len(shared) / len(tf.keys() | query)
        elif mode == "tfidf":
            own, wanted = vector(tf), vector(Counter(query))
            product = sum(own[term] * wanted[term] for term in shared)
            scores[id] = product / math.hypot(*own.values()) / math.hypot(*wanted.values())
        else:
            norm = 1.5 * (0.25 + 0.75 * tf.total() / mean)
            idf = {t: math.log(1 + (n - df[t] + 0.5) / (df[t] + 0.5)) for t in shared}
            scores[id] = sum(idf[t] * tf[t] / (tf[t] + norm) for t in query if t in shared)
    return scores


def test_weights_order_the_hits_and_0_leaves_a_field_out(shop):
    assert shop.search("bose").ids == ["c", "a", "b"]
    assert shop.search("bose", weights={"brand": 5, "text": 0}).ids == ["a", "c"]
    assert shop.search("bose", weights=dict.fromkeys(WEIGHTS, 0)).reason.endswith("weight of 0")
    assert "in the fields with weight" in shop.search("sony", weights={"brand": 0}).reason


def test_a_searchable_field_still_filters_and_counts(shop):
    found = shop.search("bose", where="brand != 'Sony'", facets=["brand"])
    assert (found.ids, found.facets) == (["c", "a"], {"brand": {"Acme Audio": 1, "Bose": 1}})


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("brand:bose AND noise", "a"),
        ("BRAND:bose", "a"),
        ('"brand":bose', "a"),
        ("bose NOT title:bose", "ab"),
        ("brand:(sony OR bose) text:noise", "ab"),
        ("brand:(sony OR title:case)", "bc"),
        ('tags:"over ear"', "a"),
        ('text:"over ear"', "c"),
        ('"over ear"', "ac"),
        ("tags:ea*", "ab"),
        ('brand:"acme aud"*', "c"),
        ("text:it", "c"),
        # No phrase runs from one value into the next.
        ('"ear travel"', ""),
        ('"bose over" OR "headphones they"', ""),
        ("std::vector OR https://example.org OR 12:30 OR noise: cancel", "a"),
        ('"colour:red"', ""),
    ],
)
def test_boolean_queries_name_fields(shop, query, ids):
    assert "".join(sorted(shop.search(query, mode="boolean").ids)) == ids


def test_a_field_of_weight_0_matches_only_by_its_name(shop):
    def found(query):
        return sorted(shop.search(query, mode="boolean", weights={"tags": 0}).ids)

    assert (found("travel"), found('"over ear"'), found("trav*")) == ([], ["c"], [])
    assert found("tags:travel") == ["a"]


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (
            {"query": "brnd:bose", "mode": "boolean"},
            r"no searchable field 'brnd'; did you mean 'brand'",
        ),
        ({"query": "x OR price:99", "mode": "boolean"}, r"'price' is not searchable.*character 6"),
        ({"weights": {"brnd": 1}}, r"did you mean 'brand'"),
        ({"weights": {"brand": -1}}, r"weight of 'brand' must be 0 or a number from"),
        ({"weights": {"brand": math.nan}}, r"weight"),
        ({"weights": {"brand": "high"}}, r"weights must be a mapping of names to numbers"),
        ({"weights": ["brand"]}, r"weights must be a mapping"),
    ],
)
def test_a_wrong_field_or_weight_is_named(shop, search, message):
    with pytest.raises(salton.InputError, match=message):
        shop.search(**{"query": "bose"} | search)


@pytest.mark.parametrize(
    ("searchable", "message"),
    [
        ({"text": 1, "colour": 1}, "no document has a field 'colour'"),
        ({"price": 1}, "'price' holds float values"),
        ({}, "one with a weight over 0"),
        ({"text": 0}, "one with a weight over 0"),
        ({"text": True}, "must be 0 or a number"),
        ("brand", "maps fields to weights"),
    ],
)
def test_a_wrong_choice_changes_nothing(shop, searchable, message):
    with pytest.raises(salton.InputError, match=message):
        shop.set_searchable(searchable)
    assert shop.info()["searchable"] == WEIGHTS


def test_explanations_and_highlights_name_the_field(shop):
    hit = shop.search("bose travel headphones", explain=True)[0]
    assert [(t.term, t.tf, t.fields) for t in hit.explanation.terms] == [
        ("bose", 2, {"brand": 1}),
        ("travel", 1, {"tags": 1}),
        ("headphon", 3, {"title": 1}),
    ]
    assert "1 in brand" in str(hit.explanation)
    assert hit.field_matches == [
        ("title", "Quiet headphones", [(6, 16)]),
        ("brand", "Bose", [(0, 4)]),
        ("tags", "travel", [(0, 6)]),
    ]
    assert shop.search("bose travel", weights={"brand": 0}, where="id = 'a'")[0].field_matches == [
        ("tags", "travel", [(0, 6)])
    ]


@pytest.mark.parametrize(
    ("query", "weights", "marked"),
    [
        ("brand:dell", None, {"brand": "Dell"}),
        ("brand:dell", {"brand": 0}, {"brand": "Dell"}),
        ("brand:de*", None, {"brand": "Dell"}),
        ("dell NOT title:brand", None, {"brand": "Dell", "text": "Dell"}),
        ("bra*", None, {"text": "brand"}),
    ],
)
def test_boolean_highlights_are_of_what_had_to_match(shop, query, weights, marked):
    shop.add([{"id": "d", "text": "a brand called Dell", "brand": "Dell"}])
    (hit,) = shop.search(query, mode="boolean", weights=weights)
    assert {m.field: m.text[a:b] for m in hit.field_matches for a, b in m.matches} == marked


def test_values_of_every_kind(shop):
    values = {
        "mixed": ["lamp", 700, 2.5, None],
        "huge": 2**70,
        "map": {"lamp": "lamp"},
        "real": 7.5,
    }
    shop.add({"id": id, "tags": value} for id, value in values.items())
    found = shop.search(f"lamp 700 {2**70} 7.5")
    assert {hit.id: [m.text for m in hit.field_matches] for hit in found} == {
        "mixed": ["lamp", "700"],
        "huge": [str(2**70)],
    }


def test_the_fields_change_without_embedding(embedded_texts):
    index = salton.create()
    index.add([*SHOP, {"id": "gone", "brand": "Bose"}])
    index.delete(["gone"])
    assert index.search("sony", mode="bm25") == []
    dense, segments = index.search("sound", mode="dense"), set(index.path.glob("*.segment"))
    index.set_searchable({"title": 2, "text": 1})
    assert set(index.path.glob("*.segment")) == segments
    index.set_searchable(WEIGHTS | {"part": 1, "id": 1})
    assert (len(embedded_texts), index.search("sound", mode="dense")) == (3, dense)
    assert [index.search(word).ids[0] for word in ("sony", "4410")] == ["b", "a"]
    assert index.search("id:b", mode="boolean").ids == ["b"]
    for searchable in (WEIGHTS, None):
        index.set_searchable(searchable)
        with salton.create(model=None, searchable=searchable) as fresh:
            fresh.add(SHOP)
            for mode in ("bm25", "tfidf", "jaccard"):
                assert index.search("bose ear", mode=mode) == fresh.search("bose ear", mode=mode)


def test_similar_reads_the_searchable_fields(shop):
    shop.add([{"id": "d", "text": "unrelated"}, {"id": "e", "brand": "Sony"}])
    assert scores_of(shop.similar("e")).keys() == {"b"}


def test_tune_learns_a_weight():
    index = salton.create(model=None, searchable={"title": 1, "text": 1, "maker": 1})
    index.add({"id": f"made{n}", "text": "lamp desk", "maker": f"m{n}"} for n in range(30))
    index.add({"id": f"decoy{n}", "text": f"m{n} m{n}", "maker": "rival"} for n in range(30))
    labels = {n: f"m{n}" for n in range(30)}, {n: [f"made{n}"] for n in range(30)}
    report = index.tune(*labels)
    assert (report.saved, report.settings["weights"]) == (True, {"maker": 3})
    assert "maker=3" in str(report)
    assert (
        index.search("m1").ids
        == index.search("m1", weights={"title": 2}).ids
        == ["made1", "decoy1"]
    )
    assert index.search("m1", weights={"maker": 1}).ids == ["decoy1", "made1"]
    assert not index.tune(*labels, weights={"maker": 1}).gains
    index.set_searchable({"text": 1, "maker": 0})
    assert index.search("m1").ids == ["decoy1"]


def test_on_the_command_line(shop):
    found = cli_json("search", shop.path, "bose", "--weights", "brand=5,text=0", "--highlight")
    assert [hit["id"] for hit in found["hits"]] == ["a", "c"]
    assert found["hits"][0]["highlights"]["fields"] == [
        {"field": "brand", "text": "Bose", "matches": [[0, 4]]}
    ]
    assert "brand: Sony" in cli("search", shop.path, "sony").stdout
    assert "FIELD=WEIGHT" in cli("search", shop.path, "x", "--weights", "a=b", status=2).stderr
    assert cli("searchable", shop.path, "text", "brand=0.5").stdout == "text 1, brand 0.5\n"
    assert cli("searchable", shop.path, "--default").stdout == "title 1, text 1\n"


def test_over_http(shop):
    with served(shop.path, "--token", TOKEN, "--writable") as server:
        client = salton.open(server.url, token=TOKEN)
        client.set_searchable({"text": 1, "brand": 4})
        search = {"weights": {"text": 0.5}, "explain": True}
        local, remote = (each.search("bose", **search) for each in (shop, client))
        assert (remote, remote.ids) == (local, ["a", "b"])
        assert remote[0].explanation == local[0].explanation
        assert remote[0].field_matches == local[0].field_matches != []
        with pytest.raises(salton.InputError, match="not searchable"):
            client.search("title:bose", mode="boolean")
