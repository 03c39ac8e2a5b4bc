"""Spellings that should meet do, and the one that was typed comes first."""

import json
from pathlib import Path

import pytest
import Stemmer
from helpers import index_of, own

import salton

ROWS = [*map(json.loads, Path(__file__).with_name("spellings.jsonl").read_bytes().splitlines())]
MORE = [
    ("english", "Call 555 010 4477", "5550104477", True),
    ("english", "Call 5550104477", "(555) 010 4477", True),
    ("english", "IBAN DE89 3704 0044 0532", "DE89370400440532", True),
    ("english", "A grant of 25000", "25,000", True),
    ("english", "Ask the helpdesk", "help desks", True),
    ("english", "Flights to Hawai'i", "Hawaii", True),
    ("english", "An area of 20 m²", "m2", True),
    ("english", "It weighs 1.250 kg", "1250", False),
    ("english", "Pages 10-12", "1012", False),
    ("english", "Raised to 10²", "102", False),
    ("english", "Made in 🇫🇷", "🇷🇺", False),
    ("english", "Well done 👍🏽", "👍", True),
    ("portuguese", "as informações", "informacoes", True),
    ("portuguese", "as informacoes", "informações", True),
    ("turkish", "IŞIKLARI yak", "ışık", True),
    ("dutch", "De fietsverzekering", "verzekeringen", True),
    ("german", "Hausrat und Versicherung", "Hausratversicherung", True),
    ("english", "Ring +33 6 12 34 56 78", "+33612345678", True),
    ("english", "All help desks", "helpdesk", True),
    ("english", "An x ray", "xray", True),
    ("english", "A tshirt", "t shirt", True),
    ("english", "Built on backbonejs", "Backbone.js", True),
    ("english", "Call parse_invoice_total", "parseinvoicetotal", True),
    ("english", "With AT&T", "att", True),
    ("english", "Dana O´Keefe", "okeefe", True),
    ("russian", "Вызов получитьДанные", "данные", True),
    ("turkish", "getItemId", "item", True),
    ("portuguese", "as informações", "informacao", True),
    ("french", "la porte est fermée", "fermees", True),
    ("german", "für alle", "für", True),
    ("hindi", "हिन्दी भाषा", "हिंदी", True),
    ("hindi", "ज़रूरी काम", "जरूरी", True),
    ("hindi", "वर्ष २०२४", "2024", True),
]


@pytest.mark.parametrize("language", sorted({row["language"] for row in ROWS} | {"dutch", "hindi"}))
def test_what_a_query_finds(language):
    rows = [(own["language"], own["document"], own["query"], own["finds"]) for own in ROWS] + MORE
    with salton.create(model=None, language=language) as index:
        for _, document, query, finds in (row for row in rows if row[0] == language):
            index.add([{"id": "a", "text": document}, {"id": "b", "text": "zzz"}])
            for options in [{"mode": "bm25"}, {}, {"prefix": True}][: 2 + finds]:
                assert ("a" in index.search(query, **options).ids) == finds, (query, options)


@pytest.mark.parametrize("mode", [None, "bm25"])
@pytest.mark.parametrize(
    "pair",
    [
        ("wifi", "Wi-Fi"),
        ("AB1234", "AB-1234"),
        ("128GB", "128 GB"),
        ("OKeefe", "O'Keefe"),
        ("PhD", "Ph.D."),
        ("helpdesk", "help desk"),
        ("parseInvoice", "parse_invoice"),
        ("25000", "25,000"),
        ("5550104477", "555-010-4477"),
    ],
    ids="/".join,
)
def test_both_are_found_and_the_typed_one_is_first(pair, mode):
    index = index_of([*(f"see {spelling} today" for spelling in pair), "see nothing"])
    assert index.search(pair[0], mode=mode).ids == ["0", "1"]
    assert index.search(pair[1], mode=mode).ids == ["1", "0"]


def test_a_named_mode_keeps_to_its_formula_for_a_common_word():
    index = index_of([*["help desk"] * 10, "helpdesk"])
    assert "10" not in index.search("help desk", mode="bm25", k=20).ids
    found = index.search("help desk", k=20)
    assert (found.ids[-1], found[-1].snippet.matches) == ("10", [(0, 8)])
    assert found.scores[:10] == index.search("help desk", mode="bm25").scores


def test_a_numbered_word_is_found_by_its_parts_and_does_not_find_the_next():
    index = index_of(["ticket4410", "ticket4411", "word7", "word8"])
    assert index.search("ticket4410").ids == index.search("4410").ids == ["0"]
    assert index.search("word7").ids == ["2"]
    assert index.search("ticket").ids == index.search("ticket", mode="bm25").ids == ["0", "1"]


def test_a_decimal_comma_keeps_its_digits_in_order():
    assert index_of(["45,7 Euro", "7,45 Euro"]).search("7,45", mode="bm25").ids == ["1", "0"]


def test_acronyms_names_and_stop_words():
    index = index_of(
        ["Ask IT for a laptop", "it is a laptop", "To be or not to be", "mail from Will", "mail"]
    )
    assert index.search("IT laptop").ids == ["0", "1"]
    assert index.search("IS IT A LAPTOP", mode="bm25") == index.search("laptop", mode="bm25")
    assert index.search("mail from Will").ids == ["3", "4"]
    found = index.search("to be or not", mode="bm25")
    assert (found.ids, found[0].snippet.matches[0]) == (["2"], (0, 2))


def test_boolean_mode_meets_accents_and_emoji():
    index = index_of(["informacoes", "informações 🚀"], language="portuguese")
    for query in "informacoes", "informações":
        assert index.search(query, mode="boolean").total == 2
    assert index.search("🚀", mode="boolean").ids == ["1"]


@pytest.mark.parametrize("is_writable", [True, False])
def test_another_snowball_analyses_the_index_again(tmp_path, monkeypatch, is_writable):
    class Older(Stemmer.Stemmer):
        def stemWords(self, words):
            return [word[:2] for word in words]

        def stemWord(self, word):
            return word[:2]

    with monkeypatch.context() as older:
        older.setattr(Stemmer, "version", lambda: "2.0.0")
        older.setattr(Stemmer, "Stemmer", Older)
        with salton.create(tmp_path, model=None, searchable={"text": 1, "tag": 2}) as index:
            rows = [{"id": n, "text": "running", "tag": "shoes"} for n in range(3)]
            index.add(rows, own([[1, 0]] * 3))
            index.delete([1])
            assert index.analyze("running") == ["ru"]
    monkeypatch.setattr("salton.store.disk.is_own", lambda _: is_writable)
    with salton.open(tmp_path) as index:
        assert index.search("runs AND tag:shoe", mode="boolean").ids == ["0", "2"]
        assert index.search(vector=own([1, 0])).ids == ["0", "2"]
        assert index.info()["analyzer"]["snowball"] == Stemmer.version()
        index.add([{"id": "new", "text": "runs"}], own([[0, 1]]))
        assert len(index.search("run")) == 3
