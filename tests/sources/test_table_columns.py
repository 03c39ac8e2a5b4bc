from datetime import date, datetime
from math import inf

import pytest

from salton.errors import SourceError
from salton.types.sync_options import ColumnRoles

pytestmark = pytest.mark.usefixtures("small_batches")
MARCH_4 = date(2021, 3, 4)


def column(values, delimiter=","):
    return f"text{delimiter}v\n" + "".join(f'x{delimiter}"{value}"\n' for value in values)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "-2", "", "NA", "#DIV/0!"], [1, -2, None, None, None]),
        (["NA", "NA", "9007199254740993"], [None, None, 9007199254740993]),
        (["1", "2", "2.5", "1e-3", "-inf"], [1.0, 2.0, 2.5, 0.001, -inf]),
        (["1.234", "5"], [1.234, 5.0]),
        (["1,234", "5", "1,234,567"], [1234, 5, 1234567]),
        (["1.234", "5", "1.234,5", "1 234,5"], [1234.0, 5.0, 1234.5, 1234.5]),
        (["$1,200.50", "-$3", "$4"], [1200.5, -3.0, 4.0]),
        (["12,5 %", "１２%"], [12.5, 12.0]),
        (["TRUE", "false"], [True, False]),
        (["2021/3/4", "4 Mar 2021", "March 4th, 2021", "04-Mar-21"], [MARCH_4] * 4),
        (["04.03.2021", "2021-03-04 00:00:00"], [MARCH_4] * 2),
        (["3/4/2021", "3/4/21", "3/25/2021"], [MARCH_4, MARCH_4, date(2021, 3, 25)]),
        (
            ["2021-03-04T15:30:00+02:00", "2021-03-04T13:30Z", "4 Mar 2021 1:30 PM"],
            [datetime(2021, 3, 4, 13, 30)] * 3,
        ),
    ],
)
def test_a_column_gets_the_type_that_fits_all_of_it(read, values, expected):
    assert repr(read(column(values)).fields["v"]) == repr(expected)


@pytest.mark.parametrize(
    "values",
    [
        ["12345", "90210", "007"],
        ["1", "2", "12345678901234567890"],
        ["9007199254740993", "1", "0.5"],
        ["+4930123456"],
        ["12e3"],
        ["NA", "EU"],
        ["NA", "null"],
        ["1.2.10"],
        ["$1", "€2"],
        ["50%", "0.5"],
        ["2021-02-28", "2021-02-30"],
    ],
)
def test_what_a_type_would_change_stays_text(read, values):
    assert read(column(values)).fields["v"] == values


def test_the_value_that_keeps_a_column_text_is_named(read):
    notes = read(column([1, 2, "about 3"])).notes
    assert "line 4: column 'v' is kept as text because of 'about 3'" in notes


@pytest.mark.parametrize(
    ("content", "option", "choice", "expected"),
    [
        (column(["1,234"]), "decimal", ",", 1.234),
        (column(["1.234"], ";"), "decimal", ",", 1234),
        (column(["1.234"], ";"), "decimal", ".", 1.234),
        (column(["04/03/2021"]), "date_order", "dmy", MARCH_4),
        (column(["03/04/2021"]), "date_order", "mdy", MARCH_4),
    ],
)
def test_an_ambiguous_value_needs_its_option(read, content, option, choice, expected):
    with pytest.raises(SourceError, match=f"line 2.*--{option.replace('_', '-')}"):
        read(content)
    assert read(content, **{option: choice}).fields["v"] == [expected]


def test_one_column_settles_another(read):
    fields = read("text;a;b;c;d\nx;1.234;0,5;04/03/2021;25/03/2021\n").fields
    assert (fields["a"], fields["c"]) == ([1234], [MARCH_4])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Doc ID,Headline,Body\n1,a,b", ColumnRoles("Doc ID", "Headline", ("Body",))),
        ("user_id,abstract,body\n1,a,b", ColumnRoles(None, None, ("abstract", "body"))),
        ("summary,text\na,b", ColumnRoles(None, None, ("text",))),
        ("name,city,comment\na,b,3", ColumnRoles(None, "name", ())),
        ("tag,plot,n\na,some words,123456789012", ColumnRoles(None, None, ("plot",))),
        (",plot\n0,some words", ColumnRoles(None, None, ("plot",))),
    ],
)
def test_columns_are_picked(read, content, expected):
    assert read(content).columns == expected


def test_named_columns_win_and_displaced_ones_become_fields(read):
    content = "id,Key,title,A b,text,c\n1,k,t,first,x,second\n2,l,u,,y,only"
    found = read(content, id="key", title="", text=(" a B", "C"))
    assert found.columns.describe() == "id: 'Key', title: none, text: 'A b' + 'c'"
    assert found.texts == ["first\n\nsecond", "only"]
    assert list(found.fields) == ["id_field", "title_field", "A b", "text_field", "c"]
    with pytest.raises(SourceError, match=r"--text; did you mean 'text'\?"):
        read(content, text=("txet",))


def test_repeated_and_missing_names(read):
    assert read("text,n,N,,\nx,1,2,3,").fields == {"n": [1], "N_2": [2], "column_4": [3]}
