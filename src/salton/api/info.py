"""What `Index.info` tells of a commit."""

import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

from salton.index.graph_policy import approximation_of
from salton.index.ledger import Ledger
from salton.index.snapshot import Snapshot
from salton.types.location import BY_HAND, UNTITLED


def info_of(path: Path, snapshot: Snapshot) -> dict[str, Any]:
    ledger = Ledger.of(snapshot)
    return {
        "path": str(path),
        "format": snapshot.format,
        "corpus_version": snapshot.corpus_version,
        "documents": snapshot.count,
        "deleted": snapshot.bases[-1] - snapshot.count,
        "passages": sum(reader.passage_count for reader in snapshot.readers),
        "shards": snapshot.shards,
        "segments": len(snapshot.readers),
        "bytes": sum(reader.segment.file.size for reader in snapshot.readers)
        + sum(graph.size for graph in snapshot.graphs),
        "fields": {
            name: list(kinds)
            for name, kinds in snapshot.fields.items()
            if name not in (UNTITLED, BY_HAND)
        },
        "searchable": dict(snapshot.weights),
        "synonyms": list(map(list, snapshot.synonyms)),
        "quantized": snapshot.is_quantized(snapshot.space),
        "sources": list(ledger.roots),
        "ids_are_row_numbers": any(f.is_numbered and not f.prefix for f in ledger.files.values()),
        "analyzer": asdict(snapshot.analysis) | {"stop_words": list(snapshot.analysis.stop_words)},
        "model": snapshot.space and asdict(snapshot.space),
        "approximate": snapshot.recall and approximation_of(snapshot),
        "learned": copy.deepcopy(dict(snapshot.learned)),
    }
