"""The files of a folder that are worth reading."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from salton.errors import SourceError
from salton.formats.credentials import CREDENTIALS_REASON, is_credential_file
from salton.formats.documents.binaries import binary_reason
from salton.ingest.git import IgnoreRules, prefix_of
from salton.ingest.patterns import Patterns
from salton.types.file_names import MANIFEST

# Operating systems leave these in any folder, even in the mount point of an absent disk.
_LITTER = {"thumbs.db", "desktop.ini", "lost+found", "$recycle.bin", "system volume information"}


class Found(NamedTuple):
    path: str
    relative: str
    stat: os.stat_result


class Walk(NamedTuple):
    """`skipped` and `unreadable` give a reason for each relative path."""

    files: list[Found]
    skipped: dict[str, str]
    unreadable: dict[str, str]
    notes: list[str]


class _Folder(NamedTuple):
    path: str
    prefix: str
    rules: IgnoreRules
    is_included: bool


def walk(root: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Walk:
    """List `root`, less what is hidden, ignored or excluded. Patterns are as in .gitignore."""
    real_root = Path(os.path.realpath(root))
    walker = _Walker(real_root, Patterns(include), Patterns(exclude))
    try:
        rules = IgnoreRules.above(real_root, walker.found.notes)
        pending = walker.visit(_Folder(str(root), "", rules, not include))
    except OSError as error:
        raise SourceError(
            f"{error.filename or root}: cannot be read ({error.strerror});"
            " check the path, its permissions and that its disk is mounted"
        ) from None
    while pending:
        folder = pending.pop()
        try:
            pending += walker.visit(folder)
        except OSError as error:
            walker.found.unreadable[folder.prefix.removesuffix("/")] = _unreadable(error)
    walker.report_links()
    walker.found.files.sort(key=lambda found: found.relative)
    return walker.found


def is_bare(root: Path) -> bool:
    """Returns whether a folder holds only hidden files, litter, indexes and empty folders."""
    for _, folders, files in os.walk(root):
        if MANIFEST in files:
            folders.clear()
        elif not all(map(_is_hidden, files)):
            return False
        folders[:] = [name for name in folders if not _is_hidden(name)]
    return True


class _Walker:
    def __init__(self, root: Path, include: Patterns, exclude: Patterns) -> None:
        self.root = root
        self.root_prefix = prefix_of(root)
        self.include = include
        self.exclude = exclude
        self.found = Walk([], {}, {}, [])
        self._visited: set[str] = set()
        # Each link has its target, and both are relative to the root.
        self._links: dict[str, str] = {}

    def visit(self, folder: _Folder) -> list[_Folder]:
        """Record a folder's files, and return its sub-folders."""
        with os.scandir(folder.path) as listing:
            entries = {entry.name: entry for entry in listing}
        if MANIFEST in entries:
            return []
        self._visited.add(folder.prefix.removesuffix("/") or ".")
        rules = folder.rules
        if ".git" in entries or ".gitignore" in entries:
            rules = rules.within(self.root / folder.prefix, self.found.notes)
        folders = []
        for name, entry in entries.items():
            if _is_hidden(name):
                continue
            relative = folder.prefix + name
            try:
                follows = entry.is_symlink() and _is_projected(entry.path)
                is_folder = entry.is_dir(follow_symlinks=follows)
                if self.exclude.match(relative, name, is_folder):
                    continue
                is_ignored = rules.match(self.root_prefix + relative, name, is_folder)
                if is_ignored and not rules.tracks(self.root_prefix + relative):
                    continue
                picked = self.include.match(relative, name, is_folder)
                is_included = folder.is_included if picked is None else picked
                if not is_folder and not is_included:
                    continue
                shown = relative if name.isascii() else _printable(relative)
                if shown != relative:
                    self.found.skipped[shown] = "its name is not valid Unicode; rename it"
                elif is_folder:
                    inner = rules._replace(is_ignored=is_ignored)
                    folders.append(_Folder(entry.path, relative + "/", inner, is_included))
                elif entry.is_symlink() and not follows:
                    self._record_link(entry.path, relative)
                else:
                    self._record(entry, relative)
            except OSError as error:
                self.found.unreadable[_printable(relative)] = _unreadable(error)
        return folders

    def report_links(self) -> None:
        """A link is passed over in silence only if its target is found under its own name."""
        listed = self._visited.union(found.relative for found in self.found.files)
        for link, target in self._links.items():
            if target not in listed:
                reason = f"a link to {_printable(target)}, which is left out; name it as a source"
                self.found.skipped[link] = reason

    def _record(self, entry: os.DirEntry[str], relative: str) -> None:
        if not entry.is_file():
            self.found.skipped[relative] = "a pipe, socket or device; exclude it"
        elif is_credential_file(entry.name):
            self.found.skipped[relative] = CREDENTIALS_REASON
        elif reason := binary_reason(entry.name):
            self.found.skipped[relative] = reason
        else:
            self.found.files.append(Found(entry.path, relative, entry.stat()))

    def _record_link(self, path: str, relative: str) -> None:
        try:
            target = Path(os.path.realpath(path, strict=True))
        except OSError:
            self.found.skipped[relative] = "a broken link; repair or remove it"
            return
        if target.is_relative_to(self.root):
            self._links[relative] = target.relative_to(self.root).as_posix()
        else:
            reason = "a link that leaves the folder; name its target as a source"
            self.found.skipped[relative] = reason


def _is_hidden(name: str) -> bool:
    # Word and Excel keep a lock file named "~$…" beside an open document.
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def _is_projected(link: str) -> bool:
    """Kubernetes mounts each file as a link into a hidden folder beside it, such as `..data`.

    No other link is followed, since one could lead to a hidden file such as `.git/config`.
    """
    target, folder = Path(os.path.realpath(link)), Path(os.path.realpath(Path(link).parent))
    if not (target.is_relative_to(folder) and target.exists()):
        return False
    parts = target.relative_to(folder).parts
    return len(parts) > 1 and parts[0].startswith("..") and not any(map(_is_hidden, parts[1:]))


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _unreadable(error: OSError) -> str:
    cause = f"{Path(error.filename or '').name}: {error.strerror}"
    return f"cannot be read ({_printable(cause)}); check its permissions"
