"""Queries, labels and runs, in the forms that people keep them in."""

import gzip
import json

import openpyxl
import pandas as pd
import pytest
from helpers import SHARED, needs_shared

import salton
from salton.evaluation.inputs.judgements import read_judgements
from salton.evaluation.options import LabelOptions
from salton.evaluation.target import SearchTarget

TEXTS = {"01": "café, or tea", "2": "pie"}
GRADES = {"01": {"007": 2, "1.10": 0}, "2": {"a": 1}}
QUERY_FILES = {
    "beir.jsonl": '{"_id": "01", "text": "café, or tea"}\n{"_id": 2, "text": "pie", "more": {}}',
    "array.json": '[{"qid": "01", "query": "café, or tea"}, {"qid": 2, "query": "pie"}]',
    "mapping.json": json.dumps(TEXTS, indent=2),
    "wrapped.json": '{"queries": [{"id": "01", "text": "café, or tea"}, {"id": 2, "text": "pie"}]}',
    "plain.csv": 'id,query\n01,"café, or tea"\n2,pie\n',
    "excel.csv": "\ufeffOur queries;\r\n\r\nQuery ID;Question\r\n01;café, or tea\r\n;\r\n2;pie\r\n",
    "marco.tsv": "01\tcafé, or tea\n2\tpie\n",
    "quoted.tsv": '"01"\t"café, or tea"\n"2"\t"pie"\n',
    "header.tsv": "qid\tquery\n01\tcafé, or tea\n2\tpie\n",
    "topics": "<top>\n<num> Number: 01\n<title> Topic: café, or\ntea\n<desc> Description:\nmore\n"
    "</top>\n<top><num>2</num><title>pie</title></top>",
    "topics.xml": '<topics><topic number="01"><query>caf&#233;, or tea</query></topic>\n'
    '<topic number="2"><query>pie</query></topic></topics>',
}
QRELS_FILES = {
    "beir.tsv": "query-id\tcorpus-id\tscore\n01\t007\t2\n01\t1.10\t0\n2\ta\t1\n",
    "trec": "01 0 007 2\n01  0\t1.10 0\r\n\n2 Q0 a 1\n2 Q0 a 1",
    "three.tsv": "01\t007\t2\n01\t1.10\t0\n2\ta\t1\n",
    "words.csv": "Grade;Doc ID;QID;remark\n2,0;007;01;\nno;1.10;01;hm\nYes;a;2;\n",
    "by-text.csv": 'query,id,relevance\n"café,  or tea",007,2\n"café, or tea",1.10,0\npie,a,1\n',
    "mapping.json": json.dumps(GRADES),
    "lists.json": '{"01": {"007": 2, "1.10": 0}, "2": ["a"]}',
    "records.jsonl": "\n".join(
        json.dumps({"query_id": query, "doc_id": doc, "relevance": grade})
        for query, own in GRADES.items()
        for doc, grade in own.items()
    ),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


def read(queries, qrels, **options):
    with salton.create(model=None) as index:
        return read_judgements(SearchTarget.of(index), queries, qrels, LabelOptions(**options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", QUERY_FILES)
def test_query_files(saved, name, encoding):
    assert read(saved(name, QUERY_FILES[name], encoding), GRADES).texts == TEXTS


@pytest.mark.parametrize("name", QRELS_FILES)
def test_qrels_files(saved, name):
    assert read(TEXTS, saved(name, QRELS_FILES[name])).qrels == GRADES


def test_packed_files_and_frames(tmp_path):
    (tmp_path / "qrels.gz").write_bytes(gzip.compress(QRELS_FILES["trec"].encode()))
    frame = pd.DataFrame({"qid": list(TEXTS), "query": list(TEXTS.values())})
    frame.to_parquet(tmp_path / "queries.parquet")
    for queries in (frame, tmp_path / "queries.parquet", frame.to_dict("records")):
        found = read(queries, tmp_path / "qrels.gz")
        assert (found.texts, found.qrels) == (TEXTS, GRADES)


def test_one_workbook_holds_both(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Queries"
    for row in [("id", "query"), *TEXTS.items()]:
        book.active.append(row)
    labels = book.create_sheet("labels")
    for row in [("query_id", "doc_id", "grade"), ("01", "007", 2), ("01", "1.10", 0), (2, "a", 1)]:
        labels.append(row)
    book.save(path := tmp_path / "both.xlsx")
    found = read(path, path)
    assert (found.texts, found.qrels) == (TEXTS, GRADES)


@pytest.mark.parametrize(
    "content",
    [
        "query,doc_id,grade,tags\npie,a,1,food; short\npie,b,1,food\nmoon,,,\n",
        'query,relevant,tag\npie,"a, b",food|short\nmoon,,\n',
        '{"query": "pie", "relevant": ["a", "b"], "tags": ["food", "short"]}\n'
        '{"query": "moon", "relevant": []}',
    ],
)
def test_one_file_holds_both(saved, content):
    path = saved("labels.txt", content)
    for found in (read(path, None), read(None, path), read(path, path)):
        pie, moon = found.texts
        assert found.texts == {pie: "pie", moon: "moon"}
        assert found.qrels == {pie: {"a": 1, "b": 1}, moon: {}}
        assert found.tags == {pie: ["food", "short"]}


def test_python_forms():
    assert read({1: "pie"}, {1: {7, "a"}}).qrels == {"1": {"7": 1, "a": 1}}
    assert read({"q": "pie"}, {"q": "a,b"}).qrels == {"q": {"a,b": 1}}
    assert list(read(["pie"], {"pie": ["a"]}).qrels.values()) == [{"a": 1}]
    assert read({"q": {"text": "pie", "tags": ["x"]}}, {"q": []}).tags == {"q": ["x"]}


def test_a_frame_with_gaps_keeps_its_ids():
    frame = pd.DataFrame({"query": ["pie", "moon"], "doc_id": [7, None], "grade": [2, None]})
    for qrels in (frame, frame.to_dict("records")):
        assert list(read(None, qrels).qrels.values()) == [{"7": 2}, {}]


def test_what_is_left_out_is_said(saved):
    found = read(TEXTS, saved("qrels.csv", "qid,docid,grade\n2,a,1\n2,b,\n9,a,1\n"))
    assert found.qrels == {"2": {"a": 1}}
    assert "qrels.csv, line 3" in found.notes[0]
    assert "unknown queries are left out: '9'" in found.notes[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2 0 a 1\n2 0 b\n", "line 2: expected a header .* QUERY 0 DOCUMENT GRADE"),
        ("2 0 a 1\n2 0 5\n", "line 2: expected"),
        ("2 0 a 1\n2 0 a 0\n", "line 2: document 'a' has grade 0 here and 1 above"),
        ("2 Q0 a 1 0.5 run\n", "line 1: expected"),
        ("qid,docid,grade\n2,a,0.5\n", "line 2: a grade is a whole number"),
        ("qid,docid,grade\n2,a,maybe\n", "line 2: a grade is a whole number"),
        ("qid,docid,grade\n2,a,1\n,b,1\n", "line 3: the query is not named"),
        ("qid,docid,grade\n2,,1\n", "line 2: a grade without a document"),
        ("qid,docid,verdict\n2,a,0\n", "no column of grades; if it is one of 'verdict'"),
        ("qid,page,grade\n2,a,1\n", "no column for the document's id, only 'page'"),
        ('{"2": {"a": 1,\n"b": }}', "line 2: not valid JSON"),
        ('{"2": {"a": 1}, "2": {"b": 1}}', "the key '2' is repeated"),
        ('{"2": {"a": [1]}}', "query '2': a grade is a whole number"),
        ("[1, 2", "not an object"),
        ("", "holds no labels"),
        ("qid,docid,grade\n", "holds no labels"),
        ("\0\1\2\3", "not a text file"),
    ],
)
def test_bad_qrels_name_the_place(saved, content, message):
    with pytest.raises(salton.InputError, match=f"^.*bad.txt.*{message}[^\n]*$"):
        read(TEXTS, saved("bad.txt", content))


@pytest.mark.parametrize(
    ("queries", "qrels", "message"),
    [
        ([{"id": 1, "text": "a"}, {"id": 1, "text": "b"}], GRADES, "record 2: the id '1' is"),
        ({"2": " "}, GRADES, "query '2': the query is empty"),
        ([{"id": 2, "words": "a"}], GRADES, "no column for the query's text, only 'words'"),
        ({"q2": "pie"}, GRADES, "use the same ids in both"),
        (TEXTS, None, "give qrels too"),
        ({}, GRADES, "holds no query"),
        (TEXTS, 5, "must be a path, a mapping or a list"),
        ("no-such-file.csv", GRADES, "no-such-file.csv: cannot be opened"),
    ],
)
def test_bad_queries(queries, qrels, message):
    with pytest.raises(salton.InputError, match=message):
        read(queries, qrels)


@needs_shared
def test_trec_and_beir_forms_of_a_collection_agree():
    trec = read(SHARED / "trec_topics" / "query-text.trec", SHARED / "trec_topics" / "qrels")
    folder = SHARED / "collections" / "vaswani"
    beir = read(folder / "queries.jsonl", folder / "qrels" / "test.tsv")
    assert len(trec.texts) == 93
    assert trec.fingerprint(trec.texts) == beir.fingerprint(beir.texts)
