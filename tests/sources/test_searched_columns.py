"""What `sync` searches besides the title and the text."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json

import salton

CATALOGUE = """sku,name,description,brand,price,added,link,checksum
AB-1234,Headphones,They cancel noise.,Bose,299,2024-01-02,https://example.org/a,{0}
CD-77,Speaker,It is loud.,Sony,99,2024-01-03,https://example.org/b,{0}
""".format("0123abcd" * 4)


@pytest.fixture
def catalogue(tmp_path):
    (path := tmp_path / "shop.csv").write_text(CATALOGUE)
    return path


def test_words_and_codes_are_picked_and_reported(index, catalogue):
    notes = index.sync(catalogue).notes
    assert notes[0].endswith("id: 'sku', title: 'name', text: 'description'")
    assert notes[1].endswith("also searched: 'sku', 'brand'; choose with --searchable")
    assert index.search("bose").ids == index.search("ab-1234").ids == ["AB-1234"]
    assert index.search("sony", where="sku = 'CD-77'", facets="brand").facets == {
        "brand": {"Sony": 1}
    }


@pytest.mark.parametrize("second", ["AB-1234", "", " AB-1234"])
def test_a_code_that_does_not_tell_the_rows_apart_is_no_id(index, catalogue, second):
    catalogue.write_text(CATALOGUE.replace("CD-77", second))
    index.sync(catalogue)
    assert index.search("sony").ids == ["2"]


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_lists_and_numeric_codes(index, tmp_path, suffix):
    rows = [
        {"isbn": 9780262, "title": "Search", "authors": ["Dana Reyes", "Omar Lind"], "pages": [3]},
        {"isbn": 9781111, "title": "Birds", "authors": [], "pages": [4]},
    ]
    (path := tmp_path / f"books{suffix}").write_text("\n".join(map(json.dumps, rows)))
    if suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    index.sync(path)
    assert list(index.info()["searchable"]) == ["title", "text", "authors", "isbn"]
    assert index.search("lind").ids == index.search("9780262").ids == ["9780262"]


def test_a_table_keeps_the_kind_of_id_that_it_began_with(index, catalogue):
    index.sync(catalogue)
    for second in ("AB-1234", ""):
        catalogue.write_text(CATALOGUE.replace("CD-77", second))
        with pytest.raises(salton.SourceError, match=r"'sku' has given the ids.*--id ''"):
            index.sync()
        assert "CD-77" in index
    numbered = salton.create(model=None)
    numbered.sync(catalogue)
    catalogue.write_text(CATALOGUE)
    numbered.sync()
    assert numbered.search("sony").ids == ["2"]


def test_tables_that_share_their_codes(index, catalogue, tmp_path):
    (reviews := tmp_path / "reviews.csv").write_text("sku,review\nAB-1234,Superb\nCD-77,Tinny\n")
    with pytest.raises(salton.InputError, match=r"duplicate ids.*--id ''"):
        index.sync(catalogue, reviews)
    index.sync(catalogue, reviews, id="")
    assert len(index.search("ab-1234")) == 2


def test_a_label_that_is_named_as_text_still_filters(index, catalogue):
    index.sync(catalogue, text=["description", "brand"])
    assert (
        index.search("bose", where="brand = 'Bose'", explain=True)[0].explanation.terms[0].tf == 1
    )


def test_add_searches_only_the_title_and_the_text(index, catalogue):
    index.add([{"id": "own", "text": "cable", "brand": "Bose"}])
    assert index.search("bose") == []
    index.sync(catalogue)
    assert sorted(index.search("bose").ids) == ["AB-1234", "own"]
    index.sync(catalogue, forget=True)
    assert index.info()["searchable"] == {"title": 1, "text": 1, "brand": 1}


def test_a_choice_replaces_the_pick(tmp_path, catalogue):
    index = salton.create(model=None, searchable={"title": 1, "text": 1})
    assert not any("also searched" in note for note in index.sync(catalogue).notes)
    assert index.search("bose") == []
    with pytest.raises(salton.InputError, match="did you mean 'brand'"):
        index.sync(searchable={"text": 1, "brnd": 1})
    index.set_searchable(None)
    assert index.search("bose").ids == ["AB-1234"]

    flags = "--searchable", "link", "--searchable", "title=2"
    cli("index", tmp_path / "cli", catalogue, "--model", "none", *flags)
    assert salton.open(tmp_path / "cli").info()["searchable"] == {"link": 1, "title": 2}
    assert cli_json("search", catalogue, "bose", "--mode", "bm25", *flags)["hits"] == []


def test_a_sections_file_name_and_outer_headings(index, tmp_path):
    (notes := tmp_path / "archive").mkdir()
    (notes / "Lisbon trip.md").write_text(
        "# Hotels\n\nThree of them.\n\n## River\n\nIt was quiet.\n"
    )
    (notes / "Porto.txt").write_text("It rained.")
    (notes / "prices.csv").write_text("text\nbread\n")
    index.sync(notes)
    assert len(index.search("lisbon")) == 2
    outer, inner = index.search("hotels")
    assert (outer.title, inner.title) == ("Hotels", "River")
    assert inner.field_matches == [("_headings", "Hotels", [(0, 6)])]
    assert index.search("_file:porto", mode="boolean")[0].title == "Porto"
    # Neither a folder nor a table's name counts.
    assert index.search("archive prices md") == []
    (notes / "Lisbon trip.md").rename(notes / "Faro trip.md")
    index.sync()
    assert (len(index.search("lisbon")), len(index.search("_file:faro", mode="boolean"))) == (0, 2)
