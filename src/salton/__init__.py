"""Salton: a fast, honest search engine.

index = salton.create("papers.salton")
index.add([{"id": "a1", "title": "…", "text": "…"}])
index.search("covid GANs")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from salton.documents import Document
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
from salton.explanation import Explanation
from salton.hits import Hit, Passage
from salton.labels import Labels
from salton.location import Location
from salton.pairs import Pair, Pairs
from salton.request import PairsRequest, SearchRequest
from salton.results import Results
from salton.sources.options import SyncOptions
from salton.space import ModelOptions, Vectors, VectorSpace
from salton.sync.report import SyncReport

if TYPE_CHECKING:
    from salton.client import Client
    from salton.index import Index
    from salton.measures import cosine, dot, euclidean, jaccard
    from salton.opening import create, open

__version__ = "0.1.0"
__all__ = [
    "AccessError",
    "CalibrationError",
    "Client",
    "ClusterError",
    "DamagedIndexError",
    "Document",
    "Explanation",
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
    "Results",
    "SaltonError",
    "SearchRequest",
    "ServerError",
    "SourceError",
    "StorageError",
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


def __getattr__(name: str) -> Any:
    """The names that need NumPy, Arrow or Numba load on first use."""
    if name not in __all__:
        raise AttributeError(f"module 'salton' has no attribute {name!r}")
    homes = {"Client": "client", "Index": "index", "create": "opening", "open": "opening"}
    globals()[name] = getattr(import_module(f"salton.{homes.get(name, 'measures')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
