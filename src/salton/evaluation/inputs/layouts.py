"""The forms of queries, labels and runs: their columns, their mappings, and TREC's lines."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from salton.evaluation.inputs.records import Cells, Layout, as_number, record_of

_QUERY_ID = ("queryid", "qid", "topicid", "questionid")
_TEXT = ("query", "querytext", "question")
_DOC = ("docid", "corpusid", "documentid", "docno", "passageid", "pid", "did", "doc", "document")
_LABELS = {
    "grade": ("grade", "relevance", "rel", "score", "label", "rating", "judgement", "judgment"),
    "relevant": ("relevant", "relevantids", "relevantid", "relevantdocs", "docids", "isrelevant"),
    "tags": ("tags", "tag", "category", "type"),
    "fingerprint": ("fingerprint",),
    "fingerprints": ("fingerprints",),
}
_TOPIC = re.compile(r"<top(?:ic)?\b(?P<attributes>[^<>]*)>", re.IGNORECASE)


def _tabbed(line: str) -> list[str]:
    """Quotation marks are part of the text, unless every cell has them."""
    cells = [cell.strip() for cell in line.split("\t")]
    if all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells):
        return [cell[1:-1].replace('""', '"') for cell in cells]
    return cells


def _query_of_pair(key: Any, value: Any) -> list[Cells]:
    cells = record_of("", value, QUERIES).cells if isinstance(value, Mapping) else {"text": value}
    return [cells | {"query_id": key}]


def _query_of_line(line: str) -> Cells | None:
    cells = _tabbed(line)
    return {"query_id": cells[0], "text": cells[1]} if len(cells) == 2 else None


def _topics(markup: str) -> Iterator[tuple[int, Cells]]:
    """TREC's topics are SGML, in which a field ends where the next tag starts."""

    def field(body: str, tag: str, label: str) -> str | None:
        found = re.search(rf"<(?:{tag})>\s*(?:{label}:)?([^<]*)", body, re.IGNORECASE)
        return found and " ".join(html.unescape(found[1]).split())

    before, *pieces = _TOPIC.split(markup)
    line = 1 + before.count("\n")
    for attributes, body in zip(pieces[::2], pieces[1::2], strict=True):
        number = re.search(r"""number=["']([^"']*)""", attributes)
        id = number[1] if number else field(body, "num", "Number")
        yield line, {"query_id": id, "text": field(body, "title|query", "Topic")}
        line += (attributes + body).count("\n")


def _labels_of_pair(key: Any, value: Any) -> list[Cells]:
    if isinstance(value, Mapping) and value:
        return [{"query_id": key, "doc": doc, "grade": grade} for doc, grade in value.items()]
    return [{"query_id": key, "relevant": [value] if isinstance(value, str) else value}]


def _label_of_line(line: str) -> Cells | None:
    cells = _tabbed(line) if line.count("\t") in (2, 3) else line.split()
    roles = ("query_id", *["iteration"] * (len(cells) == 4), "doc", "grade")
    if len(cells) != len(roles) or as_number(cells[-1]) is None:
        return None
    return dict(zip(roles, cells, strict=True))


def _hits_of_pair(key: Any, value: Any) -> list[Cells]:
    if isinstance(value, Mapping):
        return [{"query_id": key, "doc": doc, "score": score} for doc, score in value.items()]
    docs = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [{"query_id": key, "doc": doc, "rank": rank} for rank, doc in enumerate(docs, 1)]


def _hit_of_line(line: str) -> Cells | None:
    """As in trec_eval, the rank plays no part, and more may follow the run's name."""
    cells = line.split()
    if len(cells) < 6 or None in map(as_number, cells[3:5]):
        return None
    return {"query_id": cells[0], "doc": cells[2], "score": cells[4]}


QUERIES = Layout(
    "queries",
    {"query_id": (*_QUERY_ID, "id"), "text": (*_TEXT, "text", "title"), "doc": _DOC, **_LABELS},
    _query_of_pair,
    _query_of_line,
    "a header with the columns id and query, or an id, a tab and a query on each line",
    ("queries", "topics"),
    _topics,
)
QRELS = Layout(
    "qrels",
    {"query_id": (*_QUERY_ID, "topic"), "text": _TEXT, "doc": (*_DOC, "id"), **_LABELS},
    _labels_of_pair,
    _label_of_line,
    "a header with the columns query_id, doc_id and grade, or QUERY 0 DOCUMENT GRADE on each line",
    ("qrels", "labels"),
)
RUN = Layout(
    "run",
    {
        "query_id": (*_QUERY_ID, "topic", "query"),
        "doc": (*_DOC, "id"),
        "score": ("score",),
        "rank": ("rank",),
    },
    _hits_of_pair,
    _hit_of_line,
    "a header with the columns query_id, doc_id and score, or QUERY Q0 DOCUMENT RANK SCORE NAME",
    ("run",),
)
