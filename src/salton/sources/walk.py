"""The files of a folder that are worth reading."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from salton.errors import SourceError
from salton.layout import MANIFEST
from salton.sources.documents.binaries import binary_reason
from salton.sources.documents.patterns import Patterns

# Ignore files, strongest first, each with the length of its folder's path and last separator.
Ignores: TypeAlias = tuple[tuple[int, Patterns], ...]


class Found(NamedTuple):
    path: str
    relative: str
    stat: os.stat_result


class Walk(NamedTuple):
    """`skipped` and `unreadable` give a reason for each relative path."""

    files: list[Found]
    skipped: dict[str, str]
    unreadable: dict[str, str]


class _Folder(NamedTuple):
    path: str
    prefix: str
    ignores: Ignores
    is_included: bool


def walk(root: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Walk:
    """List `root`, less what is hidden, ignored or excluded. Patterns are as in .gitignore."""
    real_root = Path(os.path.realpath(root))
    walker = _Walker(real_root, Patterns(include), Patterns(exclude))
    try:
        pending = walker.visit(_Folder(str(root), "", _inherited(real_root), not include))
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
    walker.found.files.sort(key=lambda found: found.relative)
    return walker.found


class _Walker:
    def __init__(self, root: Path, include: Patterns, exclude: Patterns) -> None:
        self.root = root
        self.root_prefix = _prefix(root)
        self.include = include
        self.exclude = exclude
        self.found = Walk([], {}, {})

    def visit(self, folder: _Folder) -> list[_Folder]:
        """Record a folder's files, and return its sub-folders."""
        with os.scandir(folder.path) as listing:
            entries = {entry.name: entry for entry in listing}
        if MANIFEST in entries:
            return []
        ignores = folder.ignores
        if ".git" in entries or ".gitignore" in entries:
            ignores = _ignores_in(self.root / folder.prefix, ignores)
        folders = []
        for name, entry in entries.items():
            # Word and Excel keep a lock file named so beside an open document.
            if name.startswith((".", "~$")):
                continue
            relative = folder.prefix + name
            try:
                is_folder = entry.is_dir(follow_symlinks=False)
                if self.exclude.match(relative, name, is_folder) or _is_ignored(
                    ignores, self.root_prefix + relative, name, is_folder
                ):
                    continue
                picked = self.include.match(relative, name, is_folder)
                is_included = folder.is_included if picked is None else picked
                if not is_folder and not is_included:
                    continue
                shown = relative if name.isascii() else _printable(relative)
                if shown != relative:
                    self.found.skipped[shown] = "its name is not valid Unicode; rename it"
                elif is_folder:
                    folders.append(_Folder(entry.path, relative + "/", ignores, is_included))
                else:
                    self._record(entry, relative)
            except OSError as error:
                self.found.unreadable[_printable(relative)] = _unreadable(error)
        return folders

    def _record(self, entry: os.DirEntry[str], relative: str) -> None:
        if entry.is_symlink():
            reason = self._link_reason(entry.path)
        elif not entry.is_file():
            reason = "a pipe, socket or device; exclude it"
        elif not (reason := binary_reason(entry.name)):
            self.found.files.append(Found(entry.path, relative, entry.stat()))
        if reason:
            self.found.skipped[relative] = reason

    def _link_reason(self, path: str) -> str | None:
        """No link is followed: a target inside the folder is found under its own name."""
        try:
            target = Path(os.path.realpath(path, strict=True))
        except OSError:
            return "a broken link; repair or remove it"
        if target.is_relative_to(self.root):
            return None
        return "a link that leaves the folder; name its target as a source"


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _unreadable(error: OSError) -> str:
    cause = f"{Path(error.filename or '').name}: {error.strerror}"
    return f"cannot be read ({_printable(cause)}); check its permissions"


def _prefix(folder: Path) -> str:
    return folder.as_posix().removesuffix("/") + "/"


def _is_ignored(ignores: Ignores, path: str, name: str, is_folder: bool) -> bool:
    for start, patterns in ignores:
        if (ignored := patterns.match(path[start:], name, is_folder)) is not None:
            return ignored
    return False


def _inherited(root: Path) -> Ignores:
    """The rules that reach `root` from above, unless they ignore it: it was asked for by name."""
    chain = [root, *root.parents]
    top = next((at for at, folder in enumerate(chain) if os.path.lexists(folder / ".git")), 0)
    ignores: Ignores = ()
    for at in range(top, 0, -1):
        ignores, below = _ignores_in(chain[at], ignores), chain[at - 1]
        if _is_ignored(ignores, below.as_posix(), below.name, is_folder=True):
            ignores = ()
    return ignores


def _ignores_in(folder: Path, inherited: Ignores) -> Ignores:
    files = [folder / ".gitignore"]
    if (git := folder / ".git").exists():
        inherited = ()
        # In a submodule or a linked work tree, .git is a file that names the real folder.
        for pointer in _lines(git)[:1]:
            git = folder / pointer.removeprefix("gitdir: ")
        for pointer in _lines(git / "commondir")[:1]:
            git = git / pointer
        files.append(git / "info" / "exclude")
    start = len(_prefix(folder))
    return (*((start, Patterns(lines)) for lines in map(_lines, files) if lines), *inherited)


def _lines(path: Path) -> list[str]:
    # Git follows no link to a .gitignore either.
    if path.is_symlink() or not path.is_file():
        return []
    return path.read_text("utf-8-sig", "surrogateescape").split("\n")
