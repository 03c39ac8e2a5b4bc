import csv
import gzip
import io
import random
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.input_file import BLOCK_BYTES
from salton.formats.tables.table_file import is_table

CLEAN = (
    'id,title,text,price,day\n007,NA,"Café, ""ok""\nmore",1.5,2021-03-25\nb,€5,two,2,2020-01-02\n'
)
GERMAN = (
    'id;title;text;price;day\n007;NA;"Café, ""ok""\nmore";1,5;25.03.2021\nb;€5;two;2;02.01.2020'
)
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": GERMAN,
    "declared delimiter": "sep=;\n" + GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Summary\nExported:,today\n\n" + CLEAN,
    "padded title": "Report, March;;;;\n" + GERMAN,
    "empty rows": "\n" + CLEAN.replace("\nb", "\n\n,,,,\nb") + " \n",
    "header spelling": CLEAN.replace("id,title,text,price", " ID ,Title,TEXT , price"),
    "repeated header": CLEAN.replace("\nb", "\nid,title,text,price,day\nb"),
    "total": CLEAN + "Total,,,3.5,\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(read, form):
    found = read(SAVED_AS[form])
    assert found.ids == ["007", "b"]
    assert found.titles == ["NA", "€5"]
    assert found.texts == ['Café, "ok"\nmore', "two"]
    assert found.fields == {"price": [1.5, 2], "day": [date(2021, 3, 25), date(2020, 1, 2)]}


def test_lines_are_an_editors_and_rows_a_spreadsheets(read, small_batches):
    found = read('Report\n\nid,text\na,"x\ny"\n\nb,z\nc,w\n')
    assert (found.lines, found.rows) == ([4, 7, 8], [4, 6, 7])
    assert "line 3" in found.notes and "'Report'" in found.notes
    assert 0 < found.done[0] < found.done[1] == 1


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_what_the_csv_module_writes_comes_back(read, delimiter):
    pick = random.Random(0)
    texts = ["x" + "".join(pick.choices(',;\t|"\n é', k=8)) + "x" for _ in range(300)]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("no", "prose"), *enumerate(texts)])
    assert read(out.getvalue()).texts == texts


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("offset", [10, BLOCK_BYTES - 1, 5 * BLOCK_BYTES])
def test_the_first_accent_may_come_anywhere(read, encoding, offset):
    text = "a" * (offset - len("text\n")) + "é"
    assert read(f"text\n{text}\n".encode(encoding)).texts == [text]


@pytest.mark.parametrize("text", ["plain", "a +AGE- ~{ab~}", "a\x00b", "\x1b[0m\x01é", "检索"])
def test_utf8_needs_no_note(read, text):
    found = read(f"id,text\n1,{text}\n")
    assert (found.texts, found.notes) == ([text], "")


def test_encoding_can_be_named(read):
    assert read("text\nŁódź".encode("cp1250"), encoding="cp1250").texts == ["Łódź"]


def test_a_single_column_keeps_its_commas(read):
    assert read("remark\nyes, it is\nno\nwell, well, well\n").texts[2] == "well, well, well"


def test_quotation_marks_in_unquoted_tsv_are_text(read):
    found = read('id\ttext\n1\t"Hi" she said\n2\t"open\n3\tend\n', "t.tsv")
    assert found.texts == ['"Hi" she said', '"open', "end"]


def test_a_cell_of_many_megabytes(read):
    text = "word,\n" * 1_000_000 + "end"
    found = read(f'id,text\n1,"{text}"\n2,b\n')
    assert found.texts == [text, "b"]
    assert (found.lines, found.rows) == ([2, 1_000_003], [2, 3])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,text\n1,a\n2,b,c\n", {}, "line 3: expected 2 cells, found 3.*--delimiter"),
        ("id,text,n\n1,a,1\n2,b\n", {}, "line 3: expected 3 cells, found 2"),
        ('id,text\n1,"a\n2,b\n', {}, "line 2: a cell does not end"),
        ("id,text\n1,a\n ,b\n", {}, "line 3: no id.*--id"),
        ("0,first passage\n1,second passage\n", {}, "line 1: this looks like data"),
        (b"id,text\n1,a\n2,\xe9\n", {"encoding": "utf-8"}, "line 3: not valid utf-8.*--encoding"),
        ("id,text\n1,a\n", {"encoding": "klingon"}, "--encoding 'klingon'"),
        ("id,text\n1,a\n", {"delimiter": "::"}, "--delimiter cannot"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "damaged gzip"),
        ("", {}, "no records"),
        ("id,text\n", {}, "no records"),
        (Path("absent.csv"), {}, "absent.csv: cannot be opened"),
    ],
)
def test_faults_are_named(read, content, options, message):
    with pytest.raises(SourceError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("ALWAYS_UNPACKED_BYTES", "unpacks"),
        ("MAX_FILE_BYTES", "larger"),
        ("MAX_COLUMNS", "columns"),
    ],
)
def test_limits(read, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(SourceError, match=message):
        read(gzip.compress(b"id,text\n1," + b"a" * 500_000))


@pytest.mark.parametrize(
    "content", [b"text\nhi\n", b'{"text": "hi"}', gzip.compress(b"text\nhi", mtime=0)]
)
def test_standard_input(read, monkeypatch, content):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(content)))
    assert read(Path("-")).texts == ["hi"]


def test_tables_are_known_by_suffix():
    names = ["a.CSV", "a.tsv.gz", "a.ndjson", "a.xlsx", "a.txt", "a.gz", "a.xlsx.gz"]
    assert [name for name in names if is_table(Path(name))] == names[:4]
