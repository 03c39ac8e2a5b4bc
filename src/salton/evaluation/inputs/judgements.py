"""Queries with their labels (qrels), joined and checked."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from xxhash import xxh3_64_hexdigest

from salton.errors import InputError, listing
from salton.evaluation.inputs.files import is_path, records_of, source_of
from salton.evaluation.inputs.layouts import QRELS, QUERIES
from salton.evaluation.inputs.padding import padded_twins
from salton.evaluation.inputs.records import Record, as_number
from salton.evaluation.inputs.staleness import follow, unverified_note
from salton.evaluation.options import LabelOptions
from salton.evaluation.target import SearchTarget
from salton.kernels.unit_vectors import given_rows
from salton.types.labels import query_id, query_key
from salton.types.space import Vectors

_MAX_GRADE = 1_000_000
_GRADE_WORDS = {"yes": 1, "true": 1, "relevant": 1, "no": 0, "false": 0, "not relevant": 0}
_SEPARATORS = re.compile(r"[,;|\n]")


@dataclass
class Judgements:
    """Each mapping is by the query's id. Empty qrels say that no document answers a query."""

    source: str
    relevance_level: int
    texts: dict[str, str] = field(default_factory=dict)
    qrels: dict[str, dict[str, int]] = field(default_factory=dict)
    tags: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    document_fingerprints: dict[str, str] = field(default_factory=dict)  # where ids can shift
    _given_order: list[str] | None = None  # of the queries, with those that were left out

    def leave_out(self, queries: set[str]) -> None:
        self._given_order = list(self.texts)
        self.texts = {query: text for query, text in self.texts.items() if query not in queries}

    def relevant(self, query: str) -> list[str]:
        grades = self.qrels.get(query, {})
        return [doc for doc, grade in grades.items() if grade >= self.relevance_level]

    def fingerprint(self, queries: Iterable[str]) -> str:
        """The fingerprint is equal for the same queries and labels, in any order and format."""
        each = [(query_key(self.texts.get(q, q)), self.qrels.get(q, {})) for q in queries]
        spelt = sorted(json.dumps(pair, sort_keys=True) for pair in each)
        return xxh3_64_hexdigest(json.dumps([self.relevance_level, spelt]).encode())

    def vectors_of(self, queries: Sequence[str], given: Vectors | None) -> Vectors | None:
        """Picks the rows of some queries from the vectors of all queries."""
        if given is None:
            return None
        order = self._given_order or list(self.texts)
        if len(rows := given_rows(given)) != len(order):
            raise InputError(
                f"{len(rows):,} vectors came for {len(order):,} queries; give one for each, "
                "in their order"
            )
        by_query = dict(zip(order, rows, strict=True))
        return Vectors([by_query[query] for query in queries], given.model)


def read_judgements(
    index: SearchTarget, queries: Any, qrels: Any, options: LabelOptions
) -> Judgements:
    if queries is None and qrels is None:
        own = index.labels()
        if not own.queries:
            lack = "labels that are not stale" if own.stale else "labels"
            raise InputError(f"this index keeps no {lack}; give queries and qrels, or label hits")
        return Judgements(
            "the index's labels",
            options.relevance_level,
            own.queries,
            dict(own.qrels),
            notes=own.stale_note(),
            document_fingerprints=own.fingerprints,
        )

    source = source_of(queries if qrels is None else qrels)
    builder = _JudgementsBuilder(Judgements(source, options.relevance_level))
    found = builder.found
    # One file may be named as both.
    is_one = qrels is None or (is_path(queries) and str(queries) == source)
    if queries is not None:
        for record in records_of(queries, QUERIES, options, found.notes):
            query = builder.add_query(record)
            if is_one and record.cells.keys() & {"doc", "relevant"}:
                builder.add_labels(query, record)
        if not found.texts:
            raise InputError(f"{queries if is_path(queries) else 'the queries'}: holds no query")
    if qrels is not None and not found.qrels:
        for record in records_of(qrels, QRELS, options, found.notes):
            is_query = queries is None and "text" in record.cells
            query = builder.add_query(record) if is_query else builder.query_of(record)
            builder.add_labels(query, record)
    if not found.qrels:
        raise InputError(
            "the queries have no labels; give qrels too, or a column 'relevant' of document ids"
            if qrels is None
            else f"{source}: holds no labels; add a row with a query, a document and a grade"
        )
    builder.finish()
    fingerprints = found.document_fingerprints
    fingerprints.update(_fingerprints(options.fingerprints or getattr(qrels, "fingerprints", {})))
    if found.texts:  # Without them only other systems' runs are measured, and not this index.
        labelled = set(found.qrels)
        found.notes += follow(index, found.qrels, fingerprints)
        found.notes += unverified_note(index, found.qrels, fingerprints)
        found.leave_out(labelled - found.qrels.keys())
    return found


class _JudgementsBuilder:
    def __init__(self, found: Judgements) -> None:
        self.found = found
        self._by_text: dict[str, str] = {}
        self._ungraded: list[str] = []

    def add_query(self, record: Record) -> str:
        if "text" not in record.cells:
            raise _lacks(record, "the query's text", "query")
        text = record.cells["text"]
        text = str(text) if type(text) is int else text
        if not isinstance(text, str | None):
            raise record.error(f"a query is a text, not {text!r:.60}; put it in quotes")
        if not text or text.isspace():
            raise record.error("the query is empty; fill it in or remove it")
        query = _id_in(record, "query_id") if "query_id" in record.cells else query_id(text)
        if query_key(self.found.texts.setdefault(query, text)) != query_key(text):
            raise record.error(f"the id {query!r} is another query's too; give each its own")
        self.found.document_fingerprints |= _fingerprints(record.cells.get("fingerprints") or {})
        self._by_text.setdefault(query_key(text), query)
        if tags := _items(record, "tags"):
            self.found.tags[query] = list(dict.fromkeys([*self.found.tags.get(query, ()), *tags]))
        return query

    def query_of(self, record: Record) -> str:
        """A label names its query by id or by text."""
        role = "query_id" if "query_id" in record.cells else "text"
        if role not in record.cells:
            raise _lacks(record, "the query's id", "query_id")
        name = _id_in(record, role)
        return name if name in self.found.texts else self._by_text.get(query_key(name), name)

    def add_labels(self, query: str, record: Record) -> None:
        cells = record.cells
        if "doc" in cells:
            grade = cells.get("grade", cells.get("relevant", 1))
            if record.unused and not cells.keys() & {"grade", "relevant"}:
                raise record.error(
                    f"no column of grades; if it is one of {listing(record.unused)}, call it "
                    "'grade'; if every document is relevant, call their column 'relevant'"
                )
            if (doc := record.as_id(cells["doc"])) and grade in (None, ""):
                self._ungraded.append(record.place)
                return
            if not doc and grade not in (None, "") and "grade" in cells and _grade(record, grade):
                raise record.error("a grade without a document; fill in its id, or remove the row")
            labels = {doc: _grade(record, grade)} if doc else {}
            if doc and cells.get("fingerprint"):
                self.found.document_fingerprints[doc] = str(cells["fingerprint"])
        elif "relevant" in cells:
            labels = dict.fromkeys(_items(record, "relevant"), 1)
        else:
            raise _lacks(record, "the document's id", "doc_id")
        grades = self.found.qrels.setdefault(query, {})
        for doc, grade in labels.items():
            if grades.setdefault(doc, grade) != grade:
                raise record.error(
                    f"document {doc!r} has grade {grade} here and {grades[doc]} above; keep one"
                )

    def finish(self) -> None:
        found = self.found
        if self._ungraded:
            count, first = len(self._ungraded), self._ungraded[0]
            found.notes.append(f"rows with no grade are left out: {count:,}, the first at {first}")
        self._respell_queries()
        strays = [query for query in found.qrels if query not in found.texts] if found.texts else []
        if len(strays) == len(found.qrels):
            raise InputError(
                f"the labels are for queries such as {listing(strays, 3)}, but the queries' ids "
                f"are {listing(found.texts, 3)}; use the same ids in both"
            )
        if strays:
            found.notes.append(f"labels of unknown queries are left out: {listing(strays, 5)}")
        for query in strays:
            del found.qrels[query]
        found.notes[:] = dict.fromkeys(found.notes)

    def _respell_queries(self) -> None:
        """The labels' spelling wins, so that an exported run fits the original qrels."""
        found = self.found
        if twins := padded_twins(found.texts, found.qrels):
            found.texts = {twins.get(query, query): text for query, text in found.texts.items()}
            found.tags = {twins.get(query, query): tags for query, tags in found.tags.items()}
            query, labelled = next(iter(twins.items()))
            found.notes.append(
                f"query ids that differ from the labels' only by leading zeros ({len(twins):,}) "
                f"are taken as the same: {query!r} is {labelled!r}"
            )


def _fingerprints(given: object) -> dict[str, str]:
    if not (
        isinstance(given, Mapping) and all(type(each) is str for each in (*given, *given.values()))
    ):
        raise InputError("fingerprints map each document's id to the text that an export gave")
    return dict(given)


def _lacks(record: Record, what: str, column: str) -> InputError:
    others = f", only {listing(record.unused)}" if record.unused else ""
    return record.error(f"no column for {what}{others}; call that column {column!r}")


def _id_in(record: Record, role: str) -> str:
    if not (id := record.as_id(record.cells[role])):
        raise record.error("the query is not named; fill in that cell on every row")
    return id


def _grade(record: Record, value: object) -> int:
    grade = as_number(_GRADE_WORDS.get(str(value).lower(), value))
    if grade is None or not abs(grade) <= _MAX_GRADE or grade % 1:
        raise record.error(f"a grade is a whole number, such as 0 or 1, not {value!r:.60}")
    return int(grade)


def _items(record: Record, role: str) -> list[str]:
    """Returns the items of a list, or of a list that is written in a cell."""
    value = record.cells.get(role)
    if isinstance(value, str):
        value = [item.strip() for item in _SEPARATORS.split(value)]
    elif (isinstance(value, Mapping) and value) or not isinstance(value, Iterable):
        value = [value]
    return list(filter(None, map(record.as_id, value)))
