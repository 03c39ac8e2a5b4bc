import pytest
from helpers import index_of
from hypothesis import given, settings
from hypothesis import strategies as st

import salton


@pytest.fixture(scope="module")
def plays():
    index = index_of(
        {
            "a": "To be, or not to be: that is the question",
            "b": "not to be or to be",
            "c": "running shoes for universities",
            "d": "a shoe runs; C++ templates",
            "e": "C templates in os.path.join, 北京大学",
            "f": "",
        }
    )
    index.add([{"id": "g", "title": "Running", "text": "shoes 京北"}])
    return index


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ('"to be or not to be"', "a"),
        ("“not to be”", "ab"),
        ("run shoe", "cdg"),
        ('"running shoes"', "c"),
        ("run AND NOT templates", "cg"),
        ("run NOT templates", "cg"),
        ("question OR shoe AND templates", "ad"),
        ("(question OR shoe) AND templates", "d"),
        ("NOT shoe", "abef"),
        ("NOT NOT question", "a"),
        ("question OR NOT (be OR shoe)", "aef"),
        ("the", "a"),
        ("runn*", "cg"),
        ("UNIVERSIT*", "c"),
        ('"running sh"*', "c"),
        ("os.pa*", "e"),
        ("C++", "d"),
        ('"C templates"', "e"),
        ("os.path", "e"),
        ("北京", "e"),
        ("zebra*", ""),
    ],
)
def test_matches(plays, query, ids):
    results = plays.search(query, mode="boolean")
    assert sorted(results.ids) == list(ids)
    assert plays.search(query, mode="boolean", k=1).total == len(ids)


def test_matches_are_ordered_by_bm25(plays):
    assert plays.search("run OR templates", mode="boolean") == plays.search("run templates")


@pytest.mark.parametrize(
    ("query", "position"),
    [
        ("cat AND", 7),
        ("cat OR OR dog", 7),
        ("cat (dog", 4),
        ("cat) dog", 3),
        ('cat "dog', 4),
        ("()", 1),
        ("c*t", 1),
        ("cat && dog", 4),
        ("cat -dog", 4),
        ("*", 0),
        ("(" * 5000, 101),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_syntax_error_points_at_its_position(plays, query, position):
    with pytest.raises(salton.QuerySyntaxError, match=f"character {position + 1}:") as raised:
        plays.search(query, mode="boolean")
    assert raised.value.position == position


def test_a_prefix_longer_than_the_stem_scores_as_the_word_does():
    index = index_of(["running", "a runner runs", "other"])
    assert index.search("runni*", mode="boolean").scores == index.search("run").scores[:1]
    index.add(
        [{"id": str(n), "text": "other"} for n in range(3, 9)] + [{"id": "0", "text": "running"}]
    )
    index.delete(["0"])
    assert index.search("runn*", mode="boolean") == index.search("runner")


@given(
    st.lists(
        st.lists(st.sampled_from(["cat", "Cats", "dog", "the", "or", "NOTE", "7"]), max_size=5),
        min_size=1,
        max_size=80,
    ),
    st.data(),
)
@settings(max_examples=25)
def test_a_lane_answers_as_the_full_search_does(texts, data):
    index = index_of([" ".join(words) for words in [*texts, ["gone"], *[["rare"]] * 70]])
    index.delete(str(len(texts)))
    words = data.draw(
        st.lists(st.sampled_from([*texts[0], "cat", "gone", "rare"]), min_size=1, max_size=3)
    )
    for query in (" ".join(words), " AND ".join(words), " OR ".join(words), f'"{" ".join(words)}"'):
        for mode in ("boolean", "bm25", "tfidf", "jaccard"):
            (full,) = index.search_many([query], mode=mode, k=4)
            assert index.search(query, mode=mode, k=4).to_dict() == full.to_dict()
