import pytest
import slow_twins
from helpers import EXAMPLE, index_of
from hypothesis import given, settings
from hypothesis import strategies as st

import salton


@pytest.mark.parametrize("model", [None, "default"])
def test_hits_fit_at_every_keystroke(model):
    with salton.create(model=model) as index:
        index.sync(EXAMPLE)
        for end in range(3, len("password") + 1):
            for before in "", "reset my ", "rseet my ":
                found = index.search(before + "password"[:end], prefix=True)
                assert "T-104" in found.ids[: 2 if end < 5 else 1], found
        assert index.search("p", prefix=True)[0].field_matches
        assert index.search("forgotten psasw", prefix=True).corrected == "forgotten password"
        assert index.search("passw", mode="bm25").ids == []


@pytest.mark.parametrize("mode", ["bm25", "tfidf", "jaccard", "boolean"])
def test_a_named_mode_takes_a_prefix_if_asked(mode):
    index = index_of(["running shoes", "walking"])
    for typed in "ru", "runn", "runnin", "running":
        assert index.search(typed, mode=mode, prefix=True).ids == ["0"]


def test_the_title_and_closeness_come_first(index):
    filler = "word " * 9
    rows = {
        "starts": ("Graph neural networks, and much else besides", filler),
        "in a row": ("On graph neural networks", filler),
        "in order": (f"Graph {filler} neural networks", ""),
        "in the title": (f"Networks {filler} neural graph", ""),
        "text in a row": ("", f"graph neural networks {filler}"),
        "text near": ("", "networks of neural graph"),
        "apart": ("Graph neural", f"graph {filler} neural {filler} networks"),
    }
    index.add({"id": id, "title": title, "text": text} for id, (title, text) in rows.items())
    found = index.search("graph neural netw", prefix=True, explain=True)
    assert found.ids == list(rows)
    for hit in found:
        assert sum(part.value for part in hit.explanation.parts) == pytest.approx(hit.score)
    assert found[1].field_matches[0].matches == [(3, 8), (9, 15), (16, 24)]
    assert index.search("graph neural netw", prefix=True, k=2, offset=5) == found[5:]
    assert (
        index.search("graph neural netw", prefix=True, weights={"title": 0}).ids[0]
        == "text in a row"
    )


def test_a_whole_word_comes_before_a_longer_one_and_a_space_ends_it():
    index = index_of(["carbon", "cars"])
    assert index.search("car", prefix=True).ids == ["1", "0"]
    assert index.search("car ", prefix=True).ids == ["1"]


WORDS = st.text("abc", min_size=3, max_size=4)


@settings(max_examples=40)
@given(
    st.lists(st.lists(WORDS, max_size=12), min_size=3, max_size=30),
    st.text("abc", min_size=1, max_size=2),
)
def test_a_prefix_scores_as_one_term_with_the_largest_count(texts, prefix):
    with salton.create(model=None, language="none") as index:
        rows = [{"id": str(n), "text": " ".join(words)} for n, words in enumerate(texts)]
        index.add(rows[::2])
        index.add(rows[1::2])
        index.delete(["0"])
        documents = {}
        for n, words in [*enumerate(texts)][1:]:
            count = max((words.count(own) for own in words if own.startswith(prefix)), default=0)
            documents[str(n)] = ["*"] * count + ["other"] * (len(words) - count)
        slow_twins.assert_top(
            index.search(prefix, prefix=True), slow_twins.bm25(documents, ["*"]), 10
        )


def test_the_end_of_a_name_is_not_completed_as_a_word():
    index = index_of(["It doesn't print", "taxi fare", "Wi-Fi", "AB-1234", "first 15", "real time"])
    for typed, ids in ("doesn't", ["0"]), ("wi-f", ["2"]), ("ab-1", ["3"]), ("real-tim", ["5"]):
        assert index.search(typed, prefix=True).ids == ids
    assert [index.suggest(text) for text in ("doesn't", "wi-f", "AB-1")] == [
        [],
        ["wi-fi"],
        ["AB-1234"],
    ]


def test_a_suggestion_is_spelt_as_in_the_documents():
    assert index_of(["call parseInvoice"]).suggest("parseI") == ["parseInvoice"]
    assert index_of(["İstanbul"], language="turkish").suggest("İst") == ["İstanbul"]
    assert index_of(["für die Füße"], language="german").suggest("fü") == ["füße"]


def test_suggestions():
    texts = ["reset the password", "passport photo", "passport office", "passport", "Passwörter"]
    index = index_of([*texts, "ERR_CONN_RESET", "refund"])
    assert index.suggest("pass") == ["passport", "password", "passwörter"]
    assert index.suggest("Reset the Pass", k=2) == ["Reset the Password", "Reset the Passport"]
    assert index.suggest("ERR_CONN_RE")[0] == "ERR_CONN_RESET"
    assert index.suggest("pasport off") == ["passport office"]
    assert index.suggest("pasport off", typos=False) == ["pasport office"]
    assert index.suggest("th") == index.suggest("") == index.suggest("passport ") == []
    with pytest.raises(salton.InputError, match="k must be"):
        index.suggest("p", k=0)


def test_suggestions_count_live_documents_among_many_words():
    words = [f"a{x}{y}" for x in "bcdefgh" for y in "bcdfghj"]
    index = index_of([" ".join(words[:-1] * 3), *["ahj"] * 2, "abb"])
    index.delete(["0"])
    assert index.suggest("a") == ["ahj", "abb"]


def test_a_count_over_the_documents_length_is_scored_in_full():
    index = index_of(["car", "carbon", "the the the"])
    for query in "car", "the ":
        hit = index.search(query, prefix=True, explain=True)[0]
        assert hit.score == pytest.approx(hit.explanation.terms[0].share)
