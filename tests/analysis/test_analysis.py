from collections import Counter

import numpy as np
import pytest
import slow_tokens
from helpers import index_of
from hypothesis import given, settings
from hypothesis import strategies as st

import salton
from salton.analysis.analyzer import Analysis, Analyzer
from salton.analysis.languages import rules_of
from salton.analysis.tokens import plain_word, prepared, split
from salton.index.inverted.inversion import invert
from salton.index.inverted.layout import DOCUMENT_MARKER, marker_of
from salton.index.inverted.patterns import field_totals
from salton.index.rows import tables_of
from salton.index.searchable import batches_of

AWKWARD = [
    *"aAbcIos019 ,&/🚀🇩²ü._-:+#'\n=é́ßİ\ufeff\u00a0\u200b™東ー½ｃ＋ส",
    "the",
    "running",
    "::",
    "++",
    "x" * 9,
    "000",
    "25",
    "IT",
    " The",
]
TEXTS = st.lists(st.sampled_from(AWKWARD)).map("".join) | st.text()
NUMBERS = st.lists(st.sampled_from([*"01,.'-a ", "25", "000"])).map("".join)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The Runners were running", "runner run"),
        ("CAFÉ cafe\u0301 ｃａｆｅ ﬁne Straße Łódź", "cafe cafe cafe fine strass lodz"),
        ("in\u00adfor\ufeffmation Java™", "inform java"),
        ("ERR_CONN_RESET", "err_conn_reset err conn reset"),
        ("(os.path.join).", "os.path.join os path join"),
        ("errors.ERR_X", "errors.err_x err_x error err x"),
        ("COVID\u201119", "covid-19 covid 19 covid19"),
        ("C++, C#; C", "c++ c c# c c"),
        ("C++17 page#top", "c++ c 17 page top"),
        ("v2.1 __init__ std::map", "v2.1 v2 1 __init__ init std::map std map"),
        ("wait...what -- ___", "wait"),
        ("हिन्दी தமிழ்", "हिंदी தமிழ்"),
        ("كِتَاب Ἀθῆναι йод", "كتاب αθηναι йод"),
        ("東京都", "東京 京都 東 京 都"),
        ("parseInvoice XMLParser PDFs", "parseinvoic pars invoic xmlparser xml parser pdfs"),
        ("Wi-Fi Ph.D. O'Keefe", "wi fi wifi ph.d ph d phd o keef okeef"),
        (
            "128GB 10-12 555-010-4477",
            "128gb 128 gb 10-12 10 12 555-010-4477 555 010 4477 5550104477",
        ),
        ("25,000 3.141 7,45", "25 000 25000 3.141 3 141 7.45 7 45"),
        ("IT it AT&T THE 🇩🇪🚀", "it at&t att at 🇩🇪 🚀"),
        ("m² 1½ H₂O", "m-2 m 2 m2 1/2 1 1 2 h2o"),
    ],
)
def test_terms(index, text, terms):
    assert index.analyze(text) == terms.split()


@pytest.mark.parametrize(
    ("language", "text", "terms"),
    [
        ("none", "The Cafés w17", "the cafes w17"),
        ("porter", "the generalizations", "gener"),
        ("english", "the generalizations", "general"),
        ("German", "die Häuser für das Haus", "haus haus"),
        ("french", "les élèves, l'eleve", "elev elev"),
        ("portuguese", "informações", "inform informaco"),
        ("german", "3.400 7,450", "3.400 3 400 3400 7.450 7 450"),
        ("japanese", "りんご", "リン ンゴ リ ン ゴ"),
    ],
)
def test_language_is_stored_with_the_index(tmp_path, language, text, terms):
    salton.create(tmp_path, model=None, language=language).close()
    assert salton.open(tmp_path).analyze(text) == terms.split()


def test_unknown_language():
    with pytest.raises(salton.InputError, match="did you mean 'english'"):
        salton.create(model=None, language="englsh")


@pytest.mark.parametrize(
    ("query", "id"),
    [
        ("北京", "zh"),
        ("猫", "zh"),
        ("タワー", "ja"),
        ("서울", "ko"),
        ("ภาษา", "th"),
        ("iphone", "ja"),
    ],
)
def test_scripts_without_spaces(query, id):
    texts = {
        "zh": "我的猫住在北京。",
        "ja": "東京タワーでiPhoneを買う",
        "ko": "서울에서 삽니다",
        "th": "ฉันเรียนภาษาไทย",
    }
    assert index_of(texts).search(query).ids[0] == id


@pytest.mark.parametrize("mode", ["bm25", "tfidf", "jaccard"])
@pytest.mark.parametrize(
    ("exact", "parts"),
    [
        ("ERR_CONN_RESET", "reset conn err"),
        ("os.path.join", "join os path"),
        ("covid-19", "19 covid"),
        ("C++", "C#"),
        ("C#", "C"),
        ("v2.1", "v2 1"),
    ],
)
def test_the_exact_form_comes_first(mode, exact, parts):
    index = index_of({"parts": f"see {parts}", "whole": f"see {exact}", "other": "see"})
    assert index.search(exact, mode=mode).ids == ["whole", "parts"]


@settings(max_examples=1500)
@given(TEXTS | NUMBERS, st.sampled_from(["english", "german", "none"]).map(rules_of))
def test_the_tokenizer_against_its_twin(text, rules):
    found, twin = split(prepared(text), rules), slow_tokens.split(text, *rules)
    assert found.words == twin[1]
    assert not plain_word(text) or twin == [[], [plain_word(text)], [], []]
    assert [*map(sorted, found)] == [*map(sorted, twin)]


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.lists(TEXTS, max_size=3), TEXTS | NUMBERS), min_size=1, max_size=4),
    st.sampled_from(["english", "turkish"]),
)
def test_the_bulk_path_finds_what_the_analyzer_does(documents, language):
    fields, analyzer = ["tags", "text"], Analyzer(Analysis.of(language))
    (table,) = tables_of({"id": n, "tags": a, "text": b} for n, (a, b) in enumerate(documents))
    inverted = invert(batches_of(table, fields), fields, analyzer)
    found, words = [[Counter(), Counter()] for _ in documents], {}
    for number, key in enumerate(inverted.keys.to_arrow().to_pylist()):
        for at in range(*inverted.posting_starts[number : number + 2]):
            counts = field_totals(inverted.count_patterns, np.array([int(inverted.codes[at])]), 2)
            for field, count in zip(found[inverted.docs[at]], counts, strict=True):
                field += Counter({key: count})
        positions = inverted.positions[slice(*inverted.position_starts[number : number + 2])]
        words |= dict.fromkeys(positions.tolist(), key)
    for doc, (tags, text) in enumerate(documents):
        assert found[doc] == [Counter(analyzer.terms(" ".join(own))) for own in (tags, [text])]
        code = np.array([int(inverted.length_codes[doc])])
        lengths = field_totals(inverted.length_patterns, code, 2).tolist()
        assert lengths == [counts.total() for counts in found[doc]]
        assert inverted.distinct[doc] == len(found[doc][0] + found[doc][1])

    runs, run = [], []
    for word in map(words.get, range(len(words))):
        if word == DOCUMENT_MARKER:
            runs.append(run[:])
        elif word in map(marker_of, fields):
            runs += [(word, run)] * bool(run)
            run = []
        else:
            run.append(word)
    expected = []
    for tags, text in documents:
        values = [*(("tags", tag) for tag in tags), ("text", text)]
        expected += [
            (marker_of(name), words) for name, own in values if (words := analyzer.words(own))
        ]
        expected.append([])
    assert runs == expected


def test_more_distinct_words_than_the_first_table_holds():
    index = index_of([" ".join(f"{n:x}q{n % 7 * 'long'}" for n in range(30_000))], language="none")
    assert index.search("752fqlonglonglonglong", mode="jaccard").scores == [1 / 30_000]
