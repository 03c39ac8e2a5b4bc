"""An index behind `salton serve`, with the methods, results and errors of a local one."""

import json
import os
import threading
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, Self

import httpx2
import numpy as np

from salton.api import wire
from salton.errors import AccessError, InputError, ServerError, StorageError, TruncationWarning
from salton.evaluation.target import SearchTarget
from salton.index.rows import as_id, ids_in, mappings_of
from salton.kernels.arrays import Array
from salton.kernels.unit_vectors import given_rows, real_array
from salton.runtime.batches import OpenBatches
from salton.types.context import Context
from salton.types.documents import Document
from salton.types.explanation import Explanation
from salton.types.labels import ExpectedGrade, Labels, checksum_of
from salton.types.options import options_from, texts_of
from salton.types.pairs import Pairs
from salton.types.request import (
    MAX_BATCH_HITS,
    MAX_BATCH_QUERIES,
    MAX_CONTEXT,
    AroundRequest,
    Filters,
    SearchRequest,
    SuggestRequest,
    split_context_options,
)
from salton.types.results import Results
from salton.types.space import DEFAULT_RECALL, Vectors, VectorSpace
from salton.types.stored import StoredDocument
from salton.types.synonyms import checked_synonyms
from salton.types.weights import checked_weights

_CONNECT_SECONDS = 10
_ASKED_TOO_MUCH = (413, 504)  # These statuses mean that an answer is too large, or too slow.
_PAGE_DOCUMENTS, _PAGE_NUMBERS = 5000, 1 << 20
_MAX_CHARACTERS_A_TOKEN = 8
_SNIPPETS = {"highlight": True}  # Only the server can work out snippets.


class Client:
    """A client is safe to share between threads. It retries a busy server until `timeout`."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self.path = url.rstrip("/")
        self._timeout = timeout
        self._batches = OpenBatches[list[dict[str, Any]]]()
        headers = {wire.TYPES_HEADER: wire.TAGGED, "content-type": "application/json"}
        if token := token or os.environ.get("SALTON_TOKEN"):
            headers["authorization"] = f"Bearer {token}"
        try:
            self._http = httpx2.Client(base_url=self.path, headers=headers)
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise InputError(f"the URL or the token is not valid: {type(error).__name__}") from None
        self._call("GET", "/count")

    def add(
        self,
        documents: Any,
        vectors: Vectors | None = None,
        *,
        id: str | None = None,
        title: str | None = None,
        text: str | Sequence[str] | None = None,
        progress: Any = None,
    ) -> int:
        roles = {"id": id, "title": title, "text": [text] if isinstance(text, str) else text}
        roles = {role: wire.tagged(name) for role, name in roles.items() if name is not None}
        rows = list(map(wire.tagged, mappings_of(documents, is_assigned=not roles)))
        self._change({"documents": rows, "vectors": _spelt(vectors), **roles})
        if progress:
            progress(len(rows), len(rows))
        return len(rows)

    def update(self, changes: Any, vectors: Vectors | None = None) -> int:
        rows = list(map(wire.tagged, mappings_of(changes)))
        self._change({"updates": rows, "vectors": _spelt(vectors)})
        return len(rows)

    def delete(
        self, ids: Iterable[str] | None = None, *, where: str | None = None, params: Any = None
    ) -> int | None:
        """Within `batch`, the count is not known yet, and is None."""
        listed = None if ids is None else ids_in(ids)
        return self._change({"ids": listed, "where": where, "params": wire.tagged(params)})

    @contextmanager
    def batch(self) -> Iterator[Self]:
        """The block's changes are sent, and checked, when it ends."""
        outer, changes = self._batches.current(), list[dict[str, Any]]()
        with self._batches.opened(changes):
            yield self
        if outer is not None:
            outer += changes
        elif changes:
            self._call("POST", "/changes", {"changes": changes}, is_long=True)

    def search(
        self, query: str | None = None, *, vector: Vectors | None = None, **options: Any
    ) -> Results:
        body = {"query": _text(query), "vector": _spelt(vector), **_options(options)}
        return _results(self._call("POST", "/search", body | _SNIPPETS), options)

    def search_many(
        self,
        queries: Iterable[str] | None = None,
        *,
        vectors: Vectors | None = None,
        **options: Any,
    ) -> list[Results]:
        request = options_from(SearchRequest, options)
        texts = None if queries is None else list(map(_text, texts_of(queries)))
        spelt = _spelt(vectors)
        rows = spelt and spelt["values"]
        count = len(texts if texts is not None else rows or ())
        if texts is not None and rows is not None and len(rows) != count:
            raise InputError(f"{len(rows):,} vectors came for {count:,} queries")
        size = max(1, min(MAX_BATCH_QUERIES // 4, MAX_BATCH_HITS // request.cost))
        found: list[Results] = []
        while True:
            some = slice(len(found), len(found) + size)
            own = spelt and spelt | {"values": spelt["values"][some]}
            body = {"queries": texts and texts[some], "vectors": own, **_options(options)}
            response = self._send("POST", "/search/batch", body | _SNIPPETS)
            if response.status_code in _ASKED_TOO_MUCH and min(size, count) > 1:
                size = min(size, count) // 2
                continue
            found += (_results(answer, options) for answer in self._read(response)["results"])
            if len(found) >= count:
                return found

    def explain(
        self, query: str | None, id: str, *, vector: Vectors | None = None, **options: Any
    ) -> Explanation:
        body = {"query": _text(query), "id": as_id(id), "vector": _spelt(vector)}
        return Explanation.from_dict(self._call("POST", "/explain", body | _options(options)))

    def context(
        self, query: str | None = None, *, vector: Vectors | None = None, **options: Any
    ) -> Context:
        """A function cannot be sent, so with `count_tokens` it asks for less until that fits."""
        budget, search, count = split_context_options(options)
        body = {"query": _text(query), "vector": _spelt(vector), **_options(search)}

        def ask(**size: int | None) -> Context:
            return Context.from_dict(self._call("POST", "/context", body | size), wire.untagged)

        if not (count and budget.tokens):
            return ask(**vars(budget))
        context = ask(characters=min(_MAX_CHARACTERS_A_TOKEN * budget.tokens, MAX_CONTEXT))
        while context and (tokens := count(context.text)) > budget.tokens:
            context = ask(characters=max(1, len(context.text) * budget.tokens // tokens))
        return context

    def around(self, id: str, **options: Any) -> Context:
        body = {"id": as_id(id), **_options(options, AroundRequest)}
        return Context.from_dict(self._call("POST", "/around", body), wire.untagged)

    def suggest(self, text: str, k: int | None = None, **options: Any) -> list[str]:
        body = {"text": _text(*texts_of([text])), **_options(options | {"k": k}, SuggestRequest)}
        return list(self._call("POST", "/suggest", body)["suggestions"])

    def similar(self, id: str, **options: Any) -> Results:
        body = {"id": as_id(id), **_options(options)}
        return _results(self._call("POST", "/similar", body | _SNIPPETS), options)

    def pairs(self, min_score: float | None = None, **options: Any) -> Pairs:
        body = wire.tagged(options) | {"min_score": min_score}
        found = self._call("POST", "/pairs", body, is_long=True)
        a, b, scores = ([pair[name] for pair in found["pairs"]] for name in ("a", "b", "score"))
        return Pairs(found["mode"], a, b, scores)

    def evaluate(self, queries: Any = None, qrels: Any = None, **options: Any) -> Any:
        """Runs here, on the server's hits, so its files are the caller's own."""
        from salton.evaluation.evaluating import evaluate

        return evaluate(SearchTarget.of(self), queries, qrels, options)

    def calibrate(self, queries: Any = None, qrels: Any = None, **options: Any) -> Any:
        from salton.evaluation.learning.calibration_report import CalibrationReport

        return CalibrationReport.from_dict(self._learn("/calibrate", queries, qrels, options))

    def tune(self, queries: Any = None, qrels: Any = None, **options: Any) -> Any:
        from salton.evaluation.learning.tuning_report import TuningReport

        return TuningReport.from_dict(self._learn("/tune", queries, qrels, options))

    def unlearn(self) -> None:
        self._call("POST", "/unlearn", is_long=True)

    def label(
        self,
        query: str,
        id: str,
        grade: int | None,
        *,
        expected: ExpectedGrade | None = None,
        seen: Document | int | None = None,
        stale: bool = False,
    ) -> None:
        body = {
            "query": query,
            "id": as_id(id),
            "grade": wire.tagged(grade),
            "expected": wire.tagged(expected),
            "seen": None if seen is None else checksum_of(seen),
            "stale": bool(stale),
        }
        self._call("POST", "/labels", body)

    def label_unanswerable(self, query: str, unanswerable: bool = True) -> None:
        self._call("POST", "/labels/unanswerable", {"query": query, "unanswerable": unanswerable})

    def labels(self, query: str | None = None) -> Labels:
        if query is None:
            return Labels(**self._call("GET", "/labels"))
        return Labels(**self._call("POST", "/labels/get", {"query": query}))

    def get(self, id: str) -> Document | None:
        (found,) = self._call("POST", "/documents/get", {"ids": [as_id(id)]})["documents"]
        return found and Document.from_dict(found, wire.untagged)

    def documents(self, *, vectors: bool = False, **filters: Any) -> Iterator[StoredDocument]:
        """They come in pages by id, so commits meanwhile neither repeat nor hide a document."""
        body = {"vectors": bool(vectors), "limit": _PAGE_DOCUMENTS, **_options(filters, Filters)}
        return self._pages(self._call("POST", "/documents/list", body), body)

    def vectors(self, ids: Iterable[str]) -> Array:
        listed, parts = list(map(_text, ids_in(ids))), []
        size = max(1, _PAGE_NUMBERS // max(1, space.dimensions if (space := self.space) else 1))
        size = min(size, MAX_BATCH_HITS)
        for start in range(0, len(listed) or 1, size):
            parts.append(
                _matrix(self._call("POST", "/vectors", {"ids": listed[start : start + size]}))
            )
        return np.concatenate(parts)

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        vectors: bool = False,
        overwrite: bool = False,
        **filters: Any,
    ) -> int:
        """The file is written here, and only its owner can read it."""
        from salton.api.exporting import Target, export_documents

        facts = self.info()
        target = Target(path, format, overwrite, facts["sources"])
        documents = self.documents(vectors=vectors, **filters)
        return export_documents(
            documents, target, facts["model"]["dimensions"] if vectors else None
        )

    def analyze(self, text: str) -> list[str]:
        return list(self._call("POST", "/analyze", {"text": _text(*texts_of([text]))})["terms"])

    def embed(self, texts: Iterable[str], role: str = "document") -> Array:
        listed, parts = list(map(_text, texts_of(texts))), []
        for start in range(0, len(listed) or 1, MAX_BATCH_QUERIES):
            body = {"texts": listed[start : start + MAX_BATCH_QUERIES], "role": role}
            found = self._call("POST", "/embed", body, is_long=True)
            parts.append(_matrix(found))
            for note in found["notes"]:
                warnings.warn(note, TruncationWarning, stacklevel=2)
        return np.concatenate(parts)

    @property
    def space(self) -> VectorSpace | None:
        return (model := self.info()["model"]) and VectorSpace(**model)

    def info(self) -> dict[str, Any]:
        return self._call("GET", "/info")  # type: ignore[no-any-return]

    def verify(self) -> int:
        return int(self._call("POST", "/verify", is_long=True)["bytes"])

    def compact(self) -> None:
        self._call("POST", "/compact", is_long=True)

    def approximate(self, recall: float | None = DEFAULT_RECALL) -> None:
        self._call("POST", "/approximate", {"recall": recall}, is_long=True)

    def set_searchable(self, searchable: Mapping[str, float] | None) -> None:
        weights = None if searchable is None else checked_weights("searchable", searchable)
        self._call("POST", "/searchable", {"searchable": weights}, is_long=True)

    def set_synonyms(self, groups: Iterable[Iterable[str]] | None) -> None:
        self._call("POST", "/synonyms", {"synonyms": checked_synonyms(groups)}, is_long=True)

    def sync(self, *sources: object, **options: object) -> NoReturn:
        raise AccessError("no request can name a server's files; run salton index beside it")

    def reembed(self, model: object = None, **options: object) -> NoReturn:
        raise AccessError("no request can load a model; run salton reembed beside the server")

    def close(self) -> None:
        self._http.close()

    def __len__(self) -> int:
        return int(self._call("GET", "/count")["documents"])

    def __iter__(self) -> Iterator[StoredDocument]:
        return self.documents()

    def __deepcopy__(self, memo: object) -> Self:
        """Copies share the connection, so that scikit-learn can clone what holds `analyze`."""
        return self

    def __bool__(self) -> bool:
        return True

    def __contains__(self, id: str) -> bool:
        return self.get(id) is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<salton.Client of {self.path}>"

    def _pages(self, page: dict[str, Any], body: dict[str, Any]) -> Iterator[StoredDocument]:
        while True:
            for members in page["documents"]:
                own, vector = Document.from_dict(members, wire.untagged), members.get("vector")
                vector = vector and np.array(vector, np.float32)
                yield StoredDocument(
                    own.id, own.title, own.text, own.fields, own.location, vector=vector
                )
            if page["next"] is None:
                return
            page = self._call("POST", "/documents/list", body | {"after": page["next"]})

    def _change(self, change: dict[str, Any]) -> int | None:
        if (waiting := self._batches.current()) is not None:
            waiting.append(change)
            return None
        return int(self._call("POST", "/changes", {"changes": [change]}, is_long=True)["counts"][0])

    def _learn(self, path: str, queries: Any, qrels: Any, options: dict[str, Any]) -> Any:
        from salton.evaluation.inputs.judgements import read_judgements
        from salton.evaluation.options import LabelOptions

        local = "encoding", "delimiter", "sheet", "progress", "fingerprints"
        reading = {name: options.pop(name, None) for name in local}
        body = {"vectors": _spelt(options.pop("vectors", None)), **wire.tagged(options)}
        if queries is not None or qrels is not None:
            settings = options_from(LabelOptions, reading)
            found = read_judgements(SearchTarget.of(self), queries, qrels, settings)
            body |= {"queries": found.texts, "qrels": found.qrels}
            body["fingerprints"] = found.document_fingerprints
        return self._call("POST", path, body, is_long=True)

    def _call(self, method: str, path: str, body: Any = None, is_long: bool = False) -> Any:
        return self._read(self._send(method, path, body, is_long))

    def _send(self, method: str, path: str, body: Any, is_long: bool = False) -> httpx2.Response:
        """A long call, such as one that embeds, is waited for without a limit."""
        if self._http.is_closed:
            raise StorageError(f"{self.path} is closed; open it again")
        content = json.dumps(body or {}).encode() if method == "POST" else None
        deadline = time.monotonic() + self._timeout
        wait = None if is_long else min(max(self._timeout, 1), threading.TIMEOUT_MAX)
        timeout = httpx2.Timeout(wait, connect=_CONNECT_SECONDS)
        while True:
            try:
                response = self._http.request(method, path, content=content, timeout=timeout)
            except httpx2.HTTPError as error:
                raise ServerError(
                    f"no answer from {self.path} ({error or type(error).__name__}); check that "
                    "salton serve runs there"
                ) from error
            pause = response.headers.get("retry-after", "")
            is_busy = response.status_code == 503 and pause.isdecimal()
            if not is_busy or time.monotonic() + int(pause) > deadline:
                return response
            time.sleep(int(pause))

    def _read(self, response: httpx2.Response) -> Any:
        try:
            answer = response.json()
            if response.is_success:
                return answer
            refusal = wire.error_from_dict(answer)
        except (KeyError, TypeError, ValueError):
            refusal = ServerError(
                f"{self.path} answered {response.status_code}, not as Salton does; check the URL"
            )
        raise refusal


def _text(query: object) -> str | None:
    """JSON has no place for half a character, and no term has one."""
    return None if query is None else texts_of([query])[0].encode(errors="replace").decode()  # type: ignore[list-item]


def _options(options: dict[str, Any], kind: type[Any] = SearchRequest) -> dict[str, Any]:
    request = options_from(kind, options)
    return {
        name: wire.tagged(getattr(request, name)) for name in options if options[name] is not None
    }


def _spelt(vectors: Vectors | None) -> dict[str, Any] | None:
    if vectors is None:
        return None
    rows = [real_array(row, lambda _: "a vector").tolist() for row in given_rows(vectors)]
    return {"model": vectors.model, "values": rows}


def _matrix(answer: dict[str, Any]) -> Array:
    return np.array(answer["vectors"], np.float32).reshape(-1, answer["dimensions"])


def _results(members: dict[str, Any], options: dict[str, Any]) -> Results:
    return Results.from_dict(members, wire.untagged, bool(options.get("highlight")))
