"""A column of lists becomes a list field, and nothing else does."""

import csv
import io

import pytest
from helpers import SHARED, needs_shared


def table(cells, name="tags"):
    csv.writer(file := io.StringIO()).writerows([["text", name], *(["fox", c] for c in cells)])
    return file.getvalue()


@pytest.mark.parametrize(
    ("cells", "lists"),
    [
        (["['cs.CV', 'cs.LG']", "[]", "", "NA"], [["cs.CV", "cs.LG"], [], None, None]),
        (['["a, b", "\\u00e9\\/"]', "[\"it's\", 'a\\'b']"], [["a, b", "é/"], ["it's", "a'b"]]),
        (["['a' 'b']", "[1, 2.5, None]", "[true]"], [["a", "b"], [1, 2.5, None], [True]]),
        (["new", "old", "sale|eco", ""], [["new"], ["old"], ["sale", "eco"], None]),
        (
            ["Sci-Fi|Children's|Film Noir", "C++|C#"],
            [["Sci-Fi", "Children's", "Film Noir"], ["C++", "C#"]],
        ),
    ],
)
def test_lists_are_found_over_the_whole_column(read, small_batches, cells, lists):
    found = read(table(cells))
    assert found.fields["tags"] == lists
    assert "'tags' is read as lists" in found.notes


@pytest.mark.parametrize(
    "cells",
    [
        ["Home | Acme", "About | Acme"],
        ["https://a.example/x|y", "b|c"],
        ["^(cat|dog)$", "a|b"],
        ["a|b", "c|d", "Use a|b when the first of the two fails."],
        ["a||b", "c|d"],
        ["[draft]", "[a-z]"],
        ["['a']", "['b']", "[1] See the appendix"],
        ["[007]"],
        ["A|X", *["Acme"] * 99],
    ],
)
def test_other_text_stays_as_it_is(read, small_batches, cells):
    assert read(table(cells)).fields["tags"] == cells


def test_long_lists_are_not_taken_for_the_text(read):
    authors = [f"Author Number {n}" for n in range(20)]
    found = read(f'title,authors\nOn foxes,"{authors}"\n')
    assert (found.fields["authors"], found.texts) == ([authors], [""])


def test_the_user_decides(read):
    assert read(table(["cat|dog"], "pattern")).fields["pattern"] == ["cat|dog"]
    assert read(table(["a|b"]), lists={"Tags": ""}).fields["tags"] == ["a|b"]
    assert read(table(["1,234", "a, b,"]), lists={"tags": ","}).fields["tags"] == [
        ["1", "234"],
        ["a", "b"],
    ]
    assert "did you mean 'tags'" in read(table(["a"]), lists={"tag": ","}).notes


@needs_shared
@pytest.mark.slow
def test_the_terms_of_arxiv(index):
    index.sync(SHARED / "arxiv_data.csv")
    with (SHARED / "arxiv_data.csv").open(encoding="utf-8", newline="") as file:
        wanted = sum("'cs.CV'" in row["terms"] for row in csv.DictReader(file))
    assert len(list(index.documents(where="'cs.CV' IN terms"))) == wanted > 0


def test_in_on_plain_text_says_why_nothing_passes(index):
    index.add([{"id": "a", "text": "x", "tags": "sale;eco"}])
    assert "'tags' holds plain text and not lists" in index.search(where="'eco' IN tags").reason
