from xml.etree import ElementTree

import polars as pl
from helpers import index_of

MARKUP = '<script>alert("x")</script><img src=x> &amp; $a$'


def table_of(shown):
    """The caption and the rows, of a table that holds no other element."""
    table = ElementTree.fromstring(shown._repr_html_())
    tags = {element.tag for element in table.iter()}
    assert tags <= {"table", "caption", "thead", "tbody", "tr", "th", "td"}
    return table.find("caption").text, [[c.text for c in row] for row in table.iter("tr")]


def test_markup_stays_text(index):
    index.add({"id": f"{MARKUP}{n}", "title": MARKUP, "text": MARKUP, MARKUP: MARKUP} for n in "ab")
    results = index.search("alert", k=1)
    caption, (head, row) = table_of(results)
    assert caption == "bm25; score: BM25, not a confidence"
    assert head == [None, "id", "score", "title", "text", MARKUP]
    assert row == ["1", f"{MARKUP}a", f"{results[0].score:.4g}", MARKUP, MARKUP, MARKUP]
    results.notes = (MARKUP,)
    assert table_of(results)[0].endswith(MARKUP)
    assert table_of(index.pairs(0.5))[1][1] == ["1", f"{MARKUP}a", f"{MARKUP}b", "1"]


def test_a_table_is_bounded_and_a_frame_is_whole():
    text = "fox " * 1000
    results = index_of([text] * 120).search("fox", k=120)
    caption, rows = table_of(results)
    assert caption.endswith("the first 100 of 120")
    assert (len(rows), rows[1][-1]) == (101, results[0].snippet.text)
    assert results.to_pandas()["text"].tolist() == [text] * 120


def test_no_hits_give_the_reason_and_an_empty_frame():
    results = index_of(["fox"]).search("dog")
    assert table_of(results)[0] == results.reason
    frame = results.to_pandas()
    assert (len(frame), list(frame)) == (0, ["id", "score", "title", "text"])


def test_fields_become_columns_and_hide_none(index):
    index.add([{"id": "a", "text": "fox fox", "score": 5}, {"id": "b", "text": "fox", "n": 1}])
    results = index.search("fox")
    assert pl.DataFrame(results.to_columns()).to_dict(as_series=False) == {
        "id": ["a", "b"],
        "score": results.scores,
        "title": ["", ""],
        "text": ["fox fox", "fox"],
        "fields.score": [5, None],
        "n": [None, 1],
    }
    pairs = index.pairs(0.5)
    assert pairs.to_pandas().to_dict("records") == [pair._asdict() for pair in pairs] != []


def test_locations_and_probabilities_get_columns(desk, calibrated):
    assert desk.search("magenta").to_columns()["location"][0].endswith("manual.md:9")
    results = calibrated.search("apple3 pear3")
    assert results.to_pandas()["probability"].tolist() == [hit.probability for hit in results]
