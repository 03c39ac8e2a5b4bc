import random

import pytest
from reading import sections_in
from zipped import epub_parts, opendocument_parts, pptx_parts, relationships, shape, write_zip

from salton.errors import SourceError

WRITERS = {
    "docx": lambda text: {"word/document.xml": f"<document><p><t>{text}</t></p></document>"},
    "pptx": lambda text: pptx_parts(shape(text)),
    "odt": lambda text: opendocument_parts(f"<text:p>{text}</text:p>"),
    "epub": lambda text: epub_parts({"a.xhtml": text}),
}
each_format = pytest.mark.parametrize("suffix", WRITERS)


@each_format
def test_a_file_that_unpacks_too_far_is_refused(tmp_path, suffix):
    with pytest.raises(SourceError, match="unpacks to over 8 MiB"):
        sections_in(write_zip(tmp_path / f"d.{suffix}", WRITERS[suffix]("a" * (9 << 20))))


def test_a_part_counts_each_time_that_it_is_read(tmp_path):
    parts = pptx_parts(shape("a" * (1 << 20)), *[""] * 9)
    links = ((f"s{number}", "slide", "slides/slide10.xml") for number in range(1, 11))
    parts["ppt/_rels/presentation.xml.rels"] = relationships(*links)
    with pytest.raises(SourceError, match="unpacks to over 8 MiB"):
        sections_in(write_zip(tmp_path / "d.pptx", parts))


@each_format
def test_entities_are_refused(tmp_path, suffix):
    prolog = '<!DOCTYPE d [<!ENTITY e "text">]>'
    parts = {name: prolog + xml for name, xml in WRITERS[suffix]("&e;").items()}
    with pytest.raises(SourceError, match="declares XML entities"):
        sections_in(write_zip(tmp_path / f"d.{suffix}", parts))


@pytest.mark.parametrize("suffix", ["docx", "pptx", "odt"])
def test_deep_nesting_is_refused(tmp_path, suffix):
    parts = WRITERS[suffix]("<p><r>" * 2000 + "</r></p>" * 2000)
    with pytest.raises(SourceError, match="nested over 100 deep"):
        sections_in(write_zip(tmp_path / f"d.{suffix}", parts))


@each_format
def test_another_format_under_the_suffix_is_refused(tmp_path, suffix):
    other = WRITERS["odt" if suffix != "odt" else "docx"]
    with pytest.raises(SourceError, match=f"damaged, or not {suffix.upper()}"):
        sections_in(write_zip(tmp_path / f"d.{suffix}", other("text")))


@each_format
def test_a_changed_byte_gives_the_text_or_a_clear_error(tmp_path, suffix):
    path = write_zip(tmp_path / f"d.{suffix}", WRITERS[suffix]("text"))
    whole, chance = path.read_bytes(), random.Random(0)
    for _ in range(150):
        changed = bytearray(whole)
        changed[chance.randrange(len(whole))] = chance.randrange(256)
        path.write_bytes(changed)
        try:
            assert [section.text for section in sections_in(path)] == ["text"]
        except SourceError as error:
            assert "; " in str(error)
