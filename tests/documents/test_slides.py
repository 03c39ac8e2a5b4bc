import pytest
from reading import sections_in
from zipped import (
    NAMESPACES,
    drawn,
    opendocument_parts,
    pptx_parts,
    relationships,
    shape,
    slide,
    write_zip,
)

from salton.errors import SourceError
from salton.formats.documents.reading import read_document

PICTURE = '<p:pic><p:cNvPr descr="image.png"/><a:blip r:embed="p"/></p:pic>'


def placed(sections):
    return [(*section.part, section.headings, section.text) for section in sections]


@pytest.mark.parametrize("suffix", ["pptx", "pptm", "ppsx"])
def test_slides_come_in_order_with_titles_and_notes_but_no_footers(tmp_path, suffix):
    margins = shape("7", "sldNum") + shape("Acme", "ftr")
    parts = pptx_parts(shape("Body") + shape("Plan", "title") + margins, "", shape("Last"))
    parts["ppt/slides/_rels/slide3.xml.rels"] = relationships(("n", "notesSlide", "../n.xml"))
    parts["ppt/n.xml"] = slide(shape("Say this") + margins)
    assert placed(sections_in(write_zip(tmp_path / f"d.{suffix}", parts))) == [
        ("slide", 1, ("Plan",), "Plan\n\nBody\n\nSay this"),
        ("slide", 3, (), "Last"),
    ]


def test_groups_tables_charts_and_superscripts_are_read(tmp_path):
    cells = "".join(f"<a:tc><a:txBody>{drawn(text)}</a:txBody></a:tc>" for text in "ab")
    cited = 'asthma</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>12'
    parts = pptx_parts(
        f'<p:grpSp>{shape(cited)}</p:grpSp><a:tbl><a:tr>{cells}</a:tr></a:tbl><c:chart r:id="c"/>'
    )
    parts["ppt/slides/_rels/slide1.xml.rels"] = relationships(("c", "chart", "/ppt/c.xml"))
    parts["ppt/c.xml"] = (
        f"<c:chartSpace {NAMESPACES}><c:rich>{drawn('Sales')}</c:rich>"
        + "<c:strCache><c:pt><c:v>East</c:v></c:pt></c:strCache>" * 2
        + "<c:numCache><c:pt><c:v>0.3</c:v></c:pt></c:numCache></c:chartSpace>"
    )
    [section] = sections_in(write_zip(tmp_path / "d.pptx", parts))
    assert section.text == "asthma 12\n\na\tb\n\nSales\nEast"


def test_slides_that_are_only_pictures_get_one_note(tmp_path):
    parts = pptx_parts(PICTURE, shape("Words") + PICTURE, PICTURE)
    [note] = read_document(write_zip(tmp_path / "d.pptx", parts)).notes
    assert "slides 1, 3 have only pictures" in note
    with pytest.raises(SourceError, match="run OCR"):
        sections_in(write_zip(tmp_path / "d.pptx", pptx_parts(PICTURE)))


def test_an_opendocument_presentation_is_read_by_slide(tmp_path):
    def frame(kind, text):
        box = f"<draw:text-box><text:p>{text}</text:p></draw:text-box>"
        return f'<draw:frame presentation:class="{kind}">{box}</draw:frame>'

    pages = (
        "<draw:page><draw:frame><draw:image/></draw:frame></draw:page>"
        f"<draw:page>{frame('outline', 'Body')}{frame('title', 'Plan')}{frame('footer', 'Acme')}"
        f"<presentation:notes>{frame('notes', 'Say this')}</presentation:notes></draw:page>"
    )
    path = write_zip(tmp_path / "d.odp", opendocument_parts(pages, "presentation"))
    sections, [note], _ = read_document(path)
    assert placed(sections) == [("slide", 2, ("Plan",), "Plan\n\nBody\n\nSay this")]
    assert "slide 1 has only pictures" in note
