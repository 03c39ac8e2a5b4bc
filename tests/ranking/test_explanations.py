import pytest
from helpers import EXAMPLE, cli, cli_json, index_of, own
from hypothesis import given, settings
from hypothesis import strategies as st

import salton

WORDS = st.lists(st.sampled_from(["ant", "bee", "cat", "dog", "eel", "the"]), max_size=8).map(
    " ".join
)
SEARCHES = [
    {"mode": "bm25", "k1": 0.9},
    {"mode": "jaccard"},
    {"mode": "tfidf"},
    {"mode": "tfidf", "weighting": "textbook"},
    {"mode": "tfidf", "max_features": 2},
    {"mode": "tfidf", "query_terms_only": True},
    {"mode": "bm25", "diversity": 0.4},
    {"mode": "dense"},
    {"mode": "hybrid"},
    {"mode": "hybrid", "dense_weight": 0},
    {"mode": "hybrid", "dense_weight": 1},
    {"mode": "hybrid", "fusion": "rrf"},
    {"mode": "hybrid", "diversity": 0.5},
]


def numbered(texts):
    index = salton.create(None, model=None)
    rows = [{"id": f"d{n:03}", "text": text, "n": n % 3} for n, text in enumerate(texts)]
    index.add(rows, own([[1 + n % 7, n % 5 - 2, n % 11] for n in range(len(rows))]))
    return index


@settings(max_examples=15)
@given(st.lists(WORDS, min_size=1, max_size=6), WORDS.filter(str.strip))
def test_the_parts_add_up_to_the_score_in_every_mode(texts, query):
    index = numbered(texts)
    for options in SEARCHES:
        vector = own([1, 2, 3]) if options["mode"] in ("dense", "hybrid") else None
        hits = index.search(query, vector=vector, explain=True, **options)
        assert hits == index.search(query, vector=vector, **options)
        for rank, hit in enumerate(hits, 1):
            explained = index.explain(query, hit.id, vector=vector, **options)
            assert explained == hit.explanation
            assert (explained.rank, explained.score, explained.reason) == (rank, hit.score, None)
            assert sum(part.value for part in explained.parts) == pytest.approx(hit.score)
            assert salton.Explanation.from_dict(explained.to_dict()) == explained
        for id in {f"d{n:03}" for n in range(len(texts))} - set(hits.ids):
            explained = index.explain(query, id, vector=vector, **options)
            assert explained.rank is None
            assert "term" in explained.reason


def test_each_term_has_its_tf_idf_and_share():
    index = index_of(["cat cat dog", "dog eel", "eel"])
    cat, dog, fox = index.explain("cat dog cats fox", "0", mode="bm25").terms
    assert (cat.term, cat.query_tf, cat.tf, cat.df) == ("cat", 2, 2, 1)
    assert cat.idf == pytest.approx(0.980829)
    assert cat.share == pytest.approx(2 * 0.980829 * 2 / (2 + 1.5 * (0.25 + 0.75 * 3 / 2)))
    assert (dog.tf, dog.df, dog.idf) == (1, 2, pytest.approx(0.470004))
    assert (fox.tf, fox.df, fox.share) == (0, 0, 0)


def test_it_says_why_a_document_is_not_returned():
    index = numbered(["cat" + " dog" * n for n in range(300)] + ["eel"])

    def reason(id, query="cat", **options):
        explained = index.explain(query, id, **{"mode": "bm25"} | options)
        return explained.rank, explained.reason

    assert reason("d056") == (57, "rank 57, and the search returns ranks 1 to 10")
    assert reason("d299", k=300) == (300, None)
    assert reason("d300") == (None, "no shared term")
    assert reason("d001", where="n = 0") == (
        None,
        "filtered out by n = 0; without the filter, it has rank 2",
    )
    assert reason("d003", where="n = 0") == (2, None)
    assert reason("d003", min_score=1) == (None, "its score is under min_score 1")
    assert "distinct 'n' keeps a better hit" in reason("d003", distinct="n")[1]
    assert "does not satisfy" in reason("d003", "cat AND NOT dog", mode="boolean")[1]
    assert "not in the best 30" in reason("d200", diversity=0.5)[1]
    with pytest.raises(salton.InputError, match="no document with the id 'x'"):
        index.explain("cat", "x")


@pytest.mark.parametrize("fusion", ["scores", "rrf"])
def test_a_hybrid_hit_past_the_candidates_is_explained(fusion):
    index, search = numbered(["cat" + " dog" * n for n in range(300)]), {"vector": own([1, 2, 3])}
    last = index.search("cat", k=300, fusion=fusion, **search)[-1]
    explained = index.explain("cat", last.id, fusion=fusion, **search)
    assert (explained.rank, explained.score) == (300, last.score)
    assert [(part.name, part.value) for part in explained.parts] == [("rank", last.score)]


def test_the_best_passage_and_its_cosine():
    text = "Tax law is a dry subject. " * 12 + "A kitten sleeps in the sun."
    index = index_of([text], model=salton.types.space.DEFAULT_MODEL, passage_tokens=24)
    explained = index.explain("young cat", "0", mode="dense")
    assert "kitten" in explained.passage.text
    assert text[explained.passage.start : explained.passage.end] == explained.passage.text
    assert explained.passage.cosine == explained.score


def test_on_the_command_line():
    shown = cli("search", EXAMPLE, "printer drum", "--mode", "bm25", "--explain").stdout
    assert "tf 2, df 1, idf 2.367" in shown
    (hit,) = cli_json("search", EXAMPLE, "printer drum", "--mode", "bm25", "--explain")["hits"]
    assert sum(t["share"] for t in hit["explanation"]["terms"]) == pytest.approx(hit["score"])
    why = cli("search", EXAMPLE, "printer", "--mode", "bm25", "--why", "T-101").stdout
    assert "not returned: no shared term" in why


def test_in_hybrid_the_terms_add_up_to_the_keyword_score():
    explained = numbered(["cat dog", "cat", "eel"]).explain(
        "cat cat dog", "d000", vector=own([1, 2, 3])
    )
    assert f"BM25+ {sum(term.share for term in explained.terms):.4f} " in explained.parts[1].detail
