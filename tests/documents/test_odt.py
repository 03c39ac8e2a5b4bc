import pytest
from reading import sections_in
from zipped import opendocument_parts, write_zip

from salton.errors import SourceError


@pytest.fixture
def odt(tmp_path):
    return lambda body: sections_in(write_zip(tmp_path / "d.odt", opendocument_parts(body)))


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<text:s text:c="2"/>', "a  b"),
        ("<text:tab/><text:line-break/>", "a\t\nb"),
        ("\n  <text:a>link</text:a><text:soft-page-break/>", "a linkb"),
        ('sthma<text:span text:style-name="T1">12</text:span> ', "asthma 12 b"),
        (
            "<text:ruby><text:ruby-base>大</text:ruby-base>"
            "<text:ruby-text>おお</text:ruby-text></text:ruby>",
            "a大b\n\nおお",
        ),
        (
            "<text:note><text:note-citation>1</text:note-citation>"
            "<text:note-body><text:p>Note</text:p></text:note-body></text:note>",
            "a b\n\nNote",
        ),
        (
            "<office:annotation><dc:creator>Ada</dc:creator><text:p>Why?</text:p>"
            "</office:annotation>",
            "ab\n\nWhy?",
        ),
        (
            "<draw:frame><draw:text-box><text:h>Box</text:h></draw:text-box>"
            "<svg:desc>A map</svg:desc></draw:frame>",
            "ab\n\nBox\n\nA map",
        ),
        ("<draw:custom-shape><text:p>Shape</text:p></draw:custom-shape>", "ab\n\nShape"),
    ],
)
def test_a_paragraph_reads_as_writer_shows_it(odt, content, text):
    assert [(s.headings, s.text) for s in odt(f"<text:p>a{content}b</text:p>")] == [((), text)]


def test_lists_and_tables_are_read_under_their_headings_without_deletions(odt):
    cells = "".join(
        f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in "ab"
    )
    sections = odt(
        "<text:tracked-changes><text:deletion><text:p>gone</text:p></text:deletion>"
        '</text:tracked-changes><text:p text:style-name="P1">Report</text:p>'
        '<text:h text:outline-level="1">One</text:h>'
        "<text:list><text:list-item><text:p>item</text:p></text:list-item></text:list>"
        '<text:h text:outline-level="2">Two</text:h>'
        f"<table:table><table:table-row>{cells}</table:table-row></table:table>"
    )
    assert [(section.headings, section.text) for section in sections] == [
        (("Report", "One"), "Report\n\nOne\n\nitem"),
        (("Report", "One", "Two"), "Two\n\na\tb"),
    ]


@pytest.mark.parametrize("name", ["content.xml", "encrypted-package"])
def test_an_encrypted_file_says_so(tmp_path, name):
    manifest = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
    path = write_zip(tmp_path / "d.odt", {"META-INF/manifest.xml": manifest, name: b"\x9c\0"})
    with pytest.raises(SourceError, match="encrypted; save it without a password"):
        sections_in(path)
