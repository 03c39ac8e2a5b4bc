"""The fields that sources give to all their documents, such as a tenant's name."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from salton.errors import SourceError
from salton.index.ledger import Ledger
from salton.store.relocation import ancestors


def tags_of(ledger: Ledger, path: str) -> dict[str, Any]:
    """A file has the tags of every source around it. Where two differ, the inner one's holds."""
    tags: dict[str, Any] = {}
    for root in filter(ledger.roots.__contains__, ancestors(path)):
        tags = (ledger.roots[root]["options"].get("fields") or {}) | tags
    return {name: tags[name] for name in sorted(tags) if tags[name] is not None}


def spelt(tags: Mapping[str, Any] | None) -> str:
    """Returns tags as the ledger keeps them. As text, 1 differs from true."""
    return json.dumps(tags, ensure_ascii=False) if tags else ""


def is_tagged(ledger: Ledger) -> bool:
    return any(source["options"].get("fields") for source in ledger.roots.values())


def mistagged(ledger: Ledger) -> list[str]:
    """Returns the files whose documents have other tags than their sources now give."""
    has_tags = is_tagged(ledger)
    return [
        path
        for path, entry in ledger.files.items()
        if entry.documents and entry.tags != (spelt(tags_of(ledger, path)) if has_tags else "")
    ]


def require_tags(ledger: Ledger, cure: str) -> None:
    for path in mistagged(ledger)[:1]:
        old, new = ledger.files[path].tags or "none", spelt(tags_of(ledger, path)) or "none"
        raise SourceError(f"{path} has the tags {old}, and its sources would give {new}; {cure}")


def retagging_notes(before: Ledger, after: Ledger) -> list[str]:
    changes = Counter(
        (entry.root, old.tags, entry.tags or "none")
        for path, entry in after.files.items()
        if (old := before.files.get(path)) and old.tags not in ("", entry.tags)
    )
    return [
        f"{root}: the tags of {count:,} of its files were {old}, and are now {new}"
        for (root, old, new), count in changes.items()
    ]
