import pytest
from helpers import EXAMPLE, index_of
from hypothesis import given, settings
from hypothesis import strategies as st

import salton
from salton.lexical.edits import near_keys


@pytest.fixture(scope="module")
def desk():
    with salton.create() as index:
        index.sync(EXAMPLE)
        yield index


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("pritner drum", "printer drum"),
        ("Prnter, DRUM?", "Printer, DRUM?"),
        ("laptop battery overnihgt", "laptop battery overnight"),
        ("forgoten pasword", "forgotten password"),
        ("forgotten pazzword", "forgotten password"),
        ("WHY DOES MY PRITNER STREAK", "WHY DOES MY PRINTER STREAK"),
        ("grey-straeks", "grey-streaks"),
        ("pritners: it's grey", "printer: it's grey"),
    ],
)
def test_the_corrected_query_is_what_is_searched_and_embedded(desk, typed, meant):
    found = desk.search(typed)
    assert (found.query, found.corrected, found) == (typed, meant, desk.search(meant))
    assert found[0].snippet == desk.search(meant)[0].snippet
    assert desk.search(typed, typos=False).corrected is None


@pytest.mark.parametrize(
    "typed",
    [
        "printers",
        '"pritner" drum',
        "“grey straeks”",
        "pritner2",
        "my_pritner",
        "getPritner",
        "pritner.exe",
        "anna@pritner.org",
        "the VPM drum",
        "best pizza recipe in Paris",
        "horse",
        "weather forecast painter tomorrow",
        "»pritner drum«",
        "「pritner」",
        "'pritner' and `pritner`",
        "--pritner $pritner",
    ],
)
def test_what_is_left_alone(desk, typed):
    assert desk.search(typed).corrected is None
    assert desk.search(typed, mode="bm25", typos=True).corrected is None


@pytest.mark.parametrize("mode", ["bm25", "tfidf", "jaccard", "boolean", "dense"])
def test_a_named_mode_corrects_only_if_asked(desk, mode):
    found = desk.search("pritner", mode=mode)
    assert found.corrected is None
    assert mode == "dense" or found.reason.endswith("did you mean 'printer'?")
    assert desk.search("pritner", mode=mode, typos=True) == desk.search("printer", mode=mode)


def test_boolean_syntax_survives_correction(desk):
    found = desk.search("(pritner OR title:laptop) AND NOT pasw*", mode="boolean", typos=True)
    assert found.corrected == "(printer OR title:laptop) AND NOT pasw*"


def test_the_other_words_choose_between_corrections():
    index = index_of([*["paint a canvas"] * 3, *["print a document"] * 3, *["other"] * 50])
    assert index.search("pint canvas").corrected == "paint canvas"
    assert index.search("pint document").corrected == "print document"


def test_what_a_search_leaves_out_does_not_choose_its_correction(index):
    texts = ["card"] * 200 + ["cart"] * 3000
    index.add({"id": n, "title": "x", "text": text, "n": n} for n, text in enumerate(texts))
    assert index.search("carf").corrected == "cart"
    assert index.search("carf", where="n < 270").corrected == "card"
    assert index.search("carf", weights={"text": 0}).corrected is None


def test_a_correction_has_the_documents_accents():
    index = index_of(["Termin in München", "die Übersicht"], language="german")
    assert index.search("Ubersihct Münhcen").corrected == "Übersicht München"
    assert index.search("Termin fur Munchen").corrected is None


def test_words_come_only_from_live_documents_that_pass_the_filter(index):
    texts = {"a": "zebrafish merger", "b": "zebra crossing"}
    index.add({"id": id, "text": text, "tenant": id} for id, text in texts.items())

    def seen(**options):
        found = (
            index.search("zebrafsih", **options),
            index.search("zebrfai", prefix=True, **options),
        )
        named = index.search("zebrafsih", mode="bm25", **options)
        told = [own.to_dict() for own in (*found, named)], index.suggest("zebr", **options)
        return "zebrafish" in repr((told, index.suggest("crossing zebrfai", **options)))

    assert (seen(), seen(where="tenant = 'a'"), seen(where="tenant = 'b'")) == (True, True, False)
    probes = [("zebra fish", False), ("zebraf", True), ("zebrax", True), ("merg", True)]
    with index_of({"b": texts["b"]}) as alone:
        for text, prefix in probes:
            told = index.search(text, prefix=prefix, where="id = 'b'", explain=True)
            same = alone.search(text, prefix=prefix, explain=True)
            assert (told.corrected, told.reason, told.ids) == (
                same.corrected,
                same.reason,
                same.ids,
            )
            assert "zebrafish" not in repr(told.to_dict())
    index.delete(["a"])
    assert not seen()
    assert index.search("zebrafish crossing").corrected is None


def test_a_correction_lowers_the_probability_and_answers_no_hopeless_query(tmp_path):
    with salton.create() as index:
        index.sync(EXAMPLE)
        index.calibrate(*(EXAMPLE.with_name(f"help-desk-{n}.csv") for n in ("queries", "qrels")))
        typed, meant = (index.search(q, abstain=True)[0] for q in ("pritner", "printer"))
        assert typed.id == meant.id
        assert 0.7 < typed.probability < meant.probability
        for query in "oil painter", "drug test", "sword fights", "butter and toast", "dream":
            assert index.search(query, abstain=True).abstained, query


def edits_of(word, letters, start=0):
    for at in range(start, len(word) + 1):
        before, after = word[:at], word[at:]
        yield from {before + after[1:], before + after[1:2] + after[:1] + after[2:]}
        yield from (before + letter + rest for letter in letters for rest in (after, after[1:]))


LETTERS = "abzяб"
WORDS = st.text(LETTERS, min_size=1, max_size=5).map(("ab" * 8).__add__) | st.text(
    LETTERS, min_size=2, max_size=5
)


@settings(max_examples=60)
@given(st.sets(WORDS, min_size=1, max_size=150), st.lists(WORDS, min_size=5, max_size=5))
def test_the_walk_finds_every_key_within_an_edit(stored, typed):
    with index_of([" ".join(stored)], language="none") as index:
        collection = index._searcher().scorers.lexicon.collection
        starts = {word[:end] for word in stored for end in range(1, len(word) + 1)}
        for word in typed:
            once = set(edits_of(word, LETTERS)) - {word}
            assert near_keys(collection, word, 1, False) == once & stored
            assert near_keys(collection, word, 1, True) == once & starts
            twice = {b for a in edits_of(word, LETTERS, 1) for b in edits_of(a, LETTERS, 1)}
            found = near_keys(collection, word, 2, False)
            assert found <= twice & stored
            # Two changed letters are the plainest pair of edits.
            changed = {own for own in stored if len(own) == len(word) and own[0] == word[0]}
            assert {o for o in changed if sum(map(str.__ne__, o, word)) == 2} <= found


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"\"“”«' \n*:-_.(I🚀東é\0\ud800½", "pritner", "the", "x" * 70, "12"]))
)
def test_free_text_never_raises(desk, pieces):
    text = "".join(pieces)
    for prefix in False, True:
        found = desk.search(
            text, mode="bm25", typos=True, quotes=True, prefix=prefix, highlight=True
        )
        assert found.to_dict()["query"] == text
    assert len(desk.search(text, prefix=True, explain=True, k=1)) <= 1
    assert len(desk.suggest(text)) <= 5
