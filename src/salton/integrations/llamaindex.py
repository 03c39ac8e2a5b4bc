"""An index as a LlamaIndex retriever."""

import asyncio
import logging
from typing import Any

from salton.api.protocol import SearchIndex
from salton.errors import missing_extra
from salton.integrations.metadata import (
    around_options,
    has_budget,
    id_of,
    metadata_of,
    metadata_of_passage,
)
from salton.types.context import Context, ContextPassage
from salton.types.hits import Hit
from salton.types.options import options_from
from salton.types.request import VECTOR_MODES, SearchRequest, split_context_options
from salton.types.space import Vectors

try:
    from llama_index.core.base.base_retriever import BaseRetriever
    from llama_index.core.base.embeddings.base import BaseEmbedding
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
except ImportError as error:
    raise missing_extra("Salton for LlamaIndex", "llamaindex") from error


class SaltonRetriever(BaseRetriever):
    """For `options`, see `SearchRequest`. With `characters` or `tokens`, it gives a context.

    `embed_model` is for an index of your own vectors, stored under its `model_name`. A query
    bundle's embedding is not used, since it does not name its model.
    """

    def __init__(
        self,
        index: SearchIndex,
        *,
        embed_model: BaseEmbedding | None = None,
        callback_manager: CallbackManager | None = None,
        **options: Any,
    ) -> None:
        super().__init__(callback_manager)
        searching = split_context_options(options)[1] if has_budget(options) else options
        uses_vector = options_from(SearchRequest, searching).mode in (None, *VECTOR_MODES)
        self._index, self._options = index, options
        self._embed_model = embed_model if uses_vector else None

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        query, vector = query_bundle.query_str, None
        if (model := self._embed_model) and query_bundle.embedding_strs and len(self._index):
            values = model.get_agg_embedding_from_queries(query_bundle.embedding_strs)
            vector = Vectors(values, model.model_name)
        find = self._index.context if has_budget(self._options) else self._index.search
        results = find(query, vector=vector, **self._options)
        if results.corrected:  # A node's metadata must not vary with the query, so it is logged.
            logging.getLogger("salton").info("salton: searched for %r", results.corrected)
        return list(map(_node_of, results.passages if isinstance(results, Context) else results))

    def around(self, node: NodeWithScore, **options: Any) -> list[NodeWithScore]:
        """Returns a node with the text before and after it. See `AroundRequest`."""
        span = around_options(node.node_id, node.metadata, self._options)
        context = self._index.around(**span | options)
        return list(map(_node_of, context.passages))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node_of(hit: Hit | ContextPassage) -> NodeWithScore:
    # A node's hash covers its metadata, and fusion merges by it: nothing may vary with the query.
    if isinstance(hit, Hit):
        id, metadata = hit.id, metadata_of(hit.document, hit.document.location)
    else:
        id, metadata = id_of(hit), metadata_of_passage(hit)
    node = TextNode(
        id_=id,
        text=hit.text,
        metadata=metadata,
        excluded_llm_metadata_keys=["_location", "_span"],
        excluded_embed_metadata_keys=["_location", "_span"],
    )
    return NodeWithScore(node=node, score=hit.score)
