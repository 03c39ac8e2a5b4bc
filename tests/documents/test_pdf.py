import zlib

import pytest
from reading import FORMATS, needs_samples, sections_in, words

from salton.errors import SourceError
from salton.formats import limits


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


def test_pdf_sections_follow_pages_and_bookmarks(tmp_path):
    path = write_pdf(tmp_path / "r.pdf", ["Hello", "1 Costs", "High"], ["Still", "1.1 Rent", "Low"])
    assert [(s.title, s.text, s.headings, s.page, s.line) for s in sections_in(path)] == [
        ("r", "Hello", (), 1, None),
        ("Costs", "1 Costs\nHigh", ("Costs",), 1, None),
        ("Costs", "Still", ("Costs",), 2, None),
        ("Rent", "1.1 Rent\nLow", ("Costs", "Rent"), 2, None),
    ]


def test_a_pdf_without_text_is_refused(tmp_path):
    with pytest.raises(SourceError, match="no text"):
        sections_in(write_pdf(tmp_path / "r.pdf", [], []))


def test_a_pdf_may_unpack_far_only_in_its_pictures(tmp_path, monkeypatch):
    def with_stream(kind):
        path = write_pdf(tmp_path / "r.pdf", ["Hello"], [])
        stream = b"10 0 obj<</Subtype/%b>>stream\n%b" % (kind, zlib.compress(bytes(4 << 20)))
        content = path.read_bytes().replace(b"trailer", stream + b"\nendstream\nendobj\ntrailer")
        path.write_bytes(content)
        return sections_in(path)

    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1 << 20)
    assert with_stream(b"Image")[0].text == "Hello"
    with pytest.raises(SourceError, match="unpacks to over 200 times"):
        with_stream(b"Form")


@needs_samples
def test_a_public_sample_gives_its_words():
    expected = (FORMATS / "textract/pdf/raw_text.txt").read_text("utf-8")
    # The sample's own text fuses two compounds that are divided at the end of a line.
    expected = expected.replace("churchkey", "church-key").replace("lofi", "lo-fi")
    assert words("textract/pdf/raw_text.pdf") == expected.split()


@needs_samples
@pytest.mark.parametrize(
    ("name", "cause"),
    [("libreoffice-writer-password", "encrypted"), ("imagemagick-images", "only pictures")],
)
def test_public_samples_without_text_give_a_reason(name, cause):
    with pytest.raises(SourceError, match=cause):
        words(f"pdf-sample-files/{name}.pdf")
