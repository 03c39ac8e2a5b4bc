"""An index as a LangChain vector store, and as a retriever."""

import uuid
from collections.abc import Iterable, Sequence
from typing import Any, Self

from salton.api.opening import create
from salton.api.protocol import SearchIndex
from salton.embedding.encoders.fingerprints import are_one_model, fingerprinted_name
from salton.errors import InputError, missing_extra
from salton.integrations.metadata import (
    around_options,
    filter_for,
    has_budget,
    id_of,
    metadata_of,
    metadata_of_passage,
    row_of,
)
from salton.types.context import Context
from salton.types.hits import Hit
from salton.types.request import VECTOR_MODES
from salton.types.results import Results
from salton.types.space import BY_LANGUAGE, Vectors

try:
    from langchain_core.documents import Document
    from langchain_core.embeddings import Embeddings
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
    from langchain_core.vectorstores import VectorStore
    from pydantic import ConfigDict, Field, PrivateAttr, SkipValidation
except ImportError as error:
    raise missing_extra("Salton for LangChain", "langchain") from error

Scored = list[tuple[Document, float]]


class SaltonVectorStore(VectorStore):
    """Without `embedding`, the index's own model is used. `model` names that of `embedding`.

    Searches are dense, and take `filter` and the options of `SearchRequest`.
    """

    def __init__(
        self, index: SearchIndex, embedding: Embeddings | None = None, *, model: str | None = None
    ) -> None:
        if model is not None and embedding is None:
            raise InputError("model names the model of embedding; give both, or neither")
        self.index, self._embedding, self._model = index, embedding, model

    @property
    def embeddings(self) -> Embeddings | None:
        return self._embedding

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        index: SearchIndex | None = None,
        **kwargs: Any,
    ) -> Self:
        """Adds the texts to `index`, or else to a temporary one."""
        index = index or create(model=BY_LANGUAGE if embedding is None else None)
        store = cls(index, embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: Sequence[str | None] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """Adds in one commit.

        Other arguments, such as the indexing API's `batch_size`, are ignored.
        """
        texts = list(texts)
        chosen = [str(uuid.uuid4()) if id is None else id for id in ids or [None] * len(texts)]
        metadatas = metadatas or [{}] * len(texts)
        if not len(texts) == len(chosen) == len(metadatas):
            raise InputError(
                f"{len(texts):,} texts came with {len(chosen):,} ids and {len(metadatas):,} "
                "metadatas; give one of each for each text"
            )
        rows, vectors = list(map(row_of, chosen, texts, metadatas)), None
        if rows and self._embedding is not None:
            # This comes first, so that a refusal precedes the work of embedding.
            model = self._model_name()
            vectors = Vectors(self._embedding.embed_documents(texts), model)
        self.index.add(rows, vectors)
        return chosen

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Deletes by ids, `filter` or `where`.

        With no argument it deletes all, as LangChain defines.
        """
        everything = ids is None and not kwargs
        self.index.delete(
            ids, **({"where": "id IS NOT NULL"} if everything else _with_where(kwargs))
        )
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        found = filter(None, map(self.index.get, dict.fromkeys(ids)))
        return [Document(d.text, id=d.id, metadata=metadata_of(d, d.location)) for d in found]

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return list(map(_document_of, self._similar(query, k, kwargs)))

    def similarity_search_with_score(self, query: str, k: int = 4, **kwargs: Any) -> Scored:
        """Gives each hit the mode's own score, by default the cosine. Higher is better."""
        return [(_document_of(hit), hit.score) for hit in self._similar(query, k, kwargs)]

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        if not len(self.index):
            return []
        vector = Vectors(embedding, self._model_name())
        return list(map(_document_of, self.index.search(vector=vector, k=k, **_with_where(kwargs))))

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        return self.similarity_search(query, k, **_diverse(k, fetch_k, lambda_mult), **kwargs)

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        options = _diverse(k, fetch_k, lambda_mult)
        return self.similarity_search_by_vector(embedding, k, **options, **kwargs)

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> Scored:
        results = self._similar(query, k, kwargs)
        if results.score_range[1] != 1:
            raise InputError(
                f"relevance scores run from 0 to 1, and the {results.score_name} does not; use "
                "similarity_search_with_score, or min_score"
            )
        return [(_document_of(hit), min(max(hit.score, 0.0), 1.0)) for hit in results]

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> Scored:
        search = self._similarity_search_with_relevance_scores
        return await run_in_executor(None, search, query, k, **kwargs)

    def _similar(self, query: str, k: int, options: dict[str, Any]) -> Results:
        return self._search(query, {"mode": "dense", "k": k} | options)

    def _search(self, query: str, options: dict[str, Any]) -> Results:
        return self.index.search(query, **self._arguments(query, options))

    def _arguments(self, query: str, options: dict[str, Any]) -> dict[str, Any]:
        vector, uses_vector = None, options.get("mode") in (None, *VECTOR_MODES)
        if self._embedding is not None and uses_vector and len(self.index):
            vector = Vectors(self._embedding.embed_query(query), self._model_name())
        return {"vector": vector, **_with_where(options)}

    def _model_name(self) -> str:
        space, embedding = self.index.space, self._embedding
        if embedding is None:
            if space is None:
                raise InputError("this index has no vectors; use a keyword mode, or reembed it")
            return space.model
        if self._model is None:
            self._model = fingerprinted_name(embedding)
        if space is None:
            return self._model
        if not are_one_model(self._model, space.model):
            space.require(Vectors((), self._model))
        return space.model


class SaltonRetriever(BaseRetriever):
    """It searches in the index's default mode. `search_kwargs` and `invoke` take search options.

    With `characters` or `tokens` among them, it returns the passages of a context.
    """

    model_config = ConfigDict(extra="forbid")  # A stray mode="bm25" would otherwise be ignored.

    index: SkipValidation[SearchIndex] = Field(frozen=True)
    embedding: Embeddings | None = Field(default=None, frozen=True)
    model: str | None = Field(default=None, frozen=True)
    k: int = 4
    search_kwargs: dict[str, Any] = Field(default_factory=dict)
    _store: SaltonVectorStore = PrivateAttr()

    def model_post_init(self, context: object) -> None:
        self._store = SaltonVectorStore(self.index, self.embedding, model=self.model)

    def around(self, document: Document, **options: Any) -> list[Document]:
        """Returns a document with the text before and after it. See `AroundRequest`."""
        span = around_options(document.id, document.metadata, self.search_kwargs)
        return _passages_of(self.index.around(**span | options))

    def _get_relevant_documents(
        self, query: str, *, run_manager: object, **kwargs: Any
    ) -> list[Document]:
        if has_budget(options := self.search_kwargs | kwargs):
            return _passages_of(self.index.context(query, **self._store._arguments(query, options)))
        results = self._store._search(query, {"k": self.k} | options)
        return [_document_of(hit, **_scoring_of(hit, results)) for hit in results]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: object, **kwargs: Any
    ) -> list[Document]:
        search = self._get_relevant_documents
        return await run_in_executor(None, search, query, run_manager=run_manager, **kwargs)


def _document_of(hit: Hit, **more: object) -> Document:
    return Document(hit.text, id=hit.id, metadata=metadata_of(hit.document, hit.location) | more)


def _passages_of(context: Context) -> list[Document]:
    return [
        Document(p.text, id=id_of(p), metadata=metadata_of_passage(p)) for p in context.passages
    ]


def _scoring_of(hit: Hit, results: Results) -> dict[str, Any]:
    scoring = {"_score": hit.score, "_score_name": results.score_name}
    chance = {} if hit.probability is None else {"_probability": hit.probability}
    corrected = {"_corrected": results.corrected} if results.corrected else {}
    return scoring | chance | corrected | {"_passage": hit.passage._asdict()}


def _with_where(options: dict[str, Any]) -> dict[str, Any]:
    rest = {name: value for name, value in options.items() if name != "filter"}
    if not options.get("filter"):
        return rest
    if rest.get("where") is not None:
        raise InputError("give either filter or where")
    return rest | filter_for(options["filter"])


def _diverse(k: int, fetch_k: int, lambda_mult: float) -> dict[str, Any]:
    return {"diversity": 1 - lambda_mult, "depth": max(k, fetch_k)}
