"""What a PDF's pages say, and in what order."""

import pytest
from pdf_files import lines, pdf, text

PROSE = [
    ["The gardeners planted seven", "lime trees along the path, and", "watered them."],
    ["The caretaker painted the", "north fence before the rain", "came back."],
    ["The warden locked the old", "iron gate at dusk and went", "home."],
]
TURNS = ["1 0 0 1 0 0", "0 1 -1 0 750 0", "-1 0 0 -1 612 792", "0 -1 1 0 -150 792"]


@pytest.fixture
def read(sections):
    def read(*pages, **options):
        found = sections("a.pdf", pdf(*pages, **options))
        return " ".join(section.text for section in found).replace("\n", " ")

    return read


def by_row(*columns, drop=0):
    return "".join(
        text(30 + 190 * across, 600 - 14 * down - drop * across, cell)
        for down, row in enumerate(zip(*columns, strict=True))
        for across, cell in enumerate(row)
        if cell
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["a third-", "party agent"], "a third-party agent"),
        (["regular mainte-", "nance here"], "regular maintenance here"),
        (["a scaf-", "fold, a scaffold"], "a scaffold, a scaffold"),
        (["a scaf-", "fold, some scaffolding"], "a scaffold, some scaffolding"),
        (["co-", "op co-op co-op coop"], "co-op co-op co-op coop"),
        (["a state-of-the-", "art pump"], "a state-of-the-art pump"),
        (["pre-", "and post-war"], "pre- and post-war"),
        (["with COVID-", "19 cases"], "with COVID-19 cases"),
        (["a dash -", "then more"], "a dash - then more"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_is_judged_by_the_other_words(read, rows, expected):
    assert read(lines(*rows)) == expected


def test_a_word_is_whole_across_pages_past_a_footnote_and_a_head(read):
    first = lines("regular mainte-") + text(72, 200, "1 See the lease.")
    second = text(72, 760, "Roof report") + lines("nance in autumn")
    assert read(first, second) == "regular maintenance 1 See the lease. Roof report in autumn"


@pytest.mark.parametrize(
    ("glyph", "word"),
    [("لا", "سلام"), ("\ufefb", "سلام"), ("لأ", "سلأم"), ("لم", "سلمم"), ("لله", "سللهم")],
)
def test_a_right_to_left_ligature_keeps_its_order(read, glyph, word):
    glyphs = {"A": "م", "B": glyph, "C": "س", "D": "ل", "E": "ا"}
    assert read(text(72, 700, "ABC ADE", "U"), glyphs=glyphs) == f"الم {word}"


@pytest.mark.parametrize(
    ("drawn", "word"),
    [
        (r"[(M)-111(\200)444(uller)]TJ", "Müller"),
        (r"[(na)28(\200)305(\207ve)]TJ", "naïve"),
        (r"[(Fran)-83(\206)416(cois)]TJ", "François"),
        (r"[(C)527(\206)-194(a)]TJ", "Ça"),
        (r"[(Dvo)(\205)333(rak)]TJ", "Dvořak"),
        (r"[(tr)-111(\202)444(es)]TJ", "très"),
        (r"2 3 Td(\201)Tj -2 -3 Td(Ecole normale)Tj", "École normale"),
        (r"(`echo` a^e ~ann l\264eau)Tj", "`echo` a^e ~ann l\xb4eau"),
    ],
)
def test_an_accent_joins_only_the_letter_that_it_is_drawn_over(read, drawn, word):
    assert read(f"BT /F 11 Tf 72 700 Td {drawn} ET") == word


def test_characters_beyond_the_basic_plane_are_kept(read):
    glyphs = {"A": "\U00020bb7", "B": "\x03"}
    assert read(text(72, 700, "xAy zBw", "U"), glyphs=glyphs) == "x\U00020bb7y zw"


def test_a_space_that_maps_to_a_carriage_return_ends_no_line(sections):
    content = pdf(text(72, 700, "IAloveAit", "U"), glyphs={"A": "\t\r \xa0"})
    assert sections("a.pdf", content)[0].text == "I love it"


def test_text_off_the_page_is_left_out(read):
    assert read(lines("on") + text(900, 700, "off") + text(72, -50, "under")) == "on"


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("drop", [0, 6])
def test_columns_drawn_by_row_are_read_by_column(read, count, drop):
    title = "A title that is long enough to run across all of the columns of this page, and more"
    page = text(30, 620, title) + by_row(*PROSE[:count], drop=drop) + text(30, 535, "Next")
    assert read(page) == " ".join([title, *map(" ".join, PROSE[:count]), "Next"])


def test_a_title_over_the_gutter_comes_first(read):
    page = text(260, 620, "News") + by_row(PROSE[0], ["", "", ""], PROSE[1])
    assert read(page) == " ".join(["News", *PROSE[0], *PROSE[1]])


def test_each_column_keeps_its_heading(read):
    columns = [["Garden", *PROSE[0]], ["Fence", *PROSE[1]]]
    assert read(by_row(*columns)) == " ".join(map(" ".join, columns))


def test_columns_of_right_to_left_text_start_on_the_right(read):
    rows = [(60, 600, "AAAAA " * 4), (330, 600, "BBBBB " * 4), (60, 586, ".A"), (330, 586, ".B")]
    page = "".join(text(*row, font="U") for row in rows)
    letters = read(page, glyphs={"A": "א", "B": "ב"}).replace(" ", "").replace(".", "")
    assert letters == "ב" * 21 + "א" * 21


def test_columns_in_one_text_object_are_parted_and_their_hyphens_mended(read):
    rows = "[(The old roof needs mainte-)-9000(The caretaker painted the)]TJ 0 -14 Td"
    rows += "[(nance in autumn.)-13000(north fence.)]TJ"
    expected = "The old roof needs maintenance in autumn. The caretaker painted the north fence."
    assert read(f"BT /F 11 Tf 60 700 Td {rows} ET") == expected


@pytest.mark.parametrize(
    "columns",
    [
        [["Name of the tenant:", "Date of the lease:"], ["Ana Reyes of the flat", "first of May."]],
        [["pump", "valve", "hose"], PROSE[0]],
        [["Ana Reyes, Lisbon", "Bo Lind, Malmo"], ["Head of the garden", "Keeper of the gate"]],
        [["red eating apples", "green cooking pears"], ["from the north", "from the south"]],
        [PROSE[0], PROSE[1], ["12.50", "3.10", "7.00"]],
    ],
)
def test_tables_and_forms_are_read_by_row(read, columns):
    assert read(by_row(*columns)) == " ".join(map(" ".join, zip(*columns, strict=True)))


@pytest.mark.parametrize("matrix", TURNS)
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_rotated_pages_and_text_are_in_reading_order(read, matrix, rotation):
    page = f"{matrix} cm {text(72, 700, 'one')}{text(95, 700, 'two')}"
    page += lines("three four", "five", "six", y=686)
    assert read(page, page=f"/Rotate {rotation}") == "one two three four five six"


@pytest.mark.parametrize("matrix", TURNS[1:])
def test_text_in_a_second_direction_follows_the_body(read, matrix):
    page = f"q {matrix} cm {lines('one', 'two', 'three', y=400)} Q {lines(*PROSE[0])}"
    assert read(page) == " ".join([*PROSE[0], "one two three"])
