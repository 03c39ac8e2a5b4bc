import pytest
from reading import FORMATS, needs_samples, sections_in, words
from zipped import NAMESPACES, drawn, relationships, write_zip

from salton.errors import SourceError
from salton.formats.documents.reading import read_document

WORD = f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" {NAMESPACES}'
STYLES = """
<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>
<w:style w:styleId="Mine"><w:basedOn w:val="Titre1"/></w:style>
<w:style w:styleId="Outlined"><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>
<w:style w:styleId="Contents">
  <w:basedOn w:val="Titre1"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>
</w:style>
<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>
<w:style w:styleId="Cited"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>
"""


def paragraph(text, style="Normal", extra=""):
    return (
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t>{extra}</w:r></w:p>'
    )


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def raised(text):
    return run(text, '<w:vertAlign w:val="superscript"/>')


def between(element):
    return f"<w:r><w:t>a</w:t>{element}<w:t>b</w:t></w:r>"


def field(instruction, value="", inner=""):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return (
        f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{inner}{separate}{value}{end}"
    )


def write_docx(path, body, prolog="", others=None):
    parts = {
        "document": f"<w:body>{body}</w:body>",
        "footnotes": f'<w:footnote w:id="1">{paragraph("A note.")}</w:footnote>',
        "endnotes": f'<w:endnote w:id="1">{paragraph("An endnote.")}</w:endnote>',
        "comments": f'<w:comment w:id="1">{paragraph("A comment.")}</w:comment>',
        "styles": STYLES,
    }
    wrapped = {
        f"word/{name}.xml": f"{prolog}<w:{name} {WORD}>{xml}</w:{name}>"
        for name, xml in parts.items()
    }
    return write_zip(path, wrapped | (others or {}))


BOX = f"<w:txbxContent>{paragraph('boxed', 'Titre1')}</w:txbxContent>"
RUBY = f"<w:r><w:ruby><w:rt>{run('おお')}</w:rt><w:rubyBase>{run('大')}</w:rubyBase></w:ruby></w:r>"
DROP_DOWN = (
    '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/>'
    '<w:listEntry w:val="no"/><w:listEntry w:val="yes"/></w:ddList></w:ffData></w:fldChar></w:r>'
)
TEXT_OF_RUNS = [
    (between("<w:cr/>"), "a\nb"),
    (between('<w:br w:type="page"/>'), "a\nb"),
    (between("<w:tab/><w:ptab/>"), "a\t\tb"),
    (between("<w:noBreakHyphen/>"), "a-b"),
    (between("<w:softHyphen/>"), "ab"),
    (between('<w:sym w:font="Symbol" w:char="F06D"/>'), "aμb"),
    (between('<w:sym w:font="Wingdings" w:char="F06D"/>'), "a b"),
    (between('<w:endnoteReference w:id="1"/>'), "a b\n\nAn endnote."),
    (between('<w:commentReference w:id="1"/>'), "ab\n\nA comment."),
    (between('<wp:inline><wp:docPr descr="A map"/></wp:inline>'), "a b\n\nA map"),
    (between(f"<w:pict><v:textbox>{BOX}</v:textbox></w:pict>"), "ab\n\nboxed"),
    (
        between(
            f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice>"
            f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent>"
        ),
        "ab\n\nboxed",
    ),
    (
        f"<mc:AlternateContent><mc:Choice/><mc:Fallback>{run('old')}</mc:Fallback>"
        "</mc:AlternateContent>",
        "old",
    ),
    (f'<w:fldSimple w:instr="AUTHOR">{run("Ada")}</w:fldSimple>', "Ada"),
    (field("IF", run("shown"), inner=field("REF x", run("operand"))) + run("!"), "shown!"),
    (field(r"EQ \* jc2 \o\ad(\s\up 9(おお),大)") + run("阪"), "大阪\n\nおお"),
    (DROP_DOWN, "yes"),
    (RUBY + run("阪"), "大阪\n\nおお"),
    (f"<w:bdo>{run('a')}</w:bdo><w:dir><w:smartTag>{run('b')}</w:smartTag></w:dir>", "ab"),
    (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('a')}</w:sdtContent></w:sdt>", "a"),
    (
        "".join(f"<w:{tag}>{run(tag)}</w:{tag}>" for tag in ("ins", "del", "moveFrom", "moveTo")),
        "insmoveTo",
    ),
    (
        "<m:oMath><m:f><m:num><m:r><m:t>rise</m:t></m:r></m:num>"
        "<m:den><m:r><m:t>run</m:t></m:r></m:den></m:f></m:oMath>",
        "rise run",
    ),
    (run("ast") + run("hma") + raised("1") + raised("2") + run(" in"), "asthma 12 in"),
    (run("asthma") + run("b", '<w:rStyle w:val="Cited"/>'), "asthma b"),
    (run("in 2019.") + raised("12"), "in 2019. 12"),
    (run("the UK") + raised("2"), "the UK 2"),
    (raised("1") + run("Department"), "1 Department"),
    (run("H") + run("2", '<w:vertAlign w:val="subscript"/>') + run("O"), "H2O"),
    (run("1") + raised("st") + run(" x") + raised("2") + run(" km") + raised("2"), "1st x2 km2"),
    (raised("14") + run("C Ca") + raised("2+"), "14C Ca2+"),
]


@pytest.mark.parametrize(("runs", "text"), TEXT_OF_RUNS, ids=range(len(TEXT_OF_RUNS)))
def test_a_paragraph_reads_as_word_shows_it(tmp_path, runs, text):
    [section] = sections_in(write_docx(tmp_path / "d.docx", f"<w:p>{runs}</w:p>"))
    assert (section.headings, section.text) == ((), text)


def test_headings_come_through_parent_styles_and_outline_levels(tmp_path):
    direct = f'<w:p><w:pPr><w:outlineLvl w:val="2"/></w:pPr>{run("Direct")}</w:p>'
    body = "".join(paragraph(style, style) for style in ("Mine", "Contents", "Outlined", "Loop"))
    sections = sections_in(write_docx(tmp_path / "d.docx", body + direct + paragraph("x")))
    assert [section.headings for section in sections] == [
        ("Mine",),
        ("Mine", "Outlined"),
        ("Mine", "Outlined", "Direct"),
    ]


def test_deleted_rows_and_paragraph_marks_are_gone(tmp_path):
    body = (
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('wood')}</w:p>{paragraph('land')}"
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('x')}</w:tc></w:tr></w:tbl>"
    )
    assert [s.text for s in sections_in(write_docx(tmp_path / "d.docx", body))] == ["woodland"]


def test_a_field_that_never_ends_hides_only_its_paragraph(tmp_path):
    body = paragraph("a", extra='<w:fldChar w:fldCharType="begin"/>') + paragraph("b")
    assert [s.text for s in sections_in(write_docx(tmp_path / "d.docx", body))] == ["a\n\nb"]


def test_strict_ooxml_with_any_prefix_and_main_part_is_read(tmp_path):
    strict = "http://purl.oclc.org/ooxml"
    body = paragraph("Strict", "Heading1").replace("w:", "x:")
    parts = {
        "_rels/.rels": relationships(
            ("r", "officeDocument", "/Text/Main%202.xml"),
            base=f"{strict}/officeDocument/relationships",
        ),
        "text/main 2.xml": (
            f'<x:document xmlns:x="{strict}/wordprocessingml/main">{body}</x:document>'
        ),
    }
    [section] = sections_in(write_zip(tmp_path / "d.docx", parts))
    assert section.headings == ("Strict",)


def test_smartart_and_margins_are_read_and_objects_are_noted(tmp_path):
    header = paragraph("Acme Ltd") + paragraph("Page 1 of 3")
    others = {
        "word/_rels/document.xml.rels": relationships(
            ("d", "diagramData", "data.xml"), ("h", "header", "h.xml"), ("f", "footer", "f.xml")
        ),
        "word/data.xml": f"<dgm:dataModel {WORD}><dgm:t>{drawn('Step')}</dgm:t></dgm:dataModel>",
        **dict.fromkeys(("word/h.xml", "word/f.xml"), f"<w:hdr {WORD}>{header}</w:hdr>"),
    }
    body = (
        paragraph("Plan", "Titre1", '<dgm:relIds r:dm="d"/><o:OLEObject/><o:OLEObject/>')
        + '<w:sectPr><w:headerReference r:id="h"/><w:footerReference r:id="f"/></w:sectPr>'
    )
    sections, [note], _ = read_document(write_docx(tmp_path / "d.docx", body, others=others))
    assert [(s.headings, s.text) for s in sections] == [
        (("Plan",), "Plan\n\nStep"),
        ((), "Acme Ltd"),
    ]
    assert "objects were not read" in note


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
