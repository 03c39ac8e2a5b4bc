"""Salton: a fast, honest search engine.

index = salton.create("papers.salton")
index.add([{"id": "a1", "title": "…", "text": "…"}])
index.search("covid GANs")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from salton.errors import (
    AccessError,
    CalibrationError,
    ClusterError,
    DamagedIndexError,
    InputError,
    LockTimeoutError,
    ModelError,
    QuerySyntaxError,
    SaltonError,
    ServerError,
    SourceError,
    StorageError,
    TruncationWarning,
    VectorSpaceError,
)
from salton.types.documents import Document
from salton.types.explanation import Explanation
from salton.types.hits import FieldMatch, Hit, Passage
from salton.types.labels import Labels
from salton.types.location import Location
from salton.types.pairs import Pair, Pairs
from salton.types.request import PairsRequest, SearchRequest
from salton.types.results import RangeCount, Results
from salton.types.space import ModelOptions, Vectors, VectorSpace
from salton.types.stored import StoredDocument
from salton.types.sync_options import SyncOptions
from salton.types.sync_report import SyncReport

if TYPE_CHECKING:
    from salton.api.client import Client
    from salton.api.index import Index
    from salton.api.measures import cosine, dot, euclidean, jaccard
    from salton.api.opening import create, open
    from salton.api.protocol import SearchIndex
    from salton.embedding.encoders.function import Embedder
    from salton.embedding.encoders.protocol import Encoder
    from salton.embedding.encoders.service import EmbeddingService
    from salton.types.context import Context, ContextPassage

__version__ = "0.1.0"
__all__ = [
    "AccessError",
    "CalibrationError",
    "Client",
    "ClusterError",
    "Context",
    "ContextPassage",
    "DamagedIndexError",
    "Document",
    "Embedder",
    "EmbeddingService",
    "Encoder",
    "Explanation",
    "FieldMatch",
    "Hit",
    "Index",
    "InputError",
    "Labels",
    "Location",
    "LockTimeoutError",
    "ModelError",
    "ModelOptions",
    "Pair",
    "Pairs",
    "PairsRequest",
    "Passage",
    "QuerySyntaxError",
    "RangeCount",
    "Results",
    "SaltonError",
    "SearchIndex",
    "SearchRequest",
    "ServerError",
    "SourceError",
    "StorageError",
    "StoredDocument",
    "SyncOptions",
    "SyncReport",
    "TruncationWarning",
    "VectorSpace",
    "VectorSpaceError",
    "Vectors",
    "cosine",
    "create",
    "dot",
    "euclidean",
    "jaccard",
    "open",
]
_HOMES = {
    "Client": "api.client",
    "Context": "types.context",
    "ContextPassage": "types.context",
    "Embedder": "embedding.encoders.function",
    "EmbeddingService": "embedding.encoders.service",
    "Encoder": "embedding.encoders.protocol",
    "Index": "api.index",
    "SearchIndex": "api.protocol",
    "create": "api.opening",
    "open": "api.opening",
}


def __getattr__(name: str) -> Any:
    """The names that need NumPy, Arrow or Numba load on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'salton' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"salton.{_HOMES.get(name, 'api.measures')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
