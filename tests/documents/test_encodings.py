import pytest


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
    assert (found.title, found.text, found.end_line) == ("Café", text, 3)
