"""Finds the source that a path names, following sources that have moved."""

import os
from collections.abc import Mapping
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from salton.errors import SourceError
from salton.index.ledger import Ledger
from salton.index.snapshot import Snapshot
from salton.ingest.tagging import spelt
from salton.ingest.takeover import has_moved_to
from salton.store.relocation import relocated
from salton.types.options import options_from
from salton.types.sync_options import SyncOptions

# Sources of another name are tried too while no more than this many are missing.
_MAX_RENAMED = 8


class Naming:
    """Keeps the ledger's sources at their real paths, and records what that moves."""

    def __init__(self, snapshot: Snapshot, ledger: Ledger) -> None:
        self._snapshot, self._ledger = snapshot, ledger
        self.moved_files: dict[str, str] = {}
        self.superseded: list[str] = []  # The ledger has the new paths of these files already.
        self.notes: list[str] = []
        self._links = {s["link"]: root for root, s in ledger.roots.items() if "link" in s}
        prefixes = {entry.prefix.partition("/")[0] for entry in ledger.files.values()}
        self._labels = {source["label"] for source in ledger.roots.values()} | prefixes

    def known_paths(self) -> list[str]:
        """Returns each source as it was last named, so that a link is followed anew."""
        return [
            source["link"] if os.path.lexists(source.get("link", "")) else root
            for root, source in self._ledger.roots.items()
        ]

    def find(self, path: Path) -> str:
        """Returns the source's key in the ledger, whether or not it is there."""
        return self._links.get(_spelling(path)) or str(path.resolve())

    def register(self, path: Path, tags: Mapping[str, Any] | None) -> str:
        """Makes an existing path a source, if it is not one, and returns its key."""
        spelling, root, roots = _spelling(path), str(path.resolve()), self._ledger.roots
        old = self._links.get(spelling)
        if old not in roots:
            old = None if root in roots else self._predecessor(root, tags)
        if old and old != root:
            self._move(old, root)
        source = roots.get(root) or {"label": self._new_label(spelling), "options": {}}
        source = {name: value for name, value in source.items() if name != "link"}
        roots[root] = source | ({"link": spelling} if spelling != root else {})
        return root

    @cached_property
    def _missing(self) -> list[str]:
        return [root for root in self._ledger.roots if not Path(root).exists()]

    def _predecessor(self, root: str, tags: Mapping[str, Any] | None) -> str | None:
        """Two tenants' folders may look alike, so a tagged source needs its tags given again."""
        roots, name = self._ledger.roots, os.sep + Path(root).name
        # In a copy of a project, the original's source can be named in place of the copy's.
        candidates = [self._snapshot.moves[root]] if root in self._snapshot.moves else []
        missing = [old for old in self._missing if old in roots]
        candidates += [old for old in missing if old.endswith(name)]
        candidates += missing if len(missing) <= _MAX_RENAMED else []
        for old in filter(roots.__contains__, dict.fromkeys(candidates)):
            options = options_from(SyncOptions, roots[old]["options"])
            files = [path for path in self._ledger.files_under(old) if self._is_read(path)]
            if options.fields and tags is not None and tags != options.fields:
                continue
            if not has_moved_to(self._snapshot, old, root, files, options):
                continue
            if options.fields and tags is None:
                raise SourceError(
                    f"{root} looks like the source that was at {old}, with the tags "
                    f"{spelt(options.fields)}; give those fields if it is, or others if it is not"
                )
            return old
        return None

    def _is_read(self, path: str) -> bool:
        return self._ledger.files[path].documents > 0

    def _move(self, old: str, new: str) -> None:
        roots, files, move = self._ledger.roots, self._ledger.files, {old: new}
        self.notes.append(f"{new} takes over the source that was at {old}")

        def moves_too(inner: str) -> bool:
            named = Path(roots[inner].get("link", inner))
            return not named.exists() or str(named.resolve()) == relocated(inner, move)

        alike = [root for root in roots if root.startswith(old)]
        moved = {root: there for root in alike if (there := relocated(root, move)) != root}
        moved = {root: there for root, there in moved.items() if root == old or moves_too(root)}
        for root, there in moved.items():
            roots.setdefault(there, roots.pop(root))
        for path in [path for path, entry in files.items() if entry.root in moved]:
            entry, there = files.pop(path), relocated(path, move)
            if there in files:
                self.superseded.append(path)
            else:
                files[there] = entry._replace(root=moved[entry.root], signature="")
                self.moved_files[path] = there

    def _new_label(self, spelling: str) -> str:
        name = Path(spelling).name
        labels = (name if number == 1 else f"{name}~{number}" for number in count(1))
        label = next(label for label in labels if label not in self._labels)
        self._labels.add(label)
        return label


def _spelling(path: Path) -> str:
    """Returns the absolute path with its links left in, as far as that leads to the same place."""
    real = os.path.realpath(path)
    # Only the shell's variable remembers a link by which the working folder was entered.
    for base in os.environ.get("PWD", ""), "":
        if os.path.realpath(spelling := os.path.abspath(Path(base, path))) == real:  # noqa: PTH100
            return spelling
    return real
