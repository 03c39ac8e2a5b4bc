import datetime as dt
import math
import sqlite3
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from helpers import own
from hypothesis import given, settings
from hypothesis import strategies as st

import salton
from salton.types.request import Untyped

ROWS = [
    {"id": "a", "year": 2019, "kind": "paper", "open": True, "tags": ["ml", "ml", "bio"]},
    {"id": "b", "year": 2021, "kind": "100%", "open": False, "tags": [], "Cited by": 2**62 + 1},
    {"id": "c", "year": 2021.5, "kind": "Paper\\", "tags": ["bio"], "day": dt.date(2020, 5, 1)},
    {"id": "d", "day": dt.datetime(2020, 5, 1, 9, tzinfo=dt.UTC), "sizes": [1, 9], "since": 2000},
    {"id": "e", "year": 1999, "since": 2000, "sizes": [], "extra": {"x": 1}},
]


@pytest.fixture(scope="module")
def papers():
    index = salton.create(model=None)
    for row in ROWS:  # so that fields appear in later batches
        index.add([row | {"text": "word"}])
    return index


@pytest.mark.parametrize(
    ("where", "params", "ids"),
    [
        ("year >= 2020", None, "bc"),
        ("2020 > YEAR", None, "ae"),
        ("NOT year >= 2020", None, "ae"),
        ("year BETWEEN 2019 AND 2021", None, "ab"),
        ("year NOT IN (2019, 2021.5)", None, "be"),
        ("year IS NULL OR year < -1", None, "d"),
        ("year < since", None, "e"),
        ("(" * 32 + "open" + ")" * 32, None, "a"),
        ("kind LIKE '%'", None, "abc"),
        ("kind LIKE '.*'", None, ""),
        ("kind LIKE 'p_per'", None, "a"),
        ("kind ILIKE 'paper%'", None, "ac"),
        ("kind NOT LIKE '%!%' ESCAPE '!'", None, "ac"),
        ("kind LIKE '%\\'", None, "c"),
        ("open", None, "a"),
        ("open = false", None, "b"),
        ("open IS NOT TRUE", None, "bcde"),
        ("'bio' IN tags", None, "ac"),
        ("'ml' = ANY(tags)", None, "a"),
        ("'ml' NOT IN tags", None, "bc"),
        ("tags != 'ml'", None, "bc"),
        ("tags IN ('ml', 'x')", None, "a"),
        ("sizes BETWEEN 3 AND 7", None, ""),
        ("9 IN sizes", None, "d"),
        ("tags IS NOT NULL", None, "abc"),
        ("extra IS NOT NULL", None, "e"),
        ("day = '2020-05-01'", None, "c"),
        ("day > DATE '2020-05-01'", None, "d"),
        ("day = '2020-05-01T11:00+02:00'", None, "d"),
        ('"Cited by" > 4611686018427387904', None, "b"),
        ("id IN ('a', 'e') AND text = 'word'", None, "ae"),
        ("year > ? AND kind = ?", [2000, "paper"], "a"),
        ("kind = :kind", {"kind": "x' OR 1=1 --"}, ""),
        ("id IN :ids", {"ids": {"b": 0, "d": 0}.keys()}, "bd"),
        ("id IN (?)", [[]], ""),
        ("day <= :day", {"day": dt.date(2020, 5, 1)}, "c"),
        (" OR ".join(f"year = {n}" for n in range(2020)), None, "ae"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_filters(papers, where, params, ids):
    assert papers.search("word", where=where, params=params).ids == list(ids)


@pytest.mark.parametrize(
    ("where", "params", "message"),
    [
        ("yaer > 1", None, "did you mean 'year'"),
        ('kind = "paper"', None, "single quotes"),
        ("year = '2019'", None, "'year' holds .* cannot be compared with '2019'"),
        ("open = 1", None, "holds boolean"),
        ("day > 'May'", None, "not a date"),
        ("day > 2025-03-01", None, "put the date in quotes: '2025-03-01'"),
        ("day<2025-03-01T09:30:00+01:00", None, "date in quotes: '2025-03-01T09:30:00\\+01:00'"),
        ("day BETWEEN '2025-03-01' AND 2025-04-01 12:00", None, "quotes: '2025-04-01 12:00'"),
        ("day IN (2025-03-01, 2025-03-02)", None, "put the date in quotes"),
        ("day > 1/3/2025", None, "date in quotes, and write 1/3/2025 in the form"),
        ("day >= 9:30", None, "put the time in quotes: '9:30'"),
        ("yaer = 'it''s 9:30' /* 2025-03-01 */", None, "did you mean 'year'"),
        ("year LIKE '2%'", None, "cannot be compared"),
        ("year = NULL", None, "IS NULL"),
        ("year = = 1", None, "does not parse at character"),
        ("kind = 'x", None, "not closed"),
        ("", None, "does not parse"),
        ("year > 1; DROP TABLE x", None, "does not parse"),
        ("year > 1; year < 1", None, "cannot use|does not parse"),
        ("lower(kind) = 'a'", None, "cannot use 'LOWER"),
        ("kind IN (SELECT * FROM 'notes.csv')", None, "cannot use"),
        ("kind = read_text('notes.txt')", None, "cannot use"),
        ("year > ?", None, "1 of \\?, but params lists 0"),
        ("year > :y", {"x": 1}, "no such key"),
        ("(" * 5000 + "open" + ")" * 5000, None, "too many brackets"),
        ("open" + " " * 100_000, None, "at most 100,000"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_filters(papers, where, params, message):
    with pytest.raises(salton.InputError, match=message):
        papers.search("word", where=where, params=params)


NUMBERS, WORDS = ["0", "1", "2", "1.5", "-1"], ["'a'", "'ab'", "'B'", "''"]
OPERATORS = st.sampled_from(["=", "<>", "<", "<=", ">", ">="])
PREDICATES = st.one_of(
    st.builds("n {} {}".format, OPERATORS, st.sampled_from([*NUMBERS, "m"])),
    st.builds("{} {} s".format, st.sampled_from(WORDS), OPERATORS),
    st.builds(
        "m {} BETWEEN {} AND {}".format,
        st.sampled_from(["", "NOT"]),
        *[st.sampled_from(NUMBERS)] * 2,
    ),
    st.builds(
        "n {} IN ({}, {})".format,
        st.sampled_from(["", "NOT"]),
        *[st.sampled_from([*NUMBERS, "NULL"])] * 2,
    ),
    st.sampled_from(["s ILIKE 'b%'", "s NOT ILIKE '_'", "s IS NULL", "m IS NOT NULL"]),
)
FILTERS = st.recursive(
    PREDICATES,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(["AND", "OR"]), inner)
        | inner.map("NOT ({})".format)
        | inner.map("({})".format)
    ),
)


@pytest.fixture(scope="module")
def beside_sqlite():
    values = [
        (n, m, s) for n in (None, 0, 1, 1.5) for m in (None, 1, 2) for s in (None, "", "a", "B")
    ]
    index, database = salton.create(model=None), sqlite3.connect(":memory:")
    index.add(
        {"id": str(i), "text": "word", "n": n, "m": m, "s": s}
        for i, (n, m, s) in enumerate(values, 1)
    )
    database.execute("CREATE TABLE t (n, m, s)").executemany(
        "INSERT INTO t VALUES (?, ?, ?)", values
    )
    yield index, database
    database.close()


@settings(max_examples=300)
@given(FILTERS)
def test_filters_agree_with_sqlite(beside_sqlite, where):
    index, database = beside_sqlite
    rows = database.execute(f"SELECT rowid FROM t WHERE {where.replace('ILIKE', 'LIKE')}")
    assert set(index.search("word", where=where, k=99).ids) == {str(id) for (id,) in rows}


@pytest.mark.parametrize("mode", salton.types.request.MODES)
def test_filters_apply_before_ranking(mode):
    index = salton.create(model=None)
    rows = [{"id": str(n), "text": "cat " + "dog " * (n >= 4990), "n": n} for n in range(5000)]
    index.add(rows, own([[1, n] for n in range(5000)]))
    vector = own([1, 0]) if mode in ("dense", "hybrid") else None
    results = index.search("cat", vector=vector, mode=mode, where="n >= 4990", k=20)
    assert sorted(results.ids) == [str(n) for n in range(4990, 5000)]


def test_paging_facets_and_distinct(index):
    index.add(
        {
            "id": f"{n:03}",
            "text": "cat " + "x " * n,
            "group": n // 90 or None,
            "tags": ["t", "t", f"p{n % 2}"],
        }
        for n in range(300)
    )
    everything = index.search("cat", k=300)
    assert index.search("cat", offset=10, k=5) == everything[10:15]
    assert index.search("cat", min_score=everything[3].score) == everything[:4]
    assert index.search("cat", distinct="group", offset=89).ids == ["089", "090", "180", "270"]
    counted = index.search("cat", k=1, facets=["group", "tags"], where="id >= '100'")
    assert counted.total == 200
    assert counted.facets == {
        "group": {2: 90, 1: 80, 3: 30},
        "tags": {"t": 200, "p0": 100, "p1": 100},
    }
    best = index.search("cat", facets="tags", min_score=everything[2].score)
    assert best.facets == {"tags": {"t": 3, "p0": 2, "p1": 1}}
    with pytest.raises(salton.InputError, match="cannot group by 'tags'"):
        index.search("cat", distinct="tags")


def test_delete_by_filter(index):
    index.add([{"id": "a", "draft": True}, {"id": "b"}])
    assert index.delete(where="draft") == 1
    assert index.delete(where="draft") == 0
    assert "b" in index
    with pytest.raises(salton.InputError, match="either ids or where"):
        index.delete()


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("n>-1", "bc"),
        ("n2 = 1.5", "b"),
        ("n IN (-1,2)", "ac"),
        ("n BETWEEN -1 AND 0", "ab"),
        ("2e0 = n", "c"),
    ],
)
def test_a_number_is_read_wherever_it_stands(index, where, ids):
    index.add(
        {"id": id, "text": "x", "n": n, "n2": n + 1.5}
        for id, n in zip("abc", (-1, 0, 2), strict=True)
    )
    assert index.search("x", where=where).ids == list(ids)


USER = 1234567890123456789
EXACT = {
    "integers": [USER - 1, USER, USER + 1],
    "decimals": [Decimal(USER + n) for n in (-1, 0, 1)],
    "uint64": [np.uint64(2**63 + n) for n in (-1, 0, 1)],
    "long": [10**40 + n for n in (-1, 0, 1)],
    "fractions": [Decimal(f"-0.{'1' * 40}{n}") for n in (3, 2, 1)],
    "mixed": [float(2**53), 2**53 + 1, Decimal(2**53) + Decimal("1.5")],
    "huge": [1e308, Decimal("1e400"), Decimal("2e400")],
    "float32": [np.float32(n) for n in (0.09999999, 0.1, 0.10000001)],
}


@pytest.mark.parametrize("values", EXACT.values(), ids=EXACT)
def test_numbers_are_compared_exactly(index, values):
    rows = zip("abc", values, strict=True)
    index.add({"id": id, "text": "x", "n": n, "middle": values[1]} for id, n in rows)
    spellings = [("?", [values[1]]), (str(values[1]), None), ("?", [Untyped(values[1])])]
    tests = {"= {}": "b", "!= {}": "ac", "< {}": "a", ">= {}": "bc", "IN ({}, 0.5)": "b"}
    for test, ids in tests.items():
        for spelt, params in [*spellings, ("middle", None)][: 3 if "IN" in test else 4]:
            assert index.search("x", where="n " + test.format(spelt), params=params).ids == list(
                ids
            )
    assert index.delete(where="n = ?", params=[values[1]]) == 1


NUMBER = st.one_of(
    st.integers(-2, 2).map(lambda n: 2**53 + n),
    st.integers(-2, 2).map(lambda n: 2**63 + n),
    st.integers(-4, 4).map(lambda n: Decimal(2**53) + Decimal(n) / 4),
    st.sampled_from([0, -0.0, 0.5, float(2**53), float(2**63), math.inf]),
)


@settings(max_examples=40)
@given(st.lists(NUMBER, min_size=1, max_size=8), st.lists(NUMBER, min_size=1, max_size=3))
def test_comparisons_agree_with_python(values, constants):
    with salton.create(model=None) as index:
        index.add({"id": str(at), "text": "x", "n": n, "ns": [1]} for at, n in enumerate(values))
        for where, params, holds in (
            ("n <= ?", constants[:1], lambda n: n <= constants[0]),
            ("n > ?", constants[:1], lambda n: n > constants[0]),
            ("n IN (?)", [constants], lambda n: n in constants),
        ):
            found = index.search("x", where=where, params=params).ids
            assert found == [str(at) for at, n in enumerate(values) if holds(n)]


def test_narrow_floats_of_a_table_keep_their_digits(index):
    columns = {"single": pa.array([0.1], pa.float32()), "half": np.array([0.1], np.float16)}
    index.add(
        pa.table(
            {"id": ["a"], "text": ["x"], "list": pa.array([[0.1]], pa.list_(pa.float32()))}
            | columns
        )
    )
    assert index.search("x", where="single = 0.1 AND half = 0.1 AND 0.1 IN list").ids == ["a"]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("day = CAST('2024-05-01 13:45' AS DATE)", "a"),
        ("at >= CAST('2024-05-02 23:00' AS DATE)", "b"),
        ("CAST(at AS DATE) = '2024-05-01'", "a"),
        ("CAST(at AS DATE) = day", "ab"),
        ("opens < '10:00'", "a"),
        ("opens = TIME '9:30'", "a"),
        ("opens BETWEEN '12:00' AND CAST('2024-01-01 18:00' AS TIME)", "b"),
        ("opens IN ('17:00:00', '01:00')", "b"),
    ],
)
def test_dates_and_times_of_day(index, where, ids):
    moments = dt.datetime(2024, 5, 1, 9, 30), dt.datetime(2024, 5, 2, 17)
    index.add(
        {"id": id, "text": "x", "at": at, "day": at.date(), "opens": at.time()}
        for id, at in zip("ab", moments, strict=True)
    )
    assert index.search("x", where=where).ids == list(ids)


@pytest.mark.parametrize(
    ("where", "ids", "named"),
    [
        ("year >= 2020", "b", "'unknown' in document 'c'"),
        ("NOT year >= 2020", "a", "'unknown' in document 'c'"),
        ("year != 2019", "b", "'unknown' in document 'c'"),
        ("year > since", "b", "'unknown' in document 'c'"),
        ("price < 20", "a", "'12.5' in document 'b'"),
        ("year LIKE 'un%'", "c", "2019 in document 'a'"),
        ("year != 'unknown'", "ab", None),
        ("year IN (2019, 'unknown')", "ac", None),
    ],
)
def test_a_value_of_another_type_fails_only_its_own_comparison(index, where, ids, named):
    rows = zip("abc", (2019, 2021, "unknown"), (9.5, "12.5", 30), strict=True)
    index.add({"id": i, "text": "x", "year": y, "price": p, "since": 2020} for i, y, p in rows)
    results = index.search("x", where=where)
    assert results.ids == list(ids)
    assert [named in note for note in results.notes] == [True] * bool(named)
    with pytest.raises(salton.InputError, match="cannot be compared with True"):
        index.search("x", where="year = true")
