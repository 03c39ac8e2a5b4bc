import zipfile

import pytest
from reading import FORMATS, needs_samples, sections_in, words

from salton.errors import SourceError

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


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


def test_docx_keeps_notes_and_tables_under_their_heading(tmp_path):
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in "ab")
    body = (
        paragraph("One", "Titre1")
        + paragraph("Text", extra='<w:footnoteReference w:id="1"/>')
        + paragraph("Two", "Heading2")
        + f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    )
    assert [(s.headings, s.text) for s in sections_in(write_docx(tmp_path / "d.docx", body))] == [
        (("One",), "One\n\nText\n\nA note."),
        (("One", "Two"), "Two\n\na\tb"),
    ]


def test_docx_entities_read_no_other_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    prolog = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{other.as_uri()}">]>'
    [section] = sections_in(write_docx(tmp_path / "d.docx", paragraph("a&e;"), prolog))
    assert section.text == "a"


def test_a_docx_that_unpacks_too_far_is_refused(tmp_path):
    with pytest.raises(SourceError, match="unpacks to over 8 MiB"):
        sections_in(write_docx(tmp_path / "d.docx", "<w:p/>" * 2_000_000))


@needs_samples
def test_a_public_sample_gives_its_words():
    expected = (FORMATS / "textract/docx/paragraphs_and_tables.txt").read_text("utf-8").split()
    assert words("textract/docx/paragraphs_and_tables.docx") == expected
