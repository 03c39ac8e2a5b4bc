import pytest
from reading import sections_in
from zipped import epub_parts, write_zip

from salton.errors import SourceError
from salton.formats.documents.reading import read_document

CHAPTERS = {
    "cover.xhtml": '<img src="cover.png"/>',
    "z 1.xhtml": "<p>Café</p><footer>Signed</footer>",
    "b.xhtml": "<h1>The End</h1><p>Bye</p>",
    "a.xhtml": "<p>Untitled</p>",
}
NAVIGATION = (
    '<item id="toc" href="toc.xml" properties="nav"/>',
    '<itemref idref="toc"/>',
    '<!DOCTYPE html SYSTEM "absent.dtd"><html xmlns:epub="urn:epub"><nav epub:type="toc">'
    '<a href="text/z%201.xhtml#top">The&nbsp;<i>Start</i></a><a href="text/b.xhtml">The end</a>'
    "</nav></html>",
)
NCX = (
    '<item id="toc" href="toc.xml" media-type="application/x-dtbncx+xml"/>',
    "",
    "<ncx><navMap><navPoint><navLabel><text>The Start</text></navLabel>"
    '<content src="text/z%201.xhtml"/></navPoint></navMap></ncx>',
)


@pytest.mark.parametrize(("item", "spine", "table"), [NAVIGATION, NCX], ids=["3", "2"])
def test_chapters_come_in_the_spines_order_under_their_titles(tmp_path, item, spine, table):
    parts = epub_parts(CHAPTERS, item, spine) | {"book/toc.xml": table}
    sections, notes, _ = read_document(write_zip(tmp_path / "d.epub", parts))
    assert [(*s.part, s.title, s.headings, s.text, s.line) for s in sections] == [
        ("chapter", 1, "The Start", ("The Start",), "Café\n\nSigned", None),
        ("chapter", 2, "The End", ("The End",), "The End\n\nBye", None),
        ("chapter", 3, "The Book", (), "Untitled", None),
    ]
    assert notes == []


def test_missing_and_pictured_chapters_are_noted_and_a_broken_table_does_no_harm(tmp_path):
    chapters = {"a.xhtml": "Words", "b.xhtml": "", "c.xhtml": '<img src="c.png"/>'}
    parts = epub_parts(chapters, NCX[0]) | {"book/toc.xml": "<ncx"}
    del parts["book/text/b.xhtml"]
    [section], [pictured, missing], _ = read_document(write_zip(tmp_path / "d.epub", parts))
    assert section.text == "Words"
    assert "chapter 3 has only pictures" in pictured
    assert "first chapter 2" in missing


def test_drm_is_named_but_an_obfuscated_font_is_no_obstacle(tmp_path):
    def book(encrypted):
        listing = f'<encryption><CipherReference URI="{encrypted}"/></encryption>'
        parts = epub_parts(CHAPTERS) | {"META-INF/encryption.xml": listing}
        return write_zip(tmp_path / "d.epub", parts)

    assert len(sections_in(book("book/font.otf"))) == 3
    with pytest.raises(SourceError, match="DRM"):
        sections_in(book("book/text/z%201.xhtml"))
