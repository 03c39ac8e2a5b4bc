import gzip

import pytest

from salton.errors import SourceError
from salton.formats.documents.reading import read_document

HEADER = (
    r"{\rtf1\ansi\ansicpg1250\deff0{\fonttbl{\f0 Arial;}{\f1\fcharset204{\*\panose 02}Arial;}"
    r"{\f2\fcharset128 Mincho;}{\f3\fcharset2 Symbol;}}{\colortbl;\red0;}"
    r"{\stylesheet{Normal;}{\s1 heading 1;}{\*\cs10 Font;}}{\info{\author Ada}}"
)


def rtf(body):
    return f"{HEADER}{body}}}"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"\'a3\'f3d\'9f {\f1\'ec\'e8\'f0} \'b3", "Łódź мир ł"),
        (r"\f2\'83A\'95\\", "ア表"),
        (r"5 {\f3 m}g", "5 μg"),
        (r"\u233e{\uc2\u22823\'91\'e5}\u8212\emdash!", "é大—!"),
        (r"\u-10179?\u-8704? \uc0\u55357 \uc0\u56832", "😀 😀"),
        (r"{\upr{??}{\*\ud{\u22823?}}}!", "大!"),
        ("wo\r\nrd\\\nnext", "word\n\nnext"),
        (r"a\tab b\line c\_d\-e \{\}", "a\tb\nc-de {}"),
        (r"asthma{\super 12} 1\super st\nosupersub  H{\sub 2}O", "asthma 12 1st H2O"),
        (r'{\field{\*\fldinst HYPERLINK "x"}{\fldrslt link}}', "link"),
        (r"{\field{\*\fldinst EQ \\o\\ad(\\s\\up 9(oo),base)}{\fldrslt}}s", "bases\n\noo"),
        (r"a{\chftn{\*\footnote\pard\chftn Note}} b\par c", "a b\n\nNote\n\nc"),
        (r"a{\shp{\*\shpinst{\sp{\sn x}}{\shptxt Box}}{\shprslt Box}}b", "ab\n\nBox"),
        (r"a{\sp{\sn x}{\sv 1}}{\sp{\sn gtextUNICODE}{\sv Art}}", "a\n\nArt"),
        (r"\intbl a\par b\cell c\cell\row\pard d", "a\nb\tc\n\nd"),
        (r"a{\pict\bin3 }}{ 0f}{\*\unknown \} {x}}{\deleted gone}b", "ab"),
        (r"{\header Acme\par}{\footer Page \chpgn}a\*\stray b", "ab\n\nAcme"),
    ],
)
def test_rtf_reads_as_word_shows_it(sections, body, text):
    assert [section.text for section in sections("d.rtf", rtf(body))] == [text]


def test_headings_come_from_styles_and_outline_levels(sections):
    content = rtf(r"\pard\s1 One\par\pard a\par{\outlinelevel1 Two\par}b").encode()
    found = sections("d.rtf.gz", gzip.compress(content))
    assert [section.headings for section in found] == [("One",), ("One", "Two")]


@pytest.mark.parametrize(
    ("body", "note"),
    [
        (r"a{\object\objemb{\*\objdata 0f}}}", "objects were not read"),
        (r"{\footnote a", "ends too soon"),
        (r"a}\par b}", "follows its closing brace"),
    ],
)
def test_what_is_left_out_is_noted(tmp_path, body, note):
    (path := tmp_path / "d.rtf").write_text(HEADER + body)
    [section], [found], _ = read_document(path)
    assert section.text == "a"
    assert note in found


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("plain", "not RTF"),
        (rtf(r"{\pict 0f}"), "no text"),
        (rtf("{" * 2000), "nested over 1000"),
        (rtf(r"\ansicpg7 \'e9"), "code page 7"),
    ],
    ids=["plain", "picture", "nested", "code page"],
)
def test_an_unreadable_file_names_the_cause(sections, content, reason):
    with pytest.raises(SourceError, match=reason):
        sections("d.rtf", content)
