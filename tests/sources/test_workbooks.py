import io
import random
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest

import salton
from salton.errors import SourceError

PARTS = [["id", "text", "price"], [1, "brass hinge", 2.5], [2, "steel bolt", 3]]
ORDERS = [["id", "comment", "cost"], [1, "gate latch", "on request"], [2, "garden hose", "ask"]]
XLS = Path(__file__).with_name("stock.xls").read_bytes()


def xlsx(merged=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def edited(content, *replacements):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in replacements:
        assert any(old in text for text in members.values())
        members = {name: text.replace(old, new) for name, text in members.items()}
    return zipped(members)


def stream_name(name):
    return name.encode("utf-16-le").ljust(64, b"\0")


def ods(tables, manifest=""):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "style", "table", "text", "manifest")
    )
    hidden = '<style:style style:name="h"><style:table-properties table:display="false"/>'
    content = f"<office:document {spaces}>{hidden}</style:style>{tables}</office:document>"
    manifest = f"<manifest:manifest {spaces}>{manifest}</manifest:manifest>"
    return zipped({"content.xml": content, "META-INF/manifest.xml": manifest})


def cell(text="", attributes=""):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def row(*cells, repeats=1):
    cells = "".join(each if each.startswith("<") else cell(each) for each in cells)
    return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'


def table(name, *rows, style=""):
    start = f'<table:table table:name="{name}" table:style-name="{style}">'
    return f"{start}{''.join(rows)}</table:table>"


ODS = ods(
    table(
        "Parts",
        row(cell("Stock", 'table:number-columns-spanned="4"')),
        row("id", "text", "shelf", "day"),
        row(
            cell("7.00", 'office:value-type="float" office:value="7"'),
            "brass<text:s/><text:span>hinge</text:span>",
            cell("north", 'table:number-rows-spanned="2"'),
            cell("4 March", 'office:value-type="date" office:date-value="2021-03-04"'),
        ),
        row("8", "steel bolt", "<table:covered-table-cell/>"),
        row(cell("", 'table:number-columns-repeated="16384"'), repeats=1_048_000),
    )
    + table("Orders", row(), row("id", "text"), row("7", "gate latch"))
    + table("Old", row("text"), row("rust"), style="h")
)


@pytest.fixture
def index():
    with salton.create(model=None) as index:
        yield index


@pytest.fixture
def sync(index, tmp_path):
    def sync(content, name="t.xlsx", **options):
        (tmp_path / name).write_bytes(content)
        return "\n".join(index.sync(tmp_path / name, **options).notes)

    return sync


def test_every_sheet_has_its_own_columns_and_ids(index, sync):
    sync(xlsx(Cover=[["Stock list"]], Parts=PARTS, Orders=ORDERS), "t.xlsm")
    hinge, hose = index.search("hinge")[0], index.search("hose")[0]
    assert (hinge.id, hinge.fields, hinge.location.sheet) == ("1", {"price": 2.5}, "Parts")
    assert (hose.id, hose.fields) == ("Orders!3", {"id_field": 2, "cost": "ask"})
    assert str(hose.location).endswith("t.xlsm, sheet Orders, row 3")


def test_sheets_in_a_folder_are_read(index, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "t.xlsx").write_bytes(xlsx(Parts=PARTS, Orders=ORDERS))
    index.sync(folder)
    assert index.search("bolt").ids == ["shop/t.xlsx#2"]
    assert index.search("latch").ids == ["shop/t.xlsx#Orders!2"]


def test_a_new_sheet_does_not_take_the_main_ones_ids(index, sync):
    sync(xlsx(Parts=PARTS))
    sync(xlsx(Orders=ORDERS, Parts=PARTS))
    assert (index.search("hinge").ids, index.search("latch").ids) == (["1"], ["Orders!2"])


def test_a_named_column_need_not_be_on_every_sheet(index, sync):
    sync(xlsx(Parts=PARTS, Orders=ORDERS), text=["cost"])
    assert index.search("hinge").ids == ["Parts!2"]


def test_a_label_on_a_secondary_sheet_follows_its_row(index, sync):
    sync(xlsx(Parts=PARTS, Orders=ORDERS))
    index.label("latch", "Orders!2", 1)
    sync(xlsx(Parts=PARTS, Orders=[ORDERS[0], [3, "oak door", "ask"], *ORDERS[1:]]))
    assert index.labels().grades == {"latch": {"Orders!3": 1}}


def test_sheets_that_are_left_out_are_named_and_lose_no_other(index, sync):
    days = [["text", "day"], ["fair", "01/02/2024"]]
    content = xlsx(
        hidden=["Old"],
        Sums=[[1, 2], [3, 4]],
        Parts=PARTS,
        Old=ORDERS,
        Days=days,
        Torn=[["x"], [987]],
    )
    notes = sync(edited(content, ("<v>987</v>", "<v>987</w>")))
    assert len(index) == 2
    for note in (
        "'Old': left out",
        "'Sums', row 1: this looks",
        "--date-order",
        "'Torn': a damaged",
    ):
        assert note in notes


@pytest.mark.parametrize(("name", "content"), [("t.xls", XLS), ("t.ods", ODS)], ids=["xls", "ods"])
def test_other_formats_read_as_xlsx_does(index, sync, name, content):
    assert "'Old': left out, since it is hidden" in sync(content, name)
    hinge, bolt = index.search("hinge")[0], index.search("bolt")[0]
    assert (hinge.id, hinge.text, hinge.location.row) == ("7", "brass hinge", 3)
    assert hinge.fields == {"shelf": "north", "day": date(2021, 3, 4)}
    assert (bolt.id, bolt.fields) == ("8", {"shelf": "north"})
    assert (index.search("latch").ids, len(index)) == (["Orders!3"], 3)


def test_merged_cells_reach_their_rows_but_a_title_is_no_header(read):
    rows = [["Stock"], [], ["shelf", "text"], ["north", "hinge"], [None, "bolt"], [None, "hose"]]
    content = xlsx(merged=["A1:B2", "A4:A5"], Parts=rows)
    found = read(content, "t.xlsx")
    assert (found.rows, found.fields) == ([4, 5, 6], {"shelf": ["north", "north", None]})
    found = read(edited(content, ("A4:A5", "A4:A1048576")), "t.xlsx")
    assert found.fields == {"shelf": ["north"] * 3}


def test_strict_ooxml_opens(read):
    old, new = "http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/"
    content = edited(
        xlsx(Parts=[["text", "day"], ["hinge", 987]]),
        (f"{old}spreadsheetml/2006/main", f"{new}spreadsheetml/main"),
        (f"{old}officeDocument/2006/relationships", f"{new}officeDocument/relationships"),
        ('t="n"><v>987', 't="d"><v>2021-03-04T00:00:00Z'),
    )
    found = read(content, "t.xlsx")
    assert (found.texts, found.fields) == (["hinge"], {"day": [date(2021, 3, 4)]})


@pytest.mark.parametrize(
    ("value", "spelt"),
    [
        (datetime(2021, 3, 4, 5, 6, 7), "2021-03-04 05:06:07"),
        (date(1900, 1, 15), "1900-01-15"),
        (time(13, 30), "13:30:00"),
        (timedelta(hours=30), "1 day, 6:00:00"),
        (True, "True"),
        (-0.5, "-0.5"),
        ("#N/A", "#N/A"),
    ],
)
def test_cells_are_spelt_as_in_csv(read, value, spelt):
    assert read(xlsx(Parts=[["text"], [value]]), "t.xlsx").texts == [spelt]


def test_an_unsaved_formula_and_an_odd_cell_are_noted(read):
    rows = [["text", "price", "tax"], ["a", 1, "=B2/5"], ["b", 2, "=B3/5"], ["c", "ask"]]
    notes = read(xlsx(Parts=rows), "t.xlsx").notes
    assert "row 2: formulas with no saved value are read as empty: 2" in notes
    assert "row 4: column 'price' is kept as text because of 'ask'" in notes


@pytest.mark.parametrize("header", [["text", "price"], ["id", "price"]])
def test_an_odd_cell_is_noted_wherever_it_stands(read, header):
    notes = read(xlsx(Parts=[header, [1, "$5"], [2, 6], [3, 7]]), "t.xlsx").notes
    assert "row 2: column 'price' is kept as text because of '$5'" in notes


def test_a_far_off_cell_costs_nothing(read):
    far = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    found = read(edited(xlsx(Parts=PARTS), ("</sheetData>", far)), "t.xlsx")
    assert found.ids == ["1", "2"]
    assert "row 1048576: cells past column 4,096 are left out" in found.notes


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.ods", ods(table("A", row("text"), row("a", repeats=10**9))), "unpacks"),
        ("t.ods", ods("", "<manifest:encryption-data/>"), "encrypted"),
        ("t.xlsx", edited(xlsx(A=PARTS), ("<workbook ", "<!DOCTYPE a []><workbook ")), "DTD"),
        ("t.xlsx", xlsx(A=PARTS)[:-30], "not a readable"),
        ("t.xlsx", zipped({"a": "a"}, zipfile.ZIP_BZIP2), "packed by a method"),
        ("t.xls", XLS[:1500], "not a readable"),
        ("t.xlsx", edited(xlsx(A=PARTS), ('<row r="3"', '<row r="1e30"')), "damaged sheet"),
        ("t.xlsx", edited(xlsx(A=PARTS, B=PARTS), ('name="B"', 'name="A"')), "one name"),
        (
            "t.xlsx",
            XLS.replace(stream_name("Workbook"), stream_name("EncryptedPackage")),
            "encrypted",
        ),
        # A FILEPASS record takes the place of the code page's.
        (
            "t.xls",
            XLS.replace(b"\x42\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x01\x00"),
            "encrypted",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(read, name, content, message):
    with pytest.raises(SourceError, match=message):
        read(content, name)


@pytest.mark.parametrize("content", [xlsx(A=PARTS, B=ORDERS), ODS], ids=["xlsx", "ods"])
def test_mutated_xml_is_read_or_refused(read, content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    pick, outcomes = random.Random(0), set()
    for _ in range(60):
        name = pick.choice(list(members))
        mutated = bytearray(members[name])
        mutated[pick.randrange(len(mutated))] = pick.choice(b'09-Az"<')
        try:
            outcomes.add(bool(read(zipped(members | {name: bytes(mutated)}), "t.xlsx").texts))
        except SourceError:
            outcomes.add(False)
    assert outcomes == {True, False}


def test_a_csv_hit_has_its_row_beside_its_line(index, sync):
    sync(b'sep=,\nid,text\na,"two\nlines"\nb,latch\n', "t.csv")
    place = index.search("latch")[0].location
    assert (place.row, place.line) == (3, 5)
    assert str(place).endswith("t.csv:5, row 3")
