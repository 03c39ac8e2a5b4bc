import io

import pytest

from salton.formats.documents.reading import read_document
from salton.formats.documents.text import decoded
from salton.formats.input_file import BLOCK_BYTES, InputFile
from salton.types.sync_options import TableOptions


def places(found):
    return [(section.title, section.line, section.end_line) for section in found]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso-8859-2", "Zażółć gęślą jaźń"),
        ("euc-kr", "안녕하세요 세계"),
        ("koi8-r", "Привет, мир"),
        ("shift_jis", "こんにちは世界"),
        ("iso-8859-15", "coût 30 €"),
        ("windows-1250", "Příliš žluťoučký"),
        ("windows-1252", "£5 ½"),
    ],
)
def test_html_is_read_in_the_encoding_it_declares(sections, encoding, text):
    page = f'<meta charset="{encoding}"><p>{text}'.encode(encoding)
    assert sections("p.html", page)[0].text == text


def test_html_that_declares_nothing_is_read_as_text_is(sections):
    page = "<html><p>We said £5 ½ to them</p>".encode("cp1252")
    assert sections("p.html", page)[0].text == "We said £5 ½ to them"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_sections(sections, encoding, ending):
    text = "# Café\n\nThe naïve cache didn’t scale."
    [found] = sections("n.md", text.replace("\n", ending).encode(encoding))
    assert (found.title, found.text, found.end_line) == ("Café", text.removeprefix("# "), 3)


@pytest.fixture
def read(tmp_path):
    """Returns a file's text and its notes."""

    def read(name, content):
        (path := tmp_path / name).write_bytes(content)
        contents = read_document(path)
        return "\n".join(each.text for each in contents.sections), "\n".join(contents.notes)

    return read


@pytest.mark.parametrize(
    ("name", "declaration", "encoding", "text"),
    [
        ("p.html", '<meta charset="ks_c_5601-1987">', "cp949", "똠방"),
        ("p.html", '<meta charset="iso-8859-1">', "cp1252", "“€5”"),
        ("p.xml", '<?xml version="1.0" encoding="koi8-r"?>', "koi8-r", "да"),
        ("p.py", "# coding: cp1250\n", "cp1250", "Łódź"),
        ("p.py", "# coding: cp1250\n" + "pass\n" * (BLOCK_BYTES // 4), "cp1250", "Łódź"),
        ("p.html", '<meta charset="koi8-r">', "utf-8", "Łódź"),
    ],
    ids=lambda value: value[:20],
)
def test_a_declared_encoding_needs_no_note(read, name, declaration, encoding, text):
    found, notes = read(name, (declaration + text).encode(encoding))
    assert (found.endswith(text), notes) == (True, "")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Größe ändern: ä ö ü ß äöü"),
        ("cp1252", "Non è vero"),
        ("cp1252", "£5 ½"),
        ("cp1252", "# On coding: koi8-r\nGrüße aus Köln"),
        ("cp1252", 'Write <meta charset="koi8-r">. Grüße aus Köln'),
        ("cp1250", "Spotkanie w Łodzi, proszę zabrać książkę."),
        ("cp1251", "Привет, мир"),
        ("cp949", "어제 우리는 할머니를 뵈러 서울에 갔습니다"),
        ("big5hkscs", "昨天我們去台北探望住在那裡五十年的祖母"),
    ],
)
def test_a_guess_is_named(read, encoding, text):
    found, notes = read("t.txt", text.encode(encoding))
    assert found == text
    assert f"read as {encoding}, a guess" in notes


@pytest.mark.parametrize(
    ("content", "label", "text", "note"),
    [
        ("똠방".encode("cp949"), "KS_C_5601-1987", "똠방", ""),
        (b"\x80\r\n", "iso-8859-1", "€\n", ""),
        (b"\x81", "cp437", "ü", ""),
        ("Łódź".encode(), "us-ascii", "Łódź", ""),
        (b"caf\xe9 noir", "base64", "café noir", "read as cp1252"),
        (b"caf\xe9 noir", "utf-8", "caf\ufffd noir", "not valid utf-8"),
    ],
)
def test_a_part_is_read_by_its_label(content, label, text, note):
    mail = InputFile("m.mbox", io.BytesIO(), TableOptions())
    assert [decoded(content, mail, label) for _ in range(2)] == [text] * 2
    assert [note in each for each in mail.notes] == [True] * bool(note)
