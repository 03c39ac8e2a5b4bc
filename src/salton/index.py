"""The one object that does the whole job."""

import copy
import logging
import os
import shutil
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from salton.arrays import Array
from salton.documents import Document
from salton.embedding.embedder import Embedder, space_for
from salton.errors import InputError, StorageError, TruncationWarning
from salton.explanation import Explanation
from salton.labelling.kept import KeptLabels
from salton.labels import Labels
from salton.location import UNTITLED
from salton.options import options_from, texts_of
from salton.pairs import Pairs
from salton.querying import Querying
from salton.ranking.columns import Columns
from salton.ranking.contents import Readers
from salton.ranking.searcher import Searcher
from salton.ranking.shard import Shard
from salton.request import PairsRequest, SearchRequest
from salton.results import Results
from salton.space import DEFAULT_MODEL, DEFAULT_RECALL, Vectors, VectorSpace
from salton.store.checkpoints import checkpoints_in
from salton.store.covering import approximation_of, checked_recall
from salton.store.folder import Folder
from salton.store.manifest import FORMAT
from salton.store.rows import as_id, ids_in, tables_of
from salton.store.snapshot import Snapshot, moves_of
from salton.sync.ledger import Ledger
from salton.sync.report import SyncReport
from salton.workers import Workers
from salton.writing import Progress, Writing

if TYPE_CHECKING:
    from salton.evaluation.calibrating import CalibrationReport
    from salton.evaluation.evaluating import Evaluation
    from salton.evaluation.tuning import TuningReport


class Index:
    """Safe to share between threads. Each search sees the latest commit, whoever made it."""

    def __init__(
        self, path: Path, workers: Workers, device: str, reranker: str | None, timeout: float
    ) -> None:
        self.path = path
        self._workers = workers
        folder = Folder(path, workers, timeout)
        self._opened: Folder | None = folder
        self._kept_labels: KeptLabels | None = KeptLabels(folder, timeout)
        self._embedder = Embedder(device, reranker, workers, partial(moves_of, path))
        self._timeout = timeout
        self._latest: Querying | None = None
        self._readers = Readers()
        self._discard: Callable[[], object] | None = None

    def add(
        self, documents: Any, vectors: Vectors | None = None, *, progress: Progress | None = None
    ) -> int:
        """Add documents, replacing any with the same ids, in one commit. Returns their number.

        `documents` is an iterable of mappings with "id", "text", an optional "title" and any
        fields, or a pandas, Polars or Arrow table. `vectors` has one row for each.
        """
        total = len(documents) if isinstance(documents, Sized) else None
        with self._folder.writing() as transaction:
            writing = Writing(transaction, self._embedder, progress)
            return writing.add(tables_of(documents), vectors, total)

    def sync(
        self,
        *sources: str | os.PathLike[str],
        allow_empty: bool = False,
        forget: bool = False,
        ray: str | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> SyncReport:
        """Bring the index level with files and folders, in one commit; by default, with all it has.

        For `options`, see `SyncOptions`. A source keeps those that it was last given. With
        `forget`, the sources and their documents are dropped instead. `ray` is the address of a
        cluster that reads and embeds, or "local".
        """
        for source in sources:
            if not isinstance(source, str | os.PathLike):
                raise InputError(f"sync takes paths, each as an argument; not {source!r}")
        elsewhere = None
        if ray is not None:
            from salton.cluster.building import read_on_ray

            elsewhere = partial(read_on_ray, ray)
        with self._folder.writing() as transaction:
            transaction.around_commit = self._labels.following
            writing = Writing(transaction, self._embedder, progress)
            return writing.sync(sources, options, allow_empty, forget, elsewhere)

    def delete(
        self, ids: Iterable[str] | None = None, *, where: str | None = None, params: Any = None
    ) -> int:
        """Delete by id or by filter. Returns how many documents that removed."""
        if (ids is None) == (where is None):
            raise InputError("delete takes either ids or where=")
        with self._folder.writing() as transaction:
            if ids is not None:
                return transaction.delete_ids(ids_in(ids))
            from salton.ranking.filters import filter_mask, filter_notes

            where = options_from(SearchRequest, {"where": where}).where or ""
            columns = Columns(transaction.snapshot)
            for note in filter_notes(columns, where, params):
                logging.getLogger("salton").warning("salton: %s", note)
            return transaction.delete_mask(filter_mask(columns, where, params))

    @contextmanager
    def batch(self) -> Iterator[Self]:
        """Commit the block's changes at once, or none if it raises. No other task joins it."""
        with self._folder.writing():
            yield self

    def compact(self) -> None:
        """Drop deleted documents from the disk, join small segments, and forget unfinished runs."""
        with self._folder.writing() as transaction:
            transaction.compact()
            transaction.spent.update(checkpoints_in(self.path))

    def reembed(
        self,
        model: str | os.PathLike[str] | None = DEFAULT_MODEL,
        *,
        progress: Progress | None = None,
        **model_options: Any,
    ) -> None:
        """Move every document to another model, or to none. Searches go on with the old one.

        With the model that the index has, the settings that are not given stay as they are.
        """
        if (now := self.space) and now.built_in:
            own = self._embedder.present_name(now)
            if model in (now.model, Path(now.model), own, Path(own)):
                model, model_options = own, now.options_with(model_options)
        space = space_for(model, model_options, self._embedder.device)
        with self._folder.writing() as transaction:
            Writing(transaction, self._embedder, progress).reembed(space)

    def approximate(self, recall: float | None = DEFAULT_RECALL) -> None:
        """From now on, search vectors by graphs tuned to this recall; with None, exactly."""
        recall = checked_recall(recall)
        with self._folder.writing() as transaction:
            transaction.set_recall(recall)

    def search(
        self, query: str | None = None, *, vector: Vectors | None = None, **options: Any
    ) -> Results:
        """The best documents for a text, a vector, or both. For `options`, see `SearchRequest`."""
        querying = self._querying()
        if (results := querying.by_lane(query, vector, options)) is not None:
            return results
        found = querying.search(None if query is None else [query], vector, options)
        if len(found) != 1:
            raise InputError(f"search takes one vector; for these {len(found):,}, use search_many")
        return found[0]

    def search_many(
        self,
        queries: Iterable[str] | None = None,
        *,
        vectors: Vectors | None = None,
        **options: Any,
    ) -> list[Results]:
        """What `search` gives for each query, using every thread."""
        texts = None if queries is None else texts_of(queries)
        return self._querying().search(texts, vectors, options)

    def explain(
        self, query: str | None, id: str, *, vector: Vectors | None = None, **options: Any
    ) -> Explanation:
        """A document's score in a search, taken apart; and why, if it is not among the hits."""
        return self._querying().explain(query, vector, as_id(id), options)

    def similar(self, id: str, **options: Any) -> Results:
        """The documents most like this one: by dense, or without vectors by tfidf."""
        return self._querying().similar(as_id(id), options)

    def pairs(self, min_score: float | None = None, **options: Any) -> Pairs:
        """All pairs of documents that reach a score, or each one's k nearest: `PairsRequest`."""
        from salton.ranking.pairing import find_pairs

        request = options_from(PairsRequest, options | {"min_score": min_score})
        return find_pairs(self._querying().searcher.shard, request)

    def evaluate(self, queries: Any = None, qrels: Any = None, **options: Any) -> "Evaluation":
        """Measure rankings against labelled queries; by default, those kept with the index."""
        from salton.evaluation.evaluating import evaluate

        return evaluate(self, queries, qrels, options)

    def calibrate(
        self, queries: Any = None, qrels: Any = None, **options: Any
    ) -> "CalibrationReport":
        """Fit and keep a probability of relevance, and the cut-off that `abstain` uses."""
        from salton.evaluation.calibrating import calibrate

        return calibrate(self, self._querying(), self._learn, queries, qrels, options)

    def tune(self, queries: Any = None, qrels: Any = None, **options: Any) -> "TuningReport":
        """Pick a mode's settings by cross-validation, and keep them if they gain."""
        from salton.evaluation.tuning import tune

        return tune(self, self._querying(), self._learn, queries, qrels, options)

    def unlearn(self) -> None:
        """Forget what `tune` and `calibrate` have saved. The labels stay."""
        with self._folder.writing() as transaction:
            for name in transaction.snapshot.learned:
                transaction.learn(name, None)

    def label(self, query: str, id: str, grade: int | None) -> None:
        """Keep a judgement: 0 is not relevant, more is more so, and None withdraws it."""
        self._labels.judge(query, as_id(id), grade)

    def label_unanswerable(self, query: str, unanswerable: bool = True) -> None:
        """Keep, or withdraw, the judgement that no document answers a query."""
        self._labels.mark_unanswerable(query, unanswerable)

    def labels(self) -> Labels:
        return self._labels.read()

    def get(self, id: str) -> Document | None:
        snapshot = self._folder.latest()
        doc = snapshot.find(as_id(id))
        return None if doc is None else snapshot.document(doc)

    def analyze(self, text: str) -> list[str]:
        """The terms that get scored."""
        return self._folder.analyzer.terms(*texts_of([text]))

    def embed(self, texts: Iterable[str], role: str = "document") -> Array:
        """One unit vector for each text, as a "document" or as a "query"."""
        vectors, notes = self._embedded(texts, role)
        for note in notes:
            warnings.warn(note, TruncationWarning, stacklevel=2)
        return vectors

    @property
    def space(self) -> VectorSpace | None:
        """The identity of the index's vectors, if it has any."""
        return self._folder.latest().space

    def info(self) -> dict[str, Any]:
        snapshot = self._folder.latest()
        return {
            "path": str(self.path),
            "format": FORMAT,
            "corpus_version": snapshot.corpus_version,
            "documents": snapshot.count,
            "deleted": snapshot.bases[-1] - snapshot.count,
            "passages": sum(part.passage_count for part in snapshot.parts),
            "shards": snapshot.shards,
            "segments": len(snapshot.parts),
            "bytes": sum(part.segment.file.size for part in snapshot.parts)
            + sum(graph.size for graph in snapshot.graphs),
            "fields": {
                name: list(kinds) for name, kinds in snapshot.fields.items() if name != UNTITLED
            },
            "sources": list(Ledger.of(snapshot).roots),
            "analyzer": asdict(snapshot.analysis)
            | {"stop_words": list(snapshot.analysis.stop_words)},
            "model": snapshot.space and asdict(snapshot.space),
            "approximate": snapshot.recall and approximation_of(snapshot),
            "learned": copy.deepcopy(dict(snapshot.learned)),
        }

    def verify(self) -> int:
        """Check the whole index, or raise `DamagedIndexError`. Returns the bytes checked."""
        self.labels()
        return self._folder.verify()

    def _make_temporary(self) -> None:
        """Have the folder removed when this object is closed or dropped."""
        self._discard = weakref.finalize(self, _remove_temporary, self.path, os.getpid())

    def close(self) -> None:
        """Release files, threads and memory. Results that are still held stay readable."""
        self._opened = self._latest = self._kept_labels = None
        self._embedder.release()
        self._workers.close()
        self._readers.detach()
        if self._discard:
            self._discard()

    def __len__(self) -> int:
        return self._folder.latest().count

    def __bool__(self) -> bool:
        return True

    def __contains__(self, id: str) -> bool:
        return self._folder.latest().find(as_id(id)) is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<salton.Index at {self.path}>"

    @property
    def _folder(self) -> Folder:
        if (folder := self._opened) is None:
            raise self._closed()
        return folder

    @property
    def _labels(self) -> KeptLabels:
        if (labels := self._kept_labels) is None:
            raise self._closed()
        return labels

    def _closed(self) -> StorageError:
        return StorageError(f"{self.path} is closed; open it again")

    def _embedded(self, texts: Iterable[str], role: str) -> tuple[Array, list[str]]:
        return self._embedder.whole_texts(self.space, texts_of(texts), role)

    def _learn(self, name: str, value: object) -> None:
        with self._folder.writing() as transaction:
            transaction.learn(name, value)

    def _shard(self, snapshot: Snapshot) -> Shard:
        return Shard(snapshot, self._folder.analyzer, self._workers)

    def _querying(self) -> Querying:
        folder, querying = self._folder, self._latest
        snapshot = folder.latest()
        if querying is None or querying.snapshot is not snapshot:
            searcher = Searcher(self._shard(snapshot), self._readers)
            querying = self._latest = Querying(searcher, self._embedder)
        return querying


def _remove_temporary(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # not in a forked child
        shutil.rmtree(folder, ignore_errors=True)
