"""The one object that does the whole job."""

import logging
import os
import shutil
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from salton.api.analyzing import TextAnalyzer
from salton.api.info import info_of
from salton.api.learning import learning_target
from salton.api.streaming import Scan, stored_vectors
from salton.embedding.checkpoints import checkpoints_in
from salton.embedding.loader import ModelChoice, ModelLoader
from salton.errors import InputError, StorageError, TruncationWarning
from salton.evaluation.target import LearningTarget, SearchTarget
from salton.index.changes import Changes
from salton.index.directory import Directory
from salton.index.graph_policy import checked_recall
from salton.index.rows import as_id, ids_in
from salton.index.searchable import checked_searchable
from salton.index.snapshot import Snapshot, moves_of
from salton.ingest.writer import IndexWriter
from salton.kernels.arrays import Array
from salton.labelling.kept import KeptLabels
from salton.runtime.workers import Progress, Workers
from salton.search.fetching import OpenResults
from salton.search.scorers import Scorers
from salton.search.searcher import Searcher
from salton.types.context import Context
from salton.types.documents import Document
from salton.types.explanation import Explanation
from salton.types.labels import ExpectedGrade, Labels
from salton.types.options import options_from, texts_of
from salton.types.pairs import Pairs
from salton.types.request import PairsRequest, SearchRequest
from salton.types.results import Results
from salton.types.space import BY_LANGUAGE, DEFAULT_RECALL, Vectors, VectorSpace, default_model
from salton.types.stored import StoredDocument
from salton.types.sync_report import SyncReport
from salton.types.synonyms import checked_synonyms

if TYPE_CHECKING:
    from salton.evaluation.evaluating import Evaluation
    from salton.evaluation.learning.calibrating import CalibrationReport
    from salton.evaluation.learning.tuning import TuningReport


class Index:
    """An index is safe to share between threads. Each search sees the latest commit."""

    def __init__(
        self,
        path: Path,
        workers: Workers,
        device: str,
        reranker: str | None,
        timeout: float,
        progress: Progress | None = None,
        model: object = None,
    ) -> None:
        self.path = path
        self._workers = workers
        folder = Directory(path, workers, timeout, progress)
        self._opened: Directory | None = folder
        self._kept_labels: KeptLabels | None = KeptLabels(folder, timeout)
        self._models = ModelLoader(device, reranker, workers, partial(moves_of, path), model)
        self._timeout = timeout
        self._latest: Searcher | None = None
        self._open_results = OpenResults()
        self._discard: Callable[[], object] | None = None

    def add(
        self,
        documents: Any,
        vectors: Vectors | None = None,
        *,
        id: str | None = None,
        title: str | None = None,
        text: str | Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Add documents, replacing any with the same ids, in one commit. Returns their number.

        `documents` is an iterable of mappings with "id", "text", an optional "title" and any
        fields, or a pandas, Polars or Arrow table. `vectors` has one row for each. `id`, `title`
        and `text` name other columns for those; without a title or a text, they are picked.
        """
        with self._directory.writing() as transaction:
            writer = IndexWriter(transaction, self._models, progress)
            return writer.add_documents(
                documents, vectors, {"id": id, "title": title, "text": text}
            )

    def update(self, changes: Any, vectors: Vectors | None = None) -> int:
        """Change the given keys of documents, in one commit. None removes a field.

        `changes` is like the documents of `add`. Only a changed title or text is embedded, unless
        `vectors` has a new row for each change. Returns the number of documents.
        """
        with self._directory.writing() as transaction:
            if (checked := Changes.of(changes)) is None:
                return 0
            if transaction.snapshot.sources:  # A label on a numbered row follows its content.
                transaction.around_commit = self._labels.following
            IndexWriter(transaction, self._models, None).update(checked, vectors)
            return len(checked.values)

    def sync(
        self,
        *sources: str | os.PathLike[str],
        allow_empty: bool = False,
        forget: bool = False,
        searchable: Mapping[str, float] | None = None,
        ray: str | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> SyncReport:
        """Bring the index level with files and folders, in one commit; by default, with all it has.

        For `options`, see `SyncOptions`. A source keeps those that it was last given. With
        `forget`, the sources and their documents are dropped instead. `searchable` does what
        `set_searchable` does. `ray` is the address of a cluster that reads and embeds, or "local".
        """
        for source in sources:
            if not isinstance(source, str | os.PathLike):
                raise InputError(f"sync takes paths, each as an argument; not {source!r}")
        elsewhere, weights = None, checked_searchable(searchable)
        if ray is not None:
            from salton.ingest.ray_pipeline import read_on_ray

            elsewhere = partial(read_on_ray, ray)
        with self._directory.writing() as transaction:
            transaction.around_commit = self._labels.following
            writer = IndexWriter(transaction, self._models, progress)
            new_fields = set(weights or ()) - set(transaction.snapshot.weights)
            transaction.choose_searchable(weights or transaction.snapshot.searchable.chosen)
            report = writer.sync(sources, options, allow_empty, forget, elsewhere)
            transaction.require_text_in(new_fields)
            return report

    def delete(
        self, ids: Iterable[str] | None = None, *, where: str | None = None, params: Any = None
    ) -> int:
        """Delete by id or by filter. Returns how many documents that removed."""
        if (ids is None) == (where is None):
            raise InputError("delete takes either ids or where=")
        with self._directory.writing() as transaction:
            if ids is not None:
                return transaction.delete_ids(ids_in(ids))
            from salton.query.filters import filter_mask, filter_notes

            where = options_from(SearchRequest, {"where": where}).where or ""
            for note in filter_notes(transaction.snapshot, where, params):
                logging.getLogger("salton").warning("salton: %s", note)
            return transaction.delete_mask(filter_mask(transaction.snapshot, where, params))

    @contextmanager
    def batch(self) -> Iterator[Self]:
        """Commit the block's changes at once, or none if it raises. No other task joins it."""
        with self._directory.writing():
            yield self

    def compact(self) -> None:
        """Drop deleted documents from the disk, join small segments, and forget unfinished runs."""
        with self._directory.writing() as transaction:
            transaction.compact()
            transaction.spent.update(checkpoints_in(self.path))

    def reembed(
        self,
        model: ModelChoice = BY_LANGUAGE,
        *,
        progress: Progress | None = None,
        **model_options: Any,
    ) -> None:
        """Move every document to another model, or to none. Searches go on with the old one.

        With the model that the index has, the settings that are not given stay as they are.
        """
        if model == BY_LANGUAGE:
            model = default_model(self._directory.analyzer.language)
        space = self._models.next_space(self.space, model, model_options)
        with self._directory.writing() as transaction:
            IndexWriter(transaction, self._models, progress).reembed(space)

    def approximate(self, recall: float | None = DEFAULT_RECALL) -> None:
        """From now on, search vectors by graphs tuned to this recall; with None, exactly."""
        recall = checked_recall(recall)
        with self._directory.writing() as transaction:
            transaction.set_recall(recall)

    def set_searchable(self, searchable: Mapping[str, float] | None) -> None:
        """From now on, search these fields with these weights; with None, the default ones.

        Nothing is embedded again, and a change of weights alone rewrites no segment.
        """
        weights = checked_searchable(searchable)
        with self._directory.writing() as transaction:
            transaction.require_text_in(set(weights or ()) - set(transaction.snapshot.weights))
            transaction.choose_searchable(weights)

    def set_synonyms(self, groups: Iterable[Iterable[str]] | None) -> None:
        """From now on, each member of a group also finds the others. No segment is rewritten."""
        checked = checked_synonyms(groups)
        with self._directory.writing() as transaction:
            transaction.set_synonyms(checked)

    def search(
        self, query: str | None = None, *, vector: Vectors | None = None, **options: Any
    ) -> Results:
        """Returns the best documents for a text, a vector, or both; without them, it browses.

        For `options`, see `SearchRequest`.
        """
        found = self._searcher().search(None if query is None else [query], vector, options)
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
        """Returns what `search` gives for each query, using every thread."""
        texts = None if queries is None else texts_of(queries)
        return self._searcher().search(texts, vectors, options)

    def context(
        self, query: str | None = None, *, vector: Vectors | None = None, **options: Any
    ) -> Context:
        """Returns the text that best answers a question, with citations.

        For `options`, see `ContextBudget` and `SearchRequest`. `count_tokens` may be a function.
        """
        return self._searcher().context(query, vector, options)

    def around(self, id: str, **options: Any) -> Context:
        """Returns a hit with the text before and after it. See `AroundRequest`."""
        return self._searcher().around(as_id(id), options)

    def suggest(self, text: str, k: int | None = None, **options: Any) -> list[str]:
        """Returns the text with likely ends for its last word, best first. See `SuggestRequest`."""
        return self._searcher().suggest(texts_of([text])[0], options | {"k": k})

    def explain(
        self, query: str | None, id: str, *, vector: Vectors | None = None, **options: Any
    ) -> Explanation:
        """Takes a document's score in a search apart. If it is not a hit, this also says why."""
        return self._searcher().explain(query, vector, as_id(id), options)

    def similar(self, id: str, **options: Any) -> Results:
        """Returns the documents most like this one. Without vectors, it compares them by tfidf."""
        return self._searcher().similar(as_id(id), options)

    def pairs(self, min_score: float | None = None, **options: Any) -> Pairs:
        """Returns the pairs that reach a score, or each document's k nearest.

        See `PairsRequest`.
        """
        from salton.search.pairs import find_pairs

        request = options_from(PairsRequest, options | {"min_score": min_score})
        return find_pairs(self._searcher().scorers, request)

    def evaluate(self, queries: Any = None, qrels: Any = None, **options: Any) -> "Evaluation":
        """Measure rankings against labelled queries; by default, those kept with the index."""
        from salton.evaluation.evaluating import evaluate

        return evaluate(SearchTarget.of(self), queries, qrels, options)

    def calibrate(
        self, queries: Any = None, qrels: Any = None, **options: Any
    ) -> "CalibrationReport":
        """Fit and keep a probability of relevance, and the cut-off that `abstain` uses."""
        from salton.evaluation.learning.calibrating import calibrate

        return calibrate(self._learning_target(), queries, qrels, options)

    def tune(self, queries: Any = None, qrels: Any = None, **options: Any) -> "TuningReport":
        """Pick a mode's settings by cross-validation, and keep them if they gain."""
        from salton.evaluation.learning.tuning import tune

        return tune(self._learning_target(), queries, qrels, options)

    def unlearn(self) -> None:
        """Forget what `tune` and `calibrate` have saved. The labels stay."""
        with self._directory.writing() as transaction:
            for name in transaction.snapshot.learned:
                transaction.learn(name, None)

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
        """Keep a judgement: 0 is not relevant, more is more so, and None withdraws it.

        It is refused if the label is no longer the `expected` one, or if the id no longer has the
        text of the document that was `seen`. `stale` withdraws only the id's stale label.
        """
        self._labels.judge(query, as_id(id), grade, expected, seen, stale)

    def label_unanswerable(self, query: str, unanswerable: bool = True) -> None:
        """Keep, or withdraw, the judgement that no document answers a query."""
        self._labels.mark_unanswerable(query, unanswerable)

    def labels(self, query: str | None = None) -> Labels:
        """Returns the labels that the index keeps: all, or those of one query."""
        return self._labels.read(query)

    def get(self, id: str) -> Document | None:
        return self._directory.latest().get(as_id(id))

    def documents(self, *, vectors: bool = False, **filters: Any) -> Iterator[StoredDocument]:
        """Streams the documents of the latest commit that pass the filters. See `Filters`."""
        return self._scan(filters, vectors).documents()

    def vectors(self, ids: Iterable[str]) -> Array:
        """Returns each document's stored unit vector; of several passages, their mean direction."""
        return stored_vectors(self._searcher().scorers, ids_in(ids))

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        vectors: bool = False,
        overwrite: bool = False,
        **filters: Any,
    ) -> int:
        """Write `documents` to a JSON Lines, CSV or Parquet file. Returns their number."""
        from salton.api.exporting import export_scan

        return export_scan(self._scan(filters, vectors), self.path, path, format, overwrite)

    @property
    def analyze(self) -> Callable[[str], list[str]]:
        """A function from a text to the terms that get scored. It outlives the index."""
        return TextAnalyzer(self._directory.latest().analysis, self._directory.analyzer)

    def embed(self, texts: Iterable[str], role: str = "document") -> Array:
        """Returns one unit vector for each text, as a "document" or as a "query"."""
        vectors, notes = self._embedded(texts, role)
        for note in notes:
            warnings.warn(note, TruncationWarning, stacklevel=2)
        return vectors

    @property
    def space(self) -> VectorSpace | None:
        """The identity of the index's vectors, if it has any."""
        return self._directory.latest().space

    def info(self) -> dict[str, Any]:
        return info_of(self.path, self._directory.latest())

    def verify(self) -> int:
        """Check the whole index, or raise `DamagedIndexError`. Returns the bytes checked."""
        self.labels()
        return self._directory.verify()

    def _make_temporary(self) -> None:
        """Have the folder removed when this object is closed or dropped."""
        self._discard = weakref.finalize(self, _remove_temporary, self.path, os.getpid())

    def close(self) -> None:
        """Release files, threads and memory. Results that are still held stay readable."""
        self._opened = self._latest = self._kept_labels = None
        self._models.release()
        self._workers.close()
        self._open_results.detach()
        if self._discard:
            self._discard()

    def __len__(self) -> int:
        return self._directory.latest().count

    def __iter__(self) -> Iterator[StoredDocument]:
        return self.documents()

    def __bool__(self) -> bool:
        return True

    def __contains__(self, id: str) -> bool:
        return self._directory.latest().find(as_id(id)) is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<salton.Index at {self.path}>"

    @property
    def _directory(self) -> Directory:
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
        return self._models.whole_texts(self.space, texts_of(texts), role)

    def _learn(self, name: str, value: object) -> None:
        with self._directory.writing() as transaction:
            transaction.learn(name, value)

    def _scorers(self, snapshot: Snapshot) -> Scorers:
        earlier = self._latest.scorers if self._latest else None
        return Scorers(snapshot, self._directory.analyzer, self._workers, earlier)

    def _scan(self, filters: Mapping[str, Any], with_vectors: bool) -> Scan:
        return Scan.of(self._searcher().scorers, filters, with_vectors)

    def _searcher(self) -> Searcher:
        snapshot, searcher = self._directory.latest(), self._latest
        if searcher is None or searcher.snapshot is not snapshot:
            scorers = self._scorers(snapshot)
            searcher = self._latest = Searcher(scorers, self._models, self._open_results)
        return searcher

    def _learning_target(self) -> LearningTarget:
        return learning_target(self.path, self._searcher(), self.labels, self._learn)


def _remove_temporary(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not remove its parent's folder.
        shutil.rmtree(folder, ignore_errors=True)
