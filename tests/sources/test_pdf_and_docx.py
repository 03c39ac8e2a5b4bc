import zipfile
import zlib
from pathlib import Path

import pytest

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.documents.reading import read_document

FORMATS = Path(__file__).parents[3] / "shared/data/formats"
needs_samples = pytest.mark.skipif(not FORMATS.is_dir(), reason="../shared/data is absent")
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def write_pdf(path, *pages):
    """Two pages of lines, with the bookmark Costs on the first and its child Rent on the second."""
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 5 0 R>>",
        "<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2/MediaBox[0 0 600 800]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        *(f"<</Type/Page/Parent 2 0 R/Contents {number} 0 R>>" for number in (8, 9)),
        "<</First 6 0 R/Last 6 0 R>>",
        "<</Title(Costs)/Dest[3 0 R/Fit]/First 7 0 R/Last 7 0 R>>",
        "<</Title(Rent)/Dest[4 0 R/Fit]>>",
    ]
    for lines in pages:
        content = "BT /F 12 Tf 20 TL 50 700 Td " + "".join(f"({line})' " for line in lines) + "ET"
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    return path


def paragraph(text, style="Normal", extra=""):
    return (
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t>{extra}</w:r></w:p>'
    )


def write_docx(path, body, prolog=""):
    parts = {
        "document": f"<w:body>{body}</w:body>",
        "footnotes": f'<w:footnote w:id="1">{paragraph("A note.")}</w:footnote>',
        "styles": '<w:style w:type="paragraph" w:styleId="Titre1">'
        '<w:name w:val="heading 1"/></w:style>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f"{prolog}<w:{name} {WORD}>{xml}</w:{name}>")
    return path


def test_pdf_sections_follow_pages_and_bookmarks(tmp_path):
    path = write_pdf(tmp_path / "r.pdf", ["Hello", "1 Costs", "High"], ["Still", "1.1 Rent", "Low"])
    assert [(s.title, s.text, s.headings, s.page, s.line) for s in read_document(path)] == [
        ("r", "Hello", (), 1, None),
        ("Costs", "1 Costs\nHigh", ("Costs",), 1, None),
        ("Costs", "Still", ("Costs",), 2, None),
        ("Rent", "1.1 Rent\nLow", ("Costs", "Rent"), 2, None),
    ]


def test_a_pdf_without_text_is_refused(tmp_path):
    with pytest.raises(SourceError, match="no text"):
        read_document(write_pdf(tmp_path / "r.pdf", [], []))


def test_a_pdf_may_unpack_far_only_in_its_pictures(tmp_path, monkeypatch):
    def with_stream(kind):
        path = write_pdf(tmp_path / "r.pdf", ["Hello"], [])
        stream = b"10 0 obj<</Subtype/%b>>stream\n%b" % (kind, zlib.compress(bytes(4 << 20)))
        content = path.read_bytes().replace(b"trailer", stream + b"\nendstream\nendobj\ntrailer")
        path.write_bytes(content)
        return read_document(path)

    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1 << 20)
    assert with_stream(b"Image")[0].text == "Hello"
    with pytest.raises(SourceError, match="unpacks to over 200 times"):
        with_stream(b"Form")


def test_docx_keeps_notes_and_tables_under_their_heading(tmp_path):
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in "ab")
    body = (
        paragraph("One", "Titre1")
        + paragraph("Text", extra='<w:footnoteReference w:id="1"/>')
        + paragraph("Two", "Heading2")
        + f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    )
    assert [(s.headings, s.text) for s in read_document(write_docx(tmp_path / "d.docx", body))] == [
        (("One",), "One\n\nText\n\nA note."),
        (("One", "Two"), "Two\n\na\tb"),
    ]


def test_docx_entities_read_no_other_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    prolog = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{other.as_uri()}">]>'
    [section] = read_document(write_docx(tmp_path / "d.docx", paragraph("a&e;"), prolog))
    assert section.text == "a"


def test_a_docx_that_unpacks_too_far_is_refused(tmp_path):
    with pytest.raises(SourceError, match="unpacks to over 8 MiB"):
        read_document(write_docx(tmp_path / "d.docx", "<w:p/>" * 2_000_000))


def words(name):
    return " ".join(section.text for section in read_document(FORMATS / name)).split()


@needs_samples
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("textract/pdf/raw_text.pdf", "textract/pdf/raw_text.txt"),
        ("textract/docx/paragraphs_and_tables.docx", "textract/docx/paragraphs_and_tables.txt"),
    ],
)
def test_public_samples_give_their_words(name, expected):
    assert words(name) == (FORMATS / expected).read_text("utf-8").split()


@needs_samples
@pytest.mark.parametrize(
    ("name", "cause"),
    [("libreoffice-writer-password", "encrypted"), ("imagemagick-images", "only pictures")],
)
def test_public_samples_without_text_give_a_reason(name, cause):
    with pytest.raises(SourceError, match=cause):
        words(f"pdf-sample-files/{name}.pdf")
