import csv
import io

import numpy as np
import pytest
import slow_twins
from helpers import cli, cli_json, index_of, own

import salton
from salton.vectors import all_pairs

COUNT = 90


@pytest.fixture(scope="module")
def corpus():
    """An edited index, and the true score of each pair of its documents."""
    rng = np.random.default_rng(0)
    texts = {
        f"d{n}": " ".join(rng.choice(list("bcdefghjkl"), rng.integers(7))) for n in range(COUNT)
    }
    vectors = dict(zip(texts, rng.integers(1, 4, (COUNT, 3)) * [1, -1, 1] + [0, 2, 0], strict=True))
    index = salton.create(None, model=None, language="none")
    for some in np.array_split(rng.permutation(list(texts)).tolist(), 3):
        rows = [{"id": str(id), "text": texts[id], "n": int(id[1:])} for id in some]
        index.add(rows, own([vectors[id] for id in some]))
    index.delete(["d7", "d8"])
    terms = {id: text.split() for id, text in texts.items() if id in index}
    vectors = {id: vectors[id] for id in terms}
    truth = {
        "dense": {id: slow_twins.cosines(vectors, vectors[id]) for id in terms},
        "tfidf": {id: slow_twins.tfidf(terms, terms[id]) for id in terms},
        "jaccard": {id: slow_twins.jaccard(terms, terms[id]) for id in terms},
    }
    for scores in truth.values():
        for id in scores:
            scores[id].pop(id, None)
    return index, truth


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(all_pairs, "_TILE", 8)
    monkeypatch.setattr(all_pairs, "_STRIP", 32)


@pytest.mark.parametrize("mode", ["dense", "tfidf", "jaccard"])
class TestAgainstBruteForce:
    @pytest.mark.parametrize("least", [None, 0.3701, 0.8701, 1])
    def test_pairs_above_a_score(self, corpus, mode, least):
        index, truth = corpus
        every = {(a, b): s for a, own in truth[mode].items() for b, s in own.items() if a < b}
        expected = {pair: s for pair, s in every.items() if s >= (least or -1) - 1e-9}
        found = index.pairs(least, mode=mode)
        assert len(found) == len(expected) > 0
        assert {(a, b): score for a, b, score in found} == pytest.approx(expected, abs=1e-6)
        assert list(found) == sorted(found, key=lambda pair: (-pair.score, pair.a, pair.b))

    @pytest.mark.parametrize("k", [1, 4, 1000])
    def test_nearest_neighbours(self, corpus, mode, k):
        index, truth = corpus
        found = index.pairs(k=k, mode=mode).neighbors()
        for id, expected in truth[mode].items():
            scores = [score for _, score in found.get(id, [])]
            assert scores == pytest.approx(sorted(expected.values())[::-1][:k], abs=1e-6)
            assert scores == pytest.approx([expected[b] for b, _ in found.get(id, [])], abs=1e-6)
        everything = index.pairs(mode=mode).neighbors()
        assert found == {id: partners[:k] for id, partners in everything.items()}

    def test_similar(self, corpus, mode):
        index, truth = corpus
        for id in ("d0", "d1", "d50"):
            slow_twins.assert_top(index.similar(id, mode=mode, k=7), truth[mode][id], 7, 1e-6)

    def test_a_filter_bounds_both_sides(self, corpus, mode):
        index, _ = corpus
        kept = [p for p in index.pairs(0.5, mode=mode) if int(p.a[1:]) < 30 > int(p.b[1:])]
        assert list(index.pairs(0.5, mode=mode, where="n < ?", params=[30])) == kept != []
        assert all(hit.fields["n"] < 30 for hit in index.similar("d50", mode=mode, where="n < 30"))


def test_groups_and_the_table():
    index = index_of(
        {"a": "x y", "b": "x y z", "c": "y z", "d": "q r", "e": "r q", "f": "w"}, language="none"
    )
    found = index.pairs(0.6, mode="jaccard")
    assert found.groups() == [["a", "b", "c"], ["d", "e"]]
    assert found.table().scores[0] == [1, 2 / 3, None, None, None]


def test_a_shared_passage_does_not_make_long_documents_duplicates():
    footer = "\n\nThis message is confidential and meant only for the person that it names."
    texts = [
        "The kitten sleeps in the sun all day long. " * 4,
        "Tax law changed again in May. " * 4,
    ]
    index = index_of(
        [texts[0] + footer, texts[1] + footer, texts[0] + footer, ""],
        model=salton.types.space.DEFAULT_MODEL,
        passage_tokens=24,
    )
    assert list(index.pairs(0.9)) == [("0", "2", 1.0)]
    assert index.similar("0").ids == ["2", "1"]
    assert index.similar("3").reason == "the document has no text to embed"


def test_an_answer_too_large_is_refused():
    index = index_of(["same words"] * 1001)
    with pytest.raises(salton.InputError, match="give min_score"):
        index.pairs()
    with pytest.raises(salton.InputError, match="over 5,000 pairs"):
        index.pairs(0.9, max_pairs=5000)
    assert not index_of([]).pairs(0.9)


def test_on_the_command_line(tmp_path):
    table, page = tmp_path / "t.csv", tmp_path / "map.html"
    table.write_text("id,title,text\na,<b>=1</b>,red fox\nb,<b>=1</b>,red fox\nc,Other,red hen\n")
    common = table, "--mode", "jaccard"
    assert cli_json("pairs", *common, "--min-score", 1, "--groups") == {"groups": [["a", "b"]]}
    assert [hit["id"] for hit in cli_json("similar", table, "a", *common[1:])["hits"]] == ["b", "c"]
    rows = list(csv.reader(io.StringIO(cli("pairs", *common, "--table", "--html", page).stdout)))
    assert rows[1] == ["a", "1.0", "1.0", "0.2"]
    assert "&lt;b&gt;=1" in page.read_text()
    assert "<b>" not in page.read_text()
