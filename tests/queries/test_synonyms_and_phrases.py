import numpy as np
import pytest
from helpers import index_of, own

import salton

TEXTS = [
    "a red sofa",
    "a red couch",
    "red couches and a sofa",
    "ML models",
    "machine learning models",
]


@pytest.fixture
def shop():
    with index_of([*TEXTS, "a learning machine", "it works", "information technology"]) as index:
        index.set_synonyms(
            [["sofa", "couch"], ["ML", "machine learning"], ["IT", "information technology"]]
        )
        yield index


def test_synonyms_find_each_other_and_the_typed_word_is_first(shop):
    assert shop.search("sofas").ids == ["0", "2", "1"]
    assert shop.search("couch").ids == ["1", "2", "0"]
    assert shop.search("ml").ids == ["3", "4"]
    assert set(shop.search("machine learning").ids) == {"3", "4", "5"}
    assert shop.search("IT").ids[0] == "7"
    assert shop.search("it works").ids == ["6"]
    found = shop.search("sofa", explain=True, facets=["id"])
    assert (found.total, found[2].snippet.matches) == (3, [(6, 11)])
    assert [(part.name, part.value > 0) for part in found[2].explanation.parts] == [
        ("sofa", False),
        ("couch", True),
    ]


@pytest.mark.parametrize("mode", ["bm25", "tfidf", "jaccard", "boolean"])
def test_a_named_mode_takes_synonyms_only_if_asked(shop, mode):
    assert set(shop.search("sofa", mode=mode).ids) == {"0", "2"}
    assert set(shop.search("sofa", mode=mode, synonyms=True).ids) == {"0", "1", "2"}


def test_a_quoted_word_has_no_synonym_and_a_synonym_is_no_typo(shop):
    assert "1" not in shop.search('"sofa"').ids + shop.search("sofa", synonyms=False).ids
    shop.set_synonyms([["coach", "sofa"]])
    assert (shop.search("coach").corrected, set(shop.search("coach").ids)) == (None, {"0", "2"})


def test_a_synonym_is_found_with_its_endings_and_not_inside_other_words():
    index = index_of(["C# code", "C code", "hard drives", "hard driveway", "tell it", "the IT"])
    index.set_synonyms([["c#", "csharp"], ["hdd", "hard drive"], ["it", "tech support"]])
    assert [index.search(own).ids for own in ("csharp", "hdd", "tech support")] == [
        ["0"],
        ["2"],
        ["5"],
    ]


def test_synonyms_are_kept_and_rewrite_no_segment(shop):
    files = set(shop.path.glob("*.segment"))
    with salton.open(shop.path) as other:
        assert "1" in other.search("sofa").ids
        shop.set_synonyms([])
        assert "1" not in other.search("sofa").ids
    assert set(shop.path.glob("*.segment")) == files


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ({"sofa": ["couch"]}, "a list of groups"),
        ([["sofa", "sofa"]], "2 to 200 different members"),
        ([["sofa", 1]], "a synonym is text"),
        ([["sofa", "?"]], "no letter or digit"),
        ([[f"a{n}", f"b{n}"] for n in range(50_001)], "over the limit"),
    ],
    ids=range(5),
)
def test_bad_synonyms_change_nothing(shop, groups, cause):
    with pytest.raises(salton.InputError, match=cause):
        shop.set_synonyms(groups)
    assert len(shop.info()["synonyms"]) == 3


@pytest.mark.parametrize("fusion", [None, "scores", "rrf"])
def test_all_documents_with_a_phrase_come_first(fusion):
    texts = ["reset connection after deploy deploy"] * 70
    texts += [f"{'word ' * n} connection reset" for n in range(70)] + [
        "connection reset; disk full"
    ]
    with salton.create(model=None) as index:
        vectors = np.random.default_rng(0).normal(size=(len(texts), 4))
        vectors[:70] += 9
        index.add([{"id": n, "text": text, "n": n} for n, text in enumerate(texts)], own(vectors))
        options = {"vector": own([1] * 4), "fusion": fusion} if fusion else {}
        query = '"connection reset" after deploy »disk full«'
        found = index.search(query, k=141, explain=True, **options)
        assert (found.ids[0], set(map(int, found.ids[:71]))) == ("140", set(range(70, 141)))
        for k in 1, 10, 60, 80:
            assert index.search(query, k=k, **options) == found[:k]
        for hit in found[::7]:
            assert sum(part.value for part in hit.explanation.parts) == pytest.approx(hit.score)
        assert "140" not in index.search(query, where="n < 100", **options).ids
        assert int(index.search(query, quotes=False, **options).ids[1]) < 70


def test_quotes_that_are_no_phrase():
    index = index_of(["the 24 monitor cable of 6 feet", "cable", "to be", "be to"])
    for query in '24" monitor cable 6" long', 'monitor "cable', '"" cable':
        assert index.search(query) == index.search(query, quotes=False) != []
    assert index.search('cable "to be"').ids[0] == "2"
    assert index.search('cable "to be"', mode="bm25").ids[0] == "1"
