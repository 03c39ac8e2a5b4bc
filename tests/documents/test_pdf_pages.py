"""What a PDF has besides its body: fields, comments, running heads, pictures and a title."""

import pytest
from pdf_files import lines, pdf, text

from salton.formats.documents.reading import read_document

NAMES = ["ash", "birch", "cedar", "elm"]
BODIES = [
    [f"The {name} grows", "in the garden", f"by the {name}", "and the wall"] for name in NAMES
]
PICTURE = "q 500 0 0 700 50 50 cm BI /W 2 /H 2 /CS /G /BPC 8 /F /AHx ID 00FFFF00> EI Q\n"
WIDGET = "/Subtype/Widget/Rect[150 696 300 712]"
STATES = "/AP<</N<</{} 3 0 R/Off 3 0 R>>>>"


@pytest.fixture
def pages(sections):
    def pages(*contents, **options):
        return [each.text.split("\n") for each in sections("a.pdf", pdf(*contents, **options))]

    return pages


def with_margins(margin):
    return [margin(number) + lines(*body) for number, body in enumerate(BODIES, 1)]


@pytest.mark.parametrize("catalog", ["", "/AcroForm<</Fields[10 0 R]>>"])
@pytest.mark.parametrize(
    ("field", "shown"),
    [
        ("/FT/Tx/V(Zephyr)", " Zephyr"),
        ("/FT/Tx/V<feff005a006f00eb>", " Zoë"),
        ("/FT/Tx/V(secret)/Ff 8192", ""),
        ("/FT/Tx/V(hidden)/F 2", ""),
        ("/FT/Ch/Ff 131072/Opt[[(pt)(Portugal)][(es)(Spain)]]/V(es)", " Spain"),
        ("/FT/Ch/Ff 393216/Opt[(Spain)]/V(Chile)", " Chile"),
        ("/FT/Ch/Ff 2097152/Opt[(red)(green)(blue)]/V[(red)(blue)]", " red, blue"),
        ("/FT/Btn/TU(Electric)/V/Yes/AS/Yes" + STATES.format("Yes"), " [x] Electric"),
        ("/FT/Btn/Ff 32768/V/Diesel/AS/Diesel" + STATES.format("Diesel"), " [x] Diesel"),
        ("/FT/Btn/V/Off/AS/Off" + STATES.format("Diesel"), ""),
    ],
)
def test_a_field_gives_its_value_beside_its_label(pages, catalog, field, shown):
    annotations = [f"{WIDGET}/T(make){field}"]
    found = pages(lines("Cover"), lines("Make:", "Year:"), annotations=annotations, catalog=catalog)
    assert found == [["Cover"], [f"Make:{shown}", "Year:"]]


def test_a_widget_inherits_from_its_field(pages):
    annotations = [
        f"{WIDGET}/Parent 11 0 R",
        "/FT/Tx/T(pin)/V(secret)/Ff 8192/Kids[10 0 R]",
        "/Subtype/Widget/Rect[72 600 300 616]/Parent 13 0 R",
        "/FT/Tx/T(make)/V(Zephyr)/Kids[12 0 R]",
    ]
    catalog = "/AcroForm<</Fields[11 0 R 13 0 R]>>"
    assert pages(lines("PIN:"), annotations=annotations, catalog=catalog) == [["PIN:", "Zephyr"]]


def test_visible_comments_follow_their_page(pages):
    annotations = [
        "/Subtype/FreeText/Contents(Typed\\ron top)",
        "/Subtype/Text/Contents(Sticky)",
        "/Subtype/Popup/Parent 11 0 R/Contents(Sticky)",
        "/Subtype/Text/Contents(Hidden)/F 2",
        "/Subtype/Text/Contents(Unseen)/F 32",
        "/Subtype/Link/Contents(Link)",
    ]
    assert pages(lines("Body"), annotations=annotations) == [["Body", "Typed", "on top", "Sticky"]]


def test_a_stamp_gives_the_text_that_it_draws(pages):
    drawn = "/Rect[400 300 550 316]/AP<</N 5 0 R>>"
    annotations = [
        f"/Subtype/Stamp{drawn}",
        "/Subtype/Stamp/F 2/Rect[400 200 550 216]/AP<</N 5 0 R>>",
        f"{WIDGET}/FT/Tx/T(pin)/Ff 8192/AP<</N 5 0 R>>",
    ]
    found = pages(lines("Body"), annotations=annotations, appearance=text(2, 4, "Paid in full"))
    assert found == [["Body", "Paid in full"]]


@pytest.mark.parametrize(
    "margin",
    [
        lambda number: text(300, 40, number),
        lambda number: text(300, 40, f"- {number + 40} -"),
        lambda number: text(300, 40, ["i", "ii", "iii", "iv"][number - 1]),
        lambda number: text(300, 40, f"Page {number} of 4") + text(72, 760, "The garden"),
        lambda number: text(72, 760, f"The {NAMES[number - 1]}") + text(500, 760, number + 6),
        lambda number: text(72, 40, f"The garden | {number}"),
        lambda _: lines("The garden", "The wall", y=765),
    ],
)
def test_running_heads_and_page_numbers_are_dropped(pages, margin):
    assert pages(*with_margins(margin)) == BODIES


def test_a_head_with_words_of_its_own_is_kept_once(pages):
    found = pages(*with_margins(lambda _: text(72, 760, "Account of Ana Reyes")))
    assert found == [[*BODIES[0], "Account of Ana Reyes"], *BODIES[1:]]


@pytest.mark.parametrize(
    ("y", "size", "words"),
    [
        (714, 11, "The garden"),
        (750, 24, "The garden"),
        (750, 11, "Question {}"),
        (750, 11, "{}{}5"),
    ],
)
def test_table_headers_titles_and_other_numbers_are_kept(pages, y, size, words):
    found = pages(*with_margins(lambda at: text(72, y, words.format(at, at), size=size)))
    assert found == [[words.format(at, at), *body] for at, body in enumerate(BODIES, 1)]


def test_a_table_header_that_stands_apart_is_kept(pages):
    def row(y, *cells):
        return "".join(text(72 + 150 * at, y, cell) for at, cell in enumerate(cells))

    tables = [row(750, "Tree", "Place") + row(700, name, "north") for name in NAMES]
    assert pages(*tables) == [["Tree Place", f"{name} north"] for name in NAMES]


def test_two_pages_are_too_few_to_show_a_running_head(pages):
    found = pages(*with_margins(lambda _: text(72, 760, "The garden"))[:2])
    assert found == [["The garden", *body] for body in BODIES[:2]]


@pytest.mark.parametrize(
    ("contents", "note"),
    [
        (["", "0 0 9 9 re f"], None),
        ([PICTURE + lines("Caption")], None),
        ([PICTURE + text(300, 40, 2)], "page 2 is a picture and was not read"),
        (["0 0 9 9 re f " * 30], "page 2 is a picture and was not read"),
        ([PICTURE, PICTURE, "", PICTURE], "pages 2-3, 5 are pictures and were not read"),
    ],
)
def test_pages_that_are_only_pictures_get_one_note(tmp_path, contents, note):
    (path := tmp_path / "a.pdf").write_bytes(pdf(lines("Cover"), *contents))
    notes = [each.removeprefix(f"{path}: ").partition(";")[0] for each in read_document(path).notes]
    assert notes == ([note] if note else [])


@pytest.mark.parametrize(
    "title",
    [
        *("untitled", "Untitled-1", "(anonymous)", "Microsoft Word - x.doc", "Slide 1", " "),
        *("paper.dvi", r"C:\\Users\\x", "/srv/docs/x", "PowerPoint Presentation", "Document1"),
    ],
)
def test_a_placeholder_title_gives_way_to_the_name_of_the_file(sections, title):
    assert sections("roof.pdf", pdf(lines("Body"), info=f"/Title({title})"))[0].title == "roof"


@pytest.mark.parametrize("title", ["Untitled works of art", "Node.js", "TCP/IP", "1984"])
def test_a_real_title_is_kept(sections, title):
    assert sections("roof.pdf", pdf(lines("Body"), info=f"/Title({title})"))[0].title == title
