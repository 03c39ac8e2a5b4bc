import json
from pathlib import Path

import pytest

from salton.types.sync_options import ColumnRoles

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def test_arxiv(read):
    found = read(DATA / "arxiv_data.csv")
    assert found.columns == ColumnRoles(None, "titles", ("summaries",))
    assert (found.ids, len(found.texts), list(found.fields)) == (None, 4972, ["terms"])


@pytest.mark.parametrize("name", ["cranfield", "scifact", "vaswani", "xquad-de", "xquad-zh"])
def test_beir_corpora(read, name):
    path = DATA / "collections" / name / "corpus.jsonl"
    records = map(json.loads, path.read_bytes().splitlines())
    found = read(path)
    expected = [(each["_id"], each["title"], each["text"]) for each in records]
    assert list(zip(found.ids, found.titles, found.texts, strict=True)) == expected


@pytest.mark.parametrize(
    "name",
    ["comma_in_quotes", "empty", "escaped_quotes", "newlines_crlf", "quotes_and_newlines", "utf8"],
)
def test_csv_spectrum(read, name):
    path = DATA / "formats" / "csv-spectrum" / f"{name}.csv"
    records = json.loads(path.with_suffix(".json").read_bytes())
    for column in records[0]:
        expected = [record[column].replace("\r\n", "\n") for record in records]
        assert read(path, text=(column,)).texts == expected


def test_a_workbook_saved_by_excel(read):
    found = read(DATA / "formats" / "textract" / "xlsx" / "raw_text.xlsx")
    assert found.columns.text == ("Description",)
    assert (found.rows[-1], found.fields["Function"][0]) == (341, "IFERROR")
